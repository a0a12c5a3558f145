package simulator_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/definition"
)

// deployment is a simulated cluster with the properties that submit its workflow.w.
type deployment struct {
	*simulator.Cluster
	properties map[string]string
}

func compileSource(t testing.TB, source string) *compiler.Result {
	t.Helper()
	result := compiler.Compile(t.Context(), compiler.Input{
		Dir: "/project", User: "etl", Sources: map[string][]byte{"main.hcl": []byte(source)},
	})
	if result.Release == nil || result.Diagnostics.HasErrors() {
		t.Fatal(result.Diagnostics.Errs())
	}
	return result
}

func deployWorkflow(t testing.TB, source string, params map[string]string) deployment {
	t.Helper()
	const target = "target \"t\" {\nroot = \"hdfs://nn/apps\"\nresource_manager = \"rm:8032\"\n}\n"
	result := compileSource(t, target+source)
	properties := maps.Clone(result.Release.Application("workflow.w").Properties)
	maps.Copy(properties, params)
	return deployment{simulator.NewCluster(result.Release, result.Target), properties}
}

// runWithMocks runs the workflow with mocks by the slash-separated paths of their nodes.
func (d deployment) runWithMocks(mocks map[string]*simulator.Mock) (*simulator.Job, error) {
	return d.Run(simulator.Scenario{Properties: d.properties, FindMock: func(nodePath []string) *simulator.Mock {
		return mocks[simulator.JoinNodePath(nodePath)]
	}})
}

func TestErrorCodeDecidesRetriesAndStatus(t *testing.T) {
	d := deployWorkflow(t, `
workflow "w" {
  step "shell" "load" {
    command = "load"
    retry { max = 2 }
  }
}`, nil)
	for _, test := range []struct {
		code                       string
		failures, expectedAttempts int
		expectedStatus             simulator.Status
	}{
		{"1", 0, 1, simulator.Killed}, {"JA018", 0, 3, simulator.Killed}, {"JA018", 2, 3, simulator.Succeeded},
		{"JA017", 0, 3, simulator.Failed}, {"EJ001", 0, 1, simulator.Failed}, {"JA002", 0, 1, simulator.Suspended},
		{"JA009", 0, 4, simulator.Suspended}, {"JA009", 3, 4, simulator.Succeeded},
	} {
		mock := &simulator.Mock{Error: &simulator.ActionError{Code: test.code, Message: "m"}, Attempts: test.failures}
		job, err := d.runWithMocks(map[string]*simulator.Mock{"load": mock})
		if err != nil {
			t.Fatal(err)
		}
		if attempts := job.FindNode("load").Attempts; job.Status != test.expectedStatus || attempts != test.expectedAttempts {
			t.Errorf("%+v: the job is %s after %d attempts", test, job.Status, attempts)
		}
	}
}

const capturingWorkflow = `
workflow "child" {
  step "shell" "probe" {
    command        = "probe"
    capture_output = true
  }
  step "shell" "use" {
    command = "use"
    args    = [%s]
  }
}
workflow "w" {
  step "workflow" "child" { use = workflow.child }
}`

func TestCapturedValuesMustBeDeclared(t *testing.T) {
	const readRows, readAll = `step.probe.captured["rows"]`, `el::toJsonStr(step.probe.captured)`
	for _, test := range []struct {
		argument                string
		mock                    *simulator.Mock
		expected, expectedError string
	}{
		{argument: readRows, mock: &simulator.Mock{Captured: map[string]string{"rows": "<5&"}}, expected: "<5&"},
		{argument: readRows, mock: &simulator.Mock{AbsentKeys: []string{"rows"}}},
		{argument: readRows, expectedError: `the value "rows" that child/probe captures`},
		{argument: readRows, mock: &simulator.Mock{Captured: map[string]string{"row": "5"}}, expectedError: `"rows"`},
		{argument: readAll, expectedError: "the values that child/probe captures"},
		{argument: readAll, mock: &simulator.Mock{Captured: map[string]string{"a": "/\n"}}, expected: `{"a":"\/\n"}`},
	} {
		job, err := deployWorkflow(t, fmt.Sprintf(capturingWorkflow, test.argument), nil).
			runWithMocks(map[string]*simulator.Mock{"child/probe": test.mock})
		if _, isMissing := errors.AsType[*simulator.MissingCaptureError](err); test.expectedError != "" || err != nil {
			if !isMissing || test.expectedError == "" || !strings.Contains(err.Error(), test.expectedError) {
				t.Errorf("%+v: got the error %v", test, err)
			}
		} else if actual := job.FindNode("child").Child.FindNode("use").Body.ChildText("argument"); actual != test.expected {
			t.Errorf("%+v: got %q", test, actual)
		}
	}
}

