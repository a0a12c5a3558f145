package testsuite

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/schema/jobconf"
)

// formatValue returns a static value as one line of HCL. key is the name that the value has in its map or step.
// redactor may be nil.
func formatValue(value cty.Value, key string, redactor *jobconf.Redactor) string {
	var parts []string
	switch {
	case eval.IsSequence(value):
		for _, element := range redactArguments(value.AsValueSlice(), redactor) {
			parts = append(parts, formatValue(element, key, redactor))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case eval.IsMapping(value) && value.LengthInt() > 0:
		for name, element := range value.Elements() {
			formattedName := name.AsString()
			if !hclsyntax.ValidIdentifier(formattedName) {
				formattedName = formatValue(name, "", redactor)
			}
			parts = append(parts, formattedName+" = "+formatValue(element, name.AsString(), redactor))
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	case redactor != nil && !value.IsNull() && value.Type().IsPrimitiveType():
		text, _ := eval.Convert(value, cty.String)
		if redacted := redactor.RedactValue(key, text.AsString()); redacted != text.AsString() {
			value = cty.StringVal(redacted)
		}
	}
	return string(hclwrite.TokensForValue(value).Bytes())
}

// redactArguments masks each element that is a secret because of the element before it, as in ["--password", "x"].
func redactArguments(elements []cty.Value, redactor *jobconf.Redactor) []cty.Value {
	for i := len(elements) - 1; i > 0 && redactor != nil; i-- {
		option, argument := elements[i-1], elements[i]
		if option.Type() != cty.String || argument.Type() != cty.String || option.IsNull() || argument.IsNull() {
			continue
		}
		if redactor.IsSecretArgument(option.AsString(), argument.AsString()) {
			elements[i] = cty.StringVal(jobconf.Masked)
		}
	}
	return elements
}
