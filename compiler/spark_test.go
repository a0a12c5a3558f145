package compiler

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema/xmltree"
)

func compileSparkDesign(t *testing.T, platform, settings string) map[string]string {
	t.Helper()
	source := fmt.Sprintf(`target "a" {
  root     = "hdfs://nn/apps"
  platform = %q
  server { file_systems = ["*"] }
}
design "spark" "a" {
  param "p" {}
  %s
}`, platform, strings.ReplaceAll(settings, "; ", "\n"))
	return compileFiles(t, Input{Dir: writeTree(t, map[string]string{"main.hcl": source, "app.jar": "jar"})})
}

func TestSparkElements(t *testing.T) {
	for _, test := range []struct {
		platform, settings string
		expected           []string
	}{
		{"apache", `jar = "app.jar"`,
			[]string{`<spark xmlns="uri:oozie:spark-action:1.0"><master>yarn</master><mode>client</mode>`}},
		{"emr-7", `jar = "app.jar"; master = "yarn-cluster"`, []string{"<master>yarn</master><mode>cluster</mode>"}},
		{"apache", `jar = "app.jar"; conf = { "spark.submit.deployMode" = "cluster" }`,
			[]string{"<mode>cluster</mode>"}},
		{"apache", `jar = "app.jar"; master = param.p`,
			[]string{"<mode>${wf:conf('p') eq 'yarn-cluster' ? 'cluster' : 'client'}</mode>"}},
		{"cloudera-7.1", `jar = "app.jar"; sharelib = "site"`, []string{
			`<spark3 xmlns="uri:oozie:spark3-action:1.0"><resource-manager>${resourceManager}</resource-manager>`,
			formatProperty("oozie.action.sharelib.for.spark3", "site"), "<master>yarn</master><mode>client</mode>"}},
		{"cloudera-7.3", `jar = "app.jar"; resource_manager = "rm:8032"`,
			[]string{`1.0"><resource-manager>rm:8032</resource-manager><master>`}},
		{"apache", `jar = "/jars/x.jar"`, []string{"<jar>x.jar</jar><file>${nameNode}/jars/x.jar</file>"}},
		{"apache", `jar = "hdfs://other/x.py#main.py"`,
			[]string{"<jar>main.py</jar><file>hdfs://other/x.py#main.py</file>"}},
		{"apache", `jar = "${param.p}/x.jar"`, []string{"<jar>x.jar</jar><file>${p}/x.jar</file>"}},
		{"apache", `jar = "/jars/${param.p}"`,
			[]string{"replaceAll(concat('/jars/', wf:conf('p')), '.*/', '')", "<file>${nameNode}/jars/${p}</file>"}},
		{"apache", `jar = param.p`, []string{"<jar>${p}</jar>", "!<file>"}},
		{"apache", `jar = "local:/opt/x.jar"`, []string{"<jar>local:/opt/x.jar</jar>", "!<file>"}},
	} {
		t.Run(test.settings, func(t *testing.T) {
			assertContains(t, compileSparkDesign(t, test.platform, test.settings), "workflows/a/workflow.xml",
				test.expected...)
		})
	}
}

func TestSparkOptionsSelectTheDefaultMode(t *testing.T) {
	for options, expected := range map[string]string{
		`"--deploy-mode cluster"`:                                       "cluster",
		`"--deploy-mode=cluster"`:                                       "cluster",
		`["--deploy-mode", param.p]`:                                    "${p}",
		`"--deploy-mode=${param.p}"`:                                    "${p}",
		`"--conf spark.submit.deployMode=cluster"`:                      "cluster",
		`["--conf=spark.submit.deployMode=cluster"]`:                    "cluster",
		`"--deploy-mode client --conf spark.submit.deployMode=cluster"`: "client",
		`"--conf spark.submit.deployMode=client"; conf = { "spark.submit.deployMode" = "cluster" }`: "client",
		`"--conf spark.other=cluster"`: "client",
	} {
		t.Run(options, func(t *testing.T) {
			assertContains(t, compileSparkDesign(t, "apache", `jar = "app.jar"; spark_opts = `+options),
				"workflows/a/workflow.xml", "<mode>"+expected+"</mode>")
		})
	}
}

