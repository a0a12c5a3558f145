package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/schema/printable"
	"github.com/howdah-hcl/howdah/schema/release"
)

func newTree(files map[string]string) fstest.MapFS {
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content), Mode: 0o644}
	}
	return tree
}

// importedProject is the output of an import, compiled again from disk.
type importedProject struct {
	*Report
	dir     string
	release *release.Release
}

func importTree(t testing.TB, source fs.FS) importedProject {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "jobs")
	report, err := Import(t.Context(), Options{Source: source, OutputDirectory: dir})
	if err != nil {
		t.Fatal(err)
	}
	result := compiler.Compile(t.Context(), compiler.Input{Dir: dir, User: "tester"})
	if result.Diagnostics.HasErrors() {
		t.Fatalf("the project does not compile: %v\n%+v", result.Diagnostics.Errs(), report.Documents)
	}
	return importedProject{report, dir, result.Release}
}

func (p importedProject) readFile(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(p.dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// listBuiltFiles maps the path of each deployed file to its content, which is nil unless it is generated.
func (p importedProject) listBuiltFiles() map[string][]byte {
	files := map[string][]byte{}
	for _, app := range p.release.Applications {
		for _, file := range app.Files {
			files[file.Path], _ = file.Content.(release.Bytes)
		}
	}
	return files
}

func (p importedProject) assertEquivalent(t testing.TB) {
	t.Helper()
	built := p.listBuiltFiles()
	for _, d := range p.Documents {
		if _, found := built[d.Path]; d.Status != Equivalent || !found {
			t.Errorf("%s: %s, built: %t: %v", d.Path, d.Status, found, d.Problems)
		}
	}
}

// readCase returns the source files of an archive, and the expected lines of each HCL file.
func readCase(t testing.TB, name string) (files, expected map[string]string) {
	t.Helper()
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	files, expected = map[string]string{}, map[string]string{}
	for _, file := range archive.Files {
		if hcl, found := strings.CutPrefix(file.Name, "expected "); found {
			expected[hcl] = string(file.Data)
		} else {
			files[file.Name] = string(file.Data)
		}
	}
	return files, expected
}

func listCases(t testing.TB) []string {
	names, _ := filepath.Glob("testdata/*.txtar")
	if len(names) == 0 {
		t.Fatal("no cases")
	}
	return names
}

func TestCases(t *testing.T) {
	for _, name := range listCases(t) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			files, expected := readCase(t, name)
			project := importTree(t, newTree(files))
			project.assertEquivalent(t)
			for file, lines := range expected {
				source, mismatches := project.readFile(t, file), []string{}
				for line := range strings.Lines(lines) {
					if text, absent := strings.CutPrefix(printable.CollapseWhitespace(line),
						"!"); strings.Contains(printable.CollapseWhitespace(source), text) == absent {
						mismatches = append(mismatches, line)
					}
				}
				if len(mismatches) > 0 || string(hclwrite.Format([]byte(source))) != source {
					t.Errorf("%s is not formatted, or does not match %q:\n%s", file, mismatches, source)
				}
			}
			for _, app := range project.release.Applications {
				if app.Job != nil && slices.ContainsFunc(app.Job.Coordinators, func(c release.Coordinator) bool {
					return !c.AutostartDisabled
				}) {
					t.Errorf("apply would start %s", app.Address)
				}
			}
		})
	}
}

func newMkdirWorkflow(name, path string) string {
	return fmt.Sprintf(`<workflow-app xmlns="uri:oozie:workflow:0.5" name="%s">
  <start to="make"/>
  <action name="make"><fs><mkdir path="%s"/></fs><ok to="end"/><error to="end"/></action>
  <end name="end"/>
</workflow-app>
`, name, path)
}

