package storetest

import (
	"crypto/rand"
	"os"
	"testing"

	"github.com/howdah-hcl/howdah/schema/release"
)

// ClusterTarget returns a target with a unique root on the HDFS that `make cluster-up` starts.
func ClusterTarget(t *testing.T) *release.Target {
	t.Helper()
	nameNode := RequireEnv(t, "HOWDAH_TEST_HDFS")
	return &release.Target{Name: "test", NameNode: nameNode, Root: nameNode + "/tmp/howdah-" + rand.Text(),
		User: "deployer", KeepReleases: 10}
}

// RequireEnv returns one of the test cluster's environment variables.
func RequireEnv(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Fatalf(`%s is not set: use make test-cluster, or eval "$(make -s cluster-up)"`, name)
	}
	return value
}
