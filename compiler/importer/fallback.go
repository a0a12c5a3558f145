package importer

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/compiler/importer/equivalence"
	"github.com/howdah-hcl/howdah/compiler/importer/translate"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/release"
)

// application is the import state of one document.
type application struct {
	*translate.Draft
	// failure is non-nil if the document is omitted from the project.
	failure     *discovery.DocumentError
	differences []equivalence.Difference
	// referencesDisabled is true if callees are emitted as app_path, not as references.
	referencesDisabled bool
}

// translateWithFallback compiles a in isolation, in ever lower-level forms, until one is equivalent or none remains.
func (im *importer) translateWithFallback(ctx context.Context, a *application) {
	a.failure = discovery.Validate(a.Document)
	if a.failure != nil {
		return
	}
	defer func() {
		if value := recover(); value != nil {
			cause := fmt.Sprintf("internal error: %v; this is a bug in Howdah, so please report it", value)
			a.failure = &discovery.DocumentError{Path: a.Path, Line: a.Root.Line, Cause: cause}
		}
	}()
	for {
		a.Translate(func(*discovery.Document) bool { return false })
		result, _ := im.compile(ctx, a)
		if errs := filterErrors(result); len(errs) > 0 {
			changed := a.fallBackOnErrors(errs)
			if !changed {
				a.markFailed(errs[0])
				return
			}
			continue
		}
		// The compiler only warns of this in a verbatim workflow, because a submission can disable Oozie's check.
		index := slices.IndexFunc(result.Diagnostics, func(d *hcl.Diagnostic) bool {
			return diag.CodeOf(d) == diag.InvalidForkOrJoin
		})
		if index >= 0 && !a.MaySkipForkJoinValidation() {
			a.markFailed(result.Diagnostics[index])
			a.failure.Cause += " If the job runs without that check, " +
				"set " + schema.ValidateForkJoinProperty + "=false in its properties file."
			return
		}
		a.differences = a.checkEquivalence(result.Release.Applications[0])
		changed := len(a.differences) > 0 && a.fallBackOnDifferences()
		if !changed {
			return
		}
	}
}

// fallBackOnErrors applies the smallest fallback that may fix errs, and reports whether there was one.
func (a *application) fallBackOnErrors(errs hcl.Diagnostics) (changed bool) {
	// The compiler rejects a forward reference only between ordered steps.
	isOrderingError := func(d *hcl.Diagnostic) bool {
		return diag.CodeOf(d) == diag.Cycle || diag.CodeOf(d) == diag.InvalidReference
	}
	if a.Kind.IsScheduled() || slices.ContainsFunc(errs, isOrderingError) {
		changed = a.UseExplicitTransitions()
	}
	if changed {
		return true
	}
	for _, d := range errs {
		locations, _ := a.FindOrigin(diag.RangeOf(d).Start.Line)
		changed = a.UseUncheckedText(locations, formatDiagnostic(d)) || changed
	}
	if changed {
		return true
	}
	for _, d := range errs {
		_, node := a.FindOrigin(diag.RangeOf(d).Start.Line)
		changed = a.UseRawXML(node, formatDiagnostic(d)) || changed
	}
	return changed || a.UseExplicitTransitions()
}

// fallBackOnDifferences is fallBackOnErrors for a.differences.
func (a *application) fallBackOnDifferences() (changed bool) {
	changed = a.Kind.IsScheduled() && a.UseExplicitTransitions()
	if changed {
		return true
	}
	for _, d := range a.differences {
		location := translate.XMLLocation{Element: d.Element, Attr: d.Attr}
		changed = a.UseUncheckedText([]translate.XMLLocation{location}, "otherwise "+d.String()) || changed
	}
	if changed {
		return true
	}
	for _, d := range a.differences {
		changed = a.UseRawXML(d.Node, "otherwise "+d.String()) || changed
	}
	return changed || a.UseExplicitTransitions()
}

// markFailed records d as the failure, at the line of the XML that its HCL was generated from.
func (a *application) markFailed(d *hcl.Diagnostic) {
	a.failure = &discovery.DocumentError{Path: a.Path, Line: a.Root.Line, Cause: formatDiagnostic(d)}
	locations, node := a.FindOrigin(diag.RangeOf(d).Start.Line)
	if len(locations) > 0 {
		a.failure.Line = locations[0].Element.Line
	}
	for _, e := range a.Root.Children {
		if len(locations) == 0 && node != "" && e.Attr("name") == node {
			a.failure.Line = e.Line
		}
	}
}

// checkEquivalence compares the compiled app with the original document, job properties and files.
func (a *application) checkEquivalence(app *release.Application) (differences []equivalence.Difference) {
	builtFiles := map[string]release.File{}
	for _, file := range app.Files {
		builtFiles[file.Path] = file
	}
	reportMissing := func(name string) {
		differences = append(differences,
			equivalence.Difference{Subject: "the file " + name, Original: "present", Rebuilt: equivalence.Absent})
	}
	for _, name := range a.Files {
		if builtFiles[name].Source != name {
			reportMissing(name)
		}
	}
	document, _ := builtFiles[a.Path].Content.(release.Bytes)
	rebuilt, err := discovery.Parse(document)
	if err != nil {
		reportMissing(a.Path)
		return differences
	}
	differences = append(differences, equivalence.CompareDocuments(a.Root, rebuilt)...)
	if a.Properties == nil {
		return differences
	}
	submission := app.Files[slices.IndexFunc(app.Files, func(f release.File) bool {
		return f.Role == release.RoleProperties
	})]
	properties, err := discovery.ParseProperties(path.Base(submission.Path), submission.Content.(release.Bytes))
	if err != nil {
		reportMissing(fmt.Sprintf("%s (%v)", submission.Path, err))
		return differences
	}
	return append(differences, equivalence.CompareProperties(a.Properties, properties, func(key string) bool {
		// The target provides the first two, and the submission provides sensitive params.
		return key == a.Kind.PathProperty() || key == "user.name" ||
			slices.ContainsFunc(app.Params, func(p release.Param) bool { return p.Key == key && p.Sensitive })
	})...)
}
