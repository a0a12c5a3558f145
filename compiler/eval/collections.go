package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/diag"
)

func (ev *evaluator) evaluateObject(e *hclsyntax.ObjectConsExpr, s *Scope) cty.Value {
	attributes := make(map[string]cty.Value, len(e.Items))
	invalidResult := cty.NilVal
	for _, item := range e.Items {
		key, ok := ev.convertStatic(ev.evaluate(item.KeyExpr, s), cty.String, item.KeyExpr.Range(), "A map's key")
		value := ev.evaluate(item.ValueExpr, s)
		if !ok {
			invalidResult = key
			continue
		}
		if _, repeated := attributes[key.AsString()]; repeated {
			invalidResult = ev.reportStaticError(item.KeyExpr.Range(), diag.DuplicateKey,
				"The key %q is set twice in this map. Remove one.", key.AsString())
		}
		attributes[key.AsString()] = value
	}
	if invalidResult != cty.NilVal {
		return invalidResult
	}
	return cty.ObjectVal(attributes)
}

func (ev *evaluator) evaluateObjectKey(e *hclsyntax.ObjectConsKeyExpr, s *Scope) cty.Value {
	if e.ForceNonLiteral {
		return ev.evaluate(e.Wrapped, s)
	}
	if name := hcl.ExprAsKeyword(e.Wrapped); name != "" {
		return cty.StringVal(name)
	}
	if _, dotted := e.Wrapped.(*hclsyntax.ScopeTraversalExpr); dotted {
		return ev.reportStaticError(e.Range(), diag.AmbiguousKey,
			"Put a key that has dots in quotes, or in parentheses if it is a reference.")
	}
	return ev.evaluate(e.Wrapped, s)
}

func (ev *evaluator) evaluateFor(e *hclsyntax.ForExpr, s *Scope) cty.Value {
	collection, ok := ev.convertStatic(ev.evaluate(e.CollExpr, s), cty.DynamicPseudoType, e.CollExpr.Range(),
		"The collection of a `for`")
	if !ok {
		return collection
	}
	if !isCollection(collection) {
		return ev.reportError(e.CollExpr.Range(), diag.WrongType,
			"A `for` iterates over a list, set or map, but this is %s.", Describe(collection))
	}
	var elements []cty.Value
	groups := map[string][]cty.Value{}
	before := len(ev.errors)
	// Values never capture a scope, so every iteration reuses the same two bindings.
	keyScope := s.With(e.KeyVar, cty.NilVal)
	inner := keyScope.With(e.ValVar, cty.NilVal)
	for it := collection.ElementIterator(); it.Next(); {
		if len(ev.errors) > before || !ev.chargeWork(1, e.SrcRange) {
			return cty.DynamicVal
		}
		keyScope.value, inner.value = it.Element()
		if e.CondExpr != nil {
			keep, ok := ev.convertStatic(ev.evaluate(e.CondExpr, inner), cty.Bool, e.CondExpr.Range(),
				"The `if` of a `for`")
			if !ok {
				return keep
			}
			if keep.False() {
				continue
			}
		}
		if e.KeyExpr == nil {
			elements = append(elements, ev.evaluate(e.ValExpr, inner))
			continue
		}
		key, ok := ev.convertStatic(ev.evaluate(e.KeyExpr, inner), cty.String, e.KeyExpr.Range(), "A map's key")
		if !ok {
			return key
		}
		name := key.AsString()
		if groups[name] != nil && !e.Group {
			return ev.reportError(e.KeyExpr.Range(), diag.DuplicateKey,
				"Two elements produce the key %q. Put ... after the value to group them.", name)
		}
		groups[name] = append(groups[name], ev.evaluate(e.ValExpr, inner))
	}
	if e.KeyExpr == nil {
		return cty.TupleVal(elements)
	}
	return buildGroupedObject(groups, e.Group)
}

func buildGroupedObject(groups map[string][]cty.Value, grouped bool) cty.Value {
	attributes := make(map[string]cty.Value, len(groups))
	for name, group := range groups {
		attributes[name] = group[0]
		if grouped {
			attributes[name] = cty.TupleVal(group)
		}
	}
	return cty.ObjectVal(attributes)
}
