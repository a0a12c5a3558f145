package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

func newJob(d *jobDefinition, name string, times *calendar.Schedule) *job {
	j := &job{
		Token: newToken(name), Name: name, Phase: phaseOpen, Schedule: times, Revision: d.Revision,
		ReachableFiles: d.ReachableFiles, Unpinned: d.Unpinned,
	}
	if times != nil {
		j.DesiredEnd = times.End
	}
	return j
}

// newSegmentJobs returns a job for each segment. Only the last has name itself, since a bundle's members need
// unique names.
func newSegmentJobs(d *jobDefinition, name string, segments []calendar.Schedule) (jobs []*job) {
	for i := range segments {
		name := name
		if i < len(segments)-1 {
			name += "-" + segments[i].Start.Format("20060102")
		}
		jobs = append(jobs, newJob(d, name, &segments[i]))
	}
	return jobs
}

// claimRange adds the jobs that run r to the entry, and returns them.
func (e *entry) claimRange(
	d *jobDefinition, name string, r dueRange, now time.Time, isAvailable func(interval) bool,
) []*job {
	jobs := newSegmentJobs(d, name, r.times.Segments(r.first))
	for i, j := range jobs {
		j.Submitted = now.UTC().Truncate(time.Second)
		from, to := r.claimFrom, r.claimTo
		if i > 0 {
			from = jobs[i-1].Schedule.End
		}
		if i < len(jobs)-1 {
			to = j.Schedule.End
		}
		if !r.isOpen {
			j.Phase = phaseClosed
		}
		e.Timeline = e.Timeline.claim(j, from, to, isAvailable)
	}
	e.Jobs = append(e.Jobs, jobs...)
	return jobs
}

// claimScheduledRange is claimRange for the coordinator's own jobs. The unassigned times before r are skipped.
func (t *task) claimScheduledRange(name string, r dueRange, now time.Time) []*job {
	t.entry.Timeline = t.entry.Timeline.skip(r.claimFrom, t.Desired.Schedule)
	return t.entry.claimRange(t.definition, name, r, now, func(interval) bool { return true })
}

// submitEarlierRanges starts a separate job for each range of the task's due times except the open one, and sets
// t.openRange. Each job starts once its predecessors have no run left that could start.
func (a *Applier) submitEarlierRanges(ctx context.Context, t *task) error {
	if t.Desired.Schedule == nil {
		return nil
	}
	desired := *t.Desired.Schedule
	if open := t.entry.listOpenJobs(); len(open) > 0 {
		desired = limitToOpenJobs(desired, open[0])
	}
	due := computeDue(t.entry.Timeline, desired, t.getSkipTime(a.Now()))
	if due.skipped.Count > 0 {
		a.reportProgress(t, "skips the times from %s until now (catch_up = false)", formatTimestamp(due.skipped.First))
	}
	for _, r := range due.ranges {
		if err := a.waitForPredecessors(ctx, t); err != nil {
			return err
		}
		if r.isOpen {
			t.openRange = &r
			break
		}
		var jobs []*job
		name := t.Desired.Name + "-" + r.first.Format("20060102")
		if err := a.record(ctx, func() { jobs = t.claimScheduledRange(name, r, a.Now()) }); err != nil {
			return err
		}
		for _, j := range jobs {
			if err := a.submitCoordinator(ctx, a.recorder, t.definition, j); err != nil {
				return err
			}
			a.reportProgress(t, "started job %s, for the times from %s until %s", j.ID, formatTimestamp(r.first),
				formatTimestamp(j.Schedule.End))
		}
	}
	return nil
}

// claimOpenRange adds the jobs that have the task's future times to its entry, and returns them.
func (t *task) claimOpenRange(now time.Time) []*job {
	if t.openRange != nil {
		return t.claimScheduledRange(t.Desired.Name, *t.openRange, now)
	}
	j := newJob(t.definition, t.Desired.Name, nil)
	t.entry.Jobs = append(t.entry.Jobs, j)
	t.entry.Timeline = t.entry.Timeline.claim(j, time.Time{}, endOfTime, isUnassigned)
	return []*job{j}
}

// submitSuccessors starts the successors of a standalone coordinator, or those of a bundle's members as one new bundle.
func (a *Applier) submitSuccessors(ctx context.Context, tasks []*task) error {
	earlierErr := runParallel(tasks, func(t *task) error {
		err := a.submitEarlierRanges(ctx, t)
		if err == nil && t.ReplacementPending && t.openRange == nil && t.Desired.Schedule != nil {
			err = a.record(ctx, func() { t.entry.ReplacementPending = false })
		}
		return t.wrapError(err)
	})
	tasks = slices.DeleteFunc(tasks, func(t *task) bool { return t.openRange == nil && t.Desired.Schedule != nil })
	return errors.Join(earlierErr, a.submitOpenRanges(ctx, tasks))
}

