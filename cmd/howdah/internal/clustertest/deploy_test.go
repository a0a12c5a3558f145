//go:build cluster

package clustertest

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/store/storetest"
)

const jarAndScript = `project "pair" {}
design "java" "count" {
  jar        = "count.jar"
  main_class = "org.example.Count"
}
design "shell" "greet" {
  script = "greet.sh"
}
`

func newJarAndScriptProject(t *testing.T) *Project {
	return NewProject(t,
		map[string]string{"main.hcl": jarAndScript, "count.jar": "PK\x03\x04one", "greet.sh": "echo hello\n"})
}

// runPlanApplyCycle runs plan, apply, a saved plan and rollback on a project, over any HDFS transport.
func runPlanApplyCycle(t *testing.T, p *Project) {
	t.Helper()
	AssertContains(t, p.RequireSuccess("plan"), "+ design.count", "+ design.greet",
		"Plan: 2 to add, 0 to change, 0 to destroy.")
	AssertContains(t, p.Apply(), "Release 1: 2 added")
	AssertContains(t, p.RequireSuccess("plan", "--detailed-exitcode"), "No changes.")

	p.Write("greet.sh", "echo goodbye\n")
	p.Write("count.jar", "PK\x03\x04rebuilt")
	otherDir := t.TempDir()
	saved, stale := filepath.Join(otherDir, "plan.out"), filepath.Join(otherDir, "stale.out")
	plan := p.RequireSuccess("plan", "--out", saved)
	AssertContains(t, plan, "~ greet.sh\n", "-echo hello\n", "+echo goodbye\n", "~ count.jar (7 bytes -> 11 bytes",
		"Plan: 0 to add, 2 to change, 0 to destroy.")
	AssertContains(t, p.RequireSuccess("show", saved), plan)
	p.RequireSuccess("plan", "--out", stale, "--only", "greet")
	RequireNoError(t, os.Remove(filepath.Join(p.Dir, "count.jar")))
	AssertContains(t, p.RequireSuccess("-C", otherDir, "apply", "plan.out", "--target", "test"),
		"Release 2: 0 added, 2 changed")
	AssertContains(t, p.RequireFailure("apply", stale).Stderr, "stale", "release 1")
	p.Write("count.jar", "PK\x03\x04rebuilt")
	AssertContains(t, p.RequireSuccess("plan"), "No changes.")
	AssertContains(t, p.RequireSuccess("rollback", "--auto-approve"), "-echo goodbye\n", "+echo hello\n", "Release 3")
}

func TestPlanAndApplyOnHDFS(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{"rpc": "",
		"webhdfs": fmt.Sprintf("webhdfs_url = %q", storetest.RequireEnv(t, "HOWDAH_TEST_WEBHDFS"))} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newJarAndScriptProject(t)
			p.Root = p.Path("a+b=c@d")
			p.WriteTarget(settings)
			runPlanApplyCycle(t, p)
			p.Apply()

			definition := p.Root + "/workflows/greet/workflow.xml"
			edit := strings.Replace(p.ReadHDFSFile(definition), "<exec>greet.sh", "<exec>GREET.sh", 1)
			p.WriteHDFSFile(definition, edit)
			AssertContains(t, p.RequireSuccess("plan"), "edited on the target", "<exec>GREET.sh")
			_, savedAs, _ := strings.Cut(p.RunCommand("apply", "--auto-approve").Stderr, " is saved as "+p.NameNode)
			AssertContains(t, p.ReadHDFSFile(strings.TrimSpace(savedAs)), edit)
			AssertContains(t, p.RequireSuccess("plan"), "No changes.")
		})
	}
}

func TestBadTargetsAreExplained(t *testing.T) {
	t.Parallel()
	p := newJarAndScriptProject(t)
	p.Apply()
	files := p.openDeployer(t).Store
	p.Write("greet.sh", "echo changed\n")
	p.WriteTarget(`user = "stranger"`)
	p.requireFailureWithoutChanges(t, files, "permission denied for the HDFS user stranger", "apply", "--auto-approve")
	p.WriteTarget(fmt.Sprintf("user = \"stranger\"\nwebhdfs_url = %q", storetest.RequireEnv(t, "HOWDAH_TEST_WEBHDFS")))
	p.requireFailureWithoutChanges(t, files, "Permission denied: user=stranger", "apply", "--auto-approve")

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	RequireNoError(t, err)
	RequireNoError(t, listener.Close())
	p.setRoot("hdfs://"+listener.Addr().String()+"/apps", "")
	AssertContains(t, p.RequireFailure("plan").Stderr, "no response from the NameNode at "+listener.Addr().String(),
		"connection refused")
	p.setRoot(strings.Replace(storetest.RequireEnv(t, "HOWDAH_TEST_WEBHDFS"), "http", "hdfs", 1)+"/apps", "")
	AssertContains(t, p.RequireFailure("plan").Stderr, "that port serves HTTP")
}

