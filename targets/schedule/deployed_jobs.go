package schedule

import (
	"context"
	"fmt"

	"github.com/howdah-hcl/howdah/schema/release"
)

// This file compares the ledger's jobs with a release, for the commands that must not combine two releases in a run.

// JobContinuity is how a coordinator job of the ledger relates to the release that a plan deploys.
type JobContinuity struct {
	// IsContinued is true if the job's runs that have not started get the release's definition. It is false for the jobs
	// of a removed schedule, except for its backfills, whose runs are cancelled, and for an outdated job that was
	// started after the plan was made.
	IsContinued bool
	// IsUnpinned is true if the job may start a workflow at the workflow's own path.
	IsUnpinned bool
}

// ListJobContinuity describes each coordinator job of the ledger, by id, once plan has deployed next.
func (s Reconciler) ListJobContinuity(
	ctx context.Context, plan *Plan, next *release.Release,
) (map[string]JobContinuity, error) {
	l, err := s.readLedgerWithIDs(ctx)
	if err != nil {
		return nil, err
	}
	steps, revisions := map[int]*Step{}, map[release.Identity]release.Digest{}
	for _, step := range plan.Steps {
		if step != nil {
			steps[step.Entry] = step
		}
	}
	for _, instance := range next.Coordinators() {
		revisions[instance.Identity] = instance.Revision
	}
	jobs := map[string]JobContinuity{}
	for i, e := range l.Entries {
		for _, j := range e.Jobs {
			isContinued := !e.Removed && j.Revision == revisions[e.Identity]
			if step := steps[i]; step != nil {
				isContinued = step.Desired != nil || j.isBackfill()
			}
			jobs[j.ID] = JobContinuity{IsContinued: isContinued, IsUnpinned: j.Unpinned}
		}
	}
	return jobs, nil
}

// CheckIdentities returns an error if an interrupted apply has renamed, moved or removed a schedule in deployed, but
// not yet in the ledger. A backfill could then record its times under a second entry.
func (s Reconciler) CheckIdentities(ctx context.Context, deployed *release.Release) error {
	l, err := readLedger(ctx, s.Store)
	if err != nil {
		return err
	}
	isDeployed := map[release.Identity]bool{}
	for _, instance := range deployed.Coordinators() {
		isDeployed[instance.Identity] = true
	}
	for _, e := range l.Entries {
		if !e.Removed && e.hasScheduleHistory() && !isDeployed[e.Identity] {
			return fmt.Errorf("%s is no longer deployed, but an apply has not finished with its jobs; "+
				"run `howdah apply` first", e.Identity)
		}
	}
	return nil
}
