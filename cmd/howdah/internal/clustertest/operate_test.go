//go:build cluster

package clustertest

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/templates"
	"github.com/howdah-hcl/howdah/targets/jobs"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// gateScript blocks a job until the file in its argument exists, for at most five minutes.
const gateScript = `#!/bin/sh
touch "$1.reached"
for i in $(seq 1500); do [ -e "$1" ] && exit 0; sleep 0.2; done
exit 1
`

func (p *Project) gatePath(name string) string { return filepath.Join(p.Dir, name) }

func (p *Project) waitForGate(name string) {
	p.t.Helper()
	p.WaitUntil("a job at "+name, func() bool {
		_, err := os.Stat(p.gatePath(name) + ".reached")
		return err == nil
	})
}

func decodeJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	RequireNoError(t, json.Unmarshal([]byte(text), &value))
	return value
}

// buildGreetingJar returns a jar whose class org.example.Greeting has word, which must have five letters, instead of
// "Hello".
func buildGreetingJar(t *testing.T, word string) string {
	t.Helper()
	original, err := fs.ReadFile(templates.Examples, "action-types/lib/greeting.jar")
	RequireNoError(t, err)
	archive, err := zip.NewReader(bytes.NewReader(original), int64(len(original)))
	RequireNoError(t, err)
	const name = "org/example/Greeting.class"
	class, err := fs.ReadFile(archive, name)
	RequireNoError(t, err)
	var jar bytes.Buffer
	writer := zip.NewWriter(&jar)
	entry, err := writer.Create(name)
	RequireNoError(t, err)
	_, err = entry.Write(bytes.Replace(class, []byte("Hello"), []byte(word), 1))
	RequireNoError(t, errors.Join(err, writer.Close()))
	return jar.String()
}

func TestRunningJobKeepsItsJarAndScriptAcrossAnApply(t *testing.T) {
	t.Parallel()
	p := NewProject(t, map[string]string{"gate.sh": gateScript, "say.sh": "#!/bin/sh\necho word=old\n", "app.jar": buildGreetingJar(t, "Hello"), "main.hcl": `
workflow "w" {
  param "gate" {}
  step "shell" "wait" {
    script = "gate.sh"
    args   = [param.gate]
  }
  step "shell" "script" {
    script         = "say.sh"
    capture_output = true
  }
  step "java" "jar" {
    jar            = "app.jar"
    main_class     = "org.example.Greeting"
    args           = ["you"]
    capture_output = true
  }
}`})
	p.Apply()
	running := p.Start("w", "gate="+p.gatePath("open"))
	p.waitForGate("open")

	p.Write("say.sh", "#!/bin/sh\necho word=new\n")
	p.Write("app.jar", buildGreetingJar(t, "Howdy"))
	AssertContains(t, p.RunCommand("run", "w", "--dry-run", "--param", "gate=x").Stderr, "differs from the source",
		"app.jar", "say.sh")
	p.Apply()
	p.Write("open", "")
	next := p.Run("w", "gate="+p.gatePath("open"))

	assertEqual(t, "the running job", p.WaitForWorkflow(running).Status, oozie.Succeeded)
	AssertContains(t, p.RequireSuccess("job", "output", running), "= old\n", "= Hello you\n")
	AssertContains(t, p.RequireSuccess("job", "output", next), "= new\n", "= Howdy you\n")
}

func TestFailureIsExplainedAndRerunSkipsWhatSucceeded(t *testing.T) {
	t.Parallel()
	p := NewProject(t, map[string]string{"main.hcl": `workflow "child" {
  param "source" { sensitive = true }
  step "fs" "publish" {
    move {
      source      = "@HOME@/${param.source}"
      destination = "@HOME@/published"
    }
  }
}

workflow "w" {
  param "source" { sensitive = true }
  step "fs" "once" {
    move {
      source      = "@HOME@/token"
      destination = "@HOME@/spent"
    }
  }
  step "workflow" "call" {
    use    = workflow.child
    params = { source = param.source }
  }
  step "check" "approved" {
    condition = fs::exists("@HOME@/approval")
    message   = "Nobody approved"
  }
  always {
    step "email" "report" {
      to      = ["report-@UNIQUE@@example.org"]
      subject = "done"
      body    = "done"
    }
  }
}`})
	p.WriteHDFSFile("token", "")
	p.Apply()
	failed := p.RequireFailure("run", "w", "--param", "source=hush-hush", "--wait")
	id := strings.TrimSpace(failed.Stdout)
	AssertContains(t, failed.Stderr, "Step call failed (main.hcl:19)", "Step publish failed (main.hcl:3)", "FS006",
		"source of a move does not exist", "KILLED")
	job := decodeJSON[jobs.Job](t, p.RequireSuccess("job", "show", id, "--format", "json"))
	child := job.Steps[slices.IndexFunc(job.Steps, func(step jobs.Step) bool { return step.Name == "call" })].ExternalID
	shown := failed.Stderr + p.RequireSuccess("job", "show", child, "--full") + p.RequireSuccess("job", "log",
		child) + p.RequireSuccess("job", "log", child, "--errors")
	AssertContains(t, shown, "Started by", p.Home+"/(sensitive)")
	AssertNotContains(t, shown, "hush-hush")

	// The step "once" would fail if it ran again.
	p.WriteHDFSFile("data", "")
	second := p.RequireFailure("job", "rerun", id, "--param", "source=data", "--wait")
	AssertContains(t, second.Stderr, "Skipping once", "Step approved failed (main.hcl:23)", "Nobody approved")
	AssertNotContains(t, p.RequireSuccess("job", "log", id)+p.RequireSuccess("job", "show", id, "--full"), "hush-hush")
	p.WriteHDFSFile("approval", "")
	AssertContains(t, p.RequireSuccess("job", "rerun", "w", "--wait"), id)
	assertEqual(t, "the reports", len(p.ListMails(p.Mailbox("report"))), 3)

	AssertContains(t, p.RequireFailure("job", "rerun", id).Stderr, "--all")
	AssertContains(t, p.RequireFailure("job", "rerun", id, "--all", "--wait").Stderr, "Step once failed")
}

