package deploy

import (
	"fmt"
	"slices"

	"github.com/howdah-hcl/howdah/schema/release"
)

// listNestedChanges compares the settings of params and schedules that are stored in the manifest and in no file.
// The result is indexed by the JSON name of the field of release.Application that contains them.
func listNestedChanges(old, desired *release.Application) map[string][]SettingChange {
	changes := map[string][]SettingChange{}
	compare := func(field, name string, before, after any) {
		if before != after {
			changes[field] = append(changes[field], SettingChange{name, fmt.Sprint(before), fmt.Sprint(after)})
		}
	}
	for _, after := range desired.Params {
		i := slices.IndexFunc(old.Params, func(p release.Param) bool { return p.Key == after.Key })
		if i < 0 {
			continue
		}
		before, prefix := old.Params[i], "param "+after.Name+" "
		compare("params", prefix+"name", before.Name, after.Name)
		compare("params", prefix+"type", before.Type, after.Type)
		compare("params", prefix+"sensitive", before.Sensitive, after.Sensitive)
		compare("params", prefix+"description", before.Description, after.Description)
	}
	if old.Job == nil || desired.Job == nil {
		return changes
	}
	oldCoordinators := map[string]release.Coordinator{}
	for _, coordinator := range old.Job.Coordinators {
		oldCoordinators[qualifyMember(coordinator)] = coordinator
	}
	for _, after := range desired.Job.Coordinators {
		prefix := qualifyMember(after)
		if before, found := oldCoordinators[prefix]; found {
			compare("job", prefix+"paused", before.Paused, after.Paused)
			compare("job", prefix+"autostart", !before.AutostartDisabled, !after.AutostartDisabled)
			compare("job", prefix+"prevent_destroy", before.PreventDestroy, after.PreventDestroy)
			compare("job", prefix+"catch_up", catchUpValues[before.CatchUp], catchUpValues[after.CatchUp])
		}
	}
	return changes
}

var catchUpValues = map[release.CatchUp]string{release.CatchUpRun: "true", release.CatchUpSkip: "false"}

// qualifyMember returns the prefix for the settings of a bundle's member, or "" for a standalone coordinator.
func qualifyMember(coordinator release.Coordinator) string {
	if coordinator.Bundle == "" {
		return ""
	}
	return coordinator.String() + " "
}
