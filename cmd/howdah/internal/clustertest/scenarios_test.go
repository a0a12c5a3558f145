//go:build cluster

package clustertest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/store/storetest"
)

const (
	twoLines   = "to be or\nnot to be\n"
	wordCounts = "be\t2\nnot\t1\nor\t1\nto\t2\n"
)

func assertEqual[T comparable](t *testing.T, description string, got, expected T) {
	t.Helper()
	if got != expected {
		t.Errorf("%s: got %#v, expected %#v", description, got, expected)
	}
}

func TestMapReduceWordCount(t *testing.T) {
	t.Parallel()
	p := NewExample(t, "wordcount")
	p.WriteHDFSFile("books/a.txt", twoLines)
	p.Apply()
	AssertContains(t, p.ReadHDFSFile("apps/workflows/wordcount/job.properties"), "nameNode=", "resourceManager=",
		"oozie.use.system.libpath=false")
	assertEqual(t, "lib/WordCount.jar", p.Exists("apps/workflows/wordcount/lib/WordCount.jar"), true)

	id := p.Run("wordcount", "input="+p.Path("books"), "output="+p.Path("counts"))
	assertEqual(t, "the counts", p.ReadOutputParts("counts"), wordCounts)
	AssertContains(t, p.RequireSuccess("job", "output", id), p.Path("counts/part-r-00000"), "_SUCCESS")
	assertEqual(t, "job output --print", p.RequireSuccess("job", "output", "wordcount", "--print"), wordCounts)
	AssertContains(t, p.RequireSuccess("job", "show", id, "--full"), "design.wordcount", "org.example.WordCount$Split",
		"application_", "job_", "/proxy/")
}

func TestOoziesCommandLineRunsABuiltTree(t *testing.T) {
	t.Parallel()
	p := NewExample(t, "wordcount")
	p.Edit("main.hcl", `"classic"`, `"pinned"`)
	p.WriteHDFSFile("books/a.txt", twoLines)
	p.RequireSuccess("build")
	tree := os.DirFS(filepath.Join(p.Dir, "build"))
	RequireNoError(t, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			p.WriteHDFSFile("apps/"+name, p.Read("build/"+name))
		}
		return err
	}))

	output, err := exec.CommandContext(t.Context(), storetest.RequireEnv(t, "HOWDAH_TEST_OOZIE_CLI"), "job", "-oozie",
		p.OozieURL, "-run",
		"-config", filepath.Join(p.Dir, "build/workflows/wordcount/job.properties"),
		"-Dinput="+p.Path("books"), "-Doutput="+p.Path("counts")).CombinedOutput()
	_, id, found := strings.Cut(string(output), "job: ")
	if err != nil || !found {
		t.Fatalf("oozie job -run: %v\n%s", err, output)
	}
	assertEqual(t, "the job", p.WaitForWorkflow(strings.TrimSpace(id)).Status, oozie.Succeeded)
	assertEqual(t, "the counts", p.ReadOutputParts("counts"), wordCounts)
}

func TestLogParserGetsItsArgumentsAsWritten(t *testing.T) {
	t.Parallel()
	p := NewExample(t, "log-parser")
	RequireNoError(t, os.RemoveAll(filepath.Join(p.Dir, "schedule.hcl")))
	p.WriteHDFSFile("app.log", "02 Jan,10:00:00 a.b.Shop - opened\nnoise\n02 Jan,10:00:07 a.b.Till - R&D <paid>\n")
	p.Apply()
	call := func(output, filter string) string {
		return fmt.Sprintf("argument: %s\nargument: %s\nargument: %%d{dd MMM,HH:mm:ss} %%C{3} - %%m%%n\nargument: "+
			"%s\nnative library: true\n",
			p.Path("app.log"), p.Path(output), filter)
	}
	const paid = "02 Jan,10:00:07\ta.b.Till\tR&D <paid>\n"

	first := p.Run("parse", "log="+p.Path("app.log"), "output="+p.Path("all"))
	expected := call("all", "")
	if p.IsOozie4() {
		AssertContains(t, p.RunCommand("validate").Stderr, "drops an empty argument")
		expected = strings.Replace(expected, "argument: \n", "", 1)
	}
	assertEqual(t, "the call with no filter", p.ReadHDFSFile("all/_call"), expected)
	assertEqual(t, "all events", p.ReadOutputParts("all"), "02 Jan,10:00:00\ta.b.Shop\topened\n"+paid)

	second := p.Run("parse", "log="+p.Path("app.log"), "output="+p.Path("some"), "filter=R&D <")
	assertEqual(t, "the call with a filter", p.ReadHDFSFile("some/_call"), call("some", "R&D <"))
	assertEqual(t, "the filtered events", p.RequireSuccess("job", "output", "parse", "--print"), paid)

	history := strings.Split(strings.TrimSpace(p.RequireSuccess("job", "list", "parse")), "\n")
	if len(history) != 3 || !strings.HasPrefix(history[1], second) || !strings.HasPrefix(history[2], first) {
		t.Errorf("the history is not the two runs, newest first: %q", history)
	}
}

func TestPasswordReachesTheActionAndNoFileOrOutput(t *testing.T) {
	t.Parallel()
	p := NewExample(t, "swift-wordcount")
	const password = `Kq7&zz<"w x`
	p.WriteHDFSFile("input.txt", twoLines)
	p.Apply()
	params := []string{"input=" + p.URI("input.txt"), "output=" + p.URI("counts.txt"), "username=reader"}
	AssertContains(t, p.RequireFailure(buildRunArguments("wordcount", params)...).Stderr, "HOWDAH_PARAM_password")

	p.Env = []string{"HOWDAH_PARAM_password=" + password}
	result := p.RunCommand(buildRunArguments("wordcount", params, "--wait")...)
	assertEqual(t, result.String(), result.Status, 0)
	var javaHash int32
	for _, c := range password {
		javaHash = 31*javaHash + c
	}
	assertEqual(t, "the counts", p.ReadHDFSFile("counts.txt"),
		fmt.Sprintf("# counted for reader, password check %d\n%s", javaHash&0xff, wordCounts))

	id, shown := strings.TrimSpace(result.Stdout), result.Stderr
	for _, args := range [][]string{{"show", "--full"}, {"show", "--format", "json"}, {"log"}, {"definition"},
		{"output"}, {"output", "--print"}} {
		shown += p.RequireSuccess(append([]string{"job", args[0], id}, args[1:]...)...)
	}
	AssertContains(t, shown, "fs.swift.service.objects.password", "<value>(sensitive)</value>")
	RequireNoError(t, p.HDFS.Walk(p.Root, func(name string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			shown += p.ReadHDFSFile(name)
		}
		return err
	}))
	AssertNotContains(t, shown, "Kq7")
}
