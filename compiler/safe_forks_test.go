package compiler

import (
	"strings"
	"testing"
)

func TestSafeForksSelectsPlainLayout(t *testing.T) {
	const document = "workflows/generated/workflow.xml"
	files := readArchive(t, "testdata/marked/fork-deadlock.txtar")
	assertContains(t, compileFiles(t, Input{Dir: writeTree(t, files)}), document, `<decision name="a-fork-entry">`,
		`<path start="a"/><path start="a-join"/>`)

	files["target.hcl"] = strings.Join([]string{`target "a" {`, `root = "out"`, "server { safe_forks = true }", "}"}, "\n")
	result := Compile(t.Context(), Input{Dir: writeTree(t, files)})
	if len(result.Diagnostics) > 0 {
		t.Fatal(result.Diagnostics)
	}
	assertContains(t, readDeployedFiles(t, result.Release), document, "!-entry", `<path start="a"/><path start="b"/>`)
}
