// Package export writes a release as a plain directory tree, for `howdah build`.
package export

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-hcl/howdah/schema/release"
)

// Write makes dir contain the release's files, and returns their number.
func Write(dir string, compiled *release.Release) (int, error) {
	desired := map[string]release.File{}
	for _, app := range compiled.Applications {
		for _, file := range app.Files {
			desired[file.Path] = file
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return 0, fmt.Errorf("cannot create the output directory: %w", err)
	}
	// With an os.Root, neither a symbolic link nor an edited record can refer to a path outside dir.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return 0, err
	}
	defer root.Close()
	last, err := readRecord(root)
	if err != nil {
		return 0, err
	}
	previousFiles := map[string]bool{}
	for _, name := range last.Files {
		previousFiles[name] = true
	}
	names := slices.Sorted(maps.Keys(desired))
	if err := rejectForeignFiles(root, names, previousFiles); err != nil {
		return 0, err
	}
	// The record is written first, so that the files of an interrupted build are still recorded as Howdah's.
	if err := writeRecord(root, slices.Concat(names, last.Files), nil); err != nil {
		return 0, err
	}
	for name := range previousFiles {
		if _, kept := desired[name]; !kept {
			if err := removeFile(root, name); err != nil {
				return 0, err
			}
		}
	}
	if err := writeFiles(root, names, desired, previousFiles); err != nil {
		return 0, err
	}
	return len(names), writeRecord(root, names, compiled)
}

func rejectForeignFiles(root *os.Root, names []string, previousFiles map[string]bool) error {
	// If a top-level directory does not exist, the paths under it need no check.
	present := map[string]bool{}
	for _, name := range names {
		top, _, _ := strings.Cut(name, "/")
		if _, known := present[top]; !known {
			_, err := root.Lstat(top)
			present[top] = err == nil
		}
		if previousFiles[name] || !present[top] {
			continue
		}
		if _, err := root.Lstat(name); err == nil {
			return fmt.Errorf("cannot create %s: the file already exists, and no build wrote it; move it, "+
				"or build elsewhere with --out", path.Join(root.Name(), name))
		}
	}
	return nil
}

// removeFile deletes a file, and the directories that this leaves empty.
func removeFile(root *os.Root, name string) error {
	if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if root.Remove(dir) != nil {
			break
		}
	}
	return nil
}

func writeFiles(root *os.Root, names []string, desired map[string]release.File, previousFiles map[string]bool) error {
	byDir := map[string][]release.File{}
	for _, name := range names {
		byDir[path.Dir(name)] = append(byDir[path.Dir(name)], desired[name])
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for dir, files := range byDir {
		group.Go(func() error {
			if err := root.MkdirAll(dir, 0o777); err != nil {
				return err
			}
			for _, file := range files {
				if err := writeFile(root, file, previousFiles[file.Path]); err != nil {
					return fmt.Errorf("cannot write %s: %w", file.Path, err)
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func writeFile(root *os.Root, file release.File, exists bool) error {
	mode := fs.FileMode(0o666)
	if file.Private {
		mode = 0o600
	}
	if exists {
		// A new file gets the right mode, regardless of the old one's.
		if err := root.Remove(file.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	out, err := root.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	return errors.Join(copyContent(out, file), out.Close())
}

func copyContent(out io.Writer, file release.File) error {
	if data, inMemory := file.Content.(release.Bytes); inMemory {
		_, err := out.Write(data)
		return err
	}
	in, err := file.Content.Open()
	if err != nil {
		return err
	}
	defer in.Close()
	digest, _, err := release.SumReader(io.TeeReader(in, out))
	if err == nil && digest != file.Digest {
		return fmt.Errorf("%q changed during the build; build again", file.Source)
	}
	return err
}
