package schedule

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
)

// This file rejects plans that would run times which another job has, or change a job that this user cannot.

// ListOtherRoots returns the paths of the other roots from which this user runs a job with the name of one to be
// started.
func (state *State) ListOtherRoots() []string {
	var roots []string
	for _, other := range state.nameConflicts {
		_, isUnderRoot := cluster.RelativizePath(state.target, other.Path)
		if root, found := findRootOfJob(other.Path); found && !isUnderRoot && other.User == state.user {
			roots = append(roots, root)
		}
	}
	slices.Sort(roots)
	return slices.Compact(roots)
}

// findRootOfJob returns the path of the root from which Howdah started the job with an application path.
func findRootOfJob(appPath string) (root string, found bool) {
	_, _, appPath = release.SplitURI(appPath)
	root, _, found = strings.Cut(appPath, "/"+documentDir+"/")
	return root, found
}

// checkNameConflicts prevents a start from duplicating a job that is not in the ledger.
func (p *planner) checkNameConflicts(d *draft) {
	for _, other := range p.state.nameConflicts {
		if other.Name != d.Desired.Name || d.Adopt != nil {
			continue
		}
		to, id := d.Desired.Address, other.ID
		if d.Desired.Bundle != "" && other.BundleID != "" {
			to, id = d.Desired.Bundle, other.BundleID
		}
		adoption := fmt.Sprintf("\n  adopt {\n    to = %s\n    id = %q\n  }\n", to, id)
		_, isUnderRoot := cluster.RelativizePath(p.state.target, other.Path)
		switch root, _ := findRootOfJob(other.Path); {
		case isUnderRoot:
			p.reject(d.identity(), "is already running from this root as %s, which the ledger does not know; "+
				"to take that job over, add%sor else end it", other.ID, adoption)
		case slices.Contains(p.state.adoptedJobIDs, other.ID):
			p.reject(d.identity(), "is running as %s, which the root %s has adopted; apply there, or remove the block "+
				"from this root, which leaves the job running", other.ID, root)
		case slices.Contains(p.FormerRoots, root) && other.User == p.state.user:
			p.reject(d.identity(), "is already running as %s, which this target started from the root %s, so each "+
				"time would run twice; to keep the job and its history, add%sor else restore that root, or end the job "+
				"with `howdah job kill %[1]s` and set start to the first time that has not run", other.ID, root, adoption)
		case other.User == p.state.user:
			p.addNotice(d.identity(), fmt.Sprintf("has the name of %s, which runs from %s; "+
				"if that is the same schedule, adopt it, or both will run", other.ID, other.Path))
		}
	}
}

// checkUnadoptedBackfills rejects the adoption of a job while a backfill of its former root is unfinished. This root
// would neither update that backfill nor exclude its times.
func (p *planner) checkUnadoptedBackfills(d *draft) {
	for _, other := range p.state.nameConflicts {
		if _, isManaged := findRootOfJob(other.Path); isManaged && d.Adopt != nil && other.User == p.state.user &&
			other.Name == d.Desired.Name+backfillSuffix {
			p.reject(d.identity(), "has the unfinished backfill %s, which adoption does not take over; "+
				"wait for it, or end it with `howdah job kill %[1]s`", other.ID)
		}
	}
}

// checkOwners rejects a change to a job of another user. Oozie 5 would reject an update, and Oozie 4 or a replacement
// would silently move the schedule to this user.
func (p *planner) checkOwners(d *draft) {
	for _, j := range d.jobs {
		if err := checkJobUser(j, p.state.user); err != nil && j.isActive() {
			p.errs = append(p.errs, fmt.Errorf("%s: %w", d.identity(), err))
			return
		}
	}
}

func checkJobUser(j observedJob, user string) error {
	if j.live == nil || j.live.User == "" || j.live.User == user {
		return nil
	}
	return fmt.Errorf("job %s belongs to %s, and this command runs as %s; run it as %[2]s (the target's user, "+
		"HADOOP_USER_NAME or the Kerberos principal), or hand the schedule over: %[2]s ends the job with "+
		"`howdah job kill %[1]s`, and the next apply continues from there as %[3]s", j.ID, j.live.User, user)
}

