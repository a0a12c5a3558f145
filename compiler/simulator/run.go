package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// maxJobCount bounds the sub-workflows of one run, whose recursion could otherwise take exponential time.
const maxJobCount = 10_000

// Run executes the workflow that the scenario's properties name. A job that fails is no error. The error is a
// *SubmitError, a *MissingCaptureError, an *UnsupportedError, or says that a definition cannot be read. With an
// error, the job is nil if it was not submitted, and otherwise has the nodes that were entered.
func (c *Cluster) Run(s Scenario) (*Job, error) {
	if s.Files == nil {
		s.Files = newEmptyFileSystem(c.target.NameNode)
	}
	submitted, err := c.submit(s.Properties, nil, s.Files)
	if err != nil {
		return nil, err
	}
	return (&simulation{Scenario: s}).runJob(submitted, nil)
}

// simulation is the state that a job shares with its sub-workflows.
type simulation struct {
	Scenario
	jobCount, launcherCount int
}

// execution is a job in progress.
type execution struct {
	*simulation
	*instance
	evaluator *evaluator
	job       *Job
	// parentPath names the sub-workflow actions that lead to the job.
	parentPath    []string
	lastErrorNode string
	queue         []token
}

// token is an execution path that is about to enter a node.
type token struct {
	nodeName string
	// fork is the innermost one that the path belongs to, or nil.
	fork *openFork
}

type openFork struct {
	parent *openFork
	// pendingCount is the number of paths that have not reached the join.
	pendingCount int
}

func (s *simulation) runJob(submitted *instance, parentPath []string) (*Job, error) {
	s.jobCount++
	if s.jobCount > maxJobCount {
		return nil, newUnsupportedError("more than %d sub-workflow jobs", maxJobCount)
	}
	job := &Job{
		ID: formatJobID(s.jobCount - 1), Name: submitted.name, Status: Running,
		Application: submitted.application, Workflow: submitted.workflow, Properties: submitted.properties,
		nodesByName: make(map[string]*NodeRun, len(submitted.graph)),
	}
	e := &execution{
		simulation: s, instance: submitted, job: job, parentPath: parentPath,
		queue: []token{{nodeName: submitted.workflow.Start}},
	}
	e.evaluator = newEvaluator(submitted, e)
	e.evaluator.recordDerivation = s.RecordDerivation
	// Parallel paths take turns, one node at a time.
	for ; len(e.queue) > 0 && job.Status == Running; e.queue = e.queue[1:] {
		if err := e.enterNode(e.queue[0]); err != nil {
			if unsupported, found := errors.AsType[*UnsupportedError](err); found && unsupported.NodePath == nil {
				err = &UnsupportedError{e.getNodePath(e.queue[0].nodeName), unsupported.Subject}
			}
			return job, err
		}
	}
	if job.Status == Running {
		job.Message = cmp.Or(job.Message, "the job never ends, because a path of a fork does not reach its join")
	}
	return job, nil
}

func (e *execution) getNodePath(name string) []string { return append(slices.Clip(e.parentPath), name) }

func (e *execution) enterNode(at token) (err error) {
	node := e.graph[at.nodeName]
	if node == nil {
		return &SubmitError{Code: "E0708", Message: fmt.Sprintf("a transition names the undefined node %q", at.nodeName)}
	}
	if _, isJoin := node.(*definition.Join); isJoin {
		if at.fork == nil {
			return &SubmitError{Code: "E0742", Message: fmt.Sprintf("the join %q has no fork", at.nodeName)}
		}
		at.fork.pendingCount--
		if at.fork.pendingCount > 0 {
			return nil
		}
		at.fork = at.fork.parent
	}
	if e.job.FindNode(at.nodeName) != nil {
		return nil // Oozie runs a node once, and drops a second path that arrives.
	}
	run := &NodeRun{Node: node, Status: NodeOK}
	e.job.Nodes, e.job.nodesByName[at.nodeName] = append(e.job.Nodes, run), run
	e.evaluator.nodeName = at.nodeName
	switch node := node.(type) {
	case *definition.Action:
		err = e.runAction(run, node)
	case *definition.Decision:
		err = e.runDecision(run, node)
	case *definition.Fork:
		run.Transition = "*"
		fork := &openFork{at.fork, len(node.Paths)}
		for _, start := range node.Paths {
			e.queue = append(e.queue, token{start, fork})
		}
		return nil
	case *definition.Join:
		run.Transition = node.To
	case *definition.Kill:
		err = e.runKill(run, node)
	case *definition.End:
		e.job.Status, e.job.Message = Succeeded, ""
	}
	if run.Transition != "" {
		e.queue = append(e.queue, token{run.Transition, at.fork})
	}
	return err
}

// isSimulationError reports whether err is the simulator's own, as opposed to one that Oozie would have too.
func isSimulationError(err error) bool {
	_, isUnsupported := errors.AsType[*UnsupportedError](err)
	_, isMissing := errors.AsType[*MissingCaptureError](err)
	return isUnsupported || isMissing
}

func (e *execution) runDecision(run *NodeRun, node *definition.Decision) error {
	cases, err := e.bodies[node.Name].evaluate(e.evaluator.evaluateText)
	if isSimulationError(err) {
		return err
	}
	if err != nil {
		e.stopJob(run, NodeFailed, convertEvaluationError(err, "XML_ERROR"))
		return nil
	}
	run.Transition, run.CaseIndex = node.Default, len(node.Cases)
	if i := slices.IndexFunc(cases.Children, func(c *xmltree.Element) bool { return c.Text == "true" }); i >= 0 {
		run.Transition, run.CaseIndex = cases.Children[i].Attr("to"), i
	}
	run.externalID, run.trackerURI, run.externalStatus = "-", "-", run.Transition
	return nil
}

// convertEvaluationError returns the error of a node whose XML cannot be evaluated. malformedCode is the code that
// the node's executor gives to invalid XML.
func convertEvaluationError(err error, malformedCode string) *ActionError {
	if _, isMalformed := errors.AsType[*malformedXMLError](err); isMalformed {
		return newActionError(malformedCode, "%v", err)
	}
	return &ActionError{ExpressionErrorCode, err.Error()}
}

// stopJob ends the job at a node that has no transition for its error.
func (e *execution) stopJob(run *NodeRun, status NodeStatus, cause *ActionError) {
	run.Status, run.Error = status, cause
	e.job.Status, e.job.Message = Failed, cause.Message
	if status == NodeSuspended {
		e.job.Status = Suspended
	}
}

func (e *execution) runKill(run *NodeRun, node *definition.Kill) (err error) {
	run.Error = &ActionError{"E0729", node.Message}
	if message := e.messages[node.Name]; message != nil {
		run.Error.Message, err = e.evaluator.evaluateText(message)
	}
	if isSimulationError(err) {
		return err
	}
	if err != nil {
		run.Status, run.Error = NodeError, newActionError("E0756", "Exception parsing Kill node message [%v]", err)
	}
	run.Error = truncateError(run.Error)
	e.job.Status, e.job.Message = Killed, run.Error.Message
	return nil
}
