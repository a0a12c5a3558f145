//go:build cluster

package clustertest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/store/storetest"
)

// formatGatedSchedule returns a workflow that creates out/OUTPUT, and a coordinator whose one run waits for gate/.
// The output is a directory, since HDFS fails one of two jobs that create the same file at once.
func formatGatedSchedule(output string) string {
	return fmt.Sprintf(`
workflow "load" {
  step "fs" "write" {
    mkdir { path = "@HOME@/out/%s" }
  }
}
dataset "gate" {
  uri            = "@HOME@/gate"
  every          = "1d"
  first_instance = %[2]q
}
coordinator "nightly" {
  workflow = workflow.load
  every    = "1d"
  start    = %[2]q
  catch_up = true
  input "gate" { dataset = dataset.gate }
}
`, output, hoursAgo(1).Format(oozieTimeLayout))
}

func TestRollbackOfOneWorkflowReachesItsSchedule(t *testing.T) {
	t.Parallel()
	p := NewProject(t, map[string]string{"main.hcl": formatGatedSchedule("good")})
	p.Apply()
	p.Edit("main.hcl", "out/good", "out/bad")
	p.Apply()
	AssertContains(t, p.RequireSuccess("rollback", "1", "--only", "workflow.load", "--auto-approve"),
		"coordinator.nightly")
	p.WriteHDFSFile("gate/_SUCCESS", "")
	p.WaitUntil("the scheduled run", func() bool { return p.Exists("out/good") || p.Exists("out/bad") })
	if actual := p.ListHDFSDir("out"); !slices.Equal(actual, []string{"good"}) {
		t.Errorf("the run wrote %v", actual)
	}
}

func TestAddressResolvesToTheJobOfItsModule(t *testing.T) {
	t.Parallel()
	// The modules are identical, so their jobs share names and their workflows one pinned copy.
	p := NewProject(t, map[string]string{
		"region/main.hcl": formatGatedSchedule("loaded"),
		"main.hcl":        "module \"eu\" { source = \"./region\" }\nmodule \"us\" { source = \"./region\" }\n",
	})
	p.WriteHDFSFile("gate/_SUCCESS", "")
	p.Apply()
	for _, module := range []string{"module.eu", "module.us"} {
		coordinator, workflow := module+".coordinator.nightly", module+".workflow.load"
		var status []string
		p.WaitUntil("the run of "+coordinator, func() bool {
			_, rows, _ := strings.Cut(p.RequireSuccess("status", coordinator), "NEXT RUN\n")
			status = strings.Fields(rows)
			return slices.Contains(status, "SUCCEEDED")
		})
		coordinatorID := status[2]
		AssertContains(t, p.RequireSuccess("job", "show", coordinator, "--format", "json"), `"id": "`+coordinatorID+`"`)
		AssertContains(t, p.RequireSuccess("job", "show", workflow, "--format", "json"),
			`"address": "`+workflow+`"`, `"parent": "`+coordinatorID+`@1"`)
	}
}

func TestRunRejectsAnInterruptedApplyAndAnotherTarget(t *testing.T) {
	t.Parallel()
	p := NewProject(t, map[string]string{"main.hcl": `design "fs" "write" {
  oozie_properties = { table = "old" }
  touch { path = "@HOME@/out/workflow-old.property-${wf::conf("table")}" }
}`})
	p.Apply()
	p.Edit("main.hcl", "old", "new")
	project := compiler.Compile(t.Context(), compiler.Input{Dir: p.Dir, User: p.User})
	deployer := openRoot(t, project.Target)
	deployer.Store = storetest.Intercept(deployer.Store, func(call storetest.Call, proceed func() error) error {
		if call == (storetest.Call{Method: "Rename", Name: ".howdah/head.json"}) {
			return errors.New("injected")
		}
		return proceed()
	})
	plan, err := deployer.Plan(t.Context(), project.Release, deploy.Scope{})
	RequireNoError(t, err)
	if _, err := deployer.Apply(t.Context(), plan, cluster.RejectRunning); err == nil {
		t.Fatal("the apply was not interrupted")
	}
	AssertContains(t, p.RequireFailure("run", "write").Stderr, "was interrupted")

	p.Apply()
	p.Run("write")
	if actual := p.ListHDFSDir("out"); !slices.Equal(actual, []string{"workflow-new.property-new"}) {
		t.Errorf("the run wrote %v", actual)
	}

	p.Edit("target.hcl", `target "test"`, `target "sandbox"`)
	AssertContains(t, p.RequireFailure("run", "write").Stderr, `belongs to target "test"`)
}
