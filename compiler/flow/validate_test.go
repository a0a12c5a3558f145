package flow

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// parseGraph parses nodes as "name next next", separated by "|". A name's first letter determines its kind.
func parseGraph(text string) Graph {
	kinds := map[byte]NodeKind{'a': Action, 'd': Decision, 'f': Fork, 'j': Join, 'k': Kill, 'e': End}
	lines := strings.Split(text+"|k|e", "|")
	var g Graph
	for _, line := range lines {
		name, _, _ := strings.Cut(line, " ")
		g.Nodes = append(g.Nodes, Node{Name: name, Kind: kinds[name[0]]})
	}
	for i, line := range lines {
		for _, name := range strings.Fields(line)[1:] {
			g.Nodes[i].To = append(g.Nodes[i].To, slices.IndexFunc(g.Nodes, func(n Node) bool { return n.Name == name }))
		}
	}
	return g
}

func TestRules(t *testing.T) {
	for _, c := range []struct {
		graph    string
		dialect  Dialect
		expected string
	}{
		{"f a1 a2|a1 j a3|a2 j a3|a3 k k|j e", Oozie4, ""},
		{"a1 a2 k|a2 e a1", Oozie5, "E0707 a2"},
		{"a1 e k|a2 e k", Oozie5, "unreachable a2"},
		{"f a1 a2|a1 k k|a2 k k", Oozie5, "E0733 f"},
		{"f a1 a2|a1 j e|a2 j k|j e", Oozie5, "E0737 a1"},
		{"a j k|j e", Oozie5, "E0742 a"},
		{"f d1 d2|d1 a j|d2 a j|a j k|j e", Oozie5, "E0743 d2"},
		{"f a a|a j k|j e", Oozie5, "E0744 f"},
		{"f a1 a2|a1 j1 k|a2 j2 k|j1 e|j2 e", Oozie5, "E0757 a2"},
		{"f1 a1 f2|a1 j k|f2 a2 j|a2 j k|j e", Oozie5, "E0758 a2"},
		{"a1 a2 a3|a2 e a3|a3 a4 k|a4 k k", Oozie5, ""},
		{"a1 a2 a3|a2 e a3|a3 a4 k|a4 k k", Oozie4, "E0743 a3"},
		{"f a1 a2|a1 j a3|a2 j a3|a3 j k|j e", Oozie5, "shared node a3"},
		{"d f k|f a1 a2|a1 a3 k|a2 a3 k|a3 j k|j e", Oozie5, "shared node a3"},
		{"f j a j|a j k|j e", Oozie5, "shared node f"},
	} {
		g := parseGraph(c.graph)
		var actual []string
		for _, problem := range Validate(g, c.dialect).Problems {
			actual = append(actual, fmt.Sprint(problem.Rule, " ", g.Nodes[problem.Node].Name))
		}
		if strings.Join(actual, ", ") != c.expected {
			t.Errorf("%s: got %q, expected %q", c.graph, actual, c.expected)
		}
	}
}

func TestVisitCountIsMemoized(t *testing.T) {
	var lines []string
	for i := range 80 {
		lines = append(lines, fmt.Sprintf("a%d a%d a%[2]d", i, i+1))
	}
	report := Validate(parseGraph(strings.Join(lines, "|")+"|a80 e k"), Oozie5)
	if report.Visits != MaxVisits || len(report.Problems) > 0 {
		t.Errorf("got %+v", report)
	}
}

// Mutating compiled graphs yields many that are nearly valid, on which validators are most likely to differ.
func TestValidateMatchesServerValidator(t *testing.T) {
	accepted := 0
	for seed := range uint64(3000) {
		s, r := generateMixedSample(seed)
		result, err := Compile(s.Workflow)
		if err != nil {
			continue
		}
		g := result.Graph
		for range 1 + r.IntN(2) {
			if from := r.IntN(len(g.Nodes)); len(g.Nodes[from].To) > 0 {
				g.Nodes[from].To[r.IntN(len(g.Nodes[from].To))] = from + 1 + r.IntN(min(4, len(g.Nodes)-from-1))
			}
		}
		report := Validate(g, s.Dialect)
		violates := func(rule func(Rule) bool) bool {
			return slices.ContainsFunc(report.Problems, func(p Problem) bool { return rule(p.Rule) })
		}
		ours := !violates(func(rule Rule) bool { return rule[0] == 'E' })
		theirs, visits := runServerValidator(g, s.Dialect)
		if ours != theirs || ours && visits != report.Visits {
			t.Fatalf("seed %d: ours %+v, the server's %v after %d visits of\n%s", seed, report, theirs, visits,
				formatGraph(g))
		}
		if !ours || violates(func(rule Rule) bool { return rule == RuleSharedNode }) {
			continue
		}
		accepted++
		fails := map[*Step]bool{}
		for _, step := range s.all {
			fails[step] = r.IntN(2) == 0
		}
		if status := newJob(g, fails, nil).run(rand.New(rand.NewPCG(seed, 6))); status == "HUNG" {
			t.Fatalf("seed %d: a graph without problems hangs:\n%s", seed, formatGraph(g))
		}
	}
	if accepted < 500 || accepted > 2500 {
		t.Errorf("%d graphs were valid, so one side is hardly tested", accepted)
	}
}
