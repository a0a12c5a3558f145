package calendar

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // A CI runner may have no zone files.
)

// Zone is a time zone with its Java id. The zero Zone is UTC.
type Zone struct {
	id       string
	location *time.Location
}

var offsetZonePattern = regexp.MustCompile(`^GMT([+-])([01]\d|2[0-3]):?([0-5]\d)$`)

// javaShortZones are the ids that Java has in addition to those of the tz database.
var javaShortZones = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires",
	"ART": "Africa/Cairo", "AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka",
	"CAT": "Africa/Harare", "CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai",
	"EAT": "Africa/Addis_Ababa", "ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", //nolint:misspell // a zone
	"IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "MIT": "Pacific/Apia", "NET": "Asia/Yerevan",
	"NST": "Pacific/Auckland", "PLT": "Asia/Karachi", "PNT": "America/Phoenix", "PRT": "America/Puerto_Rico",
	"PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
}

// zoneIDPattern excludes ids that Go accepts and Java does not, such as "utc" on a case-insensitive file system.
var zoneIDPattern = regexp.MustCompile(`^[A-Z][A-Za-z0-9_+-]*(/[A-Z][A-Za-z0-9_+-]*)*$`)

var loadedZones sync.Map

// LoadZone returns the zone with an id that Oozie accepts.
func LoadZone(id string) (Zone, error) {
	if id == "UTC" {
		return Zone{}, nil
	}
	if zone, found := loadedZones.Load(id); found {
		return zone.(Zone), nil
	}
	zone := Zone{id: id}
	if parts := offsetZonePattern.FindStringSubmatch(id); parts != nil {
		hours, _ := strconv.Atoi(parts[1] + parts[2])
		minutes, _ := strconv.Atoi(parts[1] + parts[3])
		zone.location = time.FixedZone(id, hours*3600+minutes*60)
	} else {
		name, short := javaShortZones[id]
		if !short {
			name = id
		}
		var err error
		zone.location, err = time.LoadLocation(name)
		if err != nil || id == "Local" || !zoneIDPattern.MatchString(id) {
			return Zone{}, fmt.Errorf("%q is not a time zone; "+
				"write UTC, a region such as Europe/Berlin, or an offset such as GMT+05:30", id)
		}
	}
	loadedZones.Store(id, zone)
	return zone, nil
}

// String returns the zone's id.
func (z Zone) String() string {
	if z.id == "" {
		return "UTC"
	}
	return z.id
}

// Equal reports whether two zones have the same id.
func (z Zone) Equal(other Zone) bool { return z.id == other.id }

// Location returns the zone's rules.
func (z Zone) Location() *time.Location {
	if z.location == nil {
		return time.UTC
	}
	return z.location
}

// MarshalText implements encoding.TextMarshaler.
func (z Zone) MarshalText() ([]byte, error) { return []byte(z.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (z *Zone) UnmarshalText(text []byte) (err error) {
	*z, err = LoadZone(string(text))
	return err
}

// Format formats t as a server with the processing time zone z requires.
func (z Zone) Format(t time.Time) string {
	if z.id == "" {
		return t.UTC().Format("2006-01-02T15:04Z")
	}
	return t.In(z.location).Format("2006-01-02T15:04-0700")
}

// FormatLocal formats t in z as Parse accepts it. It includes the offset, since a local time is ambiguous when daylight
// saving time ends.
func (z Zone) FormatLocal(t time.Time) string {
	return t.In(z.Location()).Format("2006-01-02T15:04Z07:00")
}

var timePattern = regexp.MustCompile(`^(\d{4})[-/](\d\d?)[-/](\d\d?)` +
	`(?:[T ] *(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?)? *(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$`)

// Parse parses a date with an optional time of day, seconds, and Z or offset. Without Z or an offset, it is local to z.
func (z Zone) Parse(text string) (time.Time, error) {
	parts := timePattern.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(text)))
	if parts == nil {
		return time.Time{}, fmt.Errorf("%q is not a time; "+
			"write it as 2027-01-31, 2027-01-31T06:00 or 2027-01-31T06:00Z", text)
	}
	if strings.Trim(parts[6], "0.,") != "" {
		return time.Time{}, fmt.Errorf("%q has seconds, and Oozie schedules by the minute", text)
	}
	hour, minute := parts[4], parts[5]
	if hour == "" {
		hour, minute = "0", "00"
	}
	wall, err := time.Parse("2006 1 2 15 04", strings.Join([]string{parts[1], parts[2], parts[3], hour, minute}, " "))
	if err != nil {
		return time.Time{}, fmt.Errorf("%q is not a valid calendar date and time", text)
	}
	switch suffix := parts[7]; {
	case suffix == "":
	case suffix[0] == '+' || suffix[0] == '-':
		z, err = LoadZone("GMT" + (strings.ReplaceAll(suffix, ":", "") + "00")[:5])
		if err != nil {
			return time.Time{}, fmt.Errorf("%q has an invalid UTC offset", text)
		}
	default:
		z = Zone{}
	}
	t := z.fromWallTime(wall)
	if !z.toWallTime(t).Equal(wall) {
		return time.Time{}, fmt.Errorf("%q does not exist in %s, where a DST transition skips it", text, z)
	}
	return t, nil
}

