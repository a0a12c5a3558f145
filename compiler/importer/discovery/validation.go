package discovery

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// Validate returns the reason for which Oozie rejects a document at submission whatever its job properties, or nil.
// The compiler checks a workflow's graph.
func Validate(d *Document) *DocumentError {
	for _, rule := range []struct {
		code  string
		check func(*Document) *violation
	}{
		{"E0701", func(d *Document) *violation { return validateElement(d.Root, "", "") }},
		{"E0739", checkParameterNames},
		{"E0803", checkApplicationName},
		{"E1004", checkSubmissionExpressions},
		{"E1003", checkScheduleLiterals},
		{"E1021", checkDataEvents},
	} {
		if v := rule.check(d); v != nil {
			return &DocumentError{d.Path, v.element.Line,
				fmt.Sprintf("%s, so Oozie rejects the document (%s)", v.message, rule.code)}
		}
	}
	return nil
}

func checkParameterNames(d *Document) *violation {
	for _, parameter := range FindAll(d.Root, "parameters", "property") {
		if parameter.ChildText("name") == "" {
			return newViolation(parameter, "a parameter has no name")
		}
	}
	return nil
}

func checkApplicationName(d *Document) *violation {
	if d.Root.Attr("name") == "" {
		return newViolation(d.Root, "the name of <%s> is empty", d.Root.Name)
	}
	return nil
}

// walkEvaluatedTexts calls visit for each text and attribute under root that Oozie may evaluate.
func walkEvaluatedTexts(root *xmltree.Element, visit func(e *xmltree.Element, text string)) {
	evaluated := *root
	evaluated.Children = root.ChildrenExcept("parameters")
	WalkTexts(&evaluated, func(e *xmltree.Element, text string) {
		if e.Name != "description" {
			visit(e, text)
		}
	})
}

// selectSubmissionElements returns a copy of a workflow with only the parts that Oozie evaluates at submission.
func selectSubmissionElements(workflow *xmltree.Element) *xmltree.Element {
	selected := &xmltree.Element{Attrs: workflow.Attrs, Line: workflow.Line}
	for _, e := range workflow.Children {
		switch e.Name {
		case "global", "info":
			selected.Add(e)
		case "action":
			selected.Add((&xmltree.Element{Line: e.Line}).WithAttr("retry-max",
				e.Attr("retry-max")).WithAttr("retry-interval", e.Attr("retry-interval")))
		}
	}
	return selected
}

func checkSubmissionExpressions(d *Document) (first *violation) {
	root := d.Root
	if d.Kind == release.KindWorkflow {
		root = selectSubmissionElements(root)
	}
	walkEvaluatedTexts(root, func(e *xmltree.Element, text string) {
		if err := el.CheckSyntax(text); err != nil && first == nil {
			first = newViolation(e, "an expression does not parse: %v", err)
		}
		el.Walk(el.ParseLenient(text), func(node el.Expr) {
			if call, ok := node.(*el.Call); ok && first == nil && d.Kind.IsScheduled() {
				first = checkScheduleCall(d, e, call)
			}
		})
	})
	return first
}

// checkScheduleCall accepts an unknown function, because a site can define its own.
func checkScheduleCall(d *Document, e *xmltree.Element, call *el.Call) *violation {
	if strings.HasPrefix(call.Name, "wf:") && schema.LookupELFunction(call.Name) != nil {
		return newViolation(e, "%s exists only in a workflow", call.Name)
	}
	tag := map[string]string{"coord:dataIn": "data-in", "coord:dataOut": "data-out"}[call.Name]
	if tag == "" || len(call.Args) != 1 || d.Root.Child("input-logic") != nil {
		return nil
	}
	name, isLiteral := el.StaticText(call.Args[0])
	events := slices.Concat(FindAll(d.Root, "input-events", tag), FindAll(d.Root, "output-events", tag))
	if isLiteral && !slices.ContainsFunc(events, func(event *xmltree.Element) bool {
		return event.Attr("name") == name
	}) {
		return newViolation(e, "%s names %q, and no <%s> has that name", call.Name, name, tag)
	}
	return nil
}

// literalFormat is what Oozie requires of a value that contains no expression.
type literalFormat struct {
	accepts     func(string) bool
	description string
}

