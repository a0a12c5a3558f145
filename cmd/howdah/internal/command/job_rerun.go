package command

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/jobs"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

func newJobRerunCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "rerun", Usage: "run a finished job again, without the steps that succeeded", ArgsUsage: "JOB",
		Description: jobArgumentHelp + " The job keeps its id and the params that were set, " +
			"and takes the definition and the defaults that are deployed now.\n" +
			"For a coordinator, choose its runs with --at, --from and --to, or --failed.\n\n" +
			"Example:\n  howdah job rerun daily --wait\n  howdah job rerun coordinator.nightly --failed",
		Flags: withProjectFlags(slices.Concat(newSubmitFlags(), []cli.Flag{newAllStepsFlag()},
			newCoordinatorRerunFlags())...),
		Action: s.bind(1, 1, runJobRerun),
	}
}

func newAllStepsFlag() cli.Flag { return newBoolFlag("all", "run the steps that succeeded again, too") }

// newCoordinatorRerunFlags returns the flags of `job rerun` that select a coordinator's runs.
func newCoordinatorRerunFlags() []cli.Flag {
	return withRangeFlags(
		&cli.StringFlag{Name: "at", Usage: "a coordinator's run of this nominal `TIME`"},
		newBoolFlag("failed", "only a coordinator's runs that failed, were killed or timed out"),
		newBoolFlag("delete-output", "first delete the runs' output datasets, bypassing the trash"),
	)
}

func runJobRerun(s *session, c *cli.Context) error {
	options, err := parseSubmitOptions(c)
	if err != nil {
		return err
	}
	findSetFlag := func(flags []cli.Flag) string {
		if i := slices.IndexFunc(flags, func(flag cli.Flag) bool { return c.IsSet(flag.Names()[0]) }); i >= 0 {
			return flags[i].Names()[0]
		}
		return ""
	}
	coordinatorFlag := findSetFlag(newCoordinatorRerunFlags())
	workflowFlag := findSetFlag([]cli.Flag{newAllStepsFlag(), newSecretFlag()})
	switch {
	case coordinatorFlag == "":
		return rerunWorkflow(c.Context, s, options, c.Args().First(), c.Bool("all"))
	case workflowFlag == "":
		options := parseCoordinatorRerunOptions(c)
		return withProjectTarget(c.Context, s, func(deployer *deploy.Deployer) error {
			return rerunCoordinator(c.Context, s.out, deployer, options, c.Args().First())
		})
	default:
		return fmt.Errorf("--%s is for a coordinator's runs and --%s for one workflow job, "+
			"so they are mutually exclusive", coordinatorFlag, workflowFlag)
	}
}

func rerunWorkflow(ctx context.Context, s *session, options submitOptions, job string, allSteps bool) error {
	source, err := s.compileOrLoadTarget(ctx, onlyDeployedLimitation)
	if err != nil {
		return err
	}
	return withDeployedService(ctx, source, func(service *jobs.Service) error {
		id, err := service.Resolve(ctx, job)
		if err != nil {
			return err
		}
		if kind, _, action, _ := oozie.ParseID(id); kind != oozie.WorkflowJob && action == "" {
			return errors.New("specify a coordinator, and choose its runs: --at TIME, --from TIME --to TIME, or --failed")
		}
		rerun, err := service.PrepareRerun(ctx, id, allSteps)
		if err != nil {
			return err
		}
		view.PrintSubmission(s.out, rerun.Submission)
		// The environment is ignored: its current values must not implicitly replace the job's params.
		if err := setParams(rerun.Params, rerun.Set, options.params, nil); err != nil {
			return err
		}
		view.PrintSkippedSteps(s.out, rerun.Skipped)
		if err := rerun.Start(ctx); err != nil {
			return err
		}
		return reportStartedJob(ctx, s.out, service, rerun.ID, options.wait)
	})
}
