package testsuite_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/compiler/testsuite"
)

// writeProject returns the input of a project with one source file and one test file.
func writeProject(t testing.TB, source, tests string) compiler.Input {
	t.Helper()
	input := compiler.Input{Dir: t.TempDir(), User: "tester", Version: "0.1.0"}
	for name, text := range map[string]string{"main.hcl": source, "tests/main.hcl": tests} {
		writeFile(t, filepath.Join(input.Dir, name), text)
	}
	return input
}

func writeFile(t testing.TB, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func loadSuite(t testing.TB, input compiler.Input) *testsuite.Suite {
	return testsuite.Load(t.Context(), input, compiler.Compile(t.Context(), input), nil)
}

func executeSuite(t testing.TB, input compiler.Input) (*testsuite.Suite, []*testsuite.RunResult) {
	t.Helper()
	suite := loadSuite(t, input)
	if len(suite.Diagnostics) > 0 {
		t.Fatal(suite.Diagnostics.Errs())
	}
	results, err := suite.Execute(t.Context())
	if err != nil || len(results) == 0 {
		t.Fatalf("got %d results: %v", len(results), err)
	}
	return suite, results
}

func assertAllPass(t testing.TB, results []*testsuite.RunResult) {
	t.Helper()
	for _, result := range results {
		if result.GetStatus() != testsuite.Passed {
			t.Errorf("%s: %v %s", result.Name, result.Diagnostics, encodeJSON(t, result.Jobs))
		}
	}
}

func encodeJSON[T any](t testing.TB, value T) string {
	t.Helper()
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}
