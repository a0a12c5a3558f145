package analysis

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/timetable"
)

// coordinator is the state of the analysis of a coordinator.
type coordinator struct {
	*model.Coordinator
	app     *application
	decoder scheduleDecoder
	// ownDatasets are those declared inside the coordinator.
	ownDatasets map[*config.Dataset]*model.Dataset
}

// evaluateNominalTime implements the function nominal_time.
func evaluateNominalTime(args []cty.Value) (cty.Value, error) {
	if len(args) == 0 {
		return eval.RunTime(el.Fn("coord:nominalTime")), nil
	}
	format, err := eval.ToExpr(args[0])
	if err != nil || len(args) > 1 || args[0].IsNull() {
		return cty.NilVal, errors.New(`nominal_time takes one format, such as "yyyy-MM-dd"`)
	}
	localTime := &el.Ref{ValueType: schema.ELString, Referent: model.LocalNominalTime{}}
	return eval.RunTime(el.Fn("coord:formatTime", localTime, format)), nil
}

func (a *application) analyzeCoordinator(block decode.UnevaluatedBlock) {
	c := &coordinator{Coordinator: &model.Coordinator{}, app: a, ownDatasets: map[*config.Dataset]*model.Dataset{}}
	var stack config.EvaluationStack
	inputs := stack.NewTable(a.Collector, "input", "input", nil)
	outputs := stack.NewTable(a.Collector, "output", "output", nil)
	datasets := stack.NewTable(a.Collector, "dataset", "dataset", a.declaration.Module.Table("dataset"))
	scope := block.Scope.WithFunction("nominal_time", evaluateNominalTime).With("instance", config.InstanceFields).
		With("input", inputs.Value()).With("output", outputs.Value()).With("dataset", datasets.Value())
	local := a.enterOwnScope(block.WithScope(scope))

	for _, nested := range local.block.Nested("dataset") {
		datasets.Declare(nested.Name(), nested.Range, func() cty.Value { return c.declareDatasets(nested) })
	}
	inputBlocks, outputBlocks := local.block.Nested("input"), local.block.Nested("output")
	declareEvents(inputs, inputBlocks, model.DataInFunction)
	declareEvents(outputs, outputBlocks, model.DataOutFunction)
	datasets.EvaluateAll()

	a.analyzeHeader(local)
	a.model.Coordinator = c.Coordinator
	c.decoder = newScheduleDecoder(a.Collector, a.target, a.body.Block)
	c.analyzeEvents(inputBlocks, outputBlocks)
	c.readSchedule()
	c.checkControls()
	c.analyzeCall()
	a.model.Secrets = c.Workflow.Secrets
	a.model.HasExternalReaders = a.body.Has("include") || !a.body.Has("workflow")
	a.evaluateRemaining()
}

func declareEvents(table *config.SymbolTable, blocks []decode.UnevaluatedBlock, function string) {
	for _, block := range blocks {
		table.Declare(block.Name(), block.Range, func() cty.Value {
			return eval.RunTime(el.Fn(function, el.Text(block.Name())))
		})
	}
}

// declareDatasets evaluates a dataset block inside the coordinator. The document declares it even if nothing uses it.
func (c *coordinator) declareDatasets(block decode.UnevaluatedBlock) cty.Value {
	instances, ok := block.Instances()
	if !ok {
		return cty.DynamicVal
	}
	return config.MapInstances(instances, func(instance decode.Instance) cty.Value {
		declaration := c.app.declaration.Module.NewDataset(instance)
		c.ownDatasets[declaration] = analyzeDataset(c.app.Collector, c.app.target, declaration)
		c.addDataset(c.ownDatasets[declaration])
		return eval.ObjectVal(declaration)
	})
}

// addDataset adds a dataset to the document if it is not there yet, and returns its name in it.
func (c *coordinator) addDataset(dataset *model.Dataset) string {
	for _, named := range c.Datasets {
		if named.Dataset == dataset {
			return named.Name
		}
	}
	name := dataset.Name
	for suffix := 2; c.hasDatasetNamed(name); suffix++ {
		name = dataset.Name + "-" + strconv.Itoa(suffix)
	}
	c.Datasets = append(c.Datasets, model.NamedDataset{Name: name, Dataset: dataset})
	return name
}

func (c *coordinator) hasDatasetNamed(name string) bool {
	return slices.ContainsFunc(c.Datasets, func(named model.NamedDataset) bool { return named.Name == name })
}

func (c *coordinator) readSchedule() {
	d, body := c.decoder, c.app.body
	var start, end time.Time
	c.Start, start = d.readTime("start")
	c.End, end = d.readTime("end")
	if !body.Has("end") {
		c.End = model.NewText(d.serverZone.Format(calendar.DefaultEndTime), body.Range)
	}
	if !end.IsZero() && !end.After(start) {
		d.Errorf(c.End.Range, diag.InvalidValue, "end must be later than start, which is %s.",
			d.serverZone.Format(start))
	}
	body.RequireExactlyOne(d.Collector, "every", "cron")
	c.Frequency, _ = d.readInterval()
	if body.Has("cron") {
		c.Frequency = d.readCron(start)
	}
	c.Timezone, c.UsesServerZone = d.timezone, d.usesServerZone()
}

