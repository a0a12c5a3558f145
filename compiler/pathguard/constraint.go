package pathguard

import (
	"regexp"
	"strings"

	"github.com/howdah-hcl/howdah/schema/el"
)

// Constraint requires that Value satisfies Rule.
type Constraint struct {
	Value el.Expr
	Rule  Rule
	// Condition limits the constraint to the runs in which it is true. It is nil if the constraint always applies.
	Condition el.Expr
	// DependsOnPrefix is true if Value is unsafe only after a run-time value that ends in a slash.
	DependsOnPrefix bool
}

// DeriveConstraints returns the constraints on the values among parts, for a string at a position with the given rule.
// It omits run-time values that cannot be unsafe.
func DeriveConstraints(parts []Part, rule Rule) []Constraint {
	var constraints []Constraint
	analysis{constraints: &constraints}.addString(parts, rule)
	return constraints
}

// FormatSample returns the text of parts, with a placeholder name for each run-time value.
func FormatSample(parts []Part) string {
	var sample strings.Builder
	for _, part := range parts {
		text, known := el.StaticText(part.Expr)
		if !known {
			text = "x"
		}
		sample.WriteString(text)
	}
	return sample.String()
}

// analysis collects the constraints of one branch.
type analysis struct {
	constraints *[]Constraint
	condition   el.Expr
}

// segment is the text between two slashes.
type segment struct {
	// items are its literal text, its empty values and its run-time values, in order.
	items       []item
	hasWildcard bool
}

type item struct {
	Part
	// isText is true for non-empty text that is known at compile time.
	isText  bool
	inGroup bool
}

func (i item) isName() bool {
	text, _ := el.StaticText(i.Expr)
	return i.isText && strings.Trim(text, ". \t") != ""
}

func (a analysis) addString(parts []Part, rule Rule) {
	segments := a.splitSegments(parts, rule)
	segments[0].hasWildcard = segments[0].hasWildcard || rule.NextToWildcard
	last := &segments[len(segments)-1]
	last.hasWildcard = last.hasWildcard || rule.NextToWildcard
	for _, s := range segments {
		a.addSegment(s, rule, rule.AllowEmpty && len(segments) == 1)
	}
}

// splitSegments splits parts at each known slash, and adds the constraints of known values that are not empty.
func (a analysis) splitSegments(parts []Part, rule Rule) []segment {
	segments := []segment{{}}
	groupDepth := 0
	for _, part := range parts {
		inGroup := rule.InGroup || groupDepth > 0
		if part.Kind == Literal {
			a.addOperands(part, rule)
		}
		text, known := el.StaticText(part.Expr)
		if !known || text == "" || part.Kind != Literal && lacksName(text) {
			if part.Kind != Literal {
				current := &segments[len(segments)-1]
				current.items = append(current.items, item{Part: part, inGroup: inGroup})
				current.hasWildcard = current.hasWildcard || part.Kind == Pattern && !known
			}
			continue
		}
		if part.Kind != Literal {
			a.addValue(part, Rule{
				AllowEmpty: true, AllowPattern: rule.AllowPattern, NextToWildcard: rule.NextToWildcard,
				InGroup: inGroup,
			})
		}
		groupDepth += strings.Count(text, "{") + strings.Count(text, "[") - strings.Count(text,
			"}") - strings.Count(text, "]")
		for i, token := range strings.Split(text, "/") {
			if i > 0 {
				segments = append(segments, segment{})
			}
			if token != "" {
				current := &segments[len(segments)-1]
				current.items = append(current.items, item{Part: Part{Expr: el.Text(token)}, isText: true})
				current.hasWildcard = current.hasWildcard || strings.ContainsAny(token, globCharacters)
			}
		}
	}
	return segments
}

