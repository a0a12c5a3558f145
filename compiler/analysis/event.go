package analysis

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/timetable"
)

// analyzeEvents evaluates the coordinator's input and output blocks.
func (c *coordinator) analyzeEvents(inputBlocks, outputBlocks []decode.UnevaluatedBlock) {
	var bodies []*decode.Body
	for i, block := range slices.Concat(inputBlocks, outputBlocks) {
		bodies = append(bodies, block.Evaluate())
		event := &model.Event{Block: bodies[i].Block, DataName: block.Name()}
		if i < len(inputBlocks) {
			c.Inputs = append(c.Inputs, event)
		} else {
			c.Outputs = append(c.Outputs, event)
		}
	}
	for i, input := range c.Inputs {
		c.analyzeInput(input, bodies[i])
	}
	for i, output := range c.Outputs {
		c.resolveDataset(output, bodies[len(c.Inputs)+i])
		output.Instances = []model.Value{c.readInstance(output, output.Value("at"), false)}
	}
}

func (c *coordinator) analyzeInput(input *model.Event, body *decode.Body) {
	diagnostics := c.app.Collector
	kinds := []string{string(model.AnyOf), string(model.AllOf), string(model.Combine), "dataset"}
	kinds = slices.DeleteFunc(kinds, func(name string) bool { return !input.Has(name) })
	if len(kinds) > 1 {
		input.RequireExactlyOne(diagnostics, kinds[0], kinds[1])
	}
	input.IntAtLeast(diagnostics, "min", 0, 0)
	input.IntAtLeast(diagnostics, "wait", 0, 0)
	if len(kinds) > 0 && kinds[0] != "dataset" {
		c.readOperands(input, kinds[0])
		return
	}
	if input.Has("min") || input.Has("wait") {
		// Under the name of a <data-in>, Oozie returns all instances, also those that are missing.
		input.DataName += "-all"
		for model.FindEvent(c.Inputs, input.DataName) != nil || model.FindEvent(c.Outputs, input.DataName) != nil {
			input.DataName += "_"
		}
	}
	c.resolveDataset(input, body)
	if input.Has("from") || input.Has("to") {
		c.readRange(input)
		return
	}
	instances := input.List("at")
	if len(instances) == 0 {
		instances = []model.Value{{}}
		if input.HasValid("at") {
			diagnostics.Errorf(input.RangeOf("at"), diag.EmptyValue, "An input needs at least one instance.")
		}
	}
	for _, instance := range instances {
		input.Instances = append(input.Instances, c.readInstance(input, instance, false))
	}
}

// readOperands reads an input that the named setting composes of other inputs.
func (c *coordinator) readOperands(input *model.Event, logic string) {
	input.Logic = model.InputLogic(logic)
	for _, name := range []string{"at", "from", "to"} {
		if input.Has(name) {
			input.RequireExactlyOne(c.app.Collector, logic, name)
		}
	}
	for _, value := range input.List(logic) {
		if operand := model.FindEvent(c.Inputs, model.EventName(value.Expr, model.DataInFunction)); operand != nil {
			input.Operands = append(input.Operands, operand)
		} else {
			c.app.Errorf(value.Range, diag.WrongType, "%s takes other inputs, written as input.NAME without quotes.",
				logic)
		}
	}
	minimum := 1
	if input.Logic == model.Combine {
		minimum = 2
	}
	if len(input.List(logic)) < minimum && !input.IsInvalid(logic) {
		c.app.Errorf(input.RangeOf(logic), diag.InvalidValue, "%s needs at least %d of the other inputs.", logic,
			minimum)
	}
}

func (c *coordinator) readRange(input *model.Event) {
	from, to := input.Value("from"), input.Value("to")
	switch {
	case input.Has("at"):
		c.app.Errorf(input.RangeOf("at"), diag.ConflictingSettings,
			`An input takes "at", or "from" and "to". Remove one.`)
	case !input.Has("from") || !input.Has("to"):
		c.app.Errorf(input.Range, diag.MissingSetting,
			`A range needs both "from" and "to", such as to = coord::current(0).`)
	case from.IsSet() && to.IsSet() && isFunctionKnown(from) && isFunctionKnown(to):
		first, _ := from.Expr.(*el.Call)
		last, _ := to.Expr.(*el.Call)
		if err := timetable.CheckRange(first, last); err != nil {
			c.app.Errorf(hcl.RangeOver(from.Range, to.Range), diag.InvalidRange,
				"%s Oozie would fail the whole job for this (E1010).", diag.FormatSentence(err))
		}
	}
	input.From, input.To = c.readInstance(input, from, true), c.readInstance(input, to, false)
}

