package eval

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

// Convert converts value as cty would, but in linear time, and passes run-time and sensitive values through: a list
// that contains one remains a tuple, and a map remains an object.
func Convert(value cty.Value, targetType cty.Type) (cty.Value, error) {
	switch {
	case targetType == cty.DynamicPseudoType || targetType.IsPrimitiveType() && value.Type() == targetType:
		return value, nil
	case !value.IsKnown():
		return cty.DynamicVal, nil
	case value.IsNull():
		return cty.NullVal(targetType.WithoutOptionalAttributesDeep()), nil
	case value.Type().IsCapsuleType():
		return convertCapsule(value, targetType)
	case (targetType.IsListType() || targetType.IsSetType()) && IsSequence(value):
		return convertSequence(value, targetType)
	case targetType.IsMapType() && IsMapping(value):
		return convertMap(value, targetType)
	case targetType.IsObjectType() && IsMapping(value):
		return convertObject(value, targetType)
	case !targetType.IsPrimitiveType() || !value.Type().IsPrimitiveType():
		return cty.NilVal, newTypeMismatchError(value, targetType)
	case targetType == cty.Number && value.Type() == cty.String && len(value.AsString()) > 2*schema.MaxDigits:
		return cty.NilVal, errors.New("a number is required")
	}
	converted, err := convert.Convert(value, targetType)
	if err == nil && targetType == cty.Number && CheckLimits(converted) != nil {
		return cty.NilVal, fmt.Errorf("a number with an exponent of at most %d is required", schema.MaxDigits)
	}
	return converted, err
}

func newTypeMismatchError(value cty.Value, targetType cty.Type) error {
	hint := ""
	if targetType.IsListType() && !isCollection(value) {
		hint = "; put it in [ ]"
	}
	return fmt.Errorf("%s is required, and this is %s%s", addArticle(targetType.FriendlyNameForConstraint()),
		Describe(value), hint)
}

func addArticle(noun string) string {
	if noun[0] == 'o' {
		return "an " + noun
	}
	return "a " + noun
}

func convertCapsule(value cty.Value, targetType cty.Type) (cty.Value, error) {
	if _, sensitive := SecretName(value); sensitive {
		return value, nil
	}
	r, ok := unwrapCapsule[runTime](value)
	if !ok || !targetType.IsPrimitiveType() {
		return cty.NilVal, newTypeMismatchError(value, targetType)
	}
	var expr el.Expr
	var err error
	switch {
	case targetType == cty.String:
		expr, err = el.AsText(r.expr)
	case targetType == cty.Bool:
		expr, err = el.AsBool(r.expr)
	case r.expr.Type().Numeric():
		expr = r.expr
	default:
		expr, err = el.AsNumber(r.expr)
	}
	if err != nil {
		return cty.NilVal, err
	}
	converted := newRunTimeValue(expr, r.size)
	if result, ok := unwrapCapsule[runTime](converted); ok {
		result.parts, result.literal = r.parts, r.literal
	}
	return converted, nil
}

// haveSameType reports whether values is non-empty and all have the same type, so that they need no unification.
func haveSameType(values []cty.Value) bool {
	return len(values) > 0 && !slices.ContainsFunc(values, func(v cty.Value) bool {
		return !v.Type().Equals(values[0].Type())
	})
}

func convertSequence(value cty.Value, targetType cty.Type) (cty.Value, error) {
	elements := value.AsValueSlice()
	for i, element := range elements {
		var err error
		elements[i], err = Convert(element, targetType.ElementType())
		if err != nil {
			return cty.NilVal, fmt.Errorf("element %d: %w", i, err)
		}
	}
	tuple := cty.TupleVal(elements)
	switch found := summarizeContents(tuple); {
	case found.unknown:
		return cty.DynamicVal, nil
	case found.isOpaque() && targetType.IsListType():
		return tuple, nil
	case found.secret != cty.NilVal:
		return found.secret, nil
	case found.isOpaque():
		return cty.NilVal,
			errors.New("a set's elements must be known at compile time; use a list, or a map with fixed keys")
	case haveSameType(elements) && targetType.IsListType():
		return cty.ListVal(elements), nil
	case haveSameType(elements):
		return cty.SetVal(elements), nil
	}
	return convert.Convert(tuple, targetType)
}

func convertMap(value cty.Value, targetType cty.Type) (cty.Value, error) {
	entries := value.AsValueMap()
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		var err error
		entries[key], err = Convert(entries[key], targetType.ElementType())
		if err != nil {
			return cty.NilVal, fmt.Errorf("element %q: %w", key, err)
		}
	}
	object := cty.ObjectVal(entries)
	switch {
	case !IsStatic(object):
		return object, nil
	case haveSameType(slices.Collect(maps.Values(entries))):
		return cty.MapVal(entries), nil
	}
	return convert.Convert(object, targetType)
}

// convertObject, unlike cty, rejects an attribute that the type does not have: dropping it would hide a misspelled
// optional attribute.
func convertObject(value cty.Value, targetType cty.Type) (cty.Value, error) {
	provided := value.AsValueMap()
	names := slices.Sorted(maps.Keys(targetType.AttributeTypes()))
	for _, name := range slices.Sorted(maps.Keys(provided)) {
		if !targetType.HasAttribute(name) {
			hint := diag.Suggest(name, names)
			return cty.NilVal, fmt.Errorf("there is no attribute %q in the type.%s", name, hint[:max(0, len(hint)-1)])
		}
	}
	attributes := make(map[string]cty.Value, len(names))
	for _, name := range names {
		attribute, found := provided[name]
		if !found {
			if !targetType.AttributeOptional(name) {
				return cty.NilVal, fmt.Errorf("attribute %q is required", name)
			}
			attribute = cty.NullVal(cty.DynamicPseudoType)
		}
		var err error
		attributes[name], err = Convert(attribute, targetType.AttributeType(name))
		if err != nil {
			return cty.NilVal, fmt.Errorf("attribute %q: %w", name, err)
		}
	}
	return cty.ObjectVal(attributes), nil
}
