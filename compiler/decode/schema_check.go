// Package decode evaluates blocks as the schema describes them.
package decode

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/release"
)

var identifierPattern = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]*$`)

// CheckName rejects a label that cannot be part of a reference, a path and a node's name.
func CheckName(label string) error {
	if !identifierPattern.MatchString(label) {
		return fmt.Errorf("%q cannot be a name; use ASCII letters, digits, _ and -, and start with a letter or _",
			label)
	}
	return nil
}

// CheckSchema reports the settings, blocks and labels in body that spec does not have. It evaluates nothing, so it also
// covers blocks that have no instance. Evaluation skips what it has reported.
func CheckSchema(diagnostics *diag.Collector, body *hclsyntax.Body, spec *schema.Block) {
	for name, attribute := range body.Attributes {
		if !spec.Open && spec.Setting(name) == nil {
			reportUnknownSetting(diagnostics, attribute, spec)
		}
	}
	for i, block := range body.Blocks {
		if block.Type == "dynamic" && spec != schema.File && spec != schema.TestFile {
			checkDynamic(diagnostics, block, spec)
			continue
		}
		nested := spec.Block(block.Type)
		if nested == nil {
			reportUnknownBlock(diagnostics, block.Type, block.TypeRange, spec)
			continue
		}
		if nested.Single {
			first := slices.IndexFunc(body.Blocks, func(b *hclsyntax.Block) bool { return b.Type == block.Type })
			if first < i {
				ReportDuplicateBlock(diagnostics, block.Type, block.DefRange(), body.Blocks[first].DefRange())
			}
		}
		variant := checkLabels(diagnostics, nested, block.Labels, block.LabelRanges, block.DefRange())
		if variant != nil {
			CheckSchema(diagnostics, block.Body, variant)
		}
	}
}

// ReportDuplicateBlock reports a second block of a type that may occur once.
func ReportDuplicateBlock(diagnostics *diag.Collector, blockType string, second, first hcl.Range) {
	diagnostics.Errorf(second, diag.DuplicateBlock,
		"There is a %s block already, at %s. Merge the two.", blockType, diag.FormatLocation(first))
}

// checkLabels returns the block or variant that the labels select, or nil after an error.
func checkLabels(
	diagnostics *diag.Collector, spec *schema.Block, labels []string, ranges []hcl.Range, header hcl.Range,
) *schema.Block {
	variant := spec.SelectVariant(labels)
	switch {
	case variant == nil && len(labels) != len(spec.Labels):
		var form strings.Builder
		form.WriteString(spec.Type)
		for _, label := range spec.Labels {
			fmt.Fprintf(&form, " %q", label)
		}
		diagnostics.Errorf(header, diag.WrongNumberOfLabels, "Write this block as: %s { ... }", form.String())
	case variant == nil:
		var variants []string
		for _, candidate := range spec.Variants {
			variants = append(variants, candidate.Variant)
		}
		hint := diag.Suggest(labels[0], variants)
		if hint == "" {
			hint = " The types are: " + strings.Join(variants, ", ") + "."
		}
		diagnostics.Errorf(ranges[0], diag.UnknownType, "There is no type of %s named %q.%s", spec.Type, labels[0],
			hint)
	}
	if i := slices.Index(spec.Labels, "NAME"); variant != nil && i >= 0 {
		if err := CheckName(labels[i]); err != nil {
			diagnostics.ReportError(ranges[i], diag.InvalidName, err)
		}
	}
	return variant
}

func reportUnknownSetting(diagnostics *diag.Collector, attribute *hclsyntax.Attribute, spec *schema.Block) {
	name := attribute.Name
	switch {
	case spec.Block(name) != nil:
		diagnostics.Errorf(attribute.NameRange, diag.UnknownSetting,
			"%s is a block. Write it without the equals sign: %[1]s { ... }", name)
	case spec == schema.File:
		diagnostics.Errorf(attribute.NameRange, diag.UnknownSetting,
			"Only blocks are allowed at the top level. Put %q in a locals block; "+
				"or if this is a file for --var-file, give it another extension, such as .hclvars.", name)
	default:
		diagnostics.Errorf(attribute.NameRange, diag.UnknownSetting,
			"%s has no setting named %q.%s", spec.Title(), name, suggestMember(name, spec))
	}
}

func reportUnknownBlock(diagnostics *diag.Collector, name string, source hcl.Range, spec *schema.Block) {
	switch {
	case spec.Setting(name) != nil:
		diagnostics.Errorf(source, diag.UnknownBlock, "%s is a setting. Write it with an equals sign: %[1]s = ...",
			name)
	case spec == schema.File:
		diagnostics.Errorf(source, diag.UnknownBlock,
			"There is no kind of block named %q at the top level.%s", name, suggestMember(name, spec))
	default:
		diagnostics.Errorf(source, diag.UnknownBlock, "%s has no block named %q.%s", spec.Title(), name,
			suggestMember(name, spec))
	}
}

func listMembers(spec *schema.Block) []string {
	var members []string
	for _, setting := range spec.Settings {
		members = append(members, setting.Name)
	}
	for _, block := range spec.Blocks {
		members = append(members, block.Type)
	}
	return members
}

func findSynonym(name string, members []string) string {
	for _, synonym := range schema.Synonyms[strings.ReplaceAll(name, "-", "_")] {
		if slices.Contains(members, synonym) {
			return synonym
		}
	}
	return ""
}

// isDisallowedForType reports whether name is common to actions, but not allowed in the action type spec.
func isDisallowedForType(name string, spec *schema.Block) bool {
	common := schema.Defaults.Unlabeled
	return spec.Variant != "" && (common.Setting(name) != nil || common.Block(name) != nil)
}

// findIntendedMember returns the setting or block of spec that the unknown name was probably meant to be, or "".
func findIntendedMember(name string, spec *schema.Block) string {
	members := listMembers(spec)
	if synonym := findSynonym(name, members); synonym != "" || isDisallowedForType(name, spec) {
		return synonym
	}
	return release.FindNearestName(name, members)
}

func suggestMember(name string, spec *schema.Block) string {
	members := listMembers(spec)
	if synonym := findSynonym(name, members); synonym != "" {
		return fmt.Sprintf(" Did you mean %q?", synonym)
	}
	if isDisallowedForType(name, spec) {
		return " Oozie does not allow it for this type. Remove it."
	}
	if spec == schema.Defaults.Unlabeled {
		for _, typed := range schema.Defaults.Variants {
			if typed.Setting(name) != nil {
				return fmt.Sprintf(" Only some types have it, so it goes in a block such as defaults %q { ... }.",
					typed.Variant)
			}
		}
	}
	if hint := diag.Suggest(name, members); hint != "" {
		return hint
	}
	return " The language reference lists what it takes."
}

var dynamicBlock = &schema.Block{
	Type: "dynamic", Labels: []string{"BLOCK"},
	Settings: []schema.Setting{{Name: "for_each"}, {Name: "iterator"}, {Name: "labels"}},
}

func checkDynamic(diagnostics *diag.Collector, block *hclsyntax.Block, parent *schema.Block) {
	if checkLabels(diagnostics, dynamicBlock, block.Labels, block.LabelRanges, block.DefRange()) == nil {
		return
	}
	CheckSchema(diagnostics, &hclsyntax.Body{Attributes: block.Body.Attributes}, dynamicBlock)
	spec := parent.Block(block.Labels[0])
	switch content := findDynamicContent(block); {
	case spec == nil:
		reportUnknownBlock(diagnostics, block.Labels[0], block.LabelRanges[0], parent)
	case content == nil:
		diagnostics.Errorf(block.DefRange(), diag.InvalidDynamicBlock,
			"A dynamic block has for_each and one content { ... } block.")
	case spec.Variants == nil:
		CheckSchema(diagnostics, content.Body, spec)
	}
}

func findDynamicContent(block *hclsyntax.Block) *hclsyntax.Block {
	blocks := block.Body.Blocks
	if len(blocks) == 1 && blocks[0].Type == "content" && block.Body.Attributes["for_each"] != nil {
		return blocks[0]
	}
	return nil
}
