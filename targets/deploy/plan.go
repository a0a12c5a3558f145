package deploy

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/schedule"
)

// Plan is all that one apply will do. Views read its Report; the rest is for Apply.
type Plan struct {
	Report
	// Target is nil in a comparison of two releases.
	Target *release.Target `json:"target,omitempty"`
	// Release is what the root will contain.
	Release *release.Release `json:"release"`
	Jobs    *schedule.Plan   `json:"jobs,omitempty"`
	Steps   []Step           `json:"steps,omitempty"`
	// Stamps are those of the files that already have their desired content.
	Stamps map[string]string `json:"stamps,omitempty"`
	// Unpacked are the files that belong in a pack, and are in none yet.
	Unpacked []OwnedFile `json:"unpacked,omitempty"`
	// RollbackTo is the release that a rollback restores.
	RollbackTo int `json:"rollback_to,omitempty"`
	// Resumes is the fingerprint of the unfinished apply that the plan was made on.
	Resumes release.Digest `json:"resumes,omitempty"`
	// CommitTime is the committer date of Commit, or zero if it is unknown.
	CommitTime time.Time `json:"commit_time,omitzero"`
	// BaseCommit is the deployed commit that Commit was checked against.
	BaseCommit string `json:"base_commit,omitempty"`
	// KeepsDeployedCommit is true if the plan reverts only some applications, so that the others remain newer.
	KeepsDeployedCommit bool `json:"keeps_deployed_commit,omitempty"`
	// PreviousTarget is the target that the root records, if the plan changes it.
	PreviousTarget string `json:"previous_target,omitempty"`
	// Texts contains both sides of each changed text file, and the files of RunSources. Use Text to read it.
	Texts map[release.Digest]string `json:"texts,omitempty"`
	// RunSources is nil if no coordinator changes, and in a saved plan of a version that did not compare runs.
	RunSources *RunSources `json:"run_sources,omitempty"`

	// comparedTarget is the target for which both releases of a comparison were compiled.
	comparedTarget *release.Target
	content        map[release.Digest]release.Content
	// observedState lets Apply skip reading the state again if observedUnderLock has been held since it was read.
	observedState     *state
	observedUnderLock *heldLock
}

// Report is the part of a plan that is displayed.
type Report struct {
	cluster.Version
	// Operation is "apply", "destroy", "rollback to N" or "restore".
	Operation string `json:"operation"`
	// Base is the release that the plan starts from.
	Base int `json:"base_release"`
	// Commit is the source's, where it is known.
	Commit  string   `json:"commit,omitempty"`
	Changes []Change `json:"changes"`
	Notices []Notice `json:"notices,omitempty"`
}

// Action is the kind of change to an application or a file.
type Action string

// The actions.
const (
	Add     Action = "add"
	Modify  Action = "change"
	Destroy Action = "destroy"
)

// Change is the change to one application.
type Change struct {
	Address release.Address `json:"address"`
	Action  Action          `json:"action"`
	// MovedFrom is the address that it has now, if that differs.
	MovedFrom release.Address `json:"moved_from,omitempty"`
	Settings  []SettingChange `json:"settings,omitempty"`
	Files     []FileChange    `json:"files,omitempty"`
}

