package testsuite

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/simulator"
)

// stepView is the value of step.NAME.
type stepView struct {
	*node
	job *jobView
}

// Describe implements eval.Object.
func (s *stepView) Describe() string { return s.job.getAddressPrefix() + s.address }

// getNodePath returns the node names that lead from the top job to the step.
func (s *stepView) getNodePath() []string {
	if s.job.caller == nil {
		return []string{s.name}
	}
	return append(s.job.caller.getNodePath(), s.name)
}

// findNodeRun returns nil if the job did not reach the step.
func (s *stepView) findNodeRun() *simulator.NodeRun {
	if s.job.job == nil || s.job.outline.nodes[s.name] != s.node {
		return nil
	}
	return s.job.job.FindNode(s.name)
}

// Attr implements eval.Object.
func (s *stepView) Attr(name string, _ hcl.Range) (cty.Value, error) {
	switch name {
	case "ran", "failed", "attempts":
		return s.getResult(name), nil
	case "captured":
		return s.getCaptured(), nil
	case "step", "job":
		if s.subWorkflow != nil && name == "job" {
			return eval.ObjectVal(s.getChild()), nil
		} else if s.subWorkflow != nil {
			return s.getChild().getSteps(), nil
		}
		return cty.NilVal,
			fmt.Errorf("%s has no attribute %q, since it starts no workflow of the project", s.Describe(), name)
	}
	attributeType, found := s.settingTypes[name]
	nodeRun := s.findNodeRun()
	switch {
	case !found:
		return cty.NilVal, newUnknownAttributeError(s, name,
			slices.AppendSeq([]string{"ran", "failed", "attempts", "captured"}, maps.Keys(s.settingTypes)))
	case s.job.isStatic:
		return buildUnknown(attributeType), nil
	case nodeRun == nil || nodeRun.Body == nil:
		return buildNull(attributeType), nil
	}
	settings, err := simulator.ReadSettings(s.actionType, nodeRun.Body)
	if err != nil {
		return cty.NilVal, err
	}
	return settings.GetAttr(name), nil
}

func (s *stepView) getResult(name string) cty.Value {
	nodeRun := s.findNodeRun()
	switch {
	case s.job.isStatic && name == "attempts":
		return cty.UnknownVal(cty.Number)
	case s.job.isStatic:
		return cty.UnknownVal(cty.Bool)
	case name == "attempts" && nodeRun == nil:
		return cty.Zero
	case name == "attempts":
		return cty.NumberIntVal(int64(max(1, nodeRun.Attempts)))
	case nodeRun == nil:
		return cty.False
	case name == "ran":
		return cty.BoolVal(nodeRun.Status != simulator.NodeRunning && nodeRun.Status != simulator.NodeSuspended)
	}
	return cty.BoolVal(s.hasFailed(nodeRun))
}

// hasFailed reports whether a step ended in an error, or a check's condition was false.
func (n *node) hasFailed(nodeRun *simulator.NodeRun) bool {
	if n.kind == checkNode && nodeRun.Status == simulator.NodeOK {
		return n.findBranch(nodeRun) == &n.branches[1]
	}
	return nodeRun.Status == simulator.NodeError || nodeRun.Status == simulator.NodeFailed
}

// findBranch returns the branch that a decision took, or nil if the node is none or could not be evaluated.
func (n *node) findBranch(nodeRun *simulator.NodeRun) *branch {
	index := slices.IndexFunc(n.branches, func(b branch) bool { return b.caseIndex == nodeRun.CaseIndex })
	if index < 0 || nodeRun.Status != simulator.NodeOK {
		return nil
	}
	return &n.branches[index]
}

// getCaptured returns a map with the keys of the step's mock. A key that the step did not write is null.
func (s *stepView) getCaptured() cty.Value {
	values := map[string]cty.Value{}
	if mocked := s.job.run.mocks.byPath[simulator.JoinNodePath(s.getNodePath())]; mocked != nil {
		placeholder := cty.NullVal(cty.String)
		if s.job.isStatic {
			placeholder = cty.UnknownVal(cty.String)
		}
		for _, key := range slices.AppendSeq(slices.Clone(mocked.AbsentKeys), maps.Keys(mocked.Captured)) {
			values[key] = placeholder
		}
	}
	if nodeRun := s.findNodeRun(); nodeRun != nil {
		for key, text := range nodeRun.Captured {
			values[key] = cty.StringVal(text)
		}
	}
	return cty.ObjectVal(values)
}

// getChild returns the job of a step that starts a workflow of the project.
func (s *stepView) getChild() *jobView {
	child := &jobView{run: s.job.run, outline: s.subWorkflow, caller: s, isStatic: s.job.isStatic, files: s.job.files}
	if nodeRun := s.findNodeRun(); nodeRun != nil {
		child.job = nodeRun.Child
	}
	return child
}

func buildUnknown(valueType cty.Type) cty.Value { return buildPlaceholder(valueType, cty.UnknownVal) }
func buildNull(valueType cty.Type) cty.Value    { return buildPlaceholder(valueType, cty.NullVal) }

// buildPlaceholder returns newValue(valueType), or for a block an object of such values, whose attributes can be read.
func buildPlaceholder(valueType cty.Type, newValue func(cty.Type) cty.Value) cty.Value {
	if !valueType.IsObjectType() {
		return newValue(valueType)
	}
	attributes := map[string]cty.Value{}
	for name, attributeType := range valueType.AttributeTypes() {
		attributes[name] = buildPlaceholder(attributeType, newValue)
	}
	return cty.ObjectVal(attributes)
}
