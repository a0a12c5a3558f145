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
	"github.com/howdah-hcl/howdah/targets/jobs"
	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

// coordinatorRerunOptions are the flags of `job rerun` for a coordinator.
type coordinatorRerunOptions struct {
	times                      timeRange
	at                         timeFlag
	failed, deleteOutput, wait bool
}

func parseCoordinatorRerunOptions(c *cli.Context) coordinatorRerunOptions {
	return coordinatorRerunOptions{
		parseTimeRange(c), parseTimeFlag(c, "at"), c.Bool("failed"), c.Bool("delete-output"), c.Bool("wait"),
	}
}

func (o coordinatorRerunOptions) resolveSelection(zone calendar.Zone) (selection schedule.Selection, err error) {
	selection.Failed = o.failed
	switch {
	case o.at.isSet && (o.times.from.isSet || o.times.to.isSet):
		err = errors.New("specify --at, or --from and --to, not both")
	case o.at.isSet:
		selection.From, err = o.at.resolve(zone)
		selection.To = selection.From.Add(time.Minute)
	case !o.failed && (!o.times.from.isSet || !o.times.to.isSet):
		err = errors.New("choose the runs: --at TIME, --from TIME --to TIME, or --failed")
	default:
		selection.From, selection.To, err = o.times.resolve(zone)
	}
	return selection, err
}

// rerunCoordinator reruns the selected runs of job, which is a coordinator's address or job id.
func rerunCoordinator(
	ctx context.Context, out view.Output, deployer *deploy.Deployer, options coordinatorRerunOptions, job string,
) error {
	if deployer.Oozie == nil {
		return jobs.ErrNoOozie
	}
	if kind, _, action, err := oozie.ParseID(job); err == nil && (kind != oozie.CoordinatorJob || action != "") {
		return errors.New("--at, --from, --to and --failed select the runs of a coordinator; " +
			"specify it by its address or its job's id")
	}
	_, source, err := findRerunSource(ctx, deployer, job)
	if err != nil {
		return err
	}
	var rerun *schedule.Rerun
	var sets []schedule.RunSet
	start := func(deployer *deploy.Deployer) (err error) {
		rerun, err = planCoordinatorRerun(ctx, deployer, options, job)
		if err == nil {
			sets, err = deployer.Schedule().StartRerun(ctx, rerun, options.deleteOutput, time.Now())
		}
		return err
	}
	// Without the lock, a rerun could revive a job that a concurrent apply has found finished.
	if source.Instance != nil {
		err = deployer.WithLock(ctx, "job rerun", start)
	} else {
		err = start(deployer)
	}
	if err != nil {
		return err
	}
	view.PrintReruns(out, rerun.Runs, source.Zone)
	runs := rerun.Runs
	if options.wait && len(sets) > 0 {
		runs, err = waitForRuns(ctx, out, deployer, sets, source.Zone)
		if err != nil && !errors.Is(err, errReported) {
			return err
		}
	}
	return cmp.Or(view.PrintRerunsJSON(out, runs), err)
}

func findRerunSource(
	ctx context.Context, deployer *deploy.Deployer, job string,
) (releaseNumber int, source schedule.RerunSource, err error) {
	if err := deploy.CheckTarget(ctx, deployer.Store, deployer.Target); err != nil {
		return 0, source, err
	}
	manifest, err := deploy.ReadManifest(ctx, deployer.Store)
	if err != nil {
		return 0, source, err
	}
	source, err = deployer.Schedule().FindRerunSource(ctx, manifest.Release, job)
	return manifest.Number, source, err
}

func planCoordinatorRerun(
	ctx context.Context, deployer *deploy.Deployer, options coordinatorRerunOptions, job string,
) (*schedule.Rerun, error) {
	releaseNumber, source, err := findRerunSource(ctx, deployer, job)
	if err == nil && source.Instance != nil {
		err = deployer.CheckDeployed(ctx, releaseNumber)
	}
	if err != nil {
		return nil, err
	}
	selection, err := options.resolveSelection(source.Zone)
	if err != nil {
		return nil, err
	}
	rerun, err := deployer.Schedule().PlanRerun(ctx, source, selection, deployer.Secrets, time.Now())
	if err == nil && len(rerun.Runs) == 0 && !selection.Failed {
		err = fmt.Errorf("%s has no such run in Oozie's database; `howdah backfill` runs any past time", job)
	}
	return rerun, err
}
