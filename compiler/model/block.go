package model

import (
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/schema"
)

// Block is a block with its settings evaluated, type-checked against its schema, and merged with its defaults.
// A setting that is absent, null or invalid reads as the zero value, and so does every setting of a nil Block.
type Block struct {
	Schema *schema.Block
	Labels []string
	// Range is the block's header, and BodyRange its braces.
	Range, BodyRange hcl.Range
	// DesignRange is the BodyRange of the design whose settings the block overrides, if there is one.
	DesignRange hcl.Range
	// Settings may be shared with other blocks, and must not be modified.
	Settings []*Setting
	// Blocks are the nested blocks that are not lazy, in source order.
	Blocks []*Block
	// Misspelled lists the settings that an unknown name, which has been reported, was probably meant to be.
	Misspelled []string
	// Verbatim is true if the block is declared in a verbatim application.
	Verbatim bool
}

// Setting is one evaluated attribute. Its type in the schema decides which of Value, List and Entries is used.
type Setting struct {
	Name    string
	Range   hcl.Range
	Value   Value
	List    []Value
	Entries []Entry

	IsNull, IsInvalid bool
	// IsScalar is true for a list that was declared as one string.
	IsScalar bool
	// IsSealed is true for a map once a null in its defaults has hidden the layers of lower precedence.
	IsSealed bool
}

var absentSetting = &Setting{IsNull: true}

func (b *Block) get(name string) *Setting {
	if b != nil {
		for _, setting := range b.Settings {
			if setting.Name == name {
				return setting
			}
		}
	}
	return absentSetting
}

// Name returns the block's last label.
func (b *Block) Name() string { return b.Labels[len(b.Labels)-1] }

// Has reports whether a setting is declared and not null, even if it is invalid.
func (b *Block) Has(name string) bool { return !b.get(name).IsNull }

// IsInvalid reports whether a setting, or a part of it, has an error.
func (b *Block) IsInvalid(name string) bool { return b.get(name).IsInvalid }

// HasValid reports whether a setting is declared, not null, and has no error.
func (b *Block) HasValid(name string) bool { return b.Has(name) && !b.IsInvalid(name) }

// HasMisspelling reports whether an unknown setting was probably meant to be one of names.
func (b *Block) HasMisspelling(names ...string) bool {
	return slices.ContainsFunc(b.Misspelled, func(name string) bool { return slices.Contains(names, name) })
}

// RangeOf returns the range of a setting's value, or else of the block's header.
func (b *Block) RangeOf(name string) hcl.Range {
	if setting := b.get(name); setting != absentSetting {
		return setting.Range
	}
	return b.Range
}

// Contains reports whether a range is in the block itself and not in its defaults.
func (b *Block) Contains(r hcl.Range) bool { return diag.Contains(b.BodyRange, r) }

// Precedence orders the origins of a block's values.
type Precedence uint8

// The origins, from lowest to highest precedence.
const (
	FromDefaults Precedence = iota
	FromDesign
	FromBlock
)

// PrecedenceOf returns the origin of the value that is declared at r.
func (b *Block) PrecedenceOf(r hcl.Range) Precedence {
	switch {
	case b.Contains(r):
		return FromBlock
	case diag.Contains(b.DesignRange, r):
		return FromDesign
	default:
		return FromDefaults
	}
}

// Value returns a string, number, bool or duration.
func (b *Block) Value(name string) Value { return b.get(name).Value }

// String returns a string that is known at compile time, or "".
func (b *Block) String(name string) string { return b.Value(name).String() }

// Int returns a number or duration that is known at compile time, or fallback.
func (b *Block) Int(name string, fallback int) int {
	if number, err := strconv.Atoi(b.String(name)); err == nil {
		return number
	}
	return fallback
}

// Bool returns a bool that is known at compile time, or fallback.
func (b *Block) Bool(name string, fallback bool) bool {
	if text := b.String(name); text != "" {
		return text == "true"
	}
	return fallback
}

// List returns a list of strings.
func (b *Block) List(name string) []Value { return b.get(name).List }

