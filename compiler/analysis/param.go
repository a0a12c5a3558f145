package analysis

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

var paramTypes = map[release.ParamType]cty.Type{
	release.ParamString: cty.String, release.ParamNumber: cty.Number, release.ParamBool: cty.Bool,
}

func analyzeParam(block decode.UnevaluatedBlock) model.Param {
	body, scope := block.Evaluate(), block.Scope
	p := model.Param{
		Name: body.Name(), Key: cmp.Or(body.String("key"), body.Name()), Type: release.ParamString, Required: true,
		Description: readDescription(scope.Collector, body.Block), Sensitive: body.Bool("sensitive", false),
		Range: block.Range,
	}
	if expr := block.Expr("type"); expr != nil {
		if declared := release.ParamType(hcl.ExprAsKeyword(expr)); paramTypes[declared] != cty.NilType {
			p.Type = declared
		} else {
			p.IsInvalid = true
			scope.Errorf(expr.Range(), diag.InvalidType,
				"A param is a job property, so its type is string, number or bool, written without quotes.")
		}
	}
	if expr := block.Expr("default"); expr != nil {
		readDefault(&p, scope, expr)
	}
	if scope.Verbatim {
		declareVerbatim(&p, scope.Collector, body.Block)
	} else if !p.Required {
		p.IsOptional, p.DeclaredDefault = !p.HasConstantDefault, new(p.DefaultValue.String())
	}
	// With an unknown value, this finds only the errors in the validation blocks themselves.
	_ = config.Validate(block, "param", cty.DynamicVal, false)
	return p
}

func readDefault(p *model.Param, scope *eval.Scope, expr hclsyntax.Expression) {
	value, source := scope.EvaluateAs(expr, paramTypes[p.Type], "the default of param."+p.Name), expr.Range()
	p.Required = false
	isEmpty := value.IsNull() || value.RawEquals(cty.StringVal(""))
	_, isSecret := eval.SecretName(value)
	switch {
	case !value.IsKnown():
		p.IsInvalid = true
	case isSecret || p.Sensitive && !isEmpty && !scope.Verbatim:
		p.IsInvalid = true
		scope.Errorf(source, diag.SensitiveValueInFile,
			"A default is written to a file, so it cannot be sensitive. Remove it, and provide the value at "+
				"submission, as in HOWDAH_PARAM_%s.", p.Name)
	case value.IsNull() && p.Type != release.ParamString:
		p.IsInvalid = true
		scope.Errorf(source, diag.NullValue, "A %s param has no empty value. Give it a real default, or none.", p.Type)
	case !isEmpty:
		defaultExpr, err := eval.ToExpr(value)
		if err != nil {
			p.IsInvalid = true
			scope.ReportError(source, diag.WrongType, err)
			return
		}
		p.DefaultValue = model.Value{Expr: defaultExpr, Range: source, RecordedParts: scope.RecordedParts(value)}
		_, p.HasConstantDefault = el.StaticText(defaultExpr)
		p.Default = el.Display(defaultExpr)
	}
}

// declareVerbatim makes p a plain job property, which is in <parameters> only if it has a default or is required.
func declareVerbatim(p *model.Param, diagnostics *diag.Collector, block *model.Block) {
	required, hasDefault := block.Bool("required", false), !p.Required
	if required && hasDefault {
		diagnostics.Errorf(block.RangeOf("required"), diag.ConflictingSettings,
			"A param with a default is not required. Remove one.")
	}
	p.IsUndeclared, p.Required = !hasDefault && !required, required || p.Sensitive
	if p.DefaultValue.IsSet() {
		p.Default = formatPropertyValue(diagnostics, p.DefaultValue)
		p.HasConstantDefault, p.DefaultValue = true, model.Value{}
	}
	if hasDefault {
		p.DeclaredDefault = new(p.Default)
	}
	if value := block.Value("value"); value.IsSet() {
		if p.Sensitive {
			diagnostics.Errorf(value.Range, diag.SensitiveValueInFile,
				"A value is written to a file, so it cannot be sensitive. Provide it at submission, as in "+
					"HOWDAH_PARAM_%s.", p.Name)
		}
		p.SubmittedValue = new(formatPropertyValue(diagnostics, value))
		p.Required = required && *p.SubmittedValue == ""
	}
}

// formatPropertyValue returns value as a job property, in which Oozie replaces ${key} and evaluates nothing.
func formatPropertyValue(diagnostics *diag.Collector, value model.Value) string {
	var formatted strings.Builder
	for _, part := range el.Parts(value.Expr) {
		text, known := el.StaticText(part)
		switch part := part.(type) {
		case *el.Param:
			text = "${" + part.Key + "}"
		case el.Unchecked:
			text = string(part)
		default:
			if !known {
				diagnostics.Errorf(value.Range, diag.ExpressionInJobProperty,
					"With verbatim, this becomes a job property, which can contain only text and other params.")
			}
		}
		formatted.WriteString(text)
	}
	return formatted.String()
}

// bindOwnParam returns the value of param.NAME for one of the application's own params, and records its validator.
func (a *application) bindOwnParam(p *model.Param, block decode.UnevaluatedBlock) cty.Value {
	if len(block.Source.Blocks) > 0 {
		if a.validators == nil {
			a.validators = map[string]func(string) error{}
		}
		a.validators[p.Key] = newValidator(p, block)
	}
	if p.IsInvalid {
		return cty.DynamicVal
	}
	reference := p.Reference(p.Range)
	return block.Scope.WithParts(eval.RunTime(reference.Expr), reference.RecordedParts)
}

// newValidator returns a function that runs the validation blocks of p on text that has the param's type.
func newValidator(p *model.Param, block decode.UnevaluatedBlock) func(string) error {
	return func(text string) error {
		value, err := eval.Convert(cty.StringVal(text), paramTypes[p.Type])
		if err != nil {
			return err
		}
		var collector diag.Collector
		// Callers validate concurrently, so each call has its own collector and its own count of dynamic blocks.
		declaration := block.WithBlockLimit().WithScope(block.Scope.WithCollector(&collector))
		err = config.Validate(declaration, "param", value, p.Sensitive)
		if err == nil && collector.HasErrors() {
			d := collector.Sorted()[0]
			return fmt.Errorf("the rule at %s cannot be evaluated: %s", diag.FormatLocation(diag.RangeOf(d)), d.Detail)
		}
		return err
	}
}

// checkParamKeys finds params whose job property is reserved, or is that of another param.
func (a *application) checkParamKeys() {
	for _, p := range a.model.Params {
		if err := a.checkPropertyKey(p.Key); err != nil {
			a.Errorf(p.Range, diag.InvalidName, "%s Give the param another label or key.", diag.FormatSentence(err))
		}
		if first := a.model.FindParam(p.Key); first != p {
			a.Errorf(p.Range, diag.DuplicateName, "The param at %s is the job property %q too. Change one key.",
				diag.FormatLocation(first.Range), p.Key)
		}
	}
}
