package lower

import (
	"cmp"

	"github.com/howdah-hcl/howdah/compiler/action"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

func (b *builder) lowerCoordinator() *definition.Coordinator {
	c, block := b.model.Coordinator, b.model.Block
	coordinator := &definition.Coordinator{
		Namespace: definition.CoordinatorNamespace,
		Frequency: b.printPlain(c.Frequency, schema.InFrequency),
		Timezone:  b.printPlain(c.Timezone, schema.InCoordinator),
		Start:     b.printPlain(c.Start, schema.InCoordinator), End: b.printPlain(c.End, schema.InCoordinator),
		Controls: definition.Controls{
			Timeout:     b.printPlain(block.Value("timeout"), schema.InTimeout),
			Concurrency: b.printPlain(block.Value("concurrency"), schema.InCoordinator),
			Execution:   b.printPlain(block.Value("execution"), schema.InCoordinator),
			Throttle:    b.printPlain(block.Value("throttle"), schema.InCoordinator),
		},
		UntypedDatasets: b.listFragmentChildren("more_datasets"), UntypedInputs: b.listFragmentChildren("more_inputs"),
		InputLogic: cmp.Or(action.ParseFragment(b.Collector, block, "input_logic"), b.lowerInputLogic(c.Inputs)),
	}
	for _, input := range c.Inputs {
		if input.Logic == "" {
			coordinator.Inputs = append(coordinator.Inputs, b.lowerEvent(input))
		}
	}
	for _, output := range c.Outputs {
		coordinator.Outputs = append(coordinator.Outputs, b.lowerEvent(output))
	}
	for _, include := range block.List("include") {
		b.addExternal(include, "include")
		coordinator.Includes = append(coordinator.Includes,
			b.printPlain(include.ClusterPath(b.Collector), schema.InCoordinator))
	}
	for _, named := range c.Datasets {
		coordinator.Datasets = append(coordinator.Datasets, b.lowerDataset(named.Name, named.Dataset))
	}

	appPath, properties := b.lowerCall(&c.Workflow)
	if c.Workflow.Callee == nil && appPath.IsSet() {
		properties = b.appendRunTimeDefaults(properties, schema.InCoordinatorAction)
	}
	b.result.secrets = b.listSecrets(&c.Workflow)
	coordinator.Workflow = definition.Call{
		AppPath:       b.printPlain(appPath, schema.InCoordinator),
		Configuration: b.printProperties(properties, schema.InCoordinatorAction, el.PlainText),
	}
	coordinator.SLA = action.BuildSLA(b, block.Nested("sla"), schema.InCoordinatorSLA)
	return coordinator
}

// listFragmentChildren returns the children of the element in a setting.
func (b *builder) listFragmentChildren(setting string) []*xmltree.Element {
	if fragment := action.ParseFragment(b.Collector, b.model.Block, setting); fragment != nil {
		return fragment.Children
	}
	return nil
}

func (b *builder) lowerEvent(event *model.Event) definition.DataEvent {
	lowered := definition.DataEvent{
		Name: event.DataName, Dataset: b.printPlain(event.DatasetName, schema.InInstance),
		StartInstance: b.printPlain(event.From, schema.InInstance),
		EndInstance:   b.printPlain(event.To, schema.InInstance),
	}
	lowered.NoCleanup = event.Bool("keep_on_rerun", false)
	for _, instance := range event.Instances {
		lowered.Instances = append(lowered.Instances, b.printPlain(instance, schema.InInstance))
	}
	return lowered
}

func isOutsideHCatalog(dataset *model.Dataset) bool {
	return dataset.URITemplate.IsSet() && dataset.URITemplate.Scheme() != "hcat"
}

func (b *builder) lowerDataset(name string, dataset *model.Dataset) definition.Dataset {
	if isOutsideHCatalog(dataset) {
		dataset.URITemplate.CheckScheme(b.Collector, b.Target())
	}
	lowered := definition.Dataset{
		Name:            name,
		URITemplate:     b.printPlain(dataset.URITemplate, schema.InURITemplate),
		Frequency:       b.printPlain(dataset.Frequency, schema.InFrequency),
		InitialInstance: b.printPlain(dataset.FirstInstance, schema.InInitialInstance),
		Timezone:        b.printPlain(dataset.Timezone, schema.InCoordinator),
	}
	if dataset.Block.Has("done_flag") {
		lowered.DoneFlag = new(b.printPlain(dataset.Block.Value("done_flag"), schema.InCoordinator))
	}
	return lowered
}
