package compiler

import (
	"fmt"
	"strings"
	"testing"
)

func TestDiagnosticsAreTheSameOnEveryRun(t *testing.T) {
	for name, test := range map[string]struct{ source, expected string }{
		"one instance is verbatim": {`
workflow "w" {
  for_each = toset(["a", "b", "c", "d"])
  verbatim = each.key != "c"
  path     = "${each.key}/workflow.xml"
  step "fs" "clean" {
    delete { path = "/" }
  }
}`, "Dangerous delete"},
		"cycle of calls": {`
workflow "w" {
  for_each = { a = "b", b = "c", c = "d", d = "a" }
  step "workflow" "next" { use = workflow.w[each.value] }
}`, "Cycle"},
		"cycle of locals": {`
design "shell" "d" {
  locals {
    a = local.b
    b = local.a
  }
  command = local.a
  queue   = local.b
}`, "Cycle"},
		"limit in every instance": {`
design "shell" "d" {
  for_each = { for i in range(40) : format("%02d", i) => i }
  command  = "echo"
  args     = [for i in range(2000 + each.value) : "a long argument that fills the document"]
}`, "Workflow too large"},
	} {
		t.Run(name, func(t *testing.T) {
			input := Input{Dir: writeTree(t, map[string]string{"main.hcl": test.source})}
			first := fmt.Sprint(Compile(t.Context(), input).Diagnostics.Errs())
			if !strings.Contains(first, test.expected) {
				t.Fatalf("errors %s lack %q", first, test.expected)
			}
			for range 30 {
				if actual := fmt.Sprint(Compile(t.Context(), input).Diagnostics.Errs()); actual != first {
					t.Fatalf("one run reports %s\nand another %s", first, actual)
				}
			}
		})
	}
}
