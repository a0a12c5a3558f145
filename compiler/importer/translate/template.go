package translate

import (
	"strings"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

// formatTemplate returns parts as one HCL string. With allowHeredoc, a multi-line string becomes a heredoc.
func (t *translator) formatTemplate(parts []el.Expr, allowHeredoc bool) string {
	var quoted, unquoted strings.Builder
	needsLiteral := false
	for n, part := range parts {
		text, known := el.StaticText(part)
		interpolated := ""
		if rest, found := t.cutNameNode(text); found && n == 0 {
			text = rest
			quoted.WriteString("${target.name_node}")
			unquoted.WriteString("${target.name_node}")
		}
		if !known {
			interpolated = "${" + t.formatPart(part) + "}"
		} else if stem := strings.TrimRight(text, "$"); stem != text && n+1 < len(parts) {
			// Before an interpolation, HCL would read the dollar sign as an escape.
			text, interpolated = stem, "${"+quoteString(text[len(stem):])+"}"
		}
		needsLiteral = needsLiteral || strings.Contains(text, "${")
		quoted.WriteString(escapeString(text) + interpolated)
		unquoted.WriteString(templateEscaper.Replace(text) + interpolated)
	}
	switch {
	case needsLiteral:
		return `literal("` + quoted.String() + `")`
	case allowHeredoc && strings.Contains(unquoted.String(), "\n") && !strings.Contains(unquoted.String(), "\r"):
		return formatHeredoc("EOT", unquoted.String())
	}
	return `"` + quoted.String() + `"`
}

// cutNameNode returns the path of text, if text is a URI on the target's name node.
func (t *translator) cutNameNode(text string) (path string, found bool) {
	path, found = strings.CutPrefix(text, t.tree.NameNode)
	return path, found && t.tree.NameNode != "" && strings.HasPrefix(path, "/")
}

// findTargetSetting returns a reference to the target's setting whose value is text, or "".
func (t *translator) findTargetSetting(text string) string {
	switch text {
	case "":
	case t.tree.NameNode:
		return "target.name_node"
	case t.tree.ResourceManager:
		return "target.resource_manager"
	}
	return ""
}

// rawHCL is a part of a template that is already HCL source.
type rawHCL string

// Type implements el.Expr.
func (rawHCL) Type() schema.ELType { return schema.ELString }

func (t *translator) formatPart(e el.Expr) string {
	if source, ok := e.(rawHCL); ok {
		return string(source)
	}
	unparsed, ok := e.(el.Unchecked)
	if !ok {
		return t.translateExpression(e).source
	}
	if match := el.Placeholder.FindStringSubmatch(string(unparsed)); match != nil && match[0] == string(unparsed) {
		return t.referencePlaceholder(match[1])
	}
	return formatUnchecked(string(unparsed))
}

// formatValue translates the whole text of an element or attribute.
func (t *translator) formatValue(e el.Expr, allowHeredoc bool) string {
	if e == el.Expr(el.Null{}) {
		// In HCL, null would unset the setting.
		return formatUnchecked("${null}")
	}
	if _, known := el.StaticText(e); !known && len(el.Parts(e)) == 1 {
		return t.formatPart(el.Parts(e)[0])
	}
	return t.formatTemplate(el.Parts(e), allowHeredoc)
}
