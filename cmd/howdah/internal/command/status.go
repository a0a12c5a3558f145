package command

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/jobs"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

func newStatusCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "status", Usage: "show how the deployed applications are running", ArgsUsage: "[ADDRESS]",
		Description: "For each application: the release that last changed it, its job, its last and next run, " +
			"the failures among its last 20 runs, " +
			"and what its waiting runs need.\n\nExample:\n  howdah status bundle.analytics",
		Flags:  withProjectFlags(newFormatFlag("text", "json")),
		Action: s.bind(0, 1, runStatus),
	}
}

func runStatus(s *session, c *cli.Context) error {
	return withOwnedTarget(c.Context, s, deployOptions{}, func(deployer *deploy.Deployer) error {
		return reportStatus(c.Context, s.out, deployer, c.Args().Slice())
	})
}

// reportStatus prints the status of the applications that patterns[0] selects, or of all if patterns is empty.
func reportStatus(ctx context.Context, out view.Output, deployer *deploy.Deployer, patterns []string) error {
	manifest, err := readCurrentManifest(ctx, deployer)
	if err != nil {
		return err
	}
	isSelected := func(release.Address) bool { return true }
	if len(patterns) > 0 {
		addresses, err := release.Select(patterns[0], manifest.Release.Addresses())
		if err != nil {
			return fmt.Errorf("in the deployed release, %w", err)
		}
		isSelected = func(address release.Address) bool { return slices.Contains(addresses, address) }
	}
	statuses, err := deployer.Schedule().ListStatuses(
		ctx, manifest.Release, isSelected, newWorkflowHistory(deployer, manifest), time.Now())
	if err != nil {
		return err
	}
	history, err := deployer.History(ctx, 0)
	if err != nil {
		return err
	}
	if reason := deployer.Schedule().Unreachable(); reason != "" {
		view.PrintNotice(out, "Jobs are not shown, because "+reason+".")
	}
	return view.PrintStatus(out, deployer.Target.Root, manifest.Number, statuses, history)
}

func newWorkflowHistory(deployer *deploy.Deployer, manifest *deploy.Manifest) schedule.History {
	deployed := manifest.Release
	service := &jobs.Service{
		Target: deployer.Target, Oozie: deployer.Oozie, Deployed: deployed, Source: &release.Release{},
		Root: deploy.Snapshot{Target: deployer.Target, Store: deployer.Store, Manifest: manifest},
	}
	return func(ctx context.Context, address release.Address, limit int) ([]schedule.Run, error) {
		rows, err := service.ListOf(ctx, deployed.Application(address), limit)
		runs := make([]schedule.Run, len(rows))
		for i, row := range rows {
			runs[i] = schedule.Run{
				JobID: row.ID, Time: row.Created, Status: row.Status, WorkflowID: row.ID, ParentID: row.Parent,
			}
		}
		return runs, err
	}
}
