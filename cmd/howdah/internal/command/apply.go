package command

import (
	"context"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/deploy"
)

func newApplyCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "apply", Usage: "deploy the project, or apply a saved plan", ArgsUsage: "[FILE]",
		Description: "Without FILE it shows a plan and prompts. A saved plan is applied without a prompt, and is\n" +
			"rejected if the target has changed since it was made.\n\n" +
			"Example:\n  howdah apply plan.out --lock-timeout 10m",
		Flags:  withApplyFlags(newOnlyFlag(), newDestroyFlag(), newAllowDowngradeFlag()),
		Action: s.bind(0, 1, runApply),
	}
}

func runApply(s *session, c *cli.Context) error {
	options, err := parseDeployOptions(c)
	if err != nil {
		return err
	}
	if c.NArg() == 0 {
		return applyProject(c.Context, s, options)
	}
	for _, flag := range []string{"only", "destroy", "var", "var-file"} {
		if c.IsSet(flag) {
			return fmt.Errorf("--%s cannot change a saved plan; pass it to `howdah plan`", flag)
		}
	}
	return applySavedPlan(c.Context, s, options, c.Args().First())
}

func applyProject(ctx context.Context, s *session, options deployOptions) error {
	readCheckout := startReadingCheckout(ctx, s.input.Dir)
	result, err := s.compile(ctx)
	if err != nil {
		return err
	}
	return withDeployer(ctx, s, options, result.Target, func(deployer *deploy.Deployer) error {
		deployer.Checkout = readCheckout()
		return planAndApply(ctx, s, options, deployer, func(deployer *deploy.Deployer) (*deploy.Plan, error) {
			return deployer.Plan(ctx, result.Release, options.scope)
		})
	})
}

func applySavedPlan(ctx context.Context, s *session, options deployOptions, fileName string) error {
	saved, err := deploy.OpenPlan(s.resolvePath(fileName))
	if err != nil {
		return err
	}
	defer saved.Close()
	if s.input.Target != "" && s.input.Target != saved.Target.Name {
		return fmt.Errorf("the plan was made for target %q, not %q", saved.Target.Name, s.input.Target)
	}
	if err := options.checkSecrets(saved.Release); err != nil {
		return err
	}
	return withDeployer(ctx, s, options, saved.Target, func(deployer *deploy.Deployer) error {
		deployer.Checkout.Directory = s.input.Dir
		return applyPlan(ctx, s, options, deployer, saved.Plan)
	})
}

// planAndApply prints the result of createPlan, asks for confirmation, and applies it. With --auto-approve it plans
// while holding the lock, so that an apply that has waited for another starts from that one's result.
func planAndApply(
	ctx context.Context, s *session, options deployOptions, deployer *deploy.Deployer,
	createPlan func(*deploy.Deployer) (*deploy.Plan, error),
) error {
	run := func(deployer *deploy.Deployer) error {
		plan, err := createPlan(deployer)
		if err != nil {
			return err
		}
		if err := options.checkSecrets(plan.Release); err != nil {
			return err
		}
		err = view.PrintPlanBeforeApply(s.out, plan, options.autoApprove)
		if err == nil && plan.Empty() && options.autoApprove {
			// This creates no release, but records the target and the commit.
			_, err = deployer.Apply(ctx, plan, cluster.RejectRunning)
		}
		if err != nil || plan.Empty() {
			return err
		}
		question := fmt.Sprintf("Apply this plan to %s?", plan.Target.Name)
		if err := s.confirm(ctx, question, options.autoApprove); err != nil {
			return err
		}
		return applyPlan(ctx, s, options, deployer, plan)
	}
	if options.autoApprove {
		return deployer.WithLock(ctx, options.operation, run)
	}
	return run(deployer)
}

func applyPlan(
	ctx context.Context, s *session, options deployOptions, deployer *deploy.Deployer, plan *deploy.Plan,
) error {
	record, err := deployer.Apply(ctx, plan, options.runningJobs)
	if record != nil {
		view.PrintBackups(s.out, plan.Target.Root, record.Backups)
	}
	if err != nil {
		return err
	}
	return view.PrintApply(s.out, plan, record)
}
