package lower

import (
	"slices"

	"github.com/howdah-hcl/howdah/compiler/action"
	"github.com/howdah-hcl/howdah/compiler/flow"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// lowerDesign returns the workflow of one action.
func (b *builder) lowerDesign() *definition.Workflow {
	label := b.model.Design.Label
	lowered := action.Build(b, b.model.Design, nil)
	b.actions = append(b.actions, lowered)
	b.result.Nodes = []release.Node{
		{Name: label, Step: label, Type: b.result.Type, Role: release.NodeOrdinary, Location: b.result.Location},
	}
	end, fail := "end", "fail"
	if label == end || label == fail {
		end, fail = "_"+end, "_"+fail
	}
	lowered.Node.Name, lowered.Node.OK, lowered.Node.Error = label, end, fail
	message := el.Concat(el.Text(label+" failed: "), el.Fn("wf:errorMessage", el.Text(label)))
	workflow := &definition.Workflow{
		Start: label,
		Nodes: []definition.Node{lowered.Node, b.lowerKill(fail, model.Value{Expr: message}),
			&definition.End{Name: end}},
	}
	b.finishWorkflow(workflow)
	return workflow
}

func (b *builder) lowerWorkflow() *definition.Workflow {
	w, workflow := b.model.Workflow, &definition.Workflow{}
	for _, step := range w.Steps {
		if step.Type == "design" && step.Call != nil {
			b.checkArguments(step.Call)
		}
		if !step.IsEnabledStep() {
			continue
		}
		b.result.Nodes = append(b.result.Nodes, describeStep(step))
		if !w.HasGraph() {
			// The node is discarded, and its errors are reported.
			b.currentStep = step
			b.lowerStep(step, "", "")
		}
	}
	if w.HasGraph() {
		workflow.Start = w.Graph.Nodes[w.Graph.Start].Name
	}
	for _, node := range w.Graph.Nodes[:len(w.Graph.Nodes)-w.DanglingNodeCount] {
		successors := make([]string, len(node.To))
		for i, index := range node.To {
			successors[i] = w.Graph.Nodes[index].Name
		}
		if lowered := b.lowerNode(node, successors); lowered != nil {
			workflow.Nodes = append(workflow.Nodes, lowered)
		}
	}
	b.currentStep = nil
	workflow.SLA = action.BuildSLA(b, b.model.Block.Nested("sla"), schema.InWorkflowSLA)
	b.finishWorkflow(workflow)
	return workflow
}

// finishWorkflow sets what depends on all actions of workflow: its schema and sharelibs.
func (b *builder) finishWorkflow(workflow *definition.Workflow) {
	isOozie4 := b.Version() < schema.Oozie51
	workflow.Namespace = definition.WorkflowNamespace10
	if isOozie4 || slices.ContainsFunc(b.actions, func(lowered action.Result) bool { return lowered.NeedsSchema05 }) {
		workflow.Namespace = definition.WorkflowNamespace05
	}
	for _, lowered := range b.actions {
		b.result.Sharelibs = append(b.result.Sharelibs, lowered.Sharelibs...)
		body := lowered.Node.Body
		element := body.Child("resource-manager")
		if element != nil && lowered.Type != nil &&
			(body.Attr("xmlns") == "" || isOozie4 && lowered.Type.Name != "custom") {
			element.Name = definition.ResourceManagerTag(workflow.Namespace)
		}
	}
}

func describeStep(step *model.Step) release.Node {
	node := release.Node{
		Name: step.Name, Step: step.InstanceLabel(), Type: step.Type, Role: step.Role,
		Location: model.LocationOf(step.Range),
	}
	if step.Action != nil {
		node.Type = step.Action.Type()
	}
	if step.Kind == flow.CheckStep {
		node.Role = release.NodeCheck
	}
	return node
}

// lowerNode returns a node of the graph, or nil after an error.
func (b *builder) lowerNode(node flow.Node, successors []string) definition.Node {
	switch node.Kind {
	case flow.Fork:
		return &definition.Fork{Name: node.Name, Paths: successors}
	case flow.Join:
		return &definition.Join{Name: node.Name, To: successors[0]}
	case flow.End:
		return &definition.End{Name: node.Name}
	}
	if node.Step == nil {
		b.currentStep = nil
		return b.lowerGeneratedNode(node, successors)
	}
	step := b.model.Workflow.StepOf(node.Step)
	b.currentStep = step
	switch {
	case step.BlockKind == model.KindKill:
		return b.lowerKill(node.Name, step.Block.Value("message").Trimmed())
	case step.BlockKind == model.KindDecision:
		decision := &definition.Decision{Name: node.Name, Default: successors[len(successors)-1]}
		for i, block := range step.Block.Blocks {
			decision.Cases = append(decision.Cases, b.lowerCase(block.Value("condition"), successors[i]))
		}
		return decision
	case node.Kind == flow.Kill:
		return b.lowerKill(node.Name, getCheckMessage(step))
	case node.Test == flow.WhenTest:
		return b.lowerCondition(node.Name, step.When, successors[0], successors[1])
	}
	return b.lowerStep(step, successors[0], successors[1])
}

// lowerGeneratedNode returns a kill node, decision or no-op that belongs to no step.
func (b *builder) lowerGeneratedNode(node flow.Node, successors []string) definition.Node {
	if node.Kind == flow.Kill {
		return b.lowerKill(node.Name, b.buildKillMessage())
	}
	if node.Kind == flow.Action {
		noOp := &definition.Action{
			Name: node.Name, Body: xmltree.New(definition.NoOpType), OK: successors[0], Error: successors[1],
		}
		b.actions = append(b.actions, action.Result{Node: noOp, Type: schema.LookupAction(definition.NoOpType)})
		return noOp
	}
	condition := model.Value{Expr: el.Bool(false), Range: b.model.Block.Range}
	if node.Test == flow.AnyVisited {
		condition.Expr = flow.VisitedAny(node.MarkerNodes)
	}
	cases := []definition.Case{b.lowerCase(condition, successors[0])}
	return &definition.Decision{Name: node.Name, Cases: cases, Default: successors[1]}
}

// lowerStep returns the node of an action or check, or nil after an error.
func (b *builder) lowerStep(step *model.Step, onSuccess, onError string) definition.Node {
	var lowered action.Result
	switch {
	case step.Kind == flow.CheckStep:
		return b.lowerCondition(step.Name, step.Block.Value("condition"), onSuccess, onError)
	case step.Action == nil:
		return nil
	case step.Type == "workflow":
		lowered = b.lowerSubWorkflow(step)
	default:
		lowered = action.Build(b, step.Action, b.model.Block.List("libs"))
	}
	b.actions = append(b.actions, lowered)
	lowered.Node.Name, lowered.Node.OK, lowered.Node.Error = step.Name, onSuccess, onError
	return lowered.Node
}

// lowerCondition returns the decision of a `when` or a check.
func (b *builder) lowerCondition(name string, condition model.Value, ifTrue, ifFalse string) *definition.Decision {
	if condition.IsSet() && slices.Contains(b.model.Block.Strings("inverted"), name) {
		condition, ifTrue, ifFalse = condition.With(el.InvertCondition(condition.Expr)), ifFalse, ifTrue
	}
	return &definition.Decision{Name: name, Cases: []definition.Case{b.lowerCase(condition, ifTrue)}, Default: ifFalse}
}

func (b *builder) lowerCase(condition model.Value, to string) definition.Case {
	return definition.Case{Condition: b.Print(condition, schema.InWorkflow, el.ElementText), To: to}
}

func (b *builder) lowerKill(name string, message model.Value) *definition.Kill {
	return &definition.Kill{Name: name, Message: b.printPlain(message, schema.InWorkflow)}
}
