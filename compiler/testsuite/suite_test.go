package testsuite_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/compiler/testsuite"
)

func TestProjectPassesItsTests(t *testing.T) {
	directory, err := filepath.Abs("testdata/project")
	if err != nil {
		t.Fatal(err)
	}
	input := compiler.Input{Dir: directory, User: "tester"}
	suite, results := executeSuite(t, input)
	assertAllPass(t, results)

	var failingSteps []string
	index := slices.IndexFunc(results, func(r *testsuite.RunResult) bool { return r.Name == "every_failure_cleans_up" })
	for _, job := range results[index].Jobs {
		failingSteps = append(failingSteps, job.FailingStep)
	}
	expectedSteps := []string{
		"step.child", `step.copy["apac"]["a[0]"]`, `step.copy["apac"]["b"]`, `step.copy["eu"]["a[0]"]`,
		`step.copy["eu"]["b"]`, "step.audit",
	}
	if !slices.Equal(failingSteps, expectedSteps) {
		t.Errorf("fail_each_step failed %q, expected %q", failingSteps, expectedSteps)
	}

	var unreached []string
	for _, item := range suite.MeasureCoverage(results).Unreached {
		unreached = append(unreached, fmt.Sprint(item.Application, " ", item.Address, " ", item.Branch))
	}
	expectedItems := []string{
		"workflow.explicit decision.route case 1", "workflow.explicit decision.route default",
		`module.reports["sales"].design.report["pdf"] step.report `,
	}
	if !slices.Equal(unreached, expectedItems) {
		t.Errorf("no run reached %q, expected %q", unreached, expectedItems)
	}

	if _, repeated := executeSuite(t, input); encodeJSON(t, repeated) != encodeJSON(t, results) {
		t.Error("the results of two executions differ")
	}
}

const echoDesign = `
design "shell" "echo" {
  command = "echo"
  args    = ["1", "b"]
  env     = { A = "1" }
}`

func TestEqualityComparesContents(t *testing.T) {
	conditions := map[string]testsuite.Status{
		`step.echo.args == ["1", "b"]`:        testsuite.Passed,
		`step.echo.args == [1, "b"]`:          testsuite.Passed,
		`step.echo.args == toset(["b", "1"])`: testsuite.Passed,
		`[step.echo.env] == [{ A = 1 }]`:      testsuite.Passed,
		`step.echo.files == []`:               testsuite.Passed,
		`step.echo.queue == null`:             testsuite.Passed,
		`step.echo.args == ["b", "1"]`:        testsuite.Failed,
		`step.echo.args == ["1"]`:             testsuite.Failed,
		`step.echo.args == ["01", "b"]`:       testsuite.Failed,
		`step.echo.args == toset(["b"])`:      testsuite.Failed,
		`step.echo.args != ["1", "b"]`:        testsuite.Failed,
		`step.echo.args == null`:              testsuite.Failed,
		`step.echo.env == {}`:                 testsuite.Failed,
		`step.echo.env == { A = 1, B = "" }`:  testsuite.Failed,
		`step.echo.args[1] == 0`:              testsuite.Failed,
		`step.echo.args[1] == false`:          testsuite.Failed,
		`step.echo.args[2] != "x"`:            testsuite.Failed,
		`true ? null : true`:                  testsuite.Failed,
	}
	for condition, expected := range conditions {
		tests := fmt.Sprintf("run \"a\" {\n use = design.echo\n assert { condition = %s }\n}", condition)
		if _, results := executeSuite(t, writeProject(t, echoDesign, tests)); results[0].GetStatus() != expected {
			t.Errorf("%s is %s, expected %s", condition, results[0].GetStatus(), expected)
		}
	}
}

