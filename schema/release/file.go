package release

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
)

// File is one file under a root.
type File struct {
	// Path is relative to the root, clean and slash-separated.
	Path string `json:"path"`
	Role Role   `json:"role"`
	// Source identifies the file for users, and stays the same when its
	// content and digest directory change: "scripts/probe.sh" for a file of the
	// repository, "workflow.xml" for the definition, "workflow.child" for the
	// pinned copy of another application's definition.
	Source string `json:"source"`
	Digest Digest `json:"digest"`
	Size   int64  `json:"size"`
	// Private files are readable by their owner only.
	Private bool `json:"private,omitempty"`
	// Content is nil in a release that was loaded from storage.
	Content Content `json:"-"`
}

// IsPinnedCopy reports whether the file is a copy of another workflow's definition. Source is then its address.
func (f File) IsPinnedCopy() bool {
	// The Source of a project file with this name is a path that ends in the name.
	const name = "workflow.xml"
	return f.Role == RoleContent && path.Base(f.Path) == name && path.Base(f.Source) != name
}

// Role determines how a file may change on a target.
type Role string

// The roles of a file, in the order in which apply publishes them.
const (
	// RoleContent is stored under ContentDir by digest and is never rewritten.
	RoleContent Role = "content"
	// RoleCompanion is a jar or script of the classic layout: a change affects running jobs.
	RoleCompanion Role = "companion"
	// RoleDefinition is the XML document.
	RoleDefinition Role = "definition"
	// RoleProperties is job.properties.
	RoleProperties Role = "properties"
)

// Content provides a file's bytes as a stream. A file on disk may have changed
// since it was hashed, so code that copies it must verify the digest.
type Content interface {
	Open() (io.ReadCloser, error)
}

// ReadContent returns all bytes of content; the caller must not modify them. A nil content is fs.ErrNotExist.
func ReadContent(content Content) ([]byte, error) {
	switch content := content.(type) {
	case nil:
		return nil, fmt.Errorf("the content is not available: %w", fs.ErrNotExist)
	case Bytes:
		return content, nil
	}
	stream, err := content.Open()
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return io.ReadAll(stream)
}

// Bytes is content in memory.
type Bytes []byte

// Open implements Content.
func (b Bytes) Open() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(b)), nil }

// OnDisk is the path of a local file, which is not read until it is copied.
type OnDisk string

// Open implements Content.
func (name OnDisk) Open() (io.ReadCloser, error) { return os.Open(string(name)) }

// Digest is the SHA-256 of some content, in hexadecimal.
type Digest string

// Sum returns the digest of data.
func Sum(data []byte) Digest {
	sum := sha256.Sum256(data)
	return Digest(hex.EncodeToString(sum[:]))
}

// SumReader returns the digest and the size of all that r yields.
func SumReader(r io.Reader) (Digest, int64, error) {
	hash := sha256.New()
	size, err := io.Copy(hash, r)
	return Digest(hex.EncodeToString(hash.Sum(nil))), size, err
}
