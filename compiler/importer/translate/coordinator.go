package translate

import (
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/calendar"

	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

func (t *translator) translateCoordinator(app *item) {
	root := t.Root
	inputs := discovery.FindAll(root, "input-events", "data-in")
	outputs := discovery.FindAll(root, "output-events", "data-out")
	for _, e := range inputs {
		t.events["input."+e.Attr("name")] = true
	}
	for _, e := range outputs {
		t.events["output."+e.Attr("name")] = true
	}
	workflow := discovery.FindFirst(root, "action", "workflow")
	app.add(t.translateCallee("workflow", workflow)...).addSection(t.translateFrequency(root),
		t.translateValue("start", XMLLocation{root, "start"}), t.translateValue("end", XMLLocation{root, "end"}),
		t.translateTimezone(root))
	var controls []*item
	for _, name := range []string{"timeout", "concurrency", "execution", "throttle"} {
		controls = append(controls, t.translateNumber(name, XMLLocation{Element: root.Child("controls").Child(name)}))
	}
	app.addSection(controls...).addSection(t.translateChildren("include", root.Child("datasets"), "include"))
	declared := map[string]*xmltree.Element{}
	for _, e := range discovery.FindAll(root, "datasets", "dataset") {
		declared[e.Attr("name")] = e
	}
	for _, e := range discovery.FindAll(root, "datasets", "dataset") {
		if declared[e.Attr("name")] == e {
			app.addSection(t.translateDataset(e))
		} else {
			t.addNote(e, "the dataset %s is overridden by a later declaration", e.Attr("name"))
		}
	}
	for _, e := range inputs {
		app.addSection(t.translateEvent("input", e, declared))
	}
	app.addSection(t.embedOtherChildren("more_datasets", "datasets", "include", "dataset"),
		t.embedOtherChildren("more_inputs", "input-events", "data-in"))
	if logic := root.Child("input-logic"); logic != nil && t.hasExplicitTransitions {
		app.addSection(t.embedXML("input_logic", logic))
	} else if logic != nil {
		for _, e := range logic.Children {
			t.addInputLogic(app, e)
		}
	}
	for _, e := range outputs {
		app.addSection(t.translateEvent("output", e, declared))
	}
	params := t.translateProperties("params", listProperties(workflow, "configuration"))
	app.addSection(t.attachComments(params, workflow)).addSection(t.translateSLA(root.Child("action")))
}

// embedOtherChildren returns a setting with the XML of the children of parent whose names are not in typed, or nil.
func (t *translator) embedOtherChildren(name, parent string, typed ...string) *item {
	rest := xmltree.New(parent, t.Root.Child(parent).ChildrenExcept(typed...)...)
	if len(rest.Children) == 0 {
		return nil
	}
	return t.embedXML(name, rest)
}

var logicSettings = map[string]string{"or": "any_of", "and": "all_of", "combine": "combine"}

// addInputLogic adds the composite inputs for e and its descendants to app, and returns the name of e's input.
func (t *translator) addInputLogic(app *item, e *xmltree.Element) string {
	if logicSettings[e.Name] == "" {
		return e.Attr("dataset")
	}
	var parts []*item
	for _, part := range e.Children {
		parts = append(parts, newSetting("", "input."+t.addInputLogic(app, part)))
	}
	name := e.Attr("name")
	for number := 1; name == "" || e.Attr("name") == "" && t.events["input."+name]; number++ {
		name = logicSettings[e.Name] + "_" + strconv.Itoa(number)
	}
	t.events["input."+name] = true
	input := newBlock("input", name).add(newList(logicSettings[e.Name], parts...),
		t.translateNumber("min", XMLLocation{e, "min"}), t.translateNumber("wait", XMLLocation{e, "wait"}))
	app.addSection(t.attachComments(input, e))
	return name
}

func (t *translator) translateTimezone(e *xmltree.Element) *item {
	if e.Attr("timezone") == "UTC" {
		return nil
	}
	return t.translateValue("timezone", XMLLocation{e, "timezone"})
}

var intervalUnits = map[string]string{"coord:minutes": "m", "coord:hours": "h", "coord:days": "d", "coord:months": "mo"}

func (t *translator) translateFrequency(e *xmltree.Element) *item {
	location := XMLLocation{e, "frequency"}
	call, isCall := el.ParseLenient(location.text()).(*el.Call)
	isInterval := isCall && strings.HasPrefix(call.Name, "coord:")
	if text := location.text(); e == t.Root && len(strings.Fields(text)) == 5 && !isInterval {
		return t.translateWith("cron", location, func(tree el.Expr) string {
			// Without literal(), the compiler requires named weekdays and the server's time zone.
			if _, known := el.StaticText(tree); known && (strings.ContainsAny(strings.Fields(text)[4], "0123456789") ||
				e.Attr("timezone") != "UTC" || t.tree.ServerZone != "") {
				return "literal(" + quoteString(text) + ")"
			}
			return t.formatValue(tree, false)
		})
	}
	return t.translateWith("every", location, func(tree el.Expr) string {
		if text, known := el.StaticText(tree); known && isInteger(text) {
			return text
		}
		if call, ok := tree.(*el.Call); ok && len(call.Args) == 1 && intervalUnits[call.Name] != "" {
			count, _ := el.StaticText(call.Args[0])
			interval := count + intervalUnits[call.Name]
			if frequency, err := calendar.ParseInterval(interval); err == nil &&
				el.Equal(el.ParseLenient(frequency.Attribute()), tree) {
				return quoteString(interval)
			}
		}
		return t.formatValue(tree, false)
	})
}

// translateUnpaddedFields splits static text of a URI template at each ${MONTH + 0} and the like, which is what
// Oozie's first evaluation makes of ${"$"}{MONTH + 0}.
func translateUnpaddedFields(text string) (parts []el.Expr) {
	for chunk := range strings.SplitAfterSeq(text, "}") {
		start := max(0, strings.LastIndex(chunk, "${"))
		// Another spelling remains text, because the compiler would not reproduce it.
		sum, isBinary := el.ParseLenient(chunk[start:]).(*el.Binary)
		if isBinary && sum.Op == el.Add && sum.Y == el.Expr(el.Number("0")) && el.Display(sum) == chunk[start:] {
			if field := el.FormatSource(sum.X); schema.ELConstants[field].Contexts == schema.InURITemplate {
				parts = append(parts, el.Text(chunk[:start]), rawHCL("instance."+strings.ToLower(field)+"_number"))
				continue
			}
		}
		parts = append(parts, el.Text(chunk))
	}
	return parts
}

func (t *translator) translateDataset(e *xmltree.Element) *item {
	uri := t.translateWith("uri", XMLLocation{Element: e.Child("uri-template")}, func(tree el.Expr) string {
		var parts []el.Expr
		for _, part := range el.Parts(tree) {
			if text, known := el.StaticText(part); known {
				parts = append(parts, translateUnpaddedFields(text)...)
			} else {
				parts = append(parts, part)
			}
		}
		return t.formatValue(el.Concat(parts...), false)
	})
	flag := t.translateChild("done_flag", e, "done-flag")
	dataset := newBlock("dataset", e.Attr("name")).add(uri, t.translateFrequency(e),
		t.translateValue("first_instance", XMLLocation{e, "initial-instance"}), t.translateTimezone(e), flag)
	return t.attachComments(dataset, e)
}

func (t *translator) translateEvent(kind string, e *xmltree.Element, declared map[string]*xmltree.Element) *item {
	event := newBlock(kind, e.Attr("name"))
	if name := e.Attr("dataset"); declared[name] != nil {
		event.add(newSetting("dataset", "dataset."+name))
	} else {
		event.add(t.translateValue("dataset", XMLLocation{e, "dataset"}))
	}
	if len(discovery.FindAll(e, "instance")) > 1 {
		event.add(t.translateChildren("at", e, "instance"))
	} else {
		event.add(t.translateChild("at", e, "instance"))
	}
	event.add(t.translateChild("from", e, "start-instance"), t.translateChild("to", e, "end-instance"))
	if e.Attr("nocleanup") == "true" {
		event.add(newSetting("keep_on_rerun", "true"))
	}
	return t.attachComments(event, e)
}
