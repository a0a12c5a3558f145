package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

var compileRows = []row{
	{name: "plan", run: func(b *bench) {
		workflows := b.generateWorkflows(1000, 10)
		dir := b.writeWorkflowProject("howdah", workflows)
		b.runCommand(b.howdahCommand(dir, "build", "--out", b.path("built")))
		peer := b.writeTerraformProject(workflows, b.path("built"))
		b.compare(b.howdahCommand(dir, "plan"), b.terraformCommand(peer, "plan", "-refresh=false", "-lock=false"),
			"6x as fast, 0.5x the memory")
	}},
	{name: "validate", run: func(b *bench) {
		dir := b.writeWorkflowProject("howdah", b.generateWorkflows(1000, 10))
		var baselines []command
		for _, setting := range []string{"GOGC=100", "GOGC=400", "GOGC=off"} {
			baselines = append(baselines, command{label: "HCL's parser, " + setting, dir: dir,
				args: []string{filepath.Join(b.bin, "parse")}, env: []string{setting}})
		}
		b.compare(b.howdahCommand(dir, "validate"), b.selectFastest(baselines...), "at most 2x the time")
	}},
	{name: "build", run: func(b *bench) {
		workflows := b.generateWorkflows(1000, 10)
		dir := b.writeWorkflowProject("howdah", workflows)
		writeFile(b.path("graphs"), formatFluentGraphs(workflows))
		jdk, jars := b.fetchJavaTools()
		classes := b.dir + ":" + jars + "/oozie/*:" + jars + "/hadoop/*"
		b.runCommand(command{args: []string{jdk + "/bin/javac", "-proc:none", "-cp", classes, "-d", b.dir,
			"cmd/howdah/internal/bench/Fluent.java"}})
		var peers []command
		for _, options := range jvmSettings {
			peers = append(peers, command{
				label: "Fluent Job API, " + strings.Join(options, " "), dir: b.dir, before: b.newRemover("out"),
				args: slices.Concat([]string{jdk + "/bin/java"}, options,
					[]string{"-cp", classes, "Fluent", "graphs", "out"}),
			})
		}
		b.compare(b.howdahCommand(dir, "build").withSetup(b.newRemover("howdah", "build")), b.selectFastest(peers...),
			"2x as fast")
	}},
	{name: "validate-one", run: func(b *bench) {
		dir := b.writeProject("howdah", "design \"shell\" \"greet\" {\n  param \"name\" {}\n  command = \"echo\"\n  "+
			"args    = [\"Hello, ${param.name}\"]\n}\n")
		writeFile(b.path("terraform", "main.tf"), "resource \"terraform_data\" \"greet\" {\n  input = \"Hello\"\n}\n")
		b.compare(b.howdahCommand(dir, "validate"), b.terraformCommand(b.path("terraform"), "validate"), "3x as fast")
	}},
}

// jvmSettings are the JVM options tuned for a short run, and those for a long one.
var jvmSettings = [][]string{{"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"}, {"-XX:+UseParallelGC"}}

func (b *bench) newRemover(parts ...string) func() {
	return func() { check(os.RemoveAll(b.path(parts...))) }
}

// terraformCommand returns a Terraform command. It needs no init, because its only resource type is built in.
func (b *bench) terraformCommand(dir, verb string, flags ...string) command {
	writeFile(b.path("terraformrc"), "")
	return command{
		label: "terraform " + verb, dir: dir, args: append([]string{"terraform", verb, "-no-color"}, flags...),
		env: []string{"CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE=" + b.path("terraformrc")},
	}
}

// fetchJavaTools returns the test cluster's JDK 8 and its directory of jars.
func (b *bench) fetchJavaTools() (jdk, jars string) {
	printed := b.captureOutput(command{args: []string{"testdata/cluster/cluster.sh", "fetch"}})
	words := must(shellquote.Split(printed))
	if len(words) != 2 {
		check(fmt.Errorf("cluster.sh fetch printed %q", printed))
	}
	return strings.TrimPrefix(words[0], "jdk="), strings.TrimPrefix(words[1], "jars=")
}
