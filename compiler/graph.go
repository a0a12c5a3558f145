package compiler

import (
	"fmt"

	"github.com/howdah-hcl/howdah/compiler/diagram"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/release"
)

// Graph returns the diagram of an application of the result's release: a workflow's steps as declared or, if compiled
// is true, Oozie's nodes; and for a coordinator or bundle, the applications that it starts.
func (r *Result) Graph(address release.Address, compiled bool) (*diagram.Graph, error) {
	graph, err := r.buildGraph(r.compilation.units[address], compiled)
	if err != nil {
		return nil, fmt.Errorf("cannot draw %s: %w", address, err)
	}
	graph.Title = string(address)
	return graph, nil
}

func (r *Result) buildGraph(u *unit, compiled bool) (*diagram.Graph, error) {
	if u.Kind.IsScheduled() {
		return diagram.FromRelease(r.Release, u.Address), nil
	}
	app := r.BuildModel(u.Address)
	if !compiled && (app.Workflow == nil || !app.Workflow.HasExplicitTransitions) {
		return diagram.FromModel(app, r.Sources.Text), nil
	}
	workflow, err := definition.ParseAs[*definition.Workflow](u.lowered.Load().Document)
	if err != nil {
		return nil, err
	}
	return diagram.FromDefinition(workflow), nil
}
