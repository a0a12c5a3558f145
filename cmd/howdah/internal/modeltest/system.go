// Package modeltest runs seeded random sequences of all the operations on schedules, and checks the marks that the
// runs leave against what the user asked for. It never reads the ledger. This package's tests run the sequences on a
// simulated server, and clustertest runs them on a real one.
package modeltest

import (
	"strconv"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

// System is a target with Howdah, Oozie and a clock.
type System interface {
	// GetConnection returns a connection on which no fault is injected.
	GetConnection() cluster.Connection
	Now() time.Time
	// Execute runs a command, and removes its lock if it was interrupted.
	Execute(Command) Outcome
	// Wait lets duration pass. A real server only finishes the runs that can start.
	Wait(duration time.Duration)
	// SetInput creates the input of the period that begins at start, or withholds it until a later call.
	SetInput(start time.Time, exists bool)
	// Purge deletes all finished jobs and runs from Oozie, and reports whether the system supports that.
	Purge() bool
	// ListMarks returns the marks of all the runs that have started. It only appends to its previous result.
	ListMarks() []Mark
}

// Mark is what one run has left.
type Mark struct {
	Subject, JobID string
	Nominal        time.Time
	// WorkflowVersion is 0 if the run found no workflow.
	WorkflowVersion, ParamVersion int
	Start, End                    time.Time
}

// Verb is the name of a command.
type Verb string

// The commands.
const (
	Apply    Verb = "apply"
	Rollback Verb = "rollback"
	Restore  Verb = "trash restore"
	Backfill Verb = "backfill"
	Rerun    Verb = "job rerun"
	Kill     Verb = "job kill"
	GC       Verb = "gc"
)

// IsDeployment reports whether the command applies a plan.
func (v Verb) IsDeployment() bool { return v == Apply || v == Rollback || v == Restore }

// Command is one invocation of Howdah.
type Command struct {
	Verb Verb
	// Source is the project of an apply, without a target. @HOME@ stands for the directory of its marks and inputs.
	Source string
	// Operand is an address, a job's or a run's id, or a release's number.
	Operand, Only string
	From, To      time.Time
	Failed        bool
	RunningJobs   cluster.RunningJobsPolicy
	// Delay is the time between the plan and its apply.
	Delay time.Duration
	// FaultPosition, if positive, selects the call that fails, as a fraction of a long command's calls.
	FaultPosition float64
}

// FormatArguments returns the command line.
func (c Command) FormatArguments() []string {
	arguments := strings.Fields(string(c.Verb) + " " + c.Operand)
	appendIf := func(condition bool, more ...string) {
		if condition {
			arguments = append(arguments, more...)
		}
	}
	appendIf(c.Only != "", "--only", c.Only)
	appendIf(!c.From.IsZero(), "--from", formatTime(c.From), "--to", formatTime(c.To))
	appendIf(c.Failed, "--failed")
	appendIf(c.RunningJobs == cluster.WaitForRunning, "--wait")
	appendIf(c.RunningJobs == cluster.AllowRunning, "--allow-running")
	appendIf(c.Verb == GC, "--keep", strconv.Itoa(KeptReleaseCount))
	appendIf(c.Verb == Backfill || c.Verb.IsDeployment(), "--auto-approve")
	return arguments
}

// KeptReleaseCount is the --keep of gc.
const KeptReleaseCount = 1

func formatTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04Z") }

// Outcome is what a command has shown to the user.
type Outcome struct {
	Err error
	// IsInterrupted is true if an injected fault has made the command fail.
	IsInterrupted bool
	// Skipped has the times that the plan skips, by the coordinator's address.
	Skipped map[string]schedule.Span
	// Unverified has the times that the plan reports as possibly not run, likewise.
	Unverified map[string]schedule.Span
	// BackfillCount is the number of runs in a backfill's preview.
	BackfillCount int
	Reruns        []schedule.Run
}

func (o Outcome) isRejected() bool { return o.Err != nil && !o.IsInterrupted }
