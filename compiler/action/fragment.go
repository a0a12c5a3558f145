package action

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// ParseFragment returns the element in a setting of the form unchecked(XML), or nil if the setting is unset or invalid.
func ParseFragment(diagnostics *diag.Collector, block *model.Block, name string) *xmltree.Element {
	value := block.Value(name)
	unchecked, ok := value.Expr.(el.Unchecked)
	if !ok {
		if value.IsSet() {
			diagnostics.Errorf(value.Range, diag.WrongType, "%q takes XML in unchecked(...).", name)
		}
		return nil
	}
	root, err := xmltree.Parse([]byte(unchecked))
	if err != nil {
		diagnostics.Errorf(value.Range, diag.InvalidXML, "This text cannot be parsed: %s.", err)
		return nil
	}
	for text := range root.Texts() {
		CheckUncheckedSyntax(diagnostics, value.Range, text)
	}
	return root
}

// CheckUncheckedSyntax warns if unchecked text contains an expression that does not parse.
func CheckUncheckedSyntax(diagnostics *diag.Collector, source hcl.Range, text string) {
	if err := el.CheckSyntax(text); err != nil {
		diagnostics.Warnf(source, diag.UnparsableExpression,
			"An expression in this unchecked text does not parse, so the job fails here: %s.", err)
	}
}
