package importer

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/compiler/importer/translate"
)

const (
	shellWorkflow = `<workflow-app xmlns="uri:oozie:workflow:0.5" name="say">
  <start to="say"/>
  <action name="say">
    <shell xmlns="uri:oozie:shell-action:0.3"><job-tracker>rm:8032</job-tracker><name-node>hdfs://nn</name-node>
      <configuration><property><name>a</name><value>1</value></property></configuration>
      <exec>echo</exec>
      <argument>${table}</argument>
    </shell>
    <ok to="end"/><error to="fail"/>
  </action>
  <kill name="fail"><message>failed</message></kill>
  <end name="end"/>
</workflow-app>`
	hourlyCoordinator = `<coordinator-app xmlns="uri:oozie:coordinator:0.4" name="c" frequency="60" start="2027-01-01T00:00Z" end="2028-01-01T00:00Z" timezone="UTC">
  <controls><execution>FIFO</execution></controls>
  <datasets><dataset name="d" frequency="30" initial-instance="2026-01-01T00:00Z" timezone="UTC"><uri-template>/d</uri-template></dataset></datasets>
  <input-events><data-in name="in" dataset="d"><instance>${coord:current(0)}</instance></data-in></input-events>
  <action><workflow><app-path>hdfs://nn/apps/app</app-path>
    <configuration><property><name>table</name><value>${coord:dataIn('in')}</value></property></configuration>
  </workflow></action>
</coordinator-app>`
	forkWorkflow = `<workflow-app xmlns="uri:oozie:workflow:0.5" name="fork">
  <start to="split"/>
  <fork name="split"><path start="a"/><path start="b"/></fork>
  <action name="a"><fs/><ok to="join"/><error to="end"/></action>
  <action name="b"><fs/><ok to="join"/><error to="join"/></action>
  <join name="join" to="end"/>
  <end name="end"/>
</workflow-app>`
)

// getOutcome returns the outcome of the document at a path.
func (p importedProject) getOutcome(t *testing.T, name string) Outcome {
	t.Helper()
	index := slices.IndexFunc(p.Documents, func(outcome Outcome) bool { return outcome.Path == name })
	if index < 0 {
		t.Fatalf("%s is not among %+v", name, p.Documents)
	}
	return p.Documents[index]
}

func assertNote(t *testing.T, notes []translate.Note, line int, expected string) {
	t.Helper()
	if !slices.ContainsFunc(notes, func(note translate.Note) bool {
		return note.Line == line && strings.Contains(note.Text, expected)
	}) {
		t.Errorf("expected %q at line %d in %v", expected, line, notes)
	}
}

func TestDocumentThatOozieRejectsFails(t *testing.T) {
	for _, test := range []struct {
		document, old, replacement string
		line                       int
		expected                   string
	}{
		{shellWorkflow, "<name>a</name>", "<key>a</key>", 5, "<property> has an unknown <key>, and no <name>"},
		{shellWorkflow, "<exec>echo</exec>", "<exec>a</exec><exec>b</exec>", 6, "<exec> out of order, repeated"},
		{shellWorkflow, "<exec>", `<exec shell="bash">`, 6, "unknown attribute shell"},
		{shellWorkflow, "<exec>echo</exec>", "stray<exec>echo</exec>", 4, "<shell> cannot contain text"},
		{shellWorkflow, "<exec>", "<launcher/><exec>", 6, "unknown <launcher>"},
		{shellWorkflow, "shell-action:0.3", "shell-action:0.4", 4, "no schema uri:oozie:shell-action:0.4"},
		{shellWorkflow, ` xmlns="uri:oozie:shell-action:0.3"`, "", 4, "unknown <shell>"},
		{shellWorkflow, `<end name="end"/>`, `<end name="end"> </end>`, 12, "must be empty"},
		{shellWorkflow, `<kill name="fail">`, `<kill name="fail.now">`, 11, "must be a letter or _"},
		{shellWorkflow, `<action name="say">`, `<action name="say" name="b">`, 3, "attribute name twice"},
		{shellWorkflow, `<action name="say">`, `<action name="say"retry-max="1">`, 3, "no white space between"},
		{shellWorkflow, `<action name="say">`, `<action name="say" retry-max="${n">`, 3, "does not parse"},
		{shellWorkflow, "<workflow-app", "\n<?xml version=\"1.0\"?><workflow-app", 2, "very start"},
		{shellWorkflow, "<workflow-app", "\ufeff<workflow-app", 1, "byte order mark"},
		{shellWorkflow, `name="say">`, `name="">`, 1, "is empty"},
		{forkWorkflow, "", "", 4, "E0737"},
		{hourlyCoordinator, `frequency="60"`, `frequency="hourly"`, 1, "cron expression"},
		{hourlyCoordinator, "2027-01-01T00:00Z", "2027-01-01", 1, "must be a time"},
		{hourlyCoordinator, "2028", "2026", 1, "is not after start"},
		{hourlyCoordinator, "UTC", "Mars/Olympus", 1, "time zone"},
		{hourlyCoordinator, "FIFO", "RANDOM", 2, "FIFO, LIFO"},
		{hourlyCoordinator, `dataset="d"`, `dataset="e"`, 4, `no dataset named "e"`},
		{hourlyCoordinator, "</instance>", ",${coord:current(1)}</instance>", 4, "several instances"},
		{hourlyCoordinator, "('in')}", "('in')", 6, "does not parse"},
		{hourlyCoordinator, "('in')", "('out')", 6, "no <data-in>"},
		{hourlyCoordinator, "coord:dataIn('in')", "wf:id()", 6, "only in a workflow"},
	} {
		project := importTree(t, newTree(map[string]string{
			"bad.xml":           strings.Replace(test.document, test.old, test.replacement, 1),
			"good/workflow.xml": newMkdirWorkflow("x", "/x"),
		}))
		outcome := project.getOutcome(t, "bad.xml")
		if outcome.Status != Failed {
			t.Errorf("with %s, the status is %s", test.replacement, outcome.Status)
		}
		assertNote(t, outcome.Problems, test.line, test.expected)
	}
	importTree(t, newTree(map[string]string{
		"a/workflow.xml": shellWorkflow, "b/coordinator.xml": hourlyCoordinator,
		"c/workflow.xml": forkWorkflow, "c/job.properties": "oozie.wf.validate.ForkJoin=false\n",
	})).assertEquivalent(t)
}

