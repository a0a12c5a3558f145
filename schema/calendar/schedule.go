// Package calendar computes the nominal times of schedules as Oozie does: frequencies, cron expressions and time zones.
package calendar

import (
	"iter"
	"strings"
	"time"
)

// DefaultEndTime is the end of a schedule that declares none.
var DefaultEndTime = time.Date(2100, time.January, 1, 0, 0, 0, 0, time.UTC)

// Schedule defines the nominal times of a coordinator, or the instances of a dataset.
type Schedule struct {
	Frequency Frequency `json:"frequency"`
	// Start is inclusive and End is exclusive.
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Zone is the time zone of day and month arithmetic.
	Zone Zone `json:"zone"`
	// ServerZone is the time zone in which cron is matched.
	ServerZone Zone `json:"server_zone"`
}

// Times yields the nominal times in [from, s.End).
func (s Schedule) Times(from time.Time) iter.Seq[time.Time] {
	if from.Before(s.Start) {
		from = s.Start
	}
	if s.Frequency.Cron != "" {
		return iterateCronTimes(s.Frequency.Cron, s.ServerZone, from, s.End)
	}
	return func(yield func(time.Time) bool) {
		for n := s.Index(from.Add(-time.Nanosecond)) + 1; ; n++ {
			if t := s.At(n); !t.Before(s.End) || !yield(t) {
				return
			}
		}
	}
}

// First returns the first n nominal times that are not before from, or fewer if the schedule ends.
func (s Schedule) First(from time.Time, n int) []time.Time {
	var times []time.Time
	for t := range s.Times(from) {
		times = append(times, t)
		if len(times) >= n {
			break
		}
	}
	return times
}

// Next returns the first nominal time that is not before from.
func (s Schedule) Next(from time.Time) (time.Time, bool) {
	for t := range s.Times(from) {
		return t, true
	}
	return time.Time{}, false
}

// Count returns the number of nominal times in [from, to).
func (s Schedule) Count(from, to time.Time) int {
	if to.Before(s.End) {
		s.End = to
	}
	if s.Frequency.Cron == "" {
		return max(0, s.Index(s.End.Add(-time.Nanosecond))-s.Index(from.Add(-time.Nanosecond)))
	}
	count := 0
	for range s.Times(from) {
		count++
	}
	return count
}

// At returns the time at zero-based index n of an interval schedule.
func (s Schedule) At(n int) time.Time {
	return s.Zone.Add(s.origin(), n*s.Frequency.Count, s.Frequency.Unit)
}

func (s Schedule) origin() time.Time {
	if !s.Frequency.EndOf {
		return s.Start
	}
	return s.Zone.StartOf(s.Zone.Add(s.Start, 1, s.Frequency.Unit), s.Frequency.Unit)
}

// meanSeconds is the mean length of each unit.
var meanSeconds = map[Unit]int64{Minute: 60, Day: 86400, Week: 7 * 86400, Month: 2629746}

// Index returns the index of an interval schedule's last time that is not after t, or -1.
func (s Schedule) Index(t time.Time) int {
	origin := s.origin()
	if t.Before(origin) {
		return -1
	}
	n := int((t.Unix() - origin.Unix()) / meanSeconds[s.Frequency.Unit] / int64(s.Frequency.Count))
	for s.At(n).After(t) {
		n--
	}
	for !s.At(n + 1).After(t) {
		n++
	}
	return n
}

// Segments returns schedules that can each be submitted, and that together have s's times starting at from.
// There is only one unless the first time is irregular, such as 30 April for a schedule on the 31st:
// a job that started then would always run on the 30th.
func (s Schedule) Segments(from time.Time) []Schedule {
	var segments []Schedule
	for t := range s.Times(from) {
		if len(segments) > 0 {
			last := &segments[len(segments)-1]
			if next, _ := last.Next(t); next.Equal(t) && !s.isRegular(t) {
				continue
			}
			// The segment's own next time may be before t.
			last.End = s.At(s.Index(t) - 1).Add(time.Minute)
		}
		segment := s
		segment.Start = t
		if s.Frequency.EndOf {
			segment.Start = t.Add(-time.Minute)
		}
		segments = append(segments, segment)
		if s.isRegular(t) {
			break
		}
	}
	return segments
}

