package eval

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/schema/el"
)

// provenance records how the strings of one compilation were composed, for the checks of destructive paths.
//
// A record is keyed by the address of the string's bytes, which cty preserves through collections, sets and map keys.
// cty marks are unsuitable: a set moves the marks of one element to all, and a map key cannot have any. A string
// without a record is treated as one interpolated value, which is the strictest interpretation.
type provenance struct {
	records sync.Map
	// compacted has the strings of each list from which compact removed an empty string.
	compacted sync.Map
}

type stringIdentity struct {
	data   *byte
	length int
}

func identifyString(text string) stringIdentity {
	return stringIdentity{(*byte)(reflect.ValueOf(text).UnsafePointer()), len(text)}
}

func (p *provenance) lookup(text string) []pathguard.Part {
	record, _ := p.records.Load(identifyString(text))
	parts, _ := record.([]pathguard.Part)
	return parts
}

// maxRecordedParts bounds a record, which a template that repeats a local could otherwise double at each step.
const maxRecordedParts = 1000

// attach returns value, a string or run-time value, with a record of its parts.
func (p *provenance) attach(value cty.Value, parts []pathguard.Part) cty.Value {
	if !isString(value) && !IsRunTime(value) {
		return value
	}
	if pathguard.CountParts(parts, maxRecordedParts) > maxRecordedParts {
		expr, _ := ToExpr(value)
		parts = []pathguard.Part{pathguard.Computed(expr, [][]pathguard.Part{emptySegment})}
	}
	if r, ok := unwrapCapsule[runTime](value); ok {
		recorded := *r
		recorded.parts = parts
		return cty.CapsuleVal(runTimeType, &recorded)
	}
	if value.AsString() == "" || !pathguard.NeedsRecord(parts) {
		return value
	}
	value = cty.StringVal(strings.Clone(value.AsString()))
	p.records.Store(identifyString(value.AsString()), parts)
	return value
}

// emptySegment is the operand of a string that may have lost a path segment.
var emptySegment = []pathguard.Part{{Expr: el.Text("/"), Kind: pathguard.Literal}, {Expr: el.Text("")}}

func isString(value cty.Value) bool {
	return value.Type() == cty.String && value.IsKnown() && !value.IsNull()
}

// RecordedParts returns how value was composed, or nil if pathguard.Decompose can derive that from its expression.
func (s *Scope) RecordedParts(value cty.Value) []pathguard.Part {
	if r, ok := unwrapCapsule[runTime](value); ok {
		return r.parts
	}
	if isString(value) {
		return s.Files.provenance.lookup(value.AsString())
	}
	return nil
}

// WithParts returns value with a record of how it was composed. If parts is nil, it returns value as it is.
func (s *Scope) WithParts(value cty.Value, parts []pathguard.Part) cty.Value {
	if parts == nil {
		return value
	}
	return s.Files.provenance.attach(value, parts)
}

// Parts returns how a string, number, bool or run-time value was composed.
func (s *Scope) Parts(value cty.Value) []pathguard.Part {
	if parts := s.RecordedParts(value); parts != nil {
		return parts
	}
	if !value.IsKnown() {
		return nil
	}
	expr, err := ToExpr(value)
	if err != nil {
		return nil
	}
	return pathguard.Decompose(expr)
}

// recordLiteral records that a string literal with a slash is a path as its author wrote it. In the value of a
// project's variable it is input, like that of --var.
func (ev *evaluator) recordLiteral(value cty.Value) cty.Value {
	if ev.scope.IsInput || !isString(value) || !strings.Contains(value.AsString(), "/") {
		return value
	}
	parts := []pathguard.Part{{Expr: el.Text(value.AsString()), Kind: pathguard.Literal}}
	if pathguard.NeedsRecord(parts) {
		// The syntax tree owns these bytes, so they need no copy to be unique.
		ev.scope.Files.provenance.records.Store(identifyString(value.AsString()), parts)
	}
	return value
}

