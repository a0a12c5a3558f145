// Package artifact resolves the files that an application names, and assigns their paths under the target's root.
package artifact

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/source"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

// Use says what an action does with a file, which decides where the file is deployed.
type Use uint8

// The uses of a file.
const (
	PlainFile Use = iota
	Archive
	// Executable files are started by the kernel, so they need a valid #! line.
	Executable
	// Library files go on the class path. Their names may be globs.
	Library
)

// File is a file that an action names.
type File struct {
	// Path is the declared path without its link.
	Path model.Value
	// Link is the name after #, or "".
	Link string
	// Name is the file's name in the action's working directory, or "" if that is not known.
	Name string
	// Shipped is nil for a file that Howdah does not deploy.
	Shipped *release.File
	// StoredName is the base name with which a shipped file is deployed.
	StoredName string
	// IsAppFile is true if Path is relative to the application's directory.
	IsAppFile bool
}

// BaseName returns the last segment of the file's path on the cluster, or "" if that is not known.
func (f File) BaseName() string {
	if f.Shipped != nil {
		return f.StoredName
	}
	if _, known := f.Path.Static(); known || strings.Contains(f.Path.Suffix(), "/") {
		return path.Base(f.Path.Suffix())
	}
	return ""
}

// Resolver finds files in a project.
type Resolver struct {
	*diag.Collector
	Tree *source.Tree
	// AllowUnrunnable makes a file that cannot run a warning and not an error.
	AllowUnrunnable bool
}

// Resolve returns the files that value names. It returns none after an error.
func (r Resolver) Resolve(value model.Value, use Use) []File {
	value, link := cutLink(value)
	if link != "" && (model.CheckDeployedPath(link) != nil || strings.Contains(link, "/")) {
		r.Errorf(value.Range, diag.InvalidLinkName,
			"%q cannot be a link's name. Use ASCII letters, digits and . _ - + = @.", link)
		return nil
	}
	var referent el.Referent
	if ref, isRef := value.Expr.(*el.Ref); isRef {
		referent = ref.Referent
	}
	if appFile, isAppFile := referent.(*model.AppFile); isAppFile {
		file := r.describeExternal(value.With(appFile.Path), link)
		file.IsAppFile = true
		return []File{file}
	}
	shipped, _ := referent.(*model.ShippedFile)
	text, known := value.Static()
	prefix := value.Prefix()
	isInProject := strings.HasPrefix(prefix, source.ProjectPrefix)
	isRelative := prefix != "" && prefix[0] != '/' && value.Scheme() == ""
	switch {
	case shipped != nil:
	case isInProject && !known:
		r.Errorf(value.Range, diag.CannotShipFile,
			"Which file of the repository is shipped must be known at compile time.")
		return nil
	case isRelative && !known:
		r.Errorf(value.Range, diag.CannotShipFile,
			"A relative path names a file of the repository, which must be known at compile time; for a file on the "+
				"cluster, use an absolute path or app_file(...).")
		return nil
	case known && (isRelative || isInProject || text == ""):
		shipped = &model.ShippedFile{Path: source.Resolve(value.Directory, text)}
	default:
		return []File{r.describeExternal(value, link)}
	}
	var files []File
	for _, loaded := range r.Load(shipped, use, value.Range) {
		if file, ok := r.describeShipped(loaded, value, link, use); ok {
			files = append(files, file)
		}
	}
	return files
}

// cutLink removes #name from the end of a path.
func cutLink(value model.Value) (model.Value, string) {
	suffix := value.Suffix()
	i := strings.LastIndexByte(suffix, '#')
	if i < 0 || strings.Contains(suffix[i:], "/") {
		return value, ""
	}
	parts := slices.Clone(el.Parts(value.Expr))
	parts[len(parts)-1] = el.Text(suffix[:i])
	return value.With(el.Concat(parts...)), suffix[i+1:]
}

