package model

import (
	"errors"
	"regexp"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/source"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// CheckCharacters reports constant text that Oozie would trim, or that XML cannot contain.
func (v Value) CheckCharacters(diagnostics *diag.Collector) {
	prefix, suffix := v.Prefix(), v.Suffix()
	if strings.TrimLeft(prefix, Whitespace) != prefix || strings.TrimRight(suffix, Whitespace) != suffix {
		diagnostics.Errorf(v.Range, diag.UnsupportedText,
			"This starts or ends with white space, which Oozie removes from every value. Remove it too, as with "+
				"trimspace(...), or have the job read the text from a shipped file.")
	}
	el.Walk(v.Expr, func(node el.Expr) {
		switch node.(type) {
		case el.Text, el.Literal:
			text, _ := el.StaticText(node)
			if err := xmltree.CheckText(text); err != nil {
				diagnostics.Errorf(v.Range, diag.UnsupportedText,
					"%s Have the job read the text from a shipped file, or write the character as the job's own "+
						"escape.", diag.FormatSentence(err))
			}
		}
	})
}

// ErrPropertyBeyondBMP is the error for a job property for which IsWithinBMP is false.
var ErrPropertyBeyondBMP = errors.New("it contains an emoji or another character beyond U+FFFF, with which Oozie " +
	"cannot store a job's properties (E0607); put the text in a file")

// IsWithinBMP reports whether text has no character beyond U+FFFF.
func IsWithinBMP(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > 0xffff })
}

var oozieCallPattern = regexp.MustCompile(`\$\{[^}]*?\b((?:wf|coord|fs|hadoop|hcat|bundle):\w+|firstNotNull|concat|` +
	`replaceAll|appendAll|trim|urlEncode|timestamp|toJsonStr|toPropertiesStr|toConfigurationStr)\(`)

// FindOozieCall returns the name of one of Oozie's functions that plain text appears to call, or "".
func FindOozieCall(text string) string {
	if strings.Contains(text, "${") {
		if match := oozieCallPattern.FindStringSubmatch(text); match != nil {
			return match[1]
		}
	}
	return ""
}

// CheckProperty reports an empty property, which Oozie drops, and warns of a misspelled name.
func (e Entry) CheckProperty(diagnostics *diag.Collector) {
	if text, known := e.Static(); known && text == "" || e.Key == "" {
		diagnostics.Errorf(e.Range, diag.IgnoredSetting,
			"Oozie drops a property whose name or value is empty. Give it one, or use null to omit it.")
	}
	intended, _ := intendedProperties.Load(e.Key, func() (string, error) { return findIntendedProperty(e.Key), nil })
	if intended != "" {
		diagnostics.Warnf(e.Range, diag.UnknownProperty,
			"%q is not a well-known property, and a name that nothing reads is silently ignored. Did you mean %q?",
			e.Key, intended)
	}
}

// intendedProperties caches findIntendedProperty, since thousands of actions repeat a few names.
var intendedProperties source.Cache[string, string]

func findIntendedProperty(key string) string {
	intended := findNearestProperty(key)
	if inner, found := strings.CutPrefix(key, schema.LauncherPrefix); found && intended == "" {
		if nearest := findNearestProperty(inner); nearest != "" {
			return schema.LauncherPrefix + nearest
		}
	}
	return intended
}

// findNearestProperty returns the well-known name of which key is probably a typo, or "".
func findNearestProperty(key string) string {
	const maxDistance = 2
	nearest, nearestDistance := "", maxDistance+1
	lowercase := strings.ToLower(key)
	for _, name := range schema.WellKnownProperties() {
		if gap := len(name) - len(key); gap > maxDistance || -gap > maxDistance || !sharesAffix(lowercase, name) {
			continue
		}
		if name == key {
			return ""
		}
		distance := levenshtein.Distance(lowercase, strings.ToLower(name), nil)
		if distance < nearestDistance || distance == nearestDistance && nearest != "" && name < nearest {
			nearest, nearestDistance = name, distance
		}
	}
	return nearest
}

// sharesAffix is a quick test that most unrelated names fail.
func sharesAffix(a, b string) bool {
	const length = 3
	return len(a) >= length && (a[:length] == b[:length] || strings.EqualFold(a[len(a)-length:], b[len(b)-length:]))
}
