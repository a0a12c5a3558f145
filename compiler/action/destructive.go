package action

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/kballard/go-shellquote"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/compiler/pathguard"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

// guardProperty carries a launcher action's guard. The server parses its value as paths before
// it starts the launcher, and drops it if it is empty.
const guardProperty = schema.LauncherLibPathProperty

// checkDestructivePaths checks the action's declared settings, and collects the checks for its guard.
func (w *writer) checkDestructivePaths() {
	switch w.action.Type() {
	case "distcp":
		w.checkDistCpPaths(w.block.List("args"))
	case "sqoop":
		w.checkSqoopPaths()
	}
	for _, block := range w.block.Blocks {
		switch operation := block.Schema.Type; {
		case operation == "move":
			w.checkDestructivePath(block.Value("source"))
		case operation == "delete" || (operation == "chmod" || operation == "chgrp") && changesContents(block):
			w.checkDestructivePath(block.Value("path"))
		}
	}
	for _, deleted := range w.block.Nested("prepare").List("delete") {
		w.checkDestructivePath(deleted)
	}
}

// checkDestructivePath checks a path whose contents the action deletes, moves or changes.
func (w *writer) checkDestructivePath(value model.Value) {
	w.checkDestructiveValue(value, pathguard.Rule{})
	text, known := value.Static()
	location, err := url.Parse(text)
	if known && err == nil && location.Path != "" && slices.Contains([]string{"/", "/*"}, path.Clean(location.Path)) {
		w.Errorf(value.Range, diag.DangerousDelete, "This names the whole file system. Name a directory.")
	}
}

func (w *writer) checkDestructiveValue(value model.Value, rule pathguard.Rule) {
	if text, known := value.Static(); value.IsSet() &&
		(!known || strings.Trim(text, "/") != "" || value.RecordedParts != nil) {
		const usage = "This path is deleted, moved or changed recursively"
		w.guardChecks = append(w.guardChecks, w.context.CheckDestructivePath(value, rule, usage)...)
	}
}

// addGuard returns setting, or fallback if it is unset, wrapped in the checks of the action's destructive paths.
// It returns setting as it is if there are no checks.
func (w *writer) addGuard(setting model.Value, fallback el.Expr) model.Value {
	if len(w.guardChecks) == 0 {
		return setting
	}
	if !setting.IsSet() {
		setting = model.Value{Expr: fallback, Range: w.block.Range}
	}
	return setting.With(pathguard.Guard(w.action.Label, w.guardChecks, setting.Expr))
}

// guardLauncher returns the properties of a launcher action with its guard.
func (w *writer) guardLauncher(properties []model.Entry) []model.Entry {
	if len(w.guardChecks) == 0 || !w.Type.Launcher {
		return properties
	}
	i := model.IndexOfKey(properties, guardProperty)
	if i < 0 {
		return append(properties, model.Entry{Key: guardProperty, Value: w.addGuard(model.Value{}, el.Text(""))})
	}
	properties[i].Value = w.addGuard(properties[i].Value, nil)
	return properties
}

// mayBeOption reports whether arg is one of the options, or may be at run time.
func mayBeOption(arg model.Value, options ...string) bool {
	return anyOutcome(arg.Expr, func(outcome el.Expr) bool {
		text, known := el.StaticText(outcome)
		return known && slices.Contains(options, text)
	})
}

// isWhollyRunTime reports whether arg may be any word at run time.
func isWhollyRunTime(arg model.Value) bool {
	return anyOutcome(arg.Expr, func(outcome el.Expr) bool {
		return !slices.ContainsFunc(el.Parts(outcome), func(part el.Expr) bool {
			text, _ := el.StaticText(part)
			return strings.Trim(text, "-") != ""
		})
	})
}

func anyOutcome(expr el.Expr, matches func(el.Expr) bool) bool {
	if conditional, ok := expr.(*el.Cond); ok {
		return anyOutcome(conditional.Then, matches) || anyOutcome(conditional.Else, matches)
	}
	return matches(expr)
}

