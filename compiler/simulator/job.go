package simulator

import (
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// Scenario is the input of one simulated job.
type Scenario struct {
	// Properties are those of the submission. The user is the target's, unless they name one.
	Properties map[string]string
	// Files is modified by the job. Nil is an empty file system.
	Files *FileSystem
	// Now is the result of timestamp().
	Now time.Time
	// FindMock returns the mock of the action that nodePath names, from the top job down. It may be nil or return nil:
	// the action then succeeds.
	FindMock func(nodePath []string) *Mock
	// RecordDerivation, unless it is nil, is called in order with each value that an expression computes from others
	// and that may not contain them verbatim.
	RecordDerivation func(Derivation)
}

// JoinNodePath returns the text of the node names that lead from the top job to a node, for a key or a message.
func JoinNodePath(nodePath []string) string { return strings.Join(nodePath, "/") }

// Derivation is the result of a text function or an arithmetic operator, with its operands.
type Derivation struct {
	Operands []el.Value
	Result   el.Value
}

// Mock is the behaviour of an action's program.
type Mock struct {
	Captured map[string]string
	// AbsentKeys are those that the program is declared not to write.
	AbsentKeys []string
	Error      *ActionError
	// Attempts is the number of attempts that end with Error; 0 is all.
	Attempts int
}

// ActionError is the error with which an action ends. That of a failed sub-workflow has neither field.
type ActionError struct{ Code, Message string }

func (e *ActionError) Error() string { return e.Message }

// Status is the final status of a job, in Oozie's spelling.
type Status string

// The statuses of a job.
const (
	Succeeded Status = "SUCCEEDED"
	Killed    Status = "KILLED"
	Failed    Status = "FAILED"
	Suspended Status = "SUSPENDED"
	// Running is the status of a job that never ends.
	Running Status = "RUNNING"
	// Waiting is the status of a coordinator's run that lacks an input.
	Waiting Status = "WAITING"
)

// Job is the result of a simulated workflow job.
type Job struct {
	ID, Name string
	// Application is nil for a workflow outside the release. Applications with identical definitions share one pinned
	// copy, so for a sub-workflow it may be any of those.
	Application *release.Application
	Workflow    *definition.Workflow
	Status      Status
	// Message is the kill message, or else the reason why the job has not succeeded.
	Message string
	// Properties are as Oozie stores them, with the defaults.
	Properties map[string]string
	// Nodes are those that were entered, in order.
	Nodes []*NodeRun

	nodesByName map[string]*NodeRun
}

// FindNode returns the node with a name, or nil if it was not entered.
func (j *Job) FindNode(name string) *NodeRun { return j.nodesByName[name] }

// NodeStatus is the final status of a node, in Oozie's spelling.
type NodeStatus string

// The statuses of a node. Only the first two have a transition.
const (
	NodeOK        NodeStatus = "OK"
	NodeError     NodeStatus = "ERROR"
	NodeFailed    NodeStatus = "FAILED"
	NodeSuspended NodeStatus = "START_MANUAL"
	NodeRunning   NodeStatus = "RUNNING"
)

// NodeRun is the execution of one node.
type NodeRun struct {
	Node   definition.Node
	Status NodeStatus
	// Transition is the next node, or "*" for a fork.
	Transition string
	// CaseIndex is the index of the transition among a decision's successors, of which several may be one node.
	CaseIndex int
	Attempts  int
	// Body is an action's evaluated XML, with <global> and config-default.xml merged. It is nil if it cannot be
	// evaluated, and must not be modified.
	Body     *xmltree.Element
	Error    *ActionError
	Captured map[string]string
	// Child is the job of a sub-workflow action. It is nil if the definition is not available.
	Child *Job

	mock *Mock
	// recordedError is what wf:errorCode reads. It may be that of an earlier attempt.
	recordedError                          *ActionError
	externalID, trackerURI, externalStatus string
}
