package export

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
)

const (
	recordName    = ".howdah-build"
	formatVersion = 1
)

// record lists the files that builds have written to a directory.
type record struct {
	Format int `json:"format_version"`
	// Files are the only ones that a build replaces or removes.
	Files []string `json:"files"`
	// Release is nil while a build is in progress.
	Release *release.Release `json:"release,omitempty"`
}

// FormatVersion implements cluster.Document.
func (r *record) FormatVersion() int { return r.Format }

func readRecord(root *os.Root) (record, error) {
	var r record
	data, err := root.ReadFile(recordName)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	if err == nil {
		err = cluster.DecodeDocument(data, recordName, formatVersion, &r)
	}
	if err != nil {
		return r, fmt.Errorf("cannot read the build in %s: %w; remove the directory, and build again", root.Name(), err)
	}
	return r, nil
}

func writeRecord(root *os.Root, names []string, compiled *release.Release) error {
	slices.Sort(names)
	data, err := cluster.EncodeDocument(&record{formatVersion, slices.Compact(names), compiled})
	if err != nil {
		return err
	}
	// The record is private, because it describes unshared applications too.
	return cluster.WriteFileAtomically(filepath.Join(root.Name(), recordName), 0o600, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Read returns the release that was built in dir, or nil if dir is not a build's output.
func Read(dir string) (*release.Release, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	r, err := readRecord(root)
	if err != nil || r.Format == 0 {
		return nil, err
	}
	if r.Release == nil || slices.Contains(r.Release.Applications, nil) {
		return nil, fmt.Errorf("the build in %s did not finish; build again", dir)
	}
	for _, app := range r.Release.Applications {
		for i, file := range app.Files {
			if !filepath.IsLocal(file.Path) {
				return nil, fmt.Errorf("the build in %s lists the file %q, which is outside that directory",
					dir, file.Path)
			}
			app.Files[i].Content = release.OnDisk(filepath.Join(dir, file.Path))
		}
	}
	return r.Release, nil
}
