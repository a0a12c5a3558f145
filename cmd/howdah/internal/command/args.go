package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/compiler/diag"
)

// reorderArgs sorts a command line into the order that the flag package requires (commands, flags, arguments), so that
// users can write flags anywhere.
func reorderArgs(app *cli.App, args []string) ([]string, error) {
	path, rest, command, err := findCommand(app, args[1:])
	if err != nil {
		return nil, err
	}
	if command == nil || command.Action == nil {
		if slices.Contains(rest, "--version") {
			path = []string{"version"}
		}
		return slices.Concat(args[:1], path), nil
	}
	var flags, arguments []string
	for i := 0; i < len(rest); i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(rest[i], "-"), "=")
		switch flag := findFlag(command, name); {
		case rest[i] == "--":
			arguments, i = append(arguments, rest[i+1:]...), len(rest)
		case !isFlag(rest[i]):
			arguments = append(arguments, rest[i])
		case name == "h" || name == "help":
			return slices.Concat(args[:1], path, []string{"--help"}), nil
		case flag == nil:
			return nil, newUnknownFlagError(command, path, name)
		case hasValue || !flag.TakesValue():
			flags = append(flags, rest[i])
		case i+1 == len(rest):
			return nil, fmt.Errorf("--%s requires a value", name)
		default:
			flags, i = append(flags, rest[i], rest[i+1]), i+1
		}
	}
	return slices.Concat(args[:1], path, flags, []string{"--"}, arguments), nil
}

func isFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// findCommand splits args into the path of command names and the remaining arguments.
func findCommand(app *cli.App, args []string) (path, rest []string, command *cli.Command, err error) {
	candidates := app.Commands
	globalFlags := &cli.Command{Flags: withProjectFlags(append(newCommonFlags(), newFormatFlag(""))...)}
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case len(candidates) == 0:
			return path, append(rest, args[i:]...), command, nil
		case isFlag(arg):
			rest = append(rest, arg)
			flag := findFlag(globalFlags, strings.TrimLeft(arg, "-"))
			if flag != nil && flag.TakesValue() && i+1 < len(args) {
				i++
				rest = append(rest, args[i])
			}
		case arg == "help":
			rest = append(rest, "--help")
		default:
			index := slices.IndexFunc(candidates, func(c *cli.Command) bool { return c.HasName(arg) })
			if index < 0 {
				return nil, nil, nil, newUnknownCommandError(path, arg, candidates)
			}
			command = candidates[index]
			path, candidates = append(path, arg), command.Subcommands
		}
	}
	return path, rest, command, nil
}

func findFlag(command *cli.Command, name string) cli.DocGenerationFlag {
	for _, flag := range command.Flags {
		if slices.Contains(flag.Names(), name) {
			return flag.(cli.DocGenerationFlag)
		}
	}
	return nil
}

func newUnknownFlagError(command *cli.Command, path []string, name string) error {
	var names []string
	for _, flag := range command.Flags {
		if long := flag.Names()[0]; len(long) > 1 {
			names = append(names, "--"+long)
		}
	}
	return fmt.Errorf("`howdah %s` has no flag --%s.%s", strings.Join(path, " "), name, diag.Suggest("--"+name, names))
}

func newUnknownCommandError(path []string, name string, candidates []*cli.Command) error {
	var names []string
	for _, command := range candidates {
		if !command.Hidden {
			names = append(names, command.Name)
		}
	}
	hint := diag.Suggest(name, names)
	switch {
	case name == "destroy" && path == nil:
		hint = " Use `howdah apply --destroy`."
	case hint == "":
		hint = " `howdah --help` lists the commands."
	}
	return fmt.Errorf("unknown command %q.%s", strings.Join(append(path, name), " "), hint)
}
