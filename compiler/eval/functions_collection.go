package eval

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

// These functions replace cty's, either to pass run-time values through or to avoid cty's traversal of every
// argument on every call.

func newArgumentTypeError(index int, kind string, actual cty.Value) error {
	return function.NewArgErrorf(index, "%s is required, and this is %s", kind, Describe(actual))
}

func length(c *invocation) (cty.Value, error) {
	switch arg := c.args[0]; {
	case isCollection(arg):
		return cty.NumberIntVal(int64(arg.LengthInt())), nil
	case arg.Type() == cty.String:
		return stdlib.Strlen(arg)
	default:
		return cty.NilVal, newArgumentTypeError(0, "a collection, or a string known at compile time,", arg)
	}
}

func lookup(c *invocation) (cty.Value, error) {
	if len(c.args) > 3 {
		return cty.NilVal, errors.New("it takes a map, a key and a default")
	}
	mapping, key := c.args[0], c.args[1]
	switch {
	case len(c.args) == 2:
		return c.getIndex(mapping, key, c.at), nil
	case IsRunTime(mapping):
		element := c.getIndex(mapping, key, c.at)
		if !IsRunTime(element) {
			return element, nil
		}
		return c.buildConditional(c.buildBinary(el.Eq, element, cty.NullVal(anyType), c.at), c.args[2], element,
			c.at), nil
	case !IsMapping(mapping):
		return cty.NilVal, newArgumentTypeError(0, "a map", mapping)
	case IsRunTime(key):
		result := c.args[2]
		entries := mapping.AsValueMap()
		for _, name := range slices.Backward(slices.Sorted(maps.Keys(entries))) {
			result = c.buildConditional(c.buildBinary(el.Eq, key, cty.StringVal(name), c.at), entries[name], result,
				c.at)
		}
		return result, nil
	}
	key, ok := c.convertStatic(key, cty.String, c.at, "The key")
	if !ok {
		return key, nil
	}
	if element, found := lookupEntry(mapping, key); found {
		return element, nil
	}
	return c.args[2], nil
}

func element(c *invocation) (cty.Value, error) {
	list := c.args[0]
	if !IsSequence(list) || list.Type().IsSetType() || list.LengthInt() == 0 {
		return cty.NilVal, function.NewArgErrorf(0, "a list that is not empty is required")
	}
	index, ok := c.convertStatic(c.args[1], cty.Number, c.at, "The index")
	if !ok {
		return index, nil
	}
	i, accuracy := index.AsBigFloat().Int64()
	if accuracy != 0 {
		return cty.NilVal, function.NewArgErrorf(1, "an integer is required")
	}
	n := int64(list.LengthInt())
	return list.Index(cty.NumberIntVal((i%n + n) % n)), nil
}

func coalesce(c *invocation) (cty.Value, error) {
	candidates := slices.DeleteFunc(c.args, func(v cty.Value) bool {
		return v.IsNull() || v.RawEquals(cty.StringVal(""))
	})
	if len(candidates) == 0 {
		return cty.NilVal, errors.New("every argument is null or empty")
	}
	if !IsRunTime(candidates[0]) {
		return candidates[0], nil
	}
	result := candidates[len(candidates)-1]
	for _, candidate := range slices.Backward(candidates[:len(candidates)-1]) {
		if expr, err := ToExpr(candidate); err == nil && !el.MayBeEmpty(expr) {
			result = candidate
		} else if result.IsKnown() {
			// The candidate is printed twice: once as the test, and once as the result.
			fallback := result
			result = c.buildRunTimeValue(c.at, []cty.Value{candidate, candidate, fallback},
				func(operands []el.Expr) (el.Expr, error) {
					return el.Conditional(&el.Unary{Op: el.Empty, X: operands[0]}, operands[2], operands[0])
				})
			result = c.propagateLiteral(result, []cty.Value{candidate, fallback})
			result = c.recordPart(result, func(coalesced el.Expr) pathguard.Part {
				return pathguard.Coalesced(coalesced, expr, c.scope.Parts(candidate), c.scope.Parts(fallback))
			})
		}
	}
	return result, nil
}

func contains(c *invocation) (cty.Value, error) {
	list, sought := c.args[0], c.args[1]
	if !IsSequence(list) {
		return cty.NilVal, newArgumentTypeError(0, "a list or set", list)
	}
	if list.Type().IsSetType() && sought.Type().IsPrimitiveType() && list.Type().ElementType() == sought.Type() {
		return list.HasElement(sought), nil
	}
	if !IsRunTime(sought) {
		if result, ok := c.requireStatic(c.args, c.at, "contains", ""); !ok {
			return result, nil
		}
		return cty.BoolVal(findIndex(list, sought) >= 0), nil
	}
	var tests []cty.Value
	for _, item := range list.AsValueSlice() {
		if result, ok := propagateOpaque(item); ok {
			return result, nil
		}
		tests = append(tests, c.buildBinary(el.Eq, sought, item, c.at))
	}
	return combineConditions(c, el.Or, tests)
}

