package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/timetable"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// compareDefinitions compares all parts of the definitions except the workflow.
func (c *adoptionComparison) compareDefinitions() error {
	if err := c.compareSchedules(); err != nil {
		return err
	}
	c.compareControls()
	c.compareIncludes()
	err := errors.Join(c.compareEvents("input", c.live.Inputs, c.source.Inputs),
		c.compareEvents("output", c.live.Outputs, c.source.Outputs))
	c.compareFragment("more_datasets", func(d *definition.Coordinator) *xmltree.Element {
		return xmltree.Group("datasets", d.UntypedDatasets...)
	})
	c.compareFragment("more_inputs", func(d *definition.Coordinator) *xmltree.Element {
		return xmltree.Group("input-events", d.UntypedInputs...)
	})
	c.compareFragment("input_logic", func(d *definition.Coordinator) *xmltree.Element { return d.InputLogic })
	c.compareFragment("sla", func(d *definition.Coordinator) *xmltree.Element { return d.SLA })
	return err
}

// resolveSchedule evaluates the attributes of a coordinator or of a dataset. end may be empty.
func (s adoptionSide) resolveSchedule(frequency, timezone, start, end string) (calendar.Schedule, error) {
	table, err := timetable.Load(&definition.Coordinator{
		Frequency: frequency, Timezone: timezone, Start: start,
		End: cmp.Or(end, s.serverZone.Format(calendar.DefaultEndTime)),
	}, s.properties, s.serverZone)
	if err != nil {
		return calendar.Schedule{}, err
	}
	return table.Schedule, nil
}

func (c *adoptionComparison) compareSchedules() error {
	live, err := c.live.resolveSchedule(c.live.Frequency, c.live.Timezone, c.live.Start, "")
	if err != nil {
		return fmt.Errorf("the job's %w", err)
	}
	source, err := c.source.resolveSchedule(c.source.Frequency, c.source.Timezone, c.source.Start, c.source.End)
	if err != nil {
		return fmt.Errorf("the source's %w", err)
	}
	// A job's end can be changed without its definition.
	live.End = c.job.End.Time
	block := c.getCoordinatorBlock()
	if live.Frequency != source.Frequency {
		c.addDifference("the frequency", "", live.Frequency.String(), source.Frequency.String())
		if live.Frequency.Cron != "" {
			block.setAttribute("cron", "literal("+quoteHCL(c.live.normalizeText(c.live.Frequency))+")")
			block.setAttribute("every", hclNull)
		} else {
			block.setAttribute("every", formatHCLInterval(live.Frequency))
			block.setAttribute("cron", hclNull)
		}
	}
	// The source's times may be local, and would then move with its time zone.
	isSameZone := c.isSameValue("timezone", live.Zone.String(), source.Zone.String())
	if !isSameZone {
		block.setAttribute("timezone", quoteHCL(live.Zone.String()))
	}
	// Howdah starts a job at the first time that no other has run, and ends it when its block is removed.
	isSuccessor := c.previousRoot != "" && live.Start.After(source.Start) && source.HasSameTimes(live, live.Start)
	if !isSuccessor && !c.isSameValue("start", formatTimestamp(live.Start), formatTimestamp(source.Start)) ||
		!isSameZone {
		block.setAttribute("start", quoteHCL(formatTimestamp(live.Start)))
	}
	isStopped := c.previousRoot != "" && live.End.Before(source.End)
	if !isStopped && (!c.isSameValue("end", formatTimestamp(live.End), formatTimestamp(source.End)) || !isSameZone) {
		block.setAttribute("end", quoteHCL(formatTimestamp(live.End)))
	}
	return nil
}

// resolveTimeout returns the timeout in minutes.
func (s adoptionSide) resolveTimeout() string {
	const defaultMinutes = "120"
	// A timeout has the functions of a frequency.
	interval, err := s.resolveSchedule(s.Controls.Timeout, "UTC", s.serverZone.Format(calendar.DefaultEndTime), "")
	minutes := map[calendar.Unit]int{calendar.Minute: 1, calendar.Day: 24 * 60}[interval.Frequency.Unit]
	if err == nil && minutes > 0 {
		return strconv.Itoa(interval.Frequency.Count * minutes)
	}
	return cmp.Or(s.normalizeText(s.Controls.Timeout), defaultMinutes)
}

// capControl returns the value that Oozie uses for a timeout or a throttle: maximum for a number out of range.
func capControl(value string, minimum, maximum int) string {
	if number, err := strconv.Atoi(value); err == nil && (number < minimum || number > maximum) {
		return strconv.Itoa(maximum)
	}
	return value
}

