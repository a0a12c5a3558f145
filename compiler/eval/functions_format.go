package eval

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

// verbPattern matches one verb of format: flags, width, precision, argument number and letter.
var verbPattern = regexp.MustCompile(`%([-+# 0]*)(\d*)(?:\.(\d*))?(?:\[(\d+)\])?([a-zA-Z%])`)

// checkFormatLimits rejects widths and numbers that would take minutes to print.
func checkFormatLimits(c *invocation) error {
	for _, match := range verbPattern.FindAllStringSubmatch(c.stringArg(0), -1) {
		if len(match[2]) > 4 || len(match[3]) > 3 {
			return limitError("A verb's width may be at most 9999, and its precision 999.")
		}
	}
	for _, arg := range c.args[1:] {
		items := []cty.Value{arg}
		if IsSequence(arg) {
			items = arg.AsValueSlice()
		}
		for _, item := range items {
			if item.Type() == cty.String && !item.IsNull() && hugeNumberPattern.MatchString(item.AsString()) &&
				numericVerbPattern.MatchString(c.stringArg(0)) {
				return limitError(fmt.Sprintf("A number may have an exponent of at most %d.", schema.MaxDigits))
			}
		}
	}
	return nil
}

var (
	hugeNumberPattern  = regexp.MustCompile(`^[-+]?[\d.]+[eEpP][-+]?\d{4,}$`)
	numericVerbPattern = regexp.MustCompile(`%[^a-zA-Z%]*[bdoxXeEfgG]`)
)

func format(c *invocation) (cty.Value, error) {
	if c.args[0].Type() != cty.String || c.args[0].IsNull() {
		return cty.NilVal, function.NewArgErrorf(0, "the format must be a string that is known at compile time")
	}
	if err := checkFormatLimits(c); err != nil {
		return cty.NilVal, err
	}
	if slices.ContainsFunc(c.args, IsRunTime) {
		return formatByVerb(c)
	}
	if result, ok := c.requireStatic(c.args, c.at, "format", ""); !ok {
		return result, nil
	}
	// The library rejects a malformed verb, which formatByVerb would treat as text.
	if _, err := stdlib.FormatFunc.Call(c.args); err != nil {
		return cty.NilVal, err
	}
	return formatByVerb(c)
}

// formatList calls format for each index of the lists among its arguments.
func formatList(c *invocation) (cty.Value, error) {
	if c.args[0].IsNull() || slices.ContainsFunc(c.args[1:], cty.Value.IsNull) {
		return cty.NilVal, errors.New("an argument is null")
	}
	if err := checkFormatLimits(c); err != nil {
		return cty.NilVal, err
	}
	// The library checks the verbs and the lengths of the lists.
	formatted, err := stdlib.FormatListFunc.Call(c.args)
	if err != nil || formatted.LengthInt() == 0 {
		return formatted, err
	}
	columns := make([][]cty.Value, len(c.args))
	for i, arg := range c.args {
		if IsSequence(arg) {
			columns[i] = arg.AsValueSlice()
		}
	}
	rows := make([]cty.Value, formatted.LengthInt())
	for row := range rows {
		args := slices.Clone(c.args)
		for i, column := range columns {
			if column != nil {
				args[i] = column[row]
			}
		}
		rows[row], err = formatByVerb(&invocation{c.evaluator, c.scope, c.at, args})
		if err != nil || !rows[row].IsKnown() {
			return rows[row], err
		}
	}
	return cty.ListVal(rows), nil
}

// formatByVerb formats each argument on its own, and concatenates the results as a template does.
func formatByVerb(c *invocation) (cty.Value, error) {
	var isLiteral []bool
	text, next, highest := c.stringArg(0), 1, 0
	var parts []cty.Value
	for match := verbPattern.FindStringSubmatchIndex(text); match != nil; match = verbPattern.FindStringSubmatchIndex(text) {
		parts, isLiteral = append(parts, cty.StringVal(text[:match[0]])), append(isLiteral, true)
		spec := text[match[0]:match[1]]
		if match[8] >= 0 {
			next, _ = strconv.Atoi(text[match[8]:match[9]])
			spec = text[match[0]:match[8]-1] + text[match[9]+1:match[1]]
		}
		text = text[match[1]:]
		if spec == "%%" {
			parts, isLiteral = append(parts, cty.StringVal("%")), append(isLiteral, true)
			continue
		}
		part, err := formatArgument(c, spec, next)
		if err != nil {
			return cty.NilVal, err
		}
		parts, isLiteral = append(parts, part), append(isLiteral, false)
		highest, next = max(highest, next), next+1
	}
	if highest < len(c.args)-1 {
		return cty.NilVal, function.NewArgErrorf(highest+1, "the format has no verb for it")
	}
	parts, isLiteral = append(parts, cty.StringVal(text)), append(isLiteral, true)
	result := c.concatenate(parts, c.at, func(i int) bool { return isLiteral[i] })
	// The format itself may have been composed with an empty value.
	if recorded := c.scope.RecordedParts(c.args[0]); mayRemoveSegment(recorded) {
		operand := pathguard.Part{Expr: el.Text(""), Kind: pathguard.Literal, Operands: [][]pathguard.Part{recorded}}
		result = c.scope.WithParts(result, append(slices.Clip(c.scope.Parts(result)), operand))
	}
	return result, nil
}

func formatArgument(c *invocation, spec string, index int) (cty.Value, error) {
	if index < 1 || index >= len(c.args) {
		return cty.NilVal, fmt.Errorf("there is no argument for %s", spec)
	}
	arg := c.args[index]
	if strings.ContainsAny(spec[len(spec)-1:], "svq") {
		c.checkPrinted(arg)
	}
	if isString(arg) && (spec == "%s" || spec == "%v") {
		return arg, nil
	}
	if !IsRunTime(arg) {
		if result, ok := c.requireStatic([]cty.Value{arg}, c.at, "format", ""); !ok {
			return result, nil
		}
		return stdlib.Format(cty.StringVal(spec), arg)
	}
	if expr, _ := ToExpr(arg); spec != "%s" && spec != "%v" && (spec != "%d" || !expr.Type().Numeric()) {
		return cty.NilVal, function.NewArgErrorf(index,
			"a run-time value can only be formatted with %%s or %%v, or %%d for a number; not with %s", spec)
	}
	return Convert(arg, cty.String)
}
