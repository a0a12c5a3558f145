//go:build cluster

package clustertest

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

// The client's tests use literal XML, so that they do not depend on the compiler.
const (
	emptyWorkflow = `<workflow-app xmlns="uri:oozie:workflow:0.5" name="${name}"><start to="end"/><end ` +
		`name="end"/></workflow-app>`

	waitingCoordinator = `<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="${name}" frequency="5"
    start="2020-01-01T00:00Z" end="2020-01-01T00:20Z" timezone="UTC">
  <datasets>
    <dataset name="d" frequency="5" initial-instance="2020-01-01T00:00Z" timezone="UTC">
      <uri-template>${home}/in/${MINUTE}</uri-template>
    </dataset>
  </datasets>
  <input-events><data-in name="in" dataset="d"><instance>${coord:current(0)}</instance></data-in></input-events>
  <output-events><data-out name="out" dataset="d"><instance>${coord:current(0)}</instance></data-out></output-events>
  <action><workflow><app-path>${home}/workflow.xml</app-path></workflow></action>
</coordinator-app>`

	oneMemberBundle = `<bundle-app xmlns="uri:oozie:bundle:0.2" name="${name}">
  <coordinator name="${name}"><app-path>${home}/coordinator.xml</app-path></coordinator>
</bundle-app>`
)

func TestClientSubmitsFindsAndRerunsWorkflows(t *testing.T) {
	t.Parallel()
	c, ctx := Connect(t), t.Context()
	c.WriteHDFSFile("workflow.xml", emptyWorkflow)
	const specialText = "a&b <c> \"d\"\n日本語"
	id, err := c.Oozie.Submit(ctx, map[string]string{
		"oozie.wf.application.path": c.URI(""), "name": c.Unique, "text": specialText,
		oozie.ExternalIDProperty: c.Unique,
	})
	RequireNoError(t, err)
	if job := c.GetWorkflow(id); job.Status != oozie.Prep || job.Conf["text"] != specialText ||
		time.Since(job.Created.Time).Abs() > Timeout {
		t.Errorf("submitted: %+v", job)
	}
	for label, expected := range map[string]string{c.Unique: id, c.Unique + "x": ""} {
		if found, err := c.Oozie.FindWorkflow(ctx, label); found != expected || err != nil {
			t.Errorf("FindWorkflow(%q) = %q, %v", label, found, err)
		}
	}
	RequireNoError(t, c.Oozie.Start(ctx, id))
	c.WaitForWorkflow(id)
	RequireNoError(t, c.Oozie.RerunWorkflow(ctx, id, nil, nil))
	if job := c.WaitForWorkflow(id); job.Run != 1 || job.Status != oozie.Succeeded || job.Conf["text"] != specialText {
		t.Errorf("rerun: %+v", job)
	}
	now := time.Now()
	for expected, filter := range map[int]oozie.Filter{
		1: {Names: []string{c.Unique, "other"}, Users: []string{c.User}, CreatedFrom: now.Add(-Timeout),
			CreatedTo: now},
		0: {Names: []string{c.Unique}, Statuses: oozie.WorkflowJob.UnfinishedStatuses()},
	} {
		if jobs, err := c.Oozie.ListWorkflows(ctx, filter); len(jobs) != expected || err != nil {
			t.Errorf("ListWorkflows(%+v) = %v, %v", filter, jobs, err)
		}
	}
	if _, err := c.Oozie.GetWorkflow(ctx, "1-none-W"); !oozie.HasCode(err, oozie.CodeNoSuchJob) {
		t.Errorf("an unknown job: %v", err)
	}
}

