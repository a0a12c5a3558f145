package translate

import (
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema"
)

// extractDefaults moves the settings that most steps repeat to a defaults block, and returns that block or nil.
func extractDefaults(steps []*item) *item {
	defaults := newBlock("defaults")
	for _, name := range []string{"resource_manager", "name_node", "job_xml", "credentials"} {
		supportingSteps := filterStepsWithSetting(steps, name)
		values := make([]*item, len(supportingSteps))
		for i, step := range supportingSteps {
			values[i] = step.find(name)
		}
		mostCommon := findMajority(values)
		defaults.add(mostCommon)
		if mostCommon == nil {
			continue
		}
		for i, step := range supportingSteps {
			if values[i] == nil {
				step.unset(name)
			} else if isSameItem(values[i], mostCommon) {
				step.remove(values[i])
			}
		}
	}
	return defaults.add(extractSharedProperties(filterStepsWithSetting(steps, "properties"))).nilIfEmpty()
}

func filterStepsWithSetting(steps []*item, name string) []*item {
	return slices.DeleteFunc(slices.Clone(steps), func(step *item) bool {
		kind := schema.LookupAction(strings.Split(step.name, `"`)[1])
		return kind == nil || !slices.Contains(kind.Common, name)
	})
}

func (i *item) comparisonKey() string {
	var text strings.Builder
	text.WriteString(i.comment + "\n" + i.name + "\n" + i.value)
	for _, inner := range i.body {
		text.WriteString("\n" + inner.comparisonKey())
	}
	return text.String()
}

func isSameItem(a, b *item) bool { return a.comparisonKey() == b.comparisonKey() }

// findMajority returns an item for the value that at least two and more than half of values have, or nil.
func findMajority(values []*item) *item {
	groups := map[string][]*item{}
	for _, value := range values {
		if value != nil {
			groups[value.comparisonKey()] = append(groups[value.comparisonKey()], value)
		}
	}
	for _, group := range groups {
		if len(group) > 1 && 2*len(group) > len(values) {
			mostCommon := *group[0]
			mostCommon.locations = nil
			for _, value := range group {
				mostCommon.locations = append(mostCommon.locations, value.collectLocations()...)
			}
			return &mostCommon
		}
	}
	return nil
}

// extractSharedProperties moves out and returns the entries common to all steps with properties, if most steps have
// any.
func extractSharedProperties(steps []*item) *item {
	var stepProperties []*item
	for _, step := range steps {
		if properties := step.find("properties"); properties != nil {
			stepProperties = append(stepProperties, properties)
		}
	}
	if len(stepProperties) < 2 || 2*len(stepProperties) <= len(steps) {
		return nil
	}
	var shared []*item
	for _, entry := range slices.Clone(stepProperties[0].body) {
		var values []*item
		for _, properties := range stepProperties {
			if value := properties.find(entry.name); value != nil && isSameItem(value, entry) {
				values = append(values, value)
			}
		}
		if len(values) == len(stepProperties) {
			shared = append(shared, findMajority(values))
			for i, properties := range stepProperties {
				properties.remove(values[i])
			}
		}
	}
	for _, step := range steps {
		switch properties := step.find("properties"); {
		case len(shared) == 0:
		case properties == nil:
			step.unset("properties")
		case len(properties.body) == 0:
			step.comment = strings.TrimSpace(step.comment + "\n" + properties.comment)
			step.remove(properties)
		}
	}
	return newMap("properties", shared...)
}

// unset sets name to null, after the step's own settings, so that it does not inherit the default.
func (i *item) unset(name string) {
	index := slices.IndexFunc(i.body, func(inner *item) bool {
		return inner.isBlock || inner.name == "ok" || inner.name == "on_error"
	})
	if index < 0 {
		index = len(i.body)
	}
	i.body = slices.Insert(i.body, index, newSetting(name, "null"))
}
