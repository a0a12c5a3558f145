//go:build cluster

package clustertest

import (
	"bytes"
	"net"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/targets/jobs"
	"github.com/howdah-hcl/howdah/targets/store/storetest"
)

// waitForAggregation waits until the logs of a job's step are on HDFS, after which the NodeManager deletes its own.
func (p *Project) waitForAggregation(jobID, step string) {
	p.t.Helper()
	for _, action := range p.GetWorkflow(jobID).Actions {
		if action.Name != step {
			continue
		}
		directory := "/tmp/logs/" + p.User + "/logs/" + strings.Replace(action.ExternalID, "job", "application", 1)
		p.WaitUntil("the aggregated log in "+directory, func() bool {
			names := p.ListHDFSDir(directory)
			return len(names) == 1 && !strings.HasSuffix(names[0], ".tmp")
		})
	}
}

func TestStepLogIsReadWhileRunningAndAfterAggregation(t *testing.T) {
	t.Parallel()
	const firstLines, lastLine = "<b>&amp; é 日本 😀\n\nthe token is (sensitive)\n", "after the gate\n"
	p := NewProject(t, map[string]string{"gate.sh": gateScript, "load.sh": `#!/bin/sh
printf '<b>&amp; é 日本 😀\n\nthe token is %s\n' "$2"
sh gate.sh "$1"
echo after the gate
echo "no such table, for $2" >&2
exit 3
`, "main.hcl": `workflow "w" {
  param "gate" {}
  param "token" { sensitive = true }
  step "fs" "prepare" {
    mkdir { path = "@HOME@/data" }
  }
  step "shell" "load" {
    script = "load.sh"
    files  = ["gate.sh"]
    args   = [param.gate, param.token]
  }
}`})
	p.Apply()
	var outcome, followed bytes.Buffer
	waiting := p.Command("run", "w", "--wait", "--param", "gate="+p.gatePath("open"), "--param", "token=hush-hush")
	waiting.Stderr = &outcome
	RequireNoError(t, waiting.Start())
	p.waitForGate("open")
	p.WaitUntil("the running step's stdout", func() bool {
		return p.RunCommand("job", "log", "w@load", "--stdout").Stdout == firstLines
	})
	following := p.Command("job", "log", "w", "--stdout", "--follow")
	following.Stdout, following.Stderr = &followed, t.Output()
	RequireNoError(t, following.Start())
	AssertContains(t, p.RequireFailure("job", "log", "w@prepare", "--stdout").Stderr, "runs in the Oozie server")

	p.Write("open", "")
	_ = waiting.Wait()
	AssertContains(t, outcome.String(), "exit status was 3", "    "+lastLine, "    no such table, for (sensitive)\n")
	AssertNotContains(t, outcome.String(), "hush-hush", "not retried", "could not be read")
	RequireNoError(t, following.Wait())
	assertEqual(t, "the followed stdout", followed.String(), firstLines+lastLine)

	id := decodeJSON[jobs.Job](t, p.RequireSuccess("job", "show", "w", "--format", "json")).ID
	p.waitForAggregation(id, "load")
	// Without the configuration, the console URL names the ResourceManager and the NodeManager names the log server.
	for _, confDir := range []string{"", storetest.RequireEnv(t, "HOWDAH_TEST_HADOOP_CONF")} {
		p.Env = []string{"HADOOP_CONF_DIR=" + confDir}
		assertEqual(t, "stdout", p.RequireSuccess("job", "log", id+"@load", "--stdout"), firstLines+lastLine)
		assertEqual(t, "stderr", p.RequireSuccess("job", "log", id+"@load", "--stderr"), "no such table, for (sensitive)\n")
		// job show waits for YARN only briefly, and the machine may be busy.
		p.WaitUntil("the excerpt in job show", func() bool {
			return strings.Contains(p.RequireSuccess("job", "show", id), "no such table, for (sensitive)")
		})
	}

	silent, err := net.Listen("tcp", "127.0.0.1:0")
	RequireNoError(t, err)
	defer silent.Close()
	p.WriteTarget(`yarn_url = "http://` + silent.Addr().String() + `"`)
	AssertContains(t, p.RequireSuccess("job", "show", id), "Step load failed", "no response within 1s")
}

func TestFailedStepNamesItsCause(t *testing.T) {
	t.Parallel()
	const chatty = `
  command        = "seq"
  args           = ["-f", "key%g=value", "400"]
  capture_output = true
`
	for name, test := range map[string]struct {
		design   string
		expected []string
	}{
		"ssh output limit":   {`design "ssh" "d" {` + chatty + `host = "127.0.0.1"`, []string{"2,048 bytes"}},
		"shell output limit": {`design "shell" "d" {` + chatty, []string{"limit of 2048 bytes", "key400=value"}},
		"Java exception": {`design "java" "d" {
  jar        = "app.jar"
  main_class = "org.example.Missing"`, []string{"Last lines of stderr:", "ClassNotFoundException: Class org.example.Missing"}},
		"error code that is not retried": {`design "fs" "d" {
  move {
    source      = "@HOME@/missing"
    destination = "@HOME@/moved"
  }
  retry { max = 1 }`, []string{"It was not retried", "FS006 is not one"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := NewProject(t, map[string]string{"main.hcl": test.design + "\n}"})
			if name == "ssh output limit" && p.IsOozie4() {
				t.Skip("Oozie 4 truncates an ssh action's output, and reports no error")
			}
			p.WriteHDFSFile("app.jar", buildGreetingJar(t, "Hello"))
			p.Write("main.hcl", strings.Replace(p.Read("main.hcl"), `"app.jar"`, `"@HOME@/app.jar"`, 1))
			p.Apply()
			AssertContains(t, p.RequireFailure("run", "d", "--wait").Stderr, test.expected...)
		})
	}
}
