package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

var growthRows = []row{
	{name: "grow-workflows", run: func(b *bench) {
		b.measureTenfoldGrowth(1000, "plan of %d workflows", func(name string, size int) command {
			return b.howdahCommand(b.writeWorkflowProject(name, b.generateWorkflows(size, 10)), "plan")
		})
	}},
	{name: "grow-one-file", run: func(b *bench) {
		b.measureTenfoldGrowth(1000, "plan of %d workflows in one file", func(name string, size int) command {
			var source strings.Builder
			for _, w := range b.generateWorkflows(size, 10) {
				source.WriteString(w.formatHCL())
			}
			return b.howdahCommand(b.writeProject(name, source.String()), "plan")
		})
	}},
	{name: "grow-for-each", run: func(b *bench) {
		b.measureTenfoldGrowth(1000, "plan of a for_each over %d", func(name string, size int) command {
			return b.howdahCommand(b.writeProject(name, fmt.Sprintf(`locals {
  tables = { for i in range(%d) : "table_${i}" => { reducers = i %% 7 + 1 } }
}

design "shell" "export" {
  for_each = local.tables
  command  = "export"
  args     = [each.key, each.value.reducers, lookup(local.tables, each.key).reducers]
}
`, size)), "plan")
		})
	}},
	{name: "grow-steps", run: func(b *bench) {
		b.measureTenfoldGrowth(30, "plan of a workflow of %d steps", func(name string, size int) command {
			return b.howdahCommand(b.writeLargeWorkflowProject(name, b.generateWorkflows(1, size)[0].formatHCL()),
				"plan")
		})
	}},
	{name: "grow-heredoc", run: func(b *bench) {
		b.measureTenfoldGrowth(2000, "plan of a heredoc of %d lines", func(name string, size int) command {
			query := strings.Repeat("    INSERT INTO orders VALUES (1, 'one', 'a line of a long script');\n", size)
			return b.howdahCommand(b.writeLargeWorkflowProject(name,
				"design \"hive2\" \"load\" {\n  jdbc_url = local.jdbc_url\n  query = <<-SQL\n"+query+"  SQL\n}\n"),
				"plan")
		})
	}},
	{name: "grow-deployed", needsCluster: true, run: func(b *bench) {
		c, projects := b.connectCluster(0), map[int]*designProject{}
		b.measureTenfoldGrowth(200, "plan, no changes, %d applications", func(name string, size int) command {
			projects[size] = b.writeDesignProject(name, size, 1)
			c.writeTarget(projects[size].dir, "")
			b.runCommand(b.applyCommand(projects[size].dir))
			return b.howdahCommand(projects[size].dir, "plan", "--detailed-exitcode")
		})
		b.measureTenfoldGrowth(200, "apply of one script among %d", func(_ string, size int) command {
			return b.applyCommand(projects[size].dir).withSetup(projects[size].editScript)
		})
	}},
	{name: "grow-history", needsCluster: true, run: func(b *bench) {
		c, projects := b.connectCluster(0), map[int]*designProject{}
		b.measureTenfoldGrowth(50, "apply of one script after %d releases", func(name string, size int) command {
			projects[size] = b.writeDesignProject(name, 20, 1)
			c.writeTarget(projects[size].dir, "oozie_url = "+oozieURL())
			apply := b.applyCommand(projects[size].dir).withSetup(projects[size].editScript)
			for range size {
				b.runCommand(apply)
			}
			return apply
		})
		for _, args := range [][]string{{"plan"}, {"history", "--limit", "0"}, {"gc", "--dry-run"}} {
			b.measureTenfoldGrowth(50, args[0]+" after %d releases", func(_ string, size int) command {
				return b.howdahCommand(projects[size].dir, args...)
			})
		}
	}},
	{name: "grow-jar", run: func(b *bench) { b.measureLargeJar(b.writeDesignProject("howdah", 1, 1).dir) }},
	{name: "grow-jar-hdfs", needsCluster: true, run: func(b *bench) {
		dir := b.writeDesignProject("howdah", 1, 1).dir
		b.connectCluster(0).writeTarget(dir, "")
		b.measureLargeJar(dir)
	}},
}

func (b *bench) measureLargeJar(dir string) {
	writeJar(filepath.Join(dir, "jars", "etl-0.jar"), 2<<30, b.seed)
	b.measureOnce(b.howdahCommand(dir, "build").withLabel("build with a 2 GB jar"))
	b.measureOnce(b.howdahCommand(dir, "plan", "--out", "plan.out").withSetup(b.newRemover("howdah", "build")))
	b.measureOnce(b.howdahCommand(dir, "apply", "plan.out"))
	fmt.Println("  = goal: each under 150 MB")
}

func (b *bench) measureTenfoldGrowth(size int, label string, prepare func(name string, size int) command) {
	b.compareSizes(prepare("small", size).withLabel(fmt.Sprintf(label, size)),
		prepare("large", 10*size).withLabel(fmt.Sprintf(label, 10*size)))
}

// writeLargeWorkflowProject writes a project for a server that has raised Oozie's limit on a definition's size.
func (b *bench) writeLargeWorkflowProject(name, source string) string {
	dir := b.writeProject(name, source)
	writeFile(filepath.Join(dir, "project.hcl"),
		commonSource+strings.Replace(localTarget, "}", "  server { max_workflow_bytes = 10000000 }\n}", 1))
	return dir
}
