//go:build cluster

package clustertest

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/store/storetest"
)

// importOwnRoot replaces the project with an import of its own root.
func (p *Project) importOwnRoot() string {
	p.t.Helper()
	RequireNoError(p.t, os.Remove(filepath.Join(p.Dir, "target.hcl")))
	return p.RequireSuccess("import", p.URI(p.Root), "--out", ".")
}

// submitWithOozieCLI starts a job with Oozie's own command line, from a properties file on HDFS.
func (p *Project) submitWithOozieCLI(name, option string) string {
	p.t.Helper()
	file := filepath.Join(p.t.TempDir(), "job.properties")
	RequireNoError(p.t, os.WriteFile(file, []byte(p.ReadHDFSFile(name)), 0o600))
	out, err := exec.Command(storetest.RequireEnv(p.t, "HOWDAH_TEST_OOZIE_CLI"), "job", "-oozie", p.OozieURL, "-config",
		file, option).Output()
	_, id, found := strings.Cut(string(out), "job: ")
	if err != nil || !found {
		p.t.Fatalf("submitting %s: %v\n%s", name, err, out)
	}
	return strings.TrimSpace(id)
}

// Oozie's own examples run, are imported from HDFS and deployed over themselves, and run again.
func TestImportedExamplesGiveTheSameResults(t *testing.T) {
	t.Parallel()
	corpus := os.Getenv("HOWDAH_TEST_CORPUS")
	if corpus == "" {
		t.Skip("HOWDAH_TEST_CORPUS is not set to a directory of real Oozie applications")
	}
	p, jars := NewProject(t, nil), t.TempDir()
	if out, err := exec.Command("mvn", "-B", "-q", "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy",
		"-Dartifact=org.apache.oozie:oozie-examples:5.2.1", "-DoutputDirectory="+jars).CombinedOutput(); err != nil {
		t.Fatalf("fetching the examples' classes: %v\n%s", err, out)
	}
	jar, err := os.ReadFile(filepath.Join(jars, "oozie-examples-5.2.1.jar"))
	RequireNoError(t, err)
	localizer := strings.NewReplacer("hdfs://localhost:8020", p.NameNode, "localhost:8032", p.ResourceManager,
		"examplesRoot=examples", "examplesRoot="+p.Unique)
	workflows := []string{"shell", "java-main", "map-reduce"}
	for _, app := range append(workflows, "aggregator") {
		for _, name := range []string{"workflow.xml", "job.properties", "coordinator.xml"} {
			if data, err := os.ReadFile(filepath.Join(corpus, "apache-oozie/examples/src/main/apps", app,
				name)); err == nil {
				p.WriteHDFSFile("apps/"+app+"/"+name, localizer.Replace(string(data)))
			}
		}
		p.WriteHDFSFile("apps/"+app+"/lib/oozie-examples.jar", string(jar))
	}
	p.WriteHDFSFile("input-data/text/data.txt", "to be\nor not\n")
	for at := time.Date(2010, 1, 1, 0, 20, 0, 0, time.UTC); at.Hour() < 3; at = at.Add(20 * time.Minute) {
		p.WriteHDFSFile(at.Format("input-data/rawLogs/2006/01/02/15/04/")+"log.txt",
			strings.Repeat(" ", at.Hour()*60+at.Minute())+"\nlogged\n")
		p.WriteHDFSFile(at.Format("input-data/rawLogs/2006/01/02/15/04/")+"_SUCCESS", "")
	}
	results := func(ids []string, coordinator string) map[string]string {
		found := map[string]string{}
		for _, id := range ids {
			job := p.WaitForWorkflow(id)
			found[job.Name] = string(job.Status)
			for _, action := range job.Actions {
				_, data, _ := strings.Cut(action.Data, "my_output")
				found[job.Name+" "+action.Name] = fmt.Sprint(action.Status, " ", action.Transition, " ",
					strings.TrimSpace(data))
			}
		}
		p.WaitUntil("the end of "+coordinator, func() bool {
			job, err := p.Oozie.GetCoordinator(t.Context(), coordinator, oozie.ActionQuery{})
			RequireNoError(t, err)
			found[job.Name] = string(job.Status)
			return job.Status.IsFinished()
		})
		for _, dir := range []string{"map-reduce", "aggregator/aggregatedLogs/2010/01/01/01",
			"aggregator/aggregatedLogs/2010/01/01/02"} {
			found[dir] = p.ReadOutputParts("output-data/" + dir)
		}
		RequireNoError(t, p.HDFS.RemoveAll(p.Path("output-data")))
		return found
	}

	var ids []string
	aggregator := p.submitWithOozieCLI("apps/aggregator/job.properties", "-run")
	for _, app := range workflows {
		ids = append(ids, p.submitWithOozieCLI("apps/"+app+"/job.properties", "-run"))
	}
	expected := results(ids, aggregator)
	AssertContains(t, fmt.Sprint(expected), "shell-wf:SUCCEEDED", "java-main-wf:SUCCEEDED", "map-reduce-wf:SUCCEEDED",
		"aggregator-coord:SUCCEEDED", "Hello Oozie", "or not", "logged")

	AssertContains(t, p.importOwnRoot(), "5 equivalent, 0 different, 0 failed")
	p.Edit("aggregator.coordinator.hcl", "autostart = false", "catch_up = true")
	p.Apply()
	AssertContains(t, p.ReadHDFSFile("apps/shell/job.properties"), "written by Howdah")
	ids = nil
	for _, app := range workflows {
		ids = append(ids, p.Start("workflow."+app))
	}
	jobs, err := p.Oozie.ListCoordinators(t.Context(), oozie.Filter{})
	RequireNoError(t, err)
	for _, job := range jobs {
		if strings.Contains(job.Path, p.Unique) && job.ID != aggregator {
			if got := results(ids, job.ID); !maps.Equal(got, expected) {
				t.Errorf("the imported jobs produced\n%q\nand the originals\n%q", got, expected)
			}
			return
		}
	}
	t.Fatal("apply started no coordinator")
}

