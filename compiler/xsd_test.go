//go:build cluster

package compiler

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xsdtest"
)

// Every document of the examples, and one with every setting of every action, is valid for each version and layout.
func TestDocumentsAreValidAgainstXSD(t *testing.T) {
	examples, _ := filepath.Glob("../cmd/howdah/internal/templates/examples/*/main.hcl")
	everySetting := writeTree(t, readArchive(t, "testdata/every-setting.txtar"))
	for name, version := range schema.Versions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			documents := map[string][]byte{"invalid": []byte(`<workflow-app xmlns="uri:oozie:workflow:0.5" name="no ` +
				`start"/>`)}
			collectDocuments := func(from string, input Input) {
				result := Compile(t.Context(), input)
				if result.Diagnostics.HasErrors() {
					t.Fatal(from, result.Diagnostics.Errs())
				}
				for _, app := range result.Release.Applications {
					for _, file := range app.Files {
						if file.Role == release.RoleDefinition || strings.HasSuffix(file.Path, "/workflow.xml") {
							documents[from+" "+file.Path] = file.Content.(release.Bytes)
						}
					}
				}
			}
			for _, layout := range []string{"pinned", "classic"} {
				collectDocuments(layout, Input{Dir: everySetting, Vars: []string{"oozie=" + name, "layout=" + layout}})
			}
			for _, main := range examples {
				dir := t.TempDir()
				target := fmt.Appendf(nil, "target \"xsd\" {\n  root = \"out\"\n  oozie_version = %q\n}\n", name)
				if err := os.CopyFS(dir, os.DirFS(filepath.Dir(main))); err != nil ||
					os.WriteFile(filepath.Join(dir, "xsd.hcl"), target, 0o600) != nil {
					t.Fatal(err)
				}
				if version < schema.LookupAction("git").Since {
					removeGitDesigns(t, dir)
				}
				collectDocuments(main, Input{Dir: dir, Target: "xsd", User: "tester"})
			}
			violations := xsdtest.Validate(t, version, documents)
			if violations["invalid"] == "" {
				t.Error("an invalid document passed")
			}
			delete(violations, "invalid")
			for document, violation := range violations {
				t.Errorf("%s: %s\n%s", document, violation, documents[document])
			}
			t.Logf("%d documents", len(documents)-1)
		})
	}
}

func removeGitDesigns(t *testing.T, dir string) {
	names, _ := filepath.Glob(filepath.Join(dir, "*.hcl"))
	for _, name := range names {
		source, err := os.ReadFile(name)
		if err != nil || os.WriteFile(name, gitDesignPattern.ReplaceAll(source, nil), 0o600) != nil {
			t.Fatal(name, err)
		}
	}
}
