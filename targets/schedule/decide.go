package schedule

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// draft is a step and its change while they are being planned.
type draft struct {
	Step
	change Change
	entry  *entry
	jobs   []observedJob
	// replacementReasons are the changes to the instance's own settings that a running job cannot accept.
	replacementReasons []string
	// bundleMoved is true if the entry's bundle is the desired one under an earlier address.
	bundleMoved bool
	// timeline is the entry's. Once a successor is planned, the open jobs are closed in it, and due is set.
	timeline timeline
	due      dueTimes
}

func (d *draft) identity() release.Identity {
	if d.Desired != nil {
		return d.Desired.Identity
	}
	return d.entry.Identity
}

func (d *draft) listOpenJobs() []observedJob {
	return slices.DeleteFunc(slices.Clone(d.jobs), func(j observedJob) bool { return j.Phase == phaseClosed })
}

// getCurrentJob returns the open job that has the schedule's last times.
func (d *draft) getCurrentJob() (j observedJob, found bool) {
	if open := d.listOpenJobs(); len(open) > 0 {
		return open[len(open)-1], true
	}
	return j, false
}

func (d *draft) addReason(format string, arguments ...any) {
	d.change.Reasons = append(d.change.Reasons, fmt.Sprintf(format, arguments...))
}

func (d *draft) addDrift(format string, arguments ...any) {
	d.change.Drift = append(d.change.Drift, fmt.Sprintf(format, arguments...))
}

func (d *draft) addReplacementReason(format string, arguments ...any) {
	d.replacementReasons = append(d.replacementReasons, fmt.Sprintf(format, arguments...))
}

func (p *planner) decideAction(d *draft) {
	p.reportUnverifiedTimes(d)
	current, found := d.getCurrentJob()
	switch {
	case d.Desired == nil:
		p.decideStop(d)
		return
	case d.Desired.AutostartDisabled && !d.entry.hasScheduleHistory() && d.Adopt == nil:
		p.addNotice(d.identity(), "is not started, because of autostart = false; remove that, or adopt its running job")
		p.detectContentChanges(d)
		return
	case d.Desired.ValidationError != "":
		p.reject(d.identity(), "cannot be scheduled: %s", d.Desired.ValidationError)
		return
	}
	if d.Adopt != nil {
		d.timeline = d.timeline.adopt(current)
	}
	p.reportMissingInputs(d.Desired)
	p.detectLedgerChanges(d)
	p.detectContentChanges(d)
	switch {
	case !found:
		p.planSuccessor(d)
	case !current.isActive():
		p.decideFinished(d, current)
	default:
		p.decideRunning(d, current)
	}
}

func (p *planner) decideStop(d *draft) {
	unfinished := slices.ContainsFunc(d.jobs, func(j observedJob) bool {
		return j.UpdateInProgress && j.isActive() || j.isHeld()
	})
	backfills := slices.DeleteFunc(slices.Clone(d.jobs), func(j observedJob) bool { return !j.isRunningBackfill() })
	if (d.entry.Removed || !d.entry.hasScheduleHistory()) &&
		len(d.listOpenJobs())+len(backfills) == 0 && !unfinished {
		d.Close = len(d.change.Drift) > 0
		return
	}
	for _, j := range backfills {
		d.addReason("backfill %s ends, without its runs that have not started", j.ID)
	}
	if d.entry.Settings.PreventDestroy {
		p.rejectDestruction(d, "stop")
	}
	d.Close, d.change.Action = true, ActionStop
	if current, found := d.getCurrentJob(); found && current.isPurgedEarly(p.Now) {
		p.reportPurgedJob(d, current)
	}
	if current, found := d.getCurrentJob(); found && current.isActive() && current.live.Status.IsSuspended() {
		d.addReason("it is suspended, and stays so; runs that have started wait for `howdah job resume`")
	} else if found && current.isActive() {
		d.addReason("runs that are due or running finish")
	}
}

// detectLedgerChanges finds the changes that affect only the ledger.
func (p *planner) detectLedgerChanges(d *draft) {
	old := d.entry.Identity
	switch {
	case d.Adopt != nil:
		d.addReason("adopts the job")
	case d.Entry < 0:
	case old.String() != d.Desired.String():
		d.addReason("moved from %s", old)
	case old.Bundle != d.Desired.Bundle && old.Bundle != "" && d.Desired.Bundle != "":
		d.addReason("moved from %s", old.Bundle)
	case d.entry.Removed:
		d.addReason("its block was added again")
	case old != d.Desired.Identity:
		d.addReason("its block has changed")
	}
	if d.entry.Settings.Name == "" {
		return // No apply has recorded the settings.
	}
	if d.entry.Settings.PreventDestroy != d.Desired.PreventDestroy {
		d.addReason("prevent_destroy becomes %t", d.Desired.PreventDestroy)
	}
	if d.entry.Settings.Private != d.Desired.Private {
		d.addReason("shared becomes %t", !d.Desired.Private)
	}
}

