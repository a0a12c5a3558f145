package deploy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/schedule"
	"github.com/howdah-hcl/howdah/targets/store"
)

// Snapshot is a root at the release that a command has read, for commands that take no lock.
type Snapshot struct {
	Target   *release.Target
	Store    store.Store
	Manifest *Manifest
}

// CheckCurrent returns an error unless the files of an application, and of the callees that it starts by path,
// are still those of the snapshot: no apply has changed them since, and no unfinished apply is changing them.
func (s Snapshot) CheckCurrent(ctx context.Context, address release.Address) error {
	deployed := s.Manifest.Release
	addresses := []release.Address{address}
	for _, callee := range listCallees(deployed.Application(address), deployed.Application) {
		if isCalledByPath(deployed.Application(callee)) {
			addresses = append(addresses, callee)
		}
	}
	for manifest := s.Manifest; ; {
		// An apply moves the head before it removes its journal, so reading in this order misses neither.
		unfinished, err := readJournal(ctx, s.Store, manifest.Number)
		if err != nil {
			return err
		}
		number, err := readCurrentNumber(ctx, s.Store)
		if err != nil {
			return err
		}
		if number == manifest.Number {
			return unfinished.checkUnaffected(addresses)
		}
		manifest, err = ReadManifest(ctx, s.Store)
		if err != nil {
			return err
		}
		for _, used := range addresses {
			if differsForCallers(deployed.Application(used), manifest.Release.Application(used)) {
				return fmt.Errorf("release %d changed %s after this command read release %d; run the command again",
					manifest.Number, used, s.Manifest.Number)
			}
		}
	}
}

// checkUnaffected returns an error if the unfinished apply changes one of addresses.
func (j *journal) checkUnaffected(addresses []release.Address) error {
	for _, address := range addresses {
		if slices.Contains(j.Addresses, address) {
			return fmt.Errorf("an apply by %s was interrupted or is still running, so %s may consist of two releases; "+
				"wait for it, or finish it with `howdah apply`", j.Author, address)
		}
	}
	return nil
}

// ReadReleases returns the releases that the root keeps, and the trash, as far as this user may read them.
func (s Snapshot) ReadReleases(ctx context.Context) ([]*release.Release, error) {
	kept, err := listReleaseNumbers(ctx, s.Store, releasesDir)
	if err != nil {
		return nil, err
	}
	var mutex sync.Mutex
	releases := []*release.Release{s.Manifest.getTrashAsRelease()}
	kept = slices.DeleteFunc(kept, func(number int) bool { return number == s.Manifest.Number })
	err = runParallel(ctx, kept, func(ctx context.Context, number int) error {
		manifest, err := readManifest(ctx, s.Store, number)
		if errors.Is(err, fs.ErrPermission) {
			return nil
		} else if err != nil {
			return store.IgnoreMissing(err)
		}
		mutex.Lock()
		defer mutex.Unlock()
		releases = append(releases, manifest.Release)
		return nil
	})
	return releases, err
}

// ReadJobOwners returns the application of each coordinator and bundle job in the ledger, by job id.
func (s Snapshot) ReadJobOwners(ctx context.Context) (map[string]release.Address, error) {
	return schedule.Reconciler{Target: s.Target, Store: s.Store}.ReadJobOwners(ctx)
}

// ReadJobInstances returns the instance of each coordinator job in the ledger, by job id.
func (s Snapshot) ReadJobInstances(ctx context.Context) (map[string]release.Identity, error) {
	return schedule.Reconciler{Target: s.Target, Store: s.Store}.ReadJobInstances(ctx)
}

// CheckNoUnfinishedRun returns an error if a job of instance other than jobID has not finished nominalTime.
func (s Snapshot) CheckNoUnfinishedRun(
	ctx context.Context, connection cluster.Connection, instance release.Identity, jobID string, nominalTime time.Time,
) error {
	return schedule.Reconciler{Connection: connection, Now: time.Now}.
		CheckNoUnfinishedRun(ctx, instance, jobID, nominalTime)
}

// ReadStoredSecrets returns, by key, the values of instance's sensitive params that its jobs have now.
func (s Snapshot) ReadStoredSecrets(
	ctx context.Context, connection cluster.Connection, instance *release.Coordinator,
) (map[string]string, error) {
	return schedule.Reconciler{Connection: connection, Now: time.Now}.ReadStoredSecrets(ctx, instance)
}
