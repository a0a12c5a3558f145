package discovery

import (
	"slices"

	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// Walk calls visit for e and its descendants, in pre-order. e may be nil.
func Walk(e *xmltree.Element, visit func(*xmltree.Element)) {
	if e == nil {
		return
	}
	visit(e)
	for _, child := range e.Children {
		Walk(child, visit)
	}
}

// WalkTexts calls visit for each attribute value and text of root and its descendants.
func WalkTexts(root *xmltree.Element, visit func(e *xmltree.Element, text string)) {
	Walk(root, func(e *xmltree.Element) {
		for _, attr := range e.Attrs {
			visit(e, attr.Value)
		}
		if e.Text != "" {
			visit(e, e.Text)
		}
	})
}

// FindAll returns the descendants of e at a path of element names. e may be nil.
func FindAll(e *xmltree.Element, names ...string) (found []*xmltree.Element) {
	if e == nil {
		return nil
	}
	if len(names) == 0 {
		return []*xmltree.Element{e}
	}
	for child := range e.ChildrenNamed(names[0]) {
		found = append(found, FindAll(child, names[1:]...)...)
	}
	return found
}

// FindFirst follows a path of element names from e, taking the first child of each name. It returns nil if there is
// none.
func FindFirst(e *xmltree.Element, names ...string) *xmltree.Element {
	for _, name := range names {
		e = e.Child(name)
	}
	return e
}

// FindText returns the text of FindFirst's result, or "".
func FindText(e *xmltree.Element, names ...string) string {
	if found := FindFirst(e, names...); found != nil {
		return found.Text
	}
	return ""
}

// HasAttribute reports whether e has the attribute name, even with an empty value.
func HasAttribute(e *xmltree.Element, name string) bool {
	return slices.ContainsFunc(e.Attrs, func(attr xmltree.Attr) bool { return attr.Name == name })
}
