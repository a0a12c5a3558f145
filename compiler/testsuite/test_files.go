package testsuite

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/schema"
)

// foreignSuffixes end the names of the test files of Terraform and OpenTofu, which have run blocks too.
var foreignSuffixes = []string{".tftest.hcl", ".tofutest.hcl", ".tfmock.hcl"}

// runWithUsePattern recognizes a test file that does not parse.
var runWithUsePattern = regexp.MustCompile(`(?s)\brun\s+"[^"]*"\s*\{.*\buse\s*=`)

// readRunBlocks returns the run blocks of all test files, in order. If ignoresUnrecognized is true, it reports nothing
// about a file that has no run block with `use`.
func (l *loader) readRunBlocks(ignoresUnrecognized bool) []decode.UnevaluatedBlock {
	tree := l.base.scope.Files.Tree
	if tree.RequireDirectory(schema.TestDirectory) != nil {
		return nil
	}
	names, err := tree.ListFiles(schema.TestDirectory)
	if err != nil && !ignoresUnrecognized {
		l.ReportError(diag.NoRange, diag.UnreadableFile, err)
	}
	var blocks []decode.UnevaluatedBlock
	for _, name := range slices.DeleteFunc(names, l.isExcluded) {
		if body := l.parseTestFile(name, ignoresUnrecognized); body != nil {
			l.masker.files = append(l.masker.files, body)
			blocks = append(blocks, l.listRunBlocks(body)...)
		}
	}
	return blocks
}

// isExcluded reports whether a file of the test directory is no test file by its name.
func (l *loader) isExcluded(name string) bool {
	tree := l.base.scope.Files.Tree
	return !config.IsSourceFile(path.Base(name)) ||
		slices.ContainsFunc(foreignSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) }) ||
		slices.ContainsFunc(l.input.VarFiles, func(file string) bool {
			return filepath.Clean(tree.AbsolutePath(filepath.ToSlash(file))) == tree.AbsolutePath(name)
		})
}

// parseTestFile returns nil if the file is invalid or is no test file.
func (l *loader) parseTestFile(name string, ignoresUnrecognized bool) *hclsyntax.Body {
	text, err := l.base.scope.Files.Tree.ReadText(name, schema.MaxSourceBytes)
	if err != nil {
		if !ignoresUnrecognized {
			l.ReportError(diag.NoRange, diag.UnreadableFile, err)
		}
		return nil
	}
	body, diagnostics := l.base.Sources.ParseFile(name, text)
	if diagnostics.HasErrors() {
		if !ignoresUnrecognized || runWithUsePattern.Match(text) {
			l.Add(diagnostics...)
		}
		return nil
	}
	isRecognized := slices.ContainsFunc(body.Blocks, func(block *hclsyntax.Block) bool {
		isRun, hasUse := block.Type == schema.Run.Type, block.Body.Attributes["use"] != nil
		return isRun && hasUse || !ignoresUnrecognized && (isRun || hasUse)
	})
	if isRecognized {
		return body
	}
	if !ignoresUnrecognized {
		l.Warnf(diag.NoRange, diag.NoTests, "%s has no run block, and is skipped.", name)
	}
	return nil
}

func (l *loader) listRunBlocks(body *hclsyntax.Body) []decode.UnevaluatedBlock {
	decode.CheckSchema(l.Collector, body, schema.TestFile)
	var blocks []decode.UnevaluatedBlock
	declarations := map[string]hcl.Range{}
	for _, block := range body.Blocks {
		if block.Type != schema.Run.Type || len(block.Labels) != 1 {
			continue
		}
		name := block.Labels[0]
		if first, isDeclared := declarations[name]; isDeclared {
			l.Errorf(block.DefRange(), diag.DuplicateName, "There is a run named %q already, at %s. Rename one.",
				name, diag.FormatLocation(first))
		} else {
			declarations[name] = block.DefRange()
		}
		blocks = append(blocks, decode.UnevaluatedBlock{
			Schema: schema.Run, Labels: block.Labels, Range: block.DefRange(), Source: block.Body,
		})
	}
	return blocks
}
