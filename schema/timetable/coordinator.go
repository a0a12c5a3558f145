// Package timetable evaluates a coordinator as Oozie does, without a cluster: its nominal times, and each run's
// dataset instances and params.
package timetable

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/jobconf"

	"github.com/howdah-hcl/howdah/schema/el"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// Coordinator is a document with the properties of one job. It is not safe for concurrent use.
type Coordinator struct {
	Schedule   calendar.Schedule
	properties Properties
	name       string
	inputs     []*event
	outputs    []*event
	params     []param
	appPath    string
	// inputLogic is the <input-logic> element, or nil.
	inputLogic *xmltree.Element
}

type param struct {
	key   string
	value el.Expr
}

// WithDefaults returns the provided properties with the defaults of a document's parameters, substituted.
func WithDefaults(parameters []definition.Parameter, provided Properties) (Properties, error) {
	properties := jobconf.SubstituteAll(provided)
	for _, parameter := range parameters {
		if _, found := properties[parameter.Name]; found {
			continue
		}
		if parameter.Default == nil {
			return nil, &UnsetError{parameter.Name}
		}
		properties[parameter.Name] = *parameter.Default
	}
	return jobconf.SubstituteAll(properties), nil
}

// NewJobProperties returns the properties with which user submits instance, except its secrets. application contains
// the Properties of the application that defines instance.
func NewJobProperties(instance *release.Coordinator, application map[string]string, user string) Properties {
	pathKey := release.KindCoordinator.PathProperty()
	properties := Properties{jobconf.UserProperty: user, pathKey: application[pathKey]}
	maps.Copy(properties, instance.Properties)
	return properties
}

// Load evaluates what Oozie evaluates when a coordinator is submitted. It does not read included files, so the
// instances of their datasets are unknown.
func Load(document *definition.Coordinator, provided Properties, serverZone calendar.Zone) (*Coordinator, error) {
	return LoadWithIncludes(document, provided, serverZone, nil)
}

// LoadWithIncludes is Load with a function that reads the included files of datasets. readFile may be nil.
func LoadWithIncludes(
	document *definition.Coordinator, provided Properties, serverZone calendar.Zone, readFile ReadFileFunc,
) (*Coordinator, error) {
	if len(document.UntypedDatasets)+len(document.UntypedInputs) > 0 {
		// Users' XML fragments may contain <dataset> and <data-in> elements.
		parsed, _ := definition.FromElement(document.Element())
		document = parsed.(*definition.Coordinator)
	}
	properties, err := WithDefaults(document.Parameters, provided)
	if err != nil {
		return nil, err
	}
	c := &Coordinator{properties: properties, appPath: document.Workflow.AppPath, inputLogic: document.InputLogic}
	c.name, _ = properties.Resolve(document.Name)
	c.Schedule, err = c.resolveSchedule(document.Frequency, document.Timezone, serverZone)
	if err != nil {
		return nil, err
	}
	c.Schedule.Start, err = c.resolveTime("start", document.Start)
	if err != nil {
		return nil, err
	}
	c.Schedule.End, err = c.resolveTime("end", document.End)
	if err != nil {
		return nil, err
	}
	datasets := map[string]*dataset{}
	if readFile != nil {
		if err := c.loadIncludes(document.Includes, readFile, datasets); err != nil {
			return nil, err
		}
	}
	for _, declared := range document.Datasets {
		datasets[declared.Name], err = c.loadDataset(declared)
		if err != nil {
			return nil, fmt.Errorf("dataset %s: %w", declared.Name, err)
		}
	}
	c.inputs, err = c.loadEvents(document.Inputs, datasets)
	if err != nil {
		return nil, err
	}
	for _, input := range document.UntypedInputs {
		c.inputs = append(c.inputs, &event{name: input.Attr("name")})
	}
	c.outputs, err = c.loadEvents(document.Outputs, datasets)
	if err != nil {
		return nil, err
	}
	for _, property := range document.Workflow.Configuration {
		key, keyErr := properties.Resolve(property.Name)
		value, valueErr := el.Parse(property.Value)
		if err := errors.Join(keyErr, valueErr); err != nil {
			return nil, err
		}
		c.params = append(c.params, param{key, value})
	}
	return c, nil
}

