package analysis

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/flow"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

var failureValue = cty.ObjectVal(map[string]cty.Value{
	"step":    eval.RunTime(&el.Ref{ValueType: schema.ELString, Referent: model.FailedStep, Optional: true}),
	"message": eval.RunTime(&el.Ref{ValueType: schema.ELString, Referent: model.FailureMessage, Optional: true}),
})

// nodeFunctions are Oozie's functions that take the name of a node.
var nodeFunctions = []string{
	"wf:transition", "wf:errorCode", "wf:errorMessage", "wf:actionData", "wf:actionExternalId", "wf:actionTrackerUri",
	"wf:actionExternalStatus", "hadoop:counters",
}

// findReads sets the Reads of s.
func (w *workflow) findReads(s *model.Step) {
	s.Block.VisitValues(func(value model.Value) { w.findReadsIn(s, value.Expr, value.Range, nil) })
	if s.Action != nil && s.Action.Block != s.Block {
		// The arguments of a design are tested, or not, where the design uses them.
		arguments := s.Block.RangeOf("params")
		for i, read := range s.Reads {
			s.Reads[i].IsTested = read.IsTested || s.Block.Has("params") && diag.Contains(arguments, read.Range)
		}
		s.Action.VisitValues(func(value model.Value) {
			if !s.Block.Contains(value.Range) {
				w.findReadsIn(s, value.Expr, arguments, nil)
			}
		})
	}
	for _, read := range s.Reads {
		if read.Step == s {
			w.reportOrderError(read.Range, diag.Cycle,
				"%s reads its own result, which does not exist until it has run.", s.Address)
		}
	}
}

// findReadsIn adds the reads in expr. The expressions around it have tested whether the steps in tested have a result.
func (w *workflow) findReadsIn(s *model.Step, expr el.Expr, source hcl.Range, tested []*model.Step) {
	switch expr := expr.(type) {
	case el.Text:
		return
	case *el.Ref:
		if result, ok := expr.Referent.(model.StepResult); ok {
			s.Reads = append(s.Reads,
				model.Read{StepResult: result, Range: source, IsTested: slices.Contains(tested, result.Step)})
		}
		if _, ok := expr.Referent.(model.FailureAttribute); ok && s.Role == release.NodeOrdinary &&
			!w.HasExplicitTransitions {
			w.app.Errorf(source, diag.InvalidReference,
				`%s exists only in the steps of on_failure and always. To test a step with on_error = "continue", `+
					`use step.NAME.failed.`, expr.Referent.Describe())
		}
	case *el.Call:
		if slices.Contains(nodeFunctions, expr.Name) && len(expr.Args) == 1 {
			w.addReadByName(s, expr, source)
		}
		if expr.Name == "firstNotNull" && len(expr.Args) > 0 {
			tested = slices.Concat(tested, model.ListStepsRead(expr.Args[0], model.Captured))
		}
	case *el.Cond:
		tested = slices.Concat(tested, model.ListStepsTested(expr.If))
	case *el.Binary, *el.Unary:
		tested = slices.Concat(tested, model.ListStepsTested(expr))
	}
	for _, child := range el.Children(expr) {
		w.findReadsIn(s, child, source, tested)
	}
}

func (w *workflow) addReadByName(s *model.Step, call *el.Call, source hcl.Range) {
	name, known := el.StaticText(call.Args[0])
	switch other := w.StepsByName[name]; {
	case !known:
	case other == nil || other.Kind == flow.GroupStep:
		w.app.Warnf(source, diag.UnknownStep, "No step is named %q, so %s returns nothing.%s", name,
			el.HCLName(call.Name), w.suggestNode(name))
	case other != s:
		s.Reads = append(s.Reads, model.Read{Step: other, Function: call.Name, Range: source, IsTested: true})
	}
}

func (w *workflow) suggestNode(name string) string {
	return diag.Suggest(name, slices.Collect(maps.Keys(w.StepsByName)))
}
