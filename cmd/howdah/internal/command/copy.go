package command

import (
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/compiler/decode"
	"github.com/howdah-hcl/howdah/compiler/edit"
	"github.com/howdah-hcl/howdah/schema/release"
)

func newCopyCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "copy", Usage: "duplicate an application's block in the source", ArgsUsage: "ADDRESS NEW",
		Description: "The copy follows the original in its file, with its comments, and without its name and path " +
			"settings.\n\nExample:\n  howdah copy design.wordcount wordcount_eu",
		Flags: withProjectFlags(), Action: s.bind(2, 2, runCopy),
	}
}

func runCopy(s *session, c *cli.Context) error {
	result, err := s.compile(c.Context)
	if err != nil {
		return err
	}
	addresses, err := release.Select(c.Args().First(), result.Release.Addresses())
	if err != nil {
		return err
	}
	original := result.Release.Application(addresses[0])
	if last := result.Release.Application(addresses[len(addresses)-1]); last.Location != original.Location {
		return fmt.Errorf("%q matches more than one block; specify one, such as %s", c.Args().First(), original.Address)
	}
	label := strings.TrimPrefix(c.Args().Get(1), string(original.Kind)+".")
	if err := decode.CheckName(label); err != nil {
		return err
	}
	for _, other := range result.Release.Applications {
		isSameModule := path.Dir(other.Location.File) == path.Dir(original.Location.File)
		if isSameModule && other.Kind == original.Kind && other.Address.Label() == label {
			return fmt.Errorf("%s already exists, at %s; choose another label", other.Address, other.Location)
		}
	}
	file := s.resolvePath(original.Location.File)
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	data, err = edit.Copy(result.Sources, original.Location.File, data, original.Location.Line, label)
	if err != nil {
		return err
	}
	if err := replaceFile(file, data); err != nil {
		return err
	}
	view.PrintCopy(s.out, original, label)
	return nil
}
