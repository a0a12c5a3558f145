package diagram

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/howdah-hcl/howdah/schema/printable"
)

// Mermaid returns the graph as a flowchart, without a Markdown fence.
func (g *Graph) Mermaid() string {
	var out strings.Builder
	out.WriteString("flowchart TD\n")
	for i, node := range g.Nodes {
		lines := node.formatLines()
		for j, line := range lines {
			lines[j] = escapeMermaid(line)
		}
		opening, closing := node.Shape.mermaidBrackets()
		fmt.Fprintf(&out, "  n%d%s\"%s\"%s\n", i, opening, strings.Join(lines, "<br/>"), closing)
	}
	styled := map[EdgeStyle][]string{}
	for i, edge := range g.Edges {
		arrow := "-->"
		if edge.Style != Normal {
			arrow, styled[edge.Style] = "-.->", append(styled[edge.Style], fmt.Sprint(i))
		}
		if label := truncateDetail(edge.Label); label != "" {
			arrow += `|"` + escapeMermaid(label) + `"|`
		}
		fmt.Fprintf(&out, "  n%d %s n%d\n", edge.From, arrow, edge.To)
	}
	for _, line := range []EdgeStyle{Failure, Incidental} {
		if len(styled[line]) > 0 {
			fmt.Fprintf(&out, "  linkStyle %s stroke:%s\n", strings.Join(styled[line], ","), line.color())
		}
	}
	for i, node := range g.Nodes {
		if c := node.getColors(); node.Change != "" || node.Shape == Abort {
			fmt.Fprintf(&out, "  style n%d fill:%s,stroke:%s,color:%s\n", i, c.fill, c.stroke, textColor)
		}
	}
	return out.String()
}

func (s Shape) mermaidBrackets() (opening, closing string) {
	switch s {
	case Task:
		return "[", "]"
	case Choice:
		return "{{", "}}"
	case Junction:
		return "[[", "]]"
	}
	return "([", "])"
}

// escapeMermaid escapes as entities all characters that Mermaid, its Markdown or HTML could parse as syntax.
func escapeMermaid(text string) string {
	var out strings.Builder
	previous := ' '
	for i, r := range text {
		inWord := unicode.IsLetter(previous) || unicode.IsDigit(previous)
		switch {
		case r >= utf8.RuneSelf || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ,/='?!){}]", r),
			r == '(' && previous != ']', r == '[' && inWord,
			inWord && i+1 < len(text) && text[i+1] != ' ' && strings.ContainsRune("-_.", r):
			out.WriteRune(r)
		default:
			fmt.Fprintf(&out, "#%d;", r)
		}
		previous = r
	}
	if out.Len() == 0 {
		return " "
	}
	return out.String()
}

// DOT returns the graph in the language of Graphviz.
func (g *Graph) DOT() string {
	var out strings.Builder
	fmt.Fprintf(&out, "digraph %s {\n", quoteDOT(printable.OneLine(g.Title)))
	out.WriteString("  node [fontname=\"Helvetica\", fontsize=11];\n  edge [fontname=\"Helvetica\", fontsize=9];\n")
	for i, node := range g.Nodes {
		shape, style := "box", "filled,rounded"
		switch node.Shape {
		case Choice:
			shape, style = "hexagon", "filled"
		case Junction:
			style = "filled"
		case Terminal, Abort:
			shape, style = "oval", "filled"
		}
		c := node.getColors()
		fmt.Fprintf(&out, "  n%d [label=%s, shape=%s, style=%q, fillcolor=%q, color=%q];\n",
			i, quoteDOT(node.formatLines()...), shape, style, c.fill, c.stroke)
	}
	for _, edge := range g.Edges {
		fmt.Fprintf(&out, "  n%d -> n%d [color=%q", edge.From, edge.To, edge.Style.color())
		if edge.Style != Normal {
			out.WriteString(", style=dashed")
		}
		if label := truncateDetail(edge.Label); label != "" {
			out.WriteString(", label=" + quoteDOT(label))
		}
		out.WriteString("];\n")
	}
	out.WriteString("}\n")
	return out.String()
}

func quoteDOT(lines ...string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		line = strings.ReplaceAll(strings.ReplaceAll(line, `\`, `\\`), `"`, `\"`)
		escaped[i] = strings.ReplaceAll(line, "&", "&amp;")
	}
	return `"` + strings.Join(escaped, `\n`) + `"`
}
