package source

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"
)

// NormalizeText removes a byte order mark and converts CRLF to LF, so that every checkout compiles to the same bytes.
// It rejects data that is not UTF-8.
func NormalizeText(data []byte) ([]byte, error) {
	if bytes.IndexByte(data[:min(len(data), 8)], 0) >= 0 {
		return nil, errors.New("it is saved as UTF-16; save it as UTF-8")
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		if bytes.IndexByte(data, '\n') < 0 {
			return nil, errors.New("its lines end in a lone CR; save it with LF or CRLF line endings")
		}
	}
	if utf8.Valid(data) {
		return data, nil
	}
	line := 1
	for text := range bytes.Lines(data) {
		if !utf8.Valid(text) {
			break
		}
		line++
	}
	return nil, fmt.Errorf("line %d is not UTF-8; save the file as UTF-8", line)
}
