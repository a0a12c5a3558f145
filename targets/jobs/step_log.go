package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/yarn"
)

// outputSource is the YARN application in which an action's program runs.
type outputSource struct {
	client      *yarn.Client
	action      oozie.Action
	application *yarn.Application
}

func findOutputSource(ctx context.Context, client *yarn.Client, action oozie.Action) (*outputSource, error) {
	application, err := client.GetApplication(ctx, action.ExternalID, action.ConsoleURL)
	return &outputSource{client, action, application}, err
}

// programOutput is the end of what a program wrote. It is not redacted.
type programOutput struct {
	stdout, stderr string
	exitStatus     int
	isTruncated    bool
}

// isMapTask reports whether the launcher is Oozie 4's, whose id is that of a MapReduce job.
func (o *outputSource) isMapTask() bool { return strings.HasPrefix(o.action.ExternalID, "job_") }

// readOutput returns the program's output among the last maxBytes of each of streams.
func (o *outputSource) readOutput(ctx context.Context, maxBytes int, streams ...yarn.Stream) (programOutput, error) {
	findContainer := o.client.FindMasterContainer
	if o.isMapTask() {
		findContainer = o.client.FindMapContainer
	}
	container, err := findContainer(ctx, o.application)
	if err != nil {
		return programOutput{}, err
	}
	launcherStreams := streams
	// The launcher's stdout also has the program's exception, and the id of a Spark application.
	if (o.action.ErrorCode != "" || o.hasRemoteDriver()) && !slices.Contains(streams, yarn.Stdout) {
		launcherStreams = append(slices.Clone(streams), yarn.Stdout)
	}
	logs, err := o.readLogs(ctx, container, maxBytes, launcherStreams)
	if err != nil {
		return programOutput{}, err
	}
	if o.hasRemoteDriver() {
		if groups := sparkApplicationPattern.FindStringSubmatch(logs[yarn.Stdout].Text); groups != nil {
			return o.readDriver(ctx, groups[1], maxBytes, streams)
		}
		if !o.action.Status.IsFinished() {
			return programOutput{}, nil
		}
	}
	stdout := logs[yarn.Stdout]
	if o.isMapTask() {
		stdout.Text = strings.ReplaceAll(stdout.Text, "\nHeart beat\n", "\n")
	}
	return programOutput{
		stdout:     extractStdout(o.action.Type, stdout),
		stderr:     extractStderr(logs[yarn.Stderr]) + extractException(stdout),
		exitStatus: extractExitStatus(stdout), isTruncated: logs[streams[0]].IsTruncated,
	}, nil
}

func (o *outputSource) readLogs(
	ctx context.Context, container *yarn.Container, maxBytes int, streams []yarn.Stream,
) (_ map[yarn.Stream]yarn.Log, err error) {
	logs := map[yarn.Stream]yarn.Log{}
	for _, stream := range streams {
		logs[stream], err = o.client.ReadLog(ctx, container, stream, maxBytes)
		if err != nil {
			return nil, err
		}
	}
	return logs, nil
}

// hasRemoteDriver reports whether the action is Spark in cluster mode, whose launcher only submits the program.
func (o *outputSource) hasRemoteDriver() bool {
	hasText := func(name, text string) bool {
		element := findActionElement(o.action, name)
		return element != nil && strings.TrimSpace(element.Text) == text
	}
	return strings.HasPrefix(o.action.Type, "spark") && (hasText("mode", "cluster") || hasText("master", "yarn-cluster"))
}

// readDriver returns the output of the application master of a Spark application, in which its driver runs.
func (o *outputSource) readDriver(ctx context.Context, id string, maxBytes int, streams []yarn.Stream) (programOutput, error) {
	application, err := o.client.GetApplication(ctx, id, o.action.ConsoleURL)
	if err != nil {
		return programOutput{}, err
	}
	container, err := o.client.FindMasterContainer(ctx, application)
	if err != nil {
		return programOutput{}, err
	}
	logs, err := o.readLogs(ctx, container, maxBytes, streams)
	return programOutput{
		stdout: logs[yarn.Stdout].Text, stderr: extractStderr(logs[yarn.Stderr]), isTruncated: logs[streams[0]].IsTruncated,
	}, err
}

// readWithRetry repeats readOutput for up to timeout. When an application ends, its logs and its history move to
// other servers, and are unavailable for a few seconds.
func (o *outputSource) readWithRetry(
	ctx context.Context, maxBytes int, timeout time.Duration, streams ...yarn.Stream,
) (output programOutput, err error) {
	deadline := time.Now().Add(timeout)
	poller := newPoller(cluster.NoTimeout)
	poller.InitialInterval = 500 * time.Millisecond
	waitErr := poller.WaitUntil(ctx, func() (bool, error) {
		output, err = o.readOutput(ctx, maxBytes, streams...)
		return err == nil || !time.Now().Before(deadline), nil
	})
	if err != nil {
		return output, err
	}
	return output, waitErr
}

// StepLogOptions select what StepLog prints.
type StepLogOptions struct {
	Stream yarn.Stream
	// Follow continues until the step has ended.
	Follow bool
	// OnTruncation is called if the start of the output is omitted.
	OnTruncation func(error)
}

const (
	maxStepLogBytes        = 64 << 20
	stepLogResponseTimeout = 30 * time.Second
)

