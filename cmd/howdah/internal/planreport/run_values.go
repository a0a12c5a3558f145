package planreport

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/planreport/outline"
	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/timetable"
)

// paramNoun names a value that a coordinator passes to its workflow, and runsNoun whether a step runs.
const paramNoun, runsNoun = "param", "runs"

// ValueChange is an evaluated value of a run that changes. Secrets are redacted.
type ValueChange struct {
	// Step is empty for a param, an input or an output. A step of a sub-workflow is parent.step.child.
	Step string `json:"step,omitempty"`
	// Setting is "param", "input", "output", "runs", or a setting of the step, such as "args" or "prepare.delete".
	Setting string `json:"setting"`
	// Key is the name of the param, input or output, or the key in a map.
	Key string `json:"key,omitempty"`
	// Before and After have one element unless the value is a list, and none if it is unset.
	Before []string `json:"before"`
	After  []string `json:"after"`

	// oldExcerpt and newExcerpt are the elements that differ, for display.
	oldExcerpt, newExcerpt string
	// isKnown is false if a part of either value is only known at run time.
	isKnown bool
	// newReach is empty unless Setting is runsNoun.
	newReach simulator.Reach
}

// reachDescription has the value of runsNoun for a reach, and the phrase for a change to that reach.
type reachDescription struct{ value, phrase string }

var reachDescriptions = map[simulator.Reach]reachDescription{
	simulator.Always:    {"yes", "now runs"},
	simulator.Maybe:     {"maybe", "now runs depending on run-time values"},
	simulator.OnFailure: {"on failure", "now runs only on failure"},
	simulator.Never:     {"no", "no longer runs"},
}

func (c ValueChange) describe() RichText {
	key := outline.Key{Noun: c.Setting, Name: c.Key}
	switch {
	case c.newReach != "":
		return formatPlain("%s", reachDescriptions[c.newReach].phrase)
	case c.oldExcerpt == c.newExcerpt && len(c.Before) > 0 && len(c.After) > 0 && c.Key == "":
		return formatPlain("%s changed in a sensitive value", c.Setting)
	case c.oldExcerpt == c.newExcerpt && len(c.Before) > 0 && len(c.After) > 0:
		return formatPlain("%s ", c.Setting).concat(formatRich("@ changed in a sensitive value", c.Key))
	}
	return describeValueChange(key, c.oldExcerpt, c.newExcerpt, len(c.Before) > 0, len(c.After) > 0)
}

// valueID identifies a value within a step or a run.
type valueID struct{ setting, key string }

// runDiff collects the differences between two runs. They are redacted once all secrets have been found.
type runDiff struct {
	changes  []ValueChange
	failures []RunFailure
	// secretMaps and secretTexts may assign a value to a sensitive key.
	secretMaps  []map[string]string
	secretTexts []string
	target      *release.Target
}

func (d *runDiff) compareRuns(before, after evaluatedRun) {
	d.secretMaps = append(d.secretMaps, after.Properties)
	d.compareValues("", listRunValues(before.Run), listRunValues(after.Run))
	d.compareWorkflows("", before.workflow, after.workflow)
	d.addNodeFailures("", before.workflow, after.workflow)
}

func listRunValues(run timetable.Run) map[valueID][]string {
	values := map[valueID][]string{}
	for noun, events := range map[string][]timetable.Paths{"input": run.Inputs, "output": run.Outputs} {
		for _, event := range events {
			values[valueID{noun, event.Name}] = event.URIs
			if event.Unknown {
				values[valueID{noun, event.Name}] = []string{simulator.MarkUnknown("its instances")}
			}
		}
	}
	for key, value := range run.Params {
		if value := strings.TrimSpace(value); value != "" {
			values[valueID{paramNoun, key}] = []string{value}
		}
	}
	return values
}

