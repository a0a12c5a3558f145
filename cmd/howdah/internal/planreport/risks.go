package planreport

import (
	"slices"
	"strings"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

// findRisks fills a.Risks. Each entry is a predicate whose subject is the application's address.
func (a *Application) findRisks() {
	addRisk := func(s RichText) { a.Risks = append(a.Risks, s) }
	if a.Action == deploy.Destroy {
		addRisk(formatRich("is removed, and goes to the trash"))
	}
	for _, file := range a.Files {
		switch file.Cause {
		case deploy.Edited:
			addRisk(formatRich("has drifted: @ was edited on the target; the edit is saved, then replaced", file.Source))
		case deploy.Deleted:
			addRisk(formatRich("has drifted: @ is missing from the target", file.Source))
		case deploy.Foreign:
			addRisk(formatRich("takes over @, which the project did not deploy", file.Source))
		case deploy.Interrupted:
		}
	}
	becomesPublic := func(f deploy.FileChange) bool {
		return f.Action == deploy.Modify && f.Old.Private && !f.New.Private
	}
	if slices.ContainsFunc(a.Files, becomesPublic) {
		addRisk(formatRich("becomes readable to other users"))
	}
	for _, job := range a.Jobs {
		scheduleName := formatRich("its schedule")
		if job.Job != string(a.Address) {
			scheduleName = formatRich("the schedule of @", job.Job)
		}
		for _, drift := range job.Drift {
			addRisk(formatPlain("has drifted: %s", drift))
		}
		switch job.Action {
		case schedule.ActionReplace:
			addRisk(formatRich("has ").concat(scheduleName,
				formatPlain(" replaced: %s", strings.Join(job.Reasons, "; "))))
		case schedule.ActionStop:
			addRisk(formatRich("has ").concat(scheduleName, formatRich(" ended; running workflows finish")))
		case schedule.ActionPause:
			addRisk(formatRich("has ").concat(scheduleName, formatRich(" paused")))
		default:
		}
		if past := job.CatchUp; past.Count > 0 {
			runs := humanize.Count(past.Count, "past run")
			addRisk(formatRich("catches up on ").concat(scheduleName,
				formatPlain(": %s at once, from %s", runs, humanize.UTCTime(past.First))))
		}
		if past := job.Skipped; past.Count > 0 && job.ID != "" {
			runs := humanize.Count(past.Count, "past run")
			addRisk(formatPlain("skips %s of ", runs).concat(scheduleName,
				formatPlain(", from %s", humanize.UTCTime(past.First))))
		}
	}
}

func describeJobChange(job schedule.Change) RichText {
	s := formatPlain("%s ", job.Action).concat(formatRich("@", job.Job))
	if len(job.Reasons) > 0 {
		s = s.concat(formatPlain(" (%s)", strings.Join(job.Reasons, "; ")))
	}
	s = s.concat(formatPlain("; next runs: %s", humanize.TimeList(job.After, job.Zone)))
	if len(job.Before) > 0 && !slices.Equal(job.Before, job.After) {
		s = s.concat(formatPlain(", instead of %s", humanize.TimeList(job.Before, job.Zone)))
	}
	if len(job.Needs) > 0 {
		s = s.concat(formatRich("; apply needs the sensitive params "), formatNames(job.Needs, len(job.Needs)))
	}
	return s
}
