package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"

	"github.com/howdah-hcl/howdah/schema/release"
)

// Plan is what apply will do to scheduled jobs. It contains no sensitive value.
type Plan struct {
	Changes []Change `json:"changes,omitempty"`
	Notices []Notice `json:"notices,omitempty"`
	// Steps and Basis are for Prepare: the work, and a digest of the state that it was planned on.
	Steps []*Step        `json:"steps,omitempty"`
	Basis release.Digest `json:"basis,omitempty"`
	// NeedsRecord is true if the plan has no step that would store what Oozie has reported; see RecordProgress.
	NeedsRecord bool `json:"needs_record,omitempty"`
}

// Empty reports whether apply would leave the jobs as they are.
func (p *Plan) Empty() bool { return p == nil || len(p.Changes) == 0 }

// Action is the kind of change to a schedule.
type Action string

// The actions.
const (
	ActionStart   Action = "start"
	ActionUpdate  Action = "update"
	ActionReplace Action = "replace"
	ActionPause   Action = "pause"
	ActionResume  Action = "resume"
	ActionStop    Action = "stop"
)

// Change describes, for display, the change to one instance of a coordinator.
type Change struct {
	// Address is the coordinator, or the bundle that it is a member of.
	Address release.Address `json:"address"`
	Job     string          `json:"job"`
	Action  Action          `json:"action"`
	// ID is that of the job that runs now.
	ID      string   `json:"id,omitempty"`
	Reasons []string `json:"reasons,omitempty"`
	// Drift is what has happened to the job outside Howdah.
	Drift []string `json:"drift,omitempty"`
	// Before and After are the next runs, and Zone is their time zone.
	Before []time.Time   `json:"next_runs_before,omitempty"`
	After  []time.Time   `json:"next_runs_after,omitempty"`
	Zone   calendar.Zone `json:"timezone"`
	// CatchUp are the past times that will run immediately, and Skipped those that never will.
	CatchUp Span `json:"catch_up,omitzero"`
	Skipped Span `json:"skipped,omitzero"`
	// Unverified are the times that count as run, although Oozie purged their job before an apply saw it finish.
	Unverified Span `json:"unverified,omitzero"`
	// Needs lists the sensitive params whose values must be provided to apply.
	Needs []string `json:"needs,omitempty"`
}

// Notice is information for the plan's reader that is not a change.
type Notice struct {
	Address release.Address `json:"address"`
	Text    string          `json:"text"`
}

// Step is the work for one ledger entry.
type Step struct {
	// Entry is an index into the ledger, or -1 for a new entry.
	Entry int `json:"entry"`
	// Desired is nil for a schedule that ends.
	Desired  *release.Coordinator `json:"want,omitempty"`
	Settings settings             `json:"settings"`
	KickOff  time.Time            `json:"kick_off,omitzero"`
	// Adopt is a job to adopt, and AdoptID the id in its adopt block.
	Adopt   *job   `json:"adopt,omitempty"`
	AdoptID string `json:"adopt_id,omitempty"`
	// Close ends the open jobs, and Submit starts their successor.
	Close  bool `json:"close,omitempty"`
	Submit bool `json:"submit,omitempty"`
	// ReplacementPending is true if the successor runs every time that the closed jobs do not.
	ReplacementPending bool `json:"owed,omitempty"`
	// UnverifiedJobs are the tokens of the purged jobs whose times the plan has reported.
	UnverifiedJobs []string `json:"unverified_jobs,omitempty"`
	// Refresh updates jobs that already have the desired revision.
	Refresh bool     `json:"refresh,omitempty"`
	Needs   []string `json:"needs,omitempty"`
}

// Options are the inputs of a plan besides the release and the state.
type Options struct {
	Now     time.Time
	Secrets Secrets
	// Only, if set, selects the applications whose jobs may change.
	Only func(release.Address) bool
	// Deployed is the current release. It may be nil.
	Deployed *release.Release
	// FormerRoots are those of State.ListOtherRoots to which the same project and target were deployed.
	FormerRoots []string
}

type planner struct {
	Options
	state *State
	plan  Plan
	errs  []error
}

