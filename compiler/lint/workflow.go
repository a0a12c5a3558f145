package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/flow"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

// checkReads finds reads of another step's result that cannot yield what the author expects.
func checkReads(p pass, w *model.Workflow) {
	for _, s := range w.Steps {
		for _, read := range s.Reads {
			if read.Step != s && checkResultExists(p, read) && !w.HasExplicitTransitions && !s.IsDisabled &&
				s.Role == read.Step.Role {
				checkResultReachable(p, s, read)
			}
		}
	}
}

// checkResultExists reports, and returns false for, a read of something that the step never produces.
func checkResultExists(p pass, read model.Read) bool {
	producer, action := read.Step, read.Step.Action
	if action == nil || action.Type() == "custom" {
		return true
	}
	captures := action.IsInvalid("capture_output") || action.Bool("capture_output", false)
	canCapture := action.Schema.Setting("capture_output") != nil
	switch location := diag.FormatLocation(producer.Range); {
	case read.Attribute == model.Captured && !captures:
		hint := "Set capture_output = true in it."
		if !canCapture {
			hint = "Only shell, java and ssh steps can capture output."
		}
		p.Errorf(read.Range, diag.NothingIsCaptured,
			"%s, at %s, does not capture its output, so this would be empty. %s", producer.Address, location, hint)
	case read.Function == "wf:actionData" && !captures && canCapture:
		p.Warnf(read.Range, diag.NothingIsCaptured,
			"%s, at %s, does not capture its output. Set capture_output = true in it.", producer.Address, location)
	case read.Function == "hadoop:counters" &&
		!slices.Contains([]string{"mapreduce", "streaming", "pig", "sqoop"}, action.Type()):
		p.Warnf(read.Range, diag.NoCounters,
			"Oozie keeps counters only for MapReduce, Pig and Sqoop actions, and fails the job when asked for those "+
				"of %s.", producer.Address)
	default:
		return true
	}
	return false
}

// checkResultReachable checks a read by reader of a step in the same section.
func checkResultReachable(p pass, reader *model.Step, read model.Read) {
	producer := read.Step
	if read.Attribute == model.Failed && reader.Role == release.NodeOrdinary && !producer.ContinuesOnError() {
		p.Errorf(read.Range, diag.ConditionAlwaysFalse,
			`If %s fails, %s does not start, so this is never true. Give %[1]s on_error = "continue", or move this `+
				`step to on_failure.`, producer.Address, reader.Address)
	}
	if read.Attribute != model.Captured || read.IsTested {
		return
	}
	if reason := explainMissingOutput(reader, producer); reason != "" {
		p.Errorf(read.Range, diag.OutputMayBeMissing,
			`%s %s, and then it captures nothing. Give the value a fallback, as in coalesce(value, "0"), or run this `+
				`step only when = %[1]s.ran && !%[1]s.failed.`, producer.Address, reason)
	}
}

// explainMissingOutput returns why reader can run although producer has not succeeded, or "".
func explainMissingOutput(reader, producer *model.Step) string {
	var readerConditions []el.Expr
	for s := reader; s != nil; s = s.Parent {
		if s.IsConditional {
			if slices.Contains(model.ListStepsTested(s.When.Expr), producer) {
				return ""
			}
			readerConditions = appendConjuncts(readerConditions, s.When.Expr)
		}
	}
	if producer.ContinuesOnError() {
		return "may fail without stopping the job"
	}
	if producer.IsDisabled {
		return "is disabled"
	}
	for s := producer; s != nil; s = s.Parent {
		if !s.IsConditional {
			continue
		}
		for _, required := range appendConjuncts(nil, s.When.Expr) {
			if !slices.ContainsFunc(readerConditions, func(condition el.Expr) bool {
				return el.Equal(condition, required)
			}) {
				return "may be skipped by the condition at " + diag.FormatLocation(s.When.Range)
			}
		}
	}
	return ""
}

func appendConjuncts(conjuncts []el.Expr, condition el.Expr) []el.Expr {
	if and, ok := condition.(*el.Binary); ok && and.Op == el.And {
		return appendConjuncts(appendConjuncts(conjuncts, and.X), and.Y)
	}
	return append(conjuncts, condition)
}

func checkExplicitReads(p pass, w *model.Workflow) {
	for _, s := range w.Steps {
		for _, read := range s.Reads {
			if w.HasExplicitTransitions && read.Attribute != "" && !w.Precedes(read.Step, s) {
				p.Errorf(read.Range, diag.InvalidReference,
					"No transitions lead from %s to %s, so %s is not known here.", read.Step.Address, s.Address,
					read.Describe())
			}
		}
	}
}

