package translate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var bareKeyPattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func formatMapKey(key string) string {
	if bareKeyPattern.MatchString(key) && !slices.Contains([]string{"for", "null", "true", "false"}, key) {
		return key
	}
	return quoteString(key)
}

var templateEscaper = strings.NewReplacer("${", "$${", "%{", "%%{")

func quoteString(text string) string { return `"` + escapeString(text) + `"` }

// escapeString escapes text for a quoted template.
func escapeString(text string) string {
	var out strings.Builder
	for _, r := range templateEscaper.Replace(text) {
		switch i := strings.IndexRune("\"\\\n\r\t", r); {
		case i >= 0:
			out.WriteString(`\` + `"\nrt`[i:i+1])
		case !unicode.IsGraphic(r):
			fmt.Fprintf(&out, `\U%08X`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// formatHeredoc returns a multi-line template as a heredoc.
func formatHeredoc(delimiter, template string) string {
	lines := strings.Split(template, "\n")
	for slices.ContainsFunc(lines, func(line string) bool { return strings.TrimSpace(line) == delimiter }) {
		delimiter += "_"
	}
	for n, line := range lines {
		if strings.TrimSpace(line) != "" {
			lines[n] = "  " + line
		}
	}
	return "<<-" + delimiter + "\n" + strings.Join(lines, "\n") + "\n" + delimiter
}

// formatUnchecked returns an expression that compiles to text unchanged. It splits text between a letter and its
// combining mark, which HCL would normalize to NFC.
func formatUnchecked(text string) string {
	if norm.NFC.IsNormalString(text) {
		return "unchecked(" + quoteString(text) + ")"
	}
	var chunks strings.Builder
	start, cluster := 0, 0
	for i, r := range text {
		if norm.NFC.PropertiesString(text[i:]).BoundaryBefore() {
			cluster = i
		}
		if i > start && !norm.NFC.IsNormalString(text[max(start, cluster):i]+string(r)) {
			chunks.WriteString("${unchecked(" + quoteString(text[start:i]) + ")}")
			start = i
		}
	}
	return `"` + chunks.String() + "${unchecked(" + quoteString(text[start:]) + `)}"`
}

// formatCDATA returns a CDATA section, as a heredoc if text has several lines and a heredoc preserves it.
func formatCDATA(text string) string {
	text = "<![CDATA[" + text + "]]>"
	if !strings.Contains(text, "\n") || strings.Contains(text, "\r") || !norm.NFC.IsNormalString(text) {
		return formatUnchecked(text)
	}
	return "unchecked(" + formatHeredoc("EOT", templateEscaper.Replace(text)) + "\n)"
}
