//go:build cluster

package clustertest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

// formatGatedCoordinator returns an hourly coordinator, each of whose runs waits for gate/NAME/TIME.
func formatGatedCoordinator(name string, start time.Time, more string) string {
	return fmt.Sprintf(`
coordinator %[1]q {
  workflow = design.mark
  every    = "1h"
  start    = %[2]q
  catch_up = true
  dataset "gate" {
    uri            = "@HOME@/gate/%[1]s/${instance.year}${instance.month}${instance.day}${instance.hour}${instance.minute}"
    every          = "1h"
    first_instance = %[3]q
  }
  input "gate" { dataset = dataset.gate }
  params = { who = %[1]q, time = nominal_time("yyyyMMddHHmm") }
  %[4]s
}
`, name, start.Format(oozieTimeLayout), start.AddDate(0, 0, -1).Format(oozieTimeLayout), more)
}

func (p *Project) openGate(name string, at time.Time, notes ...string) {
	p.t.Helper()
	p.WriteHDFSFile("gate/"+name+"/"+at.Format(markerTimeLayout)+"/_SUCCESS", "")
	if len(notes) > 0 {
		p.waitForMarkers(name, at, notes...)
	}
}

func TestDriftPauseAndStop(t *testing.T) {
	t.Parallel()
	start := hoursAgo(3)
	hour := func(n int) time.Time { return start.Add(time.Duration(n) * time.Hour) }
	p := NewProject(t,
		map[string]string{"mark.hcl": runMarkerDesign, "main.hcl": formatGatedCoordinator("c", start, "paused = true")})
	p.applyAndConverge("coordinator.c is paused, so no job is started")
	p.Edit("main.hcl", "paused = true", "paused = false")
	p.applyAndConverge("start coordinator.c")
	p.openGate("c", hour(0), "none")

	id := p.getOnlyCoordinatorJob("c").ID
	RequireNoError(t, p.Oozie.Change(t.Context(), id, "concurrency=7;endtime=2050-01-01T00:00Z"))
	RequireNoError(t, p.Oozie.Suspend(t.Context(), id))
	p.applyAndConverge("drift: concurrency was changed from 1 to 7", "drift: its end was changed", "is SUSPENDED")
	p.openGate("c", hour(1), "none")

	RequireNoError(t, p.Oozie.Kill(t.Context(), id))
	p.waitForFinishedJobs("c")
	p.applyAndConverge("drift: job "+id+" is KILLED", "launches 2 past runs")
	p.Edit("main.hcl", "paused = false", "paused = true")
	p.applyAndConverge("pause coordinator.c")
	AssertContains(t, p.RequireSuccess("status"), "PAUSED")
	p.openGate("c", hour(2))
	if runs := p.getCoordinator(p.listCoordinatorJobs("c")[1].ID).Actions; len(runs) > 0 {
		t.Errorf("the paused job has runs: %v", runs)
	}
	p.Edit("main.hcl", "paused = true", "prevent_destroy = true")
	p.applyAndConverge("resume coordinator.c", "launches 2 past runs")
	p.waitForMarkers("c", hour(2), "none")

	source := p.Read("main.hcl")
	p.Write("main.hcl", "")
	AssertContains(t, p.RequireFailure("plan").Stderr, "prevent_destroy")
	p.Write("main.hcl", strings.ReplaceAll(source, "prevent_destroy = true", ""))
	p.applyAndConverge("prevent_destroy becomes false")
	p.Write("main.hcl", "")
	p.applyAndConverge("stop coordinator.c")
	p.openGate("c", hour(3), "none")
	p.WaitUntil("the end of the job", func() bool { return p.listCoordinatorJobs("c")[1].Status == oozie.Succeeded })
	if markers := p.ListHDFSDir("marks/c"); len(markers) != 4 {
		t.Errorf("the runs were %v", markers)
	}
}

