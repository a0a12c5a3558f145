package testsuite_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/compiler/testsuite"
	"github.com/howdah-hcl/howdah/schema/jobconf"
)

// executeRun returns the result of a run of workflow.w, which has workflowBody, with runBody.
func executeRun(t *testing.T, workflowBody, runBody string) *testsuite.RunResult {
	t.Helper()
	source, tests := "workflow \"w\" {\n"+workflowBody+"\n}", "run \"a\" {\n use = workflow.w\n"+runBody+"\n}"
	_, results := executeSuite(t, writeProject(t, source, tests))
	return results[0]
}

const (
	capturingStep = `step "shell" "a" {
		command        = "fetch"
		capture_output = true
	}
	`
	capturingMock = `mock {
		step     = step.a
		captured = { api_token = "tok3nvalue", plain = "hunter22" }
	}
	`
)

func TestDerivedSecretIsRedacted(t *testing.T) {
	arguments := map[string]string{
		`el::replaceAll(param.pw, "e", "E")`:                         jobconf.Masked,
		`el::replaceAll(el::urlEncode("x${param.pw}"), "[+e]", "_")`: jobconf.Masked,
		`el::appendAll(param.pw, "-", "e")`:                          jobconf.Masked,
		`el::replaceAll(step.a.captured["api_token"], "3", "e")`:     jobconf.Masked,
		`param.pin * 2 + 1`:                                          jobconf.Masked,
		`"--key=${param.pw}"`:                                        "--key=" + jobconf.Masked,
		`el::replaceAll(step.a.captured["plain"], "2", "3")`:         "hunter33",
	}
	for argument, expected := range arguments {
		result := executeRun(t, capturingStep+`param "pw" { sensitive = true }
			param "pin" {
				type      = number
				sensitive = true
			}
			step "shell" "b" {
				command = "use"
				args    = [`+argument+`]
			}`, capturingMock+`params = { pw = "se cret/valu3", pin = 73519 }
			assert { condition = step.b.args == [] }`)
		if actual := result.Jobs[0].Failures[0].Operands[0].Value; actual != fmt.Sprintf("[%q]", expected) {
			t.Errorf("%s is printed as %s, expected %q", argument, actual, expected)
		}
	}
}

func TestSimulationErrorIsRedactedAndNamesTheStep(t *testing.T) {
	for _, path := range []string{
		`step.a.captured["api_token"]`, `el::replaceAll(step.a.captured["api_token"], "3", "e")`, `step.a.captured["plain"]`,
	} {
		result := executeRun(t, capturingStep+`step "shell" "login" {
				command = "login"
				args    = ["--password", step.a.captured["plain"]]
			}
			step "shell" "b" {
				command = "use"
				after   = [step.login]
				when    = fs::exists(`+path+`)
			}`, capturingMock)
		const expected = `the relative path "(sensitive)", in step.b.`
		if len(result.Diagnostics) != 1 || !strings.HasSuffix(result.Diagnostics[0].Detail, expected) {
			t.Errorf("%s: got %v, expected the suffix %s", path, result.Diagnostics, expected)
		}
	}
}

func TestOnlyLiteralsOfConditionAreRedacted(t *testing.T) {
	conditions := map[string]string{
		`step.a.captured.api_token == "z"`:                   `step.a.captured.api_token == "(sensitive)"`,
		`step.a.captured["api_token"] == "a$b%c"`:            `step.a.captured["api_token"] == "(sensitive)"`,
		`step.a.captured.api_token == 1 && "x" == "y"`:       `step.a.captured.api_token == (sensitive) && "x" == "y"`,
		`step.a.captured.api_token == step.a.captured.plain`: `step.a.captured.api_token == step.a.captured.plain`,
		`"é tok3nvalue" == step.a.command`:                   `"é (sensitive)" == step.a.command`,
		`step.a.args == ["--password", "z", "y"]`:            `step.a.args == ["--password", "(sensitive)", "y"]`,
		`step.a.env == { PASSWORD = "z" }`:                   `step.a.env == { PASSWORD = "(sensitive)" }`,
	}
	for condition, expected := range conditions {
		result := executeRun(t, capturingStep, capturingMock+"assert { condition = "+condition+" }")
		if actual := result.Jobs[0].Failures[0].Condition; actual != expected {
			t.Errorf("got %s, expected %s", actual, expected)
		}
	}
}
