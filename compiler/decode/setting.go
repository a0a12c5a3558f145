package decode

import (
	"regexp"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

// settingDecoder converts the value of one attribute to the type in its schema.
type settingDecoder struct {
	*model.Setting
	spec  *schema.Setting
	expr  hclsyntax.Expression
	scope *eval.Scope
}

// evaluateSetting returns an attribute as a setting, and as the value that it evaluated to.
func evaluateSetting(scope *eval.Scope, spec *schema.Setting, expr hclsyntax.Expression) (*model.Setting, cty.Value) {
	value, isValid := scope.EvaluatePartial(expr)
	setting := &model.Setting{Name: spec.Name, Range: expr.Range(), IsNull: value.IsNull(), IsInvalid: !isValid}
	d := settingDecoder{setting, spec, expr, scope}
	switch {
	case d.IsNull || !value.IsKnown():
	case rejectSecret(scope, value, d.Range):
		d.IsInvalid = true
	case spec.Type == schema.Value:
	case spec.Type == schema.Strings:
		d.decodeList(value)
	case spec.Type == schema.StringMap:
		d.decodeMap(value)
	default:
		d.Value = d.decodeScalar(value, d.Range, spec.Type)
	}
	return setting, value
}

// rejectSecret reports an error, and returns true, if value comes from a sensitive variable.
func rejectSecret(scope *eval.Scope, value cty.Value, source hcl.Range) bool {
	name, isSecret := eval.SecretName(value)
	if isSecret {
		scope.Errorf(source, diag.SensitiveValueInFile,
			"This comes from %s, which is sensitive, and it would be written to a file. "+
				"Use credential_provider, or a param with sensitive = true, which is sent only at submission.", name)
	}
	return isSecret
}

func (d settingDecoder) reportWrongType(source hcl.Range, reason string) model.Value {
	d.IsInvalid = true
	d.scope.Errorf(source, diag.WrongType, "Invalid value for %q: %s.", d.Name, reason)
	return model.Value{}
}

func (d settingDecoder) decodeList(list cty.Value) {
	if !eval.IsSequence(list) {
		if d.spec.Flags&schema.OrString == 0 || eval.IsMapping(list) {
			d.reportWrongType(d.Range, "a list in [ ] is required, and this is "+eval.Describe(list))
		} else if value := d.decodeScalar(list, d.Range, schema.String); value.IsSet() {
			d.List, d.IsScalar = []model.Value{value}, true
		}
		return
	}
	literal, _ := d.expr.(*hclsyntax.TupleConsExpr)
	d.List = make([]model.Value, 0, list.LengthInt())
	for i, element := range list.AsValueSlice() {
		source := d.Range
		if literal != nil {
			source = literal.Exprs[i].Range()
		}
		if value := d.decodeScalar(element, source, schema.String); value.IsSet() {
			d.List = append(d.List, value)
		}
	}
}

func (d settingDecoder) decodeMap(mapping cty.Value) {
	if !eval.IsMapping(mapping) {
		d.reportWrongType(d.Range, "a map in { } is required, and this is "+eval.Describe(mapping))
		return
	}
	items := IndexLiteralItems(d.expr)
	for key, element := range mapping.Elements() {
		entry := model.Entry{Key: key.AsString()}
		item, found := items[entry.Key]
		if !found {
			item = hclsyntax.ObjectConsItem{KeyExpr: d.expr, ValueExpr: d.expr}
		}
		if !element.IsNull() {
			entry.Value = d.decodeScalar(element, item.ValueExpr.Range(), schema.String)
		}
		entry.Range = hcl.RangeBetween(item.KeyExpr.Range(), item.ValueExpr.Range())
		d.Entries = append(d.Entries, entry)
	}
}

// IndexLiteralItems returns the items of a map literal by their literal keys, for exact ranges in diagnostics.
func IndexLiteralItems(expr hclsyntax.Expression) map[string]hclsyntax.ObjectConsItem {
	literal, ok := expr.(*hclsyntax.ObjectConsExpr)
	if !ok {
		return nil
	}
	items := make(map[string]hclsyntax.ObjectConsItem, len(literal.Items))
	for _, item := range literal.Items {
		switch key := item.KeyExpr.(*hclsyntax.ObjectConsKeyExpr).Wrapped.(type) {
		case *hclsyntax.ScopeTraversalExpr:
			items[key.Traversal.RootName()] = item
		case *hclsyntax.TemplateExpr:
			if key.IsStringLiteral() {
				if name := key.Parts[0].(*hclsyntax.LiteralValueExpr).Val; name.Type() == cty.String {
					items[name.AsString()] = item
				}
			}
		}
	}
	return items
}

// decodeScalar converts one value. A run-time value keeps its own type, which a callee's param may need.
func (d settingDecoder) decodeScalar(value cty.Value, source hcl.Range, expected schema.Type) model.Value {
	switch {
	case !value.IsKnown():
		return model.Value{}
	case rejectSecret(d.scope, value, source):
		d.IsInvalid = true
		return model.Value{}
	case value.IsNull():
		return d.reportWrongType(source, "an element is null; compact(...) removes those")
	case expected == schema.Duration && value.Type() == cty.String:
		minutes, ok := parseMinutes(value.AsString())
		if !ok {
			return d.reportWrongType(source, `whole minutes are required, as a number or as "30m", "2h" or "1d"`)
		}
		value = cty.NumberIntVal(int64(minutes))
	}
	converted, err := d.scope.TryConvert(value, primitiveTypes[expected])
	if err != nil {
		return d.reportWrongType(source, err.Error())
	}
	if eval.IsRunTime(value) {
		converted = value
	}
	expr, err := eval.ToExpr(converted)
	if err != nil {
		return d.reportWrongType(source, err.Error())
	}
	text, known := el.StaticText(expr)
	switch {
	case !known && d.spec.Flags&schema.RunTime == 0:
		d.IsInvalid = true
		d.scope.Errorf(source, diag.NotConstant,
			"%q must be known at compile time, and this is known only at run time. "+
				"Use a variable instead of a param.", d.Name)
		return model.Value{}
	case known && primitiveTypes[expected] == cty.Number:
		if _, err := strconv.ParseInt(text, 10, 32); err != nil {
			return d.reportWrongType(source, "a whole number of at most 9 digits is required")
		}
	}
	return model.Value{
		Expr: expr, Range: source, Directory: d.scope.Dir, Verbatim: d.scope.Verbatim,
		RecordedParts: d.scope.RecordedParts(value),
	}
}

var primitiveTypes = [...]cty.Type{
	schema.String: cty.String, schema.Integer: cty.Number, schema.Duration: cty.Number, schema.Bool: cty.Bool,
}

var durationPattern = regexp.MustCompile(`^(?:(\d{1,5})d)?\s*(?:(\d{1,6})h)?\s*(?:(\d{1,8})m)?$`)

// parseMinutes parses "90", "90m", "1h30m" or "2d".
func parseMinutes(text string) (int, bool) {
	if minutes, err := strconv.Atoi(text); err == nil {
		return minutes, true
	}
	match := durationPattern.FindStringSubmatch(text)
	if match == nil || text == "" {
		return 0, false
	}
	minutes := 0
	for i, unit := range []int{24 * 60, 60, 1} {
		count, _ := strconv.Atoi(match[i+1]) // An absent unit counts as 0.
		minutes += count * unit
	}
	return minutes, true
}
