package translate

import (
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// origin is the XML that one line of HCL was generated from.
type origin struct {
	locations []XMLLocation
	node      *xmltree.Element
}

type printer struct {
	lines   []string
	origins []origin
}

const lineWidth = 110

// renderHCL returns formatted HCL, and the origin of each of its lines.
func renderHCL(items ...*item) ([]byte, []origin) {
	p := &printer{}
	p.printBody(items, 0, nil, "")
	return hclwrite.Format([]byte(strings.Join(p.lines, "\n") + "\n")), p.origins
}

func (p *printer) printLine(depth int, text string, lineOrigin origin) {
	if strings.TrimSpace(text) != "" {
		text = strings.Repeat("  ", depth) + text
	}
	p.lines, p.origins = append(p.lines, text), append(p.origins, lineOrigin)
}

func (p *printer) printBody(items []*item, depth int, node *xmltree.Element, separator string) {
	isMultilineBlock := func(i *item) bool { _, fits := i.formatInline(depth); return i.isBlock && !fits }
	for n, i := range items {
		if n > 0 && (i.startsSection || isMultilineBlock(i) || isMultilineBlock(items[n-1])) {
			p.printLine(0, "", origin{})
		}
		p.printItem(i, depth, node, separator)
	}
}

func (p *printer) printItem(i *item, depth int, node *xmltree.Element, separator string) {
	if i.node != nil {
		node = i.node
	}
	for _, line := range splitComment(i.comment) {
		p.printLine(depth, strings.TrimSpace("# "+line), origin{})
	}
	lineOrigin := origin{i.locations, node}
	if text, fits := i.formatInline(depth); fits {
		for line := range strings.SplitSeq(text+separator, "\n") {
			p.printLine(depth, line, origin{i.collectLocations(), node})
		}
		return
	}
	p.printLine(depth, i.formatPrefix()+i.brackets[:1], lineOrigin)
	p.printBody(i.body, depth+1, node, map[string]string{"[]": ","}[i.brackets])
	p.printLine(depth, i.brackets[1:], lineOrigin)
}

func (i *item) formatPrefix() string {
	switch {
	case i.isBlock:
		return i.name + " "
	case i.name != "":
		return i.name + " = "
	}
	return ""
}

// formatInline returns the item without line breaks between its children, and false if it does not fit that form.
func (i *item) formatInline(depth int) (string, bool) {
	if i.brackets == "" {
		return i.formatPrefix() + i.value, true
	}
	var parts []string
	for _, inner := range i.body {
		text, fits := inner.formatInline(depth + 1)
		if !fits || inner.comment != "" || inner.isBlock || strings.Contains(text, "\n") {
			return "", false
		}
		parts = append(parts, text)
	}
	text := i.formatPrefix() + i.brackets[:1] + strings.Join(parts, ", ") + i.brackets[1:]
	return text, len(parts) == 0 || 2*depth+len(text) <= lineWidth && (i.brackets == "[]" || len(parts) == 1)
}

// splitComment splits comment into lines, and removes the common indentation of all but the first.
func splitComment(comment string) []string {
	comment = strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && !unicode.IsGraphic(r) {
			return -1
		}
		return r
	}, comment)
	if strings.TrimSpace(comment) == "" {
		return nil
	}
	lines := strings.Split(strings.TrimSpace(comment), "\n")
	commonIndent := len(comment)
	for _, line := range lines[1:] {
		if text := strings.TrimLeft(line, " \t"); text != "" {
			commonIndent = min(commonIndent, len(line)-len(text))
		}
	}
	for n := 1; n < len(lines); n++ {
		lines[n] = lines[n][min(commonIndent, len(lines[n])):]
	}
	return lines
}
