package el

import (
	"strings"

	"github.com/howdah-hcl/howdah/schema"
)

// decimalRewrites are the calls of replaceAll, as Java pattern and replacement, that convert Java's text for a number
// to HCL's: 2.0 to 2, 3.0E7 to 30000000, 1.5E-4 to 0.00015. They do not change the text of a long.
var decimalRewrites = [][2]string{
	// The evaluation fails on the undefined group for Infinity, NaN and an exponent of three digits.
	{`[IN]|E-?\d{3}`, "$9"},
	// Write the exponent in unary, as zeros. In the appended digits, the prefix before digit n has length n.
	{`E.*`, "$0~0123456789"},
	{`E(-?)(\d)?(\d)~(?=(.*)\3)(?:(.*)\2)?.*`, "E$1$4" + strings.Repeat("$5", 10) + "~"},
	{`\d(?=\d*~)`, "0"},
	// Apply a negative exponent.
	{`(\d)[.](\d+)E-0(0*)~`, "0.$3$1$2"},
	// Apply a positive exponent: pad the fraction, then move the point one digit for each zero that group 2 gains.
	{`E(0+)~`, "$1E$1"},
	{`[.]((?:\d(?=\d*E(\2?+0)))+)(\d*)E0*`, "$1.$3"},
	// Round off the error of binary arithmetic, as in 0.7999999999999999. The appended digits map each to its successor.
	{`^(-?)` + inexactLookahead + `(.*[.].*9{6})\d{0,4}$`, "$10$2~01234567890"},
	{`(\d)(?=[9.]*~.*?\1(.))|~.*`, "$2"},
	// The same for 0.30000000000000004.
	{`^(-?)` + inexactLookahead + `(.*[.].*?)0{6,}\d{0,4}$`, "$1$2"},
	// Remove the sign of zero, the leading zero that rounding added, and trailing zeros.
	{`^-(?=0[.]0$)|^(-?)0(?=\d)|[.]0*$|([.]\d*[1-9])0+$`, "$1$2"},
}

// inexactLookahead matches before a number with more than the 15 significant digits that a double preserves.
const inexactLookahead = `(?=[0.]*+(?:[.]?\d){16})`

// formatNumber lowers arithmetic to the text that HCL would print for its result.
func (l *lowering) formatNumber(e Expr) Expr {
	lowered := l.lowerRaw(e)
	if l.hasFunction("replaceAll") {
		for _, rewrite := range decimalRewrites {
			lowered = Fn("replaceAll", lowered, Text(rewrite[0]), Text(rewrite[1]))
		}
		return lowered
	}
	l.requireIntegers(e)
	return lowered
}

// requireIntegers ensures that Oozie computes e as a long, which needs no formatting.
func (l *lowering) requireIntegers(e Expr) {
	if isAlwaysDouble(e) {
		l.fail("in %s, Oozie prints the result of a division or of a fraction as 2.0 or 3.0E7, "+
			"and has no function to format it; "+
			"compute it from variables, or pass the operands to the workflow and compute it there", l.describeContext())
	}
	switch e := e.(type) {
	case *Cond:
		l.requireIntegers(e.Then)
		l.requireIntegers(e.Else)
		return
	case *Param:
		l.integerParams = append(l.integerParams, e.Key)
	case Var:
		l.integerParams = append(l.integerParams, string(e))
	case *Call:
		return
	}
	for _, operand := range Children(e) {
		l.requireIntegers(operand)
	}
}

// ListIntegerParams returns the keys of the params that must be integers for Print's result to give HCL's text for e.
func ListIntegerParams(e Expr, context PrintContext) []string {
	if context.hasFunction("replaceAll") {
		return nil
	}
	l := lowering{PrintContext: context}
	l.lowerParts(e, nil)
	return l.integerParams
}

// isAlwaysDouble reports whether Oozie computes e as a double even if all params are integers.
func isAlwaysDouble(e Expr) bool {
	switch e := e.(type) {
	case Number:
		return e.Type() == schema.ELNumber
	case *Unary:
		return isAlwaysDouble(e.X)
	case *Binary:
		return e.Op == Divide || isAlwaysDouble(e.X) || isAlwaysDouble(e.Y)
	case *Cond:
		return isAlwaysDouble(e.Then) || isAlwaysDouble(e.Else)
	}
	return false
}

// mayBeNegativeZero reports whether e can be the double -0.0, which Oozie 5.2 compares as less than 0.
func mayBeNegativeZero(e Expr) bool {
	switch e := e.(type) {
	case *Unary:
		return isAlwaysDouble(e)
	case *Binary:
		divisor, isStatic := e.Y.(Number)
		if e.Op == Add || e.Op == Subtract || e.Op == Divide && isStatic && divisor[0] != '-' {
			return mayBeNegativeZero(e.X) && (e.Op != Add || mayBeNegativeZero(e.Y))
		}
		return isAlwaysDouble(e)
	case *Cond:
		return mayBeNegativeZero(e.Then) || mayBeNegativeZero(e.Else)
	}
	return false
}
