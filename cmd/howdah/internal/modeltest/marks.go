package modeltest

import (
	"fmt"
	"maps"
	"slices"
)

// collectMarks checks each new mark against the requests so far.
func (o *oracle) collectMarks() {
	marks := o.system.ListMarks()
	for ; o.counts[CountMarks] < len(marks); o.counts[CountMarks]++ {
		r := run{Mark: marks[o.counts[CountMarks]], markIndex: o.counts[CountMarks]}
		o.logf("  mark %s %s by %s at %s: workflow %d, params %d", r.Subject, formatTime(r.Nominal), r.JobID,
			r.Start.UTC().Format("02T15:04:05"), r.WorkflowVersion, r.ParamVersion)
		if o.jobs[r.JobID] == nil {
			o.registerJobs(o.listJobs()) // A bundle has started its members since the last command.
		}
		h, index := o.histories[r.Subject], o.getIndex(r.Nominal)
		o.checkVersions(h, r.Mark)
		r.backfill = o.jobs[r.JobID].backfill
		r.isRerun = o.consumeRerunRequest(h, r)
		if !r.isRerun {
			o.checkFirstAttempt(h, r)
		}
		h.runs[index] = append(h.runs[index], r)
	}
}

func (o *oracle) checkVersions(h *history, m Mark) {
	switch {
	case m.WorkflowVersion != m.ParamVersion && !h.mayMixReleases:
		o.fail("a run mixes releases: workflow %d, params %d", m.WorkflowVersion, m.ParamVersion)
	case h.versions != nil && !slices.Contains(h.versions, m.ParamVersion):
		o.fail("a run has an outdated release: version %d, expected %v", m.ParamVersion, h.versions)
	}
}

// consumeRerunRequest reports whether r was asked for again. A successor may take over the rerun of a scheduled run.
func (o *oracle) consumeRerunRequest(h *history, r run) bool {
	index := o.getIndex(r.Nominal)
	matchesPeriod := func(request *rerunRequest) bool {
		return request.index == index && (!request.hadStarted ||
			slices.ContainsFunc(h.runs[index], func(earlier run) bool { return earlier.JobID == request.jobID }))
	}
	i := slices.IndexFunc(h.reruns, func(request *rerunRequest) bool {
		return matchesPeriod(request) && request.jobID == r.JobID && !request.isOptional
	})
	if i < 0 {
		i = slices.IndexFunc(h.reruns, func(request *rerunRequest) bool {
			return matchesPeriod(request) &&
				(request.jobID == r.JobID || r.backfill == nil && o.jobs[request.jobID].backfill == nil)
		})
	}
	if i >= 0 {
		h.reruns = slices.Delete(h.reruns, i, i+1)
	}
	return i >= 0
}

// checkFirstAttempt checks a run that no rerun has asked for. A backfill runs each of its periods once, and the
// schedule only those that have had no run.
func (o *oracle) checkFirstAttempt(h *history, r run) {
	if request := r.backfill; request != nil {
		request.remaining--
		if request.remaining < 0 || r.Nominal.Before(request.from) || !r.Nominal.Before(request.to) {
			o.fail("a backfill has a run that its preview did not: %s", formatTime(r.Nominal))
		}
	} else if h.forbidden[r.Nominal.Unix()] && !o.wasPeriodRescheduled(r) || r.Nominal.Before(o.origin) {
		o.fail("the schedule runs a time that was cancelled or skipped: %s", formatTime(r.Nominal))
	}
	for _, earlier := range h.runs[o.getIndex(r.Nominal)] {
		isRequested := r.backfill != nil && r.backfill != earlier.backfill ||
			earlier.backfill != nil && !earlier.Nominal.Equal(r.Nominal) && earlier.backfill.hasOtherJob(o, r)
		if !isRequested {
			o.fail("a period runs twice: %s in %s, and %s in %s", formatTime(earlier.Nominal), earlier.JobID,
				formatTime(r.Nominal), r.JobID)
		}
	}
}

// hasOtherJob reports whether r's time belonged to an unfinished job with other nominal times at the request.
// A backfill leaves out only its own times.
func (b *backfillRequest) hasOtherJob(o *oracle, r run) bool {
	for id, isOther := range b.otherJobs {
		if j := o.jobs[id]; isOther && j.subject == r.Subject && !r.Nominal.Before(j.Start.Time) {
			return true
		}
	}
	return false
}

// findMissingRun returns an error if a period before end, a backfill or a rerun lacks a run without an excuse.
func (o *oracle) findMissingRun(end int) error {
	for _, subject := range subjects {
		h := o.histories[subject]
		skips := slices.Clone(h.skips)
		isSkipped := func(index int) bool {
			i := slices.IndexFunc(skips, func(s skip) bool { return s.first <= index && index <= s.last && s.count > 0 })
			if i >= 0 {
				skips[i].count--
			}
			return i >= 0
		}
		for index := range end {
			if h.runs[index] == nil && !h.excused[index] && !isSkipped(index) {
				return fmt.Errorf("a period has no run: %s from %s", subject, formatTime(o.getStart(index)))
			}
		}
		for _, request := range h.backfills {
			if request.remaining > 0 && !request.isOptional {
				return fmt.Errorf("a backfill lacks runs: %d of %s from %s", request.remaining, subject, formatTime(request.from))
			}
		}
		for _, request := range h.reruns {
			if !request.isOptional {
				return fmt.Errorf("a rerun has not happened: %s from %s", subject, formatTime(o.getStart(request.index)))
			}
		}
	}
	return nil
}

// checkConcurrency checks that the scheduled runs of each subject keep its concurrency across its jobs.
func (o *oracle) checkConcurrency() {
	marks := o.system.ListMarks() // A kill may have changed a run's end since it was collected.
	for _, h := range o.histories {
		runs := slices.DeleteFunc(slices.Concat(slices.Collect(maps.Values(h.runs))...), func(r run) bool {
			return r.isRerun || r.backfill != nil || o.jobs[r.JobID].mayOverlap || h.hadGap && o.followsLateInput(r)
		})
		for _, r := range runs {
			var running []string
			for _, other := range runs {
				if m := marks[other.markIndex]; !m.Start.After(r.Start) && m.End.After(r.Start) {
					running = append(running, formatTime(m.Nominal)+" in "+m.JobID)
				}
			}
			if len(running) > h.concurrency {
				o.fail("runs exceed the concurrency: %q, expected at most %d", running, h.concurrency)
			}
		}
	}
}

// followsLateInput reports whether r, or an earlier run that may have throttled it, belongs to a job that had ended
// and has waited for an input. A successor does not wait for those.
func (o *oracle) followsLateInput(r run) bool {
	job := o.jobs[r.JobID]
	for index := o.getIndex(job.Start.Time); index <= o.getIndex(r.Nominal); index++ {
		if o.lateInputs[index] && job.End.Before(r.Start.Add(o.period)) {
			return true
		}
	}
	return false
}

// wasPeriodRescheduled reports whether another job was to start later in the period of r. Then the period is owed one
// run, which a further change of timing may move back to a skipped time.
func (o *oracle) wasPeriodRescheduled(r run) bool {
	for _, j := range o.jobs {
		if j.ID != r.JobID && j.subject == o.jobs[r.JobID].subject && j.backfill == nil &&
			j.Start.After(r.Nominal) && o.getIndex(j.Start.Time) == o.getIndex(r.Nominal) {
			return true
		}
	}
	return false
}
