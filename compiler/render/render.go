// Package render describes one run of an application in the terms of its source: which steps run, and with what values.
// Its results contain no secrets and no markers of unknown values.
package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/timetable"
)

// Workflow is one job of a design or workflow.
type Workflow struct {
	// Address is empty for a workflow outside the project, which has AppPath instead.
	Address release.Address
	AppPath string
	// Params are keyed by name, and include defaults.
	Params map[string]string
	// Steps are in an order in which they can run.
	Steps []Step
}

// Step is one step of a Workflow.
type Step struct {
	// Address is that of the step in its workflow: step.load["eu"].
	Address  string
	Type     string
	Location release.SourceLocation
	Reach    simulator.Reach
	// Causes are the unknown values that decide whether the step runs.
	Causes []string
	// Settings is an object, as from simulator.ReadSettings. It is empty for a step that is not evaluated.
	Settings cty.Value
	// Operations are the blocks of an fs step, in order.
	Operations []simulator.FileOperation
	// Error is the reason why the step would fail, or cannot be evaluated.
	Error string
	// Child is the job of a sub-workflow whose definition is available.
	Child *Workflow

	// unresolvedVariable is the variable that has caused Error, or empty.
	unresolvedVariable string
}

// CountErrors returns the number of steps with an Error, including those of sub-workflows. w may be nil.
func (w *Workflow) CountErrors() (count int) {
	if w == nil {
		return 0
	}
	for _, step := range w.Steps {
		if step.Error != "" {
			count++
		}
		count += step.Child.CountErrors()
	}
	return count
}

// A Renderer renders the applications of one release.
type Renderer struct {
	release       *release.Release
	cluster       *simulator.Cluster
	sensitiveKeys []string
}

// NewRenderer returns a renderer for a release that was compiled for target.
func NewRenderer(compiled *release.Release, target *release.Target) *Renderer {
	return &Renderer{compiled, simulator.NewCluster(compiled, target), compiled.SensitiveKeys()}
}

// RenderWorkflow renders a design or workflow. params are by key; the values of sensitive ones are ignored.
func (r *Renderer) RenderWorkflow(application *release.Application, params map[string]string) (*Workflow, error) {
	properties := map[string]string{}
	maps.Copy(properties, application.Properties)
	maps.Copy(properties, maskSensitiveParams(params, application.Params))
	return r.renderJob(newRedactor(r.sensitiveKeys), properties, []release.Address{application.Address})
}

// LoadSchedule returns the schedule of instance, which may depend on params.
func (r *Renderer) LoadSchedule(instance *release.Coordinator, params map[string]string) (calendar.Schedule, error) {
	params, redactor := r.prepareCoordinator(instance, params)
	schedule, err := r.cluster.LoadSchedule(instance, params)
	if err != nil {
		return schedule, redactor.redactError(fmt.Errorf("cannot evaluate the schedule of %s: %w", instance, err))
	}
	return schedule, nil
}

// prepareCoordinator returns params without the values of sensitive ones, and a redactor for the job of instance.
func (r *Renderer) prepareCoordinator(
	instance *release.Coordinator, params map[string]string,
) (map[string]string, *redactor) {
	params, redactor := maskSensitiveParams(params, instance.Secrets), newRedactor(r.sensitiveKeys)
	redactor.addProperties(instance.Properties)
	redactor.addProperties(params)
	return params, redactor
}

// RenderCoordinator renders the run of instance at a nominal time. params are as for RenderWorkflow. The run has no
// Params, since the workflow has them.
func (r *Renderer) RenderCoordinator(
	instance *release.Coordinator, params map[string]string, nominal time.Time,
) (*timetable.Run, *Workflow, error) {
	params, redactor := r.prepareCoordinator(instance, params)
	scheduled, err := r.cluster.Materialize(instance, params, nominal, nil)
	if err != nil {
		return nil, nil, redactor.redactError(err)
	}
	workflow, err := r.renderJob(redactor, scheduled.Properties, r.release.Application(instance.Address).Uses)
	if simulator.IsMissingDefinition(err) {
		workflow, err = describeExternalWorkflow(redactor, scheduled), nil
	}
	run := &timetable.Run{
		Time: scheduled.Time, Inputs: redactor.redactPaths(scheduled.Inputs),
		Outputs: redactor.redactPaths(scheduled.Outputs),
	}
	return run, workflow, err
}

// describeExternalWorkflow returns what a run submits to a workflow whose definition is not available.
func describeExternalWorkflow(redactor *redactor, scheduled *simulator.ScheduledRun) *Workflow {
	appPath := scheduled.Properties[release.KindWorkflow.PathProperty()]
	workflow := &Workflow{AppPath: redactor.redactText(appPath), Params: map[string]string{}}
	for key, value := range scheduled.Params {
		workflow.Params[key] = redactor.redactValue(key, value)
	}
	return workflow
}

