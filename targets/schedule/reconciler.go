// Package schedule keeps a release's coordinators and bundles running on Oozie,
// so that no nominal time is run twice or omitted.
//
// Inspect reads the ledger and the jobs that it lists. NewPlan is a pure
// function of that state, a release and a time. Apply writes each intent to the
// ledger before it acts, so the next apply can finish what a crash left.
package schedule

import (
	"errors"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/targets/cluster"

	"golang.org/x/sync/errgroup"
)

// Reconciler manages the scheduled jobs of one target.
type Reconciler struct {
	cluster.Connection
	Now func() time.Time
}

// Unreachable returns the reason why no job can be started on the target, or "".
func (s Reconciler) Unreachable() string {
	switch {
	case s.Oozie == nil:
		return "the target has no oozie_url"
	case s.Target.IsLocal():
		return "the root is a local directory, which Oozie cannot read"
	default:
		return ""
	}
}

func (s Reconciler) formatURI(name string) string {
	if dir, unnamed := strings.CutPrefix(s.Target.Root, "hdfs:///"); unnamed {
		return s.Target.NameNode + "/" + dir + "/" + name
	}
	return s.Target.Root + "/" + name
}

// serverZone returns the zone in which the server expects times. The compiler has checked its id.
func (s Reconciler) serverZone() calendar.Zone {
	zone, _ := calendar.LoadZone(s.Target.Server.Timezone)
	return zone
}

// parallelCalls is well below the threads that an Oozie server has for requests.
const parallelCalls = 12

// runParallel runs do for all items concurrently. An error does not stop the
// others: a schedule that has been ended must still get its successor.
func runParallel[T any](items []T, do func(T) error) error {
	errs := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	for i, item := range items {
		group.Go(func() error {
			errs[i] = do(item)
			return nil
		})
	}
	_ = group.Wait()
	return errors.Join(errs...)
}

// ceilToMinute rounds t up to a whole minute, the resolution of Oozie's schedules.
func ceilToMinute(t time.Time) time.Time { return t.UTC().Add(time.Minute - 1).Truncate(time.Minute) }

func maxTime(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func minTime(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func formatTimestamp(t time.Time) string { return calendar.Zone{}.Format(t) }
