package lower

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/jobconf"
)

// CheckDestructivePath implements action.BuildContext. Each param among the parts of value passes its constraint on to
// the application's callers.
func (b *builder) CheckDestructivePath(value model.Value, rule pathguard.Rule, usage string) []pathguard.Check {
	var remaining []pathguard.Constraint
	for _, constraint := range pathguard.DeriveConstraints(value.Parts(), rule) {
		if text, known := el.StaticText(constraint.Value); !known || constraint.DependsOnPrefix {
			remaining = append(remaining, constraint)
		} else if err := constraint.Rule.Check(text); err != nil {
			b.Errorf(value.Range, diag.DangerousDelete, "%s, and the interpolated value %q is unsafe: %s.", usage,
				text, err)
		}
	}
	return b.guardParts(value, remaining, usage)
}

// checkPathSource follows a run-time part of value to the param, job property or dataset that it comes from.
func (b *builder) checkPathSource(value model.Value, constraint pathguard.Constraint, usage string) {
	rule := constraint.Rule
	if constraint.Condition != nil {
		rule = rule.Optional()
	}
	key := getPropertyKey(constraint.Value)
	if p := b.result.findParam(key); p != nil {
		b.constrainParam(p, rule, value.Range, usage)
	} else if property := b.findDeclaredProperty(key); property.IsSet() &&
		!jobconf.ReferencePattern.MatchString(property.String()) {
		b.checkPathArgument(property, rule, fmt.Sprintf("The job property %q reaches the destructive path at %s", key,
			diag.FormatLocation(value.Range)))
	} else if uri := b.findDatasetURI(constraint.Value); uri.IsSet() {
		b.checkPathArgument(uri, rule, "This URI reaches a destructive path through "+diag.FormatLocation(value.Range))
	} else if b.model.Kind.IsScheduled() && !rule.AllowEmpty && el.MayBeEmpty(constraint.Value) &&
		len(value.Parts()) > 1 {
		b.Errorf(value.Range, diag.DangerousDelete,
			"%s, and %s may be empty, which a %s cannot guard against. Declare it as a required param.", usage,
			el.FormatSource(constraint.Value), b.model.Kind)
	}
}

// constrainParam applies rule to every value of p: its default, and what callers and `howdah run` pass.
func (b *builder) constrainParam(p *param, rule pathguard.Rule, source hcl.Range, usage string) {
	if !rule.AllowEmpty && p.IsOptional && !p.HasDefault() && !p.IsInvalid {
		b.Errorf(source, diag.DangerousDelete,
			`%s, and param.%s is empty by default, so the path would name a parent or match more names. Make the `+
				`param required, or give it a fallback: coalesce(param.%[2]s, "none").`, usage, p.Name)
	}
	if slices.Contains(p.pathRules, rule) {
		return
	}
	p.pathRules = append(p.pathRules, rule)
	if p.HasConstantDefault && p.DefaultValue.IsSet() {
		b.checkPathArgument(p.DefaultValue, rule,
			"This default reaches the destructive path at "+diag.FormatLocation(source))
	}
}

// checkPathArgument is CheckDestructivePath for a value that another guard receives as a whole. It also rejects the
// value if its constant parts are unsafe.
func (b *builder) checkPathArgument(value model.Value, rule pathguard.Rule, usage string) []pathguard.Check {
	if err := rule.Check(pathguard.FormatSample(value.Parts())); err != nil {
		b.Errorf(value.Range, diag.DangerousDelete, "%s, and this value is unsafe: %s.", usage, err)
		return nil
	}
	return b.CheckDestructivePath(value, rule, usage)
}

// checkParamPaths checks an argument against the destructive paths that the callee's param p reaches. It returns the
// checks that remain for the calling job.
func (b *builder) checkParamPaths(callee *Application, p *param, argument model.Value) []pathguard.Check {
	var checks []pathguard.Check
	for _, rule := range p.pathRules {
		if p.HasDefault() && len(argument.Parts()) == 1 {
			rule = rule.Optional()
		}
		usage := fmt.Sprintf("param.%s of %s reaches a destructive path", p.Name, callee.Address)
		checks = append(checks, b.checkPathArgument(argument, rule, usage)...)
	}
	return checks
}

// checkPathRules rejects a value that would widen a destructive path.
func (p *param) checkPathRules(value string) error {
	for _, rule := range p.pathRules {
		if err := rule.Check(value); err != nil {
			return fmt.Errorf("it is part of a path that is deleted, moved or changed recursively, and %w", err)
		}
	}
	return nil
}

// guardSubWorkflow returns appPath with the checks of the values that a step passes. The callee guards each value as a
// whole, and cannot see that an empty value has removed its last segment.
func (b *builder) guardSubWorkflow(step *model.Step, callee *Application, appPath model.Value) model.Value {
	var checks []pathguard.Check
	for _, p := range callee.params {
		if value := b.findPassedValue(step, p); value.IsSet() {
			checks = append(checks, b.checkParamPaths(callee, p, value)...)
		}
	}
	return appPath.With(pathguard.Guard(step.Label, checks, appPath.Expr))
}

// findPassedValue returns the value that a sub-workflow step gives to the callee's param p, or the unset value.
func (b *builder) findPassedValue(step *model.Step, p *param) model.Value {
	overrides := step.Block.Map("oozie_properties")
	if i := model.IndexOfKey(overrides, p.Key); i >= 0 {
		return overrides[i].Value
	}
	for _, argument := range step.Call.Arguments {
		if argument.Param == p.Param {
			return argument.Value
		}
	}
	if step.Block.Bool("propagate", false) || model.IsAlwaysInherited(p.Key) {
		return b.findDeclaredProperty(p.Key)
	}
	return model.Value{}
}

// findDeclaredProperty returns a job property that comes from the source and not from the target, or the unset value.
func (b *builder) findDeclaredProperty(key string) model.Value {
	if property := b.model.Properties[key]; property.Range != diag.NoRange {
		return property
	}
	return model.Value{}
}

// getPropertyKey returns the name of the job property that expr reads, or "".
func getPropertyKey(expr el.Expr) (key string) {
	switch expr := expr.(type) {
	case *el.Param:
		return expr.Key
	case el.Var:
		return string(expr)
	case *el.Call:
		if strings.HasSuffix(expr.Name, ":conf") && len(expr.Args) == 1 {
			key, _ = el.StaticText(expr.Args[0])
		}
	}
	return key
}

func (b *builder) describeExpr(expr el.Expr) string {
	if p := b.model.FindParam(getPropertyKey(expr)); p != nil {
		return "param." + p.Name
	}
	return el.FormatSource(expr)
}

// findDatasetURI returns the uri of the dataset whose instances expr evaluates to, or the unset value.
func (b *builder) findDatasetURI(expr el.Expr) model.Value {
	coordinator := b.model.Coordinator
	if coordinator == nil {
		return model.Value{}
	}
	event := cmp.Or(model.FindEvent(coordinator.Inputs, model.EventName(expr, model.DataInFunction)),
		model.FindEvent(coordinator.Outputs, model.EventName(expr, model.DataOutFunction)))
	if event == nil || event.Dataset == nil {
		return model.Value{}
	}
	return event.Dataset.Block.Value("uri")
}
