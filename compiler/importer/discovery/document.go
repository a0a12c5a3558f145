package discovery

import (
	"encoding/xml"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// Document is a workflow, coordinator or bundle.
type Document struct {
	// Path is relative to the tree.
	Path string
	Kind release.Kind
	Root *xmltree.Element
	Size int
	// Properties is the file that submits the document, or nil. Alternatives are the other files that do.
	Properties   *Properties
	Alternatives []*Properties
	// PropertiesPath is where the project builds the properties file, or "" for the compiler's default.
	PropertiesPath string
	// MissingFiles are the entries of its directory that cannot be imported.
	MissingFiles []DocumentError
	// Files are the paths of the files that the application needs, sorted.
	Files []string
	// Calls maps each <app-path> that resolves to the same document under the root in every job to that document.
	Calls map[*xmltree.Element]*Document

	// invalidLine is the first line that is not UTF-8, or 0.
	invalidLine int
	// defaults are those of <parameters>, overridden by config-default.xml.
	defaults map[string]string
	// jobs are the known property sets that the document runs with. hasUntrackedJobs is true if there are too many.
	jobs             []*job
	hasUntrackedJobs bool
	callees          []*Document
	// callDepth is the length of the longest chain of Calls from this document.
	callDepth int
}

// Dir is the document's directory.
func (d *Document) Dir() string { return path.Dir(d.Path) }

// HasDefault reports whether the application defines a default for the job property key.
func (d *Document) HasDefault(key string) bool { return d.defaults[key] != "" }

// ReadsOwnPath reports whether the document may behave differently when submitted by directory and by file name.
func (d *Document) ReadsOwnPath() bool {
	texts := slices.Collect(d.Root.Texts())
	for _, property := range d.Properties.All() {
		texts = append(texts, property.Value)
	}
	// Any literal with the property's key counts, since an action's own code may look it up. A false positive only
	// keeps the path as it was written.
	return slices.ContainsFunc(texts, func(text string) bool {
		return ContainsNode(text, func(node el.Expr) bool {
			literal, _ := node.(el.Text)
			unparsed, _ := node.(el.Unchecked)
			return mayCall(node, "wf:appPath") ||
				strings.Contains(string(literal)+string(unparsed), d.Kind.PathProperty())
		})
	})
}

// DocumentError is a problem at a line of a file.
type DocumentError struct {
	Path  string
	Line  int
	Cause string
}

func newDocumentError(name string, err error) *DocumentError {
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return &DocumentError{name, syntax.Line, "it is not well-formed XML: " + syntax.Msg}
	}
	return &DocumentError{name, 1, err.Error()}
}
