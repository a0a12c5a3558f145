package flow

import (
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema/el"
)

func (s *sample) compile(t testing.TB) *Result {
	t.Helper()
	result, err := Compile(s.Workflow)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func formatGraph(g Graph) string {
	var lines []string
	for _, node := range g.Nodes {
		line := node.Name
		for _, to := range node.To {
			line += " " + g.Nodes[to].Name
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func isStepNode(node Node) bool {
	return node.Kind == Action && node.Step != nil || node.Test == CheckTest
}

// listOrderedPairs returns the pairs of steps of which the second can be reached from the first.
func listOrderedPairs(g Graph) map[[2]*Step]bool {
	pairs := map[[2]*Step]bool{}
	for _, from := range g.Nodes {
		if !isStepNode(from) {
			continue
		}
		seen := map[int]bool{}
		for queue := slices.Clone(from.To); len(queue) > 0; queue = queue[1:] {
			if node := g.Nodes[queue[0]]; !seen[queue[0]] {
				seen[queue[0]], queue = true, append(queue, node.To...)
				if isStepNode(node) {
					pairs[[2]*Step{from.Step, node.Step}] = true
				}
			}
		}
	}
	return pairs
}

// checkOrder requires that the graph orders exactly what the dependencies and the reported waits do, apart from
// pairs of synchronous steps if it prevents deadlocks.
func checkOrder(t *testing.T, s *sample, result *Result) {
	t.Helper()
	isSynchronous := func(step *Step) bool { return step.Kind == CheckStep || step.Completion == Synchronous }
	pairs, waits, leaves := listOrderedPairs(result.Graph), indexWaits(result), listLeaves(s.Steps...)
	for _, step := range leaves {
		declared, needed := s.findPredecessors(step, nil), s.findPredecessors(step, waits)
		for _, earlier := range leaves {
			maySharePath := s.PreventDeadlocks && !needed[earlier] && isSynchronous(earlier) && isSynchronous(step)
			if actual := pairs[[2]*Step{earlier, step}]; actual != needed[earlier] && !maySharePath {
				t.Fatalf("%s before %s is %v in\n%s", earlier.Name, step.Name, actual, formatGraph(result.Graph))
			}
			if declared[earlier] && slices.Contains(waits[step], earlier) {
				t.Fatalf("%s depends on %s, but that is reported as an added wait", step.Name, earlier.Name)
			}
		}
	}
}

func TestSeriesParallelAddsNoWait(t *testing.T) {
	for seed := range uint64(300) {
		r, s := rand.New(rand.NewPCG(seed, 1)), newSample(Dialect(seed%2))
		s.Steps, _ = s.generateSeriesParallel(r, 1+r.IntN(30)+70*int(seed%50/49), nil)
		r.Shuffle(len(s.Steps), func(i, j int) { s.Steps[i], s.Steps[j] = s.Steps[j], s.Steps[i] })
		result := s.compile(t)
		if len(result.Waits) > 0 {
			t.Fatalf("seed %d: %d waits", seed, len(result.Waits))
		}
		checkOrder(t, s, result)
	}
}

// findMinimumPairs tries every nesting of the steps in mask, and returns the fewest ordered pairs.
func findMinimumPairs(mask uint, before []uint, known map[uint]int) int {
	if mask&(mask-1) == 0 {
		return 0
	}
	if best, found := known[mask]; found {
		return best
	}
	best := 1 << 20
	for head := (mask - 1) & mask; head > 0; head = (head - 1) & mask {
		tail, backward, forward := mask&^head, false, false
		for i, earlier := range before {
			backward = backward || head>>i&1 == 1 && earlier&tail != 0
			forward = forward || tail>>i&1 == 1 && earlier&head != 0
		}
		if backward {
			continue
		}
		pairs := findMinimumPairs(head, before, known) + findMinimumPairs(tail, before, known)
		if forward {
			pairs += bits.OnesCount(head) * bits.OnesCount(tail)
		}
		best = min(best, pairs)
	}
	known[mask] = best
	return best
}

func TestIrreducibleGraphsAddNearMinimalWaits(t *testing.T) {
	irreducibleCount, optimal := 0, 0
	for seed := range uint64(400) {
		r, s := rand.New(rand.NewPCG(seed, 2)), newSample(Oozie5)
		s.Steps = s.generateDAG(r, 4+r.IntN(7), 0.3)
		result := s.compile(t)
		checkOrder(t, s, result)
		before := make([]uint, len(s.Steps))
		for i, step := range s.Steps {
			for earlier := range s.findPredecessors(step, nil) {
				before[i] |= 1 << slices.Index(s.Steps, earlier)
			}
		}
		excess := len(listOrderedPairs(result.Graph)) - findMinimumPairs(1<<len(before)-1, before, map[uint]int{})
		if excess < 0 || excess > 2 {
			t.Errorf("seed %d: %d pairs more than the fewest", seed, excess)
		}
		if len(result.Waits) > 0 {
			irreducibleCount++
			optimal += 1 - min(excess, 1)
		}
	}
	t.Logf("%d of %d irreducible graphs have the minimum of added pairs", optimal, irreducibleCount)
	if irreducibleCount < 100 || optimal*100 < irreducibleCount*97 {
		t.Error("expected at least 100 irreducible graphs, and the minimum for 97% of them")
	}
}

func TestLargeIrreducibleGraphsPreserveDependencies(t *testing.T) {
	for seed := range uint64(4) {
		r, s := rand.New(rand.NewPCG(seed, 3)), newSample(Oozie5)
		s.Steps = s.generateDAG(r, 100, 0.04)
		checkOrder(t, s, s.compile(t))
	}
}

func TestFailuresProduceExpectedStatus(t *testing.T) {
	for seed := range uint64(1600) {
		s, r := generateMixedSample(seed)
		s.assignActionTypes(r)
		s.PreventDeadlocks = seed%3 > 0
		// Small workflows would never need the later styles.
		result, err := compile(s.Workflow, styles[int(seed/2)%len(styles):])
		if cycle := (*CycleError)(nil); errors.As(err, &cycle) && cycle.Guard != nil {
			continue
		} else if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if accepted, visits := runServerValidator(result.Graph, s.Dialect); !accepted || visits > visitBudget {
			t.Fatalf("seed %d: accepted %v after %d visits", seed, accepted, visits)
		}
		checkOrder(t, s, result)
		leaves := listLeaves(slices.Concat(s.Steps, s.OnFailure, s.Always)...)
		needs := map[*Step]map[*Step]bool{}
		for _, leaf := range leaves {
			needs[leaf] = s.findPredecessors(leaf, indexWaits(result))
		}
		for round := range len(leaves) + 4 {
			fails, skips := map[*Step]bool{}, map[*Step]bool{}
			for _, step := range s.all {
				fails[step] = round > len(leaves) && r.IntN(3) == 0
				skips[step] = step.IsConditional && r.IntN(3) == 0
			}
			if round < len(leaves) {
				fails[leaves[round]] = true
			}
			if err := checkRun(s, result, needs, newJob(result.Graph, fails, skips), r); err != nil {
				t.Fatalf("seed %d, round %d: %v in\n%s", seed, round, err, formatGraph(result.Graph))
			}
		}
	}
}

// checkRun compares a simulated job with the language's specified semantics.
func checkRun(s *sample, result *Result, needs map[*Step]map[*Step]bool, j *job, r *rand.Rand) error {
	runs := map[*Step]bool{}
	var decide func(*Step) bool
	decide = func(step *Step) bool {
		if doesRun, known := runs[step]; known {
			return doesRun
		}
		doesRun := true
		for group := step; group != nil; group = s.parent[group] {
			doesRun = doesRun && !j.skips[group]
		}
		for earlier := range needs[step] {
			stopped := decide(earlier) && j.fails[earlier] && earlier.OnError == Stop
			doesRun = doesRun && !stopped
		}
		runs[step] = doesRun
		return doesRun
	}
	firstFailure := func(steps []*Step) (first *Step) {
		for _, step := range slices.Backward(listLeaves(steps...)) {
			if decide(step) && j.fails[step] && step.OnError != Continue {
				first = step
			}
		}
		return first
	}
	failedStep, failedAlwaysStep := firstFailure(s.Steps), firstFailure(s.Always)
	expectedStep, expectedText, expectedStatus := "", "", "SUCCEEDED"
	if failedStep != nil {
		firstFailure(s.OnFailure)
		expectedStep, expectedText = failedStep.Name, "error in "+failedStep.Name
	}
	if failedStep != nil || failedAlwaysStep != nil {
		expectedStatus = "KILLED"
	}

	var errs []error
	handlers := listLeaves(slices.Concat(s.OnFailure, s.Always)...)
	j.onStart = func(step *Step) {
		if !slices.Contains(handlers, step) {
			return
		}
		attribution := FailureAttribution{Failures: result.Failures, Message: func(step *Step) el.Expr {
			if step.Kind == CheckStep {
				return el.Text("error in " + step.Name)
			}
			return nil
		}}
		hasEnded := func(handler *Step) bool { return j.ended[handler] > 0 }
		attribution.LastErrorIsCurrent = failedStep != nil && !slices.ContainsFunc(handlers, hasEnded)
		name, text := j.evaluateString(attribution.FailedStep()), j.evaluateString(attribution.FailureMessage())
		if name != expectedStep || text != expectedText {
			errs = append(errs, fmt.Errorf("failed step = %q with message %q, expected %q", name, text, expectedStep))
		}
	}
	if status := j.run(r); status != expectedStatus {
		return fmt.Errorf("status %s, expected %s", status, expectedStatus)
	}
	lastEnd := 0
	for _, section := range [][]*Step{s.Steps, s.OnFailure, s.Always} {
		sectionStart := lastEnd
		for _, step := range listLeaves(section...) {
			lastEnd = max(lastEnd, j.ended[step])
			if ran := j.evaluate(Visited(step.Name)) == el.Bool(true); ran != runs[step] {
				return fmt.Errorf("%s ran: %v", step.Name, ran)
			}
			failed := runs[step] && j.fails[step]
			if node := step.FailedNode; node != "" &&
				(j.transitions[node] != "" || j.transitions[step.Name] == node) != failed {
				return fmt.Errorf("%s does not show whether %s failed", node, step.Name)
			}
			if runs[step] && j.started[step] < sectionStart {
				return fmt.Errorf("%s started before the steps of an earlier section ended", step.Name)
			}
			for earlier := range needs[step] {
				if runs[step] && j.ended[earlier] > j.started[step] {
					return fmt.Errorf("%s started before %s ended", step.Name, earlier.Name)
				}
			}
		}
	}
	return errors.Join(errs...)
}
