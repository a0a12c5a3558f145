package command

import (
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/compiler/testsuite"
)

func newValidateCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "validate", Usage: "check the project, with no cluster",
		Description: "Compiles everything for one target, type-checks the test files, and reports all errors and warnings.\n\n" +
			"Example:\n  howdah validate --target prod --format github",
		Flags:  withProjectFlags(newFormatFlag("text", "json", "sarif", "github")),
		Action: s.bind(0, 0, runValidate),
	}
}

func runValidate(s *session, c *cli.Context) error {
	result, err := runCompiler(c.Context, compiler.Compile, s.input)
	if err != nil {
		return err
	}
	if result.Release != nil {
		testDiagnostics := testsuite.Check(c.Context, s.input, result)
		if c.Err() != nil {
			return errInterrupted
		}
		redactDiagnostics(testDiagnostics, result.Sources)
		result.Diagnostics = append(result.Diagnostics, testDiagnostics...)
	}
	root := findRepositoryRoot(s.input.Dir)
	err = view.PrintValidation(s.out, view.Validation{
		Result: result, Version: s.version,
		RepositoryPath: func(name string) string {
			if relative, err := filepath.Rel(root, s.resolvePath(name)); err == nil {
				return filepath.ToSlash(relative)
			}
			return name
		},
	})
	if err == nil && result.Diagnostics.HasErrors() {
		return errReported
	}
	return err
}

// findRepositoryRoot returns the closest ancestor of directory that contains .git, or else directory.
func findRepositoryRoot(directory string) string {
	for dir := directory; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return directory
}
