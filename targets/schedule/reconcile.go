package schedule

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

// reconcileJob updates an existing job to its desired end time, definition and pause state.
// Every request is idempotent, so it also completes an update that a crash interrupted.
func (a *Applier) reconcileJob(ctx context.Context, t *task, j *job) error {
	if open := t.entry.listOpenJobs(); j.Phase == phaseOpen && j == open[len(open)-1] && t.Desired.Schedule != nil {
		if err := a.moveEnd(ctx, t, j); err != nil {
			return err
		}
	}
	live, err := a.readJob(ctx, j.ID)
	if err != nil {
		return err
	}
	revision, reachableFiles, unpinned, rewritten := j.Revision, j.ReachableFiles, j.Unpinned, j.Rewritten
	// A job that has finished since it was inspected is not updated, so a rerun must still find it outdated.
	if t.Desired != nil && live.isActive(j) {
		revision = t.Desired.Revision
	}
	if observed := (observedJob{j, live}); t.needsUpdate(observed) {
		err = a.recordOutputChange(ctx, t, observed)
		// An update restores the concurrency that Hold set to 0, so the old runs must be removed first.
		if err == nil && j.Unpinned {
			err = a.removeUnstartedRuns(ctx, j, true)
		}
		if err == nil {
			err = a.updateJob(ctx, t.definition, observed, j.Token, a.sendUpdate)
		}
		if err == nil {
			err = a.removeUnstartedRuns(ctx, j, false)
		}
		if err == nil {
			live.Coordinator, err = a.getCoordinator(ctx, j.ID)
		}
		if err != nil {
			return err
		}
		rewritten = findDifferentProperties(t.Desired, live.Conf)
		reachableFiles, unpinned = t.Desired.ReachableFiles, t.Desired.Unpinned
		a.reportProgress(t, "updated job %s", j.ID)
	}
	if err := a.recreateRuns(ctx, j); err != nil {
		return fmt.Errorf("cannot renew its waiting runs: %w", err)
	}
	paused := j.Phase == phaseOpen && t.Desired.Paused
	if err := a.setPaused(ctx, t, j, paused); err != nil {
		return err
	}
	return a.record(ctx, func() {
		j.Revision, j.ReachableFiles, j.Unpinned, j.Rewritten = revision, reachableFiles, unpinned, rewritten
		j.Paused, j.UpdateInProgress = paused, false
	})
}

func (a *Applier) recordOutputChange(ctx context.Context, t *task, j observedJob) error {
	changedBefore, err := a.computeOutputsChangedBefore(ctx, t.definition, j)
	if err != nil || changedBefore.Equal(j.OutputsChangedBefore) {
		return err
	}
	return a.record(ctx, func() { j.OutputsChangedBefore = changedBefore })
}

// moveEnd sets a job's end time to the desired one, or to the nearest that its started runs allow.
func (a *Applier) moveEnd(ctx context.Context, t *task, j *job) error {
	desired, live := t.Desired.Schedule.End, a.state.live[j.Token].Coordinator
	if j.DesiredEnd.Equal(desired) && j.Schedule.End.Equal(live.End.Time) {
		return nil
	}
	err := a.setBoundary(ctx, j, endTime, func(observed observedJob) time.Time {
		if last, found := j.Schedule.Last(desired, observed.getFirstUnstartedTime()); found {
			return last.Add(time.Minute)
		}
		return maxTime(desired, observed.live.lastStarted.Add(time.Minute))
	})
	if err != nil {
		return err
	}
	live, err = a.getCoordinator(ctx, j.ID)
	if err != nil {
		return err
	}
	a.reportProgress(t, "job %s ends at %s", j.ID, formatTimestamp(live.End.Time))
	return a.record(ctx, func() {
		j.DesiredEnd, j.Schedule.End = desired, live.End.Time
		t.entry.Timeline = t.entry.Timeline.applyEnd(j, live.End.Time)
	})
}

// updateJob sends a job the desired definition with the job's own name and times, through the document of token.
func (s Reconciler) updateJob(
	ctx context.Context, d *jobDefinition, j observedJob, token string,
	send func(context.Context, string, map[string]string) error,
) error {
	times := j.Schedule
	if times != nil {
		actual := *times
		actual.End, times = j.live.End.Time, &actual
		if _, due := times.Next(times.Start); !due {
			return nil // Oozie rejects a definition without a nominal time, and no run needs it.
		}
	}
	properties, err := s.uploadDefinition(ctx, d.adaptTo(j.job), token, j.live.Name, times)
	if err != nil {
		return err
	}
	if j.live.BundleID != "" {
		properties[bundleProperty] = j.live.BundleID
	}
	return send(ctx, j.ID, properties)
}

