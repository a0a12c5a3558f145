//go:build cluster

package clustertest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/faultcluster"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/store"
	"github.com/howdah-hcl/howdah/targets/store/hdfs"
)

// TestHDFSFaults injects cumulative faults into one cluster, so its parts run in order.
func TestHDFSFaults(t *testing.T) {
	t.Parallel()
	const size = "--var=size=12"
	cluster := faultcluster.Start(t).HighlyAvailable()
	p := NewProject(t, map[string]string{"main.hcl": manyDesignsProject})
	p.Env = append(p.Env, "HADOOP_CONF_DIR="+cluster.ConfDir)
	root := cluster.URI + "/apps"
	p.setRoot(root, "")
	p.Apply(size)
	direct, err := hdfs.NewWithConf(&release.Target{Root: root, User: "reader"}, cluster.ConfDir)
	RequireNoError(t, err)
	files := store.WithRetries(direct, store.ClusterRetryPolicy)
	defer files.Close()
	defer watchConsistency(t, files)()
	assertConverges := func(v string) {
		t.Helper()
		p.Apply(size, formatVersionFlag(v))
		AssertContains(t, p.RequireSuccess("plan", size, formatVersionFlag(v)), "No changes.")
	}

	t.Log("safe mode, before an apply and in the middle of one")
	cluster.EnterSafeMode()
	AssertContains(t, p.RequireSuccess("plan", size, formatVersionFlag("safe")), "12 to change")
	p.requireFailureWithoutChanges(t, files, "safe mode", "apply", "--auto-approve", size, formatVersionFlag("safe"))
	cluster.LeaveSafeMode()
	apply := p.injectDuringApply(t, files, size, ".howdah/journal.json",
		func(*backgroundRun) { cluster.EnterSafeMode() })
	AssertContains(t, apply.waitForResult().Stdout, "safe mode", "howdah unlock")
	cluster.LeaveSafeMode()
	p.RequireSuccess("unlock", "--force")
	assertConverges("safe")

	t.Log("a full quota, of space and of names")
	cluster.SetQuota("/apps", faultcluster.NoQuota, 4<<20)
	p.Write("big.hcl", `design "shell" "big" { script = "big.sh" }`)
	p.Write("big.sh", strings.Repeat("#", 2<<20))
	p.requireFailureWithoutChanges(t, files, "quota", "apply", "--auto-approve", size, formatVersionFlag("quota"))
	p.Write("big.hcl", "")
	cluster.SetQuota("/apps", strings.Count(describeTree(t, files, "."), "\n")+60, faultcluster.NoQuota)
	AssertContains(t, p.RequireFailure("apply", "--auto-approve", size, formatVersionFlag("quota")).Stderr, "quota")
	cluster.SetQuota("/apps", faultcluster.NoQuota, faultcluster.NoQuota)
	assertConverges("quota")

	t.Log("erasure coding")
	cluster.ErasureCode("/striped")
	p.setRoot(cluster.URI+"/striped/apps", "")
	AssertContains(t, p.RequireFailure("apply", "--auto-approve").Stderr, "erasure-coded", "webhdfs_url")
	p.setRoot(cluster.URI+"/striped/apps", fmt.Sprintf("webhdfs_url = %q", cluster.WebHDFS))
	AssertContains(t, p.Apply("--var=size=1"), "1 added")
	p.setRoot(root, "")

	t.Log("WebHDFS, with the NameNode on standby listed first")
	web := NewProject(t, map[string]string{"main.hcl": manyDesignsProject})
	web.setRoot(cluster.URI+"/web", fmt.Sprintf("webhdfs_url = [%q, %q]", cluster.StandbyWebHDFS, cluster.WebHDFS))
	AssertContains(t, web.Apply("--var=size=1"), "1 added")

	t.Log("one DataNode of three dies in the middle of an apply, and stays dead for the next")
	p.injectDuringApply(t, files, size, store.StagingDir,
		func(*backgroundRun) { cluster.StopDataNode() }).requireSuccess(t)
	assertConverges("dead")

	t.Log("a failover in the middle of an apply")
	apply = p.injectDuringApply(t, files, size, ".howdah/journal.json", func(*backgroundRun) { cluster.StopActive() })
	time.Sleep(time.Second)
	if !apply.isRunning() {
		t.Fatalf("the apply did not wait for a NameNode: %v", apply.waitForResult())
	}
	webPlan := web.startInBackground("plan", "--var=size=1")
	time.Sleep(2 * time.Second)
	cluster.ActivateStandby()
	apply.requireSuccess(t)
	webPlan.requireSuccess(t)
	AssertContains(t, web.RequireSuccess("apply", "--destroy", "--auto-approve"), "1 destroyed")
	AssertContains(t, p.RequireSuccess("plan", size, apply.Args[len(apply.Args)-1]), "No changes.")
}