// IsScalar reports whether a list was declared as one string.
func (b *Block) IsScalar(name string) bool { return b.get(name).IsScalar }

// Strings returns a list of strings that are known at compile time.
func (b *Block) Strings(name string) []string {
	var texts []string
	for _, value := range b.List(name) {
		texts = append(texts, value.String())
	}
	return texts
}

// Map returns the entries of a map of strings that are not null: sorted by key, or if verbatim, in source order.
func (b *Block) Map(name string) []Entry {
	entries := b.get(name).Entries
	if len(entries) > 1 && b.Verbatim {
		entries = slices.SortedStableFunc(slices.Values(entries), func(x, y Entry) int {
			return x.Range.Start.Byte - y.Range.Start.Byte
		})
	}
	isUnset := func(entry Entry) bool { return !entry.IsSet() }
	if slices.ContainsFunc(entries, isUnset) {
		return slices.DeleteFunc(slices.Clone(entries), isUnset)
	}
	return entries
}

// Nested returns the first nested block of a type, or nil.
func (b *Block) Nested(blockType string) *Block {
	if b != nil {
		for _, nested := range b.Blocks {
			if nested.Schema.Type == blockType {
				return nested
			}
		}
	}
	return nil
}

// VisitValues calls visit for every value of the block and of its nested blocks.
func (b *Block) VisitValues(visit func(Value)) {
	for _, setting := range b.Settings {
		if setting.Value.IsSet() {
			visit(setting.Value)
		}
		for _, value := range setting.List {
			visit(value)
		}
		for _, entry := range setting.Entries {
			if entry.IsSet() {
				visit(entry.Value)
			}
		}
	}
	for _, nested := range b.Blocks {
		nested.VisitValues(visit)
	}
}

// WithSetting returns a copy of the block in which setting replaces any of the same name, and takes over its range.
func (b *Block) WithSetting(setting Setting) *Block {
	setting.Range = b.RangeOf(setting.Name)
	clone := *b
	clone.Settings = append(make([]*Setting, 0, len(b.Settings)+1), &setting)
	for _, other := range b.Settings {
		if other.Name != setting.Name {
			clone.Settings = append(clone.Settings, other)
		}
	}
	return &clone
}

// IntAtLeast is Int, and reports an error if the number is less than minimum.
func (b *Block) IntAtLeast(diagnostics *diag.Collector, name string, minimum, fallback int) int {
	if b.Int(name, minimum) < minimum {
		diagnostics.Errorf(b.RangeOf(name), diag.InvalidValue, "%q must be at least %d.", name, minimum)
		return fallback
	}
	return b.Int(name, fallback)
}

// OneOf returns a string that must be one of choices. It returns the first choice if the setting is absent or invalid.
func (b *Block) OneOf(diagnostics *diag.Collector, name string, choices ...string) string {
	if value := b.Value(name); value.RequireOneOf(diagnostics, name, choices...) && value.String() != "" {
		return value.String()
	}
	return choices[0]
}

// RequireOneOf reports an error, and returns false, if the value of the named setting is known and not in choices.
func (v Value) RequireOneOf(diagnostics *diag.Collector, name string, choices ...string) bool {
	text, known := v.Static()
	if known && !slices.Contains(choices, text) {
		diagnostics.Errorf(v.Range, diag.InvalidValue, "%q cannot be %q.%s", name, text, diag.Suggest(text, choices))
		return false
	}
	return true
}

// RequireExactlyOne reports an error unless exactly one of two settings is declared.
func (b *Block) RequireExactlyOne(diagnostics *diag.Collector, first, second string) {
	switch {
	case b.Has(first) && b.Has(second):
		diagnostics.Errorf(b.RangeOf(second), diag.ConflictingSettings,
			"%s takes %q or %q, not both. Remove one.", b.Schema.Title(), first, second)
	case !b.Has(first) && !b.Has(second) && !b.HasMisspelling(first, second):
		diagnostics.Errorf(b.Range, diag.MissingSetting, "%s needs %q or %q. Add one.", b.Schema.Title(), first, second)
	}
}
