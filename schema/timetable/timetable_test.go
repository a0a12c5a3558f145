package timetable

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/definition"
)

// evaluateFirstRun loads a daily coordinator in Berlin that starts on the day after DST begins.
func evaluateFirstRun(t *testing.T, frequency, instances, value string) (Run, error) {
	t.Helper()
	root, err := definition.ParseAs[*definition.Coordinator](fmt.Appendf(nil, `
<coordinator-app name="c" frequency="${coord:days(days)}" start="${from}" end="2100-01-01T00:00Z" timezone="Europe/Berlin">
  <parameters><property><name>days</name><value>1</value></property><property><name>from</name></property></parameters>
  <datasets><dataset name="d" frequency="%s" initial-instance="2027-01-30T23:00Z" timezone="Europe/Berlin">
    <uri-template>${base}/${'$'}{MONTH + 0}-${DAY}-${HOUR}</uri-template>
  </dataset></datasets>
  <input-events><data-in name="in" dataset="d">%s</data-in></input-events>
  <action><workflow><configuration><property><name>p</name><value>%s</value></property></configuration></workflow></action>
</coordinator-app>`, frequency, instances, value))
	if err != nil {
		t.Fatal(err)
	}
	c, err := Load(root, Properties{"from": "2027-03-28T22:00Z", "base": "${root}d", "root": " / "}, calendar.Zone{})
	if err != nil {
		return Run{}, err
	}
	return c.Run(c.Schedule.At(0))
}

func TestInstances(t *testing.T) {
	const hours, days, months = "${coord:hours(1)}", "${coord:days(1)}", "${coord:months(1)}"
	instance := func(e string) string { return "<instance>${coord:" + e + "}</instance>" }
	instanceRange := func(from, to string) string {
		return "<start-instance>${coord:" + from + "}</start-instance><end-instance>${coord:" + to + "}</end-instance>"
	}
	for _, test := range []struct{ frequency, instances, expected string }{
		{hours, instanceRange("current(-2)", "current(0)"), "/d/3-28-22,/d/3-28-21,/d/3-28-20"},
		{days, instance("current(-1)") + instance("current(0)"), "/d/3-27-23,/d/3-28-22"},
		{hours, instance("current(-coord:hoursInDay(-1))"), "/d/3-27-23"},
		{days, instance("offset(-30, 'HOUR')"), "/d/3-26-23"},
		{days, instanceRange("offset(-30, 'HOUR')", "offset(0, 'HOUR')"), "/d/3-28-22,/d/3-27-23"},
		{days, instanceRange("endOfWeeks(-1)", "current(0)"), "/d/3-28-22,/d/3-27-23"},
		{days, instanceRange("absolute('2027-03-27T23:00Z')", "current(-1)"), "/d/3-27-23"},
		{months, instanceRange("current(-3)", "current(0)"), "/d/3-27-23,/d/2-27-23,/d/1-30-23"},
		{hours, instance("latest(0)"), "${coord:dataIn('in')}"},
		{hours, instanceRange("current(0)", "current(-1)"), "first instance is after"},
		{hours, instanceRange("latest(-1)", "current(0)"), "one function for both ends"},
		{days, instanceRange("absolute('2027-03-27T00:00Z')", "current(0)"), "not an instance"},
		{hours, instanceRange("current(-999999999)", "current(0)"), "more than 100000"},
		{"${gone}", instance("current(0)"), `param "gone" has no value`},
	} {
		run, err := evaluateFirstRun(t, test.frequency, test.instances, "${coord:dataIn('in')}")
		if err == nil && run.Params["p"] != test.expected || err != nil && !strings.Contains(err.Error(), test.expected) {
			t.Errorf("%s: got %q, %v; expected %s", test.instances, run.Params["p"], err, test.expected)
		}
	}
}

func TestParams(t *testing.T) {
	for value, expected := range map[string]string{
		"${coord:formatTime(coord:dateTzOffset(coord:nominalTime(), 'Europe/Berlin'), 'yyyy-MM-dd HH')}": "2027-03-29 00",
		"${coord:dateOffset(coord:nominalTime(), -1, 'MONTH')}":                                          "2027-02-28T22:00Z",
		"${coord:epochTime(coord:nominalTime(), 'false')}":                                               "1806271200",
		"${coord:name()} at ${coord:actualTime()}":                                                       "c at ${coord:actualTime()}",
		"${empty coord:conf('x') ? 'none' : x} ${days + 1} ${days / 2} ${days * 4 / 2} ${days gt 0.5}":   "none 2 0.5 2.0 true",
	} {
		if run, err := evaluateFirstRun(t, "60", "", value); err != nil || run.Params["p"] != expected {
			t.Errorf("%s: got %q, %v; expected %s", value, run.Params["p"], err, expected)
		}
	}
}

func TestFormatTime(t *testing.T) {
	instant := time.Date(2026, time.December, 27, 0, 5, 0, 0, time.UTC)
	for pattern, expected := range map[string]string{
		"yyyy-MM-dd'T'HH:mm:ssX": "2026-12-27T00:05:00Z",
		"YYYY-ww W F u D":        "2027-01 5 4 7 361",
		"yy M MMM MMMM E EEEE":   "26 12 Dec December Sun Sunday",
		"h 'o''clock' a '' k K":  "12 o'clock AM ' 24 0",
		"yyyy-MM-ddTHH":          "T is not a pattern letter", "'open": "not closed",
	} {
		actual, err := formatTime(instant, pattern)
		if err == nil && actual != expected || err != nil && !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %q, %v; expected %s", pattern, actual, err, expected)
		}
	}
}
