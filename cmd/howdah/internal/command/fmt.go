package command

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/edit"
	"github.com/howdah-hcl/howdah/compiler/source"
	"github.com/howdah-hcl/howdah/compiler/syntax"
	"github.com/howdah-hcl/howdah/targets/cluster"
)

func newFmtCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "fmt", Usage: "rewrite HCL files in the canonical format", ArgsUsage: "[PATH...]",
		Description: "Formats the .hcl files in and below the directory, or those named, and lists the ones that " +
			"change.\n\nExample:\n  howdah fmt --check",
		Flags: []cli.Flag{
			newBoolFlag("check", "change nothing, and exit with 1 if a file would change"),
			newFormatFlag("text", "json"),
		},
		Action: s.bind(0, unlimited, runFmt),
	}
}

func runFmt(s *session, c *cli.Context) error {
	checkOnly := c.Bool("check")
	names, err := findSourceFiles(s, c.Args().Slice())
	if err != nil {
		return err
	}
	var sources syntax.Sources
	var collector diag.Collector
	differs := make([]bool, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		group.Go(func() error {
			data, err := os.ReadFile(s.resolvePath(name))
			if err != nil {
				return err
			}
			formatted, err := edit.Format(&sources, name, data)
			if diagnostics, ok := errors.AsType[hcl.Diagnostics](err); ok {
				collector.Add(diagnostics...)
				return nil
			}
			differs[i] = !bytes.Equal(data, formatted)
			if differs[i] && !checkOnly {
				return replaceFile(s.resolvePath(name), formatted)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	changed := []string{}
	for i, name := range names {
		if differs[i] {
			changed = append(changed, name)
		}
	}
	err = view.PrintFormattedFiles(s.out, changed)
	view.PrintDiagnostics(s.out, collector.Sorted(), &sources)
	if collector.HasErrors() || checkOnly && len(changed) > 0 {
		return errReported
	}
	return err
}

// findSourceFiles returns the HCL files at or below paths. The default is the working directory.
func findSourceFiles(s *session, paths []string) ([]string, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var names []string
	for _, root := range paths {
		if info, err := os.Stat(s.resolvePath(root)); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", root, source.StripPath(err))
		} else if !info.IsDir() {
			names = append(names, root)
			continue
		}
		err := fs.WalkDir(os.DirFS(s.resolvePath(root)), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
				return fs.SkipDir
			case !entry.IsDir() && config.IsSourceFile(entry.Name()):
				names = append(names, filepath.Join(root, name))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return names, nil
}

// replaceFile replaces the content of a source file atomically, so that a full disk cannot truncate it.
func replaceFile(name string, data []byte) error {
	name, err := filepath.EvalSymlinks(name)
	if err != nil {
		return err
	}
	info, err := os.Stat(name)
	if err != nil {
		return err
	}
	return cluster.WriteFileAtomically(name, info.Mode(), func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
