package translate

import (
	"regexp"

	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// translateWith returns the setting for the text at location, or nil if that is absent. An empty name produces a list
// element.
func (t *translator) translateWith(name string, location XMLLocation, translate func(el.Expr) string) *item {
	if !location.exists() {
		return nil
	}
	return t.translateSubstring(name, location, location.text(), translate)
}

// translateSubstring is translateWith for a part of the text at location.
func (t *translator) translateSubstring(
	name string, location XMLLocation, text string, translate func(el.Expr) string,
) *item {
	i := &item{name: name, locations: []XMLLocation{location}}
	if location.Attr == "" {
		i.comment = t.takeComment(location.Element)
	}
	if reason, isUnchecked := t.uncheckedReasons[location]; isUnchecked {
		t.addNote(location.Element, "%.80q in %s is written unchecked: %s", text, location, reason)
		i.value = formatUnchecked(text)
		if location.Attr == "" && location.Element.CDATA {
			i.value = formatCDATA(text)
		}
	} else {
		i.value = translate(el.ParseLenient(text))
	}
	return i
}

func (t *translator) translateValue(name string, location XMLLocation) *item {
	return t.translateWith(name, location, func(e el.Expr) string { return t.formatValue(e, name != "") })
}

// translateChild is translateValue for the text of a descendant of parent.
func (t *translator) translateChild(name string, parent *xmltree.Element, path ...string) *item {
	return t.translateValue(name, XMLLocation{Element: discovery.FindFirst(parent, path...)})
}

var optionPattern = regexp.MustCompile(`^--?[A-Za-z][\w.-]*$`)

func (t *translator) translateChildren(name string, parent *xmltree.Element, child string) *item {
	var elements []*item
	afterOption := false
	for _, e := range discovery.FindAll(parent, child) {
		element, isOption := t.translateValue("", XMLLocation{Element: e}), optionPattern.MatchString(e.Text)
		if afterOption && !isOption && element.comment == "" {
			// An option and its value share a line.
			last := elements[len(elements)-1]
			last.value, last.locations = last.value+", "+element.value, append(last.locations, element.locations...)
		} else {
			elements = append(elements, element)
		}
		afterOption = isOption
	}
	return newList(name, elements...)
}

func (t *translator) translateNumber(name string, location XMLLocation) *item {
	return t.translateWith(name, location, func(e el.Expr) string {
		if text, known := el.StaticText(e); known && isInteger(text) {
			return text
		}
		return t.formatValue(e, false)
	})
}

func (t *translator) translateCondition(name string, location XMLLocation) *item {
	return t.translateWith(name, location, t.formatBoolean)
}

// formatBoolean translates a value that Oozie coerces to a boolean. A param is a string, which HCL does not coerce.
func (t *translator) formatBoolean(e el.Expr) string {
	text, known := el.StaticText(e)
	_, isUnchecked := e.(el.Unchecked)
	switch {
	case known && (text == "true" || text == "false"):
		return text
	case known || isUnchecked || len(el.Parts(e)) > 1:
		return t.formatValue(e, false)
	}
	part := el.Parts(e)[0]
	switch x := t.translateExpression(part); {
	case isCondition(x):
		return x.source
	case part.Type() == schema.ELAny:
		return wrapRawEL(part).source
	}
	return formatUnchecked("${" + el.FormatSource(part) + "}")
}