func (c *adoptionComparison) compareControls() {
	resolveTimeout := func(s adoptionSide) string {
		return capControl(s.resolveTimeout(), 0, c.target.Server.MaxTimeoutMinutes)
	}
	resolveThrottle := func(s adoptionSide) string {
		return capControl(cmp.Or(s.normalizeText(s.Controls.Throttle), "12"), 1, c.target.Server.MaxThrottle)
	}
	resolveExecution := func(s adoptionSide) string { return cmp.Or(s.normalizeText(s.Controls.Execution), "FIFO") }
	concurrency := cmp.Or(c.source.normalizeText(c.source.Controls.Concurrency), "1")
	for _, control := range []struct{ name, live, source string }{
		{"timeout", resolveTimeout(c.live), resolveTimeout(c.source)},
		// Like its end, a job's concurrency can be changed without its definition.
		{"concurrency", strconv.Itoa(c.job.Concurrency), concurrency},
		{"throttle", resolveThrottle(c.live), resolveThrottle(c.source)},
		{"execution", resolveExecution(c.live), resolveExecution(c.source)},
	} {
		if c.isSameValue(control.name, control.live, control.source) {
			continue
		}
		value := c.formatRedactedExpr(el.ParseLenient(control.live))
		switch number, err := strconv.Atoi(control.live); {
		case err == nil && number > 0 && control.name == "timeout":
			value = quoteHCL(control.live + "m")
		case err == nil:
			value = control.live
		}
		c.getCoordinatorBlock().setAttribute(control.name, value)
	}
}

func (c *adoptionComparison) compareIncludes() {
	var live, source, values []string
	for _, include := range c.live.Includes {
		uri := c.live.reducePath(include)
		live, values = append(live, formatEL(uri)), append(values, c.formatRedactedExpr(uri))
	}
	for _, include := range c.source.Includes {
		source = append(source, formatEL(c.source.reducePath(include)))
	}
	slices.Sort(live)
	slices.Sort(source)
	if !c.isSameValue("include", strings.Join(live, ", "), strings.Join(source, ", ")) {
		c.getCoordinatorBlock().setAttribute("include", formatHCLList(values))
	}
}

// hclSettings are the settings of a block, by name.
type hclSettings map[string]hclValue

// hclValue is the HCL of a value: exact for comparisons, and redacted for messages.
type hclValue struct{ exact, redacted string }

func newHCLValue(source string) hclValue { return hclValue{source, source} }

func (c *adoptionComparison) convertExpr(e el.Expr) hclValue {
	return hclValue{formatHCLExpr(e), c.formatRedactedExpr(e)}
}

// describeEvent returns the settings of an input or output, and those of its dataset if the definition has it.
// A dataset is identified by its settings, since only events use its name.
func (c *adoptionComparison) describeEvent(
	s adoptionSide, blockType string, event definition.DataEvent,
) (settings, datasetSettings hclSettings, err error) {
	settings = hclSettings{}
	var exact, redacted []string
	for _, instance := range event.Instances {
		settings["at"] = c.convertExpr(s.reduceText(instance))
		exact, redacted = append(exact, settings["at"].exact), append(redacted, settings["at"].redacted)
	}
	if len(event.Instances) > 1 {
		settings["at"] = hclValue{formatHCLList(exact), formatHCLList(redacted)}
	} else if len(event.Instances) == 0 {
		settings["from"] = c.convertExpr(s.reduceText(event.StartInstance))
		settings["to"] = c.convertExpr(s.reduceText(event.EndInstance))
	}
	if event.NoCleanup {
		settings["keep_on_rerun"] = newHCLValue("true")
	}
	name := s.normalizeText(event.Dataset)
	// The last dataset of a name replaces the others.
	for _, dataset := range slices.Backward(s.Datasets) {
		if s.normalizeText(dataset.Name) != name {
			continue
		}
		times, err := s.resolveSchedule(dataset.Frequency, dataset.Timezone, dataset.InitialInstance, "")
		if err != nil {
			return nil, nil, fmt.Errorf("the dataset of %s %q: %w", blockType, event.Name, err)
		}
		return settings, hclSettings{
			"uri":            c.convertExpr(s.reducePath(dataset.URITemplate)),
			"every":          newHCLValue(formatHCLInterval(times.Frequency)),
			"first_instance": newHCLValue(quoteHCL(formatTimestamp(times.Start))),
			"timezone":       newHCLValue(quoteHCL(times.Zone.String())),
			"done_flag":      c.convertExpr(s.reduceText(*cmp.Or(dataset.DoneFlag, new("_SUCCESS")))),
		}, nil
	}
	settings["dataset"] = c.convertExpr(s.reduceText(event.Dataset))
	return settings, nil, nil
}

