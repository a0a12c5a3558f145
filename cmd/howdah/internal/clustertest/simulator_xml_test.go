//go:build cluster

package clustertest

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// formatSequence returns a workflow whose actions have bodies and run in sequence. An error continues with the next one.
// header precedes its nodes, and the last node is a kill node with message.
func formatSequence(header, message string, bodies ...string) string {
	text := `<workflow-app xmlns="uri:oozie:workflow:0.5" name="@UNIQUE@-${wf_name}">` + header + `<start to="a0"/>`
	for i, body := range bodies {
		text += fmt.Sprintf(`<action name="a%d" retry-max="1" retry-interval="0">%s<ok to="a%d"/><error to="a%[3]d"/></action>`,
			i, body, i+1)
	}
	return text + fmt.Sprintf(`<kill name="a%d"><message>%s</message></kill><end name="end"/></workflow-app>`,
		len(bodies), message)
}

func formatProperties(pairs ...string) string {
	configuration := xmltree.New("configuration")
	for i := 0; i < len(pairs); i += 2 {
		configuration.Add(xmltree.Property(pairs[i], pairs[i+1]))
	}
	return configuration.String()
}

// formatProbe returns an fs action without operations, whose configuration has the value of each expression.
func formatProbe(expressions ...string) string {
	var pairs []string
	for i, expression := range expressions {
		pairs = append(pairs, fmt.Sprint("e", i), "[${"+expression+"}]")
	}
	return "<fs>" + formatProperties(pairs...) + "</fs>"
}

func formatCall(name, settings string) string {
	return "<sub-workflow><app-path>${home}/" + name + "</app-path>" + settings + "</sub-workflow>"
}

func formatShell(settings string) string {
	return `<shell xmlns="uri:oozie:shell-action:0.3"><job-tracker>${resourceManager}</job-tracker>` + settings + "</shell>"
}

func formatEmail(recipients string) string {
	return `<email xmlns="uri:oozie:email-action:0.2">` + recipients + "<subject>s</subject><body>b</body></email>"
}

// javaReplacements are the arguments of calls of replaceAll, in which Java and .NET or Go differ.
var javaReplacements = [][3]string{
	{"é1_b٣", `\w`, "x"}, {"é1_b٣", `[^\d]`, "x"}, {"a b", `\b`, "|"}, {"abc", ``, "-"}, {"baac", `a*`, "-"},
	{"aaa", `a*+a`, "x"}, {"a.b*c", `\Q.b*\E+`, "x"}, {"abcdef", `[a-e&&[^bc]]`, "x"}, {"abc-]", `[]a[c-]]`, "x"},
	{"aB1!", `\p{Alpha}|\p{Punct}`, "x"}, {"aÉ1", `\p{Lu}\P{L}`, "x"}, {"ab", `(a)(b)`, `$2$11\$\\`},
	{"ab", `(?i)A(x)?`, "[$1]"}, {"aB", `(?i:A)b`, "x"}, {"a,b", `^|$`, "|"}, {"a_b", `\_`, "x"},
	{"2027-01-31", `(\d{4})-(?:\d\d)-(\d+?)`, "$2/$1"}, {"a b", `\h`, "_"}, {"aab", `(a)\1(?=b)`, "x"},
}

