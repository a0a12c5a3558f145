package flow

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestLayouts(t *testing.T) {
	for name, c := range map[string]struct {
		build    func(*sample)
		expected string
	}{
		"chain with a handler": {func(s *sample) {
			a := s.addStep("a")
			s.Steps, s.OnFailure = []*Step{a, s.addStep("b", a)}, []*Step{s.addStep("page")}
		}, "a b page|b end page|page fail fail|fail|end"},
		"check": {func(s *sample) {
			s.Steps = []*Step{s.addStep("c")}
			s.Steps[0].Kind = CheckStep
		}, "c end c-failed|c-failed|end"},
		"fork": {func(s *sample) { s.Steps = []*Step{s.addStep("a"), s.addStep("b")} },
			"a-fork a b|a a-join a-failed|a-failed a-join a-join|b a-join b-failed|b-failed a-join a-join|" +
				"a-join a-outcome|a-outcome fail end|fail|end"},
		"name collisions": {func(s *sample) {
			end := s.addStep("end")
			s.Steps = []*Step{end, s.addStep("fail", end)}
		}, "end fail fail_|fail end_ fail_|fail_|end_"},
		"two handlers in Oozie 4": {func(s *sample) {
			a, page := s.addStep("a"), s.addStep("page")
			s.Dialect, s.Steps, s.OnFailure = Oozie4, []*Step{a, s.addStep("b", a)},
				[]*Step{page, s.addStep("tidy", page)}
		}, "begin a a|a b page|b end page|page tidy fail|tidy fail fail|fail|end"},
		"nothing": {func(*sample) {}, "end"},
	} {
		s := newSample(Oozie5)
		c.build(s)
		if actual := strings.ReplaceAll(formatGraph(s.compile(t).Graph), "\n", "|"); actual != c.expected {
			t.Errorf("%s: got\n%s\nexpected\n%s", name, actual, c.expected)
		}
	}
}

func TestNamesAreStableUnderUnrelatedSteps(t *testing.T) {
	for seed := range uint64(200) {
		var names [2][]string
		for extra := range names {
			r, s := rand.New(rand.NewPCG(seed, 5)), newSample(Oozie5)
			steps, last := s.generateSeriesParallel(r, 2+r.IntN(12), nil)
			if extra == 1 {
				opening := s.addStep("opening")
				for _, step := range steps {
					step.After = append(slices.Clip(step.After), opening)
				}
				steps = slices.Concat([]*Step{opening}, steps, []*Step{s.addStep("x", last...), s.addStep("y", last...)})
			}
			s.Steps = steps
			for _, node := range s.compile(t).Graph.Nodes {
				names[extra] = append(names[extra], node.Name)
			}
		}
		for _, name := range names[0] {
			if !slices.Contains(names[1], name) || strings.HasSuffix(name, "_") {
				t.Fatalf("seed %d: %s is missing or collides in %v", seed, name, names[1])
			}
		}
	}
}

func TestManyGuardsStayWithinVisitBudget(t *testing.T) {
	for _, dialect := range []Dialect{Oozie4, Oozie5} {
		s := newSample(dialect)
		for _, section := range []*[]*Step{&s.Steps, &s.OnFailure, &s.Always} {
			for i := range 100 {
				step := s.addNumberedStep((*section)[max(0, i-1):]...)
				step.IsConditional, step.OnError = i%2 == 0, OnError(i%3/2)
				*section = append(*section, step)
			}
		}
		graph := s.compile(t).Graph
		if accepted, visits := runServerValidator(graph, dialect); !accepted || visits > visitBudget {
			t.Errorf("accepted %v after %d visits", accepted, visits)
		}
		j := newJob(graph, map[*Step]bool{s.Steps[51]: true}, nil)
		if status := j.run(rand.New(rand.NewPCG(1, 1))); status != "KILLED" || len(j.ended) != 252 {
			t.Errorf("%s after %d steps", status, len(j.ended))
		}
	}
}

