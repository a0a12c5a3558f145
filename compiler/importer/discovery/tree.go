// Package discovery finds the Oozie applications in a tree of files, the files that belong to each,
// and the calls between them. It does not depend on HCL.
package discovery

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// PlaceholderUser is the placeholder for the name of the user who submits a job.
const PlaceholderUser = "howdah-import-user"

// Tree is the result of discovery. Its lists are sorted by path.
type Tree struct {
	Documents []*Document
	// Datasets are the paths of the dataset files, which coordinators include.
	Datasets []string
	// DatasetWarnings maps each dataset file to its warnings.
	DatasetWarnings map[string][]DocumentError
	Invalid         []*DocumentError
	// Unused are the other files that belong to no application.
	Unused []string
	// Root is the tree's URI on the cluster. It and the addresses are "" if they are unknown.
	Root, NameNode, ResourceManager string
	// ServerZone is the processing time zone that the coordinators' times are written for, if that is not UTC.
	ServerZone string
	// Version is the oldest Oozie version that supports all features that the documents use.
	Version schema.Version
	// HasSpark3 is true if a workflow has Cloudera's spark3 action.
	HasSpark3 bool

	// artifacts is the set of files that are neither documents nor job properties.
	artifacts        map[string]bool
	propertiesByPath map[string]*Properties
	byDir            map[string][]*Document
	byPath           map[string]*Document
	bySuffix         map[string][]*Document
	// callerKeys is the set of properties that a call to an unknown application sets.
	callerKeys map[string]bool
}

// HasArtifact reports whether name is a file that an application can deploy.
func (t *Tree) HasArtifact(name string) bool { return t.artifacts[name] }

var rootKinds = map[string]release.Kind{"workflow-app": release.KindWorkflow,
	"coordinator-app": release.KindCoordinator, "bundle-app": release.KindBundle}

// Read scans source, except for excludedDirectory. root is its URI on the cluster, or "" to detect that.
func Read(source fs.FS, root, excludedDirectory string) (*Tree, error) {
	t := &Tree{
		Root: root, Version: schema.Oozie43, artifacts: map[string]bool{}, callerKeys: map[string]bool{},
		propertiesByPath: map[string]*Properties{},
		DatasetWarnings:  map[string][]DocumentError{},
		byDir:            map[string][]*Document{}, byPath: map[string]*Document{}, bySuffix: map[string][]*Document{},
	}
	files, err := readFiles(source, excludedDirectory)
	if err != nil {
		return nil, err
	}
	var skipped []*sourceFile
	for _, f := range files {
		switch {
		case f.skipReason != "":
			skipped = append(skipped, f)
		case f.err != nil:
			t.Invalid = append(t.Invalid, f.err)
		case rootKinds[f.rootName] != "":
			t.addDocument(f)
		default:
			t.artifacts[f.path], t.propertiesByPath[f.path] = true, f.properties
			if f.rootName == "datasets" {
				t.Datasets = append(t.Datasets, f.path)
				t.DatasetWarnings[f.path] = listSyntaxWarnings(f.path, f.root)
			}
		}
	}
	for _, d := range t.Documents {
		d.readDefaults(t.propertiesByPath[path.Join(d.Dir(), d.Kind.DefaultsFileName())])
	}
	for _, f := range skipped {
		t.excludeFile(f.path, f.skipReason)
	}
	t.pairProperties(files)
	t.assignPropertiesPaths(files)
	t.detectCluster()
	t.buildCallGraph()
	t.assignFiles()
	return t, nil
}

// requiresOozie5 reports whether text is a namespace, or calls a function, that Oozie 4 does not have.
func requiresOozie5(text string) bool {
	return strings.HasPrefix(text, "uri:oozie:") && strings.HasSuffix(text, ":1.0") ||
		ContainsNode(text, func(node el.Expr) bool { return mayCall(node, "coord:endOfWeeks") })
}

func (t *Tree) addDocument(f *sourceFile) {
	d := &Document{Path: f.path, Kind: rootKinds[f.rootName], Root: f.root, Size: f.size,
		Calls: map[*xmltree.Element]*Document{}, invalidLine: f.invalidLine}
	if prefix := "uri:oozie:" + string(d.Kind) + ":"; !strings.HasPrefix(f.root.Attr("xmlns"), prefix) {
		cause := fmt.Sprintf("<%s> is not in a namespace %sVERSION, so Oozie rejects the document (E0701)", f.rootName,
			prefix)
		t.Invalid = append(t.Invalid, &DocumentError{f.path, f.root.Line, cause})
		return
	}
	if t.Version < schema.Oozie52 && (slices.ContainsFunc(slices.Collect(d.Root.Texts()), requiresOozie5) ||
		len(FindAll(d.Root, "action", "fs", "setrep")) > 0) {
		t.Version = schema.Oozie52
	}
	t.HasSpark3 = t.HasSpark3 || slices.ContainsFunc(FindAll(d.Root, "action", "spark3"), func(e *xmltree.Element) bool {
		return e.Attr("xmlns") == schema.Spark3Action.Namespace(schema.Oozie51)
	})
	t.Documents = append(t.Documents, d)
	t.byDir[d.Dir()] = append(t.byDir[d.Dir()], d)
	t.byPath[d.Path] = d
	for _, suffix := range listPathSuffixes(d.Path) {
		t.bySuffix[suffix] = append(t.bySuffix[suffix], d)
	}
}

// listPathSuffixes returns name, and then its suffix after each slash.
func listPathSuffixes(name string) []string {
	all := []string{name}
	for i := range len(name) {
		if name[i] == '/' {
			all = append(all, name[i+1:])
		}
	}
	return all
}

func (d *Document) readDefaults(file *Properties) {
	d.defaults = map[string]string{}
	for _, property := range FindAll(d.Root, "parameters", "property") {
		d.defaults[property.ChildText("name")] = property.ChildText("value")
	}
	for _, property := range file.All() {
		d.defaults[property.Key] = cmp.Or(property.Value, d.defaults[property.Key])
	}
}

// resolveDefinitionURI returns the URI of the file that Oozie reads for the application path uri.
func resolveDefinitionURI(uri string, kind release.Kind) string {
	if scheme, rest, found := strings.Cut(uri, "://"); found {
		uri = scheme + "://" + path.Clean(rest)
	} else {
		uri = path.Clean(uri)
	}
	if strings.HasSuffix(uri, ".xml") {
		return uri
	}
	return uri + "/" + string(kind) + ".xml"
}

// DocumentsIn returns the documents directly in dir.
func (t *Tree) DocumentsIn(dir string) []*Document { return t.byDir[dir] }
