package discovery

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

var (
	// undeployablePattern matches names that would be read as globs or as HCL, or that HDFS rejects.
	undeployablePattern = regexp.MustCompile(`[*?\[{\\:\x00-\x1f\x{FFFD}]|^[^/]*\.hcl$`)
	// sourceMetadataPattern matches documentation and build files, which no job reads.
	sourceMetadataPattern = regexp.MustCompile(`(?i)(^|/)(readme[^/]*|license[^/]*|notice[^/]*|pom\.xml|[^/]*\.md)$`)
)

// assignFiles assigns to each document the files that it references, and those in and below its directory.
func (t *Tree) assignFiles() {
	for _, name := range slices.Sorted(maps.Keys(t.artifacts)) {
		if !isDeployable(name) {
			t.excludeFile(name, "Howdah cannot deploy a file with this name")
		}
	}
	used := map[string]bool{}
	assign := func(name string, documents ...*Document) {
		for _, d := range documents {
			if t.artifacts[name] {
				d.Files, used[name] = append(d.Files, name), true
			}
		}
	}
	for _, d := range t.Documents {
		assign(path.Join(d.Dir(), d.Kind.DefaultsFileName()), d)
		for _, name := range t.listReferencedFiles(d) {
			assign(name, d)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.artifacts)) {
		owners := t.findOwners(name)
		switch _, isDatasets := slices.BinarySearch(t.Datasets, name); {
		case len(owners) > 0 && path.Dir(name) == path.Join(owners[0].Dir(), "lib"):
			assign(name, owners...)
		case isDatasets:
			used[name] = true
		case used[name] || t.ContainsSecret(name) &&
			(propertiesNamePattern.MatchString(name) || t.propertiesByPath[name].submittedKind() != ""):
		case len(owners) > 0 && !sourceMetadataPattern.MatchString(name):
			assign(name, owners...)
		}
		if !used[name] {
			t.Unused = append(t.Unused, name)
		}
	}
	slices.Sort(t.Unused)
	for _, d := range t.Documents {
		slices.Sort(d.Files)
		d.Files = slices.Compact(d.Files)
	}
}

func isDeployable(name string) bool {
	return !undeployablePattern.MatchString(name) && norm.NFC.IsNormalString(name)
}

// excludeFile excludes name from the project, and records reason in the documents that own it.
func (t *Tree) excludeFile(name, reason string) {
	t.Unused = append(t.Unused, name)
	delete(t.artifacts, name)
	if sourceMetadataPattern.MatchString(name) || path.Ext(name) == ".hcl" {
		return
	}
	for _, d := range t.findOwners(name) {
		d.MissingFiles = append(d.MissingFiles, DocumentError{Path: name, Cause: reason})
	}
}

// listReferencedFiles returns the paths in the tree of the files that d references in any of its jobs.
func (t *Tree) listReferencedFiles(d *Document) (names []string) {
	Walk(d.Root, func(e *xmltree.Element) {
		if !slices.Contains([]string{"file", "archive", "script", "job-xml", "include", "program", "jar"}, e.Name) {
			return
		}
		for _, j := range d.jobs {
			for reference := range strings.SplitSeq(j.evaluate(e.Text).text, ",") {
				reference, _, _ = strings.Cut(strings.TrimSpace(reference), "#")
				names = append(names, t.resolveFile(d, reference, e.Name == "include"))
			}
			if !strings.Contains(e.Text, "${") {
				break
			}
		}
	})
	return names
}

// resolveFile returns the path in the tree of a reference in d, or "". With matchSuffix, a URI's prefix may be unknown.
func (t *Tree) resolveFile(d *Document, reference string, matchSuffix bool) string {
	for _, root := range []string{t.Root, unknownRoot} {
		if rest, isUnderRoot := strings.CutPrefix(t.qualifyURI(reference), root+"/"); isUnderRoot && root != "" {
			return path.Clean(rest)
		}
	}
	if !matchSuffix && !path.IsAbs(reference) && !strings.Contains(reference, ":/") {
		return path.Join(d.Dir(), reference)
	}
	for _, suffix := range listPathSuffixes(reference) {
		if matchSuffix && t.artifacts[suffix] {
			return suffix
		}
	}
	return ""
}

// findOwners returns the workflows, or else all documents, of the nearest directory above name that has a document.
func (t *Tree) findOwners(name string) []*Document {
	for dir := path.Dir(name); ; dir = path.Dir(dir) {
		if all := t.byDir[dir]; len(all) > 0 || dir == "." {
			if workflows := slices.DeleteFunc(slices.Clone(all), func(d *Document) bool {
				return d.Kind != release.KindWorkflow
			}); len(workflows) > 0 {
				return workflows
			}
			return all
		}
	}
}

// ContainsSecret reports whether name is a properties file that appears to contain a secret.
func (t *Tree) ContainsSecret(name string) bool {
	return slices.ContainsFunc(t.propertiesByPath[name].All(), Property.IsSecret)
}