func TestUnsharedIsUnreadableToOthers(t *testing.T) {
	t.Parallel()
	p := newJarAndScriptProject(t)
	p.Apply()
	p.Write("greet.sh", "echo hello again\n")
	p.Edit("main.hcl", `script = "greet.sh"`, "script = \"greet.sh\"\n  shared = false")
	p.Apply()
	readable := 0
	RequireNoError(t, p.HDFS.Walk(p.Root, func(name string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() && info.Mode()&0o077 != 0 {
			readable++
			AssertNotContains(t, p.ReadHDFSFile(name), "echo hello", "<exec>greet.sh", "/workflows/greet")
		}
		return err
	}))
	p.WriteTarget(`user = "stranger"`)
	AssertContains(t, p.RequireSuccess("history"), "Release 2")
	AssertContains(t, p.RequireFailure("plan").Stderr, "cannot read (design.greet)")
	if readable < 3 {
		t.Fatalf("others can read only %d files, so the shared design is unreadable", readable)
	}
}

func TestMissingClusterPathIsNoted(t *testing.T) {
	t.Parallel()
	p := newJarAndScriptProject(t)
	p.Edit("main.hcl", `script = "greet.sh"`,
		"script = \"greet.sh\"\n  files = [\"@HOME@/there.txt#link\", \"@HOME@/thre.txt\"]")
	p.WriteHDFSFile("there.txt", "x")
	plan := p.RequireSuccess("plan")
	AssertContains(t, plan, "Note: design.greet names", "thre.txt", "main.hcl:8")
	AssertNotContains(t, plan, "there.txt")
}

// submitWithoutStarting leaves a job in PREP, where it is unfinished and needs no YARN.
func (p *Project) submitWithoutStarting(t *testing.T, dir string) string {
	t.Helper()
	id, err := p.Oozie.Submit(t.Context(), map[string]string{
		"oozie.wf.application.path": p.URI(p.Root + "/" + dir), "nameNode": p.NameNode,
		"resourceManager": p.ResourceManager,
	})
	RequireNoError(t, err)
	return id
}

func TestClassicLayoutGuardsUnfinishedJobs(t *testing.T) {
	t.Parallel()
	p := newJarAndScriptProject(t)
	p.Edit("main.hcl", `project "pair" {}`, `project "pair" { lib_layout = "classic" }`)
	p.Apply()
	files, job := p.openDeployer(t).Store, p.submitWithoutStarting(t, "workflows/greet")

	p.Write("count.jar", "PK\x03\x04two")
	p.Apply()
	p.Write("greet.sh", "echo two\n")
	p.requireFailureWithoutChanges(t, files, job, "apply", "--auto-approve")
	p.Apply("--allow-running")

	p.Write("greet.sh", "echo three\n")
	waiting := p.startInBackground("apply", "--auto-approve", "--wait")
	if !waiting.waitForPath(t, files, ".howdah/staging") {
		t.Fatal(waiting.waitForResult())
	}
	AssertContains(t, p.RequireFailure("gc").Stderr, "locked by", "(apply, process")
	AssertContains(t, p.ReadHDFSFile(p.Root+"/workflows/greet/greet.sh"), "echo two")
	RequireNoError(t, p.Oozie.Kill(t.Context(), job))
	waiting.requireSuccess(t)
	AssertContains(t, p.ReadHDFSFile(p.Root+"/workflows/greet/greet.sh"), "echo three")
}

func TestGCKeepsWhatAnUnfinishedJobReads(t *testing.T) {
	t.Parallel()
	p := newJarAndScriptProject(t)
	p.Apply()
	job := p.submitWithoutStarting(t, "workflows/greet")
	for _, script := range []string{"echo two\n", "echo three\n"} {
		p.Write("greet.sh", script)
		p.Apply()
	}
	AssertContains(t, p.RequireSuccess("gc", "--keep", "1"), "Removed 1 release", "Release 1 is retained")
	if got := p.ListHDFSDir(p.Root + "/lib"); len(got) != 3 {
		t.Fatalf("lib contains %v, expected the jar and the first and last script", got)
	}
	RequireNoError(t, p.Oozie.Start(t.Context(), job))
	if ended := p.WaitForWorkflow(job); ended.Status != oozie.Succeeded {
		t.Fatalf("the job of release 1 ended as %s: %+v", ended.Status, ended.Actions)
	}
	AssertContains(t, p.RequireSuccess("gc", "--keep", "1"), "Removed 1 release")
	AssertContains(t, p.RequireSuccess("plan"), "No changes.")
	if got := p.ListHDFSDir(p.Root + "/lib"); len(got) != 2 {
		t.Fatalf("lib contains %v, expected the jar and the last script", got)
	}
}
