package analysis

import (
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/flow"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/release"
)

// sectionOrder lists the roles in the order in which their steps run.
var sectionOrder = []release.NodeRole{release.NodeOrdinary, release.NodeHandler, release.NodeAlways}

// buildDependencyGraph derives the transitions from the steps' dependencies.
func (w *workflow) buildDependencyGraph() {
	for _, s := range w.steps {
		w.addDependencies(s)
	}
	for _, s := range w.Steps {
		s.Members = model.ToFlowSteps(s.Children)
		if s.IsDisabled {
			s.Kind, s.IsConditional = flow.GroupStep, false
		} else if s.IsStep() {
			s.OnError = w.getErrorPolicy(s)
		}
	}
	w.readNodeNames()
	if w.isOrderUnknown {
		return
	}
	for _, s := range model.ListStepsRead(w.KillMessage.Expr, model.Failed) {
		w.addFailedNode(s)
	}
	result, err := flow.Compile(flow.Workflow{
		Steps: model.ToFlowSteps(w.Ordinary), OnFailure: model.ToFlowSteps(w.OnFailure),
		Always: model.ToFlowSteps(w.Always),
		Names:  w.names, Dialect: w.getDialect(), FailFast: w.app.body.Bool("fail_fast", false),
		MinimizeNodes: w.app.body.Verbatim, PreventDeadlocks: !w.app.body.Verbatim && !w.app.target.Server.HasSafeForks,
	})
	if cycle, isCycle := errors.AsType[*flow.CycleError](err); isCycle {
		w.reportCycle(cycle)
	} else if err != nil {
		w.app.Errorf(w.app.block.Range, diag.InternalError, "%s Please report this workflow.", diag.FormatSentence(err))
	} else {
		w.Graph, w.AddedWaits = result.Graph, result.Waits
		w.Failures, w.AlwaysFailures = result.Failures, result.AlwaysFailures
	}
}

// getErrorPolicy lets handlers continue past one that fails, so that a failed clean-up suppresses no alert.
// A check, and a handler that another depends on by name, stop them.
func (w *workflow) getErrorPolicy(s *model.Step) flow.OnError {
	if s.Block.OneOf(w.app.Collector, "on_error", "fail", "continue") == "continue" {
		return flow.Continue
	}
	if s.Block.Has("on_error") || s.Role == release.NodeOrdinary || s.Kind == flow.CheckStep {
		return flow.Stop
	}
	for enclosing := s; enclosing != nil; enclosing = enclosing.Parent {
		if w.required[enclosing] {
			return flow.Stop
		}
	}
	if s.Role == release.NodeAlways {
		return flow.Defer
	}
	return flow.Continue
}

func (w *workflow) addDependencies(s *step) {
	const hint = " Transitions are declared only with first_step. Otherwise use after, on_error and on_failure."
	w.app.rejectSetting(s.block, "ok", hint)
	w.app.rejectSetting(s.block, "error", hint)
	dependOn := func(others ...*model.Step) { s.After = append(s.After, model.ToFlowSteps(others)...) }
	after := s.block.Expr("after")
	switch {
	case s.HasForEach && len(s.Children) > 0:
		return
	case s.HasForEach && after != nil:
		// There is no instance to evaluate it for, so the block depends on whatever it refers to.
		w.visitReferencedLabels(after, s.labels, map[string]bool{}, func(entry labelEntry) {
			steps, _ := listSteps(entry.value, func(cty.Value) *model.Step { return nil })
			dependOn(steps...)
		})
	case s.Block.Has("after"):
		dependOn(w.readAfter(s)...)
	case s.previous != nil:
		dependOn(s.previous.Step)
	}
	if w.hasEmptyForEach && after != nil {
		// A step that waits for a for_each with no instance still waits for what that would have waited for.
		w.visitReferencedLabels(after, s.labels, map[string]bool{}, func(entry labelEntry) {
			if entry.emptyForEach != nil {
				dependOn(entry.emptyForEach)
			}
		})
	}
	for _, read := range s.Reads {
		if !w.requireEarlierSection(read.Step, s.Step, read.Range) {
			continue
		}
		dependOn(read.Step)
		if read.Attribute == model.Captured && !read.IsTested && read.Step.Role == s.Role {
			w.required[read.Step] = true
		}
		if read.Attribute == model.Failed {
			w.addFailedNode(read.Step)
		}
	}
}

// addFailedNode gives a step a node that the job visits exactly when the step fails.
func (w *workflow) addFailedNode(s *model.Step) {
	if s.FailedNode == "" {
		s.FailedNode = w.names.Allocate(s.Name, "-failed")
	}
}

