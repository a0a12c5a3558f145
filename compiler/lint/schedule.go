package lint

import (
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/timetable"
)

func checkEventNames(p pass, c *model.Coordinator) {
	for _, output := range c.Outputs {
		if input := model.FindEvent(c.Inputs, output.Name()); input != nil {
			p.Errorf(output.Range, diag.DuplicateName,
				"The input at %s has this name too, and Oozie keeps one set of names for both. Rename one.",
				diag.FormatLocation(input.Range))
		}
	}
}

func checkCronMinute(p pass, c *model.Coordinator) {
	cron := p.app.Block.Value("cron")
	_, isLiteral := cron.Expr.(el.Literal)
	fields := strings.Fields(cron.String())
	if c.Frequency.IsSet() && !isLiteral && len(fields) > 1 && fields[0] == "*" &&
		strings.Trim(fields[1], "0123456789,") == "" {
		p.Warnf(cron.Range, diag.RunInEveryMinute, "This starts 60 runs in each hour that it names. For one, write %q.",
			"0 "+strings.Join(fields[1:], " "))
	}
}

// checkDateFormats finds formats that are valid in Java and almost never intended.
func checkDateFormats(p pass, c *model.Coordinator) {
	check := func(value model.Value) {
		el.Walk(value.Expr, func(node el.Expr) {
			if call, isCall := node.(*el.Call); isCall && call.Name == "coord:formatTime" {
				format, _ := el.StaticText(call.Args[1])
				checkDateFormat(p, format, value.Range)
			}
		})
	}
	for _, entry := range p.app.Block.Map("params") {
		check(entry.Value)
	}
	for _, event := range slices.Concat(c.Inputs, c.Outputs) {
		event.VisitValues(check)
	}
}

func checkDateFormat(p pass, format string, source hcl.Range) {
	if model.IsStrftimeFormat(format) {
		p.Warnf(source, diag.UnlikelyDateFormat,
			"Oozie takes Java's formats, such as yyyy-MM-dd HH:mm, and would print each %% of %q as it is.", format)
		return
	}
	fields, err := timetable.PatternFields(format)
	has := func(letters string) bool {
		return slices.ContainsFunc(fields, func(field string) bool { return strings.ContainsAny(field, letters) })
	}
	for _, pitfall := range []struct {
		applies           bool
		meaning, intended string
	}{
		{has("Y") && !has("w"), "Y is the year of the week, which differs around New Year", "yyyy"},
		{has("D") && has("M"), "D is the day of the year", "dd"},
		{has("m") && has("yd") && !has("MHhkKD"), "m is the minute", "MM for the month"},
		{has("h") && !has("a"), "h is the hour from 1 to 12", "HH"},
	} {
		if pitfall.applies && err == nil {
			p.Warnf(source, diag.UnlikelyDateFormat, "In %q, %s. You probably want %s.", format, pitfall.meaning,
				pitfall.intended)
		}
	}
}

func usesTimeField(uri model.Value, field string) bool {
	return model.AnyNode(uri.Expr, func(node el.Expr) bool { return node == el.Var(field) })
}

// checkDistinctPaths finds a dataset whose URI changes less often than its instances do.
func checkDistinctPaths(p pass, d *model.Dataset) {
	const hour, day = 60, 24 * 60
	var required string
	switch isInMinutes, count := d.Interval.Unit == calendar.Minute, d.Interval.Count; {
	case isInMinutes && count < hour:
		required = "MINUTE"
	case isInMinutes && count < day:
		required = "HOUR"
	case isInMinutes && count == day, d.Interval.Unit == calendar.Day && count <= 7:
		required = "DAY"
	default:
		return
	}
	uri := d.Block.Value("uri")
	// A param may contain the rest of the template.
	hasParam := model.AnyNode(uri.Expr, func(node el.Expr) bool {
		_, isParam := node.(*el.Param)
		return isParam
	})
	if !hasParam && model.AnyNode(uri.Expr, model.IsTimeField) && !usesTimeField(uri, required) {
		p.Warnf(uri.Range, diag.InstancesSharePath,
			"Without ${instance.%s}, several instances have the same path, so a run starts on the data of an earlier "+
				"one. Add it, or make `every` longer.", strings.ToLower(required))
	}
}

// checkShiftedDate finds a daily or monthly dataset whose directories would be named after the adjacent date.
func checkShiftedDate(p pass, d *model.Dataset) {
	uri := d.Block.Value("uri")
	if d.FirstTime.IsZero() || !d.IsZoneKnown || d.Interval.Unit == "" || d.Interval.Unit == calendar.Minute ||
		usesTimeField(uri, "HOUR") {
		return
	}
	local, onServer := d.FirstTime.In(d.Zone.Location()), d.FirstTime.In(model.ServerZone(p.target).Location())
	if usesTimeField(uri, "DAY") && local.Day() != onServer.Day() ||
		usesTimeField(uri, "MONTH") && local.Month() != onServer.Month() {
		p.Warnf(d.Block.RangeOf("first_instance"), diag.PathWithAnotherDate,
			"Oozie expands a URI in the server's zone, so the instance of %s in %s gets the date %s. If the "+
				"directories have the local date, give first_instance a time of day at which both zones have the same "+
				"date.", local.Format(time.DateOnly), d.Zone, onServer.Format(time.DateOnly))
	}
}
