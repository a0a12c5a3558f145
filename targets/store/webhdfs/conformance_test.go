//go:build cluster

package webhdfs_test

import (
	"testing"

	"github.com/howdah-hcl/howdah/targets/store"
	"github.com/howdah-hcl/howdah/targets/store/storetest"
	"github.com/howdah-hcl/howdah/targets/store/webhdfs"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	storetest.RunConformanceSuite(t, func(t *testing.T) store.Store {
		target := storetest.ClusterTarget(t)
		target.WebHDFSURL = storetest.RequireEnv(t, "HOWDAH_TEST_WEBHDFS")
		s, err := webhdfs.New(target)
		if err != nil {
			t.Fatal(err)
		}
		return store.WithRetries(s, store.ClusterRetryPolicy)
	})
}
