package simulator

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/timetable"
)

// simulatedActionID is the value of coord::actionId().
const simulatedActionID = "0000000-000000000000000-oozie-test-C@1"

// ScheduledRun is one run of a coordinator. Its Inputs include those that input logic composes.
type ScheduledRun struct {
	timetable.Run
	// Properties are those with which the workflow is submitted, for Scenario.Properties or Preview. They are nil if
	// the run waits.
	Properties map[string]string
	// MissingInputs describes the instances that coord::latest, coord::future or input logic did not find. If there are
	// any, the run's status is Waiting.
	MissingInputs []string
}

// NominalTimeError is a time at which a coordinator has no run.
type NominalTimeError struct {
	// Previous and Next are the nearest times of runs. Either is zero if the schedule has none.
	Previous, Next time.Time
	message        string
}

func (e *NominalTimeError) Error() string { return e.message }

func checkNominalTime(instance *release.Coordinator, schedule calendar.Schedule, nominal time.Time) error {
	next, hasNext := schedule.Next(nominal)
	if hasNext && next.Equal(nominal) {
		return nil
	}
	format := schedule.Zone.FormatLocal
	e := &NominalTimeError{message: fmt.Sprintf("%s has no run at %s", instance, format(nominal))}
	if previous, found := schedule.Last(schedule.Start, nominal); found {
		e.Previous, e.message = previous, e.message+"; the previous one is at "+format(previous)
	}
	if hasNext {
		e.Next, e.message = next, e.message+"; the next one is at "+format(next)
	}
	return e
}

// Materialize evaluates the run of instance at a nominal time, as the job that apply submits would. params override the
// instance's properties, by key. The run is created on time, so coord::actualTime() is the nominal time, from which
// coord::latest searches. Only searches and input logic check files; other instances are assumed to exist.
//
// If files is nil, whatever depends on files, the clock, an id or a sensitive param that params lacks is marked unknown.
// A required param that has no value is a *timetable.UnsetError.
func (c *Cluster) Materialize(
	instance *release.Coordinator, params map[string]string, nominal time.Time, files *FileSystem,
) (*ScheduledRun, error) {
	table, err := c.loadCoordinator(instance, params, files)
	if err != nil {
		return nil, err
	}
	if err := checkNominalTime(instance, table.Schedule, nominal); err != nil {
		return nil, err
	}
	runtime := timetable.Runtime{ActionID: simulatedActionID, MarkUnknown: MarkUnknown, HasUnknown: HasUnknown}
	if files != nil {
		runtime.Files = files
	}
	submission, err := table.Materialize(nominal, runtime)
	if err != nil {
		return nil, err
	}
	return &ScheduledRun{submission.Run, submission.Properties, submission.MissingInputs}, nil
}

// LoadSchedule returns the schedule that instance has with params, which are as for Materialize.
func (c *Cluster) LoadSchedule(instance *release.Coordinator, params map[string]string) (calendar.Schedule, error) {
	table, err := c.loadCoordinator(instance, params, nil)
	if err != nil {
		return calendar.Schedule{}, err
	}
	return table.Schedule, nil
}

// loadCoordinator submits instance.
func (c *Cluster) loadCoordinator(
	instance *release.Coordinator, params map[string]string, files *FileSystem,
) (*timetable.Coordinator, error) {
	application := c.deployed.Application(instance.Address)
	if instance.Definition == "" || application == nil {
		return nil, newUnsupportedError("%s, which is defined in %s, outside the project", instance, instance.AppPath)
	}
	definitionPath := path.Join(c.target.ClusterPath, instance.Definition)
	content, found, err := c.ReadFile(definitionPath, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", instance.Definition, err)
	} else if !found {
		return nil, fmt.Errorf("the release does not contain %s", instance.Definition)
	}
	document, err := definition.ParseAs[*definition.Coordinator](content)
	if err != nil {
		return nil, fmt.Errorf("cannot parse %s: %w", instance.Definition, err)
	}
	properties, err := c.buildCoordinatorProperties(instance, application, params, files == nil)
	if err != nil {
		return nil, err
	}
	// Apply writes the instance's name, which a bundle may set, into the definition.
	if instance.Name != "" && !strings.Contains(instance.Name, "${") {
		document.Name = instance.Name
	}
	serverZone, _ := calendar.LoadZone(c.target.Server.Timezone) // The compiler has checked the zone's id.
	return timetable.LoadWithIncludes(document, properties, serverZone, func(uri string) ([]byte, error) {
		content, found, err := c.ReadFile(uri, files)
		switch {
		case found:
			return content, err
		case files == nil:
			return nil, timetable.ErrLate
		}
		return nil, newUnsupportedError("the datasets of the included file %s, which is neither in the project nor "+
			"in files", uri)
	})
}

// buildCoordinatorProperties returns the job properties of instance, which for a member include those of its bundle.
func (c *Cluster) buildCoordinatorProperties(
	instance *release.Coordinator, application *release.Application, params map[string]string, isPreview bool,
) (timetable.Properties, error) {
	properties := timetable.NewJobProperties(instance, application.Properties, c.target.User)
	properties[jobconf.ApplicationPathProperty] = c.target.NameNode + path.Join(c.target.ClusterPath, application.Dir())
	maps.Copy(properties, params)
	var secretKeys []string
	for _, secret := range instance.Secrets {
		switch {
		case properties[secret.Key] != "":
			secretKeys = append(secretKeys, secret.Key)
		case isPreview:
			properties[secret.Key] = MarkUnknown("param." + secret.Name)
		case secret.Required:
			return nil, &timetable.UnsetError{Key: secret.Key}
		default:
			properties.ClearReferences(secret.Key)
		}
	}
	slices.Sort(secretKeys)
	properties[jobconf.SensitiveKeysProperty] = strings.Join(secretKeys, ",")
	return properties, nil
}
