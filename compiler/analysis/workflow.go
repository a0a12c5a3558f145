package analysis

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/flow"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/release"
)

// workflow analyzes a workflow block in three passes: it declares the steps, so that they can refer to one another;
// evaluates them; and orders them.
type workflow struct {
	*model.Workflow
	app    *application
	labels *labelScope
	names  *flow.Names
	// steps are Workflow.Steps with their syntax.
	steps []*step
	// end is the end node of explicit transitions.
	end *step
	// ownDefaults are the workflow's own, and allDefaults those on top of the module's.
	ownDefaults, allDefaults config.Defaults
	// hasEmptyForEach is true if some for_each has no instance.
	hasEmptyForEach bool
	// isOrderUnknown is true after an error that prevents the steps from being ordered.
	isOrderUnknown bool
	// required has the steps that another names in `after`, or whose output it needs.
	required map[*model.Step]bool
}

func (a *application) analyzeWorkflow(block decode.UnevaluatedBlock) {
	w := &workflow{
		Workflow: &model.Workflow{StepsByName: map[string]*model.Step{},
			HasExplicitTransitions: block.Expr("first_step") != nil},
		app: a, labels: &labelScope{}, names: flow.NewNames(a.target.Server.MaxNodeName),
		required: map[*model.Step]bool{},
	}
	scope := w.labels.bind(block.Scope, model.KindStep, model.KindGroup).With("failure", failureValue)
	if w.HasExplicitTransitions {
		w.end = &step{Step: &model.Step{Name: "end", BlockKind: model.KindEnd, Address: "end", Range: block.Range}}
		scope = w.labels.bind(scope, model.KindDecision, model.KindFork, model.KindJoin, model.KindKill).
			With("end", eval.ObjectVal(w.end))
	}
	a.analyzeHeader(a.enterOwnScope(block.WithScope(scope)))
	a.model.Workflow = w.Workflow
	if w.HasExplicitTransitions {
		w.declareExplicitNodes()
	} else {
		w.declareSections()
	}
	w.ownDefaults = config.Defaults(nil).With(a.block.Nested("defaults"))
	w.allDefaults = slices.Concat(a.declaration.Module.Defaults, w.ownDefaults)
	if w.checkStepCount() {
		w.analyzeSteps()
	}
	a.evaluateRemaining()
	// A param's validator keeps the scope, which must not keep the steps and their syntax trees.
	*w.labels = labelScope{}
}

func (w *workflow) analyzeSteps() {
	w.Steps = make([]*model.Step, len(w.steps))
	for i, s := range w.steps {
		w.Steps[i] = s.Step
		w.evaluateStep(s)
	}
	if w.HasExplicitTransitions {
		w.buildExplicitGraph()
	} else {
		w.buildDependencyGraph()
	}
	for _, s := range w.steps {
		if !s.IsEnabledStep() || s.Action == nil {
			continue
		}
		s.Action.Credentials = w.app.resolveCredentials(s.actionBody)
		if s.Type == "workflow" {
			s.Call = w.app.analyzeSubWorkflow(s.body)
		}
	}
}

func (w *workflow) declareSections() {
	block := w.app.block
	const hint = " It belongs to explicit transitions, which first_step enables; otherwise the compiler writes the " +
		"transitions."
	for _, setting := range schema.WiringSettings {
		w.app.rejectSetting(block, setting.Name, hint)
	}
	for _, nested := range block.Nested("decision", "fork", "join") {
		w.app.Errorf(nested.Range, diag.MisplacedBlock, "The block %q is not allowed here.%s", nested.Schema.Type, hint)
	}
	declareSection := func(section decode.UnevaluatedBlock, role release.NodeRole) []*model.Step {
		return w.declareBlocks(section.Nested("step", "group"), declarationContext{labels: w.labels, role: role})
	}
	w.Ordinary = declareSection(block, release.NodeOrdinary)
	for _, section := range block.Nested("on_failure") {
		w.OnFailure = append(w.OnFailure, declareSection(section, release.NodeHandler)...)
	}
	for _, section := range block.Nested("always") {
		w.Always = append(w.Always, declareSection(section, release.NodeAlways)...)
	}
	if !slices.ContainsFunc(block.Source.Blocks, func(nested *hclsyntax.Block) bool {
		return nested.Type == "step" || nested.Type == "group" || block.Schema.Block(nested.Type) == nil
	}) {
		w.app.Errorf(block.Range, diag.MissingBlock,
			`A workflow needs at least one step, such as step "shell" "x" { ... }.`)
	}
}

