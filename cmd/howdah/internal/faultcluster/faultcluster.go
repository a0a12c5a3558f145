// Package faultcluster starts, for one test, a real HDFS into which faults can be injected, and a real KDC. Both run
// in one JVM on loopback, with the jars of the test cluster.
package faultcluster

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/howdah-hcl/howdah/schema/jobconf"
)

// JVM is the process that runs the servers. It is killed when the test ends.
type JVM struct {
	// bootClassDir contains the JDK classes that Loopback.java patches.
	bootClassDir string

	t testing.TB
	// clusterDir contains the test cluster's scripts, and jarsDir its downloads.
	dir, jdk, clusterDir, jarsDir string

	mu        sync.Mutex
	process   *os.Process
	commands  io.Writer
	responses *bufio.Reader
}

func (j *JVM) requireNoError(err error) {
	j.t.Helper()
	if err != nil {
		j.t.Fatal(err)
	}
}

func (j *JVM) runProcess(name string, args ...string) string {
	j.t.Helper()
	var stderr strings.Builder
	command := exec.Command(name, args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		j.t.Fatalf("%s: %v\n%s%s", name, err, output, &stderr)
	}
	return string(output)
}

func (j *JVM) writeFile(name, content string) string {
	j.t.Helper()
	file := filepath.Join(j.dir, name)
	j.requireNoError(os.MkdirAll(filepath.Dir(file), 0o755))
	j.requireNoError(os.WriteFile(file, []byte(content), 0o644))
	return file
}

// Start starts the JVM, with no server in it yet.
func Start(t testing.TB) *JVM {
	t.Helper()
	j := &JVM{t: t, dir: t.TempDir(), bootClassDir: t.TempDir()}
	_, thisFile, _, _ := runtime.Caller(0)
	packageDir := filepath.Dir(thisFile)
	j.clusterDir = filepath.Join(packageDir, "../../../../testdata/cluster")
	j.fetchJars()
	classPath := j.dir + ":" + filepath.Join(j.jarsDir, "hdfs", "*")
	j.runProcess(j.getToolPath("javac"), "-nowarn", "-proc:none", "-XDignore.symbol.file", "-cp", classPath, "-d", j.dir,
		filepath.Join(packageDir, "FaultCluster.java"))
	j.runProcess(j.getToolPath("javac"), "-XDignore.symbol.file", "-d", j.bootClassDir,
		filepath.Join(j.clusterDir, "java", "Loopback.java"))
	j.runProcess(j.getToolPath("java"), "-cp", j.bootClassDir, "Loopback", j.bootClassDir)

	java := j.newJavaCommand("-cp", classPath, "FaultCluster", j.dir)
	log, err := os.Create(filepath.Join(j.dir, "log"))
	j.requireNoError(err)
	java.Dir, java.Stderr = j.dir, log
	j.commands, err = java.StdinPipe()
	j.requireNoError(err)
	responses, err := java.StdoutPipe()
	j.requireNoError(err)
	j.requireNoError(java.Start())
	j.process, j.responses = java.Process, bufio.NewReader(responses)
	t.Cleanup(func() {
		_, _, _ = java.Process.Kill(), java.Wait(), log.Close()
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the end of the JVM's log:\n%s", text[max(0, len(text)-3000):])
		}
	})
	return j
}

// fetchJars downloads the test cluster's jars and those of profiles, and sets their directory and the JDK's.
func (j *JVM) fetchJars(profiles ...string) {
	j.t.Helper()
	script := filepath.Join(j.clusterDir, "cluster.sh")
	fetched, err := shellquote.Split(j.runProcess(script, append([]string{"fetch"}, profiles...)...))
	j.requireNoError(err)
	j.jdk, j.jarsDir = strings.TrimPrefix(fetched[0], "jdk="), strings.TrimPrefix(fetched[1], "jars=")
}

// newJavaCommand returns the command of a JVM whose servers bind to loopback.
func (j *JVM) newJavaCommand(args ...string) *exec.Cmd {
	return exec.Command(j.getToolPath("java"), append([]string{
		"-Xbootclasspath/p:" + j.bootClassDir, "-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
		"-XX:-UsePerfData", "-Xverify:none", "-Djava.net.preferIPv4Stack=true",
		"-Djava.security.egd=file:/dev/./urandom", "-Djava.io.tmpdir=" + j.dir,
		"-Dlog4j.configuration=file:" + filepath.Join(j.clusterDir, "conf", "log4j.properties"),
	}, args...)...)
}

