// Package importer converts a tree of Oozie applications into a project that builds the same jobs.
// It discovers the documents, translates each to HCL, compiles the HCL, and checks the result for equivalence with
// the original. A part that fails the check falls back to a lower-level form.
package importer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/sync/errgroup"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/importer/discovery"
	"github.com/howdah-hcl/howdah/compiler/importer/translate"
)

// Options are the source and the destination of an import.
type Options struct {
	Source fs.FS
	// Root is the source's hdfs:// URI if it is on the cluster, or "".
	Root string
	// OutputDirectory is the project's absolute path. ExcludedDirectory is its path in Source, if it is inside Source.
	OutputDirectory, ExcludedDirectory string
}

// ErrNoDocuments is returned if the source contains no Oozie document.
var ErrNoDocuments = errors.New("there is no workflow, coordinator, bundle or file of datasets")

type importer struct {
	Options
	tree    *discovery.Tree
	project *translate.Project
	// applications are in the order of tree.Documents.
	applications []*application
	byDocument   map[*discovery.Document]*application
}

// Import writes the project. It overwrites no file, and a document that it cannot import does not stop the others.
func Import(ctx context.Context, options Options) (*Report, error) {
	if err := checkNoProject(options.OutputDirectory); err != nil {
		return nil, err
	}
	tree, err := discovery.Read(options.Source, options.Root, options.ExcludedDirectory)
	if err != nil {
		return nil, err
	}
	if len(tree.Documents)+len(tree.Invalid)+len(tree.Datasets) == 0 {
		return nil, ErrNoDocuments
	}
	project := translate.NewProject(filepath.Base(options.OutputDirectory), tree)
	im := &importer{Options: options, tree: tree, project: project, byDocument: map[*discovery.Document]*application{}}
	if result, _ := im.compile(ctx); len(filterErrors(result)) > 0 {
		// An invalid cluster address in one document must not fail all documents.
		tree.ClearCluster()
	}
	if err := im.copyFiles(ctx); err != nil {
		return nil, err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, draft := range im.project.Drafts {
		a := &application{Draft: draft}
		im.applications, im.byDocument[draft.Document] = append(im.applications, a), a
		group.Go(func() error {
			if ctx.Err() == nil {
				im.translateWithFallback(ctx, a)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	sources, warnings, err := im.link(ctx)
	if err == nil && len(im.listImported())+len(tree.Datasets) > 0 {
		err = im.writeSources(sources)
	}
	if err != nil {
		return nil, err
	}
	return im.buildReport(warnings), nil
}

func (im *importer) listImported() []*application {
	return slices.DeleteFunc(slices.Clone(im.applications), func(a *application) bool { return a.failure != nil })
}

// compile compiles applications as one project, and also returns its source files.
func (im *importer) compile(ctx context.Context, applications ...*application) (*compiler.Result, map[string][]byte) {
	sources := map[string][]byte{}
	drafts := make([]*translate.Draft, len(applications))
	for i, a := range applications {
		sources[a.FileName()], drafts[i] = a.Source, a.Draft
	}
	sources[translate.ProjectFile] = im.project.RenderSource(drafts...)
	return compiler.Compile(ctx,
		compiler.Input{Dir: im.OutputDirectory, Sources: sources, User: discovery.PlaceholderUser}), sources
}

// link compiles all applications together, with references between them, and checks their equivalence again.
// One that fails is retried without references, and omitted if it fails again.
func (im *importer) link(ctx context.Context) (sources map[string][]byte, warnings hcl.Diagnostics, err error) {
	for {
		applications, byFile := im.listImported(), map[string]*application{}
		datasetOwners := im.assignDatasetFiles(applications)
		for _, a := range applications {
			byFile[a.FileName()] = a
			if len(a.Calls) > 0 || datasetOwners[a] {
				a.Translate(func(callee *discovery.Document) bool {
					return !a.referencesDisabled && im.byDocument[callee].failure == nil
				})
			}
		}
		result, sources := im.compile(ctx, applications...)
		failures := map[*application]*hcl.Diagnostic{}
		for _, d := range filterErrors(result) {
			a := byFile[diag.RangeOf(d).Filename]
			if a == nil {
				return nil, nil, fmt.Errorf("cannot compile the imported project: %s: %s", d.Summary, d.Detail)
			}
			failures[a] = d
		}
		if len(failures) == 0 {
			im.checkLinkedEquivalence(applications, result, failures)
		}
		if len(failures) == 0 {
			return sources, result.Diagnostics, nil
		}
		for a, d := range failures {
			if a.referencesDisabled || len(a.Calls) == 0 {
				a.markFailed(d)
			}
			a.referencesDisabled = true
		}
	}
}

// checkLinkedEquivalence adds to failures each application to which its references add a difference.
func (im *importer) checkLinkedEquivalence(
	applications []*application, result *compiler.Result, failures map[*application]*hcl.Diagnostic,
) {
	for _, a := range applications {
		if len(a.Calls) == 0 {
			continue
		}
		differences := a.checkEquivalence(result.Release.Application(a.Address()))
		if len(differences) > len(a.differences) && !a.referencesDisabled {
			failures[a] = nil
		} else {
			a.differences = differences
		}
	}
}

func filterErrors(result *compiler.Result) hcl.Diagnostics {
	return slices.DeleteFunc(slices.Clone(result.Diagnostics), func(d *hcl.Diagnostic) bool {
		return d.Severity != hcl.DiagError
	})
}

// formatDiagnostic formats d as a lower-case clause.
func formatDiagnostic(d *hcl.Diagnostic) string {
	return strings.ToLower(d.Summary[:1]) + d.Summary[1:] + ": " + d.Detail
}
