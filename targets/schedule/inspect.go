package schedule

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// State is the ledger, and the state of its jobs in Oozie.
type State struct {
	target      *release.Target
	serverZone  calendar.Zone
	unreachable string
	// user is the user as whom Oozie executes this connection's requests.
	user   string
	ledger *ledger
	// basis is a digest of what a plan relies on.
	basis release.Digest
	// hasUnrecordedProgress is true if the stored ledger lacks a job's id or how far a finished job got.
	hasUnrecordedProgress bool

	mutex sync.Mutex
	// live is indexed by token, and has no entry for a job that Oozie has purged.
	live map[string]*liveJob
	// unconfirmedSubmissions are submissions that the ledger records and for which Oozie has no job.
	unconfirmedSubmissions []submission
	// adoptionCandidates are the coordinators of each job that an adopt block specifies; none if Oozie does not know it.
	adoptionCandidates map[string][]*adoptionCandidate
	// adoptedJobIDs are the jobs of the stored ledger that another root has adopted.
	adoptedJobIDs []string
	// nameConflicts are unfinished jobs outside the ledger that have the name of one to be started.
	nameConflicts []oozie.Coordinator
	// missingInputs contains a URI for each input of which no recent instance exists.
	missingInputs map[inputKey]string
}

type submission struct {
	kind        release.Kind
	name, token string
}

// matchesPath reports whether the job with the application path was created by the submission.
func (sub submission) matchesPath(path string) bool {
	return strings.HasSuffix(path, "/"+documentPath(sub.token))
}

// Inspect reads what a plan for a release depends on. It changes nothing.
func (s Reconciler) Inspect(ctx context.Context, desired *release.Release) (*State, error) {
	state, err := s.inspectLedger(ctx)
	if err != nil {
		return nil, err
	}
	s.inspectInputs(ctx, state, desired)
	if state.unreachable != "" {
		return state, nil
	}
	if err := errors.Join(s.inspectAdoptionCandidates(ctx, state, desired),
		s.inspectNameConflicts(ctx, state, desired)); err != nil {
		return nil, err
	}
	state.user = s.GetOozieUser()
	// The submission of an apply that has just crashed may have arrived between the two queries.
	if slices.ContainsFunc(state.nameConflicts, func(other oozie.Coordinator) bool {
		return slices.ContainsFunc(state.unconfirmedSubmissions, func(sub submission) bool {
			return sub.matchesPath(other.Path)
		})
	}) {
		return s.Inspect(ctx, desired)
	}
	return state, nil
}

// readLedgerWithIDs reads the ledger, and queries Oozie only if it lacks the id of a job.
func (s Reconciler) readLedgerWithIDs(ctx context.Context) (*ledger, error) {
	l, err := readLedger(ctx, s.Store)
	if err != nil || len(l.listJobsWithoutID()) == 0 {
		return l, err
	}
	state, err := s.inspectLedger(ctx)
	if err != nil {
		return nil, err
	}
	return state.ledger, nil
}

func (s Reconciler) inspectLedger(ctx context.Context) (*State, error) {
	l, err := readLedger(ctx, s.Store)
	if err != nil {
		return nil, err
	}
	state := &State{
		target: s.Target, serverZone: s.serverZone(), unreachable: s.Unreachable(), ledger: l,
		live: map[string]*liveJob{}, adoptionCandidates: map[string][]*adoptionCandidate{}, missingInputs: map[inputKey]string{},
	}
	if state.unreachable != "" {
		l.migrateTimelines()
		return state, nil
	}
	pending := l.listJobsWithoutID()
	if err := s.resolvePending(ctx, state); err != nil {
		return nil, err
	}
	state.hasUnrecordedProgress = slices.ContainsFunc(pending, func(j *job) bool { return j.ID != "" })
	if err := s.readJobs(ctx, state); err != nil {
		return nil, err
	}
	state.user, state.basis = s.GetOozieUser(), state.computeBasis()
	l.migrateTimelines()
	state.dropJobsOfOtherRoots()
	for _, e := range l.Entries {
		jobs := state.listObservedJobs(e)
		state.hasUnrecordedProgress = state.hasUnrecordedProgress || e.Timeline.hasClaimOfFinishedJob(jobs)
		e.Timeline = e.Timeline.applyProgress(jobs)
	}
	return state, nil
}

