package eval

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/source"
	"github.com/howdah-hcl/howdah/compiler/syntax"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

func parseExpression(t *testing.T, source string) hclsyntax.Expression {
	t.Helper()
	expr, diagnostics := hclsyntax.ParseExpression([]byte(source), "test.hcl", hcl.InitialPos)
	if diagnostics.HasErrors() {
		t.Fatalf("%s: %v", source, diagnostics)
	}
	return expr
}

// evaluateToString evaluates text, and returns JSON, EL or the first error.
func evaluateToString(t *testing.T, text string) string {
	t.Helper()
	param := func(key string, of schema.ELType, optional bool) cty.Value {
		return RunTime(&el.Param{Key: key, ValueType: of, Optional: optional})
	}
	var collector diag.Collector
	value := NewScope(&collector, &Files{Tree: source.NewTree(t.TempDir(), nil), Sources: &syntax.Sources{}}, ".").
		With("s", param("s", schema.ELString, false)).With("o", param("o", schema.ELString, true)).
		With("n", param("n", schema.ELNumber, false)).With("b", param("b", schema.ELBool, false)).
		With("secret", Secret("var.secret")).Evaluate(parseExpression(t, text))
	if _, sensitive := SecretName(value); sensitive {
		return "sensitive"
	}
	switch {
	case collector.HasErrors():
		return "error: " + collector.Sorted()[0].Summary + ": " + collector.Sorted()[0].Detail
	case IsRunTime(value):
		expr, _ := ToExpr(value)
		printed, err := el.Print(expr, el.PrintContext{Context: schema.InWorkflow, Version: schema.Oozie52})
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		return printed
	}
	return formatJSON(t, value)
}

func formatJSON(t *testing.T, value cty.Value) string {
	t.Helper()
	data, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	if err != nil {
		t.Fatalf("%#v: %v", value, err)
	}
	return string(data)
}

func TestValues(t *testing.T) {
	for source, expected := range map[string]string{
		`"a${1 + 1}/${s}"`:        `a2/${wf:conf('s')}`,
		`s == "x" ? "yes" : "no"`: `${wf:conf('s') eq 'x' ? 'yes' : 'no'}`,
		`n > 9 && !b`:             `${n + 0 gt 9 and not b}`,
		`s > 9`:                   `${wf:conf('s') + 0 gt 9}`,
		`true && b`:               `${b}`,
		`false && b`:              `false`,
		`false && 1 / 0 == 1`:     `false`,
		`true ? s : "x"`:          `${wf:conf('s')}`,
		`join(",", [for x in ["a", n] : "<${x}>"])`: `<a>,<${n}>`,
		`format("%05d-%s-%d%%", 7, s, n)`:           `00007-${wf:conf('s')}-${n}%`,
		`format("%[2]s %[1]s", "a", n)`:             `${n} a`,
		`merge({ a = 1 }, { a = n }).a`:             `${n}`,
		`flatten([["a"], concat([n], ["b"])])[1]`:   `${n}`,
		`coalesce(o, "none")`: `${empty wf:conf('o') ? 'none' : ` +
			`(wf:conf('o'))}`,
		`contains(["a", "b"], s)`:     `${wf:conf('s') eq 'a' or wf:conf('s') eq 'b'}`,
		`lookup({ a = "x" }, s, "y")`: `${wf:conf('s') eq 'a' ? 'x' : 'y'}`,
		`alltrue([true, b])`:          `${b}`,
		`fs::dirSize("/a") > 2 * el.GB`: `${fs:dirSize(concat(nameNode, '/a')) gt 2 * ` +
			`GB}`,
		`"%{ if b }x%{ else }y%{ endif }"`: `${b ? 'x' : 'y'}`,
		`el("wf:run() > 0")`:               `${wf:run() gt 0}`,
		`"x${upper(secret.a)}"`:            `sensitive`,
		`secret == "" ? 1 : 2`:             `sensitive`,
		`jsonencode([secret])`:             `sensitive`,
		`length(range(10000))`:             `10000`,
		`range(5, 0, -2)`:                  `[5,3,1]`,
		`distinct(["b", "a", "b"])`:        `["b","a"]`,
		`timecmp("2027-01-01T01:00:00+02:00", "2027-01-01T00:00:00Z")`: `-1`,
		`transpose({ a = ["x"], b = ["x", "y"] })`:                     `{"x":["a","b"],"y":["b"]}`,
		`replace("a1b22", "/[0-9]+/", "<$0>")`:                         `"a\u003c1\u003eb\u003c22\u003e"`,
		`try({}.a, "fallback")`:                                        `"fallback"`,
		`[can(regex("x", "y")), one([]), sum([1, 2])]`:                 `[false,null,3]`,
		`yamldecode("a: [1, b]").a`:                                    `[1,"b"]`,
		`element(["a", "b"], -1)`:                                      `"b"`,
		`[{ a = 1 }, { a = 2 }][*].a`:                                  `[1,2]`,
		`{ for x in ["a", "a"] : x => 1... }`:                          `{"a":[1,1]}`,
	} {
		if got := evaluateToString(t, source); got != expected {
			t.Errorf("%s = %s, expected %s", source, got, expected)
		}
	}
}

