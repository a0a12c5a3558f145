//go:build cluster

package clustertest

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

// TestApplyKilledAtEachChange kills apply when Oozie responds to its first mutating request, then its second, and so
// on, until an apply completes.
func TestApplyKilledAtEachChange(t *testing.T) {
	t.Parallel()
	start := hoursAgo(2)
	hour := func(n int) time.Time { return start.Add(time.Duration(n) * time.Hour) }
	p := NewProject(t, map[string]string{
		"mark.hcl": runMarkerDesign,
		"main.hcl": formatGatedCoordinator("updated", start, "") + formatGatedCoordinator("member", start,
			"") + `bundle "b" { coordinators = [coordinator.member] }`,
		"more.hcl": formatGatedCoordinator("replaced", start, ""),
	})
	var mutex sync.Mutex
	var processToKill *os.Process
	changesLeft := 0
	server, err := url.Parse(p.OozieURL)
	RequireNoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: server.Scheme, Host: server.Host})
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	proxy.ModifyResponse = func(response *http.Response) error {
		mutex.Lock()
		defer mutex.Unlock()
		if request := response.Request; processToKill != nil && request.Method != http.MethodGet &&
			!strings.Contains(request.URL.RawQuery, "dryrun=true") &&
			request.URL.Query().Get("action") != "dryrun" {
			changesLeft--
			if changesLeft == 0 {
				return processToKill.Kill()
			}
		}
		return nil
	}
	proxyServer := httptest.NewServer(proxy)
	defer proxyServer.Close()
	p.Edit("target.hcl", p.OozieURL, proxyServer.URL+server.Path)
	p.Apply()
	for _, name := range []string{"updated", "member", "replaced"} {
		p.openGate(name, hour(1), "none")
	}

	p.Edit("mark.hcl", `"none"`, `"new"`)
	p.Edit("more.hcl", "catch_up = true", `timezone = "GMT"`)
	p.Edit("main.hcl", "[coordinator.member]", "[coordinator.member, coordinator.added]")
	p.Write("added.hcl", formatGatedCoordinator("added", start, "")+formatGatedCoordinator("started", start, ""))
	kills, afterKill := 0, false
	for ; ; kills++ {
		apply := p.Command("apply", "--auto-approve", "--allow-running")
		var output strings.Builder
		apply.Stdout, apply.Stderr = &output, &output
		mutex.Lock()
		RequireNoError(t, apply.Start())
		processToKill, changesLeft = apply.Process, kills+1
		mutex.Unlock()
		if apply.Wait() == nil {
			break
		}
		// A request of the previous apply may take effect late and make this one fail, but not the next.
		if killed := !apply.ProcessState.Exited(); killed {
			p.RequireSuccess("unlock", "--force")
			afterKill = true
		} else if afterKill {
			afterKill = false
		} else {
			t.Fatalf("after %d kills, apply failed:\n%s", kills, &output)
		}
	}
	t.Logf("killed %d applies", kills)
	if kills < 4 {
		t.Error("too few applies were killed")
	}
	AssertContains(t, p.RequireSuccess("plan"), "No changes.")
	for name, middle := range map[string]string{"updated": "none", "member": "none", "replaced": "none", "added": "new",
		"started": "new"} {
		for n := range 3 {
			p.openGate(name, hour(n))
		}
		for n, note := range []string{"new", middle, "new"} {
			p.waitForMarkers(name, hour(n), note)
		}
		// However often it was replaced, exactly one job covers the next nominal time.
		jobs := p.listCoordinatorJobs(name)
		if due := slices.DeleteFunc(jobs, func(job oozie.Coordinator) bool {
			return job.Start.After(hour(3)) || !job.End.After(hour(3))
		}); len(due) != 1 {
			t.Errorf("%s has %d jobs for its next time", name, len(due))
		}
	}
}

