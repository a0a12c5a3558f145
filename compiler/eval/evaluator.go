package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

// An evaluator evaluates the expression of one setting.
type evaluator struct {
	// scope is the scope of the top-level expression.
	scope         *Scope
	errors        []evaluationError
	work          int
	templateDepth int
	// splatElement is the current element of the innermost splat.
	splatElement cty.Value
}

type evaluationError struct {
	*hcl.Diagnostic
	// isStatic is true if the error does not depend on values, so try, can and an unselected branch do not suppress it.
	isStatic bool
}

func (ev *evaluator) reportError(at hcl.Range, code *diag.Code, format string, args ...any) cty.Value {
	ev.errors = append(ev.errors, evaluationError{Diagnostic: diag.New(hcl.DiagError, at, code, format, args...)})
	return cty.DynamicVal
}

func (ev *evaluator) reportStaticError(at hcl.Range, code *diag.Code, format string, args ...any) cty.Value {
	ev.reportError(at, code, format, args...)
	ev.errors[len(ev.errors)-1].isStatic = true
	return cty.DynamicVal
}

// recordDiagnostics records the diagnostics of one of HCL's own operations, and returns its value, or unknown if it
// failed.
func (ev *evaluator) recordDiagnostics(value cty.Value, diagnostics hcl.Diagnostics) cty.Value {
	for _, d := range diagnostics {
		ev.errors = append(ev.errors, evaluationError{Diagnostic: d})
		value = cty.DynamicVal
	}
	return value
}

// evaluateSpeculatively evaluates expr and discards its errors, except static ones. ok is false if it had any error.
func (ev *evaluator) evaluateSpeculatively(expr hclsyntax.Expression, s *Scope) (value cty.Value, ok bool) {
	before := len(ev.errors)
	value = ev.evaluate(expr, s)
	ok = len(ev.errors) == before
	kept := slices.DeleteFunc(ev.errors[before:], func(f evaluationError) bool { return !f.isStatic })
	ev.errors = ev.errors[:before+len(kept)]
	return value, ok
}

// reportLimit reports an exceeded limit, and aborts the rest of the evaluation.
func (ev *evaluator) reportLimit(at hcl.Range, message string) cty.Value {
	if ev.work >= 0 {
		ev.reportStaticError(at, diag.LimitExceeded, "%s", message)
	}
	ev.work = -1
	return cty.DynamicVal
}

// chargeWork adds work to the evaluation's cost, and reports whether evaluation may continue.
func (ev *evaluator) chargeWork(work int, at hcl.Range) bool {
	if ev.work < 0 {
		return false
	}
	ev.work += work
	if ev.work > schema.MaxWork {
		ev.reportLimit(at, workLimitMessage)
	}
	return ev.work >= 0
}

// Visiting an element or copying text costs far less than an iteration.
const (
	elementsPerWork = 8
	bytesPerWork    = 512
)

// inspectValue inspects value recursively. ok is false if it is partly unknown or exceeds a limit.
func (ev *evaluator) inspectValue(value cty.Value, at hcl.Range) (found *contents, ok bool) {
	found = summarizeContents(value)
	if found.exceededLimit != "" {
		ev.reportLimit(at, found.exceededLimit)
	}
	return found, ev.chargeWork(found.elements/elementsPerWork+found.bytes/bytesPerWork, at) && !found.unknown
}