// The steps of the migration guide, on a coordinator that is running.
func TestMigration(t *testing.T) {
	t.Parallel()
	p, start := NewProject(t, nil), hoursAgo(1)
	p.WriteHDFSFile("apps/mark/workflow.xml", `<workflow-app xmlns="uri:oozie:workflow:0.4" name="mark-${who}"><start to="mark"/>
<action name="mark"><fs><mkdir path="${home}/marks/${who}/${time}_old_${wf:id()}"/></fs><ok to="end"/><error to="fail"/></action>
<kill name="fail"><message>No mark</message></kill><end name="end"/></workflow-app>`)
	p.WriteHDFSFile("apps/datasets.xml", `<datasets><dataset name="gate" frequency="60" initial-instance="${start}" timezone="UTC">
<uri-template>${home}/gate/${YEAR}${MONTH}${DAY}${HOUR}${MINUTE}</uri-template></dataset></datasets>`)
	p.WriteHDFSFile("apps/mark/coordinator.xml", `<coordinator-app xmlns="uri:oozie:coordinator:0.2" name="${who}" frequency="${coord:hours(1)}" start="${start}" end="2099-01-01T00:00Z" timezone="UTC">
<controls><timeout>-1</timeout></controls><datasets><include>${home}/apps/datasets.xml</include></datasets>
<input-events><data-in name="gate" dataset="gate"><instance>${coord:current(0)}</instance></data-in></input-events>
<action><workflow><app-path>${home}/apps/mark</app-path>
<configuration><property><name>time</name><value>${coord:formatTime(coord:nominalTime(), 'yyyyMMddHHmm')}</value></property></configuration>
</workflow></action></coordinator-app>`)
	p.WriteHDFSFile("apps/mark/job.properties",
		fmt.Sprintf("jobTracker=%s\nhome=%s\nwho=%s\nstart=%s\noozie.coord.application.path=${home}/apps/mark\n",
			p.ResourceManager, p.URI(p.Home), p.Unique, start.Format(oozieTimeLayout)))
	id := p.submitWithOozieCLI("apps/mark/job.properties", "-run")
	run := func(at time.Time, note string) {
		p.WriteHDFSFile("gate/"+at.Format(markerTimeLayout)+"/_SUCCESS", "")
		p.waitForMarkers(p.Unique, at, note)
	}
	run(start, "old")

	AssertContains(t, p.importOwnRoot(), "3 equivalent")
	p.Edit("project.hcl", `"4.3"`, strconv.Quote(p.OozieVersion[:len("5.2")]))
	p.applyAndConverge("coordinator.mark is not started")
	p.Write("adopt.hcl", fmt.Sprintf("adopt {\n  to = coordinator.mark\n  id = %q\n}\n", id))
	p.applyAndConverge("adopts the job")
	p.Edit("project.hcl", `"classic"`, `"pinned"`)
	p.Edit("mark.hcl", "_old_", "_new_")
	p.Apply()
	AssertContains(t, p.RequireSuccess("plan"), "No changes.")
	run(start.Add(time.Hour), "new")
	if markers := p.listMarkers(p.Unique); len(markers) != 2 || len(markers[start.Format(markerTimeLayout)]) != 1 {
		t.Errorf("expected one run for each time, got %v", markers)
	}
	AssertContains(t, p.RequireSuccess("status"), id)
}
