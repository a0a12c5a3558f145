package oozie

import "context"

// Bundle is a bundle job. ListBundles does not populate Conf or Coordinators.
type Bundle struct {
	ID           string        `json:"bundleJobId"`
	Name         string        `json:"bundleJobName"`
	Path         string        `json:"bundleJobPath"`
	Status       Status        `json:"status"`
	User         string        `json:"user"`
	Conf         Conf          `json:"conf"`
	Created      Time          `json:"createdTime"`
	KickOff      Time          `json:"kickoffTime"`
	Start        Time          `json:"startTime"`
	End          Time          `json:"endTime"`
	Pause        Time          `json:"pauseTime"`
	Coordinators []Coordinator `json:"bundleCoordJobs"`
}

// GetBundle returns a bundle job with the coordinators that it has submitted so far.
func (c *Client) GetBundle(ctx context.Context, id string) (*Bundle, error) {
	return fetchJSON[*Bundle](ctx, c, newShowRequest(id, "info"))
}
