package modeltest

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

// The keys of Counts for events other than operations.
const (
	CountInterrupted     = "interrupted commands"
	CountRejected        = "rejected commands"
	CountRerunsRequested = "requested reruns"
	CountMarks           = "marks"
)

// oracle knows the user's commands, what they have shown, Oozie's list of jobs and the marks.
type oracle struct {
	grid
	ctx        context.Context
	system     System
	connection cluster.Connection
	startTime  time.Time
	log        []string
	counts     Counts

	manifest *deploy.Manifest
	// deployed is indexed by subject, and releases by number.
	deployed     map[string]deployment
	releases     map[string]map[string]deployment
	histories    map[string]*history
	jobs         map[string]*jobRecord
	lateInputs   map[int]bool
	commandCount int
	// wasGCInterrupted is true if a release may have its manifest but not its files.
	wasGCInterrupted bool
	// firstInterruption is the time of the first interrupted command since the last complete apply.
	firstInterruption time.Time
}

// history is what the oracle knows about one subject. Its maps are indexed by period.
type history struct {
	concurrency int
	// versions are those that a run may start with. After an interrupted apply it is nil, which allows any.
	versions []int
	runs     map[int][]run
	// excused periods need no run: the user has cancelled it, or has been told that it may be skipped.
	excused map[int]bool
	// forbidden has the Unix times that the schedule must not run, because they were cancelled or skipped.
	forbidden map[int64]bool
	skips     []skip
	backfills []*backfillRequest
	reruns    []*rerunRequest
	// hadGap is true once a job may have ended without an immediate successor.
	hadGap, wasRenamed bool
	// mayMixReleases is true once --allow-running has skipped the check of the classic layout.
	mayMixReleases bool
}

// run is a mark with its cause.
type run struct {
	Mark
	// markIndex is its index in the system's marks.
	markIndex int
	isRerun   bool
	backfill  *backfillRequest
}

// skip is a plan's count of skipped times, which are in the periods from first to last.
type skip struct{ first, last, count int }

type backfillRequest struct {
	from, to time.Time
	// remaining is the preview's count minus the runs so far. Unless isOptional, it must reach 0.
	remaining  int
	isOptional bool
	// otherJobs were unfinished at the request, and have other nominal times than the backfill.
	otherJobs map[string]bool
}

type rerunRequest struct {
	jobID      string
	index      int
	isOptional bool
	// hadStarted is true if the selected run has left a mark, which may not have been collected yet.
	hadStarted bool
}

type jobRecord struct {
	oozie.Coordinator
	subject string
	// command is the number of the command that has created the job.
	command  int
	backfill *backfillRequest
	// mayOverlap is true after --allow-running.
	mayOverlap, wasKilled bool
	// isUnconfirmed is true from an interruption of the command that has created the job until the next apply.
	isUnconfirmed bool
}

func newOracle(ctx context.Context, system System, g grid) *oracle {
	o := &oracle{
		grid: g, ctx: ctx, system: system, connection: system.GetConnection(), startTime: system.Now(), counts: Counts{},
		manifest: &deploy.Manifest{}, releases: map[string]map[string]deployment{}, histories: map[string]*history{},
		jobs: map[string]*jobRecord{}, lateInputs: map[int]bool{},
	}
	for _, subject := range subjects {
		o.histories[subject] = &history{runs: map[int][]run{}, excused: map[int]bool{}, forbidden: map[int64]bool{}}
	}
	return o
}

func (h *history) isCurrent() bool { return h.versions != nil }

func (h *history) hasScheduledRun() bool {
	return slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(h.runs))...), func(r run) bool {
		return r.backfill == nil
	})
}

// waiveRequests makes the outstanding runs of the backfills and reruns that isAffected selects by job optional.
func (o *oracle) waiveRequests(isAffected func(*jobRecord) bool) {
	for _, j := range o.jobs {
		if !isAffected(j) {
			continue
		}
		if j.backfill != nil {
			j.backfill.isOptional = true
		}
		for _, request := range o.histories[j.subject].reruns {
			request.isOptional = request.isOptional || request.jobID == j.ID
		}
	}
}

