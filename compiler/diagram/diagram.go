// Package diagram draws a directed graph as Mermaid, DOT or SVG.
package diagram

import (
	"github.com/howdah-hcl/howdah/schema/printable"
)

// Graph is the input of the renderers. All its text is rendered literally.
type Graph struct {
	Title string `json:"title"`
	Nodes []Node `json:"nodes"`
	Edges []Edge `json:"edges"`
}

// Node is a shape with a label.
type Node struct {
	Label string `json:"label"`
	// Details are smaller lines under the label.
	Details []string   `json:"details,omitempty"`
	Shape   Shape      `json:"shape"`
	Change  ChangeKind `json:"mark,omitempty"`
}

// Edge is an arrow between two nodes, given by their indexes.
type Edge struct {
	From  int       `json:"from"`
	To    int       `json:"to"`
	Label string    `json:"label,omitempty"`
	Style EdgeStyle `json:"line"`
}

// Shape represents the type of a node.
type Shape string

// The shapes.
const (
	Task     Shape = "task"
	Choice   Shape = "choice"
	Junction Shape = "junction"
	Terminal Shape = "terminal"
	Abort    Shape = "abort"
)

// ChangeKind is a plan's change to a node. The zero value means unchanged.
type ChangeKind string

// The kinds of change.
const (
	Added   ChangeKind = "added"
	Changed ChangeKind = "changed"
	Removed ChangeKind = "removed"
)

// EdgeStyle represents the type of an edge.
type EdgeStyle string

// The edge styles.
const (
	Normal  EdgeStyle = "normal"
	Failure EdgeStyle = "failure"
	// Incidental is an edge that the user did not declare.
	Incidental EdgeStyle = "incidental"
)

// Add appends a node and returns its index.
func (g *Graph) Add(node Node) int {
	g.Nodes = append(g.Nodes, node)
	return len(g.Nodes) - 1
}

// Connect appends an edge.
func (g *Graph) Connect(from, to int, style EdgeStyle, label string) {
	g.Edges = append(g.Edges, Edge{From: from, To: to, Style: style, Label: label})
}

type colors struct{ fill, stroke string }

func (n Node) getColors() colors {
	switch {
	case n.Change == Added:
		return colors{"#dafbe1", "#1a7f37"}
	case n.Change == Changed:
		return colors{"#fff8c5", "#9a6700"}
	case n.Change == Removed:
		return colors{"#ffebe9", "#cf222e"}
	case n.Shape == Task:
		return colors{"#ddf4ff", "#0969da"}
	case n.Shape == Choice:
		return colors{"#fbefff", "#8250df"}
	case n.Shape == Abort:
		return colors{"#ffffff", "#cf222e"}
	}
	return colors{"#f6f8fa", "#57606a"}
}

func (l EdgeStyle) color() string {
	switch l {
	case Failure:
		return "#cf222e"
	case Incidental:
		return "#bc4c00"
	}
	return "#57606a"
}

// formatLines returns a node's text. A change also has a symbol, for readers who cannot distinguish the colors.
func (n Node) formatLines() []string {
	sign := map[ChangeKind]string{Added: "+ ", Changed: "~ ", Removed: "- "}[n.Change]
	lines := []string{sign + printable.OneLine(n.Label)}
	for _, detail := range n.Details {
		lines = append(lines, truncateDetail(detail))
	}
	return lines
}

const maxDetailLength = 48

func truncateDetail(text string) string {
	runes := []rune(printable.OneLine(text))
	if len(runes) > maxDetailLength {
		runes = append(runes[:maxDetailLength-1], '…')
	}
	return string(runes)
}
