package schedule

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/howdah-hcl/howdah/schema/calendar"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/store"
)

const (
	ledgerFormat = 2
	ledgerFile   = release.StateDir + "/ledger.json"
	// documentDir contains the definitions as they are submitted, one for each job.
	documentDir = release.StateDir + "/ledger.d"
)

// ledger records what has been submitted to Oozie. A rollback does not change it,
// since runs cannot be undone.
type ledger struct {
	cluster.Version
	Entries []*entry     `json:"entries,omitempty"`
	Bundles []*bundleJob `json:"bundles,omitempty"`
	// Format1Backfills is empty once the ledger is migrated.
	Format1Backfills []*format1Backfill `json:"backfills,omitempty"`
}

// entry is the history of one instance of a coordinator. It outlives its block, so
// that a block that is added again does not repeat its times.
type entry struct {
	Identity release.Identity `json:"identity"`
	// PreviousIdentities are the previous identities. They let a rollback, which has no moved block, undo a rename.
	PreviousIdentities []release.Identity `json:"formerly,omitempty"`
	Settings           settings           `json:"settings"`
	Removed            bool               `json:"removed,omitempty"`
	// Jobs are in the order in which they were submitted.
	Jobs     []*job   `json:"jobs,omitempty"`
	Timeline timeline `json:"timeline,omitempty"`
	// Format1Covered is zero once the ledger is migrated.
	Format1Covered time.Time `json:"covered,omitzero"`
	// ReplacementPending is true during a replacement: unassigned times run regardless of catch_up.
	ReplacementPending bool     `json:"owed,omitempty"`
	Adopted            []string `json:"adopted,omitempty"`
}

// settings are those of the last applied release that Oozie does not report.
type settings struct {
	Name           string `json:"name"`
	BundleName     string `json:"bundle_name,omitempty"`
	Critical       bool   `json:"critical,omitempty"`
	PreventDestroy bool   `json:"prevent_destroy,omitempty"`
	Private        bool   `json:"private,omitempty"`
}

func newSettings(r *release.Release, instance *release.Coordinator) settings {
	return settings{
		instance.Name, r.Application(instance.Owner()).Job.Name, instance.Critical, instance.PreventDestroy,
		instance.Private,
	}
}

type phase string

const (
	// phaseOpen jobs have the schedule's future times.
	phaseOpen phase = "open"
	// phaseClosing is set before the job's end time is moved earlier.
	phaseClosing phase = "closing"
	// phaseClosed jobs finish the past times that they have.
	phaseClosed phase = "closed"
)

// job is one coordinator job.
type job struct {
	// Token is the name of the job's document. Oozie lists each job's path, so the token
	// identifies a job whose submission got no response.
	Token string `json:"token"`
	// ID is empty until the job is known to exist.
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	// Submitted is when the ledger recorded the intent to submit the job. It is zero if the submission is known to have
	// failed, and in a ledger that predates the field.
	Submitted time.Time `json:"submitted,omitzero"`
	// StartedBefore is set when the job is closed: each of its earlier runs had started by then.
	StartedBefore time.Time `json:"started_before,omitzero"`
	// Bundle is the token of the bundle job that starts it.
	Bundle string `json:"bundle,omitempty"`
	Phase  phase  `json:"phase"`
	// Schedule is the job's own; nil for a member that is kept outside the project.
	Schedule *calendar.Schedule `json:"schedule,omitempty"`
	// DesiredEnd is the end time in the release. Runs that have started can force a later actual one.
	DesiredEnd  time.Time      `json:"wanted_end,omitzero"`
	Revision    release.Digest `json:"revision,omitempty"`
	Concurrency int            `json:"concurrency,omitempty"`
	Paused      bool           `json:"paused,omitempty"`
	// UpdateInProgress is true while apply changes the job: a difference during that time is not drift.
	UpdateInProgress bool `json:"unsettled,omitempty"`
	// Renewing lists the waiting runs that apply kills in order to materialize them again.
	Renewing       []int    `json:"renewing,omitempty"`
	ReachableFiles []string `json:"reach,omitempty"`
	Unpinned       bool     `json:"unpinned,omitempty"`
	// Rewritten has the digest of each property that the server received with another value than was sent, as it does
	// behind a gateway such as Knox.
	Rewritten map[string]release.Digest `json:"rewritten,omitempty"`
	// OutputsChangedBefore bounds the nominal times whose runs may have had other output paths than the job has now.
	OutputsChangedBefore time.Time `json:"outputs_changed_before,omitzero"`
	// Backfill is set for a job that the backfill command started. Such a job is closed.
	Backfill *backfillSettings `json:"backfill,omitempty"`
}

type backfillSettings struct {
	Concurrency int `json:"concurrency"`
	// IsCancelled is true once apply has removed the runs that had not started.
	IsCancelled bool `json:"cancelled,omitempty"`
}

func (j *job) isBackfill() bool { return j.Backfill != nil }

type bundleJob struct {
	Token   string    `json:"token"`
	ID      string    `json:"id,omitempty"`
	Name    string    `json:"name"`
	KickOff time.Time `json:"kick_off,omitzero"`
}