// checkDistCpPaths checks the paths of a DistCp that deletes from its target what the sources lack.
// A wrong source is as destructive as a wrong target, but a pattern in it is not.
func (w *writer) checkDistCpPaths(args []model.Value) {
	if len(args) < 3 {
		return
	}
	target := len(args) - 1
	deletes := slices.ContainsFunc(args[:target], func(arg model.Value) bool {
		return mayBeOption(arg, "-delete", "--delete", "-diff", "--diff", "-rdiff", "--rdiff")
	})
	if deletes || slices.ContainsFunc(args[:target-1], isWhollyRunTime) {
		w.checkDestructivePath(args[target])
	}
	for i, arg := range args[:target] {
		if deletes && (i == target-1 || !strings.HasPrefix(arg.Prefix(), "-") && !isWhollyRunTime(arg)) {
			w.checkDestructiveValue(arg, pathguard.Rule{AllowPattern: true})
		}
	}
}

// checkSqoopPaths checks the directory of a Sqoop command that deletes or replaces it.
func (w *writer) checkSqoopPaths() {
	args := append(splitCommandParts(w.block.Value("command")), w.block.List("args")...)
	values := map[string][]model.Value{}
	deletes := false
	for i, arg := range args {
		option, value, hasValue := cutOptionValue(arg)
		if !hasValue && i+1 < len(args) {
			value = args[i+1]
		}
		values[option] = append(values[option], value)
		followsOption := i > 0 && strings.HasPrefix(args[i-1].String(), "-")
		deletes = deletes || i > 0 && !followsOption && isWhollyRunTime(arg) ||
			mayBeOption(arg, "--delete-target-dir", "--hive-import", "--hive-overwrite") || option == "--merge-key"
	}
	if !deletes {
		return
	}
	for _, directory := range slices.Concat(values["--target-dir"], values["--warehouse-dir"]) {
		w.checkDestructivePath(directory)
	}
	if len(values["--target-dir"]) == 0 {
		// The table's name is the last segment of the directory. Some databases quote names in brackets.
		for _, table := range values["--table"] {
			w.checkDestructiveValue(table, pathguard.Rule{AllowPattern: true})
		}
	}
}

// cutOptionValue splits an argument of the form --option=value. For any other, option is its known text.
func cutOptionValue(arg model.Value) (option string, value model.Value, found bool) {
	parts := slices.Clone(arg.Parts())
	if len(parts) == 0 {
		return "", model.Value{}, false
	}
	prefix, _ := el.StaticText(parts[0].Expr)
	option, rest, found := strings.Cut(prefix, "=")
	if !found {
		return arg.String(), model.Value{}, false
	}
	if parts[0].Expr = el.Text(rest); rest == "" && len(parts) > 1 {
		parts = parts[1:]
	}
	return option, withParts(arg, parts), true
}

func withParts(value model.Value, parts []pathguard.Part) model.Value {
	exprs := make([]el.Expr, len(parts))
	for i, part := range parts {
		exprs[i] = part.Expr
	}
	value.Expr, value.RecordedParts = el.Concat(exprs...), parts
	return value
}

// splitCommandParts splits a command into words that keep the provenance of their parts. A value that is empty
// remains a word, so the result serves for checks only.
func splitCommandParts(command model.Value) []model.Value {
	const marker = "\x00"
	var masked strings.Builder
	var values []pathguard.Part
	mask := func(part pathguard.Part) {
		masked.WriteString(marker)
		values = append(values, part)
	}
	for _, part := range command.Parts() {
		text, known := el.StaticText(part.Expr)
		switch words := strings.Fields(text); {
		case known && part.Kind == pathguard.Literal:
			masked.WriteString(strings.ReplaceAll(text, marker, ""))
		case len(words) == 0 || words[0] == text:
			mask(part)
		default:
			for word := range strings.SplitAfterSeq(strings.Map(toSpace, text), " ") {
				if trimmed := strings.TrimSpace(word); trimmed != "" {
					unquoted := el.Text(strings.Trim(trimmed, `"'`))
					mask(pathguard.Part{Expr: unquoted, Kind: part.Kind, Operands: part.Operands})
				}
				masked.WriteString(word[len(strings.TrimSpace(word)):])
			}
		}
	}
	// The split for the document reports an unclosed quote.
	tokens, _ := shellquote.Split(masked.String())
	words := make([]model.Value, len(tokens))
	for i, token := range tokens {
		var parts []pathguard.Part
		for j, literal := range strings.Split(token, marker) {
			if j > 0 {
				parts, values = append(parts, values[0]), values[1:]
			}
			if literal != "" {
				parts = append(parts, pathguard.Part{Expr: el.Text(literal), Kind: pathguard.Literal})
			}
		}
		words[i] = withParts(command, parts)
	}
	return words
}

func toSpace(r rune) rune {
	if unicode.IsSpace(r) {
		return ' '
	}
	return r
}
