package simulator

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/howdah-hcl/howdah/schema/release"
)

// FileSystem has the files of every file system that a job can name. It has no owners or permissions.
// The methods that only read accept a nil receiver, which is empty.
type FileSystem struct {
	nameNode string
	// roots is indexed by location.volume.
	roots map[string]*inode
	// queries has the paths that expressions have examined, by the JoinNodePath of their node.
	queries map[string][]string
}

// inode is a file, or a directory if children is not nil.
type inode struct {
	content string
	// size is that of content, except for a deployed file, whose content is not loaded.
	size     int64
	children map[string]*inode
}

func newDirectory() *inode { return &inode{children: map[string]*inode{}} }

func (n *inode) isDirectory() bool { return n != nil && n.children != nil }

// location is a file system and a clean, absolute path in it.
type location struct {
	// volume is scheme://authority, or empty for the target's name node.
	volume, path string
}

// parseLocation returns the location of an absolute path or a URI.
func parseLocation(nameNode, uri string) location {
	scheme, authority, absolutePath := release.SplitURI(uri)
	const defaultPort = ":8020"
	volume := scheme + "://" + authority
	if scheme == "" || strings.TrimSuffix(volume, defaultPort) == strings.TrimSuffix(nameNode, defaultPort) ||
		strings.HasPrefix(nameNode, volume) && authority == "" {
		volume = ""
	}
	return location{volume, absolutePath}
}

func (at location) getParent() location { return location{at.volume, path.Dir(at.path)} }

func (at location) getChild(name string) location {
	return location{at.volume, path.Join(at.path, name)}
}

func (at location) listComponents() []string {
	return strings.FieldsFunc(at.path, func(r rune) bool { return r == '/' })
}

func newEmptyFileSystem(nameNode string) *FileSystem {
	return &FileSystem{nameNode: nameNode, roots: map[string]*inode{"": newDirectory()}}
}

func isAbsolute(uri string) bool { return strings.HasPrefix(uri, "/") || strings.Contains(uri, "://") }

// NewFileSystem returns a file system with files, which has each file's content by its absolute path or URI. A key that
// ends in a slash is a directory.
func NewFileSystem(nameNode string, files map[string]string) (*FileSystem, error) {
	f := newEmptyFileSystem(nameNode)
	for _, uri := range slices.Sorted(maps.Keys(files)) {
		at, isDirectory := parseLocation(nameNode, uri), strings.HasSuffix(uri, "/")
		switch {
		case !isAbsolute(uri):
			return nil, fmt.Errorf("%q is neither an absolute path nor a URI", uri)
		case isDirectory && files[uri] != "":
			return nil, fmt.Errorf("%q is a directory, so its content must be empty", uri)
		case isDirectory && f.makeDirectories(at) == nil, !isDirectory && !f.writeFile(at, files[uri]):
			return nil, fmt.Errorf("%q needs a directory at a path that is declared as a file, or the reverse", uri)
		}
	}
	return f, nil
}

func (f *FileSystem) findInode(at location) *inode {
	found := f.roots[at.volume]
	for _, name := range at.listComponents() {
		if found == nil {
			break
		}
		found = found.children[name]
	}
	return found
}

// Exists reports whether a file or a directory has the absolute path or URI.
func (f *FileSystem) Exists(uri string) bool {
	return f != nil && f.findInode(parseLocation(f.nameNode, uri)) != nil
}

// ReadFile returns the content of the file with the absolute path or URI.
func (f *FileSystem) ReadFile(uri string) (content string, isFile bool) {
	if !f.Exists(uri) {
		return "", false
	}
	found := f.findInode(parseLocation(f.nameNode, uri))
	return found.content, !found.isDirectory()
}

// ListQueries returns the paths that the expressions of the node at nodePath have examined, as with fs:exists.
func (f *FileSystem) ListQueries(nodePath []string) []string {
	if f == nil {
		return nil
	}
	return f.queries[JoinNodePath(nodePath)]
}

func (f *FileSystem) recordQuery(nodePath []string, uri string) {
	if f.queries == nil {
		f.queries = map[string][]string{}
	}
	key := JoinNodePath(nodePath)
	f.queries[key] = append(f.queries[key], uri)
}

// ListPaths returns every file and directory, sorted. A directory ends in a slash, and a path that is not on the
// target's name node is a URI.
func (f *FileSystem) ListPaths() (paths []string) {
	if f == nil {
		return nil
	}
	for volume, root := range f.roots {
		root.visitDescendants("", -1, func(name string, found *inode) {
			if found.isDirectory() {
				name += "/"
			}
			paths = append(paths, volume+name)
		})
	}
	slices.Sort(paths)
	return paths
}

