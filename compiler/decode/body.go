package decode

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
)

// Body is an evaluated block, with the values that the model has no type for until references are resolved.
type Body struct {
	*model.Block
	// Bodies are the block's own nested blocks, without those of its defaults.
	Bodies []*Body
	// untyped has the settings of type schema.Value by name.
	untyped map[string]cty.Value
}

// Untyped returns a setting of type schema.Value. It is null if absent, and unknown if invalid.
func (b *Body) Untyped(name string) cty.Value {
	value, found := b.untyped[name]
	switch {
	case b.IsInvalid(name):
		return cty.DynamicVal
	case !found:
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return value
}

// Evaluate evaluates the block's settings and nested blocks, merges them over defaults, which are in order of
// increasing precedence, and reports required settings that are still missing.
func (u UnevaluatedBlock) Evaluate(defaults ...*Body) *Body {
	body := u.EvaluatePartial()
	for _, layer := range slices.Backward(defaults) {
		for name, value := range layer.untyped {
			if _, found := body.untyped[name]; !found && body.Schema.Setting(name) != nil {
				body.setUntyped(name, value)
			}
		}
		inherit(body.Block, layer.Block)
	}
	checkRequired(u.Scope.Collector, body.Block)
	return body
}

// EvaluatePartial is Evaluate for a block of defaults, in which nothing is required.
func (u UnevaluatedBlock) EvaluatePartial() *Body {
	body := u.newBody()
	body.Settings = make([]*model.Setting, 0, len(u.Source.Attributes))
	// The order of evaluation decides where a reference cycle is reported.
	names := slices.AppendSeq(make([]string, 0, len(u.Source.Attributes)), maps.Keys(u.Source.Attributes))
	slices.Sort(names)
	for _, name := range names {
		u.addSetting(body, name)
	}
	for _, nested := range u.listNested(func(spec *schema.Block) bool { return !spec.Lazy }) {
		if first := body.Nested(nested.Schema.Type); first != nil && nested.Schema.Single {
			ReportDuplicateBlock(u.Scope.Collector, nested.Schema.Type, nested.Range, first.Range)
		} else if !nested.Schema.VerbatimOnly || u.requireVerbatim(nested.Schema.Type, nested.Range) {
			evaluated := nested.EvaluatePartial()
			body.Bodies, body.Blocks = append(body.Bodies, evaluated), append(body.Blocks, evaluated.Block)
		}
	}
	return body
}

// EvaluateSetting evaluates a single setting.
func (u UnevaluatedBlock) EvaluateSetting(name string) *Body {
	body := u.newBody()
	u.addSetting(body, name)
	return body
}

func (u UnevaluatedBlock) newBody() *Body {
	return &Body{Block: &model.Block{
		Schema: u.Schema, Labels: u.Labels, Range: u.Range, BodyRange: u.Source.SrcRange, Verbatim: u.Scope.Verbatim,
	}}
}

func (u UnevaluatedBlock) addSetting(body *Body, name string) {
	spec, expr := u.Schema.Setting(name), u.Expr(name)
	switch {
	case expr == nil:
	case spec == nil:
		body.Misspelled = append(body.Misspelled, findIntendedMember(name, u.Schema))
	case spec.Type != schema.Expression:
		setting, value := evaluateSetting(u.Scope, spec, expr)
		if spec.Flags&schema.VerbatimOnly != 0 && !setting.IsNull && !u.requireVerbatim(name, setting.Range) {
			return
		}
		body.Settings = append(body.Settings, setting)
		if spec.Type == schema.Value {
			body.setUntyped(name, value)
		}
	}
}

func (b *Body) setUntyped(name string, value cty.Value) {
	if b.untyped == nil {
		b.untyped = map[string]cty.Value{}
	}
	b.untyped[name] = value
}

// requireVerbatim reports an error, and returns false, unless the block is in a verbatim application.
func (u UnevaluatedBlock) requireVerbatim(name string, source hcl.Range) bool {
	if !u.Scope.Verbatim {
		u.Scope.Errorf(source, diag.MisplacedSetting, "%s is only for an application with verbatim = true. %s",
			name, schema.VerbatimAlternatives[name])
	}
	return u.Scope.Verbatim
}

// inherit adds to block what its schema allows and it lacks from a layer of defaults. It does not modify layer.
func inherit(block, layer *model.Block) {
	for _, inherited := range layer.Settings {
		spec := block.Schema.Setting(inherited.Name)
		i := slices.IndexFunc(block.Settings, func(s *model.Setting) bool { return s.Name == inherited.Name })
		switch {
		case spec == nil:
		case i < 0:
			block.Settings = append(block.Settings, inherited)
		case spec.Type == schema.StringMap && !block.Settings[i].IsNull && !block.Settings[i].IsSealed:
			merged := *block.Settings[i]
			merged.Entries = slices.Concat(merged.Entries, inherited.Entries)
			slices.SortStableFunc(merged.Entries, func(x, y model.Entry) int { return cmp.Compare(x.Key, y.Key) })
			merged.Entries = slices.CompactFunc(merged.Entries, func(x, y model.Entry) bool { return x.Key == y.Key })
			merged.IsSealed = inherited.IsNull
			block.Settings[i] = &merged
		}
	}
	var prepended []*model.Block
	for _, inherited := range layer.Blocks {
		switch own := block.Nested(inherited.Schema.Type); {
		case block.Schema.Block(inherited.Schema.Type) == nil:
		case own != nil && inherited.Schema.Single:
			inherit(own, inherited)
		default:
			clone := *inherited
			clone.Settings, clone.Blocks = slices.Clone(inherited.Settings), nil
			prepended = append(prepended, &clone)
		}
	}
	block.Blocks = append(prepended, block.Blocks...)
}

func checkRequired(diagnostics *diag.Collector, block *model.Block) {
	for i := range block.Schema.Settings {
		spec := &block.Schema.Settings[i]
		isRequired := spec.Flags&schema.Required != 0 && spec.Type != schema.Expression
		if isRequired && !block.Has(spec.Name) && !block.HasMisspelling(spec.Name) {
			reportMissing(diagnostics, block.Schema, spec, block.Range)
		}
	}
	for _, nested := range block.Blocks {
		checkRequired(diagnostics, nested)
	}
}

func reportMissing(diagnostics *diag.Collector, block *schema.Block, setting *schema.Setting, header hcl.Range) {
	diagnostics.Errorf(header, diag.MissingSetting, "%s needs %q. Add it: %s", block.Title(), setting.Name, setting.Doc)
}
