package analysis

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
)

// resolveReference returns the application of one of the given kinds that value refers to, or nil after an error.
func (a *application) resolveReference(value cty.Value, source hcl.Range, kinds ...release.Kind) *config.Application {
	if callee, ok := eval.AsObject[*config.Application](value); ok && slices.Contains(kinds, callee.Kind) {
		return callee
	}
	if !value.IsKnown() {
		return nil
	}
	var forms []string
	for _, kind := range kinds {
		forms = append(forms, string(kind)+".NAME")
	}
	hint := ""
	if eval.IsMapping(value) {
		hint = ` If the block has for_each, select an instance with ["key"].`
	}
	a.Errorf(source, diag.WrongType, "A reference such as %s is required, without quotes, and this is %s.%s",
		strings.Join(forms, " or "), eval.Describe(value), hint)
	return nil
}

// newCall returns the call that body declares, with its values not yet bound. body names the callee by the setting
// reference or by app_path, or with resolves_to by both.
func (a *application) newCall(body *decode.Body, reference string, kinds ...release.Kind) model.Call {
	call := model.Call{Range: body.RangeOf(reference), AppPath: body.Value("app_path"),
		ResolvesTo: body.String("resolves_to")}
	if !body.Has("resolves_to") {
		body.RequireExactlyOne(a.Collector, reference, "app_path")
	} else if !body.Has(reference) || !body.Has("app_path") {
		a.Errorf(body.RangeOf("resolves_to"), diag.MissingSetting,
			`resolves_to needs both %q and "app_path". Remove it, or add the other.`, reference)
	}
	call.Properties = body.Map("params")
	if !body.Has(reference) {
		return call
	}
	if callee := a.resolveReference(body.Untyped(reference), call.Range, kinds...); callee != nil {
		call.Callee = a.resolveCallee(callee, call.Range)
	}
	if call.Callee == nil {
		return model.Call{Range: call.Range}
	}
	return call
}

// needsBinding reports whether call's values are for the params of an application of the project. A verbatim
// application passes them as job properties.
func (a *application) needsBinding(call *model.Call) bool {
	return call.Callee != nil && !a.body.Verbatim
}

// bindArguments turns call's Properties into Arguments of the callee's params. It reports a required param that has
// no value, unless its key is in inherited, at the range source.
func (a *application) bindArguments(call *model.Call, source hcl.Range, inherited []string) {
	callee := call.Callee
	names := make([]string, len(callee.Params))
	for i, p := range callee.Params {
		names[i] = p.Name
	}
	var provided []string
	for _, entry := range call.Properties {
		if i := slices.Index(names, entry.Key); i >= 0 {
			provided = append(provided, entry.Key)
			a.addArgument(call, model.Argument{Param: callee.Params[i], Value: entry.Value})
		} else {
			provided = append(provided, release.FindNearestName(entry.Key, names))
			a.Errorf(entry.Range, diag.UnknownParam, "%s has no param named %q.%s", callee.Address, entry.Key,
				diag.Suggest(entry.Key, names))
		}
	}
	call.IsBound, call.Properties = true, nil
	for _, p := range callee.Params {
		if p.Required && !slices.Contains(provided, p.Name) && !slices.Contains(inherited, p.Key) {
			a.Errorf(source, diag.MissingParam, "%s needs a value for %q, declared at %s. Add it to params.",
				callee.Address, p.Name, diag.FormatLocation(p.Range))
		}
	}
}

// addArgument adds an argument to call, and checks its type and sensitivity.
func (a *application) addArgument(call *model.Call, argument model.Argument) {
	call.Arguments = append(call.Arguments, argument)
	p, callee := argument.Param, call.Callee.Address
	if p.IsInvalid {
		return
	}
	if text, known := argument.Static(); known {
		if p.Sensitive && text != "" {
			a.Errorf(argument.Range, diag.SensitiveValueInFile,
				"param.%s of %s is sensitive, and this value would be written to a file. Declare a sensitive param "+
					"here too, and pass that on.", p.Name, callee)
		}
		return
	}
	if _, err := eval.Convert(eval.RunTime(argument.Expr), paramTypes[p.Type]); err != nil {
		a.Errorf(argument.Range, diag.InvalidValueForParam, "param.%s of %s: %s", p.Name, callee,
			diag.FormatSentence(err))
	}
	if a.model.IsSensitive(argument.Value) && !p.Sensitive {
		a.Errorf(argument.Range, diag.SensitiveValueExposed,
			"This contains a sensitive param, and param.%s of %s is not sensitive, so its value would be shown. Mark "+
				"it as sensitive.", p.Name, callee)
	}
	if own := a.model.ParamOf(argument.Expr); own != nil && p.Required && el.MayBeEmpty(argument.Expr) {
		a.Errorf(argument.Range, diag.InvalidValueForParam,
			"param.%s may be empty, and param.%s of %s is required, so the job would fail there (E0738). Make both "+
				"required, or give both a default.", own.Name, p.Name, callee)
	}
}

