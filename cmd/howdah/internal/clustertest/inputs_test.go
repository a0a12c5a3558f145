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

// formatReceiverDesign returns the design "receive", which has the given params and creates the directory ran.
func formatReceiverDesign(params ...string) string {
	var declarations strings.Builder
	for _, name := range params {
		fmt.Fprintf(&declarations, "  param %q {}\n", name)
	}
	return "design \"fs\" \"receive\" {\n" + declarations.String() + "  mkdir { path = \"@HOME@/ran\" }\n}\n"
}

// waitForMissingInput waits until status reports that the coordinator's first run waits for the path missing of
// input, and asserts that the run has no workflow.
func (p *Project) waitForMissingInput(coordinator, input, missing string) {
	p.t.Helper()
	p.WaitUntil("a status with "+missing, func() bool {
		status := p.RequireSuccess("status", coordinator)
		if p.IsOozie4() {
			// It reports the paths of all inputs as one list without names, and the text has only the first path.
			return strings.Contains(status, "waits for input: ") &&
				strings.Contains(p.RequireSuccess("status", coordinator, "--format", "json"), missing)
		}
		return strings.Contains(status, "waits for input "+input+": "+missing)
	})
	if run := p.getOnlyCoordinatorJob(coordinator).Actions[0]; run.Status != oozie.Waiting || run.WorkflowID != "" {
		p.t.Fatalf("the run did not wait for %s: %+v", missing, run)
	}
}

// assertFirstRunParams waits until the coordinator's first run has succeeded, and compares its workflow's params.
func (p *Project) assertFirstRunParams(coordinator string, expected map[string]string) {
	p.t.Helper()
	var run oozie.CoordinatorAction
	p.WaitUntil("the first run of "+coordinator, func() bool {
		if runs := p.getOnlyCoordinatorJob(coordinator).Actions; len(runs) > 0 {
			run = runs[0]
		}
		return run.Status.IsFinished()
	})
	if run.Status != oozie.Succeeded {
		p.t.Fatalf("the first run of %s is %+v", coordinator, run)
	}
	actual := p.GetWorkflow(run.WorkflowID).Conf
	for _, name := range slices.Sorted(maps.Keys(expected)) {
		if actual[name] != expected[name] {
			p.t.Errorf("the param %s is %q, expected %q", name, actual[name], expected[name])
		}
	}
}

func TestLatestAndFutureInputs(t *testing.T) {
	t.Parallel()
	start := hoursAgo(0)
	instance := func(name string, offset int) string {
		return name + "/" + start.Add(time.Duration(offset)*time.Hour).Format("15")
	}
	p := NewProject(t, map[string]string{"main.hcl": formatReceiverDesign("newest", "recent", "next", "both") + fmt.Sprintf(`
dataset "d" {
  for_each       = toset(["past", "planned", "a", "b"])
  uri            = "@HOME@/${each.key}/${instance.hour}"
  every          = "1h"
  first_instance = %q
}

coordinator "c" {
  workflow = design.receive
  every    = "1h"
  start    = %q
  catch_up = true

  input "newest" {
    dataset = dataset.d["past"]
    at      = coord::latest(0)
  }
  input "recent" {
    dataset = dataset.d["past"]
    from    = coord::latest(-1)
    to      = coord::latest(0)
  }
  input "next" {
    dataset = dataset.d["planned"]
    at      = coord::future(0, 5)
  }
  params = { newest = input.newest, recent = input.recent, next = input.next, both = "unused" }
}

coordinator "logic" {
  workflow = design.receive
  every    = "1h"
  start    = %[2]q
  catch_up = true

  input "a" { dataset = dataset.d["a"] }
  input "b" {
    dataset = dataset.d["b"]
    at      = coord::latest(0)
  }
  input "both" { all_of = [input.a, input.b] }
  params = { newest = "unused", recent = "unused", next = "unused", both = input.both }
}
`, start.Add(-6*time.Hour).Format(oozieTimeLayout), start.Format(oozieTimeLayout))})
	for _, directory := range []string{instance("past", -2), instance("planned", 2), instance("a", 0)} {
		p.WriteHDFSFile(directory+"/_SUCCESS", "")
	}
	p.WriteHDFSFile(instance("past", -1)+"/incomplete", "")
	p.applyAndConverge("start coordinator.c", "start coordinator.logic")
	p.waitForMissingInput("c", "recent", "${coord:latestRange(-1,0)}")
	p.waitForMissingInput("logic", "b", "${coord:latest(0)}")

	p.WriteHDFSFile(instance("past", -5)+"/_SUCCESS", "")
	p.WriteHDFSFile(instance("b", -3)+"/_SUCCESS", "")
	p.assertFirstRunParams("c", map[string]string{
		"newest": p.URI(instance("past", -2)), "next": p.URI(instance("planned", 2)),
		"recent": p.URI(instance("past", -2)) + "," + p.URI(instance("past", -5)),
	})
	p.assertFirstRunParams("logic", map[string]string{"both": p.URI(instance("b", -3)) + "," + p.URI(instance("a", 0))})
}
