package simulator_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/timetable"
)

// coordinatorTemplate takes the rest of the coordinator's body. Its workflow has the params v and pin.
const coordinatorTemplate = `
target "test" {
  root             = "hdfs://nn:8020/app"
  resource_manager = "rm:8032"
  user             = "etl"
}
design "fs" "receive" {
  param "v" { default = "default" }
  param "pin" {
    default   = ""
    sensitive = true
  }
  mkdir { path = "/ran" }
}
dataset "d" {
  for_each       = toset(["a", "b", "c"])
  uri            = "/${each.key}/${instance.year}${instance.month}${instance.day}"
  every          = "1d"
  first_instance = "1990-01-01"
}
dataset "table" {
  uri            = "hcat://meta:9083/shop/logs/day=${instance.year}${instance.month}${instance.day};region=eu"
  every          = "1d"
  first_instance = "2027-01-01"
}
coordinator "c" {
  workflow = design.receive
  every    = "1d"
  start    = "2027-01-01"
  catch_up = true
%s
`

var nominalTime = time.Date(2027, time.January, 10, 0, 0, 0, 0, time.UTC)

func compileCoordinator(t *testing.T, body, rest string) *compiler.Result {
	t.Helper()
	return compileSource(t, fmt.Sprintf(coordinatorTemplate, strings.ReplaceAll(body, "; ", "\n")+"\n}\n"+rest))
}

// describeRun returns the param v of the run at nominalTime, or else its missing inputs or its error. If files is nil,
// the run is a preview.
func describeRun(t *testing.T, result *compiler.Result, params, files map[string]string) string {
	t.Helper()
	var fileSystem *simulator.FileSystem
	if files != nil {
		var err error
		fileSystem, err = simulator.NewFileSystem(result.Target.NameNode, files)
		if err != nil {
			t.Fatal(err)
		}
	}
	cluster := simulator.NewCluster(result.Release, result.Target)
	run, err := cluster.Materialize(result.Release.Coordinators()[0], params, nominalTime, fileSystem)
	if err != nil {
		return "error: " + err.Error()
	}
	description := "waits for " + strings.Join(run.MissingInputs, "; ")
	if len(run.MissingInputs) == 0 {
		preview, err := cluster.Preview(run.Properties)
		if err != nil {
			t.Fatal(err)
		}
		description = simulator.FormatUnknown(preview.Properties["v"])
	}
	return strings.NewReplacer("hdfs://nn:8020", "", "202701", "").Replace(description)
}

// listDoneFlags returns the flags of instances such as "a/09", which are in January 2027.
func listDoneFlags(instances string) map[string]string {
	files := map[string]string{}
	for instance := range strings.FieldsSeq(instances) {
		files["/"+strings.Replace(instance, "/", "/202701", 1)+"/_SUCCESS"] = ""
	}
	return files
}

func formatInput(name, dataset, settings string) string {
	return fmt.Sprintf("input %q {; dataset = dataset.d[%q]; %s; }; ", name, dataset, settings)
}

