package view

import (
	"fmt"
	"io"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/compiler/diag"
)

// Validation is the result of `howdah validate`.
type Validation struct {
	*compiler.Result
	// Version is Howdah's version.
	Version string
	// RepositoryPath converts a project's file name to a path relative to the repository root, as code hosts require.
	RepositoryPath func(name string) string
}

// PrintValidation prints the diagnostics of result, and in text format a summary.
func PrintValidation(out Output, result Validation) error {
	switch out.Format {
	case JSON:
		return printJSON(out, newJSONValidation(result.Diagnostics))
	case SARIF:
		return encodeJSON(out, newSARIFLog(result))
	case GitHub:
		writeGitHubAnnotations(out.Stdout, result)
		return nil
	}
	PrintDiagnostics(out, result.Diagnostics, result.Sources)
	errorCount := len(result.Diagnostics.Errs())
	warnings := ""
	if n := len(result.Diagnostics) - errorCount; n > 0 {
		warnings = ", " + humanize.Count(n, "warning")
	}
	if errorCount > 0 {
		fmt.Fprintf(out.Stderr, "%s%s.\n", humanize.Count(errorCount, "error"), warnings)
	} else {
		fmt.Fprintf(out.Stdout, "%s %s%s.\n", out.Stdout.Green("Valid:"),
			humanize.Count(len(result.Release.Applications), "application"), warnings)
	}
	return nil
}

type jsonPosition struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

type jsonRange struct {
	File  string       `json:"file"`
	Start jsonPosition `json:"start"`
	End   jsonPosition `json:"end"`
}

type jsonDiagnostic struct {
	Severity string     `json:"severity"`
	Code     string     `json:"code"`
	Summary  string     `json:"summary"`
	Detail   string     `json:"detail"`
	Range    *jsonRange `json:"range,omitempty"`
}

type jsonValidation struct {
	Valid        bool             `json:"valid"`
	ErrorCount   int              `json:"error_count"`
	WarningCount int              `json:"warning_count"`
	Diagnostics  []jsonDiagnostic `json:"diagnostics"`
}

func newJSONValidation(diagnostics hcl.Diagnostics) jsonValidation {
	errorCount := len(diagnostics.Errs())
	report := jsonValidation{errorCount == 0, errorCount, len(diagnostics) - errorCount, []jsonDiagnostic{}}
	for _, d := range diagnostics {
		entry := jsonDiagnostic{Severity: formatSeverity(d), Code: diag.IDOf(d), Summary: d.Summary, Detail: d.Detail}
		if subject := d.Subject; subject != nil {
			entry.Range = &jsonRange{
				subject.Filename,
				jsonPosition{subject.Start.Line, subject.Start.Column},
				jsonPosition{subject.End.Line, subject.End.Column},
			}
		}
		report.Diagnostics = append(report.Diagnostics, entry)
	}
	return report
}

var (
	githubMessageEscaper  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubPropertyEscaper = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// writeGitHubAnnotations writes workflow commands, which GitHub Actions displays on the source lines.
func writeGitHubAnnotations(w io.Writer, result Validation) {
	for _, d := range result.Diagnostics {
		location := ""
		if subject := d.Subject; subject != nil {
			location = fmt.Sprintf("file=%s,line=%d,endLine=%d,",
				githubPropertyEscaper.Replace(result.RepositoryPath(subject.Filename)), subject.Start.Line,
				subject.End.Line)
			if subject.Start.Line == subject.End.Line {
				location += fmt.Sprintf("col=%d,endColumn=%d,", subject.Start.Column, subject.End.Column)
			}
		}
		fmt.Fprintf(w, "::%s %stitle=%s::%s\n",
			formatSeverity(d), location, githubPropertyEscaper.Replace(d.Summary), githubMessageEscaper.Replace(d.Detail))
	}
}