func TestGuardsShareForks(t *testing.T) {
	forks := func(guards, without int) (names []string) {
		s := newSample(Oozie5)
		s.Steps = s.generateChain(guards)
		for i, step := range s.Steps {
			step.IsConditional = i != without
		}
		for _, node := range s.compile(t).Graph.Nodes {
			if node.Kind == Fork {
				names = append(names, node.Name)
			}
		}
		return names
	}
	if names := forks(10, -1); names != nil {
		t.Errorf("10 guards need no fork, and got %v", names)
	}
	all := forks(40, -1)
	lost := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(forks(40, 2), name) })
	if len(all) > 14 || len(lost) > 2 {
		t.Errorf("40 guards got %v, and one less renames %v", all, lost)
	}
}

func TestFailFastGraphsAreAccepted(t *testing.T) {
	for seed := range uint64(400) {
		s, _ := generateMixedSample(seed)
		s.FailFast, s.Always = true, nil
		result, err := Compile(s.Workflow)
		if cycle := (*CycleError)(nil); errors.As(err, &cycle) {
			continue
		} else if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if accepted, _ := runServerValidator(result.Graph, s.Dialect); !accepted {
			t.Fatalf("seed %d: rejected\n%s", seed, formatGraph(result.Graph))
		}
	}
}

func TestCycles(t *testing.T) {
	s := newSample(Oozie5)
	a := s.addStep("a")
	b := s.addStep("b", a)
	c := s.addStep("c", b)
	a.After, s.Steps = []*Step{c}, []*Step{s.addStep("first", b), a, b, c}
	var cycle *CycleError
	_, err := Compile(s.Workflow)
	if !errors.As(err, &cycle) || !slices.Equal(cycle.Steps, []*Step{b, a, c}) || cycle.Guard != nil {
		t.Errorf("got %v", err)
	}

	a.After = nil
	group := s.addStep("group")
	group.Kind, group.IsConditional, group.Members = GroupStep, true, []*Step{a, c}
	s.Steps = []*Step{group, b}
	if _, err := Compile(s.Workflow); !errors.As(err, &cycle) || cycle.Guard != group {
		t.Errorf("a step in the middle of a guarded group: got %v", err)
	}
}

func TestNames(t *testing.T) {
	names, long := NewNames(50), strings.Repeat("n", 49)
	first, second := names.Allocate(long+"a", "-when"), names.Allocate(long+"b", "-when")
	if len(first) != 50 || first == second || !strings.HasSuffix(second, "-when") {
		t.Errorf("long names became %s and %s", first, second)
	}
	seen := map[string]bool{}
	for _, key := range []string{"eu", "a.b", "a/b", "a_b", "日本", "中国", "", "a b"} {
		name := InstanceName("load", key)
		if !IsValidName(name) || seen[name] {
			t.Errorf("key %q gives %q", key, name)
		}
		seen[name] = true
	}
	for _, name := range []string{"", "1a", "-a", "a.b", "é"} {
		if IsValidName(name) {
			t.Errorf("IsValidName(%q) = true", name)
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	for _, size := range []int{10, 300, 1000} {
		for shape, build := range map[string]func(*sample, *rand.Rand){
			"chain":       func(s *sample, r *rand.Rand) { s.Steps = s.generateChain(size) },
			"nested":      func(s *sample, r *rand.Rand) { s.Steps, _ = s.generateSeriesParallel(r, size, nil) },
			"irreducible": func(s *sample, r *rand.Rand) { s.Steps = s.generateDAG(r, size, 3/float64(size)) },
		} {
			b.Run(fmt.Sprint(shape, size), func(b *testing.B) {
				s := newSample(Oozie5)
				build(s, rand.New(rand.NewPCG(1, 1)))
				for b.Loop() {
					s.Names.truncate(size)
					s.compile(b)
				}
			})
		}
	}
}
