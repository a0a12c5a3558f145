package deploy

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
)

// indexedFile is a file of a release, with the application that owns it.
type indexedFile struct {
	OwnedFile
	// depth is 1 for an application that starts no other, and otherwise greater than that of each callee.
	depth int
}

// indexFiles assigns each path to the application with the lowest depth that lists it:
// the sub-workflow, not its callers.
func indexFiles(r *release.Release) map[string]indexedFile {
	depths := map[release.Address]int{}
	var depthOf func(*release.Application) int
	depthOf = func(application *release.Application) int {
		if depths[application.Address] == 0 {
			depths[application.Address] = 1
			for _, address := range application.Uses {
				if used := r.Application(address); used != nil {
					depths[application.Address] = max(depths[application.Address], depthOf(used)+1)
				}
			}
		}
		return depths[application.Address]
	}
	files := map[string]indexedFile{}
	for _, application := range r.Applications {
		depth := depthOf(application)
		for _, file := range application.Files {
			entry, seen := files[file.Path]
			private := file.Private
			if seen && file.Role == release.RoleContent { // A shared application must be able to read its own content.
				private = private && entry.Private
			} else if seen {
				private = private || entry.Private
			}
			content := coalesceContent(entry.Content, file.Content)
			if !seen || depth < entry.depth {
				entry = indexedFile{OwnedFile{application.Address, file}, depth}
			}
			entry.Private, entry.Content = private, content
			files[file.Path] = entry
		}
	}
	return files
}

func coalesceContent(first, second release.Content) release.Content {
	if first != nil {
		return first
	}
	return second
}

// planner computes the steps for files. It has no side effects.
type planner struct {
	*state
	desiredState      *desiredState
	desired, deployed map[string]indexedFile
	// written and removed are the intents of unfinished applies.
	written map[string][]OwnedFile
	removed map[string]bool
	steps   map[string]Step
}

// removalBatch is greater than the batch of every write. Callers are removed before their callees.
const removalBatch = 1 << 20

func planFiles(goal *desiredState, current *state) (*Plan, error) {
	if conflicting := goal.listPathConflicts(); len(conflicting) > 0 {
		return nil, fmt.Errorf("%s need different files at one path", cluster.FormatTruncatedList(conflicting))
	}
	p := &planner{
		state: current, desiredState: goal, desired: indexFiles(goal.release),
		deployed: indexFiles(current.manifest.Release),
		written:  map[string][]OwnedFile{}, removed: newSet(current.journal.Removals), steps: map[string]Step{},
	}
	for _, write := range current.journal.Writes {
		p.written[write.Path] = append(p.written[write.Path], write)
	}
	plan := &Plan{
		Version: currentVersion, Operation: goal.operation, Base: current.manifest.Number, Notices: goal.notices,
		Release: goal.release, Resumes: current.journal.Plan,
		Stamps: map[string]string{}, content: map[release.Digest]release.Content{},
	}
	if current.journal.isPending() {
		plan.Notices = append(plan.Notices, Notice{Code: NoticeInterrupted,
			Text: fmt.Sprintf("An apply by %s is still running, or was interrupted. This plan finishes its work.",
				current.journal.Author)})
	}
	if err := p.planDesiredFiles(plan); err != nil {
		return nil, err
	}
	p.planRemovals()
	plan.Changes = p.listChanges()
	for _, change := range plan.Changes {
		p.addKeepSteps(goal.release.Application(change.Address))
	}
	plan.Steps = slices.SortedFunc(maps.Values(p.steps), compareSteps)
	plan.Notices = append(plan.Notices, p.listStrayFileNotices()...)
	return plan, nil
}

func (p *planner) planDesiredFiles(plan *Plan) error {
	done, unpacked := map[string]bool{}, map[release.Digest]bool{}
	for _, application := range p.desiredState.release.Applications {
		if !p.desiredState.selects(application.Address) {
			continue
		}
		for _, listed := range application.Files {
			if done[listed.Path] {
				continue
			}
			done[listed.Path] = true
			file, found := p.desired[listed.Path], p.observed[listed.Path]
			if err := checkFile(file.Path, file.Digest); err != nil {
				return fmt.Errorf("%s: %w", application.Address, err)
			}
			if file.Content != nil {
				plan.content[file.Digest] = file.Content
			}
			if isPackable(file.File) && p.manifest.Packs[file.Digest] == "" && !unpacked[file.Digest] {
				unpacked[file.Digest] = true
				plan.Unpacked = append(plan.Unpacked, file.OwnedFile)
			}
			if found == nil || found.Digest != file.Digest {
				p.addStep(file, OpWrite)
				continue
			}
			if found.Stamp != "" {
				plan.Stamps[file.Path] = found.Stamp
			}
			if p.needsChmod(file, found) {
				p.addStep(file, OpChmod)
			}
		}
	}
	return nil
}

