// Package flow converts steps and their dependencies to the nodes of an Oozie workflow, and validates any such graph
// by Oozie's rules. It is independent of HCL and XML.
package flow

import (
	"fmt"
	"math"
	"strings"
)

// StepKind is the type of a step.
type StepKind uint8

// The kinds of step.
const (
	// ActionStep runs an Oozie action.
	ActionStep StepKind = iota
	// CheckStep fails unless its condition is true.
	CheckStep
	// GroupStep contains other steps: a group block, or the instances of a for_each.
	GroupStep
)

// OnError is the effect of a step's failure on its dependents and on the job.
type OnError uint8

// The error policies.
const (
	// Stop prevents the step's dependents from starting, and fails the job.
	Stop OnError = iota
	// Continue ignores the failure.
	Continue
	// Defer lets later steps run and then fails the job. It is for always steps.
	Defer
)

// Completion is how the server learns that an action has finished.
type Completion uint8

// The kinds of completion.
const (
	// Asynchronous actions run outside the server, which checks their status.
	Asynchronous Completion = iota
	// Synchronous actions finish in the command that starts them.
	Synchronous
	// UnknownCompletion is that of an extension, which may be either.
	UnknownCompletion
)

// Step is one step of a workflow, or a group of them.
type Step struct {
	// Name is the node's name, reserved in the workflow's Names. For a group it
	// is the stem of the names of generated nodes.
	Name string
	Kind StepKind
	// ActionType is the element of an action.
	ActionType string
	Completion Completion
	// After lists the steps that must have finished first. Those of an earlier
	// section always have, and are ignored.
	After []*Step
	// IsConditional is true if a condition, evaluated once, may skip the step.
	IsConditional bool
	OnError       OnError
	// FailedNode, if set, names a node that the job visits if and only if the step fails.
	FailedNode string
	// Members are a group's steps. Only After and MaxParallelism order them.
	Members []*Step
	// MaxParallelism, if positive, is the maximum number of members that run concurrently.
	MaxParallelism int

	position
}

// Workflow is the input of Compile.
type Workflow struct {
	Steps, OnFailure, Always []*Step
	// Names contains the names of the steps; Compile adds those that it generates.
	Names   *Names
	Dialect Dialect
	// FailFast makes a failure in a fork bypass the join. It requires Always to be empty.
	FailFast bool
	// MinimizeNodes disables the nodes whose only purpose is to speed up Oozie's validator.
	MinimizeNodes bool
	// PreventDeadlocks adds the nodes without which forks can deadlock a server with default settings. It also
	// runs the synchronous branches of a fork consecutively.
	PreventDeadlocks bool
}

// Result is a compiled workflow.
type Result struct {
	Graph Graph
	// Waits are the undeclared orderings that Oozie's fork/join nesting requires.
	Waits []Wait
	// Failures are the steps of Steps that can fail the job, in declaration order,
	// except checks that have their own kill node.
	Failures []Failure
	// AlwaysFailures are the same for Always.
	AlwaysFailures []Failure
}

// Wait lists the steps that must finish before Step starts.
type Wait struct {
	Step *Step
	For  []*Step
}

// Failure describes how to detect, at run time, that a step failed the job.
type Failure struct {
	Step *Step
	// Transition is the node that the step transitions to only when it fails.
	Transition string
	// RunsAlone is true if the step is an action that runs concurrently with no other.
	RunsAlone bool
}

// CycleError reports a dependency cycle.
type CycleError struct {
	// Steps each wait for the next, and the last for the first.
	Steps []*Step
	// Guard, if set, is the cause: a conditional group, which runs as a unit,
	// while another step would have to run between its members.
	Guard *Step
}

func (e *CycleError) Error() string {
	names := make([]string, len(e.Steps))
	for i, step := range e.Steps {
		names[i] = step.Name
	}
	return "dependency cycle: " + strings.Join(names, ", ")
}

// styles are ordered from the fewest nodes to the least work for Oozie's validator.
var styles = []style{
	{maxRoutes: 1024, maxSerialRoutes: 128}, {maxRoutes: 1, maxRunLength: 7, maxSerialRoutes: 16}, {maxRoutes: 1},
	{maxRoutes: 1, enclose: true},
}

// visitBudget is the number of nodes that Oozie's validator visits in some tens of milliseconds.
const visitBudget = 20_000

// Compile lays out a workflow. It adds no Wait to a series-parallel graph. The error is a *CycleError, except for
// an internal error. Compile modifies the steps, so one workflow must not be compiled concurrently.
func Compile(w Workflow) (*Result, error) { return compile(w, styles) }

func compile(w Workflow, styles []style) (*Result, error) {
	var sections [3]*part
	var waits []Wait
	for i, steps := range [][]*Step{w.Steps, w.OnFailure, w.Always} {
		tree, added, err := nestSection(steps)
		if err != nil {
			return nil, err
		}
		sections[i], waits = tree, append(waits, added...)
	}
	reserved := w.Names.count()
	if w.MinimizeNodes {
		styles = []style{{maxRoutes: math.MaxInt}}
	} else if w.FailFast {
		styles = styles[:len(styles)-1]
	}
	for i := 0; ; i++ {
		result, report := layOutValid(w, sections, styles[i])
		if len(report.Problems) > 0 {
			return nil, fmt.Errorf("the generated graph violates a rule of Oozie: %s", report.Problems[0].Text)
		}
		if report.Visits <= visitBudget || i == len(styles)-1 {
			result.Waits = waits
			return result, nil
		}
		w.Names.truncate(reserved)
	}
}

// layOutValid adds an initial decision where Oozie 4 would otherwise treat the routes into a shared handler as
// concurrent.
func layOutValid(w Workflow, sections [3]*part, s style) (*Result, Report) {
	result := layOut(w, sections, s)
	if w.PreventDeadlocks {
		result.preventDeadlocks(w.Names)
	}
	report := Validate(result.Graph, w.Dialect)
	if len(report.Problems) > 0 && report.Problems[0].Rule == RuleTwoRoutes {
		result.Graph.prependDecision(w.Names.Allocate("begin", ""))
		report = Validate(result.Graph, w.Dialect)
	}
	return result, report
}
