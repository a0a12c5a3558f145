package definition

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/howdah-hcl/howdah/schema/xmltree"
)

func TestCompiledDocumentsRoundTrip(t *testing.T) {
	archives, _ := filepath.Glob("../../compiler/testdata/golden/examples-*.txtar")
	counts := map[string]int{}
	for _, name := range archives {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			if !slices.Contains([]string{"workflow.xml", "coordinator.xml", "bundle.xml"}, filepath.Base(file.Name)) {
				continue
			}
			document, err := Parse(file.Data)
			if err != nil {
				t.Fatalf("%s: %v", file.Name, err)
			}
			counts[fmt.Sprintf("%T", document)]++
			if actual := string(EncodeXML(document)); actual != string(file.Data) {
				t.Errorf("%s: got\n%s\nexpected\n%s", file.Name, actual, file.Data)
			}
		}
	}
	if len(counts) < 2 {
		t.Errorf("document counts = %v, expected workflows and coordinators", counts)
	}
}

func TestScheduledDocumentsRoundTrip(t *testing.T) {
	header := Header{Comment: "generated", Name: "daily",
		Parameters: []Parameter{{"day", new(""), "the date"}, {Name: "id"}}}
	call := Call{"${nameNode}/apps", []Property{{"a", "1 < 2"}, {"b", ""}}}
	for _, expected := range []Document{
		&Bundle{header, "${start}", []Member{{"first", "true", "${on}", call}}},
		&Coordinator{
			Header: header, Frequency: "5", Start: "${start}", End: "${end}", Timezone: "UTC",
			Controls: Controls{"1", "2", "FIFO", "3"}, Includes: []string{"/datasets.xml"}, Workflow: call,
			Datasets: []Dataset{{"logs", "60", "${start}", "UTC", "/logs/${YEAR}", new("")}},
			Inputs:   []DataEvent{{Name: "in", Dataset: "logs", StartInstance: "${a}", EndInstance: "${b}"}},
			Outputs:  []DataEvent{{Name: "out", Dataset: "logs", Instances: []string{"${c}"}, NoCleanup: true}},
		},
	} {
		if actual, err := Parse(EncodeXML(expected)); err != nil || !reflect.DeepEqual(actual, expected) {
			t.Errorf("got %+v, %v, expected %+v", actual, err, expected)
		}
	}
}

// listValues returns the sorted non-empty texts and attribute values of a tree, except the descriptions in
// configurations, which Parse discards.
func listValues(root *xmltree.Element) []string {
	var values []string
	for _, attr := range root.Attrs {
		if !strings.HasPrefix(attr.Name, "xmlns") && !strings.HasPrefix(attr.Name, "xsi:") && attr.Value != "false" {
			values = append(values, attr.Value)
		}
	}
	children := root.ChildrenExcept("description")
	if len(children) == 0 {
		values = append(values, root.Text)
	}
	for _, child := range children {
		values = append(values, listValues(child)...)
	}
	slices.Sort(values)
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}

func TestCorpusDocumentsKeepTheirValues(t *testing.T) {
	corpus := os.Getenv("HOWDAH_TEST_CORPUS")
	if corpus == "" {
		t.Skip("HOWDAH_TEST_CORPUS is not set to a directory of Oozie applications")
	}
	count := 0
	err := filepath.WalkDir(corpus, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".xml" {
			return err
		}
		data, readErr := os.ReadFile(name)
		root, syntaxErr := xmltree.Parse(data)
		if syntaxErr != nil || !strings.HasSuffix(root.Local(), "-app") {
			return readErr
		}
		count++
		document, err := FromElement(root)
		if err != nil {
			return err
		}
		if actual, expected := listValues(document.Element()), listValues(root); !slices.Equal(actual, expected) {
			t.Errorf("%s: got values\n%q\nexpected\n%q", name, actual, expected)
		}
		return nil
	})
	if err != nil || count == 0 {
		t.Errorf("parsed %d documents, error = %v", count, err)
	}
	t.Logf("parsed %d documents", count)
}

const prefixedWorkflow = `<w:workflow-app xmlns:w="uri:oozie:workflow:0.4" name="etl">
  <w:start to="child"/>
  <w:action name="child">
    <w:sub-workflow>
      <w:app-path>/apps/child</w:app-path>
      <w:configuration><w:property><w:name>day</w:name><w:value>${day}</w:value></w:property></w:configuration>
    </w:sub-workflow>
    <w:ok to="load"/><w:error to="fail"/>
  </w:action>
  <w:action name="load">
    <ok xmlns="uri:example"><prepare><delete path="/out"/><mkdir path="/tmp"/></prepare></ok>
    <w:ok to="done"/><w:error to="undefined"/>
  </w:action>
  <w:kill name="fail"><w:message>failed</w:message></w:kill>
  <w:end name="done"/>
  <w:extension/>
</w:workflow-app>`

func TestParsePrefixedWorkflow(t *testing.T) {
	original, err := ParseAs[*Workflow]([]byte(prefixedWorkflow))
	if err != nil {
		t.Fatal(err)
	}
	reparsed, err := ParseAs[*Workflow](EncodeXML(original))
	if err != nil {
		t.Fatal(err)
	}
	for _, w := range []*Workflow{original, reparsed} {
		graph := w.BuildGraph()
		for _, test := range []struct{ actual, expected any }{
			{w.Namespace, "uri:oozie:workflow:0.4"},
			{w.Prefixes, []xmltree.Attr{{Name: "xmlns:w", Value: "uri:oozie:workflow:0.4"}}},
			{w.Unknown[0].Name, "w:extension"},
			{graph["child"].(*Action).Type(), "sub-workflow"},
			{graph["child"].(*Action).Configuration(), []Property{{"day", "${day}"}}},
			{graph["load"].(*Action).Type(), "ok"},
			{graph["fail"], &Kill{"fail", "failed"}},
			{slices.Sorted(maps.Keys(graph.FindReachable(Node.Successors, "load"))), []string{"done", "load"}},
		} {
			if !reflect.DeepEqual(test.actual, test.expected) {
				t.Errorf("got %v, expected %v", test.actual, test.expected)
			}
		}
	}
}

func TestParseRejectsOtherDocuments(t *testing.T) {
	for source, expected := range map[string]string{
		"<configuration/>":  "root element <configuration> is not",
		"<workflow-app/>":   "unexpected root element <workflow-app>",
		"<coordinator-app>": "is not closed",
	} {
		if _, err := ParseAs[*Coordinator]([]byte(source)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: error = %v, expected %q", source, err, expected)
		}
	}
}
