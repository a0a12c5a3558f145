package eval

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

// argumentAccess specifies how deeply a function inspects its arguments.
type argumentAccess uint8

const (
	// inspectDeeply functions reject a run-time value or a reference at any depth.
	inspectDeeply argumentAccess = iota
	// passThrough functions only rearrange elements, or handle run-time values themselves.
	passThrough
	// selectElement functions are like passThrough functions, but their cost is independent of the arguments' size.
	selectElement
)

type builtin struct {
	params []cty.Type
	// variadic is the type of the variadic arguments, or cty.NilType.
	variadic cty.Type
	access   argumentAccess
	// nullable functions accept null arguments.
	nullable bool
	// computesText is set for a function whose result contains strings that it made from its arguments, and that
	// does not record their provenance itself.
	computesText bool
	// unifies is set for a function that may convert the elements of its arguments to one type.
	unifies bool
	run     func(c *invocation) (cty.Value, error)
}

// invocation is one call of a builtin, with its arguments converted.
type invocation struct {
	*evaluator
	scope *Scope
	at    hcl.Range
	args  []cty.Value
}

func (c *invocation) stringArg(i int) string { return c.args[i].AsString() }

func (ev *evaluator) evaluateCall(e *hclsyntax.FunctionCallExpr, s *Scope) cty.Value {
	if e.Name == "try" || e.Name == "can" {
		return ev.evaluateTry(e, s)
	}
	args := ev.evaluateAll(e.Args, s)
	f, found := lookupFunction(e.Name, s)
	if !found {
		return ev.reportStaticError(e.NameRange, diag.UnknownFunction, "There is no function named %q.%s", e.Name,
			suggestFunction(e.Name, s))
	}
	if e.ExpandFinal {
		last := len(args) - 1
		if result, ok := propagateOpaque(args[last]); ok {
			return result
		}
		if !IsSequence(args[last]) {
			return ev.reportError(e.Args[last].Range(), diag.WrongType,
				"Only a list can be expanded with ..., and this is %s.", Describe(args[last]))
		}
		args = append(args[:last], args[last].AsValueSlice()...)
	}
	if len(args) < len(f.params) || len(args) > len(f.params) && f.variadic == cty.NilType {
		atLeast := map[bool]string{true: "at least "}[f.variadic != cty.NilType]
		return ev.reportStaticError(e.Range(), diag.WrongNumberOfArguments,
			"%s takes %s%d argument(s), but received %d.", e.Name, atLeast, len(f.params), len(args))
	}
	if result, ok := ev.prepareArguments(e, f, args); !ok {
		return result
	}
	result, err := f.run(&invocation{ev, s, e.Range(), args})
	if err != nil {
		return ev.reportCallError(e, err)
	}
	if f.access != selectElement {
		if _, ok := ev.inspectValue(result, e.Range()); !ok {
			return cty.DynamicVal
		}
	}
	if f.unifies {
		ev.checkConversion(cty.TupleVal(args), result)
	}
	if f.computesText {
		return ev.recordOperands(result, args)
	}
	return result
}

// prepareArguments converts args in place. If the function must not run, it returns false and the result of the call.
func (ev *evaluator) prepareArguments(e *hclsyntax.FunctionCallExpr, f builtin, args []cty.Value) (cty.Value, bool) {
	if result, ok := propagateOpaque(args...); ok {
		return result, false
	}
	switch f.access {
	case inspectDeeply:
		if result, ok := ev.requireStatic(args, e.Range(), e.Name, runTimeAlternatives[e.Name]); !ok {
			return result, false
		}
	case passThrough:
		if _, ok := ev.inspectValue(cty.TupleVal(args), e.Range()); !ok {
			return cty.DynamicVal, false
		}
	case selectElement:
	}
	for i, arg := range args {
		targetType := f.variadic
		if i < len(f.params) {
			targetType = f.params[i]
		}
		var err error
		args[i], err = ev.convert(arg, targetType)
		if err == nil && arg.IsNull() && !f.nullable {
			err = errors.New("it cannot be null")
		}
		if err != nil {
			return ev.reportCallError(e, function.NewArgError(i, err)), false
		}
	}
	result, isPropagated := propagateOpaque(args...)
	return result, !isPropagated
}

// requireStatic checks that values contain no unknown, sensitive or run-time value and no reference, at any depth.
// Otherwise it returns false and the result of the operation.
func (ev *evaluator) requireStatic(values []cty.Value, at hcl.Range, operation, alternative string) (cty.Value, bool) {
	for _, value := range values {
		found, ok := ev.inspectValue(value, at)
		switch {
		case !ok:
			return cty.DynamicVal, false
		case found.secret != cty.NilVal:
			return found.secret, false
		case found.runTime != cty.NilVal:
			if alternative == "" {
				alternative = "Use a variable instead of a param, or do this in the job."
			}
			return ev.reportStaticError(at, diag.NotConstant,
				"%s cannot inspect a run-time value. %s", operation, alternative), false
		case found.object != cty.NilVal:
			return ev.reportStaticError(at, diag.WrongType, "%s cannot operate on %s, which is a reference.", operation,
				Describe(found.object)), false
		}
	}
	return cty.NilVal, true
}

