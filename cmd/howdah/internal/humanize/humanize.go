// Package humanize formats quantities and times for people, identically in every output format.
package humanize

import (
	"fmt"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
)

// Count formats n with noun in the singular or the plural: "1 error", "2 errors".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// ByteSize formats a number of bytes in decimal units.
func ByteSize(size int64) string {
	if size < 1000 {
		return Count(int(size), "byte")
	}
	value, units := float64(size)/1000, []string{"kB", "MB", "GB", "TB"}
	for value >= 999.95 && len(units) > 1 {
		value, units = value/1000, units[1:]
	}
	return fmt.Sprintf("%.1f %s", value, units[0])
}

// UTCTime formats t in UTC, as Oozie does.
func UTCTime(t time.Time) string { return calendar.Zone{}.Format(t) }

// ZonedTime formats t in UTC, followed by the local time in zone if that differs.
func ZonedTime(t time.Time, zone calendar.Zone) string {
	local := t.In(zone.Location())
	if _, offset := local.Zone(); offset == 0 {
		return UTCTime(t)
	}
	if local.Day() != t.UTC().Day() {
		return UTCTime(t) + local.Format(" (Jan 2 15:04 MST)")
	}
	return UTCTime(t) + local.Format(" (15:04 MST)")
}

// TimeList formats times, such as a schedule's next runs, with ZonedTime.
func TimeList(times []time.Time, zone calendar.Zone) string {
	if len(times) == 0 {
		return "none"
	}
	texts := make([]string, len(times))
	for i, t := range times {
		texts[i] = ZonedTime(t, zone)
	}
	return strings.Join(texts, ", ")
}
