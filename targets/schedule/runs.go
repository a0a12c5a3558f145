package schedule

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// Run is one action of a coordinator job.
type Run struct {
	JobID      string       `json:"job_id"`
	Number     int          `json:"number"`
	Time       time.Time    `json:"nominal_time"`
	Status     oozie.Status `json:"status"`
	WorkflowID string       `json:"workflow_id,omitempty"`
	Error      string       `json:"error,omitempty"`
	// Missing is what a waiting run needs.
	Missing []MissingInput `json:"missing,omitempty"`

	// ParentID is the coordinator action or workflow that started the job of a workflow's History.
	ParentID string `json:"-"`

	changed time.Time
	// period is set by listLatestRuns; see findPeriod.
	period time.Time
}

// MissingInput is an input, with those of its paths that do not exist.
type MissingInput struct {
	Name  string   `json:"name,omitempty"`
	Paths []string `json:"paths"`
}

func newRun(id string, action oozie.CoordinatorAction, redactor *jobconf.Redactor) Run {
	return Run{
		JobID: id, Number: action.Number, Time: action.Nominal.Time, Status: action.Status, WorkflowID: action.WorkflowID,
		Error: redactor.Redact(action.ErrorMessage), changed: action.Changed.Time,
	}
}

// HasFailed reports whether the run failed, was killed or timed out.
func (r Run) HasFailed() bool { return slices.Contains(failedStatuses, r.Status) }

// listOwnRuns returns the runs of j that match query. It omits those that were waiting when j was killed and now belong
// to a successor.
func (s Reconciler) listOwnRuns(ctx context.Context, l timeline, j observedJob, query oozie.ActionQuery) ([]Run, error) {
	if j.live == nil || j.isAwaitingKickOff() {
		return nil, nil
	}
	if j.Phase == phaseClosed && j.Schedule != nil && (query.Before.IsZero() || j.Schedule.End.Before(query.Before)) {
		query.Before = j.Schedule.End
	}
	actions, err := s.listRuns(ctx, j.ID, query)
	if err != nil {
		return nil, fmt.Errorf("cannot read the runs of %s: %w", j.ID, err)
	}
	var runs []Run
	redactor := newRedactor(j.live.Conf, nil)
	for _, action := range actions {
		if action.Status == oozie.Killed && action.WorkflowID == "" {
			state := l.listIntervals(action.Nominal.Time, action.Nominal.Add(time.Minute))
			if len(state) == 0 || state[0].State == stateRequeued ||
				!j.isBackfill() && state[0].Job != "" && state[0].Job != j.Token {
				continue
			}
		}
		runs = append(runs, newRun(j.ID, action, redactor))
	}
	return runs, nil
}

// findPeriod returns the time of reference that stands for the same period as the job's time t. So a run has the same
// period before and after a change of timing. reference may be nil.
func (j *job) findPeriod(reference *calendar.Schedule, t time.Time) time.Time {
	if reference == nil || j.Schedule == nil {
		return t
	}
	return reference.FindCounterpart(*j.Schedule, t)
}

// listLatestRuns returns, oldest first, the latest run that jobs have for each period of reference in [from, to).
// A run that is unfinished is later than one that has finished.
func (s Reconciler) listLatestRuns(
	ctx context.Context, l timeline, jobs []observedJob, reference *calendar.Schedule, from, to time.Time,
) ([]Run, error) {
	latest := map[int64]Run{}
	for _, j := range jobs {
		query := oozie.ActionQuery{From: from, Before: to}
		if j.Schedule != nil {
			// The job's adjacent times may belong to the first and the last period.
			if previous, found := j.Schedule.Last(time.Time{}, from); found {
				query.From = previous
			}
			if next, found := j.Schedule.Next(to); found {
				query.Before = next.Add(time.Minute)
			}
		}
		runs, err := s.listOwnRuns(ctx, l, j, query)
		if err != nil {
			return nil, err
		}
		for _, run := range runs {
			run.period = j.findPeriod(reference, run.Time)
			if run.period.Before(from) || !run.period.Before(to) {
				continue
			}
			other, found := latest[run.period.Unix()]
			if !found || other.Status.IsFinished() && (!run.Status.IsFinished() || !run.changed.Before(other.changed)) {
				latest[run.period.Unix()] = run
			}
		}
	}
	return slices.SortedFunc(maps.Values(latest), comparePeriods), nil
}

