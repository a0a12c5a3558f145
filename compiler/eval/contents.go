package eval

import (
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/schema"
)

// contents summarizes what a value contains, at any depth.
type contents struct {
	elements, bytes int
	unknown         bool
	// runTime, secret and object are one value of each kind, or cty.NilVal.
	runTime, secret, object cty.Value
	// exceededLimit describes the limit that the value exceeds, or is empty.
	exceededLimit string
}

func (c *contents) isOpaque() bool {
	return c.runTime != cty.NilVal || c.secret != cty.NilVal || c.object != cty.NilVal
}

// maxExponentBits is MaxDigits as a binary exponent, rounded up.
const maxExponentBits = schema.MaxDigits*10/3 + 4

func (c *contents) add(value cty.Value, depth int) {
	c.elements++
	switch {
	case c.elements > schema.MaxElements:
		c.exceededLimit = fmt.Sprintf("This value has more than %d elements.", schema.MaxElements)
	case depth > schema.MaxNesting:
		c.exceededLimit = fmt.Sprintf("This value is nested more than %d deep.", schema.MaxNesting)
	case !value.IsKnown():
		c.unknown = true
	case value.IsNull() || value.Type() == cty.Bool:
	case value.Type() == cty.String:
		c.bytes += len(value.AsString())
		if c.bytes > schema.MaxStringBytes {
			c.exceededLimit = textLimitMessage
		}
	case value.Type() == cty.Number:
		number := value.AsBigFloat()
		if exponent := number.MantExp(nil); number.IsInf() || exponent > maxExponentBits ||
			-exponent > maxExponentBits {
			c.exceededLimit = fmt.Sprintf("This evaluates to a number that is infinite, or has an exponent beyond %d.",
				schema.MaxDigits)
		}
	case value.Type().IsSetType() && value.Type().ElementType().IsPrimitiveType():
		// Its elements were checked when the set was built, and cty sorts a set for every iteration over it.
		c.elements += value.LengthInt()
	case value.Type().IsCapsuleType():
		switch value.EncapsulatedValue().(type) {
		case *runTime:
			c.runTime = value
		case *secret:
			c.secret = value
		default:
			c.object = value
		}
	default:
		for it := value.ElementIterator(); c.exceededLimit == "" && it.Next(); {
			_, element := it.Element()
			c.add(element, depth+1)
		}
	}
}

var textLimitMessage = fmt.Sprintf("This evaluates to more than %d MiB of text.", schema.MaxStringBytes>>20)

func summarizeContents(value cty.Value) *contents {
	c := &contents{}
	c.add(value, 0)
	return c
}

// IsStatic reports whether value contains no unknown, run-time or sensitive value and no reference.
func IsStatic(value cty.Value) bool {
	c := summarizeContents(value)
	return !c.unknown && !c.isOpaque()
}

// CheckLimits returns an error if value, which comes from outside the evaluator, exceeds a limit.
func CheckLimits(value cty.Value) error {
	if limitErr := summarizeContents(value).exceededLimit; limitErr != "" {
		return errors.New(limitErr)
	}
	return nil
}
