package flow

import (
	"cmp"
	"slices"
)

// part is a series-parallel subgraph, which Oozie can express: it has one entry and one exit.
type part struct {
	shape shape
	// step is a single's step; in the other shapes, the first declared step.
	step *Step
	// parts are the children of a series or parallel, or the body of a conditional group.
	parts []*part
	// added counts the pairs of steps that are ordered without a dependency.
	added int
}

type shape uint8

const (
	single shape = iota
	series
	parallel
)

func composeParts(shape shape, parts []*part) *part {
	composed := &part{shape: shape, step: parts[0].step, parts: parts}
	for _, inner := range parts {
		composed.added += inner.added
		if inner.step.first < composed.step.first {
			composed.step = inner.step
		}
	}
	return composed
}

// searchBudget bounds the search for the fewest waits in one irreducible component, in steps
// examined. Once it is exhausted, the best-ranked cut is used without trying others.
const searchBudget = 20_000

// nester nests units: leaves and conditional groups. They are numbered so that none
// depends on a later one.
type nester struct {
	units          []part
	earlier, later []bitset
	// memo memoizes the results for irreducible components: sets that are not series-parallel.
	memo   map[string]*part
	budget int
}

func nestSteps(steps []*Step, order *closure) *part {
	units := appendUnits(make([]part, 0, len(steps)), steps, order)
	if len(units) == 0 {
		return nil
	}
	slices.SortStableFunc(units, func(a, b part) int {
		return order.getPredecessors(a.step).size() - order.getPredecessors(b.step).size()
	})
	count := len(units)
	sets := newBitsets(2*count+1, count)
	n := nester{units: units, earlier: sets[:count], later: sets[count : 2*count]}
	allUnits := sets[2*count]
	for j := range units {
		allUnits.add(j)
		before := order.getPredecessors(units[j].step)
		for i := range j {
			if before.contains(units[i].step.first) {
				n.earlier[j].add(i)
				n.later[i].add(j)
			}
		}
	}
	return n.nestUnits(allUnits)
}

func appendUnits(units []part, steps []*Step, order *closure) []part {
	for _, step := range steps {
		switch {
		case step.Kind != GroupStep:
			units = append(units, part{step: step})
		case !step.IsConditional:
			units = appendUnits(units, step.Members, order)
		case step.first < step.end:
			body := nestSteps(step.Members, order)
			units = append(units, part{step: step, parts: []*part{body}, added: body.added})
		}
	}
	return units
}

func (n *nester) nestUnits(units bitset) *part {
	members := slices.AppendSeq(make([]int, 0, units.size()), units.all())
	if len(members) == 1 {
		return &n.units[members[0]]
	}
	if parts := n.splitInSeries(units, members); parts != nil {
		return composeParts(series, parts)
	}
	if parts := n.splitInParallel(units, members); parts != nil {
		slices.SortFunc(parts, func(a, b *part) int { return a.step.first - b.step.first })
		return composeParts(parallel, parts)
	}
	if n.memo != nil {
		return n.nestIrreducible(units, members)
	}
	// A separate budget makes each component's layout independent of the others.
	n.memo, n.budget = map[string]*part{}, searchBudget
	defer func() { n.memo = nil }()
	return n.nestIrreducible(units, members)
}

func (n *nester) nestMembers(members []int) *part {
	if len(members) == 1 {
		return &n.units[members[0]]
	}
	units := newBitset(len(n.units))
	for _, member := range members {
		units.add(member)
	}
	return n.nestUnits(units)
}

// splitInSeries cuts wherever all later units depend on all earlier ones.
func (n *nester) splitInSeries(units bitset, members []int) []*part {
	var parts []*part
	end, lowestFree := len(members), len(n.units)
	for i := end - 1; i >= 0; i-- {
		lowestFree = min(lowestFree, units.findLowestNotIn(n.earlier[members[i]]))
		if lowestFree < members[i] || i == 0 && parts == nil {
			continue
		}
		if parts == nil {
			parts = make([]*part, 0, i+1)
		}
		parts, end = append(parts, n.nestMembers(members[i:end])), i
	}
	slices.Reverse(parts)
	return parts
}

// splitInParallel separates the units that no chain of dependencies connects.
func (n *nester) splitInParallel(units bitset, members []int) []*part {
	var parts []*part
	scratch := newBitsets(2, len(n.units))
	unassigned, reached := scratch[0], scratch[1]
	copy(unassigned, units)
	component := make([]int, 0, len(members))
	for _, seed := range members {
		if !unassigned.contains(seed) {
			continue
		}
		unassigned.remove(seed)
		component = append(component[:0], seed)
		for i := 0; i < len(component); i++ {
			for w := range reached {
				reached[w] = unassigned[w] & (n.earlier[component[i]][w] | n.later[component[i]][w])
			}
			for unit := range reached.all() {
				unassigned.remove(unit)
				component = append(component, unit)
			}
		}
		if len(component) == len(members) {
			return nil
		}
		parts = append(parts, n.nestMembers(component))
	}
	return parts
}

// cut orders head, which depends on nothing outside it, before the rest of a component.
type cut struct {
	head bitset
	// pairs counts the pairs across the cut, and added those that had no dependency.
	added, pairs int
}

// nestIrreducible searches, by branch and bound, for the cuts that order the fewest pairs.
func (n *nester) nestIrreducible(units bitset, members []int) *part {
	key := units.key()
	if best := n.memo[key]; best != nil {
		return best
	}
	var best *part
	for _, c := range n.listCuts(units, members) {
		if best != nil && (n.budget <= 0 || c.added >= best.added) {
			continue
		}
		head := n.nestUnits(c.head)
		if best != nil && c.added+head.added >= best.added {
			continue
		}
		composed := composeParts(series, []*part{head, n.nestUnits(units.subtract(c.head))})
		composed.added += c.added
		if best == nil || composed.added < best.added {
			best = composed
		}
	}
	n.memo[key] = best
	return best
}

// listCuts returns candidate cuts, in ascending order of the fraction of their pairs that they add.
func (n *nester) listCuts(units bitset, members []int) []cut {
	cuts := make([]cut, 0, 2*len(members))
	propose := func(head bitset) {
		size := head.size()
		isDuplicate := func(c cut) bool { return slices.Equal(c.head, head) }
		if size == 0 || size == len(members) || slices.ContainsFunc(cuts, isDuplicate) {
			return
		}
		c := cut{head: head, pairs: size * (len(members) - size)}
		c.added = c.pairs
		for _, unit := range members {
			if !head.contains(unit) {
				c.added -= head.countCommon(n.earlier[unit])
			}
		}
		n.budget -= len(members)
		cuts = append(cuts, c)
	}
	prefix := newBitset(len(n.units))
	// In a large component, a sample of the units yields enough candidates.
	const maxSampleSize = 32
	stride := 1 + (len(members)-1)/maxSampleSize
	for i, unit := range members {
		prefix.add(unit)
		if i%stride != 0 {
			continue
		}
		before, notAfter := units.intersect(n.earlier[unit]), units.subtract(n.later[unit])
		through, upTo := slices.Clone(before), slices.Clone(notAfter)
		through.add(unit)
		upTo.remove(unit)
		for _, head := range [...]bitset{before, notAfter, through, upTo, slices.Clone(prefix)} {
			propose(head)
		}
	}
	slices.SortStableFunc(cuts, func(a, b cut) int { return cmp.Compare(a.added*b.pairs, b.added*a.pairs) })
	return cuts
}
