package schedule

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// Selection selects runs. From is inclusive and To exclusive; either may be zero.
type Selection struct {
	From, To time.Time
	// Failed keeps only the runs that failed, were killed or timed out.
	Failed bool
}

// RerunSource is the coordinator whose runs a rerun selects from.
type RerunSource struct {
	// Instance is deployed. It is nil for a job that Howdah does not manage, which keeps its definition.
	Instance *release.Coordinator
	// JobID, if set, restricts the rerun to one job.
	JobID string
	Zone  calendar.Zone
}

// FindRerunSource resolves selector, which is the address of a coordinator or the id of a coordinator job.
func (s Reconciler) FindRerunSource(
	ctx context.Context, deployed *release.Release, selector string,
) (source RerunSource, err error) {
	l, err := s.readLedgerWithIDs(ctx)
	if err != nil {
		return source, err
	}
	id := selector
	if _, _, _, err := oozie.ParseID(selector); err == nil {
		source.JobID = id
		if e, _ := l.findJob(id); e != nil {
			instances := deployed.Coordinators()
			i := slices.IndexFunc(instances, func(c *release.Coordinator) bool { return c.Identity == e.Identity })
			if i < 0 {
				return source, fmt.Errorf("job %s belongs to %s, which is not deployed; restore its block and apply, "+
					"or use `howdah trash restore`", id, e.Identity)
			}
			source.Instance = instances[i]
		}
	} else {
		source.Instance, err = deployed.FindCoordinator(selector)
		if err != nil {
			return source, fmt.Errorf("in the deployed release, %w", err)
		}
		e := l.findEntry(source.Instance.Identity)
		if e == nil || len(e.Jobs) == 0 {
			return source, fmt.Errorf("%s has no job; `howdah backfill` runs any past time", source.Instance)
		}
		id = e.Jobs[len(e.Jobs)-1].ID
	}
	if source.Instance != nil && source.Instance.Schedule != nil {
		source.Zone = source.Instance.Schedule.Zone
		return source, nil
	}
	live, err := s.getCoordinator(ctx, id)
	if err == nil {
		source.Zone, err = calendar.LoadZone(live.TimeZone)
	}
	return source, err
}

// Rerun is the finished runs of one coordinator that are about to run again.
type Rerun struct {
	// Runs are oldest first, and have the status of their last attempt.
	Runs []Run

	state      *State
	entry      *entry
	definition *jobDefinition
	// outdated are the finished jobs that must get the deployed definition first, and interrupted the open jobs that
	// must be closed first, since a rerun would make them appear to be running their schedule.
	outdated, interrupted []observedJob
}

