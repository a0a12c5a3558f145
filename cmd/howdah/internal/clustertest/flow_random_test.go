//go:build cluster

package clustertest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// randomStep is a block of a random workflow. Every action creates a marker, a directory named after its node; a
// step with fails set then fails until `fixed` exists.
type randomStep struct {
	name string
	// kind is fs, design, workflow, check, or a group: sequence or parallel.
	kind        string
	members     []*randomStep
	keys        []string
	maxParallel int
	when        string
	after       string
	fails       bool
	continues   bool
	// formatBody, if set, returns the settings of a step instead. Its argument is the path of the step's marker.
	formatBody func(mark string) string
}

type stepGenerator struct {
	*rand.Rand
	// addsCrossEdges adds dependencies that make the graph non-series-parallel.
	addsCrossEdges bool
	count          int
}

// The conditions that are true, and those that are false, in a job with on=true and n=10.
var trueConditions, falseConditions = []string{"param.on", "param.n > 9", `fs::exists("@HOME@")`}, []string{"!param.on",
	"param.n < 9", `fs::exists("@HOME@/none")`}

func (r *stepGenerator) generateSteps(count, depth int, parallel, mayFail bool) []*randomStep {
	steps := make([]*randomStep, count)
	for i := range steps {
		r.count++
		s := &randomStep{name: fmt.Sprint("s", r.count),
			kind: []string{"fs", "fs", "fs", "fs", "design", "check"}[r.IntN(6)]}
		steps[i] = s
		if r.IntN(4) == 0 {
			s.when = slices.Concat(trueConditions, trueConditions, falseConditions)[r.IntN(9)]
		}
		if r.IntN(5) == 0 {
			s.keys, s.maxParallel = []string{"a", "b", "c"}[:2+r.IntN(2)], r.IntN(3)
		}
		if parallel || r.addsCrossEdges {
			var earlier []string
			for _, other := range steps[:i] {
				if r.addsCrossEdges && r.IntN(2) == 0 {
					earlier = append(earlier,
						map[bool]string{true: "group.", false: "step."}[other.members != nil]+other.name)
				}
			}
			s.after = "[" + strings.Join(earlier, ", ") + "]"
		}
		if depth > 0 && r.IntN(3) == 0 {
			s.kind = []string{"sequence", "parallel", "parallel"}[r.IntN(3)]
			s.members = r.generateSteps(2+r.IntN(2), depth-1, s.kind == "parallel", mayFail)
			continue
		}
		if r.IntN(25) == 0 {
			s.kind = "workflow"
		}
		s.fails, s.continues = mayFail && r.IntN(5) == 0, r.IntN(5) == 0
	}
	return steps
}

func writeSteps(out *strings.Builder, steps []*randomStep, suffix string) {
	for _, s := range steps {
		suffix, kind := suffix, fmt.Sprintf("step %q", s.kind)
		if s.members != nil {
			kind = "group"
		}
		fmt.Fprintf(out, "%s %q {\n", kind, s.name)
		if s.keys != nil {
			// Each instance's value also contains the keys of the enclosing groups.
			fmt.Fprintf(out, "for_each = { for key in split(\",\", %q) : key => \"%s-${key}\" }\n",
				strings.Join(s.keys, ","), suffix)
			suffix = "${each.value}"
		}
		for _, setting := range [][2]string{{"after", s.after}, {"when", s.when},
			{"max_parallel", strings.Trim(fmt.Sprint(s.maxParallel), "0")}} {
			if setting[1] != "" {
				fmt.Fprintf(out, "%s = %s\n", setting[0], setting[1])
			}
		}
		if s.continues {
			out.WriteString("on_error = \"continue\"\n")
		}
		mark, needs := "${param.dir}/marks/"+s.name+suffix, "${param.dir}"
		if s.fails {
			needs += "/fixed"
		}
		switch {
		case s.formatBody != nil:
			out.WriteString(s.formatBody(mark))
		case s.kind == "fs":
			fmt.Fprintf(out, "mkdir { path = %q }\nchmod {\npath = %q\npermissions = \"755\"\n}\n", mark, needs)
		case s.kind == "design" || s.kind == "workflow":
			fmt.Fprintf(out, "use = design.mark\nparams = { mark = %q, needs = %q }\n", mark, needs)
		case s.kind == "check":
			fmt.Fprintf(out, "condition = fs::exists(%q)\n", needs)
		}
		writeSteps(out, s.members, suffix)
		out.WriteString("}\n")
	}
}

