package storetest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/howdah-hcl/howdah/targets/store"
)

// Memory is an in-memory store with stamps, like HDFS, that is cheap to copy. Tests that inject a fault into each
// call in turn start from a Clone each time.
type Memory struct {
	mu      sync.Mutex
	nodes   map[string]node
	created int
}

type node struct {
	store.Info
	data []byte
}

// NewMemory returns a store whose root does not exist yet.
func NewMemory() *Memory { return &Memory{nodes: map[string]node{}} }

// Clone returns an independent copy.
func (m *Memory) Clone() *Memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	return &Memory{nodes: maps.Clone(m.nodes), created: m.created}
}

func (m *Memory) runLocked(ctx context.Context, do func() error, names ...string) error {
	err := ctx.Err()
	for _, name := range names {
		err = errors.Join(err, store.CheckName(name))
	}
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := do(); err != nil {
		return &fs.PathError{Op: "use", Path: names[0], Err: err}
	}
	return nil
}

func (m *Memory) findNode(ctx context.Context, name string) (found node, err error) {
	err = m.runLocked(ctx, func() error {
		var exists bool
		found, exists = m.nodes[name]
		if !exists {
			return fs.ErrNotExist
		}
		return nil
	}, name)
	return found, err
}

func (m *Memory) listDescendants(dir string) []string {
	var names []string
	prefix := dir + "/"
	for name := range m.nodes {
		if strings.HasPrefix(name, prefix) || dir == "." && name != "." {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Stat implements store.Store.
func (m *Memory) Stat(ctx context.Context, name string) (store.Info, error) {
	found, err := m.findNode(ctx, name)
	return found.Info, err
}

// List implements store.Store.
func (m *Memory) List(ctx context.Context, dir string) (infos []store.Info, err error) {
	err = m.runLocked(ctx, func() error {
		if !m.nodes[dir].Dir {
			return fs.ErrNotExist
		}
		for _, name := range m.listDescendants(dir) {
			if path.Dir(name) == dir {
				infos = append(infos, m.nodes[name].Info)
			}
		}
		return nil
	}, dir)
	return infos, err
}

// Open implements store.Store.
func (m *Memory) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	found, err := m.findNode(ctx, name)
	return io.NopCloser(bytes.NewReader(found.data)), err
}

// MakeDir implements store.Store.
func (m *Memory) MakeDir(ctx context.Context, dir string) error {
	return m.runLocked(ctx, func() error {
		for ; !m.nodes[dir].Dir; dir = path.Dir(dir) {
			if _, isFile := m.nodes[dir]; isFile {
				return fs.ErrExist
			}
			m.nodes[dir] = node{Name: path.Base(dir), Dir: true}
		}
		return nil
	}, dir)
}

// Create implements store.Store.
func (m *Memory) Create(ctx context.Context, name string, upload store.Upload) (info store.Info, err error) {
	var data bytes.Buffer
	if err := upload.Send(ctx, &data); err != nil {
		return info, err
	}
	err = m.runLocked(ctx, func() error {
		if _, exists := m.nodes[name]; exists {
			return fs.ErrExist
		} else if !m.nodes[path.Dir(name)].Dir {
			return fs.ErrNotExist
		}
		m.created++
		info = store.Info{Name: path.Base(name), Size: upload.Size, Private: upload.Private,
			Stamp: strconv.Itoa(m.created)}
		m.nodes[name] = node{info, data.Bytes()}
		return nil
	}, name)
	return info, err
}

// Rename implements store.Store.
func (m *Memory) Rename(ctx context.Context, from, to string) error {
	return m.runLocked(ctx, func() error {
		source, exists := m.nodes[from]
		if !exists || !m.nodes[path.Dir(to)].Dir {
			return fs.ErrNotExist
		} else if len(m.listDescendants(to)) > 0 {
			return fs.ErrExist
		}
		for _, name := range m.listDescendants(from) {
			m.nodes[to+strings.TrimPrefix(name, from)] = m.nodes[name]
			delete(m.nodes, name)
		}
		delete(m.nodes, from)
		source.Name = path.Base(to)
		m.nodes[to] = source
		return nil
	}, from, to)
}

// SetPrivate implements store.Store.
func (m *Memory) SetPrivate(ctx context.Context, name string, private bool) error {
	return m.runLocked(ctx, func() error {
		found, exists := m.nodes[name]
		if !exists {
			return fs.ErrNotExist
		}
		found.Private = private
		m.nodes[name] = found
		return nil
	}, name)
}

// Remove implements store.Store.
func (m *Memory) Remove(ctx context.Context, name string) error {
	return m.runLocked(ctx, func() error {
		if len(m.listDescendants(name)) > 0 {
			return fs.ErrExist
		}
		delete(m.nodes, name)
		return nil
	}, name)
}

// RemoveAll implements store.Store.
func (m *Memory) RemoveAll(ctx context.Context, name string) error {
	return m.runLocked(ctx, func() error {
		for _, removed := range append(m.listDescendants(name), name) {
			delete(m.nodes, removed)
		}
		return nil
	}, name)
}

// Close implements store.Store.
func (m *Memory) Close() error { return nil }
