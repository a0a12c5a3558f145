package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/terminal"
	"github.com/howdah-hcl/howdah/cmd/howdah/internal/view"
	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/compiler/source"
)

// session is the state that all commands share: the output and the values of the common and project flags.
type session struct {
	version string
	out     view.Output
	// input is the compiler's input. input.Dir is the absolute working directory.
	input compiler.Input
}

// unlimited is a maxArgs of bind.
const unlimited = math.MaxInt

// bind returns an action that initializes the session from the flags, checks that there are from minArgs to maxArgs
// positional arguments, and calls run.
func (s *session) bind(minArgs, maxArgs int, run func(*session, *cli.Context) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		s.out = newOutput(view.Format(c.String("format")), c.Bool("no-color"))
		if err := checkArgCount(c, minArgs, maxArgs); err != nil {
			return err
		}
		directory, err := filepath.Abs(c.String("C"))
		if err != nil {
			return err
		}
		if _, err := os.Stat(directory + string(filepath.Separator) + "."); err != nil {
			return fmt.Errorf("cannot run in %s: %w", directory, source.StripPath(err))
		}
		s.input = compiler.Input{
			Dir: directory, Target: cmp.Or(c.String("target"), os.Getenv("HOWDAH_TARGET")),
			Environment: getEnvWithPrefix("HOWDAH_VAR_"), VarFiles: c.StringSlice("var-file"), Vars: c.StringSlice("var"),
			User: getUserName(), OozieURL: os.Getenv("OOZIE_URL"), Version: s.version,
		}
		return run(s, c)
	}
}

func newOutput(format view.Format, noColor bool) view.Output {
	allowColor := !noColor && os.Getenv("NO_COLOR") == ""
	return view.Output{Format: format, Terminal: &terminal.Terminal{
		Stdin:  os.Stdin,
		Stdout: terminal.NewStream(os.Stdout, os.Getenv("TERM"), allowColor),
		Stderr: terminal.NewStream(os.Stderr, os.Getenv("TERM"), allowColor),
	}}
}

// getEnvWithPrefix returns the environment variables whose names start with prefix, keyed by the rest of the name.
func getEnvWithPrefix(prefix string) map[string]string {
	values := map[string]string{}
	for _, entry := range os.Environ() {
		if rest, ok := strings.CutPrefix(entry, prefix); ok {
			name, value, _ := strings.Cut(rest, "=")
			values[name] = value
		}
	}
	return values
}

// getUserName returns the user that Hadoop's command-line tools would act as.
func getUserName() string {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name
	}
	if current, err := user.Current(); err == nil {
		return current.Username[strings.LastIndexByte(current.Username, '\\')+1:]
	}
	return os.Getenv("USER")
}

// resolvePath makes a path from the command line absolute.
func (s *session) resolvePath(name string) string { return joinIfRelative(s.input.Dir, name) }

func joinIfRelative(directory, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(directory, name)
}

// confirm prompts with question unless isApproved, the value of --auto-approve, is true.
func (s *session) confirm(ctx context.Context, question string, isApproved bool) error {
	if isApproved {
		return nil
	}
	err := s.out.Confirm(ctx, question)
	if errors.Is(err, terminal.ErrNoTerminal) {
		return fmt.Errorf("%w, and nothing was changed; pass --auto-approve to skip the confirmation", err)
	}
	return err
}
