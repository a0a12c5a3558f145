package simulator_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// launcherSettingsSource has the settings of every action that runs in a launcher.
const launcherSettingsSource = `
queue = "etl"; sharelib = ["one", "two"]; properties = { "my.key" = "a <b> & c" }
credential_provider = "jceks://hdfs/keys.jceks"; name_node = "hdfs://other:8020"; resource_manager = "other:8032"
prepare {; delete = ["hdfs://nn:8020/data/old/x"]; mkdir = ["hdfs://nn:8020/data/new"]; }
launcher {
  queue = "launchers"; memory_mb = 2048; vcores = 2; java_opts = ["-Xss2m", "-Da=b"]; env = { A = "1", B = "2" }
  view_acl = "ann"; modify_acl = "bob"
}
`

const fileSettingsSource = launcherSettingsSource + `
files = ["hdfs://nn:8020/share/a.txt#b.txt"]; archives = ["hdfs://nn:8020/share/a.zip#lib"]
libs = ["hdfs://nn:8020/share/a.jar", "hdfs://nn:8020/share/jars"]; job_xml = ["hdfs://nn:8020/share/site.xml"]
`

// settingsSources has bodies of a design, by its type. A semicolon stands for a line break.
var settingsSources = map[string][]string{
	"mapreduce": {
		fileSettingsSource + `mapper = "a.M"; reducer = "a.R"; combiner = "a.C"; input_format = "a.I"; api = "new"
			output_format = "a.O"; output_key_class = "a.K"; output_value_class = "a.V"; config_class = "a.F"
			input_dir = ["hdfs://nn:8020/in/{a,b}", "hdfs://nn:8020/in/c"]; output_dir = "hdfs://nn:8020/out"`,
		`mapper = "a.M"; reducer = "a.R"; api = "old"`,
		`pipes {; map = "a.M"; reduce = "a.R"; input_format = "a.I"; partitioner = "a.P"; writer = "a.W"; }`,
	},
	"streaming": {fileSettingsSource + `mapper = "grep -c 'a+b%'"; reducer = "cat"; env = { A = "x=y" }
		input_dir = ["hdfs://nn:8020/in"]; output_dir = "hdfs://nn:8020/out"; record_reader = "a.R"
		record_reader_mappings = { begin = "<a>" }`},
	"java": {
		fileSettingsSource + `main_class = "a.Main"; args = ["a b", "<&>"]; capture_output = true`,
		`main_class = "a.Main"; java_opts = ["-Xmx1g", "-Da=b"]`,
	},
	"pig": {fileSettingsSource + `script = "hdfs://nn:8020/a.pig"; args = ["-v"]
		script_params = { plain = "word", spaced = "two words", quoted = "say \"x\"" }`},
	"hive": {
		fileSettingsSource + `query = "select 1\nfrom t"; args = ["-v"]; script_params = { day = "a=b" }`,
		`script = "hdfs://nn:8020/a.hql"`,
	},
	"hive2": {fileSettingsSource + `jdbc_url = "jdbc:hive2://h:10000/d"; password = "x"; query = "select 1"; args = ["-v"]`},
	"sqoop": {fileSettingsSource + `command = "import --where 'a = 1'"`, `args = ["import", "--table", "a b"]`},
	"shell": {
		fileSettingsSource + `script = "hdfs://nn:8020/a.sh"; args = ["a b"]; env = { A = "x=y" }; capture_output = true`,
		`command = "/usr/bin/id"; args = ["-u"]`, `command = "env"; args = ["PATH=/bin", "id"]`,
	},
	"ssh": {
		`user = "ann"; host = "edge"; command = "echo"; args = ["plain", "a b", "é$'\\x41"]; capture_output = true`,
		`host = "edge"; command = "ls"; split_args = ["-l /tmp"]`,
	},
	"distcp": {
		launcherSettingsSource + `args = ["/a", "/b"]; libs = ["hdfs://nn:8020/jars"]`,
		`args = ["/a", "/b"]; java_opts = ["-Xmx1g", "-Da=b"]`,
	},
	"fs": {`properties = { a = "b" }; job_xml = ["hdfs://nn:8020/site.xml"]
		mkdir { path = "hdfs://nn:8020/data/a/b" }; mkdir { path = "hdfs://nn:8020/data/a/c" }
		touch { path = "hdfs://nn:8020/data/a/f" }
		move {; source = "hdfs://nn:8020/data/a/b"; destination = "hdfs://nn:8020/data/a/d"; }
		chmod {; path = "hdfs://nn:8020/data/a/d"; permissions = "750"; recursive = true; dir_files = true; }
		chgrp {; path = "hdfs://nn:8020/data/a/d"; group = "etl"; recursive = false; dir_files = false; }
		delete {; path = "hdfs://nn:8020/data/a/c"; skip_trash = false; }`},
	"email": {`to = ["a@example.org", "b@example.org"]; cc = ["c@example.org"]; bcc = ["d@example.org"]; subject = "a, b"
		body = "one\ntwo"; content_type = "text/html"; attachments = ["hdfs://nn:8020/a", "hdfs://nn:8020/b"]`},
	"spark": {fileSettingsSource + `jar = "hdfs://nn:8020/app.jar"; main_class = "a.Main"; master = "yarn"; mode = "cluster"
		app_name = "name"; args = ["a b"]; spark_opts = ["--num-executors", "2", "--verbose", "--jars=a.jar"]
		conf = { "spark.a" = "1", "spark.driver.extraJavaOptions" = "-Da=b -Dc=d", "spark.a_b" = "x y" }`},
	"custom": {`xml = "<ping xmlns=\"uri:example:ping:0.1\">a</ping>"`},
	"git": {launcherSettingsSource + `uri = "https://example.org/a.git"; branch = "main"; key_path = "hdfs://nn:8020/key"
		destination = "hdfs://nn:8020/data/clones/a"`},
}

