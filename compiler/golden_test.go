package compiler

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/release"
)

var updateGolden = flag.Bool("update", false, "rewrite the files in testdata/golden")

// assertGolden compares actual with a file in testdata/golden, or rewrites that file under -update.
func assertGolden(t *testing.T, name string, actual []byte) {
	t.Helper()
	name = filepath.Join("testdata", "golden", name)
	if *updateGolden {
		if err := os.WriteFile(name, actual, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	expected, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	if diff := udiff.Unified("expected", "actual", string(expected), string(actual)); diff != "" {
		t.Errorf("%s differs; if the change is intended, run go test ./compiler -run Golden -update\n%s", name, diff)
	}
}

var (
	gitDesignPattern = regexp.MustCompile(`(?ms)^design "git" .*?^}$`)
	projectPattern   = regexp.MustCompile(`(?ms)^project "[^"]*" {(}|.*?^})$`)
)

// compileExample compiles an example project for one Oozie version and one lib layout.
func compileExample(t *testing.T, directory string, version schema.Version, layout release.Layout) *release.Release {
	t.Helper()
	sources := map[string][]byte{"golden.hcl": fmt.Appendf(nil, `project "example" { lib_layout = %q }
target "golden" {
  root             = "hdfs://nn:8020/apps/example"
  resource_manager = "rm:8032"
  oozie_version    = %q
}
`, layout, version)}
	names, _ := filepath.Glob(filepath.Join(directory, "*.hcl"))
	for _, name := range names {
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if version < schema.LookupAction("git").Since {
			source = gitDesignPattern.ReplaceAll(source, nil)
		}
		sources[filepath.Base(name)] = projectPattern.ReplaceAll(source, nil)
	}
	directory, err := filepath.Abs(directory)
	if err != nil {
		t.Fatal(err)
	}
	result := Compile(t.Context(), Input{Dir: directory, Sources: sources, Target: "golden", User: "tester"})
	if result.Diagnostics.HasErrors() {
		t.Fatal(directory, result.Diagnostics.Errs())
	}
	if actual := result.Release.Applications[0].Layout; actual != layout {
		t.Fatalf("%s has layout %s, expected %s", directory, actual, layout)
	}
	return result.Release
}

// formatRelease returns the generated documents of a release, and the stored JSON of each application.
func formatRelease(t *testing.T, prefix string, compiled *release.Release) []txtar.File {
	t.Helper()
	var files []txtar.File
	contents := readDeployedFiles(t, compiled)
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		if extension := path.Ext(name); extension == ".xml" || extension == ".properties" {
			files = append(files, txtar.File{Name: path.Join(prefix, name), Data: []byte(contents[name])})
		}
	}
	for _, application := range compiled.Applications {
		stored, err := json.Marshal(application)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, txtar.File{Name: path.Join(prefix, string(application.Address)+".json"), Data: stored})
	}
	return files
}

// Targets store digests of this output. A changed workflow moves its pinned copy and changes every caller, a changed
// revision updates every running coordinator, and a changed JSON field makes the plan list every application.
func TestGoldenExamples(t *testing.T) {
	mainFiles, _ := filepath.Glob("../cmd/howdah/internal/templates/examples/*/main.hcl")
	for _, version := range schema.Versions {
		for _, layout := range []release.Layout{release.Pinned, release.Classic} {
			name := fmt.Sprintf("examples-%s-%s", version, layout)
			t.Run(name, func(t *testing.T) {
				var archive txtar.Archive
				for _, mainFile := range mainFiles {
					directory := filepath.Dir(mainFile)
					compiled := compileExample(t, directory, version, layout)
					archive.Files = append(archive.Files, formatRelease(t, filepath.Base(directory), compiled)...)
				}
				assertGolden(t, name+".txtar", txtar.Format(&archive))
			})
		}
	}
}

// The project covers the stored fields that the examples omit: bundle members, secrets and pinned sub-workflows.
func TestGoldenStoredDigests(t *testing.T) {
	result := Compile(t.Context(),
		Input{Dir: writeTree(t, readArchive(t, "testdata/stored-digests.txtar")), User: "tester"})
	if result.Diagnostics.HasErrors() {
		t.Fatal(result.Diagnostics.Errs())
	}
	assertGolden(t, "stored-digests.txtar", txtar.Format(&txtar.Archive{Files: formatRelease(t, "", result.Release)}))
}
