package command

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

func newOnlyFlag() cli.Flag {
	return &cli.StringSliceFlag{
		Name: "only", Usage: "plan only `ADDRESS`, with the callers and schedules that must change with it",
	}
}

func newDestroyFlag() cli.Flag {
	return newBoolFlag("destroy", "move the applications to the trash, and end their schedules")
}

func newAllowDowngradeFlag() cli.Flag {
	return newBoolFlag("allow-downgrade", "accept a commit that is older than the deployed one")
}

func newAutoApproveFlag() cli.Flag { return newBoolFlag("auto-approve", "skip the confirmation") }

func newSecretFlag() cli.Flag {
	return &cli.StringSliceFlag{
		Name: "param", Usage: "set a scheduled job's sensitive param, as `NAME=VALUE` (or set HOWDAH_PARAM_NAME)",
		KeepSpace: true,
	}
}

func newLockTimeoutFlag() cli.Flag {
	return &cli.DurationFlag{
		Name: "lock-timeout", Usage: "wait up to `DURATION`, such as 10m, for another process's lock",
	}
}

// withApplyFlags appends the flags of the commands that apply a plan.
func withApplyFlags(flags ...cli.Flag) []cli.Flag {
	return withProjectFlags(append(flags,
		newAutoApproveFlag(), newLockTimeoutFlag(),
		newBoolFlag("wait", "wait for the jobs whose classic-layout files change, and the runs of a replaced job"),
		newBoolFlag("allow-running", "change classic-layout files under running jobs, and replace a job that has unfinished runs"),
		newSecretFlag(), newFormatFlag("text", "json"),
	)...)
}

// deployOptions are the flags of the commands that operate on a target's root. A flag that the command does not have
// has its zero value.
type deployOptions struct {
	// operation is the command's name, which the lock records.
	operation                   string
	takesLock                   bool
	lockTimeout                 time.Duration
	allowDowngrade, autoApprove bool
	runningJobs                 cluster.RunningJobsPolicy
	scope                       deploy.Scope
	// secrets are the values of --param, by name.
	secrets map[string]string
}

func parseDeployOptions(c *cli.Context) (deployOptions, error) {
	options := deployOptions{
		operation: c.Command.Name, takesLock: findFlag(c.Command, "lock-timeout") != nil,
		lockTimeout: c.Duration("lock-timeout"), allowDowngrade: c.Bool("allow-downgrade"),
		autoApprove: c.Bool("auto-approve"), runningJobs: cluster.RejectRunning,
		scope: deploy.Scope{Only: c.StringSlice("only"), Destroy: c.Bool("destroy")}, secrets: map[string]string{},
	}
	switch wait, allow := c.Bool("wait"), c.Bool("allow-running"); {
	case wait && allow:
		return options, errors.New("--wait and --allow-running are mutually exclusive")
	case wait:
		options.runningJobs = cluster.WaitForRunning
	case allow:
		options.runningJobs = cluster.AllowRunning
	}
	params, err := parseParams(c)
	for _, param := range params {
		options.secrets[param.name] = param.value
	}
	return options, err
}

// checkSecrets rejects a --param that no scheduled job of desired declares.
func (o deployOptions) checkSecrets(desired *release.Release) error {
	return schedule.CheckSecrets(desired, slices.Sorted(maps.Keys(o.secrets)))
}

// startReadingCheckout runs git concurrently with the compiler. The returned function waits for the result.
func startReadingCheckout(ctx context.Context, directory string) func() deploy.Checkout {
	readCheckout := sync.OnceValue(func() deploy.Checkout { return deploy.ReadCheckout(ctx, directory) })
	go readCheckout()
	return readCheckout
}

// withDeployer opens target, configures the deployer from options, and calls operation.
func withDeployer(
	ctx context.Context, s *session, options deployOptions, target *release.Target,
	operation func(*deploy.Deployer) error,
) error {
	deployer, err := deploy.Open(target)
	if err != nil {
		return err
	}
	defer deployer.Close()
	progress := view.NewDeployProgress(s.out, time.Now)
	defer progress.Clear()
	deployer.LockTimeout, deployer.Progress = options.lockTimeout, progress.Update
	deployer.AllowDowngrade = options.allowDowngrade
	deployer.Secrets = func(name string) (string, bool) {
		if value, found := options.secrets[name]; found {
			return value, true
		}
		return os.LookupEnv(paramEnvPrefix + name)
	}
	if options.takesLock {
		// A reader that closes the pipe, as head does, must not terminate a process that holds the lock.
		signal.Ignore(syscall.SIGPIPE)
	}
	err = operation(deployer)
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w: %w", errInterrupted, err)
	}
	return err
}

// withProjectTarget is withDeployer for the project's target, whichever project owns its root. It compiles no
// application.
func withProjectTarget(ctx context.Context, s *session, operation func(*deploy.Deployer) error) error {
	result, err := s.loadTarget(ctx)
	if err != nil {
		return err
	}
	return withDeployer(ctx, s, deployOptions{}, result.Target, operation)
}

// withOwnedTarget is withProjectTarget for a command that requires the project to own the root.
func withOwnedTarget(
	ctx context.Context, s *session, options deployOptions, operation func(*deploy.Deployer) error,
) error {
	result, err := s.loadTarget(ctx)
	if err != nil {
		return err
	}
	return withDeployer(ctx, s, options, result.Target, func(deployer *deploy.Deployer) error {
		if err := deployer.CheckOwner(ctx, result.Release.Project); err != nil {
			return err
		}
		return operation(deployer)
	})
}

// readCurrentManifest returns the manifest of the current release, or an error if nothing is deployed.
func readCurrentManifest(ctx context.Context, deployer *deploy.Deployer) (*deploy.Manifest, error) {
	manifest, err := deploy.ReadManifest(ctx, deployer.Store)
	if err == nil && manifest.Number == 0 {
		return nil, fmt.Errorf("nothing is deployed to %s; run `howdah apply` first", deployer.Target.Root)
	}
	return manifest, err
}
