package el

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/howdah-hcl/howdah/schema"
)

// Environment evaluates expressions with the semantics of Jasper, the engine of Oozie 5.2. The errors of its
// callbacks are returned unchanged.
type Environment struct {
	// Variable returns the value of a job property or a constant.
	Variable func(name string) (Value, error)
	// Call calls one of Oozie's functions by its qualified name. args match the function's signature: Text for a
	// string parameter and Long for an integer.
	Call func(name string, args []Value) (Value, error)
	// CheckMissingKey, if set, is called when the map that base evaluates to has no entry for key.
	CheckMissingKey func(base Expr, key string) error
	// RecordArithmetic, if set, is called with the operands and the result of each binary arithmetic operator.
	RecordArithmetic func(operands []Value, result Value)
}

// EvaluateString is Evaluate with the result coerced to a string.
func (env Environment) EvaluateString(e Expr) (string, error) {
	value, err := env.Evaluate(e)
	if err != nil {
		return "", err
	}
	return value.ToString(), nil
}

// Evaluate returns the value of a tree that contains no Param, Ref or Unchecked, such as a result of Parse.
func (env Environment) Evaluate(e Expr) (Value, error) {
	switch e := e.(type) {
	case Text, Bool, Null:
		return e.(Value), nil
	case Literal:
		return Text(e), nil
	case Number:
		return parseNumber(Text(e))
	case Var:
		return env.Variable(string(e))
	case Template:
		var joined strings.Builder
		for _, part := range e {
			text, err := env.EvaluateString(part)
			if err != nil {
				return nil, err
			}
			joined.WriteString(text)
		}
		return Text(joined.String()), nil
	case *Call:
		return env.evaluateCall(e)
	case *Index:
		return env.evaluateIndex(e)
	case *Unary:
		return env.evaluateUnary(e)
	case *Binary:
		return env.evaluateBinary(e)
	case *Cond:
		condition, err := env.evaluateBool(e.If)
		if err != nil {
			return nil, err
		}
		if condition {
			return env.Evaluate(e.Then)
		}
		return env.Evaluate(e.Else)
	}
	return nil, fmt.Errorf("cannot evaluate %s before it is lowered", FormatSource(e))
}

func parseNumber(text Text) (Value, error) {
	if isFloating(text) {
		return ToDouble(text)
	}
	return ToLong(text)
}

func (env Environment) evaluateBool(e Expr) (Bool, error) {
	value, err := env.Evaluate(e)
	if err != nil {
		return false, err
	}
	return ToBool(value)
}

func (env Environment) evaluateCall(call *Call) (Value, error) {
	function, err := resolveFunction(call)
	if err != nil {
		return nil, err
	}
	args := make([]Value, len(call.Args))
	for i, arg := range call.Args {
		value, err := env.Evaluate(arg)
		if err != nil {
			return nil, err
		}
		switch function.Params[i] {
		case schema.ELString:
			value = Text(value.ToString())
		case schema.ELInteger:
			value, err = ToLong(value)
		}
		if err != nil {
			return nil, fmt.Errorf("argument %d of %s: %w", i+1, HCLName(call.Name), err)
		}
		args[i] = value
	}
	return env.Call(call.Name, args)
}

func (env Environment) evaluateIndex(e *Index) (Value, error) {
	base, err := env.Evaluate(e.X)
	if err != nil || hasType[Null](base) {
		return base, err
	}
	key, err := env.Evaluate(e.Key)
	if err != nil || hasType[Null](key) {
		return key, err
	}
	entries, isMap := base.(Map)
	if !isMap {
		return nil, fmt.Errorf("cannot index %s: it is not a map", FormatSource(e.X))
	}
	if value, found := entries[key.ToString()]; found && hasType[Text](key) {
		return value, nil
	}
	if env.CheckMissingKey != nil {
		err = env.CheckMissingKey(e.X, key.ToString())
	}
	return Null{}, err
}

func (env Environment) evaluateUnary(e *Unary) (Value, error) {
	x, err := env.Evaluate(e.X)
	switch {
	case err != nil:
		return nil, err
	case e.Op == Empty:
		return Bool(isEmpty(x)), nil
	case e.Op == Not:
		b, err := ToBool(x)
		return !b, err
	case x == Text(""):
		return nil, errors.New(`cannot negate ""`)
	case isFloating(x):
		d, err := ToDouble(x)
		return -d, err
	}
	n, err := ToLong(x)
	return -n, err
}

