package calendar

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Frequency is an interval, or else a cron expression.
type Frequency struct {
	Count int  `json:"count,omitempty"`
	Unit  Unit `json:"unit,omitempty"`
	// EndOf moves the start to the next local midnight, week or month.
	EndOf bool   `json:"end_of,omitempty"`
	Cron  string `json:"cron,omitempty"`
}

// intervalUnits are the spellings of units, each with its length.
var intervalUnits = []struct {
	names []string
	Frequency
}{
	{[]string{"m", "min", "mins", "minute", "minutes"}, Frequency{Count: 1, Unit: Minute}},
	{[]string{"h", "hr", "hrs", "hour", "hours"}, Frequency{Count: 60, Unit: Minute}},
	{[]string{"d", "day", "days"}, Frequency{Count: 1, Unit: Day}},
	{[]string{"w", "week", "weeks"}, Frequency{Count: 7, Unit: Day}},
	{[]string{"mo", "month", "months"}, Frequency{Count: 1, Unit: Month}},
	{[]string{"y", "year", "years"}, Frequency{Count: 12, Unit: Month}},
}

var (
	intervalPattern     = regexp.MustCompile(`^(?:\d{1,6} *[a-z]+ *)+$`)
	intervalPartPattern = regexp.MustCompile(`(\d+) *([a-z]+)`)
)

// ParseInterval parses an interval such as "30m", "1h30m", "1d" or "1mo".
func ParseInterval(text string) (Frequency, error) {
	malformed := fmt.Errorf(`%q is not an interval; write a number and m, h, d, w or mo, such as "30m" or "1d"`, text)
	if !intervalPattern.MatchString(strings.TrimSpace(text)) {
		return Frequency{}, malformed
	}
	var sum Frequency
	for _, part := range intervalPartPattern.FindAllStringSubmatch(text, -1) {
		unit, known := lookupIntervalUnit(part[2])
		if !known {
			return Frequency{}, malformed
		}
		if sum.Unit != "" && sum.Unit != unit.Unit {
			return Frequency{}, fmt.Errorf("%q mixes units that Oozie cannot combine: "+
				"minutes and hours, days and weeks, and months", text)
		}
		n, _ := strconv.Atoi(part[1])
		sum = Frequency{Count: sum.Count + n*unit.Count, Unit: unit.Unit}
	}
	if sum.Count == 0 {
		return Frequency{}, fmt.Errorf("the interval %q is zero", text)
	}
	return sum, nil
}

func lookupIntervalUnit(name string) (Frequency, bool) {
	for _, unit := range intervalUnits {
		if slices.Contains(unit.names, name) {
			return unit.Frequency, true
		}
	}
	return Frequency{}, false
}

// String formats the frequency for display.
func (f Frequency) String() string {
	if f.Cron != "" {
		return fmt.Sprintf("cron %q", f.Cron)
	}
	count, suffix := f.Count, map[Unit]string{Minute: "m", Day: "d", Week: "w", Month: "mo"}[f.Unit]
	if f.Unit == Minute && count%60 == 0 {
		count, suffix = count/60, "h"
	}
	if f.EndOf {
		return fmt.Sprintf("end of every %d%s", count, suffix)
	}
	return fmt.Sprintf("every %d%s", count, suffix)
}

// Attribute returns the frequency attribute of a coordinator document.
func (f Frequency) Attribute() string {
	if f.Cron != "" {
		return f.Cron
	}
	count, function := f.Count, map[Unit]string{Minute: "minutes", Day: "days", Week: "weeks", Month: "months"}[f.Unit]
	switch {
	case f.EndOf:
		function = "endOf" + strings.ToUpper(function[:1]) + function[1:]
	case f.Unit == Minute && count%60 == 0:
		count, function = count/60, "hours"
	}
	return fmt.Sprintf("${coord:%s(%d)}", function, count)
}
