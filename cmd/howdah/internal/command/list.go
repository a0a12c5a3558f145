package command

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/schema/release"
)

func newListCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "list", Usage: "list the project's applications", ArgsUsage: "[TEXT]",
		Description: "TEXT is searched for in the owner, name, type and description. " +
			"Filters match substrings and ignore case.\n\n" +
			"Example:\n  howdah list --owner analytics --type hive",
		Flags: withProjectFlags(
			&cli.StringFlag{Name: "owner", Usage: "only those whose owner contains `TEXT`"},
			&cli.StringFlag{Name: "name", Usage: "only those whose name or address contains `TEXT`"},
			&cli.StringFlag{Name: "type", Usage: "only those whose type or kind contains `TEXT`"},
			&cli.StringFlag{Name: "description", Usage: "only those whose description contains `TEXT`"},
			newFormatFlag("text", "json"),
		),
		Action: s.bind(0, 1, runList),
	}
}

func runList(s *session, c *cli.Context) error {
	result, err := s.compile(c.Context)
	if err != nil {
		return err
	}
	matches := func(substring string, texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool {
			return strings.Contains(strings.ToLower(text), strings.ToLower(substring))
		})
	}
	apps := slices.DeleteFunc(slices.Clone(result.Release.Applications), func(a *release.Application) bool {
		return !matches(c.String("owner"), a.Owner) || !matches(c.String("name"), a.Name, string(a.Address)) ||
			!matches(c.String("type"), a.Type, string(a.Kind)) || !matches(c.String("description"), a.Description) ||
			!matches(c.Args().First(), a.Owner, a.Name, string(a.Address), a.Type, a.Description)
	})
	return view.PrintApplications(s.out, apps)
}
