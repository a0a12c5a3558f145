package lower

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/howdah-hcl/howdah/compiler/artifact"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/source"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

// ResolveFiles implements action.BuildContext.
func (b *builder) ResolveFiles(value model.Value, use artifact.Use) []artifact.File {
	files := b.resolver.Resolve(value, use)
	for i, file := range files {
		switch {
		case file.IsAppFile:
			b.usesOwnDirectory = true
			files[i].Path = file.Path.With(el.Text(b.makeRelative(b.result.Dir())), file.Path.Expr)
		case file.Shipped == nil:
			file.Path.CheckScheme(b.Collector, b.Target())
			b.addExternal(file.Path, "file")
			files[i].Path = file.Path.Qualified()
		case use != artifact.Library:
			files[i].Path = b.deployFile(file, use)
		}
	}
	return files
}

// deployFile deploys a shipped file, and returns its path relative to the definition.
func (b *builder) deployFile(file artifact.File, use artifact.Use) model.Value {
	return file.Path.With(el.Text(b.makeRelative(b.files.AddShipped(file, use))))
}

// DeployLibrary implements action.BuildContext.
func (b *builder) DeployLibrary(library artifact.File) model.Value {
	relative := b.deployFile(library, artifact.Library)
	if b.model.Layout == release.Classic {
		return model.Value{}
	}
	return relative
}

// DeployLibraries implements action.BuildContext.
func (b *builder) DeployLibraries(libraries []artifact.File) model.Value {
	if b.model.Layout == release.Pinned {
		return libraries[0].Path.With(b.buildRootURI(b.files.AddLibraryDirectory(libraries)))
	}
	for _, library := range libraries {
		b.files.AddShipped(library, artifact.Library)
	}
	return model.Value{}
}

// shipAppFiles deploys the files of a verbatim application that no setting names.
func (b *builder) shipAppFiles() {
	appFiles := b.model.Block.List("app_files")
	if len(appFiles) > 0 && !b.model.Kind.IsScheduled() && b.model.Layout == release.Pinned {
		b.Errorf(b.model.Block.RangeOf("app_files"), diag.ConflictingSettings,
			`A pinned workflow is started from a copy, which has no files in its directory. Move jars to libs, other `+
				`files to the steps that use them, and config-default.xml to params and defaults; or set lib_layout `+
				`= "classic".`)
	}
	for _, value := range appFiles {
		shipped := &model.ShippedFile{Path: source.Resolve(value.Directory, value.String())}
		for _, file := range b.resolver.Load(shipped, artifact.Library, value.Range) {
			if !model.CanKeepPath(file.Source) {
				b.Errorf(value.Range, diag.CannotShipFile, "%s cannot be deployed at that path under the root.",
					file.Source)
			}
			b.files.AddAt(file.File, release.RoleCompanion, file.Source, value.Range)
		}
	}
}

// addExternal records a path on the cluster, if it is constant, so that plan checks that it exists.
func (b *builder) addExternal(value model.Value, setting string) {
	uri, known := value.Static()
	if known && !slices.ContainsFunc(b.result.Externals, func(external release.External) bool {
		return external.URI == uri
	}) {
		external := release.External{URI: uri, Setting: setting, Location: model.LocationOf(value.Range)}
		b.result.Externals = append(b.result.Externals, external)
	}
}

// makeRelative returns a path under the root relative to the definition's directory. That of the application's
// directory is empty or ends in a slash.
func (b *builder) makeRelative(target string) string {
	relative, _ := filepath.Rel(b.baseDirectory, target) // Both are relative to the root.
	switch {
	case relative == ".":
		return ""
	case target == b.result.Dir():
		return filepath.ToSlash(relative) + "/"
	}
	return filepath.ToSlash(relative)
}

// buildRootURI returns the URI of a path under the root, in terms of the name node's job property if possible.
func (b *builder) buildRootURI(relative string) el.Expr {
	target := b.Target()
	absolute := el.Text(path.Join(target.ClusterPath, relative))
	if scheme, authority, _ := release.SplitURI(target.Root); scheme == "hdfs" &&
		"hdfs://"+authority != target.NameNode {
		return el.Text("hdfs://"+authority) + absolute
	}
	return el.Concat(b.nameNode, absolute)
}

// buildSubmittedURI returns the URI by which Oozie is given app at its own path.
func (b *builder) buildSubmittedURI(app *Application) el.Expr {
	return b.buildRootURI(model.SubmittedPath(app.Kind, app.Definition))
}

func newGeneratedFile(deployedPath string, role release.Role, data []byte, isPrivate bool) release.File {
	return release.File{
		Path: deployedPath, Role: role, Source: path.Base(deployedPath), Private: isPrivate,
		Digest: release.Sum(data), Size: int64(len(data)), Content: release.Bytes(data),
	}
}
