package diagram

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/flow"
	"github.com/howdah-hcl/howdah/compiler/model"
)

// modelConverter builds the graph of a workflow's steps.
type modelConverter struct {
	*Graph
	workflow   *model.Workflow
	readSource func(filename string) []byte
	indexes    map[*flow.Step]int
}

// FromModel returns the graph of a design, or of a workflow's steps as declared: an edge for each dependency that no
// other implies, and one for each added wait. readSource returns the text of a source file. The graph has no title.
func FromModel(app *model.Application, readSource func(filename string) []byte) *Graph {
	w := app.Workflow
	c := modelConverter{Graph: &Graph{}, workflow: w, readSource: readSource, indexes: map[*flow.Step]int{}}
	start := c.addAfter(nil, Node{Label: "start", Shape: Terminal})
	if app.Design != nil {
		design := c.addAfter([]int{start},
			Node{Label: app.Design.Label, Details: []string{app.Design.Type()}, Shape: Task})
		c.addAfter([]int{design}, Node{Label: "end", Shape: Terminal})
		return c.Graph
	}
	last := c.addSection(w.Ordinary, start)
	if len(w.OnFailure) > 0 {
		anyFailure := c.addAfter(nil, Node{Label: "on_failure", Shape: Junction})
		for _, failure := range w.Failures {
			c.Connect(c.indexes[failure.Step], anyFailure, Failure, "")
		}
		if lastHandlers := c.addSection(w.OnFailure, anyFailure); len(w.Always) > 0 {
			last = append(last, lastHandlers...)
		} else {
			c.addAfter(lastHandlers, Node{Label: "killed", Shape: Abort})
		}
	}
	if len(w.Always) > 0 {
		last = c.addSection(w.Always, c.addAfter(last, Node{Label: "always", Shape: Junction}))
	}
	c.addAfter(last, Node{Label: "end", Shape: Terminal})
	for _, wait := range w.AddedWaits {
		for _, earlier := range wait.For {
			c.Connect(c.indexes[earlier], c.indexes[wait.Step], Incidental, "added wait")
		}
	}
	return c.Graph
}

func (c modelConverter) addAfter(predecessors []int, node Node) int {
	index := c.Add(node)
	for _, predecessor := range predecessors {
		c.Connect(predecessor, index, Normal, "")
	}
	return index
}

// addSection adds steps after the node entry, and returns the nodes that have no successor among them.
func (c modelConverter) addSection(steps []*model.Step, entry int) (last []int) {
	dependencies := flow.Dependencies(model.ToFlowSteps(steps))
	for _, dependency := range dependencies {
		c.indexes[dependency.Step] = c.Add(c.convertStep(c.workflow.StepOf(dependency.Step)))
	}
	hasSuccessor := map[*flow.Step]bool{}
	for _, dependency := range dependencies {
		if len(dependency.For) == 0 {
			c.Connect(entry, c.indexes[dependency.Step], Normal, "")
		}
		for _, earlier := range dependency.For {
			hasSuccessor[earlier] = true
			c.Connect(c.indexes[earlier], c.indexes[dependency.Step], Normal, "")
		}
	}
	for _, dependency := range dependencies {
		if !hasSuccessor[dependency.Step] {
			last = append(last, c.indexes[dependency.Step])
		}
	}
	if last == nil {
		return []int{entry}
	}
	return last
}

func (c modelConverter) convertStep(step *model.Step) Node {
	quoteSource := func(source hcl.Range) string { return string(source.SliceBytes(c.readSource(source.Filename))) }
	node := Node{Label: step.InstanceLabel(), Details: []string{step.Type}, Shape: Task}
	if step.Kind == flow.CheckStep {
		node.Shape, node.Details[0] = Choice, quoteSource(step.Block.RangeOf("condition"))
	} else if step.Call != nil && step.Call.Callee != nil {
		node.Details[0] = string(step.Call.Callee.Address)
	}
	var groups []string
	for ancestor := step; ancestor != nil; ancestor = ancestor.Parent {
		if ancestor.IsConditional {
			node.Details = append(node.Details, "when "+quoteSource(ancestor.When.Range))
		}
		if ancestor.BlockKind == model.KindGroup && !ancestor.HasForEach {
			groups = slices.Insert(groups, 0, ancestor.Label)
		}
	}
	if step.ContinuesOnError() {
		node.Details = append(node.Details, "continues on error")
	}
	if groups != nil {
		node.Details = append(node.Details, "in "+strings.Join(groups, " / "))
	}
	return node
}
