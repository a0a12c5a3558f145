package eval

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

func (ev *evaluator) evaluateTemplate(e *hclsyntax.TemplateExpr, s *Scope) cty.Value {
	if e.IsStringLiteral() {
		return ev.recordLiteral(ev.evaluate(e.Parts[0], s))
	}
	parts := make([]cty.Value, len(e.Parts))
	for i, part := range e.Parts {
		parts[i] = ev.convertTemplatePart(ev.evaluate(part, s), part)
	}
	return ev.concatenate(parts, e.SrcRange, func(i int) bool {
		_, isLiteral := e.Parts[i].(*hclsyntax.LiteralValueExpr)
		return isLiteral
	})
}

func (ev *evaluator) evaluateTemplateLoop(e *hclsyntax.TemplateJoinExpr, s *Scope) cty.Value {
	iterations := ev.evaluate(e.Tuple, s)
	if !IsSequence(iterations) {
		return iterations
	}
	parts := iterations.AsValueSlice()
	for i, part := range parts {
		parts[i] = ev.convertTemplatePart(part, e)
	}
	return ev.concatenate(parts, e.Range(), noLiterals)
}

// convertTemplatePart converts one part of a template to a string.
func (ev *evaluator) convertTemplatePart(value cty.Value, from hclsyntax.Expression) cty.Value {
	if value.IsNull() {
		return ev.reportError(from.Range(), diag.NullValue, "This is null, which cannot be part of a string.")
	}
	converted, err := ev.convert(value, cty.String)
	if err != nil {
		return ev.reportError(from.Range(), diag.WrongType, "This cannot be part of a string: %s.", err)
	}
	return converted
}

func noLiterals(int) bool { return false }

// concatenate joins strings, some of which may be run-time values. isLiteral reports whether the string at an index
// is the template's own text, and not an interpolated value.
func (ev *evaluator) concatenate(operands []cty.Value, at hcl.Range, isLiteral func(index int) bool) cty.Value {
	return ev.recordConcatenation(ev.joinStrings(operands, at), operands, isLiteral)
}

func (ev *evaluator) joinStrings(parts []cty.Value, at hcl.Range) cty.Value {
	if result, ok := propagateOpaque(parts...); ok {
		return result
	}
	size := 0
	for _, part := range parts {
		if part.Type() == cty.String {
			size += len(part.AsString())
		}
	}
	if size > schema.MaxStringBytes {
		return ev.reportLimit(at, textLimitMessage)
	}
	if !ev.chargeWork(size/bytesPerWork, at) {
		return cty.DynamicVal
	}
	if slices.ContainsFunc(parts, IsRunTime) {
		return ev.buildRunTimeValue(at, parts, func(exprs []el.Expr) (el.Expr, error) {
			return el.Concat(exprs...), nil
		})
	}
	var joined strings.Builder
	joined.Grow(size)
	for _, part := range parts {
		joined.WriteString(part.AsString())
	}
	return cty.StringVal(joined.String())
}
