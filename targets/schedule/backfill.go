package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/xmltree"
	"github.com/howdah-hcl/howdah/targets/oozie"

	"github.com/howdah-hcl/howdah/schema/release"
)

// backfillSuffix follows the coordinator's name in that of a backfill.
const backfillSuffix = "-backfill"

// Backfill runs some of a coordinator's times in bounded jobs, in addition to the coordinator's own job.
type Backfill struct {
	Job         string        `json:"job"`
	Name        string        `json:"name"`
	Runs        Span          `json:"runs"`
	Last        time.Time     `json:"last"`
	Zone        calendar.Zone `json:"timezone"`
	Concurrency int           `json:"concurrency"`
	// SucceededCount is the number of Runs whose latest run has succeeded, among those that Oozie has not purged.
	SucceededCount int `json:"already_succeeded"`
	// Excluded are the requested times that are unfinished in another job.
	Excluded []ExcludedTimes `json:"excluded,omitempty"`
	// Warnings describe where the runs may not do what is expected.
	Warnings []string `json:"warnings,omitempty"`

	definition *jobDefinition
	// times ends with the request, which starts at from. In requested, the times to run are requeued.
	times     calendar.Schedule
	from      time.Time
	requested timeline
	due       dueTimes
}

// ExcludedTimes are times that a backfill does not run, because the job with JobID has not finished them.
type ExcludedTimes struct {
	JobID string `json:"job_id"`
	Span
}

// PlanBackfill plans the runs in [from, to) of a deployed coordinator. They may precede its start.
func (s Reconciler) PlanBackfill(
	ctx context.Context, instance *release.Coordinator, from, to time.Time, concurrency int, secrets Secrets,
	now time.Time,
) (*Backfill, error) {
	whole, err := instance.Times()
	switch {
	case err != nil:
		return nil, err
	case s.Unreachable() != "":
		return nil, fmt.Errorf("cannot start a backfill: %s", s.Unreachable())
	case concurrency < 1:
		return nil, fmt.Errorf("a backfill needs a concurrency of 1 or more, not %d", concurrency)
	case from.After(now):
		return nil, fmt.Errorf("a backfill runs past times, and %s is in the future", formatTimestamp(from))
	case to.After(now):
		to = ceilToMinute(now) // Later times belong to the coordinator's own job.
	}
	times := whole.Back(from)
	times.End = to
	if times.Count(from, to) == 0 {
		return nil, fmt.Errorf("%s has no past time from %s until %s",
			instance, formatTimestamp(from), formatTimestamp(to))
	}
	b := &Backfill{
		Job: instance.String(), Name: instance.Name + backfillSuffix, Zone: times.Zone, Concurrency: concurrency,
		definition: &jobDefinition{Coordinator: instance},
		from:       from, requested: timeline{{From: from, To: to, State: stateRequeued, Times: &times}}.skip(endOfTime, nil), times: times,
	}
	if err := s.readDefinition(ctx, b.definition, nil); err != nil {
		return nil, err
	}
	if callsLatest(b.definition.root) {
		b.Warnings = append(b.Warnings, "coord::latest counts back from now, not from each run's nominal time")
	}
	state, err := s.inspectLedger(ctx)
	if err != nil {
		return nil, err
	}
	e := state.ledger.findOrAddEntry(instance.Identity)
	if err := s.excludeUnfinishedTimes(ctx, b, e.Timeline, state.listObservedJobs(e)); err != nil {
		return nil, err
	}
	if count := len(b.due.ranges); count > 1 {
		b.Warnings = append(b.Warnings, fmt.Sprintf("the times that are left out divide it into %d jobs, "+
			"each with that concurrency", count))
	}
	b.definition.secrets, err = secrets.resolveDeployed(instance, state.listObservedJobs(e))
	return b, err
}

// excludeUnfinishedTimes removes from b the times that one of jobs is running or will run, since both would write
// the same output, and sets what describes the remaining ones.
func (s Reconciler) excludeUnfinishedTimes(ctx context.Context, b *Backfill, l timeline, jobs []observedJob) error {
	runs, err := s.listLatestRuns(ctx, l, jobs, &b.times, b.from, b.times.End)
	if err != nil {
		return err
	}
	for _, run := range runs {
		if !run.Status.IsFinished() {
			b.excludeTimes(run.JobID, run.period, run.period.Add(time.Minute))
		}
	}
	for _, j := range jobs {
		if j.Schedule == nil || !j.isActive() || j.isPausedByApply() {
			continue
		}
		unmaterialized := *j.Schedule
		if !j.isAwaitingKickOff() {
			unmaterialized.End = j.live.End.Time
		}
		from, to := maxTime(b.from, j.live.NextMaterialized.Time), minTime(b.times.End, unmaterialized.End)
		if first, found := unmaterialized.Next(from); found {
			b.excludeTimes(cmp.Or(j.ID, j.live.BundleID), first, to)
		}
	}
	b.due = computeDue(b.requested, b.times, time.Time{})
	b.Runs, b.SucceededCount = b.due.countBefore(b.times.End), 0
	if b.Runs.Count == 0 {
		return fmt.Errorf("every requested time is left out, because it is unfinished in job %s; wait for that, "+
			"or cancel a run with `howdah job kill %[1]s@NUMBER`", b.Excluded[0].JobID)
	}
	last := b.due.ranges[len(b.due.ranges)-1]
	b.Last, _ = last.times.Last(last.first, b.times.End)
	for _, run := range runs {
		if run.Status == oozie.Succeeded && slices.ContainsFunc(b.due.ranges, func(r dueRange) bool {
			return r.times.Count(maxTime(r.first, run.period), run.period.Add(time.Minute)) > 0
		}) {
			b.SucceededCount++
		}
	}
	return nil
}

