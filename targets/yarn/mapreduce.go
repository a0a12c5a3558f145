package yarn

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

type taskAttempt struct {
	StartTime                            int64
	AssignedContainerID, NodeHTTPAddress string
}

type taskAttemptsReply struct {
	TaskAttempts struct{ TaskAttempt []taskAttempt }
}

// FindMapContainer returns the container of the latest attempt of a MapReduce job's first map task.
func (c *Client) FindMapContainer(ctx context.Context, application *Application) (*Container, error) {
	reply, err := c.listMapAttempts(ctx, application)
	if err != nil {
		return nil, err
	}
	attempts := slices.DeleteFunc(reply.TaskAttempts.TaskAttempt, func(a taskAttempt) bool {
		return a.AssignedContainerID == ""
	})
	if len(attempts) == 0 {
		return nil, fmt.Errorf("a container of the map task of %s: %w", application.ID, ErrNotFound)
	}
	latest := slices.MaxFunc(attempts, func(a, b taskAttempt) int { return int(a.StartTime - b.StartTime) })
	return &Container{application: application, id: latest.AssignedContainerID, nodeHTTPAddress: latest.NodeHTTPAddress}, nil
}

// listMapAttempts asks the application master through YARN's web proxy. Once the job has ended, the proxy redirects to
// the job's page on the history server, which has the same resource under another path.
func (c *Client) listMapAttempts(ctx context.Context, application *Application) (reply taskAttemptsReply, _ error) {
	if application.TrackingURL == "" {
		return reply, fmt.Errorf("the application master of %s: %w", application.ID, ErrNotFound)
	}
	suffix := strings.TrimPrefix(application.ID, "application")
	resource := []string{"mapreduce", "jobs", "job" + suffix, "tasks", "task" + suffix + "_m_000000", "attempts"}
	proxy := application.TrackingURL
	if c.hasExplicitURL {
		proxy = application.resourceManager + "/proxy/" + application.ID
	}
	response, err := c.send(ctx, request{
		base: proxy, path: append([]string{"ws", "v1"}, resource...), accept: "application/json", returnsRedirect: true,
		// Without it, a secure proxy shows a warning page to all but the job's owner.
		query: url.Values{"proxyapproved": {"true"}},
	})
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	if !isRedirect(response) {
		return decodeJSON[taskAttemptsReply](response)
	}
	historyServer, _, isHistory := strings.Cut(response.Header.Get("Location"), "/jobhistory/")
	if !isHistory {
		return reply, fmt.Errorf("the application master or the history of %s: %w", application.ID, ErrNotFound)
	}
	historyServer, err = resolveRedirect(response, historyServer+"/")
	if err != nil {
		return reply, err
	}
	return fetchJSON[taskAttemptsReply](ctx, c, request{
		base: historyServer, path: append([]string{"ws", "v1", "history"}, resource...), timeout: c.getHistoryTimeout(),
	})
}
