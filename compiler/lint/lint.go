// Package lint finds what Oozie accepts and a reviewer would not. Each rule is a function of the model.
package lint

import (
	"slices"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/source"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
)

// Linter runs the rules for one project. It is safe for concurrent use.
type Linter struct {
	Target *release.Target
	Tree   *source.Tree
	// scriptParameters caches the parameters that each script uses.
	scriptParameters source.Cache[scriptKey, []string]
}

// pass is what a rule reads and reports to.
type pass struct {
	*diag.Collector
	linter *Linter
	target *release.Target
	// app is nil for a dataset of a module.
	app *model.Application
}

// rule checks one kind of subject.
type rule[Subject any] struct {
	check func(pass, Subject)
	// skipsVerbatim is true for a rule that relies on normalization, or whose findings an import could not fix.
	skipsVerbatim bool
}

var (
	applicationRules = []rule[*model.Application]{{checkJobProperties, true}}
	actionRules      = []rule[*model.Action]{
		{checkRetry, false}, {checkDeletes, false}, {checkOutputDirectory, false}, {checkLocalSparkMode, false},
		{checkStreamingCommands, false}, {checkPasswords, false}, {checkLauncherOptions, false},
		{checkCredentials, false}, {checkSparkSharelibProperty, false},
		{checkMoves, true}, {checkUnshippedPrograms, true}, {checkYARNSparkMode, true}, {checkSqoopArgs, true},
		{checkScriptParameters, true}, {checkHeapSize, true}, {checkLibraryVersions, true},
	}
	workflowRules = []rule[*model.Workflow]{{checkReads, false}}
	// graphRules are for a workflow whose order is known.
	graphRules = []rule[*model.Workflow]{
		{checkInstancesDiffer, false}, {checkConditions, false}, {checkMessages, false}, {checkExplicitReads, false},
		{checkConcurrentDeletes, false}, {checkHandlersReachable, false}, {checkNodeNames, false},
		{reportAddedWaits, false}, {checkForkDeadlocks, false},
	}
	coordinatorRules = []rule[*model.Coordinator]{{checkDateFormats, false}, {checkCronMinute, false},
		{checkEventNames, true}}
	datasetRules = []rule[*model.Dataset]{{checkShiftedDate, false}, {checkDistinctPaths, true}}
)

func runRules[Subject any](p pass, rules []rule[Subject], subject Subject, declaration *model.Block) {
	for _, r := range rules {
		if !r.skipsVerbatim || !declaration.Verbatim {
			r.check(p, subject)
		}
	}
}

// CheckApplication reports the findings in app to diagnostics.
func (l *Linter) CheckApplication(diagnostics *diag.Collector, app *model.Application) {
	p := pass{diagnostics, l, l.Target, app}
	runRules(p, applicationRules, app, app.Block)
	switch {
	case app.Design != nil:
		runRules(p, actionRules, app.Design, app.Block)
	case app.Workflow != nil:
		for _, step := range app.Workflow.Steps {
			if step.IsEnabledStep() && step.Action != nil {
				runRules(p, actionRules, step.Action, step.Action.Block)
			}
		}
		runRules(p, workflowRules, app.Workflow, app.Block)
		if app.Workflow.HasGraph() {
			runRules(p, graphRules, app.Workflow, app.Block)
		}
	case app.Coordinator != nil:
		runRules(p, coordinatorRules, app.Coordinator, app.Block)
		for _, named := range app.Coordinator.Datasets {
			l.CheckDataset(diagnostics, named.Dataset)
		}
	}
}

// CheckDataset reports the findings in dataset to diagnostics.
func (l *Linter) CheckDataset(diagnostics *diag.Collector, dataset *model.Dataset) {
	runRules(pass{diagnostics, l, l.Target, nil}, datasetRules, dataset, dataset.Block)
}

func checkJobProperties(p pass, app *model.Application) {
	for key, value := range app.Properties {
		if _, isLiteral := value.Expr.(el.Literal); !isLiteral && model.FindOozieCall(value.String()) != "" {
			p.Errorf(value.Range, diag.ExpressionInJobProperty,
				"Oozie calls no function in a job property, so the job would get this text as it is. Use the "+
					"function in the action, or as a param's default.")
		}
		if slices.Contains(jobconf.ListReferences(value.String()), key) {
			p.Errorf(value.Range, diag.Cycle, "This job property refers to itself, for which Oozie rejects the job.")
		}
	}
}