func TestSuspendedSubWorkflowKeepsItsParentRunning(t *testing.T) {
	job, err := deployWorkflow(t, fmt.Sprintf(capturingWorkflow, `"x"`), nil).runWithMocks(map[string]*simulator.Mock{
		"child/use": {Error: &simulator.ActionError{Code: "JA004", Message: "quota"}},
	})
	if err != nil || job.Status != simulator.Running || !strings.Contains(job.Message, "SUSPENDED: quota") {
		t.Errorf("got %+v, %v", job, err)
	}
}

func TestWhatOnlyAClusterKnowsIsAnError(t *testing.T) {
	_, err := deployWorkflow(t, fmt.Sprintf(capturingWorkflow, `hadoop::conf("nn:8020", "k")`), nil).runWithMocks(nil)
	if unsupported, found := errors.AsType[*simulator.UnsupportedError](err); !found ||
		!slices.Equal(unsupported.NodePath, []string{"child", "use"}) {
		t.Errorf("got %v, expected an UnsupportedError in child/use", err)
	}
}

func TestJobSeesTheDeployedFilesAndCannotChangeThem(t *testing.T) {
	runSteps := func(steps string, mocks map[string]*simulator.Mock) (*simulator.Job, error) {
		return deployWorkflow(t, "workflow \"w\" {\n"+steps+"\n}", nil).runWithMocks(mocks)
	}
	job, err := runSteps(`step "check" "c" {
  condition = fs::isDir(wf::appPath()) && fs::fileSize("hdfs://nn:8020/apps/workflows/w/workflow.xml") > 0
}`, nil)
	if err != nil || job.Status != simulator.Succeeded {
		t.Errorf("got %+v, %v, expected the check to pass", job, err)
	}
	const call = `step "workflow" "s" { app_path = "/apps/typo" }`
	for _, steps := range []string{call, "step \"fs\" \"s\" {\nchmod {\npath = \"/apps/*\"\npermissions = \"700\"\n}\n}"} {
		if _, err := runSteps(steps, nil); !errors.As(err, new(*simulator.UnsupportedError)) {
			t.Errorf("%s: got %v, expected an UnsupportedError", steps, err)
		}
	}
	if _, err := runSteps(call, map[string]*simulator.Mock{"s": {}}); err != nil {
		t.Errorf("with a mock: %v", err)
	}
}

func TestDeletionOfAPartitionIgnoresTheOrderOfKeys(t *testing.T) {
	d := deployWorkflow(t, `workflow "w" {
  step "shell" "s" {
    command = "load"
    prepare { delete = "hcat://m:9083/db/t/b=2;a=1" }
  }
}`, nil)
	const deleted, kept = "hcat://m:9083/db/t/a=1;b=2", "hcat://m:9083/db/t/a=1;b=3"
	files, err := simulator.NewFileSystem("hdfs://nn", map[string]string{deleted: "", kept: ""})
	if err == nil {
		_, err = d.Run(simulator.Scenario{Properties: d.properties, Files: files})
	}
	if err != nil || files.Exists(deleted) || !files.Exists(kept) {
		t.Errorf("got %v and the paths %v", err, files.ListPaths())
	}
}

func TestGuardsRejectAnUnsafeValueBeforeAnythingIsDeleted(t *testing.T) {
	const path = `"/data/${step.probe.captured["day"]}"`
	for _, step := range []string{
		"step \"fs\" \"s\" {\ndelete { path = " + path + " }\n}",
		"step \"shell\" \"s\" {\ncommand = \"c\"\nprepare { delete = " + path + " }\n}",
		"step \"workflow\" \"s\" {\nuse = design.clean\nparams = { path = " + path + " }\n}",
	} {
		d := deployWorkflow(t, "design \"fs\" \"clean\" {\nparam \"path\" {}\ndelete { path = param.path }\n}\n"+
			"workflow \"w\" {\nstep \"shell\" \"probe\" {\ncommand = \"p\"\ncapture_output = true\n}\n"+step+"\n}", nil)
		for day, expected := range map[string]simulator.Status{"31": simulator.Succeeded, "": simulator.Killed, "*": simulator.Killed} {
			files, _ := simulator.NewFileSystem("hdfs://nn", map[string]string{"/data/31": ""})
			job, err := d.Run(simulator.Scenario{Properties: d.properties, Files: files, FindMock: func([]string) *simulator.Mock {
				return &simulator.Mock{Captured: map[string]string{"day": day}}
			}})
			if err != nil || job.Status != expected || files.Exists("/data/31") != (expected == simulator.Killed) {
				t.Errorf("%s with %q: got %+v, %v and the paths %v", step, day, job, err, files.ListPaths())
			}
		}
		preview, err := d.Preview(d.properties)
		if err != nil {
			t.Fatal(err)
		}
		body := preview.Nodes[1].Body
		if printed := body.ChildText("name-node") + body.ChildText("app-path"); simulator.HasUnknown(printed) {
			t.Errorf("%s: the preview shows the guard: %s", step, simulator.FormatUnknown(printed))
		}
	}
}

