package compiler

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/schema/release"
)

// writeTree makes a directory that contains the files.
func writeTree(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func readArchive(t testing.TB, name string) map[string]string {
	t.Helper()
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

// compileFiles compiles a project that must be valid, and returns what it deploys by path.
func compileFiles(t testing.TB, input Input) map[string]string {
	t.Helper()
	result := Compile(t.Context(), input)
	if result.Diagnostics.HasErrors() {
		t.Fatal(result.Diagnostics.Errs())
	}
	return readDeployedFiles(t, result.Release)
}

func readDeployedFiles(t testing.TB, compiled *release.Release) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, app := range compiled.Applications {
		for _, file := range app.Files {
			content, err := file.Content.Open()
			if err != nil {
				t.Fatal(err)
			}
			data, err := io.ReadAll(content)
			if content.Close(); err != nil || release.Sum(data) != file.Digest {
				t.Fatalf("%s does not have its digest: %v", file.Path, err)
			}
			files[file.Path] = string(data)
		}
	}
	return files
}

var markerPattern = regexp.MustCompile(`# (error|warning): (.*)`)

// TestMarkedDiagnostics compiles each project in testdata/marked. A line that ends in
// `# error: TEXT` or `# warning: TEXT` must get such a diagnostic, and no other line may get any.
func TestMarkedDiagnostics(t *testing.T) {
	names, _ := filepath.Glob("testdata/marked/*.txtar")
	if len(names) == 0 {
		t.Fatal("no projects")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			files := readArchive(t, name)
			rest := Compile(t.Context(), Input{Dir: writeTree(t, files), User: "tester", Version: "0.1.0"}).Diagnostics
			for file, content := range files {
				for i, line := range strings.Split(content, "\n") {
					mark := markerPattern.FindStringSubmatch(line)
					if mark == nil {
						continue
					}
					before := len(rest)
					rest = slices.DeleteFunc(rest, func(d *hcl.Diagnostic) bool {
						at := diag.RangeOf(d)
						return at.Filename == file && at.Start.Line == i+1 &&
							(d.Severity == hcl.DiagError) == (mark[1] == "error") &&
							strings.Contains(d.Summary+": "+d.Detail, mark[2])
					})
					if len(rest) == before {
						t.Errorf("%s:%d: no %s with %q", file, i+1, mark[1], mark[2])
					}
				}
			}
			for _, d := range rest {
				t.Errorf("unexpected: %v", d)
			}
		})
	}
}
