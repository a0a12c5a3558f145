package timetable

import (
	"errors"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/definition"

	"github.com/howdah-hcl/howdah/schema/el"
)

type dataset struct {
	calendar.Schedule
	uri        el.Expr
	properties Properties
	// doneFlag is the unevaluated <done-flag>, or nil for Oozie's default.
	doneFlag *string
	// pathCache maps the Unix times of recent instances to their paths, since consecutive runs read mostly the same.
	pathCache map[int64]string
}

func (c *Coordinator) loadDataset(declared definition.Dataset) (d *dataset, err error) {
	d = &dataset{properties: c.properties, doneFlag: declared.DoneFlag, pathCache: map[int64]string{}}
	d.Schedule, err = c.resolveSchedule(declared.Frequency, declared.Timezone, c.Schedule.ServerZone)
	if err != nil {
		return nil, err
	}
	d.Start, err = c.resolveTime("initial-instance", declared.InitialInstance)
	if err != nil {
		return nil, err
	}
	if d.Frequency.Cron != "" {
		return nil, errors.New("a dataset's frequency cannot be cron")
	}
	// Oozie evaluates the template twice. In the first pass, a time variable evaluates to a reference to itself.
	template, err := resolveText(newEnvironment(func(name string) (string, bool) {
		if calendar.TimeVariableLayouts[name] != "" {
			return "${" + name + "}", true
		}
		return c.properties.lookup(name)
	}, nil), declared.URITemplate)
	if err == nil {
		d.uri, err = el.Parse(template)
	}
	return d, err
}

func (d *dataset) resolvePath(instance time.Time) (string, error) {
	if path, found := d.pathCache[instance.Unix()]; found {
		return path, nil
	}
	path, err := newEnvironment(func(name string) (string, bool) {
		layout, found := calendar.TimeVariableLayouts[name]
		return instance.In(d.ServerZone.Location()).Format(layout), found
	}, nil).EvaluateString(d.uri)
	if err == nil {
		if len(d.pathCache) > 2*maxInstances {
			clear(d.pathCache)
		}
		d.pathCache[instance.Unix()] = path
	}
	return path, err
}

// addIntervals adds count times the dataset's frequency to t.
func (d *dataset) addIntervals(t time.Time, count int) time.Time {
	return d.Zone.Add(t, count*d.Frequency.Count, d.Frequency.Unit)
}
