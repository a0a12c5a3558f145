package flow

import "slices"

// While a fork starts its branches it holds the job's lock. The command that ends a branch's synchronous first node
// waits up to 5 seconds for that lock, in one of the 3 slots that the other branches need in order to start. So
// branches that run entirely in the server are faster in a serial path: one path of the fork, which runs them
// consecutively whether or not they fail.

// assignPaths returns the branches of each path of a fork.
func (b *builder) assignPaths(branches []*part) [][]*part {
	serialPaths := make([][]*part, 0, len(branches))
	shared := none
	for i, branch := range branches {
		isShared := b.usesSerialPath && branch.isSynchronous()
		if isShared && shared != none {
			serialPaths[shared] = append(serialPaths[shared], branch)
			continue
		}
		if isShared {
			shared = len(serialPaths)
		}
		serialPaths = append(serialPaths, branches[i:i+1:i+1])
	}
	return serialPaths
}

// layOutSerialPath lays out a path of a fork with the exits out, and returns the markers of its branches. Where the branches
// have too many routes in combination, groups of them get a fork whose join merges their routes.
func (b *builder) layOutSerialPath(branches []*part, entry, join label, out exits, routes int) (markers []string) {
	for len(branches) > 1 {
		count := max(1, b.countFittingBranches(branches))
		if count == len(branches) {
			break
		}
		stem, first, merge, next := branches[0].step.Name, b.newLabel(), b.newLabel(), b.newLabel()
		b.emitNode(entry, Node{Name: b.names.Allocate(stem, "-serial-fork"), Kind: Fork}, first, merge)
		markers = append(markers, b.layOutConsecutively(branches[:count], first, merge, out, routes)...)
		b.emitNode(merge, Node{Name: b.names.Allocate(stem, "-serial-join"), Kind: Join}, next)
		branches, entry = branches[count:], next
	}
	return append(markers, b.layOutConsecutively(branches, entry, join, out, routes)...)
}

// layOutConsecutively lays out branches of a fork with the exits out, and returns the markers of their failures.
func (b *builder) layOutConsecutively(branches []*part, entry, join label, out exits, routes int) (markers []string) {
	for i, branch := range branches {
		next := join
		if i < len(branches)-1 {
			next = b.newLabel()
		}
		switch {
		case out.ok == out.failed:
			b.layOutPart(branch, entry, exits{ok: next, failed: next, last: true}, routes)
		case b.failFast:
			b.layOutPart(branch, entry, exits{ok: next, failed: out.failed, last: true}, routes)
		default:
			failed := b.newLabel()
			b.layOutPart(branch, entry, exits{ok: next, failed: failed, last: true}, routes)
			if b.referenced[failed] {
				markers = append(markers, b.emitMarker(failed, b.names.Allocate(branch.getMarkerName()), next))
			}
		}
		entry = next
	}
	return markers
}

// countFittingBranches returns the number of leading branches that have at most maxSerialRoutes routes in combination.
func (b *builder) countFittingBranches(branches []*part) int {
	routes := 1
	for i, branch := range branches {
		ok, failed := branch.countRoutes()
		routes *= ok + failed
		if routes > b.maxSerialRoutes {
			return i
		}
	}
	return len(branches)
}

// countRoutes returns the number of routes from the entry of p to each exit. Counts above visitBudget are inexact.
func (p *part) countRoutes() (ok, failed int) {
	switch {
	case p.shape == parallel:
		return 1, 1
	case p.shape == series:
		ok = 1
		for _, inner := range p.parts {
			innerOK, innerFailed := inner.countRoutes()
			ok, failed = min(ok*innerOK, visitBudget), failed+ok*innerFailed
		}
		return ok, failed
	case p.step.Kind == GroupStep:
		ok, failed = p.parts[0].countRoutes()
	case p.step.OnError == Stop:
		ok, failed = 1, 1
	default:
		ok = 2
	}
	if p.step.IsConditional {
		ok++
	}
	return ok, failed
}

// isSynchronous reports whether all steps of p finish in the server's commands that start them.
func (p *part) isSynchronous() bool {
	if len(p.parts) == 0 {
		return p.step.Kind == CheckStep || p.step.Completion == Synchronous
	}
	return !slices.ContainsFunc(p.parts, func(inner *part) bool { return !inner.isSynchronous() })
}
