package importer

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/compiler/importer/equivalence"
	"github.com/howdah-hcl/howdah/schema/release"
)

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// generateText returns an HCL string of special characters and expressions.
func (g generator) generateText() string {
	var parts []string
	for range 1 + g.IntN(4) {
		parts = append(parts, g.pick("a", "a b", `\"`, "'", `\\`, "<&>", "]]>", "é数", "%%{", "$${HOME}", "#{x}",
			`1\n  2`, "=", "${param.p}", "${param.maybe}",
			"${param.dotted}", "${wf::id()}", `${wf::conf("x")}`, `${param.n > 1 ? "x" : param.p}`, "${param.n / 2}",
			"${el::trim(param.p)}"))
	}
	return `"` + strings.Join(parts, "_") + `"`
}

func (g generator) generateCondition() string {
	return g.pick(`param.p == "x"`, `param.maybe != ""`, "param.n > 1 && !param.flag", `fs::exists("/${param.p}/x")`,
		"param.flag")
}

func (g generator) generateAction(callees int) (kind, settings string) {
	all := [][2]string{
		{"shell", `script = "run.sh"` + "\nargs = [T, T]\nenv = { A = T, B = T }"},
		{"java", `main_class = "a.B"` + "\njar = \"x.jar\"\nargs = [T]\nproperties = { k = T }\njava_opts = \"-Da=1 " +
			"-Db=2\""},
		{"hive2", `jdbc_url = "jdbc:hive2://h"` + "\nquery = T\nqueue = \"q\"\nscript_params = { K = T }"},
		{"spark", `jar = "x.jar"` + "\nconf = { a = \"b c\" }\nargs = [T]\nlauncher { memory_mb = 512 }"},
		{"mapreduce",
			`mapper = "a.M"` + "\ninput_dir = \"/in\"\nprepare { delete = [\"/out/${param.p}\"] }\nretry { max = 2 }"},
		{"streaming", "mapper = \"cut -d+ -f${param.p}\"\nfiles = [\"run.sh#m\"]"},
		{"sqoop", "args = [\"import\", T]"},
		{"ssh", "host = \"h\"\ncommand = \"c\"\nargs = [T]"},
		{"email", "to = [\"a@example.org\"]\nsubject = \"s\"\nbody = T"},
		{"fs", "chmod {\npath = \"/x\"\npermissions = \"750\"\n}\ndelete {\npath = \"/y\"\nskip_trash = false\n}"},
		{"check", "condition = " + g.generateCondition() + "\nmessage = T"},
	}
	if callees > 0 {
		all = append(all, [2]string{"workflow", fmt.Sprintf("use = workflow.w%d\nparams = { p = param.p, dotted = T }",
			g.IntN(callees))})
	}
	picked := all[g.IntN(len(all))]
	for settings = picked[1]; strings.Contains(settings, "T"); {
		settings = strings.Replace(settings, "T", g.generateText(), 1)
	}
	return picked[0], settings
}

func (g generator) generateWorkflow(number int) string {
	var out strings.Builder
	fmt.Fprintf(&out, `workflow "w%d" {
lib_layout = %q
param "p" {}
param "maybe" { default = "" }
param "dotted" { key = "a.b" }
param "n" {
type = number
default = 2
}
param "flag" {
type = bool
default = true
}
`, number, g.pick("pinned", "classic"))
	forks := g.IntN(2) == 0
	for i := range 1 + g.IntN(6) {
		kind, settings := g.generateAction(number)
		if forks {
			var after []string
			for range min(i, g.IntN(3)) {
				after = append(after, "step.s"+strconv.Itoa(g.IntN(i)))
			}
			settings += "\nafter = [" + strings.Join(after, ", ") + "]"
		}
		settings += g.pick("", "", "\nwhen = "+g.generateCondition(), "\non_error = \"continue\"")
		fmt.Fprintf(&out, "step %q \"s%d\" {\n%s\n}\n", kind, i, settings)
	}
	const handler = " {\nstep \"email\" \"mail\" {\nto = \"a@example.org\"\nsubject = failure.step\nbody = " +
		"failure.message\n}\n}\n"
	return out.String() + g.pick("", "on_failure"+handler, "always"+handler) + "}\n"
}

func (g generator) generateProject() string {
	workflows := 1 + g.IntN(3)
	var out strings.Builder
	fmt.Fprintf(&out, "target \"t\" {\nroot = \"hdfs://nn/apps/t\"\nresource_manager = \"rm:8032\"\noozie_version = "+
		"%q\n}\n", g.pick("4.3", "5.2"))
	for i := range workflows {
		out.WriteString(g.generateWorkflow(i))
	}
	fmt.Fprintf(&out, `dataset "d" {
uri = "/d/${instance.year}/${instance.%s}"
every = %q
first_instance = "2020-01-01T00:00Z"
}
coordinator "c" {
workflow = workflow.w%d
%s
start = "2027-01-01T00:00Z"
input "a" {
dataset = dataset.d
%s
}
params = { p = input.a, dotted = nominal_time("yyyy-MM-dd'T'HH") }
}
%s
`, g.pick("month", "month_number"), g.pick("1h", "1d", "90m"), g.IntN(workflows),
		g.pick(`every = "1d"`, `cron = "0 1 * * MON"`, "every = \"1mo\"\ntimezone = \"Asia/Tokyo\""),
		g.pick("", "at = coord::latest(0)", "from = coord::current(-3)\nto = coord::current(0)\nmin = 2"),
		g.pick("", `bundle "b" { coordinators = [coordinator.c] }`))
	return out.String()
}

