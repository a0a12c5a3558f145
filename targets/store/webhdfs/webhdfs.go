// Package webhdfs implements store.Store for an HDFS directory, over the REST
// API of a NameNode or of a gateway such as Knox.
package webhdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/auth"
	"github.com/howdah-hcl/howdah/targets/store"
)

// Store attempts each call once. store.WithRetries adds the retries that an outage needs.
type Store struct {
	client  *http.Client
	servers *serverList
	// uri is the target's root attribute, and root is its path component.
	uri, root string
	// user is trusted by a server that uses simple authentication.
	user string

	mu sync.Mutex
	// dirMode is zero until the server has been checked for writing.
	dirMode fs.FileMode
}

// New returns the store at the target's root. It does not connect yet.
func New(target *release.Target) (*Store, error) {
	client, err := auth.NewHTTPClient(target)
	if err != nil {
		return nil, err
	}
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	s := &Store{client: client, servers: newServerList(target.ListWebHDFSURLs()), uri: target.Root, user: target.User}
	_, _, s.root = release.SplitURI(target.Root)
	return s, nil
}

// FileSystem returns a store for the whole file system that shares the connections of s.
func (s *Store) FileSystem() *Store {
	_, authority, _ := release.SplitURI(s.uri)
	return &Store{client: s.client, servers: s.servers, uri: "hdfs://" + authority, root: "/", user: s.user}
}

type fileStatus struct {
	PathSuffix, Type, Permission string
	Length                       int64
	FileID, ModificationTime     uint64
}

func (f fileStatus) mode() fs.FileMode {
	bits, _ := strconv.ParseUint(f.Permission, 8, 32)
	return fs.FileMode(bits)
}

func (f fileStatus) info(name string) store.Info {
	if f.Type == "DIRECTORY" {
		return store.Info{Name: name, Dir: true}
	}
	return store.Info{
		Name: name, Size: f.Length, Private: store.IsPrivate(f.mode()),
		Stamp: store.HadoopStamp(f.FileID, f.ModificationTime, f.Length),
	}
}

// booleanResponse is the response of the operations that return a boolean or an empty body.
type booleanResponse struct{ Boolean *bool }

func (booleanResponse) isValid() bool { return true }

type statusResponse struct{ FileStatus fileStatus }

func (r statusResponse) isValid() bool { return r.FileStatus.Type != "" }

type listResponse struct {
	FileStatuses struct{ FileStatus []fileStatus }
}

func (r listResponse) isValid() bool { return r.FileStatuses.FileStatus != nil }

func formatOctal(mode fs.FileMode) []string { return []string{strconv.FormatUint(uint64(mode), 8)} }

func (s *Store) getFileStatus(ctx context.Context, name string) (fileStatus, error) {
	body, err := fetchJSON[statusResponse](ctx, s, operation{http.MethodGet, "GETFILESTATUS", "stat", name, nil})
	return body.FileStatus, err
}

// Stat implements store.Store.
func (s *Store) Stat(ctx context.Context, name string) (store.Info, error) {
	status, err := s.getFileStatus(ctx, name)
	return status.info(path.Base(name)), err
}

// List implements store.Store.
func (s *Store) List(ctx context.Context, dir string) (infos []store.Info, err error) {
	o := operation{http.MethodGet, "LISTSTATUS", "list", dir, nil}
	body, err := fetchJSON[listResponse](ctx, s, o)
	for _, status := range body.FileStatuses.FileStatus {
		if status.PathSuffix == "" {
			return nil, s.wrapError(ctx, o, errors.New("it is not a directory"))
		}
		infos = append(infos, status.info(status.PathSuffix))
	}
	slices.SortFunc(infos, func(a, b store.Info) int { return strings.Compare(a.Name, b.Name) })
	return infos, err
}

// Open implements store.Store.
func (s *Store) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	stat := func() (store.Info, error) { return s.Stat(ctx, name) }
	opened, err := stat()
	if err != nil {
		return nil, err
	}
	o := operation{http.MethodGet, "OPEN", "read", name, nil}
	location, response, err := s.requestDataURL(ctx, o)
	if err == nil && response == nil {
		response, err = s.sendRequest(ctx, http.MethodGet, location, nil)
	}
	if err == nil && response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		err = s.newProtocolError(response)
	}
	if err != nil {
		return nil, s.wrapError(ctx, o, err)
	}
	return store.NewVerifyingReader(response.Body, name, opened, stat), nil
}

