package testsuite

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/jobconf"
)

// simulation is one simulated job of a run.
type simulation struct {
	*execution
	// failingStep is the step that fail_each_step fails, or nil.
	failingStep *node
	view        *jobView
	visits      []visit
	// hasInjectedError is true if a mock or fail_each_step failed the last attempt of a step.
	hasInjectedError bool
	derivations      []simulator.Derivation
	redactor         *jobconf.Redactor
}

// simulate runs the job with failingStep, which may be nil. It returns nil after an error.
func (e *execution) simulate(failingStep *node) *simulation {
	// decodeFiles has checked the paths.
	files, _ := simulator.NewFileSystem(e.project.Target.NameNode, e.files)
	s := &simulation{execution: e, failingStep: failingStep, hasInjectedError: failingStep != nil}
	s.view = &jobView{run: e.run, outline: e.workflow, files: files}
	switch {
	case e.scheduled != nil && len(e.scheduled.MissingInputs) > 0:
		s.view.job = &simulator.Job{
			Status: simulator.Waiting, Properties: e.properties,
			Message: "Missing inputs: " + strings.Join(e.scheduled.MissingInputs, ", "),
		}
	case e.workflow == nil:
		s.view.job = &simulator.Job{Properties: e.properties}
	default:
		var err error
		s.view.job, err = e.project.cluster.Run(simulator.Scenario{
			Properties: e.properties, Files: files, Now: e.now, FindMock: s.findMock,
			RecordDerivation: func(d simulator.Derivation) { s.derivations = append(s.derivations, d) },
		})
		if err != nil {
			s.reportError(err)
			return nil
		}
		s.traceRoute(s.view)
	}
	return s
}

func (s *simulation) findMock(nodePath []string) *simulator.Mock {
	var found *simulator.Mock
	if merged := s.mocks.byPath[simulator.JoinNodePath(nodePath)]; merged != nil {
		found = &merged.Mock
	}
	if s.failingStep == nil || len(nodePath) != 1 || nodePath[0] != s.failingStep.name {
		return found
	}
	var failing simulator.Mock
	if found != nil {
		failing = *found
	}
	failing.Error, failing.Attempts = s.project.buildDefaultError(s.failingStep.actionType), 0
	return &failing
}

func (s *simulation) reportError(err error) {
	if unsupported, isUnsupported := errors.AsType[*simulator.UnsupportedError](err); isUnsupported {
		if step := s.view.findStep(unsupported.NodePath); step != nil {
			err = fmt.Errorf("%w, in %s", &simulator.UnsupportedError{Subject: unsupported.Subject}, step.Describe())
		}
	}
	d := diag.New(hcl.DiagError, s.block.Range, diag.CannotSimulate, "%s", diag.FormatSentence(err))
	if missing, isMissing := errors.AsType[*simulator.MissingCaptureError](err); isMissing {
		if step := s.view.findStep(missing.NodePath); step != nil {
			d = step.newMissingCaptureError(s.getCapturedRange(missing.NodePath), missing.Key)
		}
	}
	d.Detail = s.getRedactor().RedactAddedValues(d.Detail)
	s.diagnostics.Add(d)
}

// getCapturedRange returns the range of the captured values of a step's mock, or else the run's header.
func (r *run) getCapturedRange(nodePath []string) hcl.Range {
	if merged := r.mocks.byPath[simulator.JoinNodePath(nodePath)]; merged != nil && merged.capturedOrigin.mock != nil {
		return merged.capturedOrigin.RangeOf("captured")
	}
	return r.block.Range
}

// findStep returns the step at nodePath, or nil if the source has none.
func (v *jobView) findStep(nodePath []string) *stepView {
	if v.outline == nil || len(nodePath) == 0 || v.outline.nodes[nodePath[0]] == nil {
		return nil
	}
	step := &stepView{v.outline.nodes[nodePath[0]], v}
	if len(nodePath) == 1 {
		return step
	}
	return step.getChild().findStep(nodePath[1:])
}

func (s *stepView) newMissingCaptureError(source hcl.Range, key string) *hcl.Diagnostic {
	entry := formatValue(cty.ObjectVal(map[string]cty.Value{key: cty.StringVal("...")}), "", nil)
	hint := fmt.Sprintf("Add a mock with step = %s and captured = %s.", s.Describe(), entry)
	if keys := slices.Collect(maps.Keys(s.getCaptured().Type().AttributeTypes())); len(keys) > 0 {
		slices.Sort(keys)
		hint = fmt.Sprintf("The step's mock has only: %s. Add the key.", strings.Join(keys, ", "))
	}
	return diag.New(hcl.DiagError, source, diag.MissingCapturedValue,
		"%s.captured[%q] is read, and no mock provides it. %s The value null means that the step does not write it.",
		s.Describe(), key, hint)
}

// buildResult returns the job's result, with failures and that of the implicit assertion on its status.
func (s *simulation) buildResult(failures []Failure) JobResult {
	job := s.view.job
	result := JobResult{Status: job.Status, Failures: append(failures, s.checkStatus()...)}
	if s.failingStep != nil {
		result.FailingStep = s.failingStep.address
	}
	// Finding the secrets in messages costs as much as the simulation, so only a job that needs explaining has them.
	hasMessages := len(result.Failures) > 0 || s.diagnostics.HasErrors()
	if hasMessages {
		result.Message = s.getRedactor().Redact(job.Message)
	}
	result.Route = s.describeRoute(hasMessages)
	return result
}

// isBaseline reports whether this is the job in which fail_each_step fails no step, and evaluates no assertion.
func (s *simulation) isBaseline() bool { return s.failEachStep != diag.NoRange && s.failingStep == nil }

func (s *simulation) hasExpectedStatus() bool {
	switch status := s.view.job.Status; {
	case status == simulator.Succeeded || status == "" || status == simulator.Killed && s.hasInjectedError:
		return true
	case s.isBaseline():
		return false
	case status == simulator.Killed:
		return s.assertsFailure || s.hasAssertions && slices.ContainsFunc(s.visits, visit.isFailedCheck)
	}
	return s.assertsStatus
}

// checkStatus returns a failure if the job has a status that nothing in the run suggests is expected.
func (s *simulation) checkStatus() []Failure {
	job := s.view.job
	if s.hasExpectedStatus() {
		return nil
	}
	message := fmt.Sprintf("The job is %s, and no assertion reads job.status. If that is expected, add: "+
		"assert { condition = job.status == %q }", job.Status, job.Status)
	if s.isBaseline() {
		message = fmt.Sprintf("The job is %s before fail_each_step has failed any step.", job.Status)
	}
	return []Failure{{Location: model.LocationOf(s.block.Range), Message: message}}
}
