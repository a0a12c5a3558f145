package planreport

import (
	"cmp"
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/planreport/outline"
	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

// NextRun lists the evaluated values of a coordinator instance's next run that the plan changes.
type NextRun struct {
	Job  string    `json:"job"`
	Time time.Time `json:"nominal_time"`
	// PreviousTime is that of the next run without the plan, if it differs.
	PreviousTime time.Time     `json:"nominal_time_before,omitzero"`
	Changes      []ValueChange `json:"changes"`
	// Failures are the errors that the run has only with the plan.
	Failures []RunFailure `json:"failures,omitempty"`
	// StepsOmitted is true if Changes has only params, inputs and outputs, because many coordinators change.
	StepsOmitted bool `json:"steps_omitted,omitempty"`
}

// runEvaluator evaluates runs before and after a plan. It is safe for concurrent use.
type runEvaluator struct {
	before, after *simulator.Cluster
	instances     map[string]*deploy.InstanceChange
	sensitiveKeys []string
	target        *release.Target
}

// newRunEvaluator returns nil if the plan has no runs to compare, as a saved plan of an earlier version does.
func newRunEvaluator(plan *deploy.Plan) *runEvaluator {
	before, after, target := plan.BuildRunReleases()
	if target == nil {
		return nil
	}
	e := &runEvaluator{
		before: simulator.NewCluster(before, target), after: simulator.NewCluster(after, target),
		instances: map[string]*deploy.InstanceChange{}, target: target,
		sensitiveKeys: slices.Compact(slices.Sorted(slices.Values(plan.Release.SensitiveKeys()))),
	}
	for i := range plan.RunSources.Instances {
		change := &plan.RunSources.Instances[i]
		e.instances[change.After.String()] = change
	}
	return e
}

// evaluatedRun is one side of a NextRun. workflow is nil if it cannot be evaluated, as for one outside the project.
type evaluatedRun struct {
	*simulator.ScheduledRun
	workflow *simulator.Preview
}

// compareNextRun returns nil if job has no next run, if the old side cannot be evaluated, or if neither a changed
// value nor a new failure is found.
func (e *runEvaluator) compareNextRun(job schedule.Change) *NextRun {
	instance := e.instances[job.Job]
	if instance == nil || len(job.After) == 0 {
		return nil
	}
	next := &NextRun{Job: job.Job, Time: job.After[0], StepsOmitted: !instance.HasWorkflow}
	before, err := e.before.Materialize(&instance.Before, nil, next.Time, nil)
	if err != nil && len(job.Before) > 0 && !job.Before[0].Equal(next.Time) {
		// The schedule changes too, and the old one has no run at the new time.
		next.PreviousTime = job.Before[0]
		before, err = e.before.Materialize(&instance.Before, nil, next.PreviousTime, nil)
	}
	if err != nil {
		return nil
	}
	oldRun, newRun := evaluatedRun{ScheduledRun: before}, evaluatedRun{}
	if instance.HasWorkflow {
		// After an error, only the params, inputs and outputs are compared.
		oldRun.workflow, _ = e.before.Preview(before.Properties)
	}
	d := &runDiff{changes: []ValueChange{}, target: e.target}
	d.secretMaps = append(d.secretMaps, before.Properties, instance.After.Properties)
	newRun.ScheduledRun, err = e.after.Materialize(&instance.After, nil, next.Time, nil)
	d.addFailure("", err)
	if err == nil {
		if oldRun.workflow != nil {
			newRun.workflow, err = e.after.Preview(newRun.Properties)
			d.addFailure("", err)
		}
		d.compareRuns(oldRun, newRun)
	}
	d.redactSecrets(e.sensitiveKeys, oldRun.workflow, newRun.workflow)
	next.Changes, next.Failures = d.changes, d.failures
	if len(next.Changes) == 0 && len(next.Failures) == 0 && !next.StepsOmitted {
		return nil
	}
	return next
}

// describeNextRuns fills a.NextRuns, and lists their changes. evaluator may be nil.
func (a *Application) describeNextRuns(evaluator *runEvaluator) {
	if evaluator == nil {
		return
	}
	evaluatedParams := map[string]bool{}
	for _, job := range a.Jobs {
		next := evaluator.compareNextRun(job)
		if next == nil {
			continue
		}
		a.NextRuns = append(a.NextRuns, *next)
		prefix := formatRich("next run: ")
		if job.Job != string(a.Address) {
			prefix = formatRich("next run of @: ", job.Job)
		}
		for _, failure := range next.Failures {
			description := failure.describe()
			a.differences = append(a.differences, difference{
				prefix: prefix, description: description, inDefinition: true, key: prefix.String() + description.String(),
			})
		}
		for _, change := range next.Changes {
			part, description := outline.ID{}, change.describe()
			if change.Step != "" {
				part, description = outline.ID{Kind: outline.Step, Name: change.Step}, formatRich(": ").concat(description)
			}
			a.differences = append(a.differences, difference{
				prefix: prefix, part: part, description: description, inDefinition: true,
				key: prefix.String() + description.String() + change.oldExcerpt + "\x00" + change.newExcerpt,
			})
			if change.Step == "" && change.Setting == paramNoun && change.isKnown && next.PreviousTime.IsZero() {
				evaluatedParams[change.Key] = true
			}
		}
	}
	if slices.ContainsFunc(a.NextRuns, func(next NextRun) bool { return next.StepsOmitted }) {
		a.addDefinitionDifference(outline.ID{},
			formatPlain("next run: steps are evaluated for only the first %d changed coordinators; see ",
				deploy.MaxEvaluatedWorkflows).concat(formatRich("@", "howdah render")), "")
	}
	// An evaluated value replaces the line with the param's expression.
	a.differences = slices.DeleteFunc(a.differences, func(it difference) bool {
		return it.paramKey != "" && evaluatedParams[it.paramKey]
	})
}

// stepIndex has the steps of a workflow by node name.
type stepIndex map[string]release.Node

func indexSteps(preview *simulator.Preview) stepIndex { return preview.Application.IndexNodes() }

// getAddress returns the address of the step that a node was generated from, or otherwise nodeName.
func (steps stepIndex) getAddress(nodeName string) string {
	return cmp.Or(steps[nodeName].Step, nodeName)
}
