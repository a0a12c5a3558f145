package flow

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// assignActionTypes gives each step a random type. In some samples most of them are synchronous.
func (s *sample) assignActionTypes(r *rand.Rand) {
	types := []string{"fs", "fs", "email", "shell", "sub-workflow", "custom"}[:3+r.IntN(4)]
	completions := map[string]Completion{"fs": Synchronous, "email": Synchronous, "custom": UnknownCompletion}
	for _, step := range s.all {
		step.ActionType = types[r.IntN(len(types))]
		step.Completion = completions[step.ActionType]
	}
}

func getNodeType(node Node) string {
	switch {
	case node.Kind != Action:
		return node.Kind.String()
	case node.Step == nil:
		return "fs"
	}
	return node.Step.ActionType
}

// listEnteringCommands returns the types of the commands in which the server can enter the node at index.
func listEnteringCommands(g Graph, index int) (commands []string) {
	if index == g.Start {
		return []string{"start"}
	}
	for i, node := range g.Nodes {
		for transition, to := range node.To {
			switch nodeType := getNodeType(node); {
			case to != index, node.Kind == Fork && g.Nodes[to].Kind == Join:
			case node.Kind == Join:
				commands = append(commands, listEnteringCommands(g, i)...)
			case transition == 0 && (nodeType == "shell" || nodeType == "sub-workflow"):
				commands = append(commands, "status check")
			default:
				commands = append(commands, nodeType)
			}
		}
	}
	return commands
}

// listCommandWaits returns the pairs of a command type that blocks in a fork and a type that it waits for.
func listCommandWaits(g Graph) (waits [][2]string) {
	for i, node := range g.Nodes {
		if node.Kind != Fork {
			continue
		}
		for _, command := range listEnteringCommands(g, i) {
			for _, first := range node.To {
				waits = append(waits, [2]string{command, getNodeType(g.Nodes[first])})
			}
		}
	}
	return waits
}

func TestGeneratedGraphsCannotDeadlock(t *testing.T) {
	affectedCount := 0
	for seed := range uint64(1000) {
		for _, preventsDeadlocks := range []bool{false, true} {
			s, r := generateMixedSample(seed)
			s.assignActionTypes(r)
			s.PreventDeadlocks, s.FailFast = preventsDeadlocks, s.Always == nil && seed%5 == 0
			result, err := compile(s.Workflow, styles[int(seed/2)%(len(styles)-1):])
			if cycle := (*CycleError)(nil); errors.As(err, &cycle) {
				break
			} else if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			waits, deadlocks := listCommandWaits(result.Graph), FindDeadlocks(result.Graph)
			if !preventsDeadlocks {
				if slices.ContainsFunc(waits, func(wait [2]string) bool { return wait[0] == wait[1] }) {
					affectedCount++
					if len(deadlocks) == 0 {
						t.Fatalf("seed %d: no deadlock is found in\n%s", seed, formatGraph(result.Graph))
					}
				}
				continue
			}
			for _, wait := range waits {
				if wait[0] != "status check" && (wait[0] != "decision" || wait[1] == "decision") || deadlocks != nil {
					t.Fatalf("seed %d: %s waits for %s; %v in\n%s", seed, wait[0], wait[1], deadlocks,
						formatGraph(result.Graph))
				}
			}
		}
	}
	if affectedCount < 300 {
		t.Errorf("only %d plain layouts can deadlock, so the samples have too little coverage", affectedCount)
	}
}

func TestDeadlockFreeLayouts(t *testing.T) {
	const parallel = "b-fork b c|b b-join b-failed|b-failed b-join b-join|c b-join c-failed|c-failed b-join b-join|"
	const rest = "b-join b-outcome|b-outcome fail end|fail|end"
	for name, c := range map[string]struct {
		first, branches Completion
		isConditional   bool
		expected        string
	}{
		"asynchronous steps": {expected: "a b-fork fail|" + parallel + rest},
		"synchronous step before the fork": {first: Synchronous,
			expected: "a b-fork-entry fail|b-fork-entry fail b-fork|" + parallel + rest},
		"synchronous branches": {branches: Synchronous,
			expected: "a b-fork fail|b-fork b b-join|b c b-failed|b-failed c c|c b-join c-failed|" +
				"c-failed b-join b-join|" + rest},
		"conditional branch": {first: Synchronous, isConditional: true,
			expected: "a b-fork-entry fail|b-fork-entry fail b-fork|b-fork b-when-noop c|b-when-noop b-when b-when|" +
				"b-when b b-join|" + strings.TrimPrefix(parallel, "b-fork b c|") + rest},
	} {
		s := newSample(Oozie5)
		first := s.addStep("a")
		s.Steps, s.PreventDeadlocks = []*Step{first, s.addStep("b", first), s.addStep("c", first)}, true
		first.Completion, s.Steps[1].Completion, s.Steps[2].Completion = c.first, c.branches, c.branches
		s.Steps[1].IsConditional = c.isConditional
		if actual := strings.ReplaceAll(formatGraph(s.compile(t).Graph), "\n", "|"); actual != c.expected {
			t.Errorf("%s: got\n%s\nexpected\n%s", name, actual, c.expected)
		}
	}
}

func TestWideSynchronousForksStayWithinVisitBudget(t *testing.T) {
	for _, dialect := range []Dialect{Oozie4, Oozie5} {
		s := newSample(dialect)
		s.PreventDeadlocks = true
		for i := range 300 {
			step := s.addNumberedStep()
			step.Completion, step.IsConditional, s.Steps = Synchronous, i%2 == 0, append(s.Steps, step)
		}
		graph := s.compile(t).Graph
		if accepted, visits := runServerValidator(graph, dialect); !accepted || visits > visitBudget {
			t.Errorf("accepted %v after %d visits", accepted, visits)
		}
		j := newJob(graph, map[*Step]bool{s.Steps[51]: true}, nil)
		if status := j.run(rand.New(rand.NewPCG(1, 1))); status != "KILLED" || len(j.ended) != len(s.Steps) {
			t.Errorf("%s after %d steps", status, len(j.ended))
		}
	}
}
