package schedule

import (
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
)

// timeState is the state of the nominal times in an interval.
type timeState string

const (
	// stateUnassigned is the state of the times that are in no interval. catch_up decides whether past ones run.
	stateUnassigned timeState = ""
	// stateClaimed times belong to a job that has not finished.
	stateClaimed timeState = "claimed"
	// stateDone times have had a run, whatever its result.
	stateDone timeState = "done"
	// stateSkipped times are not due. Only a backfill runs them.
	stateSkipped timeState = "skipped"
	// stateRequeued times were due in a job that ended without starting them. They run regardless of catch_up.
	stateRequeued timeState = "requeued"
)

// interval is the range [From, To) of a timeline.
type interval struct {
	From  time.Time `json:"from,omitzero"`
	To    time.Time `json:"to"`
	State timeState `json:"state"`
	// Times is the schedule that had the interval's nominal times. It is nil if that is unknown or irrelevant.
	Times *calendar.Schedule `json:"times,omitempty"`
	// Job is the token of the job that has claimed the interval. If that job ends early, State reverts to Previous,
	// which is stateUnassigned or stateRequeued.
	Job      string    `json:"job,omitempty"`
	Previous timeState `json:"previous,omitempty"`
}

// timeline records the state of every nominal time of one coordinator, as sorted, disjoint intervals.
// Its methods do not modify it.
type timeline []interval

// endOfTime is after every nominal time.
var endOfTime = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// isValid checks a timeline that was read from the target.
func (l timeline) isValid() bool {
	var end time.Time
	for _, i := range l {
		isKnown := slices.Contains([]timeState{stateClaimed, stateDone, stateSkipped, stateRequeued}, i.State)
		if !isKnown || i.From.Before(end) || !i.From.Before(i.To) || i.State == stateRequeued && i.Times == nil {
			return false
		}
		end = i.To
	}
	return true
}

// listPartition returns the intervals, and the unassigned ones around them.
func (l timeline) listPartition() []interval {
	partition := make([]interval, 0, 2*len(l)+1)
	var end time.Time
	for _, i := range l {
		if end.Before(i.From) {
			partition = append(partition, interval{From: end, To: i.From})
		}
		partition, end = append(partition, i), i.To
	}
	return append(partition, interval{From: end, To: endOfTime})
}

// update applies change to the part of each interval that is in [from, to), including unassigned ones.
func (l timeline) update(from, to time.Time, change func(*interval)) (updated timeline) {
	if !from.Before(to) {
		return l
	}
	for _, whole := range l.listPartition() {
		before, inside, after := whole, whole, whole
		before.To, after.From = minTime(whole.To, from), maxTime(whole.From, to)
		inside.From, inside.To = maxTime(whole.From, from), minTime(whole.To, to)
		if inside.From.Before(inside.To) {
			change(&inside)
		}
		for _, part := range []interval{before, inside, after} {
			switch last := len(updated) - 1; {
			case !part.From.Before(part.To) || part.State == stateUnassigned:
			case last >= 0 && updated[last].canMergeWith(part):
				part.From = updated[last].From
				updated[last] = part
			default:
				updated = append(updated, part)
			}
		}
	}
	return updated
}

// canMergeWith reports whether next can be extended to include i.
func (i interval) canMergeWith(next interval) bool {
	if !i.To.Equal(next.From) || i.State != next.State || i.Job != next.Job || i.Previous != next.Previous {
		return false
	}
	if i.Times == next.Times || i.State == stateClaimed || i.State == stateSkipped {
		return true
	}
	// Of the times that are done, only the last run and the last schedule matter.
	_, hasRun := next.findLastTime()
	return i.State == stateDone && hasRun
}

func (i interval) findLastTime() (time.Time, bool) {
	if i.Times == nil {
		return time.Time{}, false
	}
	return i.Times.Last(i.From, i.To)
}

// hasStarted reports whether the coordinator has had a job other than a backfill, or has skipped times.
func (l timeline) hasStarted() bool { return len(l) > 0 && l[0].From.IsZero() }

// listIntervals returns the intervals that overlap [from, to).
func (l timeline) listIntervals(from, to time.Time) []interval {
	return slices.DeleteFunc(slices.Clone(l), func(i interval) bool { return !i.To.After(from) || !i.From.Before(to) })
}

// claim assigns to j the intervals in [from, to) that isAvailable selects.
func (l timeline) claim(j *job, from, to time.Time, isAvailable func(interval) bool) timeline {
	var times *calendar.Schedule
	if j.Schedule != nil {
		times = new(*j.Schedule)
	}
	return l.update(from, to, func(i *interval) {
		if !isAvailable(*i) {
			return
		}
		if i.State == stateRequeued {
			i.Previous = stateRequeued
		}
		i.State, i.Job, i.Times = stateClaimed, j.Token, times
	})
}

func isUnassigned(i interval) bool { return i.State == stateUnassigned }

// resolveClaims sets the state of the claims that the job with token has in [from, to).
func (l timeline) resolveClaims(token string, from, to time.Time, state timeState) timeline {
	return l.update(from, to, func(i *interval) {
		if i.Job == token {
			i.State, i.Job, i.Previous = state, "", ""
		}
	})
}

// revertClaims restores the previous state of the claims that the job with token has in [from, to).
func (l timeline) revertClaims(token string, from, to time.Time) timeline {
	return l.update(from, to, func(i *interval) {
		if i.Job == token {
			i.State, i.Job, i.Previous = i.Previous, "", ""
		}
	})
}

// skip marks the unassigned times before end, which belong to the schedule times, as skipped.
func (l timeline) skip(end time.Time, times *calendar.Schedule) timeline {
	return l.update(time.Time{}, end, func(i *interval) {
		if i.State == stateUnassigned {
			i.State, i.Times = stateSkipped, times
		}
	})
}
