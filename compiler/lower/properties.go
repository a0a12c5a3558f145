package lower

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/printable"
	"github.com/howdah-hcl/howdah/schema/release"
)

// buildSubmission returns the job properties that start the application.
func (b *builder) buildSubmission() map[string]string {
	result := b.result
	submission := maps.Clone(result.properties)
	result.addExportedDefaults(submission)
	for _, p := range result.params {
		if p.SubmittedValue != nil {
			submission[p.Key] = *p.SubmittedValue
		}
	}
	if key := result.Kind.PathProperty(); submission[key] == "" {
		submission[key] = el.Display(b.buildSubmittedURI(result))
	}

	const message = "The application's URI has %d bytes, and Oozie can store %d. %s"
	uri := b.Target().NameNode + path.Join(b.Target().ClusterPath, model.SubmittedPath(result.Kind, result.Definition))
	switch source := b.model.Block.RangeOf("path"); {
	case len(uri) <= model.MaxNameBytes:
	case b.model.Block.Verbatim:
		b.Warnf(source, diag.LongPath, message, len(uri), model.MaxNameBytes, "Choose a shorter root.")
	default:
		b.Errorf(source, diag.InvalidPath, message, len(uri), model.MaxNameBytes, "Shorten its path.")
	}
	return submission
}

// addPropertiesFiles gives each application its properties file. If several without properties_path share a directory,
// the one that starts the others gets job.properties, and the rest are named after their definitions.
func addPropertiesFiles(apps []*Application) {
	getRank := func(app *Application) int {
		rank := 2 * slices.Index([]release.Kind{release.KindCoordinator, release.KindBundle}, app.Kind)
		if path.Base(app.Definition) == model.DefaultFileName(app.Kind) {
			rank++
		}
		return rank
	}
	primaries := make(map[string]*Application, len(apps))
	for _, app := range apps {
		if other := primaries[app.Dir()]; app.propertiesPath == "" && (other == nil || getRank(app) > getRank(other)) {
			primaries[app.Dir()] = app
		}
	}
	for _, app := range apps {
		deployedPath := cmp.Or(app.propertiesPath, strings.TrimSuffix(app.Definition, ".xml")+".job.properties")
		if primaries[app.Dir()] == app {
			deployedPath = path.Join(app.Dir(), "job.properties")
		}
		app.Files = append(app.Files,
			newGeneratedFile(deployedPath, release.RoleProperties, app.formatProperties(), !app.Shared))
		slices.SortFunc(app.Files, func(a, b release.File) int { return cmp.Compare(a.Path, b.Path) })
	}
}

// formatProperties returns the content of job.properties.
func (a *Application) formatProperties() []byte {
	var content bytes.Buffer
	content.WriteString("# " + jobconf.EscapeValue(string(a.Address)) + ", written by Howdah\n")
	content.WriteString(jobconf.EncodeProperties(a.Properties))
	heading := "\n# Params, to give with -D or by uncommenting:\n"
	for _, p := range a.Params {
		if a.Properties[p.Key] != "" {
			continue
		}
		comment := "optional"
		if p.Required {
			comment = "required"
		}
		if p.Description != "" {
			comment += ": " + printable.CollapseWhitespace(p.Description)
		}
		content.WriteString(heading + "# (" + jobconf.EscapeValue(comment) + ")\n#" + jobconf.EscapeKey(p.Key) + "=\n")
		heading = ""
	}
	return content.Bytes()
}
