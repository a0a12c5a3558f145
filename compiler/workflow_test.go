package compiler

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/compiler/diagram"
	"github.com/howdah-hcl/howdah/schema/release"
)

// listEdges compiles the body of a workflow, and lists the edges of its diagram.
func listEdges(t *testing.T, body string, compiled bool) string {
	t.Helper()
	result := Compile(t.Context(),
		Input{Dir: writeTree(t, map[string]string{"main.hcl": "workflow \"w\" {\n" + body + "\n}\n"})})
	if result.Diagnostics.HasErrors() {
		t.Fatal(result.Diagnostics.Errs())
	}
	g, err := result.Graph("workflow.w", compiled)
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, edge := range g.Edges {
		separator := map[diagram.EdgeStyle]string{diagram.Normal: ">", diagram.Failure: "!",
			diagram.Incidental: "~"}[edge.Style]
		all = append(all, strings.ReplaceAll(g.Nodes[edge.From].Label+separator+g.Nodes[edge.To].Label, `"`, ""))
	}
	return strings.Join(all, " ")
}

func TestOrderOfSteps(t *testing.T) {
	for name, c := range map[string]struct{ body, expected string }{
		"a read waits": {`
			step "fs" "a" {}
			step "fs" "b" { after = [] }
			step "fs" "c" {
			  after = [step.b]
			  when  = step.a.ran
			}`, "start>a start>b a>c b>c c>end"},
		"a read through a local waits": {`
			locals { ready = step.b.ran }
			step "fs" "a" { when = local.ready }
			step "fs" "b" { after = [] }`, "b>a start>b a>end"},
		"max_parallel": {`
			step "fs" "a" {
			  for_each     = toset(["x", "y", "z"])
			  max_parallel = 2
			}
			step "fs" "b" {}`, "start>a[x] start>a[y] a[x]>a[z] a[y]>b a[z]>b b>end"},
		"instance after instance": {`
			step "fs" "a" { for_each = toset(["x", "y"]) }
			step "fs" "b" {
			  for_each = step.a
			  after    = [each.value]
			}`, "start>a[x] start>a[y] a[x]>b[x] a[y]>b[y] b[x]>end b[y]>end"},
		"a group's steps name their own instance": {`
			group "g" {
			  for_each = toset(["x", "y"])
			  step "fs" "a" {}
			  step "fs" "b" { after = [step.a] }
			}
			step "fs" "c" { after = [step.b["x"], group.g["y"]] }`, "start>a[x] a[x]>b[x] start>a[y] a[y]>b[y] b[x]>c b[y]>c c>end"},
		"order passes through what is not there": {`
			locals { none = [step.b] }
			step "fs" "a" {}
			step "fs" "off" { when = 1 > 2 }
			step "fs" "b" {
			  for_each = {}
			  after    = [step.off]
			}
			group "g" {
			  for_each = {}
			  after    = local.none
			  step "fs" "inner" {}
			}
			step "fs" "c" { after = [step.inner] }`, "start>a a>c c>end"},
		"dynamic steps follow one another": {`
			dynamic "step" {
			  for_each = ["b", "a"]
			  iterator = it
			  labels   = ["fs", it.value]
			  content {}
			}`, "start>b b>a a>end"},
		"a guarded group starts and ends as a whole": {`
			group "g" {
			  when = fs::exists("/x")
			  step "fs" "a" {}
			  step "fs" "b" {}
			}
			step "fs" "c" { after = [step.a] }`, "start>a a>b a>c b>end c>end b~c"},
		"handlers": {`
			step "fs" "a" {}
			on_failure {
			  step "fs" "page" {}
			}
			always {
			  step "fs" "tidy" {}
			}`, "start>a a!on_failure on_failure>page a>always page>always always>tidy tidy>end"},
	} {
		if actual := listEdges(t, c.body, false); actual != c.expected {
			t.Errorf("%s:\n got %s\nwant %s", name, actual, c.expected)
		}
	}
}

func TestHandlersContinueUnlessRequired(t *testing.T) {
	actual := listEdges(t, `
		step "fs" "a" { on_error = "continue" }
		always {
		  step "fs" "tidy" {}
		  step "fs" "save" {}
		  step "fs" "drop" {
		    after    = [step.save]
		    on_error = "continue"
		  }
		}`, true)
	expected := "start>a a>tidy a!tidy tidy>save tidy!tidy-failed tidy-failed>save save>drop save!fail drop>outcome " +
		"drop!outcome outcome>fail outcome>end"
	if actual != expected {
		t.Errorf("  actual %s\nwant %s", actual, expected)
	}
}

