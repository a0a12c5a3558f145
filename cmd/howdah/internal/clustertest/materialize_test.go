//go:build cluster

package clustertest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/release"
)

// materializeSources are the bodies of coordinators, by name. Each passes the params x and y to its workflow.
var materializeSources = map[string]string{
	"search": `
  input "mixed" {
    dataset = dataset.d["a"]
    at      = [coord::current(-1), coord::latest(-1)]
  }
  input "planned" {
    dataset = dataset.d["b"]
    from    = coord::future(0, 4)
    to      = coord::future(1, 4)
  }
  params = { x = input.mixed, y = input.planned }`,
	"combine": `
  dynamic "input" {
    for_each = dataset.d
    labels   = [input.key]
    content {
      dataset = input.value
      from    = coord::current(-4)
      to      = coord::current(0)
    }
  }
  input "merged" {
    combine = [input.a, input.b]
    min     = 3
  }
  params = { x = input.merged, y = input.b }`,
	"nested": `
  input "absent" { dataset = dataset.d["a"] }
  input "recent" {
    dataset = dataset.d["a"]
    from    = coord::latest(-3)
    to      = coord::latest(0)
    min     = 2
  }
  input "partial" {
    dataset = dataset.d["b"]
    from    = coord::current(-4)
    to      = coord::current(-1)
    min     = 1
  }
  input "either" { any_of = [input.absent, input.recent] }
  input "both" { all_of = [input.either, input.partial] }
  params = { x = input.both, y = input.either }`,
	"included": `
  include = ["@HOME@/datasets.xml"]
  param "label" { default = "own" }
  param "blank" { default = "" }
  input "shared" {
    dataset = "shared"
    from    = coord::latest(-1)
    to      = coord::latest(0)
  }
  params = { x = "${coord::name()} ${param.label} ${input.shared}", y = param.blank }`,
}

func TestMaterializeAgreesWithOozie(t *testing.T) {
	t.Parallel()
	start := hoursAgo(0)
	firstInstance := start.Add(-8 * time.Hour).Format(oozieTimeLayout)
	source := fmt.Sprintf(`
design "fs" "receive" {
  param "x" {}
  param "y" { default = "workflow default" }
  mkdir { path = "@HOME@/ran" }
}
dataset "d" {
  for_each       = toset(["a", "b"])
  uri            = "@HOME@/${each.key}/${instance.year}${instance.month}${instance.day}${instance.hour}"
  every          = "1h"
  first_instance = %q
}
bundle "all" {
  member "m" {
    use    = coordinator.included
    params = { label = "member" }
  }
}
`, firstInstance)
	for _, name := range slices.Sorted(maps.Keys(materializeSources)) {
		source += fmt.Sprintf("coordinator %q {\n  workflow = design.receive\n  every = \"1h\"\n  start = %q\n"+
			"  catch_up = true%s\n}\n", name, start.Format(oozieTimeLayout), materializeSources[name])
	}
	p := NewProject(t, map[string]string{"main.hcl": source})
	formatInstance := func(dataset string, offset int) string {
		return p.Path(dataset + "/" + start.Add(time.Duration(offset)*time.Hour).Format("2006010215"))
	}
	files := map[string]string{
		formatInstance("a", 0) + "/incomplete": "",
		p.Path("datasets.xml"): fmt.Sprintf(`<datasets><dataset name="shared" frequency="${coord:hours(1)}" `+
			`initial-instance=%q timezone="UTC"><uri-template>%s/${YEAR}${MONTH}${DAY}${HOUR}</uri-template>`+
			`<done-flag></done-flag></dataset></datasets>`, firstInstance, p.URI("a")),
	}
	for dataset, offsets := range map[string][]int{"a": {-1, -3, -6}, "b": {-1, -2, 1, 4}} {
		for _, offset := range offsets {
			files[formatInstance(dataset, offset)+"/_SUCCESS"] = ""
		}
	}
	for name, content := range files {
		p.WriteHDFSFile(name, content)
	}
	p.Apply()

	cluster, deployed := newSimulatedCluster(p)
	fileSystem, err := simulator.NewFileSystem(p.NameNode, files)
	RequireNoError(t, err)
	for _, instance := range deployed.Coordinators() {
		run, err := cluster.Materialize(instance, nil, start, fileSystem)
		RequireNoError(t, err)
		if len(run.MissingInputs) > 0 {
			t.Fatalf("the simulated run of %s waits for %q", instance, run.MissingInputs)
		}
		preview, err := cluster.Preview(run.Properties)
		RequireNoError(t, err)
		expected := maps.Clone(preview.Properties)
		// Apply submits a copy of the definition, whose path contains a random token.
		delete(expected, release.KindCoordinator.PathProperty())
		p.assertFirstRunParams(strings.TrimPrefix(instance.Name, p.Unique+"-"), expected)
	}

	// Oozie validates an update with the first run, whose inputs now exist. A saved plan has all that show evaluates.
	p.Edit("main.hcl", "y = input.b }", `y = "changed" }`)
	p.RequireSuccess("plan", "--only", "coordinator.combine", "--out", "plan.out")
	AssertContains(t, p.RequireSuccess("show", "plan.out"), "next run: param `y` from `"+p.Path("b/"), "to `changed`")
	AssertContains(t, p.RequireSuccess("apply", "plan.out"), "Apply complete")
	p.RequireSuccess("rollback", "1", "--out", "plan.out")
	AssertContains(t, p.RequireSuccess("show", "plan.out"), "next run: param `y` from `changed` to `"+p.Path("b/"))
}
