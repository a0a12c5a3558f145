package testsuite

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/howdah-hcl/howdah/compiler/eval"
)

// compareValues is == in a test file. HCL's own is false for values of different types, such as a list and the tuple
// that [ ] produces; this compares their contents, and rejects operands that can never be equal.
func compareValues(x, y cty.Value) (cty.Value, error) {
	for _, operand := range []cty.Value{x, y} {
		for _, nested := range cty.DeepValues(operand) {
			if nested.Type().IsCapsuleType() && nested.IsKnown() {
				return cty.NilVal, fmt.Errorf("%s cannot be compared", describeOpaque(nested))
			}
		}
	}
	xShape, yShape := getShape(x.Type()), getShape(y.Type())
	if xShape != yShape && xShape != dynamicShape && yShape != dynamicShape {
		return cty.NilVal, fmt.Errorf("%s is never equal to %s", describeType(x.Type()), describeType(y.Type()))
	}
	if !x.IsWhollyKnown() || !y.IsWhollyKnown() {
		return cty.UnknownVal(cty.Bool), nil
	}
	return cty.BoolVal(haveEqualContents(x, y)), nil
}

func describeOpaque(value cty.Value) string {
	if name, isSecret := eval.SecretName(value); isSecret {
		return name + " is sensitive, and"
	}
	if _, isObject := eval.AsObject[eval.Object](value); isObject {
		return eval.Describe(value) + " is a reference, so read one of its attributes; it"
	}
	return "a value that only Oozie computes"
}

// shape is a class of types whose values can be equal.
type shape uint8

const (
	// dynamicShape is that of a value that may have any type.
	dynamicShape shape = iota
	sequenceShape
	mappingShape
	primitiveShape
)

func getShape(t cty.Type) shape {
	switch {
	case t.IsListType() || t.IsTupleType() || t.IsSetType():
		return sequenceShape
	case t.IsMapType() || t.IsObjectType():
		return mappingShape
	case t.IsPrimitiveType():
		return primitiveShape
	}
	return dynamicShape
}

func describeType(t cty.Type) string { return eval.Describe(cty.UnknownVal(t)) }

// haveEqualContents compares known values: a number or a bool equals the text that it prints as, and an
// absent value equals "". A set is compared without regard to order.
func haveEqualContents(x, y cty.Value) bool {
	switch {
	case x.IsNull() || y.IsNull():
		return isAbsent(x) && isAbsent(y)
	case getShape(x.Type()) != getShape(y.Type()):
		return false
	case eval.IsMapping(x):
		xValues, yValues := x.AsValueMap(), y.AsValueMap()
		return containsEntries(xValues, yValues) && containsEntries(yValues, xValues)
	case x.Type().IsSetType() || y.Type().IsSetType():
		return containsElements(x, y) && containsElements(y, x)
	case eval.IsSequence(x):
		return slices.EqualFunc(x.AsValueSlice(), y.AsValueSlice(), haveEqualContents)
	}
	// The text is not read as a number, which would hide a missing or an extra zero.
	xText, xErr := convert.Convert(x, cty.String)
	yText, yErr := convert.Convert(y, cty.String)
	return xErr == nil && yErr == nil && xText.Equals(yText).True()
}

func isAbsent(value cty.Value) bool { return value.IsNull() || value.RawEquals(cty.StringVal("")) }

// containsEntries reports whether mapping has each of entries that is not null.
func containsEntries(mapping, entries map[string]cty.Value) bool {
	for key, value := range entries {
		other, found := mapping[key]
		if found && !haveEqualContents(value, other) || !found && !value.IsNull() {
			return false
		}
	}
	return true
}

// containsElements reports whether each element of subset is in sequence.
func containsElements(sequence, subset cty.Value) bool {
	candidates, texts := sequence.AsValueSlice(), map[string]bool{}
	for _, candidate := range candidates {
		if candidate.Type() == cty.String && !candidate.IsNull() {
			texts[candidate.AsString()] = true
		}
	}
	return !slices.ContainsFunc(subset.AsValueSlice(), func(element cty.Value) bool {
		if element.Type() == cty.String && !element.IsNull() && texts[element.AsString()] {
			return false
		}
		return !slices.ContainsFunc(candidates, func(other cty.Value) bool { return haveEqualContents(element, other) })
	})
}
