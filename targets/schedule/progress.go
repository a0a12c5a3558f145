package schedule

import (
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
)

// observedJob is a job of the ledger with its state in Oozie, which is nil if Oozie has purged it.
type observedJob struct {
	*job
	live *liveJob
}

func (state *State) listObservedJobs(e *entry) (jobs []observedJob) {
	for _, j := range e.Jobs {
		jobs = append(jobs, observedJob{j, state.live[j.Token]})
	}
	return jobs
}

func (j observedJob) isActive() bool { return j.live.isActive(j.job) }

func (j observedJob) isAwaitingKickOff() bool { return j.live != nil && j.live.awaitingKickOff }

// isPaused is false for the temporary pause with which an unfinished apply was renewing runs.
func (j observedJob) isPaused() bool {
	return j.isActive() && !j.live.Pause.IsZero() && (j.Paused || !j.UpdateInProgress)
}

// isPausedOrSuspended reports whether the job is unfinished and starts no new runs.
func (j observedJob) isPausedOrSuspended(now time.Time) bool {
	// A pause time may be far in the future, with runs due before it.
	return j.isActive() && !j.isAwaitingKickOff() &&
		(j.live.Status.IsSuspended() || j.isPaused() && (j.Paused || !j.live.Pause.After(now)))
}

func (j observedJob) isRunningBackfill() bool {
	return j.isBackfill() && j.isActive() && !j.Backfill.IsCancelled
}

// isHeld reports whether the job's concurrency is 0, as it is during an apply and after an interrupted one.
func (j observedJob) isHeld() bool {
	return j.isActive() && !j.isAwaitingKickOff() && j.live.Concurrency == 0
}

// getFirstUnstartedTime returns the time from which none of the job's runs has started. It requires the job's progress.
// Oozie may have purged the runs that have started, so it counts back from the next time to be materialized.
func (j observedJob) getFirstUnstartedTime() time.Time {
	first := maxTime(j.live.Start.Time, j.live.NextMaterialized.Time)
	for _, run := range slices.Backward(j.live.unstarted) {
		if !run.Nominal.After(j.live.lastStarted) ||
			j.Schedule != nil && j.Schedule.Count(run.Nominal.Add(time.Minute), first) > 0 {
			break
		}
		first = minTime(first, run.Nominal.Time)
	}
	if !j.live.lastStarted.IsZero() {
		first = maxTime(first, j.live.lastStarted.Add(time.Minute))
	}
	if j.Schedule == nil {
		return first
	}
	if next, found := j.Schedule.Next(first); found {
		return next
	}
	return maxTime(first, j.live.End.Time)
}

// getEarliestPendingTime returns the time of the oldest run that has not started, even if later ones have.
func (j observedJob) getEarliestPendingTime() time.Time {
	if len(j.live.unstarted) == 0 {
		return j.getFirstUnstartedTime()
	}
	return minTime(j.getFirstUnstartedTime(), j.live.unstarted[0].Nominal.Time)
}

// computeCutover returns the time up to which a job has its times if it is closed now. The runs that are due and have
// not started stay with it, unless it is paused or successor has the same times.
func (j observedJob) computeCutover(now time.Time, successor *calendar.Schedule) time.Time {
	cutover := ceilToMinute(now)
	if j.live == nil {
		if j.Schedule != nil {
			return minTime(cutover, j.Schedule.End)
		}
		return cutover
	}
	if j.live.isInterrupted() && !j.isActive() || j.isPausedOrSuspended(now) || j.canTransferBacklog(now, successor) {
		cutover = minTime(cutover, j.getFirstUnstartedTime())
	}
	if !j.live.lastStarted.IsZero() {
		cutover = maxTime(cutover, j.live.lastStarted.Add(time.Minute))
	}
	return minTime(cutover, j.live.End.Time)
}

// canTransferBacklog reports whether successor, which may be nil, has exactly the times that are due after the job's
// last started run.
func (j observedJob) canTransferBacklog(now time.Time, successor *calendar.Schedule) bool {
	if successor == nil || j.Schedule == nil || !j.isActive() || j.isPausedOrSuspended(now) {
		return false
	}
	first := j.getFirstUnstartedTime()
	return hasEqualTimes(*j.Schedule, successor.Back(first), first, ceilToMinute(now))
}

