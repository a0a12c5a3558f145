package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// Watcher receives the events of a job.
type Watcher interface {
	// Step is called when a step has a new status.
	Step(Step)
	// Notice is called with a status message about the job or the server.
	Notice(string)
}

// outageTimeout is how long Follow retries while the server is unavailable, as during a restart.
const outageTimeout = 10 * time.Minute

// Follow waits until a workflow has finished, or has been suspended by Oozie for an error.
func (s *Service) Follow(ctx context.Context, id string, watcher Watcher) (*Job, error) {
	redactor, err := s.newRedactor(ctx, nil, id)
	if err != nil {
		return nil, err
	}
	reported, status := map[string]oozie.Status{}, oozie.Running
	var workflow *oozie.Workflow
	poller := newPoller(cluster.NoTimeout)
	err = poller.WaitUntil(ctx, func() (_ bool, err error) {
		workflow, err = s.getWorkflowWithRetry(ctx, id, watcher)
		if err != nil {
			return false, err
		}
		job, err := s.describeWorkflow(ctx, workflow, redactor)
		if err != nil {
			return false, err
		}
		for _, step := range job.Steps {
			isTransient := step.Status == oozie.Prep || step.Status == oozie.ActionDone
			if !isTransient && !step.Control && reported[step.Node] != step.Status {
				reported[step.Node] = step.Status
				watcher.Step(step)
				poller.RecordProgress()
			}
		}
		if job.Status.IsFinished() || job.Status.IsSuspended() && job.needsManualResume() {
			return true, nil
		}
		if job.Status.IsSuspended() && !status.IsSuspended() {
			watcher.Notice("The job is suspended. Waiting for `howdah job resume " + id + "`.")
		}
		status = job.Status
		return false, nil
	})
	if err != nil {
		return nil, err
	}
	return s.describeWithFailures(ctx, workflow)
}

// needsManualResume reports whether Oozie has stopped retrying a step until the job is resumed.
func (j *Job) needsManualResume() bool {
	return slices.ContainsFunc(j.Steps, func(step Step) bool {
		return step.Status == oozie.ActionStartManual || step.Status == oozie.ActionEndManual
	})
}

func (s *Service) getWorkflowWithRetry(ctx context.Context, id string, watcher Watcher) (*oozie.Workflow, error) {
	var workflow *oozie.Workflow
	var lastErr error
	err := newPoller(outageTimeout).WaitUntil(ctx, func() (bool, error) {
		isFirstAttempt := lastErr == nil
		workflow, lastErr = s.Oozie.GetWorkflow(ctx, id)
		if !errors.Is(lastErr, oozie.ErrUnavailable) || ctx.Err() != nil {
			return true, lastErr
		}
		if isFirstAttempt {
			watcher.Notice(fmt.Sprintf("Lost the connection; retrying for %.0f minutes: %v",
				outageTimeout.Minutes(), lastErr))
		}
		return false, nil
	})
	if errors.Is(err, cluster.ErrPollTimeout) {
		return nil, lastErr
	}
	return workflow, err
}

// Log writes the server's log lines about a job. If follow is true, it continues until the job has finished.
func (s *Service) Log(ctx context.Context, id string, kind oozie.LogKind, follow bool, w io.Writer) error {
	jobType, jobID, action, err := oozie.ParseID(id)
	if err != nil {
		return err
	}
	if jobType == oozie.CoordinatorJob && action != "" {
		workflow, err := s.resolveWorkflow(ctx, id)
		if err != nil {
			return err
		}
		jobID = workflow.ID
	}
	redactor, err := s.newRedactor(ctx, nil, jobID)
	if err != nil {
		return err
	}
	previousLog := ""
	// The API has no offset, and each request scans the server's log, so the interval is long from the start.
	poller := newPoller(cluster.NoTimeout)
	poller.InitialInterval = time.Second
	return poller.WaitUntil(ctx, func() (bool, error) {
		status, err := s.Oozie.GetStatus(ctx, jobID)
		if err != nil {
			return false, err
		}
		log, err := s.Oozie.GetLog(ctx, jobID, kind)
		if err != nil {
			return false, err
		}
		log = redactor.Redact(log)
		isLast := !follow || status.IsFinished()
		if !isLast {
			log = log[:strings.LastIndexByte(log, '\n')+1]
		}
		_, err = io.WriteString(w, findNewLines(previousLog, log))
		previousLog = log
		return isLast, err
	})
}

// findNewLines returns the lines of log that are not in before, the previous response. The server
// may have dropped old lines since, or, with several servers, merged in late ones.
func findNewLines(before, log string) string {
	seen := map[string]int{}
	for line := range strings.Lines(before) {
		seen[line]++
	}
	var newLines strings.Builder
	for line := range strings.Lines(log) {
		seen[line]--
		if seen[line] < 0 {
			newLines.WriteString(line)
		}
	}
	return newLines.String()
}
