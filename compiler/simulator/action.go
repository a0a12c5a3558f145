package simulator

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf16"

	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/timetable"
)

// ExpressionErrorCode is the code of an expression that cannot be evaluated.
const ExpressionErrorCode = "EL_ERROR"

// The codes of the errors that take no error transition, by the type that Oozie's executors give them.
var (
	// failingCodes fail the job, unless the action is retried.
	failingCodes = []string{ExpressionErrorCode, "JA010", "JA017", "EJ001"}
	// suspendingCodes suspend the job at once, and transientCodes after transientRetryCount automatic retries.
	suspendingCodes = []string{"JA002", "JA003", "JA004", "JA005"}
	transientCodes  = []string{"JA001", "JA006", "JA009"}
)

const transientRetryCount = 3

// attemptResult is the outcome of one start of an action.
type attemptResult struct {
	// failure is nil if the attempt has not failed.
	failure *ActionError
	// hasStarted is true if the failure is the result of a program or a job, and not of the attempt to start that.
	hasStarted bool
}

// runAction follows ActionStartXCommand and ActionEndXCommand.
func (e *execution) runAction(run *NodeRun, node *definition.Action) error {
	maxRetries, err := e.resolveMaxRetries(node)
	if err != nil {
		return err
	}
	if e.FindMock != nil {
		run.mock = e.FindMock(e.getNodePath(node.Name))
	}
	for body, retryCount, transientCount := e.bodies[node.Name], 0, 0; ; {
		run.Attempts++
		result, err := e.attemptAction(run, node, body)
		if err != nil || result.failure == nil {
			return e.finishAction(run, node, err)
		}
		failure := truncateError(result.failure)
		switch isTransient := slices.Contains(transientCodes, failure.Code); {
		case isTransient && transientCount < transientRetryCount:
			transientCount++
		case isTransient || slices.Contains(suspendingCodes, failure.Code):
			e.stopJob(run, NodeSuspended, failure)
			return nil
		case retryCount < maxRetries && e.cluster.target.Server.RetriesCode(failure.Code):
			retryCount++
			if result.hasStarted {
				run.recordedError = failure
			}
		case slices.Contains(failingCodes, failure.Code):
			e.stopJob(run, NodeFailed, failure)
			return nil
		default:
			run.Status, run.Transition, run.Error, run.recordedError = NodeError, node.Error, failure, failure
			if !result.hasStarted {
				run.externalStatus = "ERROR"
			}
			e.lastErrorNode = node.Name
			return nil
		}
		if run.Body != nil {
			body = parseTemplate(run.Body, e.cluster.version) // Oozie stores the evaluated text, and evaluates it again.
		}
	}
}

// finishAction completes an action whose last attempt has not failed, unless err is set.
func (e *execution) finishAction(run *NodeRun, node *definition.Action, err error) error {
	if child := run.Child; child != nil && child.Status != Succeeded {
		run.Status = NodeRunning
		e.job.Message = fmt.Sprintf("the job never ends, because the sub-workflow of %s is %s: %s", node.Name,
			child.Status, child.Message)
		return err
	}
	run.Transition = node.OK
	if run.mock != nil && capturesOutput(run.Body) {
		run.Captured = run.mock.Captured
	}
	return err
}

// resolveMaxRetries evaluates retry-max, which the server limits.
func (e *execution) resolveMaxRetries(node *definition.Action) (int, error) {
	if node.RetryMax == "" {
		return 0, nil
	}
	var count int
	text, err := timetable.Properties(e.properties).Resolve(node.RetryMax)
	if err == nil {
		count, err = strconv.Atoi(text)
	}
	if err != nil {
		return 0, &SubmitError{Code: "E0703", Message: fmt.Sprintf("retry-max of %s is invalid: %v", node.Name, err)}
	}
	return min(count, e.cluster.target.Server.MaxRetries), nil
}

