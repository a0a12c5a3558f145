package discovery

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// walker lists a tree and follows symbolic links, as an upload to HDFS does.
type walker struct {
	source fs.FS
	// excludedDirectory is not listed.
	excludedDirectory string
	files             []*sourceFile
}

// walkDirectory lists the directory name. ancestors describes it and the directories above it.
func (w *walker) walkDirectory(name string, ancestors []fs.FileInfo) error {
	entries, err := fs.ReadDir(w.source, name)
	for _, entry := range entries {
		if child := path.Join(name, entry.Name()); !strings.HasPrefix(entry.Name(), ".") &&
			child != w.excludedDirectory {
			w.walkEntry(child, entry, ancestors)
		}
	}
	return err
}

func (w *walker) walkEntry(name string, entry fs.DirEntry, ancestors []fs.FileInfo) {
	if entry.Type().IsRegular() {
		w.files = append(w.files, &sourceFile{path: name})
		return
	}
	info, err := entry.Info()
	if entry.Type() == fs.ModeSymlink {
		info, err = fs.Stat(w.source, name)
	}
	switch {
	case err != nil:
		w.files = append(w.files, &sourceFile{path: name, skipReason: "the target of the link cannot be read"})
	case info.Mode().IsRegular():
		w.files = append(w.files, &sourceFile{path: name})
	case !info.IsDir():
		w.files = append(w.files, &sourceFile{path: name, skipReason: "it is not a regular file"})
	case slices.ContainsFunc(ancestors, func(ancestor fs.FileInfo) bool { return os.SameFile(ancestor, info) }):
		w.files = append(w.files, &sourceFile{path: name, skipReason: "it links to a directory that contains it"})
	default:
		if err := w.walkDirectory(name, append(ancestors, info)); err != nil {
			w.files = append(w.files, &sourceFile{path: name, err: newDocumentError(name, err)})
		}
	}
}
