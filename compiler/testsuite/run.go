package testsuite

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
)

// WorkflowStartTime is the simulated time of a job that no coordinator starts.
var WorkflowStartTime = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// run is a checked run block.
type run struct {
	block   decode.UnevaluatedBlock
	project *project
	subject
	// properties are those that the workflow is submitted with.
	properties map[string]string
	files      map[string]string
	now        time.Time
	// scheduled is nil unless the subject is a coordinator.
	scheduled *simulator.ScheduledRun
	// secrets are the values of sensitive params.
	secrets []string

	mocks mockTable
	// failEachStep is the range of that setting if it is true, and otherwise diag.NoRange.
	failEachStep  hcl.Range
	hasAssertions bool
	// assertsStatus is true if a condition reads job.status, and assertsFailure if one reads that, job.message or the
	// attribute failed of a step.
	assertsStatus, assertsFailure bool
}

// decodeRun returns nil after an error that prevents further checks.
func (l *loader) decodeRun(ctx context.Context, block decode.UnevaluatedBlock) *run {
	r := &run{block: block.WithBlockLimit(), now: WorkflowStartTime}
	r.project = l.selectProject(ctx, block.Expr("variables"))
	if r.project == nil {
		l.maskParams(block)
		return nil
	}
	r.block.Scope = r.project.scope.WithCollector(l.Collector)
	r.block.Scope.Equals = compareValues
	body := r.block.Evaluate()
	var isResolved bool
	r.subject, isResolved = r.project.resolveSubject(r.block)
	if !isResolved {
		l.maskParams(block)
		return nil
	}
	if body.Bool("fail_each_step", false) {
		r.failEachStep = body.RangeOf("fail_each_step")
	}
	params, areParamsValid := l.decodeParams(r, body.Block)
	files := l.decodeFiles(r, body.Block)
	if r.instance != nil {
		l.scheduleRun(r, body.Block, params, files, areParamsValid)
	} else {
		if body.Has("at") {
			l.Errorf(body.RangeOf("at"), diag.MisplacedSetting,
				`"at" selects a run of a coordinator, and %s is a %s. Remove it.`, r.address, r.workflow.application.Kind)
		}
		r.properties = maps.Clone(r.workflow.application.Properties)
		maps.Copy(r.properties, params)
	}
	r.decodeMocks()
	r.checkAssertions()
	return r
}

// maskParams masks the params of a run for which it is unknown which of them are sensitive.
func (l *loader) maskParams(block decode.UnevaluatedBlock) {
	for _, item := range decode.IndexLiteralItems(block.Expr("params")) {
		l.masker.ranges = append(l.masker.ranges, item.ValueExpr.Range())
	}
}

// decodeParams returns the values of the run's params by their keys.
func (l *loader) decodeParams(r *run, body *model.Block) (values map[string]string, isValid bool) {
	declared, items := r.listParams(), decode.IndexLiteralItems(r.block.Expr("params"))
	hasSensitiveParam := slices.ContainsFunc(declared, func(p release.Param) bool { return p.Sensitive })
	values, isValid = map[string]string{}, !body.IsInvalid("params")
	// misspelled has the names of the params that an unknown name was probably meant to be.
	var misspelled []string
	for _, entry := range body.Map("params") {
		value := entry.String()
		index := slices.IndexFunc(declared, func(p release.Param) bool { return p.Name == entry.Key })
		if index < 0 {
			index = slices.IndexFunc(declared, func(p release.Param) bool { return p.Key == entry.Key })
		}
		source := getValueRange(items, entry.Key, r.block.Expr("params"))
		switch {
		case index >= 0 && declared[index].Sensitive || jobconf.IsSecret(entry.Key, value):
			l.masker.addSecret(value, source)
			r.secrets = append(r.secrets, value)
		case index < 0 && hasSensitiveParam:
			l.masker.ranges = append(l.masker.ranges, source) // The name may be a misspelling of a sensitive one.
		}
		if index < 0 {
			names := listParamNames(declared)
			l.Errorf(entry.Range, diag.UnknownParam, "%s has no param named %q.%s", r.address, entry.Key,
				diag.Suggest(entry.Key, names))
			misspelled, isValid = append(misspelled, release.FindNearestName(entry.Key, names)), false
			continue
		}
		values[declared[index].Key] = value
		if err := declared[index].Check(value); err != nil {
			l.Errorf(entry.Range, diag.InvalidValueForParam, "param.%s of %s: %s", declared[index].Name, r.address,
				diag.FormatSentence(err))
			isValid = false
		}
	}
	for _, param := range declared {
		_, isProvided := values[param.Key]
		if isProvided || !param.Required || r.hasProperty(param.Key) {
			continue
		}
		isValid = false
		if !body.IsInvalid("params") && !body.HasMisspelling("params") && !slices.Contains(misspelled, param.Name) {
			l.Errorf(body.RangeOf("params"), diag.MissingParam,
				`%s requires the param %q. Add it: params = { %[2]s = "..." }`, r.address, param.Name)
		}
	}
	return values, isValid
}

