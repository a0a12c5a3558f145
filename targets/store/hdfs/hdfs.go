// Package hdfs implements store.Store for an HDFS directory, over the HDFS RPC protocol.
package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/auth"
	"github.com/howdah-hcl/howdah/targets/siteconf"
	"github.com/howdah-hcl/howdah/targets/store"
)

// Store attempts each call once. store.WithRetries adds the retries that a failover needs.
type Store struct {
	// uri is the target's root attribute, and root is its path component.
	uri, root string
	pool      *pool

	mu       sync.Mutex
	settings *writeSettings
	// degraded is set once a write has encountered a dead DataNode.
	degraded atomic.Bool
}

// ErrProtectedRPC is the error of New if Hadoop's configuration requires a protection that the library lacks.
var ErrProtectedRPC = errors.New(protectedRPCMessage)

// New returns the store at the target's root. It does not connect yet.
func New(target *release.Target) (*Store, error) {
	return NewWithConf(target, os.Getenv("HADOOP_CONF_DIR"))
}

// NewWithConf is New with confDir instead of HADOOP_CONF_DIR.
func NewWithConf(target *release.Target, confDir string) (*Store, error) {
	conf, err := siteconf.Load(confDir, "hdfs-site.xml")
	if err != nil {
		return nil, err
	}
	_, authority, root := release.SplitURI(target.Root)
	options, err := buildClientOptions(conf, authority, target)
	if err != nil {
		return nil, err
	}
	return &Store{uri: target.Root, root: root, pool: &pool{options: options}}, nil
}

// FileSystem returns a store for the whole file system that shares the connections of s.
func (s *Store) FileSystem() *Store {
	_, authority, _ := release.SplitURI(s.uri)
	return &Store{uri: "hdfs://" + authority, root: "/", pool: s.pool}
}

func buildClientOptions(
	conf *siteconf.Conf, authority string, target *release.Target,
) (options gohdfs.ClientOptions, err error) {
	const principalKey = "dfs.namenode.kerberos.principal"
	known := hadoopconf.HadoopConf{}
	for _, key := range []string{
		"dfs.client.use.datanode.hostname", "hadoop.security.authentication", principalKey,
		"dfs.data.transfer.protection", "dfs.encrypt.data.transfer",
	} {
		known[key] = strings.Join(conf.GetList(key), ",")
	}
	options = gohdfs.ClientOptionsFromConf(known)
	options.User = target.User
	options.NamenodeReadTimeout, options.NamenodeWriteTimeout = callTimeout, callTimeout
	options.Addresses, err = resolveNameNodes(conf, authority)
	if err != nil {
		return options, err
	}
	if options.KerberosClient == nil && target.Kerberos == nil {
		return options, nil
	}
	if levels := conf.GetList("hadoop.rpc.protection"); len(levels) > 0 &&
		!slices.ContainsFunc(levels, func(level string) bool { return strings.EqualFold(level, "authentication") }) {
		return options, ErrProtectedRPC
	}
	if options.KerberosServicePrincipleName == "" {
		return options, fmt.Errorf("the NameNode's Kerberos principal is unknown; point HADOOP_CONF_DIR at a "+
			"configuration that sets %s", principalKey)
	}
	options.KerberosClient, err = auth.Login(target.Kerberos)
	return options, err
}

// beginOperation acquires a session for one operation on name. finish takes the operation's error, releases the session
// and returns the translated error.
func (s *Store) beginOperation(ctx context.Context, verb, name string) (_ *session, finish func(error) error, _ error) {
	if err := errors.Join(ctx.Err(), store.CheckName(name)); err != nil {
		return nil, nil, err
	}
	session, err := s.pool.acquire()
	if err != nil {
		return nil, nil, store.WrapOperationError(verb, s.uri, name, s.translateError(err, nil))
	}
	stop := context.AfterFunc(ctx, session.abort)
	return session, func(err error) error {
		notAborted := stop()
		if err != nil {
			err = store.WrapOperationError(verb, s.uri, name, s.translateError(err, session))
		}
		s.pool.release(session, notAborted && !errors.Is(err, store.ErrUnavailable))
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		return err
	}, nil
}

func (s *Store) runOperation(
	ctx context.Context, verb, name string, do func(c *session, absolutePath string) error,
) error {
	session, finish, err := s.beginOperation(ctx, verb, name)
	if err != nil {
		return err
	}
	return finish(do(session, path.Join(s.root, name)))
}