func TestInvalidExpressionsAreRejected(t *testing.T) {
	for source, expected := range map[string]string{
		`upper(s)`:                  "cannot inspect a run-time",
		`trimspace(s)`:              "Use el::trim",
		`jsonencode({ a = [s] })`:   "cannot inspect a run-time",
		`[s] == ["x"]`:              "cannot inspect a run-time",
		`toset([s])`:                "set's elements must be known",
		`{ (s) = 1 }`:               "key must be known at compile time",
		`[for x in [1] : x if b]`:   "must be known at compile time",
		`b ? ["a"] : []`:            "shape of a list or map is fixed",
		`b ? "a" : null`:            "null is decided at compile time",
		`s == 1`:                    "never equals",
		`s ? 1 : 2`:                 "bool is required",
		`b + 1`:                     "a number is required",
		`format("%5s", s)`:          "only be formatted with",
		`coord::current("x")`:       "an integer is required",
		`wf::idd()`:                 `Did you mean "wf::id"?`,
		`urlEncode("x")`:            `Did you mean "el::urlEncode"?`,
		`timestamp()`:               "has no clock",
		`el("${"$"}{wf:id()}")`:     "omit the",
		`true ? 1 : nothing.at.all`: "Unknown name",
		`try(nothing.here, 1)`:      "Unknown name",
		`{ a = 1, a = 2 }`:          "Duplicate key",
		`1 / 0`:                     "Division by zero",
		`1 % 0`:                     "Division by zero",
		`indent(-1, "a")`:           "cannot be negative",
		`pow(-1, 0.5)`:              "result is undefined",
		`upper(null)`:               "cannot be null",
		`file("absent.txt")`:        "there is no file absent.txt",
		`inline_file("a", "${s}")`:  "cannot contain a run-time value",

		`"x${"1e9999999" + 0}"`:                          "exponent of at most",
		`"x${jsondecode("1e9999999")}"`:                  "Limit exceeded",
		`"x${pow(10, 299) * pow(10, 299)}"`:              "Limit exceeded",
		`format("%1000000000s", "a")`:                    "Limit exceeded",
		`format("%d", "1e9999999")`:                      "Limit exceeded",
		`indent(1000000000, "a\nb")`:                     "Limit exceeded",
		`range(1e9)`:                                     "Limit exceeded",
		`setproduct(range(100), range(100), range(100))`: "Limit exceeded",
		`[for l in [range(1000)] : [for a in l : [for b in l : [for c in l : 1]]]]`: "Limit exceeded",
		`[for l in [range(2000)] : [for a in l : l]]`:                               "Limit exceeded",
		`[for t in [format("%9999s", "")] : replace(t, " ", t)]`:                    "Limit exceeded",
		`jsondecode("${format("%s", join("", [for i in range(20000) : "["]))}")`:    "max depth",
	} {
		got := evaluateToString(t, source)
		if !strings.HasPrefix(got, "error") || !strings.Contains(got, expected) || strings.Contains(got, "goroutine") {
			t.Errorf("%s returned %.200s, expected an error with %q", source, got, expected)
		}
	}
}

