//go:build cluster

package clustertest

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/release"
)

var simulatedWorkflowCount = flag.Uint64("workflows", 8, "the number of workflows of TestSimulatorAgreesOnRandomWorkflows")

// probeOutput is what the step probe captures.
var probeOutput = map[string]string{"rows": "12", "text": `a&b <c> "d" 'e' é`, "list": "x,y,,z"}

// simulatedCallees are the sub-workflows of the random workflows.
const simulatedCallees = markerDesign + `
workflow "child" {
  param "mark" {}
  param "needs" {}
  param "n" {
    type    = number
    default = 3
  }
  step "fs" "first" {
    touch { path = "${param.mark}/n-${param.n}" }
  }
  step "workflow" "nested" {
    when   = param.n > 5
    use    = design.mark
    params = { mark = "${param.mark}/nested", needs = param.needs }
  }
  step "check" "ready" {
    condition = fs::exists(param.needs)
    message   = "${param.needs} is <missing> & needed"
  }
}
`

// The operations of random fs steps, in which @ is the step's own directory.
var randomOperations = []string{
	`touch { path = "@/a" }`, `touch { path = "@/b" }`, `touch { path = "@/d/a" }`, `mkdir { path = "@/d" }`,
	`mkdir { path = "@/e/f" }`, `touch { path = "@/d" }`, `delete { path = "@/a" }`, `delete { path = "@/{b,e}" }`,
	`delete { path = "@/*/a" }`, "move {\nsource = \"@/a\"\ndestination = \"@/b\"\n}",
	"move {\nsource = \"@/[ab]\"\ndestination = \"@/e\"\n}", "move {\nsource = \"@/e\"\ndestination = \"@/g\"\n}",
	"chmod {\npath = \"@/?\"\npermissions = \"750\"\n}",
}

// bodyGenerator gives the steps of a random workflow random types and settings.
type bodyGenerator struct {
	*rand.Rand
	texts, conditions []string
}

func (g bodyGenerator) pick(choices []string) string { return choices[g.IntN(len(choices))] }

func (g bodyGenerator) assignBodies(steps []*randomStep) {
	for _, s := range steps {
		g.assignBodies(s.members)
		if s.when != "" && g.IntN(2) == 0 {
			s.when = g.pick(g.conditions)
		}
		if s.members != nil || s.kind != "fs" {
			continue
		}
		var body string
		switch choice := g.IntN(10); {
		case choice < 3:
			// The first operation makes d a directory, so that no path is below a file.
			body = `mkdir { path = "@/d" }` + "\n" + `mkdir { path = "@/e" }` + "\n"
			for range 1 + g.IntN(4) {
				body += g.pick(randomOperations) + "\n"
			}
			body += g.pick([]string{"", "retry {\nmax = 2\ninterval = 0\n}\n"})
		case choice < 5:
			s.kind = "email"
			body = fmt.Sprintf("to = [\"simulated-@UNIQUE@@example.org\"]\nsubject = \"s\"\nbody = \"${%s}|${%s}.\"\n",
				g.pick(g.texts), g.pick(g.texts))
		case choice < 6:
			s.kind = "workflow"
			body = fmt.Sprintf("use = workflow.child\nparams = { mark = \"@\", needs = \"${param.dir}%s\" }\npropagate = %t\n",
				g.pick([]string{"", "", "/fixed"}), g.IntN(2) == 0)
		default:
			continue
		}
		s.formatBody = func(mark string) string { return strings.ReplaceAll(body, `"@`, `"`+mark) }
	}
}

// newSimulatedWorkflow returns a random workflow, and the exit status of its step probe, or -1 if it has none.
func newSimulatedWorkflow(seed uint64) (w randomWorkflow, probeStatus int) {
	w, probeStatus = newRandomWorkflow(seed, seed%4 == 0), -1
	g := bodyGenerator{
		Rand: rand.New(rand.NewPCG(seed, 16)),
		texts: []string{"param.dir", "param.n / 4", "param.n * 3 - 1", `param.on ? "<yes>" : "no"`, "wf::id()", "wf::name()",
			`el::replaceAll(param.dir, "(\\w+)/", "$1&")`, `el::urlEncode("${param.dir} ~*")`, `fs::dirSize("@HOME@/input")`,
			`fs::isDir(param.dir)`},
		conditions: []string{"param.n % 3 == 1", `fs::fileSize("@HOME@/input/a") > param.n`, `fs::exists("@HOME@/in*/[ab]")`},
	}
	probeContinues := g.IntN(2) == 0
	if seed%3 == 0 {
		probeStatus = g.IntN(4) / 3
		outcome := map[bool]string{true: "step.probe.failed", false: "step.probe.ran"}[probeContinues]
		readCaptured := func(key string) string { return fmt.Sprintf(`coalesce(step.probe.captured[%q], "0")`, key) }
		for range 3 {
			g.texts = append(g.texts, readCaptured("text"), readCaptured("absent"), readCaptured("rows")+" + 1",
				`el::appendAll(`+readCaptured("list")+`, "/p", ",")`, outcome)
			g.conditions = append(g.conditions, readCaptured("rows")+" > 9", outcome)
		}
	}
	g.assignBodies(slices.Concat(w.steps, w.onFailure, w.always))
	if probeStatus >= 0 {
		probe := &randomStep{name: "probe", kind: "shell", continues: probeContinues, formatBody: func(mark string) string {
			return fmt.Sprintf("script = \"probe.sh\"\nargs = [\"%d\"]\ncapture_output = true\nqueue = \"default\"\n"+
				"prepare { mkdir = [%q] }\n", probeStatus, mark)
		}}
		w.steps = slices.Insert(w.steps, 0, probe)
	}
	return w, probeStatus
}