// dropJobsOfOtherRoots drops the jobs that another root has adopted and updated, so that no command of this one changes
// them. The times that they have reached count as done.
func (state *State) dropJobsOfOtherRoots() {
	for _, e := range state.ledger.Entries {
		for _, j := range state.listObservedJobs(e) {
			// A job that this root is adopting has no revision yet.
			if j.live == nil || j.Revision == "" || (submission{token: j.Token}).matchesPath(j.live.Path) {
				continue
			}
			_, isManaged := findRootOfJob(j.live.Path)
			if _, isUnderRoot := cluster.RelativizePath(state.target, j.live.Path); isManaged && !isUnderRoot {
				e.Timeline = e.Timeline.resolveClaims(j.Token, time.Time{}, j.live.NextMaterialized.Time, stateDone)
				state.adoptedJobIDs = append(state.adoptedJobIDs, j.ID)
			}
		}
	}
	if len(state.adoptedJobIDs) > 0 {
		state.ledger.dropJobs(func(j *job) bool { return slices.Contains(state.adoptedJobIDs, j.ID) })
	}
}

func (s Reconciler) readJobs(ctx context.Context, state *State) error {
	return runParallel(state.ledger.listJobs(), func(j *job) error {
		if j.ID == "" {
			return nil
		}
		live, err := s.readJob(ctx, j.ID)
		if cluster.IsJobNotFound(err) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("cannot read coordinator %s: %w", j.ID, err)
		}
		if j.Concurrency == 0 && !j.UpdateInProgress {
			j.Concurrency = live.Concurrency
		}
		state.mutex.Lock()
		defer state.mutex.Unlock()
		state.live[j.Token] = live
		return nil
	})
}

// findSubmittedJob returns the id of the job that a submission created, or "".
func (s Reconciler) findSubmittedJob(ctx context.Context, sub submission) (string, error) {
	jobs, err := s.ListJobs(ctx, oozie.JobTypeOf(sub.kind), oozie.Filter{Names: []string{sub.name}})
	if i := slices.IndexFunc(jobs, func(job cluster.Job) bool { return sub.matchesPath(job.Path) }); i >= 0 {
		return jobs[i].ID, nil
	}
	return "", err
}

// resolvePending finds the ids of the jobs whose submission an apply did not confirm,
// and drops those that were never created. A job that Oozie may have purged stays without an id.
func (s Reconciler) resolvePending(ctx context.Context, state *State) (err error) {
	l := state.ledger
	isBundleListed := map[string]bool{}
	members := map[string][]*job{}
	for _, j := range l.listJobs() {
		switch {
		case j.ID != "":
		case j.Bundle != "":
			members[j.Bundle] = append(members[j.Bundle], j)
		default:
			sub := submission{release.KindCoordinator, j.Name, j.Token}
			j.ID, err = s.findSubmittedJob(ctx, sub)
			if err != nil {
				return err
			}
			if j.ID == "" {
				state.unconfirmedSubmissions = append(state.unconfirmedSubmissions, sub)
			}
		}
	}
	for _, b := range l.Bundles {
		if len(members[b.Token]) > 0 {
			isBundleListed[b.Token], err = s.resolveMembers(ctx, state, b, members[b.Token])
			if err != nil {
				return fmt.Errorf("cannot read bundle %s: %w", b.Name, err)
			}
		}
	}
	l.dropJobs(func(j *job) bool {
		return j.ID == "" && state.live[j.Token] == nil && (isBundleListed[j.Bundle] || !j.mayHaveRun(s.Now()))
	})
	return nil
}

