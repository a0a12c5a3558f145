// Package store is the contract between deployment and the file system under a
// root. Its sub-packages local, hdfs and webhdfs implement it, and storetest
// contains the conformance suite for them.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/howdah-hcl/howdah/schema/release"
)

// Store is the tree of files under one root. It is safe for concurrent use.
//
// Names are relative to the root, which is ".", and must pass CheckName. Errors
// match fs.ErrNotExist, fs.ErrExist and fs.ErrPermission where those apply.
type Store interface {
	// Stat describes a file or directory.
	Stat(ctx context.Context, name string) (Info, error)
	// List describes the entries of a directory, sorted by name.
	List(ctx context.Context, dir string) ([]Info, error)
	// Open streams a file. The stream ends with io.EOF only if it returned one complete version of the file.
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// MakeDir creates a directory and its parents, if they do not exist.
	MakeDir(ctx context.Context, dir string) error
	// Create writes a new file into an existing directory, and fails with
	// fs.ErrExist if name exists. Readers can see the partial file, and a failure may leave it behind: create
	// it under a unique name, then Rename.
	Create(ctx context.Context, name string, upload Upload) (Info, error)
	// Rename atomically moves a file or directory into an existing directory. A file replaces a file; a
	// non-empty directory is never replaced (fs.ErrExist).
	Rename(ctx context.Context, from, to string) error
	// SetPrivate makes a file readable only by its owner, or by everyone.
	SetPrivate(ctx context.Context, name string, private bool) error
	// Remove deletes a file or an empty directory, if it exists. It returns fs.ErrExist for a non-empty directory.
	Remove(ctx context.Context, name string) error
	// RemoveAll deletes a tree, if it exists.
	RemoveAll(ctx context.Context, name string) error
	// Close releases connections.
	Close() error
}

// Info describes a file or directory.
type Info struct {
	// Name is the last element of the path.
	Name string
	Size int64
	Dir  bool
	// Private is true if neither the group nor others have any access.
	Private bool
	// Stamp is an opaque version that changes with the file's content and is preserved by Rename.
	// It is empty if the store cannot guarantee that.
	Stamp string
}

// Upload is the content of a new file.
type Upload struct {
	// Content may be opened more than once, and must yield Size bytes.
	Content release.Content
	Size    int64
	Private bool
}

// FileMode returns the permission of a file that Howdah writes.
func FileMode(private bool) fs.FileMode {
	if private {
		return 0o600
	}
	return 0o644
}

// IsPrivate reports whether mode grants access only to the owner.
func IsPrivate(mode fs.FileMode) bool { return mode&0o077 == 0 }

var (
	// ErrUnavailable marks a transient failure. The call may have taken effect.
	ErrUnavailable = errors.New("the file system is unavailable")
	// ErrTornRead marks a read that was interrupted, or whose file was replaced concurrently.
	ErrTornRead = errors.New("the file was not read completely")
)

// CheckName rejects a name that could escape the root.
func CheckName(name string) error {
	if !fs.ValidPath(name) || strings.ContainsAny(name, "\\:\x00") {
		return fmt.Errorf("%q is not a path under the root: %w", name, fs.ErrInvalid)
	}
	return nil
}

// WrapOperationError adds to err the failed operation and the URI of name under rootURI.
func WrapOperationError(verb, rootURI, name string, err error) error {
	return fmt.Errorf("cannot %s %s: %w", verb, strings.TrimSuffix(rootURI+"/"+name, "/."), err)
}

// MarkError returns err with the same text, also matching kind in errors.Is.
func MarkError(err, kind error) error { return markedError{err, kind} }

type markedError struct{ err, kind error }

func (m markedError) Error() string   { return m.err.Error() }
func (m markedError) Unwrap() []error { return []error{m.err, m.kind} }

// IgnoreMissing returns nil for fs.ErrNotExist, and any other error unchanged.
func IgnoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
