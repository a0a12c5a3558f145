package compiler

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema/release"
)

var (
	digestPattern      = regexp.MustCompile(`lib/[0-9a-f]{20}`)
	indentationPattern = regexp.MustCompile(`>\s+<`)
)

// assertContains checks that a document contains each fragment, whatever its indentation and digests; a fragment after
// ! must be absent.
func assertContains(t *testing.T, files map[string]string, name string, fragments ...string) {
	t.Helper()
	document, found := files[name]
	if !found {
		t.Errorf("there is no %s among %v", name, slices.Sorted(maps.Keys(files)))
	}
	flat := indentationPattern.ReplaceAllString(digestPattern.ReplaceAllString(document, "lib/D"), "><")
	for _, fragment := range fragments {
		if text, absent := strings.CutPrefix(fragment, "!"); strings.Contains(flat, text) == absent {
			t.Errorf("%s: expected %s in\n%s", name, fragment, document)
		}
	}
}

func formatProperty(name, value string) string {
	return "<name>" + name + "</name><value>" + value + "</value>"
}

func TestEverySetting(t *testing.T) {
	dir := writeTree(t, readArchive(t, "testdata/every-setting.txtar"))
	files := compileFiles(t, Input{Dir: dir})
	for design, fragments := range map[string][]string{
		"mapreduce": {
			`cred="metastore" retry-max="2" retry-interval="60" retry-policy="exponential"`,
			formatProperty("mapred.mapper.class", "a.M"), "!new-api",
			formatProperty("mapreduce.input.fileinputformat.inputdir", "${nameNode}/in"),
			`<delete path="${nameNode}/out"/><mkdir path="${nameNode}/tmp/${wf:id()}"/>`,
			formatProperty("oozie.launcher.env", "A=1:B=2"),
			formatProperty("oozie.launcher.oozie.libpath", "${nameNode}/shared/jars"),
			formatProperty("queueName", "etl"),
			formatProperty("oozie.action.sharelib.for.map-reduce", "own,hcatalog"),
			"<job-xml>../../lib/D/site.xml</job-xml>",
			"<file>../../lib/D/site.xml#extra.xml</file><file>${nameNode}/shared/lookup.txt</file><file>../../lib/D/app.jar</file><file>../../lib/D/libz.so</file><archive>../../lib/D/data.zip#data</archive>",
			"<sla:nominal-time>2027-01-01T01:00Z</sla:nominal-time><sla:should-start>10</sla:should-start><sla:should-end>120</sla:should-end>",
		},
		"streaming": {"<mapper>date %2B%25s</mapper>", "<value>${nameNode}/in,${nameNode}/more</value>",
			"<record-reader-mapping>begin=&lt;a&gt;</record-reader-mapping><env>A=1</env>"},
		"java": {
			`name="Java &amp; co"`, "<java-opt>-Xmx1g</java-opt><java-opt>-Da=b</java-opt>", "wf:conf('my.key')",
			"<arg>${nameNode}/apps/all/lib/D/site.xml</arg><arg>${nameNode}/apps/all/workflows/java/other.txt</arg>",
			"<capture-output/>",
		},
		"pig":  {"<script>../../lib/D/x.pig</script><param>A=1</param>"},
		"hive": {"<query>SELECT *\nFROM t WHERE a &lt; 1</query>"},
		"hive2": {"<password>${password}</password><script>${nameNode}/shared/x.hql</script>",
			"<argument>mapreduce.job.queuename=${queueName}</argument>"},
		"sqoop": {"<arg>import</arg><arg>--query</arg><arg>SELECT * FROM ${table} WHERE $CONDITIONS</arg>",
			"!<arg>sqoop"},
		"shell": {"<exec>run.sh</exec><argument>a " +
			"b</argument><env-var>A=x=y</env-var><file>../../lib/D/run.sh</file>"},
		"ssh": {`<host>etl@edge</host><command>eval ` +
			`run</command><arg>plain</arg><arg>"$'it\x27s\x20\x24HOME'"</arg>`, "!<configuration>"},
		"distcp": {formatProperty("oozie.launcher.oozie.libpath", "${nameNode}/shared/jars,${nameNode}/apps/all/lib/D"),
			"!<file>"},
		"fs": {"workflow:0.5", `<mkdir path="${nameNode}/b"/><mkdir path="${nameNode}/a"/><delete ` +
			`path="${nameNode}/old" skip-trash="false"/><move`, `permissions="750"><recursive/>`},
		"email": {"<to>a@example.org,b@example.org</to>", "<body>LOAD '${'$'}{table}';\nSTORE;</body>", "!retry"},
		"spark": {"<jar>app.jar</jar>",
			`--conf spark.driver.extraJavaOptions="-Da=1 -Db=2" --num-executors 2</spark-opts>`},
		"git-main": {"<branch>main</branch>", "<destination-uri>${nameNode}/src</destination-uri>"},
		"custom":   {"<argument>a &amp; ${what}</argument>"},
	} {
		assertContains(t, files, "workflows/"+design+"/workflow.xml", fragments...)
	}
	assertContains(t, files, "workflows/java/job.properties",
		"oozie.wf.application.path=${nameNode}/apps/all/workflows/java\n", `site.unit=caf\u00E9: \\x`,
		"oozie.use.system.libpath=true")

	old := compileFiles(t, Input{Dir: dir, Vars: []string{"oozie=4.3", "layout=classic"}})
	assertContains(t, old, "workflows/shell/workflow.xml", "workflow:0.5", "shell-action:0.3", "<job-tracker>",
		"<file>run.sh</file>", "!app.jar",
		formatProperty("oozie.launcher.mapreduce.job.queuename", "${queueName}"),
		formatProperty("oozie.launcher.mapreduce.map.env", "A=1,B=2"))
	assertContains(t, old, "workflows/shell/lib/app.jar", "jar")
	assertContains(t, old, "workflows/pig/x.pig", "LOAD 't';")
}