func listParamNames(params []release.Param) []string {
	names := make([]string, len(params))
	for i, param := range params {
		names[i] = param.Name
	}
	return names
}

// decodeFiles sets r.files, and returns them as a file system, or nil after an error.
func (l *loader) decodeFiles(r *run, body *model.Block) *simulator.FileSystem {
	r.files = map[string]string{}
	for _, entry := range body.Map("files") {
		r.files[entry.Key] = entry.String()
	}
	files, err := simulator.NewFileSystem(r.project.Target.NameNode, r.files)
	if err != nil {
		l.ReportError(body.RangeOf("files"), diag.InvalidPath, err)
		return nil
	}
	return files
}

// scheduleRun materializes the coordinator's run at the time in `at`.
func (l *loader) scheduleRun(
	r *run, body *model.Block, params map[string]string, files *simulator.FileSystem, areParamsValid bool,
) {
	source := body.RangeOf("at")
	schedule, err := r.instance.Times()
	switch {
	case err != nil:
		l.ReportError(r.block.Expr("use").Range(), diag.CannotSimulate, err)
		return
	case body.IsInvalid("at") || body.HasMisspelling("at"):
		return
	case !body.Has("at"):
		first, _ := schedule.Next(schedule.Start)
		l.Errorf(source, diag.MissingSetting, `A run of %s needs "at", one of its nominal times. The first is: at = %q`,
			r.address, schedule.Zone.FormatLocal(first))
		return
	}
	r.now, err = schedule.Zone.Parse(body.String("at"))
	if err != nil {
		l.ReportError(source, diag.InvalidTime, err)
		return
	}
	if !areParamsValid || files == nil {
		return
	}
	r.scheduled, err = r.project.cluster.Materialize(r.instance, params, r.now, files)
	if wrongTime, isWrongTime := errors.AsType[*simulator.NominalTimeError](err); isWrongTime {
		l.Errorf(source, diag.InvalidTime, "%s has no run at %s.%s", r.address, body.String("at"),
			suggestTimes(wrongTime, schedule.Zone))
	} else if err != nil {
		l.ReportError(source, diag.CannotSimulate, err)
	} else {
		r.properties = r.scheduled.Properties
	}
}

func suggestTimes(err *simulator.NominalTimeError, zone calendar.Zone) string {
	previous, next := zone.FormatLocal(err.Previous), zone.FormatLocal(err.Next)
	switch {
	case err.Previous.IsZero() && err.Next.IsZero():
		return " It has no runs."
	case err.Previous.IsZero():
		return ` Did you mean "` + next + `", its first run?`
	case err.Next.IsZero():
		return ` Did you mean "` + previous + `", its last run?`
	}
	return ` Did you mean "` + previous + `" or "` + next + `"?`
}
