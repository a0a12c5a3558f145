package calendar

import (
	"slices"
	"time"
)

// Handover returns the time from which s continues the schedule old, which ends at cutover. lastRun is the latest
// time before cutover that had a run, or zero.
//
// The result is cutover, unless the two schedules have the same rate. Then each period has as many runs as either
// schedule gives it: a daily run that moves from 02:00 to 22:00 at noon next runs tomorrow, and one that moves from
// 22:00 to 02:00 is due today.
func (s Schedule) Handover(old Schedule, cutover, lastRun time.Time) time.Time {
	old.End, s.End = maxTime, maxTime
	var handover time.Time
	if s.Frequency == old.Frequency && !s.Frequency.dividesCalendar() {
		handover = old.findIntervalMidpoint(cutover)
	} else {
		handover = s.findHandoverInPeriod(old, cutover, lastRun)
	}
	if !lastRun.IsZero() && !handover.After(lastRun) {
		return lastRun.Add(time.Minute)
	}
	return handover
}

// FindCounterpart returns the time of s that stands for the same period as t, which is a time of other. The start and
// end of s are ignored. The result is t if the two schedules have different rates.
func (s Schedule) FindCounterpart(other Schedule, t time.Time) time.Time {
	s.End, other.End = maxTime, maxTime
	s = s.Back(t)
	if s.Count(t, t.Add(time.Minute)) > 0 {
		return t
	}
	if rate := s.findRate(t); s.Frequency != other.Frequency && (rate.count == 0 || rate != other.findRate(t)) {
		return t
	}
	handover := s.Handover(other, t, time.Time{})
	if counterpart, found := s.Back(handover).Next(handover); found {
		return counterpart
	}
	return t
}

// dividesCalendar reports whether f repeats with one of periods, as "6h" does and "2d" does not.
func (f Frequency) dividesCalendar() bool {
	switch {
	case f.Cron != "":
		return true
	case f.Unit == Minute:
		return 24*60%f.Count == 0
	case f.Unit == Month:
		return 12%f.Count == 0
	default:
		return f.Count == 1 || f.Unit == Day && f.Count == 7
	}
}

// findIntervalMidpoint returns the middle of the interval that contains cutover. The first time after it of a schedule
// with the same frequency is the nearest to the next time of s.
func (s Schedule) findIntervalMidpoint(cutover time.Time) time.Time {
	next, _ := s.Next(cutover)
	previous := s.Zone.Add(next, -s.Frequency.Count, s.Frequency.Unit)
	if previous.After(cutover) {
		return cutover // s starts more than one interval later.
	}
	return previous.Add(next.Sub(previous)/2 + time.Minute).Truncate(time.Minute)
}

func (s Schedule) findHandoverInPeriod(old Schedule, cutover, lastRun time.Time) time.Time {
	ownRate, oldRate := s.findRate(cutover), old.findRate(cutover)
	period := ownRate.period
	switch {
	case ownRate == oldRate && ownRate.count > 0:
	case ownRate.isAtMostDaily() && oldRate.isAtMostDaily():
		period = periodDay
	default:
		return cutover
	}
	oldZone, ownZone := old.getTimesZone(), s.getTimesZone()
	wallStart := period.truncate(oldZone.toWallTime(cutover))
	wallEnd := period.add(wallStart, 1)
	start, end := ownZone.fromWallTime(wallStart), ownZone.fromWallTime(wallEnd)
	remainingCount := old.Count(cutover, oldZone.fromWallTime(wallEnd))
	if remainingCount == 0 {
		if lastRun.Before(oldZone.fromWallTime(wallStart)) {
			return cutover
		}
		return end
	}
	extended := s.Back(start)
	extended.End = end
	times := slices.Collect(extended.Times(start))
	if len(times) == 0 {
		return cutover
	}
	return times[max(0, len(times)-remainingCount)]
}

// getTimesZone returns the zone in which the schedule's times repeat.
func (s Schedule) getTimesZone() Zone {
	if s.Frequency.Cron != "" {
		return s.ServerZone
	}
	return s.Zone
}

// period is a unit of the calendar, in wall-clock time.
type period int

const (
	periodHour period = iota
	periodDay
	// periodWeek starts on Monday.
	periodWeek
	periodMonth
	periodYear
)

// sampleCounts is the number of consecutive periods in which findRate counts times.
var sampleCounts = [...]int{periodHour: 7 * 24, periodDay: 14, periodWeek: 6, periodMonth: 12, periodYear: 3}

func (p period) truncate(wall time.Time) time.Time {
	switch day := truncateWallTime(wall, Day); p {
	case periodHour:
		return wall.Truncate(time.Hour)
	case periodDay:
		return day
	case periodWeek:
		return day.AddDate(0, 0, -(int(day.Weekday())+6)%7)
	case periodMonth:
		return truncateWallTime(wall, Month)
	default:
		return time.Date(wall.Year(), time.January, 1, 0, 0, 0, 0, time.UTC)
	}
}

func (p period) add(wall time.Time, n int) time.Time {
	switch p {
	case periodHour:
		return wall.Add(time.Duration(n) * time.Hour)
	case periodDay:
		return wall.AddDate(0, 0, n)
	case periodWeek:
		return wall.AddDate(0, 0, 7*n)
	case periodMonth:
		return wall.AddDate(0, n, 0)
	default:
		return wall.AddDate(n, 0, 0)
	}
}

// rate is a number of times in each period.
type rate struct {
	period period
	count  int
}

func (r rate) isAtMostDaily() bool { return r.count == 1 && r.period >= periodDay }

// findRate returns the shortest period of which at least two in three have the same positive number of times. So a
// schedule for the five working days is daily. The count is 0 if there is no such period.
func (s Schedule) findRate(from time.Time) rate {
	zone := s.getTimesZone()
	for p, sampleCount := range sampleCounts {
		period := period(p)
		wallStart := period.truncate(zone.toWallTime(from))
		start := zone.fromWallTime(wallStart)
		sample := s.Back(start)
		sample.End = zone.fromWallTime(period.add(wallStart, sampleCount))
		timeCounts, periodCounts := map[time.Time]int{}, map[int]int{}
		for t := range sample.Times(start) {
			timeCounts[period.truncate(zone.toWallTime(t))]++
		}
		for _, count := range timeCounts {
			periodCounts[count]++
			if 3*periodCounts[count] >= 2*sampleCount {
				return rate{period, count}
			}
		}
	}
	return rate{}
}
