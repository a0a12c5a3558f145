//go:build cluster

package clustertest

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"testing"
)

// typeChecks contains, for each design of the example action-types, its params and a check of its result.
var typeChecks = map[string]struct {
	params func(p *Project) []string
	check  func(t *testing.T, p *Project, id string)
}{
	"mapreduce": {check: expectOutput("mapreduce", wordCounts)},
	"streaming": {check: expectOutput("streaming", "be\t\nnot\t\nor\t\nto\t\n")},
	"distcp":    {check: expectOutput("distcp", twoLines)},
	"pig":       {check: expectOutput("pig", "TO BE OR\nNOT TO BE\n")},
	"hive":      {check: expectOutput("hive", "8\n9\n")},
	"hive2":     {check: expectOutput("hive2", "8\n9\n")},
	"sqoop":     {check: expectOutput("sqoop", "1,saddle\n2,canopy\n")},
	"spark":     {check: expectOutput("spark", "spark says:TO BE OR\nspark says:NOT TO BE\n")},
	"java":      {check: expectCaptured("= Hello Oozie and Hadoop\n")},
	"shell":     {check: expectCaptured("= Hello Oozie\n", "arguments  = 2\n")},
	"ssh":       {check: expectCaptured("= Hello Oozie\n")},
	"custom":    {check: expectCaptured("= Hello Oozie\n")},
	"git": {
		params: func(p *Project) []string { return []string{"repository=file://" + createGitRepository(p)} },
		check:  expectOutput("git", "from git\n"),
	},
	"fs": {check: func(t *testing.T, p *Project, _ string) {
		info, err := p.HDFS.Stat(p.Path("output/fs/final"))
		RequireNoError(t, err)
		assertEqual(t, "the permissions", info.Mode().Perm(), fs.FileMode(0o750))
		assertEqual(t, "the flag", p.Exists("output/fs/final/_READY") && !p.Exists("output/fs/draft"), true)
	}},
	"email": {
		params: func(p *Project) []string { return []string{"to=" + p.Mailbox("reader")} },
		check: func(t *testing.T, p *Project, id string) {
			mails := p.ListMails(p.Mailbox("reader"))
			if len(mails) != 1 || mails[0].Subject != "Greetings from "+p.Unique+"-email" ||
				mails[0].Body != "Sent by job "+id+"." {
				t.Errorf("the mails: %+v", mails)
			}
		},
	},
}

// sharelibs has the sharelib of each design that an older server may lack.
var sharelibs = map[string]string{
	"streaming": "mapreduce-streaming", "hive2": "hive2", "sqoop": "sqoop", "spark": "spark", "git": "git",
}

func expectOutput(directory, expected string) func(*testing.T, *Project, string) {
	return func(t *testing.T, p *Project, _ string) {
		assertEqual(t, "the output", p.ReadOutputParts("output/"+directory), expected)
	}
}

func expectCaptured(lines ...string) func(*testing.T, *Project, string) {
	return func(t *testing.T, p *Project, id string) {
		AssertContains(t, p.RequireSuccess("job", "output", id), lines...)
	}
}

func createGitRepository(p *Project) string {
	p.Write("repository/file.txt", "from git\n")
	dir := filepath.Join(p.Dir, "repository")
	for _, args := range [][]string{{"init", "-b", "main"}, {"add", "."}, {"commit", "-m", "Add a file"}} {
		settings := []string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.org", "-c",
			"commit.gpgsign=false"}
		if output, err := exec.Command("git", append(settings, args...)...).CombinedOutput(); err != nil {
			p.t.Fatalf("git %s: %v\n%s", args[0], err, output)
		}
	}
	return dir
}

func TestEveryTypeRunsInBothLayouts(t *testing.T) {
	t.Parallel()
	for _, layout := range []string{"pinned", "classic"} {
		for name, design := range typeChecks {
			t.Run(layout+"/"+name, func(t *testing.T) {
				t.Parallel()
				p := NewExample(t, "action-types")
				if sharelib, isRequired := sharelibs[name]; isRequired {
					p.RequireSharelib(sharelib)
				}
				p.Env = []string{"HOWDAH_VAR_data=" + p.Home, "HOWDAH_VAR_lib_layout=" + layout}
				p.WriteHDFSFile("input/a.txt", twoLines)
				p.Apply("--only", "design."+name)
				var params []string
				if design.params != nil {
					params = design.params(p)
				}
				AssertContains(t, p.RequireSuccess(buildRunArguments(name, params, "--dry-run")...), "Oozie accepts")
				design.check(t, p, p.Run(name, params...))
			})
		}
	}
}
