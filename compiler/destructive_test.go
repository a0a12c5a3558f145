package compiler

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/pathguard/pathtest"
)

func TestNoKnownValueWidensARandomPath(t *testing.T) {
	for seed := range uint64(250) {
		random := rand.New(rand.NewPCG(seed, 1))
		project := pathtest.Generate(random, pathtest.Variable, "/base")
		directory := writeTree(t, project.Files)
		if diagnostics := Compile(t.Context(), Input{Dir: directory}).Diagnostics; diagnostics.HasErrors() {
			t.Fatalf("seed %d: the safe value is rejected: %v\n%s", seed, diagnostics, project.Files["main.hcl"])
		}
		for _, value := range []string{"", pathtest.UnsafeValues[1+random.IntN(len(pathtest.UnsafeValues)-1)]} {
			result := Compile(t.Context(), Input{Dir: directory, Vars: []string{"value=" + value}})
			isRejected := slices.ContainsFunc(result.Diagnostics, func(d *hcl.Diagnostic) bool {
				return diag.CodeOf(d) == diag.DangerousDelete || value == " " && diag.CodeOf(d) == diag.UnsupportedText
			})
			// The result of a run-time function is checked in the job.
			isGuarded := result.Release != nil &&
				strings.Contains(readDeployedFiles(t, result.Release)["workflows/main/workflow.xml"],
					"as unsafe in a destructive path")
			if !isRejected && (!isGuarded || !strings.Contains(project.Files["main.hcl"], "el::trim")) {
				t.Fatalf("seed %d: %q is accepted: %v\n%s", seed, value, result.Diagnostics, project.Files["main.hcl"])
			}
		}
	}
}

func TestRunChecksParamsOfDestructivePaths(t *testing.T) {
	result := Compile(t.Context(), Input{Dir: writeTree(t, map[string]string{"main.hcl": `
design "fs" "clean" {
  param "day" {}
  param "suffix" { default = "" }
  param "pattern" {}
  delete { path = "/data/${param.day}/out${param.suffix}/${glob(param.pattern)}" }
}
workflow "caller" {
  param "date" {}
  step "workflow" "clean" {
    use    = design.clean
    params = { day = "dt/${param.date}", pattern = "*.tmp" }
  }
}`})})
	if result.Diagnostics != nil {
		t.Fatal(result.Diagnostics)
	}
	params := slices.Concat(result.Release.Applications[0].Params, result.Release.Applications[1].Params)
	for i, test := range []struct{ safe, unsafe []string }{
		{[]string{"2027/01/31", ".hidden", "a..b", "a b", "#x"}, pathtest.UnsafeValues},
		{[]string{"", "-eu", "/sub"}, []string{"*", "/..", "/"}},
		{[]string{"*", "{a,b}"}, []string{"", "..", "../*"}},
		{[]string{"2027/01/31"}, pathtest.UnsafeValues},
	} {
		for _, value := range test.safe {
			if err := params[i].Check(value); err != nil {
				t.Errorf("%s=%q is rejected: %v", params[i].Name, value, err)
			}
		}
		for _, value := range test.unsafe {
			if params[i].Check(value) == nil {
				t.Errorf("%s=%q is accepted", params[i].Name, value)
			}
		}
	}
}
