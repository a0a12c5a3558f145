package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/store"
)

// ErrStale means that a job has changed since the plan was made.
var ErrStale = errors.New("a scheduled job has changed since the plan was made; plan again")

// ApplyOptions are the inputs of an apply besides the plan.
type ApplyOptions struct {
	Secrets Secrets
	// RunningJobs applies to the unfinished runs of a job that gets a successor.
	RunningJobs cluster.RunningJobsPolicy
	// Progress, if set, receives a line for each change.
	Progress func(line string)
}

// Applier applies one plan: DryRun, Hold, EndRemovedSchedules, then the switch of the files, then Apply.
// The caller holds the target's lock from Prepare on.
type Applier struct {
	Reconciler
	*recorder
	ApplyOptions
	state *State
	tasks []*task

	progressMutex sync.Mutex
}

// task is a step with its ledger entry.
type task struct {
	*Step
	entry *entry
	// definition is nil for a schedule that ends.
	definition *jobDefinition
	// closed is false while the jobs that Close applies to may still run later times.
	closed bool
	// openRange is set once the job with the future times can be submitted.
	openRange *dueRange
}

func (t *task) String() string { return t.entry.Identity.String() }

// Prepare checks that a plan is not stale and that its sensitive params have values. It changes nothing.
func (s Reconciler) Prepare(ctx context.Context, plan *Plan, options ApplyOptions) (*Applier, error) {
	a := &Applier{Reconciler: s, ApplyOptions: options}
	if plan.Empty() {
		return a, nil
	}
	if reason := s.Unreachable(); reason != "" {
		return nil, fmt.Errorf("the plan changes scheduled jobs, and %s", reason)
	}
	state, err := s.inspectLedger(ctx)
	if err != nil {
		return nil, err
	}
	if state.basis != plan.Basis {
		return nil, ErrStale
	}
	a.state, a.recorder = state, &recorder{files: s.Store, ledger: state.ledger}
	var errs []error
	for _, step := range plan.Steps {
		t, err := a.prepareTask(ctx, step)
		a.tasks, errs = append(a.tasks, t), append(errs, err)
	}
	return a, errors.Join(errs...)
}

func (a *Applier) prepareTask(ctx context.Context, step *Step) (*task, error) {
	if step == nil || step.Entry >= len(a.ledger.Entries) || step.Desired == nil && (step.Entry < 0 || !step.Close) {
		return nil, errors.New("the plan's steps for scheduled jobs are corrupt")
	}
	t := &task{Step: step}
	if step.Entry >= 0 {
		t.entry = a.ledger.Entries[step.Entry]
	} else {
		t.entry = a.ledger.findOrAddEntry(step.Desired.Identity) // A backfill may have added it since the plan.
	}
	if step.Adopt != nil {
		adopted := *step.Adopt
		live, err := a.readJob(ctx, adopted.ID)
		if err != nil {
			return nil, fmt.Errorf("cannot read job %s to adopt it: %w", adopted.ID, err)
		}
		if !live.End.Equal(adopted.DesiredEnd) || isHalted(live.Status) && !step.Close {
			return nil, ErrStale
		}
		a.state.live[adopted.Token] = live
		t.entry.Jobs, t.entry.Adopted = append(t.entry.Jobs, &adopted), append(t.entry.Adopted, step.AdoptID)
		t.entry.Timeline = t.entry.Timeline.adopt(observedJob{&adopted, live})
	}
	for _, j := range a.state.listObservedJobs(t.entry) {
		if err := checkJobUser(j, a.state.user); err != nil && j.isActive() {
			return nil, t.wrapError(err)
		}
		if err := a.checkHeldRuns(ctx, t, j); err != nil {
			return nil, t.wrapError(err)
		}
		// Times may have passed since the plan was made, or a backfill may have run them.
		if j.Phase == phaseOpen && !t.Close && !t.Desired.Paused && t.Desired.Schedule != nil &&
			j.isPausedOrSuspended(a.Now()) && explainNewJobForResume(t.entry.Timeline, j, t.Desired, a.Now()) != "" {
			return nil, ErrStale
		}
	}
	if step.Desired == nil {
		return t, nil
	}
	values, err := a.Secrets.resolve(step.Desired, step.Needs, a.state.listObservedJobs(t.entry))
	t.definition = &jobDefinition{Coordinator: step.Desired, secrets: values}
	return t, err
}

// EndRemovedSchedules ends the jobs of removed schedules that read a workflow at its own path. Call it before the files
// are switched: after a crash, such a job would go on to start a changed or removed workflow.
func (a *Applier) EndRemovedSchedules(ctx context.Context) error {
	return runParallel(a.tasks, func(t *task) error {
		jobs := slices.DeleteFunc(a.state.listObservedJobs(t.entry), func(j observedJob) bool {
			return t.Desired != nil || j.Phase == phaseClosed || !j.Unpinned || !j.isActive() || j.isAwaitingKickOff()
		})
		for _, j := range jobs {
			err := a.record(ctx, func() { j.Phase = phaseClosing })
			if err == nil {
				err = a.closeJob(ctx, t, j)
			}
			if err != nil {
				return t.wrapError(fmt.Errorf("cannot end job %s: %w", j.ID, err))
			}
		}
		return nil
	})
}

