package deploy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/howdah-hcl/howdah/schema/release"
)

// listChanges groups the steps by application and by source file.
func (p *planner) listChanges() []Change {
	before, after := p.manifest.Release, p.desiredState.release
	previousAddresses, accounted := map[release.Address]release.Address{}, map[release.Address]bool{}
	for _, move := range after.Moves {
		if before.Application(move.From) != nil && after.Application(move.From) == nil &&
			before.Application(move.To) == nil {
			previousAddresses[move.To] = move.From
		}
	}
	// The files of an interrupted apply belong to no release, so their removal is listed under the journal's address.
	revertedFiles := map[release.Address][]FileChange{}
	for _, name := range slices.Sorted(maps.Keys(p.written)) {
		if _, deployed := p.deployed[name]; !deployed && p.steps[name].Op == OpRemove && p.observed[name] != nil {
			step := p.steps[name]
			revertedFiles[step.Address] = append(revertedFiles[step.Address], p.describeRemoval(step.File))
		}
	}
	changes := []Change{}
	record := func(change Change) {
		change.Files = append(change.Files, revertedFiles[change.Address]...)
		delete(revertedFiles, change.Address)
		if change.Action != Modify || change.MovedFrom != "" || len(change.Files)+len(change.Settings) > 0 {
			changes = append(changes, change)
		}
	}
	for _, application := range after.Applications {
		change := Change{Address: application.Address, Action: Add, MovedFrom: previousAddresses[application.Address]}
		old := before.Application(cmp.Or(change.MovedFrom, application.Address))
		var oldFiles []release.File
		if old != nil {
			accounted[old.Address], oldFiles, change.Action = true, old.Files, Modify
		}
		if !p.desiredState.selects(application.Address) {
			continue
		}
		change.Files = p.listFileChanges(oldFiles, application.Files)
		if old != nil {
			change.Settings = listSettingChanges(old, application, len(change.Files) > 0)
			change.Settings = append(change.Settings, p.listDroppedFiles(old, application)...)
		}
		record(change)
	}
	for _, application := range before.Applications {
		if !accounted[application.Address] {
			record(Change{
				Address: application.Address, Action: Destroy, Files: p.listFileChanges(application.Files, nil),
			})
		}
	}
	for address := range revertedFiles {
		record(Change{Address: address, Action: Destroy})
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.Address, b.Address) })
	return changes
}

// listFileChanges pairs an application's old and desired files by path, and the remaining ones by source.
func (p *planner) listFileChanges(old, desired []release.File) []FileChange {
	kept, keptSources := map[string]bool{}, map[string]bool{}
	for _, file := range desired {
		kept[file.Path], keptSources[file.Source] = true, true
	}
	byPath, left := map[string]release.File{}, map[string][]release.File{}
	for _, file := range old {
		byPath[file.Path] = file
		if !kept[file.Path] {
			left[file.Source] = append(left[file.Source], file)
		}
	}
	var changes []FileChange
	for _, file := range desired {
		previous, existed := byPath[file.Path]
		if _, hasStep := p.steps[file.Path]; existed && !hasStep && previous.Digest == file.Digest {
			continue
		}
		if earlier := left[file.Source]; !existed && len(earlier) > 0 {
			previous, existed, left[file.Source] = earlier[0], true, earlier[1:]
		}
		changes = append(changes, p.describeWrite(file, previous, existed))
	}
	for _, files := range left {
		for _, file := range files {
			// The file stays if another application has its path, or this one has it in another digest directory.
			if _, isRetained := p.desired[file.Path]; !isRetained &&
				(file.Role != release.RoleContent || !keptSources[file.Source]) {
				changes = append(changes, p.describeRemoval(file))
			}
		}
	}
	slices.SortFunc(changes, func(a, b FileChange) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(cmp.Or(a.New, a.Old).Path, cmp.Or(b.New, b.Old).Path))
	})
	return changes
}

