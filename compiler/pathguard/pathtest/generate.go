// Package pathtest generates projects that build a destructive path from a random composition of the language's
// constructs.
package pathtest

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Source is the origin of the value in the path.
type Source int

const (
	// Variable is var.value.
	Variable Source = iota
	// Param is param.value of workflow.main.
	Param
	// Captured is param.value after a shell step has printed it.
	Captured
)

// SafeValue makes every generated path name BASE/data/SafeValue, or its contents.
const SafeValue = "2027/01/31"

// UnsafeValues would each make a generated path match a parent or a sibling.
var UnsafeValues = []string{"", " ", ".", "..", "/", "*", "2027/01/..", "2027/0[12]", "{2027,2026}", `\.\.`, "202?"}

// Project is a generated project. Its workflow.main deletes or moves BASE/data/VALUE.
type Project struct {
	Files map[string]string
}

type generator struct {
	random    *rand.Rand
	isRunTime bool
	locals    []string
	modules   []string
}

func (g *generator) pick(options ...string) string { return options[g.random.IntN(len(options))] }

// Generate returns a project whose destructive path starts with base, an absolute path in lower case.
func Generate(random *rand.Rand, source Source, base string) Project {
	g := &generator{random: random, isRunTime: source != Variable}
	value := [...]string{Variable: "var.value", Param: "param.value", Captured: `step.probe.captured["value"]`}[source]
	path := strings.NewReplacer("VALUE", g.wrap(value), "BASE", base).Replace(g.pick(
		`"BASE/data/${VALUE}"`, `"BASE/data/${VALUE}/"`, `"${"BASE/data"}/${VALUE}"`, `"BASE/data/${VALUE}*"`,
		`format("BASE/data/%s", VALUE)`, `join("/", ["BASE", "data", VALUE])`, `"${"BASE/data/"}${VALUE}"`,
		`el::concat("BASE/data/", VALUE)`, `"BASE/data/%{if true}${VALUE}%{endif}"`, `"BASE/data/${VALUE}${""}"`,
	))
	// A callee and the result of a function take a pattern only in glob().
	isPattern := strings.Contains(path, `}*"`)
	if !isPattern {
		path = g.wrap(path)
	}
	step := g.buildStep(path, source, isPattern)
	declarations := map[Source]string{
		Param: `param "value" {}`,
		Captured: `param "value" { default = "" }
  step "shell" "probe" {
    command        = "printenv"
    args           = ["OUTPUT"]
    env            = { OUTPUT = "value=${el::replaceAll(param.value, "[\\\\ ]", "\\\\$0")}" }
    capture_output = true
  }`,
	}[source]
	return Project{Files: map[string]string{
		"identity/main.hcl": "variable \"input\" {}\noutput \"output\" { value = var.input }\n",
		"main.hcl": fmt.Sprintf(`variable "value" { default = %q }
%s
design "fs" "clean" {
  param "path" {}
  delete { path = param.path }
}
workflow "relay" {
  param "path" {}
  step "workflow" "call" {
    use       = design.clean
    propagate = true
  }
}
workflow "main" {
  param "flag" { default = "on" }
  %s
  locals {
    %s
  }
  %s
}
`, SafeValue, strings.Join(g.modules, "\n"), declarations, strings.Join(g.locals, "\n    "),
			strings.ReplaceAll(step, "BASE", base)),
	}}
}

// wrap returns an expression with the same value as expr, through up to three constructs.
func (g *generator) wrap(expr string) string {
	for range g.random.IntN(4) {
		forms := []string{
			"LOCAL", `"${X}"`, `[X][0]`, `{ k = X }.k`, `lookup({ k = X }, "k", "none")`,
			`element(concat(["a"], [X]), 1)`,
			`(true ? X : "/none")`, `[for v in [X] : v][0]`, `format("%s", X)`, `join("", [X])`, `tostring(X)`,
			`values(merge({}, { k = X }))[0]`, `(param.flag == "on" ? X : "/none")`, `el::trim(X)`, `flatten([[X]])[0]`,
		}
		if !g.isRunTime && !strings.Contains(expr, "el::") {
			forms = append(forms, `lower(X)`, `trimsuffix(X, "/")`, `replace(X, "-", "_")`, `dirname("${X}/x")`,
				`one(toset([X]))`,
				`keys({ (X) = 1 })[0]`, `jsondecode(jsonencode(X))`, `formatlist("%s", [X])[0]`, `split(";", X)[0]`,
				`sort([X])[0]`)
			if len(g.locals) == 0 {
				forms = append(forms, "MODULE", "MODULE")
			}
		}
		switch form := g.pick(forms...); form {
		case "LOCAL":
			g.locals = append(g.locals, fmt.Sprintf("l%d = %s", len(g.locals), expr))
			expr = fmt.Sprintf("local.l%d", len(g.locals)-1)
		case "MODULE":
			g.modules = append(g.modules,
				fmt.Sprintf("module \"m%d\" {\n  source = \"./identity\"\n  input  = %s\n}", len(g.modules), expr))
			expr = fmt.Sprintf("module.m%d.output", len(g.modules)-1)
		default:
			g.isRunTime = g.isRunTime || strings.Contains(form, "param.") || strings.Contains(form, "el::")
			expr = strings.Replace(form, "X", expr, 1)
		}
	}
	return expr
}

// buildStep returns a step named target that deletes or moves path.
func (g *generator) buildStep(path string, source Source, isPattern bool) string {
	forms := []string{
		"step \"fs\" \"target\" {\n    delete { path = PATH }\n  }",
		"step \"fs\" \"target\" {\n    move {\n      source      = PATH\n      destination = \"BASE/moved\"\n    }\n " +
			" }",
		"step \"fs\" \"target\" {\n    for_each = { k = PATH }\n    delete { path = each.value }\n  }",
		"step \"fs\" \"target\" {\n    dynamic \"delete\" {\n      for_each = [PATH]\n      content { path = " +
			"delete.value }\n    }\n  }",
		"step \"shell\" \"target\" {\n    command = \"true\"\n    prepare { delete = [PATH] }\n  }",
	}
	if !isPattern {
		forms = append(forms,
			"step \"design\" \"target\" {\n    use    = design.clean\n    params = { path = PATH }\n  }",
			"step \"workflow\" \"target\" {\n    use    = design.clean\n    params = { path = PATH }\n  }",
			"step \"workflow\" \"target\" {\n    use    = workflow.relay\n    params = { path = PATH }\n  }")
	}
	if !isPattern && source != Captured {
		forms = append(forms,
			"param \"path\" { default = PATH }\n  step \"fs\" \"target\" {\n    delete { path = param.path }\n  }")
	}
	return strings.Replace(g.pick(forms...), "PATH", path, 1)
}
