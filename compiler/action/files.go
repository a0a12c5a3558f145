package action

import (
	"slices"

	"github.com/howdah-hcl/howdah/compiler/artifact"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

// formatReference returns the path of file with its link.
func formatReference(file artifact.File) model.Value {
	if file.Link == "" {
		return file.Path
	}
	return file.Path.With(file.Path.Expr, el.Text("#"+file.Link))
}

func isSameFile(a, b artifact.File) bool {
	if a.Shipped != nil && b.Shipped != nil {
		return a.Shipped.Digest == b.Shipped.Digest
	}
	return a.Shipped == b.Shipped && el.Equal(a.Path.Expr, b.Path.Expr)
}

// reserveLink reserves a file's name in the working directory, and reports whether the file must be listed.
func (w *writer) reserveLink(file artifact.File) bool {
	if file.Name == "" || !w.isNormalized {
		return true
	}
	first, isTaken := w.links[file.Name]
	if isTaken && !isSameFile(first, file) {
		w.Errorf(file.Path.Range, diag.FileNameConflict,
			"An action's files are all in one directory, and this one and the one at %s are both %q there. Give one "+
				"another name by ending it with #name.", diag.FormatLocation(first.Path.Range), file.Name)
	}
	if w.links == nil {
		w.links = map[string]artifact.File{}
	}
	w.links[file.Name] = file
	return !isTaken
}

// resolveFile returns the single file that value names, or false if value is unset or invalid.
func (w *writer) resolveFile(value model.Value, use artifact.Use) (artifact.File, bool) {
	if !value.IsSet() {
		return artifact.File{}, false
	}
	files := w.context.ResolveFiles(value, use)
	if len(files) == 0 {
		return artifact.File{}, false
	}
	if len(files) > 1 {
		w.Errorf(value.Range, diag.MoreThanOneFile,
			"This matches %d files, among them %s and %s. Name one; the others go in libs.", len(files), files[0].Name,
			files[1].Name)
	}
	return files[0], true
}

// addCachedFile adds a <file> or <archive>.
func (w *writer) addCachedFile(tag string, file artifact.File) {
	if w.reserveLink(file) {
		w.reserveSparkBaseName(tag, file)
		w.addLeaves(tag, formatReference(file))
	}
}

// writeScript adds the <script> of pig, hive and hive2, which Oozie links by itself.
func (w *writer) writeScript() {
	file, ok := w.resolveFile(w.block.Value("script"), artifact.PlainFile)
	if !ok {
		return
	}
	if file.Link != "" {
		w.Errorf(file.Path.Range, diag.InvalidLinkName, "Oozie links a script under its own name. Remove the #%s.",
			file.Link)
	}
	w.reserveLink(file)
	w.addLeaves("script", file.Path)
}

// addMainJar puts the action's own jar first among its libraries.
func (w *writer) addMainJar() {
	if _, ok := w.resolveFile(w.block.Value("jar"), artifact.Library); ok {
		w.mainJars = append(w.mainJars, w.block.Value("jar"))
	}
}

// maxListedJars is the number of jars above which one directory is named instead, to keep the document small.
const maxListedJars = 24

func (w *writer) writeLibraries(workflowLibs []model.Value) {
	acceptsFiles := slices.Contains(w.Type.Common, "files")
	var shipped []artifact.File
	var directories []model.Value
	for i, value := range slices.Concat(w.mainJars, w.block.List("libs"), workflowLibs) {
		for _, file := range w.context.ResolveFiles(value, artifact.Library) {
			switch {
			case file.Shipped != nil:
				if w.reserveLink(file) {
					w.reserveSparkBaseName("file", file)
					shipped = append(shipped, file)
				}
			case acceptsFiles && (i < len(w.mainJars) || schema.IsLibraryFile(file.Name) ||
				schema.IsLibraryFile(file.Path.Suffix())):
				w.addCachedFile("file", file)
			default:
				directories = append(directories, file.Path)
			}
		}
	}
	if len(shipped) > maxListedJars || len(shipped) > 0 && !acceptsFiles {
		if directory := w.context.DeployLibraries(shipped); directory.IsSet() {
			directories = append(directories, directory)
		}
	} else {
		for _, file := range shipped {
			w.addLeaves("file", w.context.DeployLibrary(file))
		}
	}
	w.setProperty(schema.LauncherLibPathProperty, model.Join(directories, ","))
}

func (w *writer) writeFiles() {
	for _, value := range w.block.List("files") {
		if file, ok := w.resolveFile(value, artifact.PlainFile); ok {
			w.addCachedFile("file", file)
		}
	}
	for _, value := range w.block.List("archives") {
		if file, ok := w.resolveFile(value, artifact.Archive); ok {
			w.addCachedFile("archive", file)
		}
	}
	for _, value := range w.block.List("job_xml") {
		if file, ok := w.resolveFile(value, artifact.PlainFile); ok {
			w.addLeaves("job-xml", file.Path)
		}
	}
}