func TestUnparsableExpressionGetsNoteAndWarning(t *testing.T) {
	for _, test := range []struct {
		old, replacement string
		line             int
	}{
		{"${table}", "${database", 7}, {"${table}", "${a +}", 7}, {"${table}", "<![CDATA[${a b}]]>", 7},
		{"<name>a<", "<name>${a<", 5}, {">failed<", ">${wf:id(}<", 11},
		{`<ok to="end"/>`, `<ok to="end"/>`, 0}, {"${table}", "${build.version}", 0},
	} {
		project := importTree(t,
			newTree(map[string]string{"workflow.xml": strings.Replace(shellWorkflow, test.old, test.replacement, 1)}))
		project.assertEquivalent(t)
		warned := false
		for _, d := range compiler.Compile(t.Context(), compiler.Input{Dir: project.dir, User: "tester"}).Diagnostics {
			warned = warned || diag.CodeOf(d) == diag.UnparsableExpression
		}
		if warned != (test.line > 0) {
			t.Errorf("with %s, warned = %t", test.replacement, warned)
		}
		if test.line > 0 {
			assertNote(t, project.Documents[0].Notes, test.line, "does not parse")
		}
	}
}

func TestUnknownFunctionGetsNoteAtItsLine(t *testing.T) {
	arguments := strings.Join([]string{"${site:lookup('a')}", "x-${trim(wf:idd())}", "${table}"},
		"</argument>\n<argument>")
	project := importTree(t, newTree(map[string]string{
		"workflow.xml":    strings.Replace(shellWorkflow, "${table}", arguments, 1),
		"coordinator.xml": strings.Replace(hourlyCoordinator, `name="c"`, `name="${site:name()}"`, 1),
	}))
	project.assertEquivalent(t)
	for name, expected := range map[string][]translate.Note{
		"workflow.xml": {
			{Line: 7, Text: `"${site:lookup('a')}" in <argument> is written unchecked: there is no function ` +
				`site:lookup in Oozie`},
			{Line: 8, Text: `"x-${trim(wf:idd())}" in <argument> is written unchecked: there is no function wf:idd ` +
				`in Oozie; the nearest is wf:id`},
			{Line: 9, Text: `"${table}" in <argument> is written unchecked: it shares an HCL setting with the ` +
				`expression at line 7`},
		},
		"coordinator.xml": {
			{Line: 1, Text: `"${site:name()}" in attribute name of <coordinator-app> is written unchecked: there is ` +
				`no function site:name in Oozie`},
		},
	} {
		if notes := project.getOutcome(t, name).Notes; !slices.Equal(notes, expected) {
			t.Errorf("%s: got %+v, expected %+v", name, notes, expected)
		}
	}
}

