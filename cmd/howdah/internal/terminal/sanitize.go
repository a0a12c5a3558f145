package terminal

import (
	"io"
	"strings"

	"golang.org/x/text/width"

	"github.com/howdah-hcl/howdah/schema/printable"
)

// SanitizingWriter sanitizes a server's text and converts CRLF to LF. Each Write must contain whole lines.
type SanitizingWriter struct{ Output io.Writer }

func (w SanitizingWriter) Write(lines []byte) (int, error) {
	_, err := io.WriteString(w.Output, printable.Sanitize(strings.ReplaceAll(string(lines), "\r\n", "\n")))
	return len(lines), err
}

// CountColumns returns the display width of text. An East Asian wide character occupies two columns.
func CountColumns(text string) int {
	columnCount := 0
	for _, r := range text {
		columnCount++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			columnCount++
		}
	}
	return columnCount
}
