package deploy

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/howdah-hcl/howdah/schema/release"
)

// checkExternals warns of cluster paths that applications refer to and that do not exist.
// This is not an error, since another process may create them later.
func (s *Deployer) checkExternals(ctx context.Context, goal *desiredState) ([]Notice, error) {
	missing := map[string]bool{}
	for _, application := range goal.release.Applications {
		for _, external := range application.Externals {
			if s.Cluster != nil && goal.selects(application.Address) {
				missing[external.URI] = false
			}
		}
	}
	if len(missing) == 0 {
		return nil, nil
	}
	_, _, root := release.SplitURI(s.Target.Root)
	deployedPaths := map[string]bool{}
	for name := range indexFiles(goal.release) {
		deployedPaths[path.Join(root, name)], deployedPaths[path.Join(root, path.Dir(name))] = true, true
	}
	var mu sync.Mutex
	if err := runParallel(ctx, slices.Collect(maps.Keys(missing)), func(ctx context.Context, uri string) error {
		withoutFragment, _, _ := strings.Cut(uri, "#")
		if name, isOnCluster := s.ResolveURI(withoutFragment); isOnCluster && deployedPaths[path.Join("/", name)] {
			return nil
		}
		found, err := s.PathExists(ctx, withoutFragment)
		mu.Lock()
		defer mu.Unlock()
		missing[uri] = err == nil && !found
		return nil
	}); err != nil {
		return nil, err
	}
	var notices []Notice
	for _, application := range goal.release.Applications {
		for _, external := range application.Externals {
			if !missing[external.URI] || !goal.selects(application.Address) {
				continue
			}
			location := ""
			if external.Location.File != "" {
				location = fmt.Sprintf(" (%s)", external.Location)
			}
			notices = append(notices, Notice{application.Address, NoticeMissingPath,
				fmt.Sprintf("names %q in %s%s, which does not exist on the cluster",
					external.URI, external.Setting, location)})
		}
	}
	return notices, nil
}
