package planreport

import (
	"maps"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/planreport/outline"
	"github.com/howdah-hcl/howdah/schema"
)

// definitionDiff lists the differences between two versions of a definition. It compares exact or canonical
// values; abbreviated ones are only displayed.
type definitionDiff struct {
	*Application
	// transitionsExplained is true once a listed change accounts for different transitions.
	transitionsExplained bool
	// listedBranches contains the nodes whose error transition or targets have a line of their own.
	listedBranches map[string]bool
	// oldContentDirs and newContentDirs are the digest directories that each definition references.
	oldContentDirs, newContentDirs map[string]bool
}

// describeOutlines lists the differences between a.before and a.after, and reports whether it found any.
func (a *Application) describeOutlines() bool {
	itemCount := len(a.differences)
	d := &definitionDiff{
		Application: a, listedBranches: map[string]bool{},
		oldContentDirs: listContentDirs(a.before), newContentDirs: listContentDirs(a.after),
	}
	for _, part := range a.after.Parts {
		if old := a.before.Part(part.ID); old == nil {
			d.describeAdded(part)
		} else {
			d.describeSettings(old, part)
			d.describeOperationOrder(old, part)
			d.describeTransitions(old, part)
		}
	}
	for _, part := range a.before.Parts {
		if a.after.Part(part.ID) == nil {
			d.describeRemoved(part)
		}
	}
	if !a.before.HasSameTransitions(a.after) && (!d.transitionsExplained || d.hasUnlistedBranchChange()) {
		description := formatRich("the transitions between its steps change, such as those on error; see the diff")
		a.addDefinitionDifference(outline.ID{}, description, string(a.Address))
	}
	return len(a.differences) > itemCount || len(a.updatedContentParts) > 0
}

// hasUnlistedBranchChange reports whether a node of both versions branches differently, and no line reports it.
func (d *definitionDiff) hasUnlistedBranchChange() bool {
	changed := outline.ListChangedBranches(d.before, d.after)
	return slices.ContainsFunc(changed, func(name string) bool { return !d.listedBranches[name] })
}

func listContentDirs(o *outline.Outline) map[string]bool {
	dirs := map[string]bool{}
	for _, part := range o.Parts {
		for _, setting := range part.Settings {
			for _, dir := range setting.ContentDirs() {
				dirs[dir] = true
			}
		}
	}
	return dirs
}

func isNode(part *outline.Part) bool {
	return part.Kind == outline.Step || part.Kind == outline.Decision
}

func (d *definitionDiff) describeAdded(part *outline.Part) {
	description := formatRich(" added")
	defaultValue, optional := part.Setting(outline.Key{Noun: outline.Default})
	switch {
	case part.IsGeneratedKill():
		return
	case part.Kind == outline.Group:
		d.describeSettings(&outline.Part{ID: part.ID}, part)
		return
	case part.Kind == outline.Step:
		description = description.concat(formatRich(" "), describePosition(part), formatPlain(" (%s)", part.Type))
	case part.Kind == outline.Decision:
		description = description.concat(formatRich(" "), describePosition(part))
	case part.Kind == outline.Param && !optional:
		description = formatRich(" added, and required")
	case part.Kind == outline.Param && defaultValue.Exact != "":
		description = formatRich(" added, with default @", truncate(defaultValue.Display()))
		d.reportedProperties[propertyChange{part.Name, "", defaultValue.Exact}] = true
	}
	var exact strings.Builder
	for _, setting := range part.Settings {
		exact.WriteString(setting.Noun + setting.Name + "=" + setting.Exact + "\n")
	}
	d.transitionsExplained = d.transitionsExplained || isNode(part)
	d.addDefinitionDifference(part.ID, description, part.Name+exact.String())
}

func (d *definitionDiff) describeRemoved(part *outline.Part) {
	switch {
	case part.IsGeneratedKill():
	case part.Kind == outline.Group:
		d.describeSettings(part, &outline.Part{ID: part.ID})
	default:
		if defaultValue, optional := part.Setting(outline.Key{Noun: outline.Default}); optional {
			d.reportedProperties[propertyChange{part.Name, defaultValue.Exact, ""}] = true
		}
		d.transitionsExplained = d.transitionsExplained || isNode(part)
		d.addDefinitionDifference(part.ID, formatRich(" removed"), part.Name)
	}
}

func (d *definitionDiff) describeSettings(before, after *outline.Part) {
	if before.IsGeneratedKill() && after.IsGeneratedKill() && !maps.Equal(d.before.NodeNames, d.after.NodeNames) {
		return
	}
	for _, setting := range after.Settings {
		d.describeSetting(before, after, setting.Key)
	}
	for _, setting := range before.Settings {
		if _, kept := after.Setting(setting.Key); !kept {
			d.describeSetting(before, after, setting.Key)
		}
	}
}