// resolveMembers finds the ids of members, and reports whether Oozie lists their bundle b.
func (s Reconciler) resolveMembers(
	ctx context.Context, state *State, b *bundleJob, members []*job,
) (isListed bool, err error) {
	if b.ID == "" {
		sub := submission{release.KindBundle, b.Name, b.Token}
		b.ID, err = s.findSubmittedJob(ctx, sub)
		if err != nil || b.ID == "" {
			state.unconfirmedSubmissions = append(state.unconfirmedSubmissions, sub)
			return false, err
		}
	}
	live, ids, err := s.waitForMembers(ctx, b, members)
	if cluster.IsJobNotFound(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	for _, j := range members {
		j.ID = ids[j.Name]
		if j.ID == "" && !live.Status.IsFinished() {
			state.live[j.Token] = newUnstartedMember(live, j)
		}
	}
	return true, nil
}

// waitForMembers waits until a bundle has created its members or will not do so
// soon, and returns their ids by name.
func (s Reconciler) waitForMembers(
	ctx context.Context, b *bundleJob, members []*job,
) (live *oozie.Bundle, ids map[string]string, err error) {
	err = waitUntilZero(ctx, "bundle "+b.ID+" to start its coordinators", func() (int, error) {
		live, err = s.Oozie.GetBundle(ctx, b.ID)
		if err != nil {
			return 0, err
		}
		ids = map[string]string{}
		for _, member := range live.Coordinators {
			ids[member.Name] = member.ID
		}
		isDelayed := live.Status == oozie.Prep && !b.KickOff.IsZero() || live.Status == oozie.PrepPaused ||
			live.Status == oozie.PrepSuspended
		if isDelayed || live.Status.IsFinished() {
			return 0, nil
		}
		return len(slices.DeleteFunc(slices.Clone(members), func(j *job) bool { return ids[j.Name] != "" })), nil
	})
	return live, ids, err
}

func newUnstartedMember(b *oozie.Bundle, j *job) *liveJob {
	c := &oozie.Coordinator{Name: j.Name, User: b.User, Status: b.Status, BundleID: b.ID, Conf: oozie.Conf{}}
	for key, value := range b.Conf {
		if key, own := strings.CutPrefix(key, formatMemberSecretKey(j.Token, "")); own {
			c.Conf[key] = value
		}
	}
	return &liveJob{Coordinator: c, awaitingKickOff: true}
}

func (s Reconciler) inspectNameConflicts(ctx context.Context, state *State, desired *release.Release) error {
	isManaged := map[string]bool{}
	for _, e := range state.ledger.Entries {
		for _, j := range state.listObservedJobs(e) {
			isManaged[j.ID] = true
			if j.Phase != phaseClosed && j.isActive() {
				isManaged[e.Settings.Name] = true
			}
		}
	}
	var names []string
	for _, desiredInstance := range desired.Coordinators() {
		// A coordinator that cannot start because a param is missing has no name.
		if desiredInstance.Name != "" && !isManaged[desiredInstance.Name] {
			names = append(names, desiredInstance.Name, desiredInstance.Name+backfillSuffix)
		}
	}
	const namesPerCall = 50
	for names := range slices.Chunk(names, namesPerCall) {
		listings, err := s.Oozie.ListCoordinators(ctx, oozie.Filter{
			Names: names, Statuses: oozie.CoordinatorJob.UnfinishedStatuses(),
		})
		if err != nil {
			return fmt.Errorf("cannot list coordinators: %w", err)
		}
		for _, listing := range listings {
			if !isManaged[listing.ID] {
				state.nameConflicts = append(state.nameConflicts, listing)
			}
		}
	}
	return nil
}

// computeBasis returns a digest of what a plan relies on. Runs that start, jobs that reach their end and
// backfills do not change it.
func (state *State) computeBasis() release.Digest {
	type jobState struct { // Saved plans store the digest of its JSON, so the fields must keep their names.
		Token, ID, Path   string
		End, Pause        time.Time
		Concurrency       int
		Halted, Suspended bool
	}
	var definitions []jobState
	for _, e := range state.ledger.Entries {
		for _, j := range e.listOpenJobs() {
			if live := state.live[j.Token]; live != nil {
				definitions = append(definitions,
					jobState{
						j.Token, j.ID, live.Path, live.End.Time, live.Pause.Time, live.Concurrency,
						isHalted(live.Status), live.Status.IsSuspended(),
					})
			}
		}
	}
	var scheduled []entry
	for _, e := range state.ledger.Entries {
		if e.hasScheduleHistory() || e.Settings.Name != "" {
			copied := *e
			copied.Jobs, copied.Timeline = slices.DeleteFunc(slices.Clone(e.Jobs), (*job).isBackfill), nil
			scheduled = append(scheduled, copied)
		}
	}
	entries, _ := json.Marshal(scheduled)
	jobs, _ := json.Marshal(definitions)
	return release.Sum(append(entries, jobs...))
}

// ListReachableFiles lists the files under lib/ that unfinished coordinators can still read.
func (s Reconciler) ListReachableFiles(ctx context.Context) ([]string, error) {
	state, err := s.inspectLedger(ctx)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, j := range state.ledger.listJobs() {
		if state.unreachable != "" || state.isActive(j) {
			paths = append(paths, j.ReachableFiles...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// isActive reports whether a job may still start runs.
func (state *State) isActive(j *job) bool { return state.live[j.Token].isActive(j) }

func (live *liveJob) isActive(j *job) bool {
	if live == nil {
		return false
	}
	// Oozie considers a job finished once its last runs are killed, even if they were killed to be renewed.
	return !live.Status.IsFinished() || len(j.Renewing) > 0 && !live.NextMaterialized.Before(live.End.Time)
}