// PlanRerun selects the latest run of each nominal time, from the coordinator's own jobs and from its backfills.
// If source has an instance, the caller holds the target's lock until StartRerun has returned.
func (s Reconciler) PlanRerun(
	ctx context.Context, source RerunSource, selection Selection, secrets Secrets, now time.Time,
) (*Rerun, error) {
	r := &Rerun{}
	jobs, err := s.inspectRerunSource(ctx, r, source)
	if err != nil {
		return nil, err
	}
	r.Runs, err = s.selectRuns(ctx, r.entry.Timeline.revertPausedClaims(jobs), jobs, source.JobID, selection)
	if err != nil {
		return nil, err
	}
	if source.Instance != nil && len(r.Runs) > 0 {
		r.definition = &jobDefinition{Coordinator: source.Instance}
		r.definition.secrets, err = secrets.resolveDeployed(source.Instance, jobs)
		if err != nil {
			return nil, err
		}
	}
	for _, j := range jobs {
		if i := slices.IndexFunc(r.Runs, func(run Run) bool { return run.JobID == j.ID }); i >= 0 {
			if err := r.addJob(j, r.Runs[i], now); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}

// inspectRerunSource sets the state and the entry of r, and returns the jobs that have runs of source.
func (s Reconciler) inspectRerunSource(ctx context.Context, r *Rerun, source RerunSource) (_ []observedJob, err error) {
	if source.Instance == nil {
		live, err := s.readJob(ctx, source.JobID)
		if err != nil {
			return nil, err
		}
		if name, _ := cluster.RelativizePath(s.Target, live.Path); strings.HasPrefix(name, documentDir+"/") {
			return nil, fmt.Errorf("job %s is no longer in the ledger, so it would run an earlier release; "+
				"`howdah backfill` runs any past time", source.JobID)
		}
		j := &job{Token: source.JobID, ID: source.JobID}
		r.entry = &entry{Timeline: timeline{}.claim(j, time.Time{}, endOfTime, isUnassigned)}
		return []observedJob{{j, live}}, nil
	}
	r.state, err = s.inspectLedger(ctx)
	if err != nil {
		return nil, err
	}
	r.entry = r.state.ledger.findOrAddEntry(source.Instance.Identity)
	return r.state.listObservedJobs(r.entry), nil
}

func (s Reconciler) selectRuns(
	ctx context.Context, l timeline, jobs []observedJob, jobID string, selection Selection,
) (runs []Run, err error) {
	query := oozie.ActionQuery{From: selection.From, Before: selection.To}
	if selection.Failed {
		query.Statuses = failedStatuses
	}
	for _, j := range jobs {
		if jobID == "" || j.ID == jobID {
			own, err := s.listOwnRuns(ctx, l, j, query)
			if err != nil {
				return nil, err
			}
			runs = append(runs, own...)
		}
	}
	slices.SortStableFunc(runs, func(a, b Run) int { return a.Time.Compare(b.Time) })
	if jobID == "" || selection.Failed {
		runs, err = s.dropSupersededRuns(ctx, l, jobs, runs)
	}
	if err != nil || len(runs) == 0 {
		return nil, err
	}
	latest := runs
	if jobID != "" {
		latest, err = s.findLatestRuns(ctx, l, jobs, runs)
	}
	for _, run := range latest {
		if !run.Status.IsFinished() {
			return nil, fmt.Errorf("the run for %s is %s in job %s, and only finished runs can be run again; "+
				"end the range before it", formatTimestamp(run.Time), run.Status, run.JobID)
		}
	}
	return runs, err
}

// addJob records what j needs before its runs, of which first is the oldest, can run again.
func (r *Rerun) addJob(j observedJob, first Run, now time.Time) error {
	if j.Schedule != nil && (j.live.Execution == "NONE" ||
		j.live.Execution == "LAST_ONLY" && j.Schedule.Count(first.Time.Add(time.Minute), now) > 0) {
		return fmt.Errorf("Oozie would skip the run for %s, because job %s has the execution %s; "+ //nolint:staticcheck // a name
			"`howdah backfill` runs any past time", formatTimestamp(first.Time), j.ID, j.live.Execution)
	}
	if r.definition == nil {
		return nil
	}
	isOutdated := j.Revision != r.definition.Revision || j.UpdateInProgress || j.live.Concurrency == 0
	if j.isActive() && isOutdated {
		return fmt.Errorf("job %s does not have the deployed definition of %s yet; run `howdah apply` first",
			j.ID, r.definition.Identity)
	}
	for key, value := range r.definition.secrets {
		isOutdated = isOutdated || !j.isActive() && j.live.Conf[key] != value
	}
	if isOutdated {
		if err := checkJobUser(j, r.state.user); err != nil {
			return fmt.Errorf("job %s belongs to %s, who alone can give it the deployed definition; "+
				"`howdah backfill` runs any past time", j.ID, j.live.User)
		}
		r.outdated = append(r.outdated, j)
	}
	if j.Phase != phaseClosed && !j.isActive() && j.live.isInterrupted() &&
		(len(j.live.unstarted) > 0 || j.live.NextMaterialized.Before(j.live.End.Time)) {
		r.interrupted = append(r.interrupted, j)
	}
	return nil
}

// StartRerun runs the runs of r again with the deployed definition, and returns them for WaitForRuns.
func (s Reconciler) StartRerun(ctx context.Context, r *Rerun, deleteOutput bool, now time.Time) ([]RunSet, error) {
	if len(r.outdated) > 0 {
		if err := s.readDefinition(ctx, r.definition, nil); err != nil {
			return nil, err
		}
	}
	if deleteOutput {
		if err := s.checkOutputsUnchanged(ctx, r); err != nil {
			return nil, err
		}
	}
	if len(r.outdated)+len(r.interrupted) > 0 {
		if err := s.prepareJobsForRerun(ctx, r, now); err != nil {
			return nil, r.definition.redactError(err)
		}
	}
	var sets []RunSet
	for _, run := range r.Runs {
		i := slices.IndexFunc(sets, func(set RunSet) bool { return set.JobID == run.JobID })
		if i < 0 {
			i, sets = len(sets), append(sets, RunSet{JobID: run.JobID, From: run.Time})
		}
		sets[i].To, sets[i].Count = run.Time.Add(time.Minute), sets[i].Count+1
		sets[i].Numbers = append(sets[i].Numbers, run.Number)
	}
	options := oozie.RerunOptions{Refresh: true, DeleteOutput: deleteOutput}
	return sets, runParallel(sets, func(set RunSet) error {
		if err := s.rerunActions(ctx, set.JobID, set.Numbers, options); err != nil {
			return err
		}
		return s.waitForRerun(ctx, set, r.Runs)
	})
}

func (s Reconciler) prepareJobsForRerun(ctx context.Context, r *Rerun, now time.Time) error {
	writer, err := s.newFencedRecorder(ctx, r.state)
	if err != nil {
		return err
	}
	for _, j := range r.outdated {
		changedBefore, err := s.computeOutputsChangedBefore(ctx, r.definition, j)
		if err == nil {
			// Without a revision, the job is updated again if this is interrupted.
			err = writer.record(ctx, func() { j.Revision, j.OutputsChangedBefore = "", changedBefore })
		}
		if err == nil {
			err = s.updateJob(ctx, r.definition, j, j.Token, s.sendUpdate)
		}
		if err != nil {
			return fmt.Errorf("cannot give job %s the deployed definition: %w", j.ID, err)
		}
		live, err := s.getCoordinator(ctx, j.ID)
		if err != nil {
			return err
		}
		j.Concurrency, j.Rewritten = live.Concurrency, findDifferentProperties(r.definition.Coordinator, live.Conf)
	}
	return writer.record(ctx, func() {
		for _, j := range r.outdated {
			j.Revision, j.ReachableFiles, j.Unpinned = r.definition.Revision, r.definition.ReachableFiles,
				r.definition.Unpinned
			j.UpdateInProgress, j.Renewing = false, nil
		}
		for _, j := range r.interrupted {
			r.entry.closeJob(j, j.computeCutover(now, nil), now, nil)
		}
	})
}

// waitForRerun waits until each run of set differs from its last attempt, since a busy server reruns them later.
func (s Reconciler) waitForRerun(ctx context.Context, set RunSet, attempts []Run) error {
	lastAttempts := map[int]Run{}
	for _, run := range attempts {
		if run.JobID == set.JobID {
			lastAttempts[run.Number] = run
		}
	}
	return waitUntilZero(ctx, "job "+set.JobID+" to rerun its runs", func() (count int, err error) {
		actions, err := s.listRuns(ctx, set.JobID, oozie.ActionQuery{From: set.From, Before: set.To})
		for _, action := range actions {
			if last, found := lastAttempts[action.Number]; found && action.Status == last.Status &&
				action.WorkflowID == last.WorkflowID && action.Changed.Equal(last.changed) {
				count++
			}
		}
		return count, err
	})
}

// CheckNoUnfinishedRun returns an error if a job of instance other than the one with jobID has an unfinished run for
// nominalTime, since a rerun would write the same output.
func (s Reconciler) CheckNoUnfinishedRun(
	ctx context.Context, instance release.Identity, jobID string, nominalTime time.Time,
) error {
	state, err := s.inspectLedger(ctx)
	if err != nil {
		return err
	}
	e := state.ledger.findOrAddEntry(instance)
	var reference *calendar.Schedule
	if _, j := state.ledger.findJob(jobID); j != nil {
		reference = j.Schedule
	}
	others := slices.DeleteFunc(state.listObservedJobs(e), func(j observedJob) bool { return j.ID == jobID })
	runs, err := s.listLatestRuns(ctx, e.Timeline, others, reference, nominalTime, nominalTime.Add(time.Minute))
	if len(runs) > 0 && !runs[0].Status.IsFinished() {
		return fmt.Errorf("the run for %s is %s in job %s; wait for it, or cancel it with `howdah job kill %[3]s@%d`",
			formatTimestamp(nominalTime), runs[0].Status, runs[0].JobID, runs[0].Number)
	}
	return err
}
