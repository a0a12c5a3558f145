package definition

import (
	"slices"

	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// CoordinatorNamespace is that of the coordinator schema that the compiler emits.
const CoordinatorNamespace = "uri:oozie:coordinator:0.5"

// Coordinator is a <coordinator-app>.
type Coordinator struct {
	Header
	Frequency, Start, End, Timezone string
	Controls                        Controls
	// Includes are the paths of files with further datasets.
	Includes        []string
	Datasets        []Dataset
	Inputs, Outputs []DataEvent
	// UntypedDatasets and UntypedInputs follow Datasets and Inputs, and are printed as they are.
	UntypedDatasets, UntypedInputs []*xmltree.Element
	InputLogic                     *xmltree.Element
	Workflow                       Call
	SLA                            *xmltree.Element
}

// Controls limit a coordinator's runs. An empty field has Oozie's default.
type Controls struct{ Timeout, Concurrency, Execution, Throttle string }

// Dataset is a <dataset>.
type Dataset struct {
	Name, Frequency, InitialInstance, Timezone, URITemplate string
	// DoneFlag is nil for Oozie's default, and empty if the directory itself marks an instance as complete.
	DoneFlag *string
}

// DataEvent is a <data-in> or a <data-out>. It has either Instances, or StartInstance and EndInstance.
type DataEvent struct {
	Name, Dataset              string
	Instances                  []string
	StartInstance, EndInstance string
	// NoCleanup keeps a rerun from deleting an output.
	NoCleanup bool
}

// Element implements Document.
func (c *Coordinator) Element() *xmltree.Element {
	controls := xmltree.Group("controls",
		xmltree.Optional("timeout", c.Controls.Timeout), xmltree.Optional("concurrency", c.Controls.Concurrency),
		xmltree.Optional("execution", c.Controls.Execution), xmltree.Optional("throttle", c.Controls.Throttle))
	datasets := slices.Concat(buildLeaves("include", c.Includes), buildAll(c.Datasets, Dataset.buildElement),
		c.UntypedDatasets)
	return c.finishRoot(c.buildRoot("coordinator-app").Add(
		controls,
		xmltree.Group("datasets", datasets...),
		xmltree.Group("input-events", append(buildEvents("data-in", c.Inputs), c.UntypedInputs...)...),
		c.InputLogic,
		xmltree.Group("output-events", buildEvents("data-out", c.Outputs)...),
		xmltree.New("action", c.Workflow.buildElement("workflow"), c.SLA),
	).WithAttr("frequency", c.Frequency).WithAttr("start", c.Start).WithAttr("end", c.End).
		WithAttr("timezone", c.Timezone))
}

func (d Dataset) buildElement() *xmltree.Element {
	return xmltree.New("dataset", xmltree.Leaf("uri-template", d.URITemplate), buildOptional("done-flag", d.DoneFlag)).
		WithAttr("name", d.Name).WithAttr("frequency", d.Frequency).
		WithAttr("initial-instance", d.InitialInstance).WithAttr("timezone", d.Timezone)
}

func buildEvents(tag string, events []DataEvent) []*xmltree.Element {
	return buildAll(events, func(event DataEvent) *xmltree.Element {
		element := xmltree.New(tag, buildLeaves("instance", event.Instances)...).
			Add(xmltree.Optional("start-instance", event.StartInstance),
				xmltree.Optional("end-instance", event.EndInstance)).
			WithAttr("name", event.Name).WithAttr("dataset", event.Dataset)
		if event.NoCleanup {
			element.WithAttr("nocleanup", "true")
		}
		return element
	})
}