// TestJobsThatHaveNotStarted changes jobs in the states that Oozie treats specially: before their start, paused, and
// skipping late runs.
func TestJobsThatHaveNotStarted(t *testing.T) {
	t.Parallel()
	start, soon := hoursAgo(0), time.Now().UTC().AddDate(0, 0, 2)
	p := NewProject(t, map[string]string{
		"mark.hcl": runMarkerDesign,
		"main.hcl": formatGatedCoordinator("future", soon, "paused = false") + formatGatedCoordinator("idle", start,
			"paused = false"),
		"last.hcl": formatGatedCoordinator("last", start, `execution = "LAST_ONLY"`),
	})
	p.applyAndConverge("start coordinator.future")
	p.WaitUntil("a waiting run", func() bool { return len(p.getOnlyCoordinatorJob("last").Actions) > 0 })
	p.Edit("mark.hcl", `"none"`, `"new"`)
	p.applyAndConverge("update coordinator.future")
	p.openGate("last", start, "new")
	for _, edit := range [][3]string{
		{"paused = false", "paused = true", "pause"}, {"paused = true", "paused = false", "resume"},
		{"paused = false", "paused = false\n  timezone = \"GMT\"", "replace"},
		{"paused = false", "paused = true", "pause"},
	} {
		p.Edit("main.hcl", edit[0], edit[1])
		p.applyAndConverge(edit[2] + " coordinator.idle")
	}
	p.Write("main.hcl", "")
	p.applyAndConverge("stop coordinator.future", "stop coordinator.idle")
	p.openGate("idle", start)
	for _, name := range []string{"future", "idle"} {
		p.waitForFinishedJobs(name)
	}
	// The replacement took over the waiting run, and was paused before the stop. So the time is still due.
	p.Write("main.hcl", formatGatedCoordinator("idle", start, ""))
	p.applyAndConverge("launches 1 past run,")
	p.waitForMarkers("idle", start, "new")
}

// TestClassicBundleChangedExternally also checks that a new required param reaches waiting runs whose workflow is not
// pinned.
func TestClassicBundleChangedExternally(t *testing.T) {
	t.Parallel()
	start := hoursAgo(3)
	hour := func(n int) time.Time { return start.Add(time.Duration(n) * time.Hour) }
	p := NewProject(t, map[string]string{
		"mark.hcl": runMarkerDesign + `project "old" { lib_layout = "classic" }`,
		"main.hcl": formatGatedCoordinator("c", start, "") + `bundle "b" { coordinators = [coordinator.c] }`,
	})
	p.applyAndConverge("start coordinator.c")
	bundle := p.getOnlyCoordinatorJob("c").BundleID
	p.openGate("c", hour(2), "none")
	p.WaitUntil("the end of the run", func() bool {
		return p.getOnlyCoordinatorJob("c").Actions[2].Status == oozie.Succeeded
	})
	RequireNoError(t, p.Oozie.Suspend(t.Context(), bundle))
	p.WaitUntil("the suspension", func() bool { return p.getOnlyCoordinatorJob("c").Status.IsSuspended() })
	p.Edit("mark.hcl", `param "note" { default = "none" }`, `param "note" {}`)
	p.Edit("main.hcl", "params = {", `params = { note = "given",`)
	p.applyAndConverge("is SUSPENDED", "resume coordinator.c")
	p.openGate("c", hour(1), "given")

	p.WaitUntil("the end of the runs", func() bool {
		runs := p.getOnlyCoordinatorJob("c").Actions
		return runs[1].Status == oozie.Succeeded && runs[2].Status == oozie.Succeeded
	})
	RequireNoError(t, p.Oozie.Kill(t.Context(), bundle))
	p.WaitUntil("the kill", func() bool { return p.getOnlyCoordinatorJob("c").Status == oozie.Killed })
	p.applyAndConverge("is KILLED", "launches 2 past runs,")
	AssertNotContains(t, p.RequireSuccess("status"), "KILLED")
	if rerun := p.RequireSuccess("job", "rerun", "c", "--failed"); rerun != "" {
		t.Errorf("expected no rerun of the runs that the new jobs have:\n%s", rerun)
	}
	p.openGate("c", hour(3), "given")
	p.openGate("c", hour(0), "given")
	AssertContains(t, p.RequireSuccess("plan"), "No changes.")
	if markers := p.ListHDFSDir("marks/c"); len(markers) != 4 {
		t.Errorf("the runs were %v", markers)
	}

	p.Edit("main.hcl", "catch_up = true", "shared = false")
	p.applyAndConverge("shared becomes false")
	copies, err := p.HDFS.ReadDir(p.Root + "/.howdah/ledger.d")
	RequireNoError(t, err)
	if len(copies) != 5 || slices.ContainsFunc(copies, func(info os.FileInfo) bool {
		return info.Mode().Perm() != 0o600
	}) {
		t.Errorf("expected 5 private copies of definitions, got %v", p.ListHDFSDir(p.Root+"/.howdah/ledger.d"))
	}
}
