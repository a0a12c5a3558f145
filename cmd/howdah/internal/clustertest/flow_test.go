//go:build cluster

package clustertest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

func requireAction(t *testing.T, job *oozie.Workflow, name string) oozie.Action {
	t.Helper()
	i := slices.IndexFunc(job.Actions, func(a oozie.Action) bool { return a.Name == name })
	if i < 0 {
		t.Fatalf("the job did not reach %s: %+v", name, job)
	}
	return job.Actions[i]
}

// newConditionalWorkflow returns 40 sequential steps with `when`; one fails and continues, and a later one fails the
// job.
func newConditionalWorkflow() randomWorkflow {
	w := randomWorkflow{name: "guarded", onFailure: []*randomStep{{name: "page", kind: "fs"}},
		always: []*randomStep{{name: "tidy", kind: "fs"}}}
	for i := range 40 {
		when := []string{"!param.on", "param.on"}[i%2]
		w.steps = append(w.steps, &randomStep{name: fmt.Sprint("s", i), kind: "fs", when: when, continues: i%7 == 0,
			fails: i == 7 || i == 33})
	}
	return w
}

func TestOozieAcceptsRandomWorkflows(t *testing.T) {
	t.Parallel()
	guarded := newConditionalWorkflow()
	for version, count := range map[string]uint64{"5.2": 200, "4.3": 20} {
		if Connect(t).IsOozie4() && version != "4.3" {
			continue
		}
		workflows, source := []randomWorkflow{guarded}, markerDesign+guarded.formatHCL()
		for seed := range count {
			w := newRandomWorkflow(seed, seed%2 == 0)
			workflows, source = append(workflows, w), source+w.formatHCL()
		}
		p := NewProject(t, map[string]string{"main.hcl": source})
		p.WriteTarget(fmt.Sprintf("oozie_version = %q", version))
		p.Apply()
		var times []time.Duration
		for _, w := range workflows {
			startTime := time.Now()
			_, err := p.Oozie.DryRun(t.Context(), map[string]string{
				"oozie.wf.application.path": p.URI("apps/workflows/" + w.name), "dir": p.Home, "on": "true", "n": "10",
			})
			times = append(times, time.Since(startTime))
			if err != nil {
				t.Errorf("%s for Oozie %s: %v\n%s", w.name, version, err, w.formatHCL())
			}
		}
		t.Logf("for %s: 40 guarded steps in %v, the median in %v, the slowest in %v", version, times[0],
			slices.Sorted(slices.Values(times))[len(times)/2], slices.Max(times))
	}
}

// checkOutcome compares the status and the markers of a job of w with the expected ones.
func checkOutcome(t *testing.T, p *Project, w randomWorkflow, job *oozie.Workflow, expected outcome) {
	t.Helper()
	status := oozie.Succeeded
	if expected.failedStep != "" {
		status = oozie.Killed
	}
	if markers := p.ListHDFSDir(w.name + "/marks"); job.Status != status || !slices.Equal(markers, expected.markers) {
		t.Errorf("%s, run %d, is %s with marks\n%v, expected %s with\n%v\n%s", job.ID, job.Run, job.Status, markers,
			status, expected.markers, w.formatHCL())
	}
}