func TestClientControlsABundleAndItsCoordinator(t *testing.T) {
	t.Parallel()
	c, ctx := Connect(t), t.Context()
	c.WriteHDFSFile("workflow.xml", emptyWorkflow)
	c.WriteHDFSFile("coordinator.xml", waitingCoordinator)
	c.WriteHDFSFile("bundle.xml", oneMemberBundle)
	c.WriteHDFSFile("in/00/_SUCCESS", "")
	properties := map[string]string{"oozie.bundle.application.path": c.URI(""), "name": c.Unique, "home": c.URI("")}
	// Oozie 4 fails every dry run of a bundle with a NullPointerException.
	if !c.IsOozie4() {
		resolved, err := c.Oozie.DryRun(ctx, properties)
		RequireNoError(t, err)
		AssertContains(t, resolved, c.URI("coordinator.xml"))
	}
	bundleID, err := c.Oozie.Submit(ctx, properties)
	RequireNoError(t, err)

	var id string
	c.WaitUntil("the member", func() bool {
		bundle, err := c.Oozie.GetBundle(ctx, bundleID)
		RequireNoError(t, err)
		for _, member := range bundle.Coordinators {
			id = member.ID
		}
		return id != ""
	})
	var job *oozie.Coordinator
	fetchActionNumbers := func(query oozie.ActionQuery) (found []int) {
		job, err = c.Oozie.GetCoordinator(ctx, id, query)
		RequireNoError(t, err)
		for _, action := range job.Actions {
			found = append(found, action.Number)
		}
		return found
	}
	succeeded := oozie.ActionQuery{Limit: oozie.AllActions, Statuses: []oozie.Status{oozie.Succeeded}}
	c.WaitUntil("the first run", func() bool { return len(fetchActionNumbers(succeeded)) == 1 })
	start := job.Start.Time
	for expected, query := range map[string]oozie.ActionQuery{
		"[]":        {},
		"[1 2 3 4]": {Limit: oozie.AllActions},
		"[3 2]":     {Skip: 1, Limit: 2, NewestFirst: true},
		"[2 3 4]":   {Limit: 9, NotStatuses: []oozie.Status{oozie.Succeeded}},
		"[2 3]":     {Limit: 9, From: start.Add(time.Second), Before: start.Add(15 * time.Minute)},
	} {
		if got := fmt.Sprint(fetchActionNumbers(query)); got != expected {
			t.Errorf("%+v returns %s, expected %s", query, got, expected)
		}
	}

	if !c.IsOozie4() {
		missing, err := c.Oozie.GetMissingDependencies(ctx, id, []int{2})
		RequireNoError(t, err)
		if len(missing) != 1 || missing[0].Number != 2 ||
			!slices.Contains(missing[0].Inputs[0].Missing, c.URI("in/05/_SUCCESS")) {
			t.Errorf("missing: %+v", missing)
		}
	}
	if killed, err := c.Oozie.KillActions(ctx, id, []int{3}); err != nil || len(killed) != 1 {
		t.Errorf("KillActions = %v, %v", killed, err)
	}
	if rerun, err := c.Oozie.RerunActions(ctx, id, []int{1}, oozie.RerunOptions{}); err != nil || len(rerun) != 1 ||
		!c.Exists("in/00") {
		t.Errorf("RerunActions = %v, %v; output kept: %v", rerun, err, c.Exists("in/00"))
	}

	changed := job.Conf
	changed["colour"] = "green"
	RequireNoError(t, c.Oozie.DryRunUpdate(ctx, id, changed))
	fetchActionNumbers(oozie.ActionQuery{})
	if job.Conf["colour"] != "" {
		t.Error("a dry run changed the job")
	}
	RequireNoError(t, c.Oozie.Update(ctx, id, changed))
	RequireNoError(t, c.Oozie.Change(ctx, id, "concurrency=3"))
	fetchActionNumbers(oozie.ActionQuery{})
	if job.Conf["colour"] != "green" || job.Concurrency != 3 || job.BundleID != bundleID || job.Total != 4 {
		t.Errorf("after update and change: %+v", job)
	}
	if err := c.Oozie.Change(ctx, id, "endtime=2020-01-01T00:10Z"); !oozie.HasCode(err, oozie.CodeActionInProgress) {
		t.Errorf("ending before a killed action: %v", err)
	}

	filter := oozie.Filter{Names: []string{c.Unique}, Statuses: oozie.CoordinatorJob.Statuses()}
	if rows, err := c.Oozie.ListCoordinators(ctx, filter); err != nil || len(rows) != 1 ||
		rows[0].Path != c.URI("coordinator.xml") {
		t.Errorf("ListCoordinators = %+v, %v", rows, err)
	}
	if rows, err := c.Oozie.ListBundles(ctx, filter); err != nil || len(rows) != 1 || rows[0].ID != bundleID {
		t.Errorf("ListBundles = %+v, %v", rows, err)
	}
}
