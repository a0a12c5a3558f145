package action

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

var (
	pigNamePattern = regexp.MustCompile(`^_*[A-Za-z]\w*$`)
	// pigUnquotedPattern matches a start after which Pig reads a value to the end of the line.
	pigUnquotedPattern  = regexp.MustCompile(`^(?:\d|(?:[A-Za-z]\w*)?[/:.,@+-])`)
	pigReferencePattern = regexp.MustCompile(`\$\{?_*[A-Za-z]`)
)

func normalizePig(w *writer) {
	entries := slices.Clone(w.block.Map("script_params"))
	for i, entry := range entries {
		if !pigNamePattern.MatchString(entry.Key) {
			w.Errorf(entry.Range, diag.InvalidName,
				"%q cannot be a key of script_params: Pig takes a letter, then letters, digits and _.", entry.Key)
		}
		entries[i].Value = w.quotePigValue(entry.Value)
	}
	w.block = w.block.WithSetting(model.Setting{Name: "script_params", Entries: entries})
}

// quotePigValue quotes a param's value for Pig, which would otherwise keep only its first word, or run it if it is in
// backticks.
func (w *writer) quotePigValue(value model.Value) model.Value {
	w.context.Restrict(value, func(text string) error {
		if strings.ContainsAny(text, "\\\n") || pigReferencePattern.MatchString(text) {
			return errors.New(`it contains a backslash, a line break or $NAME, which Pig changes in a param's value; ` +
				`write that part in the script`)
		}
		return nil
	})
	if pigUnquotedPattern.MatchString(value.Prefix()) || pigNamePattern.MatchString(value.String()) {
		return value
	}
	quote := `"`
	if strings.Contains(value.String(), quote) {
		quote = "'"
	}
	w.context.Restrict(value, forbidCharacters(quote, "that would end the quotes in which Pig gets the value"))
	return value.With(el.Text(quote), value.Expr, el.Text(quote))
}

func writePig(w *writer) {
	w.writeScript()
	w.addSetting("script_params", w.listPairs(w.block, "script_params")...)
	w.addSetting("args", w.readToolArgs("-4", "-log4jconf", "-e", "-execute", "-f", "-file", "-l", "-logfile", "-r",
		"-dryrun", "-P", "-propertyFile")...)
	w.setProperty(schema.TezQueueProperty, w.getQueue())
}
