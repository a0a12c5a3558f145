package importer

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/schema"
)

func newCallingWorkflow(paths ...string) string {
	var actions strings.Builder
	for i, path := range paths {
		fmt.Fprintf(&actions, `<action name="n%d"><sub-workflow><app-path>%s</app-path></sub-workflow><ok `+
			`to="n%d"/><error to="fail"/></action>`, i, path, i+1)
	}
	return fmt.Sprintf(`<workflow-app xmlns="uri:oozie:workflow:0.5" name="x"><start to="n0"/>%s<kill `+
		`name="fail"><message>No</message></kill><end name="n%d"/></workflow-app>`, &actions, len(paths))
}

func TestAppPathKeepsParamsUntilCalleeMoves(t *testing.T) {
	project := importTree(t, newTree(map[string]string{
		"parent/workflow.xml":   newCallingWorkflow("${apps}/child/workflow.xml"),
		"parent/job.properties": "apps=hdfs://nn/apps\noozie.wf.application.path=${apps}/parent\n",
		"child/workflow.xml":    newMkdirWorkflow("x", "/x"),
	}))
	assertAppPath := func(expected string) {
		t.Helper()
		if built := string(project.listBuiltFiles()["parent/workflow.xml"]); !strings.Contains(built,
			"<app-path>"+expected+"</app-path>") {
			t.Errorf("expected a call of %s in\n%s", expected, built)
		}
	}
	assertAppPath("${apps}/child/workflow.xml")
	moved := strings.Replace(project.readFile(t, "project.hcl"), "hdfs://nn/apps", "hdfs://nn/staging", 1)
	if err := os.WriteFile(filepath.Join(project.dir, "project.hcl"), []byte(moved), 0o600); err != nil {
		t.Fatal(err)
	}
	project.release = compiler.Compile(t.Context(), compiler.Input{Dir: project.dir, User: "tester"}).Release
	assertAppPath("hdfs://nn/staging/child")
}

func TestDatasetFilesAreImportedIndependently(t *testing.T) {
	const datasets = `<datasets><dataset name="d" frequency="60" initial-instance="${start}" ` +
		`timezone="UTC"><uri-template>/d</uri-template></dataset></datasets>`
	files := map[string]string{"a/datasets.xml": datasets}
	if project := importTree(t, newTree(files)); project.readFile(t, "a/datasets.xml") != datasets ||
		len(project.Documents[0].Notes) != 1 {
		t.Errorf("%+v", project.Documents)
	}
	files["a/workflow.xml"], files["b/workflow.xml"] = strings.Replace(newMkdirWorkflow("x", "/x"), `ok to="end"`,
		`ok to="gone"`, 1), newMkdirWorkflow("x", "/x")
	if _, deployed := importTree(t, newTree(files)).listBuiltFiles()["a/datasets.xml"]; !deployed {
		t.Error("a/datasets.xml is not deployed after the workflow in its directory failed")
	}
}

func TestInvalidNameNodeDoesNotFailImport(t *testing.T) {
	for _, nameNode := range []string{"hdfs://host:port", "hdfs://:8020", "s3a://bucket", "maprfs:///"} {
		importTree(t, newTree(map[string]string{
			"a/workflow.xml":   newMkdirWorkflow("x", "${nameNode}/x"),
			"a/job.properties": "nameNode=" + nameNode + "\noozie.wf.application.path=${nameNode}/apps/a\n",
		})).assertEquivalent(t)
	}
}

// buildCyclicCallGraph returns size workflows that each call five others, in chains deeper than Oozie's limit.
func buildCyclicCallGraph(size int) map[string]string {
	files := map[string]string{}
	for i := range size {
		var paths []string
		for _, step := range []int{1, 2, 7, 31, size - 3} {
			paths = append(paths, fmt.Sprintf("hdfs://nn/apps/w%d", (i+step)%size))
		}
		files[fmt.Sprintf("w%d/workflow.xml", i)] = newCallingWorkflow(paths...)
	}
	return files
}

func TestCyclicCallGraph(t *testing.T) {
	project := importTree(t, newTree(buildCyclicCallGraph(60)))
	project.assertEquivalent(t)
	for _, app := range project.release.Applications {
		if app.Address == "workflow.w0" && len(app.Uses) == 0 {
			t.Error("workflow.w0, the first of the chain, has no references")
		}
	}
}

func BenchmarkImportCyclicCallGraph(b *testing.B) {
	source := b.TempDir()
	if err := os.CopyFS(source, newTree(buildCyclicCallGraph(800))); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if report, err := Import(b.Context(), Options{Source: os.DirFS(source),
			OutputDirectory: b.TempDir()}); err != nil || report.Count(Equivalent) != 800 {
			b.Fatal(err, report)
		}
	}
}

func TestWorkflowNearSizeLimitStaysWithinLimit(t *testing.T) {
	limit := schema.DefaultServer().MaxWorkflowBytes
	document := newCallingWorkflow(slices.Repeat([]string{"/apps/other"}, 700)...)
	project := importTree(t, newTree(map[string]string{"workflow.xml": document}))
	project.assertEquivalent(t)
	if size := len(project.listBuiltFiles()["workflow.xml"]); len(document) < limit*8/10 || size > limit {
		t.Errorf("%d bytes became %d", len(document), size)
	}
}
