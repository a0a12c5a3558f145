// Package syntax parses HCL, with limits on its size and nesting.
package syntax

import (
	"bytes"
	"fmt"
	"regexp"
	"runtime"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/sync/errgroup"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/schema"
)

// Sources parses files, and retains their text for the snippets of diagnostics.
type Sources struct {
	texts sync.Map
}

// Text returns the text that ranges in the named file refer to, or nil.
func (s *Sources) Text(name string) []byte {
	text, _ := s.texts.Load(name)
	data, _ := text.([]byte)
	return data
}

// Store records text that was parsed elsewhere.
func (s *Sources) Store(name string, text []byte) { s.texts.Store(name, text) }

// ParseFile parses normalized text as a body. Large files are parsed in concurrent chunks, which also limits the
// parser's memory use.
func (s *Sources) ParseFile(name string, text []byte) (*hclsyntax.Body, hcl.Diagnostics) {
	body, _, diagnostics := s.parseChunks(name, text, false)
	return body, diagnostics
}

// ParseFileLazily is like ParseFile, but defers parsing the bodies of workflows without for_each, and leaves them
// empty.
// They are most of a project, and a syntax tree is 30 times the size of its text.
func (s *Sources) ParseFileLazily(
	name string, text []byte,
) (*hclsyntax.Body, map[*hclsyntax.Body]*LazyBlock, hcl.Diagnostics) {
	return s.parseChunks(name, text, true)
}

func (s *Sources) parseChunks(
	name string, text []byte, lazy bool,
) (*hclsyntax.Body, map[*hclsyntax.Body]*LazyBlock, hcl.Diagnostics) {
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text[:len(text):len(text)], '\n')
	}
	text, items, diagnostics := s.prepare(name, text, inBraces)
	if diagnostics != nil {
		return nil, nil, diagnostics
	}
	chunks := splitChunks(name, text, items, lazy)
	bodies := make([]*hclsyntax.Body, len(chunks))
	chunkDiagnostics := make([]hcl.Diagnostics, len(chunks))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 1; i < len(chunks); i++ {
		group.Go(func() error { bodies[i], chunkDiagnostics[i] = chunks[i].parseEagerPart(); return nil })
	}
	bodies[0], chunkDiagnostics[0] = chunks[0].parseEagerPart()
	_ = group.Wait()
	lazyBlocks := map[*hclsyntax.Body]*LazyBlock{}
	for i, p := range chunks {
		if p.headerLength > 0 {
			lazyBlocks[bodies[i].Blocks[0].Body] = &LazyBlock{chunk: p}
		}
	}
	body, diagnostics := mergeBodies(bodies, chunkDiagnostics)
	return body, lazyBlocks, explainHeredoc(text, diagnostics)
}

var paddedHeredoc = regexp.MustCompile(`^<<-?[\w-]+[ \t]`)

// explainHeredoc reports white space after a heredoc's opening marker, instead of the errors from parsing the
// heredoc's text as HCL.
func explainHeredoc(text []byte, diagnostics hcl.Diagnostics) hcl.Diagnostics {
	for _, d := range diagnostics {
		at := diag.RangeOf(d)
		if marker := paddedHeredoc.Find(text[min(at.Start.Byte, len(text)):]); marker != nil {
			return hcl.Diagnostics{diag.New(hcl.DiagError, at, diag.InvalidHeredoc,
				"Nothing may follow %s on its line, not even a space. Remove the trailing "+
					"characters.", bytes.TrimSpace(marker))}
		}
	}
	return diagnostics
}

