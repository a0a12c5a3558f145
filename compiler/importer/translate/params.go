package translate

import (
	"cmp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/printable"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// param is a job property that a document declares, reads or is submitted with.
type param struct {
	key, label string
	declared   *xmltree.Element
	submitted  *discovery.Property
	// targetSetting is the target's setting that the param corresponds to, if the document reads it as an address.
	targetSetting string
	// block is non-nil once its translation has started. A reference to the param before complete is true is a cycle.
	block    *item
	complete bool
}

func (t *translator) getOrAddParam(key string) *param {
	if t.params[key] == nil {
		t.params[key] = &param{key: key, label: t.paramLabels.allocate(key)}
		t.paramOrder = append(t.paramOrder, t.params[key])
	}
	return t.params[key]
}

// isParamKey reports whether key is user-defined, and not set by Oozie.
func isParamKey(key string) bool {
	return key != "" && key != "user.name" && !strings.HasSuffix(key, ".application.path") &&
		!strings.ContainsAny(key, "${} \t\n")
}

// collectParams collects the params that <parameters> declares, the document reads or the properties file sets.
func (t *translator) collectParams() {
	for _, property := range discovery.FindAll(t.Root, "parameters", "property") {
		p := t.getOrAddParam(property.ChildText("name"))
		p.declared = cmp.Or(p.declared, property)
	}
	t.collectParamReferences()
	for _, property := range t.Properties.All() {
		if t.params[property.Key] != nil || property.IsSecret() ||
			isParamKey(property.Key) && !strings.HasPrefix(property.Key, "oozie.") {
			t.getOrAddParam(property.Key).submitted = &property
		}
	}
}

func (t *translator) collectParamReferences() {
	addresses := map[string]string{"name-node": "name_node", "job-tracker": "resource_manager",
		"resource-manager": "resource_manager"}
	for _, part := range append([]*xmltree.Element{{Attrs: t.Root.Attrs}}, t.Root.Children...) {
		if part.Name == "parameters" {
			continue
		}
		discovery.WalkTexts(part, func(e *xmltree.Element, text string) {
			tree := el.ParseLenient(text)
			el.Walk(tree, func(node el.Expr) {
				if name, ok := node.(el.Var); ok && !t.isConstant(string(name)) {
					t.getOrAddParam(string(name))
				}
				if call, ok := node.(*el.Call); ok && call.Name == confFunctions[t.Kind] && len(call.Args) == 1 {
					if key, ok := call.Args[0].(el.Text); ok && isParamKey(string(key)) {
						t.getOrAddParam(string(key))
					}
				}
			})
			if name, ok := el.Parts(tree)[0].(el.Var); ok && len(el.Parts(tree)) == 1 &&
				t.params[string(name)] != nil && addresses[e.Name] != "" {
				t.params[string(name)].targetSetting = addresses[e.Name]
			}
		})
	}
}

func (t *translator) translateParams() (blocks []*item) {
	for _, p := range t.paramOrder {
		blocks = append(blocks, t.translateParam(p))
	}
	return blocks
}

func (t *translator) translateParam(p *param) *item {
	if p.block != nil {
		return p.block
	}
	p.block = t.attachComments(newBlock("param", p.label), p.declared)
	if p.key != p.label {
		p.block.add(newSetting("key", quoteString(p.key)))
	}
	if description := p.declared.ChildText("description"); description != "" {
		p.block.add(newSetting("description", quoteString(printable.CollapseWhitespace(description))))
	}
	fallback := p.declared.Child("value")
	if fallback != nil {
		p.block.add(newSetting("default", t.formatPropertyValue(p, fallback.Text)))
	} else if p.declared != nil {
		p.block.add(newSetting("required", "true"))
	}
	switch {
	case p.submitted != nil && p.submitted.IsSecret():
		p.block.add(newSetting("sensitive", "true"))
		t.addNote(t.Root, "%s in %s seems to be a password, and is not copied; provide it as HOWDAH_PARAM_%s", p.key,
			t.Properties.Path, p.label)
	case p.submitted != nil:
		p.block.add(newSetting("value", t.formatPropertyValue(p, p.submitted.Value)))
	case t.Properties == nil && p.targetSetting != "" && !t.HasDefault(p.key) &&
		t.project.hasTargetSetting(p.targetSetting):
		p.block.add(newSetting("value", "target."+p.targetSetting))
	}
	if p.submitted != nil {
		p.block.comment = strings.TrimSpace(p.block.comment + "\n" + discovery.RedactComment(p.submitted.Comment))
	}
	p.complete = true
	return p.block
}

// formatPropertyValue translates a job property's value. ${key} and the cluster's addresses become references.
func (t *translator) formatPropertyValue(p *param, text string) string {
	if address := t.findTargetSetting(text); address != "" && (strings.Contains(text, ":") || p.targetSetting != "") {
		return address
	}
	if !norm.NFC.IsNormalString(text) {
		return formatUnchecked(text)
	}
	var out strings.Builder
	if rest, found := t.cutNameNode(text); found {
		text = rest
		out.WriteString("${target.name_node}")
	}
	offset := 0
	for _, match := range jobconf.ReferencePattern.FindAllStringSubmatchIndex(text, -1) {
		other := t.params[text[match[2]:match[3]]]
		if other == nil || strings.HasSuffix(text[:match[0]], "$") {
			continue
		}
		t.translateParam(other)
		if !other.complete {
			continue
		}
		if match[1]-match[0] == len(text) {
			return "param." + other.label
		}
		out.WriteString(escapeString(text[offset:match[0]]) + "${param." + other.label + "}")
		offset = match[1]
	}
	return `"` + out.String() + escapeString(text[offset:]) + `"`
}

// translateJobProperties returns the submitted properties that are not params.
func (t *translator) translateJobProperties() *item {
	var entries []*item
	for _, property := range t.Properties.All() {
		entry := &item{name: formatMapKey(property.Key), value: quoteString(property.Value),
			comment: discovery.RedactComment(property.Comment)}
		switch {
		case t.params[property.Key] != nil, property.Value == "",
			property.Key == schema.ValidateForkJoinProperty && t.skipsValidation():
			continue
		case property.Key == "user.name":
			t.addNote(t.Root, "user.name in %s is omitted; the target's user submits the job", t.Properties.Path)
			continue
		case property.Key == t.Kind.PathProperty():
			// Howdah submits a document with the default name by its directory, which changes wf:appPath().
			if !t.ReadsOwnPath() || !strings.HasSuffix(t.Properties.SubmittedPath(), ".xml") {
				continue
			}
			entry.value = `"${target.name_node}${target.cluster_path}/` + escapeString(t.Path) + `"`
		}
		entries, t.emittedKeys[property.Key] = append(entries, entry), true
	}
	if t.tree.IsRelocated(t.Document) {
		t.addNote(t.Root, "%s submits it from %s, which is not its path under the target's root", t.Properties.Path,
			strings.ReplaceAll(t.Properties.SubmittedPath(), discovery.PlaceholderUser, "${user.name}"))
	}
	for _, other := range t.Alternatives {
		t.addNote(t.Root, "%s submits it too; the params have the values of %s", other.Path, t.Properties.Path)
	}
	return newMap("oozie_properties", entries...)
}

// collectPropertiesComments returns the properties file's comments that belong to no param or entry, except a header
// that the document repeats.
func (t *translator) collectPropertiesComments() string {
	if t.Properties == nil {
		return ""
	}
	var all []string
	if !strings.Contains(printable.CollapseWhitespace(t.Root.Comment),
		printable.CollapseWhitespace(t.Properties.Comment)) {
		all = append(all, t.Properties.Comment)
	}
	for _, property := range t.Properties.All() {
		if t.params[property.Key] == nil && !t.emittedKeys[property.Key] && property.Comment != "" {
			all = append(all, property.Comment)
		}
	}
	return discovery.RedactComment(strings.Join(all, "\n"))
}

func (t *translator) skipsValidation() bool {
	return !t.Kind.IsScheduled() && t.Properties.Get(schema.ValidateForkJoinProperty) == "false" &&
		t.params[schema.ValidateForkJoinProperty] == nil
}
