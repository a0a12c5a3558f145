package model

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
)

// The job properties that contain the cluster's addresses.
var (
	NameNode        = &el.Param{Key: schema.NameNodeProperty, ValueType: schema.ELString, Plain: true}
	ResourceManager = &el.Param{Key: schema.ResourceManagerProperty, ValueType: schema.ELString, Plain: true}
)

var schemePrefix = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*):/`)

// Scheme returns the URI scheme that a path is known to start with, or "".
func (v Value) Scheme() string {
	if prefix := v.Prefix(); strings.Contains(prefix, ":/") {
		if match := schemePrefix.FindStringSubmatch(prefix); match != nil {
			return match[1]
		}
	}
	return ""
}

// Qualified returns a path that is known to be absolute with the name node before it, and any other as it is.
func (v Value) Qualified() Value {
	if !strings.HasPrefix(v.Prefix(), "/") {
		return v
	}
	return v.Normalize(func(v Value) Value { return v.With(NameNode, v.Expr) })
}

// ClusterPath is Qualified, and reports an error for a path that is known to be relative.
func (v Value) ClusterPath(diagnostics *diag.Collector) Value {
	prefix := v.Prefix()
	_, known := v.Static()
	if (known || strings.Contains(prefix, "/")) && !strings.HasPrefix(prefix, "/") && v.Scheme() == "" {
		diagnostics.Errorf(v.Range, diag.RelativePath, "A path on the cluster must be absolute or a URI. "+
			`For one under the user's home directory, start with "/user/${wf::user()}/".`)
	}
	return v.Qualified()
}

// CheckScheme reports an error for a path on a file system that the server does not open.
func (v Value) CheckScheme(diagnostics *diag.Collector, target *release.Target) {
	allowed := target.Server.FileSystems
	if scheme := v.Scheme(); scheme != "" && !slices.Contains(allowed, scheme) && !slices.Contains(allowed, "*") {
		diagnostics.Errorf(v.Range, diag.FileSystemNotAllowed,
			"The Oozie server opens this path itself, and allows only %s (E0904). "+
				"If the site allows %s too, declare that in the target: server { file_systems = [...] }.",
			strings.Join(allowed, ", "), scheme)
	}
}

// MaxNameBytes is HDFS's limit on one path segment, and the size of Oozie's columns for names and paths.
const MaxNameBytes = 255

// IsPathRune reports whether every version of Oozie accepts r in a deployed path.
func IsPathRune(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || strings.ContainsRune("._-+=@", r)
}

// CheckDeployedPath rejects a relative path that Oozie would misread: it splits lists of paths at commas, parses each
// as a URI, and in some versions fails on spaces.
func CheckDeployedPath(relative string) error {
	for segment := range strings.SplitSeq(relative, "/") {
		if i := strings.IndexFunc(segment, func(r rune) bool { return !IsPathRune(r) }); i >= 0 {
			return fmt.Errorf("the name %q contains %q, and Oozie reads a path reliably only if it has "+
				"ASCII letters, digits and . _ - + = @", segment, []rune(segment[i:])[0])
		}
		if segment == "" || segment == "." || segment == ".." || segment == ".snapshot" || len(segment) > MaxNameBytes {
			return fmt.Errorf("the name %.40q cannot be part of a path on HDFS", segment)
		}
	}
	return nil
}

// CanKeepPath reports whether a file of the repository can have the same path under the target's root.
func CanKeepPath(resolved string) bool {
	return filepath.IsLocal(resolved) && !strings.ContainsAny(resolved, `\:`) &&
		!strings.HasPrefix(resolved, release.StateDir+"/")
}

// IsValidJobName reports whether Oozie can store a job's name and search for it.
func IsValidJobName(name string) bool {
	return name != "" && len(name) <= MaxNameBytes && !strings.ContainsAny(name, ";=\n\t")
}

// DefaultFileName returns the name of the definition that Oozie looks for in an application's directory.
func DefaultFileName(kind release.Kind) string {
	if kind.IsScheduled() {
		return string(kind) + ".xml"
	}
	return "workflow.xml"
}

// SubmittedPath returns the path by which Oozie is given a definition: its directory, unless it has a custom name.
func SubmittedPath(kind release.Kind, definitionPath string) string {
	if path.Base(definitionPath) == DefaultFileName(kind) {
		return path.Dir(definitionPath)
	}
	return definitionPath
}

// ShippedFile is the referent of ship and inline_file: a file that Howdah deploys. As text it is the file's URI.
type ShippedFile struct {
	// Path is resolved, or is the name of an inline file.
	Path     string
	IsInline bool
	Content  string
}

// Describe implements el.Referent.
func (f *ShippedFile) Describe() string {
	if f.IsInline {
		return fmt.Sprintf("inline_file(%q)", f.Path)
	}
	return fmt.Sprintf("ship(%q)", f.Path)
}

// AppFile is the referent of app_file: a file that something else puts in the application's directory.
type AppFile struct{ Path el.Expr }

// Describe implements el.Referent.
func (f *AppFile) Describe() string { return "app_file(" + el.FormatSource(f.Path) + ")" }