func TestSparkDefaultsDoNotOverrideConfAndOptions(t *testing.T) {
	const defaults = `queue = "shared"; master = "yarn"; mode = "client"`
	for _, test := range []struct {
		platform, defaults, settings string
		expected                     []string
	}{
		{"apache", "", `conf = { "spark.master" = "local[2]", "spark.app.name" = "nightly" }`,
			[]string{"<master>local[2]</master><mode>client</mode><name>nightly</name>"}},
		{"apache", "", `spark_opts = "--master yarn-cluster"`, []string{"<master>yarn</master><mode>cluster</mode>"}},
		{"apache", "", `spark_opts = ["--deploy-mode cluster --verbose"]`, []string{"<mode>cluster</mode>"}},
		{"apache", "", `spark_opts = ["--master \"${param.p}\""]`, []string{"<master>${p}</master>"}},
		{"apache", "", `mode = param.p; spark_opts = "--deploy-mode=${param.p}"`, []string{"<mode>${p}</mode>"}},
		{"apache", "", `spark_opts = "--conf=spark.a='b c' --conf=spark.d=e"`,
			[]string{`--conf=spark.a="b c" --conf=spark.d=e`}},
		{"apache", defaults, `conf = { "spark.submit.deployMode" = "cluster" }`, []string{"<mode>cluster</mode>"}},
		{"apache", defaults, `conf = { "spark.yarn.queue" = "own" }`,
			[]string{"<spark-opts>--conf spark.yarn.queue=own<", formatProperty("mapreduce.job.queuename", "${queueName}")}},
		{"apache", "", `queue = "launchers"; spark_opts = "--conf spark.yarn.queue=own"`, []string{"!--queue"}},
		{"apache", `conf = { "spark.yarn.queue" = "shared", "spark.submit.deployMode" = "cluster" }`,
			`queue = "own"; mode = "client"`, []string{"--queue ${queueName}", "<mode>client</mode>"}},
		{"cloudera-7.3", `sharelib = ["spark", "hcatalog"]`, "",
			[]string{formatProperty("oozie.action.sharelib.for.spark3", "spark3,hcatalog")}},
	} {
		t.Run(test.settings, func(t *testing.T) {
			settings := fmt.Sprintf(`jar = "app.jar"; %s; }; defaults "spark" {; %s`, test.settings, test.defaults)
			assertContains(t, compileSparkDesign(t, test.platform, settings), "workflows/a/workflow.xml",
				test.expected...)
		})
	}
}

func TestInlinedSparkDesignTakesPrecedenceOverDefaults(t *testing.T) {
	files := compileSparkDesign(t, "apache", `jar = "app.jar"; mode = "client"; queue = "own"
}
defaults "spark" {
  conf       = { "spark.submit.deployMode" = "cluster", "spark.yarn.queue" = "shared" }
  properties = { "mapreduce.job.queuename" = "shared" }
}
workflow "w" {
  step "design" "a" {
    use        = design.a
    params     = { p = "x" }
    properties = { unrelated = "1" }
  }`)
	assertContains(t, files, "workflows/w/workflow.xml", "<mode>client</mode>", "--queue own",
		formatProperty("mapreduce.job.queuename", "own"))
}

var sparkOptionPattern = regexp.MustCompile(`\s*--[a-zA-Z0-9.]+[-a-zA-Z0-9.]*=?`)

// splitSparkValues returns the options' values as Oozie reads them. It unquotes those that match quotedPattern.
func splitSparkValues(options string, quotedPattern *regexp.Regexp) []string {
	values := sparkOptionPattern.Split(options, -1)[1:]
	for i, value := range values {
		values[i] = strings.TrimSpace(value)
		if quotedPattern.MatchString(values[i]) {
			values[i] = strings.ReplaceAll(values[i], `"`, "")
		}
	}
	return values
}

func TestSparkOptionsSurviveEverySplitter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var entries, words, expected, expectedWords []string
	for i := range 60 {
		key := fmt.Sprintf("spark.k%02d%s", i, pick("", ".a", "_b", "-c"))
		value := pick("a", "-Da=1", "a=b", "'a'") + pick("", " b", "  -Db=2 c")
		entry := pick("", value, " "+value)
		entries, expected = append(entries, fmt.Sprintf("%q = %q", key, entry)), append(expected, key+"="+entry)
		words, expectedWords = append(words, fmt.Sprintf(`"--option", %q`, value)), append(expectedWords, value)
	}
	files := compileSparkDesign(t, "apache", fmt.Sprintf(`jar = "app.jar"; conf = { %s }; spark_opts = [%s]`,
		strings.Join(entries, ", "), strings.Join(words, ", ")))
	root, err := xmltree.Parse([]byte(files["workflows/a/workflow.xml"]))
	if err != nil {
		t.Fatal(err)
	}
	options := root.Child("action").Child("spark").Child("spark-opts").Text
	for version, quoted := range map[string]string{
		"4.3.1": `^[a-zA-Z0-9.]+="[^"]+"$`, "5.2.1": `^([a-zA-Z0-9.]+=)?"[^"]+"$`,
	} {
		actual := splitSparkValues(options, regexp.MustCompile(quoted))
		if !slices.Equal(actual, slices.Concat(expected, expectedWords)) {
			t.Errorf("Oozie %s reads %q from %s", version, actual, options)
		}
	}
}