func (w *workflow) readAfter(s *step) []*model.Step {
	source := s.Block.RangeOf("after")
	steps, ok := listSteps(s.body.Untyped("after"), func(value cty.Value) *model.Step {
		hint := ""
		if value.Type() == cty.String && !value.IsNull() && w.StepsByName[value.AsString()] != nil {
			hint = " Write " + w.StepsByName[value.AsString()].Address + ", without quotes."
		}
		w.app.Errorf(source, diag.WrongType, `"after" is a list of references, such as [step.load], and this has %s.%s`,
			eval.Describe(value), hint)
		return nil
	})
	w.isOrderUnknown = w.isOrderUnknown || !ok
	for _, other := range steps {
		if other.Role != s.Role && w.requireEarlierSection(other, s.Step, source) {
			w.app.Errorf(source, diag.InvalidReference,
				"All of %s comes after %s in any case. To run this only if that step failed, use when = "+
					"step.NAME.failed.", s.Role, other.Address)
		}
		w.required[other] = true
	}
	return steps
}

// requireEarlierSection reports an error, and returns false, if dependency is in a section that runs after that of s.
func (w *workflow) requireEarlierSection(dependency, s *model.Step, source hcl.Range) bool {
	isLater := slices.Index(sectionOrder, dependency.Role) > slices.Index(sectionOrder, s.Role)
	if isLater {
		w.app.Errorf(source, diag.InvalidReference, "%s is declared in %s, which runs after %s. Move one of them.",
			dependency.Address, dependency.Role, s.Address)
	}
	return !isLater
}

// visitReferencedLabels calls visit for each label that expr refers to, directly or through the workflow's locals.
func (w *workflow) visitReferencedLabels(
	expr hclsyntax.Expression, labels *labelScope, visitedLocals map[string]bool, visit func(labelEntry),
) {
	for _, traversal := range expr.Variables() {
		attribute, ok := traversal[min(1, len(traversal)-1)].(hcl.TraverseAttr)
		if !ok {
			continue
		}
		if entry, found := labels.find(attribute.Name); found && string(entry.kind) == traversal.RootName() {
			visit(entry)
		}
		if traversal.RootName() != "local" || visitedLocals[attribute.Name] {
			continue
		}
		visitedLocals[attribute.Name] = true
		for _, locals := range w.app.block.Nested("locals") {
			if value := locals.Expr(attribute.Name); value != nil {
				w.visitReferencedLabels(value, w.labels, visitedLocals, visit)
			}
		}
	}
}

func (w *workflow) reportCycle(cycle *flow.CycleError) {
	chain := strings.Join(w.ListAddresses(append(slices.Clone(cycle.Steps), cycle.Steps[0])), " -> ")
	if cycle.Guard != nil {
		group := w.StepOf(cycle.Guard)
		w.app.Errorf(group.When.Range, diag.Cycle,
			"%s runs or is skipped as a whole, and a step outside it would have to run between two of its steps: %s. "+
				"Move that step into the group, or put `when` on each step.", group.Address, chain)
		return
	}
	// Source order alone makes no cycle, so the cause is an `after` or a read.
	source := w.StepOf(cycle.Steps[0]).Range
	for i, member := range slices.Backward(cycle.Steps) {
		s, next := w.StepOf(member), w.StepOf(cycle.Steps[(i+1)%len(cycle.Steps)])
		if j := slices.IndexFunc(s.Reads, func(read model.Read) bool { return read.Step == next }); j >= 0 {
			source = s.Reads[j].Range
		} else if s.Block.Has("after") {
			source = s.Block.RangeOf("after")
		}
	}
	w.app.Errorf(source, diag.Cycle, "Each of these waits for the next, so none can start: %s. A step waits for what "+
		"its `after` names, or else for the one declared before it, and for those that it reads.", chain)
}

// readNodeNames reads the names that the workflow gives to generated nodes.
func (w *workflow) readNodeNames() {
	app := w.app
	for _, entry := range app.body.Map("node_names") {
		w.renameNode(entry.Key, entry.String(), entry.Range)
	}
	for _, block := range app.block.Nested("end") {
		w.renameNode("end", block.Name(), block.Range)
	}
	for i, block := range app.block.Nested("kill") {
		if i > 0 {
			app.Errorf(block.Range, diag.MisplacedBlock,
				"Without first_step, one kill block names the node where failures end. A check has a message of its "+
					"own.")
		}
		w.renameNode("fail", block.Name(), block.Range)
		w.KillMessage = block.Evaluate().Value("message").Trimmed()
	}
	if app.body.Bool("fail_fast", false) && len(w.Always) > 0 {
		w.reportOrderError(app.body.RangeOf("fail_fast"), diag.ConflictingSettings,
			"With fail_fast, a failure does not wait for the other branches, so always steps could not run last. "+
				"Remove one.")
	}
}

func (w *workflow) renameNode(defaultName, name string, source hcl.Range) {
	if decode.CheckName(name) != nil || len(name) > w.app.target.Server.MaxNodeName || w.StepsByName[name] != nil {
		w.reportOrderError(source, diag.InvalidName,
			"%q cannot be this node's name: it is taken, or Oozie would reject it.", name)
	}
	w.names.Rename(defaultName, name)
}
