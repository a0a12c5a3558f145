package translate

import (
	"fmt"

	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// XMLLocation is the text of an element of the original document, or one of its attributes if Attr is set.
type XMLLocation struct {
	Element *xmltree.Element
	Attr    string
}

func (l XMLLocation) text() string {
	if l.Attr != "" {
		return l.Element.Attr(l.Attr)
	}
	return l.Element.Text
}

func (l XMLLocation) exists() bool {
	return l.Element != nil && (l.Attr == "" || discovery.HasAttribute(l.Element, l.Attr))
}

// String names the element and the attribute.
func (l XMLLocation) String() string {
	if l.Attr != "" {
		return fmt.Sprintf("attribute %s of <%s>", l.Attr, l.Element.Name)
	}
	return "<" + l.Element.Name + ">"
}
