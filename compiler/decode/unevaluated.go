package decode

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/schema"
)

// UnevaluatedBlock is a block whose settings have not been evaluated.
type UnevaluatedBlock struct {
	// Schema is the block's own variant.
	Schema *schema.Block
	Labels []string
	// Range is the block's header.
	Range  hcl.Range
	Source *hclsyntax.Body
	Scope  *eval.Scope

	// expandedCount counts the blocks that one application has expanded to. It is nil at the top level.
	expandedCount *int
}

// ReadTopLevel returns a block of a file. It returns false if the block's header has been reported as invalid.
func ReadTopLevel(block *hclsyntax.Block, scope *eval.Scope) (UnevaluatedBlock, bool) {
	return UnevaluatedBlock{Schema: schema.File, Scope: scope}.newChild(block)
}

func (u UnevaluatedBlock) newChild(block *hclsyntax.Block) (UnevaluatedBlock, bool) {
	spec := u.Schema.Block(block.Type)
	if spec != nil {
		spec = spec.SelectVariant(block.Labels)
	}
	return UnevaluatedBlock{spec, block.Labels, block.DefRange(), block.Body, u.Scope, u.expandedCount}, spec != nil
}

// Name returns the block's last label.
func (u UnevaluatedBlock) Name() string { return u.Labels[len(u.Labels)-1] }

// WithScope returns the block with another scope.
func (u UnevaluatedBlock) WithScope(scope *eval.Scope) UnevaluatedBlock {
	u.Scope = scope
	return u
}

// WithBlockLimit returns the block with a new limit of schema.MaxBlocks on the blocks that it expands to.
func (u UnevaluatedBlock) WithBlockLimit() UnevaluatedBlock {
	u.expandedCount = new(int)
	return u
}

// Expr returns the expression of a setting, or nil.
func (u UnevaluatedBlock) Expr(name string) hclsyntax.Expression {
	if attribute := u.Source.Attributes[name]; attribute != nil {
		return attribute.Expr
	}
	return nil
}

// RequiredExpr is Expr, with an error if the setting is absent.
func (u UnevaluatedBlock) RequiredExpr(name string) hclsyntax.Expression {
	expr := u.Expr(name)
	if expr == nil {
		reportMissing(u.Scope.Collector, u.Schema, u.Schema.Setting(name), u.Range)
	}
	return expr
}

// reserveBlocks reports whether count more blocks are within the limits, and reports an error at source if not.
func (u UnevaluatedBlock) reserveBlocks(count int, source hcl.Range) bool {
	if count > schema.MaxInstances {
		u.Scope.Errorf(source, diag.LimitExceeded,
			"A for_each may have at most %d elements, and this has %d.", schema.MaxInstances, count)
		return false
	}
	if u.expandedCount == nil {
		return true
	}
	wasWithinLimit := *u.expandedCount <= schema.MaxBlocks
	*u.expandedCount += count
	if wasWithinLimit && *u.expandedCount > schema.MaxBlocks {
		u.Scope.Errorf(source, diag.LimitExceeded,
			"One application may expand to at most %d blocks. Split it, or loop over fewer elements.", schema.MaxBlocks)
	}
	return *u.expandedCount <= schema.MaxBlocks
}

// Nested returns the nested blocks of the given types in source order, with dynamic blocks expanded.
func (u UnevaluatedBlock) Nested(types ...string) []UnevaluatedBlock {
	return u.listNested(func(spec *schema.Block) bool { return slices.Contains(types, spec.Type) })
}

func (u UnevaluatedBlock) listNested(isSelected func(*schema.Block) bool) []UnevaluatedBlock {
	var found []UnevaluatedBlock
	for _, block := range u.Source.Blocks {
		blockType := block.Type
		if blockType == "dynamic" && len(block.Labels) == 1 {
			blockType = block.Labels[0]
		}
		switch spec := u.Schema.Block(blockType); {
		case spec == nil || !isSelected(spec):
		case block.Type == "dynamic":
			found = append(found, u.expandDynamic(block, spec)...)
		default:
			if child, ok := u.newChild(block); ok {
				found = append(found, child)
			}
		}
	}
	return found
}

