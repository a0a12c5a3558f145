package view

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
	"github.com/howdah-hcl/howdah/compiler/syntax"
	"github.com/howdah-hcl/howdah/compiler/testsuite"
	"github.com/howdah-hcl/howdah/schema/printable"
	"github.com/howdah-hcl/howdah/schema/release"
)

// TestReport is the result of `howdah test`.
type TestReport struct {
	// Diagnostics are those of loading the tests. Runs is empty if they have errors.
	Diagnostics hcl.Diagnostics
	Sources     *syntax.Sources
	Runs        []*testsuite.RunResult
	// Coverage is nil without --coverage.
	Coverage *testsuite.Coverage
}

func (r TestReport) countRuns(status testsuite.Status) (count int) {
	for _, run := range r.Runs {
		if run.GetStatus() == status {
			count++
		}
	}
	return count
}

// PrintTestReport prints a line for each run, the details of those that did not pass, and a summary.
func PrintTestReport(out Output, report TestReport) error {
	if out.Format == JSON {
		return printJSON(out, newJSONTestReport(report))
	}
	PrintDiagnostics(out, report.Diagnostics, report.Sources)
	if errorCount := len(report.Diagnostics.Errs()); errorCount > 0 {
		fmt.Fprintf(out.Stderr, "%s. No test was run.\n", humanize.Count(errorCount, "error"))
		return nil
	}
	w := bufio.NewWriter(out.Stdout)
	colors := out.Stdout.Palette
	labels := map[testsuite.Status]string{
		testsuite.Passed: colors.Green("PASS "), testsuite.Failed: colors.Red("FAIL "),
		testsuite.Error: colors.Red("ERROR"),
	}
	for i, run := range report.Runs {
		if i == 0 || report.Runs[i-1].Location.File != run.Location.File {
			fmt.Fprintln(w, colors.Bold(printable.OneLine(run.Location.File)))
		}
		fmt.Fprintf(w, "  %s %s%s\n", labels[run.GetStatus()], run.Name, describeFailingSteps(run))
		for _, job := range run.Jobs {
			if len(job.Failures) > 0 || len(run.Diagnostics) > 0 && job.FailingStep == "" {
				fmt.Fprintf(w, "\n%s\n\n", indentText("    ", formatTestJob(job)))
			}
		}
		if len(run.Diagnostics) > 0 {
			if err := w.Flush(); err != nil {
				return err
			}
			PrintDiagnostics(out, run.Diagnostics, report.Sources)
		}
	}
	if report.Coverage != nil {
		writeCoverage(w, report.Coverage)
	}
	fmt.Fprintf(w, "\n%d passed, %d failed", report.countRuns(testsuite.Passed), report.countRuns(testsuite.Failed))
	if errorCount := report.countRuns(testsuite.Error); errorCount > 0 {
		fmt.Fprintf(w, ", %d with errors", errorCount)
	}
	fmt.Fprintln(w, ".")
	return w.Flush()
}

func describeFailingSteps(run *testsuite.RunResult) string {
	stepCount := 0
	for _, job := range run.Jobs {
		if job.FailingStep != "" {
			stepCount++
		}
	}
	if stepCount == 0 {
		return ""
	}
	return " (failing each of " + humanize.Count(stepCount, "step") + ")"
}

// formatTestJob returns a job's failed assertions and its route, as unsanitized lines.
func formatTestJob(job testsuite.JobResult) string {
	var text strings.Builder
	if job.FailingStep != "" {
		fmt.Fprintf(&text, "With %s failing:\n", job.FailingStep)
	}
	for _, failure := range job.Failures {
		fmt.Fprintf(&text, "%s: %s\n", failure.Location, summarizeTestFailure(failure))
		if failure.Condition != "" {
			fmt.Fprintln(&text, indentText("  ", "condition = "+failure.Condition))
		}
		for _, operand := range failure.Operands {
			fmt.Fprintf(&text, "    %s is %s\n", printable.CollapseWhitespace(operand.Expression), operand.Value)
		}
		for _, reason := range failure.Errors {
			fmt.Fprintln(&text, indentText("    ", "It cannot be evaluated: "+reason))
		}
	}
	if len(job.Route) > 0 {
		rows := make([][]string, len(job.Route))
		for i, entry := range job.Route {
			rows[i] = []string{entry.Address, entry.Outcome}
		}
		fmt.Fprintln(&text, "Route:")
		writeColumns(&text, "  ", rows)
	}
	if job.Status != "" {
		fmt.Fprintln(&text, strings.TrimSuffix("Job "+string(job.Status)+": "+printable.MarkLineBreaks(job.Message), ": "))
	}
	return text.String()
}

func summarizeTestFailure(failure testsuite.Failure) string {
	if failure.Message == "" {
		return "The assertion failed."
	}
	return strings.TrimSpace(failure.Message)
}

func writeCoverage(w io.Writer, coverage *testsuite.Coverage) {
	fmt.Fprintf(w, "\nCoverage: %d of %d steps, %d of %d branches.\n", coverage.Steps.Reached, coverage.Steps.Total,
		coverage.Branches.Reached, coverage.Branches.Total)
	if len(coverage.Unreached) == 0 {
		return
	}
	rows := make([][]string, len(coverage.Unreached))
	for i, item := range coverage.Unreached {
		description := item.Branch
		if item.Role == release.NodeOrdinary {
			description = "step"
		} else if item.Role != "" {
			description = string(item.Role) + " step"
		}
		rows[i] = []string{item.Location.String(), string(item.Application), item.Address, description}
	}
	fmt.Fprintln(w, "No run reached:")
	writeColumns(w, "  ", rows)
}

type jsonTestRun struct {
	Name        string                 `json:"name"`
	Location    release.SourceLocation `json:"location"`
	Address     string                 `json:"address"`
	Status      testsuite.Status       `json:"status"`
	Jobs        []testsuite.JobResult  `json:"jobs"`
	Diagnostics []jsonDiagnostic       `json:"diagnostics"`
}

type jsonTestReport struct {
	Success     bool                `json:"success"`
	PassedCount int                 `json:"passed_count"`
	FailedCount int                 `json:"failed_count"`
	ErrorCount  int                 `json:"error_count"`
	Runs        []jsonTestRun       `json:"runs"`
	Diagnostics []jsonDiagnostic    `json:"diagnostics"`
	Coverage    *testsuite.Coverage `json:"coverage,omitempty"`
}

func newJSONTestReport(report TestReport) jsonTestReport {
	document := jsonTestReport{
		PassedCount: report.countRuns(testsuite.Passed), FailedCount: report.countRuns(testsuite.Failed),
		ErrorCount: report.countRuns(testsuite.Error), Runs: []jsonTestRun{},
		Diagnostics: newJSONValidation(report.Diagnostics).Diagnostics, Coverage: report.Coverage,
	}
	document.Success = !report.Diagnostics.HasErrors() && document.PassedCount == len(report.Runs)
	for _, run := range report.Runs {
		document.Runs = append(document.Runs, jsonTestRun{
			run.Name, run.Location, run.Address, run.GetStatus(), append([]testsuite.JobResult{}, run.Jobs...),
			newJSONValidation(run.Diagnostics).Diagnostics,
		})
	}
	return document
}
