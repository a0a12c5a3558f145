package store

import (
	"context"
	"io"
	"io/fs"
	"time"
)

// FS returns a read-only fs.FS view of s.
func FS(ctx context.Context, s Store) fs.FS { return readOnlyFS{ctx, s} }

type readOnlyFS struct {
	ctx   context.Context
	store Store
}

func (r readOnlyFS) Stat(name string) (fs.FileInfo, error) {
	info, err := r.store.Stat(r.ctx, name)
	return fileInfo{info}, err
}

func (r readOnlyFS) ReadDir(name string) ([]fs.DirEntry, error) {
	infos, err := r.store.List(r.ctx, name)
	entries := make([]fs.DirEntry, len(infos))
	for i, info := range infos {
		entries[i] = fs.FileInfoToDirEntry(fileInfo{info})
	}
	return entries, err
}

func (r readOnlyFS) Open(name string) (fs.File, error) {
	stream, err := r.store.Open(r.ctx, name)
	if err != nil {
		return nil, err
	}
	return openFile{stream, r, name}, nil
}

type openFile struct {
	io.ReadCloser
	files readOnlyFS
	name  string
}

func (f openFile) Stat() (fs.FileInfo, error) { return f.files.Stat(f.name) }

type fileInfo struct{ info Info }

func (f fileInfo) Name() string       { return f.info.Name }
func (f fileInfo) Size() int64        { return f.info.Size }
func (f fileInfo) IsDir() bool        { return f.info.Dir }
func (f fileInfo) ModTime() time.Time { return time.Time{} }
func (f fileInfo) Sys() any           { return nil }

func (f fileInfo) Mode() fs.FileMode {
	if f.info.Dir {
		return fs.ModeDir | 0o755
	}
	return FileMode(f.info.Private)
}
