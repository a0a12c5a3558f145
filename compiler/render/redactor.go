package render

import (
	"errors"
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/compiler/simulator"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/timetable"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// A redactor converts the simulator's texts for display: it formats unknown values and removes secrets.
type redactor struct {
	// assignments knows only the sensitive keys. It redacts whole documents, whose markup a short secret may occur in.
	assignments jobconf.Redactor
	// values also knows the secrets of the run.
	values jobconf.Redactor
}

func newRedactor(sensitiveKeys []string) *redactor {
	r := &redactor{}
	r.assignments.AddKeys(sensitiveKeys...)
	r.values.AddKeys(sensitiveKeys...)
	return r
}

func (r *redactor) addProperties(properties map[string]string) { r.values.AddProperties(properties) }

// actionFileName selects the syntax of an action's body.
const actionFileName = "action.xml"

// markerRemainderPattern matches what remains of a marker whose start was redacted.
var markerRemainderPattern = regexp.MustCompile(regexp.QuoteMeta(jobconf.Masked) + `[^\x{FDD0}\x{FDD1}]*\x{FDD1}`)

// redactText redacts before it formats markers, so that the marker of a sensitive param is masked, and again after
// that for the secrets in their causes.
func (r *redactor) redactText(text string) string {
	text = markerRemainderPattern.ReplaceAllLiteralString(r.values.Redact(text), jobconf.Masked)
	if !simulator.HasUnknown(text) {
		return text
	}
	return r.values.RedactAddedValues(simulator.FormatUnknown(text))
}

func (r *redactor) redactValue(key, value string) string {
	return r.redactText(r.values.RedactValue(key, value))
}

func (r *redactor) redactError(err error) error {
	return jobconf.NewRedactedError(err, r.redactText(err.Error()))
}

func (r *redactor) redactPaths(events []timetable.Paths) []timetable.Paths {
	events = slices.Clone(events)
	for i, event := range events {
		events[i].URIs = make([]string, len(event.URIs))
		for j, uri := range event.URIs {
			events[i].URIs[j] = r.redactText(uri)
		}
	}
	return events
}

// readSettings returns the settings of an evaluated action, and its operations if it is an fs action.
func (r *redactor) readSettings(stepType string, body *xmltree.Element) (cty.Value, []simulator.FileOperation, error) {
	document := body.String()
	if redacted := r.assignments.RedactFile(actionFileName, document); redacted != document {
		var err error
		body, err = xmltree.Parse([]byte(redacted))
		if err != nil {
			return cty.EmptyObjectVal, nil, errors.New("the action cannot be separated from its secrets")
		}
	}
	settings, err := simulator.ReadSettings(stepType, body)
	if err != nil {
		return cty.EmptyObjectVal, nil, err
	}
	var operations []simulator.FileOperation
	if stepType == "fs" {
		operations = simulator.ListFileOperations(body)
	}
	for i, operation := range operations {
		operations[i].Settings = r.redactSettings("", operation.Settings)
	}
	return r.redactSettings("", settings), operations, nil
}

// redactSettings redacts each string in value, which key names.
func (r *redactor) redactSettings(key string, value cty.Value) cty.Value {
	switch valueType := value.Type(); {
	case value.IsNull():
		return value
	case valueType == cty.String:
		return cty.StringVal(r.redactValue(key, value.AsString()))
	case valueType.IsPrimitiveType() || value.LengthInt() == 0:
		return value
	case valueType.IsListType():
		elements, previous := value.AsValueSlice(), ""
		for i, element := range elements {
			elements[i] = r.redactSettings("", element)
			if element.Type() == cty.String && !element.IsNull() {
				if r.values.IsSecretArgument(previous, element.AsString()) {
					elements[i] = cty.StringVal(jobconf.Masked)
				}
				previous = element.AsString()
			}
		}
		return cty.ListVal(elements)
	case valueType.IsObjectType():
		// The name of a setting is not a property's key: a param named like one does not make it sensitive.
		attributes := value.AsValueMap()
		for name, attribute := range attributes {
			attributes[name] = r.redactSettings("", attribute)
		}
		return cty.ObjectVal(attributes)
	}
	entries := map[string]cty.Value{}
	for name, entry := range value.AsValueMap() {
		entries[r.redactText(name)] = r.redactSettings(name, entry)
	}
	return cty.MapVal(entries)
}
