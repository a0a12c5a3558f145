package view

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/terminal"
	"github.com/howdah-hcl/howdah/schema/printable"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/jobs"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// PrintSubmission describes the application that submission will run.
func PrintSubmission(out Output, submission *jobs.Submission) {
	application := submission.Application
	fmt.Fprintln(out.Stderr, out.Stderr.Bold(printable.Sanitize(string(application.Address))))
	if application.Description != "" {
		fmt.Fprintln(out.Stderr, indentText("", application.Description))
	}
	if submission.Difference != "" {
		PrintWarning(out, errors.New("the deployed application differs from the source: "+submission.Difference))
	}
}

// FormatParamPrompt returns the prompt for the value of param.
func FormatParamPrompt(param release.Param) string {
	prompt := "\n"
	if param.Description != "" {
		prompt += printable.Sanitize(param.Description) + "\n"
	}
	switch {
	case param.Sensitive:
		return prompt + param.Name + " (not shown): "
	case param.Type != release.ParamString:
		return prompt + fmt.Sprintf("%s (%s): ", param.Name, param.Type)
	default:
		return prompt + param.Name + ": "
	}
}

// PrintParams lists the values of submission's params.
func PrintParams(out Output, submission *jobs.Submission) {
	var rows [][]string
	for _, param := range redactDefaults(submission.Params) {
		value, isProvided := submission.Value(param)
		if !isProvided {
			value = cmp.Or(param.Default, `""`) + " (default)"
		}
		rows = append(rows, []string{param.Name, "= " + value})
	}
	writeColumns(out.Stderr, "  ", rows)
}

// PrintSkippedSteps lists the steps that a rerun skips.
func PrintSkippedSteps(out Output, steps []jobs.Step) {
	for _, step := range steps {
		fmt.Fprintf(out.Stderr, "Skipping %s, which succeeded.\n", printable.Sanitize(step.Name))
	}
}

// PrintDryRun reports that Oozie accepts submission.
func PrintDryRun(out Output, submission *jobs.Submission) error {
	if out.Format == JSON {
		return printJSON(out, struct {
			Accepted bool `json:"accepted"`
		}{true})
	}
	fmt.Fprintf(out.Stdout, "Oozie accepts %s. Nothing was run.\n", submission.Application.Address)
	return nil
}

// PrintJobStarted prints the id of a new job. If isWaiting is true, JSON output is left to PrintJobOutcome.
func PrintJobStarted(out Output, id string, isWaiting bool) error {
	switch {
	case out.Format != JSON:
		fmt.Fprintln(out.Stdout, id)
	case isWaiting:
		fmt.Fprintln(out.Stderr, "Started", id)
	default:
		return printJSON(out, struct {
			ID string `json:"id"`
		}{id})
	}
	return nil
}

// JobProgress writes a line to stderr for each status change of a job's steps.
type JobProgress struct {
	Output Output
	Now    func() time.Time
}

// Step reports the new status of step.
func (v JobProgress) Step(step jobs.Step) {
	status := formatStatus(v.Output.Stderr.Palette, step.Status, len(oozie.ActionStartManual))
	line := fmt.Sprintf("%s  %s  %s", v.Now().UTC().Format(time.TimeOnly), status, printable.Sanitize(step.Name))
	switch {
	case step.Failure != nil && step.Failure.Code != "":
		line += "  " + printable.Sanitize(string(step.Failure.Code))
	case step.Status.IsFinished():
		line += "  " + formatDuration(step.Started, step.Ended)
	case step.ExternalID != "":
		line += "  " + printable.Sanitize(step.ExternalID)
	}
	fmt.Fprintln(v.Output.Stderr, strings.TrimSpace(line))
}

// Notice reports an event that is not a status change.
func (v JobProgress) Notice(text string) { PrintNotice(v.Output, text) }

// formatStatus pads status to width and colours it.
func formatStatus(p terminal.Palette, status oozie.Status, width int) string {
	text := fmt.Sprintf("%-*s", width, printable.Sanitize(string(status)))
	switch {
	case status == oozie.Succeeded, status == oozie.ActionOK:
		return p.Green(text)
	case status.IsFinished():
		return p.Red(text)
	default:
		return p.Yellow(text)
	}
}

