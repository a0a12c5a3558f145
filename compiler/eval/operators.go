package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/schema/el"
)

// operators maps each of HCL's binary operators to its EL operator and its compile-time implementation.
var operators = map[*hclsyntax.Operation]struct {
	op    el.Op
	apply func(x, y cty.Value) cty.Value
}{
	hclsyntax.OpLogicalOr:          {el.Or, cty.Value.Or},
	hclsyntax.OpLogicalAnd:         {el.And, cty.Value.And},
	hclsyntax.OpEqual:              {el.Eq, cty.Value.Equals},
	hclsyntax.OpNotEqual:           {el.Ne, cty.Value.NotEqual},
	hclsyntax.OpLessThan:           {el.Lt, cty.Value.LessThan},
	hclsyntax.OpGreaterThan:        {el.Gt, cty.Value.GreaterThan},
	hclsyntax.OpLessThanOrEqual:    {el.Le, cty.Value.LessThanOrEqualTo},
	hclsyntax.OpGreaterThanOrEqual: {el.Ge, cty.Value.GreaterThanOrEqualTo},
	hclsyntax.OpAdd:                {el.Add, cty.Value.Add},
	hclsyntax.OpSubtract:           {el.Subtract, cty.Value.Subtract},
	hclsyntax.OpMultiply:           {el.Multiply, cty.Value.Multiply},
	hclsyntax.OpDivide:             {el.Divide, cty.Value.Divide},
	hclsyntax.OpModulo:             {el.Modulo, cty.Value.Modulo},
}

func (ev *evaluator) evaluateBinary(e *hclsyntax.BinaryOpExpr, s *Scope) cty.Value {
	operator := operators[e.Op]
	if operator.op == el.And || operator.op == el.Or {
		return ev.evaluateLogical(e, operator.op, s)
	}
	if !ev.checkNotDate(e) {
		return cty.DynamicVal
	}
	x, y := ev.evaluate(e.LHS, s), ev.evaluate(e.RHS, s)
	if s.Equals != nil && (operator.op == el.Eq || operator.op == el.Ne) {
		isEqual, err := s.Equals(x, y)
		if err != nil {
			return ev.reportStaticError(e.SrcRange, diag.WrongType, "%s", diag.FormatSentence(err))
		}
		return operator.apply(isEqual, cty.True)
	}
	if result, ok := propagateOpaque(x, y); ok {
		return result
	}
	if IsRunTime(x) || IsRunTime(y) {
		return ev.buildBinary(operator.op, x, y, e.SrcRange)
	}
	if operator.op == el.Eq || operator.op == el.Ne {
		if !x.IsNull() && !y.IsNull() && (!x.Type().IsPrimitiveType() || !y.Type().IsPrimitiveType()) {
			if result, ok := ev.requireStatic([]cty.Value{x, y}, e.SrcRange, "A comparison of lists or maps", ""); !ok {
				return result
			}
		}
		return operator.apply(x, y)
	}
	x, xOK := ev.convertStatic(x, cty.Number, e.LHS.Range(), "The left operand")
	y, yOK := ev.convertStatic(y, cty.Number, e.RHS.Range(), "The right operand")
	if !xOK || !yOK {
		return cty.DynamicVal
	}
	if (operator.op == el.Divide || operator.op == el.Modulo) && y.AsBigFloat().Sign() == 0 {
		return ev.reportError(e.SrcRange, diag.DivisionByZero, "The right operand is 0.")
	}
	result := operator.apply(x, y)
	if _, ok := ev.inspectValue(result, e.SrcRange); !ok {
		return cty.DynamicVal
	}
	return result
}

func (ev *evaluator) buildBinary(op el.Op, x, y cty.Value, at hcl.Range) cty.Value {
	return ev.buildRunTimeValue(at, []cty.Value{x, y}, func(operands []el.Expr) (el.Expr, error) {
		return el.Apply(op, operands[0], operands[1])
	})
}

// convertCondition converts value to a compile-time or run-time bool.
func (ev *evaluator) convertCondition(value cty.Value, from hclsyntax.Expression) cty.Value {
	if !IsRunTime(value) {
		value, _ = ev.convertStatic(value, cty.Bool, from.Range(), "A condition")
		return value
	}
	converted, err := Convert(value, cty.Bool)
	if err != nil {
		return ev.reportStaticError(from.Range(), diag.WrongType, "%s", diag.FormatSentence(err))
	}
	return converted
}

