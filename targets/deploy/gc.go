package deploy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/store"
)

// GarbageCollectionResult is what gc or emptying the trash deletes.
type GarbageCollectionResult struct {
	// Releases can no longer be rolled back to.
	Releases []int    `json:"releases"`
	Files    []string `json:"files"`
	Bytes    int64    `json:"bytes"`
	// InUse are old releases that are retained because an unfinished job reads their files.
	InUse []int `json:"in_use,omitempty"`
	// Edited is unused content that is retained because it differs from what Howdah wrote.
	Edited []string `json:"edited,omitempty"`
	// Kept counts the files of purged applications that are retained until a later gc.
	Kept int `json:"kept,omitempty"`

	// absent is unused content that does not exist, though its directory may.
	absent []string
}

func newGarbageCollectionResult() *GarbageCollectionResult {
	return &GarbageCollectionResult{Releases: []int{}, Files: []string{}}
}

// CollectGarbage deletes all but the latest keep releases, and the content that only the deleted ones refer to.
func (s *Deployer) CollectGarbage(
	ctx context.Context, keep int, dryRun bool,
) (result *GarbageCollectionResult, err error) {
	if dryRun {
		return s.planGarbageCollection(ctx, keep)
	}
	err = s.WithLock(ctx, "gc", func(s *Deployer) error {
		result, err = s.planGarbageCollection(ctx, keep)
		if err != nil {
			return err
		}
		// The manifests are deleted last, because a retry needs them to identify the files as Howdah's.
		if err := s.deleteFiles(ctx, result); err != nil {
			return err
		}
		if err := s.deleteManifests(ctx, result.Releases); err != nil {
			return err
		}
		return s.removeClaims(ctx)
	})
	return result, err
}

// deleteManifests also deletes each private manifest without a public one, which an interrupted gc can leave.
func (s *Deployer) deleteManifests(ctx context.Context, releases []int) error {
	if err := runParallel(ctx, releases, func(ctx context.Context,
		number int) error {
		return s.Store.Remove(ctx, manifestFile(number))
	}); err != nil {
		return err
	}
	entries, err := s.Store.List(ctx, releasesDir)
	if err != nil {
		return store.IgnoreMissing(err)
	}
	listed := map[string]bool{}
	var orphans []string
	for _, entry := range entries { // In name order, a public part comes before its private one.
		listed[entry.Name] = true
		if number, private := strings.CutSuffix(entry.Name, privateSuffix); private && !listed[number+".json"] {
			orphans = append(orphans, releasesDir+"/"+entry.Name)
		}
	}
	return runParallel(ctx, orphans, s.Store.Remove)
}

func (s *Deployer) deleteFiles(ctx context.Context, result *GarbageCollectionResult) error {
	progress := s.newProgressTracker("Deleting", len(result.Files), 0)
	if err := runParallel(ctx, result.Files, func(ctx context.Context, name string) error {
		err := s.Store.Remove(ctx, name)
		if err == nil {
			progress.add(1, 0)
		}
		return err
	}); err != nil {
		return err
	}
	return s.pruneDirs(ctx, slices.Concat(result.Files, result.absent))
}

