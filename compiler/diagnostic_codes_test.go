package compiler

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/compiler/diag"
)

// Scripts match on the codes in JSON and SARIF output, so an ID must never change.
func TestGoldenDiagnosticCodes(t *testing.T) {
	var ids strings.Builder
	for _, code := range diag.ListCodes() {
		ids.WriteString(code.ID + "\n")
	}
	assertGolden(t, "diagnostic-codes.txt", []byte(ids.String()))
}

func listCodeIDs(diagnostics hcl.Diagnostics) []string {
	var ids []string
	for _, d := range diagnostics {
		ids = append(ids, diag.IDOf(d))
	}
	return ids
}

// TestEveryDiagnosticCodeIsProduced requires each code from a project in testdata/marked, or else as the only
// diagnostic of a case below.
func TestEveryDiagnosticCodeIsProduced(t *testing.T) {
	produced := map[string]bool{}
	assertOnlyCode := func(id string, diagnostics hcl.Diagnostics) {
		t.Helper()
		produced[id] = true
		if actual := listCodeIDs(diagnostics); !slices.Equal(actual, []string{id}) {
			t.Errorf("the codes are %v, expected %s: %v", actual, id, diagnostics.Errs())
		}
	}
	compileSource := func(ctx context.Context, source string, input Input) hcl.Diagnostics {
		input.Dir = writeTree(t,
			map[string]string{"main.hcl": source, "a.jar": "a", "b.jar": "b", "crlf.sh": "#!/bin/sh\r\n"})
		return Compile(ctx, input).Diagnostics
	}

	archives, _ := filepath.Glob("testdata/marked/*.txtar")
	for _, archive := range archives {
		input := Input{Dir: writeTree(t, readArchive(t, archive)), User: "tester", Version: "0.1.0"}
		for _, id := range listCodeIDs(Compile(t.Context(), input).Diagnostics) {
			produced[id] = true
		}
	}
	for name, source := range readArchive(t, "testdata/diagnostic-codes.txtar") {
		assertOnlyCode(name, compileSource(t.Context(), source, Input{}))
	}
	for id, input := range map[string]Input{
		"invalid-var": {Vars: []string{"x"}}, "unknown-variable": {Vars: []string{"x=1"}},
		"unknown-target": {Target: "absent"}, "unreadable-file": {VarFiles: []string{"absent.hclvars"}},
	} {
		assertOnlyCode(id, compileSource(t.Context(), `design "fs" "a" {}`, input))
	}
	assertOnlyCode("no-configuration", Compile(t.Context(), Input{Dir: t.TempDir()}).Diagnostics)
	assertOnlyCode("sub-workflows-too-deep", compileSource(t.Context(), formatSubWorkflowChain(51), Input{}))

	// A large file is parsed in chunks, so the two attributes meet only when those are merged.
	largeSource := "a = 1\n" + strings.Repeat("locals {\n}\n", 30_000) + "a = 2\n"
	assertOnlyCode("attribute-redefined", compileSource(t.Context(), largeSource, Input{}))

	// The division would be an error too, if the design were built.
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	assertOnlyCode("interrupted", compileSource(canceled, `design "fs" "a" { description = 1 / 0 }`, Input{}))

	panicking := &compilation{Project: config.NewProject(Input{}, config.ParseLazily)}
	func() {
		defer panicking.RecoverPanic(diag.NoRange)
		panic("injected")
	}()
	assertOnlyCode("internal-error", panicking.ListDiagnostics())

	// The codes of test files come from `howdah test`, whose transcript requires them in its JSON output.
	transcript, err := os.ReadFile("../testdata/script/test_errors.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, code := range diag.ListCodes() {
		if !produced[code.ID] && !strings.Contains(string(transcript), "\nstdout '\"code\": \""+code.ID+"\"'") {
			t.Errorf("no test produces the code %s", code.ID)
		}
	}
}
