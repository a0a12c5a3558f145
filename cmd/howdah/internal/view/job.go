package view

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
	"github.com/howdah-hcl/howdah/cmd/howdah/internal/terminal"
	"github.com/howdah-hcl/howdah/schema/printable"
	"github.com/howdah-hcl/howdah/targets/jobs"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// writeFields writes aligned name and value pairs, and omits those with an empty value.
func writeFields(w io.Writer, indent string, fields [][]string) {
	writeColumns(w, indent, slices.DeleteFunc(fields, func(field []string) bool { return field[1] == "" }))
}

func writeValues(w io.Writer, indent string, values map[string]string) {
	var rows [][]string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		rows = append(rows, []string{key, "= " + values[key]})
	}
	writeColumns(w, indent, rows)
}

func formatTimestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.DateTime) + "Z"
}

// PrintJobs lists jobs.
func PrintJobs(out Output, rows []jobs.Summary) error {
	switch {
	case out.Format == JSON:
		return printJSON(out, struct {
			Jobs []jobs.Summary `json:"jobs"`
		}{rows})
	case len(rows) == 0:
		fmt.Fprintln(out.Stderr, "No jobs match.")
	default:
		writeJobSummaries(out.Stdout, rows)
	}
	return nil
}

func writeJobSummaries(w io.Writer, summaries []jobs.Summary) {
	rows := [][]string{{"ID", "APPLICATION", "STATUS", "USER", "CREATED", "DURATION"}}
	for _, job := range summaries {
		duration := ""
		if kind, _, _, _ := oozie.ParseID(job.ID); kind == oozie.WorkflowJob {
			duration = formatDuration(job.Started, job.Ended)
		}
		rows = append(rows, []string{
			job.ID, cmp.Or(string(job.Address), job.Name), string(job.Status), job.User, formatTimestamp(job.Created),
			duration,
		})
	}
	writeColumns(w, "", rows)
}

func writeHeading(w terminal.Stream, text string) {
	fmt.Fprintf(w, "\n%s\n", w.Bold(printable.Sanitize(text)))
}

// PrintJob prints job. If full is true, text output includes control nodes and each step's configuration.
func PrintJob(out Output, job *jobs.Job, full bool) error {
	if out.Format == JSON {
		return printJSON(out, job)
	}
	start, end := "Started", "Ended"
	if job.Kind != oozie.WorkflowJob {
		start, end = "Start", "End"
	}
	writeFields(out.Stdout, "", [][]string{
		{"Job", job.ID}, {"Application", string(job.Address)}, {"Name", job.Name}, {"Status", string(job.Status)},
		{"Reruns", formatNonZero(job.Reruns)}, {"User", job.User}, {"Started by", job.Parent}, {"Path", job.Path},
		{"Created", formatTimestamp(job.Created)}, {start, formatTimestamp(job.Started)},
		{end, formatTimestamp(job.Ended)}, {"Console", job.ConsoleURL},
	})
	writeHeading(out.Stdout, "Properties")
	writeValues(out.Stdout, "  ", job.Properties)
	switch job.Kind {
	case oozie.BundleJob:
		writeHeading(out.Stdout, "Coordinators")
		writeJobSummaries(out.Stdout, job.Members)
	case oozie.CoordinatorJob:
		writeHeading(out.Stdout, fmt.Sprintf("Runs (the latest %d of %d)", len(job.Runs), job.TotalRuns))
		rows := [][]string{{"ID", "NOMINAL TIME", "STATUS", "WORKFLOW", "ERROR"}}
		for _, run := range job.Runs {
			rows = append(rows, []string{
				run.ID, formatTimestamp(run.Time), string(run.Status), run.WorkflowID, run.Error,
			})
		}
		writeColumns(out.Stdout, "  ", rows)
	default:
		printSteps(out, job.Steps, full)
		writeFailures(out.Stdout, out.Stdout.Palette, job, "")
	}
	return nil
}

func formatNonZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func printSteps(out Output, steps []jobs.Step, full bool) {
	writeHeading(out.Stdout, "Steps")
	rows := [][]string{{"STEP", "TYPE", "STATUS", "STARTED", "DURATION", "EXTERNAL ID"}}
	for _, step := range steps {
		if full || !step.Control {
			rows = append(rows, []string{
				step.Name, step.Type, string(step.Status), formatTimestamp(step.Started),
				formatDuration(step.Started, step.Ended), step.ExternalID,
			})
		}
	}
	writeColumns(out.Stdout, "  ", rows)
	for _, step := range steps {
		// The configuration of a kill node is its message, which writeFailures shows.
		if !full || step.Configuration == "" || step.Type == "kill" {
			continue
		}
		writeHeading(out.Stdout, "Step "+step.Name)
		location := ""
		if step.Location.File != "" {
			location = step.Location.String()
		}
		writeFields(out.Stdout, "  ", [][]string{
			{"Source", location}, {"Node", step.Node}, {"Transition", step.Transition},
			{"Retries", formatNonZero(step.Retries)},
			{"Child jobs", strings.Join(step.ChildIDs, ", ")}, {"Console", step.ConsoleURL},
		})
		fmt.Fprintln(out.Stdout, indentText("  ", step.Configuration))
	}
}

// PrintJobDefinition prints the XML definition of the job with id.
func PrintJobDefinition(out Output, id, definition string) error {
	if out.Format == JSON {
		return printJSON(out, struct {
			ID         string `json:"id"`
			Definition string `json:"definition"`
		}{id, definition})
	}
	_, err := io.WriteString(terminal.SanitizingWriter{Output: out.Stdout}, definition)
	return err
}

// PrintJobOutput prints a job's captured values and lists its output files.
func PrintJobOutput(out Output, output *jobs.Output) error {
	if out.Format == JSON {
		return printJSON(out, output)
	}
	if len(output.Captured) == 0 && len(output.Locations) == 0 {
		fmt.Fprintf(out.Stderr, "%s captured nothing, and names no output directory.\n", output.ID)
	}
	for _, step := range slices.Sorted(maps.Keys(output.Captured)) {
		fmt.Fprintf(out.Stdout, "Captured by %s:\n", printable.Sanitize(step))
		writeValues(out.Stdout, "  ", output.Captured[step])
	}
	for _, location := range output.Locations {
		fmt.Fprintln(out.Stdout, printable.Sanitize(strings.TrimSpace(location.Path+": "+location.Problem)))
		var rows [][]string
		for _, file := range location.Files {
			size := humanize.Count(int(file.Size), "byte")
			if file.Dir {
				size = "directory"
			}
			rows = append(rows, []string{file.Path, size})
		}
		writeColumns(out.Stdout, "  ", rows)
	}
	return nil
}

// PrintJobChange reports, in text format, the status of the job with id after a kill, suspend or resume.
func PrintJobChange(out Output, id string, change jobs.Change) {
	switch {
	case out.Format == JSON:
	case change.Before == change.After:
		fmt.Fprintf(out.Stdout, "%s is already %s.\n", id, change.After)
	default:
		fmt.Fprintf(out.Stdout, "%s is %s.\n", id, change.After)
	}
}

// PrintJobChanges reports, in JSON format, all the changes that were passed to PrintJobChange.
func PrintJobChanges(out Output, changes []jobs.Change) error {
	if out.Format != JSON {
		return nil
	}
	return printJSON(out, struct {
		Jobs []jobs.Change `json:"jobs"`
	}{changes})
}

// PrintFindings prints the results of the checks of `howdah doctor`.
func PrintFindings(out Output, findings []jobs.Finding) error {
	if out.Format == JSON {
		return printJSON(out, struct {
			Findings []jobs.Finding `json:"findings"`
		}{findings})
	}
	w := out.Stdout
	styles := map[jobs.CheckStatus]func(string) string{jobs.Healthy: w.Green, jobs.Warning: w.Yellow, jobs.Fault: w.Red}
	for _, finding := range findings {
		status := styles[finding.Status](fmt.Sprintf("%-7s", finding.Status))
		fmt.Fprintf(w, "%s  %-21s  %s\n", status, finding.Subject, printable.OneLine(finding.Detail))
	}
	return nil
}
