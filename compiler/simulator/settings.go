package simulator

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/howdah-hcl/howdah/schema"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// subWorkflowType is the step type of a <sub-workflow>.
const subWorkflowType = "workflow"

// settingsSchemas has, for each step type, the settings and blocks that an action's body determines.
var settingsSchemas = sync.OnceValue(func() map[string]*schema.Block {
	subWorkflow := schema.Step.SelectVariant([]string{subWorkflowType, ""})
	schemas := map[string]*schema.Block{subWorkflowType: {Settings: []schema.Setting{
		*subWorkflow.Setting("app_path"), *subWorkflow.Setting("params"), *subWorkflow.Setting("propagate"),
	}}}
	for _, variant := range schema.ActionVariants("step", nil, nil) {
		variant.Settings = slices.DeleteFunc(variant.Settings, func(setting schema.Setting) bool {
			return setting.Name == "credentials" || setting.Name == "jar" && variant.Variant != "spark"
		})
		variant.Blocks = slices.DeleteFunc(variant.Blocks, func(block *schema.Block) bool {
			return block == schema.Retry || block == schema.SLA
		})
		schemas[variant.Variant] = variant
	}
	return schemas
})

// settingsTypes has the type of each of settingsSchemas.
var settingsTypes = sync.OnceValue(func() map[string]cty.Type {
	types := map[string]cty.Type{}
	for actionType, block := range settingsSchemas() {
		types[actionType] = buildObject(block, nil).Type()
	}
	return types
})

// SettingsType returns the type of the result of ReadSettings: an object with an attribute for each setting and block
// of the step type. A repeatable block is a list. A type without an action, such as "check", has no attributes.
//
// It lacks credentials, retry and sla, which are outside the action's body, and the jar of java and mapreduce, which
// the job receives as one of its libs.
func SettingsType(actionType string) cty.Type {
	if settingsType, found := settingsTypes()[actionType]; found {
		return settingsType
	}
	return cty.EmptyObject
}

// ReadSettings converts an evaluated action to the settings and blocks of its step type, as the job would receive
// them: a file is its path on the cluster, and a property that a setting stands for is that setting. An unset string
// or number is null, and an unset collection is empty. If actionType is "", it is inferred from body.
func ReadSettings(actionType string, body *xmltree.Element) (cty.Value, error) {
	if body == nil {
		return cty.NilVal, fmt.Errorf("the %s action has no evaluated body", actionType)
	}
	if actionType == "" {
		actionType = definition.DetectStepType(body)
	}
	block, found := settingsSchemas()[actionType]
	if !found {
		return cty.NilVal, fmt.Errorf("%q is not a type of action", actionType)
	}
	r := &settingsReader{body: body, settings: attributes{}, properties: readActionProperties(body)}
	switch actionType {
	case "custom":
		r.settings.setText("xml", strings.TrimSpace(body.String()))
	case subWorkflowType:
		r.settings.setText("app_path", body.ChildText("app-path"))
		r.settings.setMap("params", r.properties)
		r.settings.setBool("propagate", body.Child("propagate-configuration") != nil)
	default:
		r.readAction(schema.LookupAction(actionType), block)
	}
	return buildObject(block, r.settings), nil
}

// attributes has the values of the settings and blocks that are set, by name.
type attributes map[string]cty.Value

// setText leaves the setting unset if text is empty.
func (a attributes) setText(name, text string) {
	if text != "" {
		a.setPossiblyEmptyText(name, text)
	}
}

func (a attributes) setPossiblyEmptyText(name, text string) { a[name] = cty.StringVal(text) }

func (a attributes) setBool(name string, value bool) { a[name] = cty.BoolVal(value) }

// setInteger reports whether text is an integer.
func (a attributes) setInteger(name, text string) bool {
	number, err := strconv.ParseInt(text, 10, 64)
	if err == nil {
		a[name] = cty.NumberIntVal(number)
	}
	return err == nil
}

func (a attributes) setList(name string, texts []string) {
	delete(a, name)
	if len(texts) == 0 {
		return
	}
	elements := make([]cty.Value, len(texts))
	for i, text := range texts {
		elements[i] = cty.StringVal(text)
	}
	a[name] = cty.ListVal(elements)
}

func (a attributes) setMap(name string, texts map[string]string) {
	if len(texts) == 0 {
		return
	}
	elements := make(map[string]cty.Value, len(texts))
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		elements[key] = cty.StringVal(texts[key])
	}
	a[name] = cty.MapVal(elements)
}

// buildObject returns an object with every setting and block of block. It ignores the other names in values.
func buildObject(block *schema.Block, values attributes) cty.Value {
	object := make(attributes, len(block.Settings)+len(block.Blocks))
	for _, setting := range block.Settings {
		object[setting.Name] = getUnsetValue(setting.Type)
	}
	for _, nested := range block.Blocks {
		unset := buildObject(nested, nil)
		if !nested.Single {
			unset = cty.ListValEmpty(unset.Type())
		}
		object[nested.Type] = unset
	}
	for name, value := range values {
		if _, isDeclared := object[name]; isDeclared {
			object[name] = value
		}
	}
	return cty.ObjectVal(object)
}

func getUnsetValue(settingType schema.Type) cty.Value {
	switch settingType {
	case schema.Integer:
		return cty.NullVal(cty.Number)
	case schema.Bool:
		return cty.False
	case schema.Strings:
		return cty.ListValEmpty(cty.String)
	case schema.StringMap:
		return cty.MapValEmpty(cty.String)
	default:
		return cty.NullVal(cty.String)
	}
}

// listTexts returns the texts of the children of parent that have a name. parent may be nil.
func listTexts(parent *xmltree.Element, name string) (texts []string) {
	for child := range parent.ChildrenNamed(name) {
		texts = append(texts, child.Text)
	}
	return texts
}

// splitList returns the elements of text that are not empty, without surrounding white space.
func splitList(text, separator string) (elements []string) {
	for element := range strings.SplitSeq(text, separator) {
		if trimmed := strings.TrimSpace(element); trimmed != "" {
			elements = append(elements, trimmed)
		}
	}
	return elements
}

// parsePairs converts texts of the form KEY=VALUE to a map. The last value of a key takes precedence.
func parsePairs(pairs []string) map[string]string {
	values := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		values[key] = value
	}
	return values
}