func TestMaterializeSelectsInstances(t *testing.T) {
	t.Parallel()
	const threeDays = "from = coord::current(-2); to = coord::current(0)"
	const twoLatest = "from = coord::latest(-1); to = coord::latest(0)"
	ranges := formatInput("a", "a", threeDays) + formatInput("b", "b", threeDays)
	singles := formatInput("a", "a", "") + formatInput("b", "b", "")
	for _, test := range []struct {
		inputs string
		// expected has the result for each set of instances that exist.
		expected map[string]string
	}{
		{formatInput("x", "a", threeDays), map[string]string{"": "/a/10,/a/09,/a/08"}},
		{formatInput("x", "a", "at = coord::latest(-1)"), map[string]string{
			"a/02 a/05 a/08 a/11": "/a/05",
			"a/08":                `waits for input "x": coord::latest(-1) of /a/${YEAR}${MONTH}${DAY}/_SUCCESS`,
		}},
		{formatInput("x", "a", twoLatest), map[string]string{"a/02 a/05 a/10": "/a/10,/a/05"}},
		{formatInput("x", "a", "at = [coord::current(-1), coord::latest(0)]"), map[string]string{"a/03": "/a/03,/a/09"}},
		{formatInput("x", "a", "from = coord::future(0, 3); to = coord::future(1, 3)"), map[string]string{
			"a/09 a/11 a/13": "/a/11,/a/13",
			"a/11 a/14":      `waits for input "x": coord::futureRange(0, 1, 3) of /a/${YEAR}${MONTH}${DAY}/_SUCCESS`,
		}},
		{singles + `input "x" { any_of = [input.a, input.b] }`, map[string]string{
			"a/10 b/10": "/a/10", "b/10": "/b/10",
			"": `waits for input "a": /a/10/_SUCCESS; input "b": /b/10/_SUCCESS`,
		}},
		{singles + formatInput("plain", "c", "") + `input "x" { all_of = [input.a, input.b] }`, map[string]string{
			"a/10 b/10": "/b/10,/a/10", "a/10": `waits for input "b": /b/10/_SUCCESS`,
		}},
		{ranges + `input "x" {; combine = [input.a, input.b]; min = 2; wait = "1h"; }`, map[string]string{
			"a/10 b/10 b/09 a/08": "/a/10,/b/09,/a/08", "b/10 a/08": "/b/10,/a/08",
			"a/10 b/10": `waits for input "a": /a/09/_SUCCESS; input "b": /b/09/_SUCCESS; ` +
				`input "a": /a/08/_SUCCESS; input "b": /b/08/_SUCCESS`,
		}},
		{ranges + `input "x" {; any_of = [input.a, input.b]; min = 2; }`, map[string]string{
			"a/10 b/10 b/08": "/b/10,/b/08",
		}},
		{formatInput("a", "a", twoLatest) + formatInput("b", "b", "") + `input "x" { any_of = [input.a, input.b] }`,
			map[string]string{"a/01 a/04 b/10": "/a/04,/a/01", "a/04 b/10": "/b/10"}},
	} {
		result := compileCoordinator(t, test.inputs+"; params = { v = input.x }", "")
		for instances, expected := range test.expected {
			if actual := describeRun(t, result, nil, listDoneFlags(instances)); actual != expected {
				t.Errorf("%s with %q:\ngot      %s\nexpected %s", test.inputs, instances, actual, expected)
			}
		}
	}
}

func TestMaterializeSearchesEarlierYears(t *testing.T) {
	t.Parallel()
	result := compileCoordinator(t,
		formatInput("x", "a", "from = coord::latest(-1); to = coord::latest(0)")+"params = { v = input.x }", "")
	files := map[string]string{"/a/20191231/_SUCCESS": "", "/a/19900101/_SUCCESS": "", "/a/20200101/partial": ""}
	if actual := describeRun(t, result, nil, files); actual != "/a/20191231,/a/19900101" {
		t.Errorf("got %s", actual)
	}
}

func TestMaterializeEvaluatesParams(t *testing.T) {
	t.Parallel()
	const events = `input "range" {; dataset = dataset.table; from = coord::current(-1); to = coord::current(0); }
input "newest" {; dataset = dataset.table; at = coord::latest(0); }
output "out" { dataset = dataset.table }
param "p" { default = "own" }
param "secret" {; sensitive = true; default = ""; }
`
	files := map[string]string{"hcat://meta:9083/shop/logs/region=eu;hour=1;day=20270107": ""}
	const unknownSearch = "(unknown: coord::latest(0) of dataset table)"
	var values, expected, expectedPreview []string
	for _, test := range []struct{ value, expected, expectedPreview string }{
		{`param.p`, "own", ""},
		{`coord::user()`, "etl", ""},
		{`coord::formatTime(coord::actualTime(), "dd")`, "10", "(unknown: coord::actualTime())"},
		{`coord::actionId()`, "0000000-000000000000000-oozie-test-C@1", "(unknown: coord::actionId())"},
		{`coord::databaseIn(input.range)`, "shop", ""},
		{`coord::tableOut(output.out)`, "logs", ""},
		{`coord::dataInPartitionFilter(input.range, "pig")`, "(day=='10' AND region=='eu') OR (day=='09' AND region=='eu')", ""},
		{`coord::dataInPartitionMin(input.range, "day")`, "09", ""},
		{`coord::dataInPartitionMax(input.range, "day")`, "10", ""},
		{`coord::dataInPartitions(input.newest, "hive-export")`, "day='07',region='eu'", unknownSearch},
		{`coord::dataOutPartitions(output.out)`, "'day=10,region=eu'", ""},
		{`coord::dataOutPartitionValue(output.out, "region")`, "eu", ""},
	} {
		if test.expectedPreview == "" {
			test.expectedPreview = test.expected
		}
		values, expected = append(values, "${"+test.value+"}"), append(expected, test.expected)
		expectedPreview = append(expectedPreview, test.expectedPreview)
	}
	result := compileCoordinator(t, events+`params = { pin = param.secret, v = "`+strings.Join(values, "|")+`" }`, "")
	if actual := describeRun(t, result, nil, files); actual != strings.Join(expected, "|") {
		t.Errorf("got      %s\nexpected %s", actual, strings.Join(expected, "|"))
	}
	if actual := describeRun(t, result, nil, nil); actual != strings.Join(expectedPreview, "|") {
		t.Errorf("preview: got %s\nexpected     %s", actual, strings.Join(expectedPreview, "|"))
	}
}

