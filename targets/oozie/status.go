package oozie

import (
	"fmt"
	"slices"

	"github.com/howdah-hcl/howdah/schema/release"
)

// Status is the state of a job or of an action.
type Status string

// The states of jobs. Workflows have only the first six.
const (
	Prep               Status = "PREP"
	Running            Status = "RUNNING"
	Suspended          Status = "SUSPENDED"
	Succeeded          Status = "SUCCEEDED"
	Killed             Status = "KILLED"
	Failed             Status = "FAILED"
	Premater           Status = "PREMATER"
	PrepPaused         Status = "PREPPAUSED"
	PrepSuspended      Status = "PREPSUSPENDED"
	Paused             Status = "PAUSED"
	RunningWithError   Status = "RUNNINGWITHERROR"
	PausedWithError    Status = "PAUSEDWITHERROR"
	SuspendedWithError Status = "SUSPENDEDWITHERROR"
	DoneWithError      Status = "DONEWITHERROR"
	Ignored            Status = "IGNORED"
)

// The additional states of a coordinator's actions.
const (
	Waiting   Status = "WAITING"
	Ready     Status = "READY"
	Submitted Status = "SUBMITTED"
	TimedOut  Status = "TIMEDOUT"
	Skipped   Status = "SKIPPED"
)

// The additional states of a workflow's actions.
const (
	ActionDone        Status = "DONE"
	ActionOK          Status = "OK"
	ActionError       Status = "ERROR"
	ActionUserRetry   Status = "USER_RETRY"
	ActionStartRetry  Status = "START_RETRY"
	ActionStartManual Status = "START_MANUAL"
	ActionEndRetry    Status = "END_RETRY"
	ActionEndManual   Status = "END_MANUAL"
)

// IsFinished reports whether s is terminal: only a rerun or a change command can leave it.
func (s Status) IsFinished() bool {
	switch s {
	case Succeeded, Killed, Failed, DoneWithError, Ignored, TimedOut, Skipped, ActionOK, ActionError:
		return true
	default:
		return false
	}
}

// IsSuspended reports whether a job in state s can be resumed.
func (s Status) IsSuspended() bool {
	return s == Suspended || s == PrepSuspended || s == SuspendedWithError
}

// JobType is a value of the API's jobtype parameter.
type JobType string

// The kinds of job.
const (
	WorkflowJob    JobType = "wf"
	CoordinatorJob JobType = "coord"
	BundleJob      JobType = "bundle"
)

// Statuses lists the states that a job of this kind can have.
func (t JobType) Statuses() []Status {
	statuses := []Status{Prep, Running, Suspended, Succeeded, Killed, Failed}
	if t == WorkflowJob {
		return statuses
	}
	return append(statuses, Premater, PrepPaused, PrepSuspended, Paused,
		RunningWithError, PausedWithError, SuspendedWithError, DoneWithError, Ignored)
}

// UnfinishedStatuses lists the non-terminal states of this job type.
func (t JobType) UnfinishedStatuses() []Status {
	return slices.DeleteFunc(t.Statuses(), Status.IsFinished)
}

// JobTypeOf returns the type of the jobs that run an application of kind.
func JobTypeOf(kind release.Kind) JobType {
	switch kind {
	case release.KindCoordinator:
		return CoordinatorJob
	case release.KindBundle:
		return BundleJob
	default:
		return WorkflowJob
	}
}

// ParseID is release.ParseJobID with the API's job types, and with an error for a malformed id.
func ParseID(id string) (jobType JobType, jobID, action string, err error) {
	kind, jobID, action := release.ParseJobID(id)
	if kind == "" {
		return "", "", "", fmt.Errorf("%q is not a job id; expected the form 0000001-270102153648833-oozie-oozi-W", id)
	}
	return JobTypeOf(kind), jobID, action, nil
}
