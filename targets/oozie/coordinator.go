package oozie

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Coordinator is a coordinator job. ListCoordinators does not populate Conf, Total or Actions.
type Coordinator struct {
	ID       string `json:"coordJobId"`
	Name     string `json:"coordJobName"`
	Path     string `json:"coordJobPath"`
	BundleID string `json:"bundleId"`
	Status   Status `json:"status"`
	User     string `json:"user"`
	Conf     Conf   `json:"conf"`
	// Frequency is a count of TimeUnit, or a cron expression.
	Frequency        string `json:"frequency"`
	TimeUnit         string `json:"timeUnit"`
	TimeZone         string `json:"timeZone"`
	Created          Time   `json:"createdTime"`
	Start            Time   `json:"startTime"`
	End              Time   `json:"endTime"`
	Pause            Time   `json:"pauseTime"`
	NextMaterialized Time   `json:"nextMaterializedTime"`
	Concurrency      int    `json:"concurrency"`
	Execution        string `json:"executionPolicy"`
	Throttle         int    `json:"mat_throttling"`
	// Total counts the actions that the query's filter matches.
	Total   int                 `json:"total"`
	Actions []CoordinatorAction `json:"actions"`
}

// CoordinatorAction is one scheduled run.
type CoordinatorAction struct {
	ID      string `json:"id"`
	Number  int    `json:"actionNumber"`
	Nominal Time   `json:"nominalTime"`
	Created Time   `json:"createdTime"`
	Changed Time   `json:"lastModifiedTime"`
	Status  Status `json:"status"`
	// WorkflowID is empty until the run has started.
	WorkflowID string `json:"externalId"`
	// Missing and PushMissing are URIs joined by #; with input logic, see GetMissingDependencies.
	Missing      string `json:"missingDependencies"`
	PushMissing  string `json:"pushMissingDependencies"`
	ErrorCode    Code   `json:"errorCode"`
	ErrorMessage string `json:"errorMessage"`
}

// AllActions is the ActionQuery.Limit that fetches every page.
const AllActions = -1

// ActionQuery selects a coordinator's actions, which are ordered by nominal time. The zero value selects none.
type ActionQuery struct {
	Skip, Limit int
	NewestFirst bool
	// An action must have one of Statuses, if any, and none of NotStatuses.
	Statuses, NotStatuses []Status
	// From is inclusive and Before exclusive.
	From, Before time.Time
}

func (q ActionQuery) encodeFilter() string {
	var terms []string
	for _, status := range q.Statuses {
		terms = append(terms, "status="+string(status))
	}
	for _, status := range q.NotStatuses {
		terms = append(terms, "status!="+string(status))
	}
	if !q.From.IsZero() {
		terms = append(terms, "nominaltime>="+formatFilterTime(roundUpToMinute(q.From)))
	}
	if !q.Before.IsZero() {
		terms = append(terms, "nominaltime<"+formatFilterTime(roundUpToMinute(q.Before)))
	}
	return strings.Join(terms, ";")
}

// GetCoordinator returns a coordinator job with the actions that q selects.
func (c *Client) GetCoordinator(ctx context.Context, id string, q ActionQuery) (*Coordinator, error) {
	query := url.Values{}
	if filter := q.encodeFilter(); filter != "" {
		query.Set("filter", filter)
	}
	if q.NewestFirst {
		query.Set("order", "desc")
	}
	var job *Coordinator
	actions, err := fetchAllPages(q.Skip, q.Limit, func(a CoordinatorAction) string { return a.ID },
		func(offset, length int) (_ []CoordinatorAction, err error) {
			job, err = fetchJSON[*Coordinator](ctx, c,
				newJobRequest(http.MethodGet, id, addPaging(query, offset, length)))
			if err != nil {
				return nil, err
			}
			return job.Actions, nil
		})
	if err != nil {
		return nil, err
	}
	job.Actions = actions
	return job, nil
}

// GetCoordinatorAction returns one action, by an id such as JOB@3.
func (c *Client) GetCoordinatorAction(ctx context.Context, id string) (*CoordinatorAction, error) {
	return fetchJSON[*CoordinatorAction](ctx, c, newShowRequest(id, "info"))
}

// Dependencies are the missing inputs of one action.
type Dependencies struct {
	Number int `json:"id"`
	Inputs []struct {
		Name    string   `json:"dataSet"`
		Missing []string `json:"missingDependencies"`
	} `json:"dataSets"`
}

// GetMissingDependencies returns the missing inputs of the actions with the given numbers. It requires Oozie 5.
func (c *Client) GetMissingDependencies(ctx context.Context, id string, numbers []int) ([]Dependencies, error) {
	r := newShowRequest(id, "missing-dependencies")
	r.query.Set("action-list", formatScope(numbers))
	result, err := fetchJSON[struct{ MissingDependencies []Dependencies }](ctx, c, r)
	return result.MissingDependencies, err
}

func formatScope(numbers []int) string {
	items := make([]string, len(numbers))
	for i, number := range numbers {
		items[i] = strconv.Itoa(number)
	}
	return strings.Join(items, ",")
}

// Update reloads a coordinator's definition and replaces all its properties.
func (c *Client) Update(ctx context.Context, id string, properties map[string]string) error {
	return c.update(ctx, id, properties, false)
}

// DryRunUpdate validates an Update on the server without applying it.
func (c *Client) DryRunUpdate(ctx context.Context, id string, properties map[string]string) error {
	return c.update(ctx, id, properties, true)
}

func (c *Client) update(ctx context.Context, id string, properties map[string]string, dryRun bool) error {
	// The diff would contain secrets, and the server would also log it.
	r := newJobRequest(http.MethodPut, id,
		url.Values{"action": {"update"}, "diff": {"false"}, "dryrun": {strconv.FormatBool(dryRun)}})
	r.properties, r.readOnly = properties, dryRun
	_, err := c.do(ctx, r)
	return err
}

// RerunOptions configures RerunActions.
type RerunOptions struct {
	// Refresh rebuilds the actions from the coordinator's stored definition and properties.
	Refresh bool
	// DeleteOutput deletes the directories of their output events first.
	DeleteOutput bool
	// FailedNodes resumes each action's workflow instead of starting a new one.
	FailedNodes bool
}

// RerunActions reruns finished actions and returns them.
func (c *Client) RerunActions(
	ctx context.Context, id string, numbers []int, options RerunOptions,
) ([]CoordinatorAction, error) {
	return c.sendActionCommand(ctx, id, numbers, url.Values{
		"action":    {"coord-rerun"},
		"refresh":   {strconv.FormatBool(options.Refresh)},
		"nocleanup": {strconv.FormatBool(!options.DeleteOutput)},
		"failed":    {strconv.FormatBool(options.FailedNodes)},
	})
}

// KillActions kills individual actions and returns the affected ones.
func (c *Client) KillActions(ctx context.Context, id string, numbers []int) ([]CoordinatorAction, error) {
	return c.sendActionCommand(ctx, id, numbers, url.Values{"action": {"kill"}})
}

func (c *Client) sendActionCommand(
	ctx context.Context, id string, numbers []int, query url.Values,
) ([]CoordinatorAction, error) {
	// Without a scope, a kill would apply to the whole job.
	if len(numbers) == 0 {
		return nil, nil
	}
	query.Set("type", "action")
	query.Set("scope", formatScope(numbers))
	result, err := fetchJSON[struct{ Actions []CoordinatorAction }](ctx, c, newJobRequest(http.MethodPut, id, query))
	return result.Actions, err
}
