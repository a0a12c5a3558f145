package lower

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/flow"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/el"
)

// resolveStepResult returns the expression for an attribute of a step that is read at source.
func (b *builder) resolveStepResult(result model.StepResult, source hcl.Range) el.Expr {
	step, w := result.Step, b.model.Workflow
	switch {
	case result.Attribute == model.Captured:
		return el.Fn("wf:actionData", el.Text(step.Name))
	case result.Attribute == model.Ran:
		return flow.Visited(step.Name)
	case !w.HasExplicitTransitions:
		return flow.Visited(step.FailedNode)
	case step.OK == step.Error && w.HasGraph():
		b.Errorf(source, diag.InvalidReference,
			"%s transitions to %q either way, so its transition does not show whether it failed. Give it an error "+
				"node of its own, or test wf::errorCode(%q).", step.Address, step.OK, step.Name)
	}
	return flow.TookTransition(step.Name, step.Error)
}

// resolveFailureAttribute returns the expression for failure.step or failure.message.
func (b *builder) resolveFailureAttribute(attribute model.FailureAttribute) el.Expr {
	w := b.model.Workflow
	if len(w.Failures) == 0 {
		// Plain empty text could leave a space at the end of the text around it, which is an error.
		return &el.Cond{If: el.Bool(true), Then: el.Text(""), Else: el.Text("")}
	}
	isFirstHandler := len(w.OnFailure) > 0 && w.OnFailure[0] == b.currentStep &&
		!slices.ContainsFunc(w.OnFailure, func(handler *model.Step) bool { return handler.HasAfter })
	attribution := flow.FailureAttribution{Failures: w.Failures, Message: b.buildStepMessage,
		LastErrorIsCurrent: isFirstHandler}
	if attribute == model.FailedStep {
		return attribution.FailedStep()
	}
	return attribution.FailureMessage()
}

// buildStepMessage returns the message of a failure for which Oozie records none, or nil.
func (b *builder) buildStepMessage(failed *flow.Step) el.Expr {
	step := b.model.Workflow.StepOf(failed)
	switch name := el.Text(step.Name); step.Type {
	case "check":
		message := getCheckMessage(step)
		return b.resolveReferences(message.With(el.Replace(message.Expr, omitFailureAttribute))).Expr
	case "workflow":
		fallback := el.Concat(el.Text("the sub-workflow "), el.Fn("wf:actionExternalId", name),
			el.Text(" did not succeed"))
		return el.Fn("firstNotNull", el.Fn("wf:errorMessage", name), fallback)
	}
	return nil
}

// omitFailureAttribute keeps a check's message from containing itself.
func omitFailureAttribute(node el.Expr) el.Expr {
	if ref, isRef := node.(*el.Ref); isRef {
		if _, isFailure := ref.Referent.(model.FailureAttribute); isFailure {
			return el.Text("")
		}
	}
	return node
}

func getCheckMessage(step *model.Step) model.Value {
	if message := step.Block.Value("message").Trimmed(); message.IsSet() {
		return message
	}
	return model.NewText("The condition of "+step.Name+" does not hold", step.Range)
}

// buildKillMessage returns the declared message, or else one that names the failed step and its error. A large workflow
// names the last action that failed, since a test for each step would take much of the document's size limit.
func (b *builder) buildKillMessage() model.Value {
	const maxTestedSteps = 24
	w := b.model.Workflow
	if w.KillMessage.IsSet() {
		return w.KillMessage
	}
	failures := slices.Concat(w.Failures, w.AlwaysFailures)
	if len(failures) == 0 {
		return model.NewText("This node is unreachable", b.model.Block.Range)
	}
	attribution := flow.FailureAttribution{
		Failures: failures, Message: b.buildStepMessage, LastErrorIsCurrent: len(w.OnFailure)+len(w.Always) == 0,
	}
	if len(failures) > maxTestedSteps {
		attribution.LastErrorIsCurrent = true
		for i, failure := range failures {
			failures[i].RunsAlone = failure.Step.Kind == flow.ActionStep
		}
	}
	failedStep := attribution.FailedStep()
	if len(failures) == 1 {
		failedStep = el.Text(failures[0].Step.Name)
	}
	return model.Value{Expr: el.Concat(failedStep, el.Text(" failed: "), attribution.FailureMessage()),
		Range: b.model.Block.Range}
}
