package translate

import (
	"cmp"
	"slices"

	"github.com/howdah-hcl/howdah/schema"
)

// extractClassSettings converts the properties that name a job's classes to settings, if they all belong to one API.
func extractClassSettings(step *item) {
	properties := step.find("properties")
	if properties == nil {
		return
	}
	find := func(key string) *item { return properties.find(quoteString(key)) }
	usesOldAPI := slices.ContainsFunc(schema.MapReduceClasses, func(class schema.MapReduceClass) bool {
		return find(class.Old) != nil
	})
	usesNewAPI := slices.ContainsFunc(schema.MapReduceClasses, func(class schema.MapReduceClass) bool {
		return find(class.New) != nil
	})
	apiFlags := []*item{find(schema.MapperNewAPIProperty), find(schema.ReducerNewAPIProperty)}
	if usesOldAPI == usesNewAPI || usesNewAPI && slices.ContainsFunc(apiFlags, func(i *item) bool {
		return i == nil || i.value != `"true"` || i.comment != ""
	}) {
		return
	}
	settings := &item{}
	if usesOldAPI {
		settings.add(newSetting("api", `"old"`))
	} else {
		properties.remove(apiFlags[0])
		properties.remove(apiFlags[1])
	}
	for _, class := range schema.MapReduceClasses {
		if entry := cmp.Or(find(class.Old), find(class.New)); entry != nil {
			properties.remove(entry)
			entry.name = class.Setting
			settings.add(entry)
		}
	}
	step.body = append(settings.body, step.body...)
	if len(properties.body) == 0 && properties.comment == "" {
		step.remove(properties)
	}
}
