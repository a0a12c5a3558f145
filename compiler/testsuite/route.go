package testsuite

import (
	"fmt"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/simulator"
)

// visit is one node of a job's route.
type visit struct {
	step    *stepView
	nodeRun *simulator.NodeRun
}

func (v visit) isFailedCheck() bool { return v.step.kind == checkNode && v.step.hasFailed(v.nodeRun) }

// traceRoute records the nodes that a job and its sub-workflows reached: for the route, the coverage and the mocks' use.
func (s *simulation) traceRoute(view *jobView) {
	for _, nodeRun := range view.job.Nodes {
		n := view.outline.nodes[nodeRun.Node.NodeName()]
		if n == nil {
			continue
		}
		step := &stepView{n, view}
		s.recordCoverage(view.outline, n, nodeRun)
		s.visits = append(s.visits, visit{step, nodeRun})
		if n.kind == actionNode {
			s.recordMockUse(step, nodeRun)
		}
		if n.subWorkflow != nil && nodeRun.Child != nil {
			s.traceRoute(step.getChild())
		}
	}
}

func (s *simulation) recordMockUse(step *stepView, nodeRun *simulator.NodeRun) {
	if merged := s.mocks.byPath[simulator.JoinNodePath(step.getNodePath())]; merged != nil {
		s.usedMocks[merged.capturedOrigin.mock], s.usedMocks[merged.errorOrigin.mock] = true, true
		failsLastAttempt := merged.Attempts == 0 || nodeRun.Attempts <= merged.Attempts
		s.hasInjectedError = s.hasInjectedError || merged.Error != nil && failsLastAttempt
	}
}

// describeRoute returns the job's route, with the errors' codes and messages if hasMessages is true.
func (s *simulation) describeRoute(hasMessages bool) []RouteEntry {
	route := make([]RouteEntry, len(s.visits))
	for i, v := range s.visits {
		route[i] = RouteEntry{v.step.Describe(), v.step.describeOutcome(v.nodeRun)}
		if hasMessages && v.nodeRun.Error != nil && v.nodeRun.Status != simulator.NodeOK {
			route[i].Outcome += s.getRedactor().Redact(describeError(v.nodeRun.Error))
		}
	}
	return route
}

func (n *node) describeOutcome(nodeRun *simulator.NodeRun) string {
	if taken := n.findBranch(nodeRun); taken != nil {
		if n.kind == decisionNode {
			return taken.description + ", to " + nodeRun.Transition
		}
		return taken.description
	}
	outcome := "failed"
	switch {
	case n.kind == killNode:
		return "reached"
	case nodeRun.Status == simulator.NodeOK:
		outcome = "succeeded"
	case nodeRun.Status == simulator.NodeRunning:
		outcome = "did not finish"
	case nodeRun.Status == simulator.NodeSuspended:
		outcome = "suspended the job"
	}
	if nodeRun.Attempts > 1 {
		outcome += fmt.Sprintf(" after %d attempts", nodeRun.Attempts)
	}
	return outcome
}

// describeError returns the suffix of an outcome for failure.
func describeError(failure *simulator.ActionError) (suffix string) {
	if failure.Code != "" && !strings.HasPrefix(failure.Message, failure.Code+":") {
		suffix = " (" + failure.Code + ")"
	}
	if failure.Message != "" {
		suffix += ": " + failure.Message
	}
	return suffix
}
