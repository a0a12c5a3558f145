package equivalence

import (
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

const workflow = `<workflow-app xmlns="uri:oozie:workflow:0.5" name="w-${day}">
<parameters><property><name>day</name></property><property><name>n</name><value>1</value></property></parameters>
<global><name-node>${nn}</name-node><job-xml>site.xml</job-xml><configuration><property><name>q</name><value>etl</value></property></configuration></global>
<credentials><credential name="c" type="hcat"><property><name>uri</name><value>thrift://h</value></property></credential></credentials>
<start to="run"/>
<action name="run" cred="c" retry-max="2">
<shell xmlns="uri:oozie:shell-action:0.3"><job-tracker>rm</job-tracker><prepare><delete path="/a"/><mkdir path="/b"/></prepare>
<configuration><property><name>x</name><value>1</value></property><property><name>y</name><value>2</value></property></configuration>
<exec>run.sh</exec><argument>one</argument><argument>${wf:conf("two")}</argument><file>run.sh</file><capture-output/></shell>
<ok to="test"/><error to="fail"/></action>
<decision name="test"><switch><case to="split">${n gt 1 and fs:exists(p)}</case><default to="end"/></switch></decision>
<fork name="split"><path start="move"/><path start="child"/></fork>
<action name="move"><fs><mkdir path="/c"/><move source="/d" target="/c"/><chmod path="/c" permissions="750"/></fs><ok to="meet"/><error to="fail"/></action>
<action name="child"><sub-workflow><app-path>${apps}/child</app-path><propagate-configuration/></sub-workflow><ok to="meet"/><error to="fail"/></action>
<join name="meet" to="end"/>
<kill name="fail"><message>No ${day}</message></kill>
<end name="end"/>
</workflow-app>`

const coordinator = `<coordinator-app xmlns="uri:oozie:coordinator:0.5" name="c" frequency="${coord:days(1)}" start="${s}" end="${e}" timezone="UTC">
<controls><timeout>10</timeout></controls>
<datasets><include>/d.xml</include>
<dataset name="d" frequency="60" initial-instance="${s}" timezone="UTC"><uri-template>/d/${"$"}{DAY + 0}</uri-template><done-flag/></dataset></datasets>
<input-events><data-in name="a" dataset="d"><instance>${coord:current(0)}</instance></data-in></input-events>
<input-logic><or name="any"><data-in dataset="a" min="1"/></or></input-logic>
<action><workflow><app-path>/w</app-path><configuration><property><name>in</name><value>${coord:dataIn('any')}</value></property></configuration></workflow>
<info xmlns="uri:oozie:sla:0.2"><should-end>5</should-end></info></action>
</coordinator-app>`

const bundle = `<bundle-app xmlns="uri:oozie:bundle:0.2" name="b"><coordinator name="one" critical="true"><app-path>/c</app-path>
<configuration><property><name>k</name><value>${v}</value></property></configuration></coordinator></bundle-app>`

func parseDocument(t *testing.T, text string) *xmltree.Element {
	t.Helper()
	root, err := discovery.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// Every text, attribute and element of these documents is significant, so each mutation must produce a difference.
func TestEveryMutationIsDetected(t *testing.T) {
	for _, text := range []string{workflow, coordinator, bundle} {
		original, changed := parseDocument(t, text), parseDocument(t, text)
		if differences := CompareDocuments(original, changed); len(differences) > 0 {
			t.Fatal(differences)
		}
		assertDetected := func(e *xmltree.Element, mutation string) {
			if len(CompareDocuments(original, changed)) == 0 || len(CompareDocuments(changed, original)) == 0 {
				t.Errorf("line %d: %s of <%s> produces no difference", e.Line, mutation, e.Name)
			}
		}
		discovery.Walk(changed, func(e *xmltree.Element) {
			if originalValue := e.Text; originalValue != "" {
				e.Text += "x"
				assertDetected(e, "a changed text")
				e.Text = originalValue
			}
			for i, attr := range e.Attrs {
				e.Attrs[i].Value += "x"
				if e != changed || attr.Name != "xmlns" {
					assertDetected(e, "a changed "+attr.Name)
				}
				e.Attrs[i] = attr
			}
			children := e.Children
			for i, child := range children {
				e.Children = append(children[:i:i], children[i+1:]...)
				assertDetected(e, "the removal of <"+child.Name+">")
			}
			e.Children = children
		})
	}
}

func TestComparisonIsSemantic(t *testing.T) {
	for _, test := range []struct {
		document, old, replacement string
		// subject is a substring of the first difference's subject, or "" if no difference is expected.
		subject string
	}{
		{workflow, `${wf:conf("two")}`, `${ wf:conf( 'two' ) }`, ""},
		{workflow, `n gt 1 and fs:exists(p)`, `(n &gt; 1) &amp;&amp; fs:exists(p)`, ""},
		{workflow, "<job-tracker>rm</job-tracker>",
			"<resource-manager>rm</resource-manager><name-node>${nn}</name-node>", ""},
		{workflow, "shell-action:0.3", "shell-action:1.0", ""},
		{workflow, "<name>x</name>",
			"<name>q</name><value>etl</value></property><property><name>z</name><value/></property><property><name>x</name>", ""},
		{workflow, `permissions="750"`, `permissions="750" dir-files="true"`, ""},
		{workflow, "<exec>run.sh", "<!-- Why. --><exec>\n <![CDATA[run.sh]]>", ""},
		{coordinator, `${"$"}`, `${'$'}`, ""},

		{workflow, `to="split">${n gt 1 and fs:exists(p)}</case><default to="end"`,
			`to="end">${not (n gt 1 and fs:exists(p))}</case><default to="split"`, "test switch case"},
		{workflow, "<file>run.sh", "<file>./run.sh", "run file"},
		{workflow, "<argument>one", "<argument>${'one'}", "run argument"},
		{workflow, `n gt 1 and`, `n + 0 gt 1 and`, "test switch case"},
		{workflow, `to="split">${n gt 1 and fs:exists(p)}</case><default to="end"`,
			`to="end">${n gt 1 and fs:exists(p)}</case><default to="split"`, "test switch case to"},
		{workflow, `${wf:conf("two")}`, `${two}`, "run argument[2]"},
		{workflow, `${wf:conf("two")}`, `<![CDATA[${wf:conf("two")}]]>`, "run argument[2]"},
		{workflow, `<argument>one</argument><argument>${wf:conf("two")}`,
			`<argument>${wf:conf("two")}</argument><argument>one`, "run argument"},
		{workflow, `<mkdir path="/c"/><move source="/d" target="/c"/>`,
			`<move source="/d" target="/c"/><mkdir path="/c"/>`, "move 1 mkdir"},
		{workflow, "<name>x</name>", "<name>q</name><value>other</value></property><property><name>x</name>",
			"run configuration q"},
		{workflow, "<name>day</name>", "<name>day</name><value/>", "parameter day"},
		{workflow, `permissions="750"`, `permissions="750" dir-files="false"`, "dir-files"},
		{workflow, `<delete path="/a"/>`, `<delete path="${nn}/a"/>`, "prepare 1 delete path"},
		{workflow, "No ${day}", "No ${'$'}{day}", "kill fail message"},
		{coordinator, `${"$"}{DAY + 0}`, `${DAY + 0}`, "uri-template"},
		{coordinator, "coord:days(1)", "coord:hours(24)", "frequency"},
		{coordinator, "sla:0.2", "sla:0.1", "info xmlns"},
		{bundle, "${v}", "<![CDATA[${v}]]>", "configuration k"},
	} {
		if !strings.Contains(test.document, test.old) {
			t.Fatalf("the document does not contain %q", test.old)
		}
		differences := CompareDocuments(parseDocument(t, test.document),
			parseDocument(t, strings.Replace(test.document, test.old, test.replacement, 1)))
		if (len(differences) == 0) != (test.subject == "") || test.subject != "" &&
			!strings.Contains(differences[0].Subject, test.subject) {
			t.Errorf("%s for %s: got %v, expected %q", test.replacement, test.old, differences, test.subject)
		}
	}
}

func TestCompareProperties(t *testing.T) {
	parseProperties := func(text string) *discovery.Properties {
		p, err := discovery.ParseProperties("job.properties", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	original := parseProperties("a = 1 \nb:\\u0032\nempty=\npassword=hunter2\nexempt=1")
	for rebuilt, expected := range map[string]string{
		"b=2\na=1\npassword=hunter2": "", "a=1\nb=3\npassword=hunter2": "b was", "a=1\npassword=hunter2": "is absent",
		"a=1\nb=2\npassword=hunter2\nc=3": "c was absent", "a=1\nb=2": "(sensitive)",
	} {
		got := CompareProperties(original, parseProperties(rebuilt), func(key string) bool { return key == "exempt" })
		if expected == "" && len(got) > 0 || expected != "" &&
			(len(got) != 1 || !strings.Contains(got[0].String(), expected) ||
				strings.Contains(got[0].String(), "hunter2")) {
			t.Errorf("%q: %v", rebuilt, got)
		}
	}
}