func findIndex(list, sought cty.Value) int {
	return slices.IndexFunc(list.AsValueSlice(), func(item cty.Value) bool {
		if item.Type() == cty.String && sought.Type() == cty.String && !item.IsNull() && !sought.IsNull() {
			return item.AsString() == sought.AsString()
		}
		return item.Equals(sought).True()
	})
}

func indexOf(c *invocation) (cty.Value, error) {
	if !IsSequence(c.args[0]) {
		return cty.NilVal, newArgumentTypeError(0, "a list", c.args[0])
	}
	i := findIndex(c.args[0], c.args[1])
	if i < 0 {
		return cty.NilVal, function.NewArgErrorf(1, "the list does not contain this element")
	}
	return cty.NumberIntVal(int64(i)), nil
}

func newFoldFunction(op el.Op) func(*invocation) (cty.Value, error) {
	return func(c *invocation) (cty.Value, error) { return combineConditions(c, op, c.args[0].AsValueSlice()) }
}

// combineConditions joins conditions with `and` or `or`, and constant-folds those that are known.
func combineConditions(c *invocation, op el.Op, conditions []cty.Value) (cty.Value, error) {
	decisive := cty.BoolVal(op == el.Or)
	result := decisive.Not()
	for _, condition := range conditions {
		if propagated, ok := propagateOpaque(result, condition); ok {
			return propagated, nil
		}
		switch {
		case condition.IsNull():
			return cty.NilVal, function.NewArgErrorf(0, "an element is null")
		case condition.RawEquals(decisive):
			return decisive, nil
		case !IsRunTime(condition):
		case IsRunTime(result):
			result = c.buildBinary(op, result, condition, c.at)
		default:
			result = condition
		}
	}
	return result, nil
}

func distinct(c *invocation) (cty.Value, error) {
	if c.args[0].LengthInt() == 0 {
		return c.args[0], nil
	}
	seen := cty.NewValueSet(c.args[0].Type().ElementType())
	return cty.ListVal(slices.DeleteFunc(c.args[0].AsValueSlice(), func(item cty.Value) bool {
		defer seen.Add(item)
		return seen.Has(item)
	})), nil
}

func numberRange(c *invocation) (cty.Value, error) {
	start, end, step := cty.Zero, c.args[0], cty.NumberIntVal(1)
	if len(c.args) > 1 {
		start, end = c.args[0], c.args[1]
	}
	switch {
	case len(c.args) > 3:
		return cty.NilVal, errors.New("it takes a start, an end and a step")
	case len(c.args) == 3:
		step = c.args[2]
	case end.LessThan(start).True():
		step = step.Negate()
	}
	if step.AsBigFloat().Sign() == 0 {
		return cty.NilVal, function.NewArgErrorf(2, "the step cannot be 0")
	}
	count, _ := end.Subtract(start).Divide(step).AsBigFloat().Float64()
	switch {
	case count > schema.MaxInstances:
		return cty.NilVal, limitError(fmt.Sprintf("range returns at most %d numbers.", schema.MaxInstances))
	case count < 0:
		return cty.NilVal, errors.New("the sign of the step does not match the direction from start to end")
	case count == 0:
		return cty.ListValEmpty(cty.Number), nil
	}
	var numbers []cty.Value
	for number := start; float64(len(numbers)) < count; number = number.Add(step) {
		numbers = append(numbers, number)
	}
	return cty.ListVal(numbers), nil
}

func sum(c *invocation) (cty.Value, error) {
	total := cty.Zero
	for _, number := range c.args[0].AsValueSlice() {
		if number.IsNull() {
			return cty.NilVal, function.NewArgErrorf(0, "an element is null")
		}
		total = total.Add(number)
	}
	return total, nil
}

func one(c *invocation) (cty.Value, error) {
	switch elements := c.args[0].AsValueSlice(); len(elements) {
	case 0:
		return cty.NullVal(anyType), nil
	case 1:
		return elements[0], nil
	default:
		return cty.NilVal, function.NewArgErrorf(0, "it has %d elements, but at most one is allowed", len(elements))
	}
}

func transpose(c *invocation) (cty.Value, error) {
	groups := map[string][]cty.Value{}
	for it := c.args[0].ElementIterator(); it.Next(); {
		key, list := it.Element()
		if list.IsNull() || slices.ContainsFunc(list.AsValueSlice(), cty.Value.IsNull) {
			return cty.NilVal, function.NewArgErrorf(0, "the list of key %q is null or contains null", key.AsString())
		}
		for _, item := range list.AsValueSlice() {
			groups[item.AsString()] = append(groups[item.AsString()], key)
		}
	}
	return Convert(buildGroupedObject(groups, true), cty.Map(stringList))
}

func checkProductLimit(c *invocation) error {
	product := 1.0
	for _, arg := range c.args {
		if IsSequence(arg) {
			product *= float64(arg.LengthInt())
		}
	}
	if product > schema.MaxInstances {
		return limitError(fmt.Sprintf("setproduct returns at most %d combinations, but these arguments have %.0f.",
			schema.MaxInstances, product))
	}
	return nil
}