var (
	integerFormat = literalFormat{regexp.MustCompile(`^[+-]?\d+$`).MatchString, "an integer"}
	timeFormat    = literalFormat{regexp.MustCompile(`^\d+-\d+-\d+T\d+:\d+(Z|[+-]\d{4})$`).MatchString,
		"a time such as 2027-01-31T06:00Z"}
	executionFormat = literalFormat{regexp.MustCompile(`^(FIFO|LIFO|LAST_ONLY|NONE)$`).MatchString,
		"FIFO, LIFO, LAST_ONLY or NONE"}
	frequencyFormat = literalFormat{isFrequency, "a positive number of minutes or a cron expression"}
	timezoneFormat  = literalFormat{isTimezone, "a time zone such as UTC or Europe/Berlin"}
)

func isFrequency(value string) bool {
	if minutes, err := strconv.Atoi(value); err == nil {
		return minutes > 0
	}
	_, err := calendar.ParseCron(value)
	return err == nil
}

func isTimezone(value string) bool {
	_, err := calendar.LoadZone(value)
	return err == nil
}

func checkScheduleLiterals(d *Document) (first *violation) {
	check := func(e *xmltree.Element, name, value string, format literalFormat) {
		if first == nil && !strings.Contains(value, "${") && !format.accepts(strings.TrimSpace(value)) {
			first = newViolation(e, "%s is %.80q, but must be %s", name, value, format.description)
		}
	}
	controlFormats := map[string]literalFormat{
		"timeout": integerFormat, "concurrency": integerFormat, "throttle": integerFormat, "execution": executionFormat,
		"kick-off-time": timeFormat,
	}
	for _, controls := range FindAll(d.Root, "controls") {
		for _, e := range controls.Children {
			if e.Text != "" {
				check(e, e.Name, e.Text, controlFormats[e.Name])
			}
		}
	}
	if d.Kind != release.KindCoordinator {
		return first
	}
	start, end := d.Root.Attr("start"), d.Root.Attr("end")
	check(d.Root, "frequency", d.Root.Attr("frequency"), frequencyFormat)
	check(d.Root, "start", start, timeFormat)
	check(d.Root, "end", end, timeFormat)
	check(d.Root, "timezone", d.Root.Attr("timezone"), timezoneFormat)
	for _, e := range FindAll(d.Root, "datasets", "dataset") {
		check(e, "frequency", e.Attr("frequency"), integerFormat)
		check(e, "initial-instance", e.Attr("initial-instance"), timeFormat)
		check(e, "timezone", e.Attr("timezone"), timezoneFormat)
	}
	const layout = "2006-01-02T15:04Z0700"
	startTime, startErr := time.Parse(layout, start)
	endTime, endErr := time.Parse(layout, end)
	if first == nil && startErr == nil && endErr == nil && !endTime.After(startTime) {
		first = newViolation(d.Root, "end %s is not after start %s", end, start)
	}
	return first
}

func checkDataEvents(d *Document) *violation {
	datasets := map[string]bool{}
	for _, e := range slices.Concat(FindAll(d.Root, "datasets", "dataset"),
		FindAll(d.Root, "datasets", "async-dataset")) {
		datasets[e.Attr("name")] = true
	}
	hasInclude := FindFirst(d.Root, "datasets", "include") != nil
	for _, event := range slices.Concat(FindAll(d.Root, "input-events", "data-in"),
		FindAll(d.Root, "output-events", "data-out")) {
		if name := event.Attr("dataset"); !hasInclude && !datasets[name] && !strings.Contains(name, "${") {
			return newViolation(event, "there is no dataset named %q", name)
		}
		for _, instance := range event.Children {
			if instance.Text == "" {
				return newViolation(instance, "<%s> is empty", instance.Name)
			}
			if slices.ContainsFunc(el.Parts(el.ParseLenient(instance.Text)), containsComma) {
				return newViolation(instance, "<%s> lists several instances", instance.Name)
			}
		}
	}
	return nil
}

func containsComma(part el.Expr) bool {
	text, _ := el.StaticText(part)
	return strings.Contains(text, ",")
}

// MaySkipForkJoinValidation reports whether any known submission of a workflow disables Oozie's fork and join
// validation.
func (d *Document) MaySkipForkJoinValidation() bool {
	return d.hasUntrackedJobs || slices.ContainsFunc(d.jobs, func(j *job) bool {
		value, found := j.lookup(schema.ValidateForkJoinProperty)
		return found && !strings.EqualFold(value.text, "true")
	})
}
