package replay_test

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/replay"
	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/compiler/testsuite"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/jobs"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

const projectSource = `
target "t" {
  root             = "hdfs://nn:8020/app"
  resource_manager = "rm:8032"
}
workflow "daily" {
  param "day" {}
  step "shell" "probe" {
    command        = "probe"
    capture_output = true
    retry { max = 2 }
  }
  step "shell" "load" {
    for_each = toset(["eu", "a.b"])
    when     = step.probe.captured.rows != "" && fs::exists("/in/*/_READY") && fs::dirSize("/in/data") > 0
    command  = "load"
  }
  step "fs" "share" {
    when = fs::isDir("/in/data")
    chgrp {
      path  = "/in/eu"
      group = "etl"
    }
  }
  step "workflow" "publish" { use = workflow.publish }
  on_failure {
    step "shell" "page" { command = "page" }
  }
}
workflow "publish" {
  step "check" "unlocked" { condition = !fs::exists("/lock") }
  step "fs" "swap" {
    move {
      source      = "/staged/a"
      destination = "/live/a"
    }
    chmod {
      path        = "/live/a"
      permissions = "750"
    }
    move {
      source      = "/staged/b"
      destination = "/live/b"
    }
  }
  step "shell" "notify" { command = "notify" }
}
dataset "events" {
  uri            = "/events/${instance.year}${instance.month}${instance.day}"
  every          = "1d"
  first_instance = "2026-01-01"
}
coordinator "plain" {
  workflow = workflow.daily
  every    = "1d"
  start    = "2027-01-01"
  catch_up = true
  params   = { day = nominal_time("dd") }
}
coordinator "latest" {
  workflow = workflow.daily
  every    = "1d"
  start    = "2027-01-01"
  catch_up = true
  input "events" {
    dataset = dataset.events
    at      = coord::latest(0)
  }
  params = { day = input.events }
}
`

type project struct {
	*compiler.Result
	input compiler.Input
}

