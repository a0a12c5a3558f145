package schedule

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"

	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// killUnstartedBundles kills a bundle that is to be replaced before its kick-off. It has started no coordinator.
func (a *Applier) killUnstartedBundles(ctx context.Context, tasks []*task) error {
	const margin = 2 * time.Minute
	killed := map[string]bool{}
	for _, t := range tasks {
		for _, j := range a.state.listObservedJobs(t.entry) {
			if !t.Close || !j.isAwaitingKickOff() || killed[j.live.BundleID] {
				continue
			}
			var kickOff time.Time
			a.readLocked(func() { kickOff = a.ledger.findBundle(j.Bundle).KickOff })
			if j.live.Status == oozie.Prep && a.Now().Add(margin).After(kickOff) {
				return t.wrapError(fmt.Errorf("bundle %s is about to kick off; apply again once it has", j.live.BundleID))
			}
			if err := a.killBundle(ctx, j.live.BundleID); err != nil {
				return t.wrapError(err)
			}
			killed[j.live.BundleID] = true
			a.reportProgress(t, "withdrew bundle %s, which had not kicked off", j.live.BundleID)
		}
	}
	return nil
}

// closeJobs ends a task's open jobs at a cutover time, and its backfills if the schedule is removed.
func (a *Applier) closeJobs(ctx context.Context, t *task) error {
	if !t.Close {
		t.closed = true
		return nil
	}
	for _, j := range a.state.listObservedJobs(t.entry) {
		var err error
		switch {
		case j.Phase != phaseClosed:
			err = a.closeJob(ctx, t, j)
		case t.Desired == nil && j.isRunningBackfill():
			err = a.cancelBackfill(ctx, t, j.job)
		}
		if err != nil {
			return fmt.Errorf("cannot end job %s: %w", j.ID, err)
		}
	}
	t.closed = true
	return nil
}

// closeJob moves a job's end time to the cutover time, and records the times that it no longer has.
func (a *Applier) closeJob(ctx context.Context, t *task, j observedJob) error {
	if j.isAwaitingKickOff() {
		return a.record(ctx, func() {
			t.entry.Timeline = t.entry.Timeline.close(j, time.Time{}, a.Now(), nil)
			t.entry.Jobs = slices.DeleteFunc(t.entry.Jobs, func(other *job) bool { return other == j.job })
		})
	}
	var now, cutover time.Time
	var err error
	if j.live != nil {
		err = a.recordCancelledRuns(ctx, t.entry, j)
	}
	if j.live != nil && err == nil {
		err = a.setBoundary(ctx, j.job, endTime, func(observed observedJob) time.Time {
			j, now = observed, a.Now()
			cutover = j.computeCutover(now, t.getSuccessorSchedule())
			if !j.isActive() {
				return time.Time{}
			}
			return cutover
		})
	}
	if j.live == nil || cluster.IsJobNotFound(err) {
		j.live, now = nil, a.Now()
		cutover = j.computeCutover(now, nil)
	} else if err != nil {
		return err
	}
	a.reportProgress(t, "job %s ends at %s", cmp.Or(j.ID, j.Name), formatTimestamp(cutover))
	return a.record(ctx, func() { t.entry.closeJob(j, cutover, now, t.getSuccessorSchedule()) })
}

// closeJob records that the open job j ends at cutover.
func (e *entry) closeJob(j observedJob, cutover, now time.Time, successor *calendar.Schedule) {
	if j.live != nil && !j.isActive() {
		e.Timeline = e.Timeline.applyFinishedJob(j) // It may have been killed since it was inspected.
	}
	e.Timeline, j.Phase = e.Timeline.close(j, cutover, now, successor), phaseClosed
	if j.Schedule != nil {
		j.Schedule.End = cutover
	}
	if j.isActive() {
		j.StartedBefore = j.getEarliestPendingTime()
	}
}

// recordCancelledRuns records the runs of an unfinished job that were killed before they started. Oozie reports a job
// that ends with only such runs as KILLED, and they would then appear to have been waiting at a kill of the job.
func (a *Applier) recordCancelledRuns(ctx context.Context, e *entry, j observedJob) error {
	job, err := a.Oozie.GetCoordinator(ctx, j.ID, oozie.ActionQuery{
		Limit: oozie.AllActions, Statuses: []oozie.Status{oozie.Killed},
	})
	if err != nil || job.Status.IsFinished() {
		return err
	}
	cancelled := slices.DeleteFunc(job.Actions, func(run oozie.CoordinatorAction) bool {
		return run.WorkflowID != "" || slices.Contains(j.Renewing, run.Number)
	})
	if len(cancelled) == 0 {
		return nil
	}
	return a.record(ctx, func() {
		for _, run := range cancelled {
			e.Timeline = e.Timeline.resolveClaims(j.Token, run.Nominal.Time, run.Nominal.Add(time.Minute), stateSkipped)
		}
	})
}

// getSuccessorSchedule returns the schedule of the job that the task submits, or nil.
func (t *task) getSuccessorSchedule() *calendar.Schedule {
	if !t.Submit {
		return nil
	}
	return t.Desired.Schedule
}

// cancelBackfill removes the runs of a backfill that have not started. Those that are running finish.
func (a *Applier) cancelBackfill(ctx context.Context, t *task, j *job) error {
	var end time.Time
	err := a.setConcurrency(ctx, j.ID, 0)
	if err == nil {
		err = a.setBoundary(ctx, j, endTime, func(observed observedJob) time.Time {
			end = minTime(observed.getFirstUnstartedTime(), observed.live.End.Time)
			return end
		})
	}
	if err != nil {
		return err
	}
	live, err := a.readProgress(ctx, j.ID)
	if err != nil {
		return err
	}
	var numbers []int
	err = a.record(ctx, func() {
		t.entry.Timeline = t.entry.Timeline.revertClaims(j.Token, end, endOfTime)
		for _, run := range live.unstarted {
			numbers = append(numbers, run.Number)
			t.entry.Timeline = t.entry.Timeline.revertClaims(j.Token, run.Nominal.Time, run.Nominal.Add(time.Minute))
		}
	})
	if err == nil {
		err = a.killRuns(ctx, j.ID, numbers)
	}
	if err != nil {
		return err
	}
	a.reportProgress(t, "ended backfill %s", j.ID)
	return a.record(ctx, func() { j.Backfill.IsCancelled = true })
}
