package deploy

import (
	"testing"

	"github.com/howdah-hcl/howdah/targets/cluster"
)

func TestApplyWithNoChangesMakesEarlierBackupsPrivate(t *testing.T) {
	runOnEachStore(t, func(f fixture) {
		ctx, r := f.t.Context(), compileWorkflows(newPinnedWorkflow("a", "one"))
		f.writeFile("workflows/a/workflow.xml", "by hand")
		backup := f.deploy(r).Backups[0].SavedAs
		// Earlier versions left the backup readable, and stored no provenance.
		f.requireNoError(f.Store.SetPrivate(ctx, backup, false))
		f.requireNoError(f.Store.Remove(ctx, provenanceFile))

		record, err := f.Apply(ctx, f.plan(r), cluster.RejectRunning)
		f.requireNoError(err)
		if record != nil || !f.listFiles(savedDir)[backup].Private || f.readFile(backup) != "by hand" {
			f.t.Fatalf("expected no release, and %s private and intact; got the record %+v", backup, record)
		}
		migrated, err := readState(ctx, f.Store)
		f.requireNoError(err)
		if migrated.hasUnmigratedReleases() {
			f.t.Fatal("expected the provenance to record the migration")
		}
	})
}
