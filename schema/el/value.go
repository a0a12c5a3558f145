package el

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Value is the result of an evaluation: Text, Long, Double, Bool, Null, Map, or a type that a caller's function
// returns.
type Value interface {
	// ToString coerces the value to a string, as a template does.
	ToString() string
}

// Long is Java's long. Arithmetic on it wraps around.
type Long int64

// Double is Java's double.
type Double float64

// Map is a map, such as the result of wf:actionData.
type Map map[string]Value

func (t Text) ToString() string { return string(t) }
func (b Bool) ToString() string { return strconv.FormatBool(bool(b)) }
func (Null) ToString() string   { return "" }
func (n Long) ToString() string { return strconv.FormatInt(int64(n), 10) }

// ToString is Java's Double.toString: 2.0, 0.001, 1.0E-4, 3.0E7.
func (d Double) ToString() string {
	format := byte('f')
	switch magnitude := math.Abs(float64(d)); {
	case math.IsNaN(magnitude):
		return "NaN"
	case math.IsInf(float64(d), 1):
		return "Infinity"
	case math.IsInf(float64(d), -1):
		return "-Infinity"
	case magnitude >= 1e7 || magnitude < 1e-3 && magnitude != 0:
		format = 'E'
	}
	mantissa, exponent, hasExponent := strings.Cut(strconv.FormatFloat(float64(d), format, -1, 64), "E")
	if !strings.Contains(mantissa, ".") {
		mantissa += ".0"
	}
	if !hasExponent {
		return mantissa
	}
	power, _ := strconv.Atoi(exponent)
	return mantissa + "E" + strconv.Itoa(power)
}

// ToString is Java's Map.toString, sorted by key. Java's order is unspecified.
func (m Map) ToString() string {
	var entries []string
	for _, key := range slices.Sorted(maps.Keys(m)) {
		entries = append(entries, key+"="+m[key].ToString())
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

func isEmpty(v Value) bool {
	entries, isMap := v.(Map)
	return isMap && len(entries) == 0 || hasType[Null](v) || v == Text("")
}

func hasType[T Value](v Value) bool {
	_, ok := v.(T)
	return ok
}

// ToBool coerces v to a bool. Null and any string but "true", in any case, are false. A number is an error.
func ToBool(v Value) (Bool, error) {
	switch v.(type) {
	case Bool, Text, Null:
		return Bool(strings.EqualFold(v.ToString(), "true")), nil
	}
	return false, fmt.Errorf("cannot convert %s to a bool", v.ToString())
}

// ToLong coerces v to a long. Null and "" are 0, and a double is truncated. A string must be an integer.
func ToLong(v Value) (Long, error) {
	switch v := v.(type) {
	case Long:
		return v, nil
	case Double:
		// Java saturates, while Go's result is undefined.
		switch {
		case math.IsNaN(float64(v)):
			return 0, nil
		case v >= math.MaxInt64:
			return math.MaxInt64, nil
		}
		return Long(max(v, math.MinInt64)), nil
	case Null, Text:
		if n, err := strconv.ParseInt(v.ToString(), 10, 64); err == nil || isEmpty(v) {
			return Long(n), nil
		}
	}
	return 0, fmt.Errorf("cannot convert %q to an integer", v.ToString())
}

// javaDoublePattern matches what Double.valueOf accepts, except hexadecimal. The one group that matches is the
// number in Go's syntax.
var javaDoublePattern = regexp.MustCompile(`^[\x00- ]*(?:[+-]?(NaN)|([+-]?Infinity)|` +
	`([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)[dDfF]?)[\x00- ]*$`)

// ToDouble coerces v to a double. Null and "" are 0.
func ToDouble(v Value) (Double, error) {
	switch v := v.(type) {
	case Double:
		return v, nil
	case Long:
		return Double(v), nil
	case Null, Text:
		if isEmpty(v) {
			return 0, nil
		}
		if match := javaDoublePattern.FindStringSubmatch(v.ToString()); match != nil {
			// The only error is overflow, for which d is infinite, as in Java.
			d, _ := strconv.ParseFloat(strings.Join(match[1:], ""), 64)
			return Double(d), nil
		}
	}
	return 0, fmt.Errorf("cannot convert %q to a number", v.ToString())
}

// isFloating reports whether v makes arithmetic use doubles.
func isFloating(v Value) bool {
	text, _ := v.(Text)
	return hasType[Double](v) || strings.ContainsAny(string(text), ".eE")
}

// coerceBoth applies a coercion to two operands.
func coerceBoth[T Value](coerce func(Value) (T, error), x, y Value) (a, b T, err error) {
	a, err = coerce(x)
	if err == nil {
		b, err = coerce(y)
	}
	return a, b, err
}
