package jobs

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/xmltree"
	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/yarn"
)

// Failure is the reason why a step did not succeed.
type Failure struct {
	Code    oozie.Code `json:"code,omitempty"`
	Message string     `json:"message,omitempty"`
	Meaning string     `json:"meaning,omitempty"`
	// NotRetried is true if the step had retries left, and the server does not retry Code.
	NotRetried bool `json:"not_retried,omitempty"`
	// Child is the job of the sub-workflow that caused the failure.
	Child *Job `json:"child,omitempty"`
	// Log is nil for a step that did not run on YARN, and until AttachLogs is called.
	Log *LogExcerpt `json:"log,omitempty"`
}

// LogExcerpt is what YARN has about a failed step.
type LogExcerpt struct {
	// Stdout and Stderr are the last relevant lines that the program wrote.
	Stdout []string `json:"stdout,omitempty"`
	Stderr []string `json:"stderr,omitempty"`
	// Diagnostics are the first lines of YARN's own explanation, such as an exceeded memory limit.
	Diagnostics []string `json:"diagnostics,omitempty"`
	// ExitStatus is that of a shell step's command.
	ExitStatus int `json:"exit_status,omitempty"`
	// ReadError is the reason why the logs could not be read.
	ReadError string `json:"problem,omitempty"`
}

func newFailure(action oozie.Action, redactor *jobconf.Redactor) *Failure {
	message := redactor.Redact(action.ErrorMessage)
	isFinal := action.Status == oozie.ActionError || action.Status == oozie.Failed
	return &Failure{
		Code: action.ErrorCode, Message: message, Meaning: describeError(action, message),
		NotRetried: isFinal && action.UserRetries < action.MaxUserRetries,
	}
}

var outputLimitPattern = regexp.MustCompile(`(?:Output|output\.properties) data exceeds its limit \[(\d+)\]`)

// describeError explains an action's error. Oozie reports an exceeded output limit under a code for other errors.
func describeError(action oozie.Action, message string) string {
	const (
		captureRemedy = " Print less, or write the data to a file and capture its path."
		sshLimit      = "the server's limit for ssh, which is 2,048 bytes unless oozie.servlet.CallbackServlet.max.data.len " +
			"is set."
	)
	if groups := outputLimitPattern.FindStringSubmatch(message); groups != nil {
		return fmt.Sprintf("The captured output exceeds the server's limit of %s bytes (oozie.action.max.output.data).",
			groups[1]) + captureRemedy
	}
	if action.Type != "ssh" || action.ErrorCode != "ERR_UNKNOWN_ERROR" {
		return action.ErrorCode.Description(message)
	}
	if findActionElement(action, "capture-output") != nil {
		return "The likely cause is captured output that exceeds " + sshLimit + captureRemedy
	}
	return "The likely cause is that the command failed, and its error output exceeds " + sshLimit
}

// findActionElement returns the first child of an action's evaluated XML with name, or nil.
func findActionElement(action oozie.Action, name string) *xmltree.Element {
	root, _ := xmltree.Parse([]byte(action.Conf)) // A nil root has no children.
	for element := range root.ChildrenNamed(name) {
		return element
	}
	return nil
}

// LogTimeouts limit the time that reading steps' logs takes.
type LogTimeouts struct {
	// Response is the time until a server starts to respond.
	Response time.Duration
	// Retry is how long a log that YARN is moving, at the end of its application, is requested again.
	Retry time.Duration
	// Total is the time for all logs.
	Total time.Duration
}

var (
	// InspectionTimeouts are for a command that must stay fast while YARN is unreachable.
	InspectionTimeouts = LogTimeouts{Response: time.Second, Total: 5 * time.Second}
	// OutcomeTimeouts are for a job that has only just ended.
	OutcomeTimeouts = LogTimeouts{Response: 5 * time.Second, Retry: 10 * time.Second, Total: 30 * time.Second}
)

// AttachLogs sets the Log of each failure in job and in its failed sub-workflows. An error becomes the log's Problem.
func (s *Service) AttachLogs(ctx context.Context, job *Job, timeouts LogTimeouts) {
	const maxConcurrentSteps = 16
	steps := listFailedLaunchers(job)
	if len(steps) == 0 {
		return
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeouts.Total, fmt.Errorf("timed out after %s", timeouts.Total))
	defer cancel()
	client, clientErr := yarn.New(s.Target, os.Getenv("HADOOP_CONF_DIR"), timeouts.Response)
	var group errgroup.Group
	group.SetLimit(maxConcurrentSteps)
	for _, step := range steps {
		group.Go(func() error {
			step.Failure.Log = &LogExcerpt{}
			err := clientErr
			if err == nil {
				err = step.readExcerpt(ctx, client, timeouts.Retry)
			}
			if err != nil {
				step.Failure.Log.ReadError = step.redactor.Redact(err.Error())
			}
			return nil
		})
	}
	_ = group.Wait() // No function returns an error.
}

func listFailedLaunchers(job *Job) (steps []Step) {
	for _, step := range job.Steps {
		switch failure := step.Failure; {
		case failure == nil:
		case failure.Child != nil:
			steps = append(steps, listFailedLaunchers(failure.Child)...)
		case yarn.IsID(step.ExternalID):
			steps = append(steps, step)
		}
	}
	return steps
}

// readExcerpt fills s.Failure.Log, in part if it returns an error.
func (s *Step) readExcerpt(ctx context.Context, client *yarn.Client, retryTimeout time.Duration) error {
	const maxBytes = 512 << 10
	source, err := findOutputSource(ctx, client, s.action)
	if err != nil {
		return err
	}
	// The launcher of Oozie 5 reports its error message as its diagnostics.
	if diagnostics := source.getDiagnostics(ctx); strings.TrimSpace(diagnostics) != strings.TrimSpace(s.action.ErrorMessage) {
		s.Failure.Log.Diagnostics = selectFirstLines(s.redactor.Redact(diagnostics))
	}
	output, err := source.readWithRetry(ctx, maxBytes, retryTimeout, yarn.Stdout, yarn.Stderr)
	if err != nil {
		return err
	}
	redactor := s.redactor.WithSecretLines()
	s.Failure.Log.Stdout = selectLastLines(redactor.Redact(output.stdout))
	s.Failure.Log.Stderr = selectLastLines(redactor.Redact(output.stderr))
	s.Failure.Log.ExitStatus = output.exitStatus
	return nil
}

// getDiagnostics returns YARN's explanation for the failure of the application, or of the job that it started last.
func (o *outputSource) getDiagnostics(ctx context.Context) string {
	application := o.application
	if childID := findLastChildID(o.action); !application.HasFailed() && childID != "" {
		// The launcher's logs are still useful if the child is unknown.
		child, err := o.client.GetApplication(ctx, childID, o.action.ConsoleURL)
		if err == nil {
			application = child
		}
	}
	if !application.HasFailed() {
		return ""
	}
	return application.Diagnostics
}

// findLastChildID returns the last YARN application or MapReduce job that an action's launcher started, or "".
func findLastChildID(action oozie.Action) string {
	id := action.ExternalChildIDs[strings.LastIndexByte(action.ExternalChildIDs, ',')+1:]
	if !yarn.IsID(id) {
		return ""
	}
	return id
}
