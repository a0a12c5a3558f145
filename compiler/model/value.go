// Package model is what the user declared, after variables, defaults, modules and for_each: applications, steps,
// dependencies, calls with their arguments, datasets and files.
//
// It is plain data with source ranges. It contains no syntax node, scope or closure, so syntax trees can be freed.
// After an error it still exists, with the invalid parts unset.
package model

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/kballard/go-shellquote"

	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/schema/el"
)

// Value is a string, number or bool that may be known only at run time.
// The zero Value is a setting that is absent, null or invalid.
type Value struct {
	Expr  el.Expr
	Range hcl.Range
	// Directory is that of the module that declares the value, for relative paths.
	Directory string
	// Verbatim is true if the value is declared in a verbatim application.
	Verbatim bool
	// RecordedParts say how the declared value was composed, or are nil if Expr does.
	RecordedParts []pathguard.Part
}

// NewText returns constant text that the compiler supplies, attributed to a source range.
func NewText(text string, source hcl.Range) Value { return Value{Expr: el.Text(text), Range: source} }

// IsSet reports whether there is a value.
func (v Value) IsSet() bool { return v.Expr != nil }

// Static returns the value's text, and whether it is known at compile time.
func (v Value) Static() (string, bool) { return el.StaticText(v.Expr) }

// String returns the value's text if it is known at compile time, and otherwise "".
func (v Value) String() string {
	text, _ := v.Static()
	return text
}

// Parts returns how the declared value was composed.
func (v Value) Parts() []pathguard.Part {
	if v.RecordedParts == nil && v.IsSet() {
		return pathguard.Decompose(v.Expr)
	}
	return v.RecordedParts
}

// With returns the concatenation of parts at the source range of v.
func (v Value) With(parts ...el.Expr) Value {
	v.Expr = parts[0]
	if len(parts) > 1 {
		v.Expr = el.Concat(parts...)
	}
	return v
}

// Normalize returns the result of normalize for v. An unset or verbatim value is returned as it is.
func (v Value) Normalize(normalize func(Value) Value) Value {
	if !v.IsSet() || v.Verbatim {
		return v
	}
	return normalize(v)
}

// Prefix returns the text that the value is known to start with.
func (v Value) Prefix() string {
	prefix, _ := el.StaticText(el.Parts(v.Expr)[0])
	return prefix
}

// Suffix returns the text that the value is known to end with.
func (v Value) Suffix() string {
	parts := el.Parts(v.Expr)
	suffix, _ := el.StaticText(parts[len(parts)-1])
	return suffix
}

// Whitespace is what Java's String.trim removes, without the characters that XML cannot contain.
const Whitespace = " \t\r\n"

// Trimmed returns the value without leading and trailing whitespace, such as a heredoc's last newline.
func (v Value) Trimmed() Value {
	if !v.IsSet() {
		return v
	}
	parts := slices.Clone(el.Parts(v.Expr))
	last := len(parts) - 1
	parts[0] = mapStatic(parts[0], func(s string) string { return strings.TrimLeft(s, Whitespace) })
	parts[last] = mapStatic(parts[last], func(s string) string { return strings.TrimRight(s, Whitespace) })
	return v.With(el.Concat(parts...))
}

// MapParts transforms the constant parts of the value with static, and the others with runTime.
func (v Value) MapParts(static func(string) string, runTime func(el.Expr) el.Expr) Value {
	parts := slices.Clone(el.Parts(v.Expr))
	for i, part := range parts {
		if _, known := el.StaticText(part); known {
			parts[i] = mapStatic(part, static)
		} else {
			parts[i] = runTime(part)
		}
	}
	return v.With(el.Concat(parts...))
}

func mapStatic(expr el.Expr, transform func(string) string) el.Expr {
	switch expr := expr.(type) {
	case el.Text:
		return el.Text(transform(string(expr)))
	case el.Literal:
		return el.Literal(transform(string(expr)))
	}
	return expr
}

// SplitWords splits the value as a shell would. A run-time value stays within its word.
func (v Value) SplitWords() ([]Value, error) {
	if !v.IsSet() {
		return nil, nil
	}
	masked, unmask := el.Mask(v.Expr)
	tokens, err := shellquote.Split(masked)
	words := make([]Value, len(tokens))
	for i, token := range tokens {
		words[i] = v.With(unmask(token))
	}
	return words, err
}

// Join joins values with a separator, at the source range of the first.
func Join(values []Value, separator string) Value {
	if len(values) == 0 {
		return Value{}
	}
	parts := make([]el.Expr, len(values))
	for i, value := range values {
		parts[i] = value.Expr
	}
	return values[0].With(el.Join(parts, el.Text(separator)))
}

// AnyNode reports whether a node of expr matches.
func AnyNode(expr el.Expr, matches func(el.Expr) bool) (found bool) {
	el.Walk(expr, func(node el.Expr) { found = found || matches(node) })
	return found
}

// Entry is one element of a map of strings.
type Entry struct {
	Key string
	Value
}

// KeyValue returns the key as a value. A verbatim key may contain expressions.
func (e Entry) KeyValue() Value {
	return e.With(el.Unchecked(e.Key)).Normalize(func(key Value) Value { return key.With(el.Text(e.Key)) })
}

// IndexOfKey returns the index of the first entry with a key, or -1.
func IndexOfKey(entries []Entry, key string) int {
	return slices.IndexFunc(entries, func(entry Entry) bool { return entry.Key == key })
}
