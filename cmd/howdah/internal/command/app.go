// Package command defines the command line. Each command parses its flags into options, calls the compiler or a target,
// and passes the result to a view. Only the actions (run*) and the flag parsers (parse*) receive a cli.Context.
package command

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
)

// exitStatus is the error of a command that has already printed its result.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

const (
	errReported exitStatus = 1
	// errChanges is for plan --detailed-exitcode.
	errChanges exitStatus = 2
)

// Run executes the command line args, and returns the exit status. version is Howdah's version.
func Run(ctx context.Context, version string, args []string) (status int) {
	s := &session{version: version, out: newOutput(view.Text, false)}
	defer func() {
		if value := recover(); value != nil {
			view.PrintError(s.out, fmt.Errorf(
				"internal error: %v. This is a bug in Howdah; please report it, with the command", value))
			status = 1
		}
	}()
	app := newApp(s)
	ordered, err := reorderArgs(app, args)
	if err == nil {
		err = app.RunContext(ctx, ordered)
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if err != nil {
		view.PrintError(s.out, err)
		return 1
	}
	return 0
}

func newApp(s *session) *cli.App {
	commands := slices.Concat(
		setCategory("Write", newInitCommand(s), newFmtCommand(s), newValidateCommand(s), newTestCommand(s),
			newBuildCommand(s), newListCommand(s), newCopyCommand(s), newImportCommand(s), newGraphCommand(s)),
		setCategory("Deploy", newPlanCommand(s), newShowCommand(s), newApplyCommand(s), newHistoryCommand(s),
			newRollbackCommand(s), newTrashCommand(s), newGCCommand(s), newUnlockCommand(s)),
		setCategory("Operate", newRunCommand(s), newJobCommand(s), newDoctorCommand(s)),
		setCategory("Write", newScheduleCommand(s), newRenderCommand(s)),
		setCategory("Operate", newStatusCommand(s), newBackfillCommand(s)),
		[]*cli.Command{newVersionCommand(s), newCompletionCommand(s)},
	)
	addCommonSettings(commands)
	return &cli.App{
		Name: "howdah", HelpName: "howdah",
		Usage:     "compile HCL to Oozie applications, and deploy them with plan and apply",
		UsageText: "howdah [-C DIR] COMMAND [options] [arguments]", HideVersion: true,
		Commands: commands, Flags: newCommonFlags(),
		// A value may contain commas.
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {},
	}
}

func setCategory(category string, commands ...*cli.Command) []*cli.Command {
	for _, command := range commands {
		command.Category = category
	}
	return commands
}

// addCommonSettings adds the common flags and the usage error handler to commands and their subcommands.
func addCommonSettings(commands []*cli.Command) {
	for _, command := range commands {
		command.HideHelpCommand = true
		command.OnUsageError = func(c *cli.Context, err error, _ bool) error {
			return fmt.Errorf("%w; see `%s --help`", err, c.Command.HelpName)
		}
		addCommonSettings(command.Subcommands)
		if command.Action != nil {
			command.Flags = append(command.Flags, newCommonFlags()...)
		}
	}
}

func newVersionCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "version", Usage: "print Howdah's version", Description: "Example:\n  howdah version --format json",
		Flags: []cli.Flag{newFormatFlag("text", "json")},
		Action: s.bind(0, 0, func(s *session, _ *cli.Context) error {
			return view.PrintVersion(s.out, s.version)
		}),
	}
}
