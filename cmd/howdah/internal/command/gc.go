package command

import (
	"cmp"
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/targets/deploy"
)

func newGCCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "gc", Usage: "delete old releases, and unreferenced content",
		Description: "Keeps the files that the latest releases, the trash, an interrupted apply or an unfinished job " +
			"reference.\n\nExample:\n  howdah gc --dry-run",
		Flags: withProjectFlags(
			&cli.IntFlag{Name: "keep", Usage: "keep the latest `N` releases", DefaultText: "the target's keep_releases"},
			newBoolFlag("dry-run", "only list what would be deleted"), newLockTimeoutFlag(),
			newFormatFlag("text", "json"),
		),
		Action: s.bind(0, 0, runGC),
	}
}

func runGC(s *session, c *cli.Context) error {
	options, err := parseDeployOptions(c)
	if err != nil {
		return err
	}
	if c.IsSet("keep") && c.Int("keep") < 1 {
		return errors.New("--keep must be at least 1, for the current release")
	}
	return withOwnedTarget(c.Context, s, options, func(deployer *deploy.Deployer) error {
		keep := cmp.Or(c.Int("keep"), deployer.Target.KeepReleases)
		result, err := deployer.CollectGarbage(c.Context, keep, c.Bool("dry-run"))
		if err != nil {
			return err
		}
		return view.PrintGarbageCollection(s.out, result, c.Bool("dry-run"))
	})
}