func TestSensitiveParamsBackfillAndSpecialCharacters(t *testing.T) {
	t.Parallel()
	const specialText = `a&b <c "d" 'e' ${f} #{g} \h $`
	start := hoursAgo(1)
	p := NewProject(t, map[string]string{
		"mark.hcl": strings.Replace(runMarkerDesign, `param "note" { default = "none" }`,
			"param \"note\" { sensitive = true }\n  param \"text\" {}", 1),
		"main.hcl": formatGatedCoordinator("c", start, `param "text" {}`) + fmt.Sprintf(`
bundle "b" {
  member "c" {
    use    = coordinator.c
    params = { text = %q }
  }
}`, strings.ReplaceAll(specialText, "${", "$${")),
	})
	AssertContains(t, p.RequireFailure("apply", "--auto-approve").Stderr, "HOWDAH_PARAM_note")
	output := p.Apply("--param", "note=first-secret")
	p.openGate("c", start, "first-secret")
	p.Env = []string{"HOWDAH_PARAM_note=second-secret"}
	output += p.RequireSuccess("plan", "--out", "saved.plan")
	AssertContains(t, output, "sensitive param note has a new value")
	output += p.RequireSuccess("apply", "saved.plan")
	p.Env = nil
	p.openGate("c", start.Add(time.Hour), "second-secret")
	for _, run := range p.getOnlyCoordinatorJob("c").Actions {
		if got := p.GetWorkflow(run.WorkflowID).Conf["text"]; got != specialText {
			t.Errorf("run %d received the text %q", run.Number, got)
		}
	}

	from, to := start.Add(-2*time.Hour), start
	backfill := []string{"backfill", "c", "--from", from.Format(oozieTimeLayout), "--to", to.Format(oozieTimeLayout),
		"--concurrency", "2"}
	AssertContains(t, p.RequireFailure(backfill...).Stderr, "2 runs, 2 at a time", "--auto-approve")
	id := strings.TrimSpace(p.RequireSuccess(append(backfill, "--auto-approve")...))
	AssertContains(t, p.RequireSuccess("status", "c"), "backfill "+id)
	p.openGate("c", from, "second-secret")
	p.openGate("c", from.Add(time.Hour), "second-secret")
	p.WaitUntil("the end of the backfill", func() bool { return p.getCoordinator(id).Status == oozie.Succeeded })
	AssertContains(t, p.RequireSuccess("plan"), "No changes.")

	output += p.Read("saved.plan") + p.ReadHDFSFile(p.Root+"/.howdah/ledger.json")
	for _, name := range p.ListHDFSDir(p.Root + "/.howdah/ledger.d") {
		output += p.ReadHDFSFile(p.Root + "/.howdah/ledger.d/" + name)
	}
	AssertNotContains(t, output, "first-secret", "second-secret")
}

// TestAdoptBuiltTree submits the output of build as Oozie's own client would, and adopts those jobs.
func TestAdoptBuiltTree(t *testing.T) {
	t.Parallel()
	start := hoursAgo(1)
	p := NewProject(t, map[string]string{
		"mark.hcl": runMarkerDesign,
		"main.hcl": formatGatedCoordinator("lone", start, "autostart = false") + formatGatedCoordinator("member", start, "") + `
bundle "b" {
  coordinators = [coordinator.member]
  autostart    = false
}`,
	})
	p.applyAndConverge("coordinator.lone is not started", "coordinator.member is not started")
	var adoptions string
	for address, property := range map[string]string{"coordinator.lone": "oozie.coord.application.path",
		"bundle.b": "oozie.bundle.application.path"} {
		id, err := p.Oozie.Submit(t.Context(),
			map[string]string{property: p.URI(p.Root + "/" + strings.Replace(address, ".", "s/", 1))})
		RequireNoError(t, err)
		adoptions += fmt.Sprintf("adopt {\n  to = %s\n  id = %q\n}\n", address, id)
	}
	p.openGate("lone", start, "none")
	p.openGate("member", start, "none")
	p.Edit("main.hcl", "autostart = false", "")
	AssertContains(t, p.RequireFailure("plan").Stderr, "is already running from this root")
	p.Write("adopt.hcl", adoptions)
	p.Edit("mark.hcl", `"none"`, `"adopted"`)
	p.applyAndConverge("adopts the job")
	p.Write("adopt.hcl", "")
	AssertContains(t, p.RequireSuccess("plan"), "No changes.")
	for _, name := range []string{"lone", "member"} {
		p.openGate(name, start.Add(time.Hour), "adopted")
		p.getOnlyCoordinatorJob(name)
	}
}

