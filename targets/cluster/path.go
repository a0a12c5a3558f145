package cluster

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/store"
)

// RelativizePath returns a job's application path relative to target's root, and whether it is under that root.
// One file system can have several schemes and authorities, so only the paths are compared.
func RelativizePath(target *release.Target, appPath string) (relative string, isUnderRoot bool) {
	_, _, root := release.SplitURI(target.Root)
	if target.IsLocal() {
		root = target.ClusterPath
	}
	_, _, appPath = release.SplitURI(appPath)
	return strings.CutPrefix(strings.TrimSuffix(appPath, "/"), strings.TrimSuffix(root, "/")+"/")
}

// ResolveURI returns the name that a URI or an absolute path has in c.Cluster, and whether it is on that file system.
func (c Connection) ResolveURI(uri string) (name string, isOnCluster bool) {
	if strings.HasPrefix(uri, "/") {
		uri = c.Target.NameNode + uri
	}
	scheme, authority, absolutePath := release.SplitURI(uri)
	_, rootAuthority, _ := release.SplitURI(c.Target.Root)
	if c.Cluster == nil || scheme != "hdfs" || authority != "" && authority != rootAuthority {
		return "", false
	}
	return cmp.Or(absolutePath[1:], "."), true
}

// PathExists reports whether uri exists in c.Cluster. An error means that this is unknown.
func (c Connection) PathExists(ctx context.Context, uri string) (bool, error) {
	name, isOnCluster := c.ResolveURI(uri)
	if !isOnCluster {
		return false, fmt.Errorf("%s is not on the root's file system", uri)
	}
	_, err := c.Cluster.Stat(ctx, name)
	return err == nil, store.IgnoreMissing(err)
}
