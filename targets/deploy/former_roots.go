package deploy

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/targets/store"
)

// filterFormerRoots removes from roots, which are paths on the target's file system, those that belong to another
// project or target. A root that cannot be read is kept, since it may have been this target's.
func (s *Deployer) filterFormerRoots(ctx context.Context, roots []string, project string) []string {
	if s.Cluster == nil {
		return roots
	}
	return slices.DeleteFunc(roots, func(path string) bool {
		root := subtree{s.Cluster, strings.TrimPrefix(path, "/")}
		recorded, err := readProvenance(ctx, root, 0)
		if err == nil && checkTargetName(recorded.Target, s.Target) != nil {
			return true
		}
		manifest, err := ReadManifest(ctx, root)
		return err == nil && manifest.Number > 0 && manifest.Release.Project != project
	})
}

// subtree opens and lists the files under a directory of a file system.
type subtree struct {
	store.Store
	directory string
}

func (s subtree) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return s.Store.Open(ctx, s.directory+"/"+name)
}

func (s subtree) List(ctx context.Context, name string) ([]store.Info, error) {
	return s.Store.List(ctx, s.directory+"/"+name)
}
