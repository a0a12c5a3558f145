package deploy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/schedule"
	"github.com/howdah-hcl/howdah/targets/store"
)

// ErrStale means that the target has changed since a plan was made.
var ErrStale = errors.New("the plan is stale")

func newStaleError(format string, arguments ...any) error {
	return fmt.Errorf("%w: %s; plan again", ErrStale, fmt.Sprintf(format, arguments...))
}

// applier applies one plan while the lock is held.
type applier struct {
	*Deployer
	*state
	plan *Plan
	// steps are the plan's, except those that an interrupted apply of the same plan has completed.
	steps []*pendingStep
	// next is the manifest that the apply will commit.
	next *Manifest
	// nextProvenance is the provenance that the apply will store.
	nextProvenance provenance
	// packs has an entry for each new pack and each application that has a file in it.
	packs []OwnedFile
}

// pendingStep is a step with its upload.
type pendingStep struct {
	Step
	staged *stagedFile
}

// Apply applies plan and returns the record of the new release, or nil if plan is empty.
// If it returns both a record and an error, the files are deployed and some jobs are not as planned.
func (s *Deployer) Apply(ctx context.Context, plan *Plan, running cluster.RunningJobsPolicy) (record *Record, err error) {
	if plan.Target == nil || plan.Target.Root != s.Target.Root {
		return nil, errors.New("the plan was not made for this target")
	}
	err = s.WithLock(ctx, plan.Operation, func(locked *Deployer) error {
		a := &applier{Deployer: locked, plan: plan}
		if err := a.verifyPlan(ctx); err != nil {
			return err
		}
		if err := a.migrateBackups(ctx); err != nil {
			return err
		}
		if plan.Empty() {
			return errors.Join(a.recordJobProgress(ctx), a.recordUnchangedSource(ctx))
		}
		jobs, err := locked.Schedule().Prepare(ctx, plan.Jobs, schedule.ApplyOptions{
			Secrets: s.Secrets, RunningJobs: running, Progress: func(line string) { s.reportStatus("%s", line) },
		})
		if errors.Is(err, schedule.ErrStale) {
			return newStaleError("a scheduled job has changed")
		} else if err != nil {
			return err
		}
		record, err = a.deployFiles(ctx, jobs, running)
		if err != nil {
			return err
		}
		if err := jobs.Apply(ctx); err != nil {
			return fmt.Errorf("the files of release %d are deployed, but not all of its jobs; "+
				"the next apply finishes them: %w", record.Number, err)
		}
		return a.recordJobProgress(ctx)
	})
	return record, err
}

// recordJobProgress stores what Oozie has reported about the jobs, if no step of the plan does.
func (a *applier) recordJobProgress(ctx context.Context) error {
	if a.plan.Jobs == nil || !a.plan.Jobs.NeedsRecord {
		return nil
	}
	return a.Schedule().RecordProgress(ctx)
}

// verifyPlan rejects a plan that was made on a state other than the current one.
func (a *applier) verifyPlan(ctx context.Context) (err error) {
	plan := a.plan
	if plan.observedUnderLock == a.held {
		a.state, plan.observedUnderLock = plan.observedState, nil
	} else if err := a.reloadState(ctx); err != nil {
		return err
	}
	resuming := a.journal.Plan == plan.fingerprint()
	if a.journal.Plan != plan.Resumes && !resuming {
		return newStaleError("an apply by %s has started since it was made", a.journal.Author)
	}
	if err := a.verifyProvenance(ctx); err != nil {
		return err
	}
	a.next = a.buildNextManifest()
	for _, step := range plan.Steps {
		found := a.observed[step.Path]
		switch {
		case found == nil && step.Observed == nil, found != nil && step.Observed != nil &&
			found.Digest == step.Observed.Digest:
		case resuming && step.Op == OpWrite && found != nil && found.Digest == step.Digest:
			step.Op, step.NeedsBackup = OpKeep, false
		case resuming && step.Op == OpRemove && found == nil:
			step.NeedsBackup = false
		default:
			return newStaleError("%s has changed on the target", step.Path)
		}
		step.Observed = found
		if step.Op == OpKeep || step.Op == OpChmod {
			if found == nil {
				return newStaleError("%s is missing from the target", step.Path)
			}
			a.next.setStamp(step.Path, found.Stamp)
			if step.Private && !found.Private {
				step.Op = OpChmod
			}
		}
		if step.Op != OpKeep {
			a.steps = append(a.steps, &pendingStep{Step: step})
		}
	}
	return nil
}

