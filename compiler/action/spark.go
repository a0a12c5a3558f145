package action

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/artifact"
	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
)

func normalizeSpark(w *writer) {
	w.resolveSparkJar()
	words := w.readWords(w.block, "spark_opts")
	w.resolveSparkSettings(words)
	w.normalizeSparkSharelib()
	w.normalizeMainArgs()
	var options []model.Value
	for i, word := range words {
		switch prefix := word.Prefix(); {
		case strings.HasPrefix(prefix, "--") || prefix == "" && w.block.IsScalar("spark_opts"):
			options = append(options, w.normalizeSparkOption(word))
		case i == 0 && prefix != "":
			w.Errorf(word.Range, diag.IgnoredSetting, "Oozie drops whatever precedes the first --option of spark_opts.")
		default:
			options = append(options, w.quoteSparkValue(word))
		}
	}
	w.replaceList("spark_opts", options)
}

var (
	assignedOptionPattern = regexp.MustCompile(`^--[-a-zA-Z0-9.]+=`)
	embeddedOptionPattern = regexp.MustCompile(`\S--[a-zA-Z0-9.]`)
)

// normalizeSparkOption returns a word of spark_opts that starts with an option, or that may at run time.
func (w *writer) normalizeSparkOption(word model.Value) model.Value {
	option := assignedOptionPattern.FindString(word.Prefix())
	if option != "" && w.block.IsScalar("spark_opts") {
		value, _ := cutPrefix(word, option)
		return word.With(el.Text(option), w.quoteSparkValue(value).Expr)
	}
	// An element of a list, or a run-time value, may contain several options.
	w.context.Restrict(word, forbidEmbeddedOption)
	return word
}

func forbidEmbeddedOption(text string) error {
	return forbidSparkSeparators(embeddedOptionPattern.FindString(text))
}

// normalizeSparkSharelib replaces the sharelib spark, which on a platform with spark3 is Spark 2 or does not exist.
func (w *writer) normalizeSparkSharelib() {
	if w.Type != schema.Spark3Action || !w.block.Has("sharelib") {
		return
	}
	var names []model.Value
	for _, value := range w.block.List("sharelib") {
		text, known := value.Static()
		if !known {
			names = append(names, value)
			continue
		}
		for name := range strings.SplitSeq(text, ",") {
			if strings.TrimSpace(name) == "spark" {
				name = w.Type.Sharelib
			}
			names = append(names, value.With(el.Text(name)))
		}
	}
	w.replaceList("sharelib", names)
}

// reserveSparkBaseName reports a file that Oozie's Spark launcher would drop: it passes YARN one <file> and one
// <archive> for each base name, whatever their links.
func (w *writer) reserveSparkBaseName(tag string, file artifact.File) {
	name := file.BaseName()
	if w.action.Type() != "spark" || !w.isNormalized || name == "" || !mayRunOnYARN(w.block.Value("master")) {
		return
	}
	key := tag + "/" + name
	if first, isTaken := w.sparkBaseNames[key]; isTaken {
		w.Errorf(file.Path.Range, diag.FileNameConflict,
			"This file and the one at %s both have the base name %q, and Oozie passes only one of them to Spark, "+
				"whatever their #names. Rename one of the files.", diag.FormatLocation(first), name)
	}
	if w.sparkBaseNames == nil {
		w.sparkBaseNames = map[string]hcl.Range{}
	}
	w.sparkBaseNames[key] = file.Path.Range
}

func mayRunOnYARN(master model.Value) bool {
	return !master.IsSet() || master.Prefix() == "" || strings.HasPrefix(master.Prefix(), "yarn")
}

