// Package cluster is what the deploy, schedule and jobs packages share: the connection to a target, polling,
// paths, job queries, and the format and atomic replacement of stored documents.
package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/auth"
	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/store"
	"github.com/howdah-hcl/howdah/targets/store/hdfs"
	"github.com/howdah-hcl/howdah/targets/store/local"
	"github.com/howdah-hcl/howdah/targets/store/webhdfs"
)

// Connection is a target with the clients for its file system and its Oozie server.
type Connection struct {
	Target *release.Target
	// Store is the root, and Cluster the whole file system that contains it. Cluster is nil for a local root.
	Store, Cluster store.Store
	// Oozie is nil for a target without oozie_url.
	Oozie OozieClient

	httpClient *http.Client
}

// GetOozieUser returns the user as whom Oozie has executed the requests so far: under Kerberos, that of the principal.
func (c Connection) GetOozieUser() string {
	if c.httpClient == nil {
		return c.Target.User
	}
	return auth.FindAuthenticatedUser(c.httpClient, c.Target.OozieURL)
}

// Open creates the clients for target. It logs in to Kerberos if necessary, and connects to nothing else yet.
// onRetry is called when HDFS has been unavailable for several seconds.
func Open(target *release.Target, onRetry func(cause error)) (Connection, error) {
	c := Connection{Target: target}
	if target.OozieURL != "" {
		httpClient, err := auth.NewHTTPClient(target)
		if err != nil {
			return Connection{}, err
		}
		c.httpClient = httpClient
		c.Oozie, err = oozie.New(target.OozieURL, target.User, httpClient)
		if err != nil {
			return Connection{}, err
		}
	}
	if target.IsLocal() {
		if scheme, _, _ := release.SplitURI(target.Root); scheme != "" {
			return Connection{}, fmt.Errorf("cannot deploy to %s://; a root is a local directory or an hdfs:// URI "+
				"(under viewfs, with the name service that the mount table gives)", scheme)
		}
		c.Store = local.New(target.Root)
		return c, nil
	}
	root, fileSystem, err := openHDFS(target)
	if err != nil {
		return Connection{}, err
	}
	policy := store.ClusterRetryPolicy
	policy.Notify = onRetry
	c.Store, c.Cluster = store.WithRetries(root, policy), store.WithRetries(fileSystem, policy)
	return c, nil
}

// openHDFS uses RPC, unless the target has webhdfs_url or the cluster protects RPC.
func openHDFS(target *release.Target) (root, fileSystem store.Store, err error) {
	if target.WebHDFSURL == "" {
		s, err := hdfs.New(target)
		if err == nil {
			return s, s.FileSystem(), nil
		}
		if !errors.Is(err, hdfs.ErrProtectedRPC) {
			return nil, nil, err
		}
		addresses, findErr := hdfs.FindTLSAddresses(target)
		if len(addresses) == 0 {
			return nil, nil, cmp.Or(findErr, err)
		}
		target = new(*target)
		target.SetWebHDFSURLs(addresses)
	}
	s, err := webhdfs.New(target)
	if err != nil {
		return nil, nil, err
	}
	return s, s.FileSystem(), nil
}

// Close closes the file system clients.
func (c Connection) Close() error {
	if c.Cluster == nil {
		return c.Store.Close()
	}
	return errors.Join(c.Store.Close(), c.Cluster.Close())
}