// listDroppedFiles reports the files that an application stops using and that stay for another application.
func (p *planner) listDroppedFiles(old, desired *release.Application) []SettingChange {
	used := map[string]bool{}
	for _, file := range desired.Files {
		used[file.Source] = true
	}
	var changes []SettingChange
	for _, file := range old.Files {
		if _, isRetained := p.desired[file.Path]; isRetained && !used[file.Source] && file.Role == release.RoleCompanion {
			changes = append(changes, SettingChange{Name: "uses " + file.Source, Old: "true", New: "false"})
		}
	}
	return changes
}

func (p *planner) describeWrite(file, previous release.File, existed bool) FileChange {
	change := FileChange{
		Source: file.Source, Role: file.Role, Action: Add, Cause: p.findCause(file.Path),
		New: newFileVersion(p.desired[file.Path].File),
	}
	if change.Cause == Foreign && file.Role == release.RoleContent && p.steps[file.Path].Op != OpWrite {
		change.Cause = "" // It is content of an earlier release.
	}
	switch {
	case change.Cause == Edited, change.Cause == Foreign, change.Cause == "" && existed && previous.Path == file.Path:
		change.Old = p.getObservedVersion(file.Path)
	case existed && previous.Path != file.Path:
		previous := p.describeRemoval(previous)
		change.Old, change.Cause = previous.Old, cmp.Or(change.Cause, previous.Cause)
	case existed && change.Cause == Interrupted:
		change.Old = p.getObservedVersion(file.Path)
		if change.Old != nil && change.Old.Digest == file.Digest {
			change.Old = newFileVersion(previous)
		}
	}
	if change.Old != nil {
		change.Action = Modify
	}
	return change
}

func (p *planner) describeRemoval(file release.File) FileChange {
	change := FileChange{Source: file.Source, Role: file.Role, Action: Destroy, Old: newFileVersion(file)}
	if p.steps[file.Path].Op == OpRemove {
		change.Cause, change.Old = p.findCause(file.Path), cmp.Or(p.getObservedVersion(file.Path), change.Old)
	}
	return change
}

func newFileVersion(file release.File) *FileVersion {
	return &FileVersion{file.Path, file.Digest, file.Size, file.Private}
}

func (p *planner) getObservedVersion(name string) *FileVersion {
	found := p.observed[name]
	if found == nil {
		return nil
	}
	return &FileVersion{name, found.Digest, found.Size, found.Private}
}

// listSettingChanges compares what the manifest records of an application. If filesChange is true, the files'
// diffs show the details, so only the settings that no file contains are listed.
func listSettingChanges(old, desired *release.Application, filesChange bool) []SettingChange {
	encode := func(application release.Application) []byte {
		application.Address, application.Definition, application.Files = "", "", nil
		data, _ := json.Marshal(application) // The compiler's values all encode.
		return data
	}
	oldData, newData := encode(*old), encode(*desired)
	if bytes.Equal(oldData, newData) {
		return nil
	}
	var before, after map[string]json.RawMessage
	_, _ = json.Unmarshal(oldData, &before), json.Unmarshal(newData, &after)
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(names)
	nested := listNestedChanges(old, desired)
	var changes []SettingChange
	for _, name := range slices.Compact(names) {
		oldText, oldScalar := decodeScalar(before[name])
		newText, newScalar := decodeScalar(after[name])
		switch {
		case bytes.Equal(before[name], after[name]):
		case oldScalar && newScalar:
			changes = append(changes, SettingChange{name, oldText, newText})
		case len(nested[name]) > 0:
			changes = append(changes, nested[name]...)
		case !filesChange:
			changes = append(changes, SettingChange{Name: name})
		}
	}
	return changes
}

func decodeScalar(value json.RawMessage) (text string, isScalar bool) {
	if len(value) == 0 || json.Unmarshal(value, &text) == nil {
		return text, true
	}
	return string(value), value[0] != '{' && value[0] != '['
}
