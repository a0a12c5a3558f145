package view

import (
	"fmt"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
	"github.com/howdah-hcl/howdah/schema/calendar"
	"github.com/howdah-hcl/howdah/schema/printable"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

// PrintBackfillPlan describes, on stderr, the backfill that is about to start.
func PrintBackfillPlan(out Output, b *schedule.Backfill, releaseNumber int) {
	w := out.Stderr
	fmt.Fprintf(w, "Backfill of %s, as in release %d: %s, %d at a time\n", printable.Sanitize(b.Job), releaseNumber,
		humanize.Count(b.Runs.Count, "run"), b.Concurrency)
	fmt.Fprintf(w, "  first: %s\n  last:  %s\n", humanize.ZonedTime(b.Runs.First, b.Zone),
		humanize.ZonedTime(b.Last, b.Zone))
	if b.SucceededCount > 0 {
		fmt.Fprintf(w, "  already succeeded, and run again: %s\n", humanize.Count(b.SucceededCount, "time"))
	}
	for _, times := range b.Excluded {
		fmt.Fprintf(w, "  left out: %s from %s, unfinished in job %s\n", humanize.Count(times.Count, "time"),
			humanize.ZonedTime(times.First, b.Zone), times.JobID)
	}
	for _, warning := range b.Warnings {
		fmt.Fprintf(w, "  warning: %s\n", warning)
	}
}

// PrintBackfillJobs prints, unless the format is JSON, the ids of the jobs that a backfill has started.
func PrintBackfillJobs(out Output, sets []schedule.RunSet) {
	for _, set := range sets {
		if out.Format != JSON {
			fmt.Fprintln(out.Stdout, set.JobID)
		}
	}
}

// PrintBackfillJSON prints the result of a backfill, if the format is JSON. finished is nil without --wait.
func PrintBackfillJSON(out Output, backfill *schedule.Backfill, sets []schedule.RunSet, finished []schedule.Run) error {
	if out.Format != JSON {
		return nil
	}
	var ids []string
	for _, set := range sets {
		ids = append(ids, set.JobID)
	}
	return printJSON(out, struct {
		*schedule.Backfill
		JobIDs   []string       `json:"job_ids"`
		Finished []schedule.Run `json:"finished,omitempty"`
	}{backfill, ids, finished})
}

// PrintReruns lists the coordinator runs that were started again, with their previous statuses.
func PrintReruns(out Output, runs []schedule.Run, zone calendar.Zone) {
	for _, run := range runs {
		if out.Format != JSON {
			fmt.Fprintf(out.Stdout, "%s@%d  %s  was %s\n", run.JobID, run.Number, humanize.ZonedTime(run.Time, zone),
				run.Status)
		}
	}
	fmt.Fprintf(out.Stderr, "Running %s again.\n", humanize.Count(len(runs), "run"))
}

// PrintRerunsJSON prints the runs of a rerun, if the format is JSON.
func PrintRerunsJSON(out Output, runs []schedule.Run) error {
	if out.Format != JSON {
		return nil
	}
	return printJSON(out, struct {
		Runs []schedule.Run `json:"runs"`
	}{append([]schedule.Run{}, runs...)})
}

// PrintFinishedRun reports on stderr a run that a command was waiting for.
func PrintFinishedRun(out Output, run schedule.Run, zone calendar.Zone) {
	fmt.Fprintln(out.Stderr, printable.OneLine(
		fmt.Sprintln(humanize.ZonedTime(run.Time, zone), run.Status, run.WorkflowID, run.Error)))
}

// PrintRunsOutcome reports on stderr how many of the runs that a command was waiting for have succeeded.
func PrintRunsOutcome(out Output, succeededCount, totalCount int) {
	fmt.Fprintf(out.Stderr, "%d of %s succeeded.\n", succeededCount, humanize.Count(totalCount, "run"))
}
