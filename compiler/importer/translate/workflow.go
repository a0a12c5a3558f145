package translate

import (
	"slices"

	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

var nodeKinds = map[string]string{"action": "step", "decision": "decision", "fork": "fork", "join": "join",
	"kill": "kill", "end": "end"}

func (t *translator) translateWorkflow(app *item) {
	// FromElement fails only for an unknown root element, which discovery does not accept as a document.
	document, _ := definition.FromElement(t.Root)
	workflow := document.(*definition.Workflow)
	t.start, t.graph = workflow.Start, workflow.BuildGraph()
	for _, node := range t.Root.Children {
		if nodeKinds[node.Name] != "" {
			t.nodes[node.Attr("name")] = node
		}
	}
	var credentials []*item
	labels := labelAllocator{}
	for _, e := range discovery.FindAll(t.Root, "credentials", "credential") {
		label := labels.allocate(e.Attr("name"))
		t.credentialLabels[e.Attr("name")] = label
		properties := t.translateProperties("properties", listProperties(e))
		credential := newBlock("credential", e.Attr("type"), label).add(properties)
		credentials = append(credentials, t.attachComments(credential, e))
	}
	global := newBlock("global")
	t.addClusterSettings(global, t.Root.Child("global"), true)
	app.add(t.attachComments(global.nilIfEmpty(), t.Root.Child("global"))).addSection(credentials...)

	flow := &item{}
	var steps []*item
	if ordering := t.orderSteps(); ordering != nil {
		steps = ordering.addBlocks(flow)
	} else {
		t.hasExplicitTransitions = true
		steps = t.addExplicitGraph(flow)
	}
	app.addSection(extractDefaults(steps)).addSection(flow.body...).addSection(t.translateSLA(t.Root))
}

// listSuccessors returns a new slice with the transitions of node: ok and error, the cases and then the default, or the
// paths.
func (t *translator) listSuccessors(node *xmltree.Element) []string {
	return slices.Clone(t.graph[node.Attr("name")].Successors())
}

// findCommonErrorTarget returns the most frequent target of the actions' error transitions, and its count.
func (t *translator) findCommonErrorTarget() (mostCommon string, count int) {
	counts := map[string]int{}
	for _, node := range discovery.FindAll(t.Root, "action") {
		if to := t.listSuccessors(node); len(to) == 2 && to[0] != to[1] {
			counts[to[1]]++
			if counts[to[1]] > count {
				mostCommon, count = to[1], counts[to[1]]
			}
		}
	}
	return mostCommon, count
}

func (t *translator) formatNodeReference(name string) string {
	switch node := t.nodes[name]; {
	case node == nil:
		return quoteString(name)
	case node.Name == "end":
		return "end"
	default:
		return nodeKinds[node.Name] + "." + name
	}
}

// addExplicitGraph adds the nodes to app with their original transitions, and returns the steps among them.
func (t *translator) addExplicitGraph(app *item) (steps []*item) {
	app.add(t.attachComments(newSetting("first_step", t.formatNodeReference(t.start)), t.Root.Child("start")))
	mostCommon, count := t.findCommonErrorTarget()
	if count > 1 {
		app.add(newSetting("error", t.formatNodeReference(mostCommon)))
	}
	reachable := t.graph.FindReachable(definition.Node.Successors, t.start)
	if slices.ContainsFunc(t.Root.Children, func(e *xmltree.Element) bool {
		return nodeKinds[e.Name] != "" && e.Name != "end" && !reachable[e.Attr("name")]
	}) {
		app.add(newSetting("allow_unreachable", "true"))
	}
	if t.skipsValidation() {
		app.add(newSetting("validate_fork_join", "false"))
	}
	newTransition := func(name string, e *xmltree.Element) *item {
		return newSetting(name, t.formatNodeReference(e.Attr("to")))
	}
	for _, node := range t.Root.Children {
		var block *item
		switch node.Name {
		case "action":
			block = t.translateAction(node).addSection(newTransition("ok", node.Child("ok")))
			if count < 2 || node.Child("error").Attr("to") != mostCommon {
				block.add(newTransition("error", node.Child("error")))
			}
			steps = append(steps, block)
		case "decision":
			block = newBlock("decision", node.Attr("name"))
			for _, e := range discovery.FindAll(node, "switch", "case") {
				block.add(newBlock("case").add(t.translateCondition("condition", XMLLocation{Element: e}),
					newTransition("to", e)))
			}
			block.add(newTransition("default", discovery.FindFirst(node, "switch", "default")))
		case "fork":
			var paths []*item
			for _, name := range t.listSuccessors(node) {
				paths = append(paths, newSetting("", t.formatNodeReference(name)))
			}
			block = newBlock("fork", node.Attr("name")).add(newList("paths", paths...))
		case "join":
			block = newBlock("join", node.Attr("name")).add(newTransition("to", node))
		case "kill", "end":
			block = t.translateTerminalNode(node)
		}
		if block != nil {
			block.node = node
			app.addSection(t.attachComments(block, node))
		}
	}
	return steps
}

// translateTerminalNode translates a kill or end node. It returns nil for an end node with the default name.
func (t *translator) translateTerminalNode(node *xmltree.Element) *item {
	if node.Name == "end" && node.Attr("name") == "end" {
		return nil
	}
	block := newBlock(node.Name, node.Attr("name")).add(t.translateChild("message", node, "message"))
	return t.attachComments(block, node)
}
