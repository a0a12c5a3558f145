package testsuite

import (
	"context"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/eval"
	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/release"
)

// project is the project as compiled with one set of variables.
type project struct {
	*compiler.Result
	scope *eval.Scope
	// cluster is nil if the compilation has errors.
	cluster       *simulator.Cluster
	sensitiveKeys []string
	outlines      map[release.Address]*outline
}

func newProject(compiled *compiler.Result) *project {
	p := &project{Result: compiled, scope: compiled.GetRootScope(), outlines: map[release.Address]*outline{}}
	if compiled.Release != nil {
		p.cluster = simulator.NewCluster(compiled.Release, compiled.Target)
		p.sensitiveKeys = compiled.Release.SensitiveKeys()
	}
	return p
}

// selectProject returns the compilation for the variables of a run, or nil after an error.
func (l *loader) selectProject(ctx context.Context, expr hclsyntax.Expression) *project {
	variables := cty.EmptyObjectVal
	if expr != nil {
		variables = l.evaluateVariables(expr)
	}
	if !variables.IsKnown() {
		return nil
	}
	if variables.LengthInt() == 0 {
		return l.requireRelease(l.base)
	}
	overrides, items := map[string]config.Override{}, decode.IndexLiteralItems(expr)
	for name, value := range variables.AsValueMap() {
		overrides[name] = config.Override{Value: value, Range: getItemRange(items, name, expr)}
	}
	key := variables.GoString()
	variant := l.variants[key]
	if variant == nil {
		input := l.input
		input.Overrides, input.IgnoreUndeclaredVariables = overrides, false
		variant = newProject(compiler.Compile(ctx, input))
		l.variants[key], l.projects = variant, append(l.projects, variant)
		l.reportVariantErrors(variant, expr.Range())
	}
	for name, override := range overrides {
		if variant.IsSensitiveVariable(name) {
			l.masker.addVariable(override.Value, getValueRange(items, name, expr))
		}
	}
	return l.requireRelease(variant)
}

// evaluateVariables returns an object, or an unknown value after an error.
func (l *loader) evaluateVariables(expr hclsyntax.Expression) cty.Value {
	value := l.base.scope.WithCollector(l.Collector).AsInput().Evaluate(expr)
	switch {
	case !value.IsKnown():
		// The expression may read a variable or local that has an error.
		l.requireRelease(l.base)
	case value.IsNull():
		return cty.EmptyObjectVal
	case !eval.IsMapping(value):
		l.Errorf(expr.Range(), diag.WrongType, `Invalid value for "variables": a map in { } is required, and this is %s.`,
			eval.Describe(value))
	case !eval.IsStatic(value):
		l.Errorf(expr.Range(), diag.NotConstant,
			`"variables" cannot contain a reference, a run-time value or a sensitive variable.`)
	default:
		return cty.ObjectVal(value.AsValueMap())
	}
	return cty.DynamicVal
}

// reportVariantErrors names the variables that a compilation fails with, unless an error is located in them or the
// project fails without them too.
func (l *loader) reportVariantErrors(variant *project, variables hcl.Range) {
	if variant.Release != nil || l.base.Release == nil {
		return
	}
	for _, d := range variant.Diagnostics {
		if diag.Contains(variables, diag.RangeOf(d)) {
			return
		}
	}
	l.Errorf(variables, diag.InvalidValueForVariable,
		"The project does not compile with these variables; the other errors give the cause.")
}

// requireRelease returns p, or reports its errors and returns nil.
func (l *loader) requireRelease(p *project) *project {
	if p.Release != nil {
		return p
	}
	for _, d := range p.Diagnostics {
		if d.Severity == hcl.DiagError {
			l.Add(d)
		}
	}
	return nil
}

// getItemRange returns the range of the item with key among the items of expr, or else that of expr.
func getItemRange(items map[string]hclsyntax.ObjectConsItem, key string, expr hclsyntax.Expression) hcl.Range {
	if item, found := items[key]; found {
		return hcl.RangeBetween(item.KeyExpr.Range(), item.ValueExpr.Range())
	}
	return expr.Range()
}

// getValueRange is getItemRange for the item's value.
func getValueRange(items map[string]hclsyntax.ObjectConsItem, key string, expr hclsyntax.Expression) hcl.Range {
	if item, found := items[key]; found {
		return item.ValueExpr.Range()
	}
	return expr.Range()
}
