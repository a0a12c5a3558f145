package cluster

// RunningJobsPolicy selects what an apply does about unfinished jobs that conflict with it: workflows that use
// classic-layout files which it changes, and runs of a coordinator that it replaces.
type RunningJobsPolicy int

// The policies.
const (
	RejectRunning RunningJobsPolicy = iota
	WaitForRunning
	AllowRunning
)
