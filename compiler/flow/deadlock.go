package flow

import (
	"slices"

	"github.com/howdah-hcl/howdah/schema/definition"
)

// Oozie runs commands on 10 threads, at most 3 of one type at a time. The command that ends a node continues through
// joins into a following fork, and blocks there, holding its thread, until one command for each branch has started the
// branch's first node. That deadlocks the server, across jobs, in two ways:
//
//   - The blocked commands use all slots of a type that a branch needs.
//   - Blocked commands of four types use all threads.
//
// preventDeadlocks leaves three types that block: a decision's, and the two forms of a status check. No branch needs
// the latter two, and a decision's command never waits for a decision.

// commandType is the key by which Oozie limits concurrent commands. That of a node's start is the node's type.
type commandType string

const (
	// startCommand enters the first node of a job.
	startCommand commandType = "start"
	// statusCheckCommand ends an asynchronous action. Oozie queues it alone, or in a batch that is a type of its own.
	statusCheckCommand commandType = "status check"
	decisionCommand    commandType = "decision"
)

func (n *Node) getCommandType() commandType {
	if n.Kind != Action {
		return commandType(n.Kind.String())
	}
	if n.Step == nil {
		return definition.NoOpType
	}
	return commandType(n.Step.ActionType)
}

// isSynchronous reports whether a command of the node's own type may end it when it succeeds.
func (n *Node) isSynchronous() bool {
	return n.Kind == Decision || n.Kind == Fork || n.Kind == Action && (n.Step == nil || n.Step.Completion != Asynchronous)
}

// listBlockingCommands returns, by node index, the types of the commands that can block in each fork.
func (g *Graph) listBlockingCommands() [][]commandType {
	commands := make([][]commandType, len(g.Nodes))
	add := func(to int, command commandType) {
		// The bound ends a cycle of joins.
		for i := 0; g.Nodes[to].Kind == Join && i < len(g.Nodes); i++ {
			to = g.Nodes[to].To[0]
		}
		if g.Nodes[to].Kind == Fork && !slices.Contains(commands[to], command) {
			commands[to] = append(commands[to], command)
		}
	}
	add(g.Start, startCommand)
	for _, node := range g.Nodes {
		for i, to := range node.To {
			switch {
			case node.Kind == Join, node.Kind == Fork && g.Nodes[to].Kind == Join:
			case node.isSynchronous() || i > 0:
				// An action that fails to start takes its error transition in a command of its own type.
				add(to, node.getCommandType())
			default:
				add(to, statusCheckCommand)
			}
		}
	}
	return commands
}

// preventDeadlocks inserts a decision before each fork in which another type of command could block, and then a no-op
// action before each decision that starts a branch of a fork in which a decision's command blocks.
func (r *Result) preventDeadlocks(names *Names) {
	isOtherType := func(command commandType) bool { return command != decisionCommand && command != statusCheckCommand }
	var forks []int
	for fork, commands := range r.Graph.listBlockingCommands() {
		if slices.ContainsFunc(commands, isOtherType) {
			forks = append(forks, fork)
		}
	}
	entries := map[int]Node{}
	if forks != nil {
		// A second transition to the fork would double the work of Oozie's validator, so the false case leads here.
		kill := r.Graph.findOrAddKill(names)
		for _, fork := range forks {
			name := names.Allocate(r.Graph.Nodes[fork].Name, definition.ForkEntrySuffix)
			entries[fork] = Node{Name: name, Kind: Decision, To: []int{kill, fork}}
		}
	}
	r.insertNodes(entries)

	noOps := map[int]Node{}
	for fork, commands := range r.Graph.listBlockingCommands() {
		if !slices.Contains(commands, decisionCommand) {
			continue
		}
		for _, first := range r.Graph.Nodes[fork].To {
			if node := r.Graph.Nodes[first]; node.Kind == Decision {
				name := names.Allocate(node.Name, definition.NoOpSuffix)
				noOps[first] = Node{Name: name, Kind: Action, To: []int{first, first}}
			}
		}
	}
	r.insertNodes(noOps)
}

// findOrAddKill returns the index of the shared kill node. It adds one before the end node, which is last.
func (g *Graph) findOrAddKill(names *Names) int {
	if i := slices.IndexFunc(g.Nodes, func(node Node) bool { return node.Kind == Kill && node.Step == nil }); i >= 0 {
		return i
	}
	end := len(g.Nodes) - 1
	for _, node := range g.Nodes {
		for i, to := range node.To {
			if to == end {
				node.To[i]++
			}
		}
	}
	g.Nodes = slices.Insert(g.Nodes, end, Node{Name: names.Allocate("fail", ""), Kind: Kill})
	return end
}

// insertNodes puts each node before the one at its index, and redirects the existing transitions to that one through it.
func (r *Result) insertNodes(inserted map[int]Node) {
	if len(inserted) == 0 {
		return
	}
	original := r.Graph.Nodes
	nodes, newTargets := make([]Node, 0, len(original)+len(inserted)), make([]int, len(original))
	newNames := make(map[string]string, len(inserted))
	for i, node := range original {
		newTargets[i] = len(nodes)
		if before, found := inserted[i]; found {
			nodes, newNames[node.Name] = append(nodes, before), before.Name
		}
		nodes = append(nodes, node)
	}
	for _, node := range original {
		for i, to := range node.To {
			node.To[i] = newTargets[to]
		}
	}
	for successor, node := range inserted {
		for i, to := range node.To {
			node.To[i] = newTargets[to]
			if to == successor {
				node.To[i]++
			}
		}
	}
	r.Graph = Graph{Start: newTargets[r.Graph.Start], Nodes: nodes}
	for _, failures := range [][]Failure{r.Failures, r.AlwaysFailures} {
		for i, failure := range failures {
			if name, found := newNames[failure.Transition]; found {
				failures[i].Transition = name
			}
		}
	}
}

// Deadlock is a fork at which a few concurrent jobs can use all slots of the command type that a branch needs.
type Deadlock struct {
	// Fork and FirstNode are the indexes of the fork and of the first node of that branch.
	Fork, FirstNode int
	// BlockingType is the type of the node before the fork, and NeededType that of FirstNode.
	BlockingType, NeededType string
}

// FindDeadlocks returns the forks of g at which a command waits for its own type, or for a type that can wait for it in
// another workflow. Decisions may wait for other types, as they do in generated graphs.
func FindDeadlocks(g Graph) []Deadlock {
	var deadlocks []Deadlock
	for fork, commands := range g.listBlockingCommands() {
		for _, blocking := range commands {
			if blocking == startCommand || blocking == statusCheckCommand {
				continue
			}
			i := slices.IndexFunc(g.Nodes[fork].To, func(first int) bool {
				node := &g.Nodes[first]
				return node.getCommandType() == blocking || blocking != decisionCommand && node.isSynchronous()
			})
			if i >= 0 {
				first := g.Nodes[fork].To[i]
				deadlocks = append(deadlocks,
					Deadlock{fork, first, string(blocking), string(g.Nodes[first].getCommandType())})
				break
			}
		}
	}
	return deadlocks
}
