package translate

import (
	"slices"

	"github.com/howdah-hcl/howdah/compiler/flow"
	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// orderedStep is a step, a check or a group of a workflow without explicit transitions.
type orderedStep struct {
	flow.Step
	// node is the action or the check's decision, and guard the decision that may skip the step.
	node, guard *xmltree.Element
	// passTarget and runTarget are those decisions' transitions when the check passes and when the step runs.
	passTarget, runTarget string
	after, members        []*orderedStep
}

// stepOrdering converts a workflow's graph to ordered steps. It fails at the first node that they cannot express.
type stepOrdering struct {
	*translator
	steps, handlers []*orderedStep
	// errorTarget is the node that error transitions lead to, and kill the node that ends the handlers.
	errorTarget string
	kill        *xmltree.Element
	failFast    bool
	consumed    map[string]bool
	groups      labelAllocator
	// renames pairs each name that the compiler would choose with the original's.
	renames [][2]string
	// inverted lists the decisions whose <case> is the transition that skips or fails.
	inverted []*item
	failed   bool
}

// orderSteps returns the workflow as ordered steps, or nil if they would not compile to the same graph.
func (t *translator) orderSteps() *stepOrdering {
	end := t.Root.Child("end")
	if t.hasExplicitTransitions || t.skipsValidation() {
		return nil
	}
	o := &stepOrdering{translator: t, consumed: map[string]bool{end.Attr("name"): true}, groups: labelAllocator{}}
	o.errorTarget, _ = t.findCommonErrorTarget()
	if o.errorTarget != "" {
		o.readHandlers()
	}
	var stop string
	o.steps, _, stop = o.readSequence(t.start, end.Attr("name"), nil, false)
	if o.failed || stop != end.Attr("name") || len(o.steps) == 0 || len(o.consumed) != len(t.nodes) {
		return nil
	}
	matches := o.matchCompiledGraph()
	if !matches {
		return nil
	}
	return o
}

// consumeNode marks the node name as consumed and returns it. If it is undefined or consumed, the ordering fails.
func (o *stepOrdering) consumeNode(name string) *xmltree.Element {
	o.failed = o.failed || o.consumed[name] || o.nodes[name] == nil
	if o.failed {
		return nil
	}
	o.consumed[name] = true
	return o.nodes[name]
}

func (o *stepOrdering) readHandlers() {
	var previous []*orderedStep
	for node := o.consumeNode(o.errorTarget); node != nil; {
		to := o.listSuccessors(node)
		if node.Name == "kill" {
			o.kill = node
			return
		}
		o.failed = node.Name != "action" || len(to) != 2 || to[0] != to[1]
		if o.failed {
			return
		}
		handler := &orderedStep{Name: node.Attr("name"), OnError: flow.Continue, node: node, after: previous}
		o.handlers, previous, node = append(o.handlers, handler), []*orderedStep{handler}, o.consumeNode(to[0])
	}
}

// readSequence reads from the node name up to stop or a join. It returns the steps, those without a successor among
// them, and the node at which it stopped.
func (o *stepOrdering) readSequence(
	name, stop string, previous []*orderedStep, inFork bool,
) (orderedSteps, last []*orderedStep, stopped string) {
	for name != stop && (o.nodes[name] == nil || o.nodes[name].Name != "join") {
		node := o.consumeNode(name)
		if node == nil {
			break
		}
		var s *orderedStep
		switch to := o.listSuccessors(node); {
		case node.Name == "fork":
			var branches []*orderedStep
			branches, previous, name = o.readFork(to, previous)
			orderedSteps = append(orderedSteps, branches...)
			continue
		case len(to) != 2:
		case node.Name == "action" && to[0] == to[1]:
			s, name = &orderedStep{Name: name, OnError: flow.Continue, node: node}, to[0]
		case node.Name == "action" && to[1] == o.errorTarget:
			o.failFast = o.failFast || inFork
			s, name = &orderedStep{Name: name, node: node}, to[0]
		case node.Name == "decision":
			s, name = o.readDecision(node, to, inFork)
		}
		o.failed = o.failed || s == nil
		if o.failed {
			break
		}
		s.after = previous
		orderedSteps, previous = append(orderedSteps, s), []*orderedStep{s}
	}
	return orderedSteps, previous, name
}

func (o *stepOrdering) readFork(
	paths []string, previous []*orderedStep,
) (orderedSteps, last []*orderedStep, next string) {
	join := ""
	for _, path := range paths {
		branch, ends, stop := o.readSequence(path, "", previous, true)
		o.failed = o.failed || len(branch) == 0 || join != "" && stop != join
		orderedSteps, last, join = append(orderedSteps, branch...), append(last, ends...), stop
	}
	if node := o.consumeNode(join); node != nil {
		next = node.Attr("to")
	}
	return orderedSteps, last, next
}

// readDecision reads a check or a guard, and also returns the next node.
func (o *stepOrdering) readDecision(node *xmltree.Element, to []string, inFork bool) (*orderedStep, string) {
	_, isUnchecked := o.uncheckedReasons[XMLLocation{Element: discovery.FindFirst(node, "switch", "case")}]
	condition := el.ParseLenient(discovery.FindText(node, "switch", "case"))
	_, isProperty := condition.(el.Var)
	canInvert := !isUnchecked && (isProperty || condition.Type() == schema.ELBool)
	for i, target := range to {
		other := o.nodes[to[1-i]]
		switch {
		case other == nil || target == to[1-i] || i == 1 && !canInvert:
		case len(o.handlers) > 0 && to[1-i] == o.errorTarget,
			len(o.handlers) == 0 && other.Name == "kill" && other != o.kill:
			if len(o.handlers) == 0 {
				// Without handlers, each check has its own kill node.
				o.consumeNode(to[1-i])
			}
			o.failFast = o.failFast || inFork
			return &orderedStep{Name: node.Attr("name"), Kind: flow.CheckStep, node: node, passTarget: target}, target
		case other.Name != "kill" && o.graph.FindReachable(definition.Node.Successors, target)[to[1-i]]:
			members, _, stop := o.readSequence(target, to[1-i], nil, inFork)
			if stop != to[1-i] || len(members) == 0 {
				return nil, ""
			}
			s := members[0]
			if len(members) > 1 || s.guard != nil {
				s = &orderedStep{Name: o.groups.allocate(node.Attr("name") + "-steps"), Kind: flow.GroupStep,
					members: members}
			}
			s.guard, s.runTarget, s.IsConditional = node, target, true
			return s, stop
		}
	}
	return nil, ""
}

func toFlowSteps(orderedSteps []*orderedStep, reserved *flow.Names) (steps []*flow.Step) {
	for _, s := range orderedSteps {
		reserved.Reserve(s.Name)
		for _, predecessor := range s.after {
			s.After = append(s.After, &predecessor.Step)
		}
		s.Members, steps = toFlowSteps(s.members, reserved), append(steps, &s.Step)
	}
	return steps
}

// matchCompiledGraph compiles the steps to a graph, and reports whether it matches the original node for node.
func (o *stepOrdering) matchCompiledGraph() bool {
	reserved := flow.NewNames(schema.DefaultServer().MaxNodeName)
	dialect := flow.Oozie5
	if o.tree.Version < schema.Oozie51 {
		dialect = flow.Oozie4
	}
	result, err := flow.Compile(flow.Workflow{
		Steps: toFlowSteps(o.steps, reserved), OnFailure: toFlowSteps(o.handlers, reserved),
		Names: reserved, FailFast: o.failFast, MinimizeNodes: true, Dialect: dialect,
	})
	if err != nil || len(result.Graph.Nodes) != len(o.nodes) {
		return false
	}
	orderedSteps := map[*flow.Step]*orderedStep{}
	for pending := slices.Clone(o.steps); len(pending) > 0; pending = append(pending[1:], pending[0].members...) {
		orderedSteps[&pending[0].Step] = pending[0]
	}
	matched := map[int]string{}
	var matchNode func(index int, name string) bool
	matchNode = func(index int, name string) bool {
		if first, seen := matched[index]; seen {
			return first == name
		}
		matched[index] = name
		node, original := result.Graph.Nodes[index], o.nodes[name]
		to := o.listSuccessors(original)
		if node.Kind.String() != original.Name || len(to) != len(node.To) {
			return false
		}
		if s := orderedSteps[node.Step]; s != nil && (node.Test == flow.WhenTest && to[0] != s.runTarget ||
			node.Test == flow.CheckTest && to[0] != s.passTarget) {
			slices.Reverse(to)
		}
		if node.Name != name && original != o.kill && original.Name != "end" {
			o.renames = append(o.renames, [2]string{node.Name, name})
		}
		for i, next := range node.To {
			if !matchNode(next, to[i]) {
				return false
			}
		}
		return true
	}
	return matchNode(result.Graph.Start, o.start)
}

// addBlocks adds the steps and the settings that name their nodes to app, and returns the steps of the actions.
func (o *stepOrdering) addBlocks(app *item) (steps []*item) {
	if o.failFast {
		app.add(newSetting("fail_fast", "true"))
	}
	app.addSection(o.translateSteps(o.steps, &steps)...)
	app.addSection(newBlock("on_failure").addSection(o.translateSteps(o.handlers, &steps)...).nilIfEmpty())
	if o.kill != nil {
		app.addSection(o.translateTerminalNode(o.kill))
	}
	var renames []*item
	for _, names := range o.renames {
		renames = append(renames,
			o.attachComments(newSetting(formatMapKey(names[0]), quoteString(names[1])), o.nodes[names[1]]))
	}
	app.addSection(o.translateTerminalNode(o.Root.Child("end")))
	app.addSection(newMap("node_names", renames...), newList("inverted", o.inverted...))
	return steps
}

func (s *orderedStep) formatReference() string {
	if s.Kind == flow.GroupStep {
		return "group." + s.Name
	}
	return "step." + s.Name
}

func (o *stepOrdering) translateSteps(orderedSteps []*orderedStep, steps *[]*item) (blocks []*item) {
	explicit := false
	for i, s := range orderedSteps {
		var block *item
		switch s.Kind {
		case flow.GroupStep:
			block = newBlock("group", s.Name).add(o.translateSteps(s.members, steps)...)
		case flow.CheckStep:
			block = o.translateCheck(s)
		default:
			block = o.translateAction(s.node)
			*steps = append(*steps, block)
			if s.OnError == flow.Continue && !slices.Contains(o.handlers, s) {
				block.addSection(newSetting("on_error", `"continue"`))
			}
		}
		// After the first step with an explicit after, all later steps need one.
		head := &item{}
		explicit = explicit || !slices.Equal(s.after, orderedSteps[max(0, i-1):i])
		if explicit {
			after := &item{name: "after", brackets: "[]"}
			for _, predecessor := range s.after {
				after.add(newSetting("", predecessor.formatReference()))
			}
			head.add(after)
		}
		if s.guard != nil {
			head.add(o.attachComments(o.translateBranchCondition("when", s.guard, s.runTarget), s.guard))
		}
		block.body, block.startsSection = head.addSection(block.body...).body, true
		blocks = append(blocks, block)
	}
	return blocks
}

func (o *stepOrdering) translateCheck(s *orderedStep) *item {
	check := newBlock("step", "check", s.Name).add(o.translateBranchCondition("condition", s.node, s.passTarget))
	for _, name := range o.listSuccessors(s.node) {
		if kill := o.nodes[name]; name != s.passTarget && kill.Name == "kill" {
			check.add(o.attachComments(o.translateChild("message", kill, "message"), kill))
		}
	}
	return o.attachComments(check, s.node)
}

// translateBranchCondition returns the condition under which a decision with one case goes to the node to.
func (o *stepOrdering) translateBranchCondition(name string, decision *xmltree.Element, to string) *item {
	soleCase := discovery.FindFirst(decision, "switch", "case")
	if soleCase.Attr("to") == to {
		return o.translateCondition(name, XMLLocation{Element: soleCase})
	}
	o.inverted = append(o.inverted, newSetting("", quoteString(decision.Attr("name"))))
	return o.translateWith(name, XMLLocation{Element: soleCase}, func(e el.Expr) string {
		return o.formatBoolean(el.InvertCondition(e))
	})
}
