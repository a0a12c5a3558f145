package command

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/terminal"
	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/jobs"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// paramEnvPrefix starts the name of an environment variable that sets a param.
const paramEnvPrefix = "HOWDAH_PARAM_"

func newRunCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "run", Usage: "submit a deployed design or workflow", ArgsUsage: "ADDRESS",
		Description: "Params come from --param, then from HOWDAH_PARAM_NAME; on a terminal, it prompts for missing " +
			"required ones.\nThe job's id is all that goes to standard output.\n\n" +
			"Example:\n  howdah run wordcount --param input=/data/books --wait",
		Flags: withProjectFlags(append(newSubmitFlags(),
			newBoolFlag("dry-run", "only ask the server whether it would accept the job"))...),
		Action: s.bind(1, 1, runSubmit),
	}
}

func newParamFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "param", Usage: "set a param, as `NAME=VALUE`", KeepSpace: true}
}

func newSubmitFlags() []cli.Flag {
	return []cli.Flag{
		newParamFlag(),
		newBoolFlag("wait", "follow the job, and exit with 1 unless it succeeds"),
		newFormatFlag("text", "json"),
	}
}

// submitOptions are the flags of the commands that start a workflow job.
type submitOptions struct {
	params       []param
	wait, dryRun bool
}

func parseSubmitOptions(c *cli.Context) (submitOptions, error) {
	params, err := parseParams(c)
	options := submitOptions{params, c.Bool("wait"), c.Bool("dry-run")}
	if options.wait && options.dryRun {
		return options, errors.New("a dry run starts no job to wait for; omit --wait")
	}
	return options, err
}

func runSubmit(s *session, c *cli.Context) error {
	ctx := c.Context
	options, err := parseSubmitOptions(c)
	if err != nil {
		return err
	}
	source, err := s.compile(ctx)
	if err != nil {
		return err
	}
	return withDeployedService(ctx, source, func(service *jobs.Service) error {
		submission, err := service.PrepareSubmission(ctx, c.Args().First())
		if err != nil {
			return err
		}
		view.PrintSubmission(s.out, submission)
		err = setParams(submission.Params, submission.Set, options.params, getEnvWithPrefix(paramEnvPrefix))
		if err != nil {
			return err
		}
		if err := promptForParams(ctx, s.out, submission); err != nil {
			return err
		}
		view.PrintParams(s.out, submission)
		if options.dryRun {
			if err := submission.DryRun(ctx); err != nil {
				return err
			}
			return view.PrintDryRun(s.out, submission)
		}
		id, err := submission.Start(ctx)
		if err != nil {
			return err
		}
		return reportStartedJob(ctx, s.out, service, id, options.wait)
	})
}

// setParams calls set for params, and then for each remaining one of declared that has a value in environment.
func setParams(
	declared []release.Param, set func(name, value string) error, params []param, environment map[string]string,
) error {
	var errs []error
	hasFlag := map[string]bool{}
	for _, param := range params {
		hasFlag[param.name] = true
		errs = append(errs, set(param.name, param.value))
	}
	for _, param := range declared {
		if value, found := environment[param.Name]; found && !hasFlag[param.Name] && !hasFlag[param.Key] {
			if err := set(param.Name, value); err != nil {
				errs = append(errs, fmt.Errorf("%s%s: %w", paramEnvPrefix, param.Name, err))
			}
		}
	}
	return errors.Join(errs...)
}

func promptForParams(ctx context.Context, out view.Output, submission *jobs.Submission) error {
	missing := submission.Missing()
	for len(missing) > 0 {
		param := missing[0]
		answer, err := out.Prompt(ctx, view.FormatParamPrompt(param), param.Sensitive)
		if errors.Is(err, terminal.ErrNoTerminal) {
			return newMissingParamsError("cannot prompt: stdin is not a terminal", missing)
		}
		if err != nil {
			return err
		}
		if err := submission.Set(param.Name, answer); err != nil {
			view.PrintError(out, err)
		}
		missing = submission.Missing()
	}
	return nil
}

func newMissingParamsError(reason string, missing []release.Param) error {
	var text strings.Builder
	text.WriteString(reason + ", so set these required params:")
	for _, param := range missing {
		if param.Sensitive {
			text.WriteString("\n  " + paramEnvPrefix + param.Name + "=VALUE in the environment")
		} else {
			text.WriteString("\n  --param " + param.Name + "=VALUE")
		}
		if param.Description != "" {
			text.WriteString("  (" + param.Description + ")")
		}
	}
	return errors.New(text.String())
}

// reportStartedJob prints the id of a new job and, if wait is true, follows the job until it finishes.
func reportStartedJob(ctx context.Context, out view.Output, service *jobs.Service, id string, wait bool) error {
	if err := view.PrintJobStarted(out, id, wait); err != nil || !wait {
		return err
	}
	job, err := service.Follow(ctx, id, view.JobProgress{Output: out, Now: time.Now})
	if ctx.Err() != nil {
		return fmt.Errorf("stopped waiting, and the job is still running; `howdah job kill %s` kills it", id)
	}
	if err != nil {
		return fmt.Errorf("cannot follow job %s, which is still running: %w", id, err)
	}
	service.AttachLogs(ctx, job, jobs.OutcomeTimeouts)
	err = view.PrintJobOutcome(out, job)
	if err == nil && job.Status != oozie.Succeeded {
		return errReported
	}
	return err
}