const markerDesign = `design "fs" "mark" {
  param "mark" {}
  param "needs" {}
  mkdir { path = param.mark }
  chmod {
    path        = param.needs
    permissions = "755"
  }
}
`

type randomWorkflow struct {
	name                     string
	steps, onFailure, always []*randomStep
}

func newRandomWorkflow(seed uint64, addsCrossEdges bool) randomWorkflow {
	r := &stepGenerator{Rand: rand.New(rand.NewPCG(seed, 4)), addsCrossEdges: addsCrossEdges}
	w := randomWorkflow{name: fmt.Sprint("w", seed), steps: r.generateSteps(2+r.IntN(4), 2, false, true)}
	if r.IntN(3) > 0 {
		w.onFailure = r.generateSteps(1+r.IntN(2), 1, false, false)
	}
	if r.IntN(2) == 0 {
		w.always = r.generateSteps(1+r.IntN(2), 1, false, false)
	}
	return w
}

func (w randomWorkflow) formatHCL() string {
	var out strings.Builder
	fmt.Fprintf(&out, "workflow %q {\nparam \"dir\" {}\nparam \"on\" { type = bool }\nparam \"n\" { type = number }\n",
		w.name)
	writeSteps(&out, w.steps, "")
	if w.onFailure != nil {
		out.WriteString("on_failure {\nstep \"fs\" \"blame\" {\nmkdir { path = " +
			"\"${param.dir}/marks/blame-${failure.step}\" }\n}\n")
		writeSteps(&out, w.onFailure, "")
		out.WriteString("}\n")
	}
	if w.always != nil {
		out.WriteString("always {\n")
		writeSteps(&out, w.always, "")
		out.WriteString("}\n")
	}
	return out.String() + "}\n"
}

// outcome is the specified result of one run of a series-parallel workflow.
type outcome struct {
	fixed bool
	// done contains the actions that have succeeded, in this run or an earlier one.
	done       map[string]bool
	markers    []string
	failedStep string
}

func (w randomWorkflow) predictOutcome(fixed bool, done map[string]bool) outcome {
	o := outcome{fixed: fixed, done: done}
	o.simulateSteps(w.steps, false, "")
	o.done = map[string]bool{}
	if o.failedStep != "" && w.onFailure != nil {
		o.markers = append(o.markers, "blame-"+o.failedStep)
		o.simulateSteps(w.onFailure, false, "")
	}
	o.simulateSteps(w.always, false, "")
	slices.Sort(o.markers)
	return o
}

func (o *outcome) simulateSteps(steps []*randomStep, parallel bool, suffix string) (ok bool) {
	ok = true
	for _, s := range steps {
		if !ok && !parallel {
			break
		}
		if s.keys == nil {
			ok = o.simulateStep(s, suffix) && ok
		}
		stopped := map[int]bool{}
		for i, key := range s.keys {
			if s.maxParallel > 0 {
				i %= s.maxParallel
			}
			if !stopped[i] && !o.simulateStep(s, suffix+"-"+key) {
				stopped[i], ok = true, false
			}
		}
	}
	return ok
}

func (o *outcome) simulateStep(s *randomStep, suffix string) bool {
	name := s.name + suffix
	switch {
	case slices.Contains(falseConditions, s.when) || o.done[name]:
		return true
	case s.members != nil:
		return o.simulateSteps(s.members, s.kind == "parallel", suffix)
	case s.kind != "check":
		o.markers = append(o.markers, name)
	}
	failed := s.fails && !o.fixed
	o.done[name] = !failed && s.kind != "check"
	if failed && !s.continues && o.failedStep == "" {
		o.failedStep = name
	}
	return !failed || s.continues
}
