package action

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/el"
)

var (
	shellSafeWord      = regexp.MustCompile(`^[\w@%+=:,./-]+$`)
	shellMetacharacter = regexp.MustCompile(`[^\w@%+=:,./-]`)
)

// encodeShellWord returns arg as Bash's $'...' for eval, with no character that a shell interprets. Quoting is not
// enough: where /bin/sh is not Bash, Oozie's ssh-base.sh splits the arguments again, expands globs and drops empty
// ones.
func encodeShellWord(arg model.Value) model.Value {
	escaped := arg.MapParts(
		func(text string) string {
			return shellMetacharacter.ReplaceAllStringFunc(text, func(character string) string {
				return strings.ReplaceAll(fmt.Sprintf(" % X", character), " ", `\x`)
			})
		},
		func(part el.Expr) el.Expr {
			part = el.Fn("urlEncode", part)
			for _, replacement := range [][2]el.Text{{"[+]", "%20"}, {"[*]", "%2A"}, {"%", `\\x`}} {
				part = el.Fn("replaceAll", part, replacement[0], replacement[1])
			}
			return part
		},
	)
	return arg.With(el.Text(`"$'`), escaped.Expr, el.Text(`'"`))
}

func writeSSH(w *writer) {
	host := w.requireNonEmpty("host")
	if user := w.requireNonEmpty("user"); user.IsSet() && host.IsSet() {
		w.context.Restrict(host, forbidCharacters("@", "the user is set already"))
		host = host.With(user.Expr, el.Text("@"), host.Expr)
	}
	w.context.Restrict(host, forbidCharacters(" \t\n", "Oozie splits its ssh command at white space"))
	if w.block.Has("split_args") {
		w.block.RequireExactlyOne(w.Collector, "args", "split_args")
	}
	command, args := w.requireNonEmpty("command"), slices.Clone(w.block.List("args"))
	isEncoded := false
	for i, arg := range args {
		if !shellSafeWord.MatchString(arg.String()) {
			args[i] = arg.Normalize(encodeShellWord)
			isEncoded = isEncoded || !el.Equal(args[i].Expr, arg.Expr)
		}
	}
	if isEncoded && command.IsSet() {
		command = command.With(el.Text("eval "), command.Expr)
	}
	w.addLeaves("host", host)
	w.addLeaves("command", command)
	w.addSetting("split_args", w.block.List("split_args")...)
	w.addSetting("args", args...)
	w.writeCaptureOutput()
}
