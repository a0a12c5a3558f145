//go:build cluster

package clustertest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

// Jobs that a user, a parent workflow and a bundle's member started all rerun the deployed workflow and defaults.
func TestWorkflowRerunRunsTheDeployedRelease(t *testing.T) {
	t.Parallel()
	start := hoursAgo(1)
	p := NewProject(t, map[string]string{"main.hcl": fmt.Sprintf(`
locals { version = "old" }
workflow "w" {
  param "by" {}
  param "note" { default = local.version }
  param "fixed" { default = local.version }
  step "check" "ready" { condition = fs::exists("@HOME@/ready") }
  step "fs" "write" {
    touch { path = "@HOME@/out/${param.by}_${local.version}_${param.note}_${param.fixed}" }
  }
}
workflow "parent" {
  step "workflow" "call" {
    use    = workflow.w
    params = { by = "parent", fixed = "old" }
  }
}
coordinator "c" {
  param "region" {}
  workflow = workflow.w
  every    = "1d"
  start    = %q
  catch_up = true
  params   = { by = "${param.region}-${nominal_time("HHmm")}", fixed = "passed-${local.version}" }
}
bundle "b" {
  member "eu" {
    use    = coordinator.c
    params = { region = "eu" }
  }
}
`, start.Format(oozieTimeLayout))})
	p.Apply()
	direct := p.WaitForWorkflow(p.Start("workflow.w", "by=user", "fixed=old"))
	parent := p.WaitForWorkflow(p.Start("workflow.parent"))
	call := slices.IndexFunc(parent.Actions, func(action oozie.Action) bool { return action.Name == "call" })
	runID := p.getOnlyCoordinatorJob("eu").ID + "@1"
	p.WaitUntil("the coordinator's run to fail", func() bool {
		run, err := p.Oozie.GetCoordinatorAction(t.Context(), runID)
		return err == nil && run.Status.IsFinished()
	})

	p.Edit("main.hcl", `version = "old"`, `version = "new"`)
	p.Apply()
	p.WriteHDFSFile("ready", "")
	for _, id := range []string{direct.ID, parent.Actions[call].ExternalID, runID} {
		p.RequireSuccess("job", "rerun", id, "--wait")
	}
	expected := []string{"eu-" + start.Format("1504") + "_new_new_passed-new", "parent_new_new_old", "user_new_new_old"}
	if actual := slices.Sorted(slices.Values(p.ListHDFSDir("out"))); !slices.Equal(actual, expected) {
		t.Errorf("the reruns wrote %q, expected %q", actual, expected)
	}
}
