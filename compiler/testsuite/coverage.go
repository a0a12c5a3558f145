package testsuite

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/release"
)

// Coverage counts the steps and branches of a project's designs and workflows.
type Coverage struct {
	Steps    CoverageCount `json:"steps"`
	Branches CoverageCount `json:"branches"`
	// Unreached is sorted by location.
	Unreached []CoverageItem `json:"unreached"`
}

// CoverageCount is how many steps or branches there are, and how many of them some run reached.
type CoverageCount struct {
	Reached int `json:"reached"`
	Total   int `json:"total"`
}

// CoverageItem is a step, or one branch of a `when`, a check or a decision.
type CoverageItem struct {
	Location    release.SourceLocation `json:"location"`
	Application release.Address        `json:"application"`
	Address     string                 `json:"address"`
	// Role is that of a step, and Branch describes a branch. Only one is set.
	Role   release.NodeRole `json:"role,omitempty"`
	Branch string           `json:"branch,omitempty"`
}

// coverageKey identifies a step or branch across compilations.
type coverageKey struct {
	application     release.Address
	address, branch string
}

func (s *simulation) recordCoverage(o *outline, n *node, nodeRun *simulator.NodeRun) {
	reached := &s.result.reached
	if n.isStep() {
		*reached = append(*reached, coverageKey{o.application.Address, n.address, ""})
	}
	if taken := n.findBranch(nodeRun); taken != nil {
		*reached = append(*reached, coverageKey{o.application.Address, n.address, taken.description})
	}
	if n.inlinedDesign != "" {
		*reached = append(*reached, coverageKey{n.inlinedDesign, "step." + n.inlinedDesign.Label(), ""})
	}
}

func (n *node) isStep() bool { return n.kind == actionNode || n.kind == checkNode }

// MeasureCoverage returns what results reached of every design and workflow, in each compilation of the suite.
func (s *Suite) MeasureCoverage(results []*RunResult) *Coverage {
	isReached := map[coverageKey]bool{}
	for _, result := range results {
		for _, key := range result.reached {
			isReached[key] = true
		}
	}
	coverage := &Coverage{Unreached: []CoverageItem{}}
	for key, item := range s.listCoverageItems() {
		count := &coverage.Steps
		if key.branch != "" {
			count = &coverage.Branches
		}
		count.Total++
		if isReached[key] {
			count.Reached++
		} else {
			coverage.Unreached = append(coverage.Unreached, item)
		}
	}
	slices.SortFunc(coverage.Unreached, func(x, y CoverageItem) int {
		return cmp.Or(cmp.Compare(x.Location.File, y.Location.File), cmp.Compare(x.Location.Line, y.Location.Line),
			cmp.Compare(x.Application, y.Application), cmp.Compare(x.Address, y.Address), cmp.Compare(x.Branch, y.Branch))
	})
	return coverage
}

func (s *Suite) listCoverageItems() map[coverageKey]CoverageItem {
	items := map[coverageKey]CoverageItem{}
	for _, p := range s.projects {
		if p.Release == nil {
			continue
		}
		for _, app := range p.Release.Applications {
			if app.Kind.IsScheduled() {
				continue
			}
			addItem := func(n *node, source hcl.Range, role release.NodeRole, branch string) {
				items[coverageKey{app.Address, n.address, branch}] =
					CoverageItem{model.LocationOf(source), app.Address, n.address, role, branch}
			}
			for _, n := range p.getOutline(app.Address).nodes {
				if n.isStep() {
					addItem(n, n.source, n.role, "")
				}
				for _, b := range n.branches {
					addItem(n, b.source, "", b.description)
				}
			}
		}
	}
	return items
}
