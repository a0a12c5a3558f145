package schedule

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

func compileForAdoption(t *testing.T, root, source string) *compiler.Result {
	t.Helper()
	result := compiler.Compile(t.Context(), compiler.Input{Dir: t.TempDir(), User: "etl", Sources: map[string][]byte{
		"main.hcl":   []byte(source),
		"target.hcl": []byte("target \"t\" {\nroot = \"" + root + "\"\nresource_manager = \"rm:8032\"\n}\n"),
	}})
	if err := errors.Join(result.Diagnostics.Errs()...); err != nil {
		t.Fatalf("%v\n%s", result.Diagnostics.Errs(), source)
	}
	return result
}

func compareWithSource(t *testing.T, source string, job *adoptionCandidate) *adoptionComparison {
	t.Helper()
	result := compileForAdoption(t, "hdfs://nn/app", source)
	secrets := func(name string) (string, bool) { return "Zq7inline", name == "db_password" }
	c, err := compareAdoption(result.Target, result.Release, result.Release.Coordinators()[0], job, secrets)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func newAdoptionCandidate(t *testing.T, document string, conf map[string]string) *adoptionCandidate {
	t.Helper()
	parsed, err := definition.ParseAs[*definition.Coordinator]([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	job := &oozie.Coordinator{ID: "1-C", Name: "c", Path: "hdfs://nn/legacy", Concurrency: 1, Conf: oozie.Conf{
		jobconf.UserProperty: "etl", "mapreduce.job.user.name": "etl", coordinatorPathProperty: "hdfs://nn/legacy",
	}}
	job.End.Time = calendar.DefaultEndTime
	maps.Copy(job.Conf, conf)
	return &adoptionCandidate{&liveJob{Coordinator: job}, parsed}
}

var removalPattern = regexp.MustCompile(`Remove the (?:block (\w+) "(\w+)"|existing (sla))`)

// mergeBody merges patch into body as the rejection tells a user to.
func mergeBody(body, patch *hclwrite.Body) {
	for _, match := range removalPattern.FindAllStringSubmatch(string(patch.BuildTokens(nil).Bytes()), -1) {
		if block := body.FirstMatchingBlock(match[1]+match[3], strings.Fields(match[2])); block != nil {
			body.RemoveBlock(block)
		}
	}
	for name, attribute := range patch.Attributes() {
		tokens := attribute.Expr().BuildTokens(nil)
		if existing := body.GetAttribute(name); existing != nil && (name == "params" || name == "oozie_properties") {
			tokens = hclwrite.TokensForFunctionCall("merge", existing.Expr().BuildTokens(nil), tokens)
		}
		body.SetAttributeRaw(name, tokens)
	}
	for _, block := range patch.Blocks() {
		existing := body.FirstMatchingBlock(block.Type(), block.Labels())
		if existing == nil {
			existing = body.AppendNewBlock(block.Type(), block.Labels())
		}
		mergeBody(existing.Body(), block.Body())
	}
}

func mergePatch(t *testing.T, source, patch string) string {
	t.Helper()
	sourceFile, sourceDiagnostics := hclwrite.ParseConfig([]byte(source), "main.hcl", hcl.InitialPos)
	patchFile, diagnostics := hclwrite.ParseConfig([]byte(patch+"\n"), "patch.hcl", hcl.InitialPos)
	if diagnostics = append(diagnostics, sourceDiagnostics...); diagnostics.HasErrors() {
		t.Fatalf("%v\n%s", diagnostics, patch)
	}
	mergeBody(sourceFile.Body(), patchFile.Body())
	return string(sourceFile.Bytes())
}

const (
	adoptedWorkflow = `workflow "w" {
  param "table" {
    default = "orders"
  }
  param "day" {
    key     = "run.day"
    default = "none"
  }
  step "fs" "write" {
    touch { path = "/out/${param.table}" }
  }
}
`
	adoptedTiming = `
  every     = "1d"
  start     = "2030-01-01T00:00Z"
  autostart = false
`
	// legacyDocument has a value other than the default in each part of a definition.
	legacyDocument = `<coordinator-app xmlns="uri:oozie:coordinator:0.5" xmlns:sla="uri:oozie:sla:0.2" name="legacy"
    frequency="@FREQUENCY@" start="${start}" end="2040-01-01T00:00Z" timezone="Europe/Berlin">
  <controls><timeout>-1</timeout><execution>LIFO</execution><throttle>3</throttle></controls>
  <datasets>
    <include>${nameNode}/shared/datasets.xml</include>
    <dataset name="logs" frequency="${coord:hours(1)}" initial-instance="2020-01-01T00:00Z" timezone="UTC">
      <uri-template>${nameNode}/logs/${table}/${YEAR}${MONTH}${DAY}/${HOUR}</uri-template><done-flag/>
    </dataset>
  </datasets>
  <input-events>
    <data-in name="logs" dataset="logs">
      <start-instance>${coord:current(-23)}</start-instance><end-instance>${coord:current(0)}</end-instance>
    </data-in>
    <data-in name="shared" dataset="included"><instance>${coord:latest(0)}</instance></data-in>
  </input-events>
  <input-logic><or name="any"><data-in dataset="logs"/><data-in dataset="shared"/></or></input-logic>
  <output-events><data-out name="out" dataset="logs"><instance>${coord:current(1)}</instance></data-out></output-events>
  <action>
    <workflow><app-path>@WORKFLOW@</app-path><configuration>
      <property><name>run.day</name><value>d$ "${coord:formatTime(coord:nominalTime(), 'yyyy')}"</value></property>
      <property><name>target</name><value>${coord:dataOut('out')}</value></property>
      <property><name>constant</name><value>%{x} \n</value></property>
      <property><name>db.password</name><value>Zq7inline</value></property>
      <property><name>url</name><value>jdbc:x://db?p=${password}</value></property>
    </configuration></workflow>
    <sla:info>
      <sla:nominal-time>${coord:nominalTime()}</sla:nominal-time><sla:should-end>${2 * HOURS}</sla:should-end>
    </sla:info>
  </action>
</coordinator-app>`
)

func TestPrintedHCLMakesTheAdoptionPass(t *testing.T) {
	reference := "  workflow = workflow.w\n  params = { day = \"x\" }\n"
	standalone := "coordinator \"c\" {\n" + reference + adoptedTiming + `  oozie_properties = { obsolete = "1" }
  dataset "d" {
    uri            = "/d/${instance.year}"
    every          = "1y"
    first_instance = "2020-01-01"
  }
  input "logs" {
    dataset = dataset.d
  }
  input "extra" {
    dataset = dataset.d
  }
  sla {
    should_end = "1h"
  }
}
`
	withParam := "coordinator \"c\" {\nparam \"table\" {\ndefault = \"orders\"\n}\n" + reference + adoptedTiming + "}\n"
	verbatim := "coordinator \"c\" {\nverbatim = true\nparam \"table\" {\nvalue = \"orders\"\n}\nworkflow = workflow.w" +
		adoptedTiming + "}\n"
	member := "member \"c\" {\nuse = coordinator.c\nparams = { table = \"eu\" }\n}\n}\n"
	for name, source := range map[string]string{
		"ordinary": standalone, "param": withParam, "verbatim": verbatim,
		"listed member":   withParam + "bundle \"b\" {\ncoordinators = [coordinator.c]\n}\n",
		"member block":    withParam + "bundle \"b\" {\n" + member,
		"verbatim bundle": verbatim + "bundle \"b\" {\nverbatim = true\n" + member,
	} {
		for workflowPath, frequency := range map[string]string{
			"${nameNode}/legacy/wf": "0 2 * * 2", "hdfs://nn/app/workflows/w": "${coord:endOfMonths(1)}",
		} {
			t.Run(name+" "+workflowPath, func(t *testing.T) {
				document := strings.NewReplacer("@WORKFLOW@", workflowPath, "@FREQUENCY@", frequency).
					Replace(legacyDocument)
				job := newAdoptionCandidate(t, document, map[string]string{
					"nameNode": "hdfs://nn", "jobTracker": "rm:8032", "start": "2029-06-01T00:00Z", "table": "orders_v2",
					"password": "Zq7property", "template": `a "${YEAR}" %{b}`,
				})
				job.Concurrency = 4
				source := adoptedWorkflow + source
				c := compareWithSource(t, source, job)
				patch := c.patch.format()
				output := strings.Join(c.differences, "\n") + patch
				if !strings.Contains(output, "orders_v2") || strings.Contains(output, "Zq7") {
					t.Errorf("expected orders_v2 and no secret in:\n%s", output)
				}
				source = mergePatch(t, source, patch)
				if c := compareWithSource(t, source, job); len(c.differences) > 0 {
					t.Errorf("differences remain:\n%s\n%s", strings.Join(c.differences, "\n"), source)
				}
			})
		}
	}
}

func TestAdoptionIgnoresSpellingAndDefaults(t *testing.T) {
	job := newAdoptionCandidate(t, `<coordinator-app xmlns="uri:oozie:coordinator:0.2" name="other" frequency="${every}"
    start="2030-01-01T00:00Z" end="2100-01-01T00:00Z" timezone="UTC">
  <controls><timeout>${coord:hours(2)}</timeout><execution>FIFO</execution></controls>
  <action><workflow><app-path>/app/workflows/w/workflow.xml</app-path><configuration>
    <property><name>table</name><value>orders</value></property>
    <property><name>run.day</name><value> ${ coord:nominalTime( ) } </value></property>
  </configuration></workflow></action>
</coordinator-app>`, map[string]string{"every": "60"})
	c := compareWithSource(t, adoptedWorkflow+`coordinator "c" {
  workflow         = workflow.w
  every            = "1h"
  start            = "2030-01-01"
  params           = { day = nominal_time() }
  oozie_properties = { every = "60" }
}`, job)
	if len(c.differences) > 0 {
		t.Errorf("unexpected differences: %q", c.differences)
	}
}

func TestAdoptionAfterAMoveOfTheRoot(t *testing.T) {
	source := adoptedWorkflow + `coordinator "c" {
  param "token" { sensitive = true }
  workflow = workflow.w
  params   = { table = "${target.root}/data", day = nominal_time("dd") }` + adoptedTiming + "}\n"
	previous := compileForAdoption(t, "hdfs://nn/previous", source).Release
	document, err := readSourceDefinition(previous.Application("coordinator.c"))
	if err != nil {
		t.Fatal(err)
	}
	document.(*definition.Coordinator).Start = "2030-02-01T00:00Z"
	job := newAdoptionCandidate(t, string(definition.EncodeXML(document)), previous.Coordinators()[0].Properties)
	job.Path = "hdfs://nn/previous/" + documentPath("c-1")
	maps.Copy(job.Conf, map[string]string{
		jobconf.ApplicationPathProperty: "hdfs://nn/previous/coordinators/c", "token": "Zq7", jobconf.SensitiveKeysProperty: "token",
		release.KindCoordinator.PathProperty(): job.Path,
	})
	c := compareWithSource(t, source, job)
	if len(c.differences) > 0 || !slices.ContainsFunc(c.notices,
		func(notice string) bool { return strings.Contains(notice, `to "hdfs://nn/app/data"`) }) {
		t.Errorf("got the differences %q and the notices %q", c.differences, c.notices)
	}
	if c := compareWithSource(t, strings.Replace(source, `"dd"`, `"MM"`, 1), job); len(c.differences) != 1 {
		t.Errorf("got the differences %q, expected only run.day", c.differences)
	}
}
