package faultcluster

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/targets/cluster"
)

// EncryptedHDFS starts Hadoop's KMS, and an HDFS with an encryption zone at zone whose key has bitCount bits. Only
// user may decrypt with it.
func (j *JVM) EncryptedHDFS(zone string, bitCount int, user string) *HDFS {
	j.t.Helper()
	address := j.startKMS(user)
	key := fmt.Sprintf(`{"name": "key", "cipher": "AES/CTR/NoPadding", "length": %d}`, bitCount)
	poller := cluster.Poller{InitialInterval: time.Second, Multiplier: 1, MaxInterval: time.Second, Timeout: 5 * time.Minute}
	j.requireNoError(poller.WaitUntil(j.t.Context(), func() (bool, error) {
		response, err := http.Post("http://"+address+"/kms/v1/keys?user.name=admin", "application/json",
			strings.NewReader(key))
		if err != nil {
			return false, nil //nolint:nilerr // The KMS is not listening yet.
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusCreated {
			body, _ := io.ReadAll(response.Body)
			return false, fmt.Errorf("the KMS returned %s: %s", response.Status, body)
		}
		return true, nil
	}))
	ports := j.startHDFS(1, 1, map[string]string{"hadoop.security.key.provider.path": "kms://http@" + address + "/kms"})
	j.sendCommand("encryption-zone", zone, "key")
	return &HDFS{jvm: j, URI: "hdfs://127.0.0.1:" + ports[0]}
}

// startKMS starts the KMS in a process of its own, since its jars are not shaded, and returns its address.
func (j *JVM) startKMS(user string) string {
	j.t.Helper()
	j.fetchJars("kms")
	port := j.findFreePort()
	site := j.writeConfiguration("kms/kms-site.xml", map[string]string{
		"hadoop.kms.http.host": "127.0.0.1", "hadoop.kms.http.port": port,
		"hadoop.kms.key.provider.uri": "jceks://file@" + filepath.Join(j.dir, "kms", "keys.jceks"),
	})
	j.writeConfiguration("kms/kms-acls.xml", map[string]string{
		"default.key.acl.MANAGEMENT": "*", "default.key.acl.GENERATE_EEK": "*", "default.key.acl.READ": "*",
		"default.key.acl.DECRYPT_EEK": user,
	})
	j.writeConfiguration("kms/core-site.xml", nil)
	directory := filepath.Dir(site)
	kms := j.newJavaCommand("-Dkms.config.dir="+directory, "-Dkms.log.dir="+directory,
		"-cp", directory+":"+filepath.Join(j.jarsDir, "kms", "*"), "org.apache.hadoop.crypto.key.kms.server.KMSWebServer")
	var output bytes.Buffer
	kms.Dir, kms.Stdout, kms.Stderr = directory, &output, &output
	j.requireNoError(kms.Start())
	j.t.Cleanup(func() {
		_, _ = kms.Process.Kill(), kms.Wait()
		if j.t.Failed() {
			j.t.Logf("the end of the KMS's log:\n%s", output.Bytes()[max(0, output.Len()-3000):])
		}
	})
	return "127.0.0.1:" + port
}
