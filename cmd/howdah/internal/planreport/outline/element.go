package outline

import (
	"strings"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

func formatNoun(prefix, xmlName string) string {
	return prefix + schema.SettingOfElement(xmlName)
}

func (p *Part) readElements(elements []*xmltree.Element, prefix, propertyNoun string) {
	for _, e := range elements {
		p.readElement(e, prefix, propertyNoun)
	}
}

// readElement adds settings for an element that schema/definition has no type for, and its descendants. e may be nil.
// The noun of a <property> is propertyNoun, and the other nouns start with prefix.
func (p *Part) readElement(e *xmltree.Element, prefix, propertyNoun string) {
	if e == nil {
		return
	}
	tag := e.Local()
	key := Key{Noun: formatNoun(prefix, tag)}
	name, value, isPair := strings.Cut(e.Text, "=")
	switch {
	case tag == "configuration":
		p.readElements(e.Children, prefix, propertyNoun)
	case tag == "property":
		p.setSetting(Key{propertyNoun, e.ChildText("name")}, e.ChildText("value"))
		for _, extra := range e.ChildrenExcept("name", "value") {
			p.setSetting(Key{extra.Local() + " of " + propertyNoun, e.ChildText("name")}, extra.Text)
		}
	case isPair && tag == "param":
		p.setSetting(Key{"script param", name}, value)
	case isPair && (tag == "env-var" || tag == "env"):
		p.setSetting(Key{"env", name}, value)
	case e.Attr("path") != "" || tag == "move":
		operation := Setting{key, formatOperands(e)}
		p.appendSetting(key, operation.Exact)
		p.Operations = append(p.Operations, operation)
	case tag == "capture-output" || tag == "propagate-configuration":
		p.setSetting(key, "true")
	default:
		for _, attr := range e.Attrs {
			if !strings.HasPrefix(attr.Name, "xmlns") {
				p.appendSetting(Key{Noun: formatNoun(key.Noun+" ", attr.Name)}, attr.Value)
			}
		}
		if len(e.Children) > 0 {
			p.readElements(e.Children, key.Noun+" ", propertyNoun)
		} else if e.Text != "" || len(e.Attrs) == 0 {
			p.appendSetting(key, e.Text)
		}
	}
}

// formatOperands formats the attributes and the children of a file operation on one line.
func formatOperands(e *xmltree.Element) string {
	var operands []string
	for _, attr := range e.Attrs {
		if attr.Name == "path" || attr.Name == "source" {
			operands = append(operands, attr.Value)
		} else {
			operands = append(operands, attr.Name+"="+attr.Value)
		}
	}
	for _, child := range e.Children {
		operands = append(operands, child.Local())
	}
	return strings.Join(operands, " ")
}