func TestPropertiesFileSubmitsSameApplication(t *testing.T) {
	const (
		workflow    = "oozie.wf.application.path=hdfs://nn/apps/app\n"
		coordinator = "oozie.coord.application.path=hdfs://nn/apps/app\n"
		other       = "oozie.wf.application.path=hdfs://nn/apps/other\n"
		external    = "oozie.bundle.application.path=hdfs://nn/elsewhere\n"
	)
	for name, submissions := range map[string]map[string]string{
		"coordinator without a file": {"app/job.properties": workflow},
		"two files":                  {"app/job.properties": workflow, "app/coord.properties": coordinator},
		"workflow without a file":    {"app/job.properties": coordinator},
		"generated name in use":      {"app/job.properties": workflow, "app/coordinator.job.properties": other},
		"another directory":          {"app/job.properties": other, "conf/prod.properties": workflow},
		"external application":       {"app/job.properties": external, "other/job.properties": other},
		"second file":                {"app/job.properties": workflow, "app/test.job.properties": workflow},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"app/workflow.xml": shellWorkflow, "app/coordinator.xml": hourlyCoordinator,
				"other/workflow.xml": shellWorkflow}
			for path, content := range submissions {
				files[path] = content
			}
			project := importTree(t, newTree(files))
			project.assertEquivalent(t)
			for path, expected := range submissions {
				content, isDeployed := project.listBuiltFiles()[path]
				if isDeployed && content == nil {
					content = []byte(project.readFile(t, path))
				}
				if !strings.Contains(string(content), expected) {
					t.Errorf("%s contains %q, expected %q", path, content, expected)
				}
			}
		})
	}
}

func TestLinkedDirectories(t *testing.T) {
	base := t.TempDir()
	if err := os.CopyFS(base, newTree(map[string]string{
		"jars/app.jar": "jar", "apps/linked/workflow.xml": shellWorkflow,
		"src/load/workflow.xml": shellWorkflow, "src/dangling/workflow.xml": shellWorkflow,
		"src/cycle/workflow.xml": shellWorkflow,
		"src/glob/workflow.xml":  shellWorkflow, "src/glob/lib/a[1].jar": "jar",
	})); err != nil {
		t.Fatal(err)
	}
	for name, target := range map[string]string{"load/lib": "../../jars", "linked": "../apps/linked",
		"dangling/lib": "absent", "cycle/lib": ".."} {
		if err := os.Symlink(target, filepath.Join(base, "src", name)); err != nil {
			t.Fatal(err)
		}
	}
	project := importTree(t, os.DirFS(filepath.Join(base, "src")))
	if _, isDeployed := project.listBuiltFiles()["load/lib/app.jar"]; !isDeployed ||
		project.getOutcome(t, "linked/workflow.xml").Status != Equivalent {
		t.Errorf("links are not followed: %+v", project.Documents)
	}
	for directory, missing := range map[string]string{"dangling": "lib", "cycle": "lib", "glob": "lib/a[1].jar"} {
		outcome := project.getOutcome(t, directory+"/workflow.xml")
		if outcome.Status != Differs {
			t.Errorf("%s is %s", outcome.Path, outcome.Status)
		}
		assertNote(t, outcome.Problems, 1, directory+"/"+missing+" is missing")
	}
}

func TestRootIsSuggestedForSubdirectory(t *testing.T) {
	project := importTree(t, newTree(map[string]string{
		"src/oozie/load/workflow.xml":   shellWorkflow,
		"src/oozie/load/job.properties": "nameNode=hdfs://nn\noozie.wf.application.path=${nameNode}/apps/etl/load\n",
	}))
	expected := discovery.RootSuggestion{Directory: "src/oozie", Root: "hdfs://nn/apps/etl"}
	if project.RootSuggestion == nil || *project.RootSuggestion != expected {
		t.Errorf("the suggestion is %v, expected %v", project.RootSuggestion, expected)
	}
	assertNote(t, project.Documents[0].Notes, 1, "submits it from hdfs://nn/apps/etl/load")
}

func TestPropertiesFileThatIsNotUTF8(t *testing.T) {
	encodeUTF16 := func(policy unicode.BOMPolicy) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, policy).NewEncoder().String("table=t\n")
		return encoded
	}
	for content, expected := range map[string]Status{
		"table=gr\xf6\xdfe\n": Differs, "table=t\ngr\xf6\xdfe=1\n": Differs, "# gr\xf6\xdfe\ntable=t\n": Equivalent,
		encodeUTF16(unicode.UseBOM): Equivalent, encodeUTF16(unicode.IgnoreBOM): Failed,
	} {
		project := importTree(t, newTree(map[string]string{"workflow.xml": shellWorkflow, "job.properties": content}))
		outcome := project.Documents[0]
		if outcome.Status != expected {
			t.Errorf("%q: the status is %s, expected %s", content, outcome.Status, expected)
		}
		assertNote(t, append(outcome.Problems, outcome.Notes...), 1, "is not UTF-8")
	}
}

func TestDatasetsAndDeclaredEncodingGetNotes(t *testing.T) {
	project := importTree(t, newTree(map[string]string{
		"datasets.xml": "<datasets>\n<dataset><uri-template>/d/${YEAR</uri-template></dataset></datasets>",
		"workflow.xml": `<?xml version="1.0" encoding="ISO-8859-1"?>` + newMkdirWorkflow("x", "/gr\xf6\xdfe"),
	}))
	assertNote(t, project.getOutcome(t, "datasets.xml").Notes, 2, "does not parse")
	assertNote(t, project.getOutcome(t, "workflow.xml").Notes, 3, "is not UTF-8")
}
