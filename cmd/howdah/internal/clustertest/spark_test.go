//go:build cluster

package clustertest

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

// sparkCluster is YARN 3 and an Oozie server with Spark 3.5 as the sharelibs spark and spark3.
type sparkCluster struct {
	// settings are the name=value lines of `cluster.sh spark`.
	settings map[string]string
	// sourceDir has the programs of testdata/spark, and their jars.
	sourceDir string
}

func startSparkCluster(t *testing.T) *sparkCluster {
	if !strings.HasPrefix(Connect(t).OozieVersion, "5.2.") {
		t.Skip("the server for Spark 3 is Oozie 5.2, whichever version is selected")
	}
	t.Cleanup(func() {
		runClusterScript(t, "stop", "spark", "hadoop3-nodemanager", "hadoop3-historyserver", "hadoop3-resourcemanager")
	})
	c := &sparkCluster{settings: map[string]string{}, sourceDir: t.TempDir()}
	for line := range strings.Lines(runClusterScript(t, "spark")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		c.settings[name] = value
	}
	RequireNoError(t, os.CopyFS(c.sourceDir, os.DirFS("testdata/spark")))
	for _, args := range [][]string{
		{"javac", "-proc:none", "-cp", filepath.Join(c.settings["spark_jars"], "*"), "Job.java", "Quote.java"},
		{"jar", "cf", "job.jar", "Job.class"}, {"jar", "cf", "quote.jar", "Quote.class"},
	} {
		command := exec.Command(filepath.Join(c.settings["jdk"], "bin", args[0]), args[1:]...)
		command.Dir, command.Stderr = c.sourceDir, t.Output()
		RequireNoError(t, command.Run())
	}
	return c
}

// newProject returns a project with the programs, whose design "job" has settings in addition to common ones.
func (c *sparkCluster) newProject(t *testing.T, platform, layout, settings string) *Project {
	p := NewProject(t, map[string]string{"suffix.txt": "!\n", "main.hcl": fmt.Sprintf(`
project "spark" { lib_layout = %q }

design "spark" "job" {
  libs = ["quote.jar"]
  args = ["@NAMENODE@@HOME@/input", "@NAMENODE@@HOME@/output"]
  conf = {
    "spark.executor.instances" = "1"
    "spark.pyspark.python"     = %q
  }
  %s
}`, layout, c.settings["python"], settings)})
	RequireNoError(t, os.CopyFS(p.Dir, os.DirFS(c.sourceDir)))
	p.OozieURL, p.ResourceManager = c.settings["oozie_url"], c.settings["resource_manager"]
	var err error
	p.Oozie, err = oozie.New(p.OozieURL, p.User, http.DefaultClient)
	RequireNoError(t, err)
	p.WriteTarget(fmt.Sprintf("platform = %q", platform))
	p.Apply()
	return p
}

const (
	javaJob   = "jar = \"job.jar\"\n  main_class = \"Job\"\n  files = [\"suffix.txt\"]\n"
	pythonJob = "jar = \"job.py\"\n  files = [\"suffix.txt\", \"quote.py\"]\n"
)

// The test is not parallel: it has servers of its own, and each job has three JVMs.
func TestSpark3RunsOnYARN(t *testing.T) {
	c := startSparkCluster(t)
	// A job takes about 50 seconds of CPU time, so spark has each pair of values and not each combination.
	for _, test := range []struct{ element, language, mode, layout string }{
		{"spark", "java", "client", "pinned"}, {"spark", "java", "cluster", "classic"},
		{"spark", "python", "client", "classic"}, {"spark", "python", "cluster", "pinned"},
		{"spark3", "java", "cluster", "pinned"}, {"spark3", "python", "client", "classic"},
	} {
		t.Run(strings.Join([]string{test.element, test.language, test.mode, test.layout}, "/"), func(t *testing.T) {
			t.Parallel()
			settings := map[string]string{"java": javaJob, "python": pythonJob}[test.language]
			// Client mode is the default.
			if test.mode == "cluster" {
				settings += `mode = "cluster"`
			}
			platform := map[string]string{"spark": "apache", "spark3": "cloudera-7.3"}[test.element]
			p := c.newProject(t, platform, test.layout, settings)
			p.WriteHDFSFile("input", "to be\n")
			id := p.Run("job")
			AssertContains(t, p.RequireSuccess("job", "definition", id), "<"+test.element+" xmlns=")
			assertEqual(t, "the output", p.ReadOutputParts("output"), "<to be>!\n")
			AssertContains(t, p.RequireSuccess("job", "log", id, "--stdout"), "<yarn "+test.mode+" 3.5.5>!\n")
		})
	}
	t.Run("failed driver", func(t *testing.T) {
		t.Parallel()
		p := c.newProject(t, "apache", "pinned", pythonJob+`mode = "cluster"
  spark_opts = ["--conf", "spark.yarn.maxAppAttempts=1"]`)
		p.Env = []string{"HADOOP_CONF_DIR=" + c.settings["hadoop_conf"]}
		AssertContains(t, p.RequireFailure("run", "job", "--wait").Stderr, "Input path does not exist")
	})
}
