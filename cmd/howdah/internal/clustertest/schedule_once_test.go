//go:build cluster

package clustertest

import (
	"fmt"
	"io"
	"maps"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

// formatMarkingCoordinator returns a coordinator of runMarkerDesign with no input. timing is its every or cron.
func formatMarkingCoordinator(name, timing string, start time.Time) string {
	return fmt.Sprintf(`
coordinator %[1]q {
  workflow = design.mark
  %[2]s
  start    = %[3]q
  catch_up = true
  params   = { who = %[1]q, time = nominal_time("yyyyMMddHHmm") }
}
`, name, timing, start.Format(oozieTimeLayout))
}

func (p *Project) waitForFinishedJobs(name string) {
	p.t.Helper()
	p.WaitUntil("the end of the jobs of "+name, func() bool {
		return !slices.ContainsFunc(p.listCoordinatorJobs(name), func(job oozie.Coordinator) bool {
			return !job.Status.IsFinished()
		})
	})
}

func TestCronMovesWithinItsPeriod(t *testing.T) {
	t.Parallel()
	now := time.Now().UTC()
	month := time.Date(now.Year(), now.Month(), 1, 0, 0, 0, 0, time.UTC)
	const first, last = `cron = "0 0 1 * *"`, `cron = "59 23 L * *"`
	p := NewProject(t, map[string]string{
		"mark.hcl": runMarkerDesign,
		"main.hcl": formatMarkingCoordinator("later", first, month) + formatMarkingCoordinator("earlier", last, month),
	})
	p.Apply()
	p.waitForMarkers("later", month, "none")
	p.Write("main.hcl", formatMarkingCoordinator("later", last, month)+formatMarkingCoordinator("earlier", first, month))
	AssertContains(t, p.Apply("--wait"), "launches 1 past run,")
	p.waitForMarkers("earlier", month, "none")
	if successor := p.listCoordinatorJobs("later")[1]; !successor.Start.Equal(month.AddDate(0, 2, 0).Add(-time.Minute)) {
		t.Errorf("the month has had its run, and the successor starts at %s", successor.Start)
	}
}

func TestReplacementKeepsConcurrencyAndOrder(t *testing.T) {
	t.Parallel()
	p := NewProject(t, map[string]string{"main.hcl": fmt.Sprintf(`
design "ssh" "work" {
  host    = "127.0.0.1"
  command = "sleep"
  args    = ["4"]
}
coordinator "c" {
  workflow = design.work
  every    = "1h"
  start    = %q
  catch_up = true
}
`, hoursAgo(2).Format(oozieTimeLayout))})
	p.Apply()
	p.Write("bundle.hcl", `bundle "b" { coordinators = [coordinator.c] }`)
	p.Apply("--wait")
	var runs []oozie.CoordinatorAction
	p.WaitUntil("three runs", func() bool {
		runs = nil
		for _, job := range p.listCoordinatorJobs("c") {
			runs = append(runs, slices.DeleteFunc(p.getCoordinator(job.ID).Actions, func(run oozie.CoordinatorAction) bool {
				return run.Status != oozie.Succeeded
			})...)
		}
		return len(runs) == 3
	})
	for i, run := range runs[1:] {
		earlier, later := p.GetWorkflow(runs[i].WorkflowID), p.GetWorkflow(run.WorkflowID)
		if later.Started.Before(earlier.Ended.Time) || !run.Nominal.After(runs[i].Nominal.Time) {
			t.Errorf("%s for %s ended at %s, and %s for %s started at %s", runs[i].ID, runs[i].Nominal, earlier.Ended,
				run.ID, run.Nominal, later.Started)
		}
	}
}

func TestRejectionsChangeNothing(t *testing.T) {
	t.Parallel()
	start := hoursAgo(0)
	source := formatMarkingCoordinator("c", `every = "1h"`, start)
	p := NewProject(t, map[string]string{"mark.hcl": runMarkerDesign + `project "p" { lib_layout = "classic" }`,
		"main.hcl": source})
	p.Apply()
	p.waitForMarkers("c", start, "none")
	id, ledger := p.getOnlyCoordinatorJob("c").ID, p.ReadHDFSFile(p.Root+"/.howdah/ledger.json")
	requireRejection := func(expected ...string) {
		t.Helper()
		AssertContains(t, p.RequireFailure("apply", "--auto-approve").Stderr, expected...)
	}

	t.Log("a new for_each")
	p.Edit("main.hcl", "catch_up", "for_each = toset([\"eu\"])\n  catch_up")
	requireRejection("moved {", `to   = coordinator.c["eu"]`)

	t.Log("a definition that only Oozie can reject")
	p.WriteHDFSFile("datasets.xml", "<datasets/>")
	p.Write("main.hcl", strings.Replace(source, "catch_up",
		"include = [\"@HOME@/datasets.xml\"]\n  input \"in\" { dataset = \"absent\" }\n  catch_up", 1))
	p.Edit("mark.hcl", `"none"`, `"new"`)
	requireRejection("No file or job was changed", "coordinator.c")

	t.Log("another user")
	p.Write("main.hcl", strings.Replace(source, "catch_up", "concurrency = 2\n  catch_up", 1))
	p.WriteTarget(`user = "bob"`)
	AssertContains(t, p.RequireFailure("plan").Stderr, "job "+id+" belongs to", "runs as bob")
	p.WriteTarget("")

	t.Log("another root, of this target and of another")
	p.Edit("target.hcl", p.Root, p.Root+"-moved")
	requireRejection("already running as "+id, "adopt {")
	p.Edit("target.hcl", `target "test"`, `target "staging"`)
	AssertContains(t, p.RequireSuccess("plan"), "has the name of "+id)
	p.WriteTarget("")

	p.Write("main.hcl", source)
	p.Edit("mark.hcl", `"new"`, `"none"`)
	AssertContains(t, p.RequireSuccess("plan"), "No changes.")
	if p.ReadHDFSFile(p.Root+"/.howdah/ledger.json") != ledger || p.getOnlyCoordinatorJob("c").Concurrency != 1 {
		t.Error("a rejected apply changed the ledger or the job")
	}
}

func TestRestoreContinuesOnlyTheCoordinator(t *testing.T) {
	t.Parallel()
	start := hoursAgo(0)
	p := NewProject(t, map[string]string{
		"mark.hcl": runMarkerDesign, "main.hcl": formatMarkingCoordinator("c", `every = "1h"`, start),
		"bundle.hcl": `bundle "b" { coordinators = [coordinator.c] }`,
	})
	p.Apply()
	p.waitForMarkers("c", start, "none")
	for _, name := range []string{"bundle.hcl", "main.hcl"} {
		p.Write(name, "")
		p.Apply("--wait")
	}
	p.waitForFinishedJobs("c")
	AssertNotContains(t, p.RequireSuccess("trash", "restore", "coordinator.c", "--auto-approve"), "bundle.b", "catches up")
	AssertContains(t, p.RequireFailure("trash", "restore", "bundle.b", "--auto-approve").Stderr, "would run both")
	if jobs := p.listCoordinatorJobs("c"); len(jobs) != 3 || !jobs[2].Start.Equal(start.Add(time.Hour)) {
		t.Errorf("the jobs are %+v", jobs)
	}
}

func TestBackfillsAndRerunsRunTheDeployedRelease(t *testing.T) {
	t.Parallel()
	start := hoursAgo(0)
	hour := func(n int) time.Time { return start.Add(time.Duration(n) * time.Hour) }
	formatHour := func(n int) string { return hour(n).Format(oozieTimeLayout) }
	p := NewProject(t, map[string]string{
		"mark.hcl": runMarkerDesign,
		"main.hcl": formatGatedCoordinator("c", start, `description = "Keep the <controls> as they are."`),
	})
	p.Apply()
	p.openGate("c", hour(-4))
	p.RequireSuccess("backfill", "c", "--from", formatHour(-4), "--to", formatHour(-3), "--auto-approve", "--wait")
	p.waitForMarkers("c", hour(-4), "none")
	backfill := p.RunCommand("backfill", "c", "--from", formatHour(-4), "--to", formatHour(1), "--auto-approve")
	AssertContains(t, backfill.Stderr, "4 runs", "already succeeded, and run again: 1 time", "left out: 1 time")
	id := strings.TrimSpace(backfill.Stdout)
	p.waitForMarkers("c", hour(-4), "none", "none")
	p.RequireSuccess("job", "kill", id+"@2")

	p.Edit("mark.hcl", `"none"`, `"fixed"`)
	p.applyAndConverge("backfill " + id + " is updated too")
	p.openGate("c", hour(-2), "fixed")
	p.openGate("c", hour(-3))
	AssertContains(t, p.RequireSuccess("status"), formatHour(-3)+" KILLED")
	p.RequireSuccess("job", "rerun", "c", "--failed", "--wait")
	p.waitForMarkers("c", hour(-3), "fixed")
	AssertNotContains(t, p.RequireSuccess("status"), "KILLED")

	t.Log("a job that has ended, after gc has removed its release")
	ended := p.listCoordinatorJobs("c-backfill")[0].ID
	p.WaitUntil("the end of the first backfill", func() bool { return p.getCoordinator(ended).Status.IsFinished() })
	p.RequireSuccess("gc", "--keep", "1")
	p.RequireSuccess("job", "rerun", ended, "--at", formatHour(-4), "--wait")
	notes := p.listMarkers("c")[hour(-4).Format(markerTimeLayout)]
	if !slices.Equal(notes, []string{"fixed", "none", "none"}) {
		t.Errorf("the time ran with %q", notes)
	}

	p.Write("main.hcl", "")
	p.applyAndConverge("backfill " + id + " ends")
	p.openGate("c", hour(-1))
	p.openGate("c", start, "fixed")
	p.waitForFinishedJobs("c-backfill")
	if times := slices.Sorted(maps.Keys(p.listMarkers("c"))); slices.Contains(times, hour(-1).Format(markerTimeLayout)) {
		t.Errorf("a run of the backfill started after its end: %q", times)
	}
}

func TestPropertyThatAGatewayRewritesIsNotDrift(t *testing.T) {
	t.Parallel()
	p := NewProject(t, map[string]string{
		"mark.hcl": runMarkerDesign, "main.hcl": formatGatedCoordinator("c", hoursAgo(0), "concurrency = 1"),
	})
	server, err := url.Parse(p.OozieURL)
	RequireNoError(t, err)
	rewritten := strings.Replace(p.NameNode, "127.0.0.1", "localhost", 1)
	gateway := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: server.Scheme, Host: server.Host})
		if body, _ := io.ReadAll(r.In.Body); len(body) > 0 {
			text := strings.ReplaceAll(string(body), ">"+p.NameNode+"<", ">"+rewritten+"<")
			r.Out.Body, r.Out.ContentLength = io.NopCloser(strings.NewReader(text)), int64(len(text))
		}
	}})
	defer gateway.Close()
	p.Edit("target.hcl", p.OozieURL, gateway.URL+server.Path)
	p.applyAndConverge("start coordinator.c")
	p.Edit("main.hcl", "concurrency = 1", "concurrency = 2")
	p.applyAndConverge("update coordinator.c")

	job := p.getOnlyCoordinatorJob("c")
	assertEqual(t, "the job's name node", job.Conf["nameNode"], rewritten)
	job.Conf["nameNode"] = "hdfs://elsewhere:8020"
	RequireNoError(t, p.Oozie.Update(t.Context(), job.ID, job.Conf))
	p.WaitUntil("the update", func() bool { return p.getCoordinator(job.ID).Conf["nameNode"] != rewritten })
	p.applyAndConverge("drift: property nameNode was changed")
}
