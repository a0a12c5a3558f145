// Package edit modifies source files, and preserves their comments, line endings and byte order mark.
package edit

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/source"
	"github.com/howdah-hcl/howdah/compiler/syntax"
)

// rewrite applies change to a file's normalized text, and restores the original line endings and byte order mark.
// The error is an hcl.Diagnostics if the file does not parse.
func rewrite(
	sources *syntax.Sources, name string, data []byte, change func(text []byte, body *hclsyntax.Body) ([]byte, error),
) ([]byte, error) {
	text, err := source.NormalizeText(data)
	if err != nil {
		return nil, hcl.Diagnostics{diag.New(hcl.DiagError, diag.NoRange, diag.UnreadableFile, "Cannot read %s: %s.",
			name, err)}
	}
	body, diagnostics := sources.ParseFile(name, text)
	if diagnostics.HasErrors() {
		return nil, diagnostics
	}
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(slices.Clip(text), '\n')
	}
	text, err = change(text, body)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(data, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	if bom := []byte("\ufeff"); bytes.HasPrefix(data, bom) {
		text = append(bom, text...)
	}
	return text, nil
}

// Format returns a file in the canonical layout.
func Format(sources *syntax.Sources, name string, data []byte) ([]byte, error) {
	return rewrite(sources, name, data, func(text []byte, _ *hclsyntax.Body) ([]byte, error) {
		return hclwrite.Format(text), nil
	})
}

// Copy returns data with a copy of the top-level block that starts on line inserted after that block. The copy has
// the block's leading comments and the new label, and omits the settings that identify the application: name and path.
func Copy(sources *syntax.Sources, name string, data []byte, line int, label string) ([]byte, error) {
	return rewrite(sources, name, data, func(text []byte, body *hclsyntax.Body) ([]byte, error) {
		i := slices.IndexFunc(body.Blocks, func(b *hclsyntax.Block) bool { return b.TypeRange.Start.Line == line })
		if i < 0 {
			return nil, fmt.Errorf("%s has changed: no block starts on line %d", name, line)
		}
		lines := slices.Collect(bytes.Lines(text))
		first, last := 0, body.Blocks[i].CloseBraceRange.End.Line
		if i > 0 {
			first = body.Blocks[i-1].CloseBraceRange.End.Line
		}
		file, diagnostics := hclwrite.ParseConfig(bytes.Join(lines[first:last], nil), name, hcl.InitialPos)
		if diagnostics.HasErrors() {
			return nil, diagnostics
		}
		block := file.Body().Blocks()[0]
		labels := block.Labels()
		block.SetLabels(append(labels[:len(labels)-1], label))
		block.Body().RemoveAttribute("name")
		block.Body().RemoveAttribute("path")
		copied := hclwrite.Format(block.BuildTokens(nil).Bytes())
		return bytes.Join(slices.Concat(lines[:last], [][]byte{[]byte("\n"), copied}, lines[last:]), nil), nil
	})
}
