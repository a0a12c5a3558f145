package replay

import (
	"slices"

	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/jobs"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// isStep reports whether node, of the workflow of job, is an action or a check, and not a generated control node.
func isStep(job *simulator.Job, node definition.Node) bool {
	if action, isAction := node.(*definition.Action); isAction && !action.IsNoOp() {
		return true
	}
	return job.Application != nil &&
		slices.ContainsFunc(job.Application.Nodes, func(step release.Node) bool { return step.Name == node.NodeName() })
}

// isInterrupted reports whether the job ended before step did.
func isInterrupted(step *jobs.Step) bool { return step.Status != oozie.ActionOK && !hasFailed(step) }

// findInterruptedInJob returns the nodes of graph that a job with steps could still have reached when it ended. Parallel
// branches progress at other rates in a simulation, so it may reach them without a difference in the source.
func findInterruptedInJob(graph definition.Graph, steps map[string]*jobs.Step) map[string]bool {
	var pending []string
	for name, step := range steps {
		if isInterrupted(step) {
			pending = append(pending, name)
		} else if steps[step.Transition] == nil {
			pending = append(pending, step.Transition)
		}
	}
	return graph.FindReachable(definition.Node.Successors, pending...)
}

// findInterruptedInSimulation returns the nodes of graph that job could still have reached when it ended.
func findInterruptedInSimulation(graph definition.Graph, job *simulator.Job) map[string]bool {
	var pending []string
	for _, run := range job.Nodes {
		if fork, isFork := run.Node.(*definition.Fork); isFork {
			pending = append(pending, fork.Paths...)
		} else {
			pending = append(pending, run.Transition)
		}
	}
	pending = slices.DeleteFunc(pending, func(name string) bool { return job.FindNode(name) != nil })
	return graph.FindReachable(definition.Node.Successors, pending...)
}
