package jobs

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// Change is the state of a job before and after a command. They are equal if it was already in the desired state.
type Change struct {
	ID     string       `json:"id"`
	Before oozie.Status `json:"before"`
	After  oozie.Status `json:"after"`
}

// Kill ends a job and its children, or one run of a coordinator.
func (s *Service) Kill(ctx context.Context, id string) (Change, error) {
	kind, jobID, action, err := oozie.ParseID(id)
	if err != nil {
		return Change{}, err
	}
	if status, err := s.Oozie.GetStatus(ctx, id); err == nil && status == oozie.Killed {
		return Change{id, status, status}, nil
	}
	killed := func(status oozie.Status) bool { return status == oozie.Killed }
	if number, err := strconv.Atoi(action); err == nil && kind == oozie.CoordinatorJob {
		return s.sendCommand(ctx, id, killed, func(ctx context.Context, _ string) error {
			_, err := s.Oozie.KillActions(ctx, jobID, []int{number})
			return err
		})
	}
	return s.controlJob(ctx, id, killed, s.Oozie.Kill)
}

// Suspend prevents a job from starting new actions.
func (s *Service) Suspend(ctx context.Context, id string) (Change, error) {
	return s.controlJob(ctx, id, oozie.Status.IsSuspended, s.Oozie.Suspend)
}

// Resume resumes a suspended job.
func (s *Service) Resume(ctx context.Context, id string) (Change, error) {
	return s.controlJob(ctx, id, func(status oozie.Status) bool { return !status.IsSuspended() }, s.Oozie.Resume)
}

type command func(ctx context.Context, id string) error

func (s *Service) controlJob(
	ctx context.Context, id string, isDesired func(oozie.Status) bool, send command,
) (Change, error) {
	_, jobID, action, err := oozie.ParseID(id)
	if err != nil {
		return Change{}, err
	}
	if action != "" {
		return Change{}, fmt.Errorf("%s is one action, and this applies to a whole job: %s", id, jobID)
	}
	return s.sendCommand(ctx, id, isDesired, send)
}

// commandTimeout is how long to wait for a job to show the effect of a command.
var commandTimeout = 15 * time.Second

// sendCommand sends a command and polls the job's status, because Oozie returns 200 for commands that it ignores.
func (s *Service) sendCommand(
	ctx context.Context, id string, isDesired func(oozie.Status) bool, send command,
) (change Change, err error) {
	change.ID = id
	change.Before, err = s.Oozie.GetStatus(ctx, id)
	if err != nil {
		return change, err
	}
	change.After = change.Before
	if change.Before.IsFinished() {
		return change, fmt.Errorf("%s has already ended as %s", id, change.Before)
	}
	if isDesired(change.Before) {
		return change, nil
	}
	sendErr := send(ctx, id)
	if sendErr != nil && !errors.Is(sendErr, oozie.ErrUnknownOutcome) {
		return change, sendErr
	}
	err = newPoller(commandTimeout).WaitUntil(ctx, func() (_ bool, err error) {
		change.After, err = s.Oozie.GetStatus(ctx, id)
		return isDesired(change.After) || change.After.IsFinished(), err
	})
	if errors.Is(err, cluster.ErrPollTimeout) || err == nil && !isDesired(change.After) {
		return change, errors.Join(fmt.Errorf("the command had no effect: %s is %s", id, change.After), sendErr)
	}
	return change, err
}
