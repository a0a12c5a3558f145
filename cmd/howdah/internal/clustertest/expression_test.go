//go:build cluster

package clustertest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

// expressionGenerator generates HCL over expressionParams. Its fractions are exactly representable as doubles.
type expressionGenerator struct{ *rand.Rand }

const expressionParams = `
  param "s" {}
  param "t" { key = "a.dotted.key" }
  param "opt" { default = "" }
  param "derived" { default = "${param.s}/x" }
  param "digits" {}
  param "n" { type = number }
  param "m" { type = number }
  param "big" { type = number }
  param "p" { type = bool }
  param "q" { type = bool }
`

func (r expressionGenerator) pick(choices ...string) string { return choices[r.IntN(len(choices))] }

// expandForm replaces S, N and B in one of the forms with a string, a number and a bool.
func (r expressionGenerator) expandForm(depth int, forms ...string) string {
	var out strings.Builder
	for _, c := range r.pick(forms...) {
		switch c {
		case 'S':
			out.WriteString(r.generateString(depth - 1))
		case 'N':
			out.WriteString(r.generateNumber(depth - 1))
		case 'B':
			out.WriteString(r.generateBool(depth - 1))
		default:
			out.WriteRune(c)
		}
	}
	return out.String()
}

func (r expressionGenerator) generateString(depth int) string {
	if depth <= 0 {
		return r.pick("param.s", "param.s", "param.t", "param.opt", "param.derived", "param.digits",
			`"10"`, `""`, `"it's"`, `"a&b"`, `"<x"`, `"\\"`, `"\"}"`, `"#{x}"`, `"日本"`, `"true"`)
	}
	return r.expandForm(depth, `"${S}-${S}"`, `"${N}/${B}"`, "(B ? S : S)", `coalesce(S, "none")`, `join(",", [S, S])`,
		`format("%s=%v", S, N)`,
		"tostring(N)", `"%{ if B }y${S}%{ else }n%{ endif }"`, "S")
}

func (r expressionGenerator) generateNumber(depth int) string {
	if depth <= 0 {
		return r.pick("param.n", "param.n", "param.m", "tonumber(param.digits)", "7", "3", "10", "-2", "1.5")
	}
	return r.expandForm(depth, "(N + N)", "(N - N)", "(N * N)", "(N / 4)", "(N % 3)", "(-(N))", "(B ? N : N)",
		"(param.digits + N)", "N")
}

func (r expressionGenerator) generateBool(depth int) string {
	if depth <= 0 {
		return r.pick("param.p", "param.q", "param.p", "true", "false")
	}
	return r.expandForm(depth, "(N < N)", "(N >= N)", "(N == N)", "(param.digits > N)", "(S == S)", "(S != S)",
		"(B == B)", "(B && B)", "(B || B)", "!B",
		"(B ? B : B)", `contains(["10", "a&b", ""], S)`)
}

