package config

import (
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"golang.org/x/sync/errgroup"

	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/schema"
)

// directory is the parsed files of a module's directory, which all its instances share.
type directory struct {
	path      string
	fileNames []string
	blocks    []*hclsyntax.Block
	// invalidFiles are those that could not be read or parsed.
	invalidFiles []invalidFile
	// isEvaluated is true once one instance has been evaluated.
	isEvaluated bool
}

// IsSourceFile reports whether a file with this name is part of its directory's configuration.
// Hidden files of editors and other tools are not.
func IsSourceFile(name string) bool {
	return strings.HasSuffix(name, ".hcl") && !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "#")
}

// parseDirectories parses the project and its modules, a level at a time. It returns false if there is no
// configuration.
func (p *Project) parseDirectories() bool {
	names, err := p.listSourceFiles(".")
	if err != nil || len(names) == 0 {
		p.Errorf(diag.NoRange, diag.NoConfiguration,
			"There are no .hcl files in %s. Run Howdah in a project's directory, "+
				"name one with -C DIR, or start one with `howdah init`.", p.input.Dir)
		return false
	}
	root := &directory{path: ".", fileNames: names}
	p.directories = map[string]*directory{".": root}
	for level := []*directory{root}; len(level) > 0; {
		p.parseLevel(level)
		var next []*directory
		for _, caller := range level {
			for _, block := range caller.blocks {
				if callee := p.discoverModule(caller, block); callee != nil {
					next = append(next, callee)
				}
			}
		}
		level = next
	}
	return true
}

func (p *Project) listSourceFiles(directory string) ([]string, error) {
	if directory == "." && p.input.Sources != nil {
		return slices.Sorted(maps.Keys(p.input.Sources)), nil
	}
	names, err := p.Files.Tree.ListFiles(directory)
	return slices.DeleteFunc(names, func(name string) bool {
		return !IsSourceFile(path.Base(name)) || p.isVarFile(name)
	}), err
}

// parseLevel parses the files of the directories concurrently.
func (p *Project) parseLevel(level []*directory) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	bodies := make([][]*hclsyntax.Body, len(level))
	for i, d := range level {
		bodies[i] = make([]*hclsyntax.Body, len(d.fileNames))
		for j, name := range d.fileNames {
			group.Go(func() error {
				if body := p.parseFile(name, d.path == "."); body != nil {
					bodies[i][j] = p.selectBlocks(body)
					decode.CheckSchema(p.Collector, bodies[i][j], schema.File)
				}
				return nil
			})
		}
	}
	_ = group.Wait() // Errors go to the collector.
	for i, d := range level {
		for j, body := range bodies[i] {
			if body == nil {
				d.invalidFiles = append(d.invalidFiles, p.Files.Sources.Text(d.fileNames[j]))
			} else {
				d.blocks = append(d.blocks, body.Blocks...)
			}
		}
	}
}

// selectBlocks returns the part of body that the project's mode needs.
func (p *Project) selectBlocks(body *hclsyntax.Body) *hclsyntax.Body {
	if p.mode != TargetOnly {
		return body
	}
	return &hclsyntax.Body{Blocks: slices.DeleteFunc(slices.Clone(body.Blocks), func(block *hclsyntax.Block) bool {
		return !slices.Contains([]string{"project", "target", "variable", "locals"}, block.Type)
	})}
}

// parseFile returns nil after an error. A module's file is never parsed lazily, since its instances share the syntax
// tree.
func (p *Project) parseFile(name string, isInRoot bool) *hclsyntax.Body {
	text, err := p.Files.Tree.ReadText(name, schema.MaxSourceBytes)
	if err != nil {
		p.ReportError(diag.NoRange, diag.UnreadableFile, err)
		return nil
	}
	if isInRoot && p.mode != ParseEagerly {
		if body, blocks, diagnostics := p.Files.Sources.ParseFileLazily(name, text); len(diagnostics) == 0 {
			p.lazyBlocks.add(blocks)
			return body
		}
	}
	body, diagnostics := p.Files.Sources.ParseFile(name, text)
	p.Add(diagnostics...)
	if diagnostics.HasErrors() {
		return nil
	}
	return body
}

// resolveModuleSource returns the directory that the source of a module block names, and false if it is not a literal
// relative path.
func resolveModuleSource(caller *directory, expr hclsyntax.Expression) (string, bool) {
	literal, ok := expr.(*hclsyntax.TemplateExpr)
	if !ok || !literal.IsStringLiteral() {
		return "", false
	}
	value, _ := literal.Value(nil) // A literal has no errors.
	if value.Type() != cty.String ||
		!strings.HasPrefix(value.AsString(), "./") && !strings.HasPrefix(value.AsString(), "../") {
		return "", false
	}
	return path.Join(caller.path, value.AsString()), true
}

// discoverModule returns the directory that block calls, or nil if it calls none, or one that is already known.
func (p *Project) discoverModule(caller *directory, block *hclsyntax.Block) *directory {
	attribute := block.Body.Attributes["source"]
	if block.Type != "module" || attribute == nil {
		return nil
	}
	source := attribute.Expr.Range()
	resolved, ok := resolveModuleSource(caller, attribute.Expr)
	if !ok {
		p.Errorf(source, diag.InvalidModuleSource,
			`A module's source is a local directory, written as a literal that starts with "./" or "../".`)
	}
	if !ok || p.directories[resolved] != nil {
		return nil
	}
	switch names, err := p.listSourceFiles(resolved); {
	case err != nil:
		p.ReportError(source, diag.InvalidModuleSource, err)
	case len(names) == 0:
		p.Errorf(source, diag.InvalidModuleSource, "There are no .hcl files in %s.", resolved)
	default:
		p.directories[resolved] = &directory{path: resolved, fileNames: names}
	}
	return p.directories[resolved]
}