func (a *Applier) submitOpenRanges(ctx context.Context, tasks []*task) error {
	var members []member
	owner := map[*job]*task{}
	if len(tasks) == 0 {
		return nil
	}
	var b *bundleJob
	if first := tasks[0]; first.Desired.Bundle != "" {
		b = &bundleJob{Token: newToken(first.Settings.BundleName), Name: first.Settings.BundleName}
		if first.KickOff.After(a.Now()) {
			b.KickOff = first.KickOff
		}
	}
	err := a.record(ctx, func() {
		for _, t := range tasks {
			t.entry.ReplacementPending = true
			for _, j := range t.claimOpenRange(a.Now()) {
				members, owner[j] = append(members, member{job: j, definition: t.definition}), t
				if b != nil {
					j.Bundle = b.Token
				}
			}
		}
		if b != nil {
			a.ledger.Bundles = append(a.ledger.Bundles, b)
		}
	})
	if err != nil {
		return err
	}
	if b != nil {
		err = a.submitBundle(ctx, b, members)
	} else {
		// In order, so that a failure leaves no gap before a later segment.
		for i := 0; i < len(members) && err == nil; i++ {
			err = a.submitCoordinator(ctx, a.recorder, members[i].definition, members[i].job)
		}
	}
	if err != nil {
		for _, t := range tasks {
			err = t.definition.redactError(err)
		}
		return fmt.Errorf("cannot start %s: %w", tasks[0].entry.Identity.Owner(), err)
	}
	for _, m := range members {
		if m.ID != "" {
			a.reportProgress(owner[m.job], "started job %s", m.ID)
		} else {
			a.reportProgress(owner[m.job], "bundle %s starts it at %s", b.ID, formatTimestamp(b.KickOff))
		}
	}
	return a.record(ctx, func() {
		for _, t := range tasks {
			t.entry.ReplacementPending = false
		}
	})
}

// submitJob submits a job. After an error the job may exist anyway, so it is searched for.
func (s Reconciler) submitJob(ctx context.Context, sub submission, properties map[string]string) (string, error) {
	id, err := s.Oozie.Submit(ctx, properties)
	if err != nil {
		id, _ = s.findSubmittedJob(ctx, sub)
		if id == "" {
			return "", err
		}
	}
	return id, nil
}

// submitCoordinator starts a job that is recorded in the ledger.
func (s Reconciler) submitCoordinator(ctx context.Context, r *recorder, d *jobDefinition, j *job) error {
	var id string
	properties, err := s.uploadDefinition(ctx, d.adaptTo(j), j.Token, j.Name, j.Schedule)
	if err == nil {
		id, err = s.submitJob(ctx, submission{release.KindCoordinator, j.Name, j.Token}, properties)
	}
	if err != nil {
		return r.recordFailedSubmission(ctx, err, j)
	}
	return s.recordJobID(ctx, r, d, j, id)
}

// recordFailedSubmission returns cause. If that proves that jobs were not created, it records so: their absence from
// Oozie is then never taken for a purge.
func (r *recorder) recordFailedSubmission(ctx context.Context, cause error, jobs ...*job) error {
	if errors.Is(cause, oozie.ErrUnknownOutcome) || ctx.Err() != nil {
		return cause
	}
	return errors.Join(cause, r.record(ctx, func() {
		for _, j := range jobs {
			j.Submitted = time.Time{}
		}
	}))
}

// recordJobID records a new job's id, with the concurrency and the properties that the server has given it.
func (s Reconciler) recordJobID(ctx context.Context, r *recorder, d *jobDefinition, j *job, id string) error {
	live, err := s.getCoordinator(ctx, id)
	if err != nil {
		return err
	}
	return r.record(ctx, func() {
		j.ID, j.Concurrency, j.Rewritten = id, live.Concurrency, findDifferentProperties(d.Coordinator, live.Conf)
	})
}

func (a *Applier) submitBundle(ctx context.Context, b *bundleJob, members []member) error {
	jobs, pendingMembers := make([]*job, len(members)), make([]*member, len(members))
	for i := range members {
		jobs[i], pendingMembers[i] = members[i].job, &members[i]
	}
	err := runParallel(pendingMembers, func(m *member) (err error) {
		m.properties, err = a.uploadDefinition(ctx, m.definition, m.Token, m.Name, m.Schedule)
		return err
	})
	var properties map[string]string
	if err == nil {
		properties, err = a.uploadBundle(ctx, b, members)
	}
	var id string
	if err == nil {
		id, err = a.submitJob(ctx, submission{release.KindBundle, b.Name, b.Token}, properties)
	}
	if err != nil {
		return a.recordFailedSubmission(ctx, err, jobs...)
	}
	if err := a.record(ctx, func() { b.ID = id }); err != nil || !b.KickOff.IsZero() {
		return err
	}
	// Without this request, the bundle would take up to a minute to start.
	if err := a.Oozie.Start(ctx, id); err != nil {
		return err
	}
	live, ids, err := a.waitForMembers(ctx, b, jobs)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(jobs, func(j *job) bool { return ids[j.Name] == "" }) {
		return fmt.Errorf("bundle %s is %s and has not started all its coordinators; `howdah job log %[1]s` says why",
			id, live.Status)
	}
	return runParallel(members, func(m member) error {
		return a.recordJobID(ctx, a.recorder, m.definition, m.job, ids[m.Name])
	})
}
