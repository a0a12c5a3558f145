package action

import (
	"cmp"
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
)

// setProperty records a property that a setting stands for, unless value is unset.
func (w *writer) setProperty(key string, value model.Value) {
	if value.IsSet() {
		w.properties = append(w.properties, model.Entry{Key: key, Value: value})
	}
}

// writeConfiguration writes the declared properties and those that settings stand for. If both set a key, the one that
// is declared in the action itself takes precedence over a default.
func (w *writer) writeConfiguration() {
	entries := w.properties
	for _, entry := range w.block.Map("properties") {
		w.checkProperty(entry)
		i := model.IndexOfKey(w.properties, entry.Key)
		if i < 0 {
			entries = append(entries, entry)
			continue
		}
		switch setting, property := w.block.PrecedenceOf(entries[i].Range), w.block.PrecedenceOf(entry.Range); {
		case setting == model.FromDefaults || property > setting:
			entries[i] = entry
		case property == setting:
			w.Errorf(entry.Range, diag.ConflictingSettings, "The setting at %s sets %s too. Keep one of them.",
				diag.FormatLocation(entries[i].Range), entry.Key)
		}
	}
	entries = w.guardLauncher(entries)
	if w.isNormalized {
		slices.SortFunc(entries, func(a, b model.Entry) int { return cmp.Compare(a.Key, b.Key) })
	}
	properties := PrintProperties(entries, func(value model.Value) string {
		return w.printEscaped(value, el.ElementText)
	})
	for _, entry := range entries {
		w.context.Restrict(entry.With(el.Text(entry.Key), entry.Expr), RequireBMP)
	}
	w.Node.Body.Add(definition.BuildConfiguration(properties))
}

// PrintProperties returns entries with their keys and values printed by print.
func PrintProperties(entries []model.Entry, print func(model.Value) string) []definition.Property {
	properties := make([]definition.Property, len(entries))
	for i, entry := range entries {
		properties[i] = definition.Property{Name: print(entry.KeyValue()), Value: print(entry.Value)}
	}
	return properties
}

func (w *writer) checkProperty(entry model.Entry) {
	key := strings.TrimPrefix(entry.Key, schema.LauncherPrefix)
	if w.Type.Launcher && slices.Contains(schema.BannedInActions(w.context.Version()), key) {
		w.Errorf(entry.Range, diag.PropertyRejected,
			"Oozie fails an action that sets %s (JA010). Addresses and the user belong in the target.", entry.Key)
	}
	entry.CheckProperty(w.Collector)
	// Hadoop's substitution is useful in its own configuration, so text in literal() may use it.
	if model.AnyNode(entry.Expr, func(node el.Expr) bool {
		text, isText := node.(el.Text)
		return isText && ForbidSubstitution(string(text)) != nil
	}) {
		w.Errorf(entry.Range, diag.UnsupportedText,
			"Hadoop replaces a reference such as ${a.b} with that property's value. If you want that, wrap the value "+
				"in literal(...).")
	}
}
