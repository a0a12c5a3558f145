package testsuite

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/syntax"
	"github.com/howdah-hcl/howdah/schema/jobconf"
)

// sourceMasker collects the secrets that test files contain, and removes them from the text that excerpts are taken
// from.
type sourceMasker struct {
	files []*hclsyntax.Body
	// ranges are the expressions that evaluate to secrets, and redactor has their values.
	ranges   []hcl.Range
	redactor jobconf.Redactor
}

func (m *sourceMasker) addSecret(value string, source hcl.Range) {
	m.redactor.AddValues(value)
	m.ranges = append(m.ranges, source)
}

func (m *sourceMasker) addVariable(value cty.Value, source hcl.Range) {
	m.ranges = append(m.ranges, source)
	for _, nested := range cty.DeepValues(value) {
		if nested.Type() == cty.String && !nested.IsNull() {
			m.redactor.AddValues(nested.AsString())
		}
	}
}

// maskSources overwrites with asterisks the secrets' expressions, and each literal that contains a secret. Offsets
// and line numbers do not change.
func (m *sourceMasker) maskSources(sources *syntax.Sources) {
	if len(m.ranges) == 0 {
		return
	}
	ranges := slices.Clone(m.ranges)
	for _, body := range m.files {
		_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
			if literal, isLiteral := node.(*hclsyntax.LiteralValueExpr); isLiteral && m.containsSecret(literal.Val) {
				ranges = append(ranges, literal.SrcRange)
			}
			return nil
		})
	}
	texts := map[string][]byte{}
	for _, r := range ranges {
		if texts[r.Filename] == nil {
			texts[r.Filename] = bytes.Clone(sources.Text(r.Filename))
		}
		masked := r.SliceBytes(texts[r.Filename])
		for i, b := range masked {
			if b != '\n' && b != '"' {
				masked[i] = '*'
			}
		}
	}
	for name, text := range texts {
		sources.Store(name, text)
	}
}

func (m *sourceMasker) containsSecret(literal cty.Value) bool {
	text, err := eval.Convert(literal, cty.String)
	return err == nil && text.IsKnown() && !text.IsNull() &&
		m.redactor.RedactAddedValues(text.AsString()) != text.AsString()
}
