package oozie

import "context"

// GetVersion returns the server's build version, such as "5.2.1" or "5.1.0-cdh6.3.2".
func (c *Client) GetVersion(ctx context.Context) (string, error) {
	result, err := fetchJSON[struct{ BuildVersion string }](ctx, c, newGetRequest(nil, "v2", "admin", "build-version"))
	return result.BuildVersion, err
}

// NormalMode is the system mode of a server that accepts jobs.
const NormalMode = "NORMAL"

// GetMode returns NORMAL, NOWEBSERVICE or SAFEMODE.
func (c *Client) GetMode(ctx context.Context) (string, error) {
	result, err := fetchJSON[struct{ SystemMode string }](ctx, c, newGetRequest(nil, "v2", "admin", "status"))
	return result.SystemMode, err
}

// GetConfiguration returns the server's settings. A server may restrict them to administrators.
func (c *Client) GetConfiguration(ctx context.Context) (map[string]string, error) {
	return fetchJSON[map[string]string](ctx, c, newGetRequest(nil, "v2", "admin", "configuration"))
}

// ListSharelibs returns the names of the server's sharelib directories.
func (c *Client) ListSharelibs(ctx context.Context) ([]string, error) {
	result, err := fetchJSON[struct{ Sharelib []struct{ Name string } }](ctx, c,
		newGetRequest(nil, "v2", "admin", "list_sharelib"))
	names := make([]string, len(result.Sharelib))
	for i, library := range result.Sharelib {
		names[i] = library.Name
	}
	return names, err
}
