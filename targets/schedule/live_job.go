package schedule

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

// isHalted reports whether a job with status was stopped early, by a user or by an error.
func isHalted(status oozie.Status) bool {
	return status == oozie.Killed || status == oozie.Failed || status == oozie.Ignored
}

var (
	unstartedStatuses = []oozie.Status{oozie.Waiting, oozie.Ready}
	failedStatuses    = []oozie.Status{oozie.Failed, oozie.Killed, oozie.TimedOut}
)

// liveJob is the state of a coordinator job in Oozie.
type liveJob struct {
	*oozie.Coordinator
	// lastStarted and unstarted are the job's progress, which is read only where it is needed. lastStarted is the time
	// of the latest run that is no longer waiting, unless Oozie has purged it.
	lastStarted time.Time
	// unstarted are the runs that are waiting, or were when the job was interrupted, oldest first.
	unstarted []oozie.CoordinatorAction
	// awaitingKickOff is true for a member that its bundle will start at kick-off. It has no id yet.
	awaitingKickOff bool
}

// isInterrupted reports whether the job may have finished without starting all its runs. A killed job whose runs are
// rerun ends with another status, and has not materialized its remaining times.
func (live *liveJob) isInterrupted() bool {
	return isHalted(live.Status) || live.Status == oozie.DoneWithError && live.NextMaterialized.Before(live.End.Time)
}

// frequency does not set EndOf, which Oozie does not report.
func (live *liveJob) frequency() calendar.Frequency {
	count, err := strconv.Atoi(live.Frequency)
	if err != nil {
		return calendar.Frequency{Cron: live.Frequency}
	}
	return calendar.Frequency{Count: count, Unit: calendar.Unit(live.TimeUnit)}
}

func (s Reconciler) getCoordinator(ctx context.Context, id string) (*oozie.Coordinator, error) {
	return s.Oozie.GetCoordinator(ctx, id, oozie.ActionQuery{})
}

func (s Reconciler) listRuns(ctx context.Context, id string, query oozie.ActionQuery) ([]oozie.CoordinatorAction, error) {
	if query.Limit == 0 {
		query.Limit = oozie.AllActions
	}
	c, err := s.Oozie.GetCoordinator(ctx, id, query)
	if err != nil {
		return nil, err
	}
	return c.Actions, nil
}

// readJob returns a job, with its progress if it is interrupted, suspended or paused.
func (s Reconciler) readJob(ctx context.Context, id string) (*liveJob, error) {
	c, err := s.getCoordinator(ctx, id)
	if err != nil {
		return nil, err
	}
	if live := (&liveJob{Coordinator: c}); !live.isInterrupted() && !c.Status.IsSuspended() && c.Pause.IsZero() {
		return live, nil
	}
	return s.readProgress(ctx, id)
}

// readProgress returns a job with its progress.
func (s Reconciler) readProgress(ctx context.Context, id string) (*liveJob, error) {
	query := oozie.ActionQuery{Limit: oozie.AllActions, Statuses: unstartedStatuses}
	c, err := s.Oozie.GetCoordinator(ctx, id, query)
	if err != nil {
		return nil, err
	}
	live := &liveJob{Coordinator: c, unstarted: c.Actions}
	// lastStarted is read last, so that it accounts for a run that starts between the requests.
	latest, err := s.readLastStarted(ctx, id)
	if err != nil {
		return nil, err
	}
	if !latest.isInterrupted() {
		live.lastStarted = latest.lastStarted
		return live, nil
	}
	killed, err := s.listRuns(ctx, id, oozie.ActionQuery{Statuses: []oozie.Status{oozie.Killed}})
	latest.unstarted = slices.DeleteFunc(killed, func(run oozie.CoordinatorAction) bool { return run.WorkflowID != "" })
	return latest, err
}

// readLastStarted returns a job with lastStarted. Killing a job also kills its
// waiting runs, which do not count as started.
func (s Reconciler) readLastStarted(ctx context.Context, id string) (*liveJob, error) {
	const fullPage = 1000
	query := oozie.ActionQuery{Limit: 1, NewestFirst: true, NotStatuses: unstartedStatuses}
	for ; ; query.Skip, query.Limit = query.Skip+query.Limit, fullPage {
		c, err := s.Oozie.GetCoordinator(ctx, id, query)
		if err != nil {
			return nil, err
		}
		live := &liveJob{Coordinator: c}
		for _, run := range c.Actions {
			if !live.isInterrupted() || run.WorkflowID != "" || run.Status != oozie.Killed {
				live.lastStarted = run.Nominal.Time
				return live, nil
			}
		}
		if len(c.Actions) < query.Limit {
			return live, nil
		}
	}
}
