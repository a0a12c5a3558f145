package deploy

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
)

func (f fixture) saveAndOpen(plan *Plan) (*Plan, error) {
	f.t.Helper()
	file := filepath.Join(f.t.TempDir(), "plan.out")
	f.requireNoError(plan.Save(file))
	saved, err := OpenPlan(file)
	if err != nil {
		return nil, err
	}
	f.t.Cleanup(func() { _ = saved.Close() })
	return saved.Plan, nil
}

func TestSavedPlanGoesStale(t *testing.T) {
	old, desired := compileWorkflows(newPinnedWorkflow("a", "1"),
		newPinnedWorkflow("b", "1")), compileWorkflows(newPinnedWorkflow("a", "2"), newPinnedWorkflow("b",
		"1"), newPinnedWorkflow("c", "1"))
	for name, test := range map[string]struct {
		modifyTarget func(fixture)
		stale        bool
	}{
		"nothing happens":   {func(fixture) {}, false},
		"an untouched file": {func(f fixture) { f.writeFile("workflows/b/workflow.xml", "x") }, false},
		"the same bytes again": {func(f fixture) {
			f.writeFile("workflows/a/workflow.xml", f.readFile("workflows/a/workflow.xml"))
		}, false},
		"a new release": {func(f fixture) {
			f.deploy(compileWorkflows(newPinnedWorkflow("a", "1"), newPinnedWorkflow("b", "2")))
		}, true},
		"a file that it changes": {func(f fixture) {
			f.writeFile("workflows/a/workflow.xml", strings.ToUpper(f.readFile("workflows/a/workflow.xml")))
		}, true},
		"a file that it adds": {func(f fixture) { f.writeFile("workflows/c/workflow.xml", "x") }, true},
		"a file that it needs": {func(f fixture) {
			f.requireNoError(f.Store.Remove(f.t.Context(), "workflows/a/job.properties"))
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			runOnEachStore(t, func(f fixture) {
				f.deploy(old)
				plan := f.requirePlan(f.saveAndOpen(f.plan(desired)))
				test.modifyTarget(f)
				before := f.listFiles(".")
				_, err := f.Apply(f.t.Context(), plan, cluster.RejectRunning)
				if errors.Is(err, ErrStale) != test.stale || !test.stale && err != nil ||
					maps.Equal(before, f.listFiles(".")) != test.stale {
					f.t.Fatalf("got %v", err)
				}
			})
		})
	}
}

func TestSavedPlanCannotLeaveTheRoot(t *testing.T) {
	for _, name := range []string{"../x", "/etc/x", "a/../../x", ".howdah/head.json", ".HOWDAH/x", `..\x`, "."} {
		f := newFixture(t)
		plan := f.plan(compileWorkflows(newPinnedWorkflow("a", "1")))
		plan.Steps[0].Path = name
		_, err := f.saveAndOpen(plan)
		f.requireErrorContains(err, "is not a path")
	}
}

func TestManifestCannotLeaveTheRoot(t *testing.T) {
	f := newFixture(t)
	f.deploy(compileWorkflows(newPinnedWorkflow("a", "1")))
	f.writeFile(manifestFile(1), strings.ReplaceAll(f.readFile(manifestFile(1)), "workflows/a/job.properties",
		"../job.properties"))
	_, err := f.Plan(t.Context(), compileWorkflows(newPinnedWorkflow("a", "1")), Scope{Destroy: true})
	f.requireErrorContains(err, "is corrupt")
}

func TestSourceThatChangesAfterThePlanIsNotUploaded(t *testing.T) {
	for _, later := range []string{"two", "on", "one more"} {
		f := newFixture(t)
		plan := f.plan(compileWorkflows(newPinnedWorkflow("a", "one")))
		plan.content[release.Sum([]byte("one"))] = release.Bytes(later)
		f.requireErrorContains(plan.Save(filepath.Join(t.TempDir(), "plan")), `"a.sh" has changed`)
		_, err := f.Apply(t.Context(), plan, cluster.RejectRunning)
		f.requireErrorContains(err, `"a.sh" has changed`)
		if left := f.listFiles("."); len(left) > 0 {
			t.Fatalf("left %v", left)
		}
	}
}

func TestNewerFormatIsRejected(t *testing.T) {
	for _, name := range []string{headFile, manifestFile(1), journalFile} {
		f := newFixture(t)
		f.deploy(compileWorkflows(newPinnedWorkflow("a", "1")))
		f.writeFile(name, `{"release": "of another shape", "format": 2}`)
		_, err := f.Plan(t.Context(), compileWorkflows(newPinnedWorkflow("a", "1")), Scope{})
		f.requireErrorContains(err, "has format 2")
	}
	f := newFixture(t)
	plan := f.plan(compileWorkflows(newPinnedWorkflow("a", "1")))
	plan.Format = 2
	_, err := f.saveAndOpen(plan)
	f.requireErrorContains(err, "has format 2")
}

func TestMissingHeadIsNotAnEmptyRoot(t *testing.T) {
	f := newFixture(t)
	f.deploy(compileWorkflows(newPinnedWorkflow("a", "1")))
	f.deploy(compileWorkflows(newPinnedWorkflow("a", "2")))
	f.requireNoError(f.Store.Remove(t.Context(), headFile))
	_, err := f.Plan(t.Context(), compileWorkflows(newPinnedWorkflow("a", "2")), Scope{})
	f.requireErrorContains(err, "copy "+recordFile(2))
}

func TestTruncatedPlanIsRejected(t *testing.T) {
	f := newFixture(t)
	file := filepath.Join(t.TempDir(), "plan")
	f.requireNoError(f.plan(compileWorkflows(newPinnedWorkflow("a", "1"))).Save(file))
	f.requireNoError(os.Truncate(file, 300))
	_, err := OpenPlan(file)
	f.requireErrorContains(err, "not a complete saved plan")
}