// Apply changes the jobs. The release's files must be deployed.
func (a *Applier) Apply(ctx context.Context) error {
	if len(a.tasks) == 0 {
		return nil
	}
	makePrivate := func(t *task) error { return t.wrapError(a.makeDocumentsPrivate(ctx, t)) }
	if err := runParallel(a.tasks, makePrivate); err != nil {
		return err
	}
	var dropped []string
	if err := a.record(ctx, func() { dropped = a.recordIntent() }); err != nil {
		return err
	}
	groups := map[release.Address][]*task{}
	for _, t := range a.tasks {
		groups[t.entry.Identity.Owner()] = append(groups[t.entry.Identity.Owner()], t)
	}
	err := runParallel(slices.Sorted(maps.Keys(groups)), func(owner release.Address) error {
		return a.applyGroup(ctx, groups[owner])
	})
	return errors.Join(err, runParallel(dropped, func(token string) error {
		return a.Store.Remove(ctx, documentPath(token))
	}))
}

func (t *task) wrapError(err error) error {
	if err == nil {
		return nil
	}
	if t.definition != nil {
		err = t.definition.redactError(err)
	}
	return fmt.Errorf("%s: %w", t, err)
}

func (a *Applier) reportProgress(t *task, format string, arguments ...any) {
	a.reportLine(t.String() + ": " + fmt.Sprintf(format, arguments...))
}

func (a *Applier) reportLine(line string) {
	a.progressMutex.Lock()
	defer a.progressMutex.Unlock()
	if a.Progress != nil {
		a.Progress(line)
	}
}

// makeDocumentsPrivate makes the documents of an instance's earlier jobs private once it is no longer shared.
func (a *Applier) makeDocumentsPrivate(ctx context.Context, t *task) error {
	if !t.Settings.Private || t.entry.Settings.Private {
		return nil
	}
	for _, j := range t.entry.Jobs {
		for _, token := range []string{j.Token, cmp.Or(j.Bundle, j.Token)} {
			if err := store.IgnoreMissing(a.Store.SetPrivate(ctx, documentPath(token), true)); err != nil {
				return err
			}
		}
	}
	return nil
}

// recordIntent records every intent in the ledger, and returns the tokens of the jobs that it drops from the ledger.
func (a *Applier) recordIntent() []string {
	for _, t := range a.tasks {
		e := t.entry
		if t.Desired != nil && e.Identity != t.Desired.Identity {
			e.PreviousIdentities = append(slices.DeleteFunc(e.PreviousIdentities,
				func(i release.Identity) bool { return i == e.Identity }), e.Identity)
			e.Identity = t.Desired.Identity
		}
		e.Settings, e.Removed, e.ReplacementPending = t.Settings, t.Desired == nil, t.ReplacementPending
		for _, j := range a.state.listObservedJobs(t.entry) {
			if slices.Contains(t.UnverifiedJobs, j.Token) {
				e.Timeline = e.Timeline.resolveClaims(j.Token, time.Time{}, endOfTime, stateDone)
			}
			if t.Close && j.Phase == phaseOpen {
				j.Phase = phaseClosing
			}
			if t.needsUpdate(j) {
				// Until the update is recorded, the job may have either definition.
				j.Revision, j.Unpinned = "", j.Unpinned || t.Desired.Unpinned
				j.ReachableFiles = slices.Compact(slices.Sorted(slices.Values(append(j.ReachableFiles,
					t.Desired.ReachableFiles...))))
			}
			if j.isActive() && !j.isAwaitingKickOff() {
				// During the update, only Paused distinguishes a user's pause from a temporary one.
				j.Paused, j.UpdateInProgress = j.isPausedOrSuspended(a.Now()) && j.isPaused(), true
			}
		}
	}
	hasClaim := map[string]bool{}
	for _, e := range a.ledger.Entries {
		for _, i := range e.Timeline {
			hasClaim[i.Job] = true
		}
	}
	return a.ledger.dropJobs(func(j *job) bool {
		return a.state.live[j.Token] == nil && j.Phase == phaseClosed && !hasClaim[j.Token]
	})
}

// needsUpdate reports whether j must be updated with the desired definition and properties.
func (t *task) needsUpdate(j observedJob) bool {
	return t.Desired != nil && j.isActive() && (j.Schedule == nil) == (t.Desired.Schedule == nil) &&
		(t.Refresh || j.Revision != t.Desired.Revision)
}

// applyGroup applies the task of a standalone coordinator, or those of the members of one bundle.
func (a *Applier) applyGroup(ctx context.Context, tasks []*task) error {
	old := map[*task][]observedJob{}
	for _, t := range tasks {
		old[t] = slices.DeleteFunc(a.state.listObservedJobs(t.entry), func(j observedJob) bool {
			return !j.isActive() || j.isAwaitingKickOff()
		})
	}
	if err := a.killUnstartedBundles(ctx, tasks); err != nil {
		return err
	}
	changeErr := runParallel(tasks, func(t *task) error {
		if err := a.closeJobs(ctx, t); err != nil {
			return t.wrapError(err)
		}
		for _, j := range old[t] {
			if err := a.reconcileJob(ctx, t, j.job); err != nil {
				return t.wrapError(fmt.Errorf("job %s: %w", j.ID, err))
			}
		}
		return nil
	})
	return errors.Join(changeErr, a.submitSuccessors(ctx, slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool {
		return !t.Submit || !t.closed
	})))
}
