package outline

import (
	"maps"
	"slices"

	"github.com/howdah-hcl/howdah/schema/definition"
)

// ListChangedBranches returns, in no particular order, the nodes of both workflows whose conditional transitions have
// a different effect: what is reachable after a step's failure, a false `when`, or each case of a decision.
// It disregards the nodes that only one of the workflows has.
func ListChangedBranches(before, after *Outline) []string {
	var changed []string
	for name, newNode := range after.nodes {
		oldNode := before.nodes[name]
		if oldNode == nil {
			continue
		}
		findInBoth := func(oldTargets, newTargets []string) (oldReachable, newReachable map[string]bool) {
			return before.findReachable(oldTargets, after), after.findReachable(newTargets, before)
		}
		isChanged := false
		switch {
		case oldNode.isDecision() && newNode.isDecision():
			isChanged = !slices.EqualFunc(oldNode.part.Successors, newNode.part.Successors,
				func(oldTarget, newTarget string) bool {
					return maps.Equal(findInBoth([]string{oldTarget}, []string{newTarget}))
				})
		case oldNode.listAlternatives() != nil && newNode.listAlternatives() != nil:
			// A difference that the main transition also has is a change of order, which Part.Predecessors shows.
			oldMain, newMain := findInBoth(oldNode.next, newNode.next)
			oldAlternative, newAlternative := findInBoth(oldNode.listAlternatives(), newNode.listAlternatives())
			for _, reachable := range []map[string]bool{oldAlternative, newAlternative} {
				for target := range reachable {
					differs := oldAlternative[target] != newAlternative[target]
					isChanged = isChanged || differs && oldMain[target] == newMain[target]
				}
			}
		}
		if isChanged {
			changed = append(changed, name)
		}
	}
	return changed
}

func (n *node) isDecision() bool { return n.part != nil && n.part.Kind == Decision }

// listAlternatives returns the error targets of a step, the skip target of a `when`, or nil for any other node.
func (n *node) listAlternatives() []string {
	switch {
	case n.skip != "":
		return []string{n.skip}
	case n.part != nil:
		return n.onError
	}
	return nil
}

// The final states of a job. They are not valid node names.
const (
	endState  = "(end)"
	killState = "(kill)"
)

// findReachable returns the final states, and the steps and decisions shared with other, that a job can reach from
// targets if no further step fails.
func (o *Outline) findReachable(targets []string, other *Outline) map[string]bool {
	reachable := map[string]bool{}
	// markers are the visited nodes by which the compiler records a failure for a later decision.
	markers := map[string]bool{}
	o.graph.FindReachable(func(source definition.Node) []string {
		name := source.NodeName()
		n := o.nodes[name]
		switch {
		case n.part != nil && other.Node(name) != nil:
			reachable[name] = true
		case n.part != nil:
		case o.Part(ID{Kill, name}) != nil:
			reachable[killState] = true
		case len(n.next) == 0:
			reachable[endState] = true
		case slices.Equal(n.next, n.onError):
			markers[name] = true
		case slices.ContainsFunc(n.testedNodes, func(tested string) bool { return markers[tested] }):
			return n.onError
		}
		return n.next
	}, targets...)
	return reachable
}