func (e *execution) attemptAction(run *NodeRun, node *definition.Action, body *template) (attemptResult, error) {
	evaluated, err := body.evaluate(e.evaluator.evaluateText)
	element, isLauncherAction := node.Type(), isLauncher(node.Type())
	switch {
	case isSimulationError(err):
		return attemptResult{}, err
	case err != nil && isLauncherAction:
		return attemptResult{failure: convertEvaluationError(err, "JA007")}, nil
	case err != nil:
		return attemptResult{failure: convertEvaluationError(err, "JDOMParseException")}, nil
	}
	run.Body = evaluated
	if failure := checkStart(evaluated, e.cluster.version); failure != nil {
		return attemptResult{failure: failure}, nil
	}
	run.externalID, run.trackerURI, run.externalStatus = "-", "-", "OK"
	var injected *ActionError
	if mock := run.mock; mock != nil && (mock.Attempts == 0 || run.Attempts <= mock.Attempts) {
		injected = mock.Error
	}
	switch {
	case isLauncherAction:
		return e.runLauncher(run, injected)
	case injected != nil:
		return attemptResult{failure: injected}, nil
	case element == subWorkflowElement:
		return e.runSubWorkflow(run)
	case element == fsElement:
		return splitActionError(e.runFSAction(evaluated, run.Attempts > 1))
	}
	return attemptResult{}, nil
}

// splitActionError returns an *ActionError as the failure of a start, and any other error as it is.
func splitActionError(err error) (attemptResult, error) {
	if failure, isActionError := errors.AsType[*ActionError](err); isActionError {
		return attemptResult{failure: failure}, nil
	}
	return attemptResult{}, err
}

// launcherStartCodes are the errors that prevent a launcher from starting, so that its <prepare> does not run.
var launcherStartCodes = slices.Concat(suspendingCodes, transientCodes,
	[]string{"JA007", "JA008", "JA010", "JA020", "JA021", "EJ001"})

func (e *execution) runLauncher(run *NodeRun, injected *ActionError) (attemptResult, error) {
	if injected != nil && slices.Contains(launcherStartCodes, injected.Code) {
		run.externalID, run.trackerURI = "", ""
		return attemptResult{failure: injected}, nil
	}
	e.launcherCount++
	run.externalID = fmt.Sprintf("application_0000000000000_%04d", e.launcherCount)
	run.externalStatus = string(Succeeded)
	if address := definition.FindResourceManager(run.Body); address != nil {
		run.trackerURI = address.Text
	}
	if injected != nil {
		run.externalStatus = "FAILED/KILLED"
	}
	return attemptResult{injected, true}, e.runPrepare(run.Body)
}

func (e *execution) runSubWorkflow(run *NodeRun) (attemptResult, error) {
	run.trackerURI = "local"
	// A retry finds the job of the first attempt.
	if run.Child == nil {
		child, err := e.submitChild(run.Body, e.job.ID, e.Files)
		if appPath := run.Body.ChildText("app-path"); errors.Is(err, errNoDefinition) {
			if run.mock == nil && e.cluster.isUnderRoot(appPath) {
				return attemptResult{}, newUnsupportedError("the workflow %s without a mock: it is under the root, but "+
					"the project does not deploy it", appPath)
			}
			// A workflow outside the project is like any other program.
			e.jobCount++
			run.externalID, run.externalStatus = formatJobID(e.jobCount-1), string(Succeeded)
			return attemptResult{}, nil
		}
		if err != nil {
			run.externalID, run.trackerURI = "", ""
			return splitActionError(err)
		}
		run.Child, err = e.runJob(child, e.getNodePath(run.Node.NodeName()))
		if err != nil {
			return attemptResult{}, err
		}
	}
	run.externalID, run.externalStatus = run.Child.ID, string(run.Child.Status)
	if run.Child.Status == Killed || run.Child.Status == Failed {
		return attemptResult{&ActionError{}, true}, nil
	}
	return attemptResult{}, nil
}

func formatJobID(number int) string { return fmt.Sprintf("%07d-000000000000000-oozie-test-W", number) }

// truncateError limits the message to what Oozie's database stores.
func truncateError(failure *ActionError) *ActionError {
	const maxLength = 500
	if len(failure.Message) <= maxLength {
		return failure
	}
	units := utf16.Encode([]rune(failure.Message))
	return &ActionError{failure.Code, string(utf16.Decode(units[:min(maxLength, len(units))]))}
}