func mergeBodies(bodies []*hclsyntax.Body, chunkDiagnostics []hcl.Diagnostics) (*hclsyntax.Body, hcl.Diagnostics) {
	merged, diagnostics := bodies[0], chunkDiagnostics[0]
	for i, body := range bodies[1:] {
		diagnostics = append(diagnostics, chunkDiagnostics[i+1]...)
		merged.Blocks = append(merged.Blocks, body.Blocks...)
		for name, attribute := range body.Attributes {
			if first := merged.Attributes[name]; first != nil {
				diagnostics = append(diagnostics, diag.New(hcl.DiagError, attribute.NameRange, diag.AttributeRedefined,
					"%q was already set at %s.", name, diag.FormatLocation(first.NameRange)))
			}
			merged.Attributes[name] = attribute
		}
	}
	return merged, explainEL(diagnostics)
}

// ParseExpression parses one expression, such as a value from the command line.
func (s *Sources) ParseExpression(name string, text []byte) (hclsyntax.Expression, hcl.Diagnostics) {
	text, _, diagnostics := s.prepare(name, text, inBrackets)
	if diagnostics != nil {
		return nil, diagnostics
	}
	return hclsyntax.ParseExpression(text, name, hcl.InitialPos)
}

// ParseTemplate parses normalized text as a template.
func (s *Sources) ParseTemplate(name string, text []byte) (hclsyntax.Expression, hcl.Diagnostics) {
	text, _, diagnostics := s.prepare(name, text, inTemplateFile)
	if diagnostics != nil {
		return nil, diagnostics
	}
	expr, diagnostics := hclsyntax.ParseTemplate(text, name, hcl.InitialPos)
	return expr, explainEL(diagnostics)
}

// prepare checks the limits, and returns the text to parse with its top-level items.
func (s *Sources) prepare(name string, text []byte, outer frameKind) ([]byte, []item, hcl.Diagnostics) {
	found := scan(text, outer)
	if found.errorMessage == "" && len(found.breaks) > 0 {
		text = insertBreaks(text, found.breaks)
		found = scan(text, outer)
	}
	s.Store(name, text)
	if found.errorMessage != "" {
		at := hcl.Range{Filename: name, Start: found.errorPos, End: found.errorPos}
		at.End.Byte++
		at.End.Column++
		return nil, nil, hcl.Diagnostics{diag.New(hcl.DiagError, at, diag.LimitExceeded, "%s", found.errorMessage)}
	}
	return text, found.items, nil
}

// insertBreaks puts an empty interpolation into long literal templates, since
// HCL joins adjacent literals in quadratic time. Values and line numbers are unchanged.
func insertBreaks(text []byte, offsets []int) []byte {
	const empty = `${""}`
	out := make([]byte, 0, len(text)+len(offsets)*len(empty))
	done := 0
	for _, offset := range offsets {
		out = append(append(out, text[done:offset]...), empty...)
		done = offset
	}
	return append(out, text[done:]...)
}

// explainEL rewords HCL's error for ${wf:id()}, a common mistake of users who know Oozie's EL.
func explainEL(diagnostics hcl.Diagnostics) hcl.Diagnostics {
	for _, d := range diagnostics {
		if bytes.HasPrefix([]byte(d.Detail), []byte("Template interpolation doesn't expect a colon")) {
			d.Detail = "Oozie's functions take two colons here, as in ${wf::id()}. " +
				"To pass text such as ${hiveconf:x} on as it is, double the dollar sign: $${hiveconf:x}."
		}
	}
	return diagnostics
}

var (
	nestingLimitMessage = fmt.Sprintf("Brackets, blocks and templates are nested more than %d deep here. Close one, "+
		"or move inner parts to locals.", schema.MaxNesting)
	operatorLimitMessage = fmt.Sprintf("This expression has more than %d operators. Move parts of it to locals.",
		schema.MaxOperators)
	digitLimitMessage = fmt.Sprintf("A number may have at most %d digits, and an exponent of at most %[1]d. Write "+
		"it as a string.", schema.MaxDigits)
	sizeLimitMessage = fmt.Sprintf("The block or expression that starts here is longer than %d MiB, or is never "+
		"closed. Keep long text in a file of its own, and ship it.", schema.MaxBlockBytes>>20)
)