// SettingChange is a change to an application's entry in the manifest. Old and New are empty unless they are scalars.
type SettingChange struct {
	Name string `json:"name"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
}

// FileChange is the change to one source file.
type FileChange struct {
	Source string       `json:"source"`
	Role   release.Role `json:"role"`
	Action Action       `json:"action"`
	Cause  Cause        `json:"cause,omitempty"`
	// Old is what the application has now; its path differs from New's where a digest directory does.
	Old *FileVersion `json:"old,omitempty"`
	New *FileVersion `json:"new,omitempty"`
}

// FileVersion is one side of a FileChange.
type FileVersion struct {
	Path    string         `json:"path"`
	Digest  release.Digest `json:"digest"`
	Size    int64          `json:"size"`
	Private bool           `json:"private,omitempty"`
}

// Cause is the reason why a file changes, other than a change of its source.
type Cause string

// The causes.
const (
	// Edited files were changed on the target, and Deleted ones removed from it.
	Edited  Cause = "edited"
	Deleted Cause = "deleted"
	// Foreign files existed before the project used their path.
	Foreign Cause = "foreign"
	// Interrupted files were written or removed by an apply that did not finish.
	Interrupted Cause = "interrupted"
)

// Notice is information for the plan's reader that is not a change.
type Notice struct {
	Address release.Address `json:"address,omitempty"`
	Code    NoticeCode      `json:"code"`
	// Text follows the address, if there is one.
	Text string `json:"text"`
}

// NoticeCode is the kind of a notice.
type NoticeCode string

// The kinds of notice.
const (
	NoticeInterrupted   NoticeCode = "interrupted"
	NoticeWidened       NoticeCode = "widened"
	NoticeStrayFile     NoticeCode = "stray_file"
	NoticeMissingPath   NoticeCode = "missing_path"
	NoticeRunningJobs   NoticeCode = "running_jobs"
	NoticeNotInSource   NoticeCode = "not_in_source"
	NoticeDowngrade     NoticeCode = "downgrade"
	NoticeUnknownCommit NoticeCode = "unknown_commit"
	NoticeTargetRenamed NoticeCode = "target_renamed"
)

// Step is the operation on one path.
type Step struct {
	// OwnedFile is the file that the path will contain, or for a removal the one that the project deployed there.
	OwnedFile
	Op Op `json:"op"`
	// Observed is the file at the path when the plan was made, or nil.
	Observed *ObservedFile `json:"found,omitempty"`
	// NeedsBackup is true if the project did not deploy the observed file.
	NeedsBackup bool `json:"rescue,omitempty"`
	// Steps with a lower Batch run first. Within a batch, an application's steps run in order.
	Batch int `json:"wave"`
}

// Op is the kind of a step.
type Op string

// The kinds of step. OpKeep marks a file that a changed application relies on.
const (
	OpWrite  Op = "write"
	OpRemove Op = "remove"
	OpChmod  Op = "chmod"
	OpKeep   Op = "keep"
)

// Summary counts applications.
type Summary struct {
	Add     int `json:"add"`
	Change  int `json:"change"`
	Destroy int `json:"destroy"`
}

// Summarize counts changes by their action.
func Summarize(changes []Change) Summary {
	counts := map[Action]int{}
	for _, change := range changes {
		counts[change.Action]++
	}
	return Summary{counts[Add], counts[Modify], counts[Destroy]}
}

// Empty reports whether apply has nothing to do.
func (p *Plan) Empty() bool {
	return len(p.Changes) == 0 && len(p.Steps) == 0 && p.Resumes == "" && p.PreviousTarget == ""
}

func (p *Plan) fingerprint() release.Digest {
	data, _ := json.Marshal(p.Steps) // All fields of a Step can be encoded.
	return release.Sum(data)
}

// Plan compares a compiled release with the target. It writes nothing.
func (s *Deployer) Plan(ctx context.Context, desired *release.Release, scope Scope) (*Plan, error) {
	current, err := readState(ctx, s.Store)
	if err != nil {
		return nil, err
	}
	if err := checkRootOwner(desired, current, scope); err != nil {
		return nil, err
	}
	if err := s.checkTargetForApply(current); err != nil {
		return nil, err
	}
	downgrade, err := s.checkDowngrade(ctx, s.Checkout.Commit, s.Checkout.CommitTime, current.provenance)
	if err != nil {
		return nil, err
	}
	goal, err := newDesiredState(desired, current.manifest.Release, scope)
	if err != nil {
		return nil, err
	}
	plan, err := s.planDesiredState(ctx, current, goal)
	if err != nil {
		return nil, err
	}
	plan.setSource(s.Checkout, current.provenance, downgrade, goal.only != nil)
	return plan, nil
}

func (s *Deployer) planDesiredState(ctx context.Context, current *state, goal *desiredState) (*Plan, error) {
	if left := slices.DeleteFunc(slices.Clone(current.journal.Addresses), goal.selects); len(left) > 0 {
		return nil, fmt.Errorf("an apply by %s has not finished with %s; apply the whole project first",
			current.journal.Author, cluster.FormatTruncatedList(left))
	}
	var jobs *schedule.State
	var missing []Notice
	err := runParallel(ctx, []func(context.Context) error{
		func(ctx context.Context) error { return current.inspectFiles(ctx, s.Store, goal) },
		func(ctx context.Context) (err error) {
			jobs, err = s.Schedule().Inspect(ctx, goal.release)
			return err
		},
		func(ctx context.Context) (err error) {
			missing, err = s.checkExternals(ctx, goal)
			return err
		},
	}, func(ctx context.Context, part func(context.Context) error) error { return part(ctx) })
	if err != nil {
		return nil, err
	}
	plan, err := planFiles(goal, current)
	if err != nil {
		return nil, err
	}
	plan.Target, plan.observedState, plan.observedUnderLock = s.Target, current, s.held
	plan.Jobs, err = schedule.NewPlan(goal.release, jobs, schedule.Options{
		Now: s.Now(), Secrets: s.Secrets, Only: goal.selects, Deployed: current.manifest.Release,
		FormerRoots: s.filterFormerRoots(ctx, jobs.ListOtherRoots(), goal.release.Project),
	})
	if err != nil {
		return nil, err
	}
	plan.addJobOnlyChanges()
	plan.Notices = append(plan.Notices, missing...)
	if !s.Target.IsLocal() {
		for _, application := range listAffectedWorkflows(plan, current.manifest.Release) {
			plan.Notices = append(plan.Notices, Notice{application.Address, NoticeRunningJobs,
				"has files in the classic layout that running jobs would see change, " +
					"so apply first makes sure that none runs"})
		}
	}
	if goal.origin != nil {
		if err := s.findContent(ctx, plan, goal.origin, current); err != nil {
			return nil, err
		}
	}
	return plan, plan.loadTexts(ctx, current.manifest.Release, s.Secrets, s.readTextFile)
}

// addJobOnlyChanges adds a Change for each application of which only a job changes.
func (p *Plan) addJobOnlyChanges() {
	listed := map[release.Address]bool{}
	for _, change := range p.Changes {
		listed[change.Address] = true
	}
	for _, job := range p.Jobs.Changes {
		if !listed[job.Address] {
			listed[job.Address] = true
			p.Changes = append(p.Changes, Change{Address: job.Address, Action: Modify})
		}
	}
	slices.SortFunc(p.Changes, func(a, b Change) int { return cmp.Compare(a.Address, b.Address) })
}

// Compare plans desired against base as if base were deployed and unmodified. The result cannot be applied.
func Compare(ctx context.Context, base, desired *release.Release, scope Scope) (*Plan, error) {
	goal, err := newDesiredState(desired, base, scope)
	if err != nil {
		return nil, err
	}
	current := &state{manifest: &Manifest{Release: base}, journal: &journal{}, observed: map[string]*ObservedFile{}}
	files := indexFiles(base)
	for name, file := range files {
		current.observed[name] = &ObservedFile{Digest: file.Digest, Size: file.Size, Private: file.Private}
	}
	plan, err := planFiles(goal, current)
	if err != nil {
		return nil, err
	}
	return plan, plan.loadTexts(ctx, base, nil, func(_ context.Context, name string) ([]byte, error) {
		return release.ReadContent(files[name].Content)
	})
}
