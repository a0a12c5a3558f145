package translate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// property is a <property>, or a child of <launcher>, which is shorthand for one.
type property struct {
	key string
	// value is nil if it is missing.
	element, value *xmltree.Element
}

func listProperties(parent *xmltree.Element, path ...string) (all []property) {
	for _, e := range discovery.FindAll(parent, append(path, "property")...) {
		all = append(all, property{e.ChildText("name"), e, e.Child("value")})
	}
	return all
}

// translateProperties translates a configuration. As in Hadoop, the last non-empty value of a key wins.
func (t *translator) translateProperties(name string, all []property) *item {
	last := map[string]*xmltree.Element{}
	for _, p := range all {
		if discovery.FindText(p.value) != "" || last[p.key] == nil {
			last[p.key] = p.element
		}
	}
	var entries []*item
	for _, p := range all {
		if last[p.key] != p.element {
			t.addNote(p.element, "%s is set twice here; only the effective value is kept", p.key)
			continue
		}
		entry := cmp.Or(t.translateValue(formatMapKey(p.key), XMLLocation{Element: p.value}),
			newSetting(formatMapKey(p.key), `""`))
		text := discovery.FindText(p.value)
		if !strings.Contains(text, "${") && jobconf.IsSecret(p.key, text) {
			t.addNote(p.element, "%s seems to be a password, and remains in the document unchanged", p.key)
		}
		description := p.element.ChildText("description")
		entry.comment = strings.TrimSpace(t.takeComments(p.element) + "\n" + entry.comment + "\n" + description)
		entries = append(entries, entry)
	}
	return newMap(name, entries...)
}

// addClusterSettings adds the settings that actions and <global> share. <launcher> overrides the configuration only in
// <global>.
func (t *translator) addClusterSettings(parent *item, e *xmltree.Element, launcherOverrides bool) {
	var launcher []property
	for _, value := range e.Child("launcher").ChildrenExcept() {
		key := schema.LauncherProperty(value.Name, schema.Oozie51)
		launcher = append(launcher, property{key, value, value})
	}
	properties := slices.Concat(launcher, listProperties(e, "configuration"))
	if launcherOverrides {
		properties = slices.Concat(properties[len(launcher):], launcher)
	}
	address := func(name, child string) *item {
		return t.translateWith(name, XMLLocation{Element: e.Child(child)}, func(tree el.Expr) string {
			text, _ := el.StaticText(tree)
			return cmp.Or(t.findTargetSetting(text), t.formatValue(tree, false))
		})
	}
	parent.add(address("resource_manager", "job-tracker"), address("resource_manager", "resource-manager"),
		address("name_node", "name-node"), t.translateFiles("job_xml", discovery.FindAll(e, "job-xml")),
		t.attachComments(t.translateProperties("properties", properties), e.Child("configuration")))
}
