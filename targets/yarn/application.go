package yarn

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var idPattern = regexp.MustCompile(`^(application|job)(_\d+_\d+)$`)

// IsID reports whether id is that of a YARN application or of a MapReduce job.
func IsID(id string) bool { return idPattern.MatchString(id) }

// Application is a YARN application as its ResourceManager reports it.
type Application struct {
	ID    string `json:"id"`
	Owner string `json:"user"`
	// FinalStatus is UNDEFINED until the application ends, and then SUCCEEDED, FAILED or KILLED.
	FinalStatus string `json:"finalStatus"`
	// Diagnostics is YARN's explanation of the state, such as an exceeded memory limit.
	Diagnostics string `json:"diagnostics"`
	// TrackingURL is the application's page behind YARN's web proxy.
	TrackingURL string `json:"trackingUrl"`
	// MasterLogsURL is the NodeManager's page for the application master's logs.
	MasterLogsURL string `json:"amContainerLogs"`

	resourceManager string
}

// HasFailed reports whether the application has failed or was killed.
func (a *Application) HasFailed() bool { return a.FinalStatus == "FAILED" || a.FinalStatus == "KILLED" }

// GetApplication returns the application or MapReduce job with id. consoleURL is its link from Oozie, and may be empty.
// The candidate ResourceManagers are queried concurrently, since one of a pair may be down. A wrong one cannot have
// id, which contains its ResourceManager's start time.
func (c *Client) GetApplication(ctx context.Context, id, consoleURL string) (*Application, error) {
	id = idPattern.ReplaceAllString(id, "application$2")
	candidates := c.listResourceManagers(consoleURL)
	if len(candidates) == 0 {
		return nil, errors.New("YARN's web address is unknown; set yarn_url in the target, or point HADOOP_CONF_DIR " +
			"at the cluster's configuration")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type result struct {
		index       int
		application *Application
		err         error
	}
	results := make(chan result, len(candidates))
	for i, candidate := range candidates {
		go func() {
			application, err := c.getApplicationFrom(ctx, candidate, id)
			results <- result{i, application, err}
		}()
	}
	errs := make([]error, len(candidates))
	for range candidates {
		r := <-results
		if r.err == nil {
			return r.application, nil
		}
		errs[r.index] = r.err
	}
	return nil, errors.Join(errs...)
}

func (c *Client) listResourceManagers(consoleURL string) []string {
	candidates := c.addresses.resourceManagers
	console, err := url.Parse(consoleURL)
	if c.hasExplicitURL || err != nil || console.Host == "" || slices.Contains(candidates, formatServer(console)) {
		return candidates
	}
	return append(slices.Clone(candidates), formatServer(console))
}

func (c *Client) getApplicationFrom(ctx context.Context, resourceManager, id string) (*Application, error) {
	reply, err := fetchJSON[struct{ App Application }](ctx, c, newClusterRequest(resourceManager, "apps", id))
	switch {
	case errors.Is(err, ErrNotFound):
		return nil, fmt.Errorf("%s does not know %s: it retains only recent applications, or it is not the "+
			"ResourceManager (set yarn_url in the target)", resourceManager, id)
	case err != nil:
		return nil, err
	case reply.App.ID != id:
		return nil, fmt.Errorf("the response from %s does not describe %s", resourceManager, id)
	}
	reply.App.resourceManager = resourceManager
	return &reply.App, nil
}

func newClusterRequest(resourceManager string, path ...string) request {
	return request{base: resourceManager, path: append([]string{"ws", "v1", "cluster"}, path...)}
}

// Container is the location of a container's logs.
type Container struct {
	application *Application
	id          string
	// nodeID is the NodeManager's RPC address, if known, and nodeHTTPAddress its web address: both are host:port.
	nodeID, nodeHTTPAddress string
}

// getNodeManagerURL uses the scheme of the ResourceManager's own link, since one policy applies to all NodeManagers.
func (c *Container) getNodeManagerURL() string {
	if strings.HasPrefix(c.application.MasterLogsURL, "https:") {
		return "https://" + c.nodeHTTPAddress
	}
	return "http://" + c.nodeHTTPAddress
}

// FindMasterContainer returns the container of the application master's latest attempt.
func (c *Client) FindMasterContainer(ctx context.Context, application *Application) (*Container, error) {
	type attempt struct {
		ID                                   int
		ContainerID, NodeID, NodeHTTPAddress string
	}
	reply, err := fetchJSON[struct {
		AppAttempts struct{ AppAttempt []attempt }
	}](ctx, c, newClusterRequest(application.resourceManager, "apps", application.ID, "appattempts"))
	if err != nil {
		return nil, err
	}
	attempts := slices.DeleteFunc(reply.AppAttempts.AppAttempt, func(a attempt) bool { return a.ContainerID == "" })
	if len(attempts) == 0 {
		return nil, fmt.Errorf("a container of %s: %w", application.ID, ErrNotFound)
	}
	latest := slices.MaxFunc(attempts, func(a, b attempt) int { return a.ID - b.ID })
	return &Container{application, latest.ContainerID, latest.NodeID, latest.NodeHTTPAddress}, nil
}

// findNodeID returns the RPC address of the container's NodeManager, which names its aggregated log.
func (c *Client) findNodeID(ctx context.Context, container *Container) (string, error) {
	if container.nodeID != "" {
		return container.nodeID, nil
	}
	reply, err := fetchJSON[struct {
		Nodes struct {
			Node []struct{ ID, NodeHTTPAddress string }
		}
	}](ctx, c, newClusterRequest(container.application.resourceManager, "nodes"))
	if err != nil {
		return "", err
	}
	for _, node := range reply.Nodes.Node {
		if node.NodeHTTPAddress == container.nodeHTTPAddress {
			return node.ID, nil
		}
	}
	return "", fmt.Errorf("the node %s of %s has left the cluster", container.nodeHTTPAddress, container.id)
}
