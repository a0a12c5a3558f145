package jobs

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/cluster"
	"github.com/howdah-hcl/howdah/targets/oozie"
)

// Summary is a row of the history.
type Summary struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Address is empty for a job of no known application.
	Address release.Address `json:"address,omitempty"`
	Status  oozie.Status    `json:"status"`
	User    string          `json:"user"`
	// Path is not known in a list of workflows.
	Path string `json:"path,omitempty"`
	// Parent is the workflow, coordinator action or bundle that started the job.
	Parent  string    `json:"parent,omitempty"`
	Created time.Time `json:"created,omitzero"`
	// Started and Ended are a coordinator's start and end settings.
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
}

func newSummary(job cluster.Job) Summary {
	return Summary{
		ID: job.ID, Name: job.Name, Status: job.Status, User: job.User, Path: job.Path, Parent: job.ParentID,
		Created: job.Created, Started: job.Started, Ended: job.Ended,
	}
}

// Query selects jobs from the history.
type Query struct {
	// Applications are addresses or labels. Empty means all of the project's.
	Applications []string
	// Everyone lists the whole server's jobs, and not only the project's.
	Everyone bool
	// Kind is by default that of Applications, and otherwise workflow.
	Kind oozie.JobType
	// Statuses may be in any case.
	Statuses, Users []string
	Since, Until    time.Time
	// Limit keeps only the newest; 0 keeps all.
	Limit int
}

// namesPerRequest keeps a filter well within the 8 KB that proxies allow a URL.
const namesPerRequest = 40

// List returns jobs, newest first. An application's jobs are those with its name that run from the target's root.
func (s *Service) List(ctx context.Context, query Query) ([]Summary, error) {
	kind, applications, err := s.selectApplications(query)
	if err != nil {
		return nil, err
	}
	filter := oozie.Filter{Users: query.Users, CreatedFrom: query.Since, CreatedTo: query.Until, Limit: query.Limit}
	filter.Statuses, err = parseStatuses(kind, query.Statuses)
	if err != nil {
		return nil, err
	}
	ownerFilter := newJobFilter(s, kind, applications)
	batches := slices.Collect(slices.Chunk(slices.Sorted(maps.Keys(ownerFilter.byName)), namesPerRequest))
	if query.Everyone {
		batches = [][]string{nil}
	}
	rows := []Summary{}
	for _, filter.Names = range batches {
		batch, err := ownerFilter.listJobs(ctx, filter, query.Everyone)
		if err != nil {
			return nil, err
		}
		rows = append(rows, batch...)
	}
	slices.SortFunc(rows, func(a, b Summary) int {
		return cmp.Or(b.Created.Compare(a.Created), compareIDs(b.ID, a.ID))
	})
	if query.Limit > 0 {
		rows = rows[:min(len(rows), query.Limit)]
	}
	return rows, nil
}

// compareIDs orders job ids, of the form COUNTER-SERVERSTART-..., by the server's start and then by the counter, which a
// restart resets. It is the only order for the coordinators of Oozie 4, which reports no creation time for them.
func compareIDs(a, b string) int {
	_, serverA, _ := strings.Cut(a, "-")
	_, serverB, _ := strings.Cut(b, "-")
	return cmp.Or(strings.Compare(serverA, serverB), strings.Compare(a, b))
}

// ListOf returns the newest jobs of one application.
func (s *Service) ListOf(ctx context.Context, application *release.Application, limit int) ([]Summary, error) {
	ownerFilter := newJobFilter(s, oozie.JobTypeOf(application.Kind), []*release.Application{application})
	rows, err := ownerFilter.listJobs(ctx, oozie.Filter{Names: []string{application.Name}, Limit: limit}, false)
	return rows[:min(len(rows), limit)], err
}

// selectApplications returns the kind of job to list, and the applications that have such jobs.
func (s *Service) selectApplications(query Query) (oozie.JobType, []*release.Application, error) {
	applications := slices.Concat(s.Source.Applications, s.Deployed.Applications)
	kind := query.Kind
	if len(query.Applications) > 0 {
		selected, err := s.selectAddresses(query.Applications)
		if err != nil {
			return "", nil, err
		}
		applications = slices.DeleteFunc(applications, func(a *release.Application) bool { return !selected[a.Address] })
		if first := oozie.JobTypeOf(applications[0].Kind); kind == "" &&
			!slices.ContainsFunc(applications, func(a *release.Application) bool {
				return oozie.JobTypeOf(a.Kind) != first
			}) {
			kind = first
		}
	}
	kind = cmp.Or(kind, oozie.WorkflowJob)
	return kind, slices.DeleteFunc(applications, func(a *release.Application) bool {
		return oozie.JobTypeOf(a.Kind) != kind
	}), nil
}

func (s *Service) selectAddresses(names []string) (map[release.Address]bool, error) {
	selected, known := map[release.Address]bool{}, s.mergeKnownApplications().Addresses()
	for _, selector := range names {
		found, err := release.Select(selector, known)
		if err != nil {
			return nil, err
		}
		for _, address := range found {
			selected[address] = true
		}
	}
	return selected, nil
}

func parseStatuses(kind oozie.JobType, names []string) ([]oozie.Status, error) {
	var statuses []oozie.Status
	for _, name := range names {
		status := oozie.Status(strings.ToUpper(strings.TrimSpace(name)))
		if !slices.Contains(kind.Statuses(), status) {
			return nil, fmt.Errorf("%q is not a status of these jobs, which can be one of %v", name, kind.Statuses())
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}
