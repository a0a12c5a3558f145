//go:build cluster

package clustertest

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

// burstSize is the number of jobs that a burst starts at once.
const burstSize = 20

// runBurst starts a job of each workflow simultaneously, each with a directory of its own, and returns the ended jobs.
func runBurst(t *testing.T, p *Project, workflowNames []string) []*oozie.Workflow {
	t.Helper()
	settings, err := p.Oozie.GetConfiguration(t.Context())
	RequireNoError(t, err)
	const prefix = "oozie.service.CallableQueueService."
	assertEqual(t, "the threads and concurrency",
		settings[prefix+"threads"]+" "+settings[prefix+"callable.concurrency"], "10 3")

	startTime, ids := time.Now(), make([]string, len(workflowNames))
	var submissions errgroup.Group
	for i, name := range workflowNames {
		submissions.Go(func() (err error) {
			ids[i], err = p.Oozie.Run(t.Context(), map[string]string{
				"oozie.wf.application.path": p.URI("apps/workflows/" + name), "dir": p.Path(name), "on": "true",
				"n": "10",
			})
			return err
		})
	}
	RequireNoError(t, submissions.Wait())
	jobs := make([]*oozie.Workflow, len(ids))
	for i, id := range ids {
		jobs[i] = p.WaitForWorkflow(id)
	}
	t.Logf("%d jobs ended in %v", len(jobs), time.Since(startTime))
	return jobs
}

// convertToSubWorkflows makes a quarter of the actions asynchronous, so that their branches stay parallel.
func convertToSubWorkflows(r *rand.Rand, steps []*randomStep) {
	for _, s := range steps {
		if (s.kind == "fs" || s.kind == "design") && r.IntN(4) == 0 {
			s.kind = "workflow"
		}
		convertToSubWorkflows(r, s.members)
	}
}

// The bursts do not run in parallel with other tests, since they fill the command queue.
func TestBurstOfRandomWorkflowsFinishes(t *testing.T) {
	var workflows []randomWorkflow
	var names []string
	source, r := markerDesign, rand.New(rand.NewPCG(1, 1))
	for seed := range uint64(burstSize) {
		w := newRandomWorkflow(2000+seed, false)
		convertToSubWorkflows(r, slices.Concat(w.steps, w.onFailure, w.always))
		workflows, names, source = append(workflows, w), append(names, w.name), source+w.formatHCL()
	}
	p := NewProject(t, map[string]string{"main.hcl": source})
	p.Apply()
	for _, name := range names {
		p.WriteHDFSFile(name+"/exists", "")
	}
	for i, job := range runBurst(t, p, names) {
		checkOutcome(t, p, workflows[i], job, workflows[i].predictOutcome(false, map[string]bool{}))
	}
}

// In the plain layout, three jobs of either workflow deadlock the server.
const sameTypeWorkflows = `
workflow "guarded" {
  param "dir" {}
  step "check" "has_dir" { condition = param.dir != "" }
  step "shell" "load" {
    for_each = toset(["eu", "us"])
    when     = fs::exists("${param.dir}/${each.key}")
    command  = "true"
  }
}

workflow "marks" {
  param "dir" {}
  step "fs" "create" {
    mkdir { path = param.dir }
  }
  step "fs" "mark" {
    for_each = toset(["eu", "us"])
    touch { path = "${param.dir}/${each.key}-${wf::id()}" }
  }
}
`

func TestBurstOfForksAfterTheirOwnTypeFinishes(t *testing.T) {
	p := NewProject(t, map[string]string{"main.hcl": sameTypeWorkflows})
	p.Apply()
	const guardedCount = 6
	jobs := runBurst(t, p, slices.Concat(slices.Repeat([]string{"guarded"}, guardedCount),
		slices.Repeat([]string{"marks"}, burstSize-guardedCount)))
	for _, job := range jobs {
		assertEqual(t, "the status of "+job.ID, job.Status, oozie.Succeeded)
	}
	assertEqual(t, "the number of files", len(p.ListHDFSDir("marks")), 2*(burstSize-guardedCount))
	assertEqual(t, "the status of a no-op", requireAction(t, jobs[0], "load-eu-when-noop").Status, oozie.ActionOK)
	AssertNotContains(t, p.RequireSuccess("job", "show", jobs[0].ID), "-noop")
}