// maskSensitiveParams returns values with an unknown value for each sensitive one of declared.
func maskSensitiveParams(values map[string]string, declared []release.Param) map[string]string {
	masked := map[string]string{}
	maps.Copy(masked, values)
	for _, param := range declared {
		if param.Sensitive {
			masked[param.Key] = simulator.MarkUnknown("the sensitive param " + param.Name)
		}
	}
	return masked
}

func (r *Renderer) renderJob(
	redactor *redactor, properties map[string]string, candidates []release.Address,
) (*Workflow, error) {
	redactor.addProperties(properties)
	preview, err := r.cluster.Preview(properties)
	if err != nil {
		return nil, redactor.redactError(err)
	}
	preview.AddSecrets(&redactor.values)
	return r.describeWorkflow(redactor, preview, candidates), nil
}

// selectApplication returns the application of preview, or nil. Applications with identical definitions share one
// pinned copy, so it prefers the one among candidates, which are those that the job can be.
func (r *Renderer) selectApplication(preview *simulator.Preview, candidates []release.Address) *release.Application {
	found := preview.Application
	if found == nil || slices.Contains(candidates, found.Address) {
		return found
	}
	for _, address := range candidates {
		if candidate := r.release.Application(address); candidate.Name == found.Name {
			return candidate
		}
	}
	return found
}

// roleRanks orders the steps of on_failure and always after the others.
var roleRanks = map[release.NodeRole]int{release.NodeHandler: 1, release.NodeAlways: 2}

func (r *Renderer) describeWorkflow(
	redactor *redactor, preview *simulator.Preview, candidates []release.Address,
) *Workflow {
	application := cmp.Or(r.selectApplication(preview, candidates), &release.Application{})
	workflow := &Workflow{Address: application.Address, Params: map[string]string{}}
	if application.Address == "" {
		workflow.AppPath = redactor.redactText(preview.Properties[release.KindWorkflow.PathProperty()])
	}
	for _, param := range application.Params {
		if value, isSet := preview.Properties[param.Key]; isSet {
			workflow.Params[param.Name] = redactor.redactValue(param.Key, value)
		}
	}
	sources := application.IndexNodes()
	nodes := slices.SortedStableFunc(slices.Values(preview.Nodes), func(a, b *simulator.NodePreview) int {
		return cmp.Compare(roleRanks[sources[a.Node.NodeName()].Role], roleRanks[sources[b.Node.NodeName()].Role])
	})
	for _, node := range nodes {
		source, isDeclared := sources[node.Node.NodeName()]
		action, isAction := node.Node.(*definition.Action)
		if !isDeclared && node.Error == nil && (!isAction || action.IsNoOp()) {
			continue
		}
		step := describeStep(redactor, node, source)
		if node.Child != nil {
			step.Child = r.describeWorkflow(redactor, node.Child, application.Uses)
		}
		workflow.Steps = append(workflow.Steps, step)
	}
	return workflow
}

// describeStep describes a node without its Child. source is empty for a node that is not a step of the project.
func describeStep(redactor *redactor, node *simulator.NodePreview, source release.Node) Step {
	step := Step{
		Address: "step." + cmp.Or(source.Step, node.Node.NodeName()), Type: source.Type, Location: source.Location,
		Reach: node.Reach, Settings: cty.EmptyObjectVal,
	}
	for _, cause := range node.Causes {
		step.Causes = append(step.Causes, redactor.redactText(cause))
	}
	err := node.Error
	switch definitionNode := node.Node.(type) {
	case *definition.Action:
		step.Type = cmp.Or(step.Type, definition.DetectStepType(definitionNode.Body))
		if node.Body != nil && err == nil {
			step.Settings, step.Operations, err = redactor.readSettings(step.Type, node.Body)
		}
	case *definition.Decision:
		if source.Role != release.NodeCheck {
			step.Address, step.Type = "node "+definitionNode.Name, "decision"
		} else if err == nil && node.Reach != simulator.Never {
			describeCheck(&step, definitionNode, node.Successors)
		}
	default:
		step.Address, step.Type = "node "+node.Node.NodeName(), "kill"
	}
	if err != nil {
		step.Error, step.unresolvedVariable = redactor.redactText(err.Error()), findUnresolvedVariable(err)
	}
	return step
}

// describeCheck sets the condition of a check from the successors that its decision can take.
func describeCheck(step *Step, decision *definition.Decision, successors []string) {
	condition := cty.BoolVal(!slices.Contains(successors, decision.Default))
	if len(successors) > 1 {
		condition = cty.StringVal("(unknown)")
	} else if condition.False() && step.Reach == simulator.Always {
		step.Error = "the check's condition is false"
	}
	step.Settings = cty.ObjectVal(map[string]cty.Value{"condition": condition})
}