func checkInstancesDiffer(p pass, w *model.Workflow) {
	for _, s := range w.Steps {
		if s.HasForEach && s.BlockKind == model.KindStep && len(s.Children) > 1 && !s.UsesEach {
			p.Warnf(s.Range, diag.IdenticalInstances,
				"All %d instances of %s are identical. Use each.key or each.value in it.", len(s.Children), s.Address)
		}
	}
}

func checkConditions(p pass, w *model.Workflow) {
	for _, s := range w.Steps {
		if s.Kind == flow.CheckStep && s.Block.String("condition") == "false" && !s.MayBeSkipped() &&
			!w.HasExplicitTransitions {
			p.Warnf(s.Block.RangeOf("condition"), diag.ConditionAlwaysFalse,
				"This is false whatever the job's params, so %s always fails.", s.Address)
		}
	}
}

func checkMessages(p pass, w *model.Workflow) {
	check := func(message model.Value) {
		if message.IsSet() && p.app.IsSensitive(message) {
			p.Errorf(message.Range, diag.SensitiveValueExposed,
				"This message contains a sensitive param, and Oozie shows it with the job and writes it to its log.")
		}
	}
	check(w.KillMessage)
	for _, s := range w.Steps {
		if !s.IsDisabled {
			check(s.Block.Value("message"))
		}
	}
}

func checkHandlersReachable(p pass, w *model.Workflow) {
	continues := func(s *model.Step) bool { return s.Role == release.NodeOrdinary && s.OnError == flow.Continue }
	if len(w.OnFailure) > 0 && len(w.Failures) == 0 && slices.ContainsFunc(w.Steps, continues) {
		p.Warnf(w.OnFailure[0].Range, diag.UnreachableStep,
			`No step can fail the job, since all have on_error = "continue", so on_failure would never run and is `+
				`omitted.`)
	}
}

// checkConcurrentDeletes finds two steps that may run at once, each of which deletes one path in order to write it.
func checkConcurrentDeletes(p pass, w *model.Workflow) {
	lastDeleters := map[string]*model.Step{}
	for _, s := range w.Steps {
		if w.HasExplicitTransitions || !s.IsEnabledStep() || s.MayBeSkipped() || s.Action == nil {
			continue
		}
		for _, deleted := range s.Action.Nested("prepare").List("delete") {
			key := el.Display(deleted.Expr)
			other := lastDeleters[key]
			lastDeleters[key] = s
			if other != nil && other != s && other.Role == s.Role && s.Action.Contains(deleted.Range) &&
				!w.Precedes(other, s) && !w.Precedes(s, other) {
				p.Warnf(deleted.Range, diag.ConcurrentDelete,
					"%s and %s, at %s, run in parallel and both delete this path, so one may delete what the other "+
						"writes. Give each a path of its own, or order them.", s.Address, other.Address,
					diag.FormatLocation(other.Range))
			}
		}
	}
}

// checkNodeNames finds the entries of inverted and node_names that name no node.
func checkNodeNames(p pass, w *model.Workflow) {
	exists := func(name string) bool {
		return w.HasExplicitTransitions || slices.ContainsFunc(w.Graph.Nodes, func(node flow.Node) bool {
			return node.Name == name
		})
	}
	for _, name := range p.app.Block.List("inverted") {
		if !exists(name.String()) {
			p.Warnf(name.Range, diag.UnknownNode,
				"There is no node named %q. `howdah graph --compiled` shows the nodes.", name.String())
		}
	}
	for _, entry := range p.app.Block.Map("node_names") {
		if !exists(entry.String()) {
			p.Warnf(entry.Range, diag.UnknownNode,
				"The compiler writes no node named %q here. `howdah graph --compiled` shows the nodes.", entry.Key)
		}
	}
}

// reportAddedWaits names each added wait, in one warning for each block.
func reportAddedWaits(p pass, w *model.Workflow) {
	waits := w.AddedWaits
	startsIn := func(block hcl.Range) bool { return len(waits) > 0 && w.StepOf(waits[0].Step).Range == block }
	for len(waits) > 0 {
		block := w.StepOf(waits[0].Step).Range
		var clauses []string
		for startsIn(block) {
			var waiting []*flow.Step
			awaited := waits[0].For
			for startsIn(block) && slices.Equal(waits[0].For, awaited) {
				waiting, waits = append(waiting, waits[0].Step), waits[1:]
			}
			clauses = append(clauses, fmt.Sprintf("%s will also wait for %s",
				strings.Join(w.ListAddresses(waiting), ", "), strings.Join(w.ListAddresses(awaited), ", ")))
		}
		p.Warnf(block, diag.AddedWait, "Oozie's forks must nest, so %s. To accept a wait, or to choose another, name "+
			"it in `after`.", strings.Join(clauses, "; "))
	}
}