// PrintJobOutcome reports the final status of a job that was followed with --wait.
func PrintJobOutcome(out Output, job *jobs.Job) error {
	colors := out.Stderr.Palette
	writeFailures(out.Stderr, colors, job, "")
	fmt.Fprintf(out.Stderr, "\nThe job is %s", formatStatus(colors, job.Status, 0))
	switch {
	case job.Status == oozie.Succeeded:
		fmt.Fprintf(out.Stderr, ", after %s.\n", formatDuration(job.Started, job.Ended))
	case job.Status.IsSuspended():
		fmt.Fprintf(out.Stderr, ". After fixing the cause: howdah job resume %s\n", job.ID)
	default:
		fmt.Fprintf(out.Stderr, ". To continue after a fix: howdah job rerun %s\n", job.ID)
	}
	if out.Format == JSON {
		return PrintJob(out, job, false)
	}
	return nil
}

// writeFailures describes each failed step, and then the kill node's message unless that repeats a step's error.
func writeFailures(w io.Writer, colors terminal.Palette, job *jobs.Job, indent string) {
	message := job.Message
	for _, step := range job.Steps {
		failure := step.Failure
		if failure == nil {
			continue
		}
		title := fmt.Sprintf("Step %s failed", step.Name)
		if step.Location.File != "" {
			title += fmt.Sprintf(" (%s)", step.Location)
		}
		fmt.Fprintf(w, "\n%s%s\n", indent, colors.Red(printable.Sanitize(title)))
		details := []string{failure.Meaning}
		if text := strings.TrimPrefix(failure.Message, string(failure.Code)+": "); failure.Code != "" || text != "" {
			details = []string{strings.Trim(fmt.Sprintf("%s: %s", failure.Code, text), ": "), failure.Meaning}
			if text != "" && strings.HasSuffix(message, text) && strings.Contains(message, step.Name) {
				message = ""
			}
		}
		if failure.NotRetried {
			details = append(details, describeMissingRetry(failure.Code))
		}
		if failure.Log != nil {
			details = append(details, describeLog(job.ID+"@"+step.Node, failure.Log)...)
		}
		if child := failure.Child; child != nil {
			details = append(details, fmt.Sprintf("Its job %s is %s.", child.ID, child.Status))
		}
		for _, detail := range details {
			if detail != "" {
				fmt.Fprintln(w, indentText(indent+"  ", detail))
			}
		}
		if failure.Child != nil {
			writeFailures(w, colors, failure.Child, indent+"  ")
		}
	}
	if message != "" {
		fmt.Fprintf(w, "\n%s\n", indentText(indent, message))
	}
}

func describeMissingRetry(code oozie.Code) string {
	const setting = "oozie.service.LiteWorkflowStoreService.user.retry.error.code.ext"
	if code == "" {
		return "It was not retried: the error has no code, which the server retries only if " + setting + " is ALL."
	}
	return fmt.Sprintf("It was not retried: the server retries only the error codes on its list, and %s is not one. "+
		"An administrator can add it to %s.", code, setting)
}

// describeLog returns the paragraphs for the log of the step with stepID.
func describeLog(stepID string, log *jobs.LogExcerpt) (paragraphs []string) {
	if log.ExitStatus != 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("The command's exit status was %d.", log.ExitStatus))
	}
	for _, section := range []struct {
		heading string
		lines   []string
	}{{"YARN's diagnostics", log.Diagnostics}, {"Last lines of stdout", log.Stdout}, {"Last lines of stderr", log.Stderr}} {
		if len(section.lines) > 0 {
			paragraphs = append(paragraphs, section.heading+":\n  "+strings.Join(section.lines, "\n  "))
		}
	}
	if log.ReadError != "" {
		paragraphs = append(paragraphs, "Its logs could not be read: "+log.ReadError)
	}
	return append(paragraphs, "Its output: howdah job log "+stepID+" --stderr (or --stdout)")
}

func formatDuration(from, to time.Time) string {
	if from.IsZero() || to.IsZero() {
		return ""
	}
	return to.Sub(from).String()
}