func (d *definitionDiff) describeSetting(before, after *outline.Part, key outline.Key) {
	oldSetting, had := before.Setting(key)
	newSetting, has := after.Setting(key)
	// A node's message is in the document only if an expression reads failure.message.
	if oldSetting.Exact == newSetting.Exact && had == has || had != has && isNode(after) &&
		key.Noun == outline.FailureMessage {
		return
	}
	oldText, newText := oldSetting.Display(), newSetting.Display()
	switch {
	case had != has:
		d.transitionsExplained = d.transitionsExplained || key.Noun == "when"
	case oldText != newText:
	case oldSetting.Canonical() != newSetting.Canonical() || d.switchesContent(oldSetting, newSetting):
		oldText, newText = oldSetting.Quoted(), newSetting.Quoted()
	default:
		// A new digest is listed as the change of its file.
		if !slices.Equal(oldSetting.ContentDirs(), newSetting.ContentDirs()) {
			d.updatedContentParts = append(d.updatedContentParts, after.ID)
		}
		return
	}
	switch key.Noun {
	case outline.JobProperty:
		d.reportedProperties[propertyChange{key.Name, oldSetting.Exact, newSetting.Exact}] = true
	case outline.Default:
		d.reportedProperties[propertyChange{after.Name, oldSetting.Exact, newSetting.Exact}] = true
	case "queue":
		d.reportedProperties[propertyChange{schema.QueueProperty, oldSetting.Exact, newSetting.Exact}] = true
	}
	d.addDefinitionDifference(after.ID, describeValueChange(key, oldText, newText, had, has), oldText+"\x00"+newText)
	if after.Kind == outline.Application && key.Noun == paramNoun {
		d.differences[len(d.differences)-1].paramKey = key.Name
	}
}

// switchesContent reports whether a setting references a different file with the same name, rather than a new version.
func (d *definitionDiff) switchesContent(before, after outline.Setting) bool {
	oldDirs, newDirs := before.ContentDirs(), after.ContentDirs()
	for i := range min(len(oldDirs), len(newDirs)) {
		if oldDirs[i] != newDirs[i] && (d.oldContentDirs[newDirs[i]] || d.newContentDirs[oldDirs[i]]) {
			return true
		}
	}
	return false
}

// describeOperationOrder lists a changed order of file operations of different kinds, which are separate settings.
func (d *definitionDiff) describeOperationOrder(before, after *outline.Part) {
	oldKinds, newKinds := listSharedKinds(before, after), listSharedKinds(after, before)
	if !slices.Equal(oldKinds, newKinds) {
		oldText, newText := strings.Join(oldKinds, ", "), strings.Join(newKinds, ", ")
		description := describeValueChange(outline.Key{Noun: "order of operations"}, oldText, newText, true, true)
		d.addDefinitionDifference(after.ID, description, oldText+newText)
	}
}

// listSharedKinds returns in order the kinds of part's operations that other has too, or nil if there is only one.
func listSharedKinds(part, other *outline.Part) []string {
	shared := map[string]bool{}
	var kinds []string
	for _, operation := range part.Operations {
		if _, found := other.Setting(operation.Key); found {
			shared[operation.Noun], kinds = true, append(kinds, operation.Noun)
		}
	}
	if len(shared) < 2 {
		return nil
	}
	return kinds
}

// describeTransitions lists the changes to a node's transitions that do not follow from an added or removed node.
func (d *definitionDiff) describeTransitions(before, after *outline.Part) {
	addChange := func(description RichText) {
		d.transitionsExplained = true
		d.addDefinitionDifference(after.ID, description, "")
	}
	inBothVersions := func(nodes ...string) bool {
		return !slices.ContainsFunc(nodes, func(name string) bool {
			return !d.before.NodeNames[name] || !d.after.NodeNames[name]
		})
	}
	if !maps.Equal(findSharedPredecessors(before, d.before, d.after), findSharedPredecessors(after, d.after, d.before)) {
		addChange(formatRich("now runs ").concat(describePosition(after), formatRich(", not "), describePosition(before)))
	}
	if after.Kind == outline.Decision && !slices.Equal(before.Successors, after.Successors) &&
		inBothVersions(slices.Concat(before.Successors, after.Successors)...) {
		d.listedBranches[after.Name] = true
		newTargets := formatNames(after.Successors, len(after.Successors))
		oldTargets := formatNames(before.Successors, len(before.Successors))
		addChange(formatRich("goes to ").concat(newTargets, formatRich(", not "), oldTargets))
	}
	continued := slices.Contains(before.Successors, before.ErrorSuccessor)
	continues := slices.Contains(after.Successors, after.ErrorSuccessor)
	if before.ErrorSuccessor != after.ErrorSuccessor &&
		(continued != continues || !continues && inBothVersions(before.ErrorSuccessor, after.ErrorSuccessor)) {
		d.listedBranches[after.Name] = true
		addChange(formatRich("on error goes to @, not @", after.ErrorSuccessor, before.ErrorSuccessor))
	}
}

// findSharedPredecessors returns the nearest predecessors of part, a node of own, that other also has.
func findSharedPredecessors(part *outline.Part, own, other *outline.Outline) map[string]bool {
	shared, visited := map[string]bool{}, map[string]bool{}
	for queue := slices.Clone(part.Predecessors); len(queue) > 0; queue = queue[1:] {
		switch name := queue[0]; {
		case other.Node(name) != nil:
			shared[name] = true
		case !visited[name]:
			visited[name], queue = true, append(queue, own.Node(name).Predecessors...)
		}
	}
	return shared
}

func describePosition(part *outline.Part) RichText {
	switch {
	case len(part.Predecessors) > 0:
		return formatRich("after ").concat(formatNames(part.Predecessors, 3))
	case part.IsFailureHandler:
		return formatRich("on failure")
	}
	return formatRich("at the start")
}
