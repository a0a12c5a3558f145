package command

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/jobs"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// jobOperation changes the status of the job with the given id.
type jobOperation func(service *jobs.Service, ctx context.Context, id string) (jobs.Change, error)

func newJobControlCommand(s *session, name, usage string, operation jobOperation) *cli.Command {
	return &cli.Command{
		Name: name, Usage: usage, ArgsUsage: "ID...",
		Description: "Reads each job's status back, and fails if the command had no effect. It needs only Oozie, not " +
			"HDFS.\n\nExample:\n  howdah job " + name + " 0000042-270102153648833-oozie-oozi-W",
		Flags: withProjectFlags(newFormatFlag("text", "json")),
		Action: s.bind(1, unlimited, func(s *session, c *cli.Context) error {
			return controlJobs(c.Context, s, c.Args().Slice(), operation)
		}),
	}
}

func controlJobs(ctx context.Context, s *session, ids []string, operation jobOperation) error {
	for _, id := range ids {
		if _, _, _, err := oozie.ParseID(id); err != nil {
			return fmt.Errorf("%w; `howdah job list` shows the ids", err)
		}
	}
	source, err := s.loadTarget(ctx)
	if err != nil {
		return err
	}
	return withOozieService(source, func(service *jobs.Service) error {
		changes, errs := []jobs.Change{}, []error{}
		for _, id := range ids {
			change, err := operation(service, ctx, id)
			if err != nil {
				errs = append(errs, err)
				continue
			}
			changes = append(changes, change)
			view.PrintJobChange(s.out, id, change)
			if change.After == oozie.Killed {
				recordKill(ctx, s.out, service.Connection, id)
			}
		}
		return errors.Join(append(errs, view.PrintJobChanges(s.out, changes))...)
	})
}

// recordKillTimeout limits how long a kill depends on HDFS.
const recordKillTimeout = 10 * time.Second

// recordKill stores in the ledger which times a killed job has run. A failure is only a warning, because the next apply
// stores them too, as long as Oozie has not purged the job. The kill of a single run must be repeated.
func recordKill(ctx context.Context, out view.Output, connection cluster.Connection, id string) {
	kind, jobID, _, _ := oozie.ParseID(id)
	deployer := deploy.NewDeployer(connection)
	if kind == oozie.WorkflowJob || deployer.Schedule().Unreachable() != "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, recordKillTimeout)
	defer cancel()
	isManaged, err := deployer.Schedule().ManagesJob(ctx, jobID)
	if isManaged {
		err = deployer.WithLock(ctx, "job kill", func(locked *deploy.Deployer) error {
			return locked.Schedule().RecordKill(ctx, id)
		})
	}
	if err != nil {
		view.PrintNotice(out, fmt.Sprintf("The kill of %s is not recorded in the ledger; repeat this command to record it: %v",
			id, err))
	}
}
