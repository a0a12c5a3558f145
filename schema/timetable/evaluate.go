package timetable

import (
	"errors"
	"fmt"
	"strings"

	"github.com/howdah-hcl/howdah/schema/el"
)

// ErrLate marks a value that is only known at run time. Releases store its text, and that of UnsetError.
var ErrLate = errors.New("only the cluster knows it")

// UnsetError is a reference to a property that has no value.
type UnsetError struct{ Key string }

func (e *UnsetError) Error() string { return fmt.Sprintf("param %q has no value", e.Key) }

// Properties are a job's properties, as the server stores them.
type Properties map[string]string

// Resolve evaluates text that depends only on properties, such as any part of a bundle.
func (p Properties) Resolve(source string) (string, error) {
	return resolveText(newEnvironment(p.lookup, nil), source)
}

// ClearReferences removes the references to key from all values. Oozie would leave a reference to an unset property
// as text.
func (p Properties) ClearReferences(key string) {
	for name, value := range p {
		p[name] = strings.ReplaceAll(value, "${"+key+"}", "")
	}
}

// ApplyParams overrides p with the evaluated params of a run, as Oozie does when it submits the run's workflow. It
// ignores an empty value.
func (p Properties) ApplyParams(params map[string]string) {
	for key, value := range params {
		if value := strings.TrimSpace(value); value != "" {
			p[key] = value
		}
	}
}

func (p Properties) lookup(key string) (string, bool) {
	value, found := p[key]
	return value, found
}

// arguments have the types of a function's signature.
type arguments []el.Value

func (a arguments) getString(index int) string { return a[index].ToString() }
func (a arguments) getInt(index int) int       { return int(a[index].(el.Long)) }

// functionSet implements the functions of one context, by name without "coord:". It returns nil for other functions.
type functionSet func(name string, args arguments) (el.Value, error)

// newEnvironment adds the functions that read properties to functions, which may be nil.
func newEnvironment(lookup func(key string) (string, bool), functions functionSet) el.Environment {
	readProperty := func(key string) el.Value {
		if value, found := lookup(key); found {
			return el.Text(value)
		}
		return el.Null{}
	}
	return el.Environment{
		Variable: func(name string) (el.Value, error) {
			if value, found := lookup(name); found {
				return el.Text(value), nil
			}
			return nil, &UnsetError{name}
		},
		Call: func(name string, args []el.Value) (value el.Value, err error) {
			switch {
			case name == "coord:user":
				value = readProperty("user.name")
			case name == "coord:conf" || name == "bundle:conf":
				value = readProperty(args[0].ToString())
			case functions != nil:
				value, err = functions(strings.TrimPrefix(name, "coord:"), args)
			}
			if value == nil && err == nil {
				err = fmt.Errorf("%s: %w", el.HCLName(name), ErrLate)
			}
			return value, err
		},
	}
}

// resolveText evaluates the text of an element or attribute.
func resolveText(env el.Environment, source string) (string, error) {
	e, err := el.Parse(source)
	if err != nil {
		return "", err
	}
	value, err := env.EvaluateString(e)
	return strings.TrimSpace(value), err
}

// evaluatePartially evaluates each part of a template, and prints the parts that fail as expressions.
func evaluatePartially(env el.Environment, e el.Expr) string {
	var out strings.Builder
	for _, part := range el.Parts(e) {
		value, err := env.EvaluateString(part)
		if err != nil {
			value = el.Display(part)
		}
		out.WriteString(value)
	}
	return out.String()
}

// Reduce replaces each part of e that depends only on properties with its value.
func (p Properties) Reduce(e el.Expr) el.Expr {
	env := newEnvironment(p.lookup, nil)
	return el.Replace(e, func(node el.Expr) el.Expr {
		if cond, isCond := node.(*el.Cond); isCond {
			switch cond.If {
			case el.Bool(true):
				return cond.Then
			case el.Bool(false):
				return cond.Else
			}
		}
		if _, isUnchecked := node.(el.Unchecked); isUnchecked {
			return node
		}
		value, err := env.Evaluate(node)
		if err != nil {
			return node
		}
		if reduced, isExpr := value.(el.Expr); isExpr {
			return reduced
		}
		return el.Number(value.ToString())
	})
}
