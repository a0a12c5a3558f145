package oozie

import (
	"context"
	"maps"
	"net/url"
	"strings"
)

// ExternalIDProperty is the job property by which FindWorkflow looks up a workflow.
const ExternalIDProperty = "oozie.wf.external.id"

// RerunFailedNodesProperty selects Oozie's own choice of the nodes to rerun, and stays in the job's properties.
// Oozie 4 rejects a list of nodes to skip if the property is present at all, even as false.
const RerunFailedNodesProperty = "oozie.wf.rerun.failnodes"

// Workflow is a workflow job. ListWorkflows does not populate Path, Conf or Actions.
type Workflow struct {
	ID     string `json:"id"`
	Name   string `json:"appName"`
	Path   string `json:"appPath"`
	Status Status `json:"status"`
	User   string `json:"user"`
	Conf   Conf   `json:"conf"`
	// Run counts the reruns.
	Run int `json:"run"`
	// ParentID is a workflow, or a coordinator's action.
	ParentID   string `json:"parentId"`
	ExternalID string `json:"externalId"`
	ConsoleURL string `json:"consoleUrl"`
	Created    Time   `json:"createdTime"`
	Started    Time   `json:"startTime"`
	Ended      Time   `json:"endTime"`
	// Actions are in unspecified order.
	Actions []Action `json:"actions"`
}

// Action is a node that a workflow job has reached.
type Action struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Type is the action's element, "switch", or a name such as ":FORK:".
	Type       string `json:"type"`
	Status     Status `json:"status"`
	Transition string `json:"transition"`
	// Conf is the action's XML, with its expressions evaluated once it has started.
	Conf string `json:"conf"`
	// Data is the captured output, as Java properties.
	Data         string `json:"data"`
	ErrorCode    Code   `json:"errorCode"`
	ErrorMessage string `json:"errorMessage"`
	// ExternalID is a YARN application, a child workflow, or "-".
	ExternalID       string `json:"externalId"`
	ExternalChildIDs string `json:"externalChildIDs"`
	ConsoleURL       string `json:"consoleUrl"`
	UserRetries      int    `json:"userRetryCount"`
	MaxUserRetries   int    `json:"userRetryMax"`
	Started          Time   `json:"startTime"`
	Ended            Time   `json:"endTime"`
}

// IsControlNode reports whether the node is a start, end, kill, fork, join or decision node.
func (a *Action) IsControlNode() bool { return strings.HasPrefix(a.Type, ":") || a.Type == "switch" }

// GetWorkflow returns a workflow job with all its actions.
func (c *Client) GetWorkflow(ctx context.Context, id string) (*Workflow, error) {
	return fetchJSON[*Workflow](ctx, c, newShowRequest(id, "info"))
}

// FindWorkflow returns the id of a workflow with the given ExternalIDProperty, or "".
func (c *Client) FindWorkflow(ctx context.Context, externalID string) (string, error) {
	result, err := fetchJSON[idResponse](ctx, c, newGetRequest(url.Values{"external-id": {externalID}}, "v2", "jobs"))
	return result.ID, err
}

// RerunWorkflow reruns a finished workflow from its current workflow.xml, without the nodes in skip.
// properties override those of the previous run, and must reset RerunFailedNodesProperty if the job has it.
func (c *Client) RerunWorkflow(ctx context.Context, id string, skip []string, properties map[string]string) error {
	all := map[string]string{}
	maps.Copy(all, properties)
	// The setting persists from an earlier rerun, and an empty value would not override it.
	all["oozie.wf.rerun.skip.nodes"] = strings.Join(skip, ",") + ","
	return c.sendCommand(ctx, id, url.Values{"action": {"rerun"}}, all)
}