func TestFailuresLeaveExactMarkersAndRerunsRepeatNothing(t *testing.T) {
	t.Parallel()
	workflows := []randomWorkflow{newConditionalWorkflow()}
	source := markerDesign + workflows[0].formatHCL()
	for seed := range uint64(14) {
		w := newRandomWorkflow(1000+seed, false)
		workflows, source = append(workflows, w), source+w.formatHCL()
	}
	p := NewProject(t, map[string]string{"main.hcl": source})
	p.Apply()
	ids, done := map[string]string{}, map[string]map[string]bool{}
	for _, w := range workflows {
		p.WriteHDFSFile(w.name+"/exists", "")
		ids[w.name], done[w.name] = p.Start(w.name, "dir="+p.Path(w.name), "on=true", "n=10"), map[string]bool{}
	}
	// check verifies a job's result, and reports whether it was expected to be killed.
	check := func(w randomWorkflow, fixed bool) bool {
		expected := w.predictOutcome(fixed, done[w.name])
		checkOutcome(t, p, w, p.WaitForWorkflow(ids[w.name]), expected)
		return expected.failedStep != ""
	}
	killed := slices.DeleteFunc(workflows, func(w randomWorkflow) bool { return !check(w, false) })
	if len(killed) < 5 || len(killed) > 13 {
		t.Fatalf("%d of the jobs are expected to fail, so one outcome has too little coverage", len(killed))
	}
	for _, w := range killed {
		RequireNoError(t, p.HDFS.RemoveAll(p.Path(w.name+"/marks")))
		p.WriteHDFSFile(w.name+"/fixed", "")
		p.RequireSuccess("job", "rerun", ids[w.name])
	}
	for _, w := range killed {
		check(w, true)
	}
}

func TestShellDecisionRunsBothBranches(t *testing.T) {
	t.Parallel()
	p := NewExample(t, "shell-decision")
	p.Apply()
	expected := []string{"uri:oozie:workflow:1.0", "uri:oozie:shell-action:1.0", "<resource-manager>"}
	if p.IsOozie4() {
		expected = []string{"uri:oozie:workflow:0.5", "uri:oozie:shell-action:0.3", "<job-tracker>"}
	}
	AssertContains(t, p.ReadHDFSFile("apps/workflows/greet/workflow.xml"), expected...)
	right, wrong := p.Start("greet"), p.Start("greet", "greeting=Bye & <go>")
	if job := p.WaitForWorkflow(right); job.Status != oozie.Succeeded {
		t.Errorf("with the expected output: %+v", job)
	}
	job := p.WaitForWorkflow(wrong)
	if message := requireAction(t, job, "is_greeting-failed").ErrorMessage; job.Status != oozie.Killed ||
		message != "Incorrect output, expected [Hello Oozie] but was [Bye & <go>]" {
		t.Errorf("with another output: %s, %q", job.Status, message)
	}
}

const handlersWorkflow = `
workflow "child" {
  param "dir" {}
  step "check" "no" {
    condition = fs::exists("${param.dir}/none")
  }
}

workflow "handled" {
  param "fail" {}
  param "dir" { default = "/user/${wf::user()}/@UNIQUE@" }

  step "fs" "recovers" {
    on_error = "continue"
    retry {
      max      = 1
      interval = 0
    }
    chmod {
      path        = "@HOME@/missing"
      permissions = "755"
    }
  }
  step "check" "rows" {
    condition = param.fail != "check" && step.recovers.failed
    message   = "No rows & <no> '${param.fail}'"
  }
  step "workflow" "call" {
    when      = param.fail == "child"
    use       = workflow.child
    propagate = true
  }
  step "fs" "branch" {
    for_each = toset(["a", "b"])
    when     = param.fail == "branches"
    chmod {
      path        = "@HOME@/a&b/${each.key}"
      permissions = "755"
    }
  }
  step "fs" "alone" {
    when = param.fail == "alone"
    chmod {
      path        = "@HOME@/alone"
      permissions = "755"
    }
  }

  on_failure {
    step "email" "page" {
      to      = ["${param.fail}-@UNIQUE@@example.org"]
      subject = failure.step
      body    = failure.message
    }
    step "fs" "broken" {
      chmod {
        path        = "@HOME@/missing"
        permissions = "755"
      }
    }
  }
  always {
    step "email" "report" {
      to      = ["report-${param.fail}-@UNIQUE@@example.org"]
      subject = "${coalesce(failure.step, "nothing")} ${step.call.ran} ${step.alone.failed} ${step.broken.ran}"
      body    = "[${failure.message}]"
    }
  }
}
`