func TestKillMessageReadsFailedStep(t *testing.T) {
	actual := listEdges(t, `
		step "fs" "a" {}
		kill "stop" { message = step.a.failed ? "a failed" : "other" }`, true)
	if expected := "start>a a>end a!a-failed a-failed>stop"; actual != expected {
		t.Errorf("the edges are %s, expected %s", actual, expected)
	}
}

func TestWorkflowSettings(t *testing.T) {
	result := Compile(t.Context(), Input{Dir: writeTree(t, readArchive(t, "testdata/every-step.txtar"))})
	if len(result.Diagnostics) > 0 {
		t.Fatal(result.Diagnostics.Errs())
	}
	files := readDeployedFiles(t, result.Release)
	assertContains(t, files, "workflows/steps/workflow.xml",
		`<action name="plain" retry-max="2">`, formatProperty("mapreduce.job.queuename", "inner"),
		formatProperty("a", "project")+"</property><property>"+formatProperty("b", "workflow"),
		`<action name="inlined" retry-max="1">`, formatProperty("mapreduce.job.queuename", "step"),
		"<arg>${day}/x</arg><arg>3</arg>", "<file>../../lib/D/util.jar</file>",
		"<app-path>${nameNode}/apps/all/lib/D</app-path><propagate-configuration/>",
		formatProperty("home", "${empty wf:conf('home') ? (concat('/user/', wf:user())) : home}"),
		"!<name>day</name><value>", formatProperty("the.limit", "5"), formatProperty("extra", "1"),
		"<app-path>${nameNode}/apps/theirs</app-path>", formatProperty("oozie.use.system.libpath", "true"),
		`<end name="end"/><sla:info`, `<action name="odd-a_b_108bf50c"`,
		"${fs:exists(concat(nameNode, '/x'))}",
		`<case to="after_all">${not (empty wf:transition('inlined-failed'))}</case>`,
	)
	assertContains(t, files, "workflows/wired/workflow.xml",
		`<start to="route"/><decision name="route"><switch><case to="both">${go}</case><default `+
			`to="done"/></switch></decision>`,
		`<fork name="both"><path start="a"/><path start="met"/></fork>`, `<ok to="met"/><error to="note"/>`,
		`<kill name="stop"><message/></kill><end name="done"/>`,
	)
	var roles []string
	for _, address := range []release.Address{"workflow.steps", "workflow.wired"} {
		for _, node := range result.Release.Application(address).Nodes {
			roles = append(roles, fmt.Sprint(node.Step, ":", node.Type, ":", node.Role))
		}
	}
	expected := []string{
		"plain:shell:step", "inlined:java:step", "own:workflow:step", "theirs:workflow:step", `odd["a.b"]:fs:step`,
		"after_all:check:check",
		"page:email:on_failure", "tidy:fs:always", "a:fs:step", "note:fs:on_failure",
	}
	if !slices.Equal(roles, expected) {
		t.Errorf("nodes: %v", roles)
	}
	if app := result.Release.Application("workflow.steps"); len(app.Externals) != 1 ||
		!slices.Equal(app.Uses, []release.Address{"workflow.child"}) {
		t.Errorf("externals %v, uses %v", app.Externals, app.Uses)
	}
}

func TestThreeHundredStepsFit(t *testing.T) {
	body := `on_failure {
	  step "email" "page" {
	    to      = ["oncall@example.org"]
	    subject = failure.step
	    body    = failure.message
	  }
	}` + "\n"
	for i := range 300 {
		body += fmt.Sprintf("step \"shell\" \"step_%d\" { command = \"run-%[1]d\" }\n", i)
	}
	if actual := strings.Count(listEdges(t, body, true), "!page"); actual != 300 {
		t.Errorf("%d steps lead to the handler", actual)
	}
}

func BenchmarkWorkflows(b *testing.B) {
	files := map[string]string{}
	for i := range 1000 {
		source := fmt.Sprintf("workflow \"w%d\" {\n  param \"day\" {}\n", i)
		for j, after := range []string{"", "", "1", "1", "1", "2, step.s3, step.s4", "5", "6", "6", "7, step.s8"} {
			if after != "" {
				after = "after = [step.s" + after + "]"
			}
			source += fmt.Sprintf("  step \"shell\" \"s%d\" {\n    %s\n    command = \"run\"\n    args = [param.day, "+
				"\"%d\"]\n  }\n", j, after, i)
		}
		files[fmt.Sprintf("w%d.hcl", i)] = source + "}\n"
	}
	dir := writeTree(b, files)
	for b.Loop() {
		if result := Compile(context.Background(), Input{Dir: dir}); len(result.Diagnostics) > 0 {
			b.Fatal(result.Diagnostics[0])
		}
	}
}
