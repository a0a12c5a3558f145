// Package planreport describes a plan for its reviewers: the risks, then each change in Oozie's terms. A change that
// many applications share is listed once. The package also renders the report as Markdown.
package planreport

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
	"github.com/howdah-hcl/howdah/cmd/howdah/internal/planreport/outline"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

// Report is the description of a plan.
type Report struct {
	Plan *deploy.Plan
	// Applications are in the order of the plan's changes.
	Applications []*Application
	Shared       []*SharedChange
}

// Application is the description of the changes to one application.
type Application struct {
	deploy.Change
	Jobs  []schedule.Change
	Risks []RichText
	// NextRuns has an element for each of Jobs whose next run gets other values.
	NextRuns []NextRun

	differences []difference
	// before and after are the definition's outlines, if it changes and both versions parse.
	before, after *outline.Outline
	// updatedContentParts contains the parts that reference a file whose content changes.
	updatedContentParts []outline.ID
	// reportedProperties are the changes of job properties that are already listed as changes of the definition.
	reportedProperties map[propertyChange]bool
}

// difference is one line of an application's description.
type difference struct {
	// part identifies what differs. It is the zero ID for the application as a whole.
	part        outline.ID
	description RichText
	// prefix precedes the part in the line.
	prefix RichText
	// paramKey is set for the expression that a coordinator passes to its workflow under that key.
	paramKey string
	// key identifies the difference across applications. Unlike description, it is not truncated.
	key string
	// inDefinition is true if the difference is in the definition or the job properties.
	inDefinition bool
	isShared     bool
}

// SharedChange is a set of changes that several applications have in common.
type SharedChange struct {
	Lines        []RichText
	Applications []*Application
}

// New returns the report for plan.
func New(plan *deploy.Plan) *Report {
	r := &Report{Plan: plan, Applications: make([]*Application, len(plan.Changes))}
	jobs := map[release.Address][]schedule.Change{}
	if plan.Jobs != nil {
		for _, job := range plan.Jobs.Changes {
			jobs[job.Address] = append(jobs[job.Address], job)
		}
	}
	evaluator := newRunEvaluator(plan)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, change := range plan.Changes {
		app := &Application{Change: change, Jobs: jobs[change.Address]}
		r.Applications[i] = app
		app.findRisks()
		if change.Action == deploy.Modify {
			group.Go(func() error { app.describeChanges(plan, evaluator); return nil })
		}
	}
	_ = group.Wait()
	r.groupSharedChanges()
	return r
}

// ListInDisplayOrder returns the applications, with workflows and designs before coordinators and bundles.
func (r *Report) ListInDisplayOrder() []*Application {
	var workflows, schedules []*Application
	for _, app := range r.Applications {
		if deployed := r.Plan.Release.Application(app.Address); deployed != nil && deployed.Kind.IsScheduled() {
			schedules = append(schedules, app)
		} else {
			workflows = append(workflows, app)
		}
	}
	return append(workflows, schedules...)
}

// Headline returns the summary line, which pull-request bots parse.
func (r *Report) Headline() string {
	if r.Plan.Empty() {
		return "No changes."
	}
	summary := deploy.Summarize(r.Plan.Changes)
	return fmt.Sprintf("Plan: %d to add, %d to change, %d to destroy.", summary.Add, summary.Change, summary.Destroy)
}

// minSharedApplications is the minimum number of applications with the same change for it to be listed once.
const minSharedApplications = 4

// groupSharedChanges fills r.Shared with the changes that many applications have, grouped by their set of applications.
func (r *Report) groupSharedChanges() {
	type occurrence struct {
		applications []*Application
		items        []*difference
		members      []byte
	}
	occurrences := map[string]*occurrence{}
	var keys []string
	for number, app := range r.Applications {
		for i := range app.differences {
			it := &app.differences[i]
			o := occurrences[it.key]
			if o == nil {
				o = &occurrence{}
				occurrences[it.key], keys = o, append(keys, it.key)
			}
			o.items = append(o.items, it)
			if len(o.applications) == 0 || o.applications[len(o.applications)-1] != app {
				o.applications, o.members = append(o.applications, app), fmt.Append(o.members, number, " ")
			}
		}
	}
	byMembers := map[string]*SharedChange{}
	for _, key := range keys {
		o := occurrences[key]
		if len(o.applications) < minSharedApplications {
			continue
		}
		shared := byMembers[string(o.members)]
		if shared == nil {
			shared = &SharedChange{Applications: o.applications}
			byMembers[string(o.members)], r.Shared = shared, append(r.Shared, shared)
		}
		for _, it := range o.items {
			it.isShared = true
		}
		shared.Lines = append(shared.Lines, describeDifference(o.items))
	}
	slices.SortStableFunc(r.Shared, func(a, b *SharedChange) int {
		return cmp.Compare(len(b.Applications), len(a.Applications))
	})
}

