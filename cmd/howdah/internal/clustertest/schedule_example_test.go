//go:build cluster

package clustertest

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

func TestLogParserRunsAtItsInterval(t *testing.T) {
	t.Parallel()
	p := NewExample(t, "log-parser")
	start := time.Now().UTC().Add(-90 * time.Minute).Truncate(time.Minute)
	p.Env = []string{"HOWDAH_VAR_logs=" + p.Path("logs"), "HOWDAH_VAR_start=" + start.Format(oozieTimeLayout),
		"HOWDAH_VAR_catch_up=true"}
	dirs := map[string]string{"first": start.Add(-time.Hour).Format("logs/2006-01-02T15"),
		"second": start.Format("logs/2006-01-02T15")}
	for message, dir := range dirs {
		p.WriteHDFSFile(dir+"/app.log", "02 Jan,10:00:00 org.example.Server - "+message+"\n")
		p.WriteHDFSFile(dir+"/_SUCCESS", "")
	}
	p.applyAndConverge("start coordinator.hourly", "launches 2 past runs")
	p.WaitUntil("both runs", func() bool {
		runs := p.getOnlyCoordinatorJob("hourly").Actions
		return len(runs) == 2 && runs[0].Status.IsFinished() && runs[1].Status.IsFinished()
	})
	for message, dir := range dirs {
		AssertContains(t, p.ReadOutputParts(dir+"/events"), message)
	}
	AssertContains(t, p.RequireSuccess("status", "hourly"), start.Add(time.Hour).Format(oozieTimeLayout)+" SUCCEEDED",
		start.Add(2*time.Hour).Format(oozieTimeLayout))
}

// TestWholeProjectIsAccepted compiles a project with every kind of block, and submits each of its documents.
func TestWholeProjectIsAccepted(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile("testdata/analytics/main.hcl")
	RequireNoError(t, err)
	p := NewProject(t, map[string]string{"main.hcl": string(source), "target/wordcount.jar": "jar",
		"scripts/probe.sh": "echo rows=1\n", "sql/load.hql": "SELECT 1;\n"})
	p.RequireSuccess("validate", "--target", "prod")
	p.applyAndConverge("start coordinator.nightly")
	job := p.getOnlyCoordinatorJob("nightly")
	if job.Status.IsFinished() || job.BundleID == "" || job.TimeZone != "Europe/Berlin" {
		t.Errorf("the job is %+v", job)
	}
	for dir, params := range map[string][]string{"daily": {"day", "clicks"}, "wordcount": {"input"}} {
		properties := map[string]string{"oozie.wf.application.path": p.URI(p.Root + "/workflows/" + dir)}
		for _, name := range params {
			properties[name] = "/x"
		}
		id, err := p.Oozie.Submit(t.Context(), properties)
		RequireNoError(t, err)
		if workflow := p.GetWorkflow(id); workflow.Status != oozie.Prep || !strings.HasSuffix(workflow.Name, dir) {
			t.Errorf("the workflow is %+v", workflow)
		}
	}
}
