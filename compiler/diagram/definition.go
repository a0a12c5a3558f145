package diagram

import (
	"strconv"

	"github.com/howdah-hcl/howdah/schema/definition"
)

// FromDefinition returns the graph of the nodes that Oozie runs for workflow. The graph has no title.
func FromDefinition(workflow *definition.Workflow) *Graph {
	g := &Graph{}
	start := g.Add(Node{Label: "start", Shape: Terminal})
	indexes := make(map[string]int, len(workflow.Nodes))
	for _, node := range workflow.Nodes {
		indexes[node.NodeName()] = g.Add(convertNode(node))
	}
	connect := func(from int, target string, style EdgeStyle, label string) {
		if to, found := indexes[target]; found {
			g.Connect(from, to, style, label)
		}
	}
	connect(start, workflow.Start, Normal, "")
	for i, node := range workflow.Nodes {
		from, successors := start+1+i, node.Successors()
		switch node := node.(type) {
		case *definition.Action:
			connect(from, node.OK, Normal, "")
			if !node.IsNoOp() {
				connect(from, node.Error, Failure, "")
			}
		case *definition.Decision:
			if node.IsForkEntry() {
				connect(from, node.Default, Normal, "")
				break
			}
			for j, label := range listEdgeLabels(node) {
				connect(from, successors[j], Normal, label)
			}
		default:
			for _, successor := range successors {
				connect(from, successor, Normal, "")
			}
		}
	}
	return g
}

func convertNode(node definition.Node) Node {
	result := Node{Label: node.NodeName(), Shape: Junction}
	switch node := node.(type) {
	case *definition.Action:
		if !node.IsNoOp() {
			result.Shape, result.Details = Task, []string{node.Type()}
		}
	case *definition.Kill:
		result.Shape = Abort
	case *definition.End:
		result.Shape = Terminal
	case *definition.Decision:
		if isPassThrough(node) || node.IsForkEntry() {
			break
		}
		result.Shape = Choice
		for i, c := range node.Cases {
			if len(node.Cases) > 1 {
				c.Condition = strconv.Itoa(i+1) + ": " + c.Condition
			}
			result.Details = append(result.Details, c.Condition)
		}
	}
	return result
}

// isPassThrough reports whether decision is one that the compiler generates as a node without an effect.
func isPassThrough(decision *definition.Decision) bool {
	return len(decision.Cases) == 1 && decision.Cases[0] == definition.Case{Condition: "false", To: decision.Default}
}

// listEdgeLabels returns the label of each edge to draw for decision, in the order of its successors.
func listEdgeLabels(decision *definition.Decision) []string {
	switch {
	case isPassThrough(decision):
		return []string{""}
	case len(decision.Cases) == 1:
		return []string{"yes", "no"}
	}
	var labels []string
	for i := range decision.Cases {
		labels = append(labels, strconv.Itoa(i+1))
	}
	return append(labels, "else")
}
