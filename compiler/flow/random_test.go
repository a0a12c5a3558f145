package flow

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// sample is a workflow with the data that tests need, computed independently of the package.
type sample struct {
	Workflow
	all    []*Step
	parent map[*Step]*Step
}

func newSample(dialect Dialect) *sample {
	return &sample{Names: NewNames(128), Dialect: dialect, parent: map[*Step]*Step{}}
}

func (s *sample) addStep(name string, after ...*Step) *Step {
	step := &Step{Name: name, After: after}
	s.Names.Reserve(name)
	s.all = append(s.all, step)
	return step
}

func (s *sample) addNumberedStep(after ...*Step) *Step {
	return s.addStep(fmt.Sprint("s", len(s.all)), after...)
}

// generateDAG generates plain steps, each of which depends on each earlier one with the given probability.
func (s *sample) generateDAG(r *rand.Rand, count int, probability float64) []*Step {
	var steps []*Step
	for range count {
		step := s.addNumberedStep()
		for _, earlier := range steps {
			if r.Float64() < probability {
				step.After = append(step.After, earlier)
			}
		}
		steps = append(steps, step)
	}
	return steps
}

// generateSeriesParallel generates count steps that depend on after, and returns them and their sinks.
func (s *sample) generateSeriesParallel(r *rand.Rand, count int, after []*Step) (steps, last []*Step) {
	if count == 1 {
		step := s.addNumberedStep(after...)
		return []*Step{step}, []*Step{step}
	}
	size := 1 + r.IntN(count-1)
	head, headLast := s.generateSeriesParallel(r, size, after)
	if r.IntN(2) == 0 {
		tail, tailLast := s.generateSeriesParallel(r, count-size, headLast)
		return slices.Concat(head, tail), tailLast
	}
	sibling, siblingLast := s.generateSeriesParallel(r, count-size, after)
	return slices.Concat(head, sibling), slices.Concat(headLast, siblingLast)
}

// generateMixed generates steps with every feature. A step may depend on members of earlier groups.
func (s *sample) generateMixed(r *rand.Rand, count, depth int, onErrors []OnError) []*Step {
	var steps []*Step
	for range count {
		step := s.addNumberedStep()
		for _, earlier := range steps {
			if r.IntN(3) > 0 {
				continue
			}
			if len(earlier.Members) > 0 && r.IntN(3) == 0 {
				earlier = earlier.Members[r.IntN(len(earlier.Members))]
			}
			step.After = append(step.After, earlier)
		}
		step.IsConditional = r.IntN(4) == 0
		switch kind := r.IntN(7); {
		case kind == 0 && depth > 0:
			step.Kind, step.MaxParallelism = GroupStep, r.IntN(3)
			step.Members = s.generateMixed(r, r.IntN(5), depth-1, onErrors)
			for _, member := range step.Members {
				s.parent[member] = step
			}
		case kind == 1:
			step.Kind = CheckStep
			fallthrough
		default:
			step.OnError = onErrors[r.IntN(len(onErrors))]
			if r.IntN(6) == 0 {
				step.FailedNode = s.Names.Allocate(step.Name, "-failed")
			}
		}
		steps = append(steps, step)
	}
	return steps
}

func generateMixedSample(seed uint64) (*sample, *rand.Rand) {
	r := rand.New(rand.NewPCG(seed, 4))
	s := newSample(Dialect(seed % 2))
	s.Steps = s.generateMixed(r, r.IntN(10), 2, []OnError{Stop, Stop, Stop, Continue})
	if r.IntN(2) == 0 {
		s.OnFailure = s.generateMixed(r, 1+r.IntN(3), 1, []OnError{Stop, Continue})
	}
	if r.IntN(2) == 0 {
		s.Always = s.generateMixed(r, 1+r.IntN(3), 1, []OnError{Stop, Continue, Defer})
	}
	return s, r
}

func listLeaves(steps ...*Step) (leaves []*Step) {
	for _, step := range steps {
		if step.Kind != GroupStep {
			leaves = append(leaves, step)
		}
		leaves = append(leaves, listLeaves(step.Members...)...)
	}
	return leaves
}

// findPredecessors returns the leaves that must finish before step starts, given additional direct dependencies.
func (s *sample) findPredecessors(step *Step, additional map[*Step][]*Step) map[*Step]bool {
	needed, started, ended := map[*Step]bool{}, map[*Step]bool{}, map[*Step]bool{}
	var start, end func(*Step)
	start = func(step *Step) {
		if started[step] {
			return
		}
		started[step] = true
		for _, earlier := range slices.Concat(step.After, additional[step]) {
			end(earlier)
		}
		if group := s.parent[step]; group != nil {
			start(group)
			if i := slices.Index(group.Members, step); group.MaxParallelism > 0 && i >= group.MaxParallelism {
				end(group.Members[i-group.MaxParallelism])
			}
		}
	}
	end = func(step *Step) {
		if ended[step] {
			return
		}
		ended[step] = true
		start(step)
		if step.Kind != GroupStep {
			needed[step] = true
		}
		for _, member := range step.Members {
			end(member)
		}
	}
	start(step)
	return needed
}

func indexWaits(result *Result) map[*Step][]*Step {
	waits := map[*Step][]*Step{}
	for _, wait := range result.Waits {
		waits[wait.Step] = append(waits[wait.Step], wait.For...)
	}
	return waits
}

func (s *sample) generateChain(count int) (steps []*Step) {
	for i := range count {
		steps = append(steps, s.addNumberedStep(steps[max(0, i-1):]...))
	}
	return steps
}
