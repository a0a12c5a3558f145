package el

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/howdah-hcl/howdah/schema"
)

// Concat joins parts as text. It flattens templates and merges adjacent static parts,
// so the result is a Template only if necessary.
func Concat(parts ...Expr) Expr {
	if len(parts) == 1 {
		if _, plain := parts[0].(Text); plain {
			return parts[0]
		}
	}
	var joined Template
	var pending strings.Builder
	flush := func() {
		if pending.Len() > 0 {
			joined = append(joined, Text(pending.String()))
			pending.Reset()
		}
	}
	for _, outer := range parts {
		for _, part := range Parts(outer) {
			switch part.(type) {
			case Text, Number, Bool:
				text, _ := StaticText(part)
				pending.WriteString(text)
			default:
				flush()
				joined = append(joined, part)
			}
		}
	}
	if len(joined) == 0 {
		return Text(pending.String())
	}
	flush()
	if len(joined) == 1 && joined[0].Type() == schema.ELString {
		return joined[0]
	}
	return joined
}

// Join is Concat with a separator between the parts.
func Join(parts []Expr, separator Expr) Expr {
	all := make([]Expr, 0, 2*len(parts))
	for i, part := range parts {
		if i > 0 {
			all = append(all, separator)
		}
		all = append(all, part)
	}
	return Concat(all...)
}

// Fn returns a call that the compiler generates, which needs no check.
func Fn(name string, args ...Expr) Expr { return &Call{name, args} }

// NewCall checks a user's call of one of Oozie's functions.
func NewCall(name string, args []Expr) (Expr, error) {
	call := &Call{name, args}
	if err := checkCall(call); err != nil {
		return nil, err
	}
	converted := make([]Expr, len(args))
	for i, arg := range args {
		converted[i] = arg
		if schema.LookupELFunction(name).Params[i] == schema.ELString {
			var err error
			converted[i], err = AsText(arg)
			if err != nil {
				return nil, fmt.Errorf("argument %d of %s: %w", i+1, HCLName(name), err)
			}
		}
	}
	return &Call{name, converted}, nil
}

// AsText converts e to a string as HCL would.
func AsText(e Expr) (Expr, error) {
	switch t := e.Type(); t {
	case schema.ELMap, schema.ELCounters:
		return nil, fmt.Errorf("a string is required, and this is a %s; select an element, or use el::toJsonStr", t)
	case schema.ELNull:
		return nil, errors.New("a string is required, and this is null")
	case schema.ELString, schema.ELAny:
		return e, nil
	}
	return Concat(e), nil
}

// AsBool checks that e can be a condition.
func AsBool(e Expr) (Expr, error) {
	switch t := e.Type(); t {
	case schema.ELBool, schema.ELAny:
		return e, nil
	case schema.ELString:
		if text, _ := StaticText(e); text == "true" || text == "false" {
			return Bool(text == "true"), nil
		}
		return nil, errors.New(`a bool is required, and this is a string; compare it, as in == "true", ` +
			"or give the param type = bool")
	default:
		return nil, fmt.Errorf("a bool is required, and this is %s", addArticle(t))
	}
}

// AsNumber converts e to a number as HCL would. Job properties are strings in
// Oozie regardless of their declared type, and adding 0 is its only conversion.
func AsNumber(e Expr) (Expr, error) {
	e, err := checkArithmeticOperand(e)
	if err != nil || evaluatesToNumber(e) && !mayBeNegativeZero(e) {
		return e, err
	}
	return &Binary{Add, e, Number("0")}, nil
}

// checkArithmeticOperand checks an operand that the operator itself will convert.
func checkArithmeticOperand(e Expr) (Expr, error) {
	if e.Type() == schema.ELNull {
		return nil, errors.New("a number is required, and this is null")
	}
	if err := checkConvertible(e, schema.ELNumber); err != nil {
		return nil, err
	}
	if text, isStatic := StaticText(e); isStatic {
		if text == "" {
			return nil, errors.New("a number is required, and this is empty")
		}
		return Number(text), nil
	}
	return e, nil
}

// evaluatesToNumber reports whether e evaluates to a number in Oozie, not to a string of digits.
func evaluatesToNumber(e Expr) bool {
	switch e := e.(type) {
	case *Param, *Ref:
		return false
	case *Cond:
		return evaluatesToNumber(e.Then) && evaluatesToNumber(e.Else)
	}
	return e.Type().Numeric()
}

