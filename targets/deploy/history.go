package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/schedule"
	"github.com/howdah-hcl/howdah/targets/store"
)

// Record is the author, time and source of a release. It outlives the release's manifest
// and is readable by all users, so it lists file names and contains no file content.
type Record struct {
	cluster.Version
	Number     int              `json:"release"`
	Time       time.Time        `json:"time"`
	Author     string           `json:"who"`
	Commit     string           `json:"commit,omitempty"`
	CommitTime time.Time        `json:"commit_time,omitzero"`
	Operation  string           `json:"operation"`
	Summary    Summary          `json:"summary"`
	Changes    []RecordedChange `json:"changes,omitempty"`
	Backups    []Backup         `json:"rescued,omitempty"`
}

// RecordedChange is what a release did to one application.
type RecordedChange struct {
	Address   release.Address `json:"address"`
	Action    Action          `json:"action"`
	MovedFrom release.Address `json:"moved_from,omitempty"`
	// What lists the files and settings that changed.
	What []string          `json:"what,omitempty"`
	Jobs []schedule.Action `json:"jobs,omitempty"`
}

// Backup records where a manual edit or a foreign file was saved. Both paths are relative to the root.
type Backup struct {
	Path    string `json:"path"`
	SavedAs string `json:"saved_as"`
}

func newRecord(plan *Plan, manifest *Manifest) *Record {
	record := &Record{
		Commit: plan.Commit, CommitTime: plan.CommitTime, Operation: plan.Operation, Summary: Summarize(plan.Changes),
	}
	jobs := map[release.Address][]schedule.Action{}
	for _, job := range plan.Jobs.Changes {
		jobs[job.Address] = append(jobs[job.Address], job.Action)
	}
	for _, change := range plan.Changes {
		recorded := RecordedChange{
			Address: change.Address, Action: change.Action, MovedFrom: change.MovedFrom, Jobs: jobs[change.Address],
		}
		if change.Action == Modify {
			for _, file := range change.Files {
				recorded.What = append(recorded.What, file.Source)
			}
			for _, setting := range change.Settings {
				recorded.What = append(recorded.What, setting.Name)
			}
		}
		record.Changes = append(record.Changes, recorded)
	}
	for _, ownedFile := range manifest.Backups {
		record.Backups = append(record.Backups, Backup{ownedFile.Path, SavedFile(ownedFile.Digest)})
	}
	return record
}

// HistoryEntry is a record, and whether gc has kept the release as a rollback target.
type HistoryEntry struct {
	Record
	Kept bool `json:"kept"`
}

// History returns the latest releases, newest first; all of them if limit is 0.
func (s *Deployer) History(ctx context.Context, limit int) ([]*HistoryEntry, error) {
	current, err := readCurrentNumber(ctx, s.Store)
	if err != nil {
		return nil, err
	}
	if limit <= 0 {
		limit = current
	}
	return s.readRecords(ctx, current, max(current-limit, 0))
}

// readRecords reads the records from newest down to after, exclusive.
func (s *Deployer) readRecords(ctx context.Context, newest, after int) ([]*HistoryEntry, error) {
	manifests, err := listReleaseNumbers(ctx, s.Store, releasesDir)
	if err != nil {
		return nil, err
	}
	kept := newSet(manifests)
	entries := []*HistoryEntry{}
	for number := newest; number > after; number-- {
		entries = append(entries, &HistoryEntry{Record{Number: number}, kept[number]})
	}
	return entries, runParallel(ctx, entries, func(ctx context.Context, entry *HistoryEntry) error {
		return store.IgnoreMissing(readDocument(ctx, s.Store, recordFile(entry.Number), &entry.Record))
	})
}

// PlanRollback plans a new release with the applications of release number.
// With number 0 it uses the release before the last one that changed an application.
// After an interruption it then undoes the unfinished apply, or finishes the rollback.
func (s *Deployer) PlanRollback(ctx context.Context, number int, only []string) (*Plan, error) {
	current, err := readState(ctx, s.Store)
	if err != nil {
		return nil, err
	}
	latest := current.manifest.Number
	switch {
	case number == 0 && current.journal.isPending():
		number = cmp.Or(current.journal.RollbackTo, latest)
	case number == 0:
		number, err = s.findPreviousRelease(ctx, latest)
		if err != nil {
			return nil, err
		}
	}
	if number < 1 {
		return nil, errors.New("there is no earlier release to roll back to")
	} else if number > latest {
		return nil, fmt.Errorf("there is no release %d; the target is at release %d", number, latest)
	}
	origin, err := readManifest(ctx, s.Store, number)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("release %d has been removed by gc; `howdah history` shows those that are kept", number)
	} else if err != nil {
		return nil, err
	}
	if err := origin.checkReadable(); err != nil {
		return nil, err
	}
	since, err := s.readRecords(ctx, latest, number-1)
	if err != nil {
		return nil, err
	}
	desired := &release.Release{
		Project: current.manifest.Release.Project, Applications: origin.Release.Applications,
		Moves: reverseMoves(since[:len(since)-1]),
	}
	goal, err := newDesiredState(desired, current.manifest.Release, Scope{Only: only})
	if err != nil {
		return nil, err
	}
	goal.operation, goal.origin = fmt.Sprintf("rollback to %d", number), origin
	plan, err := s.planDesiredState(ctx, current, goal)
	if err != nil {
		return nil, err
	}
	restored := since[len(since)-1]
	plan.Commit, plan.CommitTime, plan.RollbackTo = restored.Commit, restored.CommitTime, number
	plan.KeepsDeployedCommit = goal.only != nil
	plan.addNotInSourceNotice()
	return plan, nil
}

func (p *Plan) addNotInSourceNotice() {
	if !p.Empty() {
		p.Notices = append(p.Notices, Notice{
			Code: NoticeNotInSource, Text: "This changes the target and not the source. The next apply undoes it, " +
				"unless the source is changed to match.",
		})
	}
}

func (s *Deployer) findPreviousRelease(ctx context.Context, current int) (int, error) {
	for number := current; number > 0; number-- {
		var record Record
		if err := readDocument(ctx, s.Store, recordFile(number), &record); err != nil || len(record.Changes) > 0 {
			return number - 1, err
		}
	}
	return 0, nil
}

// reverseMoves reverses the renames in records, which are newest first, so that a rollback restarts no job for them.
func reverseMoves(records []*HistoryEntry) []release.Move {
	// latest maps a former address to the one that the application has now.
	latest := map[release.Address]release.Address{}
	for _, record := range records {
		for _, change := range record.Changes {
			if change.MovedFrom == "" {
				continue
			}
			now, movedAgain := latest[change.Address]
			if !movedAgain {
				now = change.Address
			}
			delete(latest, change.Address)
			latest[change.MovedFrom] = now
		}
	}
	var moves []release.Move
	for _, former := range slices.Sorted(maps.Keys(latest)) {
		if latest[former] != former {
			moves = append(moves, release.Move{From: latest[former], To: former})
		}
	}
	return moves
}
