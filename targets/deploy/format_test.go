package deploy

import (
	"archive/zip"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/store"
)

func TestFormat1StillOpens(t *testing.T) {
	const fixtures = "../../testdata/format-1/"
	f, ctx := newFixture(t), t.Context()
	root, err := zip.OpenReader(fixtures + "target.zip")
	f.requireNoError(err)
	defer root.Close()
	for _, file := range root.File {
		data, err := fs.ReadFile(root, file.Name)
		f.requireNoError(err)
		f.requireNoError(store.WriteFile(ctx, f.Store, file.Name, data, store.IsPrivate(file.Mode())))
	}
	// The stamps are those of HDFS, which this store never returns, so every file is read and checked.
	manifest := f.readManifest()
	expected := []release.Address{
		"bundle.all", "coordinator.member", "coordinator.nightly", "design.classic", "design.pinned",
		"design.unshared", "workflow.daily",
	}
	if manifest.Number != 2 || !slices.Equal(manifest.Release.Addresses(), expected) ||
		len(manifest.Release.Coordinators()) != 2 {
		t.Fatalf("the manifest is %+v", manifest)
	}
	history, err := f.History(ctx, 0)
	f.requireNoError(err)
	if len(history) != 2 || history[0].Author != "ci@runner" || f.readFile(history[0].Backups[0].SavedAs) != "hot fix\n" {
		t.Fatalf("history starts with %+v", history[0])
	}
	if lock, err := f.Unlock(ctx, ""); err != nil || lock.Author != "ci@runner" {
		t.Fatalf("the lock is %v, %v", lock, err)
	}

	saved, err := OpenPlan(fixtures + "plan.out")
	f.requireNoError(err)
	defer saved.Close()
	if script := saved.Changes[0].Files[0]; Summarize(saved.Changes) != (Summary{Change: 3}) ||
		!strings.Contains(saved.Diff(script), "+echo classic 4\n") {
		t.Fatalf("the plan is %s", summarizePlan(saved.Plan))
	}
	saved.Target.Root = f.Target.Root
	backup := history[0].Backups[0].SavedAs
	if f.listFiles(savedDir)[backup].Private {
		t.Fatalf("expected the fixture's backup %s to be readable by others", backup)
	}
	f.apply(saved.Plan)
	f.assertDeployed(saved.Release)
	if !f.listFiles(savedDir)[backup].Private || f.readFile(backup) != "hot fix\n" {
		t.Fatalf("expected the apply to make %s private and keep its content", backup)
	}

	restore := f.assertPlanSummary(f.requirePlan(f.PlanRestore(ctx, []string{"removed"})), `add design.removed["a"]()`)
	f.apply(restore)
	rollback := f.requirePlan(f.PlanRollback(ctx, 1, nil))
	if len(rollback.Jobs.Notices) != 2 || !strings.Contains(rollback.Jobs.Notices[0].Text, "checked or updated") {
		t.Fatalf("the ledger's two running jobs gave the notices %+v", rollback.Jobs.Notices)
	}
	f.apply(rollback)
	f.assertDeployed(rollback.Release)
	if actual := f.readFile("workflows/classic/classic.sh"); actual != "echo classic 1\n" {
		t.Fatalf("the rollback left %q", actual)
	}
}
