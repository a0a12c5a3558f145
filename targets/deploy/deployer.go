// Package deploy updates the files under a root, and the jobs that run them, to match a release.
//
// Inspecting reads the target, planning is a pure function of what was read, and
// applying executes one plan under a lock. Apply writes in this order, so that
// it can be interrupted anywhere: staged uploads, the journal, copies of what it replaces,
// content, the definitions that refer to that content, removals, the manifest, and
// last the head, which makes the release the current one.
package deploy

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/schedule"
	"github.com/howdah-hcl/howdah/targets/store"
)

// Deployer plans and applies releases on one target.
type Deployer struct {
	cluster.Connection
	Now func() time.Time
	// Secrets provides the sensitive params of scheduled jobs. It may be nil.
	Secrets schedule.Secrets
	// Author is recorded in the lock and in the history.
	Author string
	// Checkout is the source of the releases that are passed to Plan.
	Checkout Checkout
	// AllowDowngrade lets Plan and Apply accept a commit that precedes the deployed one.
	AllowDowngrade bool
	// LockTimeout is how long to wait for another process's lock.
	LockTimeout time.Duration
	// Progress, if set, receives progress events, from any goroutine.
	Progress func(Event)

	// held is set on the copy that WithLock makes.
	held *heldLock
}

// Event is a status message, or the progress of the phase that Text names.
type Event struct {
	Text string
	// Files and Bytes count completed work. The totals are zero in a status message.
	Files, TotalFiles int
	Bytes, TotalBytes int64
}

// NewDeployer returns a Deployer that uses connection.
func NewDeployer(connection cluster.Connection) *Deployer {
	return &Deployer{Connection: connection, Now: time.Now, Author: identifyAuthor()}
}

// Open returns a Deployer with a connection to target from cluster.Open.
func Open(target *release.Target) (*Deployer, error) {
	deployer := NewDeployer(cluster.Connection{})
	connection, err := cluster.Open(target, func(cause error) {
		deployer.reportStatus("Trying again for up to %s: %v", store.ClusterRetryPolicy.OutageTimeout, cause)
	})
	if err != nil {
		return nil, err
	}
	deployer.Connection = connection
	return deployer, nil
}

// Schedule returns a Reconciler on the same connection.
func (s *Deployer) Schedule() schedule.Reconciler {
	return schedule.Reconciler{Connection: s.Connection, Now: s.Now}
}

func (s *Deployer) reportStatus(format string, arguments ...any) {
	if s.Progress != nil {
		s.Progress(Event{Text: fmt.Sprintf(format, arguments...)})
	}
}

// maxConcurrency is enough to hide the latency of a remote client, and is a small load for a NameNode.
const maxConcurrency = 64

// runParallel runs do for all items concurrently, and stops at the first error.
func runParallel[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrency)
	for _, item := range items {
		if groupCtx.Err() != nil {
			break
		}
		group.Go(func() error { return do(groupCtx, item) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