// detectContentChanges finds the differences that an update of the unfinished jobs resolves.
func (p *planner) detectContentChanges(d *draft) {
	var stale, isUpdateInProgress bool
	for _, j := range d.jobs {
		if !j.isActive() {
			continue
		}
		switch isStale := j.Revision != d.Desired.Revision; {
		case !j.isRunningBackfill():
			stale = stale || isStale
		case isStale:
			d.addReason("backfill %s is updated too, for its runs that have not started", j.ID)
		default:
			p.addNotice(d.identity(), "has the unfinished backfill "+j.ID)
		}
		isUpdateInProgress = isUpdateInProgress || j.UpdateInProgress || j.Phase == phaseClosing
		if j.Revision == d.Desired.Revision && !j.UpdateInProgress && !j.isAwaitingKickOff() {
			p.detectManualEdits(d, j)
		}
		for _, secret := range d.Desired.Secrets {
			if value, provided := p.Secrets.lookup(secret.Name); provided && value != j.live.Conf[secret.Key] &&
				!slices.Contains(d.Needs, secret.Name) {
				d.Refresh, d.Needs = true, append(d.Needs, secret.Name)
				d.addReason("sensitive param %s has a new value", secret.Name)
			}
		}
	}
	if stale {
		d.addReason("runs that have not started take the new workflow, params and settings")
	}
	if isUpdateInProgress {
		d.addReason("an earlier apply did not finish with it")
	}
}

func (p *planner) detectManualEdits(d *draft, j observedJob) {
	before := len(d.change.Drift)
	if d.Desired.AppPath == "" && !strings.HasSuffix(j.live.Path, "/"+documentPath(j.Token)) {
		d.addDrift("its definition was replaced with %s", j.live.Path)
	}
	differences := findDifferentProperties(d.Desired, j.live.Conf)
	for _, key := range slices.Sorted(maps.Keys(differences)) {
		if differences[key] != j.Rewritten[key] {
			d.addDrift("property %s was changed", key)
		}
	}
	if j.live.Concurrency != j.Concurrency {
		d.addDrift("concurrency was changed from %d to %d", j.Concurrency, j.live.Concurrency)
	}
	d.Refresh = d.Refresh || len(d.change.Drift) > before
}

// findDifferentProperties returns the digest of each value in conf that differs from that of instance.
func findDifferentProperties(instance *release.Coordinator, conf oozie.Conf) map[string]release.Digest {
	differences := map[string]release.Digest{}
	for key, value := range instance.Properties {
		// The server substitutes references, and their values may be sensitive.
		if !strings.Contains(value, "${") && strings.TrimSpace(value) != conf[key] {
			differences[key] = release.Sum([]byte(conf[key]))
		}
	}
	return differences
}

// decideFinished plans a successor for a job that has finished before the end of its schedule.
func (p *planner) decideFinished(d *draft, current observedJob) {
	d.Close = true
	p.planSuccessor(d)
	if d.Desired.Schedule != nil {
		if !d.Submit && d.change.Skipped.Count == 0 && !d.hasTimesLeft() {
			d.Close = d.Adopt != nil || current.Phase == phaseClosing
			if d.Close {
				d.addReason("its job has ended")
			}
			return
		}
	}
	switch {
	case d.Desired.Schedule != nil && current.isPurgedEarly(p.Now):
		p.reportPurgedJob(d, current)
	case current.Phase == phaseClosing:
		d.addReason("an earlier apply did not finish with it")
	case d.Desired.Schedule == nil:
		d.Close = false
	case current.live != nil && current.live.isInterrupted():
		d.addDrift("job %s is %s", current.ID, current.live.Status)
	case current.live != nil && current.Schedule != nil && !current.live.End.Equal(current.Schedule.End):
		d.addDrift("its end was changed to %s", formatTimestamp(current.live.End.Time))
	default:
		d.addReason("job %s has reached its end, and the schedule goes on", current.ID)
	}
}

// hasTimesLeft reports whether the desired schedule has a time that is not accounted for, even if it is paused.
func (d *draft) hasTimesLeft() bool {
	return len(computeDue(d.timeline, *d.Desired.Schedule, time.Time{}).ranges) > 0
}

func (p *planner) decideRunning(d *draft, current observedJob) {
	p.detectReplacementReasons(d, current)
	if len(d.replacementReasons) > 0 && d.Desired.PreventDestroy {
		p.rejectDestruction(d, "replace")
	}
	for _, reason := range d.replacementReasons {
		d.addReason("%s, which forces replacement", reason)
	}
	if current.isAwaitingKickOff() {
		b := p.state.ledger.findBundle(current.Bundle)
		if current.live.Status != oozie.Prep {
			d.addDrift("bundle %s is %s", b.ID, current.live.Status)
		}
		if !b.KickOff.Equal(d.KickOff) || d.Desired.Paused ||
			d.Desired.Schedule != nil && !current.DesiredEnd.Equal(d.Desired.Schedule.End) {
			d.addReason("its times have changed")
		}
		if len(d.change.Reasons)+len(d.change.Drift) > 0 {
			p.planReplacement(d)
		}
		return
	}
	p.detectTimeChanges(d, current)
	if len(d.replacementReasons) > 0 ||
		slices.ContainsFunc(d.listOpenJobs(), func(j observedJob) bool { return j.Phase == phaseClosing }) {
		p.planReplacement(d)
		return
	}
	switch wasPaused := current.isPaused(); {
	case d.Desired.Paused && (!wasPaused || !current.Paused):
		d.change.Action = ActionPause
	case !d.Desired.Paused && current.isPausedOrSuspended(p.Now):
		p.planResume(d, current)
	}
	if !d.Close && !d.Desired.Paused && d.Desired.Schedule != nil {
		p.planEarlierTimes(d)
	}
}