func documentPath(token string) string { return documentDir + "/" + token + ".xml" }

// listOpenJobs returns the jobs that are not closed, in the order of their times.
func (e *entry) listOpenJobs() []*job {
	return slices.DeleteFunc(slices.Clone(e.Jobs), func(j *job) bool { return j.Phase == phaseClosed })
}

// hasScheduleHistory is false for an entry that has had no job, or only backfills.
func (e *entry) hasScheduleHistory() bool {
	return e.Timeline.hasStarted() || slices.ContainsFunc(e.Jobs, func(j *job) bool { return !j.isBackfill() })
}

func (l *ledger) listJobs() []*job {
	var all []*job
	for _, e := range l.Entries {
		all = append(all, e.Jobs...)
	}
	return all
}

func (l *ledger) listJobsWithoutID() []*job {
	return slices.DeleteFunc(l.listJobs(), func(j *job) bool { return j.ID != "" })
}

// findEntry returns the entry of a deployed instance, or nil.
func (l *ledger) findEntry(instance release.Identity) *entry {
	if i := slices.IndexFunc(l.Entries, func(e *entry) bool { return e.Identity == instance && !e.Removed }); i >= 0 {
		return l.Entries[i]
	}
	return nil
}

// findOrAddEntry is findEntry for an instance that may have had no job yet.
func (l *ledger) findOrAddEntry(instance release.Identity) *entry {
	e := l.findEntry(instance)
	if e == nil {
		e = &entry{Identity: instance}
		l.Entries = append(l.Entries, e)
	}
	return e
}

// findJob returns the job with an id and its entry, or nil.
func (l *ledger) findJob(id string) (*entry, *job) {
	for _, e := range l.Entries {
		if i := slices.IndexFunc(e.Jobs, func(j *job) bool { return j.ID == id }); i >= 0 {
			return e, e.Jobs[i]
		}
	}
	return nil, nil
}

func (l *ledger) findBundle(token string) *bundleJob {
	if i := slices.IndexFunc(l.Bundles, func(b *bundleJob) bool { return b.Token == token }); i >= 0 {
		return l.Bundles[i]
	}
	return nil
}

// dropJobs removes the jobs that shouldDrop selects, and the bundles that have no job left. It returns their tokens.
func (l *ledger) dropJobs(shouldDrop func(*job) bool) (tokens []string) {
	needed := map[string]bool{}
	dropJob := func(j *job) bool {
		if shouldDrop(j) {
			tokens = append(tokens, j.Token)
			return true
		}
		needed[j.Bundle] = true
		return false
	}
	for _, e := range l.Entries {
		e.Jobs = slices.DeleteFunc(e.Jobs, dropJob)
	}
	l.Bundles = slices.DeleteFunc(l.Bundles, func(b *bundleJob) bool {
		if !needed[b.Token] {
			tokens = append(tokens, b.Token)
		}
		return !needed[b.Token]
	})
	return tokens
}

func readLedger(ctx context.Context, files store.Store) (*ledger, error) {
	l := &ledger{}
	err := cluster.ReadDocument(ctx, files, ledgerFile, ledgerFormat, l)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &ledger{Format: ledgerFormat}, nil
	case err != nil:
		return nil, fmt.Errorf("cannot read the ledger of scheduled jobs: %w", err)
	case slices.Contains(l.Entries, nil), slices.Contains(l.Bundles, nil), slices.Contains(l.listJobs(), nil),
		slices.ContainsFunc(l.Format1Backfills, func(b *format1Backfill) bool { return b == nil || b.Job == nil }):
		return nil, fmt.Errorf("%s on the target is corrupt: an entry is null", ledgerFile)
	}
	for _, e := range l.Entries {
		if !e.Timeline.isValid() {
			return nil, fmt.Errorf("%s on the target is corrupt: the timeline of %s is invalid", ledgerFile, e.Identity)
		}
	}
	l.migrateBackfills()
	return l, nil
}

// recorder stores changes to a ledger. Those that arrive during a write share the next one.
type recorder struct {
	files  store.Store
	ledger *ledger

	changeMutex  sync.Mutex
	changeCount  int
	writeMutex   sync.Mutex
	writtenCount int
}

// record calls change, and returns once the changed ledger is stored.
func (r *recorder) record(ctx context.Context, change func()) error {
	r.changeMutex.Lock()
	change()
	r.changeCount++
	own := r.changeCount
	r.changeMutex.Unlock()

	r.writeMutex.Lock()
	defer r.writeMutex.Unlock()
	if r.writtenCount >= own {
		return nil
	}
	r.changeMutex.Lock()
	data, err := cluster.EncodeDocument(r.ledger)
	changes := r.changeCount
	r.changeMutex.Unlock()
	if err == nil {
		err = store.WriteFile(ctx, r.files, ledgerFile, data, false)
	}
	if err == nil {
		r.writtenCount = changes
	}
	return err
}

// readLocked calls read while no change is being made.
func (r *recorder) readLocked(read func()) {
	r.changeMutex.Lock()
	defer r.changeMutex.Unlock()
	read()
}
