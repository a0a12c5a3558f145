// Package outline converts an Oozie definition to named parts with settings, in the terms of the HCL language, so that
// two versions can be compared. Its input is XML, so it describes a manual edit on a target as well as a source change.
package outline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/definition"
)

// Outline is a workflow, coordinator or bundle.
type Outline struct {
	// Parts are in document order. The first, which has no kind, is the application itself.
	Parts []*Part
	// NodeNames contains the name of every node of a workflow, including those that have no part.
	NodeNames map[string]bool

	byID  map[ID]*Part
	graph definition.Graph
	// nodes has an entry for each node of graph.
	nodes map[string]*node
	// transitions are those of all nodes, to detect a change that no part shows.
	transitions []transition
}

// ID identifies a part, such as step load, param day or dataset clicks.
type ID struct {
	Kind Kind
	Name string
}

// Kind is the kind of a part, as the report displays it.
type Kind string

// The kinds. Application is that of the application itself.
const (
	Application Kind = ""
	Step        Kind = "step"
	Decision    Kind = "decision"
	Kill        Kind = "kill"
	Group       Kind = "group"
	Param       Kind = "param"
	Credential  Kind = "credential"
	Dataset     Kind = "dataset"
	Input       Kind = "input"
	Output      Kind = "output"
	Member      Kind = "member"
)

// Part is a named element of an application.
type Part struct {
	ID
	// Type is the action type of a step.
	Type     string
	Settings []Setting
	// Predecessors names the steps and decisions that are its direct predecessors.
	Predecessors []string
	// IsFailureHandler is true if the node is reachable only after a failure.
	IsFailureHandler bool
	// Successors are a step's successors on success, or a decision's targets. ErrorSuccessor is a step's successor on
	// failure.
	Successors     []string
	ErrorSuccessor string
	// Operations are the file operations, in execution order.
	Operations []Setting

	readsQueueProperty bool
}

// Key identifies a setting, such as {"queue", ""} or {"property", "dfs.replication"}.
type Key struct{ Noun, Name string }

// Setting is one value of a part.
type Setting struct {
	Key
	// Exact is the document's text, with elementSeparator between the elements of a list.
	Exact string
}

const elementSeparator = "\x00"

// Read parses an XML document and returns its outline.
func Read(text string) (*Outline, error) {
	document, err := definition.Parse([]byte(text))
	if err != nil {
		return nil, err
	}
	o := &Outline{byID: map[ID]*Part{}, NodeNames: map[string]bool{}}
	application, header := o.getOrAddPart(ID{}), document.GetHeader()
	application.addNonEmpty("name", header.Name)
	application.setSetting(Key{Noun: "schema"}, header.Namespace)
	o.readParameters(header.Parameters)
	switch document := document.(type) {
	case *definition.Workflow:
		o.readWorkflow(document)
	case *definition.Coordinator:
		o.readCoordinator(document)
	case *definition.Bundle:
		o.readBundle(document)
	}
	application.readElements(header.Unknown, "", "property")
	return o, nil
}

// Part returns the part with id, or nil.
func (o *Outline) Part(id ID) *Part { return o.byID[id] }

// Node returns the step or decision with name, or nil.
func (o *Outline) Node(name string) *Part {
	return cmp.Or(o.byID[ID{Step, name}], o.byID[ID{Decision, name}])
}

func (o *Outline) getOrAddPart(id ID) *Part {
	if o.byID[id] == nil {
		o.byID[id] = &Part{ID: id}
		o.Parts = append(o.Parts, o.byID[id])
	}
	return o.byID[id]
}

// Setting returns the setting with key, and whether the part has it.
func (p *Part) Setting(key Key) (Setting, bool) {
	if i := p.findSettingIndex(key); i >= 0 {
		return p.Settings[i], true
	}
	return Setting{Key: key}, false
}

func (p *Part) findSettingIndex(key Key) int {
	return slices.IndexFunc(p.Settings, func(s Setting) bool { return s.Key == key })
}

func (p *Part) setSetting(key Key, exact string) {
	setting := Setting{key, exact}
	if i := p.findSettingIndex(key); i >= 0 {
		p.Settings[i] = setting
	} else {
		p.Settings = append(p.Settings, setting)
	}
}

// appendSetting appends an element to the list setting with key.
func (p *Part) appendSetting(key Key, exact string) {
	if i := p.findSettingIndex(key); i >= 0 {
		p.Settings[i].Exact += elementSeparator + exact
		return
	}
	p.setSetting(key, exact)
}

func (p *Part) removeSetting(key Key) {
	if i := p.findSettingIndex(key); i >= 0 {
		p.Settings = slices.Delete(p.Settings, i, i+1)
	}
}

// addNonEmpty appends each of values that is not empty to the setting named noun.
func (p *Part) addNonEmpty(noun string, values ...string) {
	for _, value := range values {
		if value != "" {
			p.appendSetting(Key{Noun: noun}, value)
		}
	}
}

func (p *Part) setProperties(noun string, properties []definition.Property) {
	for _, property := range properties {
		p.setSetting(Key{noun, property.Name}, property.Value)
	}
}

// The nouns of a job property, and of a param's default.
const (
	JobProperty = "job property"
	Default     = "default"
)

var generatedParameters = []string{schema.NameNodeProperty, schema.ResourceManagerProperty, schema.QueueProperty}

// readParameters adds a part for each parameter. Those that Howdah generates are settings of the application instead.
func (o *Outline) readParameters(parameters []definition.Parameter) {
	for _, parameter := range parameters {
		if slices.Contains(generatedParameters, parameter.Name) || strings.HasPrefix(parameter.Name, "oozie.") {
			o.Parts[0].setSetting(Key{JobProperty, parameter.Name}, *cmp.Or(parameter.Default, new("")))
			continue
		}
		param := o.getOrAddPart(ID{Param, parameter.Name})
		if parameter.Default != nil {
			param.setSetting(Key{Noun: Default}, *parameter.Default)
		}
		param.addNonEmpty("description", parameter.Description)
	}
}
