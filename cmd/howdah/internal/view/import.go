package view

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
	"github.com/howdah-hcl/howdah/cmd/howdah/internal/terminal"
	"github.com/howdah-hcl/howdah/compiler/importer"
	"github.com/howdah-hcl/howdah/schema/printable"
)

// PrintImport reports the import of the tree at source into outputDirectory.
func PrintImport(out Output, report *importer.Report, source, outputDirectory string) error {
	if out.Format == JSON {
		return printJSON(out, report)
	}
	writeImportedDocuments(out.Stdout, report)
	if report.Count(importer.Failed) < len(report.Documents) {
		writeImportNextSteps(out.Stdout, report, source, outputDirectory)
	}
	return nil
}

func writeImportedDocuments(w terminal.Stream, report *importer.Report) {
	styles := map[importer.Status]func(string) string{
		importer.Equivalent: w.Green, importer.Differs: w.Yellow, importer.Failed: w.Red,
	}
	for _, d := range report.Documents {
		result := " -> " + string(d.Address)
		if d.Address == "" {
			result = map[importer.Status]string{importer.Equivalent: " (copied as it is)"}[d.Status]
		}
		fmt.Fprintf(w, "%s  %s%s\n", styles[d.Status](fmt.Sprintf("%-10s", d.Status)), printable.OneLine(d.Path),
			result)
		for _, problem := range d.Problems {
			fmt.Fprintf(w, "    %s:%d: %s\n", printable.OneLine(d.Path), problem.Line, printable.OneLine(problem.Text))
		}
		for _, note := range d.Notes {
			fmt.Fprintf(w, "    %s\n", w.Dim(fmt.Sprintf("note, line %d: %s", note.Line, printable.OneLine(note.Text))))
		}
	}
	if len(report.Skipped) > 0 {
		const maxNames = 10
		names := printable.OneLine(strings.Join(report.Skipped[:min(maxNames, len(report.Skipped))], ", "))
		if omittedCount := len(report.Skipped) - maxNames; omittedCount > 0 {
			names += fmt.Sprintf(" and %d more, which --format json lists", omittedCount)
		}
		fmt.Fprintf(w, "\nNot copied, as part of no application: %s.\n", names)
	}
	fmt.Fprintf(w, "\n%s: %d equivalent, %d different, %d failed.\n", humanize.Count(len(report.Documents), "document"),
		report.Count(importer.Equivalent), report.Count(importer.Differs), report.Count(importer.Failed))
}

func writeImportNextSteps(w io.Writer, report *importer.Report, source, outputDirectory string) {
	switch {
	case report.RootSuggestion != nil:
		directory := printable.OneLine(strings.TrimRight(source, "/") + "/" + report.RootSuggestion.Directory)
		fmt.Fprintf(w, "The properties files locate the applications under %s, and this project builds other paths.\n"+
			"Import %s instead, which matches that root.\n", printable.OneLine(report.RootSuggestion.Root), directory)
	case report.Root == "":
		fmt.Fprintf(w, "No properties file specifies the root directory: set the target's root in %s.\n",
			filepath.Join(outputDirectory, "project.hcl"))
	default:
		fmt.Fprintf(w, "The target's root is %s.\n", printable.OneLine(report.Root))
	}
	if report.Warnings > 0 {
		fmt.Fprintf(w, "The project builds with %s, which `howdah validate` shows.\n",
			humanize.Count(report.Warnings, "warning"))
	}
	fmt.Fprintf(w, "Next: cd %s && howdah plan\n", outputDirectory)
}
