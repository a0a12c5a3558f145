//go:build cluster

package clustertest

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/colinmarc/hdfs/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/templates"
	"github.com/howdah-hcl/howdah/targets/jobs"
)

// These tests run the settings whose XML depends on how Oozie and its engines treat text.

// deploySettingsProject deploys one design, "d", with an input file and the libraries of the example action-types.
func deploySettingsProject(t *testing.T, design string, files map[string]string) *Project {
	t.Helper()
	p := NewProject(t, files)
	example, err := fs.Sub(templates.Examples, "action-types/lib")
	RequireNoError(t, err)
	RequireNoError(t, os.CopyFS(filepath.Join(p.Dir, "lib"), example))
	p.Write("main.hcl", design)
	p.WriteHDFSFile("input/a.txt", twoLines)
	p.Apply()
	return p
}

func (p *Project) getCapturedOutput(id, step string) map[string]string {
	p.t.Helper()
	var output jobs.Output
	RequireNoError(p.t, json.Unmarshal([]byte(p.RequireSuccess("job", "output", id, "--format", "json")), &output))
	return output.Captured[step]
}

func TestEmptyArgumentsReachMain(t *testing.T) {
	t.Parallel()
	if Connect(t).IsOozie4() {
		t.Skip("Oozie 4 drops empty arguments, so the compiler rejects this design")
	}
	p := deploySettingsProject(t, `design "java" "d" {
  param "optional" { default = "" }
  jar            = "lib/greeting.jar"
  main_class     = "org.example.Greeting"
  java_opts      = "-Xmx200m"
  args           = ["a", "", param.optional, "z"]
  capture_output = true
}`, nil)
	assertEqual(t, "the greeting", p.getCapturedOutput(p.Run("d"), "d")["greeting"], "Hello a and  and  and z")
}

func TestShellSettings(t *testing.T) {
	t.Parallel()
	p := deploySettingsProject(t, `design "shell" "d" {
  param "scratch" {}
  command = "/bin/sh"
  args    = ["-c", "echo empty=[$1]; echo file=$(cat link); echo archive=$(ls unpacked/org); echo env=$A $B [$${E-unset}] [$${F-unset}]", "sh", ""]
  files    = ["note.txt#link"]
  archives = ["lib/greeting.jar#unpacked"]
  env      = { E = "", F = wf::conf("unset"), A = "x=1" }
  queue    = "production"
  launcher {
    memory_mb = 3072
    env       = { B = "two" }
  }
  prepare { mkdir = [param.scratch] }
  capture_output = true
}`, map[string]string{"note.txt": "noted"})
	id := p.Run("d", "scratch="+p.Path("scratch"))
	assertEqual(t, "the captured values", fmt.Sprint(p.getCapturedOutput(id, "d")),
		"map[archive:example empty:[] env:x=1 two [] [] file:noted]")
	assertEqual(t, "the prepared directory", p.Exists("scratch"), true)
}

func TestSSHArgumentsSurviveTheRemoteShell(t *testing.T) {
	t.Parallel()
	p := deploySettingsProject(t, `design "ssh" "d" {
  param "text" {}
  param "pin" { sensitive = true }
  host           = "127.0.0.1"
  command        = "printf"
  args           = ["all=[%s][%s][%s][%.2s]", "it's $HOME; *", "", param.text, param.pin]
  capture_output = true
}`, nil)
	id := p.Run("d", "text=a  'b' `c` | * 1+1", "pin=Kq7 *&~")
	assertEqual(t, "the arguments", p.getCapturedOutput(id, "d")["all"], "[it's $HOME; *][][a  'b' `c` | * 1+1][Kq]")
	AssertNotContains(t, p.RequireSuccess("job", "show", id, "--full"), "Kq7")
}

func TestStreamingSettings(t *testing.T) {
	t.Parallel()
	Connect(t).RequireSharelib("mapreduce-streaming")
	p := deploySettingsProject(t, `design "streaming" "d" {
  param "format" {}
  mapper     = "sh map.sh 1+1 ${param.format}"
  env        = { MARK = "a=b" }
  files      = ["map.sh"]
  input_dir  = "@HOME@/input"
  output_dir = "@HOME@/out"
  queue      = "production"
  properties = { "mapreduce.job.reduces" = 0, "mapreduce.job.maps" = 1 }
}`, map[string]string{"map.sh": "cat >/dev/null; echo \"$1 $2 $MARK $mapreduce_job_queuename\"\n"})
	p.Run("d", "format=%d+%s")
	assertEqual(t, "the output", p.ReadOutputParts("out"), "1+1 %d+%s a=b production\t\n")
}

