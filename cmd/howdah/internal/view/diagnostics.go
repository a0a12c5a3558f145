package view

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/mitchellh/go-wordwrap"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/terminal"
	"github.com/howdah-hcl/howdah/compiler/syntax"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/printable"
)

func formatSeverity(d *hcl.Diagnostic) string {
	if d.Severity == hcl.DiagError {
		return "error"
	}
	return "warning"
}

// PrintDiagnostics writes diagnostics to stderr, each with its source range underlined.
func PrintDiagnostics(out Output, diagnostics hcl.Diagnostics, sources *syntax.Sources) {
	w := bufio.NewWriter(out.Stderr)
	defer w.Flush()
	colors := out.Stderr.Palette
	scanned := map[string]*jobconf.ScannedText{}
	for _, d := range diagnostics {
		title, highlight := "Error:", colors.Red
		if d.Severity != hcl.DiagError {
			title, highlight = "Warning:", colors.Yellow
		}
		fmt.Fprintf(w, "%s %s\n", highlight(title), colors.Bold(printable.Sanitize(d.Summary)))
		if subject := d.Subject; subject != nil {
			fmt.Fprintf(w, "  %s %s:%d:%d\n", colors.Dim("at"),
				printable.Sanitize(subject.Filename), subject.Start.Line, subject.Start.Column)
			source := sources.Text(subject.Filename)
			if scanned[subject.Filename] == nil {
				scanned[subject.Filename] = new(jobconf.Redactor).ScanFile(subject.Filename, string(source))
			}
			writeExcerpt(w, source, scanned[subject.Filename], *subject, colors, highlight)
		}
		detail := printable.Sanitize(d.Detail)
		if out.Stderr.IsTerminal {
			const wrapColumn = 100
			detail = wordwrap.WrapString(detail, wrapColumn)
		}
		fmt.Fprintf(w, "  %s\n\n", strings.ReplaceAll(detail, "\n", "\n  "))
	}
}

// writeExcerpt writes the source line on which subjectRange starts. A long line is truncated around the range.
func writeExcerpt(
	w io.Writer, source []byte, scanned *jobconf.ScannedText, subjectRange hcl.Range,
	colors terminal.Palette, highlight func(string) string,
) {
	const contextBytes = 80
	start := subjectRange.Start.Byte
	if start >= len(source) {
		return
	}
	lineStart, lineEnd := bytes.LastIndexByte(source[:start], '\n')+1, len(source)
	if i := bytes.IndexByte(source[start:], '\n'); i >= 0 {
		lineEnd = start + i
	}
	end := max(start, min(subjectRange.End.Byte, lineEnd, start+2*contextBytes))
	formatSlice := func(from, to int) string {
		return strings.ReplaceAll(printable.Sanitize(strings.ToValidUTF8(scanned.Slice(from, to), "")), "\t", "  ")
	}
	before, subject := formatSlice(max(lineStart, start-contextBytes), start), formatSlice(start, end)
	after := formatSlice(end, min(lineEnd, end+contextBytes))
	if start-contextBytes > lineStart {
		before = "..." + before
	}
	if end+contextBytes < lineEnd {
		after += "..."
	}
	number := fmt.Sprintf("%5d", subjectRange.Start.Line)
	fmt.Fprintf(w, "%s %s\n", colors.Dim(number+" |"), before+subject+after)
	padding := strings.Repeat(" ", terminal.CountColumns(before))
	underline := strings.Repeat("^", max(1, terminal.CountColumns(subject)))
	fmt.Fprintf(w, "%s %s%s\n", colors.Dim(strings.Repeat(" ", len(number))+" |"), padding, highlight(underline))
}