// compareWorkflows compares the actions of two workflows, of which either may be nil. prefix starts their addresses.
func (d *runDiff) compareWorkflows(prefix string, before, after *simulator.Preview) {
	if before == nil || after == nil {
		return
	}
	d.secretMaps = append(d.secretMaps, before.Properties, after.Properties)
	oldSteps, newSteps := indexSteps(before), indexSteps(after)
	oldNodes := map[string]*simulator.NodePreview{}
	for _, node := range before.Nodes {
		if action, isAction := node.Node.(*definition.Action); isAction {
			oldNodes[action.Name] = node
		}
	}
	for _, node := range after.Nodes {
		if action, isAction := node.Node.(*definition.Action); isAction {
			old := cmp.Or(oldNodes[action.Name], &simulator.NodePreview{})
			delete(oldNodes, action.Name)
			d.compareActions(prefix, action.Name, oldSteps, newSteps, old, node)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(oldNodes)) {
		d.compareActions(prefix, name, oldSteps, oldSteps, oldNodes[name], &simulator.NodePreview{})
	}
}

// compareActions compares the nodes old and updated, which have the name nodeName in the workflows before and after.
func (d *runDiff) compareActions(
	prefix, nodeName string, before, after stepIndex, old, updated *simulator.NodePreview,
) {
	// A node that does not exist has the empty reach.
	oldReach, newReach := cmp.Or(old.Reach, simulator.Never), cmp.Or(updated.Reach, simulator.Never)
	hasBodies := old.Body != nil && updated.Body != nil
	isBodyChanged := hasBodies && old.Body.String() != updated.Body.String()
	if oldReach == newReach && !isBodyChanged && updated.Child == nil {
		return
	}
	address := prefix + after.getAddress(nodeName)
	if oldReach != newReach {
		d.changes = append(d.changes, ValueChange{
			Step: address, Setting: runsNoun, newReach: newReach,
			Before: []string{reachDescriptions[oldReach].value}, After: []string{reachDescriptions[newReach].value},
		})
	}
	if isBodyChanged {
		oldSettings, oldErr := simulator.ReadSettings(before[nodeName].Type, old.Body)
		newSettings, newErr := simulator.ReadSettings(after[nodeName].Type, updated.Body)
		if oldErr == nil && newErr == nil {
			oldValues, newValues := map[valueID][]string{}, map[valueID][]string{}
			d.flattenSetting(oldValues, "", oldSettings)
			d.flattenSetting(newValues, "", newSettings)
			d.compareValues(address, oldValues, newValues)
		}
	}
	d.compareWorkflows(address+".step.", old.Child, updated.Child)
}

// flattenSetting adds the named setting or block to values. The blocks of one type are merged into lists.
func (d *runDiff) flattenSetting(values map[valueID][]string, name string, value cty.Value) {
	switch id, valueType := (valueID{setting: name}), value.Type(); {
	case value.IsNull():
	case valueType == cty.String:
		values[id] = append(values[id], value.AsString())
	case valueType == cty.Number:
		values[id] = append(values[id], value.AsBigFloat().Text('f', -1))
	case valueType == cty.Bool:
		values[id] = append(values[id], strconv.FormatBool(value.True()))
	case valueType.IsMapType():
		entries := map[string]string{}
		for key, element := range value.AsValueMap() {
			entries[key] = element.AsString()
			values[valueID{name, key}] = append(values[valueID{name, key}], entries[key])
		}
		d.secretMaps = append(d.secretMaps, entries)
	case valueType.IsObjectType():
		for attribute, element := range value.AsValueMap() {
			d.flattenSetting(values, strings.TrimPrefix(name+"."+attribute, "."), element)
		}
	default:
		for _, element := range value.AsValueSlice() {
			d.flattenSetting(values, name, element)
		}
	}
}

// contentPathPattern matches the path of a pinned file up to its name.
var contentPathPattern = regexp.MustCompile(`[^\s,=]*` + outline.ContentDirExpression + "/")

// formatElements returns values for display: without the target's name node, and without the digest directories of
// pinned files, whose changes the plan lists as those of files.
func (d *runDiff) formatElements(values []string) []string {
	formatted := make([]string, len(values))
	for i, value := range values {
		if strings.Contains(value, release.ContentDir+"/") {
			value = contentPathPattern.ReplaceAllString(value, "")
		}
		if d.target.NameNode != "" {
			value = strings.ReplaceAll(value, d.target.NameNode+"/", "/")
		}
		formatted[i] = simulator.FormatUnknown(value)
	}
	return formatted
}

func (d *runDiff) compareValues(step string, before, after map[valueID][]string) {
	ids := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.SortFunc(ids, func(a, b valueID) int {
		return cmp.Or(cmp.Compare(a.setting, b.setting), cmp.Compare(a.key, b.key))
	})
	for _, id := range slices.Compact(ids) {
		if slices.Equal(before[id], after[id]) {
			continue
		}
		change := ValueChange{
			Step: step, Setting: id.setting, Key: id.key,
			Before: d.formatElements(before[id]), After: d.formatElements(after[id]),
			isKnown: !slices.ContainsFunc(slices.Concat(before[id], after[id]), simulator.HasUnknown),
		}
		if !slices.Equal(change.Before, change.After) {
			d.changes = append(d.changes, change)
			d.secretTexts = append(d.secretTexts, strings.Join(change.Before, " "), strings.Join(change.After, " "))
		}
	}
}

// redactSecrets removes the secrets from d.changes and d.failures, and sets the excerpts. The plan's texts are redacted,
// but evaluation can assign an ordinary param to a sensitive key. workflows are those compared, and may be nil.
func (d *runDiff) redactSecrets(sensitiveKeys []string, workflows ...*simulator.Preview) {
	if len(d.changes) == 0 && len(d.failures) == 0 {
		return
	}
	var redactor jobconf.Redactor
	redactor.AddKeys(sensitiveKeys...)
	for _, properties := range d.secretMaps {
		redactor.AddProperties(properties)
	}
	for _, text := range d.secretTexts {
		redactor.AddFile("", text)
	}
	for i := range d.changes {
		change := &d.changes[i]
		if change.newReach != "" {
			continue
		}
		start, oldEnd, newEnd := findDifferingRange(change.Before, change.After)
		key := cmp.Or(change.Key, change.Setting)
		change.Before = redactElements(&redactor, key, change.Before)
		change.After = redactElements(&redactor, key, change.After)
		isList := max(oldEnd, newEnd)-start > 1
		change.oldExcerpt = joinElements(change.Before[start:oldEnd], isList)
		change.newExcerpt = joinElements(change.After[start:newEnd], isList)
	}
	d.redactFailures(&redactor, workflows)
}

// redactElements redacts each element of the value of key. An element may be the value of the option before it.
func redactElements(redactor *jobconf.Redactor, key string, elements []string) []string {
	redacted := make([]string, len(elements))
	for i, element := range elements {
		redacted[i] = redactor.RedactValue(key, element)
		if i > 0 && redactor.IsSecretArgument(elements[i-1], element) {
			redacted[i] = jobconf.Masked
		}
	}
	return redacted
}

// findDifferingRange returns the bounds of the elements in which two lists differ. The range includes the option before
// the first of them, and an element of context if one side would otherwise be empty.
func findDifferingRange(before, after []string) (start, oldEnd, newEnd int) {
	oldEnd, newEnd = len(before), len(after)
	for start < min(oldEnd, newEnd) && before[start] == after[start] {
		start++
	}
	for min(oldEnd, newEnd) > start && before[oldEnd-1] == after[newEnd-1] {
		oldEnd, newEnd = oldEnd-1, newEnd-1
	}
	isOneSided := start == min(oldEnd, newEnd)
	switch {
	case start > 0 && (isOneSided || jobconf.IsOption(before[start-1])):
		start--
	case isOneSided && oldEnd < len(before):
		oldEnd, newEnd = oldEnd+1, newEnd+1
	}
	return start, oldEnd, newEnd
}

// joinElements joins the elements of a list with spaces. If isList is true, it quotes those that are ambiguous.
func joinElements(elements []string, isList bool) string {
	if !isList {
		return strings.Join(elements, " ")
	}
	quoted := slices.Clone(elements)
	for i, element := range quoted {
		if element == "" || element != jobconf.Masked && strings.ContainsAny(element, " \"") {
			quoted[i] = strconv.Quote(element)
		}
	}
	return strings.Join(quoted, " ")
}
