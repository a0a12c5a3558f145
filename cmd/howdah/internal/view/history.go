package view

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/cmd/howdah/internal/humanize"
	"github.com/howdah-hcl/howdah/cmd/howdah/internal/terminal"
	"github.com/howdah-hcl/howdah/schema/printable"
	"github.com/howdah-hcl/howdah/targets/deploy"
)

// PrintHistory lists releases, newest first.
func PrintHistory(out Output, entries []*deploy.HistoryEntry) error {
	if out.Format == JSON {
		return printJSON(out, struct {
			Releases []*deploy.HistoryEntry `json:"releases"`
		}{entries})
	}
	if len(entries) == 0 {
		fmt.Fprintln(out.Stderr, "Nothing has been deployed to this target.")
		return nil
	}
	for i, entry := range entries {
		if i > 0 {
			fmt.Fprintln(out.Stdout)
		}
		writeRelease(out.Stdout, out.Stdout.Palette, entry, i == 0)
	}
	if earlierCount := entries[len(entries)-1].Number - 1; earlierCount > 0 {
		fmt.Fprintf(out.Stderr, "\n--limit 0 also shows the %s before these.\n",
			humanize.Count(earlierCount, "release"))
	}
	return nil
}

func writeRelease(w io.Writer, colors terminal.Palette, entry *deploy.HistoryEntry, isCurrent bool) {
	const maxChanges = 10
	state := ""
	if isCurrent {
		state = " (current)"
	} else if !entry.Kept {
		state = " (removed by gc)"
	}
	fmt.Fprintf(w, "%s%s: %s\n", colors.Bold(fmt.Sprint("Release ", entry.Number)), state,
		printable.OneLine(cmp.Or(entry.Operation, "no record")))
	if entry.Time.IsZero() {
		return
	}
	fmt.Fprintf(w, "  %s by %s", entry.Time.Format(time.RFC3339), printable.OneLine(entry.Author))
	if entry.Commit != "" {
		fmt.Fprintf(w, ", commit %s", printable.OneLine(deploy.AbbreviateCommit(entry.Commit)))
	}
	fmt.Fprintln(w)
	for _, change := range entry.Changes[:min(len(entry.Changes), maxChanges)] {
		details := change.What
		if change.MovedFrom != "" {
			details = append([]string{"moved from " + string(change.MovedFrom)}, details...)
		}
		for _, action := range change.Jobs {
			details = append(details, "job "+string(action))
		}
		line := strings.TrimSuffix(fmt.Sprintf("%s: %s", change.Address, strings.Join(details, ", ")), ": ")
		fmt.Fprintln(w, " ", formatActionSign(colors, change.Action), printable.OneLine(line))
	}
	if more := len(entry.Changes) - maxChanges; more > 0 {
		fmt.Fprintf(w, "  and %d more, which --format json lists\n", more)
	}
	for _, backup := range entry.Backups {
		fmt.Fprintf(w, "  saved the previous content of %s as %s\n", printable.OneLine(backup.Path),
			printable.OneLine(backup.SavedAs))
	}
}

// PrintUnlock reports the lock that was removed. lock is nil if the target was not locked.
func PrintUnlock(out Output, lock *deploy.Lock) {
	if lock == nil {
		fmt.Fprintln(out.Stdout, "The target is not locked.")
		return
	}
	fmt.Fprintf(out.Stdout, "Removed the lock held by %s.\n", printable.OneLine(lock.String()))
}
