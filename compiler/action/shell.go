package action

import (
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/artifact"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/el"
)

// normalizeShell starts a command that has a directory through env, since Oozie cuts <exec> to its base name.
func normalizeShell(w *writer) {
	w.normalizeShellEnvironment()
	if command := w.block.Value("command"); strings.Contains(command.Prefix(), "/") {
		w.replaceValue("command", model.NewText("env", command.Range))
		w.replaceList("args", append([]model.Value{command}, w.block.List("args")...))
	}
}

// normalizeShellEnvironment makes an empty variable reach the program. Oozie fails the job for the text KEY=.
func (w *writer) normalizeShellEnvironment() {
	entries := slices.Clone(w.block.Map("env"))
	for i, entry := range entries {
		switch {
		case !el.MayBeEmpty(entry.Expr):
		case w.retry != nil:
			w.reportEmptyValueWithRetry(entry.Value, "variable", "fail the job")
		default:
			entries[i].Value = w.replaceEmptyValue(entry.Value)
		}
	}
	if w.hasEmptyArgs {
		w.block = w.block.WithSetting(model.Setting{Name: "env", Entries: entries})
	}
}

var requireSingleProgram = forbidCharacters(" \t\n|<>;&",
	`Oozie starts a program without a shell; put its arguments in args, or use command = "bash" with args = `+
		`["-c", "..."]`)

func writeShell(w *writer) {
	w.block.RequireExactlyOne(w.Collector, "script", "command")
	if script, ok := w.resolveFile(w.block.Value("script"), artifact.Executable); ok {
		// A run-time path needs no base name here, since Oozie cuts <exec> to it.
		name := script.Path
		if script.Name != "" {
			name = name.With(el.Text(script.Name))
		}
		w.addSetting("command", name)
		w.addCachedFile("file", script)
	}
	w.context.Restrict(w.action.Value("command"), requireSingleProgram)
	w.addSetting("command", w.requireNonEmpty("command"))
	w.addSetting("args", w.block.List("args")...)
	w.addSetting("env", w.listPairs(w.block, "env")...)
	w.writeCaptureOutput()
}
