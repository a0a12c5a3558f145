package oozie

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Filter selects jobs. A job must match at least one value of each field that is set.
type Filter struct {
	// Names are matched exactly.
	Names    []string
	Users    []string
	Statuses []Status
	// CreatedFrom and CreatedTo are inclusive, and widened to whole minutes.
	CreatedFrom, CreatedTo time.Time
	// Limit keeps only the newest jobs; 0 keeps all.
	Limit int
}

func (f Filter) encode() (string, error) {
	var terms []string
	for _, name := range f.Names {
		terms = append(terms, "name="+name)
	}
	for _, user := range f.Users {
		terms = append(terms, "user="+user)
	}
	for _, status := range f.Statuses {
		terms = append(terms, "status="+string(status))
	}
	if !f.CreatedFrom.IsZero() {
		terms = append(terms, "startcreatedtime="+formatFilterTime(f.CreatedFrom))
	}
	if !f.CreatedTo.IsZero() {
		terms = append(terms, "endcreatedtime="+formatFilterTime(roundUpToMinute(f.CreatedTo)))
	}
	for _, term := range terms {
		if key, value, _ := strings.Cut(term, "="); value == "" || strings.ContainsAny(value, ";=") {
			return "", fmt.Errorf("cannot filter Oozie jobs by %s %q: the value is empty or contains ; or =", key,
				value)
		}
	}
	return strings.Join(terms, ";"), nil
}

// formatFilterTime formats t for a filter, where times are in UTC regardless of the server's time zone.
func formatFilterTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04Z") }

func roundUpToMinute(t time.Time) time.Time { return t.Add(time.Minute - 1).Truncate(time.Minute) }

// ListWorkflows lists workflow jobs, newest first.
func (c *Client) ListWorkflows(ctx context.Context, filter Filter) ([]Workflow, error) {
	return listJobs(ctx, c, WorkflowJob, filter, func(job Workflow) string { return job.ID })
}

// ListCoordinators lists coordinator jobs, newest first.
func (c *Client) ListCoordinators(ctx context.Context, filter Filter) ([]Coordinator, error) {
	return listJobs(ctx, c, CoordinatorJob, filter, func(job Coordinator) string { return job.ID })
}

// ListBundles lists bundle jobs, newest first.
func (c *Client) ListBundles(ctx context.Context, filter Filter) ([]Bundle, error) {
	return listJobs(ctx, c, BundleJob, filter, func(job Bundle) string { return job.ID })
}

// jobsPage is one page of a job list. Only the field of the requested job type is populated.
type jobsPage[Job any] struct {
	Workflows, CoordinatorJobs, BundleJobs []Job
	Total                                  *int
}

func listJobs[Job any](
	ctx context.Context, c *Client, kind JobType, filter Filter, id func(Job) string,
) ([]Job, error) {
	terms, err := filter.encode()
	if err != nil {
		return nil, err
	}
	query := url.Values{"jobtype": {string(kind)}, "filter": {terms}}
	limit := filter.Limit
	if limit == 0 {
		limit = -1
	}
	return fetchAllPages(0, limit, id, func(offset, length int) ([]Job, error) {
		page, err := fetchJSON[jobsPage[Job]](ctx, c, newGetRequest(addPaging(query, offset, length), "v2", "jobs"))
		// Callers treat an empty list as proof that no job exists, so another server's JSON must not decode as one.
		if err == nil && page.Total == nil {
			err = fmt.Errorf("the response from %s is not a job list", c.URL())
		}
		return slices.Concat(page.Workflows, page.CoordinatorJobs, page.BundleJobs), err
	})
}

const (
	pageSize = 1000
	// Pages overlap, so that no row is missed when earlier rows are removed between requests.
	pageOverlap = 100
)

// fetchAllPages returns up to limit rows after the first skip rows, or all of them if limit is negative.
func fetchAllPages[Row any](
	skip, limit int, id func(Row) string, fetch func(offset, length int) ([]Row, error),
) ([]Row, error) {
	var rows []Row
	seen := map[string]bool{}
	for offset := skip; ; offset += pageSize - pageOverlap {
		length := pageSize
		if offset == skip && limit >= 0 {
			length = min(limit, pageSize)
		}
		page, err := fetch(offset, length)
		if err != nil {
			return nil, err
		}
		before := len(rows)
		for _, row := range page {
			if key := id(row); !seen[key] && len(rows) != limit {
				seen[key] = true
				rows = append(rows, row)
			}
		}
		if len(page) < pageSize || len(rows) == limit || len(rows) == before {
			return rows, nil
		}
	}
}

func addPaging(query url.Values, offset, length int) url.Values {
	query = maps.Clone(query)
	query.Set("offset", strconv.Itoa(offset+1))
	query.Set("len", strconv.Itoa(length))
	return query
}
