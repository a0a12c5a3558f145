// Package local implements store.Store for a local directory.
package local

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/howdah-hcl/howdah/targets/store"
)

// Store uses os.Root, so no symbolic link can escape the directory.
// Info.Stamp is always empty: an in-place edit can preserve a local file's size and modification time.
type Store struct {
	dir  string
	mu   sync.Mutex
	root *os.Root
}

// New returns the store under dir, which MakeDir creates when it is first needed.
func New(dir string) *Store { return &Store{dir: dir} }

// runInRoot validates names and calls do with the opened root.
func (s *Store) runInRoot(ctx context.Context, do func(*os.Root) error, names ...string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, name := range names {
		if err := store.CheckName(name); err != nil {
			return err
		}
	}
	root, err := s.openRoot()
	if err != nil {
		return err
	}
	err = do(root)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == names[0] {
		pathErr.Path = filepath.Join(s.dir, names[0])
	}
	return err
}

func (s *Store) openRoot() (root *os.Root, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.root == nil {
		s.root, err = os.OpenRoot(s.dir)
	}
	return s.root, err
}

func convertFileInfo(info fs.FileInfo) store.Info {
	if info.IsDir() {
		return store.Info{Name: info.Name(), Dir: true}
	}
	return store.Info{Name: info.Name(), Size: info.Size(), Private: store.IsPrivate(info.Mode())}
}

// Stat implements store.Store.
func (s *Store) Stat(ctx context.Context, name string) (info store.Info, err error) {
	err = s.runInRoot(ctx, func(root *os.Root) error {
		found, err := root.Stat(name)
		if err == nil {
			info = convertFileInfo(found)
		}
		return err
	}, name)
	return info, err
}

// List implements store.Store.
func (s *Store) List(ctx context.Context, dir string) (infos []store.Info, err error) {
	err = s.runInRoot(ctx, func(root *os.Root) error {
		entries, err := fs.ReadDir(root.FS(), dir)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			info, err := entry.Info()
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return err
			}
			infos = append(infos, convertFileInfo(info))
		}
		return nil
	}, dir)
	return infos, err
}

// Open implements store.Store.
func (s *Store) Open(ctx context.Context, name string) (stream io.ReadCloser, err error) {
	err = s.runInRoot(ctx, func(root *os.Root) error {
		file, err := root.Open(name)
		if err == nil {
			stream = file
		}
		return err
	}, name)
	return stream, err
}

// MakeDir implements store.Store.
func (s *Store) MakeDir(ctx context.Context, dir string) error {
	if _, err := s.openRoot(); errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(s.dir, 0o777); err != nil {
			return err
		}
	}
	return s.runInRoot(ctx, func(root *os.Root) error { return root.MkdirAll(dir, 0o777) }, dir)
}

// Create implements store.Store.
func (s *Store) Create(ctx context.Context, name string, upload store.Upload) (store.Info, error) {
	if err := checkPrivacy(runtime.GOOS, upload.Private); err != nil {
		return store.Info{}, err
	}
	err := s.runInRoot(ctx, func(root *os.Root) error {
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, store.FileMode(upload.Private))
		if err != nil {
			return err
		}
		err = upload.Send(ctx, file)
		if err == nil {
			err = file.Sync()
		}
		return errors.Join(err, file.Close())
	}, name)
	return store.Info{Name: filepath.Base(name), Size: upload.Size, Private: upload.Private}, err
}

// Rename implements store.Store.
func (s *Store) Rename(ctx context.Context, from, to string) error {
	return s.runInRoot(ctx, func(root *os.Root) error { return root.Rename(from, to) }, from, to)
}

// SetPrivate implements store.Store.
func (s *Store) SetPrivate(ctx context.Context, name string, private bool) error {
	if err := checkPrivacy(runtime.GOOS, private); err != nil {
		return err
	}
	return s.runInRoot(ctx, func(root *os.Root) error { return root.Chmod(name, store.FileMode(private)) }, name)
}

// checkPrivacy rejects a private file on an operating system that ignores its mode and would leave it readable.
func checkPrivacy(system string, private bool) error {
	if private && system == "windows" {
		return errors.New("a local root on Windows cannot restrict file access to the owner; deploy applications " +
			"with shared = false to HDFS")
	}
	return nil
}

// Remove implements store.Store.
func (s *Store) Remove(ctx context.Context, name string) error {
	return store.IgnoreMissing(s.runInRoot(ctx, func(root *os.Root) error { return root.Remove(name) }, name))
}

// RemoveAll implements store.Store.
func (s *Store) RemoveAll(ctx context.Context, name string) error {
	return store.IgnoreMissing(s.runInRoot(ctx, func(root *os.Root) error { return root.RemoveAll(name) }, name))
}

// Close implements store.Store.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.root == nil {
		return nil
	}
	return s.root.Close()
}
