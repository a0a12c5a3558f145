package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
)

// This file contains the HDFS semantics that the RPC and WebHDFS stores share.

// HadoopStamp identifies one version of an HDFS file. Rewriting a file gives it
// a new id, and appending to or truncating it a new time; a rename keeps both.
func HadoopStamp(fileID, modifiedMillis uint64, size int64) string {
	if fileID == 0 {
		return ""
	}
	return fmt.Sprintf("%d-%d-%d", fileID, modifiedMillis, size)
}

// HadoopDirMode returns the permission of a new directory. It inherits the root's group write bit, so that every
// member of the group can deploy.
func HadoopDirMode(root fs.FileMode) fs.FileMode { return 0o755 | root&0o020 }

// HadoopBlockSize returns the smallest block size that fits size bytes, at most usual. A space quota is charged a
// full block for each open file.
func HadoopBlockSize(size, defaultSize int64) int64 {
	const minBlockSize = 1 << 20 // dfs.namenode.fs-limits.min-block-size
	return min(defaultSize, (size/minBlockSize+1)*minBlockSize)
}

// ErrBlockTooSmall indicates that the cluster has raised the minimum block size.
var ErrBlockTooSmall = errors.New("the block size is below the cluster's minimum")

// HadoopError converts a Java exception to an error that matches this package's and io/fs's sentinel errors.
func HadoopError(class, message string) error {
	class = class[strings.LastIndexByte(class, '.')+1:]
	message, _, _ = strings.Cut(strings.TrimSpace(message), "\n")
	err := errors.New(message)
	switch {
	case class == "StandbyException", class == "RetriableException", class == "ObserverRetryOnActiveException":
		return MarkError(MarkError(fmt.Errorf("%w: %s", ErrStandby, message), ErrUnavailable), ErrStandby)
	case class == "SafeModeException", strings.Contains(message, "Name node is in safe mode"):
		return fmt.Errorf("HDFS is in safe mode and rejects writes: %s", message)
	case strings.HasSuffix(class, "QuotaExceededException"):
		return fmt.Errorf("an HDFS quota is exceeded (`howdah gc` frees space): %s", message)
	case class == "FileNotFoundException":
		return MarkError(err, fs.ErrNotExist)
	case class == "AccessControlException", class == "SecurityException":
		return MarkError(err, fs.ErrPermission)
	case class == "FileAlreadyExistsException", class == "AlreadyBeingCreatedException",
		class == "PathIsNotEmptyDirectoryException", strings.Contains(message, "directory is not empty"):
		return MarkError(err, fs.ErrExist)
	case class == "LeaseExpiredException", class == "NotReplicatedYetException", class == "ConnectException",
		class == "SocketTimeoutException", class == "EOFException":
		return MarkError(err, ErrUnavailable)
	case strings.Contains(message, "block size is less than configured minimum"):
		return MarkError(err, ErrBlockTooSmall)
	default:
		return fmt.Errorf("%s: %s", class, message)
	}
}

// NewVerifyingReader wraps the stream of an HDFS file so that it returns ErrTornRead if the file differs from opened.
// HDFS looks up a file's length and its blocks in separate calls, so a replacement between them yields the wrong bytes
// with no error; stat is called at EOF to detect that.
func NewVerifyingReader(stream io.ReadCloser, name string, opened Info, stat func() (Info, error)) io.ReadCloser {
	return &verifyingReader{ReadCloser: stream, name: name, opened: opened, stat: stat}
}

type verifyingReader struct {
	io.ReadCloser
	name   string
	opened Info
	stat   func() (Info, error)
	read   int64
}

func (w *verifyingReader) Read(p []byte) (int, error) {
	n, err := w.ReadCloser.Read(p)
	w.read += int64(n)
	if err == nil {
		return n, nil
	}
	if err == io.EOF { //nolint:errorlint // A wrapped EOF is a dropped connection.
		var now Info
		now, err = w.stat()
		if err == nil {
			if w.read == w.opened.Size && now.Stamp == w.opened.Stamp {
				return n, io.EOF
			}
			err = errors.New("it was modified during the read")
		}
	}
	if errors.Is(err, fs.ErrPermission) {
		return n, err
	}
	return n, fmt.Errorf("%s: %w: %s", w.name, ErrTornRead, err.Error())
}