// describeDifference describes one difference, with its prefix and the parts that have it.
func describeDifference(items []*difference) RichText {
	return items[0].prefix.concat(describeParts(items))
}

func describeParts(items []*difference) RichText {
	var parts []string
	seen := map[string]bool{}
	for _, it := range items {
		if !seen[it.part.Name] {
			seen[it.part.Name], parts = true, append(parts, it.part.Name)
		}
	}
	const maxNames = 4
	switch kind := string(items[0].part.Kind); {
	case kind == "":
		return items[0].description
	case len(parts) == 1:
		return formatRich(kind+" @", parts[0]).concat(items[0].description)
	case len(parts) <= maxNames:
		return formatPlain("%ss ", kind).concat(formatNames(parts, maxNames), items[0].description)
	default:
		return formatPlain("%s", humanize.Count(len(items), kind)).concat(items[0].description)
	}
}

func (a *Application) describeDifferences(include func(*difference) bool) []RichText {
	byKey := map[string][]*difference{}
	var keys []string
	for i := range a.differences {
		if it := &a.differences[i]; include(it) {
			if byKey[it.key] == nil {
				keys = append(keys, it.key)
			}
			byKey[it.key] = append(byKey[it.key], it)
		}
	}
	lines := make([]RichText, len(keys))
	for i, key := range keys {
		lines[i] = describeDifference(byKey[key])
	}
	return lines
}

// Summarize describes the changes to the definition and the job properties.
func (a *Application) Summarize() []RichText {
	return a.describeDifferences(func(it *difference) bool { return it.inDefinition })
}

// findUnsharedParts returns the parts with a change that is not shared.
func (a *Application) findUnsharedParts() map[outline.ID]bool {
	parts := map[outline.ID]bool{}
	ownFile := false
	for _, it := range a.differences {
		parts[it.part] = parts[it.part] || !it.isShared
		ownFile = ownFile || !it.isShared && !it.inDefinition
	}
	for _, id := range a.updatedContentParts {
		parts[id] = parts[id] || ownFile
	}
	return parts
}

func includeAll(*difference) bool { return true }

// HasOnlySharedChanges reports whether the report's Shared lists all of the application's changes.
func (a *Application) HasOnlySharedChanges() bool {
	return len(a.differences) > 0 && len(a.Risks) == 0 &&
		!slices.ContainsFunc(a.differences, func(it difference) bool { return !it.isShared })
}

// SelectExample returns the application whose diffs represent the group, preferably one with no other change.
func (s *SharedChange) SelectExample() *Application {
	hasNoOtherChange := func(a *Application) bool {
		return a.HasOnlySharedChanges() && len(a.describeDifferences(includeAll)) == len(s.Lines)
	}
	return s.Applications[max(0, slices.IndexFunc(s.Applications, hasNoOtherChange))]
}

func listAddresses(apps []*Application) []string {
	all := make([]string, len(apps))
	for i, app := range apps {
		all[i] = string(app.Address)
	}
	return all
}

// Notice is a plan's notice, with its text as RichText.
type Notice struct {
	deploy.Notice
	Line RichText `json:"-"`
}

// JobNotice is the code of the notices about scheduled jobs, whose text starts with the job's name.
const JobNotice deploy.NoticeCode = "job"

// ListNotices returns the notices about files and about jobs.
func (r *Report) ListNotices() []Notice {
	notices := []Notice{}
	for _, notice := range r.Plan.Notices {
		text := formatPlain("%s", notice.Text)
		if notice.Address != "" {
			text = formatRich("@ ", string(notice.Address)).concat(text)
		}
		notices = append(notices, Notice{notice, text})
	}
	if r.Plan.Jobs != nil {
		for _, notice := range r.Plan.Jobs.Notices {
			coded := deploy.Notice{Address: notice.Address, Code: JobNotice, Text: notice.Text}
			notices = append(notices, Notice{coded, formatPlain("%s", notice.Text)})
		}
	}
	return notices
}
