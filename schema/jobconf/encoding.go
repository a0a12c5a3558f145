package jobconf

import (
	"encoding/hex"
	"html"
	"regexp"
	"sort"
	"strings"
	"unicode/utf16"
)

// maxEncodingDepth is the number of nested encodings that are decoded, as in a URL in XML in JSON.
const maxEncodingDepth = 3

// escapePattern matches one escape sequence of HTML, XML, URLs, JSON, .properties or Oozie's ssh action.
var escapePattern = regexp.MustCompile(`^(?:&#?\w{1,31};|(?:%|\\x)[[:xdigit:]]{2}|` +
	`\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\u[[:xdigit:]]{4}|\\\r?\n[ \t\f+]*|\\[\\"'/=:#!$ tnrf]|[+\r])`)

// decodeEscape decodes a match of escapePattern. It maps "+" to a space and drops CR, however they were encoded,
// so that a secret and the text that contains it converge on one form.
func decodeEscape(escape string) string {
	var decoded string
	switch {
	case len(escape) == 1:
		decoded = escape
	case escape[0] == '&':
		decoded = html.UnescapeString(escape)
	case escape[0] == '%' || escape[1] == 'x':
		data, _ := hex.DecodeString(escape[len(escape)-2:]) // escapePattern has checked the digits.
		decoded = string(data)
	case escape[1] == 'u':
		data, _ := hex.DecodeString(strings.ReplaceAll(escape, `\u`, ""))
		var units []uint16
		for i := 0; i < len(data); i += 2 {
			units = append(units, uint16(data[i])<<8|uint16(data[i+1]))
		}
		decoded = string(utf16.Decode(units))
	case escape[1] != '\r' && escape[1] != '\n':
		decoded = controlEscapes.Replace(escape[1:])
	}
	return equivalentCharacters.Replace(decoded)
}

var (
	controlEscapes       = strings.NewReplacer("t", "\t", "n", "\n", "r", "\r", "f", "\f")
	equivalentCharacters = strings.NewReplacer("+", " ", "\r", "")
)

// span is a half-open range of byte offsets.
type span struct{ start, end int }

// layer is a text after some rounds of decoding.
type layer struct {
	text string
	// parent is the layer that was decoded into this one, or nil for the original text.
	parent  *layer
	escapes []decodedEscape
}

// decodedEscape is the range of an escape sequence in the parent layer, and of its result.
type decodedEscape struct{ source, result span }

// decodeLayers returns text and each distinct result of decoding it repeatedly.
func decodeLayers(text string) []*layer {
	layers := []*layer{{text: text}}
	for range maxEncodingDepth {
		parent := layers[len(layers)-1]
		decoded := parent.decode()
		if decoded.text == parent.text {
			break
		}
		layers = append(layers, decoded)
	}
	return layers
}

func (l *layer) decode() *layer {
	decoded := &layer{parent: l}
	var text strings.Builder
	for offset := 0; ; {
		literalLength := strings.IndexAny(l.text[offset:], "&%\\+\r")
		if literalLength < 0 {
			decoded.text = text.String() + l.text[offset:]
			return decoded
		}
		text.WriteString(l.text[offset : offset+literalLength])
		offset += literalLength
		escape := escapePattern.FindString(l.text[offset:])
		if escape == "" {
			text.WriteByte(l.text[offset])
			offset++
			continue
		}
		start := text.Len()
		text.WriteString(decodeEscape(escape))
		decoded.escapes = append(decoded.escapes,
			decodedEscape{span{offset, offset + len(escape)}, span{start, text.Len()}})
		offset += len(escape)
	}
}

// mapToOriginal returns the range of the original text that decodes to a non-empty range of l.
func (l *layer) mapToOriginal(s span) span {
	for ; l.parent != nil; l = l.parent {
		s = span{l.mapByte(s.start).start, l.mapByte(s.end - 1).end}
	}
	return s
}

// mapByte returns the range of the parent layer that decodes to the byte at offset.
func (l *layer) mapByte(offset int) span {
	next := sort.Search(len(l.escapes), func(i int) bool { return l.escapes[i].result.start > offset })
	if next > 0 {
		escape := l.escapes[next-1]
		if offset < escape.result.end {
			return escape.source
		}
		offset += escape.source.end - escape.result.end
	}
	return span{offset, offset + 1}
}