// applyProgress returns l with the claims of jobs brought up to date. It reverts the claims of any other job.
func (l timeline) applyProgress(jobs []observedJob) timeline {
	for _, i := range l {
		if i.Job != "" && !slices.ContainsFunc(jobs, func(j observedJob) bool { return j.Token == i.Job }) {
			l = l.revertClaims(i.Job, i.From, i.To)
		}
	}
	for _, j := range jobs {
		switch {
		case j.isAwaitingKickOff():
		case j.live == nil && (j.Phase != phaseClosed || l.countClaimedTimes(j.job, endOfTime).Count > 0):
			// The claims remain until a plan has reported them; see purge.go.
		case j.live == nil:
			l = l.resolveClaims(j.Token, time.Time{}, endOfTime, stateDone)
		case !j.isActive():
			l = l.applyFinishedJob(j)
		case j.Phase == phaseOpen && j.Schedule != nil:
			l = l.applyEnd(j.job, j.live.End.Time)
		}
	}
	return l
}

// hasClaimOfFinishedJob reports whether a job that has no time left to run still has a claim. After a purge, nothing
// would tell whether it has run those times.
func (l timeline) hasClaimOfFinishedJob(jobs []observedJob) bool {
	return slices.ContainsFunc(jobs, func(j observedJob) bool {
		return j.live != nil && !j.isActive() && (j.Phase == phaseClosed || !j.live.isInterrupted()) &&
			l.countClaimedTimes(j.job, endOfTime).Count > 0
	})
}

// adopt assigns to j, which Howdah did not start, all unassigned times before its end.
func (l timeline) adopt(j observedJob) timeline {
	claimed := l.claim(j.job, time.Time{}, j.live.End.Time, isUnassigned)
	if !j.isActive() {
		return claimed.applyFinishedJob(j)
	}
	return claimed
}

// applyEnd extends or shortens the claims of an open job to its end time.
func (l timeline) applyEnd(j *job, end time.Time) timeline {
	extended := *j
	extended.Schedule = new(*j.Schedule)
	extended.Schedule.End = end
	isAvailable := func(i interval) bool { return isUnassigned(i) || i.Job == j.Token }
	return l.claim(&extended, j.Schedule.Start, end, isAvailable).revertClaims(j.Token, end, endOfTime)
}

// applyFinishedJob marks the times that a job has run as done, and requeues those that were due when it was killed.
func (l timeline) applyFinishedJob(j observedJob) timeline {
	end := j.live.End.Time
	if j.live.isInterrupted() {
		end = minTime(end, j.getFirstUnstartedTime())
	}
	for _, run := range j.live.unstarted {
		if j.Schedule == nil || !run.Nominal.Before(end) && run.Nominal.After(run.Changed.Time) {
			continue
		}
		if j.isBackfill() {
			l = l.revertClaims(j.Token, run.Nominal.Time, run.Nominal.Add(time.Minute))
			continue
		}
		next, found := j.Schedule.Next(run.Nominal.Add(time.Minute))
		if !found || next.After(run.Changed.Time) {
			next = run.Nominal.Add(time.Minute)
		}
		l = l.resolveClaims(j.Token, run.Nominal.Time, next, stateRequeued)
	}
	l = l.revertClaims(j.Token, end, endOfTime)
	if j.Phase != phaseClosed && j.Schedule != nil {
		// end may be in the future, so the interval after the last run remains claimed until the job is closed.
		last, found := j.Schedule.Last(time.Time{}, end)
		if !found {
			return l
		}
		end = last.Add(time.Minute)
	}
	return l.resolveClaims(j.Token, time.Time{}, end, stateDone)
}

// close returns l once the open job j ends at cutover, as computeCutover has returned it for successor.
func (l timeline) close(j observedJob, cutover, now time.Time, successor *calendar.Schedule) timeline {
	switch {
	case j.isAwaitingKickOff():
		cutover = time.Time{}
	case j.isPurgedEarly(now) && l.countClaimedTimes(j.job, now).Count > 0:
		l = l.resolveClaims(j.Token, time.Time{}, cutover, stateSkipped)
	case j.canTransferBacklog(now, successor):
		l = l.resolveClaims(j.Token, cutover, ceilToMinute(now), stateRequeued)
	}
	l = l.revertClaims(j.Token, cutover, endOfTime)
	// A first job that was never due leaves no history, so that catch_up applies to an earlier start.
	if len(l) > 0 && l[0].Job == j.Token && l[0].From.IsZero() && j.Schedule != nil {
		if first, _ := j.Schedule.Next(time.Time{}); !first.Before(maxTime(cutover, now)) {
			l = l.revertClaims(j.Token, time.Time{}, endOfTime)
		}
	}
	return l
}