// removeUnstartedRuns removes the runs that have not started, so that they are materialized again
// from the job's current definition; after an update alone they keep the old one.
// With pauseIfDue, it also pauses a job that has no such run but is about to materialize one that could start at once.
func (a *Applier) removeUnstartedRuns(ctx context.Context, j *job, pauseIfDue bool) error {
	live, err := a.getCoordinator(ctx, j.ID)
	if err != nil {
		return err
	}
	waiting, err := a.listUnstartedRuns(ctx, j.ID, unstartedStatuses...)
	if err != nil {
		return err
	}
	isDue := pauseIfDue && live.NextMaterialized.Before(minTime(a.Now().Add(time.Minute), live.End.Time))
	if err := a.record(ctx, func() { j.Concurrency = cmp.Or(live.Concurrency, j.Concurrency) }); err != nil ||
		len(waiting) == 0 && !isDue {
		return err
	}
	// With a concurrency of 0, no run can start between reading its status and the next request.
	if err := a.setConcurrency(ctx, j.ID, 0); err != nil {
		return err
	}
	// A pause time silently deletes the runs after the last that has started. Oozie materializes
	// them again within minutes, which is too late for a job that skips late runs.
	if live.Execution != "LAST_ONLY" && live.Execution != "NONE" {
		if err := a.pauseJob(ctx, j); err != nil {
			return err
		}
	}
	waiting, err = a.listUnstartedRuns(ctx, j.ID, unstartedStatuses...)
	if err != nil || len(waiting) == 0 {
		return err
	}
	if err := a.record(ctx, func() {
		j.Renewing = slices.Sorted(slices.Values(slices.Concat(j.Renewing,
			waiting)))
	}); err != nil {
		return err
	}
	return a.killRuns(ctx, j.ID, waiting)
}

// recreateRuns reruns the runs that were killed to be renewed, and restores the job's concurrency.
func (a *Applier) recreateRuns(ctx context.Context, j *job) error {
	if len(j.Renewing) > 0 {
		killed, err := a.listUnstartedRuns(ctx, j.ID, oozie.Killed)
		if err == nil {
			err = a.rerunActions(ctx, j.ID, intersect(killed, j.Renewing), oozie.RerunOptions{Refresh: true})
		}
		if err != nil {
			return err
		}
		if err := a.record(ctx, func() { j.Renewing = nil }); err != nil {
			return err
		}
	}
	live, err := a.getCoordinator(ctx, j.ID)
	if err != nil || live.Concurrency != 0 || j.Concurrency == 0 || isHalted(live.Status) {
		return err
	}
	return a.setConcurrency(ctx, j.ID, j.Concurrency)
}

// pauseJob stops a job before its first run that has not started.
func (a *Applier) pauseJob(ctx context.Context, j *job) error {
	return a.setBoundary(ctx, j, pauseTime, func(observed observedJob) time.Time {
		// A cron job can lose a time if it materializes up to a pause, so it must not get that far.
		return minTime(observed.getFirstUnstartedTime(),
			maxTime(observed.live.NextMaterialized.Time, observed.live.Start.Time))
	})
}

func (a *Applier) setPaused(ctx context.Context, t *task, j *job, paused bool) error {
	live, err := a.getCoordinator(ctx, j.ID)
	switch {
	case err != nil || isHalted(live.Status):
		return err
	case paused:
		if !j.Paused {
			a.reportProgress(t, "pausing job %s", j.ID)
		}
		return a.pauseJob(ctx, j)
	case !live.Pause.IsZero():
		if j.Paused && j.Phase == phaseOpen {
			a.reportProgress(t, "resuming job %s", j.ID)
		}
		if err := a.clearPause(ctx, j.ID); err != nil {
			return err
		}
	}
	if !live.Status.IsFinished() && !live.Start.Before(live.End.Time) {
		return a.Oozie.Kill(ctx, j.ID) // It has no run, and Oozie finishes it only if it was not paused.
	}
	if !live.Status.IsSuspended() || t.Desired == nil || t.Desired.Paused {
		return nil
	}
	a.reportProgress(t, "resuming job %s", j.ID)
	if j.Bundle != "" {
		b, err := a.Oozie.GetBundle(ctx, live.BundleID)
		if err == nil && b.Status.IsSuspended() {
			err = a.Oozie.Resume(ctx, b.ID)
		}
		if err != nil {
			return err
		}
	}
	return a.resumeJob(ctx, j.ID)
}
