package discovery

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema/release"
)

// pairProperties assigns each job properties file to the document that it submits.
func (t *Tree) pairProperties(files []*sourceFile) {
	for _, f := range files {
		if f.properties == nil || f.err != nil || strings.HasSuffix(f.path, "config-default.xml") {
			continue
		}
		if d := t.findSubmittedDocument(f.properties); d != nil {
			d.Alternatives = append(d.Alternatives, f.properties)
		}
	}
	for _, d := range t.Documents {
		if len(d.Alternatives) == 0 {
			continue
		}
		slices.SortStableFunc(d.Alternatives, func(a, b *Properties) int {
			return d.rankProperties(a) - d.rankProperties(b)
		})
		d.Properties, d.Alternatives = d.Alternatives[0], d.Alternatives[1:]
		delete(t.artifacts, d.Properties.Path)
	}
}

// rankProperties orders the files that submit d. The default name in d's own directory has the lowest rank.
func (d *Document) rankProperties(p *Properties) int {
	rank := len(path.Base(p.Path))
	if path.Dir(p.Path) != d.Dir() {
		rank += 10_000
	}
	if name := path.Base(p.Path); name != "job.properties" && name != getFileStem(d.Path)+".properties" {
		rank += 1000
	}
	return rank
}

func getFileStem(name string) string {
	before, _, _ := strings.Cut(path.Base(name), ".")
	return before
}

func (t *Tree) findSubmittedDocument(p *Properties) *Document {
	dir, kind := path.Dir(p.Path), p.submittedKind()
	if kind == "" {
		return t.findByFileName(p)
	}
	uri := p.definitionURI()
	sibling := t.byPath[path.Join(dir, path.Base(uri))]
	if sibling != nil && sibling.Kind != kind {
		sibling = nil
	}
	pathMatch := t.findByURI(uri)
	if pathMatch != nil && pathMatch.Kind == kind && (sibling == nil || strings.Contains(pathMatch.Path, "/")) {
		return pathMatch
	}
	if sibling != nil {
		return sibling
	}
	// A repository often stores the properties in the parent of the uploaded directory, or in a sibling.
	for _, ancestor := range []string{dir, path.Dir(dir)} {
		if d := t.findSoleDocument(ancestor, kind); d != nil &&
			(path.Base(d.Path) == path.Base(uri) || strings.Contains(uri, "${")) {
			return d
		}
	}
	for _, suffix := range listPathSuffixes(uri) {
		if matches := t.bySuffix[suffix]; len(matches) == 1 && matches[0].Kind == kind &&
			strings.Contains(suffix, "/") {
			return matches[0]
		}
	}
	return nil
}

// findByFileName returns the document for a properties file that sets no application path, or nil.
func (t *Tree) findByFileName(p *Properties) *Document {
	for _, kind := range kindsByPrecedence {
		for _, d := range t.byDir[path.Dir(p.Path)] {
			if name := path.Base(p.Path); d.Kind == kind &&
				(name == getFileStem(d.Path)+".properties" || name == "job.properties" &&
					path.Base(d.Path) == string(kind)+".xml") {
				return d
			}
		}
	}
	return nil
}

// findSoleDocument returns the only document of kind in or below dir, or nil if there is not exactly one.
func (t *Tree) findSoleDocument(dir string, kind release.Kind) (only *Document) {
	prefix := strings.TrimPrefix(dir+"/", "./")
	first, _ := slices.BinarySearchFunc(t.Documents, prefix, func(d *Document, prefix string) int {
		return cmp.Compare(d.Path, prefix)
	})
	for _, d := range t.Documents[first:] {
		switch {
		case !strings.HasPrefix(d.Path, prefix):
			return only
		case d.Kind == kind && only != nil:
			return nil
		case d.Kind == kind:
			only = d
		}
	}
	return only
}

// SubmittedPath returns the application path that p submits, with the references that p defines substituted.
func (p *Properties) SubmittedPath() string {
	value, _ := p.newJob(nil).lookup(p.submittedKind().PathProperty())
	return value.text
}

func (p *Properties) definitionURI() string {
	return resolveDefinitionURI(p.SubmittedPath(), p.submittedKind())
}

// findByURI returns the document whose whole path is a suffix of uri, or nil.
func (t *Tree) findByURI(uri string) *Document {
	if rest, isUnderRoot := strings.CutPrefix(uri, t.Root+"/"); isUnderRoot && t.Root != "" {
		return t.byPath[rest]
	}
	for _, suffix := range listPathSuffixes(uri) {
		if d := t.byPath[suffix]; d != nil {
			return d
		}
	}
	return nil
}
