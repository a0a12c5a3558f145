package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

var widthRows = []row{
	{name: "wide-source-small", run: func(b *bench) { b.measureSourceCommands(10) }},
	{name: "wide-source-large", run: func(b *bench) { b.measureSourceCommands(1000) }},
	{name: "wide-graph", run: func(b *bench) {
		w := b.generateWorkflows(1, 300)[0]
		dir := b.writeLargeWorkflowProject("howdah", w.formatHCL())
		b.measureEach(b.howdahCommand(dir, "graph", w.name).withLabel("graph of 300 steps"),
			b.howdahCommand(dir, "graph", w.name, "--compiled", "--format",
				"svg").withLabel("graph --compiled --format svg"))
	}},
	{name: "wide-schedule", run: func(b *bench) {
		dir := b.writeProject("howdah", formatCoordinators(1, "2027-01-01T00:00"))
		tenYears := []string{"schedule", `coordinator.hourly["0"]`, "--from", "2027-01-01", "--to", "2037-01-01"}
		b.measureEach(b.howdahCommand(dir, tenYears...).withLabel("schedule, ten years hourly, 24 paths a run"),
			b.howdahCommand(dir, append(tenYears, "--format", "json")...).withLabel("the same as JSON"),
			b.howdahCommand(b.writeProject("many", formatCoordinators(1000, "2027-01-01T00:00")),
				"validate").withLabel("validate of 1,000 coordinators"))
	}},
	{name: "wide-history", needsCluster: true, run: func(b *bench) { b.measureDeployCommands(200, "") }},
	{name: "wide-webhdfs", needsCluster: true, run: func(b *bench) {
		b.measureDeployCommands(20, "webhdfs_url = "+strconv.Quote(os.Getenv("HOWDAH_TEST_WEBHDFS")))
	}},
	{name: "wide-coordinators", needsCluster: true, run: func(b *bench) {
		// They start far in the future, so that they are active and run nothing.
		c, dir := b.connectCluster(0), b.writeProject("howdah", formatCoordinators(200, "2090-01-01T00:00"))
		c.writeTarget(dir, fmt.Sprintf("oozie_url = %s\n  name_prefix = \"%s-\"", oozieURL(), c.home))
		b.cleanups = append(b.cleanups,
			func() { b.runCommand(b.howdahCommand(dir, "apply", "--destroy", "--auto-approve")) })
		b.measureOnce(b.applyCommand(dir).withLabel("first apply of 200 coordinators"))
		b.measureEach(b.howdahCommand(dir, "plan", "--detailed-exitcode"), b.howdahCommand(dir, "status"),
			b.howdahCommand(dir, "job", "list", "--kind", "coordinator"))
	}},
}

func oozieURL() string { return strconv.Quote(os.Getenv("OOZIE_URL")) }

func (b *bench) measureEach(commands ...command) {
	for _, c := range commands {
		b.measureInterleaved(c)
	}
}

// measureOnce times a command that cannot be repeated.
func (b *bench) measureOnce(c command) { c.printMedian([]sample{b.runCommand(c)}) }

func (b *bench) measureSourceCommands(size int) {
	workflows := b.generateWorkflows(size, 10)
	dir := b.writeWorkflowProject("howdah", workflows)
	b.runCommand(b.howdahCommand(dir, "build", "--out", "../built"))
	b.measureEach(b.howdahCommand(dir, "fmt", "--check"), b.howdahCommand(dir, "list"),
		b.howdahCommand(dir, "graph", workflows[0].name),
		b.howdahCommand(dir, "build", "--out", "../built").withLabel("howdah build, again"),
		b.howdahCommand(dir, "plan", "--format", "json"), b.howdahCommand(dir, "plan", "--format", "markdown"),
		b.howdahCommand(dir, "plan", "--out", "../plan.out"), b.howdahCommand(dir, "show", "../plan.out"),
		b.howdahCommand(b.dir, "import", "built", "--out", "imported").withSetup(b.newRemover("imported")),
		b.applyCommand(dir).withLabel("howdah apply, to a local root").withSetup(b.newRemover("howdah", "root")),
		b.howdahCommand(dir, "plan", "--detailed-exitcode").withLabel("howdah plan, no changes"))
	writeFile(filepath.Join(dir, "project.hcl"),
		strings.Replace(commonSource, "/data/warehouse", "/data/lake", 1)+localTarget)
	for _, format := range []string{"text", "json", "markdown"} {
		b.measureInterleaved(b.howdahCommand(dir, "plan", "--format",
			format).withLabel("howdah plan, all changed, as " + format))
	}
	b.measureInterleaved(b.howdahCommand(dir, "plan", "--against", "../built"))
}

func (b *bench) measureDeployCommands(size int, settings string) {
	c, d := b.connectCluster(0), b.writeDesignProject("howdah", size, 1)
	c.writeTarget(d.dir, settings+"\n  oozie_url = "+oozieURL())
	b.measureOnce(b.applyCommand(d.dir).withLabel(fmt.Sprintf("first apply of %d applications", size)))
	change := b.applyCommand(d.dir).withLabel("apply of one changed script").withSetup(d.editScript)
	b.measureEach(b.howdahCommand(d.dir, "plan", "--detailed-exitcode").withLabel("plan, no changes"), change,
		b.howdahCommand(d.dir, "rollback", "--auto-approve"), b.howdahCommand(d.dir, "history"),
		b.howdahCommand(d.dir, "gc", "--dry-run"))
	b.measureOnce(b.howdahCommand(d.dir, "gc", "--keep", "1"))
	b.measureOnce(b.howdahCommand(d.dir, "apply", "--destroy", "--auto-approve"))
}

func formatCoordinators(count int, start string) string {
	return fmt.Sprintf(`design "shell" "count" {
  param "hour" {}
  param "clicks" {}
  command = "count"
  args    = [param.hour, param.clicks]
}

dataset "clicks" {
  uri            = "/data/clicks/${instance.year}/${instance.month}/${instance.day}/${instance.hour}"
  every          = "1h"
  first_instance = "2026-01-01T00:00Z"
}

coordinator "hourly" {
  for_each = toset([for i in range(%d) : tostring(i)])
  workflow = design.count
  every    = "1h"
  start    = %q
  timezone = "Europe/Berlin"
  catch_up = false

  input "clicks" {
    dataset = dataset.clicks
    from    = coord::current(-24)
    to      = coord::current(-1)
  }

  params = {
    hour   = nominal_time("yyyy-MM-dd'T'HH")
    clicks = input.clicks
  }
}
`, count, start)
}