// TestInputLogicAndIncludes has inputs after a min and after a combine, which Oozie would carry over to them.
func TestInputLogicAndIncludes(t *testing.T) {
	t.Parallel()
	start := hoursAgo(0)
	p := NewProject(t, map[string]string{
		"datasets.xml": fmt.Sprintf(`<datasets><dataset name="shared" frequency="60" initial-instance="%s" timezone="UTC">
<uri-template>${nameNode}@HOME@/shared</uri-template></dataset></datasets>`, start.Format(oozieTimeLayout)),
		"main.hcl": fmt.Sprintf(`
design "fs" "take" {
  param "either" {}
  param "merged" {}
  param "some" {}
  param "shared" {}
  mkdir { path = "@HOME@/ran" }
}

dataset "d" {
  for_each       = toset(["a", "b", "c", "d", "e"])
  uri            = "@HOME@/${each.key}/${instance.hour}"
  every          = "1h"
  first_instance = %q
}

coordinator "c" {
  workflow = design.take
  every    = "1h"
  start    = %q
  catch_up = true
  include  = ship("datasets.xml")

  dynamic "input" {
    for_each = dataset.d
    labels   = [input.key]
    content {
      dataset = input.value
      from    = coord::current(-1)
      to      = coord::current(0)
      min     = input.key == "e" ? 1 : null
    }
  }
  input "merged" { combine = [input.c, input.d] }
  input "either" { any_of = [input.a, input.b] }
  input "shared" { dataset = "shared" }
  params = { either = input.either, merged = input.merged, some = input.e, shared = input.shared }

  sla {
    should_end = "2h"
    alert_on   = "end_miss"
    contacts   = "oncall@example.org"
  }
}
`, start.Add(-time.Hour).Format(oozieTimeLayout), start.Format(oozieTimeLayout)),
	})
	now, before := start.Format("15"), start.Add(-time.Hour).Format("15")
	p.applyAndConverge("start coordinator.c")
	p.WaitUntil("the missing inputs", func() bool {
		return strings.Contains(p.RequireSuccess("status", "c"), "waits for input")
	})
	for _, dir := range []string{"a/" + now, "b/" + now, "b/" + before, "c/" + now, "d/" + before, "e/" + before,
		"shared"} {
		p.WriteHDFSFile(dir+"/_SUCCESS", "")
	}
	p.WaitUntil("the run", func() bool { return p.getOnlyCoordinatorJob("c").Actions[0].WorkflowID != "" })
	provided := p.WaitForWorkflow(p.getOnlyCoordinatorJob("c").Actions[0].WorkflowID).Conf
	for name, expected := range map[string]string{
		"either": p.URI("b/"+now) + "," + p.URI("b/"+before), "merged": p.URI("c/"+now) + "," + p.URI("d/"+before),
		"some": p.URI("e/" + before), "shared": p.URI("shared"),
	} {
		if provided[name] != expected {
			t.Errorf("%s is %s, expected %s", name, provided[name], expected)
		}
	}
}

func TestKickOffAndExternalMember(t *testing.T) {
	t.Parallel()
	start := hoursAgo(1)
	p := NewProject(t, map[string]string{"mark.hcl": runMarkerDesign, "main.hcl": formatGatedCoordinator("c", start, "") + fmt.Sprintf(`
bundle "b" {
  coordinators = [coordinator.c]
  kick_off     = "2099-01-01"
  member "outside" {
    app_path = "@HOME@/outside"
    params   = { who = "outside", note = "first", from = %q, workflow = "${target.root}/workflows/mark" }
    catch_up = true
  }
}`, start.Format(oozieTimeLayout))})
	p.WriteHDFSFile("outside/coordinator.xml", `<coordinator-app xmlns="uri:oozie:coordinator:0.4" name="`+p.Unique+`-outside" frequency="60" start="${from}" end="2100-01-01T00:00Z" timezone="UTC">
<action><workflow><app-path>${workflow}</app-path><configuration><property><name>time</name>
<value>${coord:formatTime(coord:nominalTime(), 'yyyyMMddHHmm')}</value></property></configuration></workflow></action></coordinator-app>`)
	p.applyAndConverge("start bundle.b.member.outside")
	if jobs := p.listCoordinatorJobs("c"); len(jobs) > 0 {
		t.Fatalf("before kick-off there is %v", jobs)
	}
	p.Edit("main.hcl", `kick_off     = "2099-01-01"`, "")
	p.applyAndConverge("replace coordinator.c")
	p.openGate("c", start, "none")
	p.waitForMarkers("outside", start.Add(time.Hour), "first")

	p.Edit("main.hcl", `note = "first"`, `note = "second"`)
	p.Edit("main.hcl", "catch_up = true\n  dataset", "timezone = \"GMT\"\n  dataset")
	p.applyAndConverge("update bundle.b.member.outside in place", "replace coordinator.c")
	if job := p.getOnlyCoordinatorJob("outside"); job.Conf["note"] != "second" ||
		len(p.ListHDFSDir("marks/outside")) != 2 {
		t.Errorf("the member has %v, and ran %v", job.Conf, p.ListHDFSDir("marks/outside"))
	}
}