func (z Zone) getOffset(t time.Time) time.Duration {
	_, seconds := t.In(z.Location()).Zone()
	return time.Duration(seconds) * time.Second
}

// toWallTime returns the zone's wall-clock time at t, represented in UTC.
func (z Zone) toWallTime(t time.Time) time.Time { return t.UTC().Add(z.getOffset(t)) }

// fromWallTime is the inverse of toWallTime. Like Java's Calendar, it selects the later instant for an
// ambiguous time, and
// the earlier offset for a skipped one.
func (z Zone) fromWallTime(wall time.Time) time.Time {
	before, after := z.getOffset(wall.Add(-24*time.Hour)), z.getOffset(wall.Add(24*time.Hour))
	if t := wall.Add(-after); z.getOffset(t) == after {
		return t
	}
	return wall.Add(-before)
}

// Unit is one of Oozie's time units.
type Unit string

// The units, under Oozie's names. Hours and years are multiples of these.
const (
	Minute Unit = "MINUTE"
	Day    Unit = "DAY"
	Week   Unit = "WEEK"
	Month  Unit = "MONTH"
)

// Add adds n units to t as Java's Calendar, and therefore Oozie, does.
func (z Zone) Add(t time.Time, n int, unit Unit) time.Time {
	switch {
	case n == 0:
		return t.UTC()
	case unit == Minute:
		return time.Unix(t.Unix()+60*int64(n), 0).UTC()
	case unit == Week:
		return z.Add(t, 7*n, Day)
	case unit == Day:
		moved := t.UTC().AddDate(0, 0, n)
		adjusted := moved.Add(z.getOffset(t) - z.getOffset(moved))
		if z.toWallTime(adjusted).Day() != z.toWallTime(t).AddDate(0, 0, n).Day() {
			return moved
		}
		return adjusted
	default:
		wall := z.toWallTime(t)
		first := time.Date(wall.Year(), wall.Month()+time.Month(n), 1, wall.Hour(), wall.Minute(), 0, 0, time.UTC)
		return z.fromWallTime(first.AddDate(0, 0, min(wall.Day(), DaysInMonth(first))-1))
	}
}

// StartOf returns the local midnight that begins t's day, week or month.
// Weeks begin on Sunday, as they do for a server in the en_US locale.
func (z Zone) StartOf(t time.Time, unit Unit) time.Time {
	return z.fromWallTime(truncateWallTime(z.toWallTime(t), unit))
}

func truncateWallTime(wall time.Time, unit Unit) time.Time {
	day := wall.Day()
	switch unit {
	case Week:
		day -= int(wall.Weekday())
	case Month:
		day = 1
	}
	return time.Date(wall.Year(), wall.Month(), day, 0, 0, 0, 0, time.UTC)
}

// DaysInMonth returns the length of t's month.
func DaysInMonth(t time.Time) int {
	return time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
}
