//go:build cluster

package clustertest

import (
	"errors"
	"flag"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/modeltest"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

var (
	modelSequenceCount = flag.Uint64("sequences", 3, "the number of sequences of TestRandomOperationSequences")
	firstModelSeed     = flag.Uint64("seed", 0, "the seed of its first sequence")
)

// TestRandomOperationSequences runs a sample of modeltest's sequences through the binary. The schedules are daily,
// and start in the past; late inputs keep runs waiting.
func TestRandomOperationSequences(t *testing.T) {
	t.Parallel()
	for n := range *modelSequenceCount {
		seed := *firstModelSeed + n
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			t.Parallel()
			options := modeltest.Options{Seed: seed, OperationCount: 10, Period: 24 * time.Hour}
			counts, err := modeltest.Run(t.Context(), newLiveSystem(t), options)
			RequireNoError(t, err)
			t.Log(counts)
			if counts[modeltest.CountMarks] == 0 {
				t.Error("no run has left a mark")
			}
		})
	}
}

// liveSystem implements modeltest.System on the cluster. Its faults are a SIGKILL after a request to Oozie.
type liveSystem struct {
	*Project
	test       *testing.T
	connection cluster.Connection
	proxy      *faultyOozie
	startTime  time.Time
	marks      []modeltest.Mark
	markNames  []string
	// missingInputs is indexed by the Unix time at which a day begins.
	missingInputs map[int64]bool
}

func newLiveSystem(t *testing.T) *liveSystem {
	p := NewProject(t, nil)
	s := &liveSystem{
		Project: p, test: t, connection: p.openDeployer(t).Connection, proxy: newFaultyOozie(t, p, "crash"),
		startTime: time.Now(), missingInputs: map[int64]bool{},
	}
	s.connection.Oozie = p.Oozie
	p.Edit("target.hcl", p.OozieURL, s.proxy.url)
	return s
}

func (s *liveSystem) GetConnection() cluster.Connection { return s.connection }

func (s *liveSystem) Now() time.Time { return time.Now().UTC() }

// Purge is unsupported, since Oozie cannot limit it to one test's jobs.
func (s *liveSystem) Purge() bool { return false }

func (s *liveSystem) SetInput(start time.Time, exists bool) {
	s.missingInputs[start.Unix()] = !exists
	if exists {
		s.WriteHDFSFile("inputs/"+start.Format(modeltest.InputLayout)+"/_SUCCESS", "")
	}
}

func (s *liveSystem) Wait(time.Duration) { s.waitUntilIdle() }

// waitUntilIdle waits until every run that has started or can start has finished, so that it has left its mark.
func (s *liveSystem) waitUntilIdle() {
	s.WaitUntil("the runs that can start", func() bool {
		jobs, err := s.Oozie.ListCoordinators(s.test.Context(), oozie.Filter{
			CreatedFrom: s.startTime, Statuses: oozie.CoordinatorJob.UnfinishedStatuses(),
		})
		RequireNoError(s.test, err)
		return !slices.ContainsFunc(jobs, func(job oozie.Coordinator) bool {
			return strings.Contains(job.Name, s.Unique) && s.isBusy(s.getCoordinator(job.ID))
		})
	})
}

func (s *liveSystem) isBusy(job *oozie.Coordinator) bool {
	waitingCount := 0
	for _, run := range job.Actions {
		if run.Status == oozie.Waiting {
			waitingCount++
		}
		canStart := job.Concurrency != 0 && run.Nominal.Before(time.Now()) &&
			!s.missingInputs[run.Nominal.Truncate(24*time.Hour).Unix()]
		if !run.Status.IsFinished() && (canStart || run.WorkflowID != "") {
			return true
		}
	}
	next := job.NextMaterialized.Time
	if next.IsZero() {
		next = job.Start.Time
	}
	// A job that was killed and then rerun materializes nothing, but it finishes with its runs.
	return next.Before(time.Now()) && next.Before(job.End.Time) && job.Pause.IsZero() && job.Concurrency != 0 &&
		waitingCount == 0
}

func (s *liveSystem) ListMarks() []modeltest.Mark {
	s.waitUntilIdle()
	known := len(s.marks)
	for _, name := range s.ListHDFSDir("marks") {
		if slices.Contains(s.markNames, name) {
			continue
		}
		fields := strings.SplitN(name, "_", 4)
		workflow := s.GetWorkflow(fields[3])
		action, err := s.Oozie.GetCoordinatorAction(s.test.Context(), workflow.ParentID)
		RequireNoError(s.test, err)
		m := modeltest.Mark{Subject: fields[0], Nominal: action.Nominal.Time, Start: workflow.Created.Time, End: workflow.Ended.Time}
		m.JobID, _, _ = strings.Cut(workflow.ParentID, "@")
		m.WorkflowVersion, _ = strconv.Atoi(fields[1])
		m.ParamVersion, _ = strconv.Atoi(fields[2])
		s.marks, s.markNames = append(s.marks, m), append(s.markNames, name)
	}
	slices.SortStableFunc(s.marks[known:], func(a, b modeltest.Mark) int { return a.Start.Compare(b.Start) })
	return s.marks
}

// skippedPattern matches the heading of a job's change in a plan, and the line under it that counts skipped times.
var skippedPattern = regexp.MustCompile(
	`(?m)^    \w+ (coordinator\.\w+).*\n(?:      .*\n)*?      skips (\d+) past runs?, from (.*) \(catch_up`)

func (s *liveSystem) Execute(command modeltest.Command) (outcome modeltest.Outcome) {
	if command.Verb == modeltest.Apply {
		s.Write("main.hcl", command.Source)
	}
	arguments := command.FormatArguments()
	if !command.Verb.IsDeployment() {
		return s.executeWithJSON(command.Verb, append(arguments, "--format", "json"))
	}
	const longCallCount = 50
	s.proxy.calls.Store(0)
	run := s.startInBackground(arguments...)
	s.proxy.processToKill.Store(run)
	s.proxy.failAt.Store(int64(math.Ceil(command.FaultPosition * longCallCount)))
	result := run.waitForResult()
	s.proxy.disableFault()
	if result.Status != 0 {
		outcome.Err, outcome.IsInterrupted = errors.New(result.String()), result.Status < 0
	}
	if outcome.IsInterrupted {
		s.RequireSuccess("unlock", "--force")
	}
	outcome.Skipped = map[string]schedule.Span{}
	for _, match := range skippedPattern.FindAllStringSubmatch(result.Stdout, -1) {
		count, countErr := strconv.Atoi(match[2])
		first, err := time.Parse(oozieTimeLayout, match[3])
		RequireNoError(s.test, errors.Join(countErr, err))
		outcome.Skipped[match[1]] = schedule.Span{Count: count, First: first}
	}
	return outcome
}

func (s *liveSystem) executeWithJSON(verb modeltest.Verb, arguments []string) (outcome modeltest.Outcome) {
	switch result := s.RunCommand(arguments...); {
	case result.Status != 0:
		outcome.Err = errors.New(result.String())
	case verb == modeltest.Backfill:
		outcome.BackfillCount = decodeJSON[struct{ Runs schedule.Span }](s.test, result.Stdout).Runs.Count
	case verb == modeltest.Rerun:
		outcome.Reruns = decodeJSON[struct{ Runs []schedule.Run }](s.test, result.Stdout).Runs
	}
	return outcome
}
