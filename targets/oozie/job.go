package oozie

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
)

type idResponse struct {
	ID string `json:"id"`
}

func (c *Client) postJob(
	ctx context.Context, query url.Values, properties map[string]string, readOnly bool,
) (string, error) {
	r := request{method: http.MethodPost, path: []string{"v2", "jobs"}, query: query, properties: properties,
		readOnly: readOnly}
	result, err := fetchJSON[idResponse](ctx, c, r)
	if err == nil && result.ID == "" {
		err = r.markUnknownOutcome(fmt.Errorf("%s returned no job id", c.URL()))
	}
	return result.ID, err
}

// Submit creates a job and returns its id. A workflow then waits for Start; a coordinator or bundle starts
// automatically.
func (c *Client) Submit(ctx context.Context, properties map[string]string) (string, error) {
	return c.postJob(ctx, nil, properties, false)
}

// Run submits a job and starts it immediately.
func (c *Client) Run(ctx context.Context, properties map[string]string) (string, error) {
	return c.postJob(ctx, url.Values{"action": {"start"}}, properties, false)
}

// DryRun validates a submission on the server. It returns "OK" for a workflow, and
// otherwise the resolved definition, with a coordinator's first actions.
func (c *Client) DryRun(ctx context.Context, properties map[string]string) (string, error) {
	return c.postJob(ctx, url.Values{"action": {"dryrun"}}, properties, true)
}

func newJobRequest(method, id string, query url.Values) request {
	return request{method: method, path: []string{"v2", "job", id}, query: query}
}

func newShowRequest(id, view string) request {
	return newJobRequest(http.MethodGet, id, url.Values{"show": {view}})
}

// GetStatus returns the state of a job, or of a coordinator's action.
func (c *Client) GetStatus(ctx context.Context, id string) (Status, error) {
	result, err := fetchJSON[struct{ Status Status }](ctx, c, newShowRequest(id, "status"))
	return result.Status, err
}

// GetDefinition returns a job's XML as it was submitted.
func (c *Client) GetDefinition(ctx context.Context, id string) (string, error) {
	body, err := c.do(ctx, newShowRequest(id, "definition"))
	return string(body), err
}

// LogKind is one of the server's logs.
type LogKind string

// The server's logs.
const (
	FullLog  LogKind = "log"
	ErrorLog LogKind = "errorlog"
)

// GetLog returns all the lines about a job in one of the server's logs.
func (c *Client) GetLog(ctx context.Context, id string, kind LogKind) (string, error) {
	r := newShowRequest(id, string(kind))
	r.timeout = logTimeout
	body, err := c.do(ctx, r)
	return string(body), err
}

// sendCommand sends a PUT. The server returns 200 for many commands that it ignores, so callers must verify the
// job's state afterwards.
func (c *Client) sendCommand(ctx context.Context, id string, query url.Values, properties map[string]string) error {
	r := newJobRequest(http.MethodPut, id, query)
	r.properties = properties
	_, err := c.do(ctx, r)
	return err
}

// Start starts a workflow or bundle that is in PREP.
func (c *Client) Start(ctx context.Context, id string) error {
	return c.sendCommand(ctx, id, url.Values{"action": {"start"}}, nil)
}

// Suspend suspends a job and its running children.
func (c *Client) Suspend(ctx context.Context, id string) error {
	return c.sendCommand(ctx, id, url.Values{"action": {"suspend"}}, nil)
}

// Resume resumes a suspended job.
func (c *Client) Resume(ctx context.Context, id string) error {
	return c.sendCommand(ctx, id, url.Values{"action": {"resume"}}, nil)
}

// Kill kills a job and its running children.
func (c *Client) Kill(ctx context.Context, id string) error {
	return c.sendCommand(ctx, id, url.Values{"action": {"kill"}}, nil)
}

// Change changes a coordinator or bundle: "endtime=T;concurrency=N;pausetime=T",
// with times in the server's zone. An empty pausetime clears it.
func (c *Client) Change(ctx context.Context, id, value string) error {
	return c.sendCommand(ctx, id, url.Values{"action": {"change"}, "value": {value}}, nil)
}
