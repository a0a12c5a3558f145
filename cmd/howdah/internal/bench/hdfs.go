package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/store/hdfs"
)

var hdfsRows = slices.Concat(buildHDFSRows("", 0), buildHDFSRows("-5ms", 5*time.Millisecond))

func buildHDFSRows(suffix string, roundTrip time.Duration) []row {
	return []row{
		{"apply-shared" + suffix, true,
			func(b *bench) { b.measureFirstApply(b.connectCluster(roundTrip), 1, "10x as fast") }},
		{"apply-different" + suffix, true,
			func(b *bench) { b.measureFirstApply(b.connectCluster(roundTrip), 200, "2x as fast") }},
		{"deployed" + suffix, true, func(b *bench) {
			c, d := b.connectCluster(roundTrip), b.writeDesignProject("howdah", 200, 1)
			c.writeTarget(d.dir, "")
			b.runCommand(b.applyCommand(d.dir))
			var settings []command
			for _, options := range jvmSettings {
				settings = append(settings, c.fsShellCommand("hdfs dfs -ls -R", options, "-ls", "-R", c.uri("howdah")))
			}
			list := b.selectFastest(settings...)
			b.compare(b.howdahCommand(d.dir, "plan",
				"--detailed-exitcode").withLabel("howdah plan, no changes").withNetwork(c.network), list, "3x as fast")
			b.compare(b.applyCommand(d.dir).withLabel("howdah apply, one script "+
				"changed").withSetup(d.editScript).withNetwork(c.network), list, "2x as fast")
		}},
	}
}

func (b *bench) applyCommand(dir string) command {
	return b.howdahCommand(dir, "apply", "--auto-approve")
}

func (b *bench) measureFirstApply(c *cluster, jars int, goal string) {
	d := b.writeDesignProject("howdah", 200, jars)
	tree := b.buildClassicTree(d)
	c.writeTarget(d.dir, "")
	// The default 400 ms wait for a block report would dominate the peer's time. With -d the peer renames nothing.
	const shortWait = "-Ddfs.client.block.write.locateFollowingBlock."
	var settings []command
	for _, threads := range []string{"16", "32", "64"} {
		settings = append(settings, c.fsShellCommand("hdfs dfs -put -d -t "+threads, jvmSettings[0],
			shortWait+"initial.delay.ms=2", shortWait+"retries=14", "-put", "-d", "-t", threads, tree,
			c.uri("tree")).withSetup(c.clear))
	}
	b.compare(b.applyCommand(d.dir).withSetup(c.clear).withNetwork(c.network), b.selectFastest(settings...), goal)
}

// cluster is a row's own directory on the test cluster's HDFS.
type cluster struct {
	*bench
	nameNode, home string
	// network is nil when the cluster is reached directly.
	network *latencyProxy
	store   *hdfs.Store
}

func (b *bench) connectCluster(roundTrip time.Duration) *cluster {
	address, err := netip.ParseAddrPort(strings.TrimPrefix(os.Getenv("HOWDAH_TEST_HDFS"), "hdfs://"))
	if err != nil {
		check(errors.New("HOWDAH_TEST_HDFS is not the address of the test cluster; use `make bench`"))
	}
	c := &cluster{bench: b, nameNode: address.String(), home: "bench-" + strings.ToLower(rand.Text()[:8])}
	c.store = must(hdfs.New(&release.Target{Root: "hdfs://" + c.nameNode + "/tmp", User: "bench"}))
	b.cleanups = append(b.cleanups, func() { check(errors.Join(c.store.RemoveAll(b.ctx, c.home), c.store.Close())) })
	check(c.store.MakeDir(b.ctx, c.home))
	if roundTrip > 0 {
		c.network = b.startLatencyProxy(address, roundTrip)
		c.nameNode = c.network.nameNode
	}
	return c
}

func (c *cluster) uri(name string) string {
	return "hdfs://" + c.nameNode + "/tmp/" + c.home + "/" + name
}

// clear empties the directory, and lets the DataNode delete its blocks before the next run starts.
func (c *cluster) clear() {
	check(c.store.RemoveAll(c.ctx, c.home))
	check(c.store.MakeDir(c.ctx, c.home))
	time.Sleep(3 * time.Second)
}

// writeTarget points a project at a root named after its directory.
func (c *cluster) writeTarget(dir, settings string) {
	writeFile(filepath.Join(dir, "project.hcl"),
		fmt.Sprintf("%s\ntarget \"bench\" {\n  root = %q\n  resource_manager = %q\n  user = \"bench\"\n  %s\n}\n",
			commonSource, c.uri(filepath.Base(dir)), os.Getenv("HOWDAH_TEST_RESOURCE_MANAGER"), settings))
}

// fsShellCommand returns the JVM command behind `hdfs dfs`, without its scripts. Like Howdah, it uses a block size that
// just fits a jar.
func (c *cluster) fsShellCommand(label string, options []string, args ...string) command {
	_, jars := c.fetchJavaTools()
	writeFile(c.path("conf", "core-site.xml"), "<configuration/>\n")
	return command{
		label: label, network: c.network, env: []string{"HADOOP_USER_NAME=bench"},
		args: slices.Concat([]string{"java"}, options, []string{"-cp", c.path("conf") + ":" + jars + "/hdfs/*",
			"org.apache.hadoop.fs.FsShell", "-Ddfs.replication=1", "-Ddfs.blocksize=8m"}, args),
	}
}
