package planreport

import (
	"fmt"
	"strings"

	"github.com/howdah-hcl/howdah/schema/printable"
)

// RichText is one line of prose and code. Names and values are separate spans, so that each output format can escape
// them.
type RichText []Span

// Span is a segment of a RichText.
type Span struct {
	Text string
	// Code is true for a name or a value.
	Code bool
}

// formatRich builds rich text from format, in which each @ is replaced by the next of codes as a code span.
func formatRich(format string, codes ...string) RichText {
	var s RichText
	for i, prose := range strings.Split(format, "@") {
		if i > 0 {
			s = append(s, Span{codes[i-1], true})
		}
		if prose != "" {
			s = append(s, Span{Text: prose})
		}
	}
	return s
}

// formatPlain builds rich text without code spans, as fmt.Sprintf does. args may be untrusted.
func formatPlain(format string, args ...any) RichText {
	return RichText{{Text: fmt.Sprintf(format, args...)}}
}

func (s RichText) concat(more ...RichText) RichText {
	joined := append(RichText{}, s...)
	for _, m := range more {
		joined = append(joined, m...)
	}
	return joined
}

// formatNames lists the first maxCount of values as code spans, followed by the number of the others.
func formatNames(values []string, maxCount int) RichText {
	var s RichText
	for i, name := range values {
		if i == maxCount && len(values) > maxCount+1 {
			return s.concat(formatPlain(" and %d more", len(values)-maxCount))
		}
		if i > 0 {
			s = append(s, Span{Text: ", "})
		}
		s = append(s, Span{name, true})
	}
	return s
}

// String renders s for a terminal.
func (s RichText) String() string {
	var out strings.Builder
	for _, span := range s {
		if span.Code {
			out.WriteString("`" + printable.MarkLineBreaks(span.Text) + "`")
		} else {
			out.WriteString(printable.MarkLineBreaks(span.Text))
		}
	}
	return out.String()
}

// MarshalText implements encoding.TextMarshaler.
func (s RichText) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// maxValueLength is the approximate maximum length of a value in a summary, in characters.
const maxValueLength = 100

// truncateToDifference truncates two long values to the part in which they differ.
func truncateToDifference(before, after string) (string, string) {
	a, b := []rune(before), []rune(after)
	if len(a) <= maxValueLength && len(b) <= maxValueLength {
		return before, after
	}
	prefixLength := 0
	for prefixLength < len(a) && prefixLength < len(b) && a[prefixLength] == b[prefixLength] {
		prefixLength++
	}
	const context = 20
	if prefixLength <= context {
		return truncate(before), truncate(after)
	}
	return "…" + truncate(string(a[prefixLength-context:])), "…" + truncate(string(b[prefixLength-context:]))
}

func truncate(value string) string {
	if runes := []rune(value); len(runes) > maxValueLength {
		return string(runes[:maxValueLength]) + "…"
	}
	return value
}
