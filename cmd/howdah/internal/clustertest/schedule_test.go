//go:build cluster

package clustertest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

const (
	oozieTimeLayout = "2006-01-02T15:04Z"
	// markerTimeLayout is nominal_time("yyyyMMddHHmm").
	markerTimeLayout = "200601021504"
)

// runMarkerDesign creates one marker directory for each run: marks/NAME/TIME_NOTE_ID.
const runMarkerDesign = `
design "fs" "mark" {
  param "who" {}
  param "time" {}
  param "note" { default = "none" }
  mkdir { path = "@HOME@/marks/${param.who}/${param.time}_${param.note}_${wf::id()}" }
}
`

// listMarkers returns the notes of a coordinator's runs by nominal time.
func (p *Project) listMarkers(name string) map[string][]string {
	notes := map[string][]string{}
	for _, name := range p.ListHDFSDir("marks/" + name) {
		parts := strings.Split(name, "_")
		notes[parts[0]] = append(notes[parts[0]], parts[1])
	}
	return notes
}

// waitForMarkers waits for the runs of a nominal time, and checks that there is one for each of notes.
func (p *Project) waitForMarkers(name string, at time.Time, notes ...string) {
	p.t.Helper()
	p.WaitUntil(fmt.Sprint("the run of ", name, " at ", at), func() bool {
		return len(p.listMarkers(name)[at.Format(markerTimeLayout)]) >= len(notes)
	})
	if got := p.listMarkers(name)[at.Format(markerTimeLayout)]; !slices.Equal(got, notes) {
		p.t.Errorf("%s at %s ran with %q, expected %q", name, at, got, notes)
	}
}

// applyAndConverge applies the source, checks that the output contains each of expected, and that the next plan is
// empty.
func (p *Project) applyAndConverge(expected ...string) {
	p.t.Helper()
	AssertContains(p.t, p.Apply(), expected...)
	AssertContains(p.t, p.RequireSuccess("plan"), "No changes.")
}

// hoursAgo returns n and a half hours ago, so that an hourly schedule from then is not due during a test.
func hoursAgo(n int) time.Time {
	return time.Now().UTC().Add(-time.Duration(n) * time.Hour).Add(-30 * time.Minute).Truncate(time.Minute)
}

func TestBundleOfProducerAndConsumer(t *testing.T) {
	t.Parallel()
	start := hoursAgo(1)
	p := NewProject(t, map[string]string{"main.hcl": runMarkerDesign + fmt.Sprintf(`
design "fs" "produce" {
  param "dir" {}
  touch { path = "${param.dir}/_SUCCESS" }
}

dataset "stage" {
  for_each       = toset(["raw", "made"])
  uri            = "@HOME@/${each.key}/${instance.year}${instance.month}${instance.day}${instance.hour}${instance.minute}"
  every          = "1h"
  first_instance = %[1]q
}

coordinator "producer" {
  workflow = design.produce
  every    = "1h"
  start    = %[1]q
  input "raw" { dataset = dataset.stage["raw"] }
  output "made" { dataset = dataset.stage["made"] }
  params = { dir = output.made }
}

coordinator "consumer" {
  workflow = design.mark
  every    = "1h"
  start    = %[1]q
  timezone = "Asia/Kathmandu"
  input "made" { dataset = dataset.stage["made"] }
  params = { who = "consumer", time = coord::formatTime(nominal_time(), "yyyyMMddHHmm"), note = nominal_time("HHmm") }
}

bundle "chain" {
  coordinators = [coordinator.producer, coordinator.consumer]
  catch_up     = true
}
`, start.Format(oozieTimeLayout))})
	second := start.Add(time.Hour)
	local := func(at time.Time) string { return at.Add(5*time.Hour + 45*time.Minute).Format("1504") }
	p.WriteHDFSFile("raw/"+start.Format(markerTimeLayout)+"/_SUCCESS", "")
	p.applyAndConverge("start coordinator.producer", "launches 2 past runs", `input "made" waits for paths such as`)
	p.waitForMarkers("consumer", start, local(start))
	p.WaitUntil("the second run", func() bool { return len(p.getOnlyCoordinatorJob("consumer").Actions) > 1 })
	waiting := "waits for input made: "
	if p.IsOozie4() {
		waiting = "waits for input: " // It does not report the inputs' names.
	}
	AssertContains(t, p.RequireSuccess("status"), "bundle.chain", p.getOnlyCoordinatorJob("consumer").ID,
		waiting+p.URI("made/"+second.Format(markerTimeLayout)+"/_SUCCESS"),
		second.Add(time.Hour).Format(oozieTimeLayout))
	p.WriteHDFSFile("raw/"+second.Format(markerTimeLayout)+"/_SUCCESS", "")
	p.waitForMarkers("consumer", second, local(second))
	AssertContains(t, p.RequireSuccess("plan"), "No changes.")

	output := "made/" + start.Format(markerTimeLayout)
	for _, deletes := range []bool{false, true} {
		p.WriteHDFSFile(output+"/data", "x")
		p.WaitUntil("the producer's first run", func() bool {
			return p.getOnlyCoordinatorJob("producer").Actions[0].Status == oozie.Succeeded
		})
		p.RequireSuccess("job", "rerun", "producer", "--at", start.Format(oozieTimeLayout),
			fmt.Sprint("--delete-output=", deletes))
		if p.Exists(output+"/data") == deletes {
			t.Errorf("with --delete-output=%t, the output exists: %[1]t", deletes)
		}
	}
}

