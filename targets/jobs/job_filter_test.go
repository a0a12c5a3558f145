package jobs

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"testing"

	"github.com/howdah-hcl/howdah/schema/release"
)

// listedJob is a workflow job as Oozie's API reports it.
type listedJob struct {
	ID       string `json:"id"`
	Name     string `json:"appName"`
	Status   string `json:"status"`
	Path     string `json:"appPath,omitempty"`
	ParentID string `json:"parentId,omitempty"`
}

// jobHistory serves workflow jobs, newest first.
type jobHistory []listedJob

// add adds a job that is newer than the others, and returns its id.
func (h *jobHistory) add(name, appPath, parentID string) string {
	id := fmt.Sprintf("%07d-270102153648833-oozie-oozi-W", len(*h)+1)
	*h = slices.Insert(*h, 0, listedJob{id, name, "SUCCEEDED", appPath, parentID})
	return id
}

func (h *jobHistory) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var rows []listedJob
	for _, job := range *h {
		if path.Base(r.URL.Path) == job.ID {
			_ = json.NewEncoder(w).Encode(job)
			return
		}
		job.Path = "" // Oozie's lists have no paths.
		rows = append(rows, job)
	}
	length, _ := strconv.Atoi(r.URL.Query().Get("len"))
	_ = json.NewEncoder(w).Encode(struct {
		Workflows []listedJob `json:"workflows"`
		Total     int         `json:"total"`
	}{rows[:min(length, len(rows))], len(rows)})
}

// formatLoadWorkflow returns a workflow that Oozie knows as "load", and a workflow LABEL_parent that calls it.
func formatLoadWorkflow(label, output string) string {
	return fmt.Sprintf(`workflow %[1]q {
  name = "load"
  step "fs" "write" {
    touch { path = "/out/%[2]s" }
  }
}
workflow "%[1]s_parent" {
  step "workflow" "call" { use = workflow.%[1]s }
}
`, label, output)
}

// findCopyURI returns the application path by which the deployed LABEL_parent calls its workflow.
func findCopyURI(service *Service, label string) string {
	copies := service.Deployed.Application(release.Address("workflow." + label + "_parent")).PinnedCopies()
	return service.Target.Root + "/" + path.Dir(copies[release.Address("workflow."+label)])
}

func assertJobs(t *testing.T, service *Service, address release.Address, expected ...string) {
	t.Helper()
	rows, err := service.List(t.Context(), Query{Applications: []string{string(address)}})
	var actual []string
	for _, row := range rows {
		actual = append(actual, row.ID)
	}
	if err != nil || !slices.Equal(actual, expected) {
		t.Errorf("the jobs of %s are %v (%v), expected %v", address, actual, err, expected)
	}
	newest, err := service.Resolve(t.Context(), string(address))
	if newest != expected[0] {
		t.Errorf("the newest job of %s is %q (%v), expected %s", address, newest, err, expected[0])
	}
	for _, id := range expected {
		job, err := service.Show(t.Context(), id)
		requireNoError(t, err)
		if job.Address != address {
			t.Errorf("%s is shown as a job of %q, expected %s", id, job.Address, address)
		}
	}
}

func TestJobsOfOneNameAreDistinguishedByPath(t *testing.T) {
	var history jobHistory
	service := newTestService(t, history.ServeHTTP)
	deployProject(t, service, formatLoadWorkflow("a", "a1")+formatLoadWorkflow("b", "b1"))
	earlierA, earlierB := history.add("load", findCopyURI(service, "a"), ""), history.add("load",
		findCopyURI(service, "b"), "")
	deployProject(t, service, formatLoadWorkflow("a", "a2")+formatLoadWorkflow("b", "b2"))
	ownA := history.add("load", "hdfs://nn:8020/apps/workflows/a", "")
	copyB, ownB := history.add("load", findCopyURI(service, "b"), ""), history.add("load",
		"hdfs://nn/apps/workflows/b", "")
	for _, appPath := range []string{"apps/lib/collected", "apps/workflows/other", "apps2/workflows/a",
		"sandbox/workflows/a"} {
		history.add("load", "hdfs://nn/"+appPath, "")
	}
	assertJobs(t, service, "workflow.a", ownA, earlierA)
	assertJobs(t, service, "workflow.b", ownB, copyB, earlierB)
	rows, err := service.List(t.Context(), Query{Everyone: true})
	if len(rows) != len(history) || rows[0].Address != "" || rows[4].Address != "workflow.b" {
		t.Errorf("everyone's jobs are %v (%v)", rows, err)
	}

	// The jobs of a removed application are not attributed to the one that still has its name.
	deployProject(t, service, formatLoadWorkflow("a", "a2"))
	assertJobs(t, service, "workflow.a", ownA, earlierA)
}

func TestJobsOfIdenticalWorkflowsAreDistinguishedByParent(t *testing.T) {
	var history jobHistory
	service := newTestService(t, history.ServeHTTP)
	deployProject(t, service, formatLoadWorkflow("a", "same")+formatLoadWorkflow("b", "same")+`workflow "both" {
  step "workflow" "first" { use = workflow.a }
  step "workflow" "second" { use = workflow.b }
}`)
	sharedCopy := findCopyURI(service, "a")
	if sharedCopy != findCopyURI(service, "b") {
		t.Fatal("the workflows do not share a pinned copy")
	}
	addCall := func(parent string) string {
		return history.add("load", sharedCopy, history.add(parent, "hdfs://nn/apps/workflows/"+parent, ""))
	}
	jobA, jobB := addCall("a_parent"), addCall("b_parent")
	addCall("both")
	assertJobs(t, service, "workflow.a", jobA)
	assertJobs(t, service, "workflow.b", jobB)
}

func TestUniqueNameIdentifiesACollectedCopy(t *testing.T) {
	var history jobHistory
	service := newTestService(t, history.ServeHTTP)
	deployProject(t, service, formatLoadWorkflow("a", "a"))
	assertJobs(t, service, "workflow.a", history.add("load", "hdfs://nn/apps/lib/collected", ""))
}

func TestJobOfARestartedServerIsNewer(t *testing.T) {
	ids := []string{"0000009-270101000000000-oozie-C", "0000001-270202000000000-oozie-C", "0000002-270202000000000-oozie-C"}
	if !slices.IsSortedFunc(ids, compareIDs) || compareIDs(ids[2], ids[1]) <= 0 {
		t.Errorf("expected the order %q", ids)
	}
}
