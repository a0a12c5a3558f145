//go:build cluster

package hdfs_test

import (
	"testing"

	"github.com/howdah-hcl/howdah/targets/store"
	"github.com/howdah-hcl/howdah/targets/store/hdfs"
	"github.com/howdah-hcl/howdah/targets/store/storetest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	storetest.RunConformanceSuite(t, func(t *testing.T) store.Store {
		target := storetest.ClusterTarget(t)
		s, err := hdfs.New(target)
		if err != nil {
			t.Fatal(err)
		}
		return store.WithRetries(s, store.ClusterRetryPolicy)
	})
}
