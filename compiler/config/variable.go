package config

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
)

// variableValue is a value for a variable, with its source.
type variableValue struct {
	value  cty.Value
	source hcl.Range
	// origin names a source that has no range, such as "--var".
	origin string
}

// variableInputs supply the values of a module's variables.
type variableInputs struct {
	// lookup takes the type because text from the command line is parsed according to it.
	lookup        func(name string, expectedType cty.Type) (variableValue, bool)
	reportMissing func(variable decode.UnevaluatedBlock)
}

func newModuleInputs(call decode.UnevaluatedBlock) variableInputs {
	return variableInputs{
		lookup: func(name string, _ cty.Type) (variableValue, bool) {
			expr := call.Expr(name)
			if expr == nil || call.Schema.Setting(name) != nil {
				return variableValue{}, false
			}
			return variableValue{value: call.Scope.Evaluate(expr), source: expr.Range()}, true
		},
		reportMissing: func(variable decode.UnevaluatedBlock) {
			call.Scope.Errorf(call.Range, diag.MissingSetting, "This module needs %q, declared at %s. Add it.",
				variable.Name(), diag.FormatLocation(variable.Range))
		},
	}
}

func (m *Module) evaluateVariable(block decode.UnevaluatedBlock, inputs variableInputs) cty.Value {
	name := block.Name()
	// A declaration depends on nothing else, as in Terraform.
	scope := eval.NewScope(m.project.Collector, m.project.Files, m.directory.path)
	scope.IsInput = m.parent == nil
	body := block.WithScope(scope).Evaluate()
	sensitive, nullable := body.Bool("sensitive", false), body.Bool("nullable", true)
	expectedType, optional, ok := parseVariableType(m.project.Collector, block.Expr("type"))
	if !ok {
		return cty.DynamicVal
	}
	checkOptionalDefaults(scope, block.Expr("type"))
	convert := func(input variableValue) cty.Value {
		if optional != nil && !input.value.IsNull() && input.value.IsKnown() {
			input.value = optional.Apply(input.value)
		}
		source, description := input.source, "var."+name
		if input.origin != "" {
			source, description = block.Range, fmt.Sprintf("var.%s from %s", name, input.origin)
		}
		converted := scope.Convert(input.value, expectedType, source, description)
		scope.RecordParsedNumber(name, input.value, converted, source)
		return converted
	}
	input, found := inputs.lookup(name, expectedType)
	if found {
		input.value = convert(input)
	}
	if expr := block.Expr("default"); expr != nil {
		fallback := convert(variableValue{value: scope.Evaluate(expr), source: expr.Range()})
		if !found || !nullable && input.value.IsNull() {
			input, found = variableValue{value: fallback, source: block.Range}, true
		}
	}
	if !found {
		inputs.reportMissing(block)
		return cty.DynamicVal
	}
	if input.origin != "" {
		input.source = block.Range
	}
	if !nullable && input.value.IsNull() {
		m.project.Errorf(input.source, diag.InvalidValueForVariable,
			"var.%s has nullable = false, and this is null. Give it a value, or a default that is not null.", name)
		return cty.DynamicVal
	}
	if eval.IsStatic(input.value) {
		if err := Validate(block, "var", input.value, sensitive); err != nil {
			m.project.Errorf(input.source, diag.InvalidValueForVariable, "var.%s: %s", name, err)
			return cty.DynamicVal
		}
	}
	if sensitive && input.value.IsKnown() && !input.value.IsNull() {
		return eval.Secret("var." + name)
	}
	return input.value
}

// IsSensitiveVariable reports whether the root module declares a variable as sensitive, whether or not it has errors.
func (p *Project) IsSensitiveVariable(name string) bool {
	scope := eval.NewScope(&diag.Collector{}, p.Files, ".")
	return p.root != nil && slices.ContainsFunc(p.root.listBlocks("variable"), func(block decode.UnevaluatedBlock) bool {
		return block.Name() == name && block.WithScope(scope).EvaluateSetting("sensitive").Bool("sensitive", false)
	})
}