// oozie5SettingsSources has what Oozie 4.3 does not support.
var oozie5SettingsSources = map[string][]string{
	"java": {`main_class = "a.Main"; args = ["", "x"]; java_opts = ["-Xmx1g"]`, `main_class = "a.Main"; args = [""]`},
	"fs":   {`setrep {; path = "hdfs://nn:8020/data/a"; factor = 2; }`},
}

func TestSettingsRoundTrip(t *testing.T) {
	t.Parallel()
	for _, action := range schema.Actions {
		if settingsSources[action.Name] == nil {
			t.Errorf("no source has the type %s", action.Name)
		}
	}
	for _, test := range []struct {
		targetSettings, layout string
		excludedTypes          []string
	}{
		{`oozie_version = "5.2"`, "pinned", nil},
		{`oozie_version = "4.3"`, "classic", []string{"git"}},
		{`platform = "cloudera-7.3"`, "pinned", []string{"hive", "pig"}},
	} {
		source := fmt.Sprintf(`project "p" { lib_layout = %q }
			target "t" {; root = "hdfs://nn:8020/app"; resource_manager = "rm:8032"; %s; }`, test.layout, test.targetSettings)
		bodies := map[string]string{}
		for actionType, sources := range settingsSources {
			if !strings.Contains(test.targetSettings, "4.3") {
				sources = slices.Concat(sources, oozie5SettingsSources[actionType])
			}
			for i, body := range sources {
				if label := fmt.Sprint(actionType, "_", i); !slices.Contains(test.excludedTypes, actionType) {
					bodies[label], source = body, fmt.Sprintf("%s; design %q %q {; %s; }", source, actionType, label, body)
				}
			}
		}
		result := compileSource(t, string(splitLines(source)))
		for _, application := range result.Release.Applications {
			label := application.Address.Label()
			t.Run(test.targetSettings+"/"+label, func(t *testing.T) {
				job, err := simulator.NewCluster(result.Release, result.Target).
					Run(simulator.Scenario{Properties: application.Properties})
				if err != nil || job.Status != simulator.Succeeded {
					t.Fatalf("got %+v, %v", job, err)
				}
				settings, err := simulator.ReadSettings("", job.FindNode(label).Body)
				if err != nil || !settings.Type().Equals(simulator.SettingsType(application.Type)) {
					t.Fatalf("got %#v, %v", settings, err)
				}
				file, _ := hclsyntax.ParseConfig(splitLines(bodies[label]), label, hcl.InitialPos)
				assertSettings(t, file.Body.(*hclsyntax.Body), settings)
			})
		}
	}
}

func splitLines(source string) []byte { return []byte(strings.ReplaceAll(source, ";", "\n")) }

// assertSettings checks that settings has each attribute and block of body, and no other collection with elements.
func assertSettings(t *testing.T, body *hclsyntax.Body, settings cty.Value) {
	t.Helper()
	remaining := settings.AsValueMap()
	for name, attribute := range body.Attributes {
		written, _ := attribute.Expr.Value(nil)
		expected, err := convert.Convert(written, remaining[name].Type())
		if err != nil || !expected.RawEquals(remaining[name]) {
			t.Errorf("%s = %#v, expected %#v", name, remaining[name], written)
		}
		delete(remaining, name)
	}
	counts := map[string]int{}
	for _, block := range body.Blocks {
		nested := settings.GetAttr(block.Type)
		if nested.Type().IsListType() {
			nested = nested.AsValueSlice()[counts[block.Type]]
		}
		counts[block.Type]++
		assertSettings(t, block.Body, nested)
		delete(remaining, block.Type)
	}
	if body.Attributes["command"] != nil {
		delete(remaining, "args") // Sqoop's command is its arguments too.
	}
	for _, name := range slices.Sorted(maps.Keys(remaining)) {
		if remaining[name].Type().IsCollectionType() && remaining[name].LengthInt() > 0 {
			t.Errorf("%s = %#v, which the source does not set", name, remaining[name])
		}
	}
}

func TestSettingsOfImportedAction(t *testing.T) {
	t.Parallel()
	unknown := simulator.MarkUnknown(`fs::exists("a, b")`)
	body, err := xmltree.Parse([]byte(`<sqoop xmlns="uri:oozie:sqoop-action:0.2"><job-tracker>rm:8032</job-tracker>
		<launcher><memory.mb>512</memory.mb><vcores>` + unknown + `</vcores></launcher>
		<configuration><property><name>mapred.job.queue.name</name><value>etl</value></property></configuration>
		<command>import  --table ` + unknown + `</command></sqoop>`))
	if err != nil {
		t.Fatal(err)
	}
	settings, err := simulator.ReadSettings("sqoop", body)
	if err != nil {
		t.Fatal(err)
	}
	expected, _ := hclsyntax.ParseConfig(splitLines(strings.ReplaceAll(`resource_manager = "rm:8032"; queue = "etl"
		args = ["import", "--table", "?"]; launcher { memory_mb = 512 }
		properties = { "mapred.job.queue.name" = "etl", "oozie.launcher.vcores" = "?" }`, "?", unknown)), "", hcl.InitialPos)
	assertSettings(t, expected.Body.(*hclsyntax.Body), settings)
}
