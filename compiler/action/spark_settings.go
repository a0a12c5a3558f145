package action

import (
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/el"
)

// sparkSetting is a setting that spark_opts and conf can express too. Oozie passes the setting as the option, before
// spark_opts. spark-submit uses the last occurrence of the option, and the key only if there is none.
type sparkSetting struct{ name, option, key string }

var (
	sparkMaster  = sparkSetting{"master", "--master", "spark.master"}
	sparkMode    = sparkSetting{"mode", "--deploy-mode", "spark.submit.deployMode"}
	sparkAppName = sparkSetting{"app_name", "--name", "spark.app.name"}
	sparkQueue   = sparkSetting{"queue", "--queue", "spark.yarn.queue"}
)

// resolveSparkSettings keeps a default from overriding what conf or words, which are those of spark_opts, select.
func (w *writer) resolveSparkSettings(words []model.Value) {
	w.resolveSparkSetting(sparkMaster, words)
	w.normalizeSparkMaster()
	w.resolveSparkSetting(sparkMode, words)
	w.resolveSparkSetting(sparkAppName, words)
	if !w.block.Value("mode").IsSet() {
		// Without a mode, Oozie passes no jars, files or class path to YARN.
		w.replaceValue("mode", w.getDefaultSparkMode())
	}
	// queue is also the launcher's queue, so it may differ from Spark's.
	queue := w.findSparkConfValue(sparkQueue.key, words)
	w.omitsSparkQueue = queue.IsSet() &&
		w.block.PrecedenceOf(queue.Range) >= w.block.PrecedenceOf(w.block.RangeOf(sparkQueue.name))
}

// resolveSparkSetting replaces a setting that is unset or a default with the value in words or conf.
func (w *writer) resolveSparkSetting(setting sparkSetting, words []model.Value) {
	other, isOption := w.findSparkConfValue(setting.key, words), false
	if values := listSparkOptionValues(words, setting.option); len(values) > 0 {
		other, isOption = trimQuotes(values[len(values)-1]), true
	}
	if text, known := other.Static(); !other.IsSet() || known && text == "" {
		return
	}
	switch declared := w.block.Value(setting.name); {
	case !declared.IsSet() || w.block.PrecedenceOf(declared.Range) == model.FromDefaults:
		w.replaceValue(setting.name, other)
	case (isOption || w.block.PrecedenceOf(other.Range) != model.FromDefaults) && !isSameSparkValue(declared, other):
		w.Errorf(other.Range, diag.ConflictingSettings, "This sets %s, and the setting at %s has another value. "+
			"Spark ignores one of them; remove it.", setting.name, diag.FormatLocation(declared.Range))
	}
}

func isSameSparkValue(a, b model.Value) bool {
	aText, aKnown := a.Static()
	bText, bKnown := b.Static()
	return aKnown && bKnown && aText == bText || el.Equal(el.Concat(a.Expr), el.Concat(b.Expr))
}

// findSparkConfValue returns the value of a key of Spark's configuration, or the unset value. words follow conf on
// the command line.
func (w *writer) findSparkConfValue(key string, words []model.Value) model.Value {
	for _, pair := range slices.Backward(listSparkOptionValues(words, "--conf")) {
		if value, found := cutPrefix(trimQuotes(pair), key+"="); found {
			return trimQuotes(value)
		}
	}
	entries := w.block.Map("conf")
	if i := model.IndexOfKey(entries, key); i >= 0 {
		return entries[i].Value
	}
	return model.Value{}
}

// normalizeSparkMaster splits yarn-client and yarn-cluster, which Spark 3 rejects, into a master and a mode.
func (w *writer) normalizeSparkMaster() {
	master := w.block.Value("master")
	if name := master.String(); name == "yarn-client" || name == "yarn-cluster" {
		w.replaceValue("master", master.With(el.Text("yarn")))
		w.replaceValue("mode", master.With(el.Text(strings.TrimPrefix(name, "yarn-"))))
	}
}

// getDefaultSparkMode returns the mode that spark-submit selects from the master alone.
func (w *writer) getDefaultSparkMode() model.Value {
	master := w.block.Value("master")
	if _, known := master.Static(); master.IsSet() && !known && strings.HasPrefix("yarn-cluster", master.Prefix()) {
		return master.With(&el.Cond{
			If:   &el.Binary{Op: el.Eq, X: master.Expr, Y: el.Text("yarn-cluster")},
			Then: el.Text("cluster"), Else: el.Text("client"),
		})
	}
	return model.NewText("client", w.block.Range)
}

// listSparkOptionValues returns the value of each "OPTION VALUE" and "OPTION=VALUE" in words.
func listSparkOptionValues(words []model.Value, option string) (values []model.Value) {
	for i, word := range words {
		if text, known := word.Static(); known && text == option && i+1 < len(words) {
			values = append(values, words[i+1])
		}
		// An element of a list can contain both the option and its value.
		for _, separator := range []string{"=", " "} {
			if value, found := cutPrefix(word, option+separator); found {
				values = append(values, cutFollowingOptions(value))
			}
		}
	}
	return values
}

// cutPrefix returns value without the literal prefix, which is not empty, and reports whether value starts with it.
func cutPrefix(value model.Value, prefix string) (model.Value, bool) {
	rest, found := strings.CutPrefix(value.Prefix(), prefix)
	if !found {
		return value, false
	}
	parts := slices.Clone(el.Parts(value.Expr))
	parts[0] = el.Text(rest)
	return value.With(parts...), true
}

// trimQuotes removes the double quotes and spaces around value.
func trimQuotes(value model.Value) model.Value {
	parts := slices.Clone(el.Parts(value.Expr))
	if text, isText := parts[0].(el.Text); isText {
		parts[0] = el.Text(strings.TrimLeft(string(text), `" `))
	}
	if text, isText := parts[len(parts)-1].(el.Text); isText {
		parts[len(parts)-1] = el.Text(strings.TrimRight(string(text), `" `))
	}
	return value.With(parts...)
}

// cutFollowingOptions returns value up to the next option in it.
func cutFollowingOptions(value model.Value) model.Value {
	parts := el.Parts(value.Expr)
	for i, part := range parts {
		text, _ := part.(el.Text)
		if before, _, found := strings.Cut(string(text), " --"); found {
			return value.With(append(slices.Clone(parts[:i]), el.Text(before))...)
		}
	}
	return value
}