// recordConcatenation returns result, the concatenation of operands, with a record of its parts.
func (ev *evaluator) recordConcatenation(
	result cty.Value, operands []cty.Value, isLiteral func(index int) bool,
) cty.Value {
	if !isString(result) && !IsRunTime(result) {
		return result
	}
	parts := make([]pathguard.Part, 0, min(len(operands), maxRecordedParts))
	for i, operand := range operands {
		switch recorded := ev.scope.RecordedParts(operand); {
		case len(parts) > maxRecordedParts:
		case recorded != nil && isLiteral(i):
			parts = append(parts, recorded...)
		case recorded != nil:
			parts = append(parts, pathguard.Interpolated(recorded)...)
		case !isString(operand):
			parts = append(parts, ev.scope.Parts(operand)...)
		case isLiteral(i):
			parts = append(parts, pathguard.Part{Expr: el.Text(operand.AsString()), Kind: pathguard.Literal})
		default:
			parts = append(parts, pathguard.Part{Expr: el.Text(operand.AsString())})
		}
	}
	return ev.scope.WithParts(result, parts)
}

// recordPart returns result with a record of the one part that build makes of its expression.
func (ev *evaluator) recordPart(result cty.Value, build func(el.Expr) pathguard.Part) cty.Value {
	if r, ok := unwrapCapsule[runTime](result); ok {
		return ev.scope.WithParts(result, []pathguard.Part{build(r.expr)})
	}
	return result
}

// recordOperands returns the result of a function that computes strings from its arguments. Each new string in the
// result keeps the records of those arguments, so that no function hides an empty path segment.
func (ev *evaluator) recordOperands(result cty.Value, args []cty.Value) cty.Value {
	var operands [][]pathguard.Part
	for _, arg := range args {
		visitLeaves(arg, func(leaf cty.Value) {
			if parts := ev.scope.RecordedParts(leaf); len(operands) < maxRecordedParts && mayRemoveSegment(parts) {
				operands = append(operands, parts)
			}
		})
	}
	if operands == nil {
		return result
	}
	result, _ = cty.Transform(result, func(_ cty.Path, value cty.Value) (cty.Value, error) {
		if !isString(value) || ev.scope.RecordedParts(value) != nil {
			return value, nil
		}
		return ev.scope.WithParts(value, []pathguard.Part{{Expr: el.Text(value.AsString()), Operands: operands}}), nil
	})
	return result
}

func mayRemoveSegment(parts []pathguard.Part) bool {
	return slices.ContainsFunc(parts, pathguard.Part.MayRemoveSegment)
}

// visitLeaves calls visit for each known value in value that is not a collection.
func visitLeaves(value cty.Value, visit func(cty.Value)) {
	if isCollection(value) {
		for _, element := range value.Elements() {
			visitLeaves(element, visit)
		}
	} else if value.IsKnown() && !value.IsNull() {
		visit(value)
	}
}

// markPattern implements glob(value).
func markPattern(c *invocation) (cty.Value, error) {
	return c.scope.WithParts(c.args[0], pathguard.AsPattern(c.scope.Parts(c.args[0]))), nil
}

// compact removes nulls and empty strings. If it removes an empty string it marks the others, so that
// recordRemovedSegment can detect that a path joined from them lacks a segment.
func compact(c *invocation) (cty.Value, error) {
	result, err := stdlib.Compact(c.args[0])
	isEmpty := func(element cty.Value) bool { return isString(element) && element.AsString() == "" }
	if err != nil || result.LengthInt() == 0 || !slices.ContainsFunc(c.args[0].AsValueSlice(), isEmpty) {
		return result, err
	}
	provenance := &c.scope.Files.provenance
	elements := result.AsValueSlice()
	for i, element := range elements {
		elements[i] = cty.StringVal(strings.Clone(element.AsString()))
		identity := identifyString(elements[i].AsString())
		provenance.records.Store(identity, provenance.lookup(element.AsString()))
		provenance.compacted.Store(identity, true)
	}
	return cty.ListVal(elements), nil
}

// recordRemovedSegment returns joined, the join of operands by slashes, with a record of an empty segment if compact
// removed one from among the operands.
func (ev *evaluator) recordRemovedSegment(joined cty.Value, operands []cty.Value) cty.Value {
	isCompacted := func(operand cty.Value) bool {
		if !isString(operand) {
			return false
		}
		_, found := ev.scope.Files.provenance.compacted.Load(identifyString(operand.AsString()))
		return found
	}
	if !slices.ContainsFunc(operands, isCompacted) {
		return joined
	}
	expr, _ := ToExpr(joined)
	return ev.scope.WithParts(joined, []pathguard.Part{pathguard.Computed(expr, [][]pathguard.Part{emptySegment})})
}
