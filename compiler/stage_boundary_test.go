package compiler_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/schema/release"
)

func compileMain(t *testing.T, source string) *compiler.Result {
	t.Helper()
	input := compiler.Input{Dir: t.TempDir(), Sources: map[string][]byte{"main.hcl": []byte(source)}}
	return compiler.Compile(t.Context(), input)
}

func TestVerbatimStepEncodesSSHArgsOfDesign(t *testing.T) {
	result := compileMain(t, `
design "ssh" "greet" {
  host    = "edge"
  command = "echo"
  args    = ["a b"]
}
workflow "main" {
  verbatim = true
  step "design" "inlined" {
    use = design.greet
    retry { max = 1 }
  }
  step "ssh" "own" {
    host    = "edge"
    command = "ls"
    args    = ["c d"]
  }
}`)
	if result.Diagnostics.HasErrors() {
		t.Fatal(result.Diagnostics.Errs())
	}
	var document []byte
	for _, file := range result.Release.Application("workflow.main").Files {
		if file.Role == release.RoleDefinition {
			document = file.Content.(release.Bytes)
		}
	}
	for _, expected := range []string{
		"<command>eval echo</command>", `<arg>"$'a\x20b'"</arg>`, "<command>ls</command>", "<arg>c d</arg>",
	} {
		if !strings.Contains(string(document), expected) {
			t.Errorf("expected %s in:\n%s", expected, document)
		}
	}
}

// Together the calls expand more validation blocks than one application may.
func TestDynamicValidationRunsForEveryCall(t *testing.T) {
	result := compileMain(t, `
workflow "callee" {
  param "region" {
    dynamic "validation" {
      for_each = range(1000)
      content {
        condition     = param.region != "invalid"
        error_message = "Unknown region."
      }
    }
  }
  step "shell" "run" { command = "true" }
}
workflow "caller" {
  step "workflow" "call" {
    for_each = toset([for i in range(10, 35) : "r${i}"])
    use      = workflow.callee
    params   = { region = each.key == "r34" ? "invalid" : each.key }
  }
}`)
	if len(result.Diagnostics) != 1 || !strings.Contains(result.Diagnostics[0].Detail, "Unknown region.") {
		t.Errorf("expected only the rule's message, got %.300v", result.Diagnostics)
	}
}

func TestVarFileIsRedactedWhenSensitiveVariableDoesNotParse(t *testing.T) {
	const secret = "hunter2"
	directory := t.TempDir()
	if err := os.WriteFile(filepath.Join(directory, "prod.hclvars"), []byte("login = "+secret), 0o600); err != nil {
		t.Fatal(err)
	}
	result := compiler.Compile(t.Context(), compiler.Input{
		Dir: directory, VarFiles: []string{"prod.hclvars"},
		Sources: map[string][]byte{"main.hcl": []byte("variable \"login\" { sensitive = true }\nlocals { a = = }\n")},
	})
	if len(result.Diagnostics) != 2 {
		t.Fatalf("expected one error in each file, got %v", result.Diagnostics.Errs())
	}
	for _, d := range result.Diagnostics {
		if strings.Contains(d.Detail+string(result.Sources.Text(d.Subject.Filename)), secret) {
			t.Errorf("the diagnostic or its excerpt contains the sensitive value: %v", d)
		}
	}
}
