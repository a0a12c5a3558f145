package action

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

var (
	requireShellSafe = forbidCharacters(" \t\n\"'`$\\;&|<>()#",
		"YARN puts JVM options into a shell command without quoting; pass the value as an argument or a property")
	classNamePattern = regexp.MustCompile(`^[\pL_$][\pL\pN_$]*(\.[\pL_$][\pL\pN_$]*)*$`)
)

// readClassName returns a setting that names a Java class.
func (w *writer) readClassName(block *model.Block, name string) model.Value {
	value := block.Value(name)
	text, known := value.Static()
	if known && (!classNamePattern.MatchString(text) || strings.HasSuffix(text, ".class") ||
		strings.HasSuffix(text, ".java")) {
		w.Errorf(value.Range, diag.InvalidClassName,
			"%q takes a class's full name, such as org.example.Main, and %q is not one.", name, text)
	}
	return value
}

func (w *writer) reportSplitError(source hcl.Range, err error) {
	if err != nil {
		w.Errorf(source, diag.InvalidCommand,
			"This is split into words as a shell would, which fails: %s. Close the quote, or write a list.",
			strings.ToLower(err.Error()))
	}
}

func (w *writer) readWords(block *model.Block, name string) []model.Value {
	words, err := block.Words(name)
	if err != nil {
		w.reportSplitError(block.RangeOf(name), err)
	}
	return words
}

// listPairs returns a map's entries as KEY=VALUE.
func (w *writer) listPairs(block *model.Block, name string) []model.Value {
	var pairs []model.Value
	for _, entry := range block.Map(name) {
		if entry.Key == "" || strings.ContainsAny(entry.Key, "= \t\n") {
			w.Errorf(entry.Range, diag.InvalidName,
				"%q cannot be a key of %s: Oozie passes KEY=VALUE, so a key has no = or space, and is not empty.",
				entry.Key, name)
		}
		pairs = append(pairs, entry.With(el.Text(entry.Key+"="), entry.Expr))
	}
	return pairs
}

// normalizeMainArgs makes the empty arguments of a main method arrive as empty strings.
func (w *writer) normalizeMainArgs() {
	mayBeEmpty := func(arg model.Value) bool { return el.MayBeEmpty(arg.Expr) }
	if !slices.ContainsFunc(w.block.List("args"), mayBeEmpty) {
		return
	}
	// The oozie-default.xml of 4.3 misspells the property, so it is false there.
	const droppedArgs = "Oozie 4.3 drops an empty argument, which shifts those after it, unless the server sets " +
		"oozie.action.null.args.allowed."
	dropsEmptyArgs := w.context.Version() < schema.Oozie51
	args := slices.Clone(w.block.List("args"))
	for i, arg := range args {
		switch _, known := arg.Static(); {
		case !mayBeEmpty(arg):
		case w.retry != nil:
			w.reportEmptyValueWithRetry(arg, "argument", "pass it to main as null")
		case known && dropsEmptyArgs:
			w.Errorf(arg.Range, diag.UnsupportedByVersion, `This argument is empty. %s Use a value such as "-".`, droppedArgs)
		default:
			if dropsEmptyArgs {
				w.Warnf(arg.Range, diag.UnsupportedByVersion, `This argument can be empty. %s Give it a fallback, as in `+
					`coalesce(value, "-").`, droppedArgs)
			}
			args[i] = w.replaceEmptyValue(arg)
		}
	}
	w.replaceList("args", args)
}

// reportEmptyValueWithRetry rejects a value that needs replaceEmptyValue, whose reference Oozie would evaluate as EL in a
// retry. consequence is what the action does with the empty value instead.
func (w *writer) reportEmptyValueWithRetry(value model.Value, noun, consequence string) {
	w.Errorf(value.Range, diag.UnsupportedText, `This %s can be empty, and an action with a retry would %s. Give it a `+
		`fallback, as in coalesce(value, "-"), or remove the retry.`, noun, consequence)
}

// replaceEmptyValue returns value with schema.EmptyReference where it is empty.
func (w *writer) replaceEmptyValue(value model.Value) model.Value {
	const reference = el.Literal(schema.EmptyReference)
	w.hasEmptyArgs = true
	if _, known := value.Static(); known {
		return value.With(reference)
	}
	return value.With(el.Coalesce(value.Expr, reference))
}

// normalizeJVMOptions splits java_opts into words, and adds schema.EmptyOption where the JVM gets its options.
func (w *writer) normalizeJVMOptions() {
	readOptions := func(block *model.Block) []model.Value {
		options := w.readWords(block, "java_opts")
		for _, option := range options {
			// A string that is one param may contain several options.
			if _, isParam := option.Expr.(*el.Param); !isParam || !block.IsScalar("java_opts") {
				w.context.Restrict(option, requireShellSafe)
			}
		}
		return slices.Clip(options)
	}
	own := readOptions(w.block)
	w.launcherOptions = readOptions(w.block.Nested("launcher"))
	// An action's own options replace those of its launcher block.
	if option := model.NewText(schema.EmptyOption, w.block.Range); w.hasEmptyArgs && len(own) > 0 {
		own = append(own, option)
	} else if w.hasEmptyArgs {
		w.launcherOptions = append(w.launcherOptions, option)
	}
	if w.block.Has("java_opts") {
		w.replaceList("java_opts", own)
	}
}

// readToolArgs returns the arguments of a tool, of which Oozie rejects those in reserved.
func (w *writer) readToolArgs(reserved ...string) []model.Value {
	args := w.block.List("args")
	for _, arg := range args {
		if slices.Contains(reserved, arg.String()) {
			w.Errorf(arg.Range, diag.ArgumentRejected,
				"Oozie fails a %s action that has the argument %s. Use the action's own settings, such as "+
					"script_params and properties.", w.Type.Name, arg)
		}
	}
	return args
}
