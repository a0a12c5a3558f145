package command

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/planreport"
	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/targets/deploy"
)

func newPlanCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "plan", Usage: "show what apply would change on the target",
		Description: "Compares the project with the target's actual state. It writes nothing there and takes no " +
			"lock.\n\nExample:\n  howdah plan --target prod --out plan.out",
		Flags: withProjectFlags(
			&cli.StringFlag{Name: "out", Usage: "save the plan, with all that it uploads, as `FILE`", TakesFile: true},
			newOnlyFlag(), newDestroyFlag(), newAllowDowngradeFlag(),
			newBoolFlag("detailed-exitcode", "exit with status 2 if there are changes"),
			&cli.StringFlag{
				Name: "against", Usage: "compare with the checkout or build in `DIR` instead, with no cluster",
				TakesFile: true,
			},
			newSecretFlag(), newPlanFormatFlag(), newMaxSizeFlag(),
		),
		Action: s.bind(0, 0, runPlan),
	}
}

func newPlanFormatFlag() cli.Flag { return newFormatFlag("text", "json", "markdown") }

func newMaxSizeFlag() cli.Flag {
	return &cli.IntFlag{
		Name: "max-size", Value: planreport.DefaultSize, Usage: "keep Markdown within `N` characters, by omitting detail",
		Action: func(_ *cli.Context, size int) error {
			if size < planreport.MinSize {
				return fmt.Errorf("--max-size must be at least %d", planreport.MinSize)
			}
			return nil
		},
	}
}

// planOutputOptions are the flags that control how a plan is saved and printed.
type planOutputOptions struct {
	// save is true if --out is set; fileName is its value.
	save     bool
	fileName string
	maxSize  int
}

func parsePlanOutputOptions(c *cli.Context) planOutputOptions {
	return planOutputOptions{c.IsSet("out"), c.String("out"), c.Int("max-size")}
}

func runPlan(s *session, c *cli.Context) error {
	ctx, output := c.Context, parsePlanOutputOptions(c)
	options, err := parseDeployOptions(c)
	if err != nil {
		return err
	}
	if c.IsSet("against") && output.save {
		return errors.New("a plan made with --against does not read the target, so it cannot be saved and applied; " +
			"omit --out")
	}
	readCheckout := startReadingCheckout(ctx, s.input.Dir)
	result, err := s.compile(ctx)
	if err != nil {
		return err
	}
	reportPlan := func(plan *deploy.Plan) error {
		err := saveAndPrintPlan(s, output, plan, result.Target.Name)
		if err == nil && c.Bool("detailed-exitcode") && !plan.Empty() {
			return errChanges
		}
		return err
	}
	if c.IsSet("against") {
		plan, err := planAgainst(ctx, s, c.String("against"), result, options.scope)
		if err != nil {
			return err
		}
		return reportPlan(plan)
	}
	return withDeployer(ctx, s, options, result.Target, func(deployer *deploy.Deployer) error {
		deployer.Checkout = readCheckout()
		plan, err := deployer.Plan(ctx, result.Release, options.scope)
		if err != nil {
			return err
		}
		if err := options.checkSecrets(plan.Release); err != nil {
			return err
		}
		return reportPlan(plan)
	})
}

func saveAndPrintPlan(s *session, options planOutputOptions, plan *deploy.Plan, targetName string) error {
	if options.save {
		if err := plan.Save(s.resolvePath(options.fileName)); err != nil {
			return err
		}
		defer view.PrintPlanSaved(s.out, options.fileName)
	}
	return view.PrintPlan(s.out, plan, targetName, options.maxSize)
}

func newShowCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "show", Usage: "print a saved plan", ArgsUsage: "FILE",
		Description: "It needs neither the project nor the cluster.\n\n" +
			"Example:\n  howdah show plan.out --format markdown",
		Flags:  []cli.Flag{newPlanFormatFlag(), newMaxSizeFlag()},
		Action: s.bind(1, 1, runShow),
	}
}

func runShow(s *session, c *cli.Context) error {
	saved, err := deploy.OpenPlan(s.resolvePath(c.Args().First()))
	if err != nil {
		return err
	}
	defer saved.Close()
	return view.PrintPlan(s.out, saved.Plan, saved.Target.Name, c.Int("max-size"))
}
