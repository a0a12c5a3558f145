package compiler

import (
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema/release"
)

const (
	defaultsTarget = `
target "t" {
  root             = "hdfs://nn/apps"
  resource_manager = "rm:8032"
}
`
	scheduleSettings = `
  every    = "1h"
  start    = "2027-01-01T00:00Z"
  app_path = "/external"
`
	includedDatasets = `<datasets><dataset name="d" frequency="60" initial-instance="2027-01-01T00:00Z" timezone="UTC">
<uri-template>hdfs://nn${dir}/${YEAR}</uri-template></dataset></datasets>`
)

func compileWithDatasets(t *testing.T, source string) *Result {
	t.Helper()
	return Compile(t.Context(), Input{User: "tester", Dir: writeTree(t, map[string]string{
		"main.hcl": defaultsTarget + source, "datasets.xml": includedDatasets,
		"site.xml": "<configuration><property><name>out</name><value>${dir}</value></property></configuration>",
	})})
}

func requireValid(t *testing.T, result *Result) map[string]string {
	t.Helper()
	if result.Diagnostics.HasErrors() {
		t.Fatal(result.Diagnostics.Errs())
	}
	return readDeployedFiles(t, result.Release)
}

func assertErrorContains(t *testing.T, result *Result, expected string) {
	t.Helper()
	if !result.Diagnostics.HasErrors() || !strings.Contains(result.Diagnostics.Errs()[0].Error(), expected) {
		t.Errorf("expected an error with %q, got %v", expected, result.Diagnostics)
	}
}

func TestRunTimeDefaultReachesIncludedDatasets(t *testing.T) {
	for expression, expected := range map[string]string{
		`"${param.base}/views"`:                   "/data/views",
		`"${param.nested}/views"`:                 "/data/eu/views",
		`"${param.base}${param.suffix}/views"`:    "/data/views",
		`param.base == "/data" ? "/prod" : "/qa"`: "/prod",
		`"/user/${coord::user()}"`:                "/user/${user.name}",
	} {
		for _, include := range []string{`ship("datasets.xml")`, `"/shared/datasets.xml"`} {
			result := compileWithDatasets(t, `coordinator "c" {
  param "dir" { default = `+expression+` }
  param "nested" { default = "${param.base}/eu" }
  param "base" { default = "/data" }
  param "suffix" { default = "" }
  oozie_properties = { label = "a$${suffix}-$${dir}" }
  include = `+include+scheduleSettings+"}")
			requireValid(t, result)
			properties := result.Release.Coordinators()[0].Properties
			if properties["dir"] != expected || properties["label"] != "a-"+expected {
				t.Errorf("default %s with include %s gives %v, expected dir = %s", expression, include, properties,
					expected)
			}
		}
	}
}

func TestRunTimeDefaultFollowsBundleMember(t *testing.T) {
	result := compileWithDatasets(t, `
coordinator "c" {
  param "base" { default = "/data" }
  param "dir" { default = "${param.base}/views" }
  include = ship("datasets.xml")`+scheduleSettings+`}
bundle "b" {
  param "region" { default = "eu" }
  param "zone" { default = "${param.region}-1" }
  member "m" {
    use    = coordinator.c
    params = { base = "/${param.region}" }
  }
}`)
	files := requireValid(t, result)
	if properties := result.Release.Coordinators()[0].Properties; properties["dir"] != "/eu/views" ||
		properties["zone"] != "eu-1" {
		t.Errorf("the member has the properties %v", properties)
	}
	assertContains(t, files, "coordinators/c/job.properties", "\nbase=/data\ndir=${base}/views\n")
	assertContains(t, files, "coordinators/c/coordinator.xml",
		"<app-path>${nameNode}/external</app-path><configuration><property><name>dir</name>")
}

