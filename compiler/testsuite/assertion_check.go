package testsuite

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema"
)

var jobStatuses = []string{
	string(simulator.Succeeded), string(simulator.Killed), string(simulator.Failed), string(simulator.Suspended),
	string(simulator.Running), string(simulator.Waiting),
}

// checkAssertions evaluates the assertions with unknown values of the right types.
func (r *run) checkAssertions() {
	scope := (&jobView{run: r, outline: r.workflow, isStatic: true}).bindNames(r.block.Scope)
	for _, block := range r.block.WithScope(scope).Nested(schema.Assert.Type) {
		r.hasAssertions = true
		if condition := block.RequiredExpr("condition"); condition != nil {
			r.assertsStatus = r.assertsStatus || slices.ContainsFunc(condition.Variables(), isJobStatus)
			r.assertsFailure = r.assertsFailure || readsFailure(condition)
			checkExpression(block.Scope, condition, cty.Bool)
		}
		if message := block.Expr("error_message"); message != nil {
			checkExpression(block.Scope, message, cty.String)
		}
	}
}

func isJobStatus(traversal hcl.Traversal) bool {
	return len(traversal) == 2 && traversal.RootName() == "job" && getStepName(traversal[1]) == "status"
}

// readsFailure reports whether expr reads the status or message of a job, or the attribute failed of a step. It visits
// each node, since Variables omits what a `for` or a splat reads from its elements.
func readsFailure(expr hclsyntax.Expression) (found bool) {
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		switch e := node.(type) {
		case *hclsyntax.ScopeTraversalExpr:
			found = found || isFailureAttribute(e.Traversal)
		case *hclsyntax.RelativeTraversalExpr:
			found = found || isFailureAttribute(e.Traversal)
		}
		return nil
	})
	return found
}

// mapNames are the names of values in which "failed" is a user's key, and no attribute of a step.
var mapNames = []string{"captured", "params", "env", "properties", "var", "local"}

func isFailureAttribute(traversal hcl.Traversal) bool {
	parent := ""
	if len(traversal) > 1 {
		parent = getStepName(traversal[len(traversal)-2])
	}
	switch getLastName(traversal) {
	case "status", "message":
		return parent == "job"
	case "failed":
		isStep := len(traversal) == 3 && getStepName(traversal[0]) == "step"
		return isStep || !slices.Contains(mapNames, parent)
	}
	return false
}

func checkExpression(scope *eval.Scope, expr hclsyntax.Expression, expected cty.Type) {
	if checkCapturedKeys(scope, expr) {
		checkType(scope, expr, expected)
	}
}

// checkType reports the errors in expr, and an error unless its type converts to expected. It checks the operands of
// operators itself, since the evaluator accepts any unknown operand.
func checkType(scope *eval.Scope, expr hclsyntax.Expression, expected cty.Type) {
	var actual cty.Type
	switch e := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		checkType(scope, e.Expression, expected)
		return
	case *hclsyntax.UnaryOpExpr:
		checkType(scope, e.Val, e.Op.Type)
		actual = e.Op.Type
	case *hclsyntax.BinaryOpExpr:
		if isEquality(e) {
			scope.Evaluate(e)
			checkStatusName(scope, e.LHS, e.RHS)
			checkStatusName(scope, e.RHS, e.LHS)
		} else {
			operandType := e.Op.Impl.Params()[0].Type
			checkType(scope, e.LHS, operandType)
			checkType(scope, e.RHS, operandType)
		}
		actual = e.Op.Type
	default:
		value, _ := scope.EvaluatePartial(expr)
		if value.IsKnown() {
			checkKnownValue(scope, value, expr.Range(), expected)
			return
		}
		actual = value.Type()
	}
	// Text that a job produces may spell a number.
	isConvertible := actual == cty.String && expected == cty.Number || actual.IsPrimitiveType() && expected == cty.String
	if actual != cty.DynamicPseudoType && !actual.Equals(expected) && !isConvertible {
		scope.Errorf(expr.Range(), diag.WrongType, "A %s is required, and this is %s.", expected.FriendlyName(),
			describeType(actual))
	}
}

func checkKnownValue(scope *eval.Scope, value cty.Value, source hcl.Range, expected cty.Type) {
	if _, isSecret := eval.SecretName(value); isSecret || eval.IsRunTime(value) {
		scope.Errorf(source, diag.NotConstant, "%s cannot be used in an assertion.", describeOpaque(value))
	} else if _, err := eval.Convert(value, expected); err != nil {
		scope.ReportError(source, diag.WrongType, err)
	}
}

func isEquality(e *hclsyntax.BinaryOpExpr) bool {
	return e.Op == hclsyntax.OpEqual || e.Op == hclsyntax.OpNotEqual
}

// checkStatusName reports a comparison of job.status with text that is no status.
func checkStatusName(scope *eval.Scope, reference, other hclsyntax.Expression) {
	traversal, isTraversal := reference.(*hclsyntax.ScopeTraversalExpr)
	if !isTraversal || !isJobStatus(traversal.Traversal) {
		return
	}
	value := scope.Evaluate(other)
	isText := value.IsKnown() && value.Type() == cty.String && !value.IsNull()
	if isText && !slices.Contains(jobStatuses, value.AsString()) {
		scope.Errorf(other.Range(), diag.InvalidValue, "job.status is never %q.%s", value.AsString(),
			diag.Suggest(value.AsString(), jobStatuses))
	}
}

// checkCapturedKeys reports each step.NAME.captured["key"] in expr that no mock provides, and returns false if there
// is one.
func checkCapturedKeys(scope *eval.Scope, expr hclsyntax.Expression) (isValid bool) {
	isValid = true
	for _, traversal := range expr.Variables() {
		last := len(traversal) - 1
		if traversal.RootName() != "step" || last < 3 || getStepName(traversal[last-1]) != "captured" {
			continue
		}
		reference := &hclsyntax.ScopeTraversalExpr{Traversal: traversal[:last-1], SrcRange: traversal.SourceRange()}
		step, isStep := eval.AsObject[*stepView](scope.Evaluate(reference))
		if key := getStepName(traversal[last]); isStep && !step.getCaptured().Type().HasAttribute(key) {
			scope.Add(step.newMissingCaptureError(traversal.SourceRange(), key))
			isValid = false
		}
	}
	return isValid
}