func (p *planner) detectReplacementReasons(d *draft, current observedJob) {
	old, desiredInstance := d.entry, d.Desired
	if (current.Schedule == nil) != (desiredInstance.Schedule == nil) {
		d.addReplacementReason("its definition moves into or out of the project")
	}
	if previous := current.Schedule; previous != nil && desiredInstance.Schedule != nil {
		switch {
		case previous.Frequency != desiredInstance.Schedule.Frequency:
			d.addReplacementReason("%s becomes %s", previous.Frequency, desiredInstance.Schedule.Frequency)
		case !previous.Zone.Equal(desiredInstance.Schedule.Zone):
			d.addReplacementReason("timezone %s becomes %s", previous.Zone, desiredInstance.Schedule.Zone)
		case !desiredInstance.Schedule.HasSameTimes(*previous, ceilToMinute(p.Now)) &&
			!p.continuesAfterHandover(d, current) && !p.matchesDesiredSegments(d):
			d.addReplacementReason("start becomes %s", formatTimestamp(desiredInstance.Schedule.Start))
		}
	}
	if d.Adopt != nil || desiredInstance.Schedule == nil {
		return
	}
	renamed := old.Identity != desiredInstance.Identity
	switch {
	case old.Identity.Bundle == "" && desiredInstance.Bundle != "":
		d.addReplacementReason("it joins %s", desiredInstance.Bundle)
	case old.Identity.Bundle != "" && desiredInstance.Bundle == "":
		d.addReplacementReason("it leaves %s", old.Identity.Bundle)
	case old.Identity.Bundle != desiredInstance.Bundle && !d.bundleMoved:
		d.addReplacementReason("it goes from %s to %s", old.Identity.Bundle, desiredInstance.Bundle)
	case !renamed && old.Settings.Name != desiredInstance.Name:
		d.addReplacementReason("name %q becomes %q", old.Settings.Name, desiredInstance.Name)
	case !renamed && old.Settings.BundleName != d.Settings.BundleName:
		d.addReplacementReason("the bundle's name %q becomes %q", old.Settings.BundleName, d.Settings.BundleName)
	case old.Settings.Critical != desiredInstance.Critical:
		d.addReplacementReason("critical becomes %t", desiredInstance.Critical)
	}
}

// continuesAfterHandover reports whether the job starts later than the desired schedule only because its predecessor
// has run the current period.
func (p *planner) continuesAfterHandover(d *draft, current observedJob) bool {
	if !current.Schedule.Start.After(p.Now) {
		return false
	}
	due := computeDue(d.timeline.revertClaims(current.Token, time.Time{}, endOfTime), *d.Desired.Schedule, p.Now)
	open, found := due.findOpenRange()
	first, _ := current.Schedule.Next(time.Time{})
	return found && open.first.Equal(first) && d.Desired.Schedule.HasSameTimes(*current.Schedule, first)
}

// matchesDesiredSegments reports whether the open jobs are the segments of the desired schedule, the first of which
// has not ended.
func (p *planner) matchesDesiredSegments(d *draft) bool {
	open := d.listOpenJobs()
	segments := d.Desired.Schedule.Segments(open[0].Schedule.Start)
	return open[len(open)-1].DesiredEnd.Equal(d.Desired.Schedule.End) &&
		slices.EqualFunc(open, segments, func(j observedJob, segment calendar.Schedule) bool {
			return j.Schedule.Start.Equal(segment.Start)
		})
}

// detectTimeChanges finds changes of the end, and pauses that Howdah did not make.
func (p *planner) detectTimeChanges(d *draft, current observedJob) {
	if d.Desired.Schedule != nil && !current.DesiredEnd.Equal(d.Desired.Schedule.End) {
		d.addReason("end %s becomes %s", formatTimestamp(current.DesiredEnd), formatTimestamp(d.Desired.Schedule.End))
	}
	if current.live.Status.IsSuspended() && !d.Desired.Paused {
		d.addDrift("job %s is %s", current.ID, current.live.Status)
	}
	if current.UpdateInProgress {
		return
	}
	if current.Schedule != nil && !current.live.End.Equal(current.Schedule.End) {
		d.addDrift("its end was changed to %s", formatTimestamp(current.live.End.Time))
	}
	switch paused := current.isPaused(); {
	case paused && !current.Paused:
		d.addDrift("it was paused from %s", formatTimestamp(current.live.Pause.Time))
	case !paused && current.Paused:
		d.addDrift("its pause was lifted")
	case paused && !d.Desired.Paused && !current.isPausedOrSuspended(p.Now):
		d.addReason("its pause time is cleared")
	}
}