func randomExpression(random *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	if depth == 0 {
		return pick("0", "1", "2", "-3", "1.5", `"a"`, `"2"`, `""`, `"true"`, "true", "false", `["a", "b"]`,
			"[1, 2, 1]", `{ a = 1, b = 2 }`)
	}
	form := pick("(@ + @)", "(@ - @)", "(@ * @)", "(@ / 4)", "(@ % 2)", "(@ < @)", "(@ >= @)", "(@ == @)", "(@ != @)",
		"(@ && @)", "(@ || @)", "(!@)", "(-@)",
		"(@ ? @ : @)", "((@ == @) ? @ : @)", `"x${@}y${@}"`, `"${@}"`, "[@, @]", "{ a = @ }", "(@)[@]", "(@).a",
		"(@)[*]", "[for k, v in @ : [k, v, @]]",
		`{ for k, v in @ : "k${k}" => v if @ }`, `"%{ for v in @ }${v},%{ endfor }"`, `join("-", @)`,
		`format("%v/%s", @, @)`, "contains(@, @)", "distinct(@)",
		"element(@, @)", "lookup(@, @, 0)", "range(@, 3)", "upper(@)", "concat(@, @)", "max(@...)")
	for strings.Contains(form, "@") {
		form = strings.Replace(form, "@", randomExpression(random, random.IntN(depth)), 1)
	}
	return form
}

// For every expression that stock HCL can evaluate, the evaluator returns the same value.
func TestAgreesWithStockHCL(t *testing.T) {
	context := &hcl.EvalContext{Functions: map[string]function.Function{
		"join": stdlib.JoinFunc, "format": stdlib.FormatFunc, "contains": stdlib.ContainsFunc,
		"distinct": stdlib.DistinctFunc, "element": stdlib.ElementFunc,
		"lookup": stdlib.LookupFunc, "range": stdlib.RangeFunc, "upper": stdlib.UpperFunc, "concat": stdlib.ConcatFunc,
		"max": stdlib.MaxFunc,
	}}
	random := rand.New(rand.NewPCG(3, 4))
	compared := 0
	for range 30000 {
		source := randomExpression(random, 3)
		expr := parseExpression(t, source)
		expected, diagnostics := expr.Value(context)
		var collector diag.Collector
		got := NewScope(&collector, &Files{Sources: &syntax.Sources{}}, ".").Evaluate(expr)
		if collector.HasErrors() == got.IsWhollyKnown() {
			t.Fatalf("%s = %#v, with errors %v", source, got, collector.Sorted())
		}
		// Stock HCL also lets a decisive right operand of && or || suppress an error in the left one.
		if diagnostics.HasErrors() || hasInvalidBranch(expr, context) || !expected.IsWhollyKnown() ||
			collector.HasErrors() && strings.ContainsAny(source, "&|") {
			continue
		}
		compared++
		if collector.HasErrors() || formatJSON(t, got) != formatJSON(t, expected) {
			t.Fatalf("%s = %#v, %v; stock HCL returns %#v", source, got, collector.Sorted(), expected)
		}
	}
	if compared < 3000 {
		t.Errorf("only %d expressions were valid", compared)
	}
}

// hasInvalidBranch reports whether expr has a conditional whose type stock HCL takes from a branch with an error.
func hasInvalidBranch(expr hclsyntax.Expression, context *hcl.EvalContext) bool {
	return hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		choice, ok := node.(*hclsyntax.ConditionalExpr)
		if !ok {
			return nil
		}
		_, first := choice.TrueResult.Value(context)
		_, second := choice.FalseResult.Value(context)
		return append(first, second...)
	}).HasErrors()
}

func TestSharedTreesAreLimitedInSize(t *testing.T) {
	source := "n"
	for i := range 40 {
		source = fmt.Sprintf("[for v%d in [%s] : v%[1]d + v%[1]d][0]", i, source)
	}
	if got := evaluateToString(t, source); !strings.Contains(got, "Limit exceeded") {
		t.Errorf("got %.100s", got)
	}
}
