// Package yarn reads containers' logs through the web services of Hadoop 2 and 3: the ResourceManager locates a
// container, its NodeManager serves the log until it is aggregated, and the log server serves it afterwards.
package yarn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/auth"
	"github.com/howdah-hcl/howdah/targets/siteconf"
	"github.com/howdah-hcl/howdah/targets/watchdog"
)

// ErrNotFound matches the errors for an application, a container or a log that a server does not have, or not yet.
var ErrNotFound = errors.New("not found")

// Client reads from one cluster as one user. It is safe for concurrent use.
type Client struct {
	addresses addresses
	// hasExplicitURL is true if the target sets yarn_url, which excludes every other ResourceManager.
	hasExplicitURL  bool
	user            string
	scope           auth.Scope
	http            *http.Client
	responseTimeout time.Duration
}

// New returns a client for target. confDir is HADOOP_CONF_DIR, and may be empty. responseTimeout limits the time until
// a ResourceManager or NodeManager starts to respond, and each read of the body. Credentials are sent only to the
// servers that target or the Hadoop configuration names, and not to those that are known only from a response.
func New(target *release.Target, confDir string, responseTimeout time.Duration) (*Client, error) {
	conf, err := siteconf.Load(confDir, "yarn-site.xml", "mapred-site.xml")
	if err != nil {
		return nil, err
	}
	c := &Client{
		addresses: readAddresses(conf), hasExplicitURL: target.YARNURL != "", user: target.User,
		responseTimeout: responseTimeout,
	}
	c.scope = auth.Scope{URLs: append(c.addresses.list(), target.YARNURL), HostPatterns: target.YARNHosts}
	if c.hasExplicitURL {
		// The configuration of another cluster names a log server that does not have this one's logs.
		explicit, err := url.Parse(target.YARNURL)
		if err != nil || !(auth.Scope{URLs: c.addresses.resourceManagers}).Contains(explicit) {
			c.addresses.logServer = ""
		}
		c.addresses.resourceManagers = []string{target.YARNURL}
	}
	c.http, err = auth.NewScopedHTTPClient(target, c.scope)
	return c, err
}

// request is a GET of base, followed by path.
type request struct {
	base  string
	path  []string
	query url.Values
	// accept is the media type of the response.
	accept string
	// returnsRedirect makes a redirect the response, instead of following it.
	returnsRedirect bool
	// timeout overrides the client's responseTimeout.
	timeout time.Duration
}

// send returns a response whose status is 200, or a redirect if r.returnsRedirect is true.
func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	address, err := c.buildURL(r)
	if err != nil {
		return nil, err
	}
	timeout := max(r.timeout, c.responseTimeout)
	ctx, timer := watchdog.Start(ctx, timeout, fmt.Errorf("no response within %s", timeout))
	httpRequest := &http.Request{Method: http.MethodGet, URL: address, Header: http.Header{"Accept": {r.accept}}}
	client := *c.http
	if r.returnsRedirect {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	response, err := client.Do(httpRequest.WithContext(ctx))
	if err != nil {
		timer.Stop()
		if urlErr, isURLError := errors.AsType[*url.Error](err); isURLError {
			err = urlErr.Err
		}
		return nil, fmt.Errorf("cannot reach %s: %w", formatServer(address), err)
	}
	response.Body = timer.WatchBody(response.Body)
	if response.StatusCode == http.StatusOK || r.returnsRedirect && isRedirect(response) {
		return response, nil
	}
	_ = response.Body.Close()
	return nil, c.describeStatus(response)
}

func (c *Client) buildURL(r request) (*url.URL, error) {
	address, err := url.Parse(r.base)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("%q is not an HTTP URL", r.base)
	}
	if address.Path == "" {
		address.Path = "/"
	}
	for _, segment := range r.path {
		address = address.JoinPath(url.PathEscape(segment))
	}
	query := url.Values{"user.name": {c.user}}
	maps.Copy(query, r.query)
	address.RawQuery, address.User = query.Encode(), nil
	return address, nil
}

func isRedirect(response *http.Response) bool { return response.StatusCode/100 == 3 }

// resolveRedirect returns the absolute URL of a location that response redirects to. It rejects one from HTTPS to HTTP.
func resolveRedirect(response *http.Response, location string) (string, error) {
	from := response.Request.URL
	to, err := from.Parse(location)
	if err != nil {
		return "", fmt.Errorf("%s redirects to an invalid URL", formatServer(from))
	}
	return to.String(), auth.CheckRedirectScheme(from, to)
}

func formatServer(address *url.URL) string { return address.Scheme + "://" + address.Host }

func (c *Client) describeStatus(response *http.Response) error {
	address := response.Request.URL
	switch {
	case response.StatusCode == http.StatusNotFound:
		return fmt.Errorf("%s%s: %w", formatServer(address), address.Path, ErrNotFound)
	case response.StatusCode == http.StatusUnauthorized && !c.scope.Contains(address):
		return fmt.Errorf("%s requires authentication, and neither the target nor the Hadoop configuration names it; "+
			"if it belongs to the cluster, add %q to yarn_hosts in the target", formatServer(address), address.Hostname())
	default:
		return fmt.Errorf("%s%s responded with %s", formatServer(address), address.Path, response.Status)
	}
}

// fetchJSON sends r and decodes its response.
func fetchJSON[Reply any](ctx context.Context, c *Client, r request) (reply Reply, err error) {
	r.accept = "application/json"
	response, err := c.send(ctx, r)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	return decodeJSON[Reply](response)
}

func decodeJSON[Reply any](response *http.Response) (reply Reply, err error) {
	const maxBytes = 64 << 20
	err = json.NewDecoder(io.LimitReader(response.Body, maxBytes)).Decode(&reply)
	if err != nil {
		err = fmt.Errorf("the response from %s is not that of YARN's REST API: %w", formatServer(response.Request.URL), err)
	}
	return reply, err
}
