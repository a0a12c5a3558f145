package calendar

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// cron is a parsed expression of Oozie's five fields, with Quartz's semantics:
// ranges may wrap, and the day fields accept L, W and #.
type cron struct {
	minutes, hours, months cronSet
	// days contains a predicate for each restricted day field. Either may match.
	days []func(day time.Time) bool
}

type cronSet uint64

func (s cronSet) contains(n int) bool { return s>>n&1 == 1 }

type cronField struct {
	title            string
	minimum, maximum int
	names            []string
}

// Weekdays are cron's names for the days of the week, which Oozie numbers from 1.
var Weekdays = []string{"SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"}

var (
	minuteField  = cronField{title: "minute", maximum: 59}
	hourField    = cronField{title: "hour", maximum: 23}
	dayField     = cronField{title: "day of the month", minimum: 1, maximum: 31}
	monthField   = cronField{"month", 1, 12, strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")}
	weekdayField = cronField{"day of the week", 1, 7, Weekdays}

	cronTermPattern       = regexp.MustCompile(`^(?:\*|(\w+)(?:-(\w+))?)?(?:/(\d\d?))?$`)
	specialDayPattern     = regexp.MustCompile(`^(?:L(?:-(\d\d?))?(W)?|(\d\d?)W)$`)
	specialWeekdayPattern = regexp.MustCompile(`^(\d|[A-Z]{3})(?:L|#([1-5]))$`)
)

// ParseCron validates a cron expression, and normalizes its white space as Oozie requires.
func ParseCron(text string) (Frequency, error) {
	_, err := parseCron(text)
	return Frequency{Cron: strings.Join(strings.Fields(text), " ")}, err
}

func parseCron(text string) (c cron, err error) {
	fields := strings.Fields(strings.ToUpper(text))
	if len(fields) != 5 {
		return c, fmt.Errorf("%q does not have cron's five fields: "+
			"minute, hour, day of the month, month and day of the week", text)
	}
	if fields[2] == "?" && fields[4] == "?" {
		return c, fmt.Errorf("%q has ? for both day fields; write * for one", text)
	}
	var minuteErr, hourErr, monthErr error
	c.minutes, minuteErr = minuteField.parse(fields[0])
	c.hours, hourErr = hourField.parse(fields[1])
	c.months, monthErr = monthField.parse(fields[3])
	if err := cmp.Or(minuteErr, hourErr, monthErr); err != nil {
		return c, err
	}
	for i, parse := range []func(string) (func(time.Time) bool, error){parseDays, parseWeekdays} {
		if field := fields[2+2*i]; field != "*" && field != "?" {
			matches, err := parse(field)
			if err != nil {
				return c, err
			}
			c.days = append(c.days, matches)
		}
	}
	return c, nil
}

func (f cronField) parse(text string) (cronSet, error) {
	var set cronSet
	for term := range strings.SplitSeq(text, ",") {
		parts := cronTermPattern.FindStringSubmatch(term)
		if parts == nil || term == "" {
			return 0, fmt.Errorf("%q is not a %s, a range or a step", term, f.title)
		}
		first, last, step := f.minimum, f.maximum, 1
		var err error
		if parts[3] != "" {
			step, _ = strconv.Atoi(parts[3])
			if step < 1 || step > f.maximum {
				return 0, fmt.Errorf("the step in %q must be from 1 to %d", term, f.maximum)
			}
			if slices.Contains(f.names, parts[1]) {
				return 0, fmt.Errorf("the step in %q would be ignored, because it follows a name; "+
					"list the names instead", term)
			}
		}
		if parts[1] != "" {
			first, err = f.parseValue(parts[1])
			if err != nil {
				return 0, err
			}
			if parts[3] == "" {
				last = first
			}
		}
		if parts[2] != "" {
			last, err = f.parseValue(parts[2])
			if err != nil {
				return 0, err
			}
		}
		size := f.maximum - f.minimum + 1
		for n := 0; n <= (last-first+size)%size; n += step {
			set |= 1 << (f.minimum + (first-f.minimum+n)%size)
		}
	}
	return set, nil
}

func (f cronField) parseValue(text string) (int, error) {
	if i := slices.Index(f.names, text); i >= 0 {
		return f.minimum + i, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < f.minimum || n > f.maximum {
		return 0, fmt.Errorf("%q is not a %s, which ranges from %d to %d", text, f.title, f.minimum, f.maximum)
	}
	return n, nil
}

func parseDays(text string) (func(time.Time) bool, error) {
	parts := specialDayPattern.FindStringSubmatch(text)
	if parts == nil {
		set, err := dayField.parse(text)
		return func(day time.Time) bool { return set.contains(day.Day()) }, err
	}
	if parts[3] != "" {
		n, err := dayField.parseValue(parts[3])
		return func(day time.Time) bool { return day.Day() == findNearestWorkday(day, n) }, err
	}
	daysBeforeEnd, _ := strconv.Atoi(parts[1])
	if daysBeforeEnd > 30 {
		return nil, fmt.Errorf("the offset in %q is more than 30 days", text)
	}
	return func(day time.Time) bool {
		n := DaysInMonth(day) - daysBeforeEnd
		if parts[2] != "" {
			n = findNearestWorkday(day, n)
		}
		return day.Day() == n
	}, nil
}

// findNearestWorkday returns the Monday to Friday that is nearest to day n, within the month.
func findNearestWorkday(month time.Time, n int) int {
	switch weekday := month.AddDate(0, 0, n-month.Day()).Weekday(); {
	case weekday == time.Saturday && n == 1:
		return 3
	case weekday == time.Saturday:
		return n - 1
	case weekday == time.Sunday && n == DaysInMonth(month):
		return n - 2
	case weekday == time.Sunday:
		return n + 1
	default:
		return n
	}
}

func parseWeekdays(text string) (func(time.Time) bool, error) {
	if text == "L" {
		text = "SAT"
	}
	parts := specialWeekdayPattern.FindStringSubmatch(text)
	if parts == nil {
		set, err := weekdayField.parse(text)
		return func(day time.Time) bool { return set.contains(int(day.Weekday()) + 1) }, err
	}
	weekday, err := weekdayField.parseValue(parts[1])
	nth, _ := strconv.Atoi(parts[2])
	return func(day time.Time) bool {
		if int(day.Weekday())+1 != weekday {
			return false
		}
		return nth == (day.Day()+6)/7 || nth == 0 && day.Day()+7 > DaysInMonth(day)
	}, err
}

func (c cron) matchesDay(day time.Time) bool {
	matchesField := func(matches func(time.Time) bool) bool { return matches(day) }
	return c.months.contains(int(day.Month())) && (len(c.days) == 0 || slices.ContainsFunc(c.days, matchesField))
}

// calendarCycleDays is the maximum interval between two occurrences of a date on the same weekday.
const calendarCycleDays = 41 * 366

// iterateCronTimes yields the matches in [from, end). A server's zone has one offset all year.
func iterateCronTimes(text string, zone Zone, from, end time.Time) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		c, err := parseCron(text)
		if err != nil {
			return
		}
		offset, unmatchedDays := zone.getOffset(from), 0
		day := truncateWallTime(zone.toWallTime(from), Day)
		for ; day.Add(-offset).Before(end) && unmatchedDays < calendarCycleDays; day = day.Add(24 * time.Hour) {
			unmatchedDays++
			if !c.matchesDay(day) {
				continue
			}
			unmatchedDays = 0
			for minute := range 24 * 60 {
				if !c.hours.contains(minute/60) || !c.minutes.contains(minute%60) {
					continue
				}
				t := day.Add(time.Duration(minute)*time.Minute - offset)
				if !t.Before(end) || !t.Before(from) && !yield(t) {
					return
				}
			}
		}
	}
}