// findFreePort returns a port on loopback that nothing listens on.
func (j *JVM) findFreePort() string {
	j.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	j.requireNoError(err)
	j.requireNoError(listener.Close())
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func (j *JVM) getToolPath(name string) string { return filepath.Join(j.jdk, "bin", name) }

// sendCommand sends one command to FaultCluster.java, and returns its response.
func (j *JVM) sendCommand(args ...string) string {
	j.t.Helper()
	j.mu.Lock()
	defer j.mu.Unlock()
	defer time.AfterFunc(5*time.Minute, func() { _ = j.process.Kill() }).Stop()
	_, err := fmt.Fprintln(j.commands, strings.Join(args, "\t"))
	j.requireNoError(err)
	line, err := j.responses.ReadString('\n')
	response, ok := strings.CutPrefix(line, "ok ")
	if !ok {
		j.t.Fatalf("%s: %s (%v)", args[0], line, err)
	}
	return strings.TrimSpace(response)
}

// HDFS is a running file system whose root directory is world-writable.
type HDFS struct {
	jvm *JVM
	// URI is hdfs://HOST:PORT, or for two NameNodes hdfs://NAMESERVICE.
	URI string
	// WebHDFS is the address of the first NameNode, and StandbyWebHDFS that of the second.
	WebHDFS, StandbyWebHDFS string
	// ConfDir is for HADOOP_CONF_DIR.
	ConfDir string
	// CompleteConfDir also has the RPC protection and the TLS address of a secure cluster.
	CompleteConfDir string
	// CAFile contains the certificate of a secure cluster.
	CAFile string
}

func (j *JVM) startHDFS(nameNodes, dataNodes int, settings map[string]string) (ports []string) {
	j.t.Helper()
	args := []string{"hdfs", strconv.Itoa(nameNodes), strconv.Itoa(dataNodes),
		"dfs.heartbeat.interval=1", "dfs.namenode.redundancy.considerLoad=false",
		"dfs.namenode.redundancy.interval.seconds=1"}
	for name, value := range settings {
		args = append(args, name+"="+value)
	}
	return strings.Fields(j.sendCommand(args...))
}

// writeConfiguration writes settings to the file name as a Hadoop <configuration>, and returns its path.
func (j *JVM) writeConfiguration(name string, settings map[string]string) string {
	j.t.Helper()
	data, err := jobconf.EncodeXML(settings)
	j.requireNoError(err)
	return j.writeFile(name, string(data))
}

// HighlyAvailable starts two NameNodes, the first of them active, and three DataNodes.
func (j *JVM) HighlyAvailable() *HDFS {
	j.t.Helper()
	ports := j.startHDFS(2, 3, nil)
	site := j.writeConfiguration("conf/hdfs-site.xml", map[string]string{
		"dfs.nameservices": "pair", "dfs.ha.namenodes.pair": "one, two",
		"dfs.namenode.rpc-address.pair.one": "127.0.0.1:" + ports[0],
		"dfs.namenode.rpc-address.pair.two": "127.0.0.1:" + ports[2],
	})
	return &HDFS{
		jvm: j, URI: "hdfs://pair", WebHDFS: "http://127.0.0.1:" + ports[1], StandbyWebHDFS: "http://127.0.0.1:" + ports[3],
		ConfDir: filepath.Dir(site),
	}
}

// StopDataNode stops one DataNode. The NameNode lists it as live for another ten minutes.
func (h *HDFS) StopDataNode() { h.jvm.sendCommand("stop-datanode") }

// StopActive stops the active NameNode.
func (h *HDFS) StopActive() { h.jvm.sendCommand("stop-active") }

// ActivateStandby makes the other NameNode active.
func (h *HDFS) ActivateStandby() { h.jvm.sendCommand("activate-standby") }

// EnterSafeMode makes the NameNode reject writes.
func (h *HDFS) EnterSafeMode() { h.jvm.sendCommand("safe-mode", "SAFEMODE_ENTER") }

// LeaveSafeMode ends safe mode.
func (h *HDFS) LeaveSafeMode() { h.jvm.sendCommand("safe-mode", "SAFEMODE_LEAVE") }

// NoQuota removes a quota.
const NoQuota = -1

// SetQuota limits the number of names and bytes, replicas included, under dir.
func (h *HDFS) SetQuota(dir string, names, bytes int) {
	h.jvm.sendCommand("quota", dir, strconv.Itoa(names), strconv.Itoa(bytes))
}

// ErasureCode creates dir with an erasure coding policy.
func (h *HDFS) ErasureCode(dir string) { h.jvm.sendCommand("erasure-code", dir) }