// resolveSparkJar replaces the setting jar with what the document must name.
func (w *writer) resolveSparkJar() {
	declared := w.block.Value("jar")
	jar, ok := w.resolveFile(declared, artifact.Library)
	if ok && (jar.Shipped != nil || w.isNormalized && !jar.IsAppFile && isCacheablePath(declared)) {
		// Oozie looks for the name among the files in the working directory.
		name := el.Expr(el.Text(jar.Name))
		if jar.Name == "" {
			name = el.Fn("replaceAll", declared.Expr, el.Text(".*/"), el.Text(""))
		}
		w.mainJars, jar.Path = append(w.mainJars, declared), jar.Path.With(name)
	}
	w.replaceValue("jar", jar.Path)
}

// isCacheablePath reports whether path is known to name a file that the server can put in the distributed cache.
func isCacheablePath(path model.Value) bool {
	switch path.Scheme() {
	case "":
		// A run-time value without a directory may be the name of a library.
		return path.Prefix() != "" || strings.Contains(path.Suffix(), "/")
	case "local", "file", "http", "https", "ftp":
		return false
	default:
		return true
	}
}

func writeSpark(w *writer) {
	if w.Type == schema.Spark3Action {
		w.normalizeSparkMaster()
	}
	master, name := w.requireNonEmpty("master"), w.requireNonEmpty("app_name")
	if !master.IsSet() {
		master = model.NewText("yarn", w.block.Range)
	}
	if !name.IsSet() {
		name = model.NewText(w.action.Label, w.block.Range)
	}
	w.block.OneOf(w.Collector, "mode", "client", "cluster")
	w.addLeaves("master", master)
	w.addLeaves("mode", w.block.Value("mode"))
	w.addLeaves("name", name)
	w.addSetting("main_class", w.readClassName(w.block, "main_class"))
	if _, isFile := w.block.Value("jar").Expr.(*el.Ref); isFile {
		w.resolveSparkJar()
	}
	w.addLeaves("jar", w.block.Value("jar"))
	var options []model.Value
	if queue := w.getQueue(); queue.IsSet() && !w.omitsSparkQueue && mayRunOnYARN(master) {
		w.context.Restrict(w.block.Value("queue"), forbidSparkSeparators)
		options = append(options, model.NewText("--queue", queue.Range), queue)
	}
	for _, pair := range w.listPairs(w.block, "conf") {
		options = append(options, model.NewText("--conf", pair.Range), w.quoteSparkValue(pair))
	}
	w.addSetting("spark_opts", model.Join(append(options, w.block.List("spark_opts")...), " "))
	w.addSetting("args", w.block.List("args")...)
}

func forbidSparkSeparators(text string) error {
	if strings.Contains(text, "--") || strings.ContainsAny(text, "\"\n\r") {
		return errors.New(`it contains --, " or a line break, at which Oozie splits Spark's options even inside ` +
			`quotes; ship a file for --properties-file instead`)
	}
	return nil
}

// quotableKeyPattern matches the keys for which every version of Oozie removes the quotes of key="value".
var quotableKeyPattern = regexp.MustCompile(`^[a-zA-Z0-9.]+=`)

// quoteSparkValue returns an option's value in a form that every version of Oozie reads alike. Oozie splits at
// options and trims each value, so quotes only preserve whitespace at its end. It keeps the quotes of an empty value.
func (w *writer) quoteSparkValue(value model.Value) model.Value {
	w.context.Restrict(value, forbidSparkSeparators)
	text, known := value.Static()
	prefix, suffix := value.Prefix(), value.Suffix()
	if key := quotableKeyPattern.FindString(prefix); key != "" && (!known || strings.ContainsAny(text, " \t")) {
		parts := slices.Clone(el.Parts(value.Expr))
		parts[0] = el.Text(prefix[len(key):])
		if rest := el.Concat(parts...); !el.MayBeEmpty(rest) {
			return value.With(el.Text(key+`"`), rest, el.Text(`"`))
		}
	}
	if known && text == "" || strings.TrimLeft(prefix, " \t") != prefix || strings.TrimRight(suffix, " \t") != suffix {
		w.Errorf(value.Range, diag.UnsupportedText, "Oozie trims this value of a Spark option, and drops an empty "+
			"one. Remove the whitespace, or ship a file for --properties-file instead.")
	}
	return value
}
