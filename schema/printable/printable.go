// Package printable prepares untrusted text for display in a terminal, in Markdown or in a diagram.
package printable

import (
	"strings"
	"unicode"
)

// Sanitize replaces with U+FFFD the characters of text that could control a terminal, reorder the surrounding text or
// make an XML document invalid. It keeps newlines and tabs.
func Sanitize(text string) string { return strings.Map(sanitizeRune, text) }

func sanitizeRune(r rune) rune {
	isUnsafe := unicode.IsControl(r) || r > unicode.MaxLatin1 &&
		unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp, unicode.Noncharacter_Code_Point)
	if isUnsafe && r != '\n' && r != '\t' {
		return unicode.ReplacementChar
	}
	return r
}

// CollapseWhitespace trims text, and replaces each run of whitespace with one space.
func CollapseWhitespace(text string) string { return strings.Join(strings.Fields(text), " ") }

// OneLine sanitizes prose or a name, and collapses its whitespace.
func OneLine(text string) string { return Sanitize(CollapseWhitespace(text)) }

var lineBreakMarker = strings.NewReplacer("\n", "↵", "\t", " ")

// MarkLineBreaks sanitizes a value whose whitespace is significant, and shows each newline as ↵.
func MarkLineBreaks(text string) string { return lineBreakMarker.Replace(Sanitize(text)) }
