package compiler

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/compiler/diag"
)

func TestSyntaxErrorDoesNotHideErrorsInOtherFiles(t *testing.T) {
	for name, invalidSource := range map[string]string{
		"in a design":   "design \"fs\" \"declared\" {\n  description = (\n}\n",
		"in a workflow": "design \"fs\" \"declared\" {}\nworkflow \"x\" {\n  description = 1 +\n}\n",
	} {
		t.Run(name, func(t *testing.T) {
			diagnostics := Compile(t.Context(), Input{Dir: writeTree(t, map[string]string{
				"a.hcl": invalidSource,
				"b.hcl": `workflow "w" {
				  step "design" "valid" { use = design.declared }
				  step "design" "invalid" { use = design.absent }
				  step "shell" "incomplete" {}
				}`,
			})}).Diagnostics
			var actual []string
			for _, d := range diagnostics {
				location := diag.RangeOf(d)
				if location.Filename != "a.hcl" {
					location.Filename = fmt.Sprintf("%s %s", diag.FormatLocation(location), diag.IDOf(d))
				}
				actual = append(actual, location.Filename)
			}
			expected := []string{"a.hcl", "b.hcl:3 invalid-reference", "b.hcl:4 missing-setting"}
			if !slices.Equal(slices.Compact(actual), expected) {
				t.Errorf("the diagnostics are %v, expected %v", diagnostics.Errs(), expected)
			}
		})
	}
}

func TestSourcesReplaceConfigurationFiles(t *testing.T) {
	directory := writeTree(t, map[string]string{"disk.hcl": "invalid {", "run.sh": "echo on disk"})
	files := compileFiles(t, Input{
		Dir: directory, Sources: map[string][]byte{"main.hcl": []byte(`design "shell" "a" { script = "run.sh" }`)},
	})
	assertContains(t, files, "workflows/a/workflow.xml", "<file>../../lib/D/run.sh</file>")
}

func TestMessageKeepsCaseOfFileName(t *testing.T) {
	diagnostics := Compile(t.Context(), Input{Dir: writeTree(t, map[string]string{
		"conf/site.xml": "", "main.hcl": "design \"shell\" \"a\" {\ncommand = \"true\"\nfiles = [\"conf\"]\n}",
	})}).Diagnostics
	if len(diagnostics) != 1 || !strings.Contains(diagnostics[0].Detail, " conf is not a file") {
		t.Errorf("the diagnostics are %v", diagnostics.Errs())
	}
}
