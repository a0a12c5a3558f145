package analysis

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

// scheduleDecoder reads the times, frequency and timezone of a coordinator, dataset or bundle.
type scheduleDecoder struct {
	*diag.Collector
	block      *model.Block
	serverZone calendar.Zone
	// timezone is the block's setting, and zone its value if isZoneKnown.
	timezone    model.Value
	zone        calendar.Zone
	isZoneKnown bool
}

func newScheduleDecoder(diagnostics *diag.Collector, target *release.Target, block *model.Block) scheduleDecoder {
	d := scheduleDecoder{Collector: diagnostics, block: block, serverZone: model.ServerZone(target),
		timezone: block.Value("timezone")}
	if !d.timezone.IsSet() {
		d.timezone = model.NewText("UTC", block.Range)
	}
	if id, known := d.timezone.Static(); known {
		zone, err := calendar.LoadZone(id)
		if err != nil {
			d.reportInvalid("timezone", err)
		}
		d.zone, d.isZoneKnown = zone, true
	}
	return d
}

func (d scheduleDecoder) usesServerZone() bool { return d.isZoneKnown && d.zone.Equal(d.serverZone) }

func (d scheduleDecoder) reportInvalid(name string, err error) {
	d.ReportError(d.block.RangeOf(name), diag.InvalidValue, err)
}

// readTime returns a setting in the server's form, and its value if that is known.
func (d scheduleDecoder) readTime(name string) (model.Value, time.Time) {
	value := d.block.Value(name)
	text, known := value.Static()
	if !known {
		return value, time.Time{}
	}
	t, err := d.zone.Parse(text)
	if err == nil && !d.isZoneKnown {
		otherZone, _ := calendar.LoadZone("GMT+01:00") // The id is valid.
		if other, _ := otherZone.Parse(text); !other.Equal(t) {
			err = fmt.Errorf("%q is a local time, and timezone is known only at run time; end it with Z or an offset",
				text)
		}
	}
	if err == nil && t.Unix() < 0 {
		err = fmt.Errorf("%q is before 1970, which Oozie rejects", text)
	}
	if err != nil {
		d.reportInvalid(name, err)
		return model.Value{}, time.Time{}
	}
	return value.With(el.Text(d.serverZone.Format(t))), t
}

// readInterval returns the setting `every` as Oozie's frequency, and its value if that is known.
func (d scheduleDecoder) readInterval() (model.Value, calendar.Frequency) {
	value := d.block.Value("every")
	text, known := value.Static()
	if _, err := strconv.Atoi(text); !known || err == nil && value.Verbatim {
		return value, calendar.Frequency{}
	}
	if _, isMinutes := value.Expr.(el.Number); isMinutes {
		text += "m"
	}
	frequency, err := calendar.ParseInterval(text)
	if err != nil {
		if len(strings.Fields(text)) == 5 && d.block.Schema.Setting("cron") != nil {
			err = fmt.Errorf("%w; a cron expression goes in cron", err)
		}
		d.reportInvalid("every", err)
		return model.Value{}, frequency
	}
	call, _ := el.Parse(frequency.Attribute()) // The attribute of a valid frequency parses.
	return value.With(call), frequency
}

// weekdayNumber matches a number that denotes a weekday, and so not one after # or /.
var weekdayNumber = regexp.MustCompile(`(^|[,-])(\d+)`)

// readCron returns the setting `cron`. Unless it is in literal(), it rejects what Oozie would interpret differently
// from its author.
func (d scheduleDecoder) readCron(start time.Time) model.Value {
	value := d.block.Value("cron")
	text, known := value.Static()
	if !known {
		return value
	}
	_, isLiteral := value.Expr.(el.Literal)
	fields := strings.Fields(text)
	if len(fields) == 5 && !isLiteral && weekdayNumber.MatchString(fields[4]) {
		d.Errorf(value.Range, diag.NumericWeekday,
			"Unix counts Sunday as 0 and Oozie as 1, so write weekdays by name. As Unix reads it, this is %q.",
			strings.Join(append(fields[:4], nameWeekdays(fields[4])), " "))
		return model.Value{}
	}
	frequency, err := calendar.ParseCron(text)
	if err != nil {
		d.reportInvalid("cron", err)
		return model.Value{}
	}
	if d.isZoneKnown && !isLiteral && !haveSameOffsets(d.zone, d.serverZone, start) {
		d.Errorf(value.Range, diag.CronInAnotherTimeZone,
			"Oozie matches cron in the server's zone, %s, and not in %s. %s", d.serverZone, d.zone,
			d.suggestInterval(frequency.Cron, start))
	}
	return value.With(el.Text(frequency.Cron))
}

func nameWeekdays(field string) string {
	return weekdayNumber.ReplaceAllStringFunc(field, func(match string) string {
		digits := strings.TrimLeft(match, ",-")
		number, _ := strconv.Atoi(digits) // An overflow gives some weekday, which only appears in a hint.
		return strings.TrimSuffix(match, digits) + calendar.Weekdays[number%7]
	})
}

// haveSameOffsets compares two zones at three times in the year from start.
func haveSameOffsets(a, b calendar.Zone, start time.Time) bool {
	if start.IsZero() {
		start = calendar.DefaultEndTime
	}
	for _, t := range []time.Time{start, start.AddDate(0, 4, 0), start.AddDate(0, 8, 0)} {
		_, first := t.In(a.Location()).Zone()
		if _, second := t.In(b.Location()).Zone(); first != second {
			return false
		}
	}
	return true
}

// cronIntervals maps disjoint forms of cron expression to the equivalent interval.
var cronIntervals = map[*regexp.Regexp]string{
	regexp.MustCompile(`^\d+ \d+ [*?] \* [*?]$`):          "1d",
	regexp.MustCompile(`^\d+ \d+ [*?] \* [A-Za-z]{3}$`):   "1w",
	regexp.MustCompile(`^\d+ \d+ (1?\d|2[0-8]) \* [*?]$`): "1mo",
}

// suggestInterval returns a hint with the interval that keeps a cron expression's local time, if there is one.
func (d scheduleDecoder) suggestInterval(cron string, start time.Time) string {
	local := start.In(d.zone.Location())
	wallClock := time.Date(local.Year(), local.Month(), local.Day(), local.Hour(), local.Minute(), 0, 0, time.UTC)
	first, found := calendar.Schedule{Frequency: calendar.Frequency{Cron: cron},
		End: calendar.DefaultEndTime}.Next(wallClock)
	for pattern, interval := range cronIntervals {
		if found && !start.IsZero() && pattern.MatchString(cron) {
			return fmt.Sprintf("For that local time, write every = %q and start = %q instead.", interval,
				first.Format("2006-01-02T15:04"))
		}
	}
	return fmt.Sprintf(`Write the hours as they are in %s, with timezone = "%[1]s"; or for a local time of day, use `+
		`every = "1d" or "1w", with a start at that time.`, d.serverZone)
}