// removeClaims deletes the claims of commands that were killed while acquiring the lock. A running command retries.
func (s *Deployer) removeClaims(ctx context.Context) error {
	entries, err := s.Store.List(ctx, release.StateDir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name, claimPrefix) {
			if err := s.Store.RemoveAll(ctx, release.StateDir+"/"+entry.Name); err != nil &&
				!errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return err
}

func (s *Deployer) planGarbageCollection(ctx context.Context, keep int) (*GarbageCollectionResult, error) {
	current, err := readState(ctx, s.Store)
	if err != nil {
		return nil, err
	}
	result := newGarbageCollectionResult()
	if current.manifest.Number == 0 {
		return result, nil
	}
	manifests, err := s.readManifests(ctx, current.manifest.Number)
	if err != nil {
		return nil, err
	}
	inUse, err := s.findContentInUse(ctx, manifests)
	if err != nil {
		return nil, fmt.Errorf("nothing was deleted, because Oozie cannot be queried for the files that unfinished "+
			"jobs read: %w", err)
	}
	kept, garbage, known := current.journal.asManifest().listRetainedFiles(), map[string][]OwnedFile{}, digestCache{}
	slices.Reverse(manifests)
	for age, manifest := range manifests {
		retainedFiles := manifest.listRetainedFiles()
		// A job needs the newest release that has the files it reads; that release has all that those files refer to.
		needed := age >= max(keep, 1) &&
			slices.ContainsFunc(slices.Collect(maps.Keys(retainedFiles)), func(name string) bool {
				return kept[name] == nil && inUse.contains(name)
			})
		if needed {
			result.InUse = append(result.InUse, manifest.Number)
		}
		if age < max(keep, 1) || needed {
			maps.Copy(kept, retainedFiles)
			continue
		}
		result.Releases = append(result.Releases, manifest.Number)
		maps.Copy(garbage, retainedFiles)
		known.addManifest(manifest)
	}
	slices.Sort(result.Releases)
	slices.Sort(result.InUse)
	saved, err := s.Store.List(ctx, savedDir)
	if store.IgnoreMissing(err) != nil {
		return nil, err
	}
	for _, entry := range saved {
		// An unfinished apply may have saved files that no manifest lists until it commits.
		if digest := release.Digest(entry.Name); checkDigest(digest) == nil && !current.journal.isPending() {
			garbage[SavedFile(digest)] = nil
		}
	}
	maps.DeleteFunc(garbage, func(name string, _ []OwnedFile) bool { return kept[name] != nil })
	return result, result.addGarbage(ctx, s.Store, garbage, saved, known)
}

// addGarbage adds to the result the garbage that exists and is unmodified.
func (f *GarbageCollectionResult) addGarbage(
	ctx context.Context, s store.Store, garbage map[string][]OwnedFile, saved []store.Info, known digestCache,
) error {
	for _, entry := range saved {
		if _, unused := garbage[savedDir+"/"+entry.Name]; unused {
			f.Files, f.Bytes = append(f.Files, savedDir+"/"+entry.Name), f.Bytes+entry.Size
		}
	}
	content := slices.DeleteFunc(slices.Sorted(maps.Keys(garbage)), func(name string) bool {
		return path.Dir(name) == savedDir
	})
	scanner, err := scanFiles(ctx, s, known, content, nil)
	if err != nil {
		return err
	}
	for _, name := range content {
		switch found := scanner.observed[name]; {
		case found == nil:
			f.absent = append(f.absent, name)
		case found.Digest == garbage[name][0].Digest:
			f.Files, f.Bytes = append(f.Files, name), f.Bytes+found.Size
		default:
			f.Edited = append(f.Edited, name)
		}
	}
	return nil
}

// deletePurgedFiles deletes the files of applications that have left the trash. Earlier
// releases keep theirs, so that a rollback still works.
func (s *Deployer) deletePurgedFiles(
	ctx context.Context, purged *Manifest, current int,
) (*GarbageCollectionResult, error) {
	manifests, err := s.readManifests(ctx, current)
	if err != nil {
		return nil, err
	}
	garbage, kept := purged.listRetainedFiles(), map[string][]OwnedFile{}
	for _, manifest := range manifests {
		if manifest.Number != current { // Only the current trash can be restored from.
			manifest.Trash = nil
		}
		maps.Copy(kept, manifest.listRetainedFiles())
	}
	inUse, unknown := s.findContentInUse(ctx, manifests)
	result := newGarbageCollectionResult()
	maps.DeleteFunc(garbage, func(name string, ownedFiles []OwnedFile) bool {
		isRetained := kept[name] != nil || ownedFiles[0].Role == release.RoleContent && unknown != nil
		if isRetained {
			result.Kept++
		}
		return isRetained
	})
	// A job that reads one of the files may follow a reference in it to any other.
	if slices.ContainsFunc(slices.Collect(maps.Keys(purged.listRetainedFiles())), inUse.contains) {
		result.Kept += len(garbage)
		return result, nil
	}
	saved, err := s.Store.List(ctx, savedDir)
	if store.IgnoreMissing(err) != nil {
		return nil, err
	}
	if err := result.addGarbage(ctx, s.Store, garbage, saved, digestCache{}); err != nil {
		return nil, err
	}
	return result, s.deleteFiles(ctx, result)
}
