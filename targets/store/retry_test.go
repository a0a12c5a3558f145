package store_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/howdah-hcl/howdah/targets/store"
	"github.com/howdah-hcl/howdah/targets/store/storetest"
)

func TestRetriesAreBounded(t *testing.T) {
	standby := store.HadoopError("org.apache.hadoop.ipc.StandbyException", "not now")
	for name, test := range map[string]struct {
		failure                error
		reached                bool
		minElapsed, maxElapsed time.Duration
		expectedNotifications  int
	}{
		"wrong address":             {store.ErrUnavailable, false, time.Second, 4 * time.Second, 0},
		"outage":                    {store.ErrUnavailable, true, 90 * time.Second, 94 * time.Second, 1},
		"failover at first contact": {standby, false, 90 * time.Second, 94 * time.Second, 1},
		"rejection":                 {store.HadoopError("SafeModeException", "in safe mode"), true, 0, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				notifications, policy := 0, store.ClusterRetryPolicy
				policy.Notify = func(error) { notifications++ }
				s := store.WithRetries(storetest.Intercept(storetest.NewMemory(),
					func(call storetest.Call, proceed func() error) error {
						if call.Method == "Stat" {
							return test.failure
						}
						return proceed()
					}), policy)
				if test.reached {
					_ = s.MakeDir(t.Context(), "a")
				}
				start := time.Now()
				_, err := s.Stat(t.Context(), "a")
				if elapsed := time.Since(start); !errors.Is(err, test.failure) || elapsed < test.minElapsed ||
					elapsed > test.maxElapsed || notifications != test.expectedNotifications {
					t.Fatalf("failed after %s and %d notifications with %v", elapsed, notifications, err)
				}
			})
		})
	}
}
