package testsuite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/schema/release"
)

// subject is what a run's `use` refers to.
type subject struct {
	address string
	// workflow is nil for a coordinator whose workflow is outside the project.
	workflow *outline
	// coordinator and instance are nil for a design or workflow.
	coordinator *outline
	instance    *release.Coordinator
}

// listParams returns the params that a run can set.
func (s subject) listParams() []release.Param {
	if s.instance == nil {
		return s.workflow.application.Params
	}
	return slices.Concat(s.instance.Secrets, slices.DeleteFunc(slices.Clone(s.coordinator.application.Params),
		func(p release.Param) bool {
			return slices.ContainsFunc(s.instance.Secrets, func(secret release.Param) bool { return secret.Key == p.Key })
		}))
}

// hasProperty reports whether the project provides a value for the job property key.
func (s subject) hasProperty(key string) bool {
	if s.instance != nil {
		return s.instance.Properties[key] != ""
	}
	return s.workflow.application.Properties[key] != ""
}

// resolveSubject returns false after an error.
func (p *project) resolveSubject(block decode.UnevaluatedBlock) (subject, bool) {
	expr := block.RequiredExpr("use")
	if expr == nil {
		return subject{}, false
	}
	reference, member := splitMember(expr)
	value := block.Scope.Evaluate(reference)
	app, isApplication := eval.AsObject[*config.Application](value)
	switch {
	case !value.IsKnown():
		return subject{}, false
	case !isApplication:
		hint := ""
		if eval.IsMapping(value) {
			hint = ` Select one instance of for_each by its key, as in workflow.NAME["key"].`
		}
		block.Scope.Errorf(expr.Range(), diag.WrongType, `"use" is a reference to a design, workflow or coordinator, `+
			`such as workflow.NAME without quotes, and this is %s.%s`, eval.Describe(value), hint)
		return subject{}, false
	case member != "" && app.Kind != release.KindBundle:
		block.Scope.Errorf(expr.Range(), diag.InvalidReference, "%s is no bundle, so it has no members.", app.Address)
		return subject{}, false
	case !app.Kind.IsScheduled():
		return subject{address: string(app.Address), workflow: p.getOutline(app.Address)}, true
	}
	instance, err := p.findInstance(app, member)
	if err != nil {
		block.Scope.ReportError(expr.Range(), diag.InvalidReference, err)
		return subject{}, false
	}
	coordinator := p.getOutline(instance.Address)
	return subject{instance.String(), coordinator.workflow, coordinator, instance}, true
}

// splitMember splits BUNDLE.member.LABEL["key"] into the bundle's reference and the member's label with its key. For
// any other expression, member is "".
func splitMember(expr hclsyntax.Expression) (reference hclsyntax.Expression, member string) {
	traversal, isTraversal := expr.(*hclsyntax.ScopeTraversalExpr)
	if !isTraversal {
		return expr, ""
	}
	steps := traversal.Traversal
	if index, isIndex := steps[len(steps)-1].(hcl.TraverseIndex); isIndex && index.Key.Type() == cty.String {
		steps, member = steps[:len(steps)-1], fmt.Sprintf("[%q]", index.Key.AsString())
	}
	// A reference to a bundle has at least two steps.
	const minSteps = 4
	if len(steps) < minSteps || getStepName(steps[len(steps)-2]) != "member" {
		return expr, ""
	}
	bundle := &hclsyntax.ScopeTraversalExpr{Traversal: steps[:len(steps)-2], SrcRange: traversal.SrcRange}
	return bundle, getStepName(steps[len(steps)-1]) + member
}

// getStepName returns the name or string key in a step of a traversal, or "".
func getStepName(step hcl.Traverser) string {
	switch step := step.(type) {
	case hcl.TraverseRoot:
		return step.Name
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String {
			return step.Key.AsString()
		}
	}
	return ""
}

// findInstance returns the only instance of a coordinator, or a member of a bundle.
func (p *project) findInstance(app *config.Application, member string) (*release.Coordinator, error) {
	instances := slices.DeleteFunc(p.Release.Coordinators(), func(instance *release.Coordinator) bool {
		return instance.Address != app.Address && instance.Bundle != app.Address
	})
	names := make([]string, len(instances))
	for i, instance := range instances {
		names[i] = instance.String()
	}
	index := slices.IndexFunc(instances, func(instance *release.Coordinator) bool {
		return instance.Member == member && (member != "" || instance.Address == app.Address)
	})
	if index < 0 && member == "" && len(instances) == 1 {
		index = 0
	}
	switch {
	case index >= 0 && instances[index].Address == "":
		return nil, fmt.Errorf("%s is defined in %s, outside the project", instances[index], instances[index].AppPath)
	case index >= 0:
		return instances[index], nil
	case member != "":
		return nil, fmt.Errorf("%s has no enabled member %s.%s", app.Address, member,
			diag.Suggest(fmt.Sprintf("%s.member.%s", app.Address, member), names))
	case len(instances) == 0:
		return nil, fmt.Errorf("%s has no enabled instance", app.Address)
	}
	return nil, fmt.Errorf("%s has several coordinator jobs; use one of: %s", app.Address, strings.Join(names, ", "))
}
