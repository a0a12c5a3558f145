// Package simulator runs compiled definitions as Oozie does, without a cluster. It reads only a release, so it also
// runs imported and hand-wired workflows, and exposes the compiler's mistakes.
//
// Run executes one job with mocked programs and a simulated file system. Preview describes every route that a job can
// take when files and captured values are unknown. Live tests compare Run with a real server.
package simulator

import (
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/release"
)

// Cluster is a server to which a release is deployed. It is safe for concurrent use.
type Cluster struct {
	deployed *release.Release
	target   *release.Target
	version  schema.Version
	// getFiles indexes the release's files by their absolute paths.
	getFiles func() map[string]deployedFile
	// getDeployedTree returns the same files as a file system that must not be modified.
	getDeployedTree func() *FileSystem
	// documents has a *document by absolute path, and programs a *program by programKey.
	documents, programs sync.Map
	patterns            patternCache
}

// deployedFile is a file of the release. application is set for a definition and for a pinned copy of one.
type deployedFile struct {
	content     release.Content
	size        int64
	application *release.Application
}

// NewCluster returns a cluster that has the files of deployed at the root of target.
func NewCluster(deployed *release.Release, target *release.Target) *Cluster {
	c := &Cluster{deployed: deployed, target: target, version: schema.Versions[target.OozieVersion]}
	c.getFiles, c.getDeployedTree = sync.OnceValue(c.indexFiles), sync.OnceValue(c.buildDeployedTree)
	return c
}

func (c *Cluster) indexFiles() map[string]deployedFile {
	files := map[string]deployedFile{}
	for _, application := range c.deployed.Applications {
		for _, file := range application.Files {
			indexed := deployedFile{content: file.Content, size: file.Size}
			switch {
			case file.Path == application.Definition:
				indexed.application = application
			case file.IsPinnedCopy():
				indexed.application = c.deployed.Application(release.Address(file.Source))
			}
			if name := path.Join(c.target.ClusterPath, file.Path); files[name].application == nil {
				files[name] = indexed
			}
		}
	}
	return files
}

func (c *Cluster) buildDeployedTree() *FileSystem {
	tree := newEmptyFileSystem(c.target.NameNode)
	for name, file := range c.getFiles() {
		if at := (location{path: name}); tree.writeFile(at, "") {
			tree.findInode(at).size = file.size
		}
	}
	return tree
}

// isUnderRoot reports whether uri is in the target's root.
func (c *Cluster) isUnderRoot(uri string) bool {
	at := parseLocation(c.target.NameNode, uri)
	return at.volume == "" && strings.HasPrefix(at.path, strings.TrimSuffix(c.target.ClusterPath, "/")+"/")
}

func (c *Cluster) findDeployedFile(uri string) (file deployedFile, found bool) {
	if at := parseLocation(c.target.NameNode, uri); at.volume == "" {
		file, found = c.getFiles()[at.path]
	}
	return file, found
}

// ReadFile reads a file of the release by its URI on the cluster, or else one of files, which may be nil.
func (c *Cluster) ReadFile(uri string, files *FileSystem) (content []byte, found bool, err error) {
	if file, found := c.findDeployedFile(uri); found {
		content, err = release.ReadContent(file.content)
		return content, true, err
	}
	text, found := files.ReadFile(uri)
	return []byte(text), found, nil
}

// SubmitError is the reason why Oozie would reject a job.
type SubmitError struct {
	// Code is Oozie's error code, such as E0738.
	Code, Message string
	// Cause may be nil.
	Cause error
}

func (e *SubmitError) Error() string { return e.Code + ": " + e.Message }

func (e *SubmitError) Unwrap() error { return e.Cause }

// UnresolvedVariableError is a variable in a node's EL that is not a job property. It has Oozie's message.
type UnresolvedVariableError struct{ Name string }

func (e *UnresolvedVariableError) Error() string {
	return "variable [" + e.Name + "] cannot be resolved"
}

// MissingCaptureError is a read of a captured value that no mock provides.
type MissingCaptureError struct {
	// NodePath names the action that captures the value, from the top job down.
	NodePath []string
	// Key is empty if all captured values were read at once.
	Key string
}

func (e *MissingCaptureError) Error() string {
	if e.Key == "" {
		return "no mock provides the values that " + JoinNodePath(e.NodePath) + " captures"
	}
	return fmt.Sprintf("no mock provides the value %q that %s captures", e.Key, JoinNodePath(e.NodePath))
}

// UnsupportedError is something that only a real cluster can evaluate.
type UnsupportedError struct {
	// NodePath names the node that needs it, from the top job down. It may be empty.
	NodePath []string
	Subject  string
}

func (e *UnsupportedError) Error() string {
	if len(e.NodePath) == 0 {
		return "cannot simulate " + e.Subject
	}
	return fmt.Sprintf("cannot simulate %s, in %s", e.Subject, JoinNodePath(e.NodePath))
}

func newUnsupportedError(format string, arguments ...any) error {
	return &UnsupportedError{Subject: fmt.Sprintf(format, arguments...)}
}