func TestEveryCheckoutGivesTheSameBytes(t *testing.T) {
	source := readArchive(t, "testdata/every-setting.txtar")
	expected := compileFiles(t, Input{Dir: writeTree(t, source)})
	source["main.hcl"] = strings.TrimSuffix(source["main.hcl"], "\n")
	for _, name := range []string{"main.hcl", "x.tpl"} {
		source[name] = "\ufeff" + strings.ReplaceAll(source[name], "\n", "\r\n")
	}
	for range 5 {
		if actual := compileFiles(t, Input{Dir: writeTree(t, source)}); !maps.Equal(actual, expected) {
			t.Fatal("the output differs")
		}
	}
}

func TestUnsharedFilesAreStoredSeparately(t *testing.T) {
	result := Compile(t.Context(), Input{Dir: writeTree(t, readArchive(t, "testdata/every-setting.txtar"))})
	private := map[string]bool{}
	for _, app := range result.Release.Applications {
		for _, file := range app.Files {
			if was, seen := private[file.Path]; file.Private == app.Shared || seen && was != file.Private {
				t.Errorf("%s of %s has private = %t", file.Path, app.Address, file.Private)
			}
			private[file.Path] = file.Private
		}
	}
}

func TestDefaultsAndModules(t *testing.T) {
	files := compileFiles(t, Input{Dir: writeTree(t, map[string]string{
		"root.jar": "root", "teams/a/own.sh": "own",
		"main.hcl": `
			defaults {
			  queue      = "general"
			  properties = { kept = 1, changed = 1, dropped = 1 }
			  launcher { vcores = 2 }
			}
			defaults "shell" { properties = { changed = 2 } }
			module "team" {
			  for_each = toset(["eu", "a b"])
			  source   = "./teams/a"
			  jar      = "${path.module}/root.jar"
			  words    = [each.key, wf::user()]
			}
			design "shell" "top" {
			  command = "true"
			  queue   = null
			  args    = [module.team["eu"].first]
			}`,
		"teams/a/main.hcl": `
			variable "jar" { type = string }
			variable "words" { type = list(string) }
			output "first" { value = upper(var.words[0]) }
			defaults { properties = { dropped = null } }
			design "shell" "job" {
			  script = "own.sh"
			  libs   = [var.jar]
			  args   = var.words
			  launcher { memory_mb = 512 }
			}`,
	})})
	assertContains(t, files, "workflows/top/workflow.xml", "<argument>EU</argument>", "!queue",
		formatProperty("dropped", "1"))
	assertContains(t, files, "workflows/team-eu/job/workflow.xml", `name="job-eu"`, formatProperty("kept", "1"),
		formatProperty("changed", "2"),
		"!dropped", formatProperty("queueName", "general"),
		formatProperty("oozie.launcher.vcores", "2"), formatProperty("oozie.launcher.memory.mb", "512"),
		"<argument>eu</argument><argument>${wf:user()}</argument>",
		"<file>../../../lib/D/own.sh</file><file>../../../lib/D/root.jar</file>")
	assertContains(t, files, "workflows/team-a_b-c8687a08/job/workflow.xml", "<argument>a b</argument>")
}

