package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/compiler/importer/translate"
	"github.com/howdah-hcl/howdah/schema/release"
)

// Report is the result of an import for every file.
type Report struct {
	// Documents are sorted by path.
	Documents []Outcome `json:"documents"`
	// Skipped are the other files that are not in the project.
	Skipped []string `json:"left_out"`
	// Root is the URI of the project's target on the cluster, or "" if it is unknown.
	Root string `json:"root"`
	// RootSuggestion is set if there is no root, and importing a subdirectory would give one.
	RootSuggestion *discovery.RootSuggestion `json:"root_suggestion,omitempty"`
	// Warnings is the number of warnings that compiling the project produces.
	Warnings int `json:"warnings"`
}

// Status is the result of the equivalence check for a document.
type Status string

// The statuses.
const (
	Equivalent Status = "equivalent"
	Differs    Status = "differs"
	Failed     Status = "failed"
)

// Outcome is the result for one document.
type Outcome struct {
	Path   string `json:"path"`
	Status Status `json:"status"`
	// Address is empty for a dataset file, which is copied unchanged, and for a failed document.
	Address release.Address `json:"address,omitempty"`
	// Problems are the cause of the failure, or the differences.
	Problems []translate.Note `json:"problems,omitempty"`
	Notes    []translate.Note `json:"notes,omitempty"`
}

// Count returns the number of documents with status.
func (r *Report) Count(status Status) (n int) {
	for _, outcome := range r.Documents {
		if outcome.Status == status {
			n++
		}
	}
	return n
}

// addNotes adds warnings to o.Notes, and sorts those by line.
func (o *Outcome) addNotes(warnings []discovery.DocumentError) {
	for _, warning := range warnings {
		o.Notes = append(o.Notes, translate.Note{Line: warning.Line, Text: warning.Cause})
	}
	slices.SortStableFunc(o.Notes, func(a, b translate.Note) int { return cmp.Compare(a.Line, b.Line) })
}

func newFailedOutcome(err *discovery.DocumentError) Outcome {
	return Outcome{Path: err.Path, Status: Failed, Problems: []translate.Note{{Line: err.Line, Text: err.Cause}}}
}

func (im *importer) buildReport(warnings hcl.Diagnostics) *Report {
	report := &Report{Root: strings.ReplaceAll(im.tree.Root, discovery.PlaceholderUser, "${target.user}"),
		Warnings: len(warnings), Skipped: append([]string{}, im.tree.Unused...)}
	report.RootSuggestion = im.tree.SuggestRoot()
	for _, err := range im.tree.Invalid {
		report.Documents = append(report.Documents, newFailedOutcome(err))
	}
	for _, a := range im.applications {
		if a.failure != nil {
			report.Documents = append(report.Documents, newFailedOutcome(a.failure))
			continue
		}
		outcome := Outcome{Path: a.Path, Status: Equivalent, Address: a.Address(), Notes: a.Notes}
		outcome.addNotes(discovery.ListWarnings(a.Document))
		for _, file := range a.MissingFiles {
			outcome.Status = Differs
			outcome.Problems = append(outcome.Problems,
				translate.Note{Line: a.Root.Line, Text: file.Path + " is missing from the project: " + file.Cause})
		}
		for _, d := range a.differences {
			outcome.Status = Differs
			outcome.Problems = append(outcome.Problems,
				translate.Note{Line: cmp.Or(d.Element, a.Root).Line, Text: d.String()})
		}
		report.Documents = append(report.Documents, outcome)
	}
	deployed := collectDeployedFiles(im.listImported())
	for _, name := range im.tree.Datasets {
		outcome := Outcome{Path: name, Status: Equivalent}
		if !deployed[name] {
			outcome.Notes = []translate.Note{{Line: 1,
				Text: "it is in the project, but no application deploys it until one names it in app_files"}}
		}
		outcome.addNotes(im.tree.DatasetWarnings[name])
		report.Documents = append(report.Documents, outcome)
	}
	slices.SortFunc(report.Documents, func(a, b Outcome) int { return cmp.Compare(a.Path, b.Path) })
	return report
}
