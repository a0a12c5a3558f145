package command

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/targets/jobs"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

func newJobCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "job", Usage: "list, inspect and control jobs",
		Subcommands: []*cli.Command{
			newJobListCommand(s), newJobShowCommand(s), newJobDefinitionCommand(s), newJobLogCommand(s),
			newJobOutputCommand(s),
			newJobControlCommand(s, "kill",
				"kill jobs with all that they are running, or a coordinator's run ID@NUMBER",
				(*jobs.Service).Kill),
			newJobControlCommand(s, "suspend", "prevent jobs from starting further steps", (*jobs.Service).Suspend),
			newJobControlCommand(s, "resume", "resume suspended jobs", (*jobs.Service).Resume),
			newJobRerunCommand(s),
		},
	}
}

func newJobShowCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "show", Usage: "show a job's details and steps", ArgsUsage: "JOB",
		Description: jobArgumentHelp + " ID@STEP shows one step in full, and a coordinator's ID@NUMBER one run.\n\n" +
			"Example:\n  howdah job show wordcount --full",
		Flags: withProjectFlags(
			newBoolFlag("full", "also show control nodes, and each step's links and configuration"),
			newFormatFlag("text", "json"),
		),
		Action: s.bind(1, 1, runJobShow),
	}
}

func runJobShow(s *session, c *cli.Context) error {
	return withJob(c.Context, s, c.Args().First(), func(service *jobs.Service, id string) error {
		job, err := service.Show(c.Context, id)
		if err != nil {
			return err
		}
		service.AttachLogs(c.Context, job, jobs.InspectionTimeouts)
		return view.PrintJob(s.out, job, c.Bool("full") || strings.HasPrefix(id, job.ID+"@"))
	})
}

func newJobDefinitionCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "definition", Usage: "print the XML that a job was submitted with", ArgsUsage: "JOB",
		Description: jobArgumentHelp + "\n\nExample:\n  howdah job definition wordcount",
		Flags:       withProjectFlags(newFormatFlag("text", "json")),
		Action:      s.bind(1, 1, runJobDefinition),
	}
}

func runJobDefinition(s *session, c *cli.Context) error {
	return withJob(c.Context, s, c.Args().First(), func(service *jobs.Service, id string) error {
		definition, err := service.Definition(c.Context, id)
		if err != nil {
			return err
		}
		return view.PrintJobDefinition(s.out, id, definition)
	})
}

func newJobOutputCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "output", Usage: "show a job's captured values and output files", ArgsUsage: "JOB",
		Description: jobArgumentHelp + "\n\nExample:\n  howdah job output wordcount --print",
		Flags: withProjectFlags(
			newBoolFlag("print", "print the contents of the output files"),
			newFormatFlag("text", "json"),
		),
		Action: s.bind(1, 1, runJobOutput),
	}
}

func runJobOutput(s *session, c *cli.Context) error {
	if c.Bool("print") && c.IsSet("format") {
		return errors.New("--print writes the files' contents, so it takes no --format")
	}
	return withJob(c.Context, s, c.Args().First(), func(service *jobs.Service, id string) error {
		output, err := service.Output(c.Context, id)
		if err != nil {
			return err
		}
		if output.Status != oozie.Succeeded {
			view.PrintWarning(s.out, fmt.Errorf(
				"the job %s is %s, so its output may be partial or that of an earlier job", output.ID, output.Status))
		}
		if c.Bool("print") {
			return service.Print(c.Context, output, s.out.Stdout)
		}
		return view.PrintJobOutput(s.out, output)
	})
}