func parseVariableType(collector *diag.Collector, expr hclsyntax.Expression) (cty.Type, *typeexpr.Defaults, bool) {
	switch {
	case expr == nil:
		return cty.DynamicPseudoType, nil, true
	case hcl.ExprAsKeyword(expr) == "list":
		return cty.List(cty.DynamicPseudoType), nil, true
	case hcl.ExprAsKeyword(expr) == "map":
		return cty.Map(cty.DynamicPseudoType), nil, true
	}
	if _, quoted := expr.(*hclsyntax.TemplateExpr); quoted {
		collector.Errorf(expr.Range(), diag.InvalidType, "A type is written without quotes, as in type = string.")
		return cty.NilType, nil, false
	}
	expectedType, optional, diagnostics := typeexpr.TypeConstraintWithDefaults(expr)
	collector.Add(diagnostics...)
	return expectedType, optional, !diagnostics.HasErrors()
}

// checkOptionalDefaults evaluates each DEFAULT of optional(TYPE, DEFAULT) in a valid type constraint, because typeexpr
// evaluates them without the checks of number literals and dates.
func checkOptionalDefaults(scope *eval.Scope, constraint hclsyntax.Expression) {
	if constraint == nil {
		return
	}
	scope.Add(hclsyntax.VisitAll(constraint, func(node hclsyntax.Node) hcl.Diagnostics {
		call, isCall := node.(*hclsyntax.FunctionCallExpr)
		if !isCall || call.Name != "optional" || len(call.Args) != 2 {
			return nil
		}
		attributeType, _, diagnostics := typeexpr.TypeConstraintWithDefaults(call.Args[0])
		scope.Convert(scope.Evaluate(call.Args[1]), attributeType, call.Args[1].Range(), "the default")
		return diagnostics
	})...)
}

// withSymbol returns a scope in which one name of a namespace has a value, and the others are unchanged.
func withSymbol(scope *eval.Scope, namespaceName, symbolName string, value cty.Value) *eval.Scope {
	outer, _ := scope.Lookup(namespaceName)
	namespace, found := eval.AsObject[*eval.Namespace](outer)
	if !found {
		// The iterator of a dynamic block hides the namespace.
		return scope
	}
	inner := *namespace
	inner.Get = func(name string, source hcl.Range) (cty.Value, bool) {
		if name == symbolName {
			return value, true
		}
		return namespace.Get(name, source)
	}
	return scope.With(namespaceName, eval.ObjectVal(&inner))
}

// Validate runs the validation blocks of a variable or param, which the source reads through namespace, and returns
// the messages of those that fail. An unknown value only checks the blocks themselves. The error contains nothing that
// is computed from a sensitive value.
func Validate(declaration decode.UnevaluatedBlock, namespace string, value cty.Value, sensitive bool) error {
	declaration = declaration.WithScope(withSymbol(declaration.Scope, namespace, declaration.Name(), value))
	var failures []error
	for _, rule := range declaration.Nested("validation") {
		condition, message := rule.RequiredExpr("condition"), rule.RequiredExpr("error_message")
		if condition == nil || message == nil {
			continue
		}
		scope := rule.Scope
		if sensitive && value.IsKnown() {
			scope = scope.WithCollector(&diag.Collector{})
		}
		result := scope.EvaluateAs(condition, cty.Bool, "a condition")
		switch {
		case !result.IsKnown() && scope.Collector != rule.Scope.Collector:
			failures = append(failures, fmt.Errorf("the rule at %s cannot be evaluated for this sensitive value",
				diag.FormatLocation(rule.Range)))
		case !result.IsKnown() || result.RawEquals(cty.True):
		case !result.RawEquals(cty.False):
			scope.Errorf(condition.Range(), diag.InvalidCondition,
				"A validation's condition must be true or false, given the value alone; this is %s.",
				eval.Describe(result))
		default:
			failures = append(failures, fmt.Errorf("%s (rule at %s)", evaluateErrorMessage(scope, message, sensitive),
				diag.FormatLocation(rule.Range)))
		}
	}
	return errors.Join(failures...)
}

func evaluateErrorMessage(scope *eval.Scope, message hclsyntax.Expression, sensitive bool) string {
	if !sensitive || len(message.Variables()) == 0 {
		text := scope.EvaluateAs(message, cty.String, "error_message")
		if text.Type() == cty.String && text.IsKnown() && !text.IsNull() {
			return text.AsString()
		}
	}
	return "The value is not acceptable."
}
