package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/targets/jobs"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// replayedStep is a step of the source that the job has reached.
type replayedStep struct {
	// address is the step's in a run block: step.child.step.load["eu"].
	address string
	mockKey string
	// mock is nil if the step needs none.
	mock      *simulator.Mock
	hasFailed bool
	// hasSameResult is true if the simulated step ended as the job's did.
	hasSameResult bool
}

func findStep(tree *jobs.JobTree, nodeName string) *jobs.Step {
	if tree == nil {
		return nil
	}
	index := slices.IndexFunc(tree.Steps, func(step jobs.Step) bool { return step.Node == nodeName })
	if index < 0 {
		return nil
	}
	return &tree.Steps[index]
}

func (r *replayer) findMock(nodePath []string) *simulator.Mock {
	key := simulator.JoinNodePath(nodePath)
	mock, isBuilt := r.mocks[key]
	if isBuilt {
		return mock
	}
	tree, last := r.recording.JobTree, len(nodePath)-1
	for _, name := range nodePath[:last] {
		if tree != nil {
			tree = tree.Children[name]
		}
	}
	if step := findStep(tree, nodePath[last]); step != nil {
		mock = r.buildMock(tree, step)
	}
	r.mocks[key] = mock
	return mock
}

// buildMock returns what the program of step did, or nil if it succeeded at once without output. The error of an
// expression is never the program's; removeDerivedError finds the others that are not.
func (r *replayer) buildMock(tree *jobs.JobTree, step *jobs.Step) *simulator.Mock {
	mock, child, lastError := &simulator.Mock{}, tree.Children[step.Node], tree.LastErrors[step.Node]
	failure := &simulator.ActionError{Code: string(lastError.Code), Message: lastError.Message}
	switch isChildSimulated := child != nil && child.Address != ""; {
	case hasFailed(step) && failure.Code != simulator.ExpressionErrorCode && !isChildSimulated:
		mock.Error = failure
	case step.Status == oozie.ActionOK && step.Retries > 0:
		// The error was retried, so its code was one of those that the server retries.
		if server := r.target.Server; len(server.RetryCodes) > 0 && !server.RetriesCode(failure.Code) {
			failure.Code = server.RetryCodes[0]
		}
		mock.Error, mock.Attempts = failure, step.Retries
	}
	if len(step.Captured) > 0 && step.Status == oozie.ActionOK {
		mock.Captured = maps.Clone(step.Captured)
	}
	if mock.Error == nil && mock.Captured == nil {
		return nil
	}
	return mock
}

func hasFailed(step *jobs.Step) bool {
	return step.Status == oozie.ActionError || step.Status == oozie.Failed
}

// declareAbsentKey records that a step did not write a key which the workflow reads. It reports whether that is new.
func (r *replayer) declareAbsentKey(missing *simulator.MissingCaptureError) bool {
	mock := cmp.Or(r.findMock(missing.NodePath), &simulator.Mock{})
	r.mocks[simulator.JoinNodePath(missing.NodePath)] = mock
	switch {
	case missing.Key == "" && mock.Captured == nil:
		mock.Captured = map[string]string{}
	case missing.Key != "" && !slices.Contains(mock.AbsentKeys, missing.Key):
		mock.AbsentKeys = append(mock.AbsentKeys, missing.Key)
	default:
		return false
	}
	return true
}

// compareJobs adds to t how simulated differs from actual. parentPath and parentAddress name the step that starts both.
func (r *replayer) compareJobs(
	t *trial, simulated *simulator.Job, actual *jobs.JobTree, parentPath []string, parentAddress string,
) {
	actualSteps := make(map[string]*jobs.Step, len(actual.Steps))
	for i, step := range actual.Steps {
		actualSteps[step.Node] = &actual.Steps[i]
	}
	graph := simulated.Workflow.BuildGraph()
	interruptedInJob := findInterruptedInJob(graph, actualSteps)
	for _, run := range simulated.Nodes {
		name := run.Node.NodeName()
		step, nodePath := actualSteps[name], append(slices.Clip(parentPath), name)
		if step == nil {
			if t.getFirstDifference() == "" && !interruptedInJob[name] && isStep(simulated, run.Node) {
				t.routeDifference = fmt.Sprintf("the simulation reaches the node %s, and the job %s did not", name, actual.ID)
			}
			continue
		}
		actualCode, simulatedCode := getErrorCodes(run, step, actual.LastErrors[name])
		isSame := hasSameResult(run, step) && actualCode == simulatedCode
		address := parentAddress + "step." + step.Name
		if !step.Control {
			key := simulator.JoinNodePath(nodePath)
			t.steps = append(t.steps, replayedStep{address, key, r.mocks[key], hasFailed(step), isSame})
		}
		if run.Child != nil && actual.Children[name] != nil {
			r.compareJobs(t, run.Child, actual.Children[name], nodePath, address+".")
		}
		switch {
		case t.difference != "":
		case isSame:
			t.matchCount++
		case actualCode != simulatedCode:
			t.differingNode, t.differingPath = run, nodePath
			t.difference = fmt.Sprintf("in the job %s, the node %s has the error code %q; in the simulation it has %q",
				actual.ID, name, actualCode, simulatedCode)
		default:
			t.differingNode, t.differingPath = run, nodePath
			t.difference = fmt.Sprintf("in the job %s, the node %s is %s with the transition %q; in the simulation it is "+
				"%s with the transition %q", actual.ID, name, step.Status, step.Transition, run.Status, run.Transition)
		}
	}
	interruptedInSimulation := findInterruptedInSimulation(graph, simulated)
	for _, step := range actual.Steps {
		isMissing := simulated.FindNode(step.Node) == nil && !interruptedInSimulation[step.Node]
		if t.getFirstDifference() == "" && isMissing && !step.Control && !isInterrupted(&step) {
			t.routeDifference = fmt.Sprintf("the job %s reached the node %s, and the simulation does not", actual.ID, step.Node)
		}
	}
	if t.difference == "" && string(simulated.Status) != string(actual.Status) {
		t.difference = fmt.Sprintf("the job %s is %s, and the simulation ends as %s", actual.ID, actual.Status,
			simulated.Status)
	}
}

// getErrorCodes returns the codes of an action that has failed in both the job and the simulation, and otherwise empty
// strings. The error of a simulated sub-workflow is compared in its own steps.
func getErrorCodes(run *simulator.NodeRun, step *jobs.Step, lastError *jobs.Failure) (actual, simulated string) {
	_, isAction := run.Node.(*definition.Action)
	if !isAction || !hasFailed(step) || lastError == nil || run.Error == nil || run.Child != nil {
		return "", ""
	}
	return string(lastError.Code), run.Error.Code
}

// hasSameResult reports whether a simulated node ended as the job's did. A step that the job's end interrupted has no
// result to differ from.
func hasSameResult(run *simulator.NodeRun, step *jobs.Step) bool {
	if isInterrupted(step) {
		return true
	}
	switch run.Node.(type) {
	case *definition.Action:
		return string(run.Status) == string(step.Status)
	case *definition.Decision:
		return step.Status == oozie.Failed && run.Status == simulator.NodeFailed || run.Transition == step.Transition
	default:
		return true
	}
}
