package eval

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/schema/el"
)

// runTime is a value that Oozie computes. Trees share nodes, so size tracks the number of nodes when printed.
type runTime struct {
	expr el.Expr
	size int
	// parts record how it was composed, or are nil if they can be derived from expr.
	parts []pathguard.Part
	// literal is a lossy number literal that expr may evaluate to, or nil.
	literal *lossyLiteral
}

// secret is the placeholder for a sensitive variable and any value computed from it. It contains only the name, so
// the value cannot leak into a file or a message.
type secret struct{ name string }

// Object is a value whose attributes are evaluated lazily: a
// namespace such as `var`, or a reference such as `design.x`.
type Object interface {
	// Describe returns its name in HCL syntax.
	Describe() string
	// Attr returns the attribute name; at is the range of the reference.
	Attr(name string, at hcl.Range) (cty.Value, error)
}

var (
	runTimeType = cty.Capsule("run-time value", reflect.TypeFor[runTime]())
	secretType  = cty.Capsule("sensitive value", reflect.TypeFor[secret]())
	objectType  = cty.Capsule("reference", reflect.TypeFor[Object]())
)

// RunTime returns the value of an EL tree. Plain text gives an ordinary string.
func RunTime(expr el.Expr) cty.Value {
	size := 0
	el.Walk(expr, func(el.Expr) { size++ })
	return newRunTimeValue(expr, size)
}

func newRunTimeValue(expr el.Expr, size int) cty.Value {
	switch expr := expr.(type) {
	case el.Text:
		return cty.StringVal(string(expr))
	case el.Bool:
		return cty.BoolVal(bool(expr))
	}
	return cty.CapsuleVal(runTimeType, &runTime{expr: expr, size: size})
}

// Secret returns the placeholder for a sensitive variable; name has the form var.x.
func Secret(name string) cty.Value { return cty.CapsuleVal(secretType, &secret{name}) }

// ObjectVal returns an Object as a value.
func ObjectVal(object Object) cty.Value { return cty.CapsuleVal(objectType, &object) }

func unwrapCapsule[T any](value cty.Value) (*T, bool) {
	if !value.Type().IsCapsuleType() || !value.IsKnown() || value.IsNull() {
		return nil, false
	}
	inner, ok := value.EncapsulatedValue().(*T)
	return inner, ok
}

// IsRunTime reports whether value itself is known only when the job runs.
func IsRunTime(value cty.Value) bool {
	_, ok := unwrapCapsule[runTime](value)
	return ok
}

// SecretName returns the sensitive variable that value comes from, if it does.
func SecretName(value cty.Value) (string, bool) {
	if s, ok := unwrapCapsule[secret](value); ok {
		return s.name, true
	}
	return "", false
}

// AsObject returns the Object in value, if it is a T.
func AsObject[T Object](value cty.Value) (T, bool) {
	var found T
	object, ok := unwrapCapsule[Object](value)
	if ok {
		found, ok = (*object).(T)
	}
	return found, ok
}

// ToExpr returns a known string, number, bool, null or run-time value as an EL tree.
func ToExpr(value cty.Value) (el.Expr, error) {
	if r, ok := unwrapCapsule[runTime](value); ok {
		return r.expr, nil
	}
	switch {
	case value.IsNull():
		return el.Null{}, nil
	case value.Type() == cty.String:
		return el.Text(value.AsString()), nil
	case value.Type() == cty.Bool:
		return el.Bool(value.True()), nil
	case value.Type() == cty.Number:
		number := value.AsBigFloat()
		if _, accuracy := number.Int64(); !number.IsInt() || accuracy == 0 {
			return el.Number(number.Text('f', -1)), nil
		}
		return nil, errors.New("the number is too large for Oozie, which has 64 bits")
	}
	return nil, fmt.Errorf("a string, number or bool is required, and this is %s", Describe(value))
}

// Describe returns the type of value for an error message, without its content.
func Describe(value cty.Value) string {
	if r, ok := unwrapCapsule[runTime](value); ok {
		return "a run-time " + r.expr.Type().String()
	}
	if object, ok := AsObject[Object](value); ok {
		return object.Describe()
	}
	switch t := value.Type(); {
	case value.IsNull():
		return "null"
	case t.IsTupleType() || t.IsListType():
		return "a list"
	case t.IsObjectType() || t.IsMapType():
		return "a map"
	case t.IsSetType():
		return "a set"
	default:
		return "a " + t.FriendlyName()
	}
}

// IsSequence reports whether value is a list, tuple or set that is not null.
func IsSequence(value cty.Value) bool {
	t := value.Type()
	return (t.IsTupleType() || t.IsListType() || t.IsSetType()) && value.IsKnown() && !value.IsNull()
}

// IsMapping reports whether value is a map or object that is not null.
func IsMapping(value cty.Value) bool {
	t := value.Type()
	return (t.IsObjectType() || t.IsMapType()) && value.IsKnown() && !value.IsNull()
}

func isCollection(value cty.Value) bool { return IsSequence(value) || IsMapping(value) }

// Namespace is an Object whose attributes are declarations: var, local, param, step.
type Namespace struct {
	// Name is the namespace's identifier, and Noun the kind of its members: "var" and "variable".
	Name, Noun string
	Get        func(name string, at hcl.Range) (value cty.Value, found bool)
	// Names is called only to build a suggestion.
	Names func() []string
}

// Describe implements Object.
func (n *Namespace) Describe() string { return n.Name }

// Attr implements Object.
func (n *Namespace) Attr(name string, at hcl.Range) (cty.Value, error) {
	if value, found := n.Get(name, at); found {
		return value, nil
	}
	hint := diag.Suggest(name, n.Names())
	if hint == "" {
		hint = " Declare it, or correct the name."
	}
	return cty.NilVal, fmt.Errorf("there is no %s named %q.%s", n.Noun, name, hint)
}
