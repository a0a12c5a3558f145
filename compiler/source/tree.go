// Package source is the compiler's only access to a project's files.
//
// A path is "resolved" if it is absolute, or relative to the project's directory with slashes as separators.
package source

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/howdah-hcl/howdah/schema/release"
)

// ProjectPrefix starts a path that is relative to the project and not to a module. path.module starts with it, so it
// means the same wherever it is passed.
const ProjectPrefix = "//."

// Resolve returns the resolved path of a file that the module in directory names.
func Resolve(directory, name string) string {
	if rest, found := strings.CutPrefix(name, ProjectPrefix); found && (rest == "" || rest[0] == '/') {
		return path.Clean("." + rest)
	}
	if path.IsAbs(name) {
		return name
	}
	return path.Join(directory, name)
}

// Tree is a project's directory with an overlay. It is safe for concurrent use.
type Tree struct {
	root string
	// overlay maps resolved paths to contents that replace or add to the files on disk.
	overlay map[string][]byte
	files   Cache[string, File]
	globs   Cache[string, []string]
}

// NewTree returns the tree at root, an absolute path. overlay may be nil.
func NewTree(root string, overlay map[string][]byte) *Tree {
	return &Tree{root: root, overlay: overlay}
}

// AbsolutePath returns the operating system's path for a resolved path.
func (t *Tree) AbsolutePath(resolved string) string {
	if path.IsAbs(resolved) {
		return resolved
	}
	return filepath.Join(t.root, filepath.FromSlash(resolved))
}

func (t *Tree) getContent(resolved string) release.Content {
	if data, found := t.overlay[resolved]; found {
		return release.Bytes(data)
	}
	return release.OnDisk(t.AbsolutePath(resolved))
}

// Open opens a file for reading.
func (t *Tree) Open(resolved string) (io.ReadCloser, error) {
	file, err := t.getContent(resolved).Open()
	return file, t.describeError(resolved, "file", err)
}

// ReadText returns a UTF-8 file of at most limit bytes, normalized by NormalizeText. An overlay is returned as it is.
func (t *Tree) ReadText(resolved string, limit int64) ([]byte, error) {
	if data, found := t.overlay[resolved]; found {
		return data, nil
	}
	data, err := readLimited(t.AbsolutePath(resolved), limit)
	if err == nil {
		data, err = NormalizeText(data)
	}
	return data, t.describeError(resolved, "file", err)
}

func readLimited(name string, limit int64) ([]byte, error) {
	if info, err := os.Stat(name); err == nil && info.Size() > limit {
		return nil, fmt.Errorf("it has %d bytes, and the limit is %d MiB", info.Size(), limit>>20)
	}
	return os.ReadFile(name)
}

// IsFile reports whether a regular file exists at a resolved path.
func (t *Tree) IsFile(resolved string) bool {
	if _, found := t.overlay[resolved]; found {
		return true
	}
	info, err := os.Stat(t.AbsolutePath(resolved))
	return err == nil && info.Mode().IsRegular()
}

// RequireDirectory returns an error unless a directory exists at a resolved path.
func (t *Tree) RequireDirectory(resolved string) error {
	info, err := os.Stat(t.AbsolutePath(resolved))
	if err == nil && !info.IsDir() {
		return fmt.Errorf("the path %s is not a directory", resolved)
	}
	return t.describeError(resolved, "directory", err)
}

// ListFiles returns the sorted, resolved paths of the entries of a directory that are not directories.
func (t *Tree) ListFiles(directory string) ([]string, error) {
	entries, err := os.ReadDir(t.AbsolutePath(directory))
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, path.Join(directory, entry.Name()))
		}
	}
	return t.addOverlay(names, directory, "*"), t.describeError(directory, "directory", err)
}

// Glob returns the sorted, resolved paths of the files that match a resolved pattern. Callers must not modify them.
func (t *Tree) Glob(pattern string) ([]string, error) {
	return t.globs.Load(pattern, func() ([]string, error) { return t.GlobIn(doublestar.SplitPattern(pattern)) })
}

// GlobIn is Glob for a pattern that is relative to directory, a resolved path that is taken literally.
func (t *Tree) GlobIn(directory, pattern string) ([]string, error) {
	files := os.DirFS(t.AbsolutePath(directory))
	matches, err := doublestar.Glob(files, pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
	for i, match := range matches {
		matches[i] = path.Join(directory, match)
	}
	return t.addOverlay(matches, directory, pattern), err
}

// addOverlay returns names and the overlay's files that match pattern in directory, sorted.
func (t *Tree) addOverlay(names []string, directory, pattern string) []string {
	for name := range t.overlay {
		relative, isInside := strings.CutPrefix(name, directory+"/")
		if (isInside || directory == ".") && doublestar.MatchUnvalidated(pattern, relative) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// File is a file to deploy, which has no deployment path yet.
type File struct {
	release.File
	// Head is the start of the content.
	Head []byte
}

// NewInlineFile returns generated content as a File.
func NewInlineFile(name string, data []byte) File {
	return File{Source: name, Digest: release.Sum(data), Size: int64(len(data)), Content: release.Bytes(data),
		Head: data}
}

// Hash returns a file with its digest. It reads each file once, however many applications ship it.
func (t *Tree) Hash(resolved string) (File, error) {
	return t.files.Load(resolved, func() (File, error) {
		if info, err := os.Stat(t.AbsolutePath(resolved)); err == nil && !info.Mode().IsRegular() {
			return File{},
				fmt.Errorf("the path %s is not a file; name the files in it, with a glob in libs or with fileset",
					resolved)
		}
		content, err := t.Open(resolved)
		if err != nil {
			return File{}, err
		}
		defer content.Close()
		const headBytes = 256
		reader := bufio.NewReaderSize(content, headBytes)
		head, _ := reader.Peek(headBytes) // A shorter file is not an error, and SumReader reports any other.
		file := File{Source: resolved, Content: t.getContent(resolved), Head: bytes.Clone(head)}
		file.Digest, file.Size, err = release.SumReader(reader)
		return file, t.describeError(resolved, "file", err)
	})
}

// NotFoundError reports a file or directory that does not exist.
type NotFoundError struct {
	// Kind is "file" or "directory".
	Kind, Path string
	// Suggestion is a similar name in the same directory, or "".
	Suggestion string
}

func (e *NotFoundError) Error() string {
	if e.Suggestion == "" {
		return fmt.Sprintf("there is no %s %s", e.Kind, e.Path)
	}
	return fmt.Sprintf("there is no %s %s. Did you mean %q?", e.Kind, e.Path, e.Suggestion)
}

// describeError returns err with the resolved path in place of this machine's, or nil if err is nil.
func (t *Tree) describeError(resolved, kind string, err error) error {
	if err == nil {
		return nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot read %s: %w", resolved, StripPath(err))
	}
	entries, _ := os.ReadDir(t.AbsolutePath(path.Dir(resolved))) // Without the directory there is no suggestion.
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return &NotFoundError{kind, resolved, release.FindNearestName(path.Base(resolved), names)}
}

// StripPath returns the cause of a file error, without the path.
func StripPath(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

// Cache computes the value for each key once, however many goroutines request it. The zero Cache is empty.
type Cache[K comparable, V any] struct{ entries sync.Map }

// Load returns the result of the first call of compute for key.
func (c *Cache[K, V]) Load(key K, compute func() (V, error)) (V, error) {
	entry, found := c.entries.Load(key)
	if !found {
		entry, _ = c.entries.LoadOrStore(key, sync.OnceValues(compute))
	}
	return entry.(func() (V, error))()
}
