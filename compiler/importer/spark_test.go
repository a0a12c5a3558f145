package importer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/compiler"
)

func newSparkTree(element, body string) map[string]string {
	return map[string]string{"app/workflow.xml": `<workflow-app xmlns="uri:oozie:workflow:1.0" name="app">
  <global><resource-manager>rm:8032</resource-manager><name-node>hdfs://nn</name-node></global>
  <start to="load"/>
  <action name="load">
    <` + element + ` xmlns="uri:oozie:` + element + `-action:1.0">` + body + `
      <name>load</name><jar>/jars/a.jar</jar>
    </` + element + `>
    <ok to="end"/><error to="fail"/>
  </action>
  <kill name="fail"><message>failed</message></kill>
  <end name="end"/>
</workflow-app>`}
}

func TestSpark3IsImportedAsTypedStep(t *testing.T) {
	project := importTree(t, newTree(newSparkTree("spark3",
		"<resource-manager>rm:8032</resource-manager><master>yarn</master><mode>cluster</mode>")))
	project.assertEquivalent(t)
	if source := project.readFile(t, "app.hcl"); !strings.Contains(source, `step "spark" "load"`) {
		t.Errorf("the action is not a typed step:\n%s", source)
	}
}

func TestPlatformUpgradesImportedSparkAction(t *testing.T) {
	project := importTree(t, newTree(newSparkTree("spark", "<master>yarn-cluster</master>")))
	source := strings.Replace(project.readFile(t, "project.hcl"), `target "cluster" {`,
		"target \"cluster\" {\n  platform = \"cloudera-7.3\"", 1)
	if err := os.WriteFile(filepath.Join(project.dir, "project.hcl"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	result := compiler.Compile(t.Context(), compiler.Input{Dir: project.dir, User: "tester"})
	if result.Diagnostics.HasErrors() {
		t.Fatal(result.Diagnostics.Errs())
	}
	project.release = result.Release
	document := project.listBuiltFiles()["app/workflow.xml"]
	const expected = `<spark3xmlns="uri:oozie:spark3-action:1.0"><resource-manager>rm:8032</resource-manager>` +
		"<master>yarn</master><mode>cluster</mode>"
	if !strings.Contains(strings.Join(strings.Fields(string(document)), ""), expected) {
		t.Errorf("expected %s in\n%s", expected, document)
	}
}