func (env Environment) evaluateBinary(e *Binary) (Value, error) {
	if e.Op == And || e.Op == Or {
		x, err := env.evaluateBool(e.X)
		if err != nil || x == (e.Op == Or) {
			return x, err
		}
		return env.evaluateBool(e.Y)
	}
	x, err := env.Evaluate(e.X)
	if err != nil {
		return nil, err
	}
	y, err := env.Evaluate(e.Y)
	if err != nil {
		return nil, err
	}
	result, err := applyBinary(e, x, y)
	if err == nil && env.RecordArithmetic != nil && !hasType[Bool](result) {
		env.RecordArithmetic([]Value{x, y}, result)
	}
	return result, err
}

// applyBinary applies the comparison or arithmetic operator of e to the values of its operands.
func applyBinary(e *Binary, x, y Value) (Value, error) {
	if precedence[e.Op] < precedenceAdditive {
		return applyComparison(e.Op, x, y)
	}
	return applyArithmetic(e.Op, x, y)
}

func applyArithmetic(op Op, x, y Value) (Value, error) {
	if hasType[Null](x) && hasType[Null](y) {
		return Long(0), nil
	}
	if op == Divide || isFloating(x) || isFloating(y) {
		a, b, err := coerceBoth(ToDouble, x, y)
		if op == Modulo {
			return Double(math.Mod(float64(a), float64(b))), err
		}
		return applyOperator(op, a, b), err
	}
	a, b, err := coerceBoth(ToLong, x, y)
	switch {
	case err != nil || op != Modulo:
		return applyOperator(op, a, b), err
	case b == 0:
		return nil, fmt.Errorf("cannot compute %d %% 0: division by zero", a)
	}
	return a % b, nil
}

// applyOperator applies Add, Subtract, Multiply or Divide. It returns 0 for other operators.
func applyOperator[T Long | Double](op Op, a, b T) T {
	switch op {
	case Add:
		return a + b
	case Subtract:
		return a - b
	case Multiply:
		return a * b
	case Divide:
		return a / b
	}
	return 0
}

func applyComparison(op Op, x, y Value) (Value, error) {
	isEquality := precedence[op] == precedenceEquality
	if hasType[Null](x) != hasType[Null](y) {
		return Bool(op == Ne), nil
	}
	order := 0
	var err error
	switch {
	case hasType[Double](x) || hasType[Double](y):
		order, err = compareAs(ToDouble, compareDoubles, x, y)
	case hasType[Long](x) || hasType[Long](y):
		order, err = compareAs(ToLong, cmp.Compare, x, y)
	case hasType[Bool](x) || hasType[Bool](y):
		// Jasper tests equality as bools first, and orders unequal operands as strings.
		order, err = compareAs(ToBool, compareStrings, x, y)
		if order != 0 {
			order = compareStrings(x, y)
		}
	case hasType[Map](x) && hasType[Map](y) && !isEquality:
		err = errors.New("cannot order two maps")
	default:
		order = compareStrings(x, y)
	}
	switch {
	case order < 0:
		return Bool(op == Ne || op == Lt || op == Le), err
	case order > 0:
		return Bool(op == Ne || op == Gt || op == Ge), err
	}
	return Bool(op == Eq || op == Le || op == Ge), err
}

func compareAs[T Value](coerce func(Value) (T, error), compare func(a, b T) int, x, y Value) (int, error) {
	a, b, err := coerceBoth(coerce, x, y)
	return compare(a, b), err
}

// compareDoubles is Java's Double.compareTo: -0.0 is less than 0.0, and NaN equals itself and is the maximum.
func compareDoubles(a, b Double) int {
	if a == 0 && b == 0 {
		a, b = 1/a, 1/b
	}
	return cmp.Compare(-b, -a)
}

// compareStrings is Java's String.compareTo, which compares UTF-16 code units.
func compareStrings[T Value](a, b T) int {
	return slices.Compare(utf16.Encode([]rune(a.ToString())), utf16.Encode([]rune(b.ToString())))
}
