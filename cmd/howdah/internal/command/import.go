package command

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/compiler/importer"
	"github.com/howdah-hcl/howdah/compiler/source"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/store"
)

func newImportCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "import", Usage: "convert existing Oozie applications into a project", ArgsUsage: "DIR",
		Description: "Finds the workflows, coordinators and bundles under DIR, which is local or an hdfs:// URI, " +
			"and writes a project that builds\n" +
			"them at the same paths. It builds each again and compares the two. It overwrites nothing, and starts " +
			"nothing.\nThe exit status is 1 if a document differs or fails; the others are still imported.\n\n" +
			"Example:\n  howdah import hdfs://nameservice1/apps/etl --out etl",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "out", Usage: "write the project to `DIR`", TakesFile: true},
			&cli.StringFlag{Name: "webhdfs-url", Usage: "read an hdfs:// tree through WebHDFS at `URL`"},
			newFormatFlag("text", "json"),
		},
		Action: s.bind(1, 1, runImport),
	}
}

func runImport(s *session, c *cli.Context) error {
	if c.String("out") == "" {
		return errors.New("missing --out DIR, the project's output directory")
	}
	directory, options := c.Args().First(), importer.Options{OutputDirectory: s.resolvePath(c.String("out"))}
	if strings.Contains(directory, "://") {
		options.Root = strings.TrimRight(directory, "/")
		deployer, err := deploy.Open(&release.Target{
			Root: options.Root, User: s.input.User, WebHDFSURL: c.String("webhdfs-url"),
		})
		if err != nil {
			return err
		}
		defer deployer.Close()
		options.Source = store.FS(c.Context, deployer.Store)
	} else {
		if _, err := os.ReadDir(s.resolvePath(directory)); err != nil {
			return fmt.Errorf("cannot read the directory %s: %w", directory, source.StripPath(err))
		}
		relativeOutput, _ := filepath.Rel(s.resolvePath(directory), options.OutputDirectory)
		options.Source, options.ExcludedDirectory = os.DirFS(s.resolvePath(directory)), filepath.ToSlash(relativeOutput)
	}
	report, err := importer.Import(c.Context, options)
	if errors.Is(err, importer.ErrNoDocuments) {
		return fmt.Errorf("%w in %s", err, directory)
	} else if err != nil {
		return err
	}
	if report.Count(importer.Failed) < len(report.Documents) {
		err = createIfAbsent(filepath.Join(options.OutputDirectory, ".gitignore"), ignoredPaths)
	}
	err = errors.Join(err, view.PrintImport(s.out, report, directory, c.String("out")))
	if err == nil && report.Count(importer.Equivalent) < len(report.Documents) {
		return errReported
	}
	return err
}

func createIfAbsent(name string, lines []string) error {
	if _, err := os.Lstat(name); err == nil {
		return nil
	}
	return ensureLines(name, lines)
}