func TestMissingParamRejectsTheJob(t *testing.T) {
	_, err := deployWorkflow(t, "workflow \"w\" {\nparam \"day\" {}\nstep \"shell\" \"s\" {\ncommand = param.day\n}\n}", nil).
		runWithMocks(nil)
	if rejection, found := errors.AsType[*simulator.SubmitError](err); !found || rejection.Code != "E0738" {
		t.Errorf("got %v, expected E0738", err)
	}
}

func TestPreviewShowsBothBranchesOfWhatIsUnknown(t *testing.T) {
	d := deployWorkflow(t, `
workflow "w" {
  param "day" {}
  param "input" {}
  step "shell" "probe" {
    command        = "probe"
    capture_output = true
  }
  step "shell" "large" {
    when    = step.probe.captured["rows"] > 9
    command = "large"
    args    = ["n=${step.probe.captured["rows"]} & ${param.input}"]
  }
  step "shell" "never" {
    after   = [step.probe]
    when    = fs::exists("/hold") && param.day == "other"
    command = "never"
  }
  step "shell" "merged" {
    after   = [step.large, step.never]
    command = "merged"
    args    = [fs::exists("/hold") ? "held" : param.day]
  }
  step "check" "ready" {
    after     = [step.merged]
    condition = fs::exists("/ready/${param.day}")
  }
  step "shell" "publish" {
    after   = [step.ready]
    command = "publish"
  }
  on_failure {
    step "shell" "page" {
      command = "page"
      args    = ["${param.day}: ${failure.message}"]
    }
  }
}`, map[string]string{"day": "31", "input": "/in/" + simulator.MarkUnknown(`latest("<&>")`)})
	preview, err := d.Preview(d.properties)
	if err != nil {
		t.Fatal(err)
	}
	var actual []string
	for _, node := range preview.Nodes {
		if action, isAction := node.Node.(*definition.Action); isAction && action.Type() == "shell" || node.Error != nil {
			actual = append(actual, fmt.Sprintf("%s %s %q %s %v", node.Node.NodeName(), node.Reach, node.Causes,
				simulator.FormatUnknown(node.Body.ChildText("argument")), node.Error))
		}
	}
	expected := []string{
		`probe always []  <nil>`,
		`large maybe ["step.probe.captured[\"rows\"]"] n=(unknown: step.probe.captured["rows"]) & /in/(unknown: latest("<&>")) <nil>`,
		`never never []  <nil>`,
		`merged always [] (unknown: "held" or "31", depending on fs::exists("/hold")) <nil>`,
		`publish maybe ["fs::exists(\"/ready/31\")"]  <nil>`,
		`page on_failure [] 31: (unknown: the failure) <nil>`,
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("got\n%s\nexpected\n%s", strings.Join(actual, "\n"), strings.Join(expected, "\n"))
	}
}

// BenchmarkThousandRuns runs a workflow of ten steps 1,000 times in each iteration.
func BenchmarkThousandRuns(b *testing.B) {
	source := "workflow \"w\" {\nparam \"day\" {}\nstep \"shell\" \"probe\" {\ncommand = \"p\"\ncapture_output = true\n}\n"
	for i := range 3 {
		source += fmt.Sprintf(`
step "shell" "extract%d" {
  when    = step.probe.captured["rows"] > 0
  command = "extract"
  args    = ["--day", param.day, step.probe.captured["rows"]]
}
step "hive2" "load%[1]d" {
  jdbc_url = "jdbc:hive2://hive.example.org:10000/default"
  query    = "SELECT 1 FROM t WHERE day < '${param.day}'"
}
step "fs" "publish%[1]d" {
  touch { path = "/reports/${param.day}/%[1]d" }
}`, i)
	}
	d := deployWorkflow(b, source+"\n}\n", map[string]string{"day": "2027-01-31"})
	mocks := map[string]*simulator.Mock{"probe": {Captured: map[string]string{"rows": "5"}}}
	for b.Loop() {
		for range 1000 {
			if job, err := d.runWithMocks(mocks); err != nil || job.Status != simulator.Succeeded {
				b.Fatal(job, err)
			}
		}
	}
}
