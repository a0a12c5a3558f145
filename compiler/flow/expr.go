package flow

import (
	"slices"

	"github.com/howdah-hcl/howdah/schema/el"
)

// wf:transition returns the node that a node transitioned to: null until it has finished, so also between retries,
// and "*" for a fork. Unlike wf:errorCode, it is set for every kind of failure and for no recovered one. On a rerun,
// it is set from the start for skipped actions, and unset for all other nodes.

func buildTransitionCall(node string) el.Expr { return el.Fn("wf:transition", el.Text(node)) }

// Visited is true once the job has passed through node: a step's own node if it ran,
// its FailedNode if it failed.
func Visited(node string) el.Expr {
	return el.LogicalNot(&el.Unary{Op: el.Empty, X: buildTransitionCall(node)})
}

// TookTransition is true once node has transitioned to next.
func TookTransition(node, next string) el.Expr {
	return &el.Binary{Op: el.Eq, X: buildTransitionCall(node), Y: el.Text(next)}
}

// VisitedAny is the condition of an AnyVisited decision.
func VisitedAny(nodes []string) el.Expr {
	if len(nodes) == 1 {
		return Visited(nodes[0])
	}
	// A balanced tree stays shallow, and Oozie evaluates it recursively.
	half := (len(nodes) + 1) / 2
	return &el.Binary{Op: el.Or, X: VisitedAny(nodes[:half]), Y: VisitedAny(nodes[half:])}
}

// FailureAttribution builds the expressions that name the first failed step and its message.
type FailureAttribution struct {
	Failures []Failure
	// Message returns the message of a step for which Oozie records none, or nil.
	Message func(*Step) el.Expr
	// LastErrorIsCurrent is true if the job has failed and no action has finished since. wf:lastErrorNode then
	// identifies any failed action that ran alone, which saves a conditional for each.
	LastErrorIsCurrent bool
}

// maxConditionalDepth bounds the nesting of conditionals, which Oozie parses by recursion.
const maxConditionalDepth = 8

// FailedStep evaluates to the node name of the first failed step in declaration order, or "".
func (b FailureAttribution) FailedStep() el.Expr {
	tested, otherwise := b.selectTestedFailures(func(Failure) bool { return false })
	if otherwise == nil {
		otherwise = el.Text("")
	}
	return buildFirstFailed(tested, otherwise)
}

// FailureMessage evaluates to the message of the step that FailedStep names, or "".
func (b FailureAttribution) FailureMessage() el.Expr {
	hasOwn := func(f Failure) bool { return b.Message(f.Step) != nil }
	tested, otherwise := b.selectTestedFailures(hasOwn)
	var messages []el.Expr
	for len(tested) > 0 {
		own := slices.IndexFunc(tested, hasOwn)
		if own < 0 {
			break
		}
		if own > 0 {
			messages = append(messages, el.Fn("wf:errorMessage", buildFirstFailed(tested[:own], el.Text(""))))
		}
		f := tested[own]
		hasFailed := TookTransition(f.Step.Name, f.Transition)
		messages = append(messages, &el.Cond{If: hasFailed, Then: b.Message(f.Step), Else: el.Null{}})
		tested = tested[own+1:]
	}
	if otherwise == nil && len(tested) > 0 {
		otherwise = el.Text("")
	}
	if otherwise != nil {
		messages = append(messages, el.Fn("wf:errorMessage", buildFirstFailed(tested, otherwise)))
	}
	if len(messages) == 0 {
		return el.Text("")
	}
	return buildFirstNotNull(messages)
}

// selectTestedFailures returns the failures that need their own conditional, and an expression that names
// the others, or nil.
func (b FailureAttribution) selectTestedFailures(keep func(Failure) bool) ([]Failure, el.Expr) {
	if !b.LastErrorIsCurrent {
		return b.Failures, nil
	}
	tested := slices.DeleteFunc(slices.Clone(b.Failures), func(f Failure) bool { return f.RunsAlone && !keep(f) })
	if len(tested) == len(b.Failures) {
		return tested, nil
	}
	return tested, el.Fn("wf:lastErrorNode")
}

func buildFirstFailed(failures []Failure, otherwise el.Expr) el.Expr {
	if len(failures) > maxConditionalDepth {
		half := len(failures) / 2
		return el.Fn("firstNotNull", buildFirstFailed(failures[:half], el.Null{}),
			buildFirstFailed(failures[half:], otherwise))
	}
	for _, f := range slices.Backward(failures) {
		otherwise = &el.Cond{If: TookTransition(f.Step.Name, f.Transition), Then: el.Text(f.Step.Name), Else: otherwise}
	}
	return otherwise
}

func buildFirstNotNull(values []el.Expr) el.Expr {
	if len(values) == 1 {
		return values[0]
	}
	half := len(values) / 2
	return el.Fn("firstNotNull", buildFirstNotNull(values[:half]), buildFirstNotNull(values[half:]))
}
