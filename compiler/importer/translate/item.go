package translate

import (
	"slices"

	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// item is a node of the generated HCL: a setting, a list element or a map entry, or with a body a block, list or map.
type item struct {
	comment string
	// name is empty for a list element. For a block, it is the whole header.
	name, value string
	brackets    string
	isBlock     bool
	body        []*item
	// startsSection is true if an empty line precedes the item.
	startsSection bool
	// locations are the XML that the item was generated from. node is the workflow node that it represents, or nil.
	locations []XMLLocation
	node      *xmltree.Element
}

func newSetting(name, value string) *item { return &item{name: name, value: value} }

func newBlock(kind string, labels ...string) *item {
	for _, label := range labels {
		kind += " " + quoteString(label)
	}
	return &item{name: kind, brackets: "{}", isBlock: true}
}

// add appends the items that are not nil.
func (i *item) add(items ...*item) *item {
	for _, inner := range items {
		if inner != nil {
			i.body = append(i.body, inner)
		}
	}
	return i
}

// addSection is add with an empty line before the items.
func (i *item) addSection(items ...*item) *item {
	first := len(i.body)
	i.add(items...)
	if first < len(i.body) {
		i.body[first].startsSection = true
	}
	return i
}

func (i *item) nilIfEmpty() *item {
	if len(i.body) == 0 {
		return nil
	}
	return i
}

func (i *item) find(name string) *item {
	if index := slices.IndexFunc(i.body, func(inner *item) bool { return inner.name == name }); index >= 0 {
		return i.body[index]
	}
	return nil
}

func (i *item) remove(inner *item) {
	i.body = slices.DeleteFunc(i.body, func(other *item) bool { return other == inner })
}

func newList(name string, elements ...*item) *item {
	return (&item{name: name, brackets: "[]"}).add(elements...).nilIfEmpty()
}

func newMap(name string, entries ...*item) *item {
	return (&item{name: name, brackets: "{}"}).add(entries...).nilIfEmpty()
}

func (i *item) collectLocations() []XMLLocation {
	locations := slices.Clone(i.locations)
	for _, inner := range i.body {
		locations = append(locations, inner.collectLocations()...)
	}
	return locations
}
