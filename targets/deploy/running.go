package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// listAffectedWorkflows lists the workflows, deployed or being adopted, whose running jobs would be affected by plan:
// by a change to a classic-layout jar or script, or to a sub-workflow that is called by its path.
func listAffectedWorkflows(plan *Plan, deployed *release.Release) []*release.Application {
	changing := map[string]bool{}
	for _, step := range plan.Steps {
		changing[step.Path] = step.Observed != nil && (step.Op == OpWrite || step.Op == OpRemove)
	}
	candidates := slices.Clone(deployed.Applications)
	for _, application := range plan.Release.Applications {
		if previous := deployed.Application(application.Address); previous == nil ||
			previous.Definition != application.Definition || previous.Layout != application.Layout {
			candidates = append(candidates, application)
		}
	}
	changesFile := func(application *release.Application, roles ...release.Role) bool {
		return slices.ContainsFunc(application.Files, func(file release.File) bool {
			return changing[file.Path] && slices.Contains(roles, file.Role)
		})
	}
	findApplication := func(address release.Address) *release.Application {
		return cmp.Or(deployed.Application(address), plan.Release.Application(address))
	}
	changesCallee := func(address release.Address) bool {
		callee := findApplication(address)
		return isCalledByPath(callee) && changesFile(callee, release.RoleCompanion, release.RoleDefinition)
	}
	return slices.DeleteFunc(candidates, func(application *release.Application) bool {
		return application.Kind.IsScheduled() || !changesFile(application, release.RoleCompanion) &&
			!slices.ContainsFunc(listCallees(application, findApplication), changesCallee)
	})
}

var errNoOozie = errors.New("the target has no oozie_url")

// checkRunningJobs returns once no job runs an affected workflow. Oozie runs nothing from a local root.
func (a *applier) checkRunningJobs(ctx context.Context, running cluster.RunningJobsPolicy) error {
	if running == cluster.AllowRunning || a.Target.IsLocal() {
		return nil
	}
	applications := listAffectedWorkflows(a.plan, a.manifest.Release)
	changes := findPathChanges(a.plan, a.manifest.Release)
	if len(applications) == 0 && (len(changes.changed)+len(changes.rewritten) == 0 || a.Oozie == nil) {
		return nil
	}
	changed := &release.Release{Applications: slices.Concat(changes.changed, changes.rewritten)}
	addresses := slices.Compact(slices.Sorted(slices.Values(changed.Addresses())))
	dirs := a.collectJobPaths(applications)
	paths, reported := map[string]string{}, ""
	poller := cluster.Poller{
		InitialInterval: 250 * time.Millisecond, Multiplier: 2, MaxInterval: 10 * time.Second, Timeout: cluster.NoTimeout,
	}
	return poller.WaitUntil(ctx, func() (bool, error) {
		// A run that starts between the two queries is found by the second.
		pending, err := a.listJobsWithDueRuns(ctx, changes)
		var jobs []string
		if err == nil && (len(applications) > 0 || len(changes.removed) > 0) {
			jobs, err = a.listUnfinishedWorkflows(ctx, dirs, collectJobNames(a.manifest, a.next), paths)
		}
		jobs = append(jobs, pending...)
		switch {
		case err != nil:
			return false, fmt.Errorf("running jobs of %s would see their files change (classic layout), "+
				"and Oozie cannot be "+
				"queried for them; --allow-running skips this check: %w", cluster.FormatTruncatedList(addresses), err)
		case len(jobs) == 0:
			return true, nil
		case running == cluster.RejectRunning:
			return false, fmt.Errorf("unfinished jobs use files that this plan changes (classic layout): %s; "+
				"--wait waits for them, and --allow-running skips this check", cluster.FormatTruncatedList(jobs))
		case reported != cluster.FormatTruncatedList(jobs):
			reported = cluster.FormatTruncatedList(jobs)
			a.reportStatus("Waiting for %s", reported)
		}
		return false, nil
	})
}

// collectJobPaths returns the paths, relative to the root, that a job of one of workflows can have: the workflow's own,
// or that of a pinned copy of its definition.
func (a *applier) collectJobPaths(workflows []*release.Application) map[string]bool {
	paths, isListed := map[string]bool{}, map[release.Address]bool{}
	for _, workflow := range workflows {
		paths[workflow.Dir()], paths[workflow.Definition], isListed[workflow.Address] = true, true, true
	}
	for _, ownedFile := range a.manifest.listOwnedFiles() {
		if isListed[release.Address(ownedFile.Source)] {
			paths[path.Dir(ownedFile.Path)], paths[ownedFile.Path] = true, true
		}
	}
	return paths
}

