package model

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/flow"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

// Workflow is the steps of a workflow and the order in which they run.
type Workflow struct {
	// Steps contains every step, group and explicit control node, in source order.
	Steps []*Step
	// StepsByName has the same by node name, and the end node of explicit transitions.
	StepsByName map[string]*Step
	// Ordinary, OnFailure and Always are the outermost steps of each section.
	Ordinary, OnFailure, Always []*Step
	// HasExplicitTransitions is true if the source declares the transitions, and false if they follow from
	// dependencies.
	HasExplicitTransitions bool
	// KillMessage replaces the generated message of the kill node where failures end.
	KillMessage Value

	// Graph has no nodes after an error that makes the order unknown.
	Graph flow.Graph
	// DanglingNodeCount is the number of nodes at the end of Graph that are only the targets of unreachable
	// transitions.
	DanglingNodeCount int
	// AddedWaits are the orderings that the nesting of forks has forced.
	AddedWaits []flow.Wait
	// Failures are the ways in which ordinary steps can fail the job, and AlwaysFailures those of always steps.
	Failures, AlwaysFailures []flow.Failure
}

// HasGraph reports whether the order of the steps is known.
func (w *Workflow) HasGraph() bool { return len(w.Graph.Nodes) > 0 }

// StepOf returns the step that contains a step of the graph.
func (w *Workflow) StepOf(step *flow.Step) *Step { return w.StepsByName[step.Name] }

// ListAddresses returns the addresses of steps of the graph.
func (w *Workflow) ListAddresses(steps []*flow.Step) []string {
	addresses := make([]string, len(steps))
	for i, step := range steps {
		addresses[i] = w.StepOf(step).Address
	}
	return addresses
}

// Precedes reports whether a sequence of transitions leads from one step to another.
func (w *Workflow) Precedes(from, to *Step) bool {
	indexOf := func(step *Step) int {
		return slices.IndexFunc(w.Graph.Nodes, func(node flow.Node) bool { return node.Name == step.Name })
	}
	return w.Graph.Reaches(indexOf(from), indexOf(to))
}

// StepKind is the type of a Step's block.
type StepKind string

// The kinds of Step. All but the first two exist only with explicit transitions.
const (
	KindStep     StepKind = "step"
	KindGroup    StepKind = "group"
	KindDecision StepKind = "decision"
	KindFork     StepKind = "fork"
	KindJoin     StepKind = "join"
	KindKill     StepKind = "kill"
	KindEnd      StepKind = "end"
)

// Step is a named block of a workflow. A block with for_each is a Step whose Children are its instances.
type Step struct {
	flow.Step
	BlockKind StepKind
	// Type is a step's first label, such as "shell", "check" or "design".
	Type string
	// Label is the block's name, and Address how the source refers to it: step.load["eu"].
	Label, Address       string
	Range                hcl.Range
	Role                 release.NodeRole
	HasForEach, HasAfter bool
	// UsesEach is true if a block with for_each reads each.key or each.value.
	UsesEach bool
	Parent   *Step
	Children []*Step

	// Block has the step's own settings. It is nil if HasForEach is true.
	Block *Block
	// Action is nil after an error. That of a design step has the design's settings.
	Action *Action
	// Call is set for a sub-workflow step and a design step.
	Call *Call
	When Value
	// IsDisabled is true if it is known at compile time that the step does not run.
	IsDisabled bool
	Reads      []Read
	// OK and Error are the names of the step's successors with explicit transitions.
	OK, Error string
}

// IsStep reports whether s is one action or check.
func (s *Step) IsStep() bool { return s.BlockKind == KindStep && !s.HasForEach }

// IsEnabledStep reports whether s is an action or check that can run.
func (s *Step) IsEnabledStep() bool { return s.IsStep() && !s.IsDisabled }

// InstanceLabel returns the address without the kind: load["eu"].
func (s *Step) InstanceLabel() string { return strings.TrimPrefix(s.Address, string(s.BlockKind)+".") }

// MayBeSkipped reports whether the step or a group around it has a run-time condition.
func (s *Step) MayBeSkipped() bool { return s != nil && (s.IsConditional || s.Parent.MayBeSkipped()) }

// ContinuesOnError reports whether the step has on_error = "continue".
func (s *Step) ContinuesOnError() bool { return s.Block.String("on_error") == "continue" }

// ToFlowSteps returns steps as the flow package takes them.
func ToFlowSteps(steps []*Step) []*flow.Step {
	var converted []*flow.Step
	for _, step := range steps {
		converted = append(converted, &step.Step)
	}
	return converted
}

// StepAttribute is an attribute of a step that is known once the step has ended.
type StepAttribute string

// The attributes of a step.
const (
	Captured StepAttribute = "captured"
	Ran      StepAttribute = "ran"
	Failed   StepAttribute = "failed"
)

// StepResult is the referent of an attribute of a step, such as step.load.ran.
type StepResult struct {
	Step      *Step
	Attribute StepAttribute
}

// Describe implements el.Referent.
func (r StepResult) Describe() string { return r.Step.Address + "." + string(r.Attribute) }

// FailureAttribute is the referent of failure.step or failure.message.
type FailureAttribute string

// The attributes of failure.
const (
	FailedStep     FailureAttribute = "step"
	FailureMessage FailureAttribute = "message"
)

// Describe implements el.Referent.
func (f FailureAttribute) Describe() string { return "failure." + string(f) }

// Read is one use of another step's result.
type Read struct {
	// StepResult has no Attribute if Function, one of Oozie's, is called with the node's name.
	StepResult
	Function string
	Range    hcl.Range
	// IsTested is true if the expression allows for the value being absent.
	IsTested bool
}

// ListStepsRead returns the steps of which expr reads one of the attributes.
func ListStepsRead(expr el.Expr, attributes ...StepAttribute) (steps []*Step) {
	el.Walk(expr, func(node el.Expr) {
		if ref, ok := node.(*el.Ref); ok {
			if result, ok := ref.Referent.(StepResult); ok && slices.Contains(attributes, result.Attribute) {
				steps = append(steps, result.Step)
			}
		}
	})
	return steps
}

// ListStepsTested returns the steps of which a condition tests whether they ran, failed or captured a value.
func ListStepsTested(condition el.Expr) []*Step {
	switch e := condition.(type) {
	case *el.Unary:
		if e.Op == el.Empty {
			return ListStepsRead(e.X, Captured)
		}
		return ListStepsTested(e.X)
	case *el.Binary:
		if e.Op == el.And || e.Op == el.Or {
			return append(ListStepsTested(e.X), ListStepsTested(e.Y)...)
		}
		if (e.Op == el.Eq || e.Op == el.Ne) && (e.X == el.Null{} || e.Y == el.Null{}) {
			return ListStepsRead(e, Captured)
		}
	}
	return ListStepsRead(condition, Ran, Failed)
}
