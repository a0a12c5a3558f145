package config

import (
	"slices"

	"github.com/howdah-hcl/howdah/compiler/decode"
)

// Defaults are the evaluated defaults blocks that apply in a scope, in order of increasing precedence.
type Defaults []*decode.Body

// With returns d with the defaults blocks of one module or workflow. Those for a type take precedence over the others.
func (d Defaults) With(blocks []decode.UnevaluatedBlock) Defaults {
	if len(blocks) == 0 {
		return d
	}
	var general, typed Defaults
	for i, block := range blocks {
		first := slices.IndexFunc(blocks, func(other decode.UnevaluatedBlock) bool {
			return other.Schema == block.Schema
		})
		switch {
		case first < i:
			decode.ReportDuplicateBlock(block.Scope.Collector, block.Schema.Title(), block.Range, blocks[first].Range)
		case block.Schema.Variant == "":
			general = append(general, block.WithBlockLimit().EvaluatePartial())
		default:
			typed = append(typed, block.WithBlockLimit().EvaluatePartial())
		}
	}
	return slices.Concat(d, general, typed)
}

// Apply evaluates a design or step over the defaults for its type.
func (d Defaults) Apply(block decode.UnevaluatedBlock) *decode.Body {
	var layers []*decode.Body
	for _, layer := range d {
		if block.Schema.Variant != "" && (layer.Schema.Variant == "" || layer.Schema.Variant == block.Schema.Variant) {
			layers = append(layers, layer)
		}
	}
	return block.Evaluate(layers...)
}
