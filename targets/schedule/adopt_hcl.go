package schedule

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

const hclNull = "null"

// patchBlock is HCL to merge into the source: a block, a map or a setting.
type patchBlock struct {
	// header is the text before the opening brace, or before the value.
	header, value string
	children      []*patchBlock
}

// getChild returns the child with header, which it adds if necessary.
func (b *patchBlock) getChild(header string) *patchBlock {
	i := slices.IndexFunc(b.children, func(child *patchBlock) bool { return child.header == header })
	if i < 0 {
		i, b.children = len(b.children), append(b.children, &patchBlock{header: header})
	}
	return b.children[i]
}

func (b *patchBlock) getBlock(blockType, label string) *patchBlock {
	return b.getChild(blockType + " " + quoteHCL(label))
}

// getLabeledBlock is getBlock for the label of an instance, which has a key if the block has for_each.
func (b *patchBlock) getLabeledBlock(blockType, label, instance string) *patchBlock {
	block := b.getBlock(blockType, label)
	if strings.ContainsRune(instance, '[') || strings.HasPrefix(instance, "module.") {
		block = b.getChild("# Only for " + instance + "\n" + block.header)
	}
	return block
}

func (b *patchBlock) getApplication(application *release.Application) *patchBlock {
	blockType := string(application.Kind)
	if application.Kind == release.KindDesign {
		blockType += " " + quoteHCL(application.Type)
	}
	return b.getLabeledBlock(blockType, application.Address.Label(), string(application.Address))
}

func (b *patchBlock) setAttribute(name, value string) { b.getChild(name + " =").value = value }

func (b *patchBlock) setEntry(mapName, key, value string) {
	b.getChild(mapName+" =").setAttribute(quoteHCL(key), value)
}

func (b *patchBlock) addComment(text string) { b.getChild("#").value += text + " " }

func (b *patchBlock) format() string {
	return strings.TrimSpace(string(hclwrite.Format([]byte(b.formatBody()))))
}

func (b *patchBlock) formatBody() string {
	var out strings.Builder
	for _, child := range b.children {
		if child.value != "" {
			fmt.Fprintf(&out, "%s %s\n", child.header, strings.TrimSpace(child.value))
		} else if body := child.formatBody(); body != "" {
			fmt.Fprintf(&out, "%s {\n%s}\n", child.header, body)
		}
	}
	return out.String()
}

func quoteHCL(text string) string {
	return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes())
}

// formatHCLText returns HCL for text, which stays text even if it resembles EL.
func formatHCLText(text string) string {
	if strings.Contains(text, "${") || strings.Contains(text, "#{") {
		return "literal(" + quoteHCL(text) + ")"
	}
	return quoteHCL(text)
}

var instanceAttributes = map[el.Var]string{
	"YEAR": "instance.year", "MONTH": "instance.month", "DAY": "instance.day", "HOUR": "instance.hour",
	"MINUTE": "instance.minute",
}

// formatHCLExpr returns HCL that compiles to e.
func formatHCLExpr(e el.Expr) string {
	if text, isStatic := el.StaticText(e); isStatic {
		return formatHCLText(text)
	}
	var template strings.Builder
	parts := el.Parts(e)
	for i, part := range parts {
		source := "el(" + quoteHCL(el.FormatSource(part)) + ")"
		if text, isStatic := el.StaticText(part); isStatic {
			source = formatHCLText(text)
			// A dollar sign would escape the interpolation that follows it.
			if strings.HasPrefix(source, `"`) && (!strings.HasSuffix(text, "$") || i == len(parts)-1) {
				template.WriteString(source[1 : len(source)-1])
				continue
			}
		}
		switch part := part.(type) {
		case el.Unchecked:
			source = "unchecked(" + quoteHCL(string(part)) + ")"
		case el.Var:
			source = instanceAttributes[part]
			if source == "" {
				source = "unchecked(" + quoteHCL("${"+string(part)+"}") + ")"
			}
		}
		if len(parts) == 1 {
			return source
		}
		template.WriteString("${" + source + "}")
	}
	return `"` + template.String() + `"`
}

func formatHCLList(items []string) string { return "[" + strings.Join(items, ", ") + "]" }

// formatHCLInterval returns the value of every for a frequency that is not cron.
func formatHCLInterval(frequency calendar.Frequency) string {
	suffixes := map[calendar.Unit]string{calendar.Minute: "m", calendar.Day: "d", calendar.Month: "mo"}
	if frequency.EndOf {
		return formatHCLExpr(el.ParseLenient(frequency.Attribute()))
	}
	return quoteHCL(fmt.Sprint(frequency.Count, suffixes[frequency.Unit]))
}

var unsafeInLabel = regexp.MustCompile(`^[^A-Za-z_]|[^A-Za-z0-9_]`)

// declareParam returns the block of the param that has the job property key.
func declareParam(block *patchBlock, application *release.Application, key string) *patchBlock {
	if param := findParam(application, key); param != nil {
		return block.getBlock("param", param.Name)
	}
	label := formatParamLabel(key)
	param := block.getBlock("param", label)
	if label != key {
		param.setAttribute("key", quoteHCL(key))
	}
	return param
}

func formatParamLabel(key string) string { return unsafeInLabel.ReplaceAllString(key, "_") }
