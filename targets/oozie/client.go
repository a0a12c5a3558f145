// Package oozie is a client of Oozie's REST API, version 2. Read requests are retried; a mutating request is sent
// once.
package oozie

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/howdah-hcl/howdah/schema/jobconf"
)

const (
	// A submission makes the server list and parse files on HDFS.
	requestTimeout = 2 * time.Minute
	// The server scans its whole log for one job's lines.
	logTimeout      = 10 * time.Minute
	readAttempts    = 4
	initialBackoff  = 200 * time.Millisecond
	maxResponseSize = 256 << 20
)

// Client sends requests to one server as one user. It is safe for concurrent use.
type Client struct {
	base *url.URL
	user string
	http *http.Client
}

// New returns a client of the server at baseURL, such as http://host:11000/oozie.
// Under simple authentication the server trusts user; otherwise httpClient authenticates.
func New(baseURL, user string, httpClient *http.Client) (*Client, error) {
	base, err := url.Parse(baseURL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("the Oozie URL must have the form http://host:11000/oozie; check oozie_url and " +
			"OOZIE_URL")
	}
	return &Client{base: base, user: user, http: httpClient}, nil
}

// URL returns the server's URL with any password redacted.
func (c *Client) URL() string { return c.base.Redacted() }

// User is the user on whose behalf the client acts.
func (c *Client) User() string { return c.user }

type request struct {
	method string
	path   []string
	query  url.Values
	// properties is the body of a POST or PUT; user.name is added.
	properties map[string]string
	// readOnly marks a POST or PUT that changes nothing, such as a dry run.
	readOnly bool
	timeout  time.Duration
}

func newGetRequest(query url.Values, path ...string) request {
	return request{method: http.MethodGet, path: path, query: query}
}

// fetchJSON sends a request and decodes the JSON of its reply.
func fetchJSON[Reply any](ctx context.Context, c *Client, r request) (Reply, error) {
	var result Reply
	body, err := c.do(ctx, r)
	if err != nil {
		return result, err
	}
	if err := json.Unmarshal(body, &result); err != nil {
		return result, r.markUnknownOutcome(fmt.Errorf("cannot decode the response from %s as an Oozie response: %w",
			c.URL(), err))
	}
	return result, nil
}

func (c *Client) do(ctx context.Context, r request) ([]byte, error) {
	var body []byte
	if r.method != http.MethodGet {
		properties := map[string]string{}
		maps.Copy(properties, r.properties)
		properties[jobconf.UserProperty] = c.user
		var err error
		body, err = jobconf.EncodeXML(properties)
		if err != nil {
			return nil, err
		}
	}
	if r.isMutating() {
		return c.sendOnce(ctx, r, body)
	}
	backoffPolicy := backoff.NewExponentialBackOff()
	backoffPolicy.InitialInterval = initialBackoff
	result, err := backoff.Retry(ctx, func() ([]byte, error) {
		result, err := c.sendOnce(ctx, r, body)
		if err != nil && (!errors.Is(err, ErrUnavailable) || errors.Is(err, context.DeadlineExceeded)) {
			return nil, backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(backoffPolicy), backoff.WithMaxTries(readAttempts))
	return result, backoff.LastError(err)
}

func (r request) isMutating() bool { return r.method != http.MethodGet && !r.readOnly }

// markUnknownOutcome adds ErrUnknownOutcome to err if the request is mutating.
func (r request) markUnknownOutcome(err error) error {
	if !r.isMutating() {
		return err
	}
	return fmt.Errorf("%w; %w", err, ErrUnknownOutcome)
}

func (c *Client) sendOnce(ctx context.Context, r request, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, max(r.timeout, requestTimeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, r.method, c.buildURL(r), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/xml;charset=UTF-8")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.wrapTransportError(r, err)
	}
	defer response.Body.Close()
	// HTTP turns a redirected POST or PUT into a GET, whose success says nothing about the original request.
	if last := response.Request; last != nil && last.Method != r.method {
		return nil, fmt.Errorf("%s redirects to %s://%s; set oozie_url to the server's direct URL", c.URL(),
			last.URL.Scheme, last.URL.Host)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		responseErr := newError(c.URL(), response)
		if responseErr.Code == "" && response.StatusCode >= http.StatusInternalServerError {
			return nil, r.markUnknownOutcome(responseErr)
		}
		return nil, responseErr
	}
	result, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxResponseSize))
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return nil, r.markUnknownOutcome(fmt.Errorf("the response from %s exceeds %d MiB", c.URL(),
			maxResponseSize>>20))
	}
	if err != nil {
		return nil, c.wrapTransportError(r, err)
	}
	return result, nil
}

func (c *Client) buildURL(r request) string {
	address := *c.base
	for _, segment := range r.path {
		address = *address.JoinPath(url.PathEscape(segment))
	}
	query := url.Values{jobconf.UserProperty: {c.user}}
	maps.Copy(query, r.query)
	address.RawQuery = query.Encode()
	return address.String()
}
