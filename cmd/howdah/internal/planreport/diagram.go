package planreport

import (
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
	"github.com/howdah-hcl/howdah/cmd/howdah/internal/planreport/outline"
	"github.com/howdah-hcl/howdah/compiler/diagram"
)

const (
	// maxChainLength is the longest chain of steps that fits the width of a comment. Of a longer chain, only the steps
	// adjacent to a change are drawn.
	maxChainLength = 6
	// maxDiagramNodes is the maximum number of nodes in a diagram that is legible in a comment.
	maxDiagramNodes = 50
)

// renderDiagram returns a Mermaid diagram of a workflow's steps and their changes, or "" if it would show nothing useful.
// before is nil for a new workflow. isTall is true if the diagram does not fit the width of a comment.
func renderDiagram(before, after *outline.Outline, changed map[outline.ID]bool) (mermaid string, isTall bool) {
	var parts []*outline.Part
	changeKinds := map[string]diagram.ChangeKind{}
	for _, part := range after.Parts {
		if !isNode(part) {
			continue
		}
		parts = append(parts, part)
		if before != nil && before.Node(part.Name) == nil {
			changeKinds[part.Name] = diagram.Added
		} else if changed[part.ID] {
			changeKinds[part.Name] = diagram.Changed
		}
	}
	type edge struct {
		from, to string
		line     diagram.EdgeStyle
	}
	var edges []edge
	for _, part := range parts {
		for _, from := range part.Predecessors {
			edges = append(edges, edge{from, part.Name, diagram.Normal})
		}
	}
	if before != nil {
		for _, part := range before.Parts {
			if !isNode(part) {
				continue
			}
			if after.Node(part.Name) == nil {
				parts, changeKinds[part.Name] = append(parts, part), diagram.Removed
			}
			for _, from := range part.Predecessors {
				if after.Node(part.Name) == nil || after.Node(from) == nil {
					edges = append(edges, edge{from, part.Name, diagram.Failure})
				}
			}
		}
	}
	nodeCount := len(parts)
	if before != nil && (measureLongestChain(parts) > maxChainLength || nodeCount > 2*maxChainLength) {
		adjacent := map[string]bool{}
		for _, e := range edges {
			if changeKinds[e.from] != "" || changeKinds[e.to] != "" {
				adjacent[e.from], adjacent[e.to] = true, true
			}
		}
		parts = slices.DeleteFunc(parts, func(p *outline.Part) bool {
			return changeKinds[p.Name] == "" && !adjacent[p.Name]
		})
	}
	if nodeCount < 2 || len(parts) > maxDiagramNodes || before != nil && len(changeKinds) == 0 {
		return "", false
	}
	g := &diagram.Graph{}
	index := map[string]int{}
	for _, part := range parts {
		node := diagram.Node{Label: part.Name, Shape: diagram.Task, Change: changeKinds[part.Name]}
		if part.Kind == outline.Decision {
			node.Shape = diagram.Choice
		}
		if part.IsFailureHandler {
			node.Details = []string{"on failure"}
		}
		index[part.Name] = g.Add(node)
	}
	for _, e := range edges {
		from, hasFrom := index[e.from]
		if to, hasTo := index[e.to]; hasFrom && hasTo {
			g.Connect(from, to, e.line, "")
		}
	}
	if hiddenCount := nodeCount - len(parts); hiddenCount > 0 {
		g.Add(diagram.Node{Label: "and " + humanize.Count(hiddenCount, "other step"), Shape: diagram.Terminal})
	}
	if measureLongestChain(parts) > maxChainLength {
		return g.Mermaid(), true
	}
	return strings.Replace(g.Mermaid(), "flowchart TD", "flowchart LR", 1), len(parts) > 2*maxChainLength
}

// measureLongestChain returns the number of nodes on the longest path through parts, which it visits in document order.
func measureLongestChain(parts []*outline.Part) int {
	depths, longest := map[string]int{}, 0
	for _, part := range parts {
		for _, from := range part.Predecessors {
			depths[part.Name] = max(depths[part.Name], depths[from])
		}
		depths[part.Name]++
		longest = max(longest, depths[part.Name])
	}
	return longest
}
