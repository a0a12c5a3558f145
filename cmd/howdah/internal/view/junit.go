package view

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/testsuite"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/printable"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	ClassName string        `xml:"classname,attr"`
	File      string        `xml:"file,attr,omitempty"`
	Line      int           `xml:"line,attr,omitempty"`
	Failure   *junitProblem `xml:"failure"`
	Error     *junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Details string `xml:",cdata"`
}

func newJUnitProblem(message, details string) *junitProblem {
	return &junitProblem{printable.OneLine(message), printable.Sanitize(details)}
}

// WriteJUnit writes a test suite for each file, and a test case for each job. Errors that prevent all runs are one
// test case, so that a CI system does not show an empty, passing report.
func WriteJUnit(w io.Writer, report TestReport) error {
	var document junitReport
	if report.Diagnostics.HasErrors() {
		document.addCase(junitCase{
			Name: "load", ClassName: schema.TestDirectory, Error: describeJUnitErrors(report.Diagnostics),
		})
	}
	for _, run := range report.Runs {
		template := junitCase{
			Name: run.Name, ClassName: run.Location.File, File: run.Location.File, Line: run.Location.Line,
		}
		if len(run.Diagnostics) > 0 {
			template.Error = describeJUnitErrors(run.Diagnostics)
			document.addCase(template)
			continue
		}
		for _, job := range run.Jobs {
			document.addCase(newJUnitCase(template, job))
		}
	}
	encoded, err := xml.MarshalIndent(document, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, encoded)
	}
	return err
}

func newJUnitCase(template junitCase, job testsuite.JobResult) junitCase {
	if job.FailingStep != "" {
		template.Name += " with " + job.FailingStep + " failing"
	}
	if len(job.Failures) > 0 {
		template.Failure = newJUnitProblem(summarizeTestFailure(job.Failures[0]), formatTestJob(job))
	}
	return template
}

func describeJUnitErrors(diagnostics hcl.Diagnostics) *junitProblem {
	var summaries, lines []string
	for _, d := range diagnostics {
		if d.Severity != hcl.DiagError {
			continue
		}
		line := d.Summary + ": " + d.Detail
		if d.Subject != nil {
			line = diag.FormatLocation(*d.Subject) + ": " + line
		}
		summaries, lines = append(summaries, d.Summary), append(lines, line)
	}
	return newJUnitProblem(summaries[0], strings.Join(lines, "\n"))
}

// addCase adds testCase to the last suite, or to a new one if its class name differs.
func (r *junitReport) addCase(testCase junitCase) {
	if len(r.Suites) == 0 || r.Suites[len(r.Suites)-1].Name != testCase.ClassName {
		r.Suites = append(r.Suites, &junitSuite{Name: testCase.ClassName})
	}
	suite := r.Suites[len(r.Suites)-1]
	suite.Cases = append(suite.Cases, testCase)
	for _, counts := range []*junitCounts{&r.junitCounts, &suite.junitCounts} {
		counts.Tests++
		if testCase.Failure != nil {
			counts.Failures++
		}
		if testCase.Error != nil {
			counts.Errors++
		}
	}
}
