package xmltree

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/net/html/charset"
)

const maxDepth = 200

// unseparatedAttributesPattern matches a start tag in which a name directly follows a value, which encoding/xml accepts.
var unseparatedAttributesPattern = regexp.MustCompile(`^(?:[^"']*(?:"[^"]*"|'[^']*'))+[^\s/>]`)

// Parse parses a document in the encoding that it declares. Text is trimmed, as
// Oozie trims it. A DOCTYPE is rejected, as Oozie rejects it. Errors in the
// document are of type *xml.SyntaxError.
func Parse(data []byte) (*Element, error) {
	input := &inputReader{Reader: bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff")))}
	decoder := xml.NewDecoder(input)
	decoder.CharsetReader = input.decodeRest
	top := &Element{}
	open := []*Element{top}
	texts := [][]byte{nil}
	var comments []string
	for {
		line, _ := decoder.InputPos()
		newSyntaxError := func(format string, args ...any) error {
			return &xml.SyntaxError{Line: line, Msg: fmt.Sprintf(format, args...)}
		}
		offset := decoder.InputOffset()
		token, err := decoder.RawToken()
		last := len(open) - 1
		if errors.Is(err, io.EOF) {
			switch {
			case last > 0:
				return nil, newSyntaxError("<%s> is not closed", open[last].Name)
			case len(top.Children) != 1 || len(bytes.TrimSpace(texts[0])) > 0:
				return nil, newSyntaxError("a document is one element, with no text around it")
			}
			top.Children[0].Comment = strings.TrimSpace(top.Children[0].Comment + "\n" + strings.Join(comments, "\n"))
			return top.Children[0], nil
		}
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if last >= maxDepth {
				return nil, newSyntaxError("elements are nested more than %d deep", maxDepth)
			}
			element := &Element{Name: formatName(token.Name), Line: line, Comment: strings.Join(comments, "\n")}
			names := make(map[xml.Name]bool, len(token.Attr))
			for _, attr := range token.Attr {
				if names[attr.Name] {
					return nil, newSyntaxError("<%s> has the attribute %s twice", element.Name, formatName(attr.Name))
				}
				names[attr.Name] = true
				element.Attrs = append(element.Attrs, Attr{formatName(attr.Name), attr.Value})
			}
			if len(token.Attr) > 1 &&
				unseparatedAttributesPattern.Match(input.getLastBytes(decoder.InputOffset()-offset)) {
				return nil, newSyntaxError("<%s> has no white space between two attributes", element.Name)
			}
			open[last].Add(element)
			open, texts, comments = append(open, element), append(texts, nil), nil
		case xml.EndElement:
			if formatName(token.Name) != open[last].Name {
				return nil, newSyntaxError("</%s> does not close <%s>", formatName(token.Name), open[last].Name)
			}
			open[last].Text = strings.Trim(string(texts[last]), " \t\r\n")
			open[last].WhitespaceOnly = open[last].Text == "" && len(texts[last]) > 0
			open, texts = open[:last], texts[:last]
		case xml.CharData:
			if element := open[last]; len(bytes.TrimSpace(token)) > 0 {
				section := input.endsWith("]]>")
				element.Mixed = element.Mixed || section != element.CDATA && len(bytes.TrimSpace(texts[last])) > 0
				element.CDATA = element.CDATA || section
			}
			texts[last] = append(texts[last], token...)
		case xml.Comment:
			comments = append(comments, strings.TrimSpace(string(token)))
		case xml.ProcInst:
			if strings.EqualFold(token.Target, "xml") && (offset > 0 || token.Target != "xml") {
				return nil, newSyntaxError("the declaration <?xml ...?> must be in lower case at the very start of the file")
			}
		case xml.Directive:
			return nil, newSyntaxError("Oozie rejects a document with a DOCTYPE")
		}
	}
}

// inputReader is the decoder's input. The last bytes read distinguish a CDATA section from other text.
type inputReader struct{ *bytes.Reader }

func (t *inputReader) endsWith(mark string) bool {
	return string(t.getLastBytes(int64(len(mark)))) == mark
}

// getLastBytes returns the count bytes that were read last, or zeros if fewer were read.
func (t *inputReader) getLastBytes(count int64) []byte {
	last := make([]byte, count)
	_, _ = t.ReadAt(last, t.Size()-int64(t.Len())-count)
	return last
}

// decodeRest converts the input after the declaration to UTF-8.
func (t *inputReader) decodeRest(label string, _ io.Reader) (io.Reader, error) {
	decoded, err := charset.NewReaderLabel(label, t.Reader)
	if err != nil {
		return nil, err
	}
	rest, err := io.ReadAll(decoded)
	t.Reader = bytes.NewReader(rest)
	return t, err
}

func formatName(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}
