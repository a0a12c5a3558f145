//go:build cluster

package clustertest

import (
	"fmt"
	"testing"
	"time"
)

func TestClassicWorkflowIsRetainedForAPendingRun(t *testing.T) {
	t.Parallel()
	const kept = `
project "owed" {}
design "fs" "kept" {
  mkdir { path = "/never" }
}
`
	p := NewProject(t, map[string]string{"main.hcl": kept})
	p.Write("late.hcl", fmt.Sprintf(`
design "fs" "mark" {
  lib_layout = "classic"
  mkdir { path = %q }
}
dataset "gate" {
  uri            = %q
  every          = "1d"
  first_instance = "2020-01-01"
  done_flag      = ""
}
coordinator "late" {
  workflow = design.mark
  every    = "1d"
  start    = %q
  catch_up = true
  input "gate" { dataset = dataset.gate }
}
`, p.Path("marks/ran"), p.Path("gate"), time.Now().UTC().Add(-time.Hour).Format(oozieTimeLayout)))
	p.Apply()
	p.Write("late.hcl", "")
	AssertContains(t, p.RequireFailure("apply", "--auto-approve").Stderr, "with a run that is due", "--wait")
	p.WriteHDFSFile("gate/open", "")
	p.Apply("--wait")
	p.WaitUntil("the run's marker", func() bool { return p.Exists("marks/ran") })
	if p.Exists("apps/workflows/mark/workflow.xml") {
		t.Error("the workflow was not removed")
	}
}

func TestClassicWorkflowIsNotChangedUnderTheRunOfARemovedCoordinator(t *testing.T) {
	t.Parallel()
	start := hoursAgo(0)
	p := NewProject(t, map[string]string{
		"mark.hcl": runMarkerDesign + `project "old" { lib_layout = "classic" }`,
		"main.hcl": formatGatedCoordinator("c", start, ""),
	})
	p.Apply()
	p.Write("main.hcl", "")
	p.Apply()
	p.Edit("mark.hcl", `"none"`, `"new"`)
	AssertContains(t, p.RequireFailure("apply", "--auto-approve").Stderr, "with a run that is due")
	p.openGate("c", start)
	p.Apply("--wait")
	p.waitForMarkers("c", start, "none")
}