func (ev *evaluator) reportCallError(e *hclsyntax.FunctionCallExpr, err error) cty.Value {
	if argument, ok := errors.AsType[function.ArgError](err); ok && len(e.Args) > 0 {
		return ev.reportError(e.Args[min(argument.Index, len(e.Args)-1)].Range(), diag.InvalidFunctionArgument,
			"Argument %d of %s is invalid: %s.", argument.Index+1, e.Name, strings.TrimSuffix(err.Error(), "."))
	}
	if limitErr, ok := errors.AsType[limitError](err); ok {
		return ev.reportLimit(e.Range(), string(limitErr))
	}
	if _, ok := errors.AsType[function.PanicError](err); ok {
		err = errors.New("the result is undefined for these arguments")
	}
	return ev.reportError(e.Range(), diag.FunctionFailed, "%s failed: %s.", e.Name,
		strings.TrimSuffix(err.Error(), "."))
}

// limitError describes the limit that a call would exceed.
type limitError string

func (e limitError) Error() string { return string(e) }

func (ev *evaluator) evaluateTry(e *hclsyntax.FunctionCallExpr, s *Scope) cty.Value {
	if len(e.Args) == 0 || e.ExpandFinal || e.Name == "can" && len(e.Args) > 1 {
		return ev.reportStaticError(e.Range(), diag.WrongNumberOfArguments,
			"can takes one expression, and try one or more.")
	}
	for i, arg := range e.Args {
		value, ok := ev.evaluateSpeculatively(arg, s)
		last := i == len(e.Args)-1
		switch {
		case ok && IsRunTime(value) && (e.Name == "can" || !last) && mayBeAbsent(value):
			return ev.reportStaticError(arg.Range(), diag.NotConstant,
				"%s cannot determine whether a run-time value will exist. Use coalesce, or compare it with \"\".",
				e.Name)
		case e.Name == "try" && ok || !value.IsKnown() && ok:
			return value
		case e.Name == "can":
			if result, sensitive := propagateOpaque(value); ok && sensitive {
				return result
			}
			return cty.BoolVal(ok)
		case last:
			// Evaluating it again records its errors, which are more specific than "all failed".
			return ev.evaluate(arg, s)
		}
	}
	return cty.DynamicVal
}

func mayBeAbsent(value cty.Value) bool {
	expr, _ := ToExpr(value)
	_, isLookup := expr.(*el.Index)
	return isLookup
}

func lookupFunction(name string, s *Scope) (builtin, bool) {
	if f, found := loadBuiltins()[name]; found {
		return f, true
	}
	if local := s.lookupFunction(name); local != nil {
		return builtin{variadic: cty.DynamicPseudoType, access: passThrough,
			run: func(c *invocation) (cty.Value, error) { return local(c.args) }}, true
	}
	return builtin{}, false
}

// newELBuiltin returns a builtin that emits a run-time call of the EL function f.
func newELBuiltin(f *schema.ELFunction) builtin {
	return builtin{
		params: slices.Repeat([]cty.Type{cty.DynamicPseudoType}, len(f.Params)), access: selectElement, nullable: true,
		run: func(c *invocation) (cty.Value, error) {
			for i, arg := range c.args {
				if f.Params[i] == schema.ELString || f.Params[i] == schema.ELAny {
					c.checkPrinted(arg)
				}
			}
			result := c.buildRunTimeValue(c.at, c.args, func(args []el.Expr) (el.Expr, error) {
				call, err := el.NewCall(f.Name, args)
				if err != nil || !strings.HasPrefix(f.Name, "fs:") || c.scope.Verbatim {
					return call, err
				}
				// Oozie would resolve an absolute path against the server's default file system, not the target's.
				return el.Fn(f.Name, el.QualifyWithNameNode(el.Children(call)[0])), nil
			})
			if f.Name == "concat" {
				return c.recordConcatenation(result, c.args, noLiterals), nil
			}
			return c.recordPart(result, func(expr el.Expr) pathguard.Part {
				operands := make([][]pathguard.Part, len(c.args))
				for i, arg := range c.args {
					operands[i] = c.scope.Parts(arg)
				}
				return pathguard.Computed(expr, operands)
			}), nil
		},
	}
}

// runTimeAlternatives maps a compile-time function to a hint that names its run-time equivalent.
var runTimeAlternatives = map[string]string{
	"trimspace": "Use el::trim.", "chomp": "Use el::trim.", "urlencode": "Use el::urlEncode.",
	"jsonencode": "For a captured map, use el::toJsonStr.",
	"replace":    "Use el::replaceAll.", "trim": "Use el::replaceAll.", "trimprefix": "Use el::replaceAll.",
	"trimsuffix": "Use el::replaceAll.",
	"substr":     "Use el::replaceAll.", "regex": "Use el::replaceAll.",
	"split":      "el::replaceAll or el::appendAll may be an alternative.",
	"formatdate": "In a coordinator, use nominal_time or coord::formatTime.",
	"timeadd":    "In a coordinator, use coord::dateOffset.",
	"fileexists": "Use fs::exists.",
}

func suggestFunction(name string, s *Scope) string {
	switch name {
	case "timestamp", "uuid", "plantimestamp":
		return " Compilation is deterministic, so it has no clock or random numbers. " +
			"el::timestamp() and wf::id() are evaluated at run time."
	case "nominal_time":
		return " It exists only inside a coordinator; pass its value to the workflow as a param."
	}
	if schema.LookupELFunction(name) != nil {
		return fmt.Sprintf(" Did you mean %q?", el.HCLName(name))
	}
	return diag.Suggest(name, append(FunctionNames(), s.listNames(true)...))
}

// FunctionNames lists the functions that every scope has.
func FunctionNames() []string {
	return slices.Sorted(slices.Values(append(slices.Collect(maps.Keys(loadBuiltins())), "try", "can")))
}
