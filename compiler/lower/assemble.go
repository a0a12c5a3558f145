package lower

import (
	"cmp"
	"path"
	"slices"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/schema/release"
)

// Assemble returns the release of a project's applications, and checks that they fit under one root.
func (e *Environment) Assemble(diagnostics *diag.Collector, project string, apps []*Application) *release.Release {
	slices.SortFunc(apps, func(a, b *Application) int { return cmp.Compare(a.Address, b.Address) })
	assembled := &release.Release{Project: project, Applications: make([]*release.Application, len(apps))}
	for i, app := range apps {
		assembled.Applications[i] = app.Application
	}
	addPropertiesFiles(apps)
	checkPathConflicts(diagnostics, apps)
	if !diagnostics.HasErrors() {
		jobPlanner{diagnostics, e}.addJobs(apps)
	}
	return assembled
}

// checkPathConflicts finds files of different applications that cannot all be deployed.
func checkPathConflicts(diagnostics *diag.Collector, apps []*Application) {
	type ownedFile struct {
		owner *Application
		*release.File
	}
	files := map[string]ownedFile{}
	// libOwners has each workflow by the directory whose files Oozie puts on its class path.
	libOwners := map[string]*Application{}
	for _, app := range apps {
		if !app.Kind.IsScheduled() {
			libOwners[path.Join(app.Dir(), "lib")] = app
		}
		for i, file := range app.Files {
			first, isTaken := files[file.Path]
			if !isTaken {
				files[file.Path] = ownedFile{app, &app.Files[i]}
			} else if first.Digest != file.Digest || first.Private != file.Private ||
				file.Role == release.RoleDefinition {
				diagnostics.Errorf(app.declaration, diag.PathConflict,
					"%s and %s would both write %s. Give one another label or path.", first.owner.Address, app.Address,
					file.Path)
				break
			}
		}
	}
	for _, file := range files {
		for directory := path.Dir(file.Path); directory != "." && directory != "/"; directory = path.Dir(directory) {
			if other, isFile := files[directory]; isFile {
				diagnostics.Errorf(file.owner.declaration, diag.PathConflict,
					"%s needs the directory %s, which is a file of %s.", file.owner.Address, directory,
					other.owner.Address)
			}
			if app := libOwners[directory]; app != nil &&
				(app.Layout == release.Pinned || file.Role == release.RoleContent) {
				diagnostics.Errorf(app.declaration, diag.PathConflict,
					"Oozie would put everything in %s on the class path of %s, and %s has files there. Give one "+
						"another path.", directory, app.Address, file.owner.Address)
			}
		}
	}
}
