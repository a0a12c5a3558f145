// Package view prints the results of commands as text, JSON or another format. It reads no flags and calls no server.
package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/terminal"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/schema/printable"
)

// Format is a value of --format.
type Format string

// The formats. Each command accepts a subset.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	SARIF    Format = "sarif"
	GitHub   Format = "github"
	Mermaid  Format = "mermaid"
	DOT      Format = "dot"
	SVG      Format = "svg"
)

// Output is the destination and the format of a view.
type Output struct {
	*terminal.Terminal
	Format Format
}

// formatVersion is the format_version of all JSON output.
const formatVersion = 1

// printJSON writes one object to stdout: format_version, and then the fields of result, a struct or a pointer to one.
func printJSON[T any](out Output, result T) error {
	return encodeJSON(out, struct {
		FormatVersion int `json:"format_version"`
		Result        T   `json:",embed"`
	}{formatVersion, result})
}

func encodeJSON[T any](out Output, document T) error {
	encoder := json.NewEncoder(out.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// PrintError writes err to stderr.
func PrintError(out Output, err error) {
	fmt.Fprintf(out.Stderr, "%s %s\n", out.Stderr.Red("Error:"), printable.Sanitize(diag.FormatSentence(err)))
}

// PrintWarning writes err to stderr as a warning.
func PrintWarning(out Output, err error) {
	fmt.Fprintln(out.Stderr, out.Stderr.Yellow("Warning:"), printable.Sanitize(diag.FormatSentence(err)))
}

// PrintNotice writes one line of untrusted text to stderr.
func PrintNotice(out Output, text string) { fmt.Fprintln(out.Stderr, printable.Sanitize(text)) }

// writeColumns writes rows as an aligned table. An empty cell is shown as "-".
func writeColumns(w io.Writer, indent string, rows [][]string) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = cmp.Or(printable.MarkLineBreaks(cell), "-")
		}
		fmt.Fprintln(table, indent+strings.Join(row, "\t"))
	}
	_ = table.Flush()
}

// indentText sanitizes text and prefixes each of its lines with indent.
func indentText(indent, text string) string {
	text = printable.Sanitize(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")))
	return indent + strings.ReplaceAll(text, "\n", "\n"+indent)
}
