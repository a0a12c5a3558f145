package deploy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

// pathChanges are the workflows that coordinators may start by path, and whose files a plan changes.
type pathChanges struct {
	// changed includes removed, whose definition the plan removes.
	changed, removed []*release.Application
	// rewritten are pinned workflows whose own definition the plan changes or removes. Only a job that was submitted in
	// the classic layout reads that file.
	rewritten []*release.Application
}

func findPathChanges(plan *Plan, deployed *release.Release) (changes pathChanges) {
	operations := map[string]Op{}
	for _, step := range plan.Steps {
		if step.Observed != nil {
			operations[step.Path] = step.Op
		}
	}
	changes.changed = listAffectedWorkflows(plan, deployed)
	for _, application := range deployed.Applications {
		operation := operations[application.Definition]
		if application.Kind.IsScheduled() || operation != OpWrite && operation != OpRemove {
			continue
		}
		if application.Layout != release.Classic {
			changes.rewritten = append(changes.rewritten, application)
			continue
		}
		changes.changed = append(changes.changed, application)
		if operation == OpRemove {
			changes.removed = append(changes.removed, application)
		}
	}
	return changes
}

// listJobsWithDueRuns lists the root's coordinator jobs that have a run which is due, has not started, and would
// start a removed workflow, or a changed one with the params of an earlier release. The job of a removed schedule
// keeps such runs, while any other job of the ledger has them renewed.
func (a *applier) listJobsWithDueRuns(ctx context.Context, changes pathChanges) ([]string, error) {
	if len(changes.changed)+len(changes.rewritten) == 0 || a.Oozie == nil {
		return nil, nil
	}
	managed, err := a.Schedule().ListJobContinuity(ctx, a.plan.Jobs, a.plan.Release)
	if err != nil {
		return nil, err
	}
	hasEndingJob := slices.ContainsFunc(slices.Collect(maps.Values(managed)), func(job schedule.JobContinuity) bool {
		return !job.IsContinued && (job.IsUnpinned || len(changes.changed) > 0)
	})
	if len(changes.removed) == 0 && !hasEndingJob {
		return nil, nil
	}
	jobs, err := a.Oozie.ListCoordinators(ctx, oozie.Filter{Statuses: oozie.CoordinatorJob.UnfinishedStatuses()})
	if err != nil {
		return nil, err
	}
	jobs = slices.DeleteFunc(jobs, func(job oozie.Coordinator) bool {
		_, isUnderRoot := cluster.RelativizePath(a.Target, job.Path)
		continuity, isManaged := managed[job.ID]
		return continuity.IsContinued || !isManaged && (!isUnderRoot || len(changes.removed) == 0)
	})
	removedPaths, changedPaths := a.collectJobPaths(changes.removed), a.collectJobPaths(changes.changed)
	for _, workflow := range changes.rewritten {
		changedPaths[workflow.Dir()], changedPaths[workflow.Definition] = true, true
	}
	var mu sync.Mutex
	var found []string
	err = runParallel(ctx, jobs, func(ctx context.Context, job oozie.Coordinator) error {
		document, err := a.Oozie.GetDefinition(ctx, job.ID)
		if err != nil {
			return err
		}
		coordinator, err := definition.ParseAs[*definition.Coordinator]([]byte(document))
		if err != nil {
			return fmt.Errorf("cannot parse the definition of job %s: %w", job.ID, err)
		}
		paths := removedPaths
		if _, isManaged := managed[job.ID]; isManaged {
			paths = changedPaths
		}
		if !a.refersToAny(coordinator, paths) {
			return nil
		}
		isDue, err := a.hasDueRun(ctx, job.ID)
		mu.Lock()
		defer mu.Unlock()
		if isDue {
			found = append(found, fmt.Sprintf("%s (%s, with a run that is due)", job.ID, job.Name))
		}
		return err
	})
	slices.Sort(found)
	return found, err
}

// refersToAny reports whether a value in coordinator is one of paths under the root. It considers all values,
// since the app-path may be a parameter, and only their suffixes, since the file system may be one too.
func (a *applier) refersToAny(coordinator *definition.Coordinator, paths map[string]bool) bool {
	_, _, root := release.SplitURI(a.Target.Root)
	for value := range coordinator.Element().Texts() {
		if _, relative, found := strings.Cut(value, strings.TrimSuffix(root, "/")+"/"); found && paths[relative] {
			return true
		}
	}
	return false
}

// switchDuration is the time within which a run may become due between the check and the end of its job.
const switchDuration = time.Minute

func (a *applier) hasDueRun(ctx context.Context, id string) (bool, error) {
	now := a.Now().Add(switchDuration)
	job, err := a.Oozie.GetCoordinator(ctx, id, oozie.ActionQuery{
		Limit: 1, Statuses: []oozie.Status{oozie.Waiting, oozie.Ready, oozie.Submitted},
	})
	if err != nil {
		return false, err
	}
	if len(job.Actions) > 0 && !job.Actions[0].Nominal.After(now) {
		return true, nil
	}
	next := job.NextMaterialized.Time
	if next.IsZero() {
		next = job.Start.Time
	}
	return next.Before(now) && next.Before(job.End.Time) && (job.Pause.IsZero() || next.Before(job.Pause.Time)), nil
}