// addSegment adds the constraints of a segment's empty and run-time values. In a pattern none of them may be empty.
// Otherwise only the last matters, if no name follows it and nothing before it gives the segment a name.
func (a analysis) addSegment(s segment, outer Rule, hasOuterName bool) {
	last, lastRunTime := -1, -1
	for i, item := range s.items {
		if item.isName() {
			last, lastRunTime = -1, -1
		} else if !item.isText {
			last = i
			if _, known := el.StaticText(item.Expr); !known {
				lastRunTime = i
			}
		}
	}
	for i, item := range s.items {
		if item.isText {
			continue
		}
		rule := Rule{
			AllowEmpty: !s.hasWildcard, AllowPattern: outer.AllowPattern, NextToWildcard: s.hasWildcard,
			InGroup: item.inGroup,
		}
		if rule.AllowEmpty && !hasOuterName && (i == last || i == lastRunTime) {
			prefix, isNamed := buildPrefix(s.items[:i])
			rule.AllowEmpty = isNamed || prefix != nil
			if !isNamed && prefix != nil {
				a.addPrefixConstraint(item.Part, prefix)
			}
		}
		a.addValue(item.Part, rule)
	}
}

// buildPrefix returns the concatenation of the items before a value, or nil if none is a run-time value.
// isNamed is true if the concatenation is certain to end in a name.
func buildPrefix(items []item) (prefix el.Expr, isNamed bool) {
	var exprs []el.Expr
	hasRunTimeValue := false
	for _, item := range items {
		_, known := el.StaticText(item.Expr)
		if item.isName() || !known && isAlwaysName(item.Expr) {
			isNamed = true
		} else if !known {
			isNamed, hasRunTimeValue = false, true
		}
		exprs = append(exprs, item.Expr)
	}
	if !hasRunTimeValue {
		return nil, isNamed
	}
	return el.Concat(exprs...), isNamed
}

// addPrefixConstraint requires that part is not empty when prefix is empty or ends in a slash.
func (a analysis) addPrefixConstraint(part Part, prefix el.Expr) {
	if isAlwaysName(part.Expr) {
		return
	}
	isUnnamed := &el.Unary{Op: el.Empty, X: el.Fn("replaceAll", prefix, el.Text(`(?s)^(.*/)?[\s.]*`), el.Text(""))}
	*a.constraints = append(*a.constraints, Constraint{
		Value: part.Expr, Rule: Rule{AllowPattern: true}, Condition: conjoin(a.condition, isUnnamed),
		DependsOnPrefix: true,
	})
}

func (a analysis) addValue(part Part, rule Rule) {
	rule.AllowPattern = rule.AllowPattern || part.Kind == Pattern
	a.addOperands(part, rule)
	for _, branch := range part.Branches {
		inner := a
		inner.condition = conjoin(a.condition, branch.Condition)
		inner.addString(branch.Parts, rule)
	}
	if part.Branches == nil && !isAlwaysName(part.Expr) {
		*a.constraints = append(*a.constraints, Constraint{Value: part.Expr, Rule: rule, Condition: a.condition})
	}
}

// addOperands allows glob characters, because the function may remove them and its result has a constraint of its own.
func (a analysis) addOperands(part Part, rule Rule) {
	for _, operand := range part.Operands {
		for _, field := range splitFields(operand) {
			a.addString(field, Rule{AllowEmpty: true, AllowPattern: true, NextToWildcard: rule.NextToWildcard})
		}
	}
}

// fieldDelimiter matches what separates the paths in a list or document, or surrounds one.
var fieldDelimiter = regexp.MustCompile(`[\s,;:|"']+`)

// splitFields splits an operand at each delimiter in its literal text. A function such as split, trimspace or
// jsondecode may return one field alone, so a delimiter does not give a name to the segment of an empty value.
func splitFields(operand []Part) [][]Part {
	fields := [][]Part{nil}
	for _, part := range operand {
		text, known := el.StaticText(part.Expr)
		if !known || part.Kind != Literal {
			fields[len(fields)-1] = append(fields[len(fields)-1], part)
			continue
		}
		for i, token := range fieldDelimiter.Split(text, -1) {
			if i > 0 {
				fields, part.Operands = append(fields, nil), nil
			}
			part.Expr = el.Text(token)
			fields[len(fields)-1] = append(fields[len(fields)-1], part)
		}
	}
	return fields
}

// conjoin returns x and y, where x may be nil.
func conjoin(x, y el.Expr) el.Expr {
	if x == nil {
		return y
	}
	return &el.Binary{Op: el.And, X: x, Y: y}
}
