package planreport

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
	"github.com/howdah-hcl/howdah/cmd/howdah/internal/planreport/outline"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/printable"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

func (a *Application) addDifference(description RichText, detail string) {
	a.differences = append(a.differences, difference{description: description, key: description.String() + detail})
}

func (a *Application) addDefinitionDifference(part outline.ID, description RichText, detail string) {
	if part.Kind != outline.Application && !strings.HasPrefix(description[0].Text, " ") {
		description = formatRich(": ").concat(description)
	}
	key := string(part.Kind) + description.String() + detail
	a.differences = append(a.differences,
		difference{part: part, description: description, key: key, inDefinition: true})
}

// describeChanges lists all changes to an application that already exists.
func (a *Application) describeChanges(plan *deploy.Plan, evaluator *runEvaluator) {
	if a.MovedFrom != "" {
		a.addDifference(formatRich("moved from @", string(a.MovedFrom)), "")
	}
	for _, setting := range a.Settings {
		if setting.Old == setting.New {
			a.addDifference(formatPlain("%s changed", setting.Name), "")
		} else {
			key := outline.Key{Noun: setting.Name}
			a.addDifference(describeValueChange(key, setting.Old, setting.New, setting.Old != "", setting.New != ""),
				setting.Old+setting.New)
		}
	}
	for _, role := range []release.Role{release.RoleDefinition, release.RoleProperties} {
		for _, file := range a.Files {
			if file.Role == role && !a.describeDocument(plan, file) {
				a.describeFile(file)
			} else if file.Role == role {
				a.describePermissionsAndPath(file)
			}
		}
	}
	a.describeNextRuns(evaluator)
	// A coordinator's content is its workflow's, and is listed there if the plan contains the workflow.
	deployed := plan.Release.Application(a.Address)
	hasPlannedWorkflow := func(f deploy.FileChange) bool {
		_, planned := slices.BinarySearchFunc(plan.Changes, f.Source, func(c deploy.Change, address string) int {
			return cmp.Compare(string(c.Address), address)
		})
		return planned && isPinnedCopy(f)
	}
	isListedWithWorkflow := deployed != nil && deployed.Kind.IsScheduled() &&
		slices.ContainsFunc(a.Files, hasPlannedWorkflow)
	for _, file := range a.Files {
		isOwnContent := file.Role == release.RoleContent && (!isListedWithWorkflow || isPinnedCopy(file))
		if isOwnContent || file.Role == release.RoleCompanion {
			a.describeFile(file)
		}
	}
	for _, job := range a.Jobs {
		if job.Action == schedule.ActionUpdate && slices.Equal(job.Before, job.After) && len(job.Needs) == 0 {
			a.addDifference(formatRich("its job is updated in place, and keeps its times"), "")
		} else {
			a.addDifference(describeJobChange(job), string(a.Address))
		}
	}
}

func (a *Application) describeFile(file deploy.FileChange) {
	switch {
	case file.Action == deploy.Add:
		size := formatPlain(" (%s)", humanize.ByteSize(file.New.Size))
		a.addDifference(formatRich("@ added", file.Source).concat(size), string(file.New.Digest))
	case file.Action == deploy.Destroy:
		// Content remains on the target until gc, for the jobs and releases that reference it.
		verb := map[bool]string{true: "is no longer used", false: "removed"}[file.Role == release.RoleContent]
		a.addDifference(formatRich("@ "+verb, file.Source), "")
	case file.Old.Digest != file.New.Digest && isPinnedCopy(file):
		a.addDifference(formatRich("starts the new version of @", file.Source), "")
	case file.Old.Digest != file.New.Digest:
		sizes := formatPlain(" (%s to %s)", humanize.ByteSize(file.Old.Size), humanize.ByteSize(file.New.Size))
		a.addDifference(formatRich("@ changed", file.Source).concat(sizes), string(file.Old.Digest+file.New.Digest))
	case file.Old.Private == file.New.Private && file.Old.Path == file.New.Path:
		a.addDifference(formatRich("@ is written again", file.Source), "")
	}
	if file.Action == deploy.Modify {
		a.describePermissionsAndPath(file)
	}
}

