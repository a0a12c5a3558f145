package outline

import (
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

func (o *Outline) readCoordinator(c *definition.Coordinator) {
	application := o.Parts[0]
	application.addNonEmpty("frequency", c.Frequency)
	application.addNonEmpty("start", c.Start)
	application.addNonEmpty("end", c.End)
	application.addNonEmpty("timezone", c.Timezone)
	application.addNonEmpty("timeout", c.Controls.Timeout)
	application.addNonEmpty("concurrency", c.Controls.Concurrency)
	application.addNonEmpty("execution", c.Controls.Execution)
	application.addNonEmpty("throttle", c.Controls.Throttle)
	application.addNonEmpty("include", c.Includes...)
	for _, dataset := range c.Datasets {
		part := o.getOrAddPart(ID{Dataset, dataset.Name})
		part.addNonEmpty("frequency", dataset.Frequency)
		part.addNonEmpty("first_instance", dataset.InitialInstance)
		part.addNonEmpty("timezone", dataset.Timezone)
		part.addNonEmpty("uri", dataset.URITemplate)
		if dataset.DoneFlag != nil {
			part.setSetting(Key{Noun: "done_flag"}, *dataset.DoneFlag)
		}
	}
	o.readEvents(Input, c.Inputs)
	o.readEvents(Output, c.Outputs)
	application.readElements(slices.Concat(c.UntypedDatasets, c.UntypedInputs), "", "param")
	if c.InputLogic != nil {
		application.setSetting(Key{Noun: "input_logic"}, formatLogic(c.InputLogic.Children))
	}
	application.readCall(c.Workflow)
	application.readElement(c.SLA, "", "param")
}

func (o *Outline) readEvents(kind Kind, events []definition.DataEvent) {
	for _, event := range events {
		part := o.getOrAddPart(ID{kind, event.Name})
		part.addNonEmpty("dataset", event.Dataset)
		part.addNonEmpty("at", event.Instances...)
		part.addNonEmpty("from", event.StartInstance)
		part.addNonEmpty("to", event.EndInstance)
		if event.NoCleanup {
			part.setSetting(Key{Noun: "nocleanup"}, "true")
		}
	}
}

func (o *Outline) readBundle(b *definition.Bundle) {
	o.Parts[0].addNonEmpty("kick_off", b.KickOffTime)
	for _, member := range b.Members {
		part := o.getOrAddPart(ID{Member, member.Name})
		part.addNonEmpty("critical", member.Critical)
		part.addNonEmpty("enabled", member.Enabled)
		part.readCall(member.Call)
	}
}

func (p *Part) readCall(call definition.Call) {
	p.addNonEmpty("app_path", call.AppPath)
	p.setProperties("param", call.Configuration)
}

// formatLogic formats a coordinator's input logic with its nesting: and(data-in dataset=a, or(...)).
func formatLogic(elements []*xmltree.Element) string {
	var terms []string
	for _, e := range elements {
		term := e.Local()
		for _, attr := range e.Attrs {
			term += " " + attr.Name + "=" + attr.Value
		}
		if len(e.Children) > 0 {
			term += "(" + formatLogic(e.Children) + ")"
		}
		terms = append(terms, term)
	}
	return strings.Join(terms, ", ")
}
