package calendar

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func mustLoadZone(t *testing.T, id string) Zone {
	t.Helper()
	z, err := LoadZone(id)
	if err != nil {
		t.Fatal(err)
	}
	return z
}

func mustParseUTC(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := Zone{}.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func formatTimes(times []time.Time) string {
	var texts []string
	for _, t := range times {
		texts = append(texts, Zone{}.Format(t))
	}
	return strings.Join(texts, " ")
}

func TestParseTime(t *testing.T) {
	berlin := mustLoadZone(t, "Europe/Berlin")
	for text, expected := range map[string]string{
		"2027-07-01":                "2027-06-30T22:00Z",
		"2027-01-01T02:00":          "2027-01-01T01:00Z",
		" 2027/1/1 2:00:00 ":        "2027-01-01T01:00Z",
		"2027-01-01t02:00z":         "2027-01-01T02:00Z",
		"2027-01-01T02:00:00.000Z":  "2027-01-01T02:00Z",
		"2027-01-01 02:00 UTC":      "2027-01-01T02:00Z",
		"2027-01-01T02:00+0530":     "2026-12-31T20:30Z",
		"2027-01-01T02:00:00-00:30": "2027-01-01T02:30Z",
		"2027-01-01T02:00-08":       "2027-01-01T10:00Z",
		"2027-10-31T02:30":          "2027-10-31T01:30Z",
		"2027-03-28T02:30":          "DST transition",
		"2027-02-30":                "calendar",
		"2027-01-01T02:00:30":       "seconds",
		"2027-01-01T02:00+25":       "offset",
		"01/02/2027":                "not a time",
	} {
		parsed, err := berlin.Parse(text)
		actual := Zone{}.Format(parsed)
		if err != nil {
			actual = err.Error()
		}
		if !strings.Contains(actual, expected) {
			t.Errorf("%q gives %s, expected %s", text, actual, expected)
		}
	}
	if actual := mustLoadZone(t, "GMT+0530").Format(mustParseUTC(t, "2027-01-01")); actual != "2027-01-01T05:30+0530" {
		t.Errorf("for a server in India: %s", actual)
	}
	for _, id := range []string{"", "Local", "utc", "europe/berlin", "Mars/Olympus", "GMT+5", "../UTC"} {
		if _, err := LoadZone(id); err == nil {
			t.Errorf("LoadZone accepted %q", id)
		}
	}
}

func TestParseInterval(t *testing.T) {
	for text, expected := range map[string]string{
		"30m": "${coord:minutes(30)}", "1h30m": "${coord:minutes(90)}", "24h": "${coord:hours(24)}",
		"2 weeks": "${coord:days(14)}", "1mo": "${coord:months(1)}", "1y": "${coord:months(12)}",
		"1d12h": "mixes", "0m": "is zero", "1M": "not an", "5": "not an", "30s": "not an",
	} {
		frequency, err := ParseInterval(text)
		if err != nil && !strings.Contains(err.Error(), expected) || err == nil && frequency.Attribute() != expected {
			t.Errorf("%q gives %v, %v; expected %s", text, frequency, err, expected)
		}
	}
}

func TestTimes(t *testing.T) {
	for _, test := range []struct {
		frequency             Frequency
		zone, start, expected string
	}{
		{Frequency{Count: 1, Unit: Day}, "Europe/Berlin", "2027-03-27T05:00",
			"2027-03-27T05:00Z 2027-03-28T04:00Z 2027-03-29T04:00Z"},
		{Frequency{Count: 1, Unit: Day}, "Europe/Berlin", "2027-03-27T01:30",
			"2027-03-27T01:30Z 2027-03-28T00:30Z 2027-03-29T00:30Z"},
		{Frequency{Count: 1440, Unit: Minute}, "Europe/Berlin", "2027-03-27T05:00",
			"2027-03-27T05:00Z 2027-03-28T05:00Z 2027-03-29T05:00Z"},
		{Frequency{Count: 1, Unit: Month}, "UTC", "2027-01-31", "2027-01-31T00:00Z 2027-02-28T00:00Z 2027-03-31T00:00Z"},
		{Frequency{Count: 1, Unit: Day, EndOf: true}, "JST", "2027-01-01T15:00",
			"2027-01-02T15:00Z 2027-01-03T15:00Z 2027-01-04T15:00Z"},
		{Frequency{Count: 1, Unit: Week, EndOf: true}, "UTC", "2027-01-02",
			"2027-01-03T00:00Z 2027-01-10T00:00Z 2027-01-17T00:00Z"},
		{Frequency{Count: 2, Unit: Month, EndOf: true}, "UTC", "2027-01-31",
			"2027-02-01T00:00Z 2027-04-01T00:00Z 2027-06-01T00:00Z"},
		{Frequency{Cron: "10/25 23-0 * * *"}, "UTC", "2027-01-01T00:35",
			"2027-01-01T00:35Z 2027-01-01T23:10Z 2027-01-01T23:35Z"},
		{Frequency{Cron: "0 0 ? * sat-mon"}, "UTC", "2027-01-03",
			"2027-01-03T00:00Z 2027-01-04T00:00Z 2027-01-09T00:00Z"},
		{Frequency{Cron: "0 0 5 * 1"}, "UTC", "2027-01-01", "2027-01-03T00:00Z 2027-01-05T00:00Z 2027-01-10T00:00Z"},
		{Frequency{Cron: "0 0 LW * *"}, "UTC", "2027-01-01", "2027-01-29T00:00Z 2027-02-26T00:00Z 2027-03-31T00:00Z"},
		{Frequency{Cron: "0 0 1W 5,8 *"}, "UTC", "2027-01-01", "2027-05-03T00:00Z 2027-08-02T00:00Z 2028-05-01T00:00Z"},
		{Frequency{Cron: "0 0 * * FRI#5"}, "UTC", "2027-01-01", "2027-01-29T00:00Z 2027-04-30T00:00Z 2027-07-30T00:00Z"},
		{Frequency{Cron: "0 0 * FEB MONL"}, "UTC", "2027-01-01", "2027-02-22T00:00Z 2028-02-28T00:00Z 2029-02-26T00:00Z"},
		{Frequency{Cron: "0 0 30 2 *"}, "UTC", "2027-01-01", ""},
	} {
		s := Schedule{Frequency: test.frequency, Zone: mustLoadZone(t, test.zone), Start: mustParseUTC(t, test.start),
			End: maxTime}
		if actual := formatTimes(s.First(time.Time{}, 3)); actual != test.expected {
			t.Errorf("%s in %s:\n got %s\nexpected %s", test.frequency, test.zone, actual, test.expected)
		}
	}
	india := Schedule{Frequency: Frequency{Cron: "0 0 1 * *"}, ServerZone: mustLoadZone(t, "GMT+0530"),
		End: DefaultEndTime}
	if actual := formatTimes(india.First(mustParseUTC(t, "2027-01-01"), 1)); actual != "2027-01-31T18:30Z" {
		t.Errorf("cron on a server in India: %s", actual)
	}
}

func TestParseCronErrors(t *testing.T) {
	for _, text := range []string{
		"@daily", "0 0 0 * * *", "60 * * * *", "0 0 * * 0", "0 0 ? * ?", "*/0 * * * *", "1,,2 * * * *", "0 0 L,1 * *",
		"0 0 * * MON#6", "0 0 * JAN/2 *",
	} {
		if _, err := ParseCron(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

// generateSchedule is biased towards month ends and the hours of DST transitions.
func generateSchedule(t *testing.T, r *rand.Rand) Schedule {
	zones := []string{"UTC", "Europe/Berlin", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "GMT+05:45"}
	frequencies := []Frequency{
		{Count: 5 + r.IntN(2000), Unit: Minute}, {Count: 1, Unit: Day}, {Count: 7, Unit: Day}, {Count: 1, Unit: Month},
		{Count: 12, Unit: Month}, {Count: 1, Unit: Day, EndOf: true}, {Count: 2, Unit: Week, EndOf: true},
		{Count: 3, Unit: Month, EndOf: true}, {Cron: "15 2,14 L * MON"},
	}
	s := Schedule{Frequency: frequencies[r.IntN(len(frequencies))], Zone: mustLoadZone(t, zones[r.IntN(len(zones))]),
		End: DefaultEndTime}
	s.Start = s.Zone.fromWallTime(time.Date(2024, time.Month(1+r.IntN(12)), 26+r.IntN(6), 1+r.IntN(3), 30*r.IntN(2), 0,
		0, time.UTC))
	return s
}

func TestSegmentsPreserveTimes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	split := 0
	for range 400 {
		s := generateSchedule(t, r)
		all := s.First(s.Start, 400)
		i := r.IntN(len(all) / 2)
		if irregular := slices.IndexFunc(all[:len(all)/2],
			func(t time.Time) bool { return !s.isRegular(t) }); irregular >= 0 {
			i = irregular
		}
		s.End = all[i+20]
		from, expected := all[i].Add(-time.Duration(r.IntN(4))*time.Minute), all[i:i+20]
		var actual []time.Time
		segments := s.Segments(from)
		for _, segment := range segments {
			actual = slices.AppendSeq(actual, segment.Times(time.Time{}))
		}
		if len(segments) > 1 {
			split++
		}
		// On the day of a DST transition, the hour depends on the offset at the start.
		if !slices.EqualFunc(actual, expected, func(a, b time.Time) bool {
			return a.Equal(b) || a.Sub(b).Abs() <= time.Hour &&
				s.Zone.getOffset(a.Add(-3*time.Hour)) != s.Zone.getOffset(a.Add(3*time.Hour))
		}) {
			t.Fatalf("%+v from %s:\n got %s\nexpected %s", s, from, formatTimes(actual), formatTimes(expected))
		}
		if count := s.Count(from, DefaultEndTime); count != 20 {
			t.Fatalf("%+v: counted %d times from %s", s, count, from)
		}
		if last := segments[len(segments)-1]; !s.HasSameTimes(last, all[i+10]) {
			t.Fatalf("%+v has different times from its segment %+v", s, last)
		}
	}
	if split < 20 {
		t.Errorf("only %d schedules needed a second segment", split)
	}
}

func TestHasSameTimes(t *testing.T) {
	daily := func(start string) Schedule {
		return Schedule{Frequency: Frequency{Count: 1, Unit: Day}, Start: mustParseUTC(t, start), End: DefaultEndTime}
	}
	early, late, noon := daily("2027-01-01T02:00"), daily("2027-01-01T22:00"), mustParseUTC(t, "2027-02-01T12:00")
	if early.HasSameTimes(late, noon) || early.HasSameTimes(daily("2027-03-01T02:00"), noon) ||
		!early.HasSameTimes(daily("2019-06-01T02:00"), noon) {
		t.Error("HasSameTimes does not compare the future times")
	}
}

func TestScheduleJSONRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 50 {
		s := generateSchedule(t, r)
		data, err := json.Marshal(s)
		var back Schedule
		if err != nil || json.Unmarshal(data, &back) != nil ||
			formatTimes(back.First(s.Start, 30)) != formatTimes(s.First(s.Start, 30)) {
			t.Fatalf("%s (%v) was decoded as %+v", data, err, back)
		}
	}
}

func TestInstanceURI(t *testing.T) {
	const template = "/d/${YEAR}/${MONTH}/${DAY + 0}/${HOUR + 0}${MINUTE}"
	if actual := (Schedule{}).ExpandURITemplate(template,
		mustParseUTC(t, "2027-03-04T00:05")); actual != "/d/2027/03/4/005" {
		t.Error(actual)
	}
}
