package analysis

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/flow"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/release"
)

const explicitHint = " This workflow sets first_step, so its transitions are explicit: use ok and error, and " +
	"decision, fork and join blocks."

func (w *workflow) declareExplicitNodes() {
	block := w.app.block
	for _, nested := range block.Nested("group", "on_failure", "always") {
		w.reportOrderError(nested.Range, diag.MisplacedBlock, "The block %q is not allowed here.%s", nested.Schema.Type,
			explicitHint)
	}
	for _, setting := range schema.LayoutSettings {
		w.app.rejectSetting(block, setting.Name, explicitHint)
	}
	nodes := block.Nested("step", "decision", "fork", "join", "kill")
	w.Ordinary = w.declareBlocks(nodes, declarationContext{labels: w.labels, role: release.NodeOrdinary})
	for _, end := range block.Nested("end") {
		w.end.Name, w.end.Range = end.Name(), end.Range
	}
	if other := w.StepsByName[w.end.Name]; other != nil {
		w.reportOrderError(other.Range, diag.DuplicateName,
			`%q is the name of the end node. Rename this, or the end node with a block: end "done" {}.`, w.end.Name)
	} else if limit := w.app.target.Server.MaxNodeName; len(w.end.Name) > limit {
		w.app.Errorf(w.end.Range, diag.NameTooLong, "Oozie rejects a node's name of more than %d characters (E0724).",
			limit)
	}
	w.StepsByName[w.end.Name] = w.end.Step
}

// explicitGraph is the graph of a workflow with explicit transitions, while it is built.
type explicitGraph struct {
	flow.Graph
	workflow *workflow
	app      *application
	// steps has the step of each node, and indexes the node of each step.
	steps   []*model.Step
	indexes map[*model.Step]int
	// dangling has the transitions to nodes that do not exist, which Oozie accepts in a node that never runs.
	dangling []danglingTransition
}

type danglingTransition struct {
	// from is the index of a node, or -1 for the start.
	from   int
	name   string
	source hcl.Range
}

var nodeKinds = map[model.StepKind]flow.NodeKind{
	model.KindStep: flow.Action, model.KindDecision: flow.Decision, model.KindFork: flow.Fork,
	model.KindJoin: flow.Join, model.KindKill: flow.Kill, model.KindEnd: flow.End,
}

func (w *workflow) buildExplicitGraph() {
	g := &explicitGraph{workflow: w, app: w.app, indexes: map[*model.Step]int{}}
	var declared []*step
	for _, s := range w.steps {
		for _, setting := range schema.OrderSettings {
			w.app.rejectSetting(s.block, setting.Name, explicitHint)
		}
		w.app.rejectSetting(s.block, "on_error", explicitHint)
		if !s.HasForEach {
			declared = append(declared, s)
			g.addNode(s.Step)
		}
	}
	g.addNode(w.end.Step)
	g.Start = g.resolveWorkflowSetting(-1, "first_step")
	for i, s := range declared {
		successors := g.listSuccessors(i, s)
		g.Nodes[i].To = successors
		if s.IsStep() {
			s.OK, s.Error = g.steps[successors[0]].Name, g.steps[successors[1]].Name
		}
		if s.OK != s.Error {
			w.Failures = append(w.Failures, flow.Failure{Step: &s.Step.Step, Transition: s.Error})
		}
	}
	g.validateGraph()
	if !w.isOrderUnknown {
		g.assignRoles()
		w.Graph, w.DanglingNodeCount = g.Graph, len(g.dangling)
	}
}

func (g *explicitGraph) addNode(s *model.Step) {
	node := flow.Node{Name: s.Name, Kind: nodeKinds[s.BlockKind], Step: &s.Step}
	if s.Kind == flow.CheckStep {
		node.Kind = flow.Decision
	}
	g.indexes[s], g.steps, g.Nodes = len(g.steps), append(g.steps, s), append(g.Nodes, node)
}