func TestExpressionsMeanTheSameInOozie(t *testing.T) {
	t.Parallel()
	r := expressionGenerator{rand.New(rand.NewPCG(4, 4))}
	expressions := []string{"param.big / 2", "param.big * 1.5", "param.big * 1000 / 8", "-param.big / 1",
		"param.big + 1", "param.big / 3 > 1",
		"param.n / -2 == 0", "-(param.n / 1) < 0"}
	for len(expressions) < 300 {
		expressions = append(expressions, r.expandForm(2+r.IntN(3), "S", "S", "N", "B"))
	}
	const perMail = 75
	source := ""
	for first := 0; first < len(expressions); first += perMail {
		source += fmt.Sprintf("workflow \"w%d\" {\nparam \"to\" {}\n%sstep \"email\" \"show\" {\nto = "+
			"[param.to]\nsubject = \"%[1]d\"\nbody = join(\"\\n\", [\n", first, expressionParams)
		for _, expression := range expressions[first : first+perMail] {
			source += `"[${` + expression + `}]",` + "\n"
		}
		source += "])\n}\n}\n"
	}
	p := NewProject(t, map[string]string{"main.hcl": source})
	p.Apply()

	for i, values := range []map[string]string{
		{"s": "10", "t": "9", "digits": "10", "n": "10", "m": "9", "big": "20000000", "p": "true", "q": "false"},
		{"s": "a&b", "t": "<x", "opt": "a&b", "digits": "2.5", "n": "-3", "m": "0.5", "big": "123456789013",
			"p": "false", "q": "false"},
		{"s": "it's", "t": `\`, "opt": "#{x}", "derived": "日本", "digits": "0", "n": "0", "m": "3", "big": "7",
			"p": "true", "q": "true"},
	} {
		to := p.Mailbox(fmt.Sprint("values", i))
		params := []string{"to=" + to}
		for name, value := range values {
			params = append(params, name+"="+value)
		}
		for first := 0; first < len(expressions); first += perMail {
			if job := p.WaitForWorkflow(p.Start(fmt.Sprint("w", first), params...)); job.Status != oozie.Succeeded {
				t.Fatalf("%v: %s", values, requireAction(t, job, "show").ErrorMessage)
			}
		}
		lines := map[string][]string{}
		for _, mail := range p.ListMails(to) {
			lines[mail.Subject] = strings.Split(mail.Body, "\n")
		}
		known := convertParams(t, values)
		for j, expression := range expressions {
			if got, expected := lines[fmt.Sprint(j-j%perMail)][j%perMail], "["+evaluateWithStockHCL(t, expression,
				known)+"]"; got != expected {
				t.Errorf("%s with %v: Oozie returns %s, and HCL %s", expression, values, got, expected)
			}
		}
	}
}

func convertParams(t *testing.T, values map[string]string) cty.Value {
	params := map[string]cty.Value{"opt": cty.StringVal(""), "derived": cty.StringVal(values["s"] + "/x")}
	for name, text := range values {
		value, err := cty.StringVal(text), error(nil)
		switch name {
		case "n", "m", "big":
			value, err = convert.Convert(value, cty.Number)
		case "p", "q":
			value, err = convert.Convert(value, cty.Bool)
		}
		RequireNoError(t, err)
		params[name] = value
	}
	return cty.ObjectVal(params)
}

// evaluateWithStockHCL evaluates an expression with HCL's own evaluator, and none of Howdah's code.
func evaluateWithStockHCL(t *testing.T, expression string, params cty.Value) string {
	// Terraform's coalesce also skips empty strings; cty's does not.
	coalesce := function.New(&function.Spec{
		Params: []function.Parameter{{Type: cty.String}, {Type: cty.String}},
		Type:   function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if args[0].AsString() == "" {
				return args[1], nil
			}
			return args[0], nil
		},
	})
	parsed, diagnostics := hclsyntax.ParseExpression([]byte("tostring("+expression+")"), "", hcl.InitialPos)
	// HCL sometimes prints a negative zero, which is equal in value to zero.
	normalizeZero := func(op *hclsyntax.Operation) *hclsyntax.Operation {
		if op.Type != cty.Number {
			return op
		}
		return &hclsyntax.Operation{Type: op.Type, Impl: function.New(&function.Spec{
			Params: op.Impl.Params(), Type: function.StaticReturnType(op.Type),
			Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
				result, err := op.Impl.Call(args)
				return result.Add(cty.Zero), err
			},
		})}
	}
	_ = hclsyntax.VisitAll(parsed, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.BinaryOpExpr:
			node.Op = normalizeZero(node.Op)
		case *hclsyntax.UnaryOpExpr:
			node.Op = normalizeZero(node.Op)
		}
		return nil
	})
	value, more := parsed.Value(&hcl.EvalContext{
		Variables: map[string]cty.Value{"param": params},
		Functions: map[string]function.Function{
			"coalesce": coalesce, "contains": stdlib.ContainsFunc, "format": stdlib.FormatFunc, "join": stdlib.JoinFunc,
			"tonumber": stdlib.MakeToFunc(cty.Number), "tostring": stdlib.MakeToFunc(cty.String),
		},
	})
	if diagnostics.HasErrors() || more.HasErrors() {
		t.Fatal(expression, diagnostics, more)
	}
	return value.AsString()
}
