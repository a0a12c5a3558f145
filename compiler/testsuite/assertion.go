package testsuite

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/jobconf"
)

// evaluateAssertions returns the assertions that are false or cannot be evaluated.
func (s *simulation) evaluateAssertions() (failures []Failure) {
	scope := s.view.bindNames(s.block.Scope.WithCollector(&s.diagnostics))
	for _, block := range s.block.WithBlockLimit().WithScope(scope).Nested(schema.Assert.Type) {
		var diagnostics diag.Collector
		condition := block.Expr("condition")
		result := block.Scope.WithCollector(&diagnostics).EvaluateAs(condition, cty.Bool, "the condition")
		if !result.RawEquals(cty.True) {
			failures = append(failures, s.describeFailure(block, diagnostics.Sorted()))
		}
	}
	return failures
}

func (s *simulation) describeFailure(block decode.UnevaluatedBlock, diagnostics hcl.Diagnostics) Failure {
	// The other expressions are evaluated only to explain the failure.
	scope, condition := block.Scope.WithCollector(&diag.Collector{}), block.Expr("condition")
	failure := Failure{Location: model.LocationOf(condition.Range()), Condition: s.readSource(condition)}
	for _, d := range diagnostics {
		detail := s.getRedactor().RedactAddedValues(d.Detail)
		if s.readsSecret(scope, condition) {
			detail = d.Summary + "."
		}
		failure.Errors = append(failure.Errors, detail)
	}
	if expr := block.Expr("error_message"); expr != nil {
		message := scope.EvaluateAs(expr, cty.String, "error_message")
		switch {
		case s.readsSecret(scope, expr):
			failure.Message = jobconf.Masked
		case message.Type() == cty.String && message.IsKnown() && !message.IsNull():
			failure.Message = s.getRedactor().Redact(message.AsString())
		}
	}
	for _, expr := range listRelevantOperands(scope, condition) {
		operand := Operand{Expression: s.readSource(expr), Value: s.formatOperand(scope, expr)}
		if operand.Value != "" && !slices.Contains(failure.Operands, operand) {
			failure.Operands = append(failure.Operands, operand)
		}
	}
	return failure
}

func (s *simulation) readSource(expr hclsyntax.Expression) string {
	source := expr.Range()
	return redactLiterals(string(source.SliceBytes(s.sources.Text(source.Filename))), s.getRedactor())
}

// listRelevantOperands returns the parts of a condition whose values explain its result: the sides of comparisons and
// the arguments of calls. It omits constants, and the operands of && and || that did not decide.
func listRelevantOperands(scope *eval.Scope, expr hclsyntax.Expression) []hclsyntax.Expression {
	var operands []hclsyntax.Expression
	switch e := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return listRelevantOperands(scope, e.Expression)
	case *hclsyntax.UnaryOpExpr:
		return listRelevantOperands(scope, e.Val)
	case *hclsyntax.BinaryOpExpr:
		isLogical, result := e.Op == hclsyntax.OpLogicalAnd || e.Op == hclsyntax.OpLogicalOr, scope.Evaluate(e)
		for _, side := range []hclsyntax.Expression{e.LHS, e.RHS} {
			if !isLogical {
				operands = append(operands, listValueOperands(scope, side)...)
			} else if !result.IsKnown() || scope.Evaluate(side).RawEquals(result) {
				operands = append(operands, listRelevantOperands(scope, side)...)
			}
		}
		return operands
	}
	return listValueOperands(scope, expr)
}

// listValueOperands returns expr unless it is a literal, and the arguments of a call. In place of an expression that
// cannot be evaluated, it returns the references in it.
func listValueOperands(scope *eval.Scope, expr hclsyntax.Expression) (operands []hclsyntax.Expression) {
	call, isCall := expr.(*hclsyntax.FunctionCallExpr)
	if !isCall && len(expr.Variables()) == 0 {
		return nil
	}
	if !isCall && !scope.Evaluate(expr).IsKnown() {
		for _, traversal := range expr.Variables() {
			// Without an index that does not exist, the reference has a value.
			for len(traversal) > 1 && !scope.Evaluate(newReference(traversal)).IsKnown() {
				traversal = traversal[:len(traversal)-1]
			}
			operands = append(operands, newReference(traversal))
		}
		return operands
	}
	operands = append(operands, expr)
	if isCall {
		for _, argument := range call.Args {
			operands = append(operands, listValueOperands(scope, argument)...)
		}
	}
	return operands
}

func newReference(traversal hcl.Traversal) *hclsyntax.ScopeTraversalExpr {
	return &hclsyntax.ScopeTraversalExpr{Traversal: traversal, SrcRange: traversal.SourceRange()}
}

// formatOperand returns the value of expr as HCL, or "" if it has none.
func (s *simulation) formatOperand(scope *eval.Scope, expr hclsyntax.Expression) string {
	value := scope.Evaluate(expr)
	reference, isReference := expr.(*hclsyntax.ScopeTraversalExpr)
	switch {
	case !eval.IsStatic(value):
		return ""
	case isReference:
		return formatValue(value, getLastName(reference.Traversal), s.getRedactor())
	case s.readsSecret(scope, expr):
		// A function of a secret, such as upper, is not recognized as one.
		return jobconf.Masked
	}
	return formatValue(value, "", s.getRedactor())
}

// readsSecret reports whether a reference in expr has a value that contains a secret.
func (s *simulation) readsSecret(scope *eval.Scope, expr hclsyntax.Expression) bool {
	return slices.ContainsFunc(expr.Variables(), func(traversal hcl.Traversal) bool {
		value := scope.Evaluate(newReference(traversal))
		if !eval.IsStatic(value) {
			// It may be a step, whose attributes the expression reads indirectly.
			return value.IsKnown() && len(s.secrets) > 0
		}
		key := getLastName(traversal)
		return formatValue(value, key, s.getRedactor()) != formatValue(value, key, nil)
	})
}

func getLastName(traversal hcl.Traversal) string { return getStepName(traversal[len(traversal)-1]) }
