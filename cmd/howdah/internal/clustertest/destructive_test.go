//go:build cluster

package clustertest

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/compiler/pathguard/pathtest"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

const guardMessage = "as unsafe in a destructive path"

// submitUnchecked runs a deployed workflow as Oozie's own CLI does, without the checks of `howdah run`.
func submitUnchecked(p *Project, name string, properties map[string]string) *oozie.Workflow {
	p.t.Helper()
	properties["oozie.wf.application.path"] = p.URI(path.Join(p.Root, "workflows", name))
	id, err := p.Oozie.Run(p.t.Context(), properties)
	RequireNoError(p.t, err)
	return p.WaitForWorkflow(id)
}

// collectErrors returns the error messages of a job's nodes.
func collectErrors(job *oozie.Workflow) string {
	var messages strings.Builder
	for _, action := range job.Actions {
		messages.WriteString(action.ErrorMessage + "\n")
	}
	return messages.String()
}

func assertExist(p *Project, context string, paths ...string) {
	p.t.Helper()
	for _, name := range paths {
		if !p.Exists(name) {
			p.t.Fatalf("%s: %s was deleted", context, name)
		}
	}
}

func TestNoRunTimeValueWidensARandomPath(t *testing.T) {
	t.Parallel()
	// Oozie reads the last three as markup.
	unsafeValues := append(slices.Clone(pathtest.UnsafeValues), "&#42;", `" a="`, ".<!---->.")
	for seed := range uint64(18) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 2))
			source, values := pathtest.Param, unsafeValues[2:]
			if seed%6 == 0 {
				// Each of these runs starts a launcher.
				source, values = pathtest.Captured, []string{"", " ", unsafeValues[2+random.IntN(len(unsafeValues)-2)]}
			}
			p := NewProject(t, nil)
			project := pathtest.Generate(random, source, p.Home)
			for name, content := range project.Files {
				p.Write(name, content)
			}
			t.Log(project.Files["main.hcl"])
			p.Apply()
			intended := "data/" + pathtest.SafeValue + "/part"
			others := []string{"data/2027/01/30/part", "data/2027/02/01/part", "data/2026/part", "other/part"}
			for _, name := range append(others, intended) {
				p.WriteHDFSFile(name, "")
			}
			for _, value := range values {
				job := submitUnchecked(p, "main", map[string]string{"value": value})
				assertExist(p, fmt.Sprintf("after %q", value), append(others, intended)...)
				// A value that makes the XML malformed fails before the guard is evaluated.
				if job.Status != oozie.Killed || !strings.Contains(collectErrors(job), guardMessage) &&
					value != ".<!---->." {
					t.Errorf("with %q the job is %s: %s", value, job.Status, collectErrors(job))
				}
			}
			job := submitUnchecked(p, "main", map[string]string{"value": pathtest.SafeValue})
			assertExist(p, "after the safe value", others...)
			if job.Status != oozie.Succeeded || p.Exists(intended) {
				t.Errorf("with the safe value the job is %s: %s", job.Status, collectErrors(job))
			}
		})
	}
}

func TestGuardTakesTheErrorTransitionBeforeAnyOperation(t *testing.T) {
	t.Parallel()
	p := NewProject(t, map[string]string{"main.hcl": `
workflow "main" {
  param "day" {}
  step "fs" "publish" {
    delete { path = "@HOME@/published" }
    move {
      source      = "@HOME@/data/${param.day}"
      destination = "@HOME@/published"
    }
  }
  on_failure {
    step "email" "page" {
      to      = ["oncall-@UNIQUE@@example.org"]
      subject = failure.step
      body    = failure.message
    }
  }
}
design "fs" "secret" {
  param "token" { sensitive = true }
  chmod {
    path        = "@HOME@/data/${param.token}"
    permissions = "700"
    recursive   = true
  }
}
design "distcp" "mirror" {
  param "day" {}
  args = ["-update", "-delete", "@HOME@/published", "@HOME@/data/${param.day}"]
}
design "sqoop" "load" {
  param "day" {}
  command = "import --connect jdbc:none --table t --delete-target-dir --target-dir @HOME@/data/${param.day}"
}
design "fs" "adjacent" {
  param "directory" {}
  param "suffix" { default = "" }
  delete { path = "${param.directory}${param.suffix}" }
}`})
	p.Apply()
	files := []string{"published/part", "data/1/part", "data/2/part"}
	for _, name := range files {
		p.WriteHDFSFile(name, name)
	}
	AssertContains(t, p.RequireFailure("run", "main", "--param", "day=..").Stderr, `".." segment`)

	job := submitUnchecked(p, "main", map[string]string{"day": "../*"})
	if job.Status != oozie.Killed {
		t.Errorf("the job is %s", job.Status)
	}
	mail := p.ListMails(p.Mailbox("oncall"))[0]
	AssertContains(t, mail.Subject+" "+mail.Body, "publish ", "step publish rejected param.day "+guardMessage+":'../*'")
	// A rerun skips the nodes that succeeded, and must not skip the guard.
	RequireNoError(t, p.Oozie.RerunWorkflow(t.Context(), job.ID, nil, map[string]string{"day": "."}))
	p.WaitUntil("the rerun", func() bool { return p.GetWorkflow(job.ID).Run == 1 })
	AssertContains(t, collectErrors(p.WaitForWorkflow(job.ID)), guardMessage+":'.'")

	for _, name := range []string{"mirror", "load"} {
		AssertContains(t, collectErrors(submitUnchecked(p, name, map[string]string{"day": "."})),
			"step "+name+" rejected param.day")
	}
	secretErrors := collectErrors(submitUnchecked(p, "secret", map[string]string{"token": "hunter*"}))
	AssertContains(t, secretErrors, "rejected param.token")
	AssertNotContains(t, secretErrors, "hunter")
	AssertContains(t, collectErrors(submitUnchecked(p, "adjacent",
		map[string]string{"directory": p.Path("data") + "/"})), "rejected param.suffix")
	assertExist(p, "after the rejected runs", files...)

	p.Run("adjacent", "directory="+p.Path("data/2"))
	p.Run("main", "day=1")
	if actual := p.ListHDFSDir("data"); len(actual) != 0 || p.ReadHDFSFile("published/part") != "data/1/part" {
		t.Errorf("after the safe runs, data contains %v", actual)
	}
}

func TestGuardAppliesToACoordinatorThatOthersSubmit(t *testing.T) {
	t.Parallel()
	p := NewProject(t, map[string]string{"main.hcl": `
design "fs" "clean" {
  param "output" {}
  delete { path = param.output }
}
coordinator "nightly" {
  param "region" {}
  autostart = false
  workflow  = design.clean
  every     = "1d"
  start     = "` + time.Now().UTC().Add(-5*time.Minute).Format(oozieTimeLayout) + `"
  params    = { output = "@HOME@/data/${param.region}" }
}`})
	p.Apply()
	p.WriteHDFSFile("data/eu/part", "")
	for _, region := range []string{"/", "*"} {
		id, err := p.Oozie.Run(t.Context(), map[string]string{
			"oozie.coord.application.path": p.URI(path.Join(p.Root, "coordinators/nightly")), "region": region,
		})
		RequireNoError(t, err)
		var workflowID string
		p.WaitUntil("a run of "+id, func() bool {
			if action, err := p.Oozie.GetCoordinatorAction(t.Context(), id+"@1"); err == nil {
				workflowID = action.WorkflowID
			}
			return workflowID != ""
		})
		AssertContains(t, collectErrors(p.WaitForWorkflow(workflowID)), "step clean rejected param.output")
		assertExist(p, "after "+region, "data/eu/part")
	}
}
