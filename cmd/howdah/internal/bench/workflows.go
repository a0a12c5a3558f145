package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
)

const localTarget = `target "bench" {
  root             = "root"
  name_node        = "hdfs://nameservice1"
  resource_manager = "yarn-rm:8032"
}
`

const commonSource = `project "bench" {}

variable "queue" {
  type    = string
  default = "etl"
}

locals {
  warehouse = "/data/warehouse"
  jdbc_url  = "jdbc:hive2://hive.example.org:10000/default"
}
`

var (
	tables = []string{"orders", "clicks", "users", "payments", "sessions", "stock", "refunds", "searches"}
	teams  = []string{"analytics", "finance", "growth", "platform", "risk"}
)

// stepBodies contains the settings of each kind of step. Fluent.java builds the same steps.
var stepBodies = map[string]string{
	"shell": `    command = "extract"
    args    = ["--table", "@TABLE@", "--day", param.day]
    queue   = var.queue
`,
	"hive2": `    jdbc_url = local.jdbc_url
    query    = "ALTER TABLE @TABLE@ ADD PARTITION (day = '${param.day}')"
    queue    = var.queue
`,
	"java": `    main_class = "org.example.Compact"
    args       = ["${local.warehouse}/@TABLE@/${param.day}", "@STEP@"]
    queue      = var.queue

    prepare {
      delete = ["${local.warehouse}/@TABLE@/${param.day}/@STEP@"]
    }
`,
	"spark": `    jar        = "hdfs://nameservice1/apps/lib/etl.jar"
    main_class = "org.example.Aggregate"
    conf       = { "spark.executor.memory" = "4g" }
    args       = ["@TABLE@", param.day]
    queue      = var.queue
`,
	"fs": `    touch {
      path = "${local.warehouse}/@TABLE@/${param.day}/_@STEP@"
    }
`,
}

type step struct {
	kind, name string
	after      []string
}

// workflow is one of a few graph shapes, with its own names.
type workflow struct {
	name, table, team string
	shape             int
	steps             []step
}

func (b *bench) newRandom() *rand.Rand { return rand.New(rand.NewPCG(b.seed, 0)) }

func pick(random *rand.Rand, from ...string) string { return from[random.IntN(len(from))] }

// generateGraph returns a chain of stages, of which about one in four is two or three parallel steps.
func generateGraph(random *rand.Rand, size int) []step {
	var steps []step
	var last []string
	for len(steps) < size {
		width := 1
		if len(last) == 1 && len(steps)+3 < size && random.IntN(3) == 0 {
			width = 2 + random.IntN(2)
		}
		var stage []string
		for range width {
			kind := pick(random, "shell", "shell", "hive2", "hive2", "java", "spark", "spark", "fs")
			s := step{kind, fmt.Sprintf("%s_%d", kind, len(steps)), last}
			steps, stage = append(steps, s), append(stage, s.name)
		}
		last = stage
	}
	return steps
}

func (b *bench) generateWorkflows(count, size int) []workflow {
	random := b.newRandom()
	shapes := make([][]step, min(count, 20))
	for i := range shapes {
		shapes[i] = generateGraph(random, size)
	}
	all := make([]workflow, count)
	for i := range all {
		table := fmt.Sprintf("%s_%d", pick(random, tables...), i)
		all[i] = workflow{"load_" + table, table, pick(random, teams...), i % len(shapes), shapes[i%len(shapes)]}
	}
	return all
}

func (w workflow) formatHCL() string {
	var text strings.Builder
	fmt.Fprintf(&text, "workflow %q {\n  description = \"Loads one day of %s\"\n  owner       = %q\n\n  param "+
		"\"day\" {}\n", w.name, w.table, w.team)
	for _, s := range w.steps {
		fmt.Fprintf(&text, "\n  step %q %q {\n", s.kind, s.name)
		if s.after != nil {
			fmt.Fprintf(&text, "    after = [step.%s]\n\n", strings.Join(s.after, ", step."))
		}
		text.WriteString(strings.ReplaceAll(strings.ReplaceAll(stepBodies[s.kind], "@TABLE@", w.table), "@STEP@",
			s.name) + "  }\n")
	}
	fmt.Fprintf(&text, `
  on_failure {
    step "email" "page" {
      to      = ["%s@example.org"]
      subject = "%s failed"
      body    = "See ${wf::id()}"
    }
  }
}
`, w.team, w.name)
	return text.String()
}

// writeProject writes a project with a local target and one additional file.
func (b *bench) writeProject(name, source string) string {
	writeFile(b.path(name, "project.hcl"), commonSource+"\n"+localTarget)
	writeFile(b.path(name, "main.hcl"), source)
	return b.path(name)
}

// writeWorkflowProject writes each workflow to a file of its own.
func (b *bench) writeWorkflowProject(name string, workflows []workflow) string {
	dir := b.writeProject(name, "")
	for _, w := range workflows {
		writeFile(filepath.Join(dir, w.name+".hcl"), w.formatHCL())
	}
	return dir
}

// writeTerraformProject writes a project that renders exactly the bytes that Howdah builds, with minimal work: each
// shape has a template derived from Howdah's output, with three variables and no loop or condition.
func (b *bench) writeTerraformProject(workflows []workflow, built string) string {
	dir := b.path("terraform")
	var resources strings.Builder
	templates := map[int]string{}
	for _, w := range workflows {
		document := readFile(filepath.Join(built, "workflows", w.name, "workflow.xml"))
		template := strings.NewReplacer("${", "$${", w.name, "${name}", w.table, "${table}", w.team+"@",
			"${team}@").Replace(document)
		file := fmt.Sprintf("shape%d.xml.tftpl", w.shape)
		if first, seen := templates[w.shape]; !seen {
			templates[w.shape] = template
			writeFile(filepath.Join(dir, file), template)
		} else if first != template {
			check(fmt.Errorf("%s does not render %s", file, w.name))
		}
		fmt.Fprintf(&resources, "resource \"terraform_data\" %q {\n  input = templatefile(%q, { name = %[1]q, table "+
			"= %[3]q, team = %[4]q })\n}\n", w.name, file, w.table, w.team)
	}
	writeFile(filepath.Join(dir, "main.tf"), resources.String())
	return dir
}

// formatFluentGraphs lists the workflows for Fluent.java, one per line.
func formatFluentGraphs(workflows []workflow) string {
	var text strings.Builder
	for _, w := range workflows {
		fields := []string{w.name, w.table, w.team}
		for _, s := range w.steps {
			fields = append(fields, strings.Join(slices.Concat([]string{s.kind, s.name}, s.after), ","))
		}
		fmt.Fprintln(&text, strings.Join(fields, " "))
	}
	return text.String()
}