// isFunctionKnown reports whether it is known at compile time which function, if any, an instance calls.
func isFunctionKnown(instance model.Value) bool {
	_, isCall := instance.Expr.(*el.Call)
	_, known := instance.Static()
	return isCall || known
}

// resolveDataset sets the dataset of event, whose evaluated block is body.
func (c *coordinator) resolveDataset(event *model.Event, body *decode.Body) {
	app := c.app
	checkDataName(app.Collector, event.Name(), event.Range)
	value, source := body.Untyped("dataset"), event.RangeOf("dataset")
	if declaration, found := eval.AsObject[*config.Dataset](value); found {
		event.Dataset = cmp.Or(c.ownDatasets[declaration], app.analyzer.Dataset(declaration))
		event.DatasetName = model.NewText(c.addDataset(event.Dataset), source)
		return
	}
	if !value.IsKnown() {
		return
	}
	switch name, err := eval.ToExpr(value); {
	case !event.Has("dataset"):
		if !event.HasMisspelling("dataset", "any_of", "all_of", "combine") {
			app.Errorf(event.Range, diag.MissingSetting, `%s needs "dataset". Add it, as in dataset = dataset.NAME.`,
				event.Schema.Type)
		}
	case err != nil:
		app.Errorf(source, diag.WrongType,
			`A reference such as dataset.NAME is required, and this is %s. If the block has for_each, select an `+
				`instance with ["key"].`, eval.Describe(value))
	default:
		event.DatasetName = model.Value{Expr: name, Range: source}
		if text, known := el.StaticText(name); known && !app.body.Has("include") && !c.hasDatasetNamed(text) {
			app.Errorf(source, diag.UnknownDataset,
				"A string names a dataset of an include, and this coordinator has none. For a dataset block, write "+
					"dataset.%s, without quotes.", text)
		}
	}
}

// readInstance checks an instance of event, and returns it with each constant time in the server's form.
func (c *coordinator) readInstance(event *model.Event, instance model.Value, isRangeStart bool) model.Value {
	if !instance.IsSet() {
		return model.Value{Expr: el.Fn("coord:current", el.Number("0")), Range: event.Range}
	}
	serverZone := c.decoder.serverZone
	if text, known := instance.Static(); known {
		zone := serverZone
		if event.Dataset != nil {
			zone = event.Dataset.Zone
		}
		t, err := zone.Parse(text)
		if err != nil {
			c.app.Errorf(instance.Range, diag.InvalidInstance,
				"An instance is a call such as coord::current(-1), or a time, and %q is neither.", text)
		}
		return instance.With(el.Text(serverZone.Format(t)))
	}
	return instance.With(el.Replace(instance.Expr, func(node el.Expr) el.Expr {
		if call, isCall := node.(*el.Call); isCall && len(call.Args) > 0 {
			return c.checkInstanceCall(event, call, instance.Range, isRangeStart)
		}
		return node
	}))
}

// checkInstanceCall finds the arguments that Oozie rejects only when a run is due. It returns the call with a constant
// time in the server's form.
func (c *coordinator) checkInstanceCall(
	event *model.Event, call *el.Call, source hcl.Range, isRangeStart bool,
) el.Expr {
	first, known := el.StaticText(call.Args[0])
	number, _ := strconv.Atoi(first) // Any other argument counts as 0, which is valid.
	switch {
	case model.SearchesInstances(call) && event.Schema.Type == "output":
		c.app.Errorf(source, diag.InvalidInstance,
			"%s looks for instances that exist, so Oozie does not resolve it for an output. Use coord::current.",
			el.HCLName(call.Name))
	case strings.HasPrefix(call.Name, "coord:latest") && number > 0:
		c.app.Errorf(source, diag.InvalidInstance, "coord::latest counts back, so its number is 0 or less.")
	case strings.HasPrefix(call.Name, "coord:future") && number < 0:
		c.app.Errorf(source, diag.InvalidInstance, "coord::future counts forward, so its number is 0 or more.")
	case !isRangeStart && (call.Name == "coord:absolute" || strings.HasPrefix(call.Name, "coord:endOf")):
		c.app.Errorf(source, diag.InvalidInstance, `%s can only be the "from" of a range.`, el.HCLName(call.Name))
	case call.Name == "coord:absolute" && known && event.Dataset != nil:
		t, err := event.Dataset.Zone.Parse(first)
		if err != nil {
			c.app.ReportError(source, diag.InvalidInstance, err)
		}
		return el.Fn(call.Name, el.Text(c.decoder.serverZone.Format(t)))
	}
	c.checkDateCall(call, source)
	return call
}
