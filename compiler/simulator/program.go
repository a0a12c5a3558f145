package simulator

import (
	"cmp"
	"maps"
	"slices"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// The elements of the actions that the simulator executes itself.
const (
	fsElement          = "fs"
	subWorkflowElement = "sub-workflow"
)

// program is a workflow as Oozie keeps it after parsing: each node with its defaults merged.
type program struct {
	graph definition.Graph
	// bodies has the XML of each action and the switch of each decision, by name.
	bodies map[string]*template
	// messages has the message of each kill node, if that contains EL.
	messages map[string]*expression
	// childGlobal is the global section that the workflow's sub-workflows inherit, or nil.
	childGlobal *globalSection
}

// globalSection is a <global>, merged over the one that the workflow has inherited.
type globalSection struct {
	nameNode, resourceManager *xmltree.Element
	jobXML                    []string
	configuration             map[string]string
}

// buildProgram follows LiteWorkflowAppParser. defaults are those of config-default.xml, and inherited may be nil.
func buildProgram(
	workflow *definition.Workflow, inherited *globalSection, defaults map[string]string, version schema.Version,
) *program {
	p := &program{
		graph: workflow.BuildGraph(), bodies: map[string]*template{}, messages: map[string]*expression{},
		childGlobal: inherited,
	}
	global, hasGlobal := &globalSection{}, inherited != nil
	if hasGlobal {
		global = inherited
	}
	if declared := workflow.Element().Child("global"); declared != nil {
		global, hasGlobal = global.extend(declared, version), true
	}
	for _, node := range workflow.Nodes {
		switch node := node.(type) {
		case *definition.Decision:
			cases := xmltree.New("switch")
			for _, c := range node.Cases {
				cases.Add(xmltree.Leaf("case", c.Condition).WithAttr("to", c.To))
			}
			p.bodies[node.Name] = parseTemplate(cases, version)
		case *definition.Kill:
			p.messages[node.Name] = parseExpression(node.Message, version)
		case *definition.Action:
			body := cmp.Or(node.Body, xmltree.New(""))
			// Oozie passes the section in a property, which then reaches every sub-workflow.
			if hasGlobal && body.Child("propagate-configuration") != nil {
				p.childGlobal = global
			}
			p.bodies[node.Name] = parseTemplate(global.mergeInto(body, defaults, version), version)
		}
	}
	return p
}

// extend returns the settings of element, an action or a <global>, over those of g.
func (g *globalSection) extend(element *xmltree.Element, version schema.Version) *globalSection {
	extended := &globalSection{
		nameNode:        cmp.Or(element.Child("name-node"), g.nameNode),
		resourceManager: cmp.Or(definition.FindResourceManager(element), g.resourceManager),
		configuration:   map[string]string{},
	}
	own := listTexts(element, "job-xml")
	inherited := slices.DeleteFunc(slices.Clone(g.jobXML), func(name string) bool { return slices.Contains(own, name) })
	extended.jobXML = slices.Concat(inherited, own)
	if version < schema.Oozie51 {
		extended.jobXML = slices.Concat(own, inherited)
	}
	maps.Copy(extended.configuration, g.configuration)
	for _, setting := range element.Child("launcher").ChildrenExcept() {
		extended.configuration[schema.LauncherProperty(setting.Local(), version)] = setting.Text
	}
	maps.Copy(extended.configuration, readConfiguration(element))
	return extended
}

// readConfiguration returns the <configuration> of parent. Like Oozie, it ignores a property with an empty value.
func readConfiguration(parent *xmltree.Element) map[string]string {
	configuration := map[string]string{}
	for _, property := range definition.ParseProperties(parent.Child("configuration")) {
		if property.Value != "" {
			configuration[property.Name] = property.Value
		}
	}
	return configuration
}

// isLauncher reports whether an action with the element runs its program in a YARN container.
func isLauncher(element string) bool {
	return element == schema.Spark3Action.Element || slices.ContainsFunc(schema.Actions, func(action *schema.Action) bool {
		return action.Launcher && action.Element == element
	})
}

// mergeInto returns body with the parts of g and of defaults that its type takes.
func (g *globalSection) mergeInto(
	body *xmltree.Element, defaults map[string]string, version schema.Version,
) *xmltree.Element {
	element := body.Local()
	if element != fsElement && element != subWorkflowElement && !isLauncher(element) {
		return body
	}
	settings, configuration := g.extend(body, version), map[string]string{}
	if element != subWorkflowElement {
		maps.Copy(configuration, defaults)
	}
	maps.Copy(configuration, settings.configuration)
	merged := &xmltree.Element{Name: body.Name, Attrs: body.Attrs}
	if element != fsElement {
		merged.Add(settings.resourceManager)
	}
	merged.Add(settings.nameNode)
	for _, name := range settings.jobXML {
		merged.Add(xmltree.Leaf("job-xml", name))
	}
	properties := xmltree.New("configuration")
	for _, key := range slices.Sorted(maps.Keys(configuration)) {
		properties.Add(xmltree.Property(key, configuration[key]))
	}
	return merged.Add(properties).
		Add(body.ChildrenExcept("resource-manager", "job-tracker", "name-node", "job-xml", "configuration")...)
}