// listUnfinishedWorkflows lists the unfinished workflows whose path relative to the root is in dirs.
// paths caches each job's path, which Oozie's lists omit.
func (s *Deployer) listUnfinishedWorkflows(
	ctx context.Context, dirs, names map[string]bool, paths map[string]string,
) ([]string, error) {
	if s.Oozie == nil {
		return nil, errNoOozie
	}
	jobs, err := s.Oozie.ListWorkflows(ctx, oozie.Filter{Statuses: oozie.WorkflowJob.UnfinishedStatuses()})
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	unknown := slices.DeleteFunc(slices.Clone(jobs), func(job oozie.Workflow) bool { return paths[job.ID] != "" })
	if err := runParallel(ctx, unknown, func(ctx context.Context, row oozie.Workflow) error {
		job, err := s.Oozie.GetWorkflow(ctx, row.ID)
		if err != nil {
			return filterReadError(err, cluster.ConvertWorkflow(&row), names)
		}
		mu.Lock()
		defer mu.Unlock()
		paths[row.ID] = job.Path
		return nil
	}); err != nil {
		return nil, err
	}
	var found []string
	for _, job := range jobs {
		if name, isUnderRoot := cluster.RelativizePath(s.Target, paths[job.ID]); isUnderRoot && dirs[name] {
			found = append(found, fmt.Sprintf("%s (%s)", job.ID, job.Name))
		}
	}
	return found, nil
}

// collectJobNames returns the names under which Oozie runs the applications of manifests.
func collectJobNames(manifests ...*Manifest) map[string]bool {
	names := map[string]bool{}
	for _, manifest := range manifests {
		for _, application := range manifest.listApplications() {
			names[application.Name] = true
		}
	}
	return names
}

// filterReadError returns err, the error from reading job, unless it can be ignored. A shared server accumulates
// jobs that it lists and cannot read, so the error is ignored for a job whose name is not in names.
func filterReadError(err error, job cluster.Job, names map[string]bool) error {
	if err == nil || cluster.IsJobUnreadable(err) && (!names[job.Name] || cluster.IsJobNotFound(err)) {
		return nil
	}
	return fmt.Errorf("cannot read job %s: %w", job.ID, err)
}

// digestDirs is a set of directories such as lib/DIGEST.
type digestDirs map[string]bool

var digestDirPattern = regexp.MustCompile(release.ContentDir + `/[0-9a-zA-Z]+`)

func (d digestDirs) addReferences(texts ...string) {
	for _, text := range texts {
		for _, dir := range digestDirPattern.FindAllString(text, -1) {
			d[dir] = true
		}
	}
}

func (d digestDirs) contains(name string) bool { return d[digestDirPattern.FindString(name)] }

// findContentInUse finds the content that any unfinished job on the server refers to,
// whoever started it. A match under another root only retains more files.
func (s *Deployer) findContentInUse(ctx context.Context, manifests []*Manifest) (digestDirs, error) {
	inUse := digestDirs{}
	if s.Target.IsLocal() {
		return inUse, nil
	}
	if s.Oozie == nil {
		return nil, errNoOozie
	}
	reachableFiles, err := s.Schedule().ListReachableFiles(ctx)
	if err != nil {
		return nil, err
	}
	inUse.addReferences(reachableFiles...)
	names := collectJobNames(manifests...)
	// Parents are listed before children, so that a job which starts meanwhile is covered by one or the other.
	for _, kind := range []oozie.JobType{oozie.BundleJob, oozie.CoordinatorJob, oozie.WorkflowJob} {
		jobs, err := s.ListJobs(ctx, kind, oozie.Filter{Statuses: kind.UnfinishedStatuses()})
		if err != nil {
			return nil, err
		}
		var mu sync.Mutex
		if err := runParallel(ctx, jobs, func(ctx context.Context, row cluster.Job) error {
			document, definitionErr := s.Oozie.GetDefinition(ctx, row.ID)
			job, confErr := s.GetJob(ctx, kind, row.ID)
			mu.Lock()
			defer mu.Unlock()
			inUse.addReferences(append(slices.Collect(maps.Values(job.Conf)), document)...)
			return cmp.Or(filterReadError(definitionErr, row, names), filterReadError(confErr, row, names))
		}); err != nil {
			return nil, err
		}
	}
	return inUse, nil
}