// inheritParam adds the caller's param own as the argument of p, which has the same key. A run-time default is in no
// job property, so such a param has to be passed explicitly, if the callee declares p itself.
func (a *application) inheritParam(call *model.Call, p, own *model.Param, source hcl.Range) {
	isExplicit := own.HasRunTimeDefault() && slices.Contains(call.Callee.Params, p)
	a.addArgument(call, model.Argument{Param: p, Value: own.Reference(source), IsInherited: !isExplicit})
}

// analyzeSubWorkflow returns the call of a step "workflow".
func (a *application) analyzeSubWorkflow(body *decode.Body) *model.Call {
	call := a.newCall(body, "use", release.KindWorkflow, release.KindDesign)
	overrides := body.Map("oozie_properties")
	for _, entry := range overrides {
		a.checkPassedProperty(entry)
		if model.IndexOfKey(body.Map("params"), entry.Key) >= 0 {
			a.Errorf(entry.Range, diag.ConflictingSettings, "params sets %q too. Keep one.", entry.Key)
		}
	}
	if call.Callee == nil {
		for _, entry := range call.Properties {
			a.checkPassedProperty(entry)
		}
	}
	if !a.needsBinding(&call) || body.IsInvalid("params") {
		return &call
	}
	var inherited []string
	var propagated []*model.Param
	for _, p := range call.Callee.Params {
		isPropagated := body.Bool("propagate", false) || model.IsAlwaysInherited(p.Key)
		_, isProperty := a.model.Properties[p.Key]
		switch own := a.model.FindParam(p.Key); {
		case model.IndexOfKey(call.Properties, p.Name) >= 0:
		case model.IndexOfKey(overrides, p.Key) >= 0 || isPropagated && isProperty:
			inherited = append(inherited, p.Key)
		case isPropagated && own != nil && !own.IsInvalid:
			inherited, propagated = append(inherited, p.Key), append(propagated, p)
		}
	}
	a.bindArguments(&call, body.RangeOf("params"), inherited)
	for _, p := range propagated {
		a.inheritParam(&call, p, a.model.FindParam(p.Key), body.RangeOf("propagate"))
	}
	return &call
}

// checkPassedProperty checks a job property for a sub-workflow that does not declare it.
func (a *application) checkPassedProperty(entry model.Entry) {
	entry.CheckProperty(a.Collector)
	if _, isReserved := schema.ELConstants[entry.Key]; isReserved {
		if err := a.checkPropertyKey(entry.Key); err != nil {
			a.ReportError(entry.Range, diag.InvalidName, err)
		}
	}
}

// bindScheduledCall binds the call that block declares in a coordinator or bundle. Oozie passes a job's own properties
// down too, so a param or job property with the callee's key serves as a value.
func (a *application) bindScheduledCall(call *model.Call, block *model.Block) {
	if call.Callee == nil {
		for _, entry := range call.Properties {
			entry.CheckProperty(a.Collector)
		}
	}
	if !a.needsBinding(call) {
		return
	}
	var inherited []string
	var unset []*model.Param
	for _, p := range slices.Concat(call.Callee.Params, call.Callee.Secrets) {
		if model.IndexOfKey(call.Properties, p.Name) >= 0 && slices.Contains(call.Callee.Params, p) {
			continue
		}
		own := a.model.FindParam(p.Key)
		_, isProperty := a.model.Properties[p.Key]
		if own != nil && !own.IsInvalid || isProperty || p.Sensitive || block.IsInvalid("params") {
			inherited, unset = append(inherited, p.Key), append(unset, p)
		}
	}
	a.bindArguments(call, block.RangeOf("params"), inherited)
	for _, p := range unset {
		property, isProperty := a.model.Properties[p.Key]
		switch own := a.model.FindParam(p.Key); {
		case own != nil && !own.IsInvalid:
			a.inheritParam(call, p, own, own.Range)
		case isProperty && !jobconf.ReferencePattern.MatchString(property.String()):
			property.Expr, property.Range = el.Text(property.String()), a.body.RangeOf("oozie_properties")
			a.addArgument(call, model.Argument{Param: p, Value: property, IsInherited: true})
		case p.Sensitive && !isProperty:
			call.Secrets = append(call.Secrets, p)
		}
	}
}
