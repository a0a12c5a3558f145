package diagram

import (
	"fmt"
	"html"
	"strings"

	"github.com/howdah-hcl/howdah/schema/printable"
)

const (
	textColor   = "#1f2328"
	detailColor = "#57606a"
	labelSize   = 13.0
	detailSize  = 10.0
	lineHeight  = 14.0
	// slant is the horizontal extent of the pointed ends of a choice.
	slant     = 12.0
	arrowSize = 7.0
)

// measureText is exact for a monospaced font, in which East Asian characters and emoji occupy two cells.
func measureText(text string, size float64) float64 {
	cells := 0.0
	for _, r := range text {
		cells++
		if r >= 0x2600 || r >= 0x1100 && r < 0x1160 {
			cells++
		}
	}
	return cells * size * 0.602
}

func measureLabel(label string) float64 { return measureText(truncateDetail(label), detailSize) + 4 }

func (n Node) labelSize() float64 {
	if n.Shape == Junction {
		return detailSize
	}
	return labelSize
}

func (n Node) size() (width, height float64) {
	lines := n.formatLines()
	width = measureText(lines[0], n.labelSize())
	for _, line := range lines[1:] {
		width = max(width, measureText(line, detailSize))
	}
	height = float64(len(lines))*lineHeight + 16
	switch n.Shape {
	case Junction:
		height -= 10
	case Choice, Terminal, Abort:
		width += slant
	}
	return width + 24, height
}

// SVG returns an image that needs no external script, style sheet or font.
func (g *Graph) SVG() string {
	l := newLayout(g)
	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f"`+
		` viewBox="0 0 %.0[1]f %.0[2]f" role="img"`+
		` font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" text-anchor="middle">`+"\n", l.width, l.height)
	fmt.Fprintf(&out, "<title>%s</title>\n", html.EscapeString(printable.OneLine(g.Title)))
	out.WriteString(`<rect width="100%" height="100%" fill="#ffffff"/>` + "\n")
	drawn := map[*vertex]bool{}
	for i, edge := range g.Edges {
		if r := l.routes[i]; r.next != nil {
			l.writeEdge(&out, edge, r, drawn)
		}
	}
	for i, edge := range g.Edges {
		if r, label := l.routes[i], truncateDetail(edge.Label); r.next != nil && label != "" {
			x, y, width := (r.top.x+r.next.x)/2, l.rowBottom(r.top)+rowGap/2, measureLabel(label)
			fmt.Fprintf(&out, `<rect x="%.1f" y="%.1f" width="%.1f" height="12" fill="#ffffff"/>`, x-width/2, y-7,
				width)
			writeText(&out, label, x, y+3, detailSize, edge.Style.color())
		}
	}
	for i, node := range g.Nodes {
		writeNode(&out, node, l.nodes[i])
	}
	out.WriteString("</svg>\n")
	return out.String()
}

func (l *layout) rowBottom(v *vertex) float64 { return v.y + l.rowHeights[v.row]/2 }

// writeEdge curves only between rows, so it crosses no node. It stops at a dummy vertex that is already drawn.
func (l *layout) writeEdge(out *strings.Builder, edge Edge, r route, drawn map[*vertex]bool) {
	top := r.top.y + r.top.height/2
	fmt.Fprintf(out, `<path d="M%.1f %.1f`, r.top.x, top)
	from, to := r.top, r.next
	for {
		y := l.rowBottom(from)
		fmt.Fprintf(out, "V%.1fC%.1f %.1f %.1f %.1f %.1f %.1f",
			y, from.x, y+rowGap*0.6, to.x, y+rowGap*0.25, to.x, y+rowGap-arrowSize)
		if !to.isDummy || drawn[to] {
			break
		}
		drawn[to], from, to = true, to, to.down[0]
	}
	bottom := to.y - to.height/2
	if to.isDummy {
		bottom = l.rowBottom(from) + rowGap - arrowSize
	}
	dashes := ""
	if edge.Style != Normal {
		dashes = ` stroke-dasharray="5 3"`
	}
	fmt.Fprintf(out, `V%.1f" fill="none" stroke="%s" stroke-width="1.2"%s/>`+"\n", bottom, edge.Style.color(), dashes)
	switch {
	case r.upward:
		writeArrow(out, r.top.x, top, arrowSize, edge.Style)
	case !to.isDummy:
		writeArrow(out, to.x, bottom, -arrowSize, edge.Style)
	}
}

func writeArrow(out *strings.Builder, x, y, back float64, style EdgeStyle) {
	fmt.Fprintf(out, `<path d="M%.1f %.1fl-4 %.0fh8z" fill="%s"/>`+"\n", x, y, back, style.color())
}

func writeNode(out *strings.Builder, node Node, v *vertex) {
	left, top, c := v.x-v.width/2, v.y-v.height/2, node.getColors()
	if node.Shape == Choice {
		fmt.Fprintf(out, `<path d="M%.1f %.1fl%.0f %.1fh%.1fl%.0[3]f %.1[6]fl-%.0[3]f %.1[6]fh-%.1[5]fz"`,
			left, v.y, slant, -v.height/2, v.width-2*slant, v.height/2)
	} else {
		radius := map[Shape]float64{Task: 5, Terminal: 15, Abort: 15}[node.Shape]
		fmt.Fprintf(out, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="%.0f"`,
			left, top, v.width, v.height, radius)
	}
	fmt.Fprintf(out, ` fill="%s" stroke="%s" stroke-width="1.2"/>`+"\n", c.fill, c.stroke)
	lines := node.formatLines()
	y := v.y - float64(len(lines)-1)*lineHeight/2 + 4
	writeText(out, lines[0], v.x, y, node.labelSize(), textColor)
	for i, line := range lines[1:] {
		writeText(out, line, v.x, y+float64(i+1)*lineHeight, detailSize, detailColor)
	}
}

func writeText(out *strings.Builder, text string, x, y, size float64, color string) {
	fmt.Fprintf(out, `<text x="%.1f" y="%.1f" font-size="%.0f" fill="%s">%s</text>`+"\n",
		x, y, size, color, html.EscapeString(text))
}