func (u UnevaluatedBlock) expandDynamic(block *hclsyntax.Block, spec *schema.Block) []UnevaluatedBlock {
	content := findDynamicContent(block)
	if content == nil || u.expandedCount != nil && *u.expandedCount > schema.MaxBlocks {
		return nil
	}
	dynamic := UnevaluatedBlock{Source: block.Body}
	iterator := spec.Type
	if expr := dynamic.Expr("iterator"); expr != nil {
		iterator = hcl.ExprAsKeyword(expr)
	}
	if iterator == "" {
		u.Scope.Errorf(dynamic.Expr("iterator").Range(), diag.InvalidDynamicBlock,
			"The iterator is a bare name, as in iterator = item.")
		return nil
	}
	collection, ok := u.evaluateForEach(dynamic.Expr("for_each"))
	if !ok {
		return nil
	}
	var blocks []UnevaluatedBlock
	for key, value := range collection.Elements() {
		scope := u.Scope.With(iterator, newIterator(key, value))
		labels, ranges, ok := evaluateLabels(scope, dynamic.Expr("labels"))
		if !ok {
			return nil
		}
		variant := checkLabels(scope.Collector, spec, labels, ranges, block.DefRange())
		if variant == nil {
			return nil
		}
		if variant != spec {
			CheckSchema(scope.Collector, content.Body, variant)
		}
		blocks = append(blocks,
			UnevaluatedBlock{variant, labels, block.DefRange(), content.Body, scope, u.expandedCount})
	}
	return blocks
}

func evaluateLabels(scope *eval.Scope, expr hclsyntax.Expression) (labels []string, ranges []hcl.Range, ok bool) {
	if expr == nil {
		return nil, nil, true
	}
	setting, _ := evaluateSetting(scope, &schema.Setting{Name: "labels", Type: schema.Strings}, expr)
	for _, label := range setting.List {
		labels, ranges = append(labels, label.String()), append(ranges, label.Range)
	}
	return labels, ranges, !setting.IsInvalid
}

func newIterator(key, value cty.Value) cty.Value {
	return cty.ObjectVal(map[string]cty.Value{"key": key, "value": value})
}

// evaluateForEach returns the collection of a for_each, or false after an error.
func (u UnevaluatedBlock) evaluateForEach(expr hclsyntax.Expression) (cty.Value, bool) {
	value := u.Scope.Evaluate(expr)
	switch {
	case !value.IsKnown() || rejectSecret(u.Scope, value, expr.Range()):
	case eval.IsRunTime(value):
		u.Scope.Errorf(expr.Range(), diag.NotConstant, "for_each decides what is in the document, "+
			"so it must be known at compile time. Use a variable instead of a param.")
	case !eval.IsMapping(value) && !eval.IsSequence(value):
		u.Scope.Errorf(expr.Range(), diag.WrongType,
			"for_each takes a map or a set of strings, and this is %s.", eval.Describe(value))
	default:
		return value, u.reserveBlocks(value.LengthInt(), expr.Range())
	}
	return cty.NilVal, false
}

// Instance is a block for one element of its for_each.
type Instance struct {
	UnevaluatedBlock
	Key string
	// HasKey is false for a block without for_each.
	HasKey bool
}

// Instances returns the block once for each element of its for_each, in the order of their keys, or once if it has
// no for_each. ok is false after an error.
func (u UnevaluatedBlock) Instances() (instances []Instance, ok bool) {
	expr := u.Expr("for_each")
	if expr == nil {
		return []Instance{{UnevaluatedBlock: u}}, true
	}
	collection, ok := u.evaluateForEach(expr)
	if !ok {
		return nil, false
	}
	if eval.IsSequence(collection) && !collection.Type().IsSetType() && collection.LengthInt() > 0 {
		u.Scope.Errorf(expr.Range(), diag.WrongType, "for_each takes a map or a set of strings, and this is a list. "+
			"Wrap it in toset(...), or give its elements keys: { for x in list : x.name => x }.")
		return nil, false
	}
	for key, value := range collection.Elements() {
		key = u.Scope.Convert(key, cty.String, expr.Range(), "an element of for_each")
		if !key.IsKnown() {
			return nil, false
		}
		if key.IsNull() {
			u.Scope.Errorf(expr.Range(), diag.NullValue, "An element of this set is null. Remove it with compact(...).")
			return nil, false
		}
		scope := u.Scope.With("each", newIterator(key, value))
		instances = append(instances, Instance{u.WithScope(scope), key.AsString(), true})
	}
	return instances, true
}
