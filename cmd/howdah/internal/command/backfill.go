package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

func newBackfillCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "backfill", Usage: "run a deployed coordinator for past times, in a job of its own", ArgsUsage: "ADDRESS",
		Description: "It shows the times and prompts before it starts. They may precede the coordinator's start, " +
			"and are run even if they have run before. A time that is unfinished in another job is left out.\n\n" +
			"Example:\n  howdah backfill nightly --from 2026-12-01 --to 2027-01-01 --concurrency 4",
		Flags: withProjectFlags(withRangeFlags(
			&cli.IntFlag{Name: "concurrency", Value: 1, Usage: "run up to `N` times concurrently"},
			newBoolFlag("wait", "wait for the runs, and exit with 1 unless all succeed"),
			newSecretFlag(), newAutoApproveFlag(), newLockTimeoutFlag(),
			newFormatFlag("text", "json"),
		)...),
		Action: s.bind(1, 1, runBackfill),
	}
}

func runBackfill(s *session, c *cli.Context) error {
	ctx, timeRange := c.Context, parseTimeRange(c)
	options, err := parseDeployOptions(c)
	if err != nil {
		return err
	}
	if !c.IsSet("from") || !c.IsSet("to") {
		return errors.New("a backfill needs both --from and --to")
	}
	return withOwnedTarget(ctx, s, options, func(deployer *deploy.Deployer) error {
		manifest, err := readCurrentManifest(ctx, deployer)
		if err != nil {
			return err
		}
		if err := deployer.CheckDeployed(ctx, manifest.Number); err != nil {
			return err
		}
		coordinator, err := manifest.Release.FindCoordinator(c.Args().First())
		if err != nil {
			return fmt.Errorf("in the deployed release, %w", err)
		}
		times, err := coordinator.Times()
		if err != nil {
			return err
		}
		from, to, err := timeRange.resolve(times.Zone)
		if err != nil {
			return err
		}
		if err := options.checkSecrets(manifest.Release); err != nil {
			return err
		}
		backfill, err := deployer.Schedule().PlanBackfill(ctx, coordinator, from, to, c.Int("concurrency"),
			deployer.Secrets, time.Now())
		if err != nil {
			return err
		}
		view.PrintBackfillPlan(s.out, backfill, manifest.Number)
		if err := s.confirm(ctx, "Start this backfill?", options.autoApprove); err != nil {
			return err
		}
		return startBackfill(ctx, s.out, deployer, backfill, manifest.Number, c.Bool("wait"))
	})
}

func startBackfill(
	ctx context.Context, out view.Output, deployer *deploy.Deployer, backfill *schedule.Backfill, releaseNumber int,
	wait bool,
) error {
	var sets []schedule.RunSet
	err := deployer.WithLock(ctx, "backfill", func(locked *deploy.Deployer) (err error) {
		if err := locked.CheckDeployed(ctx, releaseNumber); err != nil {
			return err
		}
		sets, err = locked.Schedule().StartBackfill(ctx, backfill)
		return err
	})
	if err != nil {
		// The jobs that did start are listed as text, because a JSON document would imply success.
		out.Format = view.Text
	}
	view.PrintBackfillJobs(out, sets)
	if err != nil {
		return err
	}
	var finished []schedule.Run
	if wait {
		finished, err = waitForRuns(ctx, out, deployer, sets, backfill.Zone)
		if err != nil && !errors.Is(err, errReported) {
			return err
		}
	}
	return cmp.Or(view.PrintBackfillJSON(out, backfill, sets, finished), err)
}

// waitForRuns reports each run of sets when it finishes. It returns errReported unless all have succeeded.
func waitForRuns(
	ctx context.Context, out view.Output, deployer *deploy.Deployer, sets []schedule.RunSet, zone calendar.Zone,
) ([]schedule.Run, error) {
	finished, err := deployer.Schedule().WaitForRuns(ctx, sets, func(run schedule.Run) {
		view.PrintFinishedRun(out, run, zone)
	})
	if err != nil {
		return nil, fmt.Errorf("stopped waiting, and the runs continue; `howdah status` shows them: %w", err)
	}
	totalCount, succeededCount := 0, 0
	for _, set := range sets {
		totalCount += set.Count
	}
	for _, run := range finished {
		if run.Status == oozie.Succeeded {
			succeededCount++
		}
	}
	view.PrintRunsOutcome(out, succeededCount, totalCount)
	if succeededCount < totalCount {
		return finished, errReported
	}
	return finished, nil
}
