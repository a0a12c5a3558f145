package analysis

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

func (a *application) analyzeDesign(block decode.UnevaluatedBlock) {
	a.analyzeHeader(a.enterOwnScope(block))
	label := a.block.Name()
	if limit := a.target.Server.MaxNodeName; len(label) > limit {
		a.Errorf(a.block.Range, diag.NameTooLong,
			"Oozie rejects a node's name of more than %d characters (E0724), and this has %d. Shorten the label.",
			limit, len(label))
	}
	a.model.Design = &model.Action{Block: a.body.Block, Label: label, Credentials: a.resolveCredentials(a.body)}
	queue := a.body.Value("queue")
	_, isProperty := a.model.Properties[schema.QueueProperty]
	if !isProperty && a.model.FindParam(schema.QueueProperty) == nil && model.CheckDeployedPath(queue.String()) == nil {
		a.model.Properties[schema.QueueProperty], a.model.Design.QueueIsProperty = queue, true
	}
	a.evaluateRemaining()
}

// resolveCredentials returns the credentials that an action lists.
func (a *application) resolveCredentials(body *decode.Body) []model.CredentialReference {
	list := body.Untyped("credentials")
	if list.IsNull() || !list.IsKnown() {
		return nil
	}
	reportWrongType := func(value cty.Value) []model.CredentialReference {
		a.Errorf(body.RangeOf("credentials"), diag.WrongType,
			`"credentials" is a list of references, such as [credential.hcat], and this has %s.`, eval.Describe(value))
		return nil
	}
	if !eval.IsSequence(list) {
		return reportWrongType(list)
	}
	var references []model.CredentialReference
	for _, element := range list.AsValueSlice() {
		credential, isCredential := eval.AsObject[*config.Credential](element)
		switch {
		case isCredential:
			references = append(references, model.CredentialReference{Block: credential.Block})
		case !element.IsKnown():
		case a.body.Verbatim && element.Type() == cty.String && !element.IsNull():
			// Oozie looks the name up only on a secure cluster.
			references = append(references, model.CredentialReference{Name: element.AsString()})
		default:
			return reportWrongType(element)
		}
	}
	return references
}

// inlineDesign evaluates the design that a step "design" uses, with the step's arguments in place of its params and the
// step's own settings on top. It returns nil after an error.
func (w *workflow) inlineDesign(s *step) *decode.Body {
	app := w.app
	if !s.body.Has("use") {
		return nil
	}
	design := app.resolveReference(s.body.Untyped("use"), s.body.RangeOf("use"), release.KindDesign)
	if design == nil || s.body.IsInvalid("params") {
		return nil
	}
	source := s.body.RangeOf("params")
	// Compiled by itself, the design reports its own errors, and yields the rules for its params' values.
	s.Call = &model.Call{Range: source, Callee: app.resolveCallee(design, source), Properties: s.body.Map("params")}
	if app.model.Shared && !s.Call.Callee.Shared {
		app.Errorf(source, diag.UnsharedDesignInlined,
			`%s has shared = false, and this step would copy its settings and files into %s, which other users can `+
				`read. Set shared = false on the workflow, or start the design with step "workflow".`, design.Address,
			app.model.Address)
	}
	app.bindArguments(s.Call, source, nil)
	local := app.enterScope(design.ParseBlock(), design.Module,
		func(p *model.Param, block decode.UnevaluatedBlock) cty.Value {
			return substituteParam(p, block.Scope, s.Call.Arguments)
		})
	// The workflow's own defaults apply where the design and its module set nothing.
	body := slices.Concat(w.ownDefaults, design.Module.Defaults).Apply(local.block)
	app.readJobProperties(body.Block)

	isOverridden := len(s.body.Blocks) > 0
	for _, setting := range schema.DesignOverrides {
		if body.Schema.Setting(setting.Name) == nil {
			app.rejectSetting(s.block, setting.Name, " Oozie does not allow it for the type of "+design.Describe()+".")
		}
		isOverridden = isOverridden || s.block.Expr(setting.Name) != nil
	}
	if !isOverridden {
		return body
	}
	overrides := s.block
	overrides.Schema = body.Schema
	overridden := overrides.Evaluate(body)
	overridden.DesignRange = body.BodyRange
	return overridden
}

// substituteParam returns the value of a param of an inlined design.
func substituteParam(p *model.Param, scope *eval.Scope, arguments []model.Argument) cty.Value {
	value := p.DefaultValue
	i := slices.IndexFunc(arguments, func(argument model.Argument) bool { return argument.Param.Key == p.Key })
	switch {
	case i >= 0:
		value = withFallback(arguments[i].Value, p.DefaultValue)
	case p.Required || p.IsInvalid:
		return cty.DynamicVal
	case !value.IsSet():
		return cty.StringVal("")
	}
	untyped := scope.WithParts(eval.RunTime(value.Expr), value.RecordedParts)
	if number, ok := value.Expr.(el.Number); ok {
		untyped = cty.StringVal(string(number))
	}
	// bindArguments has reported a value of the wrong type.
	if typed, err := eval.Convert(untyped, paramTypes[p.Type]); err == nil {
		return typed
	}
	return cty.DynamicVal
}

// withFallback returns a value that is fallback, if that is set, in the runs in which value is empty.
func withFallback(value, fallback model.Value) model.Value {
	if !fallback.IsSet() || !el.MayBeEmpty(value.Expr) {
		return value
	}
	expr := el.Coalesce(value.Expr, fallback.Expr)
	value.RecordedParts = []pathguard.Part{pathguard.Coalesced(expr, value.Expr, value.Parts(), fallback.Parts())}
	return value.With(expr)
}
