package artifact

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/release"
)

// Set is the files that one application deploys, by their paths under the root.
type Set struct {
	diagnostics *diag.Collector
	application *model.Application
	files       map[string]release.File
}

// NewSet returns an empty set.
func NewSet(diagnostics *diag.Collector, application *model.Application) *Set {
	return &Set{diagnostics: diagnostics, application: application, files: map[string]release.File{}}
}

// List returns the files sorted by path.
func (s *Set) List() []release.File {
	// One more is for the properties file.
	files := slices.AppendSeq(make([]release.File, 0, len(s.files)+1), maps.Values(s.files))
	slices.SortFunc(files, func(a, b release.File) int { return cmp.Compare(a.Path, b.Path) })
	return files
}

// Add adds a file that has its path. It reports a conflict at reference.
func (s *Set) Add(file release.File, reference hcl.Range) {
	first, isTaken := s.files[file.Path]
	if !isTaken {
		s.files[file.Path] = file
	} else if first.Digest != file.Digest {
		s.diagnostics.Errorf(reference, diag.FileNameConflict,
			"%s and %s would both be %s on the target. Rename one, or use the pinned layout.", first.Source,
			file.Source, file.Path)
	}
}

// AddAt adds a file with a role at a path, with the application's visibility.
func (s *Set) AddAt(file release.File, role release.Role, deployedPath string, reference hcl.Range) {
	file.Role, file.Path, file.Private = role, deployedPath, !s.application.Shared
	s.Add(file, reference)
}

// AddShipped adds a shipped file where the application's layout puts it, and returns its path.
func (s *Set) AddShipped(file File, use Use) string {
	app, name, sourcePath := s.application, file.StoredName, file.Shipped.Source
	directory := path.Dir(app.DefinitionPath)
	_, isGenerated := file.Shipped.Content.(release.Bytes)
	role, deployedPath := release.RoleCompanion, path.Join(directory, name)
	switch relative, isInside := strings.CutPrefix(sourcePath, path.Join(app.ModuleDirectory, directory)+"/"); {
	case app.Layout == release.Pinned:
		role, deployedPath = release.RoleContent, path.Join(ContentDirectory(file.Shipped.Digest, app.Shared), name)
	case use == Library:
		deployedPath = path.Join(directory, "lib", name)
	case app.Block.Verbatim && !isGenerated && model.CanKeepPath(sourcePath) &&
		model.CheckDeployedPath(sourcePath) == nil && path.Base(sourcePath) == name:
		deployedPath = sourcePath
	case isInside && model.CheckDeployedPath(relative) == nil:
		// A repository that is laid out like the root keeps its subdirectories.
		deployedPath = path.Join(directory, path.Dir(relative), name)
	}
	s.AddAt(*file.Shipped, role, deployedPath, file.Path.Range)
	return deployedPath
}

// AddLibraryDirectory adds shipped libraries to one content directory, and returns its path.
func (s *Set) AddLibraryDirectory(libraries []File) string {
	listing := make([]string, len(libraries))
	for i, library := range libraries {
		listing[i] = library.Name + " " + string(library.Shipped.Digest)
	}
	slices.Sort(listing)
	directory := ContentDirectory(release.Sum([]byte(strings.Join(listing, "\n"))), s.application.Shared)
	for _, library := range libraries {
		s.AddAt(*library.Shipped, release.RoleContent, path.Join(directory, library.Name), library.Path.Range)
	}
	return directory
}

// ContentDirectory returns the directory for content with a digest. Private content is stored apart from the same
// bytes shared.
func ContentDirectory(digest release.Digest, isShared bool) string {
	const digitCount = 20
	if !isShared {
		digest = release.Sum([]byte("private " + digest))
	}
	return release.ContentDir + "/" + string(digest[:digitCount])
}