// needsChmod is false for a shared file that an administrator or a umask has made private.
func (p *planner) needsChmod(file indexedFile, found *ObservedFile) bool {
	previous, deployed := p.deployed[file.Path]
	return file.Private != found.Private && (file.Private || previous.Private || !deployed)
}

func (p *planner) addStep(file indexedFile, op Op) {
	step := Step{OwnedFile: file.OwnedFile, Op: op, Observed: p.observed[file.Path], Batch: file.depth}
	step.Content = nil
	if cause := p.findCause(file.Path); op == OpWrite || op == OpRemove {
		step.NeedsBackup = cause == Edited || cause == Foreign
	}
	switch {
	case file.Role == release.RoleContent:
		step.Batch = 0
	case op == OpRemove:
		step.Batch = removalBatch - file.depth
	}
	p.steps[file.Path] = step
}

func (p *planner) planRemovals() {
	for name, file := range p.deployed {
		if _, desired := p.desired[name]; !desired && file.Role != release.RoleContent {
			p.addStep(file, OpRemove)
		}
	}
	for name, writes := range p.written {
		_, desired := p.desired[name]
		_, deployed := p.deployed[name]
		last := writes[len(writes)-1]
		if !desired && !deployed && last.Role != release.RoleContent && p.findCause(name) != Foreign {
			p.addStep(indexedFile{OwnedFile: last}, OpRemove)
		}
	}
}

// findCause returns why the file at name differs from the manifest, or "" if it does not.
func (p *planner) findCause(name string) Cause {
	found := p.observed[name]
	file, deployed := p.deployed[name]
	switch {
	case found == nil && !deployed, found != nil && deployed && found.Digest == file.Digest:
		return ""
	case found == nil && p.removed[name]:
		return Interrupted
	case found == nil:
		return Deleted
	case slices.ContainsFunc(p.written[name], func(write OwnedFile) bool { return write.Digest == found.Digest }):
		return Interrupted
	case deployed:
		return Edited
	default:
		return Foreign
	}
}

// addKeepSteps adds steps that make Apply check that the files which application keeps are unmodified.
func (p *planner) addKeepSteps(application *release.Application) {
	if application == nil {
		return
	}
	for _, file := range application.Files {
		if _, planned := p.steps[file.Path]; !planned {
			p.addStep(p.desired[file.Path], OpKeep)
		}
	}
}

// compareSteps orders the write of a file before that of the definition that refers to it, and its removal after.
func compareSteps(a, b Step) int {
	rank := func(s Step) int {
		i := slices.Index([]release.Role{release.RoleContent, release.RoleCompanion, release.RoleDefinition,
			release.RoleProperties}, s.Role)
		if s.Op == OpRemove {
			return -i
		}
		return i
	}
	return cmp.Or(cmp.Compare(a.Batch, b.Batch), cmp.Compare(a.Address, b.Address), cmp.Compare(rank(a), rank(b)),
		cmp.Compare(a.Path, b.Path))
}

// listStrayFileNotices reports files that Oozie loads because of their location, and that the project does not own.
func (p *planner) listStrayFileNotices() []Notice {
	var notices []Notice
	for _, application := range p.desiredState.release.Applications {
		if !p.desiredState.selects(application.Address) {
			continue
		}
		var strays []string
		lib := path.Join(application.Dir(), "lib")
		for _, dir := range []string{application.Dir(), lib} {
			for _, entry := range p.listed[dir] {
				name := path.Join(dir, entry.Name)
				_, desired := p.desired[name]
				_, planned := p.steps[name]
				if !entry.Dir && !desired && !planned &&
					(dir == lib || entry.Name == application.Kind.DefaultsFileName()) {
					strays = append(strays, name)
				}
			}
		}
		if len(strays) > 0 {
			notices = append(notices, Notice{application.Address, NoticeStrayFile,
				"also gets files that the project did not deploy, because Oozie reads them by their location: " +
					cluster.FormatTruncatedList(strays) + ". Remove them manually if they are stale"})
		}
	}
	return notices
}