// describePermissionsAndPath lists changes to the permissions and the path of a file.
func (a *Application) describePermissionsAndPath(file deploy.FileChange) {
	switch {
	case file.Old.Private != file.New.Private:
		access := map[bool]string{true: "unreadable", false: "readable"}[file.New.Private]
		a.addDifference(formatRich("@ becomes "+access+" to others", file.Source), "")
		if file.Role == release.RoleContent {
			return // Private content has its own digest directory.
		}
	case file.Role == release.RoleContent && file.Old.Digest != file.New.Digest:
		return
	}
	if file.Old.Path != file.New.Path {
		a.addDifference(formatRich("@ moves to @", file.Source, file.New.Path), "")
	}
}

// isPinnedCopy reports whether a file is another application's definition, which has a change of its own.
func isPinnedCopy(file deploy.FileChange) bool {
	return release.File{Path: cmp.Or(file.New, file.Old).Path, Role: file.Role, Source: file.Source}.IsPinnedCopy()
}

// describeDocument lists the changes in a definition or job.properties. It returns false if the caller must describe
// the file as a whole instead.
func (a *Application) describeDocument(plan *deploy.Plan, file deploy.FileChange) bool {
	if file.Action != deploy.Modify || file.Old.Digest == file.New.Digest {
		return false
	}
	before, hasOld := plan.Text(file.Old)
	after, hasNew := plan.Text(file.New)
	if !hasOld || !hasNew {
		return false
	}
	if file.Role == release.RoleProperties {
		return a.describeProperties(before, after)
	}
	var errOld, errNew error
	a.before, errOld = outline.Read(before)
	a.after, errNew = outline.Read(after)
	if errOld != nil || errNew != nil {
		a.before, a.after = nil, nil
		return false
	}
	a.reportedProperties = map[propertyChange]bool{}
	return a.describeOutlines() || len(a.Settings) > 0
}

func (a *Application) describeProperties(before, after string) bool {
	old, _, errOld := jobconf.DecodeProperties(before)
	updated, _, errNew := jobconf.DecodeProperties(after)
	if errOld != nil || errNew != nil {
		return false
	}
	oldValues, newValues := old.ToMap(), updated.ToMap()
	both := maps.Clone(oldValues)
	maps.Copy(both, newValues)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		oldValue, had := oldValues[name]
		newValue, has := newValues[name]
		if (oldValue != newValue || had != has) && !a.reportedProperties[propertyChange{name, oldValue, newValue}] {
			key := outline.Key{Noun: outline.JobProperty, Name: name}
			a.addDefinitionDifference(outline.ID{}, describeValueChange(key, oldValue, newValue, had, has),
				oldValue+"\x00"+newValue)
		}
	}
	return len(a.differences) > 0
}

// propertyChange is a job property with its old and new values, which are empty if it is not set.
type propertyChange struct{ name, before, after string }

// describeValueChange describes the change of one setting. had and has are true if it exists before and after.
func describeValueChange(key outline.Key, before, after string, had, has bool) RichText {
	subject := formatPlain("%s ", key.Noun)
	if key.Name != "" {
		subject = subject.concat(formatRich("@ ", key.Name))
	}
	switch {
	case !had:
		return subject.concat(formatRich("set to @", truncate(after)))
	case !has:
		return subject.concat(formatRich("removed (was @)", truncate(before)))
	case key.Name != "":
		subject = subject.concat(formatRich("from "))
	}
	if printable.MarkLineBreaks(before) == printable.MarkLineBreaks(after) {
		before, after = strconv.Quote(before), strconv.Quote(after)
	}
	before, after = truncateToDifference(before, after)
	return subject.concat(formatRich("@ to @", before, after))
}
