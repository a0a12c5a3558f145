package schedule

import (
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
)

// dueRange is consecutive nominal times that no job has, and that one job can run.
type dueRange struct {
	// times has no time at or after the range's end, and first is its first time in the range.
	times calendar.Schedule
	first time.Time
	// claimFrom and claimTo bound the interval that the job claims.
	claimFrom, claimTo time.Time
	// isOpen is true for the range that continues to the end of the schedule.
	isOpen bool
}

// dueTimes is the result of computeDue.
type dueTimes struct {
	// ranges are in order.
	ranges  []dueRange
	skipped Span
}

// computeDue returns the times that must be given to a job so that each time of desired runs exactly once: those
// that a job has requeued, and those that are unassigned and not before skipBefore. Every command that submits a
// coordinator job gets its times here.
func computeDue(l timeline, desired calendar.Schedule, skipBefore time.Time) (due dueTimes) {
	partition := l.listPartition()
	for index, i := range partition {
		r := dueRange{times: desired, claimFrom: i.From, claimTo: minTime(i.To, desired.End)}
		from := i.From
		switch {
		case i.State == stateRequeued:
			r.times = *i.Times
			r.times.End = minTime(r.times.End, r.claimTo)
		case i.State != stateUnassigned:
			continue
		default:
			from, r.times.End = findHandovers(partition, index, desired)
			r.claimFrom, r.isOpen = minTime(from, i.From), index == len(partition)-1
			if skipped := newSpan(&r.times, from, skipBefore); skipped.Count > 0 {
				due.skipped, from, r.claimFrom = due.skipped.add(skipped), skipBefore, skipBefore
			}
		}
		var found bool
		r.first, found = r.times.Next(from)
		if found {
			due.ranges = append(due.ranges, r)
		}
	}
	due.mergeRanges()
	return due
}

// findHandovers returns the bounds of the times that desired has in the unassigned interval at index. They differ from
// the interval's own where its neighbors had the same periods at other times.
func findHandovers(partition []interval, index int, desired calendar.Schedule) (from, to time.Time) {
	from, to = partition[index].From, partition[index].To
	if index > 0 && partition[index-1].Times != nil {
		var lastRun time.Time
		for i := index - 1; i >= 0 && lastRun.IsZero(); i-- {
			lastRun, _ = partition[i].findLastTime()
		}
		from = desired.Handover(*partition[index-1].Times, from, lastRun)
	}
	if index+1 < len(partition) && partition[index+1].Times != nil && partition[index+1].State != stateSkipped {
		to = minTime(to, desired.Handover(*partition[index+1].Times, to, time.Time{}))
	}
	return from, minTime(to, desired.End)
}

// mergeRanges joins each range to the next if that one's schedule has the same times.
func (due *dueTimes) mergeRanges() {
	for i := len(due.ranges) - 2; i >= 0; i-- {
		earlier, merged := due.ranges[i], due.ranges[i+1]
		merged.times = merged.times.Back(earlier.first)
		if hasEqualTimes(earlier.times, merged.times, earlier.first, merged.first) {
			merged.first, merged.claimFrom = earlier.first, earlier.claimFrom
			due.ranges = slices.Replace(due.ranges, i, i+2, merged)
		}
	}
}

// hasEqualTimes reports whether two schedules have the same times in [from, to).
func hasEqualTimes(a, b calendar.Schedule, from, to time.Time) bool {
	a.End, b.End = minTime(a.End, to), minTime(b.End, to)
	return a.Count(from, to) == b.Count(from, to) &&
		slices.EqualFunc(slices.Collect(a.Times(from)), slices.Collect(b.Times(from)), time.Time.Equal)
}

// countBefore counts the times before end.
func (due dueTimes) countBefore(end time.Time) (span Span) {
	for _, r := range due.ranges {
		span = span.add(newSpan(&r.times, r.first, end))
	}
	return span
}

// findOpenRange returns the range that continues to the end of the schedule.
func (due dueTimes) findOpenRange() (dueRange, bool) {
	if last := len(due.ranges) - 1; last >= 0 && due.ranges[last].isOpen {
		return due.ranges[last], true
	}
	return dueRange{}, false
}

// Span is a number of nominal times.
type Span struct {
	Count int       `json:"count"`
	First time.Time `json:"first"`
}

// newSpan counts a schedule's times in [from, to).
func newSpan(s *calendar.Schedule, from, to time.Time) Span {
	count := s.Count(from, to)
	if count == 0 {
		return Span{}
	}
	first, _ := s.Next(from)
	return Span{count, first}
}

// add returns the union of s and later.
func (s Span) add(later Span) Span {
	if s.Count == 0 {
		return later
	}
	return Span{s.Count + later.Count, s.First}
}