// StepLog writes what the program of the step ID@STEP wrote to a stream. The step is optional if the job has only one
// that runs on YARN.
func (s *Service) StepLog(ctx context.Context, id string, options StepLogOptions, w io.Writer) error {
	client, err := yarn.New(s.Target, os.Getenv("HADOOP_CONF_DIR"), stepLogResponseTimeout)
	if err != nil {
		return err
	}
	printer := stepLogPrinter{options: options, w: w}
	poller := newPoller(cluster.NoTimeout)
	poller.InitialInterval = time.Second
	return poller.WaitUntil(ctx, func() (bool, error) {
		step, err := s.findLauncherStep(ctx, id)
		if options.Follow && errors.Is(err, errStepPending) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		isLast := !options.Follow || step.Status.IsFinished()
		output, err := step.readOutput(ctx, client, options.Stream)
		if !isLast && errors.Is(err, yarn.ErrNotFound) {
			return false, nil
		}
		if err != nil {
			return false, step.redactor.RedactError(fmt.Errorf("cannot read the %s of step %s: %w", options.Stream, step.Name, err))
		}
		return isLast, printer.printNewLines(step, output)
	})
}

// stepLogPrinter writes successive reads of a step's log without repeating lines.
type stepLogPrinter struct {
	options StepLogOptions
	w       io.Writer
	// externalID is the application of the last read, and previous is its redacted text.
	externalID, previous string
	isTruncated          bool
}

func (p *stepLogPrinter) printNewLines(step *Step, output programOutput) error {
	// A retry runs in a new application, with a new log.
	if step.ExternalID != p.externalID {
		p.externalID, p.previous, p.isTruncated = step.ExternalID, "", false
	}
	if output.isTruncated && !p.isTruncated {
		p.isTruncated = true
		p.options.OnTruncation(fmt.Errorf("the log exceeds %d MiB, so only its end is printed; `yarn logs` prints all of "+
			"%s", maxStepLogBytes>>20, step.ExternalID))
	}
	text := output.stdout
	if p.options.Stream == yarn.Stderr {
		text = output.stderr
	}
	// An incomplete line may end in the first part of a secret.
	if !step.Status.IsFinished() {
		text = text[:strings.LastIndexByte(text, '\n')+1]
	}
	// A poll or the size limit may cut a multi-line secret.
	text = step.redactor.WithSecretLines().Redact(text)
	_, err := io.WriteString(p.w, findNewLines(p.previous, text))
	p.previous = text
	return err
}

func (s *Step) readOutput(ctx context.Context, client *yarn.Client, stream yarn.Stream) (programOutput, error) {
	if !yarn.IsID(s.ExternalID) {
		return programOutput{}, fmt.Errorf("it is %s, and its YARN application is %w", s.Status, yarn.ErrNotFound)
	}
	source, err := findOutputSource(ctx, client, s.action)
	if err != nil {
		return programOutput{}, err
	}
	return source.readWithRetry(ctx, maxStepLogBytes, OutcomeTimeouts.Retry, stream)
}

// describeOutputLocation returns where the output of an action without a launcher on YARN is, or "" for any other.
func describeOutputLocation(actionType string) string {
	switch {
	case actionType == "sub-workflow":
		return "is a job of its own"
	case !slices.ContainsFunc(schema.Actions, func(a *schema.Action) bool { return a.Element == actionType && !a.Launcher }):
		return ""
	case actionType == "ssh":
		return "runs on its host, which keeps its output"
	default:
		return "runs in the Oozie server, whose log `howdah job log` prints"
	}
}

func (s *Step) hasLauncher() bool {
	return !s.action.IsControlNode() && describeOutputLocation(s.action.Type) == ""
}

// errStepPending is the error for a step that a job may still reach.
var errStepPending = errors.New("has not yet reached")

// findLauncherStep returns the step ID@STEP, or for an id without a step the only one that has a launcher.
func (s *Service) findLauncherStep(ctx context.Context, id string) (*Step, error) {
	kind, jobID, name, err := oozie.ParseID(id)
	if err != nil {
		return nil, err
	}
	if kind != oozie.WorkflowJob {
		jobID, name = id, ""
	}
	job, err := s.Show(ctx, jobID)
	if err != nil {
		return nil, err
	}
	if job.Kind != oozie.WorkflowJob {
		return nil, fmt.Errorf("%s is not a workflow job; `howdah job show %[1]s` lists what it started", id)
	}
	steps, description := job.Steps, "a step that runs on YARN"
	if name != "" {
		steps = slices.DeleteFunc(steps, func(step Step) bool { return step.Node != name && step.Name != name })
		description = fmt.Sprintf("a step %q that runs on YARN", name)
	}
	launchers := slices.DeleteFunc(slices.Clone(steps), func(step Step) bool { return !step.hasLauncher() })
	switch {
	case len(launchers) == 1:
		return &launchers[0], nil
	case len(launchers) > 1:
		var choices strings.Builder
		for _, step := range launchers {
			fmt.Fprintf(&choices, "\n  %s@%s", job.ID, step.Node)
		}
		return nil, fmt.Errorf("%s has several steps on YARN; select one:%s", id, &choices)
	}
	if err := describeServerStep(steps); err != nil && (name != "" || job.Status.IsFinished()) {
		return nil, err
	}
	if job.Status.IsFinished() {
		return nil, fmt.Errorf("the job %s did not reach %s", job.ID, description)
	}
	return nil, fmt.Errorf("the job %s %w %s", job.ID, errStepPending, description)
}

// describeServerStep returns an error that says where the output of the first of steps without a launcher is, or nil.
func describeServerStep(steps []Step) error {
	for _, step := range steps {
		location := describeOutputLocation(step.action.Type)
		if step.action.Type == "sub-workflow" && step.ExternalID != "" {
			location += ", " + step.ExternalID
		}
		if location != "" {
			return fmt.Errorf("step %s has no log in YARN: it %s", step.Name, location)
		}
	}
	return nil
}
