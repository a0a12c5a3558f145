package view

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/howdah-hcl/howdah/compiler/render"
	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/printable"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/timetable"
)

// Rendering is one run of an application on a target.
type Rendering struct {
	Target   *release.Target
	Workflow *render.Workflow
	// Coordinator, Run and Zone are set only for a coordinator's run.
	Coordinator string
	Run         *timetable.Run
	Zone        calendar.Zone
}

// reachNames are the values of "runs" in JSON.
var reachNames = map[simulator.Reach]string{
	simulator.Always: "always", simulator.Maybe: "depends", simulator.OnFailure: "on_failure", simulator.Never: "skipped",
}

type jsonRenderedWorkflow struct {
	Address release.Address    `json:"address,omitempty"`
	AppPath string             `json:"app_path,omitempty"`
	Params  map[string]string  `json:"params"`
	Steps   []jsonRenderedStep `json:"steps"`
}

type jsonRenderedStep struct {
	Address    string                  `json:"address"`
	Type       string                  `json:"type"`
	Location   release.SourceLocation  `json:"location,omitzero"`
	Runs       string                  `json:"runs"`
	DependsOn  []string                `json:"depends_on,omitempty"`
	Error      string                  `json:"error,omitempty"`
	Attributes ctyjson.SimpleJSONValue `json:"attributes"`
	Operations []jsonFileOperation     `json:"operations,omitempty"`
	Workflow   *jsonRenderedWorkflow   `json:"workflow,omitempty"`
}

type jsonFileOperation struct {
	Type       string                  `json:"type"`
	Attributes ctyjson.SimpleJSONValue `json:"attributes"`
}

func convertRenderedWorkflow(workflow *render.Workflow) *jsonRenderedWorkflow {
	if workflow == nil {
		return nil
	}
	converted := &jsonRenderedWorkflow{
		workflow.Address, workflow.AppPath, workflow.Params, make([]jsonRenderedStep, len(workflow.Steps)),
	}
	for i, step := range workflow.Steps {
		converted.Steps[i] = jsonRenderedStep{
			Address: step.Address, Type: step.Type, Location: step.Location, Runs: reachNames[step.Reach],
			DependsOn: step.Causes, Error: step.Error, Attributes: ctyjson.SimpleJSONValue{Value: step.Settings},
			Workflow: convertRenderedWorkflow(step.Child),
		}
		for _, operation := range step.Operations {
			converted.Steps[i].Operations = append(converted.Steps[i].Operations,
				jsonFileOperation{operation.Type, ctyjson.SimpleJSONValue{Value: operation.Settings}})
		}
	}
	return converted
}

// PrintRendering prints a run with its steps. The text omits the attributes that are unset or repeat another.
func PrintRendering(out Output, rendering Rendering) error {
	if out.Format == JSON {
		return printJSON(out, struct {
			Coordinator string                `json:"coordinator,omitempty"`
			Run         *timetable.Run        `json:"run,omitempty"`
			Workflow    *jsonRenderedWorkflow `json:"workflow"`
		}{rendering.Coordinator, rendering.Run, convertRenderedWorkflow(rendering.Workflow)})
	}
	w := bufio.NewWriter(out.Stdout)
	if rendering.Run != nil {
		fmt.Fprintf(w, "%s at ", out.Stdout.Bold(printable.OneLine(rendering.Coordinator)))
		writeRun(w, *rendering.Run, rendering.Zone)
		fmt.Fprintln(w)
	}
	renderingWriter{w, out, rendering.Target}.writeWorkflow("", rendering.Workflow)
	return w.Flush()
}

type renderingWriter struct {
	io.Writer
	out    Output
	target *release.Target
}

const renderingIndent = "    "

