package schedule

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// Oozie applies concurrency and order to each job separately, and one job cannot wait for another. So a successor takes
// over the runs that have not started where it has the same times, and starts only when the others have finished.

// gracePeriod is how long an apply without --wait waits for the number of unfinished runs to decrease, and
// inputGracePeriod the same if one of them waits for an input.
const gracePeriod, inputGracePeriod = time.Minute, 5 * time.Second

// Hold prevents jobs from starting runs until Apply has changed them. It holds those that read a workflow at its own
// path, whose runs would get the new workflow with the old params, and those that get a successor, whose unfinished
// runs it waits for as RunningJobs specifies. Call it before the files are switched.
// If no file is switched, restoreConcurrency undoes it. After a crash, the next plan reports it as drift.
func (a *Applier) Hold(ctx context.Context) (restoreConcurrency func() error, err error) {
	var held []observedJob
	var predecessors []predecessor
	for _, t := range a.tasks {
		for _, j := range a.state.listObservedJobs(t.entry) {
			if !j.isActive() || j.isAwaitingKickOff() || j.live.Status.IsFinished() {
				continue
			}
			isPredecessor := t.Submit && (t.Close || j.Phase == phaseClosed) && a.mustPrecedeSuccessor(j.job)
			if isPredecessor {
				predecessors = append(predecessors, predecessor{t, j.job})
			}
			isCancelled := t.Desired == nil && j.isRunningBackfill()
			if isPredecessor && j.Phase != phaseClosed || j.Unpinned && t.needsUpdate(j) || isCancelled {
				held = append(held, j)
			}
		}
	}
	if err := a.drainPredecessors(ctx, predecessors, a.listBacklog); err != nil {
		return nil, err
	}
	restoreConcurrency = func() error {
		return runParallel(held, func(j observedJob) error {
			return a.setConcurrency(context.WithoutCancel(ctx), j.ID, j.live.Concurrency)
		})
	}
	err = runParallel(held, func(j observedJob) error { return a.setConcurrency(ctx, j.ID, 0) })
	if err == nil {
		err = a.drainPredecessors(ctx, predecessors, a.listRunning)
	}
	if err != nil {
		return nil, errors.Join(err, restoreConcurrency())
	}
	return restoreConcurrency, nil
}

// checkHeldRuns rejects the removal of a schedule whose job an interrupted apply has left held or partly updated, with
// a run that is due. That run has the params of one release, the workflow at its path may be another's, and no
// definition can renew it.
func (a *Applier) checkHeldRuns(ctx context.Context, t *task, j observedJob) (err error) {
	isPartlyUpdated := j.isActive() && j.UpdateInProgress && j.Revision == ""
	if t.Desired != nil || !j.Unpinned || j.isBackfill() || !j.isHeld() && !isPartlyUpdated {
		return nil
	}
	j.live, err = a.readProgress(ctx, j.ID)
	if err != nil {
		return err
	}
	if len(j.Renewing) == 0 && !j.getEarliestPendingTime().Before(j.computeCutover(a.Now().Add(time.Minute), nil)) {
		return nil
	}
	remedy := "apply with the schedule in the source first"
	if !j.live.Status.IsFinished() {
		remedy += fmt.Sprintf(", or cancel it with `howdah job kill %s`", j.ID)
	}
	return fmt.Errorf("an interrupted apply has not finished with job %s, which has runs that have not started; "+
		"to run them, %s", j.ID, remedy)
}

// mustPrecedeSuccessor reports whether j's runs count towards the concurrency of its successor.
// A negative concurrency is unlimited.
func (a *Applier) mustPrecedeSuccessor(j *job) bool {
	return a.RunningJobs != cluster.AllowRunning && !j.isBackfill() && j.Concurrency >= 0
}

// predecessor is an unfinished job of a task that submits another.
type predecessor struct {
	task *task
	*job
}

// unfinishedRun is a run of a predecessor, or all those that it has not materialized.
type unfinishedRun struct {
	description string
	lacksInput  bool
}

// runLister returns some runs of a predecessor.
type runLister func(context.Context, predecessor) ([]unfinishedRun, error)

// drainPredecessors waits until listRuns returns nothing for any of predecessors, or rejects the apply.
func (a *Applier) drainPredecessors(ctx context.Context, predecessors []predecessor, listRuns runLister) error {
	timeout := gracePeriod
	if a.RunningJobs == cluster.WaitForRunning {
		timeout = cluster.NoTimeout
	}
	remaining, err := a.waitForNoRuns(ctx, predecessors, listRuns, timeout)
	if errors.Is(err, cluster.ErrPollTimeout) {
		return fmt.Errorf("no file or job was changed, because a new job would run concurrently with unfinished runs "+
			"of the job that it replaces: %s; --wait waits for them, `howdah job kill ID@NUMBER` cancels one, "+
			"and --allow-running accepts the overlap", cluster.FormatTruncatedList(remaining))
	}
	return err
}

