// Package eval evaluates HCL expressions in which some values are known only
// when a job runs.
//
// Such a run-time value is a cty capsule that contains a typed EL tree. The evaluator walks HCL's syntax tree itself:
// where an operand is a capsule it builds EL, and otherwise it delegates the operation to HCL and cty. An unknown
// value means that an error has already been reported, so it propagates without further errors.
package eval

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/syntax"
	"github.com/howdah-hcl/howdah/schema"
)

// Scope contains the names and functions that an expression can use. It is immutable, so goroutines may share it.
type Scope struct {
	// Collector receives the errors of every evaluation in the scope.
	*diag.Collector
	Files *Files
	// Dir is the module's directory, relative to the project, with slashes.
	Dir string
	// Verbatim is set inside an application that is built as written.
	Verbatim bool
	// IsInput is set for the value of a project's variable, whose string literals are not paths that the author wrote.
	IsInput bool
	// Sources contains the text of the expressions if Files.Sources must not, because it may be sensitive.
	Sources *syntax.Sources
	// Equals, if not nil, replaces HCL's == and !=. Its operands may be unknown.
	Equals func(x, y cty.Value) (cty.Value, error)

	parent   *Scope
	name     string
	value    cty.Value
	function Function
}

// Function is a function that only some scopes have. Its arguments are known and not sensitive.
type Function func(args []cty.Value) (cty.Value, error)

// NewScope returns a scope with the function library and no names of its own.
func NewScope(collector *diag.Collector, files *Files, dir string) *Scope {
	return &Scope{Collector: collector, Files: files, Dir: dir}
}

// With returns a child scope that binds name to value.
func (s *Scope) With(name string, value cty.Value) *Scope {
	inner := *s
	inner.parent, inner.name, inner.value, inner.function = s, name, value, nil
	return &inner
}

// AsInput returns the same scope with IsInput set.
func (s *Scope) AsInput() *Scope {
	inner := *s
	inner.IsInput = true
	return &inner
}

// WithFunction returns a child scope that binds name to function.
func (s *Scope) WithFunction(name string, function Function) *Scope {
	inner := s.With(name, cty.NilVal)
	inner.function = function
	return inner
}

// WithCollector returns a copy of the scope that reports errors to collector.
func (s *Scope) WithCollector(collector *diag.Collector) *Scope {
	inner := *s
	inner.Collector = collector
	return &inner
}

// Lookup returns the value of a name.
func (s *Scope) Lookup(name string) (cty.Value, bool) {
	for ; s != nil; s = s.parent {
		if s.name == name && s.function == nil {
			return s.value, true
		}
	}
	return cty.NilVal, false
}

func (s *Scope) lookupFunction(name string) Function {
	for ; s != nil; s = s.parent {
		if s.name == name && s.function != nil {
			return s.function
		}
	}
	return nil
}

func (s *Scope) listNames(functions bool) []string {
	var names []string
	for ; s != nil; s = s.parent {
		if s.name != "" && (s.function != nil) == functions {
			names = append(names, s.name)
		}
	}
	return names
}

// Evaluate evaluates expr. After an error, which is reported to s.Collector, the value is unknown.
func (s *Scope) Evaluate(expr hclsyntax.Expression) cty.Value {
	if value, complete := s.EvaluatePartial(expr); complete {
		return value
	}
	return cty.DynamicVal
}

var totalWorkLimitMessage = fmt.Sprintf("The project's large computations take more than %d iterations in total. "+
	"If every instance of a block repeats this expression, move it to a top-level local.", schema.MaxHeavyWork)

// EvaluatePartial is like Evaluate, but keeps the valid elements of a list or map, so that they can be checked in the
// same run. complete is false if there was an error.
func (s *Scope) EvaluatePartial(expr hclsyntax.Expression) (value cty.Value, complete bool) {
	ev := evaluator{scope: s}
	value, complete = ev.evaluate(expr, s), true
	if isCollection(value) {
		_, complete = ev.inspectValue(value, expr.Range())
	}
	if ev.work > schema.HeavyWork && s.Files.heavyWork.Add(int64(ev.work)) > schema.MaxHeavyWork {
		ev.reportLimit(expr.Range(), totalWorkLimitMessage)
	}
	ev.flushErrors()
	if ev.work < 0 || len(ev.errors) > 0 && !isCollection(value) {
		return cty.DynamicVal, false
	}
	return value, complete && len(ev.errors) == 0 && value.IsKnown()
}

// EvaluateAs evaluates expr and converts it to targetType. subject names the setting in the error message.
func (s *Scope) EvaluateAs(expr hclsyntax.Expression, targetType cty.Type, subject string) cty.Value {
	return s.Convert(s.Evaluate(expr), targetType, expr.Range(), subject)
}

// Convert is like the function Convert, but reports the error and returns an unknown value.
func (s *Scope) Convert(value cty.Value, targetType cty.Type, at hcl.Range, subject string) cty.Value {
	converted, err := s.TryConvert(value, targetType)
	if err != nil {
		s.Errorf(at, diag.WrongType, "Invalid value for %s: %s.", subject, err)
		return cty.DynamicVal
	}
	return converted
}

// TryConvert is the package's Convert, and reports each number literal that it would turn into different text.
func (s *Scope) TryConvert(value cty.Value, targetType cty.Type) (cty.Value, error) {
	ev := evaluator{scope: s}
	converted, err := ev.convert(value, targetType)
	ev.flushErrors()
	return converted, err
}

func (ev *evaluator) flushErrors() {
	for _, evalErr := range ev.errors {
		ev.scope.Add(evalErr.Diagnostic)
	}
}
