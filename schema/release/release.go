// Package release is the compiler's output for a target: the files to deploy
// and the jobs to keep running. It contains no HCL. Manifests and saved plans
// store these types as JSON, so their tags are a stored format.
package release

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Release is one compiled project.
type Release struct {
	// Project is the label of the project block, or empty without one.
	Project string `json:"project"`
	// Applications are sorted by address.
	Applications []*Application `json:"applications"`
	Moves        []Move         `json:"moves,omitempty"`
}

// Application returns the application at an exact address, or nil.
func (r *Release) Application(address Address) *Application {
	i, found := slices.BinarySearchFunc(r.Applications, address, func(a *Application, key Address) int {
		return strings.Compare(string(a.Address), string(key))
	})
	if !found {
		return nil
	}
	return r.Applications[i]
}

// SensitiveKeys lists the job properties that carry a sensitive param of any application.
func (r *Release) SensitiveKeys() []string {
	var keys []string
	for _, application := range r.Applications {
		for _, param := range application.Params {
			if param.Sensitive {
				keys = append(keys, param.Key)
			}
		}
	}
	for _, coordinator := range r.Coordinators() {
		for _, param := range coordinator.Secrets {
			keys = append(keys, param.Key)
		}
	}
	return keys
}

// Move records that an application has a new address.
type Move struct {
	From Address `json:"from"`
	To   Address `json:"to"`
}

// Kind is the block type of an application.
type Kind string

// The kinds of application.
const (
	KindDesign      Kind = "design"
	KindWorkflow    Kind = "workflow"
	KindCoordinator Kind = "coordinator"
	KindBundle      Kind = "bundle"
)

// IsScheduled reports whether apply keeps a job of this kind running.
func (k Kind) IsScheduled() bool { return k == KindCoordinator || k == KindBundle }

// PathProperty is the job property that names an application of this kind.
func (k Kind) PathProperty() string {
	switch k {
	case KindCoordinator:
		return "oozie.coord.application.path"
	case KindBundle:
		return "oozie.bundle.application.path"
	default:
		return "oozie.wf.application.path"
	}
}

// DefaultsFileName is the file in an application's directory from which Oozie reads default job properties.
func (k Kind) DefaultsFileName() string {
	switch k {
	case KindCoordinator:
		return "coord-config-default.xml"
	case KindBundle:
		return "bundle-config-default.xml"
	default:
		return "config-default.xml"
	}
}

// Layout determines where an application's jars and scripts are stored.
type Layout string

// The lib layouts.
const (
	// Pinned stores files under ContentDir by digest, where they are immutable.
	Pinned Layout = "pinned"
	// Classic stores jars in APP/lib and other files in the definition's directory.
	Classic Layout = "classic"
)

// Directories under a root that belong to Howdah.
const (
	ContentDir = "lib"
	StateDir   = ".howdah"
)

// Application is one Oozie application with everything that it needs.
type Application struct {
	Address Address `json:"address"`
	Kind    Kind    `json:"kind"`
	// Type is a design's action type.
	Type string `json:"type,omitempty"`
	// Name is the name that Oozie shows, with the target's prefix.
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Owner       string `json:"owner,omitempty"`
	// Shared is false if other users must not read the files.
	Shared bool   `json:"shared"`
	Layout Layout `json:"layout"`
	// Definition is the path of the XML document, relative to the root.
	Definition string `json:"definition"`
	// Files contains, sorted by path, the definition, the properties file and all files
	// that they reference, including through sub-workflows. Several applications may list
	// one path, always with the same content.
	Files []File `json:"files"`
	// Properties are what a submission sends, before params and user.name: the
	// application path, the cluster's addresses and oozie_properties. A value
	// may refer to another as ${key}, which the server resolves.
	Properties map[string]string `json:"properties"`
	Params     []Param           `json:"params,omitempty"`
	// Nodes are the actions and checks of a design or workflow, in declaration order.
	Nodes []Node `json:"nodes,omitempty"`
	// Uses lists the applications of the project that this one starts.
	Uses []Address `json:"uses,omitempty"`
	// Sharelibs are the sharelib directories that the server must have.
	Sharelibs []string `json:"sharelibs,omitempty"`
	// Externals are cluster paths that the application reads and Howdah does not deploy.
	Externals []External `json:"externals,omitempty"`
	// Job is the schedule of a coordinator or bundle.
	Job *Job `json:"job,omitempty"`
	// Location is not stored: it changes with edits that change nothing deployed.
	Location SourceLocation `json:"-"`
}

// Dir is the application's directory, relative to the root.
func (a *Application) Dir() string { return path.Dir(a.Definition) }

// DefaultsPath returns the path at which Oozie looks for the application's default job properties.
func (a *Application) DefaultsPath() string { return path.Join(a.Dir(), a.Kind.DefaultsFileName()) }

// IndexNodes returns the application's Nodes by name. a may be nil.
func (a *Application) IndexNodes() map[string]Node {
	nodes := map[string]Node{}
	if a != nil {
		for _, node := range a.Nodes {
			nodes[node.Name] = node
		}
	}
	return nodes
}

// PinnedCopies returns the path of the application's copy of each pinned workflow that it starts, directly or not.
// Workflows with identical definitions share one copy, which is listed under only one of their addresses.
func (a *Application) PinnedCopies() map[Address]string {
	copies := map[Address]string{}
	for _, file := range a.Files {
		if file.IsPinnedCopy() {
			copies[Address(file.Source)] = file.Path
		}
	}
	return copies
}

// Param is a value provided when a job is submitted.
type Param struct {
	Name string `json:"name"`
	// Key is the job property that carries the value.
	Key         string    `json:"key"`
	Type        ParamType `json:"type"`
	Description string    `json:"description,omitempty"`
	Required    bool      `json:"required,omitempty"`
	Sensitive   bool      `json:"sensitive,omitempty"`
	// Default is for display only; the definition applies the default.
	Default string `json:"default,omitempty"`
	// Check rejects a value that has the wrong type, fails a validation block
	// or cannot reach the job unchanged. Its error never quotes a sensitive
	// value. It is nil in a release that was loaded from storage.
	Check func(value string) error `json:"-"`
}

// ParamType is the type of a param.
type ParamType string

// The types of param.
const (
	ParamString ParamType = "string"
	ParamNumber ParamType = "number"
	ParamBool   ParamType = "bool"
)

// Node maps a node of a workflow document to the step that it was generated from.
type Node struct {
	// Name is the node's name in the document.
	Name string `json:"name"`
	// Step is the step's address: load["eu"].
	Step string   `json:"step"`
	Type string   `json:"type"`
	Role NodeRole `json:"role"`
	// Location is not stored, like Application.Location.
	Location SourceLocation `json:"-"`
}

// NodeRole determines when a node runs.
type NodeRole string

// The roles of a node. A rerun skips only ordinary steps.
const (
	NodeOrdinary NodeRole = "step"
	NodeCheck    NodeRole = "check"
	NodeHandler  NodeRole = "on_failure"
	NodeAlways   NodeRole = "always"
)

// External is a path on the cluster that Howdah does not deploy.
type External struct {
	// URI is a full URI or an absolute path on the target's name node.
	URI string `json:"uri"`
	// Setting names what refers to it, such as "app_path".
	Setting  string         `json:"setting"`
	Location SourceLocation `json:"-"`
}

// SourceLocation is a line of the project's source.
type SourceLocation struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// String returns FILE:LINE.
func (l SourceLocation) String() string { return fmt.Sprintf("%s:%d", l.File, l.Line) }