func TestKerberizedHDFS(t *testing.T) {
	t.Parallel()
	kdc := faultcluster.Start(t).KDC()
	cluster := kdc.SecureHDFS("authentication")
	keytab := fmt.Sprintf("kerberos {\n principal = \"alice@%s\"\n keytab = %q\n }\n", faultcluster.Realm,
		kdc.Keytab("alice"))
	cache := "KRB5CCNAME=FILE:" + kdc.Kinit("bob")
	project := func(dir, settings string, env ...string) *Project {
		p := newJarAndScriptProject(t)
		p.setRoot(cluster.URI+dir, settings)
		p.Env = append(append(p.Env, "HADOOP_CONF_DIR="+cluster.ConfDir, "KRB5_CONFIG="+kdc.Conf,
			"KRB5CCNAME="+p.Dir+"/none"), env...)
		return p
	}
	web := func() string { return fmt.Sprintf("webhdfs_url = %q\nca_file = %q\n", cluster.WebHDFS, cluster.CAFile) }

	runPlanApplyCycle(t, project("/rpc-keytab", keytab))
	runPlanApplyCycle(t, project("/web-keytab", keytab+web()))
	AssertContains(t, project("/rpc-cache", "", cache).Apply(), "2 added")
	AssertContains(t, project("/web-cache", web(), cache).Apply(), "2 added")
	AssertContains(t, project("/rpc-keytab", "", cache).RequireFailure("apply", "--auto-approve").Stderr,
		"permission denied for the HDFS user bob")

	AssertContains(t, project("/x", "").RequireFailure("plan").Stderr, "kinit")
	AssertContains(t, project("/x", web()).RequireFailure("plan").Stderr, "kinit")
	AssertContains(t, project("/x", "", "HADOOP_CONF_DIR=").RequireFailure("plan").Stderr, "requires Kerberos")
	AssertContains(t, project("/x", keytab+fmt.Sprintf("webhdfs_url = %q",
		cluster.WebHDFS)).RequireFailure("plan").Stderr, "set ca_file")

	cluster = kdc.SecureHDFS("privacy")
	AssertContains(t, project("/private", keytab).RequireFailure("plan").Stderr, "hadoop.rpc.protection", "webhdfs_url")
	AssertContains(t, project("/private", keytab+web()).Apply(), "2 added")
	automatic := project("/automatic", keytab+fmt.Sprintf("ca_file = %q", cluster.CAFile),
		"HADOOP_CONF_DIR="+cluster.CompleteConfDir)
	AssertContains(t, automatic.Apply(), "2 added")
}

func TestEncryptionZoneWith256BitKey(t *testing.T) {
	t.Parallel()
	cluster := faultcluster.Start(t).EncryptedHDFS("/zone", 256, "alice")
	p := newJarAndScriptProject(t)
	p.setRoot(cluster.URI+"/zone/apps", `user = "alice"`)
	runPlanApplyCycle(t, p)

	p.setRoot(cluster.URI+"/zone/apps", `user = "bob"`)
	stderr := p.RequireFailure("plan").Stderr
	AssertContains(t, stderr, "key of the encryption zone", "bob")
	AssertNotContains(t, stderr, "Trying again", "NameNode")
}
