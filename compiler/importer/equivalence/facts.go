package equivalence

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// fact is one normalized value of a document, with its location.
type fact struct {
	value      string
	element    *xmltree.Element
	attr, node string
}

// factSet is the normalized content of one document.
type factSet struct {
	root      *xmltree.Element
	subjects  []string
	bySubject map[string]fact
	// node is the name of the current workflow node.
	node string
}

func collectFacts(root *xmltree.Element) *factSet {
	f := &factSet{root: root, bySubject: map[string]fact{}}
	f.set("kind", root.Name, root, "")
	f.addAttributes("", root, "xmlns")
	f.addChildren("", root, root.Children)
	return f
}

func (f *factSet) getValue(subject string) string {
	if found, ok := f.bySubject[subject]; ok {
		return found.value
	}
	return Absent
}

func (f *factSet) set(subject, value string, element *xmltree.Element, attr string) {
	subject = strings.TrimSpace(subject)
	if _, exists := f.bySubject[subject]; !exists {
		f.subjects = append(f.subjects, subject)
	}
	f.bySubject[subject] = fact{value, element, attr, f.node}
}

// normalizeText returns text with each expression in canonical form.
func normalizeText(text string) string {
	return formatCanonical(el.ParseLenient(strings.TrimSpace(text)))
}

var delimiterEscaper = strings.NewReplacer("${", "${'$'}{", "#{", "${'#'}{")

func formatCanonical(e el.Expr) string {
	var out strings.Builder
	for _, part := range el.Parts(e) {
		if text, known := el.StaticText(part); known {
			out.WriteString(delimiterEscaper.Replace(text))
		} else if unparsed, ok := part.(el.Unchecked); ok {
			out.WriteString(string(unparsed))
		} else {
			out.WriteString("${" + el.FormatSource(part) + "}")
		}
	}
	return out.String()
}

// defaultAttributes maps an element and an attribute to the value that is equivalent to omitting the attribute.
var defaultAttributes = map[[2]string]string{
	{"chmod", "dir-files"}: "true", {"chgrp", "dir-files"}: "true", {"delete", "skip-trash"}: "true",
	{"data-out", "nocleanup"}: "false",
	{"action", "retry-max"}:   "", {"action", "retry-interval"}: "", {"action", "retry-policy"}: "",
}

// builtinActionPattern matches the namespaces whose versions Oozie runs with the same code.
var builtinActionPattern = regexp.MustCompile(
	`^(uri:oozie:(shell|hive|hive2|sqoop|spark|distcp|git|email|ssh)-action):[\d.]+$`)

// mayReadInput reports whether the coordinator's action passes name to a function, or reads an input whose name it
// computes.
func (f *factSet) mayReadInput(name string) (found bool) {
	for _, action := range discovery.FindAll(f.root, "action") {
		discovery.WalkTexts(action, func(_ *xmltree.Element, text string) {
			el.Walk(el.ParseLenient(text), func(node el.Expr) {
				switch node := node.(type) {
				case el.Unchecked:
					found = found || strings.Contains(string(node), name) || strings.Contains(string(node), "dataIn")
				case *el.Call:
					for _, arg := range node.Args {
						literal, isLiteral := el.StaticText(arg)
						found = found || isLiteral && literal == name || !isLiteral && node.Name == "coord:dataIn"
					}
				}
			})
		})
	}
	return found
}

func (f *factSet) addAttributes(subject string, e *xmltree.Element, excluded ...string) {
	for _, attr := range e.Attrs {
		if value, has := defaultAttributes[[2]string{e.Name, attr.Name}]; has && value == attr.Value ||
			slices.Contains(excluded, attr.Name) {
			continue
		}
		if attr.Name == "name" && slices.Contains([]string{"and", "or", "combine"}, e.Name) &&
			!f.mayReadInput(attr.Value) {
			// The name of an input logic element matters only if an expression reads it.
			continue
		}
		f.set(subject+" "+attr.Name, normalizeText(attr.Value), e, attr.Name)
	}
}

var (
	// namedElements are identified by their name attribute, and their order is irrelevant.
	namedElements = []string{"action", "decision", "fork", "join", "kill", "dataset", "data-in", "data-out"}
	// sequenceElements run their children in document order, whatever their names.
	sequenceElements = []string{"fs", "prepare", "input-logic", "and", "or", "combine"}
	// containerElements are equivalent to absent elements when they are empty.
	containerElements = []string{"prepare", "controls", "datasets", "global", "input-events", "output-events"}
)