// prepareForWrites checks once, before the first write, that the server's rename can replace a file. For a missing
// source path, a server that can do so returns FileNotFoundException, and one that cannot returns false.
func (s *Store) prepareForWrites(ctx context.Context) (dirMode fs.FileMode, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dirMode != 0 {
		return s.dirMode, nil
	}
	if err := store.IgnoreMissing(s.rename(ctx, store.StagingName(), store.StagingName())); err != nil {
		return 0, err
	}
	root, err := s.getFileStatus(ctx, ".")
	if store.IgnoreMissing(err) != nil {
		return 0, err
	}
	s.dirMode = store.HadoopDirMode(root.mode())
	return s.dirMode, nil
}

// MakeDir implements store.Store.
func (s *Store) MakeDir(ctx context.Context, dir string) error {
	mode, err := s.prepareForWrites(ctx)
	if err != nil {
		return err
	}
	_, err = fetchJSON[booleanResponse](ctx, s,
		operation{http.MethodPut, "MKDIRS", "create the directory", dir, url.Values{"permission": formatOctal(mode)}})
	return err
}

// Create implements store.Store.
func (s *Store) Create(ctx context.Context, name string, upload store.Upload) (store.Info, error) {
	o := operation{http.MethodPut, "CREATE", "write", name, url.Values{
		"overwrite": {"false"}, "permission": formatOctal(store.FileMode(upload.Private)),
	}}
	const defaultBlockSize = 128 << 20
	if size := store.HadoopBlockSize(upload.Size, defaultBlockSize); size < defaultBlockSize {
		o.params.Set("blocksize", strconv.FormatInt(size, 10))
	}
	err := s.sendUpload(ctx, o, upload)
	if errors.Is(err, store.ErrBlockTooSmall) {
		o.params.Del("blocksize")
		err = s.sendUpload(ctx, o, upload)
	}
	if err != nil {
		return store.Info{}, s.wrapError(ctx, o, err)
	}
	info, err := s.Stat(ctx, name)
	if err == nil && info.Size != upload.Size {
		err = s.wrapError(ctx, o, fmt.Errorf("HDFS stored %d bytes of %d", info.Size, upload.Size))
	}
	return info, err
}

func (s *Store) sendUpload(ctx context.Context, o operation, upload store.Upload) error {
	location, response, err := s.requestDataURL(ctx, o)
	if err == nil && response == nil {
		response, err = s.sendRequest(ctx, http.MethodPut, location, &upload)
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if location == "" || response.StatusCode != http.StatusCreated {
		return s.newProtocolError(response)
	}
	return nil
}

// Rename implements store.Store.
func (s *Store) Rename(ctx context.Context, from, to string) error {
	if _, err := s.prepareForWrites(ctx); err != nil {
		return err
	}
	return s.rename(ctx, from, to)
}

func (s *Store) rename(ctx context.Context, from, to string) error {
	if err := store.CheckName(to); err != nil {
		return err
	}
	body, err := fetchJSON[booleanResponse](ctx, s, operation{http.MethodPut, "RENAME", "move", from, url.Values{
		"destination": {path.Join(s.root, to)}, "renameoptions": {"OVERWRITE"},
	}})
	if err == nil && body.Boolean != nil {
		return fmt.Errorf("%s cannot replace a file atomically (HttpFS does not support it), so a job could find its "+
			"workflow missing; "+
			"set webhdfs_url to the NameNode or to a Knox gateway in front of it, or remove it to use RPC", s.servers)
	}
	return err
}

// SetPrivate implements store.Store.
func (s *Store) SetPrivate(ctx context.Context, name string, private bool) error {
	_, err := fetchJSON[booleanResponse](ctx, s,
		operation{http.MethodPut, "SETPERMISSION", "change the permission of", name, url.Values{
			"permission": formatOctal(store.FileMode(private)),
		}})
	return err
}

// Remove implements store.Store.
func (s *Store) Remove(ctx context.Context, name string) error { return s.remove(ctx, name, false) }

// RemoveAll implements store.Store.
func (s *Store) RemoveAll(ctx context.Context, name string) error { return s.remove(ctx, name, true) }

func (s *Store) remove(ctx context.Context, name string, recursive bool) error {
	_, err := fetchJSON[booleanResponse](ctx, s, operation{http.MethodDelete, "DELETE", "remove", name, url.Values{
		"recursive": {strconv.FormatBool(recursive)},
	}})
	return store.IgnoreMissing(err)
}

// Close implements store.Store.
func (s *Store) Close() error {
	s.client.CloseIdleConnections()
	return nil
}