// excludeTimes removes the times in [from, to) from b, because the job with jobID has them.
func (b *Backfill) excludeTimes(jobID string, from, to time.Time) {
	var removed Span
	b.requested = b.requested.update(from, to, func(i *interval) {
		if span := newSpan(&b.times, i.From, i.To); i.State == stateRequeued && span.Count > 0 {
			i.State, removed = stateSkipped, removed.add(span)
		}
	})
	i := slices.IndexFunc(b.Excluded, func(times ExcludedTimes) bool { return times.JobID == jobID })
	switch {
	case removed.Count == 0:
	case i < 0:
		b.Excluded = append(b.Excluded, ExcludedTimes{jobID, removed})
	default:
		b.Excluded[i].Span = b.Excluded[i].add(removed)
	}
}

// isPausedByApply reports whether j has paused = true. A backfill may run its times, since apply then resumes the
// schedule with a new job.
func (j observedJob) isPausedByApply() bool { return j.Phase == phaseOpen && j.Paused && j.isPaused() }

// StartBackfill submits a backfill, and returns the runs of each job that it has started. It leaves out the times
// that have become unfinished since PlanBackfill. The caller holds the target's lock.
func (s Reconciler) StartBackfill(ctx context.Context, b *Backfill) (sets []RunSet, err error) {
	defer func() { err = b.definition.redactError(err) }()
	state, err := s.inspectLedger(ctx)
	if err != nil {
		return nil, err
	}
	e, settings := state.ledger.findOrAddEntry(b.definition.Identity), backfillSettings{Concurrency: b.Concurrency}
	jobs := state.listObservedJobs(e)
	// The deployed definition may have changed during the confirmation prompt.
	err = errors.Join(s.readDefinition(ctx, b.definition, nil), s.excludeUnfinishedTimes(ctx, b, e.Timeline, jobs))
	if err != nil {
		return nil, err
	}
	err = s.fenceSubmissions(ctx, state, func() error {
		first := b.due.ranges[0].times.Segments(b.due.ranges[0].first)[0]
		return s.dryRunSubmission(ctx, b.definition.adaptTo(&job{Schedule: &first, Backfill: &settings}), &first)
	})
	if err != nil {
		return nil, err
	}
	r := &recorder{files: s.Store, ledger: state.ledger}
	for _, due := range b.due.ranges {
		var submitted []*job
		err := r.record(ctx, func() {
			e.Timeline = e.Timeline.revertPausedClaims(jobs)
			submitted = e.claimRange(b.definition, b.Name, due, s.Now(), func(i interval) bool {
				// A requeued interval in which the backfill has no time stays due.
				return i.State == stateUnassigned ||
					i.State == stateRequeued && due.times.Count(maxTime(due.first, i.From), i.To) > 0
			})
			for _, j := range submitted {
				j.Backfill = new(settings)
			}
		})
		if err != nil {
			return sets, err
		}
		for _, j := range submitted {
			if err := s.submitCoordinator(ctx, r, b.definition, j); err != nil {
				return sets, err
			}
			sets = append(sets, RunSet{JobID: j.ID, Count: j.Schedule.Count(time.Time{}, endOfTime)})
		}
	}
	return sets, nil
}

// revertPausedClaims reverts the claims that paused jobs have on the times after their pause. The next inspection
// restores those that no backfill has taken.
func (l timeline) revertPausedClaims(jobs []observedJob) timeline {
	for _, j := range jobs {
		if j.Schedule != nil && j.isPausedByApply() {
			l = l.revertClaims(j.Token, maxTime(j.live.Pause.Time, j.getFirstUnstartedTime()), endOfTime)
		}
	}
	return l
}

// adaptTo returns d with the controls that j needs. A backfill runs every time, oldest first, regardless of the
// coordinator's execution. It has no SLA, since each past run would miss it and raise an alert.
func (d *jobDefinition) adaptTo(j *job) *jobDefinition {
	if !j.isBackfill() {
		return d
	}
	// The server reduces the throttle to its maximum. With a low one, it would materialize a few runs every 5 minutes.
	throttle := max(1, j.Schedule.Count(time.Time{}, endOfTime))
	adapted, root := *d, *d.root
	adapted.root = &root
	controls := xmltree.New("controls", root.Child("controls").Child("timeout"),
		xmltree.Leaf("concurrency", strconv.Itoa(j.Backfill.Concurrency)), xmltree.Leaf("execution", "FIFO"),
		xmltree.Leaf("throttle", strconv.Itoa(throttle)))
	root.Children = xmltree.New("", root.Child("parameters"), controls).
		Add(root.ChildrenExcept("parameters", "controls")...).Children
	for i, child := range root.Children {
		if child.Local() == "action" {
			root.Children[i] = new(*child)
			root.Children[i].Children = child.ChildrenExcept("info")
		}
	}
	return &adapted
}

// callsLatest reports whether an expression under root calls coord:latest or coord:latestRange.
func callsLatest(root *xmltree.Element) (found bool) {
	for text := range root.Texts() {
		el.Walk(el.ParseLenient(text), func(e el.Expr) {
			call, isCall := e.(*el.Call)
			found = found || isCall && (call.Name == "coord:latest" || call.Name == "coord:latestRange")
		})
	}
	return found
}
