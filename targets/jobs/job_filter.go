package jobs

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// jobFilter separates some applications' jobs from others with the same name: Oozie searches by name only,
// and another root, or another module of this one, may use the same name.
type jobFilter struct {
	service  *Service
	kind     oozie.JobType
	selected map[release.Address]bool
	byName   map[string]release.Address
	// paths caches the application paths of workflows, by group key.
	paths map[string]*string
}

func newJobFilter(service *Service, kind oozie.JobType, applications []*release.Application) *jobFilter {
	f := &jobFilter{
		service: service, kind: kind, selected: map[release.Address]bool{}, byName: map[string]release.Address{},
		paths: map[string]*string{},
	}
	for _, application := range applications {
		f.selected[application.Address], f.byName[application.Name] = true, application.Address
	}
	return f
}

// listJobs returns the applications' jobs, or all jobs if everyone is true. It requests more until it has filter.Limit.
func (f *jobFilter) listJobs(ctx context.Context, filter oozie.Filter, everyone bool) ([]Summary, error) {
	const growthFactor = 4
	for limit := filter.Limit; ; filter.Limit *= growthFactor {
		listed, err := f.service.ListJobs(ctx, f.kind, filter)
		if err != nil {
			return nil, err
		}
		rows := make([]Summary, len(listed))
		for i, job := range listed {
			rows[i] = newSummary(job)
		}
		if err := f.fetchPaths(ctx, rows); err != nil {
			return nil, err
		}
		for i := range rows {
			rows[i].Address, err = f.findOwner(ctx, rows[i])
			if err != nil {
				return nil, err
			}
		}
		exhausted := limit == 0 || len(rows) < filter.Limit
		rows = slices.DeleteFunc(rows, func(row Summary) bool { return !everyone && !f.selected[row.Address] })
		if exhausted || len(rows) >= limit {
			return rows, nil
		}
	}
}

// getGroupKey is equal for jobs that must belong to one application: the runs of a coordinator, if their name is unique.
func (f *jobFilter) getGroupKey(row Summary) string {
	kind, parent, _, err := oozie.ParseID(row.Parent)
	isNameUnique := len(f.service.getCurrentIndex().byName[jobKey{f.kind, row.Name}]) == 1
	if err == nil && kind == oozie.CoordinatorJob && isNameUnique {
		return parent + " " + row.Name
	}
	return row.ID
}

// fetchPaths fetches the application paths that a list of workflows omits.
func (f *jobFilter) fetchPaths(ctx context.Context, rows []Summary) error {
	const maxConcurrency = 16
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrency)
	for _, row := range rows {
		if f.kind != oozie.WorkflowJob || f.byName[row.Name] == "" || f.paths[f.getGroupKey(row)] != nil {
			continue
		}
		path := new(string)
		f.paths[f.getGroupKey(row)] = path
		group.Go(func() error {
			job, err := f.service.Oozie.GetWorkflow(ctx, row.ID)
			if err == nil {
				*path = job.Path
			}
			if cluster.IsJobUnreadable(err) {
				return nil
			}
			return err
		})
	}
	return group.Wait()
}

// findOwner returns the application of a listed job, or "".
func (f *jobFilter) findOwner(ctx context.Context, row Summary) (release.Address, error) {
	if path := f.paths[f.getGroupKey(row)]; path != nil {
		row.Path = *path
	} else if f.kind == oozie.WorkflowJob {
		return "", nil // No selected application has this name.
	}
	return f.service.findOwner(ctx, f.kind, row)
}
