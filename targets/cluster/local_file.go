package cluster

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteFileAtomically creates or replaces the local file name with the output of write, and sets its mode.
// After an error the file is unchanged. A symbolic link is replaced, not followed.
func WriteFileAtomically(name string, mode fs.FileMode, write func(io.Writer) error) error {
	staged, err := os.CreateTemp(filepath.Dir(name), ".howdah-*")
	if pathErr, failed := errors.AsType[*fs.PathError](err); failed {
		return fmt.Errorf("cannot write %s: %w", name, pathErr.Err)
	}
	buffered := bufio.NewWriterSize(staged, 256<<10)
	err = errors.Join(write(buffered), buffered.Flush(), staged.Chmod(mode), staged.Close())
	if err == nil {
		err = os.Rename(staged.Name(), name)
	}
	if err != nil {
		_ = os.Remove(staged.Name())
		return fmt.Errorf("cannot write %s: %w", name, err)
	}
	return nil
}