// visitDescendants visits the descendants of n, whose path is prefix, down to depth; a negative one is unlimited.
func (n *inode) visitDescendants(prefix string, depth int, visit func(name string, found *inode)) {
	if depth == 0 {
		return
	}
	for name, child := range n.children {
		visit(prefix+"/"+name, child)
		child.visitDescendants(prefix+"/"+name, depth-1, visit)
	}
}

// makeDirectories returns the directory at a location after creating it, or nil if a file is in its way.
func (f *FileSystem) makeDirectories(at location) *inode {
	if f.roots[at.volume] == nil {
		f.roots[at.volume] = newDirectory()
	}
	directory := f.roots[at.volume]
	for _, name := range at.listComponents() {
		if directory.children[name] == nil {
			directory.children[name] = newDirectory()
		}
		directory = directory.children[name]
		if !directory.isDirectory() {
			return nil
		}
	}
	return directory
}

// writeFile creates a file with its parents, and reports whether it could.
func (f *FileSystem) writeFile(at location, content string) bool {
	parent := f.makeDirectories(at.getParent())
	if parent == nil || f.findInode(at).isDirectory() {
		return false
	}
	parent.children[path.Base(at.path)] = &inode{content: content, size: int64(len(content))}
	return true
}

// remove removes a file or a directory that exists, with its descendants.
func (f *FileSystem) remove(at location) {
	delete(f.findInode(at.getParent()).children, path.Base(at.path))
}

// rename is HDFS's FileSystem.rename of a source that exists, and reports whether it has succeeded.
func (f *FileSystem) rename(source, destination location) bool {
	if f.findInode(destination).isDirectory() {
		destination = destination.getChild(path.Base(source.path))
	}
	if destination == source {
		return true
	}
	parent := f.findInode(destination.getParent())
	if !parent.isDirectory() || f.findInode(destination) != nil || source.path == "/" ||
		strings.HasPrefix(destination.path, source.path+"/") {
		return false
	}
	parent.children[path.Base(destination.path)] = f.findInode(source)
	f.remove(source)
	return true
}

func (f *FileSystem) formatURI(at location) string {
	if at.volume == "" {
		return f.nameNode + at.path
	}
	return at.volume + at.path
}

// resolvePath returns the location of a path that a job passes to Hadoop.
func (f *FileSystem) resolvePath(uri string) (location, error) {
	at := parseLocation(f.nameNode, uri)
	switch {
	case uri == "":
		return at, newActionError("IllegalArgumentException", "Can not create a Path from an empty string")
	case !isAbsolute(uri):
		return at, newUnsupportedError("the relative path %q", uri)
	case strings.Contains(at.path, ":") && strings.HasPrefix(f.formatURI(at), "hdfs:"):
		return at, newActionError("IllegalArgumentException", "Pathname %s from %s is not a valid DFS filename.",
			at.path, f.formatURI(at))
	}
	return at, nil
}

// maxGlobCount is the default of oozie.action.fs.glob.max.
const maxGlobCount = 1000

// expandGlob returns the existing locations that match a Hadoop glob, sorted.
func (f *FileSystem) expandGlob(glob location) (matches []location, err error) {
	first := strings.IndexAny(glob.path, `*?[{\`)
	if first < 0 {
		if f.findInode(glob) != nil {
			matches = append(matches, glob)
		}
		return matches, nil
	}
	pattern := glob.path
	for strings.Contains(pattern, "**") { // Hadoop's ** is no different from *.
		pattern = strings.ReplaceAll(pattern, "**", "*")
	}
	if !doublestar.ValidatePattern(pattern) {
		return nil, newActionError("IOException", "Illegal file pattern: %s", glob.path)
	}
	prefix := glob.path[:strings.LastIndex(glob.path[:first], "/")]
	if directory := f.findInode(location{glob.volume, prefix}); directory != nil {
		directory.visitDescendants(prefix, strings.Count(glob.path[len(prefix):], "/"), func(name string, _ *inode) {
			if doublestar.MatchUnvalidated(pattern, name) {
				matches = append(matches, location{glob.volume, name})
			}
		})
	}
	if len(matches) > maxGlobCount {
		return nil, &ActionError{"FS013", "too many globbed files/dirs to do FS operation"}
	}
	slices.SortFunc(matches, func(a, b location) int { return strings.Compare(a.path, b.path) })
	return matches, nil
}
