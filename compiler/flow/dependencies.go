package flow

import "slices"

// Dependencies returns the direct dependencies, after transitive reduction, of each action and check in steps,
// in declaration order. It returns nil if there is a cycle.
func Dependencies(steps []*Step) []Wait {
	s := newSection(steps)
	order, cycle := newClosure(s, s.after)
	if cycle != nil {
		return nil
	}
	leaves := slices.DeleteFunc(slices.Clone(s.steps), func(step *Step) bool { return step.Kind == GroupStep })
	waits := make([]Wait, len(leaves))
	for i, step := range leaves {
		implied := newBitset(len(leaves))
		for earlier := range order.getPredecessors(step).all() {
			implied.addAll(order.getPredecessors(leaves[earlier]))
		}
		waits[i].Step = step
		for earlier := range order.getPredecessors(step).subtract(implied).all() {
			waits[i].For = append(waits[i].For, leaves[earlier])
		}
	}
	return waits
}

// Reaches reports whether there is a path from one node to another.
func (g Graph) Reaches(from, to int) bool {
	seen := newBitset(len(g.Nodes))
	for queue := slices.Clone(g.Nodes[from].To); len(queue) > 0; queue = queue[1:] {
		if node := queue[0]; !seen.contains(node) {
			seen.add(node)
			queue = append(queue, g.Nodes[node].To...)
		}
	}
	return seen.contains(to)
}
