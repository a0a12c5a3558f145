package schedule

import (
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
)

// Format 1 has no timelines. An entry has one time before which everything is done or skipped, and backfills are
// listed apart from the entries. A ledger is migrated when it is read, and stored in the current format at its next
// change.

type format1Backfill struct {
	Identity release.Identity `json:"identity"`
	Job      *job             `json:"job"`
}

// migrateBackfills moves each backfill of format 1 to the entry of its coordinator.
func (l *ledger) migrateBackfills() {
	for _, b := range l.Format1Backfills {
		i := slices.IndexFunc(l.Entries, func(e *entry) bool {
			return e.Identity == b.Identity || slices.Contains(e.PreviousIdentities, b.Identity)
		})
		if i < 0 {
			i, l.Entries = len(l.Entries), append(l.Entries, &entry{Identity: b.Identity})
		}
		b.Job.Phase, b.Job.Backfill = phaseClosed, &backfillSettings{Concurrency: max(1, b.Job.Concurrency)}
		l.Entries[i].Jobs = append(l.Entries[i].Jobs, b.Job)
	}
	l.Format1Backfills = nil
}

// migrateTimelines builds the timelines of a ledger of format 1. It must follow computeBasis, since the saved plans of
// that format contain a digest of the entries without them.
func (l *ledger) migrateTimelines() {
	if l.Format != 1 {
		return
	}
	l.Format = ledgerFormat
	for _, e := range l.Entries {
		e.Timeline = e.Timeline.update(time.Time{}, e.Format1Covered, func(i *interval) {
			i.State = stateDone
			for _, j := range e.Jobs {
				// Otherwise the time is already that of a handover.
				if j.Phase == phaseClosed && !j.isBackfill() && j.Schedule != nil && j.Schedule.End.Equal(i.To) {
					i.Times = new(*j.Schedule)
				}
			}
		})
		e.Format1Covered = time.Time{}
		for _, j := range e.listOpenJobs() {
			end := endOfTime
			if j.Schedule != nil {
				end = j.Schedule.End
			}
			e.Timeline = e.Timeline.claim(j, time.Time{}, end, isUnassigned)
		}
	}
}