// checkStepCount rejects early a workflow whose steps cannot fit in a document, however short each is.
func (w *workflow) checkStepCount() bool {
	const minNodeBytes = 100
	count, limit := 0, w.app.target.Server.MaxWorkflowBytes
	for _, s := range w.steps {
		if s.IsStep() {
			count++
		}
	}
	if count > limit/minNodeBytes {
		w.app.Errorf(w.app.block.Range, diag.WorkflowTooLarge,
			"This has %d steps, which cannot fit in the %d bytes that Oozie allows (E0736). Move steps to "+
				"sub-workflows, or loop inside one step.", count, limit)
		return false
	}
	return true
}

func (w *workflow) getDialect() flow.Dialect {
	if w.app.analyzer.project.Version < schema.Oozie51 {
		return flow.Oozie4
	}
	return flow.Oozie5
}

// evaluateStep evaluates a step's settings, and finds the results of other steps that they read.
func (w *workflow) evaluateStep(s *step) {
	s.IsDisabled = s.Parent != nil && s.Parent.IsDisabled
	if s.HasForEach {
		return
	}
	if s.Type == "design" {
		s.body = s.block.Evaluate()
		s.actionBody = w.inlineDesign(s)
	} else {
		s.body = w.allDefaults.Apply(s.block)
		s.actionBody = s.body
	}
	s.Block, s.When = s.body.Block, s.body.Value("when")
	if s.actionBody != nil {
		s.Action = &model.Action{Block: s.actionBody.Block, Label: s.Label}
		s.ActionType, s.Completion = classifyAction(s.Action.Type())
	}
	s.IsDisabled = s.IsDisabled || s.When.String() == "false"
	s.IsConditional = s.When.IsSet() && s.When.String() == ""
	w.findReads(s.Step)
}

// classifyAction returns the element and the kind of completion of the step type typeName.
func classifyAction(typeName string) (string, flow.Completion) {
	switch spec := schema.LookupAction(typeName); {
	case spec == nil:
		return "sub-workflow", flow.Asynchronous
	case spec.Element == "":
		return typeName, flow.UnknownCompletion
	case spec.Synchronous:
		return spec.Element, flow.Synchronous
	default:
		return spec.Element, flow.Asynchronous
	}
}

// reportOrderError reports an error that prevents the steps from being ordered.
func (w *workflow) reportOrderError(source hcl.Range, code *diag.Code, format string, args ...any) {
	w.isOrderUnknown = true
	w.app.Errorf(source, code, format, args...)
}

// listSteps returns the steps that value refers to, at any depth of lists and maps. resolveOther may find a step for
// any other kind of value. ok is false after an error.
func listSteps(value cty.Value, resolveOther func(cty.Value) *model.Step) (steps []*model.Step, ok bool) {
	if eval.IsSequence(value) || eval.IsMapping(value) {
		ok = true
		for _, element := range value.AsValueSlice() {
			nested, nestedOK := listSteps(element, resolveOther)
			steps, ok = append(steps, nested...), ok && nestedOK
		}
		return steps, ok
	}
	if s, isStep := eval.AsObject[*step](value); isStep {
		return []*model.Step{s.Step}, true
	}
	if value.IsKnown() {
		if s := resolveOther(value); s != nil {
			return []*model.Step{s}, true
		}
	}
	return nil, false
}
