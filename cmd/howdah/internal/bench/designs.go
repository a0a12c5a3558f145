package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

const jarBytes = 5 << 20

// designProject is a project of applications that each deploy their own script and a jar.
type designProject struct {
	dir         string
	count, jars int
	edits       int
}

func (b *bench) writeDesignProject(name string, count, jars int) *designProject {
	d := &designProject{dir: b.writeProject(name, ""), count: count, jars: jars}
	random := b.newRandom()
	var source strings.Builder
	for i := range count {
		table := pick(random, tables...)
		fmt.Fprintf(&source, `design "shell" "job_%d" {
  description = "Exports one day of %s"
  owner       = %q

  param "day" {}

  script = "scripts/job_%[1]d.sh"
  args   = ["${local.warehouse}/%[2]s/${param.day}"]
  libs   = ["jars/etl-%[4]d.jar"]
  queue  = var.queue
}

`, i, table, pick(random, teams...), i%jars)
		d.writeScript(i)
	}
	writeFile(filepath.Join(d.dir, "main.hcl"), source.String())
	for i := range jars {
		writeJar(filepath.Join(d.dir, "jars", fmt.Sprintf("etl-%d.jar", i)), jarBytes, random.Uint64())
	}
	return d
}

func (d *designProject) writeScript(i int) {
	writeFile(filepath.Join(d.dir, "scripts", fmt.Sprintf("job_%d.sh", i)),
		fmt.Sprintf("#!/bin/sh\nset -eu\nexec java -cp etl-%d.jar org.example.Export --job %d --revision %d \"$1\"\n",
			i%d.jars, i, d.edits))
}

// editScript changes one script.
func (d *designProject) editScript() {
	d.edits++
	d.writeScript(d.edits % d.count)
}

// writeJar writes size bytes that are incompressible, like a jar's.
func writeJar(name string, size int64, seed uint64) {
	check(os.MkdirAll(filepath.Dir(name), 0o777))
	file := must(os.Create(name))
	var key [32]byte
	copy(key[:], fmt.Sprint(seed))
	must(io.CopyN(file, rand.NewChaCha8(key), size))
	check(file.Sync())
	check(file.Close())
}

// buildClassicTree builds the project in the classic layout, with each application's jar in its lib/.
func (b *bench) buildClassicTree(d *designProject) string {
	settings := filepath.Join(d.dir, "project.hcl")
	pinned := readFile(settings)
	writeFile(settings, strings.Replace(pinned, `"bench" {}`, `"bench" { lib_layout = "classic" }`, 1))
	b.runCommand(b.howdahCommand(d.dir, "build", "--out", b.path("tree")))
	writeFile(settings, pinned)
	b.runCommand(command{args: []string{"sync"}})
	return b.path("tree", "workflows")
}
