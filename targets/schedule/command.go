package schedule

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// Oozie returns 200 for a command to a busy job, executes it later, and does not report
// a failure. So each command here returns only once its effect is visible, and a command
// with no visible effect is never sent: it could be executed after a later one.

// pollTimeout exceeds the minute that Oozie's background services take to act.
const pollTimeout = 150 * time.Second

// waitUntilZero polls countRemaining until it returns 0. It times out only if the count has stopped decreasing.
// The error for a timeout reads "waiting for " followed by subject.
func waitUntilZero(ctx context.Context, subject string, countRemaining func() (int, error)) error {
	poller := cluster.Poller{
		InitialInterval: 50 * time.Millisecond, Multiplier: 2, MaxInterval: 2 * time.Second, Timeout: pollTimeout,
	}
	minimum := math.MaxInt
	err := poller.WaitUntil(ctx, func() (bool, error) {
		count, err := countRemaining()
		if count < minimum {
			minimum = count
			poller.RecordProgress()
		}
		return count == 0, err
	})
	if errors.Is(err, cluster.ErrPollTimeout) {
		return fmt.Errorf("%w after %s waiting for %s", err, pollTimeout, subject)
	}
	return err
}

// waitForJob waits until hasEffect is true of job id, after a command that returned err. operation is a verb phrase.
func (s Reconciler) waitForJob(
	ctx context.Context, id, operation string, err error, hasEffect func(*liveJob) bool,
) error {
	if err == nil {
		err = waitUntilZero(ctx, "job "+id+" to change", func() (int, error) {
			live, err := s.readLastStarted(ctx, id)
			if err != nil || hasEffect(live) {
				return 0, err
			}
			return 1, nil
		})
	}
	if err != nil {
		return fmt.Errorf("cannot %s: %w", operation, err)
	}
	return nil
}

func (s Reconciler) setConcurrency(ctx context.Context, id string, n int) error {
	if live, err := s.getCoordinator(ctx, id); err != nil || live.Concurrency == n || isHalted(live.Status) {
		return err
	}
	return s.waitForJob(ctx, id, "change the concurrency", s.Oozie.Change(ctx, id, "concurrency="+strconv.Itoa(n)),
		func(live *liveJob) bool { return live.Concurrency == n || isHalted(live.Status) })
}

func (s Reconciler) clearPause(ctx context.Context, id string) error {
	return s.waitForJob(ctx, id, "clear the pause time", s.Oozie.Change(ctx, id, "pausetime="),
		func(live *liveJob) bool { return live.Pause.IsZero() })
}

func (s Reconciler) resumeJob(ctx context.Context, id string) error {
	return s.waitForJob(ctx, id, "resume the job", s.Oozie.Resume(ctx, id), func(live *liveJob) bool {
		return !live.Status.IsSuspended()
	})
}

func (s Reconciler) killBundle(ctx context.Context, id string) error {
	if err := s.Oozie.Kill(ctx, id); err != nil {
		return err
	}
	return waitUntilZero(ctx, "bundle "+id+" to be killed", func() (int, error) {
		b, err := s.Oozie.GetBundle(ctx, id)
		if err != nil || b.Status.IsFinished() {
			return 0, err
		}
		return 1, nil
	})
}

// updateProperty has a random value that distinguishes an update of a job from the previous one.
const updateProperty = "howdah.update"

func (s Reconciler) sendUpdate(ctx context.Context, id string, properties map[string]string) error {
	updateID := rand.Text()
	properties[updateProperty] = updateID
	return s.waitForJob(ctx, id, "update the job", s.Oozie.Update(ctx, id, properties), func(live *liveJob) bool {
		return live.Conf[updateProperty] == updateID
	})
}

// boundary is a time from which a job has no runs.
type boundary struct {
	key string
	// isAt reports whether the job has the boundary at t.
	isAt func(live *liveJob, t time.Time) bool
}

var (
	pauseTime = boundary{"pausetime", func(live *liveJob, t time.Time) bool { return live.Pause.Equal(t) }}
	// Oozie ignores a later end that adds no run.
	endTime = boundary{"endtime", func(live *liveJob, t time.Time) bool {
		return live.End.Equal(t) || live.End.Before(t) && live.NextMaterialized.After(t)
	}}
)

// setBoundary moves a boundary to the time that chooseTime returns for the job's latest state, unless that is zero.
// Oozie rejects the change if a run at or after that time has started meanwhile; chooseTime is then called again.
func (s Reconciler) setBoundary(ctx context.Context, j *job, b boundary, chooseTime func(observedJob) time.Time) error {
	const attempts = 50
	for range attempts {
		live, err := s.readProgress(ctx, j.ID)
		if err != nil {
			return err
		}
		t := chooseTime(observedJob{j, live})
		if t.IsZero() || b.isAt(live, t) {
			return nil
		}
		moved := false
		err = s.Oozie.Change(ctx, j.ID, b.key+"="+s.serverZone().Format(t))
		err = s.waitForJob(ctx, j.ID, "change the "+b.key, err, func(live *liveJob) bool {
			moved = b.isAt(live, t)
			return moved || !live.lastStarted.Before(t) || isHalted(live.Status)
		})
		if moved || err != nil && !oozie.HasCode(err, oozie.CodeActionInProgress) {
			return err
		}
	}
	return fmt.Errorf("cannot change the %s: a later run started during each of %d attempts", b.key, attempts)
}

// listUnstartedRuns returns the numbers of the runs that have one of statuses and have never had a workflow.
func (s Reconciler) listUnstartedRuns(
	ctx context.Context, id string, statuses ...oozie.Status,
) (numbers []int, err error) {
	runs, err := s.listRuns(ctx, id, oozie.ActionQuery{Statuses: statuses})
	for _, run := range runs {
		if run.WorkflowID == "" {
			numbers = append(numbers, run.Number)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

// waitForStatusChange waits until none of the unstarted runs in numbers has one of statuses.
func (s Reconciler) waitForStatusChange(ctx context.Context, id string, numbers []int, statuses ...oozie.Status) error {
	return waitUntilZero(ctx, fmt.Sprintf("runs of job %s to leave the statuses %v", id, statuses), func() (int, error) {
		remaining, err := s.listUnstartedRuns(ctx, id, statuses...)
		return len(intersect(remaining, numbers)), err
	})
}

// intersect returns the numbers that are also in sorted.
func intersect(numbers, sorted []int) []int {
	return slices.DeleteFunc(numbers, func(n int) bool {
		_, found := slices.BinarySearch(sorted, n)
		return !found
	})
}

// runsPerCall keeps a list of runs within the length of a request line.
const runsPerCall = 500

func (s Reconciler) killRuns(ctx context.Context, id string, numbers []int) error {
	for batch := range slices.Chunk(numbers, runsPerCall) {
		if _, err := s.Oozie.KillActions(ctx, id, batch); err != nil {
			return err
		}
	}
	return s.waitForStatusChange(ctx, id, numbers, unstartedStatuses...)
}

func (s Reconciler) rerunActions(ctx context.Context, id string, numbers []int, options oozie.RerunOptions) error {
	for batch := range slices.Chunk(numbers, runsPerCall) {
		if _, err := s.Oozie.RerunActions(ctx, id, batch, options); err != nil {
			return err
		}
	}
	return s.waitForStatusChange(ctx, id, numbers, oozie.Killed)
}