func TestPigParamsAreText(t *testing.T) {
	t.Parallel()
	p := deploySettingsProject(t, `design "pig" "d" {
  param "text" {}
  script        = "tag.pig"
  script_params = { FIXED = "two \"words\", a=b", PATH = "/a b/${param.text}", GIVEN = param.text }
}`, map[string]string{"tag.pig": `lines = LOAD '@HOME@/input';
tagged = FOREACH lines GENERATE '$FIXED', '$PATH', '${GIVEN}';
STORE tagged INTO '@HOME@/out';`})
	AssertContains(t, p.RequireFailure("run", "d", "--param", "text=$PATH").Stderr, "Pig changes")
	p.Run("d", "text=`id` #z")
	assertEqual(t, "the output", p.ReadOutputParts("out"),
		strings.Repeat("two \"words\", a=b\t/a b/`id` #z\t`id` #z\n", 2))
}

func TestHiveQueryKeepsItsOwnVariables(t *testing.T) {
	t.Parallel()
	p := deploySettingsProject(t, `design "hive" "d" {
  query         = "dfs -mkdir @HOME@/$${NAME};"
  script_params = { NAME = "a=b" }
}`, nil)
	p.Run("d")
	assertEqual(t, "the directory", p.Exists("a=b"), true)
}

func TestFileSystemOperationsAndAttachments(t *testing.T) {
	t.Parallel()
	setrep, replication := "setrep {\n path = param.file\n factor = 2\n}", "2"
	if Connect(t).IsOozie4() {
		setrep, replication = "", "1"
	}
	p := deploySettingsProject(t, `workflow "d" {
  param "file" {}
  step "fs" "arrange" {
    mkdir { path = "@HOME@/tree/deep" }
    touch { path = "@HOME@/tree/deep/flag" }
    chgrp {
      path      = "@HOME@/tree"
      group     = "analysts"
      recursive = true
    }
    chmod {
      path        = "@HOME@/tree"
      permissions = "rwx------"
    }
    `+setrep+`
    delete {
      path       = "@HOME@/absent"
      skip_trash = false
    }
  }
  step "email" "send" {
    to          = ["to-@UNIQUE@@example.org"]
    bcc         = ["bcc-@UNIQUE@@example.org"]
    subject     = "Counts"
    body        = "Attached"
    attachments = [param.file]
  }
}`, nil)
	p.Run("d", "file="+p.Path("input/a.txt"))
	describe := func(name string) string {
		info, err := p.HDFS.Stat(p.Path(name))
		RequireNoError(t, err)
		status := info.Sys().(*hdfs.FileStatus)
		return fmt.Sprintf("%o %s %d", info.Mode().Perm(), status.GetGroup(), status.GetBlockReplication())
	}
	assertEqual(t, "tree", describe("tree"), "700 analysts 0")
	assertEqual(t, "tree/deep", describe("tree/deep"), "755 analysts 0")
	assertEqual(t, "the flag", describe("tree/deep/flag"), "644 analysts 1")
	assertEqual(t, "the input", describe("input/a.txt"), "644 supergroup "+replication)
	mails := p.ListMails(p.Mailbox("bcc"))
	if len(mails) != 1 {
		t.Fatalf("the mails: %+v", mails)
	}
	AssertContains(t, mails[0].Body, "Attached", "filename=a.txt", "not to be")
}

func TestLongJarListReachesTheClassPath(t *testing.T) {
	t.Parallel()
	files := map[string]string{"jars/main.jar": buildGreetingJar(t, "Howdy")}
	for i := range 25 {
		files[fmt.Sprintf("jars/z%d.jar", i)] = emptyJar
	}
	p := deploySettingsProject(t, `design "java" "d" {
  libs           = ["jars/*.jar"]
  main_class     = "org.example.Greeting"
  args           = ["all"]
  capture_output = true
}`, files)
	assertEqual(t, "the greeting", p.getCapturedOutput(p.Run("d"), "d")["greeting"], "Howdy all")
}

var emptyJar = "PK\x05\x06" + strings.Repeat("\x00", 18)

func TestXMLForOlderServersRuns(t *testing.T) {
	t.Parallel()
	p := NewExample(t, "action-types")
	p.WriteTarget(`oozie_version = "4.3"`)
	programs := p.Read("programs.hcl")
	p.Write("programs.hcl", programs[:strings.Index(programs, `design "git"`)])
	p.Apply()
	for _, name := range p.ListHDFSDir("apps/workflows") {
		var params []string
		if name == "email" {
			params = []string{"to=" + p.Mailbox("nobody")}
		}
		p.RequireSuccess(buildRunArguments(name, params, "--dry-run")...)
	}
	assertEqual(t, "the greeting", p.getCapturedOutput(p.Run("java"), "java")["greeting"], "Hello Oozie and Hadoop")
}