func (w renderingWriter) writeWorkflow(indent string, workflow *render.Workflow) {
	title := printable.OneLine(string(workflow.Address))
	if title == "" {
		title = printable.OneLine(workflow.AppPath) + " (outside the project)"
	}
	fmt.Fprintln(w, indent+w.out.Stdout.Bold(title))
	for _, name := range slices.Sorted(maps.Keys(workflow.Params)) {
		fmt.Fprintf(w, "%sparam  %s = %s\n", indent+renderingIndent, printable.OneLine(name),
			printable.MarkLineBreaks(workflow.Params[name]))
	}
	for _, step := range workflow.Steps {
		fmt.Fprintf(w, "\n%s%s (%s): %s\n", indent, w.out.Stdout.Bold(printable.OneLine(step.Address)), step.Type,
			w.formatReach(step))
		inner := indent + renderingIndent
		if step.Error != "" {
			fmt.Fprintln(w, inner+w.out.Stdout.Red("Error:"), printable.MarkLineBreaks(step.Error))
		}
		if text := formatStepSettings(step, w.target); text != "" {
			fmt.Fprintln(w, indentText(inner, text))
		}
		if step.Child != nil {
			w.writeWorkflow(inner, step.Child)
		}
	}
}

func (w renderingWriter) formatReach(step render.Step) string {
	switch step.Reach {
	case simulator.Always:
		return w.out.Stdout.Green("always runs")
	case simulator.Maybe:
		return w.out.Stdout.Yellow("depends on " + printable.MarkLineBreaks(strings.Join(step.Causes, ", ")))
	case simulator.OnFailure:
		return w.out.Stdout.Yellow("runs on failure")
	default:
		return w.out.Stdout.Dim("skipped")
	}
}

// formatStepSettings returns the settings of step as HCL.
func formatStepSettings(step render.Step, target *release.Target) string {
	settings := step.Settings.AsValueMap()
	omitIfEqual := func(values map[string]cty.Value, name string, redundant cty.Value) {
		if value, found := values[name]; found && value.RawEquals(redundant) {
			delete(values, name)
		}
	}
	omitIfEqual(settings, "name_node", cty.StringVal(target.NameNode))
	omitIfEqual(settings, "resource_manager", cty.StringVal(target.ResourceManager))
	if launcher, found := settings["launcher"]; found {
		values := launcher.AsValueMap()
		omitIfEqual(values, "queue", settings["queue"])
		settings["launcher"] = cty.ObjectVal(values)
	}
	if script, found := settings["script"]; found && !script.IsNull() || step.Type == "sqoop" {
		delete(settings, "command")
	}
	if step.Child != nil && step.Child.Address != "" {
		delete(settings, "app_path")
		delete(settings, "params")
	}
	for _, operation := range step.Operations {
		delete(settings, operation.Type)
	}
	file := hclwrite.NewEmptyFile()
	appendSettings(file.Body(), settings)
	for _, operation := range step.Operations {
		values := operation.Settings.AsValueMap()
		omitIfEqual(values, "skip_trash", cty.True)
		appendSettings(file.Body().AppendNewBlock(operation.Type, nil).Body(), values)
	}
	return string(file.Bytes())
}

// significantIfFalse are the settings that false does not leave at their default.
var significantIfFalse = []string{"condition", "skip_trash"}

// appendSettings appends the settings that are set: first the attributes, then the objects as blocks.
func appendSettings(body *hclwrite.Body, settings map[string]cty.Value) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(settings)), func(name string) bool {
		return isUnset(settings[name]) && !slices.Contains(significantIfFalse, name)
	})
	for _, name := range names {
		if !settings[name].Type().IsObjectType() {
			body.SetAttributeValue(name, settings[name])
		}
	}
	for _, name := range names {
		if settings[name].Type().IsObjectType() {
			appendSettings(body.AppendNewBlock(name, nil).Body(), settings[name].AsValueMap())
		}
	}
}

func isUnset(value cty.Value) bool {
	switch {
	case value.IsNull():
		return true
	case value.Type().IsObjectType():
		return !slices.ContainsFunc(value.AsValueSlice(), func(attribute cty.Value) bool { return !isUnset(attribute) })
	case value.Type().IsCollectionType():
		return value.LengthInt() == 0
	default:
		return value.RawEquals(cty.False)
	}
}
