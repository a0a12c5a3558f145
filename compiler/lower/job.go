package lower

import (
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/compiler/diag"
	"github.com/howdah-hcl/howdah/compiler/model"
	"github.com/howdah-hcl/howdah/schema/definition"
	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/schema/timetable"
	"github.com/howdah-hcl/howdah/schema/xmltree"
)

// scheduled is what a coordinator or bundle keeps for computing its jobs.
type scheduled struct {
	model *model.Application
	root  *xmltree.Element
	// document is root as the server reads it, so it has types for what came from unchecked XML too.
	document definition.Document
}

func newScheduled(app *model.Application, root *xmltree.Element) *scheduled {
	document, _ := definition.FromElement(root) // The root is that of a typed document.
	return &scheduled{model: app, root: root, document: document}
}

// jobPlanner gives each coordinator and bundle its Job. It reads the documents as the server will, with the properties
// that apply will send, so it also checks the values that come from params.
type jobPlanner struct {
	*diag.Collector
	*Environment
}

func (p jobPlanner) addJobs(apps []*Application) {
	apps = slices.DeleteFunc(slices.Clone(apps), func(app *Application) bool { return app.scheduled == nil })
	isBundled := map[release.Address]bool{}
	for _, app := range apps {
		for _, address := range app.Uses {
			isBundled[address] = isBundled[address] || app.Kind == release.KindBundle
		}
	}
	for _, app := range apps {
		app.Job = &release.Job{Verbatim: app.scheduled.model.Block.Verbatim}
		if app.Kind == release.KindBundle {
			p.addMembers(app)
		} else if !isBundled[app.Address] {
			job := p.newCoordinatorJob(app, nil, app)
			job.addProperties(app.Properties, slices.Concat(app.params, app.secrets))
			app.Job.Coordinators = append(app.Job.Coordinators, job.buildCoordinator())
		}
	}
	p.checkDuplicateJobs(apps)
}

// checkDuplicateJobs finds a coordinator that is started twice with the same params.
func (p jobPlanner) checkDuplicateJobs(apps []*Application) {
	type revision struct {
		address release.Address
		digest  release.Digest
	}
	seen := map[revision]release.Identity{}
	for _, app := range apps {
		for _, job := range app.Job.Coordinators {
			key := revision{job.Address, job.Revision}
			switch other, isDuplicate := seen[key]; {
			case job.AutostartDisabled:
			case isDuplicate:
				p.Errorf(app.declaration, diag.ScheduledTwice,
					"%s in %s and %s in %s are the same coordinator with the same params, so each time would run "+
						"twice. Remove one.", job, job.Owner(), other, other.Owner())
			default:
				seen[key] = job.Identity
			}
		}
	}
}

// addMembers adds each enabled member of a bundle to its Job.
func (p jobPlanner) addMembers(bundle *Application) {
	declared, document := bundle.scheduled.model, bundle.scheduled.document.(*definition.Bundle)
	if len(document.Members) == 0 {
		p.Errorf(bundle.declaration, diag.MissingSetting,
			`A bundle needs at least one coordinator. Add "coordinators", or a member block.`)
	}
	// The bundle's own errors are recorded in the same way as a member's.
	parent := p.newCoordinatorJob(bundle, nil, nil)
	parent.Address = bundle.Address
	parent.addProperties(bundle.Properties, bundle.params)
	inherited, err := bundle.applyDefaults(parent.properties)
	if err != nil {
		parent.reportError(parent.declaration, err)
	}
	bundle.Job.Name = bundle.Name
	if parent.ValidationError == "" {
		bundle.Job.Name = parent.resolveText(inherited, document.Name)
	}
	if document.KickOffTime != "" && parent.ValidationError == "" {
		bundle.Job.KickOff, err = model.ServerZone(p.Target).Parse(parent.resolveText(inherited, document.KickOffTime))
		if err != nil {
			parent.reportError(declared.Block.RangeOf("kick_off"), err)
		}
	}
	for i, member := range declared.Bundle.Members {
		var coordinator *Application
		if member.Callee != nil {
			coordinator = p.Callees.GetLowered(member.Callee.Address)
		}
		job, lowered := p.newCoordinatorJob(bundle, member, coordinator), document.Members[i]
		if parent.ValidationError != "" {
			job.ValidationError = parent.ValidationError
			bundle.Job.Coordinators = append(bundle.Job.Coordinators, job.Coordinator)
		} else if lowered.Enabled == "" || strings.EqualFold(job.resolveText(inherited, lowered.Enabled), "true") {
			params := slices.Clone(bundle.params)
			for _, secret := range member.Secrets {
				params = append(params, coordinator.getParam(secret))
			}
			job.addProperties(inherited, params)
			job.applyMember(lowered, inherited)
			bundle.Job.Coordinators = append(bundle.Job.Coordinators, job.buildCoordinator())
		}
	}
}

// startsClassicWorkflow reports whether app leads to a workflow with the classic layout.
func (p jobPlanner) startsClassicWorkflow(app *Application, visited map[release.Address]bool) bool {
	return slices.ContainsFunc(app.Uses, func(address release.Address) bool {
		if visited[address] {
			return false
		}
		visited[address] = true
		callee := p.Callees.GetLowered(address)
		return callee.Layout == release.Classic || p.startsClassicWorkflow(callee, visited)
	})
}

// LoadTimetable returns the timetable of one of the release's coordinator jobs. Sensitive values are masked.
func (e *Environment) LoadTimetable(job *release.Coordinator) (*timetable.Coordinator, error) {
	if _, err := job.Times(); err != nil {
		return nil, err
	}
	app := e.Callees.GetLowered(job.Address)
	properties := timetable.NewJobProperties(job, app.Properties, e.Target.User)
	for _, secret := range job.Secrets {
		properties[secret.Key] = jobconf.Masked
	}
	table, err := timetable.Load(app.scheduled.document.(*definition.Coordinator), properties,
		model.ServerZone(e.Target))
	if workflow := app.scheduled.model.Coordinator.Workflow.Callee; err == nil && workflow != nil {
		table.KeepParams(e.Callees.GetLowered(workflow.Address).Params)
	}
	return table, err
}
