package testsuite

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/flow"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/release"
)

// outline maps the nodes of a design or workflow to its source. The simulator knows only the nodes.
type outline struct {
	application *release.Application
	params      []*model.Param
	// steps has the steps by label, including those that the compiler omits.
	steps stepTree
	// nodes has the nodes that the source declares, by name; forks and joins are omitted.
	nodes map[string]*node

	// The remaining fields are those of a coordinator, which has no steps. workflow is nil if it is outside the project.
	workflow        *outline
	inputs, outputs []*model.Event
}

// stepTree is one step, or the subtrees for the labels of a workflow or for the keys of a for_each.
type stepTree struct {
	step     *node
	children map[string]*stepTree
}

func (t *stepTree) getOrAddChild(key string) *stepTree {
	if t.children == nil {
		t.children = map[string]*stepTree{}
	}
	if t.children[key] == nil {
		t.children[key] = &stepTree{}
	}
	return t.children[key]
}

type nodeKind uint8

const (
	actionNode nodeKind = iota
	checkNode
	whenNode
	decisionNode
	killNode
)

// node is a node of a workflow's document, with its source.
type node struct {
	kind nodeKind
	// name is the node's name, and address that of its block: step.load["eu"].
	name, address string
	source        hcl.Range
	role          release.NodeRole
	// branches are those of a check, a `when` or a decision. The first two have the branch for true first.
	branches []branch

	// The remaining fields are those of an action.
	actionType     string
	settingTypes   map[string]cty.Type
	capturesOutput bool
	// subWorkflow is the workflow of the project that it starts, and inlinedDesign the design that it uses.
	subWorkflow   *outline
	inlinedDesign release.Address
}

// branch is one outcome of a decision node.
type branch struct {
	description string
	source      hcl.Range
	// caseIndex is the index among the node's successors.
	caseIndex int
}

// getOutline returns the outline of an application of the release. It is not safe for concurrent use.
func (p *project) getOutline(address release.Address) *outline {
	if p.outlines[address] != nil {
		return p.outlines[address]
	}
	app := p.BuildModel(address)
	o := &outline{application: p.Release.Application(address), params: app.Params, nodes: map[string]*node{}}
	p.outlines[address] = o
	switch app.Kind {
	case release.KindDesign:
		label := app.Design.Label
		step := &node{name: label, address: "step." + label, source: app.Block.Range, role: release.NodeOrdinary}
		step.setAction(app.Design)
		o.nodes[label], o.steps.getOrAddChild(label).step = step, step
	case release.KindWorkflow:
		p.addSteps(o, app)
		o.addDecisions(app)
	case release.KindCoordinator:
		o.inputs, o.outputs = app.Coordinator.Inputs, app.Coordinator.Outputs
		if callee := app.Coordinator.Workflow.Callee; callee != nil {
			o.workflow = p.getOutline(callee.Address)
		}
	}
	return o
}

func (n *node) setAction(action *model.Action) {
	n.actionType = action.Type()
	n.settingTypes = simulator.SettingsType(n.actionType).AttributeTypes()
	n.capturesOutput = action.Bool("capture_output", false) || n.actionType == "custom"
}

func (p *project) addSteps(o *outline, app *model.Application) {
	for _, step := range app.Workflow.Steps {
		if step.BlockKind != model.KindStep {
			continue
		}
		tree := o.steps.getOrAddChild(step.Label)
		for _, key := range parseKeys(step.Address) {
			tree = tree.getOrAddChild(key)
		}
		if step.HasForEach {
			continue
		}
		n := newNode(actionNode, step.Name, step)
		switch {
		case step.Kind == flow.CheckStep:
			n.kind = checkNode
			n.branches = newBranchPair(app, step.Name, step.Block.RangeOf("condition"), "passes", "fails")
		case step.Action != nil:
			n.setAction(step.Action)
		}
		switch {
		case step.Call == nil || step.Call.Callee == nil:
		case step.Type == "design":
			n.inlinedDesign = step.Call.Callee.Address
		default:
			n.subWorkflow = p.getOutline(step.Call.Callee.Address)
		}
		tree.step = n
		if !step.IsDisabled {
			o.nodes[n.name] = n
		}
	}
}

// addDecisions adds the nodes of `when` conditions, and the decisions and kill nodes of explicit transitions.
func (o *outline) addDecisions(app *model.Application) {
	for _, graphNode := range app.Workflow.Graph.Nodes {
		if graphNode.Step == nil {
			continue
		}
		switch step := app.Workflow.StepOf(graphNode.Step); {
		case step == nil:
		case step.BlockKind == model.KindKill:
			o.nodes[graphNode.Name] = newNode(killNode, graphNode.Name, step)
		case step.BlockKind == model.KindDecision:
			n := newNode(decisionNode, graphNode.Name, step)
			for i, block := range step.Block.Blocks {
				n.branches = append(n.branches, branch{fmt.Sprintf("case %d", i+1), block.Range, i})
			}
			n.branches = append(n.branches, branch{"default", step.Block.RangeOf("default"), len(n.branches)})
			o.nodes[n.name] = n
		case graphNode.Test == flow.WhenTest:
			n := newNode(whenNode, graphNode.Name, step)
			n.branches = newBranchPair(app, n.name, step.When.Range, "when is true", "when is false")
			o.nodes[n.name] = n
		}
	}
}

func newNode(kind nodeKind, name string, step *model.Step) *node {
	return &node{kind: kind, name: name, address: step.Address, source: step.Range, role: step.Role}
}

// newBranchPair returns the branches for true and for false of the decision nodeName.
func newBranchPair(app *model.Application, nodeName string, source hcl.Range, ifTrue, ifFalse string) []branch {
	if slices.Contains(app.Block.Strings("inverted"), nodeName) {
		return []branch{{ifTrue, source, 1}, {ifFalse, source, 0}}
	}
	return []branch{{ifTrue, source, 0}, {ifFalse, source, 1}}
}

// parseKeys returns the for_each keys in a step's address, outermost first.
func parseKeys(address string) (keys []string) {
	for {
		_, rest, found := strings.Cut(address, "[")
		if !found {
			return keys
		}
		// The compiler wrote the key with %q.
		quoted, _ := strconv.QuotedPrefix(rest)
		key, _ := strconv.Unquote(quoted)
		keys, address = append(keys, key), rest[len(quoted):]
	}
}