// Apply builds x op y with HCL's semantics.
func Apply(op Op, x, y Expr) (Expr, error) {
	convert := checkArithmeticOperand
	switch precedence[op] {
	case precedenceEquality:
		return buildEquality(op, x, y)
	case precedenceOr, precedenceAnd:
		convert = AsBool
	case precedenceRelational:
		convert = AsNumber
	}
	x, err := convert(x)
	if err != nil {
		return nil, fmt.Errorf("left operand: %w", err)
	}
	y, err = convert(y)
	if err != nil {
		return nil, fmt.Errorf("right operand: %w", err)
	}
	if (op == Divide || op == Modulo) && y == Expr(Number("0")) {
		return nil, errors.New("this divides by zero")
	}
	return &Binary{op, x, y}, nil
}

// Negation builds -x.
func Negation(x Expr) (Expr, error) {
	x, err := AsNumber(x)
	return &Unary{Negate, x}, err
}

// LogicalNot builds the negation of a condition.
func LogicalNot(x Expr) Expr {
	switch x := x.(type) {
	case Bool:
		return !x
	case *Unary:
		if x.Op == Not {
			return x.X
		}
	}
	return &Unary{Not, x}
}

// InvertCondition is LogicalNot, except that it swaps eq and ne.
func InvertCondition(x Expr) Expr {
	if comparison, ok := x.(*Binary); ok && (comparison.Op == Eq || comparison.Op == Ne) {
		return &Binary{map[Op]Op{Eq: Ne, Ne: Eq}[comparison.Op], comparison.X, comparison.Y}
	}
	return LogicalNot(x)
}

func buildEquality(op Op, x, y Expr) (Expr, error) {
	a, b := x.Type(), y.Type()
	switch {
	case a == schema.ELNull || b == schema.ELNull:
		if _, isParam := x.(*Param); isParam {
			return nil, errors.New(`a param is never null; an optional one is ""`)
		}
	case a.Numeric() && (b.Numeric() || b == schema.ELAny) || b.Numeric() && a == schema.ELAny:
		x, _ = AsNumber(x)
		y, _ = AsNumber(y)
	case a == schema.ELMap || b == schema.ELMap || a == schema.ELCounters || b == schema.ELCounters:
		return nil, errors.New("maps cannot be compared when the job runs; compare their elements")
	case a != b && a != schema.ELAny && b != schema.ELAny:
		return nil, fmt.Errorf("%s never equals %s; convert one side with tonumber or tostring", addArticle(a),
			addArticle(b))
	case a == schema.ELString || b == schema.ELString:
		return buildTextEquality(op, x, y), nil
	}
	return &Binary{op, x, y}, nil
}

// buildTextEquality treats an absent value as empty, which Oozie's `eq` does not.
func buildTextEquality(op Op, x, y Expr) Expr {
	if _, isStatic := StaticText(x); isStatic {
		x, y = y, x
	}
	text, isStatic := StaticText(y)
	switch {
	case isStatic && text == "" && op == Eq:
		return &Unary{Empty, x}
	case isStatic && text == "":
		return LogicalNot(&Unary{Empty, x})
	case !isStatic && MayBeEmpty(x) && MayBeEmpty(y):
		return &Binary{op, Coalesce(x, Text("")), Coalesce(y, Text(""))}
	}
	return &Binary{op, x, y}
}

// Coalesce is x, or fallback where x is absent or empty.
func Coalesce(x, fallback Expr) Expr {
	if !MayBeEmpty(x) {
		return x
	}
	return &Cond{&Unary{Empty, x}, fallback, x}
}

// Conditional builds test ? a : b, and unifies the types of a and b as HCL would.
func Conditional(test, a, b Expr) (Expr, error) {
	s, t := a.Type(), b.Type()
	switch {
	case s == schema.ELNull || t == schema.ELNull:
		return nil, errors.New(`whether a setting is null is decided at compile time; use "" for no text`)
	case s == t || s.Numeric() && t.Numeric() || s == schema.ELAny || t == schema.ELAny:
	case s == schema.ELString || t == schema.ELString:
		textA, errA := AsText(a)
		textB, errB := AsText(b)
		if err := cmp.Or(errA, errB); err != nil {
			return nil, err
		}
		a, b = textA, textB
	default:
		return nil, fmt.Errorf("the two results must have one type, and they are %s and %s", addArticle(s), addArticle(t))
	}
	return &Cond{test, a, b}, nil
}

// QualifyWithNameNode prefixes path with the job's name node if it is absolute, at compile time or at run time.
func QualifyWithNameNode(path Expr) Expr {
	nameNode, first := &Param{Key: schema.NameNodeProperty, ValueType: schema.ELString, Plain: true}, Parts(path)[0]
	prefix, isStatic := StaticText(first)
	if _, isFile := first.(*Ref); strings.HasPrefix(prefix, "/") {
		return Concat(nameNode, path)
	} else if isStatic || isFile {
		return path
	}
	return Fn("replaceAll", path, Text("^/"), Concat(nameNode, Text("/")))
}
