package testsuite

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/release"
)

// Status is the outcome of a run or of one of its jobs.
type Status string

// The outcomes. Error means that the test itself is invalid, or that its job cannot be simulated.
const (
	Passed Status = "passed"
	Failed Status = "failed"
	Error  Status = "error"
)

// RunResult is the result of a run block. It contains no secret.
type RunResult struct {
	Name     string
	Location release.SourceLocation
	// Address is that of the application in `use`.
	Address string
	// Jobs has one element, or with fail_each_step one for each step. It is incomplete if there are Diagnostics.
	Jobs []JobResult
	// Diagnostics are the errors that only the simulation finds, such as an unused mock.
	Diagnostics hcl.Diagnostics

	reached []coverageKey
}

// GetStatus returns the run's outcome.
func (r *RunResult) GetStatus() Status {
	switch {
	case len(r.Diagnostics) > 0:
		return Error
	case slices.ContainsFunc(r.Jobs, func(job JobResult) bool { return len(job.Failures) > 0 }):
		return Failed
	}
	return Passed
}

// JobResult is the result of one simulated job.
type JobResult struct {
	// FailingStep is the address of the step that fail_each_step failed, or "".
	FailingStep string `json:"failing_step,omitempty"`
	// Status is empty for a coordinator's workflow that is outside the project.
	Status simulator.Status `json:"status,omitempty"`
	// Message, and the errors in Route, are omitted if the job has no Failures and the run no Diagnostics.
	Message  string       `json:"message,omitempty"`
	Route    []RouteEntry `json:"route,omitempty"`
	Failures []Failure    `json:"failures,omitempty"`
}

// RouteEntry is a step, condition or decision that a job reached.
type RouteEntry struct {
	Address string `json:"address"`
	Outcome string `json:"outcome"`
}

// Failure is an assertion that does not hold.
type Failure struct {
	Location release.SourceLocation `json:"location"`
	// Condition is the assertion's source. It is empty for the implicit assertion on the job's status.
	Condition string    `json:"condition,omitempty"`
	Message   string    `json:"message,omitempty"`
	Operands  []Operand `json:"operands,omitempty"`
	// Errors are the reasons why the condition could not be evaluated.
	Errors []string `json:"errors,omitempty"`
}

// Operand is a part of a condition with its value, both as HCL.
type Operand struct {
	Expression string `json:"expression"`
	Value      string `json:"value"`
}