// Load hashes the files that shipped names. It reports an error at reference, and then returns none.
func (r Resolver) Load(shipped *model.ShippedFile, use Use, reference hcl.Range) []source.File {
	if shipped.IsInline {
		return []source.File{source.NewInlineFile(shipped.Path, []byte(shipped.Content))}
	}
	paths := []string{shipped.Path}
	var err error
	if use == Library && strings.ContainsAny(path.Base(shipped.Path), "*?[{") || strings.Contains(shipped.Path, "**") {
		paths, err = r.Tree.Glob(shipped.Path)
		if err == nil && len(paths) == 0 {
			err = fmt.Errorf("no file matches %s. Build them first, or correct the pattern", shipped.Path)
		}
	}
	files := make([]source.File, len(paths))
	for i := 0; i < len(paths) && err == nil; i++ {
		files[i], err = r.Tree.Hash(paths[i])
	}
	if missing, isMissing := errors.AsType[*source.NotFoundError](err); isMissing && missing.Suggestion == "" {
		err = fmt.Errorf("%w. Create or build it first; a file that is on the cluster already has an absolute path",
			err)
	}
	if err != nil {
		r.ReportError(reference, diag.CannotShipFile, err)
		return nil
	}
	return files
}

// describeExternal returns a file that Howdah does not deploy.
func (r Resolver) describeExternal(value model.Value, link string) File {
	file, suffix := File{Path: value, Link: link}, value.Suffix()
	file.Name = cmp.Or(link, file.BaseName())
	if link != "" && schema.IsNativeLibrary(suffix) && link != path.Base(suffix) {
		r.Errorf(value.Range, diag.InvalidLinkName,
			"Oozie gives a native library a wrong link if it has a #name. Remove it.")
	}
	return file
}

func (r Resolver) describeShipped(loaded source.File, value model.Value, link string, use Use) (File, bool) {
	storedName := path.Base(loaded.Source)
	// With a link, Oozie omits a jar from the class path and misnames a native library, so the file itself gets the
	// name.
	needsRename := use == Library || schema.IsNativeLibrary(storedName) || model.CheckDeployedPath(storedName) != nil
	if link != "" && use != Archive && needsRename {
		storedName, link = link, ""
	}
	if err := model.CheckDeployedPath(storedName); err != nil {
		r.Errorf(value.Range, diag.CannotShipFile,
			"%s Rename the file, or give it another name on the cluster by ending the path with #name.",
			diag.FormatSentence(err))
		return File{}, false
	}
	if err := checkRunnable(loaded, storedName, use); err != nil && r.AllowUnrunnable {
		r.Warnf(value.Range, diag.FileCannotRun, "%s", diag.FormatSentence(err))
	} else if err != nil {
		r.ReportError(value.Range, diag.CannotShipFile, err)
		return File{}, false
	}
	return File{Path: value, Link: link, Name: cmp.Or(link, storedName), Shipped: &loaded.File,
		StoredName: storedName}, true
}

// checkRunnable returns why a file would fail in its use, judging by its first bytes.
func checkRunnable(file source.File, name string, use Use) error {
	firstLine, _, _ := bytes.Cut(file.Head, []byte("\n"))
	switch {
	case bytes.HasPrefix(file.Head, []byte("version https://git-lfs.")):
		return fmt.Errorf("the file %s is a Git LFS pointer, not the file itself; run `git lfs pull`", file.Source)
	case use != Executable:
	case bytes.HasPrefix(file.Head, []byte("\ufeff#!")):
		return fmt.Errorf("the file %s starts with a byte order mark, which hides its #! line; save it as UTF-8 "+
			"without one",
			file.Source)
	case bytes.HasSuffix(firstLine, []byte("\r")) &&
		(bytes.HasPrefix(firstLine, []byte("#!")) || strings.HasSuffix(name, ".sh")):
		return fmt.Errorf("the file %s has CRLF line endings, with which it cannot run on the cluster; save it with "+
			"LF, and "+
			"keep it so with `*%s text eol=lf` in .gitattributes", file.Source, path.Ext(name))
	}
	return nil
}
