// Package jobconf encodes and decodes job properties, as .properties and as Hadoop's XML, and substitutes ${key}
// references. It also defines which properties are sensitive, and redacts their values from text.
package jobconf

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/magiconair/properties"
)

// Entry is a decoded property. Value is not trimmed.
type Entry struct {
	Key, Value string
	// Comment is the comment before the entry in a .properties file.
	Comment string
	// Final is true if Hadoop's XML forbids later entries to override this one.
	Final bool
}

// Entries are in file order.
type Entries []Entry

// ToMap returns the last value of each key.
func (entries Entries) ToMap() map[string]string {
	values := make(map[string]string, len(entries))
	for _, entry := range entries {
		values[entry.Key] = entry.Value
	}
	return values
}

var (
	headerCommentPattern = regexp.MustCompile(`^(?:\s*[#!].*\n)+\s*\n`)
	// logicalLinePattern matches a comment, or a line with its continuation lines.
	logicalLinePattern = regexp.MustCompile(`(?m)^[ \t\f]*[#!].*|(?:[^\\\n]|\\(?s:.))+`)
	// surrogatePairPattern also matches an escaped backslash, which does not start an escape sequence.
	surrogatePairPattern = regexp.MustCompile(`\\\\|(?i:\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})`)
)

// DecodeProperties decodes Java's .properties format from UTF-8. fileComment contains the comments that belong to no
// entry: those at the top that a blank line follows, and those at the end.
func DecodeProperties(text string) (entries Entries, fileComment string, err error) {
	// The library ends a continued line at the CR of a CRLF, and decodes each half of a surrogate pair separately.
	text = surrogatePairPattern.ReplaceAllStringFunc(strings.ReplaceAll(text, "\r\n", "\n"), func(escape string) string {
		if escape == `\\` {
			return escape
		}
		return decodeEscape(escape)
	})
	// Java parses a line such as "=====" as a property with an empty key, which the library rejects.
	text = logicalLinePattern.ReplaceAllStringFunc(text, func(line string) string {
		if strings.IndexAny(strings.TrimLeft(line, " \t\f"), "=:") == 0 {
			return strings.Repeat("\n", strings.Count(line, "\n"))
		}
		return line
	})
	// The library attaches a comment to the next key, so the file's comments get sentinel keys.
	const headerKey, footerKey = "\x00header", "\x00footer"
	headerEnd := len(headerCommentPattern.FindString(text))
	text = text[:headerEnd] + headerKey + "=\n" + text[headerEnd:] + "\n\n" + footerKey + "=\n"
	parsed, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes([]byte(text))
	if err != nil {
		return nil, "", err
	}
	for _, key := range parsed.Keys() {
		value, _ := parsed.Get(key)
		comment := strings.Join(parsed.GetComments(key), "\n")
		if key == headerKey || key == footerKey {
			fileComment = strings.TrimSpace(fileComment + "\n" + comment)
		} else {
			entries = append(entries, Entry{Key: key, Value: value, Comment: comment})
		}
	}
	return entries, fileComment, nil
}

// EncodeProperties returns one line for each property, sorted by key. The result is ASCII, which all versions of
// Oozie's command line decode identically.
func EncodeProperties(values map[string]string) string {
	var out strings.Builder
	for _, key := range slices.Sorted(maps.Keys(values)) {
		out.WriteString(EscapeKey(key) + "=" + EscapeValue(values[key]) + "\n")
	}
	return out.String()
}

// EscapeKey escapes a key for a .properties file.
func EscapeKey(key string) string { return escape(key, " =:#!") }

// EscapeValue escapes a value or a comment for a .properties file.
func EscapeValue(value string) string { return escape(value, "") }

func escape(text, delimiters string) string {
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == '\\' || r == ' ' && i == 0 || strings.ContainsRune(delimiters, r):
			out.WriteString(`\` + string(r))
		case r == '\n':
			out.WriteString(`\n`)
		case r < ' ' || r > '~':
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04X`, unit)
			}
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