func TestParamValues(t *testing.T) {
	result := Compile(t.Context(), Input{Dir: writeTree(t, map[string]string{"main.hcl": `
		design "java" "j" {
		  param "text" {}
		  param "path" {}
		  param "opt" {}
		  param "n" {
		    type = number
		    validation {
		      condition     = param.n > 9
		      error_message = "${param.n} is too few."
		    }
		  }
		  param "pin" {
		    sensitive = true
		    validation {
		      condition     = length(param.pin) == 4
		      error_message = "${param.pin} is not a PIN."
		    }
		  }
		  main_class = "A"
		  args       = [param.text, param.n, param.pin]
		  java_opts  = ["-Dx=${param.opt}"]
		  prepare { mkdir = [param.path] }
		}`})})
	params := map[string]release.Param{}
	for _, p := range result.Release.Applications[0].Params {
		params[p.Name] = p
	}
	for _, test := range []struct{ name, value, expected string }{
		{"text", `a&b <c "d" ${HOME} #{x} 日`, ""}, {"text", "a&amp;b", "markup"}, {"text", "<b>x</b>", "markup"},
		{"text", "${path}", "reference"},
		{"text", "${user.name}", "reference"}, {"text", "a ", "white space"}, {"text", "", "required"},
		{"text", "\x01", "U+0001"},
		{"path", `/a"b`, "double quote"}, {"opt", "a;b", "without quoting"}, {"n", "10", ""}, {"n", "ten", "number"},
		{"n", "2", "2 is too few"},
		{"pin", "1234", ""}, {"pin", "98765", "not acceptable"},
	} {
		err := params[test.name].Check(test.value)
		if test.expected == "" && err != nil || test.expected != "" &&
			(err == nil || !strings.Contains(err.Error(), test.expected) || strings.Contains(err.Error(), "98765")) {
			t.Errorf("%s = %q gave %v, expected %q", test.name, test.value, err, test.expected)
		}
	}
}

// formatSubWorkflowChain returns a project in which each of depth workflows starts the previous one.
func formatSubWorkflowChain(depth int) string {
	source := "workflow \"w0\" {\nstep \"fs\" \"a\" {}\n}\n"
	for i := 1; i <= depth; i++ {
		source += fmt.Sprintf("workflow \"w%d\" {\nstep \"workflow\" \"a\" { use = workflow.w%d }\n}\n", i, i-1)
	}
	return source
}

func TestSubWorkflowsNestFiftyDeep(t *testing.T) {
	source := formatSubWorkflowChain(51)
	diagnostics := Compile(t.Context(), Input{Dir: writeTree(t, map[string]string{"main.hcl": source})}).Diagnostics
	if len(diagnostics) != 1 || diagnostics[0].Summary != "Sub-workflows too deep" ||
		diagnostics[0].Subject.Start.Line != 51*3+2 {
		t.Errorf("the diagnostics are %v", diagnostics)
	}
}

func TestProjectsOverLimitsAreRejected(t *testing.T) {
	doubling := `locals { l0 = ["x", "x"] }` + "\n"
	for i := range 60 {
		doubling += "locals { l" + strings.Repeat("0", i+2) + " = [local.l" + strings.Repeat("0",
			i+1) + ", local.l" + strings.Repeat("0", i+1) + "] }\n"
	}
	for name, files := range map[string]map[string]string{
		"doubling locals": {"main.hcl": doubling},
		"for_each":        {"main.hcl": `design "fs" "a" { for_each = concat(range(100000), [1]) }`},
		"dynamic": {"main.hcl": `design "fs" "a" {
			dynamic "mkdir" {
			  for_each = range(30000)
			  content { path = "/a" }
			}
		}`},
		"in every instance": {"main.hcl": `design "fs" "a" {
			for_each    = { for i in range(50000) : i => i }
			description = length(setproduct(range(9999), range(9999)))
		}`},
		"in all instances together": {"main.hcl": `design "fs" "a" {
			for_each    = { for i in range(1000) : i => i }
			description = length([for a in range(400) : [for b in range(400) : each.key]])
		}`},
		"templates": {"main.hcl": `locals { a = templatefile("t", {}) }`,
			"t": `${templatefile("t", {})}${templatefile("t", {})}`},
		"modules": {
			"main.hcl":   "module \"m\" {\nsource = \"./a\"\nfor_each = { for i in range(1000) : i => i }\n}",
			"a/main.hcl": "module \"m\" {\nsource = \"../b\"\nfor_each = { for i in range(1000) : i => i }\n}",
			"b/main.hcl": `design "fs" "a" {}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			diagnostics := Compile(t.Context(), Input{Dir: writeTree(t, files)}).Diagnostics
			if len(diagnostics) != 1 || diagnostics[0].Summary != "Limit exceeded" {
				t.Errorf("the diagnostics are %v", diagnostics)
			}
		})
	}
}