func TestLineEndingsAndEncodings(t *testing.T) {
	files, _ := readCase(t, "testdata/warehouse.txtar")
	clean := importTree(t, newTree(files))
	for name, content := range files {
		if strings.HasSuffix(name, ".properties") {
			files[name] = "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
		} else if strings.HasSuffix(name, ".xml") {
			files[name] = strings.ReplaceAll(content, "\n", "\r\n")
		}
	}
	saved := importTree(t, newTree(files))
	for path, expected := range clean.listBuiltFiles() {
		if got := saved.listBuiltFiles()[path]; !bytes.Equal(got, expected) {
			t.Errorf("with a BOM and CRLF, %s is\n%s\nexpected\n%s", path, got, expected)
		}
	}
	for label, test := range map[string]struct {
		encoding.Encoding
		text string
	}{
		"ISO-8859-1": {charmap.ISO8859_1, "/größe"}, "GBK": {simplifiedchinese.GBK, "/数据"},
	} {
		document, err := test.NewEncoder().String(`<?xml version="1.0" ` +
			`encoding="` + label + `"?>` + newMkdirWorkflow("x", test.text))
		if err != nil {
			t.Fatal(err)
		}
		built := importTree(t, newTree(map[string]string{"workflow.xml": document})).listBuiltFiles()["workflow.xml"]
		if !bytes.Contains(built, []byte(test.text)) {
			t.Errorf("%s: %s", label, built)
		}
	}
}

func TestInvalidDocumentsDoNotStopImport(t *testing.T) {
	good := newMkdirWorkflow("x", "/x")
	invalid := map[string]struct {
		document, cause string
		line            int
	}{
		"unclosed.xml": {strings.Replace(good, "</fs>", "", 1), "not well-formed", 3},
		"entity.xml": {`<!DOCTYPE w [<!ENTITY e SYSTEM "good/secret.txt">]>` + "\n" + newMkdirWorkflow("&e;", "/x"),
			"DOCTYPE", 1},
		"prefix.xml":   {strings.Replace(good, "<end ", "<sla:info/><end ", 1), "prefix", 4},
		"bare.xml":     {strings.Replace(good, ` xmlns="uri:oozie:workflow:0.5"`, "", 1), "namespace", 1},
		"dangling.xml": {strings.Replace(good, `ok to="end"`, `ok to="gone"`, 1), "E0708", 3},
		"loop.xml":     {strings.Replace(good, `ok to="end"`, `ok to="make"`, 1), "E070", 3},
		"no-end.xml":   {strings.Replace(good, `<end name="end"/>`, "", 1), "has no <end>", 1},
		"nameless.xml": {strings.Replace(good, "<start ",
			"<parameters><property><name/></property></parameters><start ", 1), "E0739", 2},
		"workflow.xml": {"", "no XML element", 1},
		"latin.xml":    {newMkdirWorkflow("x", "/gr\xf6\xdfe"), "UTF-8", 3},
	}
	files := map[string]string{
		"good/workflow.xml": strings.Replace(good, `<fs><mkdir path="/x"/></fs>`,
			"<sub-workflow><app-path>hdfs://nn/apps/bad/dangling.xml</app-path></sub-workflow>", 1),
	}
	for name, test := range invalid {
		files["bad/"+name] = test.document
	}
	project := importTree(t, newTree(files))
	if len(project.Documents) != len(files) || len(project.release.Applications) != 1 {
		t.Fatalf("%+v", project.Documents)
	}
	for _, d := range project.Documents {
		expected, bad := invalid[strings.TrimPrefix(d.Path, "bad/")]
		if bad != (d.Status == Failed) || bad &&
			(d.Problems[0].Line != expected.line || !strings.Contains(d.Problems[0].Text, expected.cause)) {
			t.Errorf("%s: %s: %v", d.Path, d.Status, d.Problems)
		}
	}
}