func (a *applier) reloadState(ctx context.Context) (err error) {
	a.state, err = readState(ctx, a.Store)
	if err != nil {
		return err
	}
	if a.manifest.Number != a.plan.Base {
		return newStaleError("it was made on release %d, and the target is now at release %d", a.plan.Base,
			a.manifest.Number)
	}
	if deployed := a.manifest.Release; deployed.Project != "" && deployed.Project != a.plan.Release.Project &&
		len(deployed.Applications) > 0 {
		return newStaleError("the root now belongs to project %q", deployed.Project)
	}
	known := digestCache{}
	var paths []string
	for _, step := range a.plan.Steps {
		paths = append(paths, step.Path)
		if step.Observed != nil && step.Observed.Stamp != "" {
			known[stampedPath{step.Path, step.Observed.Stamp}] = step.Observed.Digest
		}
	}
	scanner, err := scanFiles(ctx, a.Store, known, paths, nil)
	if err == nil {
		a.observed = scanner.observed
	}
	return err
}

func (a *applier) deployFiles(ctx context.Context, jobs *schedule.Applier, running cluster.RunningJobsPolicy) (*Record, error) {
	// Check before the uploads to fail early, and again after them, since a job may have started.
	if running == cluster.RejectRunning {
		if err := a.checkRunningJobs(ctx, running); err != nil {
			return nil, err
		}
	}
	copies, err := a.stageUploads(ctx)
	if err != nil {
		return nil, err
	}
	restoreConcurrency, err := a.holdJobs(ctx, jobs)
	if err != nil {
		return nil, errors.Join(err, a.Store.RemoveAll(context.WithoutCancel(ctx), store.StagingDir))
	}
	err = a.checkRunningJobs(ctx, running)
	if err == nil {
		err = a.writeJournal(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, restoreConcurrency())
	}
	var record *Record
	err = jobs.EndRemovedSchedules(ctx)
	if err == nil {
		err = a.switchFiles(ctx, copies)
	}
	if err == nil {
		record, err = a.commitRelease(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("the apply is incomplete; the next apply finishes it: %w", err)
	}
	return record, nil
}

// holdJobs has Oozie validate the staged coordinators, and then holds the jobs that must start no run during the switch.
func (a *applier) holdJobs(ctx context.Context, jobs *schedule.Applier) (restoreConcurrency func() error, err error) {
	staged := schedule.StagedFiles{}
	for _, step := range a.steps {
		if step.staged != nil {
			staged[step.Path] = step.staged.name
		}
	}
	if err := jobs.DryRun(ctx, staged); err != nil {
		return nil, err
	}
	return jobs.Hold(ctx)
}

func (a *applier) writeJournal(ctx context.Context) error {
	earlier := a.journal
	j := &journal{
		Version: currentVersion, Base: a.plan.Base, Project: a.plan.Release.Project, Author: a.Author,
		Plan:      a.plan.fingerprint(),
		Addresses: earlier.Addresses, Writes: earlier.Writes, Removals: earlier.Removals, Backups: earlier.Backups,
		Packs: slices.Concat(earlier.Packs, a.packs), RollbackTo: a.plan.RollbackTo,
	}
	for _, change := range a.plan.Changes {
		j.Addresses = append(j.Addresses, change.Address)
	}
	for _, step := range a.steps {
		switch step.Op {
		case OpWrite:
			j.Writes = append(j.Writes, step.OwnedFile)
		case OpRemove:
			j.Removals = append(j.Removals, step.Path)
		}
		if step.NeedsBackup {
			j.Backups = append(j.Backups, step.describeObservedFile())
		}
	}
	j.Addresses = slices.Compact(slices.Sorted(slices.Values(j.Addresses)))
	a.journal = j
	return a.writeDocuments(ctx, storedDocument{provenanceFile, a.nextProvenance, false},
		storedDocument{journalFile, j, false})
}

// describeObservedFile describes the file that s replaces or removes.
func (s Step) describeObservedFile() OwnedFile {
	ownedFile := s.OwnedFile
	ownedFile.Digest, ownedFile.Size, ownedFile.Private = s.Observed.Digest, s.Observed.Size, s.Private ||
		s.Observed.Private
	return ownedFile
}

// switchFiles renames the staged files to their destinations, one batch at a time.
func (a *applier) switchFiles(ctx context.Context, copies []*stagedFile) error {
	dirs := map[string]bool{savedDir: true}
	for _, step := range a.steps {
		if step.Op == OpWrite && step.Observed == nil {
			dirs[path.Dir(step.Path)] = true
		}
	}
	if err := runParallel(ctx, slices.Collect(maps.Keys(dirs)), a.Store.MakeDir); err != nil {
		return err
	}
	if err := runParallel(ctx, copies, func(ctx context.Context, saved *stagedFile) error {
		return a.Store.Rename(ctx, saved.name, saved.destination)
	}); err != nil {
		return err
	}
	progress := a.newProgressTracker("Switching", len(a.steps), 0)
	for _, batch := range splitIntoGroups(a.steps, func(x, y *pendingStep) bool { return x.Batch == y.Batch }) {
		groups := splitIntoGroups(batch, func(x, y *pendingStep) bool {
			return x.Address == y.Address && x.Role != release.RoleContent
		})
		if err := runParallel(ctx, groups, func(ctx context.Context, group []*pendingStep) error {
			// Once an application's first step has run, the others run too, even after an interrupt.
			if err := ctx.Err(); err != nil {
				return err
			}
			for _, step := range group {
				if err := a.runStep(context.WithoutCancel(ctx), step); err != nil {
					return err
				}
				progress.add(1, 0)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	var removed []string
	for _, step := range a.steps {
		if step.Op == OpRemove {
			removed = append(removed, step.Path)
		}
	}
	if err := a.pruneDirs(ctx, removed); err != nil {
		return err
	}
	return a.restrictUnsharedFiles(ctx)
}

// splitIntoGroups splits items between each two adjacent ones for which together is false.
func splitIntoGroups[T any](items []T, together func(a, b T) bool) [][]T {
	var all [][]T
	start := 0
	for i := range items {
		if i+1 == len(items) || !together(items[i], items[i+1]) {
			all, start = append(all, items[start:i+1]), i+1
		}
	}
	return all
}

func (a *applier) runStep(ctx context.Context, step *pendingStep) error {
	if step.Op == OpChmod {
		return a.Store.SetPrivate(ctx, step.Path, step.Private)
	}
	if step.Role == release.RoleContent && step.Observed == nil {
		// No definition refers to new content yet, so neither the lock nor the destination is checked.
		return a.held.store.Rename(ctx, step.staged.name, step.Path)
	}
	if err := a.checkUnmodified(ctx, step.Step); err != nil {
		return err
	}
	switch {
	case step.Op == OpWrite:
		return a.Store.Rename(ctx, step.staged.name, step.Path)
	case step.Observed == nil:
		return nil
	case step.NeedsBackup, !a.needsPermanentCopy(step.Step): // A file that needs a backup was copied during staging.
		return a.Store.Remove(ctx, step.Path)
	}
	if step.Private && !step.Observed.Private {
		if err := a.Store.SetPrivate(ctx, step.Path, true); err != nil {
			return err
		}
	}
	return a.Store.Rename(ctx, step.Path, SavedFile(step.Observed.Digest))
}

// needsPermanentCopy reports whether the file that step replaces or removes has no permanent copy.
func (a *applier) needsPermanentCopy(step Step) bool {
	return step.Observed != nil && (step.NeedsBackup || a.manifest.Packs[step.Observed.Digest] == "")
}

// checkUnmodified detects an edit that was made during the uploads, and so has no backup.
func (a *applier) checkUnmodified(ctx context.Context, step Step) error {
	info, err := a.Store.Stat(ctx, step.Path)
	if store.IgnoreMissing(err) != nil {
		return err
	}
	isUnmodified := (err != nil) == (step.Observed == nil)
	if isUnmodified && step.Observed != nil {
		isUnmodified = info.Stamp == step.Observed.Stamp
		if info.Stamp == "" {
			now, err := hashFile(ctx, a.Store, step.Path)
			if err != nil {
				return err
			}
			isUnmodified = now.Digest == step.Observed.Digest
		}
	}
	if !isUnmodified {
		return newStaleError("%s was changed on the target during the apply", step.Path)
	}
	return nil
}

// pruneDirs removes the parent directories of removed that are now empty, deepest first.
func (s *Deployer) pruneDirs(ctx context.Context, removed []string) error {
	byDepth := map[int][]string{}
	seen := map[string]bool{}
	for _, name := range removed {
		for dir := path.Dir(name); dir != "." && !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			byDepth[strings.Count(dir, "/")] = append(byDepth[strings.Count(dir, "/")], dir)
		}
	}
	for depth := len(byDepth) - 1; depth >= 0; depth-- {
		if err := runParallel(ctx, byDepth[depth], func(ctx context.Context, dir string) error {
			if err := s.Store.Remove(ctx, dir); !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrPermission) {
				return err
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}
