// Package xmltree is a small XML tree: enough for Oozie's documents, which have
// no mixed content.
package xmltree

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// Element contains either text or children.
type Element struct {
	// Name includes the namespace prefix, if there is one.
	Name     string
	Attrs    []Attr
	Text     string
	Children []*Element
	// Comment is printed on the line before the element.
	Comment string
	// Line is the line on which Parse found the element.
	Line int
	// CDATA is true if the text is in a CDATA section, and Mixed if only a part of it is.
	CDATA, Mixed bool
	// WhitespaceOnly is true if Parse found white space and no other text in the element.
	WhitespaceOnly bool
}

// Attr is an attribute; namespace declarations are attributes too.
type Attr struct{ Name, Value string }

// New returns an element with children; nil ones are omitted.
func New(name string, children ...*Element) *Element {
	return (&Element{Name: name}).Add(children...)
}

// Leaf returns an element that contains text.
func Leaf(name, text string) *Element { return &Element{Name: name, Text: text} }

// Optional is Leaf, or nil if the text is empty.
func Optional(name, text string) *Element {
	if text == "" {
		return nil
	}
	return Leaf(name, text)
}

// Group is New, or nil if there are no children.
func Group(name string, children ...*Element) *Element {
	if group := New(name, children...); len(group.Children) > 0 {
		return group
	}
	return nil
}

// Property returns a Hadoop <property>.
func Property(name, value string) *Element {
	return &Element{Name: "property", Children: []*Element{Leaf("name", name), Leaf("value", value)}}
}

// Add appends the children that are not nil.
func (e *Element) Add(children ...*Element) *Element {
	for i, child := range children {
		if child != nil {
			e.Children = append(slices.Grow(e.Children, len(children)-i), child)
		}
	}
	return e
}

// WithAttr appends an attribute, unless its value is empty.
func (e *Element) WithAttr(name, value string) *Element {
	if value != "" {
		e.Attrs = append(e.Attrs, Attr{name, value})
	}
	return e
}

// Attr returns an attribute's value, or "" if it is missing or e is nil.
func (e *Element) Attr(name string) string {
	if e == nil {
		return ""
	}
	for _, attr := range e.Attrs {
		if attr.Name == name {
			return attr.Value
		}
	}
	return ""
}

// Local is the name without its prefix.
func (e *Element) Local() string { return e.Name[strings.IndexByte(e.Name, ':')+1:] }

// ChildrenNamed yields the children with a local name. e may be nil.
func (e *Element) ChildrenNamed(local string) iter.Seq[*Element] {
	return func(yield func(*Element) bool) {
		if e == nil {
			return
		}
		for _, child := range e.Children {
			if child.Local() == local && !yield(child) {
				return
			}
		}
	}
}

// ChildrenExcept returns the children whose local name is not in excluded. e may be nil.
func (e *Element) ChildrenExcept(excluded ...string) []*Element {
	if e == nil {
		return nil
	}
	var children []*Element
	for _, child := range e.Children {
		if !slices.Contains(excluded, child.Local()) {
			children = append(children, child)
		}
	}
	return children
}

// Child returns the first child with a local name, or nil. e may be nil.
func (e *Element) Child(local string) *Element {
	for child := range e.ChildrenNamed(local) {
		return child
	}
	return nil
}

// ChildText returns the text of the first child with a local name, or "". e may be nil.
func (e *Element) ChildText(local string) string {
	if child := e.Child(local); child != nil {
		return child.Text
	}
	return ""
}

// Texts yields the attribute values and the text of e and of its descendants.
func (e *Element) Texts() iter.Seq[string] {
	return func(yield func(string) bool) { e.yieldTexts(yield) }
}

func (e *Element) yieldTexts(yield func(string) bool) bool {
	for _, attr := range e.Attrs {
		if !yield(attr.Value) {
			return false
		}
	}
	return yield(e.Text) && !slices.ContainsFunc(e.Children,
		func(child *Element) bool { return !child.yieldTexts(yield) })
}

// CheckText rejects characters that XML 1.0 cannot represent, even escaped.
func CheckText(text string) error {
	if !utf8.ValidString(text) {
		return errors.New("the text is not valid UTF-8")
	}
	for _, r := range text {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff {
			return fmt.Errorf("XML cannot represent the character %U", r)
		}
	}
	return nil
}