func convertFileInfo(info fs.FileInfo) store.Info {
	if info.IsDir() {
		return store.Info{Name: info.Name(), Dir: true}
	}
	status := info.Sys().(*gohdfs.FileStatus)
	return store.Info{
		Name: info.Name(), Size: info.Size(), Private: store.IsPrivate(info.Mode()),
		Stamp: store.HadoopStamp(status.GetFileId(), status.GetModificationTime(), info.Size()),
	}
}

// checkReplicated rejects a directory with an erasure coding policy. The library itself rejects only files.
func checkReplicated(info fs.FileInfo) error {
	if info.Sys().(*gohdfs.FileStatus).GetEcPolicy() != nil {
		return gohdfs.ErrErasureCoded
	}
	return nil
}

// Stat implements store.Store.
func (s *Store) Stat(ctx context.Context, name string) (info store.Info, err error) {
	err = s.runOperation(ctx, "stat", name, func(c *session, absolutePath string) error {
		found, err := c.Stat(absolutePath)
		if err == nil {
			info = convertFileInfo(found)
		}
		return err
	})
	return info, err
}

// List implements store.Store.
func (s *Store) List(ctx context.Context, dir string) (infos []store.Info, err error) {
	err = s.runOperation(ctx, "list", dir, func(c *session, absolutePath string) error {
		reader, err := c.Open(absolutePath)
		if err != nil {
			return err
		}
		if !reader.Stat().IsDir() {
			return translatedError{errors.New("it is not a directory")}
		}
		if err := checkReplicated(reader.Stat()); err != nil {
			return err
		}
		entries, err := reader.Readdir(0)
		for _, entry := range entries {
			infos = append(infos, convertFileInfo(entry))
		}
		return err
	})
	return infos, err
}

// Open implements store.Store.
func (s *Store) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	session, finish, err := s.beginOperation(ctx, "read", name)
	if err != nil {
		return nil, err
	}
	file, err := session.Open(path.Join(s.root, name))
	if err != nil {
		return nil, finish(err)
	}
	stream := &reader{file: file, finish: finish}
	return store.NewVerifyingReader(stream, name, convertFileInfo(file.Stat()), func() (store.Info, error) {
		_ = stream.Close() // Stat can then reuse the connection.
		return s.Stat(ctx, name)
	}), nil
}

type reader struct {
	file *gohdfs.FileReader
	// finish is nil once the session has been released.
	finish func(error) error
}

func (r *reader) Read(p []byte) (int, error) {
	if r.finish == nil {
		return 0, io.EOF
	}
	_ = r.file.SetDeadline(time.Now().Add(stallTimeout))
	n, err := r.file.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // A wrapped EOF is a dropped connection.
		err = r.closeWithError(err)
	}
	return n, err
}

func (r *reader) Close() error { return r.closeWithError(nil) }

func (r *reader) closeWithError(err error) error {
	finish := r.finish
	if finish == nil {
		return nil
	}
	r.finish = nil
	_ = r.file.Close()
	return finish(err)
}

// MakeDir implements store.Store.
func (s *Store) MakeDir(ctx context.Context, dir string) error {
	return s.runOperation(ctx, "create the directory", dir, func(c *session, absolutePath string) error {
		settings, err := s.loadWriteSettings(c)
		if err != nil {
			return err
		}
		return c.MkdirAll(absolutePath, settings.dirMode)
	})
}

// Rename implements store.Store.
func (s *Store) Rename(ctx context.Context, from, to string) error {
	if err := store.CheckName(from); err != nil {
		return err
	}
	return s.runOperation(ctx, "rename a file to", to, func(c *session, absolutePath string) error {
		return c.Rename(path.Join(s.root, from), absolutePath)
	})
}

// SetPrivate implements store.Store.
func (s *Store) SetPrivate(ctx context.Context, name string, private bool) error {
	return s.runOperation(ctx, "change the permission of", name, func(c *session, absolutePath string) error {
		return c.Chmod(absolutePath, store.FileMode(private))
	})
}

// Remove implements store.Store.
func (s *Store) Remove(ctx context.Context, name string) error {
	return store.IgnoreMissing(s.runOperation(ctx, "remove", name, func(c *session, absolutePath string) error {
		return c.Remove(absolutePath)
	}))
}

// RemoveAll implements store.Store.
func (s *Store) RemoveAll(ctx context.Context, name string) error {
	return s.runOperation(ctx, "remove", name, func(c *session, absolutePath string) error {
		return c.RemoveAll(absolutePath)
	})
}

// Close implements store.Store.
func (s *Store) Close() error {
	s.pool.close()
	return nil
}
