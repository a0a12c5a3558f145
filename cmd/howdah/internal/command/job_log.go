package command

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/terminal"
	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/targets/jobs"
	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/yarn"
)

func newJobLogCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "log", Usage: "print the Oozie server's log of a job, or what a step wrote", ArgsUsage: "JOB[@STEP]",
		Description: jobArgumentHelp + " --stdout and --stderr read a step's output from YARN; @STEP is optional if " +
			"only one step runs there.\n\nExample:\n  howdah job log daily@load --stderr --follow",
		Flags: withProjectFlags(
			newBoolFlag("follow", "continue until the job, or with --stdout or --stderr the step, has finished"),
			newBoolFlag("errors", "print only the server's warnings and errors"),
			newBoolFlag("stdout", "print the standard output of the step's program"),
			newBoolFlag("stderr", "print the standard error of the step's program"),
		),
		Action: s.bind(1, 1, runJobLog),
	}
}

func runJobLog(s *session, c *cli.Context) error {
	var streams []yarn.Stream
	for _, stream := range []yarn.Stream{yarn.Stdout, yarn.Stderr} {
		if c.Bool(string(stream)) {
			streams = append(streams, stream)
		}
	}
	if len(streams) > 1 || len(streams) == 1 && c.Bool("errors") {
		return errors.New("--stdout, --stderr and --errors each select a different log; pass only one")
	}
	kind := oozie.FullLog
	if c.Bool("errors") {
		kind = oozie.ErrorLog
	}
	output := terminal.SanitizingWriter{Output: s.out.Stdout}
	return withJob(c.Context, s, c.Args().First(), func(service *jobs.Service, id string) error {
		if len(streams) == 0 {
			return service.Log(c.Context, id, kind, c.Bool("follow"), output)
		}
		return service.StepLog(c.Context, id, jobs.StepLogOptions{
			Stream: streams[0], Follow: c.Bool("follow"), OnTruncation: func(err error) { view.PrintWarning(s.out, err) },
		}, output)
	})
}