// checkControls rejects the values that Oozie would silently replace.
func (c *coordinator) checkControls() {
	app := c.app
	checkRange := func(name, serverSetting string, minimum, maximum int) {
		if number := app.body.Int(name, minimum); number < minimum || number > maximum {
			app.Errorf(app.body.RangeOf(name), diag.CappedSetting,
				"Oozie would silently use %d for this: %s goes from %d to that. If the site allows more, declare "+
					"that in the target: server { %s = ... }.", maximum, name, minimum, serverSetting)
		}
	}
	checkRange("timeout", "max_timeout_minutes", 0, app.target.Server.MaxTimeoutMinutes)
	checkRange("throttle", "max_throttle", 1, app.target.Server.MaxThrottle)
	if app.body.Int("concurrency", 1) == 0 {
		app.Errorf(app.body.RangeOf("concurrency"), diag.InvalidValue,
			"With a concurrency of 0, no run would ever start. For no limit write -1; to start none, set paused.")
	}
	app.body.OneOf(app.Collector, "execution", "FIFO", "LIFO", "LAST_ONLY", "NONE")
}

// analyzeCall analyzes the call of the workflow that each run starts.
func (c *coordinator) analyzeCall() {
	c.Workflow = c.app.newCall(c.app.body, "workflow", release.KindWorkflow, release.KindDesign)
	c.Workflow.Properties = slices.Clone(c.app.body.Map("params"))
	for i, entry := range c.Workflow.Properties {
		c.Workflow.Properties[i].Value = c.resolveRunValue(entry.Value)
	}
	c.app.bindScheduledCall(&c.Workflow, c.app.body.Block)
}

// resolveRunValue checks a value that Oozie evaluates for each run, and resolves the inputs and outputs in it.
func (c *coordinator) resolveRunValue(value model.Value) model.Value {
	return value.With(el.Replace(value.Expr, func(node el.Expr) el.Expr {
		call, isCall := node.(*el.Call)
		if !isCall {
			c.checkNoArithmetic(node, value.Range)
			return node
		}
		c.checkDateCall(call, value.Range)
		for _, prefix := range []string{"coord:data", "coord:database", "coord:table"} {
			if strings.HasPrefix(call.Name, prefix+"In") {
				return c.resolveEventCall(call, "input", c.Inputs, model.DataInFunction, value.Range)
			}
			if strings.HasPrefix(call.Name, prefix+"Out") {
				return c.resolveEventCall(call, "output", c.Outputs, model.DataOutFunction, value.Range)
			}
		}
		return node
	}))
}

// resolveEventCall checks a call that names one of events. The HCatalog functions take input.x in place of its name.
func (c *coordinator) resolveEventCall(
	call *el.Call, kind string, events []*model.Event, uriFunction string, source hcl.Range,
) el.Expr {
	name, known := el.StaticText(call.Args[0])
	if inner := model.EventName(call.Args[0], uriFunction); inner != "" {
		name, known = inner, true
	}
	switch event := model.FindEvent(events, name); {
	case !known:
		return call
	case event == nil:
		c.app.Errorf(source, diag.UnknownName, "This coordinator has no %s named %q.", kind, name)
	case call.Name != uriFunction && event.Dataset != nil && isOnFileSystem(event.Dataset):
		c.app.Errorf(source, diag.WrongType, "%s takes an %s whose dataset has an hcat:// URI.", el.HCLName(call.Name),
			kind)
	case event.Dataset != nil:
		c.checkHCatalogPattern(call.Name, event.Dataset, source)
	}
	return el.Fn(call.Name, append([]el.Expr{el.Text(name)}, call.Args[1:]...)...)
}

// isOnFileSystem reports whether a dataset is known not to be an HCatalog table.
func isOnFileSystem(dataset *model.Dataset) bool {
	uri := dataset.Block.Value("uri")
	return uri.IsSet() && uri.Prefix() != "" && uri.Scheme() != "hcat"
}

// checkNoArithmetic rejects arithmetic on a run's values, because Oozie checks a submission with text in their place.
func (c *coordinator) checkNoArithmetic(node el.Expr, source hcl.Range) {
	if _, isConditional := node.(*el.Cond); isConditional || !node.Type().Numeric() {
		return
	}
	if model.AnyNode(node, func(inner el.Expr) bool {
		call, isCall := inner.(*el.Call)
		return isCall && !strings.HasSuffix(call.Name, ":conf") && call.Name != "coord:user"
	}) {
		c.app.Errorf(source, diag.InvalidRunTimeExpression,
			"Oozie cannot use a run's time or paths as numbers in a coordinator (E1004). Pass the text on and "+
				"compute in the workflow, or shift a time with coord::dateOffset.")
	}
}

// checkDateCall checks the formats, units and zones that Oozie parses only when a run starts.
func (c *coordinator) checkDateCall(call *el.Call, source hcl.Range) {
	if len(call.Args) < 2 {
		return
	}
	last, known := el.StaticText(call.Args[len(call.Args)-1])
	var err error
	switch {
	case !known:
	case call.Name == "coord:formatTime" && !model.IsStrftimeFormat(last):
		var fields []string
		fields, err = timetable.PatternFields(last)
		_, isLocal := call.Args[0].(*el.Ref)
		if isLocal && !c.decoder.usesServerZone() && slices.ContainsFunc(fields, isZoneField) {
			err = errors.New("for z, Z or X, Oozie would write local time with the server's zone. Omit the zone, or " +
				"use coord::formatTime(coord::nominalTime(), ...), which is in the server's zone throughout")
		}
	case call.Name == "coord:dateTzOffset":
		_, err = calendar.LoadZone(last)
	case call.Name == "coord:dateOffset" || call.Name == "coord:offset":
		units := []string{"MINUTE", "HOUR", "DAY", "MONTH", "YEAR"}
		if c.app.analyzer.project.Version >= schema.Oozie51 {
			units = append(units, "WEEK")
		}
		model.NewText(last, source).RequireOneOf(c.app.Collector, "unit", units...)
	}
	if err != nil {
		c.app.ReportError(source, diag.InvalidValue, err)
	}
}

func isZoneField(field string) bool { return strings.ContainsAny(field[:1], "zZX") }
