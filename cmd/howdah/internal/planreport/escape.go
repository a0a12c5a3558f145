package planreport

import (
	"html"
	"regexp"
	"strings"
	"unicode"

	"github.com/howdah-hcl/howdah/schema/printable"
)

// renderMarkdown renders s so that none of its text is interpreted as markup, a link or a mention.
func (s RichText) renderMarkdown() string {
	var out strings.Builder
	for _, span := range s.markLinkableAsCode() {
		if span.Code {
			out.WriteString(renderCodeSpan(printable.MarkLineBreaks(span.Text)))
		} else {
			out.WriteString(escapeProse(printable.MarkLineBreaks(span.Text)))
		}
	}
	return out.String()
}

// renderTableCell is renderMarkdown for a table cell, which a vertical bar ends even inside a code span.
func (s RichText) renderTableCell() string {
	safe := s.concat()
	for i := range safe {
		// A backslash before an escaped bar would undo the escape; the broken bar looks similar and needs no escape.
		safe[i].Text = strings.ReplaceAll(safe[i].Text, "|", "¦")
	}
	return safe.renderMarkdown()
}

// renderHTML renders s for a <summary>, in which Markdown is not interpreted.
func (s RichText) renderHTML() string {
	var out strings.Builder
	for _, span := range s.markLinkableAsCode() {
		text := html.EscapeString(printable.MarkLineBreaks(span.Text))
		if span.Code {
			text = "<code>" + text + "</code>"
		}
		out.WriteString(text)
	}
	return out.String()
}

// linkableWordPattern matches a word that a code host would turn into a mention, a reference or a link, without the
// punctuation that follows it.
var linkableWordPattern = regexp.MustCompile(`[^\s(]*(?:[@#]|://|www\.)(?:\S*[^\s.,;:)])?`)

// markLinkableAsCode returns s with each linkable word as code, in which hosts link nothing.
// Unlike an invisible separator, that leaves a path intact when it is copied.
func (s RichText) markLinkableAsCode() RichText {
	var result RichText
	add := func(text string, code bool) {
		// The delimiters of adjacent code spans would merge.
		if last := len(result) - 1; last >= 0 && result[last].Code == code {
			result[last].Text += text
		} else if text != "" || code {
			result = append(result, Span{text, code})
		}
	}
	for _, span := range s {
		offset := 0
		if !span.Code {
			for _, word := range linkableWordPattern.FindAllStringIndex(span.Text, -1) {
				if word[0] > offset {
					add(span.Text[offset:word[0]], false)
				}
				add(span.Text[word[0]:word[1]], true)
				offset = word[1]
			}
		}
		add(span.Text[offset:], span.Code)
	}
	return result
}

func escapeProse(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r < unicode.MaxASCII && strings.ContainsRune("\\`*_[]<>|~&$!#", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// buildFence returns a run of at least minLength backticks that is longer than any run in text.
func buildFence(text string, minLength int) string {
	run := 0
	for _, c := range []byte(text) {
		run++
		if c != '`' {
			run = 0
		}
		minLength = max(minLength, run+1)
	}
	return strings.Repeat("`", minLength)
}

func renderCodeSpan(text string) string {
	if strings.TrimSpace(text) == "" {
		text = `"` + text + `"`
	}
	ticks := buildFence(text, 1)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func renderCodeBlock(language, text string) string {
	text = printable.Sanitize(strings.ReplaceAll(text, "\r", "^M"))
	ticks := buildFence(text, 3)
	return ticks + language + "\n" + strings.TrimSuffix(text, "\n") + "\n" + ticks + "\n\n"
}

func renderDetails(summary RichText, content string) string {
	return "<details><summary>" + summary.renderHTML() + "</summary>\n\n" + content + "</details>\n\n"
}