func (o *oracle) registerJobs(jobs []oozie.Coordinator) {
	for _, j := range slices.Backward(jobs) {
		if o.jobs[j.ID] == nil {
			o.jobs[j.ID] = &jobRecord{subject: findSubject(j.Name), command: o.commandCount}
		}
		record := o.jobs[j.ID]
		if record.Status != j.Status || !record.End.Equal(j.End.Time) || record.Concurrency != j.Concurrency {
			o.logf("  job %s %s is %s, from %s until %s, with concurrency %d", j.ID, j.Name, j.Status,
				formatTime(j.Start.Time), formatTime(j.End.Time), j.Concurrency)
		}
		record.Coordinator = j
	}
}

func (o *oracle) recordDeployment(command Command, outcome Outcome, startTime time.Time) {
	before := o.deployed
	o.readDeployments()
	if outcome.Err == nil {
		o.checkRestoredDeployments(command, before)
	}
	for address, span := range outcome.Skipped {
		h := o.histories[findSubject(address)]
		h.skips = append(h.skips, skip{o.getIndex(span.First), o.getIndex(o.system.Now().Add(time.Minute)), span.Count})
	}
	for address, span := range outcome.Unverified {
		o.recordUnverifiedTimes(findSubject(address), span)
	}
	if outcome.Err == nil && command.Verb == Apply && command.Only == "" {
		o.firstInterruption = time.Time{}
	}
	isOverlapAllowed := command.RunningJobs == cluster.AllowRunning
	for _, j := range o.jobs {
		j.mayOverlap = j.mayOverlap || isOverlapAllowed && j.command < o.commandCount ||
			isOverlapAllowed && j.End.Before(o.system.Now().Add(o.period))
		j.isUnconfirmed = j.isUnconfirmed && outcome.Err != nil
	}
	next := map[string][]int{}
	for subject, h := range o.histories {
		current, isDeployed := o.deployed[subject]
		h.mayMixReleases = h.mayMixReleases || isOverlapAllowed
		h.hadGap = h.hadGap || !isDeployed || current.isPaused || outcome.Err != nil
		if !isDeployed || current.isPaused {
			// A removal ends backfills, and both leave a rerun that has not started to catch_up.
			o.waiveRequests(func(j *jobRecord) bool { return j.subject == subject && (!isDeployed || j.backfill == nil) })
		}
		// The times that pass during the command are skipped without being in the plan's count.
		for index := o.getIndex(startTime); isDeployed && !current.catchesUp; index++ {
			t := o.getStart(index).Add(current.offset)
			if t.After(o.system.Now().Add(time.Minute)) {
				break
			}
			h.excused[index] = h.excused[index] || !t.Before(startTime)
		}
		isInScope := command.Only == "" && command.Verb != Restore || command.Only == current.address ||
			current != before[subject]
		switch {
		case outcome.Err != nil:
		case isDeployed && isInScope:
			next[subject] = []int{current.version}
		default:
			next[subject] = h.versions
		}
		if h.versions != nil && next[subject] != nil {
			h.versions = slices.Concat(h.versions, next[subject])
		} else {
			h.versions = nil
		}
	}
	o.collectMarks() // These runs have started during the command.
	for subject, h := range o.histories {
		h.versions = next[subject]
	}
	for address, span := range outcome.Skipped {
		if outcome.Err == nil {
			o.histories[findSubject(address)].forbidden[span.First.Unix()] = true
		}
	}
}

// checkRestoredDeployments checks that a rollback or a restore has deployed what was asked for, and nothing else.
func (o *oracle) checkRestoredDeployments(command Command, before map[string]deployment) {
	if expected := o.releases[command.Operand]; command.Verb == Rollback && command.Only == "" && expected != nil &&
		!maps.Equal(o.deployed, expected) {
		o.fail("%v is deployed, expected %v", o.deployed, expected)
	}
	for subject, expected := range before {
		if actual := o.deployed[subject]; command.Verb == Restore && actual != expected {
			o.fail("a restore has changed %v to %v", expected, actual)
		}
	}
}