// Back extends the schedule to a start that is not after t. Its times after the original start are unchanged.
func (s Schedule) Back(t time.Time) Schedule {
	if !t.Before(s.Start) && !s.Frequency.EndOf {
		return s
	}
	extended := s
	if s.Frequency.Cron != "" {
		extended.Start = t
		return extended
	}
	n := min(0, int((t.Unix()-s.origin().Unix())/meanSeconds[s.Frequency.Unit]/int64(s.Frequency.Count)))
	for s.At(n).After(t) || !s.isRegular(s.At(n)) {
		n--
	}
	extended.Start = s.At(n)
	if s.Frequency.EndOf {
		extended.Start = extended.Start.Add(-time.Minute)
	}
	return extended
}

// isRegular reports whether t, a nominal time, has the schedule's own day of the month and time of day.
func (s Schedule) isRegular(t time.Time) bool {
	if s.Frequency.Cron != "" || s.Frequency.Unit == Minute || s.Frequency.EndOf {
		return true
	}
	expected, actual := s.Zone.toWallTime(s.Start), s.Zone.toWallTime(t)
	return expected.Hour() == actual.Hour() && expected.Minute() == actual.Minute() &&
		(s.Frequency.Unit != Month || expected.Day() == actual.Day())
}

// HasSameTimes reports whether two schedules have the same times starting at from, ignoring their ends.
func (s Schedule) HasSameTimes(other Schedule, from time.Time) bool {
	if s.Frequency != other.Frequency || !s.Zone.Equal(other.Zone) {
		return false
	}
	s.End, other.End = maxTime, maxTime
	otherNext, _ := other.Next(from)
	if s.Frequency.Cron != "" || s.Frequency.Unit == Minute {
		ownNext, _ := s.Next(from)
		return ownNext.Equal(otherNext)
	}
	// On the day of a DST transition, the hour depends on the offset at the schedule's start, so days are compared.
	previous := s.Zone.Add(otherNext, -s.Frequency.Count, s.Frequency.Unit)
	if !s.Zone.StartOf(previous, Day).After(from) {
		from = s.Zone.StartOf(otherNext, s.Frequency.Unit)
	}
	ownNext, _ := s.Next(from)
	return s.isRegular(other.Start) && s.Zone.StartOf(ownNext, Day).Equal(s.Zone.StartOf(otherNext, Day))
}

var maxTime = time.Date(10000, time.January, 1, 0, 0, 0, 0, time.UTC)

// Last returns the last nominal time in [from, to).
func (s Schedule) Last(from, to time.Time) (last time.Time, found bool) {
	if s.End.After(to) {
		s.End = to
	}
	// The window grows backwards, so the cost does not depend on the age of the schedule.
	for window := time.Hour; !found; window *= 4 {
		start := s.End.Add(-window)
		isWhole := !start.After(from) || !start.After(s.Start) || window > 50*365*24*time.Hour
		if isWhole {
			start = from
		}
		for last = range s.Times(start) {
			found = true
		}
		if isWhole {
			break
		}
	}
	return last, found
}

// TimeVariableLayouts maps the variables of a URI template to their layouts for time.Format.
var TimeVariableLayouts = map[string]string{"YEAR": "2006", "MONTH": "01", "DAY": "02", "HOUR": "15", "MINUTE": "04"}

// ExpandURITemplate substitutes the fields of an instance's time, in the server's zone, into a dataset's template.
func (s Schedule) ExpandURITemplate(template string, t time.Time) string {
	t = t.In(s.ServerZone.Location())
	var pairs []string
	for name, layout := range TimeVariableLayouts {
		padded := t.Format(layout)
		pairs = append(pairs, "${"+name+"}", padded, "${"+name+" + 0}", strings.TrimPrefix(padded, "0"))
	}
	return strings.NewReplacer(pairs...).Replace(template)
}
