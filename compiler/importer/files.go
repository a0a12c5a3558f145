package importer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/schema/release"
)

// checkNoProject rejects a dir that contains a project, because the new blocks would become part of it.
func checkNoProject(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if config.IsSourceFile(entry.Name()) {
			return fmt.Errorf("cannot import into %s: it already contains a project (%s); choose a new directory "+
				"with --out", dir, entry.Name())
		}
	}
	return nil
}

// copyFiles copies the applications' files, or none if a path exists with other content. It skips identical files.
func (im *importer) copyFiles(ctx context.Context) error {
	required := slices.Clone(im.tree.Datasets)
	for _, d := range im.tree.Documents {
		required = append(required, d.Files...)
	}
	slices.Sort(required)
	var missing []string
	for _, name := range slices.Compact(required) {
		if _, err := os.Lstat(filepath.Join(im.OutputDirectory, name)); errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, name)
			continue
		}
		sourceDigest, err := hashFile(im.Source, name)
		if err != nil {
			return err
		}
		existingDigest, err := hashFile(os.DirFS(im.OutputDirectory), name)
		if err != nil || existingDigest != sourceDigest {
			return fmt.Errorf("cannot create %s: file already exists; move it, or choose a new directory with --out",
				filepath.Join(im.OutputDirectory, name))
		}
	}
	const maxConcurrentCopies = 8
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrentCopies)
	for _, name := range missing {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return im.copyFile(name)
		})
	}
	return group.Wait()
}

func hashFile(files fs.FS, name string) (release.Digest, error) {
	file, err := files.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum, _, err := release.SumReader(file)
	return sum, err
}

func (im *importer) copyFile(name string) error {
	source, err := im.Source.Open(name)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	return createFile(filepath.Join(im.OutputDirectory, name), info.Mode().Perm()|0o600, source)
}

// createFile writes a new file, and removes it if writing fails.
func createFile(name string, mode fs.FileMode, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	err = errors.Join(err, file.Close())
	if err != nil {
		_ = os.Remove(name)
	}
	return err
}

func (im *importer) writeSources(sources map[string][]byte) error {
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		err := createFile(filepath.Join(im.OutputDirectory, name), 0o666, bytes.NewReader(sources[name]))
		if err != nil {
			return err
		}
	}
	return nil
}

// assignDatasetFiles assigns each dataset file that no application deploys to the nearest coordinator, or to the
// nearest application if there is no coordinator. It returns the applications whose files changed.
func (im *importer) assignDatasetFiles(applications []*application) (changed map[*application]bool) {
	candidates := slices.DeleteFunc(slices.Clone(applications), func(a *application) bool {
		return a.Kind != release.KindCoordinator
	})
	if len(candidates) == 0 {
		candidates = applications
	}
	deployed, changed := collectDeployedFiles(applications), map[*application]bool{}
	for _, name := range im.tree.Datasets {
		if !deployed[name] && im.tree.HasArtifact(name) && len(candidates) > 0 {
			i, _ := slices.BinarySearchFunc(candidates, path.Dir(name)+"/", func(a *application, dir string) int {
				return strings.Compare(a.Path, dir)
			})
			owner := candidates[min(i, len(candidates)-1)]
			owner.Files, changed[owner] = append(owner.Files, name), true
		}
	}
	return changed
}

func collectDeployedFiles(applications []*application) map[string]bool {
	files := map[string]bool{}
	for _, a := range applications {
		for _, name := range a.Files {
			files[name] = true
		}
	}
	return files
}