func readContents(t *testing.T, built *release.Release) map[string]string {
	files := map[string]string{}
	for _, app := range built.Applications {
		for _, file := range app.Files {
			stream, err := file.Content.Open()
			if err != nil {
				t.Fatal(err)
			}
			data, _ := io.ReadAll(stream)
			files[file.Path] = string(data)
			_ = stream.Close()
		}
	}
	return files
}

func TestRandomProjectsRoundTrip(t *testing.T) {
	for seed := range uint64(40) {
		source, dir := generator{rand.New(rand.NewPCG(seed, 7))}.generateProject(), t.TempDir()
		if err := os.CopyFS(dir,
			newTree(map[string]string{"main.hcl": source, "run.sh": "#!/bin/sh\n", "x.jar": "jar"})); err != nil {
			t.Fatal(err)
		}
		first := compiler.Compile(t.Context(), compiler.Input{Dir: dir})
		if first.Diagnostics.HasErrors() {
			t.Fatalf("seed %d: %v\n%s", seed, first.Diagnostics.Errs(), source)
		}
		before := readContents(t, first.Release)
		project := importTree(t, newTree(before))
		project.assertEquivalent(t)
		after := readContents(t, project.release)
		for path, original := range before {
			if !strings.HasSuffix(path, ".xml") {
				if after[path] != original && !strings.HasSuffix(path, ".properties") {
					t.Errorf("%s is not deployed as it was", path)
				}
				continue
			}
			// A reference contains the literal name node.
			substituteNameNode := func(text string) []byte {
				return bytes.ReplaceAll([]byte(text), []byte("${nameNode}"), []byte("hdfs://nn"))
			}
			originalRoot, _ := discovery.Parse(substituteNameNode(original))
			rebuiltRoot, err := discovery.Parse(substituteNameNode(after[path]))
			if err != nil {
				t.Fatalf("seed %d: %s: %v", seed, path, err)
			}
			for _, difference := range equivalence.CompareDocuments(originalRoot, rebuiltRoot) {
				t.Errorf("%s: %s", path, difference)
			}
		}
		if t.Failed() {
			t.Fatalf("seed %d:\n%s", seed, source)
		}
	}
}

// graphGenerator generates nested sequences, forks and conditional branches, with one target for all error transitions.
type graphGenerator struct {
	generator
	nodes   []string
	onError string
}

func (g *graphGenerator) addNode(format string, args ...any) string {
	name := "n" + strconv.Itoa(len(g.nodes))
	g.nodes = append(g.nodes, fmt.Sprintf(format, append([]any{name}, args...)...))
	return name
}

// generateSubgraph adds a random subgraph that ends at next, and returns its first node.
func (g *graphGenerator) generateSubgraph(next string, depth int) string {
	switch shape := g.IntN(4); {
	case depth == 0 || shape == 0:
		return g.addNode(`<action name=%q><fs><mkdir path="/%[1]s"/></fs><ok to=%q/><error to=%q/></action>`, next,
			g.onError)
	case shape == 1:
		return g.generateSubgraph(g.generateSubgraph(next, depth-1), depth-1)
	case shape == 2:
		targets := []any{g.generateSubgraph(next, depth-1), next}
		g.Shuffle(2, func(i, j int) { targets[i], targets[j] = targets[j], targets[i] })
		return g.addNode(`<decision name=%q><switch><case to=%q>${a eq 'b'}</case><default to=%q/></switch></decision>`,
			targets...)
	}
	// The compiler merges a fork that directly follows a fork, so each path starts with an action.
	join := g.addNode(`<join name=%q to=%q/>`, next)
	return g.addNode(`<fork name=%q><path start=%q/><path start=%q/></fork>`,
		g.generateSubgraph(g.generateSubgraph(join, depth-1), 0), g.generateSubgraph(join, 0))
}

func TestStructuredGraphsBecomeOrderedSteps(t *testing.T) {
	files := map[string]string{}
	for seed := range uint64(60) {
		g := &graphGenerator{generator: generator{rand.New(rand.NewPCG(seed, 11))}}
		g.onError = g.addNode(`<kill name=%q><message>x</message></kill>`)
		if seed%2 == 0 {
			g.onError = g.addNode(`<action name=%q><fs><mkdir path="/failed"/></fs><ok to=%q/><error `+
				`to=%[2]q/></action>`, g.onError)
		}
		first := g.generateSubgraph("done", 4)
		files[fmt.Sprintf("g%d/workflow.xml",
			seed)] = fmt.Sprintf(`<workflow-app xmlns="uri:oozie:workflow:1.0" name="g"><start to=%q/>%s<end `+
			`name="done"/></workflow-app>`,
			first, strings.Join(g.nodes, "\n"))
	}
	project := importTree(t, newTree(files))
	project.assertEquivalent(t)
	for _, d := range project.Documents {
		if source := project.readFile(t, d.Address.Label()+".hcl"); strings.Contains(source, "first_step") {
			t.Fatalf("expected ordered steps, got explicit transitions:\n%s", source)
		}
	}
}
