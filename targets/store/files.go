package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/howdah-hcl/howdah/schema/release"
)

// StagingDir contains files before they are renamed to their destination. It is cleared when the lock is acquired.
const StagingDir = release.StateDir + "/staging"

const readAttempts = 5

// Read passes a file's stream to consume, and retries after ErrTornRead.
func Read(ctx context.Context, s Store, name string, consume func(io.Reader) error) error {
	for attempt := 1; ; attempt++ {
		stream, err := s.Open(ctx, name)
		if err == nil {
			err = consume(stream)
			_ = stream.Close()
		}
		if !errors.Is(err, ErrTornRead) || attempt == readAttempts || ctx.Err() != nil {
			return err
		}
	}
}

// ReadFile returns one complete version of a file.
func ReadFile(ctx context.Context, s Store, name string) (data []byte, err error) {
	err = Read(ctx, s, name, func(r io.Reader) (err error) {
		data, err = io.ReadAll(r)
		return err
	})
	return data, err
}

// WriteFile atomically creates or replaces a file, and creates its parent directories.
func WriteFile(ctx context.Context, s Store, name string, data []byte, private bool) error {
	for _, dir := range []string{StagingDir, path.Dir(name)} {
		if err := s.MakeDir(ctx, dir); err != nil {
			return err
		}
	}
	staged := StagingName()
	if _, err := s.Create(ctx, staged, BytesUpload(data, private)); err != nil {
		return err
	}
	return s.Rename(ctx, staged, name)
}

// StagingName returns a unique name under StagingDir.
func StagingName() string { return StagingDir + "/" + rand.Text() }

// BytesUpload is an upload from memory.
func BytesUpload(data []byte, private bool) Upload {
	return Upload{Content: release.Bytes(data), Size: int64(len(data)), Private: private}
}

// Content returns the stored file name as the content of an upload.
func Content(ctx context.Context, s Store, name string) release.Content {
	return openFunc(func() (io.ReadCloser, error) { return s.Open(ctx, name) })
}

type openFunc func() (io.ReadCloser, error)

func (o openFunc) Open() (io.ReadCloser, error) { return o() }

// Send copies the upload to w, and fails unless the content has exactly u.Size bytes.
func (u Upload) Send(ctx context.Context, w io.Writer) error {
	source, err := u.Content.Open()
	if err != nil {
		return err
	}
	defer source.Close()
	const maxBufferSize = 64 << 10
	buffer := make([]byte, min(u.Size+1, maxBufferSize))
	// The wrappers hide ReadFrom and WriteTo, which would bypass ctx and the buffer.
	sent, err := io.CopyBuffer(struct{ io.Writer }{w}, contextReader{ctx, source}, buffer)
	if err == nil && sent != u.Size {
		return fmt.Errorf("the content has %d bytes, expected %d", sent, u.Size)
	}
	return err
}

type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}
