package auth

import (
	"net/http"
	"net/url"
	"strings"
)

// FindAuthenticatedUser returns the user as whom the server at address executes the requests of client, which is from
// NewHTTPClient and has sent one there. Hadoop's cookie has the name after the server's own mapping of principals.
func FindAuthenticatedUser(client *http.Client, address string) string {
	a := client.Transport.(*authenticator)
	parsed, err := url.Parse(address)
	if err != nil {
		return a.user
	}
	server := a.getOriginState(formatOrigin(parsed))
	for _, cookie := range server.jar.Cookies(parsed) {
		if fields, _ := url.ParseQuery(cookie.Value); cookie.Name == "hadoop.auth" && fields.Get("u") != "" {
			return fields.Get("u")
		}
	}
	if server.negotiate.Load() {
		if login, err := a.login(); err == nil {
			name, _, _ := strings.Cut(login.Credentials.UserName(), "/")
			return name
		}
	}
	return a.user
}
