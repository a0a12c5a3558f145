package el

import (
	"errors"
	"fmt"
	"testing"
)

var errUndefined = errors.New("undefined variable")

// testEnvironment's functions return their arguments, with their types.
var testEnvironment = Environment{
	Variable: func(name string) (Value, error) {
		if name == "data" {
			return Map{"rows": Text("7"), "1": Text("one")}, nil
		}
		return nil, errUndefined
	},
	Call: func(_ string, args []Value) (Value, error) { return Text(describeValue(args[0])), nil },
}

func describeValue(v Value) string { return fmt.Sprintf("%T(%s)", v, v.ToString())[len("el."):] }

func evaluateSource(source string) (Value, error) {
	tree, err := ParseExpr(source)
	if err != nil {
		return nil, err
	}
	return testEnvironment.Evaluate(tree)
}

func TestEvaluate(t *testing.T) {
	for source, expected := range map[string]string{
		`'2' + '3'`:                  "Long(5)",
		`'2.0' + 3`:                  "Double(5.0)",
		`'1e2' * 1`:                  "Double(100.0)",
		`'' + null`:                  "Long(0)",
		`null / null`:                "Long(0)",
		`9007199254740993 + 0`:       "Long(9007199254740993)",
		`9223372036854775807 + 1`:    "Long(-9223372036854775808)",
		`4 / 2`:                      "Double(2.0)",
		`60000000 / 2`:               "Double(3.0E7)",
		`1 / 10000`:                  "Double(1.0E-4)",
		`1 / 1000`:                   "Double(0.001)",
		`-1 / 0`:                     "Double(-Infinity)",
		`1.5 % 0`:                    "Double(NaN)",
		`-7 % 2`:                     "Long(-1)",
		`-'1.5'`:                     "Double(-1.5)",
		`' 1.5' + 0`:                 "Double(1.5)",
		`'10' lt '9'`:                "Bool(true)",
		`'10' lt 9`:                  "Bool(false)",
		`'01' eq 1`:                  "Bool(true)",
		`'1' eq 1.0`:                 "Bool(true)",
		`'' eq 0`:                    "Bool(true)",
		`'' eq null`:                 "Bool(false)",
		`null lt 1`:                  "Bool(false)",
		`null le null`:               "Bool(true)",
		`'TRUE' eq true`:             "Bool(true)",
		`'yes' eq false`:             "Bool(true)",
		`0.0 * -1 lt 0`:              "Bool(true)",
		`0 / 0 gt 1 / 0`:             "Bool(true)",
		"'\U0001F600' lt '\uFF00'":   "Bool(true)",
		`not 'yes' and empty ''`:     "Bool(true)",
		`empty 0 or empty data`:      "Bool(false)",
		`true or undefined`:          "Bool(true)",
		`null ? undefined : 'b'`:     "Text(b)",
		`data.rows + 1`:              "Long(8)",
		`data['missing']['nested']`:  "Null()",
		`data[1]`:                    "Null()",
		`coord:current(7 / 2)`:       "Text(Long(3))",
		`coord:current('-1')`:        "Text(Long(-1))",
		`trim(null)`:                 "Text(Text())",
		`firstNotNull(null, 'text')`: "Text(Null())",
	} {
		value, err := evaluateSource(source)
		if err != nil || describeValue(value) != expected {
			t.Errorf("%s = %#v, %v, expected %s", source, value, err, expected)
		}
	}
}

func TestEvaluateErrors(t *testing.T) {
	for source, expected := range map[string]string{
		`'a' + 1`:              `cannot convert "a" to an integer`,
		`' 1' + 1`:             `cannot convert " 1" to an integer`,
		`'inf' / 1`:            `cannot convert "inf" to a number`,
		`true + 1`:             `cannot convert "true" to an integer`,
		`'1.5' gt 1`:           `cannot convert "1.5" to an integer`,
		`1 and true`:           "cannot convert 1 to a bool",
		`1 % 0`:                "cannot compute 1 % 0: division by zero",
		`-''`:                  `cannot negate ""`,
		`data.rows.x`:          "cannot index data['rows']: it is not a map",
		`coord:current('1.0')`: `argument 1 of coord::current: cannot convert "1.0" to an integer`,
		`trim(undefined)`:      errUndefined.Error(),
	} {
		if _, err := evaluateSource(source); err == nil || err.Error() != expected {
			t.Errorf("%s: error = %v, expected %s", source, err, expected)
		}
	}
}