func TestHandlersReceiveTheFailedStep(t *testing.T) {
	t.Parallel()
	p := NewProject(t, map[string]string{"main.hcl": handlersWorkflow})
	p.Apply()
	cases := []struct{ fail, step, message, report string }{
		{"none", "", "", "nothing false false false"},
		{"check", "rows", "No rows & <no> 'check'", "rows false false true"},
		{"child", "call", "-W did not succeed", "call true false true"},
		{"branches", "branch-a", "/a&b/a] does not exist", "branch-a false false true"},
		{"alone", "alone", "/alone] does not exist", "alone false true true"},
	}
	var ids []string
	for _, c := range cases {
		ids = append(ids, p.Start("handled", "fail="+c.fail))
	}
	for i, c := range cases {
		job := p.WaitForWorkflow(ids[i])
		pages, reports := p.ListMails(p.Mailbox(c.fail)), p.ListMails(p.Mailbox("report-"+c.fail))
		if len(reports) != 1 || reports[0].Subject != c.report || requireAction(t, job, "recovers").UserRetries != 1 {
			t.Errorf("%s: reports %+v of %+v", c.fail, reports, job)
			continue
		}
		if c.step == "" {
			if job.Status != oozie.Succeeded || len(pages) > 0 || strings.TrimSpace(reports[0].Body) != "[]" {
				t.Errorf("without a failure: %s, %+v, %+v", job.Status, pages, reports)
			}
			continue
		}
		if job.Status != oozie.Killed || len(pages) != 1 || pages[0].Subject != c.step {
			t.Errorf("%s: %s with pages %+v", c.fail, job.Status, pages)
			continue
		}
		AssertContains(t, pages[0].Body, c.message)
		AssertContains(t, reports[0].Body, c.message)
		AssertContains(t, requireAction(t, job, "fail").ErrorMessage, c.step+" failed: ", c.message)
	}
}

const explicitTransitionsWorkflow = `
workflow "wired" {
  param "way" {}
  first_step        = decision.route
  error             = step.note
  allow_unreachable = true

  decision "route" {
    case {
      condition = param.way == "fork"
      to        = fork.both
    }
    case {
      condition = param.way == "error"
      to        = "break"
    }
    default = kill.reject
  }
  fork "both" { paths = step.make }
  step "fs" "make" {
    for_each = toset(["a", "b"])
    ok       = join.made
    mkdir { path = "@HOME@/${param.way}/${each.key}" }
  }
  join "made" { to = end }
  step "fs" "break" {
    ok = end
    chmod {
      path        = "@HOME@/missing"
      permissions = "755"
    }
  }
  step "fs" "note" {
    ok    = kill.reject
    error = kill.reject
    mkdir { path = "@HOME@/${param.way}/${failure.step}-${step.break.failed}" }
  }
  step "fs" "left_over" { ok = "gone" }
  kill "reject" {}
  end "done" {}
}

workflow "unchecked" {
  first_step         = decision.entry
  error              = end
  validate_fork_join = false
  # A fork at the start would block a fourth type of command in the shared server.
  decision "entry" {
    case {
      condition = fs::exists("@HOME@")
      to        = fork.f
    }
    default = end
  }
  fork "f" { paths = [step.a, join.j] }
  step "fs" "a" {
    ok = join.j
    mkdir { path = "@HOME@/unchecked" }
  }
  join "j" { to = end }
}
`

func TestExplicitTransitionsRun(t *testing.T) {
	t.Parallel()
	p := NewProject(t, map[string]string{"main.hcl": explicitTransitionsWorkflow})
	p.Apply()
	for channel, expected := range map[string]string{"fork": "SUCCEEDED [a b]", "error": "KILLED [break-true]",
		"other": "KILLED []"} {
		if got := fmt.Sprint(p.WaitForWorkflow(p.Start("wired", "way="+channel)).Status, " ",
			p.ListHDFSDir(channel)); got != expected {
			t.Errorf("%s: got %s, expected %s", channel, got, expected)
		}
	}
	p.Run("unchecked")
}
