package timetable

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/el"
)

var quotedTextPattern = regexp.MustCompile(`^'((?:[^']|'')*)'`)

// PatternFields returns the fields of a pattern of Java's SimpleDateFormat, such as "yyyy" and "MM".
func PatternFields(pattern string) (fields []string, err error) {
	_, err = expandPattern(pattern, func(field string) (string, bool) {
		fields = append(fields, field)
		return formatField(time.Time{}, field)
	})
	return fields, err
}

func formatTime(t time.Time, pattern string) (string, error) {
	return expandPattern(pattern, func(field string) (string, bool) { return formatField(t, field) })
}

func expandPattern(pattern string, format func(field string) (string, bool)) (string, error) {
	var out strings.Builder
	for rest := pattern; rest != ""; {
		switch c := rest[0]; {
		case strings.HasPrefix(rest, "''"):
			out.WriteByte(c)
			rest = rest[2:]
		case c == '\'':
			quoted := quotedTextPattern.FindStringSubmatch(rest)
			if quoted == nil {
				return "", fmt.Errorf("the date format %q has a quote that is not closed", pattern)
			}
			out.WriteString(strings.ReplaceAll(quoted[1], "''", "'"))
			rest = rest[len(quoted[0]):]
		case c|0x20 >= 'a' && c|0x20 <= 'z':
			after := strings.TrimLeft(rest, string(c))
			value, known := format(rest[:len(rest)-len(after)])
			if !known {
				return "", fmt.Errorf("in the date format %q, %c is not a pattern letter; "+
					`put literal text in single quotes, as in "yyyy-MM-dd'T'HH"`, pattern, c)
			}
			out.WriteString(value)
			rest = after
		default:
			out.WriteByte(c)
			rest = rest[1:]
		}
	}
	return out.String(), nil
}

// formatField uses the names and the week numbering of the en_US locale.
func formatField(t time.Time, field string) (string, bool) {
	width := len(field)
	// A week belongs to the year of its Saturday.
	getSaturday := func() time.Time { return t.AddDate(0, 0, 6-int(t.Weekday())) }
	var n int
	switch field[0] {
	case 'y', 'Y':
		n = t.Year()
		if field[0] == 'Y' {
			n = getSaturday().Year()
		}
		if width == 2 {
			n %= 100
		}
	case 'M', 'L':
		if width > 2 {
			return abbreviateName(t.Month().String(), width), true
		}
		n = int(t.Month())
	case 'E':
		return abbreviateName(t.Weekday().String(), width), true
	case 'w':
		n = (getSaturday().YearDay() + 6) / 7
	case 'W':
		n = (t.Day() + 12 - int(t.Weekday())) / 7
	case 'F':
		n = (t.Day() + 6) / 7
	case 'u':
		n = (int(t.Weekday())+6)%7 + 1
	case 'D':
		n = t.YearDay()
	case 'd':
		n = t.Day()
	case 'H':
		n = t.Hour()
	case 'k':
		n = (t.Hour()+23)%24 + 1
	case 'K':
		n = t.Hour() % 12
	case 'h':
		n = (t.Hour()+11)%12 + 1
	case 'm':
		n = t.Minute()
	case 's', 'S':
	case 'a':
		return t.Format("PM"), true
	case 'G':
		return "AD", true
	case 'z':
		return t.Format("MST"), true
	case 'Z':
		return t.Format("-0700"), true
	case 'X':
		return t.Format([]string{"Z07", "Z0700", "Z07:00"}[min(width, 3)-1]), width <= 3
	default:
		return "", false
	}
	return fmt.Sprintf("%0*d", width, n), true
}

func abbreviateName(full string, width int) string {
	if width < 4 {
		return full[:3]
	}
	return full
}

func addUnits(zone calendar.Zone, t time.Time, count int, unit string) (time.Time, error) {
	switch unit {
	case "HOUR":
		return zone.Add(t, 60*count, calendar.Minute), nil
	case "YEAR":
		return zone.Add(t, 12*count, calendar.Month), nil
	case "MINUTE", "DAY", "WEEK", "MONTH":
		return zone.Add(t, count, calendar.Unit(unit)), nil
	default:
		return t, fmt.Errorf("%q is not one of the units MINUTE, HOUR, DAY, WEEK, MONTH and YEAR", unit)
	}
}

func newDateFunctions(serverZone calendar.Zone) functionSet {
	return func(name string, args arguments) (el.Value, error) {
		if name != "formatTime" && name != "epochTime" && name != "dateOffset" && name != "dateTzOffset" {
			return nil, nil
		}
		t, err := parseServerTime(args.getString(0), serverZone)
		if err != nil {
			return nil, err
		}
		switch name {
		case "formatTime":
			formatted, err := formatTime(t.In(serverZone.Location()), args.getString(1))
			return el.Text(formatted), err
		case "epochTime":
			if strings.EqualFold(args.getString(1), "true") {
				return el.Long(t.UnixMilli()), nil
			}
			return el.Long(t.Unix()), nil
		case "dateOffset":
			t, err = addUnits(serverZone, t, args.getInt(1), args.getString(2))
			return el.Text(serverZone.Format(t)), err
		default:
			// Oozie formats the zone's local time with the suffix of the server's zone.
			const layout = "2006-01-02T15:04"
			zone, err := calendar.LoadZone(args.getString(1))
			return el.Text(t.In(zone.Location()).Format(layout) + serverZone.Format(t)[len(layout):]), err
		}
	}
}
