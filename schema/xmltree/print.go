package xmltree

import (
	"bytes"
	"math"
	"strings"
)

// The escapers of an element's text and of an attribute's value.
var (
	TextEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#xD;")
	AttrEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#xD;", `"`, "&quot;", "\n",
		"&#xA;", "\t", "&#x9;")
)

// Encode prints a whole document, indented by two spaces.
func Encode(root *Element) []byte { return encodeDocument(root, 0) }

// EncodeUnindented is Encode without indentation.
func EncodeUnindented(root *Element) []byte { return encodeDocument(root, math.MinInt) }

// encodeDocument indents only the elements whose depth is positive.
func encodeDocument(root *Element, depth int) []byte {
	out := bytes.NewBuffer(make([]byte, 0, 64+estimateSize(root, 0)))
	out.WriteString(`<?xml version="1.0" encoding="UTF-8"?>` + "\n")
	writeElement(out, root, depth)
	return out.Bytes()
}

// String prints the element alone.
func (e *Element) String() string {
	var out bytes.Buffer
	writeElement(&out, e, 0)
	return out.String()
}

// estimateSize slightly overestimates the printed size, so that a document is allocated once.
func estimateSize(e *Element, depth int) int {
	size := 2*len(e.Name) + len(e.Text) + 2*depth + 8
	if len(e.Children) > 0 || e.Comment != "" {
		size += 2*depth + len(e.Comment) + 4
	}
	for _, attr := range e.Attrs {
		size += len(attr.Name) + len(attr.Value) + 4
	}
	for _, child := range e.Children {
		size += estimateSize(child, depth+1)
	}
	return size
}

func writeIndent(out *bytes.Buffer, depth int) {
	for range depth {
		out.WriteString("  ")
	}
}

func writeElement(out *bytes.Buffer, e *Element, depth int) {
	if e.Comment != "" {
		writeIndent(out, depth)
		out.WriteString("<!-- " + escapeComment(e.Comment) + " -->\n")
	}
	writeIndent(out, depth)
	out.WriteByte('<')
	out.WriteString(e.Name)
	for _, attr := range e.Attrs {
		out.WriteByte(' ')
		out.WriteString(attr.Name)
		out.WriteString(`="`)
		out.WriteString(AttrEscaper.Replace(attr.Value))
		out.WriteByte('"')
	}
	switch {
	case len(e.Children) > 0:
		out.WriteString(">\n")
		for _, child := range e.Children {
			writeElement(out, child, depth+1)
		}
		writeIndent(out, depth)
	case e.CDATA:
		out.WriteString("><![CDATA[" + strings.ReplaceAll(e.Text, "]]>", "]]]]><![CDATA[>") + "]]>")
	case e.Text != "":
		out.WriteByte('>')
		out.WriteString(TextEscaper.Replace(e.Text))
	default:
		out.WriteString("/>\n")
		return
	}
	out.WriteString("</")
	out.WriteString(e.Name)
	out.WriteString(">\n")
}

// escapeComment separates consecutive hyphens, which would end the comment.
func escapeComment(text string) string {
	for strings.Contains(text, "--") {
		text = strings.ReplaceAll(text, "--", "- -")
	}
	return text
}