// newSimulatedCluster compiles the project, and returns a simulator of it with the release.
func newSimulatedCluster(p *Project) (*simulator.Cluster, *release.Release) {
	p.t.Helper()
	result := compiler.Compile(p.t.Context(), compiler.Input{Dir: p.Dir, User: p.User})
	if result.Release == nil {
		p.t.Fatal(result.Diagnostics.Errs())
	}
	return simulator.NewCluster(result.Release, result.Target), result.Release
}

func TestSimulatorAgreesOnRandomWorkflows(t *testing.T) {
	t.Parallel()
	const concurrency = 8
	script, source := "#!/bin/sh\ncat <<'END'\n", simulatedCallees
	for key, value := range probeOutput {
		script += key + "=" + strings.ReplaceAll(value, "é", `\u00e9`) + "\n"
	}
	var seeds []uint64
	for seed := range *simulatedWorkflowCount {
		w, _ := newSimulatedWorkflow(*firstModelSeed + seed)
		seeds, source = append(seeds, *firstModelSeed+seed), source+w.formatHCL()
	}
	p := NewProject(t, map[string]string{"main.hcl": source, "probe.sh": script + "END\nexit $1\n"})
	inputs := map[string]string{p.Path("input/a"): "twelve bytes", p.Path("input/b"): "", p.Path("input/c/d"): "x"}
	for name, content := range inputs {
		p.WriteHDFSFile(name, content)
	}
	p.Apply()
	cluster, deployed := newSimulatedCluster(p)
	counts := map[string]int{}
	var checks []func()
	for i := range len(seeds) + concurrency {
		if i >= concurrency {
			checks[i-concurrency]()
		}
		if i < len(seeds) {
			checks = append(checks, startComparison(p, cluster, deployed, seeds[i], inputs, counts))
		}
	}
	t.Logf("%d workflows: %v", len(seeds), counts)
	for _, name := range []string{"SUCCEEDED", "KILLED", "sub-workflow", "shell", "ERROR"} {
		if counts[name] == 0 && *firstModelSeed == 0 {
			t.Errorf("no job or action was %q", name)
		}
	}
}

// startComparison starts the workflow with a seed on the server and in the simulator. The result waits for the job,
// compares the two, and adds their statuses and action types to counts.
func startComparison(
	p *Project, cluster *simulator.Cluster, deployed *release.Release, seed uint64, inputs map[string]string,
	counts map[string]int,
) func() {
	w, probeStatus := newSimulatedWorkflow(seed)
	directory := p.Path(w.name)
	properties := map[string]string{"dir": directory, "on": "true", "n": "10"}
	initial := map[string]string{directory + "/": ""}
	maps.Copy(properties, deployed.Application(release.Address("workflow."+w.name)).Properties)
	maps.Copy(initial, inputs)
	RequireNoError(p.t, p.HDFS.MkdirAll(directory, 0o755))
	id, err := p.Oozie.Run(p.t.Context(), properties)
	RequireNoError(p.t, err)

	files, err := simulator.NewFileSystem(p.NameNode, initial)
	RequireNoError(p.t, err)
	probe := &simulator.Mock{Captured: probeOutput, AbsentKeys: []string{"absent"}}
	if probeStatus > 0 {
		const message = "[org.apache.oozie.action.hadoop.ShellMain], exit code [1]"
		probe.Error = &simulator.ActionError{Code: "1", Message: "Main Class " + message}
		if p.IsOozie4() {
			probe.Error = &simulator.ActionError{Code: "JA018", Message: "Main class " + message}
		}
	}
	simulated, err := cluster.Run(simulator.Scenario{
		Properties: properties, Files: files, FindMock: func(nodePath []string) *simulator.Mock {
			return map[bool]*simulator.Mock{true: probe}[nodePath[0] == "probe"]
		},
	})
	RequireNoError(p.t, err)
	return func() {
		job := p.WaitForWorkflow(id)
		if differences := listDifferences(p.Cluster, job, simulated, files, directory); len(differences) > 0 {
			p.t.Errorf("seed %d, job %s:\n%s", seed, id, strings.Join(differences, "\n"))
		}
		counts[string(job.Status)]++
		for _, action := range job.Actions {
			counts[action.Type]++
			counts[string(action.Status)]++
			counts["retries"] += action.UserRetries
		}
	}
}
