package command

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/targets/deploy"
)

func newTrashCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "trash", Usage: "list, restore or purge removed applications",
		Subcommands: []*cli.Command{{
			Name: "list", Usage: "list the applications that were removed from the target",
			Description: "Example:\n  howdah trash list",
			Flags:       withProjectFlags(newFormatFlag("text", "json")), Action: s.bind(0, 0, runTrashList),
		}, {
			Name: "restore", Usage: "deploy removed applications again, as they were", ArgsUsage: "ADDRESS...",
			Description: "Shows a plan and prompts. Restore the block in the source too, or the next apply removes " +
				"it again.\n\nExample:\n  howdah trash restore design.wordcount",
			Flags: withApplyFlags(), Action: s.bind(1, unlimited, runTrashRestore),
		}, {
			Name: "empty", Usage: "purge some removed applications, or all", ArgsUsage: "[ADDRESS...]",
			Description: "Files that a kept release or an unfinished job references are retained until gc.\n\n" +
				"Example:\n  howdah trash empty design.wordcount",
			Flags: withProjectFlags(newAutoApproveFlag(), newLockTimeoutFlag(),
				newFormatFlag("text", "json")),
			Action: s.bind(0, unlimited, runTrashEmpty),
		}},
	}
}

func runTrashList(s *session, c *cli.Context) error {
	return withProjectTarget(c.Context, s, func(deployer *deploy.Deployer) error {
		manifest, err := deploy.ReadManifest(c.Context, deployer.Store)
		if err != nil {
			return err
		}
		return view.PrintTrash(s.out, manifest.Trash)
	})
}

func runTrashRestore(s *session, c *cli.Context) error {
	options, err := parseDeployOptions(c)
	if err != nil {
		return err
	}
	return withOwnedTarget(c.Context, s, options, func(deployer *deploy.Deployer) error {
		return planAndApply(c.Context, s, options, deployer, func(deployer *deploy.Deployer) (*deploy.Plan, error) {
			return deployer.PlanRestore(c.Context, c.Args().Slice())
		})
	})
}

func runTrashEmpty(s *session, c *cli.Context) error {
	options, err := parseDeployOptions(c)
	if err != nil {
		return err
	}
	return withOwnedTarget(c.Context, s, options, func(deployer *deploy.Deployer) error {
		manifest, err := deploy.ReadManifest(c.Context, deployer.Store)
		if err != nil {
			return err
		}
		selected, err := manifest.SelectTrash(c.Args().Slice())
		if err != nil {
			return err
		}
		view.WriteTrash(s.out.Stderr, selected)
		question := fmt.Sprintf("Purge %s from the trash?", humanize.Count(len(selected), "application"))
		if err := s.confirm(c.Context, question, options.autoApprove || len(selected) == 0); err != nil {
			return err
		}
		result, err := deployer.EmptyTrash(c.Context, selected)
		if err != nil {
			return err
		}
		return view.PrintTrashPurge(s.out, result, len(selected))
	})
}