func (ev *evaluator) evaluate(expr hclsyntax.Expression, s *Scope) cty.Value {
	if ev.work < 0 {
		return cty.DynamicVal
	}
	switch e := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return ev.evaluateLiteral(e)
	case *hclsyntax.ParenthesesExpr:
		return ev.evaluate(e.Expression, s)
	case *hclsyntax.TemplateWrapExpr:
		return ev.evaluate(e.Wrapped, s)
	case *hclsyntax.TemplateExpr:
		return ev.evaluateTemplate(e, s)
	case *hclsyntax.TemplateJoinExpr:
		return ev.evaluateTemplateLoop(e, s)
	case *hclsyntax.ScopeTraversalExpr:
		return ev.traverse(ev.resolveRoot(e, s), e.Traversal[1:], e.SrcRange)
	case *hclsyntax.RelativeTraversalExpr:
		return ev.traverse(ev.evaluate(e.Source, s), e.Traversal, e.SrcRange)
	case *hclsyntax.IndexExpr:
		return ev.getIndex(ev.evaluate(e.Collection, s), ev.evaluate(e.Key, s), e.SrcRange)
	case *hclsyntax.SplatExpr:
		return ev.evaluateSplat(e, s)
	case *hclsyntax.AnonSymbolExpr:
		return ev.splatElement
	case *hclsyntax.TupleConsExpr:
		return cty.TupleVal(ev.evaluateAll(e.Exprs, s))
	case *hclsyntax.ObjectConsExpr:
		return ev.evaluateObject(e, s)
	case *hclsyntax.ObjectConsKeyExpr:
		return ev.evaluateObjectKey(e, s)
	case *hclsyntax.ForExpr:
		return ev.evaluateFor(e, s)
	case *hclsyntax.ConditionalExpr:
		return ev.evaluateConditional(e, s)
	case *hclsyntax.BinaryOpExpr:
		return ev.evaluateBinary(e, s)
	case *hclsyntax.UnaryOpExpr:
		return ev.evaluateUnary(e, s)
	case *hclsyntax.FunctionCallExpr:
		return ev.evaluateCall(e, s)
	}
	return ev.recordDiagnostics(expr.Value(nil))
}

func (ev *evaluator) evaluateAll(exprs []hclsyntax.Expression, s *Scope) []cty.Value {
	values := make([]cty.Value, len(exprs))
	for i, expr := range exprs {
		values[i] = ev.evaluate(expr, s)
	}
	return values
}

// propagateOpaque returns the result of any operation on operands if one is unknown or sensitive: that property
// propagates.
func propagateOpaque(operands ...cty.Value) (result cty.Value, ok bool) {
	for _, operand := range operands {
		if !operand.IsKnown() {
			return cty.DynamicVal, true
		}
		if _, sensitive := SecretName(operand); sensitive {
			result, ok = operand, true
		}
	}
	return result, ok
}

// buildRunTimeValue combines operands into a run-time value. At least one operand is a run-time value.
func (ev *evaluator) buildRunTimeValue(
	at hcl.Range, operands []cty.Value, combine func([]el.Expr) (el.Expr, error),
) cty.Value {
	exprs := make([]el.Expr, len(operands))
	size := 1
	for i, operand := range operands {
		var err error
		exprs[i], err = ToExpr(operand)
		if err != nil {
			return ev.reportError(at, diag.InvalidRunTimeExpression, "%s", diag.FormatSentence(err))
		}
		if r, ok := unwrapCapsule[runTime](operand); ok {
			size += r.size
		} else if text, ok := exprs[i].(el.Text); ok {
			size += len(text) / bytesPerWork
		}
	}
	if size > schema.MaxRunTimeNodes {
		return ev.reportLimit(at, termLimitMessage)
	}
	expr, err := combine(exprs)
	if err != nil {
		return ev.reportStaticError(at, diag.InvalidRunTimeExpression, "%s", diag.FormatSentence(err))
	}
	return newRunTimeValue(expr, size)
}

// convertStatic converts a value that determines the shape of the result, and so must be known at compile time.
func (ev *evaluator) convertStatic(
	value cty.Value, targetType cty.Type, at hcl.Range, subject string,
) (result cty.Value, ok bool) {
	if result, ok := propagateOpaque(value); ok {
		return result, false
	}
	if IsRunTime(value) {
		return ev.reportStaticError(at, diag.NotConstant,
			"%s must be known at compile time, but this is a run-time value. Use a variable instead of a "+
				"param.", subject), false
	}
	converted, err := ev.convert(value, targetType)
	switch {
	case err != nil:
		return ev.reportError(at, diag.WrongType, "%s is invalid: %s.", subject, err), false
	case converted.IsNull():
		return ev.reportError(at, diag.NullValue, "%s cannot be null.", subject), false
	}
	return converted, true
}
