package flow

import "slices"

// position is a step's location in its section. A leaf is a step that is not a group.
type position struct {
	section *section
	parent  *Step
	// index counts all steps, and first and end bound the step's leaves, in declaration order.
	index, first, end int
}

func (s *Step) contains(other *Step) bool {
	for ; other != nil; other = other.parent {
		if other == s {
			return true
		}
	}
	return false
}

func (s *Step) isConditionalGroup() bool { return s.IsConditional && s.Kind == GroupStep }

// findOutermostGuard returns the outermost conditional group around s that does not contain other, or s.
func (s *Step) findOutermostGuard(other *Step) *Step {
	outermost := s
	for group := s.parent; group != nil; group = group.parent {
		if group.IsConditional && !group.contains(other) {
			outermost = group
		}
	}
	return outermost
}

// section is the ordinary, the on_failure or the always steps.
type section struct {
	steps     []*Step
	leafCount int
	// after contains the dependencies of each step, including those that MaxParallelism implies.
	after [][]*Step
}

func newSection(top []*Step) *section {
	s := &section{steps: make([]*Step, 0, len(top))}
	s.assignPositions(top, nil)
	s.after = make([][]*Step, len(s.steps))
	for i, step := range s.steps {
		s.after[i] = slices.Clip(step.After)
	}
	for _, group := range s.steps {
		for i := group.MaxParallelism; group.MaxParallelism > 0 && i < len(group.Members); i++ {
			index := group.Members[i].index
			s.after[index] = append(s.after[index], group.Members[i-group.MaxParallelism])
		}
	}
	return s
}

func (s *section) assignPositions(steps []*Step, parent *Step) {
	for _, step := range steps {
		step.position = position{section: s, parent: parent, index: len(s.steps), first: s.leafCount}
		s.steps = append(s.steps, step)
		if step.Kind != GroupStep {
			s.leafCount++
		}
		s.assignPositions(step.Members, step)
		step.end = s.leafCount
	}
}

// liftDependencies moves each dependency that crosses the boundary of a conditional group to
// the group itself, which one decision skips as a whole. It returns one such
// group, or nil if nothing crosses.
func (s *section) liftDependencies() (after [][]*Step, crossed *Step) {
	if !slices.ContainsFunc(s.steps, (*Step).isConditionalGroup) {
		return nil, nil
	}
	after = make([][]*Step, len(s.steps))
	for _, step := range s.steps {
		for _, earlier := range s.after[step.index] {
			if earlier.section != s {
				continue
			}
			from, to := step.findOutermostGuard(earlier), earlier.findOutermostGuard(step)
			after[from.index] = append(after[from.index], to)
			if from != step {
				crossed = from
			} else if to != earlier {
				crossed = to
			}
		}
	}
	return after, crossed
}

// closure finds, for each step, every leaf that must finish before it starts.
// It walks events: 2i is the start of step i, and 2i+1 its end.
type closure struct {
	section *section
	after   [][]*Step
	// finished contains the leaves that have finished by each event.
	finished []bitset
	state    []visitState
	stack    []*Step
}

type visitState uint8

const (
	unvisited visitState = iota
	visiting
	visited
)

func newClosure(s *section, after [][]*Step) (*closure, *CycleError) {
	events := 2 * len(s.steps)
	c := &closure{section: s, after: after, finished: newBitsets(events, s.leafCount), state: make([]visitState, events)}
	for event := range events {
		if cycle := c.visit(event); cycle != nil {
			return nil, cycle
		}
	}
	return c, nil
}

func (c *closure) getPredecessors(step *Step) bitset { return c.finished[2*step.index] }

func (c *closure) visit(event int) (cycle *CycleError) {
	step := c.section.steps[event/2]
	switch c.state[event] {
	case visited:
		return nil
	case visiting:
		steps := slices.Compact(c.stack[slices.Index(c.stack, step):])
		if last := len(steps) - 1; last > 0 && steps[last] == step {
			steps = steps[:last]
		}
		return &CycleError{Steps: steps}
	}
	c.state[event], c.stack = visiting, append(c.stack, step)
	follow := func(earlier int) {
		if cycle == nil {
			cycle = c.visit(earlier)
			c.finished[event].addAll(c.finished[earlier])
		}
	}
	if event%2 == 0 {
		if step.parent != nil {
			follow(2 * step.parent.index)
		}
		for _, earlier := range c.after[step.index] {
			if earlier.section == c.section {
				follow(2*earlier.index + 1)
			}
		}
	} else {
		follow(event - 1)
		for _, member := range step.Members {
			follow(2*member.index + 1)
		}
		if step.Kind != GroupStep {
			c.finished[event].add(step.first)
		}
	}
	if cycle == nil {
		c.state[event], c.stack = visited, c.stack[:len(c.stack)-1]
	}
	return cycle
}

// nestSection nests the steps of one section. The tree is nil if nothing runs.
func nestSection(steps []*Step) (*part, []Wait, error) {
	if len(steps) == 0 {
		return nil, nil, nil
	}
	s := newSection(steps)
	declared, cycle := newClosure(s, s.after)
	if cycle != nil {
		return nil, nil, cycle
	}
	needed := declared
	if after, crossed := s.liftDependencies(); crossed != nil {
		needed, cycle = newClosure(s, after)
		if cycle != nil {
			cycle.Guard = crossed
			if i := slices.IndexFunc(cycle.Steps, (*Step).isConditionalGroup); i >= 0 {
				cycle.Guard = cycle.Steps[i]
			}
			return nil, nil, cycle
		}
	}
	tree := nestSteps(steps, needed)
	if tree == nil || tree.added == 0 && needed == declared {
		return tree, nil, nil
	}
	waits := tree.appendWaits(nil, declared)
	slices.SortStableFunc(waits, func(a, b Wait) int { return a.Step.first - b.Step.first })
	return tree, waits, nil
}

// appendWaits lists the neighbours in the tree that the dependencies leave
// unordered. Every other added ordering follows from these.
func (p *part) appendWaits(waits []Wait, declared *closure) []Wait {
	for i, inner := range p.parts {
		waits = inner.appendWaits(waits, declared)
		if p.shape != series || i == 0 {
			continue
		}
		closing := p.parts[i-1].appendBoundary(nil, false)
		for _, step := range inner.appendBoundary(nil, true) {
			undeclared := slices.DeleteFunc(slices.Clone(closing), func(earlier *Step) bool {
				return declared.getPredecessors(step).contains(earlier.first)
			})
			if len(undeclared) > 0 {
				waits = append(waits, Wait{Step: step, For: undeclared})
			}
		}
	}
	return waits
}

// appendBoundary appends a part's first leaves if opening is true, and otherwise its last leaves.
func (p *part) appendBoundary(leaves []*Step, opening bool) []*Step {
	parts := p.parts
	switch {
	case len(parts) == 0:
		return append(leaves, p.step)
	case p.shape == series && opening:
		parts = parts[:1]
	case p.shape == series:
		parts = parts[len(parts)-1:]
	}
	for _, inner := range parts {
		leaves = inner.appendBoundary(leaves, opening)
	}
	return leaves
}
