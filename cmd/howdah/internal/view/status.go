package view

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
	"github.com/howdah-hcl/howdah/schema/printable"
	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/deploy"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

type applicationStatus struct {
	*schedule.Status
	// Release is the number of the release that last changed the application.
	Release int `json:"release"`
}

type jsonStatus struct {
	Release      int                 `json:"release"`
	Applications []applicationStatus `json:"applications"`
}

// PrintStatus prints the statuses of the applications deployed at root. history is ordered newest first.
func PrintStatus(
	out Output, root string, releaseNumber int, statuses []*schedule.Status, history []*deploy.HistoryEntry,
) error {
	applications := addReleaseNumbers(statuses, history)
	if out.Format == JSON {
		return printJSON(out, jsonStatus{releaseNumber, applications})
	}
	fmt.Fprintf(out.Stdout, "Release %d at %s\n\n", releaseNumber, root)
	writeStatuses(out.Stdout, applications)
	return nil
}

func addReleaseNumbers(statuses []*schedule.Status, newestFirst []*deploy.HistoryEntry) []applicationStatus {
	changed := map[release.Address]int{}
	for _, entry := range slices.Backward(newestFirst) {
		for _, change := range entry.Changes {
			changed[change.Address] = entry.Number
		}
	}
	applications := make([]applicationStatus, len(statuses))
	for i, status := range statuses {
		applications[i] = applicationStatus{status, max(changed[status.Address], changed[status.Bundle])}
	}
	return applications
}

func writeStatuses(w io.Writer, statuses []applicationStatus) {
	rows := [][]string{{"APPLICATION", "RELEASE", "JOB", "STATE", "LAST RUN", "NEXT RUN"}}
	for _, status := range statuses {
		last, next := "-", "-"
		if status.Last != nil {
			last = humanize.UTCTime(status.Last.Time) + " " + string(status.Last.Status)
		}
		if !status.Next.IsZero() {
			next = humanize.ZonedTime(status.Next, status.Zone)
		}
		rows = append(rows, []string{
			status.Job, strconv.Itoa(status.Release), status.ID, string(status.State), last, next,
		})
	}
	writeColumns(w, "", rows)
	for _, status := range statuses {
		if lines := formatStatusDetails(status.Status); len(lines) > 0 {
			fmt.Fprintln(w, printable.Sanitize("\n"+status.Job+":\n  "+strings.Join(lines, "\n  ")))
		}
	}
}

func formatStatusDetails(status *schedule.Status) (lines []string) {
	const maxFailures = 5
	for _, run := range status.Failures[:min(maxFailures, len(status.Failures))] {
		lines = append(lines, printable.OneLine(
			fmt.Sprintln(humanize.UTCTime(run.Time), run.Status, run.WorkflowID, run.Error)))
	}
	if more := len(status.Failures) - maxFailures; more > 0 {
		lines = append(lines, "and "+humanize.Count(more, "earlier failure"))
	}
	for _, run := range status.Waiting {
		for _, input := range run.Missing {
			line := strings.TrimSpace(humanize.UTCTime(run.Time)+" waits for input "+input.Name) + ": " + input.Paths[0]
			if more := len(input.Paths) - 1; more > 0 {
				line += ", and " + humanize.Count(more, "more path")
			}
			lines = append(lines, line)
		}
		if len(run.Missing) == 0 {
			lines = append(lines, humanize.UTCTime(run.Time)+" waits for Oozie to check its inputs")
		}
	}
	if status.Held {
		lines = append(lines, "a job is held at concurrency 0 and starts no run; unless an apply is in progress, "+
			"`howdah apply` restores its concurrency")
	}
	if status.NeedsApply {
		lines = append(lines, "no job has some of its times; `howdah apply` starts one")
	}
	for _, id := range status.Backfills {
		lines = append(lines, "backfill "+id+" is running")
	}
	return lines
}