func (g *explicitGraph) listSuccessors(from int, s *step) (successors []int) {
	switch s.BlockKind {
	case model.KindStep:
		if !s.body.Has("ok") {
			g.app.Errorf(s.Range, diag.MissingSetting,
				`With explicit transitions, a step needs "ok": the node that follows it, or end.`)
		}
		if !s.body.Has("error") && g.app.block.Expr("error") != nil {
			return []int{g.resolveSetting(from, s.body, "ok"), g.resolveWorkflowSetting(from, "error")}
		}
		if !s.body.Has("error") {
			g.app.Errorf(s.Range, diag.MissingSetting,
				`With explicit transitions, a step needs "error": the node that follows its failure. Set it here, or `+
					`once for all steps next to first_step.`)
		}
		return []int{g.resolveSetting(from, s.body, "ok"), g.resolveSetting(from, s.body, "error")}
	case model.KindDecision:
		if len(s.body.Bodies) == 0 {
			g.app.Errorf(s.Range, diag.MissingBlock,
				"A decision needs at least one case { condition = ..., to = ... }.")
		}
		for _, c := range s.body.Bodies {
			successors = append(successors, g.resolveSetting(from, c, "to"))
		}
		return append(successors, g.resolveSetting(from, s.body, "default"))
	case model.KindFork:
		if !s.body.Has("paths") {
			g.workflow.isOrderUnknown = true
			return nil
		}
		paths, ok := g.resolveNodes(from, s.body.Untyped("paths"), s.body.RangeOf("paths"))
		if ok && len(paths) < 2 {
			g.workflow.reportOrderError(s.body.RangeOf("paths"), diag.InvalidValue,
				"A fork needs at least two paths, and this has %d. A path may go straight to the join.", len(paths))
		}
		return paths
	case model.KindJoin:
		return []int{g.resolveSetting(from, s.body, "to")}
	}
	return nil
}

// resolveSetting returns the node that a setting of body names, or the end node after an error.
func (g *explicitGraph) resolveSetting(from int, body *decode.Body, name string) int {
	if !body.Has(name) {
		return g.resolveNode(from, cty.DynamicVal, body.Range)
	}
	return g.resolveNode(from, body.Untyped(name), body.RangeOf(name))
}

func (g *explicitGraph) resolveWorkflowSetting(from int, name string) int {
	expr := g.app.block.Expr(name)
	return g.resolveNode(from, g.app.block.Scope.Evaluate(expr), expr.Range())
}

// resolveNode is resolveNodes for a single node. After an error it returns the end node.
func (g *explicitGraph) resolveNode(from int, value cty.Value, source hcl.Range) int {
	nodes, ok := g.resolveNodes(from, value, source)
	if ok && len(nodes) == 1 {
		return nodes[0]
	}
	if ok {
		g.workflow.reportOrderError(source, diag.WrongType,
			`One node is required, and this has %d. Select an instance with ["key"], or start them all from a fork.`,
			len(nodes))
	}
	return g.indexes[g.workflow.end.Step]
}

// resolveNodes returns the nodes that value names, by reference or in quotes.
func (g *explicitGraph) resolveNodes(from int, value cty.Value, source hcl.Range) (nodes []int, ok bool) {
	steps, ok := listSteps(value, func(value cty.Value) *model.Step {
		if value.Type() != cty.String || value.IsNull() {
			g.app.Errorf(source, diag.WrongType,
				"A node is required, such as step.load, kill.fail, end, or a name in quotes, and this is %s.",
				eval.Describe(value))
			return nil
		}
		name := value.AsString()
		if s := g.workflow.StepsByName[name]; s != nil && !s.HasForEach {
			return s
		}
		g.dangling = append(g.dangling, danglingTransition{from, name, source})
		placeholder := &model.Step{Name: name, BlockKind: model.KindEnd}
		g.addNode(placeholder)
		return placeholder
	})
	g.workflow.isOrderUnknown = g.workflow.isOrderUnknown || !ok
	for _, s := range steps {
		nodes = append(nodes, g.indexes[s])
	}
	return nodes, ok
}

