package command

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/targets/deploy"
)

func newUnlockCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "unlock", Usage: "remove the lock that a killed command has left", ArgsUsage: "[ID]",
		Description: "A lock never expires. Make sure that its holder has ended; if it has not, it stops at its next " +
			"step.\n\nExample:\n  howdah unlock k3v7q2mzx4ab",
		Flags:  withProjectFlags(newBoolFlag("force", "remove the lock regardless of its id")),
		Action: s.bind(0, 1, runUnlock),
	}
}

func runUnlock(s *session, c *cli.Context) error {
	return withProjectTarget(c.Context, s, func(deployer *deploy.Deployer) error {
		id := c.Args().First()
		lock, err := deployer.GetLockHolder(c.Context)
		if lock != nil && id == "" && !c.Bool("force") {
			return fmt.Errorf("the target is locked by %s; if that process has ended, run `howdah unlock %s`, or use "+
				"--force", lock, lock.ID)
		}
		if lock != nil {
			lock, err = deployer.Unlock(c.Context, id)
		}
		if err == nil {
			view.PrintUnlock(s.out, lock)
		}
		return err
	})
}