// compareEvents compares the inputs or the outputs, whose block has the type blockType.
func (c *adoptionComparison) compareEvents(blockType string, live, source []definition.DataEvent) error {
	remaining := map[string]definition.DataEvent{}
	for _, event := range source {
		remaining[event.Name] = event
	}
	for _, event := range live {
		subject, before := fmt.Sprintf("%s %q", blockType, event.Name), len(c.differences)
		settings, dataset, err := c.describeEvent(c.live, blockType, event)
		if err != nil {
			return err
		}
		var sourceSettings, sourceDataset hclSettings
		if sourceEvent, found := remaining[event.Name]; !found {
			c.differences = append(c.differences, subject+" is only in the job")
		} else {
			sourceSettings, sourceDataset, err = c.describeEvent(c.source, blockType, sourceEvent)
			if err != nil {
				return err
			}
			c.compareSettings(subject, settings, sourceSettings)
			c.compareSettings("the dataset of "+subject, dataset, sourceDataset)
		}
		delete(remaining, event.Name)
		if len(c.differences) == before {
			continue
		}
		if dataset != nil && !maps.Equal(dataset, sourceDataset) {
			// A dataset of its own leaves the source's, which others may use, unchanged.
			label := "adopted_" + formatParamLabel(c.live.normalizeText(event.Dataset))
			settings["dataset"] = newHCLValue("dataset." + label)
			setAttributes(c.getCoordinatorBlock().getBlock("dataset", label), dataset, nil)
		}
		setAttributes(c.getCoordinatorBlock().getBlock(blockType, event.Name), settings, sourceSettings)
	}
	for _, name := range slices.Sorted(maps.Keys(remaining)) {
		c.differences = append(c.differences, fmt.Sprintf("%s %q is only in the source", blockType, name))
		c.getCoordinatorBlock().addComment(fmt.Sprintf("Remove the block %s %q.", blockType, name))
	}
	return nil
}

// compareSettings records the differences between two sets of HCL values.
func (c *adoptionComparison) compareSettings(subject string, live, source hclSettings) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(live)), maps.Keys(source))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if !c.isEquivalent(name+" of "+subject, "", live[name].exact, source[name].exact) {
			c.differences = append(c.differences, fmt.Sprintf("%s of %s is %s in the job, and %s in the source", name,
				subject, cmp.Or(live[name].redacted, "not set"), cmp.Or(source[name].redacted, "not set")))
		}
	}
}

// setAttributes gives block the settings in values, and removes the others in previous.
func setAttributes(block *patchBlock, values, previous hclSettings) {
	for _, name := range slices.Sorted(maps.Keys(previous)) {
		block.setAttribute(name, hclNull)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		block.setAttribute(name, values[name].redacted)
	}
}

// slaConstants are in minutes.
var slaConstants = map[string]string{"MINUTES": "1", "HOURS": "60", "DAYS": "1440"}

// reduceElement returns a copy of e with the job properties substituted. e may be nil.
func (s adoptionSide) reduceElement(e *xmltree.Element) *xmltree.Element {
	if e == nil {
		return nil
	}
	reduced := xmltree.Leaf(e.Name, s.normalizeText(e.Text))
	for _, attribute := range e.Attrs {
		reduced.WithAttr(attribute.Name, s.normalizeText(attribute.Value))
	}
	for _, child := range e.Children {
		reduced.Add(s.reduceElement(child))
	}
	return reduced
}

// formatCanonicalElement returns e on one line, without namespaces, and with its attributes sorted. e may be nil.
func formatCanonicalElement(e *xmltree.Element) string {
	if e == nil {
		return ""
	}
	var attributes, children []string
	for _, attribute := range e.Attrs {
		if !strings.HasPrefix(attribute.Name, "xmlns") {
			attributes = append(attributes, attribute.Name+"="+attribute.Value)
		}
	}
	for _, child := range e.Children {
		children = append(children, formatCanonicalElement(child))
	}
	slices.Sort(attributes)
	if e.Local() == "info" {
		slices.Sort(children)
	}
	content := strings.Join(slices.Concat(attributes, children, []string{e.Text}), " ")
	return e.Local() + "(" + strings.TrimSpace(content) + ")"
}

// compareFragment compares the element that getElement returns, which the named setting or block takes as XML.
func (c *adoptionComparison) compareFragment(name string, getElement func(*definition.Coordinator) *xmltree.Element) {
	reduce := func(s adoptionSide) *xmltree.Element {
		s.properties = maps.Clone(s.properties)
		maps.Copy(s.properties, slaConstants)
		return s.reduceElement(getElement(s.Coordinator))
	}
	live := reduce(c.live)
	if c.isSameValue(name, formatCanonicalElement(live), formatCanonicalElement(reduce(c.source))) {
		return
	}
	block, value := c.getCoordinatorBlock(), hclNull
	if live != nil {
		for _, prefix := range c.live.Prefixes {
			if strings.HasPrefix(live.Name, strings.TrimPrefix(prefix.Name, "xmlns:")+":") && live.Attr(prefix.Name) == "" {
				live.Attrs = append(live.Attrs, prefix)
			}
		}
		value = "unchecked(" + quoteHCL(c.redactor.Redact(strings.TrimSpace(live.String()))) + ")"
	}
	switch {
	case name == "sla":
		if c.source.SLA != nil {
			block.addComment("Remove the existing sla block.")
		}
		if live != nil {
			block.getChild("sla").setAttribute("xml", value)
		}
	case name == "input_logic" && c.source.InputLogic != nil:
		block.addComment("Remove the inputs that have any_of, all_of or combine, and each min and wait.")
		fallthrough
	default:
		block.setAttribute(name, value)
	}
}
