package schedule

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"

	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// Status is the current state of one deployed application, or of one member of a bundle.
type Status struct {
	// Address is empty for a member that is kept outside the project.
	Address release.Address `json:"address,omitempty"`
	Bundle  release.Address `json:"bundle,omitempty"`
	// Job is the name of the application, or of the member.
	Job string `json:"job"`
	// ID and State are those of the current coordinator job, or of the latest workflow job.
	ID    string       `json:"id,omitempty"`
	State oozie.Status `json:"state,omitempty"`
	// BundleID is the bundle job that the coordinator belongs to.
	BundleID string        `json:"bundle_id,omitempty"`
	Zone     calendar.Zone `json:"timezone"`
	Last     *Run          `json:"last_run,omitempty"`
	Next     time.Time     `json:"next_run,omitzero"`
	// Failures are among the latest runs, newest first. Waiting runs are due, oldest first.
	Failures  []Run    `json:"recent_failures,omitempty"`
	Waiting   []Run    `json:"waiting,omitempty"`
	Backfills []string `json:"backfills,omitempty"`
	// Held is true if the job's concurrency is 0, as it is during an apply and after an interrupted one.
	Held bool `json:"held,omitempty"`
	// NeedsApply is true if the schedule has times that no job will run until the next apply.
	NeedsApply bool `json:"needs_apply,omitempty"`
}

// StateHeld is the State of a job whose concurrency is 0. Oozie reports it as running.
const StateHeld oozie.Status = "HELD"

// recentRunLimit is the number of latest runs to search for failures, and waitingRunLimit that of waiting runs to
// explain.
const recentRunLimit, waitingRunLimit = 20, 3

// History returns the latest jobs of a design or workflow, newest first.
type History func(ctx context.Context, address release.Address, limit int) ([]Run, error)

// ListStatuses reports on the selected applications of a deployed release.
func (s Reconciler) ListStatuses(
	ctx context.Context, deployed *release.Release, selected func(release.Address) bool, history History, now time.Time,
) ([]*Status, error) {
	state, err := s.inspectLedger(ctx)
	if err != nil {
		return nil, err
	}
	var statuses []*Status
	var queries []func() error
	for _, application := range deployed.Applications {
		if application.Job == nil {
			if status := (&Status{Address: application.Address,
				Job: string(application.Address)}); selected(application.Address) {
				statuses = append(statuses, status)
				queries = append(queries, func() error { return s.fillWorkflowStatus(ctx, status, state, history) })
			}
			continue
		}
		if application.Kind == release.KindBundle && selected(application.Address) {
			status := &Status{Address: application.Address, Job: string(application.Address)}
			statuses = append(statuses, status)
			queries = append(queries, func() error { return s.fillBundleStatus(ctx, status, state) })
		}
		for _, instance := range application.Job.Coordinators {
			if status := (&Status{Address: instance.Address, Bundle: instance.Bundle,
				Job: instance.String()}); selected(instance.Address) || selected(instance.Bundle) {
				statuses = append(statuses, status)
				queries = append(queries, func() error {
					return s.fillCoordinatorStatus(ctx, status, state, &instance, now)
				})
			}
		}
	}
	if state.unreachable != "" {
		return statuses, nil
	}
	return statuses, runParallel(queries, func(query func() error) error { return query() })
}

func (s Reconciler) fillWorkflowStatus(ctx context.Context, status *Status, state *State, history History) error {
	runs, err := history(ctx, status.Address, recentRunLimit)
	if err != nil {
		return err
	}
	for i, run := range runs {
		if i == 0 {
			status.ID, status.State, status.Last = run.JobID, run.Status, &run
		}
		if !run.HasFailed() {
			continue
		}
		isSuperseded, err := s.isSuperseded(ctx, state, run)
		if err != nil {
			return err
		}
		if !isSuperseded {
			status.Failures = append(status.Failures, run)
		}
	}
	return nil
}

// isSuperseded reports whether a coordinator of the ledger started the workflow job, and has run its period again.
func (s Reconciler) isSuperseded(ctx context.Context, state *State, workflow Run) (bool, error) {
	jobID, _, isScheduled := strings.Cut(workflow.ParentID, "@")
	e, _ := state.ledger.findJob(jobID)
	if !isScheduled || e == nil {
		return false, nil
	}
	action, err := s.Oozie.GetCoordinatorAction(ctx, workflow.ParentID)
	if cluster.IsJobNotFound(err) {
		return false, nil
	}
	if err != nil || action.WorkflowID != workflow.JobID {
		return err == nil, err
	}
	remaining, err := s.dropSupersededRuns(ctx, e.Timeline, state.listObservedJobs(e),
		[]Run{{JobID: jobID, Time: action.Nominal.Time}})
	return len(remaining) == 0, err
}

// fillBundleStatus finds the latest bundle job that has a member of the bundle.
func (s Reconciler) fillBundleStatus(ctx context.Context, status *Status, state *State) error {
	for _, e := range state.ledger.Entries {
		jobs := slices.DeleteFunc(state.listObservedJobs(e), func(j observedJob) bool {
			return j.live != nil && j.live.BundleID == ""
		})
		if e.Identity.Bundle == status.Address && !e.Removed && len(jobs) > 0 {
			if j := jobs[len(jobs)-1]; j.live != nil &&
				(status.ID == "" || j.isActive() && j.Schedule != nil && j.Phase == phaseOpen) {
				status.ID = j.live.BundleID
			}
		}
	}
	if status.ID == "" {
		return nil
	}
	b, err := s.Oozie.GetBundle(ctx, status.ID)
	if err == nil {
		status.State = b.Status
	}
	return err
}

