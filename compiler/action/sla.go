package action

import (
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// SLANamespace is bound to the prefix sla on each <sla:info>, so that the element is self-contained.
const SLANamespace = "uri:oozie:sla:0.2"

// BuildSLA returns the <sla:info> of an sla block, or nil for none. The context is a workflow's or a coordinator's.
func BuildSLA(application BuildContext, block *model.Block, context schema.ELContext) *xmltree.Element {
	if block == nil {
		return nil
	}
	diagnostics := application.Diagnostics()
	if block.Has("xml") {
		return ParseFragment(diagnostics, block, "xml")
	}
	if !block.Has("should_end") && !block.HasMisspelling("should_end") {
		diagnostics.Errorf(block.Range, diag.MissingSetting,
			"sla needs \"should_end\". Add it: how soon after the nominal time the work should end.")
	}
	for _, name := range []string{"should_start", "should_end", "max_duration"} {
		block.IntAtLeast(diagnostics, name, 0, 0)
	}
	if end := block.Int("should_end", -1); end >= 0 && block.Int("should_start", 0) > end {
		diagnostics.Errorf(block.RangeOf("should_start"), diag.InvalidValue,
			"should_start is later than should_end; both count from the nominal time.")
	}
	for _, event := range block.List("alert_on") {
		event.RequireOneOf(diagnostics, "alert_on", "start_miss", "end_miss", "duration_miss")
		for miss, deadline := range map[string]string{"start_miss": "should_start", "duration_miss": "max_duration"} {
			if event.String() == miss && !block.Has(deadline) {
				diagnostics.Errorf(event.Range, diag.IgnoredSetting,
					"Without %s there is never a %s. Add it, or remove the alert.", deadline, miss)
			}
		}
	}
	buildLeaf := func(name string, value model.Value) *xmltree.Element {
		return xmltree.Optional("sla:"+name, application.Print(value, context, el.ElementText))
	}
	return xmltree.New("sla:info",
		buildLeaf("nominal-time", readNominalTime(application, block, context)),
		buildLeaf("should-start", block.Value("should_start")),
		buildLeaf("should-end", block.Value("should_end")),
		buildLeaf("max-duration", block.Value("max_duration")),
		buildLeaf("alert-events", model.Join(block.List("alert_on"), ",")),
		buildLeaf("alert-contact", model.Join(block.List("contacts"), ",")),
		buildLeaf("notification-msg", block.Value("message").Trimmed()),
		buildLeaf("upstream-apps", model.Join(block.List("upstream_apps"), ",")),
	).WithAttr("xmlns:sla", SLANamespace)
}

func readNominalTime(application BuildContext, block *model.Block, context schema.ELContext) model.Value {
	value := block.Value("nominal_time")
	text, known := value.Static()
	switch {
	case known:
		zone := model.ServerZone(application.Target())
		nominalTime, err := zone.Parse(text)
		if err != nil {
			application.Diagnostics().Errorf(value.Range, diag.InvalidTime, "%s", diag.FormatSentence(err))
		}
		return value.With(el.Text(zone.Format(nominalTime)))
	case block.Has("nominal_time"):
	case context == schema.InCoordinatorSLA:
		return model.Value{Expr: el.Fn("coord:nominalTime"), Range: block.Range}
	default:
		application.Diagnostics().Errorf(block.Range, diag.MissingSetting,
			"sla needs \"nominal_time\", the time that its deadlines count from. "+
				"It is usually a param that a coordinator sets to coord::nominalTime().")
	}
	return value
}
