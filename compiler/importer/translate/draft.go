package translate

import (
	"fmt"
	"slices"

	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// Draft is the translation state of one document.
type Draft struct {
	*discovery.Document
	Label string
	// Source, Notes and Placeholders are the results of the last call of Translate.
	Source       []byte
	Notes        []Note
	Placeholders []string

	project *Project
	origins []origin
	// uncheckedReasons and rawXMLReasons map the texts and actions that use a fallback to the reason for it.
	uncheckedReasons       map[XMLLocation]string
	rawXMLReasons          map[string]string
	hasExplicitTransitions bool
}

// Note is a message for the user about a line of a document.
type Note struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

// Address returns the application's address.
func (d *Draft) Address() release.Address { return release.Address(string(d.Kind) + "." + d.Label) }

// FileName returns the name of the application's HCL file.
func (d *Draft) FileName() string {
	if d.Kind == release.KindWorkflow {
		return d.Label + ".hcl"
	}
	return d.Label + "." + string(d.Kind) + ".hcl"
}

// FindOrigin returns the XML that a line of Source was generated from, and the name of its workflow node or "".
func (d *Draft) FindOrigin(line int) (locations []XMLLocation, node string) {
	if line < 1 || line > len(d.origins) {
		return nil, ""
	}
	return d.origins[line-1].locations, d.origins[line-1].node.Attr("name")
}

// UseUncheckedText selects unchecked text for locations, and reports whether that is a change. reason applies to
// them as a group, so it is replaced if the cause is an invalid expression at one of them.
func (d *Draft) UseUncheckedText(locations []XMLLocation, reason string) (changed bool) {
	var valid []XMLLocation
	for _, location := range locations {
		if _, exists := d.uncheckedReasons[location]; exists || !location.exists() {
			continue
		}
		err := el.Check(el.ParseLenient(location.text()))
		if err == nil {
			valid = append(valid, location)
			continue
		}
		if !changed {
			reason = fmt.Sprintf("it shares an HCL setting with the expression at line %d", location.Element.Line)
		}
		d.uncheckedReasons[location], changed = err.Error(), true
	}
	for _, location := range valid {
		d.uncheckedReasons[location], changed = reason, true
	}
	return changed
}

// UseRawXML selects raw XML for the action node, and reports whether that is a change.
func (d *Draft) UseRawXML(node, reason string) bool {
	_, exists := d.rawXMLReasons[node]
	if exists || !slices.ContainsFunc(discovery.FindAll(d.Root, "action"), func(e *xmltree.Element) bool {
		return node != "" && e.Attr("name") == node
	}) {
		return false
	}
	d.rawXMLReasons[node] = reason
	return true
}

// UseExplicitTransitions disables ordered steps and composite inputs, and reports whether that is a change.
func (d *Draft) UseExplicitTransitions() bool {
	ordered := (d.Kind == release.KindWorkflow || d.Root.Child("input-logic") != nil) && !d.hasExplicitTransitions
	d.hasExplicitTransitions = true
	return ordered
}
