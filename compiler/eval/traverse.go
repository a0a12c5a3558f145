package eval

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

var (
	workLimitMessage = fmt.Sprintf("Evaluating this takes more than %d iterations. Iterate over fewer elements, or "+
		"index a map instead of searching a list.", schema.MaxWork)
	termLimitMessage = fmt.Sprintf("This run-time expression has more than %d terms, far more than fits in a document.",
		schema.MaxRunTimeNodes)
)

// nameContexts maps each context-specific name to a description of where it is defined.
var nameContexts = map[string]string{
	"each": "only in a block that has for_each",
	"param": "only inside the application that declares the param; a `defaults` or `locals` block that needs one " +
		"belongs in there too",
	"step":     "only inside a workflow",
	"failure":  "only in the steps of on_failure and always",
	"input":    "only inside a coordinator",
	"output":   "only inside a coordinator",
	"instance": "only in a dataset's uri",
	"count":    "in Terraform, not here; use for_each",
}

var constants = ObjectVal(&Namespace{
	Name: "el", Noun: "constant of Oozie's", Names: el.ConstantNames,
	Get: func(name string, _ hcl.Range) (cty.Value, bool) {
		_, found := schema.ELConstants[name]
		return RunTime(el.Var(name)), found
	},
})

func (ev *evaluator) resolveRoot(e *hclsyntax.ScopeTraversalExpr, s *Scope) cty.Value {
	name, at := e.Traversal.RootName(), e.Traversal[0].SourceRange()
	if value, found := s.Lookup(name); found {
		return value
	}
	if name == "el" {
		return constants
	}
	if len(e.Traversal) > 1 {
		if context, found := nameContexts[name]; found {
			return ev.reportStaticError(at, diag.UnknownName, "%q exists %s.", name, context)
		}
		return ev.reportStaticError(at, diag.UnknownName, "There is nothing named %q here.%s", name,
			diag.Suggest(name, s.listNames(false)))
	}
	for _, namespaceName := range []string{"param", "var", "local"} {
		value, _ := s.Lookup(namespaceName)
		if value == cty.NilVal {
			continue
		}
		if namespace, ok := AsObject[*Namespace](value); ok && slices.Contains(namespace.Names(), name) {
			return ev.reportStaticError(at, diag.UnknownName, "There is nothing named %q here. Did you mean %s.%[1]s?",
				name, namespaceName)
		}
	}
	return ev.reportStaticError(at, diag.UnknownName,
		"There is nothing named %q here. Text needs quotes. A job property is declared as "+
			"`param %[1]q {}` and read as param.%[1]s. To pass ${%[1]s} on as text, write $${%[1]s}.", name)
}

func (ev *evaluator) traverse(value cty.Value, steps hcl.Traversal, traversalRange hcl.Range) cty.Value {
	for _, step := range steps {
		at := hcl.RangeBetween(traversalRange, step.SourceRange())
		switch step := step.(type) {
		case hcl.TraverseAttr:
			value = ev.getAttribute(value, step.Name, at)
		case hcl.TraverseIndex:
			value = ev.getIndex(value, step.Key, at)
		}
	}
	return value
}

func (ev *evaluator) getAttribute(value cty.Value, name string, at hcl.Range) cty.Value {
	if object, ok := AsObject[Object](value); ok {
		attribute, err := object.Attr(name, at)
		if err != nil {
			return ev.reportStaticError(at, diag.InvalidReference, "%s", diag.FormatSentence(err))
		}
		return attribute
	}
	if value.Type().IsCapsuleType() || IsMapping(value) {
		return ev.getIndex(value, cty.StringVal(name), at)
	}
	return ev.recordDiagnostics(hcl.GetAttr(value, name, &at))
}

func (ev *evaluator) getIndex(collection, key cty.Value, at hcl.Range) cty.Value {
	if result, ok := propagateOpaque(collection, key); ok {
		return result
	}
	switch {
	case IsRunTime(collection):
		return ev.buildRunTimeValue(at, []cty.Value{collection, key}, buildRunTimeIndex)
	case IsRunTime(key):
		return ev.reportStaticError(at, diag.NotConstant,
			"A compile-time map or list cannot be indexed by a run-time value, "+
				`since Oozie could not report a missing key. Use lookup(map, key, fallback), or a conditional: param.x `+
				`== "a" ? one : other.`)
	case collection.Type().IsCapsuleType() || IsMapping(collection):
		name, ok := ev.convertStatic(key, cty.String, at, "The key")
		if !ok {
			return name
		}
		if !IsMapping(collection) {
			return ev.getAttribute(collection, name.AsString(), at)
		}
		if element, found := lookupEntry(collection, name); found {
			return element
		}
		return ev.reportError(at, diag.InvalidIndex, "There is no element named %q.%s", name.AsString(),
			diag.Suggest(name.AsString(), slices.Collect(maps.Keys(collection.AsValueMap()))))
	case IsSequence(collection) && key.Type() == cty.String:
		var ok bool
		key, ok = ev.convertStatic(key, cty.Number, at, "The index")
		if !ok {
			return key
		}
	}
	return ev.recordDiagnostics(hcl.Index(collection, key, &at))
}

// lookupEntry returns an element of a map or object.
func lookupEntry(mapping, key cty.Value) (cty.Value, bool) {
	if t := mapping.Type(); t.IsObjectType() {
		if !t.HasAttribute(key.AsString()) {
			return cty.NilVal, false
		}
		return mapping.GetAttr(key.AsString()), true
	}
	if mapping.HasIndex(key).False() {
		return cty.NilVal, false
	}
	return mapping.Index(key), true
}

func buildRunTimeIndex(operands []el.Expr) (el.Expr, error) {
	key, err := el.AsText(operands[1])
	if err != nil {
		return nil, err
	}
	index := &el.Index{X: operands[0], Key: key}
	return index, el.Check(index)
}

func (ev *evaluator) evaluateSplat(e *hclsyntax.SplatExpr, s *Scope) cty.Value {
	source := ev.evaluate(e.Source, s)
	if result, ok := propagateOpaque(source); ok {
		return result
	}
	elements := []cty.Value{source}
	switch {
	case source.IsNull():
		return cty.EmptyTupleVal
	case IsSequence(source):
		elements = source.AsValueSlice()
	}
	if !ev.chargeWork(len(elements), e.SrcRange) {
		return cty.DynamicVal
	}
	outer := ev.splatElement
	for i, element := range elements {
		ev.splatElement = element
		elements[i] = ev.evaluate(e.Each, s)
	}
	ev.splatElement = outer
	if source.Type().IsCollectionType() && IsSequence(source) && haveSameType(elements) {
		return cty.ListVal(elements)
	}
	return cty.TupleVal(elements)
}
