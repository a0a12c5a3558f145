package command

import (
	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/targets/deploy"
)

func newHistoryCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "history", Usage: "list the target's releases: who, when, which commit, and what changed",
		Description: "Example:\n  howdah history --limit 5",
		Flags: withProjectFlags(
			&cli.UintFlag{Name: "limit", Value: 20, Usage: "show the latest `N`; 0 shows all"},
			newFormatFlag("text", "json"),
		),
		Action: s.bind(0, 0, runHistory),
	}
}

func runHistory(s *session, c *cli.Context) error {
	return withProjectTarget(c.Context, s, func(deployer *deploy.Deployer) error {
		entries, err := deployer.History(c.Context, int(c.Uint("limit")))
		if err != nil {
			return err
		}
		return view.PrintHistory(s.out, entries)
	})
}