func (o *oracle) recordBackfill(command Command, outcome Outcome, jobsBefore []oozie.Coordinator) {
	subject := findSubject(command.Operand)
	request := &backfillRequest{
		from: command.From, to: command.To, remaining: outcome.BackfillCount, isOptional: outcome.Err != nil,
		otherJobs: map[string]bool{},
	}
	for _, j := range jobsBefore {
		request.otherJobs[j.ID] = !j.Status.IsFinished() && j.Start.Sub(j.Start.Truncate(o.period)) != o.deployed[subject].offset
	}
	for _, j := range o.jobs {
		if j.command == o.commandCount {
			j.backfill = request
		}
	}
	h := o.histories[subject]
	h.backfills = append(h.backfills, request)
}

func (o *oracle) recordRerun(command Command, outcome Outcome) {
	for _, selected := range outcome.Reruns {
		if !command.From.IsZero() && (selected.Time.Before(command.From) || !selected.Time.Before(command.To)) ||
			command.Failed && selected.Status == oozie.Succeeded {
			o.fail("the rerun has selected %+v", selected)
		}
		o.logf("  reruns %s@%d for %s", selected.JobID, selected.Number, formatTime(selected.Time))
		h := o.histories[o.jobs[selected.JobID].subject]
		h.reruns = append(h.reruns, &rerunRequest{
			selected.JobID, o.getIndex(selected.Time), outcome.Err != nil, selected.WorkflowID != "",
		})
		o.counts[CountRerunsRequested]++
	}
}

// recordKill records the kill of a coordinator or bundle job.
func (o *oracle) recordKill(id string) {
	isAffected := func(j *jobRecord) bool { return j.ID == id || j.BundleID == id }
	o.waiveRequests(isAffected)
	for _, j := range o.jobs {
		if isAffected(j) {
			j.wasKilled, o.histories[j.subject].hadGap = true, true
		}
	}
}

func (o *oracle) recordCancellation(action oozie.CoordinatorAction, outcome Outcome, startTime time.Time) {
	jobID, _, _ := strings.Cut(action.ID, "@")
	job := o.jobs[jobID]
	o.waiveRequests(func(j *jobRecord) bool { return j == job })
	h := o.histories[job.subject]
	h.excused[o.getIndex(action.Nominal.Time)] = true
	o.collectMarks() // The run may have started before the kill.
	if outcome.Err == nil && job.backfill == nil && action.Nominal.Before(startTime) {
		h.forbidden[action.Nominal.Unix()] = true
	}
}

// recordUnverifiedTimes excuses those of the times that a plan has reported as unverified for which the oracle knows a
// cause: their job was killed and purged, or their submission was interrupted longer ago than Oozie keeps a job.
func (o *oracle) recordUnverifiedTimes(subject string, span schedule.Span) {
	h, listed, now := o.histories[subject], o.listJobs(), o.system.Now()
	if !o.firstInterruption.IsZero() && now.Sub(o.firstInterruption) >= retention {
		h.skips = append(h.skips, skip{o.getIndex(span.First), o.getIndex(now), span.Count})
	}
	for _, j := range o.jobs {
		isListed := slices.ContainsFunc(listed, func(other oozie.Coordinator) bool { return other.ID == j.ID })
		if j.subject != subject || !j.wasKilled || isListed {
			continue
		}
		for index := max(o.getIndex(span.First), o.getIndex(j.Start.Time)); index <= o.getIndex(now); index++ {
			h.excused[index] = h.excused[index] || o.getStart(index).Before(j.End.Time)
		}
	}
}

// retention is how long a server with default settings keeps a finished job.
const retention = 7 * 24 * time.Hour

func (o *oracle) hasFinishedUnconfirmedJob() bool {
	return slices.ContainsFunc(o.listJobs(), func(j oozie.Coordinator) bool {
		return j.Status.IsFinished() && o.jobs[j.ID] != nil && o.jobs[j.ID].isUnconfirmed
	})
}
