package schedule

import (
	"cmp"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
)

// Oozie purges finished jobs. This file plans for a job that it purged before the ledger recorded how far it got.

// retention is how long a server with default settings keeps a finished coordinator job.
const retention = 7 * 24 * time.Hour

// mayHaveRun reports whether a job that Oozie does not list, and whose id is unknown, may have run and been purged.
func (j *job) mayHaveRun(now time.Time) bool {
	return j.Schedule != nil && j.Schedule.Start.Before(now) && !j.Submitted.IsZero() && now.Sub(j.Submitted) >= retention
}

// isPurgedEarly reports whether Oozie has purged an open job before its recorded end. Then it was killed.
func (j observedJob) isPurgedEarly(now time.Time) bool {
	return j.live == nil && j.Phase != phaseClosed && j.Schedule != nil && j.Schedule.End.After(now)
}

// countClaimedTimes counts the times before end that j has claimed, and is not known to have started.
func (l timeline) countClaimedTimes(j *job, end time.Time) (claimed Span) {
	for _, i := range l {
		if i.Job == j.Token && j.Schedule != nil {
			claimed = claimed.add(newSpan(j.Schedule, maxTime(i.From, j.StartedBefore), minTime(i.To, end)))
		}
	}
	return claimed
}

// reportUnverifiedTimes reports the times of the jobs that were purged after their end. Such a job has run them all,
// unless it was killed by other means or never created.
func (p *planner) reportUnverifiedTimes(d *draft) {
	for _, j := range d.jobs {
		if j.live != nil || j.isPurgedEarly(p.Now) {
			continue
		}
		if times := d.entry.Timeline.countClaimedTimes(j.job, p.Now); times.Count > 0 {
			d.change.Unverified, d.UnverifiedJobs = d.change.Unverified.add(times), append(d.UnverifiedJobs, j.Token)
			d.addDrift("Oozie no longer knows job %s, and no apply saw it finish; its %d times from %s count as run, "+
				"and `howdah backfill` runs any that are missing", cmp.Or(j.ID, j.Name), times.Count,
				formatTimestamp(times.First))
		}
	}
}

// reportPurgedJob handles a job that was purged before its end. Running its times again could repeat runs, and
// omitting them could lose some, so the user must choose, unless the schedule is removed.
func (p *planner) reportPurgedJob(d *draft, current observedJob) {
	unknown, name := d.entry.Timeline.countClaimedTimes(current.job, p.Now), cmp.Or(current.ID, current.Name)
	d.addDrift("Oozie no longer knows job %s", name)
	if unknown.Count == 0 {
		return
	}
	if d.Desired != nil && d.Desired.CatchUp != release.CatchUpSkip {
		p.reject(d.identity(), "had the job %s, which Oozie no longer knows, so there is no record of which of its "+
			"%d times from %s have run; apply once with catch_up = false to skip them all, then run the missing ones "+
			"with `howdah backfill`", name, unknown.Count, formatTimestamp(unknown.First))
	}
	d.change.Skipped = unknown.add(d.change.Skipped)
}
