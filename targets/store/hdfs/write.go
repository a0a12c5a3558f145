package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"
	gohdfs "github.com/colinmarc/hdfs/v2"

	"github.com/howdah-hcl/howdah/targets/store"
)

// writeSettings are fetched from the cluster once, before the first write.
type writeSettings struct {
	dirMode     fs.FileMode
	replication int
	blockSize   int64
}

func (s *Store) loadWriteSettings(c *session) (*writeSettings, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.settings != nil {
		return s.settings, nil
	}
	settings := &writeSettings{dirMode: store.HadoopDirMode(0)}
	nearest, err := c.Stat(s.root)
	if err == nil {
		settings.dirMode = store.HadoopDirMode(nearest.Mode())
	}
	for dir := s.root; errors.Is(err, fs.ErrNotExist) && dir != "/"; {
		dir = path.Dir(dir)
		nearest, err = c.Stat(dir)
	}
	if err != nil {
		return nil, err
	}
	if err := checkReplicated(nearest); err != nil {
		return nil, err
	}
	defaults, err := c.ServerDefaults()
	if err != nil {
		return nil, err
	}
	settings.replication, settings.blockSize = defaults.Replication, defaults.BlockSize
	s.settings = settings
	return settings, nil
}

// Create implements store.Store.
func (s *Store) Create(ctx context.Context, name string, upload store.Upload) (info store.Info, err error) {
	err = s.runOperation(ctx, "write", name, func(c *session, absolutePath string) error {
		if err := s.writeWithPipelineRetries(ctx, c, absolutePath, upload); err != nil {
			return err
		}
		written, err := c.Stat(absolutePath)
		if err != nil {
			return err
		}
		info = convertFileInfo(written)
		if info.Size != upload.Size {
			return translatedError{fmt.Errorf("HDFS stored %d bytes of %d", info.Size, upload.Size)}
		}
		return nil
	})
	return info, err
}

// writeWithPipelineRetries retries the write until its pipeline contains no dead DataNode. The NameNode assigns a dead
// node for ten minutes, and the library cannot exclude it. In a small cluster only a shorter pipeline avoids that
// node; SetReplication then restores the replication factor.
func (s *Store) writeWithPipelineRetries(
	ctx context.Context, c *session, absolutePath string, upload store.Upload,
) error {
	const (
		attemptsAtTwoReplicas = 12
		attempts              = 30
		retryTimeout          = 3 * time.Minute
	)
	settings, err := s.loadWriteSettings(c)
	if err != nil {
		return err
	}
	blockSize := store.HadoopBlockSize(upload.Size, settings.blockSize)
	var firstFailure time.Time
	for attempt := 1; ; attempt++ {
		replication := settings.replication
		if attempt > attemptsAtTwoReplicas {
			replication = 1
		} else if s.degraded.Load() {
			replication = min(replication, 2)
		}
		err := writeFile(ctx, c, absolutePath, upload, replication, blockSize)
		switch {
		case err == nil && replication < settings.replication:
			return c.SetReplication(absolutePath, uint16(settings.replication))
		case err == nil:
			return nil
		case blockSize < settings.blockSize && errors.Is(s.translateError(err, c), store.ErrBlockTooSmall):
			blockSize = settings.blockSize
			continue
		case !gohdfs.IsErrWritePipelineFailed(err):
			return err
		case firstFailure.IsZero():
			firstFailure = time.Now()
		case attempt >= attempts || time.Since(firstFailure) > retryTimeout:
			cause, _, _ := strings.Cut(err.Error(), "\n")
			return translatedError{fmt.Errorf("no DataNode accepts the data (if this machine cannot reach them, set "+
				"webhdfs_url to a gateway): %s", cause)}
		}
		s.degraded.Store(true)
		if err := c.Remove(absolutePath); err != nil {
			return err
		}
	}
}

func writeFile(
	ctx context.Context, c *session, absolutePath string, upload store.Upload, replication int, blockSize int64,
) error {
	file, err := c.CreateFile(absolutePath, replication, blockSize, store.FileMode(upload.Private))
	if err != nil {
		return err
	}
	sink := &writer{file: file}
	if err := upload.Send(ctx, sink); sink.err != nil {
		return sink.err
	} else if err != nil {
		_ = file.Close()
		return translatedError{err}
	}
	// Close fails until the DataNodes have reported the last block to the NameNode.
	backoffPolicy := &backoff.ExponentialBackOff{InitialInterval: time.Millisecond, Multiplier: 1.5,
		MaxInterval: time.Second}
	_, err = backoff.Retry(ctx, func() (none struct{}, err error) {
		_ = file.SetDeadline(time.Now().Add(stallTimeout))
		err = file.Close()
		if err != nil && !gohdfs.IsErrReplicating(err) {
			err = backoff.Permanent(err)
		}
		return none, err
	}, backoff.WithBackOff(backoffPolicy), backoff.WithMaxElapsedTime(stallTimeout))
	return backoff.LastError(err)
}

// writer renews the deadline for each write, and records write errors to distinguish them from the source's.
type writer struct {
	file *gohdfs.FileWriter
	err  error
}

func (w *writer) Write(p []byte) (n int, err error) {
	_ = w.file.SetDeadline(time.Now().Add(stallTimeout))
	n, w.err = w.file.Write(p)
	return n, w.err
}