func TestMaterializePropertyPrecedence(t *testing.T) {
	t.Parallel()
	const body = `param "p" { default = "" }; params = { v = param.p }`
	result := compileCoordinator(t, body, "")
	if actual := describeRun(t, result, nil, nil); actual != "default" {
		t.Errorf("an empty value gives %q, expected the workflow's default", actual)
	}
	result = compileCoordinator(t, body,
		"bundle \"b\" {\n member \"m\" {\n use = coordinator.c\n params = { p = \"member\" }\n }\n}\n")
	if actual := describeRun(t, result, nil, nil); actual != "member" {
		t.Errorf("got %q, expected the member's value", actual)
	}
	if actual := describeRun(t, result, map[string]string{"p": "provided", "v": "job"}, nil); actual != "provided" {
		t.Errorf("got %q, expected the provided param", actual)
	}
}

func TestMaterializeReadsIncludedDatasets(t *testing.T) {
	t.Parallel()
	result := compileCoordinator(t,
		`include = ["/shared/all.xml"]; input "x" { dataset = "logs" }; params = { v = input.x }`, "")
	const logs = `<datasets><dataset name="logs" frequency="${coord:days(1)}" initial-instance="2027-01-01T00:00Z"
timezone="UTC"><uri-template>/${coord:user()}/${DAY}</uri-template></dataset></datasets>`
	const include = `<datasets><include>/shared/logs.xml</include></datasets>`
	for _, test := range []struct {
		files    map[string]string
		expected string
	}{
		{map[string]string{"/shared/all.xml": include, "/shared/logs.xml": logs}, "/etl/10"},
		{nil, "(unknown: dataset logs of an included file)"},
		{map[string]string{}, "/shared/all.xml, which is neither in the project nor in files"},
		{map[string]string{"/shared/all.xml": "<datasets/>"}, `declares its dataset "logs"`},
		{map[string]string{"/shared/all.xml": include, "/shared/logs.xml": include}, "includes itself"},
	} {
		if actual := describeRun(t, result, nil, test.files); !strings.Contains(actual, test.expected) {
			t.Errorf("%v: got %s, expected %s", test.files, actual, test.expected)
		}
	}
}

func TestMaterializeRejectsBadInput(t *testing.T) {
	t.Parallel()
	result := compileCoordinator(t, `param "secret" { sensitive = true }; params = { pin = param.secret }`, "")
	cluster, instance := simulator.NewCluster(result.Release, result.Target), result.Release.Coordinators()[0]
	_, err := cluster.Materialize(instance, nil, nominalTime.Add(time.Hour), nil)
	timeErr, isTimeErr := errors.AsType[*simulator.NominalTimeError](err)
	if !isTimeErr || !timeErr.Previous.Equal(nominalTime) || !timeErr.Next.Equal(nominalTime.AddDate(0, 0, 1)) {
		t.Errorf("a time between two runs: got %v", err)
	}
	files, _ := simulator.NewFileSystem(result.Target.NameNode, nil)
	_, err = cluster.Materialize(instance, nil, nominalTime, files)
	if unset, isUnset := errors.AsType[*timetable.UnsetError](err); !isUnset || unset.Key != "secret" {
		t.Errorf("a missing sensitive param: got %v", err)
	}
}
