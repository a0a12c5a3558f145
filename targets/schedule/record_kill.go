package schedule

import (
	"context"
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

// ManagesJob reports whether the coordinator or bundle job with an id may be in the ledger, which lacks the id of a
// job whose submission was interrupted.
func (s Reconciler) ManagesJob(ctx context.Context, id string) (bool, error) {
	l, err := readLedger(ctx, s.Store)
	if err != nil {
		return false, err
	}
	_, j := l.findJob(id)
	return j != nil || len(l.listJobsWithoutID()) > 0 ||
		slices.ContainsFunc(l.Bundles, func(b *bundleJob) bool { return b.ID == id }), nil
}

// RecordProgress stores the ids of the jobs and how far the finished ones got, before Oozie purges them.
// The caller holds the target's lock.
func (s Reconciler) RecordProgress(ctx context.Context) error {
	state, err := s.inspectLedger(ctx)
	if err != nil {
		return err
	}
	return s.storeLedger(ctx, state)
}

// RecordKill stores the progress of a coordinator job, a bundle job or one run that has just been killed. So the times
// that a job has run are known after Oozie purges it, and a cancelled run is not given to a successor.
// The caller holds the target's lock.
func (s Reconciler) RecordKill(ctx context.Context, id string) error {
	kind, jobID, runNumber, err := oozie.ParseID(id)
	if err != nil {
		return err
	}
	if kind == oozie.BundleJob {
		if err := s.waitForKilledMembers(ctx, id); err != nil {
			return err
		}
	}
	state, err := s.inspectLedger(ctx)
	if err != nil {
		return err
	}
	if e, j := state.ledger.findJob(jobID); runNumber != "" && e != nil && !j.isBackfill() {
		run, err := s.Oozie.GetCoordinatorAction(ctx, id)
		if err != nil {
			return err
		}
		if run.WorkflowID == "" {
			e.Timeline = e.Timeline.update(run.Nominal.Time, run.Nominal.Add(time.Minute), func(i *interval) {
				if i.Job == j.Token || i.State == stateRequeued { // Otherwise another job has the time now.
					i.State, i.Job, i.Previous = stateSkipped, "", ""
				}
			})
		}
	}
	return s.storeLedger(ctx, state)
}

func (s Reconciler) storeLedger(ctx context.Context, state *State) error {
	writer, err := s.newFencedRecorder(ctx, state)
	if err != nil {
		return err
	}
	return writer.record(ctx, func() {})
}

// newFencedRecorder returns a recorder for the ledger of state. A write drops the unconfirmed submissions from the
// ledger, so it first ensures that none can create a job.
func (s Reconciler) newFencedRecorder(ctx context.Context, state *State) (*recorder, error) {
	if err := s.fenceSubmissions(ctx, state, func() error { return nil }); err != nil {
		return nil, err
	}
	return &recorder{files: s.Store, ledger: state.ledger}, nil
}

func (s Reconciler) waitForKilledMembers(ctx context.Context, id string) error {
	return waitUntilZero(ctx, "bundle "+id+" to kill its coordinators", func() (int, error) {
		b, err := s.Oozie.GetBundle(ctx, id)
		if err != nil {
			return 0, err
		}
		return len(slices.DeleteFunc(b.Coordinators, func(c oozie.Coordinator) bool { return c.Status.IsFinished() })), nil
	})
}
