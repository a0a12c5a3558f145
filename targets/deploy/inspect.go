package deploy

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/store"
)

// ObservedFile is the current state of a file on the target.
type ObservedFile struct {
	Digest  release.Digest `json:"digest"`
	Size    int64          `json:"size"`
	Private bool           `json:"private,omitempty"`
	Stamp   string         `json:"stamp,omitempty"`
}

// state is what a plan is made from.
type state struct {
	manifest   *Manifest
	journal    *journal
	provenance provenance
	// observed has no entry for a path at which there is no file.
	observed map[string]*ObservedFile
	// listed contains the entries of each directory that was listed.
	listed map[string][]store.Info
}

// readState reads the records of a root, and none of its applications' files.
func readState(ctx context.Context, s store.Store) (*state, error) {
	manifest, err := ReadManifest(ctx, s)
	if err != nil {
		return nil, err
	}
	if err := manifest.checkReadable(); err != nil {
		return nil, err
	}
	pending, err := readJournal(ctx, s, manifest.Number)
	if err != nil {
		return nil, err
	}
	recorded, err := readProvenance(ctx, s, manifest.Number)
	return &state{manifest: manifest, journal: pending, provenance: recorded}, err
}

// stampedPath identifies one version of a file by the store's stamp.
type stampedPath struct{ path, stamp string }

// digestCache caches the digests of files that need not be read again.
type digestCache map[stampedPath]release.Digest

func (k digestCache) addManifest(m *Manifest) digestCache {
	for _, application := range m.Release.Applications {
		for _, file := range application.Files {
			if stamp := m.Stamps[file.Path]; stamp != "" {
				k[stampedPath{file.Path, stamp}] = file.Digest
			}
		}
	}
	return k
}

// fileScanner determines the files at a set of paths. It lists directories from the top down,
// so a missing one costs no request, and reads only the files whose stamp is not in known.
type fileScanner struct {
	store store.Store
	known digestCache

	mu       sync.Mutex
	observed map[string]*ObservedFile
	listed   map[string][]store.Info
}

// scanFiles scans paths, and also lists each directory in alsoList that it encounters.
func scanFiles(ctx context.Context, s store.Store, known digestCache, paths, alsoList []string) (*fileScanner, error) {
	scanner := &fileScanner{
		store: s, known: known, observed: map[string]*ObservedFile{}, listed: map[string][]store.Info{},
	}
	// needed maps each directory to list to whether it is an error if it is a file.
	needed := map[string]bool{}
	for _, dir := range alsoList {
		needed[dir] = false
	}
	for _, name := range paths {
		for dir := path.Dir(name); dir != "." && !needed[dir]; dir = path.Dir(dir) {
			needed[dir] = true
		}
	}
	for level := []string{"."}; len(level) > 0; {
		if err := runParallel(ctx, level, scanner.listDirectory); err != nil {
			return nil, err
		}
		var next []string
		for _, dir := range level {
			for _, entry := range scanner.listed[dir] {
				name := path.Join(dir, entry.Name)
				switch mustBeDirectory, desired := needed[name]; {
				case mustBeDirectory && !entry.Dir:
					return nil, fmt.Errorf("%q on the target is not a directory, "+
						"and an application needs one at that path; move or delete it", name)
				// The content directory grows with history, so its files are looked up individually.
				case desired && entry.Dir && name != release.ContentDir:
					next = append(next, name)
				}
			}
		}
		level = next
	}
	return scanner, runParallel(ctx, paths, scanner.scanFile)
}

func (scanner *fileScanner) listDirectory(ctx context.Context, dir string) error {
	entries, err := scanner.store.List(ctx, dir)
	scanner.mu.Lock()
	defer scanner.mu.Unlock()
	scanner.listed[dir] = entries
	return store.IgnoreMissing(err)
}

func (scanner *fileScanner) findEntry(name string) (store.Info, bool) {
	entries := scanner.listed[path.Dir(name)]
	i, found := slices.BinarySearchFunc(entries, path.Base(name), func(entry store.Info, name string) int {
		return strings.Compare(entry.Name, name)
	})
	if !found {
		return store.Info{}, false
	}
	return entries[i], true
}

func (scanner *fileScanner) scanFile(ctx context.Context, name string) (err error) {
	info, exists := scanner.findEntry(name)
	if _, hasContent := scanner.findEntry(release.ContentDir); hasContent &&
		strings.HasPrefix(name, release.ContentDir+"/") {
		info, err = scanner.store.Stat(ctx, name)
		exists = err == nil
	}
	if !exists {
		return store.IgnoreMissing(err)
	}
	if info.Dir {
		return fmt.Errorf("%q on the target is a directory, and an application needs a file at that path; "+
			"move or delete it", name)
	}
	found := &ObservedFile{
		Digest: scanner.known[stampedPath{name, info.Stamp}], Size: info.Size, Private: info.Private, Stamp: info.Stamp,
	}
	if found.Digest == "" {
		// If the file is replaced before this read, the digest is recorded for a stamp that never recurs.
		read, err := hashFile(ctx, scanner.store, name)
		if err != nil {
			return store.IgnoreMissing(err)
		}
		found.Digest, found.Size = read.Digest, read.Size
	}
	scanner.mu.Lock()
	defer scanner.mu.Unlock()
	scanner.observed[name] = found
	return nil
}

func hashFile(ctx context.Context, s store.Store, name string) (found ObservedFile, err error) {
	err = store.Read(ctx, s, name, func(r io.Reader) (err error) {
		found.Digest, found.Size, err = release.SumReader(r)
		return err
	})
	return found, err
}

// inspectFiles scans every file that is in the scope of target.
func (current *state) inspectFiles(ctx context.Context, s store.Store, goal *desiredState) error {
	paths := map[string]bool{}
	var libDirs []string
	for _, r := range []*release.Release{goal.release, current.manifest.Release} {
		for _, application := range r.Applications {
			if !goal.selects(application.Address) {
				continue
			}
			libDirs = append(libDirs, path.Join(application.Dir(), "lib"))
			for _, file := range application.Files {
				// Content that is no longer desired is left for gc.
				if r == goal.release || file.Role != release.RoleContent {
					paths[file.Path] = true
				}
			}
		}
	}
	for _, write := range current.journal.Writes {
		if write.Role != release.RoleContent {
			paths[write.Path] = true
		}
	}
	known := digestCache{}.addManifest(current.manifest)
	if goal.origin != nil {
		known.addManifest(goal.origin)
	}
	scanner, err := scanFiles(ctx, s, known, slices.Sorted(maps.Keys(paths)), libDirs)
	if err != nil {
		return err
	}
	current.observed, current.listed = scanner.observed, scanner.listed
	return nil
}
