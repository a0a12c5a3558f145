package flow

// NodeKind is the XML element of a node.
type NodeKind uint8

// The kinds of node.
const (
	Action NodeKind = iota
	Decision
	Fork
	Join
	Kill
	End
)

func (k NodeKind) String() string {
	return [...]string{"action", "decision", "fork", "join", "kill", "end"}[k]
}

// Test is the condition of the only case of a generated decision.
type Test uint8

// The tests of generated decisions.
const (
	// Never is the test of a marker: a decision that only records that the job visited it.
	Never Test = iota
	// WhenTest is the guard of the node's step.
	WhenTest
	// CheckTest is the condition of the node's step.
	CheckTest
	// AnyVisited is true if the job visited one of the node's MarkerNodes.
	AnyVisited
)

// Node is one node of a workflow document.
type Node struct {
	Name string
	Kind NodeKind
	// To contains indexes into the graph's nodes: an action's ok and error, a
	// decision's cases and then its default, a fork's paths, a join's successor.
	To []int
	// Step is the step of an action, a guard or a check, or the check whose
	// message a kill node reports. Graphs with explicit transitions leave the fields below unset.
	// An action without a step is a no-op.
	Step        *Step
	Test        Test
	MarkerNodes []string
}

// Graph is the node graph of a workflow document.
type Graph struct {
	// Start is the index of the first node.
	Start int
	Nodes []Node
}

func (g *Graph) prependDecision(name string) {
	for _, node := range g.Nodes {
		for i := range node.To {
			node.To[i]++
		}
	}
	opening := Node{Name: name, Kind: Decision, To: []int{g.Start + 1, g.Start + 1}}
	g.Start, g.Nodes = 0, append([]Node{opening}, g.Nodes...)
}
