package schedule

import (
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/release"
)

func (p *planner) planResume(d *draft, current observedJob) {
	d.change.Action = ActionResume
	if d.Desired.Schedule == nil {
		return
	}
	if reason := explainNewJobForResume(d.timeline, current, d.Desired, p.Now); reason != "" {
		d.addReason("a new job continues, because Oozie would run %s", reason)
		p.planReplacement(d)
		return
	}
	d.change.CatchUp = newSpan(d.Desired.Schedule, current.getFirstUnstartedTime(), p.Now)
}

// explainNewJobForResume returns the times that the paused job j must not run, or "" if it can be resumed.
func explainNewJobForResume(l timeline, j observedJob, desired *release.Coordinator, now time.Time) string {
	first := j.getFirstUnstartedTime()
	switch {
	case desired.CatchUp == release.CatchUpSkip && desired.Schedule.Count(first, now) > 0:
		return "the times that catch_up = false skips"
	case slices.ContainsFunc(l.listIntervals(first, now), func(i interval) bool { return i.Job != j.Token }):
		return "times that a backfill has run"
	default:
		return ""
	}
}

func (p *planner) planReplacement(d *draft) {
	isResume := d.change.Action == ActionResume
	d.Close, d.change.CatchUp, d.change.Skipped = true, Span{}, Span{}
	p.planSuccessor(d)
	if current, _ := d.getCurrentJob(); d.Desired.Paused && !current.isPaused() {
		d.change.Action = ActionPause
	} else if isResume {
		d.change.Action = ActionResume
	} else {
		d.change.Action = ActionReplace
	}
}

// planSuccessor plans the jobs that run the times which are due once the open jobs are closed.
func (p *planner) planSuccessor(d *draft) {
	for _, j := range d.listOpenJobs() {
		d.timeline = d.timeline.close(j, j.computeCutover(p.Now, nil), p.Now, nil)
	}
	current, found := d.getCurrentJob()
	isRunning := found && current.isActive() && !current.isPausedOrSuspended(p.Now)
	d.ReplacementPending = !d.Desired.Paused && (d.entry.ReplacementPending || isRunning) && d.timeline.hasStarted()
	switch {
	case d.Desired.Paused:
		if !found {
			p.addNotice(d.identity(), "is paused, so no job is started")
		}
	case d.Desired.Schedule == nil:
		p.planExternalMember(d)
	default:
		p.planDueTimes(d, *d.Desired.Schedule)
		if d.Submit {
			d.change.Action = ActionStart
			p.checkNameConflicts(d)
		} else if !found {
			p.addNotice(d.identity(), "has no time left before its end, so no job is started")
		}
	}
}

// planEarlierTimes plans jobs for the times that are due before those of the open jobs.
func (p *planner) planEarlierTimes(d *draft) {
	resumed := d.change.CatchUp
	p.planDueTimes(d, limitToOpenJobs(*d.Desired.Schedule, d.listOpenJobs()[0].job))
	d.change.CatchUp = d.change.CatchUp.add(resumed)
	if d.Submit {
		d.addReason("a separate job runs earlier times that a killed job did not start")
	}
}

// limitToOpenJobs ends desired where the first open job starts.
func limitToOpenJobs(desired calendar.Schedule, first *job) calendar.Schedule {
	desired.End = minTime(desired.End, first.Schedule.Start)
	return desired
}

func (p *planner) planDueTimes(d *draft, desired calendar.Schedule) {
	d.due = computeDue(d.timeline, desired, d.getSkipTime(p.Now))
	d.Submit, d.change.CatchUp, d.change.Skipped = len(d.due.ranges) > 0, d.due.countBefore(p.Now), d.due.skipped
}

// getSkipTime returns the time before which the step's unassigned times are skipped.
func (s *Step) getSkipTime(now time.Time) time.Time {
	if s.Desired.CatchUp != release.CatchUpSkip || s.ReplacementPending {
		return time.Time{}
	}
	return ceilToMinute(now)
}

