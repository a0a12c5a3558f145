package command

import (
	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/targets/export"
)

func newBuildCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "build", Usage: "write the compiled files to a directory",
		Description: "Writes the tree that apply would deploy. It deletes its own earlier output, and no other " +
			"files.\n\nExample:\n  howdah build --target prod --out /tmp/tree",
		Flags: withProjectFlags(&cli.StringFlag{Name: "out", Value: "build", Usage: "write to `DIR`", TakesFile: true},
			newFormatFlag("text", "json")),
		Action: s.bind(0, 0, runBuild),
	}
}

func runBuild(s *session, c *cli.Context) error {
	result, err := s.compile(c.Context)
	if err != nil {
		return err
	}
	directory := s.resolvePath(c.String("out"))
	fileCount, err := export.Write(directory, result.Release)
	if err != nil {
		return err
	}
	return view.PrintBuild(s.out, result.Release.Applications, fileCount, c.String("out"), directory)
}
