package lower

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/timetable"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// coordinatorJob builds a release.Coordinator: a coordinator by itself, or as a member of a bundle.
type coordinatorJob struct {
	release.Coordinator
	planner jobPlanner
	// app is nil for a member that is outside the project.
	app         *Application
	declaration hcl.Range
	properties  timetable.Properties
}

// newCoordinatorJob returns a job of the coordinator app. owner is app itself, or the bundle that has member.
func (p jobPlanner) newCoordinatorJob(owner *Application, member *model.Member, app *Application) *coordinatorJob {
	job := &coordinatorJob{planner: p, app: app, declaration: owner.declaration, properties: timetable.Properties{}}
	job.Paused, job.Private = p.Target.Paused, owner.isPrivate
	// These have the job's settings, in order of precedence.
	var blocks []*model.Block
	if member != nil {
		job.Bundle, job.Member, job.declaration = owner.Address, member.Label, member.Range
		blocks = append(blocks, member.Block)
	}
	if app != nil {
		job.Address, job.Definition, job.Digest = app.Address, app.Definition, release.Sum(app.Document)
		job.Private = job.Private || app.isPrivate
		job.Unpinned = p.startsClassicWorkflow(app, map[release.Address]bool{})
		blocks = append(blocks, app.scheduled.model.Block)
		for _, file := range app.Files {
			if file.Role == release.RoleContent {
				job.ReachableFiles = append(job.ReachableFiles, file.Path)
			}
		}
	}
	for _, block := range append(blocks, owner.scheduled.model.Block) {
		job.Paused = job.Paused || block.Bool("paused", false)
		job.AutostartDisabled = job.AutostartDisabled || !block.Bool("autostart", true)
		job.PreventDestroy = job.PreventDestroy || block.Bool("prevent_destroy", false)
		if job.CatchUp == release.CatchUpUnset && block.Has("catch_up") {
			job.CatchUp = release.CatchUpSkip
			if block.Bool("catch_up", false) {
				job.CatchUp = release.CatchUpRun
			}
		}
	}
	return job
}

// addProperties adds job properties, and the sensitive ones among params. A sensitive value, like the user's name, is a
// reference to itself that the server substitutes, since neither belongs in a release.
func (j *coordinatorJob) addProperties(properties map[string]string, params []*param) {
	maps.Copy(j.properties, properties)
	j.properties[jobconf.UserProperty] = "${" + jobconf.UserProperty + "}"
	for _, p := range params {
		if p.Sensitive && !slices.ContainsFunc(j.Secrets, func(secret release.Param) bool {
			return secret.Key == p.Key
		}) {
			j.Secrets, j.properties[p.Key] = append(j.Secrets, p.describe()), "${"+p.Key+"}"
		}
	}
}

// applyMember applies the bundle's definition of the job, which is evaluated with the bundle's properties.
func (j *coordinatorJob) applyMember(member definition.Member, inherited timetable.Properties) {
	j.Name = j.resolveText(inherited, member.Name)
	j.Critical = strings.EqualFold(j.resolveText(inherited, member.Critical), "true")
	if j.app == nil {
		j.AppPath = j.resolveText(inherited, member.AppPath)
	}
	for _, property := range member.Configuration {
		key, value := j.resolveText(inherited, property.Name), j.resolveText(inherited, property.Value)
		// A member's own value replaces a sensitive one that it would inherit.
		j.Secrets = slices.DeleteFunc(j.Secrets,
			func(secret release.Param) bool { return secret.Key == key && value != "${"+key+"}" })
		j.properties[key] = cmp.Or(value, j.properties[key])
	}
}

// resolveText evaluates text with properties, and reports an error.
func (j *coordinatorJob) resolveText(properties timetable.Properties, text string) string {
	value, err := properties.Resolve(text)
	if err != nil {
		j.reportError(j.declaration, err)
	}
	return value
}

// reportError records why the job cannot run. It is a diagnostic too, unless the job is not to be started or only the
// cluster has the value.
func (j *coordinatorJob) reportError(source hcl.Range, err error) {
	j.ValidationError = cmp.Or(j.ValidationError, err.Error())
	switch _, isUnset := errors.AsType[*timetable.UnsetError](err); {
	case j.AutostartDisabled || errors.Is(err, timetable.ErrLate):
	case isUnset:
		j.planner.Errorf(source, diag.MissingParam,
			"%s cannot be started: %v. Give the param a default, or pass it from a bundle's member; or to deploy the "+
				"files and start nothing, set autostart = false.", j.Identity, err)
	default:
		j.planner.Errorf(source, diag.InvalidSchedule, "%s: %s", j.Identity, diag.FormatSentence(err))
	}
}