// planExternalMember starts a member whose times are only in its external definition. That is safe only once.
func (p *planner) planExternalMember(d *draft) {
	switch ran := d.timeline.hasStarted(); {
	case ran:
		p.addNotice(d.identity(), "has no job and is not started again: its times are in "+d.Desired.AppPath+
			", so a new job would repeat past runs; move its start there, and give the member a new label")
	case d.Desired.CatchUp != release.CatchUpRun:
		p.reject(d.identity(), "has its times in %s, where Howdah cannot see them; "+
			"set catch_up = true to run all of them, past ones too", d.Desired.AppPath)
	default:
		d.Submit, d.change.Action = true, ActionStart
		d.addReason("it runs every time that %s gives, past ones too", d.Desired.AppPath)
	}
}

// startsOpenJob reports whether the draft submits a job that has future times.
func (d *draft) startsOpenJob() bool {
	_, found := d.due.findOpenRange()
	return d.Submit && (found || d.Desired.Schedule == nil)
}

// replaceBundleMembers moves a bundle's running members to a new bundle job if one
// member needs that, as Oozie cannot add a coordinator to a bundle.
func (p *planner) replaceBundleMembers(members []*draft) {
	awaiting := func(d *draft) bool { return slices.ContainsFunc(d.jobs, observedJob.isAwaitingKickOff) }
	cause := slices.IndexFunc(members, func(d *draft) bool { return d.startsOpenJob() || d.Close && awaiting(d) })
	if cause < 0 || members[cause].identity().Bundle == "" {
		return
	}
	for _, d := range members {
		current, found := d.getCurrentJob()
		// A member whose times are unknown stays in the old bundle job.
		if d.Desired == nil || d.Close || !found || !current.isActive() || d.Desired.Schedule == nil && !awaiting(d) {
			continue
		}
		d.addReason("its bundle is replaced, because of %s", members[cause].identity())
		p.planReplacement(d)
	}
}

// addToPlan adds a draft to the plan, if there is anything to do.
func (p *planner) addToPlan(d *draft) {
	change := d.change
	if change.Action == "" {
		if len(change.Reasons)+len(change.Drift) == 0 {
			return
		}
		change.Action = ActionUpdate
	}
	p.checkOwners(d)
	p.checkUnadoptedBackfills(d)
	change.Address, change.Job = d.identity().Owner(), d.identity().String()
	const previewCount = 3
	if current, found := d.getCurrentJob(); found {
		change.ID = current.ID
		for _, j := range d.listOpenJobs() {
			if j.Schedule != nil && j.isActive() && !j.isPausedOrSuspended(p.Now) {
				change.Zone = j.Schedule.Zone
				change.Before = append(change.Before, j.Schedule.First(p.Now, previewCount)...)
			}
		}
		if d.Close && d.Submit && current.isActive() && !current.isAwaitingKickOff() {
			change.Reasons = append(change.Reasons,
				"the new job waits for this one's unfinished runs, unless apply has --allow-running")
		}
		change.Before = change.Before[:min(previewCount, len(change.Before))]
	}
	if desiredInstance := d.Desired; desiredInstance != nil {
		if desiredInstance.Schedule != nil && !desiredInstance.Paused {
			change.Zone, change.After = desiredInstance.Schedule.Zone, d.listNextRuns(p.Now, previewCount)
		}
		p.requireSecrets(d)
		change.Needs = d.Needs
	}
	p.plan.Changes, p.plan.Steps = append(p.plan.Changes, change), append(p.plan.Steps, &d.Step)
}

// listNextRuns returns the first times of the desired schedule that run after now.
func (d *draft) listNextRuns(now time.Time, count int) []time.Time {
	if open, found := d.due.findOpenRange(); found {
		now = maxTime(now, open.first)
	} else if open := d.listOpenJobs(); len(open) > 0 && !d.Close && open[0].Schedule != nil {
		now = maxTime(now, open[0].Schedule.Start)
	}
	return d.Desired.Schedule.First(now, count)
}
