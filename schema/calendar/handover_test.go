package calendar

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// parseSchedule parses a cron expression, or an interval followed by its start.
func parseSchedule(t *testing.T, text string) Schedule {
	s := Schedule{Start: mustParseUTC(t, "2026-01-01T00:00"), End: DefaultEndTime}
	var err error
	if fields := strings.Fields(text); len(fields) == 2 {
		s.Frequency, err = ParseInterval(fields[0])
		s.Start = mustParseUTC(t, fields[1])
	} else {
		s.Frequency, err = ParseCron(text)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func findFirstAfterHandover(next, old Schedule, cutover time.Time) time.Time {
	lastRun, _ := old.Last(time.Time{}, cutover)
	first, _ := next.Next(next.Handover(old, cutover, lastRun))
	return first
}

func TestHandover(t *testing.T) {
	cutover := mustParseUTC(t, "2027-02-02T12:20") // A Tuesday.
	for _, c := range []struct{ old, next, expected string }{
		{"1d 2027-01-01T02:00", "1d 2027-01-01T22:00", "2027-02-03T22:00"},
		{"1d 2027-01-01T22:00", "1d 2027-01-01T02:00", "2027-02-02T02:00"},
		{"0 2 * * *", "0 22 * * *", "2027-02-03T22:00"},
		{"0 22 * * *", "1d 2027-01-01T02:00", "2027-02-02T02:00"},
		{"24h 2027-01-01T02:00", "0 22 * * *", "2027-02-03T22:00"},
		{"0 2 * * MON-FRI", "0 22 * * *", "2027-02-03T22:00"},
		{"10 * * * *", "1h 2027-01-01T00:40", "2027-02-02T13:40"},
		{"40 * * * *", "10 * * * *", "2027-02-02T12:10"},
		{"0 6,18 * * *", "0 13,20 * * *", "2027-02-02T20:00"},
		{"0 6,18 * * *", "0 1,6 * * *", "2027-02-03T01:00"},
		{"0 2 * * MON", "0 2 * * WED", "2027-02-10T02:00"},
		{"0 2 * * WED", "1w 2027-01-04T02:00", "2027-02-01T02:00"},
		{"0 2 1 * *", "0 2 15 * *", "2027-03-15T02:00"},
		{"1mo 2026-01-15T02:00", "0 2 1 * *", "2027-02-01T02:00"},
		{"3mo 2026-01-01T00:00", "3mo 2026-03-01T00:00", "2027-06-01T00:00"},
		{"2d 2027-02-02T02:00", "2d 2027-02-02T22:00", "2027-02-04T22:00"},
		{"2w 2027-01-20T02:00", "2w 2027-01-18T02:00", "2027-02-01T02:00"},
		// Different rates.
		{"1h 2027-01-01T00:00", "30m 2027-01-01T00:00", "2027-02-02T12:30"},
		{"0 2 * * *", "0 22 * * TUE", "2027-02-09T22:00"},
		{"0 2 * * FRI", "0 2 * * *", "2027-02-03T02:00"},
		// The old schedule has not started.
		{"1d 2027-03-01T02:00", "0 22 * * *", "2027-02-02T22:00"},
	} {
		actual := findFirstAfterHandover(parseSchedule(t, c.next), parseSchedule(t, c.old), cutover)
		if !actual.Equal(mustParseUTC(t, c.expected)) {
			t.Errorf("%s to %s: the first run is at %s, expected %s", c.old, c.next, actual, c.expected)
		}
	}
}

func TestHandoverGivesEachDayOneRun(t *testing.T) {
	r := rand.New(rand.NewPCG(14, 1))
	generateDaily := func() Schedule {
		hour, minute := r.IntN(24), r.IntN(60)
		return parseSchedule(t, []string{
			fmt.Sprintf("%d %d * * *", minute, hour), fmt.Sprintf("1d 2026-01-01T%02d:%02d", hour, minute),
		}[r.IntN(2)])
	}
	for range 300 {
		old, next := generateDaily(), generateDaily()
		cutover := mustParseUTC(t, "2027-01-01T00:00").Add(time.Duration(r.IntN(500_000)) * time.Minute)
		lastRun, _ := old.Last(time.Time{}, cutover)
		if first := findFirstAfterHandover(next, old, cutover); first.YearDay() != lastRun.AddDate(0, 0, 1).YearDay() {
			t.Fatalf("%+v to %+v at %s: %s follows %s", old, next, cutover, first, lastRun)
		}
	}
}

func TestHandoverToTheSameScheduleKeepsItsTimes(t *testing.T) {
	r := rand.New(rand.NewPCG(14, 2))
	for range 200 {
		s := generateSchedule(t, r)
		s.End = DefaultEndTime
		cutover := s.Start.Add(time.Duration(r.IntN(500_000)) * time.Minute)
		expected, _ := s.Next(cutover)
		if actual := findFirstAfterHandover(s, s, cutover); !actual.Equal(expected) {
			t.Fatalf("%+v at %s: the first run is at %s, expected %s", s, cutover, actual, expected)
		}
		bounded := s
		bounded.End = cutover
		times := slices.Collect(bounded.Times(s.Start))
		if last, found := s.Last(s.Start, cutover); found != (len(times) > 0) || found && !last.Equal(times[len(times)-1]) {
			t.Fatalf("%+v: the last time before %s is not %s", s, cutover, last)
		}
	}
}

func TestFindCounterpart(t *testing.T) {
	for _, c := range []struct{ other, own, time, expected string }{
		{"1d 2027-01-01T02:00", "1d 2027-03-01T22:00", "2027-02-02T02:00", "2027-02-02T22:00"},
		{"1d 2027-01-01T22:00", "1d 2027-03-01T02:00", "2027-02-02T22:00", "2027-02-02T02:00"},
		{"0 * * * *", "1h 2027-03-01T00:45", "2027-02-02T12:00", "2027-02-02T12:45"},
		{"2d 2027-01-01T02:00", "2d 2027-01-31T04:00", "2027-01-03T02:00", "2027-01-03T04:00"},
		{"0 * * * *", "30 2 * * *", "2027-02-02T02:00", "2027-02-02T02:00"},
	} {
		actual := parseSchedule(t, c.own).FindCounterpart(parseSchedule(t, c.other), mustParseUTC(t, c.time))
		if !actual.Equal(mustParseUTC(t, c.expected)) {
			t.Errorf("%+v: the counterpart is %s", c, actual)
		}
	}
}
