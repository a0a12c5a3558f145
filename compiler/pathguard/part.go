// Package pathguard keeps interpolated values from widening a destructive path: a path that a job deletes, moves or
// changes recursively.
//
// The evaluator records how each string was composed, as a list of Part. DeriveConstraints derives from that list the
// Rule that each value must satisfy. The compiler checks the values that it knows, and Guard checks the others in the
// job.
package pathguard

import (
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

// Kind is the origin of a Part.
type Kind uint8

const (
	// Value is an interpolated value, or a string of unknown origin.
	Value Kind = iota
	// Literal is text that the author wrote as part of the path.
	Literal
	// Pattern is a value in glob(), which may contain glob characters.
	Pattern
)

// Part is one component of a string. Parts are immutable.
type Part struct {
	Expr el.Expr
	Kind Kind
	// Branches are the alternatives of an Expr that selects one at run time.
	Branches []Branch
	// Operands are the strings from which a function computed Expr.
	Operands [][]Part
}

// Branch is the string that a Part evaluates to when Condition is true.
type Branch struct {
	Condition el.Expr
	Parts     []Part
}

// Conditional returns the Part for expr, which evaluates to whenTrue or whenFalse depending on condition.
func Conditional(expr, condition el.Expr, whenTrue, whenFalse []Part) Part {
	return Part{Expr: expr, Branches: []Branch{{condition, whenTrue}, {el.LogicalNot(condition), whenFalse}}}
}

// Coalesced returns the Part for expr, which evaluates to value, or to a fallback if value is empty.
func Coalesced(expr, value el.Expr, valueParts, fallbackParts []Part) Part {
	if len(valueParts) == 1 && valueParts[0].Branches != nil {
		// An empty branch is not an error here, so the value is checked as a whole.
		valueParts = []Part{{Expr: value, Kind: valueParts[0].Kind, Operands: [][]Part{valueParts}}}
	}
	return Conditional(expr, &el.Unary{Op: el.Empty, X: value}, fallbackParts, valueParts)
}

// WithDefault returns the Part for an optional param whose default consists of defaultParts.
func WithDefault(param *el.Param, defaultParts []Part) Part {
	property := &el.Param{Key: param.Key, ValueType: param.ValueType, Optional: true}
	return Coalesced(param, property, []Part{{Expr: property}}, defaultParts)
}

// Decompose returns the parts of an expression for which the evaluator recorded none, such as EL written by hand.
func Decompose(expr el.Expr) []Part {
	switch expr := expr.(type) {
	case el.Template:
		return decomposeConcatenation(expr)
	case *el.Cond:
		return []Part{Conditional(expr, expr.If, Decompose(expr.Then), Decompose(expr.Else))}
	case *el.Param:
		if expr.Default != nil {
			return []Part{WithDefault(expr, Decompose(expr.Default))}
		}
	case *el.Call:
		if expr.Name == "concat" {
			return decomposeConcatenation(expr.Args)
		}
		operands := make([][]Part, len(expr.Args))
		for i, arg := range expr.Args {
			operands[i] = Decompose(arg)
		}
		return []Part{Computed(expr, operands)}
	}
	return []Part{{Expr: expr}}
}

func decomposeConcatenation(exprs []el.Expr) []Part {
	var parts []Part
	for _, expr := range exprs {
		if text, known := el.StaticText(expr); known && text != "" {
			parts = append(parts, Part{Expr: expr, Kind: Literal})
		} else {
			parts = append(parts, Decompose(expr)...)
		}
	}
	return parts
}

// Computed returns the Part for the result of a function. It keeps the operands that are composed of several values.
func Computed(result el.Expr, operands [][]Part) Part {
	operands = slices.DeleteFunc(operands, func(parts []Part) bool {
		return len(parts) == 0 || len(parts) == 1 && parts[0].Branches == nil && parts[0].Operands == nil
	})
	if len(operands) == 0 {
		operands = nil
	}
	return Part{Expr: result, Operands: operands}
}

// Interpolated returns parts as an operand of a template. A string literal is a Value once it is interpolated.
func Interpolated(parts []Part) []Part {
	if len(parts) == 1 && parts[0].Kind == Literal {
		return []Part{{Expr: parts[0].Expr}}
	}
	return parts
}

// AsPattern returns parts with glob characters allowed in each value.
func AsPattern(parts []Part) []Part {
	parts = slices.Clone(parts)
	for i := range parts {
		if parts[i].Kind == Value || len(parts) == 1 {
			parts[i].Kind = Pattern
		}
	}
	return parts
}

// NeedsRecord reports whether DeriveConstraints can differ between parts and their concatenation as a single Value.
func NeedsRecord(parts []Part) bool {
	return slices.ContainsFunc(parts, func(part Part) bool {
		text, known := el.StaticText(part.Expr)
		switch {
		case !known || part.Kind == Pattern || part.MayRemoveSegment():
			return true
		case part.Kind == Value:
			return false
		}
		return strings.ContainsAny(text, globCharacters) || strings.Contains(text, "/.") ||
			strings.HasSuffix(text, "//") || strings.Contains(text, "///")
	})
}

// MayRemoveSegment reports whether p is a known value that is empty or has a dot segment, or was computed from one.
// A function can make such a path look complete, as trimsuffix and dirname do.
func (p Part) MayRemoveSegment() bool {
	text, known := el.StaticText(p.Expr)
	return p.Operands != nil || known && p.Kind != Literal &&
		(lacksName(text) || text[0] == '.' || strings.Contains(text, "/."))
}

func lacksName(text string) bool { return strings.Trim(text, "/ \t\r\n") == "" }

// CountParts returns the number of parts at all depths, but stops counting above limit.
func CountParts(parts []Part, limit int) int {
	count := len(parts)
	for _, part := range parts {
		for _, operand := range part.Operands {
			if count > limit {
				return count
			}
			count += CountParts(operand, limit-count)
		}
	}
	return count
}

// isAlwaysName reports whether every value of a run-time expression is non-empty and free of glob characters and
// dot segments.
func isAlwaysName(expr el.Expr) bool {
	switch expr := expr.(type) {
	case *el.Param:
		return expr.Plain
	case *el.Ref:
		return !expr.Optional
	case el.Var:
		_, isConstant := schema.ELConstants[string(expr)]
		return isConstant
	case *el.Call:
		function := schema.LookupELFunction(expr.Name)
		return function != nil && function.Result == schema.PlainText && !slices.Contains(function.Params, schema.ELMap)
	case *el.Unary, *el.Binary:
		return true
	}
	return false
}
