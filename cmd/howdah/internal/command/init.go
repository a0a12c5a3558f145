package command

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/templates"
	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/compiler/config"
	"github.com/howdah-hcl/howdah/compiler/diag"
)

func newInitCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "init", Usage: "create a project", ArgsUsage: "[DIR]",
		Description: "Writes a small working project, or one of the examples: " + strings.Join(listExampleNames(), ", ") +
			".\nIt overwrites nothing.\n\nExample:\n  howdah init pipelines --example wordcount",
		Flags:  []cli.Flag{&cli.StringFlag{Name: "example", Usage: "install the example `NAME`"}},
		Action: s.bind(0, 1, runInit),
	}
}

func listExampleNames() []string {
	entries, _ := fs.ReadDir(templates.Examples, ".")
	var names []string
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// ignoredPaths are the lines of a new project's .gitignore.
var ignoredPaths = []string{"/.howdah/", "/build/", "/plan.out"}

func runInit(s *session, c *cli.Context) error {
	dir := s.resolvePath(c.Args().First())
	template := templates.Starter
	if name := c.String("example"); c.IsSet("example") {
		if !slices.Contains(listExampleNames(), name) {
			return fmt.Errorf("unknown example %q.%s", name, diag.Suggest(name, listExampleNames()))
		}
		template, _ = fs.Sub(templates.Examples, name)
	}
	entries, _ := os.ReadDir(dir)
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return config.IsSourceFile(e.Name()) }); i >= 0 {
		return fmt.Errorf("the directory already contains a project (%s); specify a new directory: howdah init DIR",
			filepath.Join(dir, entries[i].Name()))
	}
	written, err := installTemplate(template, dir)
	if err != nil {
		return err
	}
	// Git would otherwise give scripts CRLF on Windows, and they would not run on the cluster.
	gitFiles := map[string][]string{
		".gitignore":     ignoredPaths,
		".gitattributes": {"* text=auto eol=lf"},
	}
	for name, lines := range gitFiles {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil && name == ".gitattributes" {
			continue
		}
		if err := ensureLines(filepath.Join(dir, name), lines); err != nil {
			return err
		}
		written = append(written, name)
	}
	slices.Sort(written)
	view.PrintInit(s.out, written, c.Args().First())
	return nil
}

var invalidNameCharacters = regexp.MustCompile(`^[^A-Za-z_]+|[^A-Za-z0-9_-]+`)

// installTemplate copies template into dir. If any of its files already exists there, it copies none.
func installTemplate(template fs.FS, dir string) (names []string, err error) {
	err = fs.WalkDir(template, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("cannot create %s: file already exists; "+
				"move it, or specify a new directory: howdah init DIR", filepath.Join(dir, name))
		}
		names = append(names, name)
		return nil
	})
	if err != nil {
		return nil, err
	}
	project := invalidNameCharacters.ReplaceAllString(filepath.Base(dir), "_")
	for _, name := range names {
		data, _ := fs.ReadFile(template, name)
		data = bytes.Replace(data, []byte(`project "starter"`), fmt.Appendf(nil, "project %q", project), 1)
		destination := filepath.Join(dir, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(destination), 0o777), os.WriteFile(destination, data, 0o666))
		if err != nil {
			return nil, err
		}
	}
	return names, nil
}

// ensureLines appends to a file the lines that it lacks.
func ensureLines(name string, lines []string) error {
	data, err := os.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
		data = append(data, '\n')
	}
	for _, line := range lines {
		if !slices.Contains(strings.Fields(string(data)), line) {
			data = append(data, line+"\n"...)
		}
	}
	return os.WriteFile(name, data, 0o666)
}
