package timetable

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/el"
)

// event is an input or an output.
type event struct {
	name string
	// dataset is nil if only an included file that was not read declares it.
	dataset     *dataset
	datasetName string
	// instances are the start and the end if e.isRange is true.
	instances []el.Expr
	isRange   bool
}

func (c *Coordinator) loadEvents(declared []definition.DataEvent, datasets map[string]*dataset) ([]*event, error) {
	var events []*event
	for _, source := range declared {
		name, err := c.properties.Resolve(source.Dataset)
		if err != nil {
			return nil, err
		}
		e := &event{name: source.Name, dataset: datasets[name], datasetName: name}
		e.isRange = source.StartInstance != "" || source.EndInstance != ""
		texts := source.Instances
		if e.isRange {
			texts = []string{source.StartInstance, source.EndInstance}
		}
		for _, text := range texts {
			instance, err := el.Parse(text)
			if err != nil {
				return nil, err
			}
			e.instances = append(e.instances, instance)
		}
		events = append(events, e)
	}
	return events, nil
}

// Run contains the values for one nominal time. A value that is only known at run time remains an expression.
type Run struct {
	Time    time.Time         `json:"nominal_time"`
	Inputs  []Paths           `json:"inputs,omitempty"`
	Outputs []Paths           `json:"outputs,omitempty"`
	Params  map[string]string `json:"params,omitempty"`
	// LateParams are the keys of the Params that remain expressions.
	LateParams []string `json:"-"`
}

// Paths are the instances of an input or output, in the order in which the workflow receives them.
type Paths struct {
	Name string   `json:"name"`
	URIs []string `json:"uris"`
	// Omitted counts the instances before the dataset's initial instance, which Oozie silently omits.
	Omitted int `json:"omitted,omitempty"`
	// Unknown is true if the instances are only known at run time.
	Unknown bool `json:"unknown,omitempty"`
}

// EventError is an error in an input or output, for which Oozie would fail the whole job.
type EventError struct {
	Name   string
	Output bool
	Err    error
}

func (e *EventError) Error() string {
	return fmt.Sprintf("%s %q: %v", map[bool]string{false: "input", true: "output"}[e.Output], e.Name, e.Err)
}

// Run evaluates the run at a nominal time.
func (c *Coordinator) Run(nominal time.Time) (run Run, err error) {
	run.Time = nominal
	run.Inputs, err = c.resolveEvents(c.inputs, nominal, false)
	if err != nil {
		return run, err
	}
	run.Outputs, err = c.resolveEvents(c.outputs, nominal, true)
	if err != nil {
		return run, err
	}
	runFunctions := c.newRunFunctions(nominal)
	env := newEnvironment(c.properties.lookup, func(name string, args arguments) (el.Value, error) {
		switch name {
		case "dataIn":
			return joinURIs(run.Inputs, args.getString(0)), nil
		case "dataOut":
			return joinURIs(run.Outputs, args.getString(0)), nil
		}
		return runFunctions(name, args)
	})
	run.Params = make(map[string]string, len(c.params))
	for _, p := range c.params {
		value, err := env.EvaluateString(p.value)
		if err != nil {
			value, run.LateParams = evaluatePartially(env, p.value), append(run.LateParams, p.key)
		}
		run.Params[p.key] = value
	}
	return run, nil
}

// newRunFunctions returns the functions of a workflow's params that depend only on the job and the nominal time.
func (c *Coordinator) newRunFunctions(nominal time.Time) functionSet {
	dateFunctions := newDateFunctions(c.Schedule.ServerZone)
	return func(name string, args arguments) (el.Value, error) {
		switch name {
		case "nominalTime":
			return el.Text(c.Schedule.ServerZone.Format(nominal)), nil
		case "name":
			return el.Text(c.name), nil
		}
		return dateFunctions(name, args)
	}
}

// joinURIs returns the URIs of the named event, or nil if they are unknown.
func joinURIs(events []Paths, name string) el.Value {
	if i := slices.IndexFunc(events, func(p Paths) bool { return p.Name == name }); i >= 0 && !events[i].Unknown {
		return el.Text(strings.Join(events[i].URIs, ","))
	}
	return nil
}

func (c *Coordinator) resolveEvents(events []*event, nominal time.Time, isOutput bool) ([]Paths, error) {
	var resolved []Paths
	for _, e := range events {
		paths, _, err := c.resolveEvent(e, nominal)
		if err != nil {
			return nil, &EventError{e.name, isOutput, err}
		}
		if paths.Unknown {
			paths.URIs = []string{}
		}
		resolved = append(resolved, paths)
	}
	return resolved, nil
}

// resolveEvent returns the instances of e that do not depend on files, and the searches for its other instances.
func (c *Coordinator) resolveEvent(e *event, nominal time.Time) (Paths, []search, error) {
	instances, err := c.listEventInstances(e, nominal)
	paths := Paths{Name: e.name, URIs: make([]string, len(instances.times)), Omitted: instances.omitted}
	for i := 0; i < len(instances.times) && err == nil; i++ {
		paths.URIs[i], err = e.dataset.resolvePath(instances.times[i])
	}
	if errors.Is(err, ErrLate) {
		paths.URIs, paths.Unknown = []string{}, true
		return paths, nil, nil
	}
	paths.Unknown = len(instances.searches) > 0
	return paths, instances.searches, err
}

func (c *Coordinator) listEventInstances(e *event, nominal time.Time) (all instanceSet, err error) {
	d := e.dataset
	if d == nil {
		return all, ErrLate
	}
	if e.isRange {
		from, fromErr := d.evaluateInstance(e.instances[0], nominal, c.Schedule.Zone)
		to, toErr := d.evaluateInstance(e.instances[1], nominal, c.Schedule.Zone)
		if err := errors.Join(fromErr, toErr); err != nil {
			return all, err
		}
		return d.listRange(nominal, from, to)
	}
	for _, instance := range e.instances {
		value, err := d.evaluateInstance(instance, nominal, c.Schedule.Zone)
		if err != nil {
			return all, err
		}
		selected, err := d.listInstances(nominal, value)
		if err != nil {
			return all, err
		}
		all.times, all.searches = append(all.times, selected.times...), append(all.searches, selected.searches...)
		all.omitted += selected.omitted
	}
	return all, nil
}

// Runs yields the runs in [from, to), at most limit of them. A zero to or limit sets no bound.
func (c *Coordinator) Runs(from, to time.Time, limit int) iter.Seq2[Run, error] {
	return func(yield func(Run, error) bool) {
		remaining := limit
		for t := range c.Schedule.Times(from) {
			remaining--
			if !to.IsZero() && !t.Before(to) {
				return
			}
			if run, err := c.Run(t); !yield(run, err) || err != nil || remaining == 0 {
				return
			}
		}
	}
}
