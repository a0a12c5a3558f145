package command

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/howdah-hcl/howdah/compiler"
	"github.com/howdah-hcl/howdah/schema/printable"
)

// Each script passes the words up to the cursor to `howdah completion --words`, which prints the candidates.
// With none, the shell completes file names.
var completionScripts = map[string]string{
	"bash": `_howdah() {
  local IFS=$'\n' words
  IFS=' ' read -ra words <<<"${COMP_LINE:0:COMP_POINT}"
  [[ ${COMP_LINE:COMP_POINT-1:1} == ' ' ]] && words+=('')
  COMPREPLY=($(howdah completion --words -- "${words[@]:1}" 2>/dev/null | sed 's/[]["\\ $;&|<>()'"'"'` + "`" + `*?!{}]/\\&/g'))
}
complete -o default -F _howdah howdah
`,
	"zsh": `#compdef howdah
_howdah() {
  local -a found
  found=(${(f)"$(howdah completion --words -- "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _howdah ]]; then _howdah "$@"; else compdef _howdah howdah; fi
`,
	"fish": `function __howdah_complete
    set -l words (commandline -opc) (commandline -ct | string unescape | string collect --allow-empty)
    howdah completion --words -- $words[2..] 2>/dev/null | string match -r '.+'
    or __fish_complete_path (commandline -ct)
end
complete -c howdah -f -a '(__howdah_complete)'
`,
}

var shells = []string{"bash", "zsh", "fish"}

func newCompletionCommand(s *session) *cli.Command {
	return &cli.Command{
		Name: "completion", Usage: "print a shell's completion script", ArgsUsage: "SHELL",
		Description: "SHELL is bash, zsh or fish. It completes commands, flags, targets and addresses.\n\n" +
			"Example:\n  source <(howdah completion bash)",
		Flags:  []cli.Flag{&cli.BoolFlag{Name: "words", Hidden: true}},
		Action: s.bind(0, unlimited, runCompletion),
	}
}

func runCompletion(s *session, c *cli.Context) error {
	if c.Bool("words") {
		printCompletions(s, c.Args().Slice())
		return nil
	}
	script, known := completionScripts[c.Args().First()]
	if !known || c.NArg() != 1 {
		return fmt.Errorf("expected one shell name: %s", strings.Join(shells, ", "))
	}
	_, err := io.WriteString(s.out.Stdout, script)
	return err
}

// printCompletions prints the candidates for the last of words.
func printCompletions(s *session, words []string) {
	if len(words) == 0 {
		return
	}
	last, before := words[len(words)-1], words[:len(words)-1]
	for _, candidate := range listCandidates(s, before, last) {
		if strings.HasPrefix(candidate, last) {
			fmt.Fprintln(s.out.Stdout, printable.OneLine(candidate))
		}
	}
}

func listCandidates(s *session, before []string, last string) []string {
	app := newApp(s)
	_, rest, command, err := findCommand(app, before)
	if err != nil {
		return nil
	}
	if command == nil {
		command = &cli.Command{Subcommands: app.Commands, Flags: withProjectFlags(app.Flags...)}
	}
	var names []string
	if len(rest) > 0 && isFlag(before[len(before)-1]) {
		if flag := findFlag(command, strings.TrimLeft(rest[len(rest)-1], "-")); flag != nil && flag.TakesValue() {
			return listFlagValues(s, flag, rest)
		}
	}
	switch {
	case strings.HasPrefix(last, "-"):
		for _, flag := range command.VisibleFlags() {
			name := flag.Names()[0]
			names = append(names, "--"[:min(2, len(name))]+name)
		}
	case len(command.Subcommands) > 0:
		for _, sub := range command.VisibleCommands() {
			names = append(names, sub.Name)
		}
	case strings.Contains(command.ArgsUsage, "ADDRESS"):
		return listAddresses(s, rest)
	case command.ArgsUsage == "SHELL":
		return shells
	}
	return names
}

func listFlagValues(s *session, flag cli.DocGenerationFlag, words []string) []string {
	switch flag.Names()[0] {
	case "format":
		_, formats, _ := strings.Cut(flag.GetUsage(), ": ")
		return strings.Split(formats, ", ")
	case "example":
		return listExampleNames()
	case "target":
		return compiler.ListTargetNames(parseCompletionInput(s, words))
	}
	if strings.Contains(flag.GetUsage(), "`ADDRESS`") {
		return listAddresses(s, words)
	}
	return nil
}

func listAddresses(s *session, words []string) []string {
	var names []string
	for _, address := range compiler.ListAddresses(parseCompletionInput(s, words)) {
		names = append(names, string(address))
	}
	return names
}

// parseCompletionInput reads the project flags from a command line that may be incomplete.
func parseCompletionInput(s *session, words []string) compiler.Input {
	input := s.input
	for i, word := range words[:max(0, len(words)-1)] {
		switch value := words[i+1]; word {
		case "-C":
			input.Dir = s.resolvePath(value)
		case "--target":
			input.Target = value
		case "--var":
			input.Vars = append(input.Vars, value)
		case "--var-file":
			input.VarFiles = append(slices.Clip(input.VarFiles), value)
		}
	}
	return input
}