func writeFile(t *testing.T, name, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func compileProject(t *testing.T) project {
	t.Helper()
	return compileSource(t, projectSource)
}

// compileWorkflow compiles a project whose workflow.daily has body.
func compileWorkflow(t *testing.T, body string) project {
	t.Helper()
	target, _, _ := strings.Cut(projectSource, "workflow ")
	return compileSource(t, target+"workflow \"daily\" {\n"+body+"\n}\n")
}

func compileSource(t *testing.T, source string) project {
	t.Helper()
	input := compiler.Input{Dir: t.TempDir(), User: "etl"}
	writeFile(t, filepath.Join(input.Dir, "main.hcl"), source)
	result := compiler.Compile(t.Context(), input)
	if result.Diagnostics.HasErrors() {
		t.Fatal(result.Diagnostics.Errs())
	}
	return project{result, input}
}

// record simulates workflow.daily in place of a server.
func (p project) record(t *testing.T, files map[string]string, mocks map[string]*simulator.Mock) *jobs.Recording {
	t.Helper()
	fileSystem, err := simulator.NewFileSystem(p.Target.NameNode, files)
	if err != nil {
		t.Fatal(err)
	}
	properties := map[string]string{"day": "monday"}
	for key, value := range p.Release.Application("workflow.daily").Properties {
		properties[key] = value
	}
	job, err := simulator.NewCluster(p.Release, p.Target).Run(simulator.Scenario{
		Properties: properties, Files: fileSystem,
		FindMock: func(nodePath []string) *simulator.Mock { return mocks[nodePath[len(nodePath)-1]] },
	})
	if err != nil {
		t.Fatal(err)
	}
	return &jobs.Recording{JobTree: convertJob(job)}
}

func convertJob(job *simulator.Job) *jobs.JobTree {
	tree := &jobs.JobTree{
		Job:      &jobs.Job{Properties: job.Properties},
		Children: map[string]*jobs.JobTree{}, LastErrors: map[string]*jobs.Failure{},
	}
	tree.ID, tree.Address, tree.Status = job.ID, job.Application.Address, oozie.Status(job.Status)
	for _, run := range job.Nodes {
		name := run.Node.NodeName()
		step := jobs.Step{
			Node: name, Name: name, Control: true, Status: oozie.Status(run.Status), Transition: run.Transition,
			Retries: max(run.Attempts-1, 0), Captured: run.Captured,
		}
		if i := slices.IndexFunc(job.Application.Nodes, func(n release.Node) bool { return n.Name == name }); i >= 0 {
			step.Name, step.Control = job.Application.Nodes[i].Step, false
		}
		tree.Steps, tree.LastErrors[name] = append(tree.Steps, step), &jobs.Failure{}
		if run.Error != nil {
			tree.LastErrors[name] = &jobs.Failure{Code: oozie.Code(run.Error.Code), Message: run.Error.Message}
		}
		if run.Child != nil {
			tree.Children[name] = convertJob(run.Child)
		}
	}
	return tree
}

// requirePassingTest returns the test of recording, which must pass with extraCondition.
func (p project) requirePassingTest(t *testing.T, recording *jobs.Recording, extraCondition string) string {
	t.Helper()
	test, err := replay.BuildTest(p.Release, p.Target, recording)
	if err != nil || test.Difference != "" || string(hclwrite.Format([]byte(test.HCL))) != test.HCL {
		t.Fatalf("got %+v, %v", test, err)
	}
	source := strings.TrimSuffix(test.HCL, "}\n") + "assert { condition = " + extraCondition + " }\n}\n"
	writeFile(t, filepath.Join(p.input.Dir, "tests", "job.hcl"), source)
	suite := testsuite.Load(t.Context(), p.input, compiler.Compile(t.Context(), p.input), nil)
	if suite.Diagnostics.HasErrors() {
		t.Fatalf("%v in:\n%s", suite.Diagnostics.Errs(), source)
	}
	results, err := suite.Execute(t.Context())
	if err != nil || results[0].GetStatus() != testsuite.Passed {
		t.Fatalf("got %+v, %v for:\n%s", results[0], err, source)
	}
	return test.HCL
}

func TestGeneratedTestsPass(t *testing.T) {
	t.Parallel()
	p, random := compileProject(t), rand.New(rand.NewPCG(16, 3))
	pieces := []string{"$", "%", "{", "}", `"`, `\`, "\n", "\x1b", "é", "a", " ", "#"}
	generateText := func() (text string) {
		for range 1 + random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	statuses := map[oozie.Status]int{}
	for range 60 {
		files := map[string]string{}
		for _, name := range []string{"/in/eu/_READY", "/in/data/part", "/staged/a", "/staged/b", "/live/c"} {
			if random.IntN(6) > 0 {
				files[name] = "content"
			}
		}
		if random.IntN(6) == 0 {
			files["/lock"] = ""
		}
		probe := &simulator.Mock{Captured: map[string]string{generateText(): generateText(), "for": "1"}}
		if random.IntN(4) == 0 {
			probe.AbsentKeys = []string{"rows"}
		} else {
			probe.Captured["rows"] = "5"
		}
		condition := "step.probe.attempts == 1"
		if random.IntN(3) == 0 {
			probe.Error, probe.Attempts, condition = &simulator.ActionError{Code: "JA018"}, 2, "step.probe.attempts == 3"
		}
		mocks := map[string]*simulator.Mock{"probe": probe}
		for _, name := range []string{"load-eu", "notify", "page"} {
			if random.IntN(4) == 0 {
				mocks[name] = &simulator.Mock{Error: &simulator.ActionError{Code: "1", Message: generateText()}}
			}
		}
		recording := p.record(t, files, mocks)
		statuses[recording.Status]++
		for _, step := range recording.Steps {
			if !step.Control {
				condition += " && step." + step.Name + ".ran"
			}
		}
		p.requirePassingTest(t, recording, condition)
	}
	if statuses[oozie.Succeeded] < 5 || statuses[oozie.Killed] < 5 {
		t.Errorf("the statuses are %v, expected at least 5 of each", statuses)
	}
}

func TestCoordinatorIsUsedUnlessItsInputsDependOnFiles(t *testing.T) {
	t.Parallel()
	p := compileProject(t)
	for address, expected := range map[release.Address]string{
		"coordinator.plain": `"2027-01-10T00:00Z"`, "coordinator.latest": `{ day = "monday" }`,
	} {
		recording := p.record(t, nil, map[string]*simulator.Mock{"probe": {AbsentKeys: []string{"rows"}}})
		recording.Instance = &release.Identity{Address: address}
		recording.NominalTime = time.Date(2027, time.January, 10, 0, 0, 0, 0, time.UTC)
		if source := p.requirePassingTest(t, recording, "step.page.ran"); !strings.Contains(source, expected) {
			t.Errorf("expected %s in:\n%s", expected, source)
		}
	}
}

func TestDifferenceIsReported(t *testing.T) {
	t.Parallel()
	p := compileProject(t)
	recording := p.record(t, nil, map[string]*simulator.Mock{"probe": {AbsentKeys: []string{"rows"}}})
	// A user killed the job during its first step.
	recording.Steps = []jobs.Step{{Node: "probe", Name: "probe", Status: oozie.Killed}}
	recording.Children, recording.Status = nil, oozie.Failed
	test, err := replay.BuildTest(p.Release, p.Target, recording)
	if err != nil || !strings.Contains(test.Difference, "is FAILED, and the simulation ends as KILLED") {
		t.Errorf("got %+v, %v", test, err)
	}
	recording.Address = ""
	if _, err := replay.BuildTest(p.Release, p.Target, recording); err == nil {
		t.Error("a job of another project gave no error")
	}
}

func TestFilesAreInferredWithTheClockOfTheTest(t *testing.T) {
	t.Parallel()
	p := compileWorkflow(t,
		`step "check" "ready" { condition = fs::exists("/in/${el::replaceAll(el::timestamp(), "T.*", "")}") }`)
	recording := p.record(t, map[string]string{"/in/0001-01-01": ""}, nil)
	recording.Started = time.Date(2027, time.January, 10, 0, 0, 0, 0, time.UTC)
	if source := p.requirePassingTest(t, recording, "!step.ready.failed"); !strings.Contains(source, "/in/2030-01-01") {
		t.Errorf("expected a file of 2030 in:\n%s", source)
	}
}

func formatShellSteps(names ...string) (source string) {
	for _, name := range names {
		source += "step \"shell\" \"" + name + "\" { command = \"run\" }\n"
	}
	return source
}

func TestRouteDifferenceIsReported(t *testing.T) {
	t.Parallel()
	recording := compileWorkflow(t, formatShellSteps("a", "b", "c")).record(t, nil, nil)
	for steps, expected := range map[string]string{
		"a b added c": "the simulation reaches the node added,",
		"a renamed c": "the simulation reaches the node renamed,",
		"a c":         "reached the node b, and the simulation does not",
	} {
		p := compileWorkflow(t, formatShellSteps(strings.Fields(steps)...))
		test, err := replay.BuildTest(p.Release, p.Target, recording)
		if err != nil || !strings.Contains(test.Difference, expected) {
			t.Errorf("%s: got %q, %v, expected %q", steps, test.Difference, err, expected)
		}
	}
}

func TestInterruptedBranchIsNoDifference(t *testing.T) {
	t.Parallel()
	p := compileWorkflow(t, "fail_fast = true\ngroup \"left\" {\nafter = []\n"+formatShellSteps("a1", "a2", "a3")+
		"}\ngroup \"right\" {\nafter = []\n"+formatShellSteps("b1", "b2", "b3", "b4", "b5", "b6")+"}")
	mocks := map[string]*simulator.Mock{"a3": {Error: &simulator.ActionError{Code: "1"}}}
	isRight := func(step jobs.Step) bool { return len(step.Node) == 2 && step.Node[0] == 'b' }

	slower := p.record(t, nil, mocks)
	slower.Steps = append(slices.DeleteFunc(slower.Steps, isRight), jobs.Step{Node: "b1", Name: "b1", Status: oozie.Killed})
	p.requirePassingTest(t, slower, "step.b2.ran")

	faster, complete := p.record(t, nil, mocks), p.record(t, nil, nil)
	faster.Steps = append(slices.DeleteFunc(faster.Steps, isRight),
		slices.DeleteFunc(complete.Steps, func(step jobs.Step) bool { return !isRight(step) })...)
	maps.Copy(complete.LastErrors, faster.LastErrors)
	faster.LastErrors = complete.LastErrors
	p.requirePassingTest(t, faster, "!step.b6.ran")
}

func TestDerivedErrorIsNotMocked(t *testing.T) {
	t.Parallel()
	p := compileWorkflow(t, `
param "day" {}
step "fs" "swap" {
  move {
    source      = "/staged"
    destination = "hdfs://${param.day}/live"
  }
}`)
	recording := p.record(t, map[string]string{"/staged": ""}, nil)
	if code := recording.LastErrors["swap"].Code; code != "FS007" {
		t.Fatalf("the job has the code %q, expected FS007", code)
	}
	if source := p.requirePassingTest(t, recording, "step.swap.failed"); strings.Contains(source, "mock") {
		t.Errorf("expected no mock in:\n%s", source)
	}
	recording.LastErrors["swap"].Code = "FS014"
	if source := p.requirePassingTest(t, recording, "step.swap.failed"); !strings.Contains(source, `"FS014"`) {
		t.Errorf("expected a mock of FS014 in:\n%s", source)
	}
}