func TestRunTimeDefaultReachesWorkflowReaders(t *testing.T) {
	const params = `
  param "base" { default = "/data" }
  param "dir" { default = "${param.base}/views" }
`
	const javaStep = "step \"java\" \"s\" {\nmain_class = \"a.B\"\n"
	asProperty, expanded := formatProperty("dir",
		"${base}/views"), "${empty wf:conf('dir') ? (concat(base, '/views')) : dir}"
	for body, expected := range map[string]string{
		javaStep + `job_xml = ["site.xml"]`:                                     asProperty,
		javaStep + `job_xml = ["/shared/site.xml"]`:                             asProperty,
		javaStep + `args = [unchecked("$${dir}")]`:                              asProperty,
		"oozie_properties = { out = \"$${dir}/out\" }\n" + javaStep:             asProperty,
		javaStep + `args = ["x${el("dir")}"]`:                                   expanded,
		javaStep + `args = ["x${wf::conf("dir")}"]`:                             expanded,
		javaStep + `args = [param.dir]`:                                         "<name>dir</name><value/>",
		"step \"workflow\" \"s\" {\napp_path = \"/external\"\npropagate = true": formatProperty("dir", expanded),
	} {
		files := requireValid(t, compileWithDatasets(t, `workflow "w" {`+params+body+"\n}\n}"))
		assertContains(t, files, "workflows/w/workflow.xml", expected)
	}
}

func TestDefaultThatNoPropertyCanCarryIsRejected(t *testing.T) {
	assertErrorContains(t, compileWithDatasets(t, `coordinator "c" {
  param "dir" { default = "/data/${coord::nominalTime()}" }
  include = ship("datasets.xml")`+scheduleSettings+"}"), "param.dir is read as a job property by datasets.xml")
	assertErrorContains(t, compileWithDatasets(t, `design "java" "d" {
  param "dir" { default = "/tmp/${wf::id()}" }
  main_class = "a.B"
  job_xml    = ["site.xml"]
}`), "param.dir is read as a job property by site.xml")
}

// A coordinator has no function with which to format a double.
func TestCoordinatorPrintsOnlyIntegerArithmetic(t *testing.T) {
	compile := func(value, expression string) *Result {
		return compileWithDatasets(t, "coordinator \"c\" {\nparam \"n\" {\ntype = number\ndefault = "+value+"\n}\n"+
			"params = { x = "+expression+" }"+scheduleSettings+"}")
	}
	assertContains(t, requireValid(t, compile("20000000", "param.n * 2 + 1")), "coordinators/c/coordinator.xml",
		formatProperty("x", "${n * 2 + 1}"))
	assertContains(t, requireValid(t, compile("1.5", "param.n / 2 > 1 ? 0.0001 : param.n")),
		"coordinators/c/coordinator.xml",
		"? '0.0001' :")
	assertErrorContains(t, compile("4", "param.n / 2"), "has no function to format it")
	assertErrorContains(t, compile("4", "param.n * 1.5"), "has no function to format it")
	assertErrorContains(t, compile("1.5", "param.n * 2"), "must be an integer")
}

// Oozie drops an empty job property, and fails on a variable that has none.
func TestVariableReadsEmptyDefaultThroughConf(t *testing.T) {
	files := requireValid(t, compileWithDatasets(t, `
design "shell" "d" {
  param "v" { default = "" }
  command = "echo"
  args    = ["is-${el("empty v")}"]
}
coordinator "c" {
  param "v" { default = "" }
  params = { p = "is-${el("empty v")}" }`+scheduleSettings+`}`))
	assertContains(t, files, "workflows/d/workflow.xml", "is-${empty wf:conf('v')}")
	assertContains(t, files, "coordinators/c/coordinator.xml", "is-${empty coord:conf('v')}")
}

func TestIncludedFileChangesTheRevision(t *testing.T) {
	for _, layout := range []string{"pinned", "classic"} {
		revisions := map[release.Digest]bool{}
		for _, datasets := range []string{includedDatasets, includedDatasets + "<!-- edited -->"} {
			result := Compile(t.Context(), Input{User: "tester", Dir: writeTree(t, map[string]string{
				"datasets.xml": datasets, "main.hcl": defaultsTarget + `project "p" { lib_layout = "` + layout + `" }
coordinator "c" {
  param "dir" { default = "/data" }
  include = ship("datasets.xml")` + scheduleSettings + "}",
			})})
			requireValid(t, result)
			revisions[result.Release.Coordinators()[0].Revision] = true
		}
		if len(revisions) != 2 {
			t.Errorf("in the %s layout, an edit of the included file keeps the revision", layout)
		}
	}
}