func TestLossyConversionIsReported(t *testing.T) {
	project := importTree(t, newTree(map[string]string{
		"nfd/workflow.xml":     newMkdirWorkflow("5\u212b", "/x"),
		"latin/workflow.xml":   newMkdirWorkflow("x", "${dir}"),
		"latin/job.properties": "dir=/gr\xf6\xdfe\n",
	}))
	for _, d := range project.Documents {
		if expected := map[string]string{"latin/workflow.xml": "UTF-8",
			"nfd/workflow.xml": "NFC"}[d.Path]; d.Status != Differs || !strings.Contains(d.Problems[0].Text, expected) {
			t.Errorf("%s: %s: %v", d.Path, d.Status, d.Problems)
		}
	}
}

func TestExistingFilesAreNotOverwritten(t *testing.T) {
	source := newTree(map[string]string{"a/workflow.xml": newMkdirWorkflow("x", "/x"), "a/run.sh": "new",
		"a/other.sh": "new"})
	for name, content := range map[string]string{"main.hcl": "", "a/run.sh": "old"} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, newTree(map[string]string{name: content})); err != nil {
			t.Fatal(err)
		}
		_, err := Import(t.Context(), Options{Source: source, OutputDirectory: dir})
		remaining, _ := os.ReadFile(filepath.Join(dir, name))
		_, statErr := os.Stat(filepath.Join(dir, "a/other.sh"))
		if err == nil || !strings.Contains(err.Error(), name) || string(remaining) != content || statErr == nil {
			t.Errorf("with an existing %s: %v, %q, %v", name, err, remaining, statErr)
		}
	}
	if _, err := Import(t.Context(), Options{Source: newTree(map[string]string{"pom.xml": "<project/>"}),
		OutputDirectory: t.TempDir()}); !errors.Is(err, ErrNoDocuments) {
		t.Error(err)
	}
}

// rejectedByOozie maps each corpus document that Oozie rejects to a substring of the reason.
var rejectedByOozie = map[string]string{
	"hcatalog/workflow.xml.security": "not well-formed", "hive/workflow.xml.security": "not well-formed",
	"0.4/test-basic-namespace-missing.xml": "E0701", "0.4/test-sqoop.0.2.xml": "E0701", "0.4/test-generic.xml": "E0701",
	"0.4/test-basic-global-config.xml": "E0708", "0.4/test-java-different-error-links.xml": "E0708",
}

func openCorpus(t testing.TB) fs.FS {
	dir := os.Getenv("HOWDAH_TEST_CORPUS")
	if dir == "" {
		t.Skip("HOWDAH_TEST_CORPUS names no directory of real Oozie applications")
	}
	return os.DirFS(dir)
}

func TestCorpus(t *testing.T) {
	project := importTree(t, openCorpus(t))
	for _, d := range project.Documents {
		reason, rejected := rejectedByOozie[filepath.Base(filepath.Dir(d.Path))+"/"+filepath.Base(d.Path)]
		if rejected != (d.Status != Equivalent) || rejected && !strings.Contains(d.Problems[0].Text, reason) {
			t.Errorf("%s: %s: %v", d.Path, d.Status, d.Problems)
		}
	}
	t.Logf("%d of %d documents are equivalent", project.Count(Equivalent), len(project.Documents))
}

func BenchmarkImport(b *testing.B) {
	files, _ := readCase(b, "testdata/warehouse.txtar")
	for _, copies := range []int{15, 150} {
		all := map[string]string{}
		for i := range copies {
			for name, content := range files {
				all[fmt.Sprintf("team%d/%s", i, name)] = strings.ReplaceAll(content, "/srv/jobs",
					fmt.Sprintf("/srv/jobs/team%d", i))
			}
		}
		source := b.TempDir()
		if err := os.CopyFS(source, newTree(all)); err != nil {
			b.Fatal(err)
		}
		b.Run(fmt.Sprint(7*copies, " documents"), func(b *testing.B) {
			for b.Loop() {
				if report, err := Import(b.Context(), Options{Source: os.DirFS(source),
					OutputDirectory: b.TempDir()}); err != nil || report.Count(Equivalent) != 7*copies {
					b.Fatal(err, report)
				}
			}
		})
	}
}
