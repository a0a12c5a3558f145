package testsuite

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/syntax"
	"github.com/howdah-hcl/howdah/schema/release"
)

// Execute executes the runs concurrently, and returns their results in source order. It returns an error only if ctx
// is canceled.
func (s *Suite) Execute(ctx context.Context) ([]*RunResult, error) {
	results := make([]*RunResult, len(s.runs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, r := range s.runs {
		group.Go(func() error {
			e := &execution{run: r, sources: s.Sources, usedMocks: map[*mock]bool{}}
			results[i] = e.execute(ctx)
			return ctx.Err()
		})
	}
	return results, group.Wait()
}

// execution is the state of one run while it is executed.
type execution struct {
	*run
	sources     *syntax.Sources
	result      RunResult
	diagnostics diag.Collector
	usedMocks   map[*mock]bool
}

func (e *execution) execute(ctx context.Context) *RunResult {
	e.result = RunResult{Name: e.block.Name(), Location: model.LocationOf(e.block.Range), Address: e.address}
	if ctx.Err() == nil {
		e.simulateJobs(ctx)
	}
	e.result.Diagnostics = e.diagnostics.Sorted()
	return &e.result
}

func (e *execution) simulateJobs(ctx context.Context) {
	defer e.diagnostics.RecoverPanic(e.block.Range)
	first := e.simulate(nil)
	if first == nil {
		return
	}
	if e.failEachStep == diag.NoRange {
		e.reportUnusedMocks()
		e.result.Jobs = append(e.result.Jobs, first.buildResult(first.evaluateAssertions()))
		return
	}
	e.failSteps(ctx, first)
	if !e.diagnostics.HasErrors() {
		e.reportUnusedMocks()
	}
}

// failSteps simulates a job for each ordinary step that ran in baseline, in which only the mocks fail.
func (e *execution) failSteps(ctx context.Context, baseline *simulation) {
	if result := baseline.buildResult(nil); len(result.Failures) > 0 {
		e.result.Jobs = append(e.result.Jobs, result)
	}
	steps := baseline.listOrdinarySteps()
	if len(steps) == 0 && len(e.result.Jobs) == 0 {
		e.diagnostics.Errorf(e.failEachStep, diag.InvalidValue, "No ordinary step runs, so there is none to fail.")
	}
	for _, step := range steps {
		if ctx.Err() != nil {
			return
		}
		if s := e.simulate(step); s != nil {
			e.result.Jobs = append(e.result.Jobs, s.buildResult(s.evaluateAssertions()))
		}
	}
}

// listOrdinarySteps returns the ordinary actions of the top job that ran, in source order.
func (s *simulation) listOrdinarySteps() (steps []*node) {
	if s.workflow == nil {
		return nil
	}
	for _, declared := range s.workflow.application.Nodes {
		if declared.Role == release.NodeOrdinary && s.view.job.FindNode(declared.Name) != nil {
			steps = append(steps, s.workflow.nodes[declared.Name])
		}
	}
	return steps
}

func (e *execution) reportUnusedMocks() {
	for _, m := range e.mocks.blocks {
		if e.usedMocks[m] {
			continue
		}
		reason := "the job does not run the step"
		if m.hasStep && !e.mocks.isEffective(m) {
			reason = "more specific mocks override it for every instance"
		}
		e.diagnostics.Errorf(m.RangeOf("step"), diag.UnusedMock,
			"Nothing uses this mock, since %s. Remove it, or correct the run's params, files or other mocks.", reason)
	}
}
