package analysis

import (
	"fmt"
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
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

// step is a step of the model with its syntax.
type step struct {
	*model.Step
	block decode.UnevaluatedBlock
	// body has the step's own settings, and actionBody those of its action, or is nil after an error.
	body, actionBody *decode.Body
	// previous is the block declared before it.
	previous *step
	// labels has the blocks that it can refer to.
	labels *labelScope
}

// Describe implements eval.Object.
func (s *step) Describe() string { return s.Address }

// Attr implements eval.Object.
func (s *step) Attr(name string, _ hcl.Range) (cty.Value, error) {
	result := model.StepResult{Step: s.Step, Attribute: model.StepAttribute(name)}
	switch {
	case !s.IsStep():
		return cty.NilVal,
			fmt.Errorf("%s is a reference, and has no attribute %q; only steps have attributes", s.Address, name)
	case result.Attribute == model.Captured:
		return eval.RunTime(&el.Ref{ValueType: schema.ELMap, Referent: result}), nil
	case result.Attribute == model.Ran || result.Attribute == model.Failed:
		return eval.RunTime(&el.Ref{ValueType: schema.ELBool, Referent: result}), nil
	}
	attributes := []string{string(model.Captured), string(model.Ran), string(model.Failed)}
	return cty.NilVal, fmt.Errorf("%s has no attribute %q.%s", s.Address, name, diag.Suggest(name, attributes))
}

// declarationContext is where blocks are being declared.
type declarationContext struct {
	labels *labelScope
	role   release.NodeRole
	parent *model.Step
	// keys are those of the enclosing blocks with for_each.
	keys []string
}

func (w *workflow) declareBlocks(blocks []decode.UnevaluatedBlock, outer declarationContext) []*model.Step {
	steps := make([]*model.Step, 0, len(blocks))
	var previous *step
	for _, block := range blocks {
		if previous != nil && !w.HasExplicitTransitions && previous.block.Expr("after") != nil &&
			block.Expr("after") == nil {
			w.app.Errorf(block.Range, diag.MissingSetting,
				`%s, declared before this, has "after", so it is ambiguous what this waits for. Declare it: after = `+
					`[%s.%s].`, previous.Address, previous.BlockKind, previous.Label)
		}
		if w.requireUniqueLabel(block.Name(), block.Range, outer.labels) {
			previous = w.declareBlock(block, previous, outer)
			steps = append(steps, previous.Step)
		}
	}
	return steps
}

// declareBlock adds a block with all its instances.
func (w *workflow) declareBlock(block decode.UnevaluatedBlock, previous *step, outer declarationContext) *step {
	s := w.newStep(block, previous, outer)
	entry := labelEntry{kind: s.BlockKind, declaration: block.Range, value: eval.ObjectVal(s)}
	if block.Expr("for_each") == nil {
		w.app.rejectSetting(block, "max_parallel",
			" It limits the instances of for_each, which this block does not have.")
		outer.labels.add(s.Label, entry)
		w.declareChildren(s, outer)
		return s
	}
	s.HasForEach, s.UsesEach, s.Kind, s.MaxParallelism = true, usesEach(block), flow.GroupStep, w.readMaxParallel(block)
	instances, ok := block.Instances()
	var instanceLabels []*labelScope
	entry.value = config.MapInstances(instances, func(instance decode.Instance) cty.Value {
		inner := outer
		inner.parent, inner.keys = s.Step, append(slices.Clip(outer.keys), instance.Key)
		if s.BlockKind == model.KindGroup {
			inner.labels = &labelScope{outer: outer.labels}
			instance.Scope = inner.labels.bind(instance.Scope, model.KindStep, model.KindGroup)
			instanceLabels = append(instanceLabels, inner.labels)
		}
		child := w.newStep(instance.UnevaluatedBlock, previous, inner)
		w.declareChildren(child, inner)
		s.Children = append(s.Children, child.Step)
		return eval.ObjectVal(child)
	})
	if !ok {
		entry.value, w.isOrderUnknown = cty.DynamicVal, true
	}
	if len(instances) == 0 {
		entry.emptyForEach, w.hasEmptyForEach = s.Step, true
		w.exportEmptyGroup(block.Source, entry, outer.labels)
	}
	if w.requireUniqueLabel(s.Label, block.Range, outer.labels) {
		outer.labels.add(s.Label, entry)
	}
	w.exportInstances(instances, instanceLabels, outer.labels)
	return s
}

func (w *workflow) declareChildren(s *step, outer declarationContext) {
	if s.BlockKind == model.KindGroup {
		outer.parent = s.Step
		s.Children = w.declareBlocks(s.block.Nested("step", "group"), outer)
	}
}

// usesEach reports whether a block with for_each refers to `each` outside that setting.
func usesEach(block decode.UnevaluatedBlock) (found bool) {
	forEach := block.Expr("for_each").Range()
	_ = hclsyntax.VisitAll(block.Source, func(node hclsyntax.Node) hcl.Diagnostics {
		reference, ok := node.(*hclsyntax.ScopeTraversalExpr)
		found = found || ok && reference.Traversal.RootName() == "each" && !forEach.Overlaps(reference.SrcRange)
		return nil
	})
	return found
}

// readMaxParallel returns the block's max_parallel, or 0 for no limit.
func (w *workflow) readMaxParallel(block decode.UnevaluatedBlock) int {
	expr := block.Expr("max_parallel")
	if expr == nil {
		return 0
	}
	value := block.Scope.EvaluateAs(expr, cty.Number, `"max_parallel"`)
	if !value.IsKnown() || value.IsNull() {
		return 0
	}
	if value.Type() == cty.Number {
		if limit, accuracy := value.AsBigFloat().Int64(); accuracy == 0 && limit >= 1 {
			return int(limit)
		}
	}
	w.app.Errorf(expr.Range(), diag.InvalidValue,
		`"max_parallel" is a whole number, at least 1, that is known at compile time.`)
	return 0
}

// requireUniqueLabel reports an error, and returns false, if labels already has name.
func (w *workflow) requireUniqueLabel(name string, declaration hcl.Range, labels *labelScope) bool {
	first, isTaken := labels.find(name)
	if isTaken {
		w.reportOrderError(declaration, diag.DuplicateName, "There is a %s named %q already, at %s. Rename one.",
			first.kind, name, diag.FormatLocation(first.declaration))
	}
	return !isTaken
}

// exportInstances lets the blocks outside a group with for_each refer to the steps in it, by key.
func (w *workflow) exportInstances(instances []decode.Instance, instanceLabels []*labelScope, outer *labelScope) {
	isExported := map[string]bool{}
	for _, labels := range instanceLabels {
		for _, name := range labels.names {
			entry := labels.entries[name]
			if isExported[name] || !w.requireUniqueLabel(name, entry.declaration, outer) {
				continue
			}
			byKey := map[string]cty.Value{}
			for i, other := range instanceLabels {
				if counterpart, found := other.entries[name]; found {
					byKey[instances[i].Key] = counterpart.value
				}
			}
			isExported[name], entry.value = true, cty.ObjectVal(byKey)
			outer.add(name, entry)
		}
	}
}

// exportEmptyGroup is exportInstances for a group that has no instance.
func (w *workflow) exportEmptyGroup(body *hclsyntax.Body, entry labelEntry, outer *labelScope) {
	for _, block := range body.Blocks {
		if (block.Type == "step" || block.Type == "group") && len(block.Labels) > 0 {
			entry.kind, entry.declaration = model.StepKind(block.Type), block.DefRange()
			if name := block.Labels[len(block.Labels)-1]; w.requireUniqueLabel(name, entry.declaration, outer) {
				outer.add(name, entry)
			}
			w.exportEmptyGroup(block.Body, entry, outer)
		}
	}
}

func (w *workflow) newStep(block decode.UnevaluatedBlock, previous *step, outer declarationContext) *step {
	s := &step{block: block, previous: previous, labels: outer.labels, Step: &model.Step{
		Name: block.Name(), BlockKind: model.StepKind(block.Schema.Type), Type: block.Schema.Variant,
		Label:   block.Name(),
		Address: block.Schema.Type + "." + block.Name(), Range: block.Range, Role: outer.role, Parent: outer.parent,
		HasAfter: block.Expr("after") != nil,
	}}
	for _, key := range outer.keys {
		s.Name, s.Address = flow.InstanceName(s.Name, key), fmt.Sprintf("%s[%q]", s.Address, key)
	}
	switch {
	case s.BlockKind == model.KindGroup:
		s.Kind = flow.GroupStep
	case s.Type == "check":
		s.Kind = flow.CheckStep
	}
	if limit := w.app.target.Server.MaxNodeName; len(s.Name) > limit && s.BlockKind != model.KindGroup {
		w.app.Errorf(block.Range, diag.NameTooLong,
			"Oozie rejects a node's name of more than %d characters (E0724), and %q has %d. Shorten the label or the "+
				"key.", limit, s.Name, len(s.Name))
	}
	if w.names.Reserve(s.Name) {
		w.StepsByName[s.Name] = s.Step
	} else {
		first := w.StepsByName[s.Name]
		w.reportOrderError(block.Range, diag.DuplicateName, "%s and %s, at %s, would both be the node %q. Rename one.",
			s.Address, first.Address, diag.FormatLocation(first.Range), s.Name)
	}
	w.steps = append(w.steps, s)
	return s
}