func (s Reconciler) fillCoordinatorStatus(
	ctx context.Context, status *Status, state *State, instance *release.Coordinator, now time.Time,
) error {
	e := state.ledger.findEntry(instance.Identity)
	if e == nil {
		return nil
	}
	jobs := slices.DeleteFunc(state.listObservedJobs(e), func(j observedJob) bool { return j.live == nil })
	status.describeJobs(jobs, now)
	if instance.Schedule != nil && !instance.Paused && e.hasScheduleHistory() {
		status.NeedsApply = len(computeDue(e.Timeline, *instance.Schedule, ceilToMinute(now)).ranges) > 0
	}
	var recent, failures []Run
	for _, j := range jobs {
		if j.isAwaitingKickOff() || j.live.NextMaterialized.IsZero() {
			continue
		}
		query := oozie.ActionQuery{Limit: recentRunLimit, NewestFirst: true, NotStatuses: unstartedStatuses, Before: now}
		if j.isBackfill() {
			query.NotStatuses, query.Statuses = nil, failedStatuses
		}
		redactor := newRedactor(j.live.Conf, instance.Secrets)
		runs, err := s.listOwnRuns(ctx, e.Timeline, j, query)
		if err == nil && j.isActive() {
			err = s.fillWaitingRuns(ctx, status, j.ID, now, redactor)
		}
		if err != nil {
			return err
		}
		for i := range runs {
			runs[i].Error = redactor.Redact(runs[i].Error)
		}
		if j.isBackfill() {
			failures = append(failures, runs...)
		} else {
			recent = append(recent, runs...)
		}
	}
	compareNewestFirst := func(a, b Run) int { return b.Time.Compare(a.Time) }
	slices.SortFunc(recent, compareNewestFirst)
	for i, run := range recent[:min(recentRunLimit, len(recent))] {
		if i == 0 {
			status.Last = &run
		}
		if run.HasFailed() {
			failures = append(failures, run)
		}
	}
	slices.SortFunc(failures, compareNewestFirst)
	var err error
	status.Failures, err = s.dropSupersededRuns(ctx, e.Timeline, jobs, failures)
	return err
}

// describeJobs sets the fields that depend on the jobs and not on their runs.
func (status *Status) describeJobs(jobs []observedJob, now time.Time) {
	hasOpenJob := slices.ContainsFunc(jobs, func(j observedJob) bool { return j.Phase != phaseClosed })
	for _, j := range jobs {
		if j.isRunningBackfill() {
			status.Backfills = append(status.Backfills, j.ID)
		}
		status.Held = status.Held || j.isHeld()
		if j.isBackfill() || hasOpenJob && j.Phase == phaseClosed {
			continue
		}
		status.ID, status.State, status.BundleID = j.ID, j.live.Status, j.live.BundleID
		if j.isPausedOrSuspended(now) && !j.live.Status.IsSuspended() {
			status.State = oozie.Paused // Oozie reports this only after the pause time.
		}
		if j.isHeld() {
			status.State = StateHeld
		}
		if j.Schedule != nil {
			status.Zone = j.Schedule.Zone
		}
		if status.Next.IsZero() && j.isActive() && !j.isPausedOrSuspended(now) && !j.isHeld() &&
			(j.Phase != phaseClosed || j.Schedule == nil) {
			status.Next = j.getNextRunTime(now)
		}
	}
}

func (j observedJob) getNextRunTime(now time.Time) time.Time {
	if j.Schedule == nil {
		return j.live.NextMaterialized.Time
	}
	times := *j.Schedule
	if !j.isAwaitingKickOff() {
		times.End = j.live.End.Time
	}
	next, _ := times.Next(now)
	return next
}

func (s Reconciler) fillWaitingRuns(
	ctx context.Context, status *Status, id string, now time.Time, redactor *jobconf.Redactor,
) error {
	actions, err := s.listRuns(ctx, id, oozie.ActionQuery{
		Limit: waitingRunLimit, Statuses: []oozie.Status{oozie.Waiting}, Before: now,
	})
	if err != nil {
		return err
	}
	for _, action := range actions {
		run := newRun(id, action, redactor)
		run.Missing, err = s.listMissingInputs(ctx, id, action)
		if err != nil {
			return err
		}
		for _, input := range run.Missing {
			for i, uri := range input.Paths {
				input.Paths[i] = redactor.Redact(uri)
			}
		}
		status.Waiting = append(status.Waiting, run)
	}
	return nil
}

func (s Reconciler) listMissingInputs(
	ctx context.Context, id string, action oozie.CoordinatorAction,
) (missing []MissingInput, err error) {
	// Only Oozie 5 reports the inputs' names. Oozie 4 separates paths with "#", and unresolved instances with "!!".
	if strings.HasPrefix(s.Target.OozieVersion, "4") {
		if paths := strings.FieldsFunc(strings.ReplaceAll(action.Missing, "!!", "#")+"#"+action.PushMissing,
			func(r rune) bool { return r == '#' }); len(paths) > 0 {
			missing = []MissingInput{{Paths: paths}}
		}
		return missing, nil
	}
	all, err := s.Oozie.GetMissingDependencies(ctx, id, []int{action.Number})
	for _, dependencies := range all {
		for _, input := range dependencies.Inputs {
			if len(input.Missing) > 0 {
				missing = append(missing, MissingInput{input.Name, input.Missing})
			}
		}
	}
	slices.SortFunc(missing, func(a, b MissingInput) int { return strings.Compare(a.Name, b.Name) })
	return missing, err
}