// NewPlan computes the changes that make the jobs match desired. Its error lists the changes that it rejects.
func NewPlan(desired *release.Release, state *State, options Options) (*Plan, error) {
	p := &planner{Options: options, state: state}
	drafts := p.newDrafts(desired)
	if state.unreachable == "" {
		p.planAdoptions(desired, drafts)
	}
	byOwner := map[release.Address][]*draft{}
	for _, d := range drafts {
		if state.unreachable != "" {
			p.reportUnreachable(d)
			continue
		}
		p.decideAction(d)
		byOwner[d.identity().Owner()] = append(byOwner[d.identity().Owner()], d)
	}
	for _, members := range byOwner {
		p.replaceBundleMembers(members)
	}
	p.rejectRepeatedHistory(desired, drafts)
	for _, d := range drafts {
		if state.unreachable == "" {
			p.addToPlan(d)
		}
	}
	if len(p.plan.Steps) > 0 {
		p.plan.Basis = state.basis
	} else {
		p.plan.NeedsRecord = state.hasUnrecordedProgress
	}
	return &p.plan, errors.Join(p.errs...)
}

// newDrafts pairs each desired instance with its ledger entry, and adds the entries that are no longer desired.
func (p *planner) newDrafts(desired *release.Release) []*draft {
	entries, instances := p.state.ledger.Entries, desired.Coordinators()
	matched, kept := matchEntries(instances, entries, desired.Moves), map[int]bool{}
	var drafts []*draft
	for _, desiredInstance := range instances {
		d := &draft{
			Entry: -1, Desired: desiredInstance, Settings: newSettings(desired, desiredInstance),
			entry: &entry{Identity: desiredInstance.Identity},
		}
		d.KickOff = desired.Application(desiredInstance.Owner()).Job.KickOff
		if i, found := matched[desiredInstance]; found {
			d.Entry, d.entry, kept[i] = i, entries[i], true
			previous := d.entry.Identity.Bundle
			d.bundleMoved = slices.Contains(desired.Moves, release.Move{From: previous, To: desiredInstance.Bundle}) ||
				desired.Application(previous) == nil &&
					slices.Contains(d.entry.PreviousIdentities, desiredInstance.Identity)
		}
		drafts = append(drafts, d)
	}
	for i, e := range entries {
		if !kept[i] {
			drafts = append(drafts, &draft{Entry: i, Settings: e.Settings, entry: e})
		}
	}
	drafts = slices.DeleteFunc(drafts, func(d *draft) bool {
		return p.Only != nil && !p.Only(d.identity().Owner()) && !p.Only(d.entry.Identity.Owner())
	})
	for _, d := range drafts {
		d.jobs, d.timeline = p.state.listObservedJobs(d.entry), d.entry.Timeline
	}
	slices.SortStableFunc(drafts, func(a, b *draft) int {
		return strings.Compare(string(a.identity().Owner()), string(b.identity().Owner()))
	})
	return drafts
}

// reportUnreachable adds a notice of what is not done because no server is available.
func (p *planner) reportUnreachable(d *draft) {
	open := d.entry.listOpenJobs()
	var verb string
	switch {
	case d.Desired == nil && (d.entry.Removed || !d.entry.hasScheduleHistory()):
		return
	case d.Desired == nil && d.entry.Settings.PreventDestroy:
		p.rejectDestruction(d, "stop")
		return
	case d.Desired == nil:
		verb = "stopped"
	case len(open) == 0:
		verb = "started"
	default:
		verb = "checked or updated"
	}
	p.addNotice(d.identity(), fmt.Sprintf("is not %s, because %s", verb, p.state.unreachable))
}

func (p *planner) addNotice(instance release.Identity, text string) {
	p.plan.Notices = append(p.plan.Notices, Notice{instance.Owner(), instance.String() + " " + text})
}

func (p *planner) reject(instance release.Identity, format string, arguments ...any) {
	p.errs = append(p.errs, fmt.Errorf("%s %s", instance, fmt.Sprintf(format, arguments...)))
}

func (p *planner) rejectDestruction(d *draft, verb string) {
	p.reject(d.identity(), "has prevent_destroy, and this plan would %s it (%s); to allow that, "+
		"first apply prevent_destroy = false",
		verb, strings.Join(append(d.replacementReasons, "its block is gone")[:max(1, len(d.replacementReasons))], "; "))
}