// resolveSchedule evaluates the attributes that a coordinator and a dataset share. It does not set Start.
func (c *Coordinator) resolveSchedule(frequency, timezone string, server calendar.Zone) (s calendar.Schedule, err error) {
	s.ServerZone, s.End = server, calendar.DefaultEndTime
	s.Frequency, err = c.resolveFrequency(frequency)
	if err != nil {
		return s, fmt.Errorf("frequency: %w", err)
	}
	id, err := c.properties.Resolve(timezone)
	if err == nil {
		s.Zone, err = calendar.LoadZone(id)
	}
	if err != nil {
		return s, fmt.Errorf("timezone: %w", err)
	}
	return s, nil
}

// resolveTime evaluates source, the text of the named attribute.
func (c *Coordinator) resolveTime(attribute, source string) (t time.Time, err error) {
	text, err := resolveText(newEnvironment(c.properties.lookup, newDateFunctions(c.Schedule.ServerZone)), source)
	if err == nil {
		t, err = parseServerTime(text, c.Schedule.ServerZone)
	}
	if err != nil {
		return t, fmt.Errorf("%s: %w", attribute, err)
	}
	return t, nil
}

func parseServerTime(text string, serverZone calendar.Zone) (time.Time, error) {
	t, err := time.Parse("2006-1-2T15:4Z0700", text)
	if err != nil {
		example := time.Date(2027, time.January, 31, 6, 0, 0, 0, serverZone.Location())
		return t, fmt.Errorf("%q is not a time in the server's form, which is %s", text, serverZone.Format(example))
	}
	if expected := serverZone.Format(t); strings.HasSuffix(text, "Z") != strings.HasSuffix(expected, "Z") {
		return t, fmt.Errorf("the server takes %q only as %q", text, expected)
	}
	return t.UTC(), nil
}

// frequencyFunctions return a count, and set the frequency's unit as a side effect.
var frequencyFunctions = map[string]calendar.Frequency{
	"minutes": {Count: 1, Unit: calendar.Minute}, "hours": {Count: 60, Unit: calendar.Minute},
	"days": {Count: 1, Unit: calendar.Day}, "months": {Count: 1, Unit: calendar.Month},
	"endOfDays":   {Count: 1, Unit: calendar.Day, EndOf: true},
	"endOfWeeks":  {Count: 1, Unit: calendar.Week, EndOf: true},
	"endOfMonths": {Count: 1, Unit: calendar.Month, EndOf: true},
}

func (c *Coordinator) resolveFrequency(source string) (calendar.Frequency, error) {
	frequency := calendar.Frequency{Unit: calendar.Minute}
	text, err := resolveText(newEnvironment(c.properties.lookup, func(name string, args arguments) (el.Value, error) {
		unit, found := frequencyFunctions[name]
		if !found {
			return nil, nil
		}
		frequency = unit
		return el.Long(unit.Count * args.getInt(0)), nil
	}), source)
	if err != nil {
		return frequency, err
	}
	frequency.Count, err = strconv.Atoi(text)
	if err != nil {
		return calendar.ParseCron(text)
	}
	if frequency.Count < 1 || frequency.Count > math.MaxInt32 {
		return frequency, fmt.Errorf("%d is not between 1 and %d", frequency.Count, math.MaxInt32)
	}
	return frequency, nil
}

// Inputs returns the datasets that runs wait for, if their paths are known.
func (c *Coordinator) Inputs() (inputs []release.Input) {
	emptyEnvironment := newEnvironment(Properties{}.lookup, nil)
	for _, event := range c.inputs {
		if d := event.dataset; d != nil {
			input := release.Input{Name: event.name, URI: evaluatePartially(emptyEnvironment, d.uri),
				Instances: d.Schedule}
			if uri, err := d.resolvePath(d.Start); err == nil && uri == input.InstanceURI(d.Start) {
				inputs = append(inputs, input)
			}
		}
	}
	return inputs
}

// KeepParams limits Run.Params to a workflow's declared params, by name. Their values come from the coordinator's
// configuration or else from the job's properties.
func (c *Coordinator) KeepParams(declared []release.Param) {
	var kept []param
	for _, p := range declared {
		if i := slices.IndexFunc(c.params, func(passed param) bool { return passed.key == p.Key }); i >= 0 {
			kept = append(kept, param{p.Name, c.params[i].value})
		} else if value, found := c.properties[p.Key]; found {
			kept = append(kept, param{p.Name, el.Text(value)})
		}
	}
	c.params = kept
}