func TestSuspendResumeKillAndFollow(t *testing.T) {
	t.Parallel()
	p := NewProject(t, map[string]string{"gate.sh": gateScript, "main.hcl": `
design "shell" "wait" {
  param "gate" {}
  script = "gate.sh"
  args   = [param.gate]
}`})
	p.Apply()
	var waited, followed bytes.Buffer
	waiting := p.Command("run", "wait", "--param", "gate="+p.gatePath("never"), "--wait")
	waiting.Stderr = &waited
	RequireNoError(t, waiting.Start())
	p.waitForGate("never")
	listing := decodeJSON[struct{ Jobs []jobs.Summary }](t,
		p.RequireSuccess("job", "list", "--status", "running", "--since", "1h", "--user", p.User, "--format", "json"))
	if len(listing.Jobs) != 1 {
		t.Fatalf("the running jobs: %+v", listing)
	}
	id := listing.Jobs[0].ID
	following := p.Command("job", "log", id, "--follow")
	following.Stdout = &followed
	RequireNoError(t, following.Start())

	AssertContains(t, p.RequireFailure("job", "rerun", id).Stderr, "only a job that has ended")
	AssertContains(t, p.RequireSuccess("job", "suspend", id), "is SUSPENDED.")
	AssertContains(t, p.RequireSuccess("job", "suspend", id), "already")
	AssertContains(t, p.RequireSuccess("job", "resume", id), "is RUNNING.")
	// Job control must work while the source is invalid.
	p.Edit("main.hcl", "[param.gate]", "[param.nothing]")
	AssertContains(t, p.RequireSuccess("job", "kill", id), "is KILLED.")
	AssertContains(t, p.RequireFailure("job", "resume", id).Stderr, "already ended as KILLED")
	AssertContains(t, p.RequireSuccess("job", "show", id), "design.wait", "KILLED")
	AssertContains(t, p.RequireSuccess("job", "definition", id), "<exec>gate.sh</exec>")
	AssertContains(t, p.RequireFailure("job", "show", "1-none-W").Stderr, "E0604", "no such job")
	assertEqual(t, "jobs before yesterday", p.RequireSuccess("job", "list", "--until", "1d"), "")

	if waiting.Wait() == nil {
		t.Errorf("run --wait succeeded on a killed job:\n%s", &waited)
	}
	AssertContains(t, waited.String(), "RUNNING", "The job is KILLED")
	RequireNoError(t, following.Wait())
	AssertContains(t, followed.String(), "Start action ["+id+"@wait]", "KillXCommand")
	assertEqual(t, "starts in the followed log", strings.Count(followed.String(), "Start action ["+id+"@wait]"), 1)
}

func TestUnknownQueueIsNamed(t *testing.T) {
	t.Parallel()
	p := NewProject(t, map[string]string{"main.hcl": `
design "shell" "lost" {
  command = "true"
  queue   = "no-such-queue"
}`})
	p.Apply()
	AssertContains(t, p.RequireFailure("run", "lost", "--wait").Stderr, "Step lost failed (main.hcl:2)",
		"no-such-queue")
}

func TestDoctorComparesTheServerWithTheTarget(t *testing.T) {
	t.Parallel()
	p := NewProject(t, map[string]string{"main.hcl": `design "shell" "s" { command = "true" }`})
	healthy := p.RequireSuccess("doctor")
	AssertContains(t, healthy, p.OozieVersion, "max_throttle", "distcp")
	AssertNotContains(t, healthy, "warning", "error")

	p.Write("main.hcl", "design \"shell\" \"s\" {\n  command = \"true\"\n  sharelib = [\"fortran\"]\n}")
	p.WriteTarget("oozie_version = \"4.3\"\nserver {\n timezone = \"GMT+0530\"\n max_retries = 9\n max_throttle = " +
		"7\n file_systems = [\"s3a\"]\n}")
	statuses := map[string]jobs.CheckStatus{}
	for _, finding := range decodeJSON[struct{ Findings []jobs.Finding }](t,
		p.RequireFailure("doctor", "--format", "json").Stdout).Findings {
		if finding.Status != jobs.Healthy {
			statuses[finding.Subject] = finding.Status
		}
	}
	expected := "map[file_systems:error max_retries:error max_throttle:warning sharelib:error timezone:error version:warning]"
	if p.IsOozie4() {
		expected = strings.Replace(expected, " version:warning", "", 1)
	}
	assertEqual(t, "the check statuses", fmt.Sprint(statuses), expected)
}