// rejectRepeatedHistory rejects a start that would run past times which the same schedule has run under another
// address. Otherwise it rejects a first start in the past that does not set catch_up.
func (p *planner) rejectRepeatedHistory(desired *release.Release, drafts []*draft) {
	isDrafted := map[*entry]bool{}
	var ended []*entry
	for _, d := range drafts {
		isDrafted[d.entry] = true
		if d.Desired == nil {
			ended = append(ended, d.entry)
		}
	}
	// With --only, the old address of a renamed schedule is outside the plan.
	outside := slices.DeleteFunc(slices.Clone(p.state.ledger.Entries), func(e *entry) bool { return isDrafted[e] })
	for _, d := range drafts {
		past := d.due.countBefore(p.Now)
		// A deployed schedule that has a history of its own is not a renamed one.
		if past.Count == 0 || d.ReplacementPending || !d.entry.Removed && d.entry.Timeline.hasStarted() {
			continue
		}
		var origin *entry
		for _, e := range slices.Concat(ended, outside) {
			switch {
			case !e.hasRunBetween(past.First, p.Now):
			case e.hasRevision(d.Desired.Revision):
				origin = e
			case origin == nil && isDrafted[e] && !e.Removed && p.isRenamed(e, d.Desired, desired):
				origin = e
			}
		}
		switch {
		case origin != nil:
			p.rejectRename(d, origin, past)
		case d.Desired.CatchUp == release.CatchUpUnset && !d.timeline.hasStarted():
			p.reject(d.identity(), "starts in the past, with %d times from %s until now; "+
				"set catch_up = true to run them, or catch_up = false to skip them",
				past.Count, formatTimestamp(past.First))
		}
	}
}

func (p *planner) rejectRename(d *draft, origin *entry, past Span) {
	from, to := origin.Identity.Address, d.Desired.Address
	if from == to && origin.Identity.Member == d.Desired.Member {
		from, to = origin.Identity.Bundle, d.Desired.Bundle
	}
	remedy := fmt.Sprintf("to keep its history, add\n  moved {\n    from = %s\n    to   = %s\n  }\nor else, ", from, to)
	if from == to || from == "" || to == "" {
		remedy = "to keep its history, keep the member's label, or else, "
	}
	remedy += "to run only later times, set catch_up = false or a later start"
	if !origin.hasRevision(d.Desired.Revision) {
		remedy += "; if it is another schedule, remove the old one in an earlier apply"
	}
	p.reject(d.identity(), "would repeat times that %s has run, starting with %s; %s", origin.Identity,
		formatTimestamp(past.First), remedy)
}

// hasRunBetween reports whether a job of the entry has had a time in [from, to).
func (e *entry) hasRunBetween(from, to time.Time) bool {
	return slices.ContainsFunc(e.Timeline.listIntervals(from, to), func(i interval) bool {
		i.From, i.To = maxTime(i.From, from), minTime(i.To, to)
		_, found := i.findLastTime()
		return found && i.State != stateSkipped || i.State == stateDone && i.Times == nil
	})
}

func (e *entry) hasRevision(revision release.Digest) bool {
	return slices.ContainsFunc(e.Jobs, func(j *job) bool { return j.Revision == revision })
}

// isRenamed reports whether instance appears to be the deployed schedule of e under a new address: the same block with
// for_each added or removed, or another block with the same times, properties and kind of workflow.
func (p *planner) isRenamed(e *entry, instance *release.Coordinator, desired *release.Release) bool {
	oldBlock, _, hadKey := strings.Cut(e.Identity.String(), "[")
	newBlock, _, hasKey := strings.Cut(instance.String(), "[")
	if oldBlock == newBlock {
		return hadKey != hasKey
	}
	if p.Deployed == nil {
		return false
	}
	i := slices.IndexFunc(p.Deployed.Coordinators(), func(c *release.Coordinator) bool { return c.Identity == e.Identity })
	if i < 0 {
		return false
	}
	old := p.Deployed.Coordinators()[i]
	if old.Schedule == nil || !instance.Schedule.HasSameTimes(*old.Schedule, p.Now) ||
		!maps.Equal(old.Properties, instance.Properties) {
		return false
	}
	oldWorkflow, newWorkflow := findWorkflow(p.Deployed, old), findWorkflow(desired, instance)
	return oldWorkflow != nil && newWorkflow != nil && (oldWorkflow.Address == newWorkflow.Address ||
		desired.Application(oldWorkflow.Address) == nil && hasSameNodes(oldWorkflow, newWorkflow))
}

// findWorkflow returns the application of r that instance starts, or nil.
func findWorkflow(r *release.Release, instance *release.Coordinator) *release.Application {
	if coordinator := r.Application(instance.Address); coordinator != nil && len(coordinator.Uses) > 0 {
		return r.Application(coordinator.Uses[0])
	}
	return nil
}

func hasSameNodes(a, b *release.Application) bool {
	return slices.EqualFunc(a.Nodes, b.Nodes, func(x, y release.Node) bool { return x.Name == y.Name && x.Type == y.Type })
}
