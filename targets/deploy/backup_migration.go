package deploy

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/howdah-hcl/howdah/targets/store"
)

// hasUnmigratedReleases reports whether a version of Howdah that stores no provenance made the latest release.
func (s *state) hasUnmigratedReleases() bool { return s.provenance.Release < s.manifest.Number }

// migrateBackups makes private the copies of manual edits and foreign files that earlier versions left readable.
// It must finish before the provenance is written, which marks the releases as migrated.
func (a *applier) migrateBackups(ctx context.Context) error {
	isBackup, err := a.listUnmigratedBackups(ctx)
	if err != nil || len(isBackup) == 0 {
		return err
	}
	entries, err := a.Store.List(ctx, savedDir)
	if err != nil {
		return store.IgnoreMissing(err)
	}
	entries = slices.DeleteFunc(entries, func(entry store.Info) bool {
		return entry.Private || !isBackup[savedDir+"/"+entry.Name]
	})
	if err := a.Store.MakeDir(ctx, store.StagingDir); err != nil {
		return err
	}
	// A backup that was moved here can belong to another user, so it is replaced with a copy and not chmodded.
	return runParallel(ctx, entries, func(ctx context.Context, entry store.Info) error {
		name, staged := savedDir+"/"+entry.Name, store.StagingName()
		upload := store.Upload{Content: store.Content(ctx, a.Store, name), Size: entry.Size, Private: true}
		if _, err := a.Store.Create(ctx, staged, upload); err != nil {
			return fmt.Errorf("cannot make the backup %s private: %w", name, err)
		}
		return a.Store.Rename(ctx, staged, name)
	})
}

// listUnmigratedBackups returns the paths of the backups of an unfinished apply and of the releases that
// the provenance does not account for.
func (a *applier) listUnmigratedBackups(ctx context.Context) (map[string]bool, error) {
	paths := map[string]bool{}
	for _, file := range a.journal.Backups {
		paths[SavedFile(file.Digest)] = true
	}
	var recordFiles []string
	for number := a.provenance.Release + 1; number <= a.manifest.Number; number++ {
		recordFiles = append(recordFiles, recordFile(number))
	}
	var mutex sync.Mutex
	err := runParallel(ctx, recordFiles, func(ctx context.Context, name string) error {
		var record Record
		err := readDocument(ctx, a.Store, name, &record)
		mutex.Lock()
		defer mutex.Unlock()
		for _, backup := range record.Backups {
			paths[backup.SavedAs] = true
		}
		return store.IgnoreMissing(err)
	})
	return paths, err
}