func TestUnexpectedStatusFailsTheRun(t *testing.T) {
	const suspension, failure = `mock {
		step = step.echo
		error = { code = "JA002" }
	}
	`, `mock {
		step = step.echo
		error = {}
	}
	`
	bodies := map[string]testsuite.Status{
		suspension + "assert { condition = !step.echo.failed }":         testsuite.Failed,
		suspension + `assert { condition = job.status == "SUSPENDED" }`: testsuite.Passed,
		failure: testsuite.Passed,
		suspension + "fail_each_step = true\n" + `assert { condition = job.status == "KILLED" }`: testsuite.Failed,
	}
	for body, expected := range bodies {
		tests := "run \"a\" {\n use = design.echo\n" + body + "\n}"
		if _, results := executeSuite(t, writeProject(t, echoDesign, tests)); results[0].GetStatus() != expected {
			t.Errorf("the run is %s, expected %s:\n%s", results[0].GetStatus(), expected, body)
		}
	}
}

func TestRunProvidesRequiredVariable(t *testing.T) {
	const source = "variable \"text\" {}\ndesign \"shell\" \"echo\" { command = var.text }"
	const tests = `run "a" {
		use       = design.echo
		variables = { text = "date" }
		assert { condition = step.echo.command == var.text }
	}`
	_, results := executeSuite(t, writeProject(t, source, tests))
	assertAllPass(t, results)

	suite := loadSuite(t, writeProject(t, source, tests+"\nrun \"b\" { use = design.echo }"))
	if len(suite.Diagnostics) != 1 || !strings.Contains(suite.Diagnostics[0].Detail, `Nothing sets "text"`) {
		t.Errorf("got %v, expected only the missing variable", suite.Diagnostics.Errs())
	}
}

func TestByteOrderMarkAndCRLFAreAccepted(t *testing.T) {
	const tests = "\ufeffrun \"a\" {\r\n use = design.echo\r\n assert { condition = step.echo.args[0] == 2 }\r\n}\r\n"
	_, results := executeSuite(t, writeProject(t, echoDesign, tests))
	failures := results[0].Jobs[0].Failures
	if len(failures) != 1 || failures[0].Condition != "step.echo.args[0] == 2" || failures[0].Location.Line != 3 {
		t.Errorf("got %+v", failures)
	}
}

func TestKilledJobRequiresCauseOrAssertion(t *testing.T) {
	const workflow = capturingStep + `param "rows" { default = 1 }
	step "check" "has_rows" {
		after     = [step.a]
		condition = param.rows > 0
	}
	step "fs" "move" {
		after = [step.has_rows]
		move {
			source      = "/in/missing"
			destination = "/out/x"
		}
	}`
	const ran, failEachStep = "assert { condition = step.a.ran }\n", "fail_each_step = true\n"
	formatMock := func(setting string) string { return "mock {\n step = step.a\n" + setting + "\n}\n" }
	bodies := map[string]testsuite.Status{
		ran: testsuite.Failed,
		ran + formatMock(`error = { code = "JA009", attempts = 1 }`):                                   testsuite.Failed,
		formatMock("captured = { failed = 1 }") + "assert { condition = step.a.captured.failed == 1 }": testsuite.Failed,
		ran + formatMock("error = {}"):                                      testsuite.Passed,
		ran + "params = { rows = 0 }":                                       testsuite.Passed,
		"params = { rows = 0 }":                                             testsuite.Failed,
		`assert { condition = job.status == "KILLED" }`:                     testsuite.Passed,
		`assert { condition = job.message != "" }`:                          testsuite.Passed,
		"assert { condition = step.move.failed }":                           testsuite.Passed,
		"assert { condition = anytrue([for s in [step.move] : s.failed]) }": testsuite.Passed,
		"assert { condition = anytrue([step.move][*].failed) }":             testsuite.Passed,
		failEachStep + `assert { condition = job.status == "KILLED" }`:      testsuite.Failed,
		failEachStep + ran + "params = { rows = 0 }":                        testsuite.Failed,
		failEachStep + ran + formatMock("error = {}"):                       testsuite.Passed,
	}
	for body, expected := range bodies {
		if actual := executeRun(t, workflow, body).GetStatus(); actual != expected {
			t.Errorf("the run is %s, expected %s:\n%s", actual, expected, body)
		}
	}
}
