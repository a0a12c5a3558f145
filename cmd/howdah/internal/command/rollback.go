package command

import (
	"fmt"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/targets/deploy"
)

func newRollbackCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "rollback", Usage: "restore the contents of an earlier release", ArgsUsage: "[RELEASE]",
		Description: "Shows a plan, prompts, and creates a new release from the copies on the target, so the old " +
			"source is not\n" +
			"needed. Without RELEASE it undoes the last change.\n\nExample:\n  howdah rollback 41 --only workflow.daily",
		Flags: withApplyFlags(newOnlyFlag(),
			&cli.StringFlag{Name: "out", Usage: "only save the plan, as `FILE`", TakesFile: true}),
		Action: s.bind(0, 1, runRollback),
	}
}

func runRollback(s *session, c *cli.Context) error {
	ctx, output := c.Context, parsePlanOutputOptions(c)
	options, err := parseDeployOptions(c)
	if err != nil {
		return err
	}
	number := 0
	if c.NArg() == 1 {
		number, err = strconv.Atoi(c.Args().First())
		if err != nil || number < 1 {
			return fmt.Errorf("%q is not the number of a release; `howdah history` lists them", c.Args().First())
		}
	}
	createPlan := func(deployer *deploy.Deployer) (*deploy.Plan, error) {
		return deployer.PlanRollback(ctx, number, options.scope.Only)
	}
	return withOwnedTarget(ctx, s, options, func(deployer *deploy.Deployer) error {
		if !output.save {
			return planAndApply(ctx, s, options, deployer, createPlan)
		}
		plan, err := createPlan(deployer)
		if err != nil {
			return err
		}
		return saveAndPrintPlan(s, output, plan, plan.Target.Name)
	})
}