// waitForPredecessors waits until the task's closed jobs have no run that is running or could start. Hold has waited
// for those that existed then, so this waits only after a crash, or for the jobs of earlier ranges.
func (a *Applier) waitForPredecessors(ctx context.Context, t *task) error {
	var predecessors []predecessor
	for _, j := range t.entry.Jobs {
		live, isInspected := a.state.live[j.Token]
		if j.ID != "" && j.Phase == phaseClosed && a.mustPrecedeSuccessor(j) && (!isInspected || live.isActive(j)) {
			predecessors = append(predecessors, predecessor{t, j})
		}
	}
	_, err := a.waitForNoRuns(ctx, predecessors, func(ctx context.Context, p predecessor) ([]unfinishedRun, error) {
		// In this order, so that a run which starts between the two requests is found.
		backlog, err := a.listBacklog(ctx, p)
		running, runningErr := a.listRunning(ctx, p)
		return slices.Concat(running, backlog), errors.Join(err, runningErr)
	}, cluster.NoTimeout)
	return err
}

// waitForNoRuns polls listRuns until it returns nothing. The timeout restarts whenever there are fewer runs.
func (a *Applier) waitForNoRuns(
	ctx context.Context, predecessors []predecessor, listRuns runLister, timeout time.Duration,
) (remaining []string, err error) {
	poller := cluster.Poller{
		InitialInterval: 250 * time.Millisecond, Multiplier: 2, MaxInterval: 10 * time.Second,
	}
	minimum := math.MaxInt
	err = poller.WaitUntil(ctx, func() (bool, error) {
		var mutex sync.Mutex
		remaining, poller.Timeout = nil, timeout
		err := runParallel(predecessors, func(p predecessor) error {
			runs, err := listRuns(ctx, p)
			mutex.Lock()
			defer mutex.Unlock()
			for _, run := range runs {
				remaining = append(remaining, run.description)
				if run.lacksInput && timeout != cluster.NoTimeout {
					poller.Timeout = inputGracePeriod
				}
			}
			if cluster.IsJobNotFound(err) {
				return nil
			}
			return err
		})
		slices.Sort(remaining)
		if len(remaining) > 0 && len(remaining) < minimum {
			minimum = len(remaining)
			poller.RecordProgress()
			a.reportLine("Waiting for " + cluster.FormatTruncatedList(remaining))
		}
		return len(remaining) == 0, err
	})
	return remaining, err
}

// inputCheckDelay is how long after its creation a run may list inputs as missing that Oozie has not checked yet.
const inputCheckDelay = 5 * time.Second

// listBacklog describes the runs that are due, have not started, and would stay with a predecessor. For a job that is
// already closed, it omits those that wait for an input.
func (a *Applier) listBacklog(ctx context.Context, p predecessor) (backlog []unfinishedRun, err error) {
	live, err := a.readProgress(ctx, p.ID)
	j, now := observedJob{p.job, live}, a.Now()
	// A job that is held, suspended or paused by an interrupted apply starts nothing until Apply has changed it.
	if err != nil || !j.isActive() || j.isHeld() || live.Status.IsSuspended() || !live.Pause.IsZero() && !j.isPaused() {
		return nil, err
	}
	cutover, isClosed := live.End.Time, j.Phase == phaseClosed
	if !isClosed {
		cutover = j.computeCutover(now, p.task.getSuccessorSchedule())
	}
	isThrottled := false
	for _, run := range live.unstarted {
		lacksInput := run.Status == oozie.Waiting && run.Missing+run.PushMissing != "" &&
			now.Sub(run.Created.Time) > inputCheckDelay
		isThrottled = isThrottled || lacksInput
		if run.Nominal.Before(cutover) && (!isClosed || !lacksInput) {
			backlog = append(backlog, unfinishedRun{describeRun(p, run), lacksInput})
		}
	}
	if j.Schedule != nil && (!isClosed || !isThrottled) {
		if next, found := j.Schedule.Next(live.NextMaterialized.Time); found && next.Before(cutover) {
			description := fmt.Sprintf("%s (%s, from %s)", p.ID, p.task, formatTimestamp(next))
			backlog = append(backlog, unfinishedRun{description: description})
		}
	}
	return backlog, nil
}

func (a *Applier) listRunning(ctx context.Context, p predecessor) (running []unfinishedRun, err error) {
	runs, err := a.listRuns(ctx, p.ID, oozie.ActionQuery{Statuses: []oozie.Status{oozie.Submitted, oozie.Running}})
	for _, run := range runs {
		running = append(running, unfinishedRun{description: describeRun(p, run)})
	}
	return running, err
}

func describeRun(p predecessor, run oozie.CoordinatorAction) string {
	return fmt.Sprintf("%s@%d (%s, %s, %s)", p.ID, run.Number, p.task, formatTimestamp(run.Nominal.Time),
		strings.ToLower(string(run.Status)))
}