func (f *factSet) addChildren(subject string, parent *xmltree.Element, children []*xmltree.Element) {
	if parent.Text != "" && len(parent.Children) > 0 {
		f.set(subject+" text", parent.Text, parent, "")
	}
	counts := map[string]int{}
	for i, child := range children {
		name := strings.Replace(child.Name, "job-tracker", "resource-manager", 1)
		switch {
		case name == "dataset" && slices.ContainsFunc(children[i+1:], func(later *xmltree.Element) bool {
			return later.Attr("name") == child.Attr("name")
		}):
			// The last dataset of a name replaces the others.
			continue
		case slices.Contains(sequenceElements, parent.Name) &&
			!slices.Contains([]string{"name-node", "job-xml", "configuration"}, name):
			counts[""]++
			name = fmt.Sprintf("%d %s", counts[""], name)
		case slices.Contains(namedElements, name) && child.Attr("name") != "":
			name += " " + child.Attr("name")
		}
		counts[name]++
		if counts[name] > 1 {
			name += fmt.Sprintf("[%d]", counts[name])
		}
		if parent == f.root && parent.Name == "workflow-app" {
			f.node = child.Attr("name")
		}
		f.addElement(subject+" "+name, parent, child)
	}
}

func (f *factSet) addElement(subject string, parent, e *xmltree.Element) {
	inWorkflow := parent == f.root && parent.Name == "workflow-app"
	switch {
	case e.Name == "parameters" && parent == f.root:
		f.addParameters(e)
	case e.Name == "credentials" && inWorkflow:
		// A credential is added for each action that uses it.
	case e.Name == "global" && inWorkflow:
		f.addSettings(subject, e, nil)
	case e.Name == "action" && inWorkflow && len(e.Children) > 0:
		f.addAction(subject, e)
	case e.Name == "configuration":
		f.addProperties(subject, discovery.FindAll(e, "property"))
		f.addChildren(subject, e, e.ChildrenExcept("property"))
	default:
		if len(e.Children) == 0 && (e.Text != "" || !slices.Contains(containerElements, e.Name)) {
			f.set(subject, f.normalizeElementText(e), e, "")
		}
		f.addAttributes(subject, e)
		f.addChildren(subject, e, e.Children)
	}
}

func (f *factSet) normalizeElementText(e *xmltree.Element) string {
	text := normalizeText(e.Text)
	// In an action, an SLA or a bundle, Oozie leaves a function's result unescaped, which CDATA alone makes safe.
	evaluatedAsXML := f.root.Name != "coordinator-app" && e.Name != "message" || e.Name == "notification-msg"
	if e.CDATA && evaluatedAsXML && strings.Contains(e.Text, "${") && (e.Name != "case" || containsMarkup(e.Text)) {
		if e.Mixed {
			return "partly CDATA " + text
		}
		return "CDATA " + text
	}
	return text
}

func containsMarkup(condition string) bool {
	return discovery.ContainsNode(condition, func(e el.Expr) bool {
		text, _ := el.StaticText(e)
		_, isUnparsed := e.(el.Unchecked)
		return isUnparsed || strings.ContainsAny(text, "<>&")
	})
}

// addProperties adds a configuration as Hadoop reads it: the last value of a name wins, and an empty value is unset.
func (f *factSet) addProperties(subject string, properties []*xmltree.Element) {
	for _, property := range properties {
		if value := property.Child("value"); value != nil && value.Text != "" {
			text := normalizeText(value.Text)
			if f.root.Name == "bundle-app" {
				// Only in a bundle does Oozie evaluate a configuration as serialized XML.
				text = f.normalizeElementText(value)
			}
			if value.Mixed {
				text = "the part before or in the first CDATA of " + text
			}
			f.set(subject+" "+normalizeText(property.ChildText("name")), text, value, "")
		}
	}
}

// addParameters adds the defaults as literal text, because Oozie does not evaluate them. The first of a name wins.
func (f *factSet) addParameters(e *xmltree.Element) {
	for _, property := range slices.Backward(e.Children) {
		value := "(required)"
		if defaultValue := property.Child("value"); defaultValue != nil {
			value = defaultValue.Text
		}
		f.set("parameter "+property.ChildText("name"), value, property, "")
	}
}
