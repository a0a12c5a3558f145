package testsuite_test

import (
	"strings"
	"testing"
)

const paddingWorkflow = `
workflow "w" {
  param "day" { default = "1" }
  param "pin" {
    default   = ""
    sensitive = true
  }
  step "shell" "s" {
    command = "c"
    args    = ["007", "1.10", "7", "true"]
  }
}`

func TestNumberEqualsOnlyTheTextThatItPrintsAs(t *testing.T) {
	_, results := executeSuite(t, writeProject(t, paddingWorkflow, `run "r" {
  use = workflow.w
  assert { condition = step.s.args[0] != 7 && step.s.args[1] != 1.1 && step.s.args[2] == 7 && step.s.args[3] == true }
}`))
	assertAllPass(t, results)
}

func TestValueOfAnUnknownParamDoesNotGarbleItsError(t *testing.T) {
	suite := loadSuite(t, writeProject(t, paddingWorkflow, "run \"r\" {\nuse = workflow.w\nparams = { dya = \"d\" }\n}"))
	if len(suite.Diagnostics) != 1 || !strings.Contains(suite.Diagnostics[0].Detail, `Did you mean "day"?`) {
		t.Errorf("got %v, expected a suggestion", suite.Diagnostics)
	}
}