// TestBundleLifecycle applies every kind of change to a running bundle. Member tick runs each minute. Member main
// has past runs that wait for the test, so that each change affects runs that are materialized and have not started.
func TestBundleLifecycle(t *testing.T) {
	t.Parallel()
	startTime := time.Now().UTC().Truncate(time.Minute)
	past := func(n int) time.Time { return startTime.Add(time.Duration(20*n-130) * time.Minute) }
	const pastTimes = 7
	p := NewProject(t, map[string]string{"version.sh": "echo version=s1\n", "main.hcl": runMarkerDesign + fmt.Sprintf(`
workflow "work" {
  param "time" {}
  step "shell" "ask" {
    script         = "version.sh"
    capture_output = true
  }
  step "fs" "mark" {
    mkdir { path = "@HOME@/marks/main/${param.time}_${step.ask.captured["version"]}-none_${wf::id()}" }
  }
}

dataset "gate" {
  uri            = "@HOME@/gate/${instance.year}${instance.month}${instance.day}${instance.hour}${instance.minute}"
  every          = "1m"
  first_instance = %[1]q
  done_flag      = ""
}

coordinator "main" {
  workflow = workflow.work
  every    = "20m"
  start    = %[1]q
  input "gate" { dataset = dataset.gate }
  params = { time = nominal_time("yyyyMMddHHmm") }
}

coordinator "each" {
  for_each = toset(["tick", "gone"])
  workflow = design.mark
  cron     = "* * * * *"
  start    = %[2]q
  throttle = 3
  params   = { who = each.key, time = nominal_time("yyyyMMddHHmm") }
}

bundle "all" {
  coordinators = concat([coordinator.main], values(coordinator.each))
  catch_up     = true
}
`, past(0).Format(oozieTimeLayout), startTime.Format(oozieTimeLayout))})
	open := func(at time.Time, note string) {
		t.Helper()
		p.WriteHDFSFile("gate/"+at.Format(markerTimeLayout)+"/x", "")
		p.waitForMarkers("main", at, note)
	}
	p.applyAndConverge("start coordinator.main")
	// Once a later run has finished, the earlier ones cannot be rematerialized by deleting them.
	open(past(3), "s1-none")

	p.Write("version.sh", "echo version=s2\n")
	p.applyAndConverge("update coordinator.main in place")
	open(past(0), "s2-none")

	p.Edit("main.hcl", "  param \"time\" {}\n  step", "  param \"time\" {}\n  param \"extra\" {}\n  step")
	p.Edit("main.hcl", "-none_", "-${param.extra}_")
	AssertContains(t, p.RequireFailure("validate").Stderr, `workflow.work needs a value for "extra"`)
	p.Edit("main.hcl", "params = { time =", `params = { extra = "p1", time =`)
	p.applyAndConverge("update coordinator.main in place")
	open(past(4), "s2-p1")
	p.getOnlyCoordinatorJob("main")

	p.Edit("main.hcl", `every    = "20m"`, `cron     = "* * * * *"`)
	p.Edit("main.hcl", `"p1"`, `"p2"`)
	AssertContains(t, p.RequireFailure("apply", "--auto-approve").Stderr, "No file or job was changed", "waiting)")
	AssertContains(t, p.Apply("--allow-running"), `every 20m becomes cron "* * * * *", which forces replacement`,
		"its bundle is replaced")
	cutOver := p.listCoordinatorJobs("main")[0].End.Time
	open(past(1), "s2-p2")

	p.Edit("main.hcl", `"gone"`, `"added"`)
	AssertContains(t, p.Apply("--allow-running"), `start coordinator.each["added"]`, `stop coordinator.each["gone"]`)
	gone := p.listCoordinatorJobs("each-gone")
	removed := gone[len(gone)-1].End.Time

	p.Edit("main.hcl", `coordinator "main"`, `coordinator "renamed"`)
	p.Edit("main.hcl", "[coordinator.main]", "[coordinator.renamed]")
	p.Write("moved.hcl", "moved {\n  from = coordinator.main\n  to   = coordinator.renamed\n}\n")
	jobs := len(p.listCoordinatorJobs("main"))
	p.applyAndConverge("moved from coordinator.main")
	if len(p.listCoordinatorJobs("main")) != jobs || len(p.listCoordinatorJobs("renamed")) > 0 {
		t.Error("the rename restarted the job")
	}
	open(past(5), "s2-p2")
	open(cutOver, "s2-p2")

	AssertContains(t, p.RequireSuccess("rollback", "1", "--auto-approve", "--allow-running"),
		"moved from coordinator.renamed", "becomes every 20m")
	mains, added := p.listCoordinatorJobs("main"), p.listCoordinatorJobs("each-added")
	rolledBack := mains[len(mains)-2].End.Time
	expected := map[string][]time.Time{}
	for n := range pastTimes {
		expected["main"] = append(expected["main"], past(n))
	}
	for _, at := range []time.Time{past(2), past(6)} {
		open(at, "s1-none")
	}
	last := time.Now().UTC().Truncate(time.Minute).Add(time.Minute)
	for at := startTime; !at.After(last); at = at.Add(time.Minute) {
		// The rollback restores member gone, which catches up on the minutes since its removal.
		expected["tick"], expected["gone"] = append(expected["tick"], at), append(expected["gone"], at)
		if at.Before(added[len(added)-1].End.Time) {
			expected["added"] = append(expected["added"], at)
		}
		if !at.Before(cutOver) && at.Before(rolledBack) {
			expected["main"] = append(expected["main"], at)
			if at.After(cutOver) {
				open(at, "s1-none")
			}
		}
	}
	if last.Before(removed) {
		t.Fatalf("member gone has no nominal time after its removal at %s", removed)
	}
	for name, times := range expected {
		for _, at := range times {
			p.WaitUntil(fmt.Sprint("the run of ", name, " at ", at), func() bool {
				return p.listMarkers(name)[at.Format(markerTimeLayout)] != nil
			})
		}
	}
	for name, times := range expected {
		markers := p.listMarkers(name)
		maps.DeleteFunc(markers, func(at string, _ []string) bool { return at > last.Format(markerTimeLayout) })
		if len(markers) != len(times) || slices.ContainsFunc(slices.Collect(maps.Values(markers)),
			func(notes []string) bool { return len(notes) != 1 }) {
			t.Errorf("%s ran %v, expected one run for each of %v", name, markers, times)
		}
	}
}