func comparePeriods(a, b Run) int { return a.period.Compare(b.period) }

// findLatestRuns returns, for each of runs, the latest run that one of jobs has for its period. That may be itself.
func (s Reconciler) findLatestRuns(ctx context.Context, l timeline, jobs []observedJob, runs []Run) ([]Run, error) {
	runs = slices.Clone(runs)
	if len(runs) == 0 || len(jobs) < 2 {
		return runs, nil
	}
	reference := jobs[len(jobs)-1].Schedule
	for _, j := range jobs {
		for i, run := range runs {
			if run.JobID == j.ID {
				runs[i].period = j.findPeriod(reference, run.Time)
			}
		}
	}
	latest, err := s.listLatestRuns(ctx, l, jobs, reference, slices.MinFunc(runs, comparePeriods).period,
		slices.MaxFunc(runs, comparePeriods).period.Add(time.Minute))
	for i, run := range runs {
		if k, found := slices.BinarySearchFunc(latest, run, comparePeriods); found && latest[k].JobID != run.JobID {
			runs[i] = latest[k]
		}
	}
	return runs, err
}

// dropSupersededRuns returns those of runs whose period has no later run in another of jobs.
func (s Reconciler) dropSupersededRuns(
	ctx context.Context, l timeline, jobs []observedJob, runs []Run,
) (remaining []Run, err error) {
	latest, err := s.findLatestRuns(ctx, l, jobs, runs)
	for i, run := range runs {
		if latest[i].JobID == run.JobID {
			remaining = append(remaining, run)
		}
	}
	return remaining, err
}

// RunSet is the runs of a job that a command has started.
type RunSet struct {
	JobID string
	// From and To bound their times, and Count is their number.
	From, To time.Time
	Count    int
	// Numbers is sorted, and nil if the set has all runs between the bounds.
	Numbers []int
}

// WaitForRuns waits until the runs of sets have finished, or their jobs have, and returns them, oldest first. Some
// are missing if a job was killed. It calls onFinish once for each run.
func (s Reconciler) WaitForRuns(ctx context.Context, sets []RunSet, onFinish func(Run)) (finished []Run, err error) {
	poller := cluster.Poller{
		InitialInterval: 250 * time.Millisecond, Multiplier: 1.5, MaxInterval: 10 * time.Second, Timeout: cluster.NoTimeout,
	}
	isReported := map[string]map[int]bool{}
	sets = slices.Clone(sets)
	err = poller.WaitUntil(ctx, func() (bool, error) {
		var unfinished []RunSet
		for _, set := range sets {
			query := oozie.ActionQuery{From: set.From, Before: set.To, Limit: oozie.AllActions}
			c, err := s.Oozie.GetCoordinator(ctx, set.JobID, query)
			if err != nil {
				return false, err
			}
			if isReported[set.JobID] == nil {
				isReported[set.JobID] = map[int]bool{}
			}
			isPrefix, isRunning := true, false
			for _, action := range c.Actions {
				_, isListed := slices.BinarySearch(set.Numbers, action.Number)
				switch {
				case set.Numbers != nil && !isListed, isReported[set.JobID][action.Number]:
				case !action.Status.IsFinished():
					isPrefix, isRunning = false, true
				default:
					run := newRun(set.JobID, action, newRedactor(c.Conf, nil))
					isReported[set.JobID][action.Number], finished = true, append(finished, run)
					onFinish(run)
					poller.RecordProgress()
				}
				if isPrefix {
					set.From = action.Nominal.Add(time.Minute) // Later requests omit the runs that are reported.
				}
			}
			if len(isReported[set.JobID]) < set.Count && (isRunning || !c.Status.IsFinished()) {
				unfinished = append(unfinished, set)
			}
		}
		sets = unfinished
		return len(sets) == 0, nil
	})
	slices.SortFunc(finished, func(a, b Run) int { return cmp.Or(a.Time.Compare(b.Time), a.Number-b.Number) })
	return finished, err
}
