package definition

import "slices"

// Graph maps the names of a workflow's nodes to the nodes.
type Graph map[string]Node

// BuildGraph indexes w.Nodes by name.
func (w *Workflow) BuildGraph() Graph {
	graph := make(Graph, len(w.Nodes))
	for _, node := range w.Nodes {
		graph[node.NodeName()] = node
	}
	return graph
}

// FindReachable returns the names of the nodes that are reachable from the nodes named starts, including those.
// successors selects the transitions to follow; Node.Successors follows all. Undefined names are ignored.
func (g Graph) FindReachable(successors func(Node) []string, starts ...string) map[string]bool {
	reachable := map[string]bool{}
	for queue := slices.Clone(starts); len(queue) > 0; queue = queue[1:] {
		if node := g[queue[0]]; node != nil && !reachable[queue[0]] {
			reachable[queue[0]] = true
			queue = append(queue, successors(node)...)
		}
	}
	return reachable
}