func (j *coordinatorJob) buildCoordinator() release.Coordinator {
	pathKey := release.KindCoordinator.PathProperty()
	// Revision is the digest of these and of the properties.
	identifying := []string{j.AppPath}
	if j.app != nil {
		j.properties[pathKey] = j.app.Properties[pathKey]
		if properties, err := j.app.applyDefaults(j.properties); err != nil {
			j.reportError(j.declaration, err)
		} else {
			j.properties = properties
			j.readTimetable()
		}
		body := xmltree.New("", j.app.scheduled.root.Children...).String()
		identifying = append(identifying, body)
		if strings.Contains(body, pathKey) {
			identifying = append(identifying, j.Definition)
		}
		// In the classic layout, the path of an included file does not change with its content.
		for _, file := range j.app.Files {
			if file.Role == release.RoleCompanion {
				identifying = append(identifying, string(file.Digest))
			}
		}
	}
	j.Properties = jobconf.SubstituteAll(j.properties)
	for _, key := range []string{jobconf.UserProperty, pathKey, release.KindBundle.PathProperty()} {
		delete(j.Properties, key)
	}
	for _, secret := range j.Secrets {
		delete(j.Properties, secret.Key)
		identifying = append(identifying, secret.Key)
	}
	encoded, _ := json.Marshal(j.Properties) // A map of strings has an encoding.
	j.Revision = release.Sum(append(encoded, strings.Join(identifying, "\n")...))
	if j.ValidationError == "" && !model.IsValidJobName(j.Name) {
		j.reportError(j.declaration, fmt.Errorf("the name %q does not have 1 to %d bytes on one line without ; and =",
			j.Name, model.MaxNameBytes))
	}
	return j.Coordinator
}

// readTimetable sets the job's schedule and inputs, and checks its first run.
func (j *coordinatorJob) readTimetable() {
	const unknown = "\x00"
	properties := maps.Clone(j.properties)
	properties[jobconf.UserProperty] = unknown
	for _, secret := range j.Secrets {
		properties[secret.Key] = unknown
	}
	target, block := j.planner.Target, j.app.scheduled.model.Block
	document := j.app.scheduled.document.(*definition.Coordinator)
	table, err := timetable.Load(document, properties, model.ServerZone(target))
	if err == nil && j.Name == "" {
		j.Name, err = j.properties.Resolve(document.Name)
	}
	if err != nil {
		j.reportError(j.declaration, err)
		return
	}
	j.Schedule = &table.Schedule
	j.Inputs = slices.DeleteFunc(table.Inputs(), func(input release.Input) bool {
		return strings.Contains(input.URI, unknown)
	})
	frequency, minimum := j.Schedule.Frequency, target.Server.MinFrequencyMinutes
	if frequency.Unit == calendar.Minute && frequency.Count < minimum {
		// Releases store this text, so a change to it shows in a plan.
		j.reportError(block.RangeOf("every"),
			fmt.Errorf("the server refuses an interval under %d minutes (E1003); cron is exempt, and if the site "+
				"allows less, say so in the target: server { min_frequency_minutes = ... }", minimum))
	}
	if first, found := j.Schedule.Next(j.Schedule.Start); found {
		j.checkRun(table, first)
	} else {
		j.reportError(block.RangeOf("start"), errors.New("it has no time between its start and its end"))
	}
}

func (j *coordinatorJob) checkRun(table *timetable.Coordinator, nominalTime time.Time) {
	run, err := table.Run(nominalTime)
	if eventErr, ok := errors.AsType[*timetable.EventError](err); ok {
		j.reportError(j.findEventRange(eventErr.Name), fmt.Errorf("%w, for which Oozie would fail the job", err))
	}
	for _, input := range run.Inputs {
		for _, output := range run.Outputs {
			if slices.ContainsFunc(output.URIs, func(uri string) bool { return slices.Contains(input.URIs, uri) }) {
				j.planner.Warnf(j.findEventRange(input.Name), diag.RunWaitsForItself,
					"This waits for the instance that is the run's own output %q. For the previous run's, write at = "+
						"coord::current(-1).", output.Name)
			}
		}
	}
	for _, event := range slices.Concat(run.Inputs, run.Outputs) {
		if event.Omitted > 0 && !j.AutostartDisabled {
			j.planner.Warnf(j.findEventRange(event.Name), diag.InstancesBeforeFirst,
				"For the run of %s, %d of these instances are before the dataset's first_instance. Oozie omits them, "+
					"and runs with fewer paths or none. Move first_instance back, or start later.",
				model.ServerZone(j.planner.Target).Format(nominalTime), event.Omitted)
		}
	}
}

// findEventRange returns the block of a <data-in> or <data-out>, or the coordinator's for one from unchecked XML.
func (j *coordinatorJob) findEventRange(dataName string) hcl.Range {
	coordinator := j.app.scheduled.model.Coordinator
	for _, event := range slices.Concat(coordinator.Inputs, coordinator.Outputs) {
		if event.DataName == dataName {
			return event.Range
		}
	}
	return j.app.declaration
}
