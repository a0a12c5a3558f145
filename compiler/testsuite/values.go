package testsuite

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/timetable"
)

// jobView is the value of `job`. It and stepView compute an attribute only when an expression reads it.
type jobView struct {
	run *run
	// outline is nil for a workflow outside the project.
	outline *outline
	// caller is the step that starts a sub-workflow, and nil for the top job.
	caller *stepView
	// isStatic is true before the simulation, when each value is unknown and has only its type.
	isStatic bool
	// job is nil if isStatic is true, or if a sub-workflow was not started.
	job   *simulator.Job
	files *simulator.FileSystem
}

// bindNames returns scope with the names that an assertion can read.
func (v *jobView) bindNames(scope *eval.Scope) *eval.Scope {
	scope = scope.With("job", eval.ObjectVal(v)).With("step", v.getSteps())
	coordinator := v.run.coordinator
	if coordinator == nil {
		return scope
	}
	nominalTime, scheduled := cty.UnknownVal(cty.String), timetable.Run{}
	if !v.isStatic {
		nominalTime = cty.StringVal(model.ServerZone(v.run.project.Target).Format(v.run.now))
		scheduled = v.run.scheduled.Run
	}
	return scope.With("nominal_time", nominalTime).
		With("input", v.getEvents("input", coordinator.inputs, scheduled.Inputs)).
		With("output", v.getEvents("output", coordinator.outputs, scheduled.Outputs))
}

// getEvents returns the namespace `input` or `output`.
func (v *jobView) getEvents(namespace string, events []*model.Event, resolved []timetable.Paths) cty.Value {
	return eval.ObjectVal(&eval.Namespace{
		Name: namespace, Noun: namespace,
		Get: func(name string, _ hcl.Range) (cty.Value, bool) {
			if v.isStatic {
				return cty.UnknownVal(cty.List(cty.String)), model.FindEvent(events, name) != nil
			}
			var uris []string
			index := slices.IndexFunc(resolved, func(paths timetable.Paths) bool { return paths.Name == name })
			if index >= 0 {
				uris = resolved[index].URIs
			}
			return buildList(uris), model.FindEvent(events, name) != nil
		},
		Names: func() (names []string) {
			for _, event := range events {
				names = append(names, event.Name())
			}
			return names
		},
	})
}

// Describe implements eval.Object.
func (v *jobView) Describe() string { return v.getAddressPrefix() + "job" }

// getAddressPrefix returns the text before `step` or `job` in a reference to this job's.
func (v *jobView) getAddressPrefix() string {
	if v.caller == nil {
		return ""
	}
	return v.caller.Describe() + "."
}

var jobAttributeTypes = map[string]cty.Type{
	"status": cty.String, "message": cty.String, "params": cty.Map(cty.String), "files": cty.Set(cty.String),
}

// Attr implements eval.Object.
func (v *jobView) Attr(name string, _ hcl.Range) (cty.Value, error) {
	attributeType, found := jobAttributeTypes[name]
	switch {
	case !found:
		return cty.NilVal, newUnknownAttributeError(v, name, slices.Collect(maps.Keys(jobAttributeTypes)))
	case name == "params":
		return v.getParams(), nil
	case v.outline == nil:
		return cty.NilVal, v.newExternalWorkflowError()
	case v.isStatic:
		return cty.UnknownVal(attributeType), nil
	case name == "files":
		return buildSet(v.files.ListPaths()), nil
	case v.job == nil:
		return cty.NullVal(attributeType), nil
	case name == "status":
		return cty.StringVal(string(v.job.Status)), nil
	}
	return cty.StringVal(v.job.Message), nil
}

func (v *jobView) newExternalWorkflowError() error {
	return fmt.Errorf("the workflow of %s is outside the project, so it is not simulated; "+
		"a test can read only job.params, nominal_time, input and output", v.run.address)
}

func newUnknownAttributeError(object eval.Object, name string, names []string) error {
	return fmt.Errorf("%s has no attribute %q.%s", object.Describe(), name, diag.Suggest(name, names))
}

var paramTypes = map[release.ParamType]cty.Type{
	release.ParamString: cty.String, release.ParamNumber: cty.Number, release.ParamBool: cty.Bool,
}

// getParams returns the workflow's params by name. One is null if its default is computed where it is read.
func (v *jobView) getParams() cty.Value {
	params := map[string]cty.Value{}
	if v.outline == nil {
		if v.isStatic {
			return cty.UnknownVal(cty.Map(cty.String))
		}
		for key, text := range v.run.scheduled.Params {
			params[key] = cty.StringVal(text)
		}
		return cty.ObjectVal(params)
	}
	for _, param := range v.outline.params {
		params[param.Name] = v.getParam(param)
	}
	return cty.ObjectVal(params)
}

func (v *jobView) getParam(param *model.Param) cty.Value {
	paramType := paramTypes[param.Type]
	switch {
	case v.isStatic:
		return cty.UnknownVal(paramType)
	case v.job == nil || v.job.Status == simulator.Waiting:
		return cty.NullVal(paramType)
	}
	text, found := v.job.Properties[param.Key]
	if !found && param.HasRunTimeDefault() {
		return cty.NullVal(paramType)
	}
	if !found {
		text = param.Default
	}
	if typed, err := eval.Convert(cty.StringVal(text), paramType); err == nil {
		return typed
	}
	return cty.StringVal(text)
}

// getSteps returns the namespace `step`.
func (v *jobView) getSteps() cty.Value { return eval.ObjectVal(stepNamespace{v}) }

type stepNamespace struct{ job *jobView }

// Describe implements eval.Object.
func (n stepNamespace) Describe() string { return n.job.getAddressPrefix() + "step" }

// Attr implements eval.Object.
func (n stepNamespace) Attr(name string, _ hcl.Range) (cty.Value, error) {
	if n.job.outline == nil {
		return cty.NilVal, n.job.newExternalWorkflowError()
	}
	steps := n.job.outline.steps.children
	if steps[name] == nil {
		return cty.NilVal, fmt.Errorf("%s has no step named %q.%s", n.job.outline.application.Address, name,
			diag.Suggest(name, slices.Collect(maps.Keys(steps))))
	}
	return n.buildValue(steps[name]), nil
}

// buildValue returns a step, or a map of its instances by key.
func (n stepNamespace) buildValue(tree *stepTree) cty.Value {
	if tree.step != nil {
		return eval.ObjectVal(&stepView{tree.step, n.job})
	}
	instances := make(map[string]cty.Value, len(tree.children))
	for key, child := range tree.children {
		instances[key] = n.buildValue(child)
	}
	return cty.ObjectVal(instances)
}

func buildList(texts []string) cty.Value {
	if len(texts) == 0 {
		return cty.ListValEmpty(cty.String)
	}
	return cty.ListVal(convertToValues(texts))
}

func buildSet(texts []string) cty.Value {
	if len(texts) == 0 {
		return cty.SetValEmpty(cty.String)
	}
	return cty.SetVal(convertToValues(texts))
}

func convertToValues(texts []string) []cty.Value {
	values := make([]cty.Value, len(texts))
	for i, text := range texts {
		values[i] = cty.StringVal(text)
	}
	return values
}
