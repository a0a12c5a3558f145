//go:build cluster

package clustertest

import (
	"fmt"
	"testing"
)

// A real failure in a sub-workflow, and a coordinator's run, each become a test that passes.
func TestFromJobReproducesFailure(t *testing.T) {
	t.Parallel()
	const password, token = "hunter2-from-job", "t0ken-from-job"
	start := hoursAgo(1)
	p := NewProject(t, map[string]string{
		"probe.sh": "#!/bin/sh\nprintf '%s\\n' rows=5 'note=a \"b\" ${c} %{d}' api_token=" + token + "\n",
		"main.hcl": fmt.Sprintf(`
workflow "daily" {
  param "day" {}
  param "mode" { default = "full" }
  param "password" { sensitive = true }
  step "shell" "probe" {
    script         = "probe.sh"
    env            = { DB_PASSWORD = param.password }
    capture_output = true
  }
  step "fs" "stage" {
    when = step.probe.captured.rows == "5" && step.probe.captured.absent == "" && fs::exists("@HOME@/in/_READY")
    move {
      source      = "@HOME@/in/${param.day}"
      destination = "@HOME@/staged/${param.day}"
    }
  }
  step "workflow" "load" { use = workflow.load }
  step "fs" "publish" {
    touch { path = "@HOME@/published" }
  }
}
workflow "load" {
  step "shell" "copy" {
    for_each = toset(["eu"])
    command  = "false"
  }
}
workflow "gate" {
  param "hour" {}
  step "check" "ready" { condition = fs::exists("@HOME@/in/_READY") && param.hour == "never" }
}
coordinator "hourly" {
  workflow = workflow.gate
  every    = "1d"
  start    = %q
  catch_up = true
  params   = { hour = nominal_time("HH") }
}
`, start.Format(oozieTimeLayout)),
	})
	for _, name := range []string{"in/_READY", "in/monday/part-0", "staged/sunday"} {
		p.WriteHDFSFile(name, "")
	}
	p.Apply()
	id := p.Start("workflow.daily", "day=monday", "password="+password)
	runID := p.getOnlyCoordinatorJob("hourly").ID + "@1"
	p.WaitForWorkflow(id)
	p.WaitUntil("the coordinator's run to fail", func() bool {
		run, err := p.Oozie.GetCoordinatorAction(t.Context(), runID)
		return err == nil && run.Status.IsFinished()
	})

	for name, test := range map[string]struct {
		id       string
		expected []string
	}{
		"workflow": {id, []string{
			`"monday"`, `"REDACTED"`, `/in/_READY"`, `/in/monday/"`, `"a \"b\" $${c} %%{d}"`, `job.status == "KILLED"`,
			`step.load.step.copy["eu"].failed`,
		}},
		"coordinator": {runID, []string{"coordinator.hourly", start.Format(oozieTimeLayout), "step.ready.failed"}},
	} {
		result := p.requireExitStatus(0, []string{"test", "--from-job", test.id})
		AssertContains(t, result.Stdout, test.expected...)
		AssertNotContains(t, result.String(), password, token, "mode", "does not reproduce")
		p.Write("tests/"+name+".hcl", result.Stdout)
		p.RequireSuccess("fmt", "--check", "tests/"+name+".hcl")
	}
	p.RequireSuccess("test")
	// The test depends on the failure.
	p.Edit("main.hcl", `command  = "false"`, "command = \"false\"\non_error = \"continue\"")
	AssertContains(t, p.RequireFailure("test").Stdout, "SUCCEEDED")
}