// listHandWrittenFiles returns workflows that Howdah would not generate, by directory. Those that start with "job" are run.
func listHandWrittenFiles() map[string]string {
	var replacements []string
	quote := strings.NewReplacer(`\`, `\\`, "&&", `\x26\x26`)
	for _, r := range javaReplacements {
		pattern := "'" + quote.Replace(r[1]) + "'"
		if strings.Contains(r[1], "&&") {
			pattern = "wf:conf('intersection')"
		}
		replacements = append(replacements, fmt.Sprintf("replaceAll('%s', %s, '%s')", r[0], pattern, quote.Replace(r[2])))
	}
	global := "<global><name-node>${nameNode}</name-node>" + formatProperties("from.global", "${plain}", "both", "global") + "</global>"
	precedence := formatProbe("wf:conf('plain')", "wf:conf('both')", "wf:conf('from.global')", "wf:conf('oozie.passed')",
		"wf:conf('own')", "wf:conf('chained')", "wf:conf('defaulted')", "wf:conf('empty') eq null")
	parameters := "<parameters><property><name>own</name><value>parameter</value></property>" +
		"<property><name>defaulted</name><value>${own}!</value></property><property><name>empty</name><value/></property>" +
		"<property><name>wf_name</name><value>child</value></property></parameters>"
	return map[string]string{
		"job-functions/workflow.xml": formatSequence("", "${markup} ${wf:conf('markup')} ${wf:transition('a0')}",
			formatProbe(replacements...),
			formatProbe("markup", "entity", "urlEncode(markup)", "trim('  a ')", "concat(null, 1)", "firstNotNull(null, KB)",
				"appendAll('a,b,,', '/x', ',')", "appendAll(',a', '/x', ',')", "appendAll('', '/x', ',')", "10 div 4", "MAP_IN",
				"wf:name()", "wf:appPath()", "wf:user()", "wf:group()", "wf:run()", "wf:id()", "wf:lastErrorNode()",
				"wf:actionExternalStatus('a0')", "wf:actionExternalId('a0')", "wf:actionTrackerUri('a0')", "RECORDS",
				"toJsonStr(wf:actionData('a0'))", "empty wf:actionData('a0')", "fs:dirSize(home) ge 0", "fs:fileSize(home)",
				"fs:dirSize(concat(home, '/none'))", "fs:blockSize(home)", "fs:exists(concat(home, '/job-*/{a,workflow}.xml'))")),
		"job-files/workflow.xml": formatSequence(global, "${wf:lastErrorNode()} ${wf:errorCode('a1')} ${wf:errorMessage('a2')}"+
			" ${wf:actionExternalStatus('a2')} ${wf:errorCode('a3')} "+strings.Repeat("long ", 100),
			`<fs><touchz path="${out}/a"/><touchz path="${out}/d/b"/><move source="${out}/a" target="${out}/d"/></fs>`,
			`<fs><mkdir path="relative"/></fs>`, `<fs><move source="${out}/none" target="${out}/x"/></fs>`,
			`<fs><move source="${out}/d/a" target="${out}/d/b"/></fs>`, `<fs><move source="${out}/d/*" target="${out}/x"/></fs>`,
			`<fs><mkdir path="${out}/02:00"/></fs>`, `<fs><chgrp path="${out}/none" group="g"/></fs>`,
			`<fs><move source="${out}/d" target="${out}/d/e"/></fs>`, `<fs><chmod path="${out}" permissions="7"/></fs>`,
			`<fs><mkdir path="${wf:conf('markup')}"/></fs>`),
		"job-precedence/workflow.xml": formatSequence(parameters+global, "${wf:actionExternalStatus('a1')} ${wf:errorCode('a1')}",
			precedence, formatCall("child", formatProperties("own", "passed", "plain", "argument")),
			formatCall("child", "<propagate-configuration/>"), formatCall("requires", "")),
		"job-precedence/config-default.xml": formatProperties("plain", "default", "own", "default", "chained", "${plain}/${home}"),
		"job-rejected/workflow.xml": formatSequence(global, "unreachable",
			`<fs><name-node>a guard:'*'</name-node><delete path="${out}"/></fs>`,
			"<sub-workflow><app-path>a guard:''</app-path></sub-workflow>",
			formatShell(formatProperties(schema.LauncherLibPathProperty, "a guard:'.'")+"<exec>true</exec>"),
			`<fs><chmod path="${out}" permissions="098"/></fs>`, formatEmail("<to/>"), formatEmail("<to>a@b; c@d</to>"),
			formatEmail("<to>a@b</to><cc/>"), formatShell("<exec>true</exec><env-var>E=${wf:conf('none')}</env-var>")),
		"job-isolated/workflow.xml": formatSequence(global, "end", formatCall("child", "")),
		"child/workflow.xml":        formatSequence(parameters, "child", precedence),
		"requires/workflow.xml": formatSequence("<parameters><property><name>x</name></property>"+
			"<property><name>y</name></property></parameters>", "requires", "<fs/>"),
		"job-undefined/workflow.xml":    formatSequence("", "unreachable", "<fs/>", formatProbe("undefined")),
		"job-bad-pattern/workflow.xml":  formatSequence("", "unreachable", formatProbe("replaceAll('a', 'a', '$2')")),
		"job-bad-message/workflow.xml":  formatSequence("", "${undefined}", "<fs/>"),
		"job-failed-child/workflow.xml": formatSequence("", "${wf:actionExternalStatus('a0')}", formatCall("job-undefined", formatProperties("wf_name", "n"))),
	}
}

func TestSimulatorAgreesOnHandWrittenXML(t *testing.T) {
	t.Parallel()
	c := Connect(t)
	sources := map[string]string{}
	for name, content := range listHandWrittenFiles() {
		sources[c.Path(name)] = strings.ReplaceAll(content, "@UNIQUE@", c.Unique)
		c.WriteHDFSFile(name, sources[c.Path(name)])
	}
	cluster := simulator.NewCluster(&release.Release{}, &release.Target{
		NameNode: c.NameNode, OozieVersion: c.OozieVersion[:len("5.2")], User: c.User,
		Server: release.Server{MaxRetries: 3, RetryCodes: []string{"FS008", "FS009"}},
	})
	for _, name := range c.ListHDFSDir(".") {
		if !strings.HasPrefix(name, "job") {
			continue
		}
		directory := c.Path("out/" + name)
		RequireNoError(t, c.HDFS.MkdirAll(directory, 0o755))
		properties := map[string]string{
			release.KindWorkflow.PathProperty(): c.URI(name), jobconf.UserProperty: c.User, "nameNode": c.NameNode,
			"home": c.URI("."), "out": directory, "wf_name": name, "plain": "submitted", "oozie.passed": "always",
			"resourceManager": c.ResourceManager,
			"markup":          `a&b <"c">`, "entity": "a&amp;b", "intersection": "[a-e&&[^bc]]", "oozie.wf.validate.ForkJoin": "false",
		}
		simulate := func(properties map[string]string) (*simulator.Job, *simulator.FileSystem) {
			initial := maps.Clone(sources)
			initial[directory+"/"] = ""
			files, err := simulator.NewFileSystem(c.NameNode, initial)
			RequireNoError(t, err)
			job, err := cluster.Run(simulator.Scenario{Properties: properties, Files: files})
			RequireNoError(t, err)
			return job, files
		}
		id, err := c.Oozie.Run(t.Context(), properties)
		RequireNoError(t, err)
		simulated, files := simulate(properties)
		job := c.WaitForWorkflow(id)
		if differences := listDifferences(c, job, simulated, files, directory); len(differences) > 0 {
			t.Errorf("%s, job %s:\n%s", name, id, strings.Join(differences, "\n"))
		}
		if name == "job-files" {
			// The comparison must fail for a simulation that differs.
			properties["out"] += "/other"
			simulated, files = simulate(properties)
			AssertContains(t, strings.Join(listDifferences(c, job, simulated, files, directory), "\n"),
				"a0 XML:", "a2 message:", "a10 message:", "file "+directory+"/d/a:")
			simulated, files = simulate(map[string]string{release.KindWorkflow.PathProperty(): c.URI(name), "wf_name": name})
			AssertContains(t, "\n"+strings.Join(listDifferences(c, job, simulated, files, directory), "\n"),
				"\nstatus:", "a1 status:")
		}
	}
}