// slowVisitCount is the number of node visits at which Oozie's validator takes seconds to accept a workflow.
const slowVisitCount = 2_000_000

// validateGraph applies Oozie's rules to the graph.
func (g *explicitGraph) validateGraph() {
	app := g.app
	allowsUnreachable := app.body.Bool("allow_unreachable", false)
	for _, d := range g.dangling {
		if !allowsUnreachable || !flow.IsValidName(d.name) || d.from < 0 || d.from == g.Start ||
			g.Reaches(g.Start, d.from) {
			g.workflow.reportOrderError(d.source, diag.InvalidReference, "There is no node named %q (E0708).%s", d.name,
				g.workflow.suggestNode(d.name))
		}
	}
	if g.workflow.isOrderUnknown {
		return
	}
	var report flow.Report
	if app.body.Bool("validate_fork_join", true) {
		report = flow.Validate(g.Graph, g.workflow.getDialect())
	} else {
		report = flow.ValidateTransitions(g.Graph)
		app.setProperty(schema.ValidateForkJoinProperty, model.NewText("false", app.body.RangeOf("validate_fork_join")))
	}
	hasCycle := slices.ContainsFunc(report.Problems, func(p flow.Problem) bool { return p.Rule == flow.RuleCycle })
	for i, node := range g.Nodes {
		// Oozie rejects this even in a node that never runs.
		if !hasCycle && slices.Contains(node.To, i) {
			app.Errorf(g.steps[i].Range, diag.Cycle, "%q transitions to itself (E0706).", node.Name)
		}
	}
	for _, problem := range report.Problems {
		switch source := g.steps[problem.Node].Range; problem.Rule {
		case flow.RuleUnreachable:
			if !allowsUnreachable {
				app.Errorf(source, diag.UnreachableNode,
					"%s Add a transition to it, or remove it; to keep it as it is, set allow_unreachable = true.",
					problem.Text)
			}
		case flow.RuleSharedNode:
			if !app.body.Bool("allow_shared_nodes", false) {
				app.Errorf(source, diag.JobCanHang, "%s To accept the risk, set allow_shared_nodes = true.",
					problem.Text)
			}
		case flow.RuleCycle:
			app.Errorf(source, diag.Cycle, "%s Oozie would reject the workflow (%s).", problem.Text, problem.Rule)
		default:
			app.Errorf(source, diag.InvalidForkOrJoin, "%s Oozie would reject the workflow (%s).", problem.Text,
				problem.Rule)
		}
	}
	if report.Visits > slowVisitCount {
		app.Warnf(app.block.Range, diag.SlowToSubmit,
			"Paths merge so often that Oozie, which walks each of them, would visit at least %d nodes at every "+
				"submission. Let the compiler write the transitions, or set validate_fork_join = false.", report.Visits)
	}
}

// assignRoles finds the handlers, which a rerun must not skip: the steps that only an error transition leads to.
func (g *explicitGraph) assignRoles() {
	isOnSuccessPath := make([]bool, len(g.steps))
	for queue := []int{g.Start}; len(queue) > 0; queue = queue[1:] {
		if i := queue[0]; !isOnSuccessPath[i] {
			isOnSuccessPath[i] = true
			successors := g.Nodes[i].To
			if g.steps[i].IsStep() {
				successors = successors[:1]
			}
			queue = append(queue, successors...)
		}
	}
	for i, s := range g.steps {
		// A step that reaches the end node does the work of the failed step, and is no handler.
		if !isOnSuccessPath[i] && s.IsStep() && !g.Reaches(i, g.indexes[g.workflow.end.Step]) {
			s.Role = release.NodeHandler
		}
	}
}
