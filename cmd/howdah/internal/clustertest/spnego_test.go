//go:build cluster

package clustertest

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/faultcluster"
	"github.com/howdah-hcl/howdah/targets/jobs"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

func runClusterScript(t *testing.T, args ...string) string {
	t.Helper()
	command := exec.Command("../../../../testdata/cluster/cluster.sh", args...)
	command.Stderr = t.Output()
	output, err := command.Output()
	RequireNoError(t, err)
	return strings.TrimSpace(string(output))
}

func TestRunAgainstAServerThatRequiresSPNEGO(t *testing.T) {
	t.Parallel()
	p := NewProject(t, map[string]string{"main.hcl": `
design "fs" "mark" {
  touch { path = "@HOME@/marks/${wf::user()}" }
}`})
	p.Apply()
	RequireNoError(t, p.HDFS.Mkdir(p.Path("marks"), os.ModePerm))
	kdc := faultcluster.Start(t).KDC()
	t.Cleanup(func() { runClusterScript(t, "stop", "spnego") })
	p.OozieURL = runClusterScript(t, "spnego", kdc.Keytab("HTTP/localhost"), kdc.Conf)
	p.WriteTarget("")

	p.Env = []string{"KRB5_CONFIG=" + kdc.Conf, "KRB5CCNAME=" + p.gatePath("no-ticket")}
	AssertContains(t, p.RequireFailure("run", "mark").Stderr, "kinit")

	p.Env[1] = "KRB5CCNAME=" + kdc.Kinit("alice")
	AssertContains(t, p.RequireSuccess("doctor"), p.OozieVersion)
	id := p.Run("mark")
	assertEqual(t, "the marks", strings.Join(p.ListHDFSDir("marks"), " "), "alice")
	listing := decodeJSON[struct{ Jobs []jobs.Summary }](t, p.RequireSuccess("job", "list", "--format", "json"))
	if len(listing.Jobs) != 1 || listing.Jobs[0].ID != id || listing.Jobs[0].User != "alice" ||
		listing.Jobs[0].Status != oozie.Succeeded {
		t.Errorf("one submission left the jobs %+v", listing.Jobs)
	}
	p.RequireSuccess("job", "rerun", id, "--all", "--wait")

	t.Log("a job's owner is compared with the principal, not with the target's user")
	p.Write("schedule.hcl", `coordinator "c" {
  workflow    = design.mark
  every       = "1d"
  start       = "2090-01-01"
  concurrency = 1
}`)
	p.Apply()
	p.Edit("schedule.hcl", "concurrency = 1", "concurrency = 2")
	p.Env[1] = "KRB5CCNAME=" + kdc.Kinit("bob")
	AssertContains(t, p.RequireFailure("plan").Stderr, "belongs to alice, and this command runs as bob")
	p.Env[1] = "KRB5CCNAME=" + kdc.Kinit("alice")
	AssertContains(t, p.Apply(), "update coordinator.c")
}
