// Package translate converts discovered documents to HCL.
//
// It starts with the most readable form. If that does not compile or is not equivalent, the caller selects a
// fallback: from a typed expression to unchecked text, from a typed action to its XML, or from ordered steps to
// explicit transitions.
package translate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// translator is the state of one call of Translate.
type translator struct {
	*Draft
	tree *discovery.Tree
	// canReference reports whether a path to another document may become a reference.
	canReference func(*discovery.Document) bool

	params       map[string]*param
	paramOrder   []*param
	paramLabels  labelAllocator
	placeholders map[string]bool
	// start and graph are set only for a workflow.
	start  string
	graph  definition.Graph
	nodes  map[string]*xmltree.Element
	events map[string]bool
	// credentialLabels maps each credential's name to its label.
	credentialLabels map[string]string
	// referencedFiles is the set of files that settings name.
	referencedFiles map[string]bool
	// emittedKeys is the set of keys in oozie_properties.
	emittedKeys map[string]bool
	// commented is the set of elements whose comments have been emitted.
	commented map[*xmltree.Element]bool
}

// Translate generates d.Source. Paths to the documents that canReference accepts become references.
func (d *Draft) Translate(canReference func(*discovery.Document) bool) {
	t := &translator{
		Draft: d, tree: d.project.tree, canReference: canReference, params: map[string]*param{},
		paramLabels: labelAllocator{}, placeholders: map[string]bool{},
		nodes: map[string]*xmltree.Element{}, events: map[string]bool{}, credentialLabels: map[string]string{},
		referencedFiles: map[string]bool{}, emittedKeys: map[string]bool{}, commented: map[*xmltree.Element]bool{},
	}
	d.Notes = nil
	app := newBlock(string(d.Kind), d.Label)
	heading := t.takeComments(&xmltree.Element{Comment: t.takeComment(t.Root)})
	t.collectParams()
	rest := &item{}
	app.add(t.translateValue("name", XMLLocation{t.Root, "name"}), newSetting("path", quoteString(d.Path)),
		newSetting("verbatim", "true"))
	if d.Kind.IsScheduled() {
		app.add(newSetting("autostart", "false"))
	}
	switch d.Kind {
	case release.KindCoordinator:
		t.translateCoordinator(rest)
	case release.KindBundle:
		t.translateBundle(rest)
	default:
		t.translateWorkflow(rest)
	}
	properties := t.translateJobProperties()
	if d.PropertiesPath != "" {
		app.addSection(newSetting("properties_path", quoteString(d.PropertiesPath)))
	}
	app.addSection(t.listAppFiles()).addSection(t.translateParams()...).addSection(properties).addSection(rest.body...)
	comments := []string{heading, t.collectPropertiesComments(), t.takeComments(t.Root)}
	app.comment = strings.Join(slices.DeleteFunc(comments, func(text string) bool { return text == "" }), "\n\n")
	d.Source, d.origins = renderHCL(app)
	d.Placeholders = slices.Sorted(maps.Keys(t.placeholders))
	slices.SortStableFunc(d.Notes, func(a, b Note) int { return a.Line - b.Line })
	d.Notes = slices.Compact(d.Notes)
}

func (t *translator) addNote(e *xmltree.Element, format string, args ...any) {
	t.Notes = append(t.Notes, Note{e.Line, fmt.Sprintf(format, args...)})
}

// translateCallee returns the settings that name the application that caller starts: app_path, a reference, or both.
func (t *translator) translateCallee(reference string, caller *xmltree.Element) []*item {
	appPath := caller.Child("app-path")
	callee := t.Calls[appPath]
	if callee == nil || !t.canReference(callee) {
		return []*item{t.translateValue("app_path", XMLLocation{Element: appPath})}
	}
	use := t.attachComments(newSetting(reference, string(t.project.drafts[callee].Address())), appPath)
	uri := t.tree.URI(callee)
	if appPath.Text == uri {
		return []*item{use}
	}
	return []*item{use, t.translateValue("app_path", XMLLocation{Element: appPath}),
		newSetting("resolves_to", quoteURI(uri))}
}

func (t *translator) referencePlaceholder(name string) string {
	t.placeholders[name] = true
	return "local." + t.project.placeholders[name]
}