// evaluateLogical short-circuits at compile time, as Oozie does at run time.
func (ev *evaluator) evaluateLogical(e *hclsyntax.BinaryOpExpr, op el.Op, s *Scope) cty.Value {
	decisive := cty.BoolVal(op == el.Or)
	x := ev.convertCondition(ev.evaluate(e.LHS, s), e.LHS)
	if x.RawEquals(decisive) {
		ev.evaluateSpeculatively(e.RHS, s)
		return x
	}
	y := ev.convertCondition(ev.evaluate(e.RHS, s), e.RHS)
	if result, ok := propagateOpaque(x, y); ok {
		return result
	}
	switch {
	case !IsRunTime(x) || y.RawEquals(decisive):
		return y
	case !IsRunTime(y):
		return x
	}
	return ev.buildBinary(op, x, y, e.SrcRange)
}

func (ev *evaluator) evaluateUnary(e *hclsyntax.UnaryOpExpr, s *Scope) cty.Value {
	x := ev.evaluate(e.Val, s)
	negate := e.Op == hclsyntax.OpNegate
	if !negate {
		x = ev.convertCondition(x, e.Val)
	}
	if result, ok := propagateOpaque(x); ok {
		return result
	}
	switch {
	case IsRunTime(x):
		return ev.buildRunTimeValue(e.SrcRange, []cty.Value{x}, func(operands []el.Expr) (el.Expr, error) {
			if negate {
				return el.Negation(operands[0])
			}
			return el.LogicalNot(operands[0]), nil
		})
	case !negate:
		return x.Not()
	}
	x, ok := ev.convertStatic(x, cty.Number, e.Val.Range(), "The operand")
	if !ok {
		return x
	}
	negated := x.Negate()
	if literal := ev.scope.Files.lossyLiterals.lookup(x); literal != nil {
		negatedLiteral := *literal
		negatedLiteral.spelling = "-" + literal.spelling
		ev.scope.Files.lossyLiterals.record(negated, negatedLiteral)
	}
	return negated
}

func (ev *evaluator) evaluateConditional(e *hclsyntax.ConditionalExpr, s *Scope) cty.Value {
	test := ev.convertCondition(ev.evaluate(e.Condition, s), e.Condition)
	if result, ok := propagateOpaque(test); ok {
		ev.evaluateSpeculatively(e.TrueResult, s)
		ev.evaluateSpeculatively(e.FalseResult, s)
		return result
	}
	if IsRunTime(test) {
		return ev.buildConditional(test, ev.evaluate(e.TrueResult, s), ev.evaluate(e.FalseResult, s), e.SrcRange)
	}
	taken, skipped := e.TrueResult, e.FalseResult
	if test.False() {
		taken, skipped = skipped, taken
	}
	result := ev.evaluate(taken, s)
	other, ok := ev.evaluateSpeculatively(skipped, s)
	if !ok || !needsUnifying(result, other) {
		return result
	}
	selected := result
	if test.False() {
		result, other = other, result
	}
	stock := hclsyntax.ConditionalExpr{
		Condition: newLiteralExpr(test, e.Condition), TrueResult: newLiteralExpr(result, e.TrueResult),
		FalseResult: newLiteralExpr(other, e.FalseResult), SrcRange: e.SrcRange,
	}
	unified := ev.recordDiagnostics(stock.Value(nil))
	ev.checkConversion(selected, unified)
	return unified
}

// needsUnifying reports whether HCL should unify the types of a conditional's two results. Large collections keep
// their types, because cty unifies them in quadratic time.
func needsUnifying(a, b cty.Value) bool {
	const large = 200
	if a.IsNull() || b.IsNull() || a.Type().IsPrimitiveType() && a.Type() == b.Type() {
		return false
	}
	found := contents{}
	found.add(a, 0)
	found.add(b, 0)
	return !found.unknown && !found.isOpaque() && found.elements < large
}

func newLiteralExpr(value cty.Value, from hclsyntax.Expression) hclsyntax.Expression {
	return &hclsyntax.LiteralValueExpr{Val: value, SrcRange: from.Range()}
}

// buildConditional builds a conditional whose test is a run-time value.
func (ev *evaluator) buildConditional(test, a, b cty.Value, at hcl.Range) cty.Value {
	if result, ok := propagateOpaque(a, b); ok {
		return result
	}
	if isCollection(a) || isCollection(b) {
		return ev.reportStaticError(at, diag.NotConstant,
			"The shape of a list or map is fixed at compile time, but this "+
				"condition is a run-time value. Move the conditional into the elements, or use two steps with `when`.")
	}
	result := ev.buildRunTimeValue(at, []cty.Value{test, a, b}, func(operands []el.Expr) (el.Expr, error) {
		return el.Conditional(operands[0], operands[1], operands[2])
	})
	return ev.recordPart(ev.propagateLiteral(result, []cty.Value{a, b}), func(expr el.Expr) pathguard.Part {
		condition, _ := ToExpr(test)
		return pathguard.Conditional(expr, condition, ev.scope.Parts(a), ev.scope.Parts(b))
	})
}
