package auth

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jcmturner/gokrb5/v8/spnego"

	"github.com/howdah-hcl/howdah/schema/release"
)

// PasswordVariable is the environment variable with the Basic authentication password of a gateway such as Knox.
const PasswordVariable = "HOWDAH_PASSWORD"

// ErrRejected marks a request that was not sent because it would be insecure or credentials are unavailable.
// It is not retryable.
var ErrRejected = errors.New("cannot connect securely")

// Scope is the set of servers that may receive credentials.
type Scope struct {
	// URLs each admit their scheme, host and port. Empty ones are ignored.
	URLs []string
	// HostPatterns admit every port of the hosts that they match, in the syntax of path.Match.
	HostPatterns []string
}

// Contains reports whether the server of address may receive credentials.
func (s Scope) Contains(address *url.URL) bool {
	return slices.ContainsFunc(s.URLs, func(admitted string) bool {
		parsed, err := url.Parse(admitted)
		return err == nil && parsed.Host != "" && formatOrigin(parsed) == formatOrigin(address)
	}) || slices.ContainsFunc(s.HostPatterns, func(pattern string) bool {
		// A malformed pattern matches nothing.
		isMatch, _ := path.Match(strings.ToLower(pattern), strings.ToLower(address.Hostname()))
		return isMatch
	})
}

// NewHTTPClient returns the client for a target's Oozie and WebHDFS servers.
func NewHTTPClient(target *release.Target) (*http.Client, error) {
	return NewScopedHTTPClient(target, Scope{URLs: append(target.ListWebHDFSURLs(), target.OozieURL)})
}

// NewScopedHTTPClient returns a client that authenticates with the target's credentials when a server in scope
// challenges it. It has timeouts for connecting and for response headers; callers set the overall timeout.
func NewScopedHTTPClient(target *release.Target, scope Scope) (*http.Client, error) {
	base := &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
		TLSHandshakeTimeout:   10 * time.Second,
		ResponseHeaderTimeout: 2 * time.Minute,
		IdleConnTimeout:       30 * time.Second,
		MaxIdleConnsPerHost:   64,
	}
	if target.CAFile != "" {
		roots, err := loadTrustedRoots(target.CAFile)
		if err != nil {
			return nil, err
		}
		base.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	auth := &authenticator{
		base:     base,
		user:     target.User,
		password: os.Getenv(PasswordVariable),
		login:    sync.OnceValues(func() (*kerberosLogin, error) { return newKerberosLogin(target.Kerberos) }),
		scope:    scope,
		origins:  map[string]*originState{},
	}
	return &http.Client{Transport: auth, CheckRedirect: checkRedirect}, nil
}

func loadTrustedRoots(file string) (*x509.CertPool, error) {
	certificates, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read ca_file: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("ca_file %s contains no certificate in PEM form", file)
	}
	return roots, nil
}

func formatOrigin(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), port)
}

// CheckRedirectScheme rejects a redirect from HTTPS to HTTP, because the new URL may contain a delegation token.
func CheckRedirectScheme(from, to *url.URL) error {
	if from.Scheme == "https" && to.Scheme != "https" {
		return fmt.Errorf("%w: %s redirects to %s, which is not encrypted", ErrRejected, formatOrigin(from),
			formatOrigin(to))
	}
	return nil
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	const maxRedirects = 10
	first := via[0]
	switch {
	case len(via) >= maxRedirects:
		return fmt.Errorf("%w: %s redirects in a loop", ErrRejected, formatOrigin(first.URL))
	case first.Method != http.MethodGet &&
		(formatOrigin(next.URL) != formatOrigin(first.URL) || next.Method != first.Method):
		// A submission's body may contain sensitive params.
		return fmt.Errorf("%w: %s redirects a %s to %s; set that URL in the target", ErrRejected,
			formatOrigin(first.URL), first.Method, formatOrigin(next.URL))
	}
	return CheckRedirectScheme(via[len(via)-1].URL, next.URL)
}

// authenticator adds credentials below the client's redirect handling, so that the URL of each redirect
// determines whether it receives them.
type authenticator struct {
	base           *http.Transport
	user, password string
	login          func() (*kerberosLogin, error)
	scope          Scope

	originsMutex sync.Mutex
	origins      map[string]*originState
}

// originState is the state of an origin that may receive credentials. Each has its own cookie jar, because a shared
// jar would send cookies to every port of the host.
type originState struct {
	jar                 *cookiejar.Jar
	negotiate, password atomic.Bool
}

func (a *authenticator) getOriginState(origin string) *originState {
	a.originsMutex.Lock()
	defer a.originsMutex.Unlock()
	if a.origins[origin] == nil {
		jar, _ := cookiejar.New(nil) // It never returns an error.
		a.origins[origin] = &originState{jar: jar}
	}
	return a.origins[origin]
}

// CloseIdleConnections forwards http.Client's call to the underlying transport.
func (a *authenticator) CloseIdleConnections() { a.base.CloseIdleConnections() }

// RoundTrip implements http.RoundTripper.
func (a *authenticator) RoundTrip(request *http.Request) (*http.Response, error) {
	if !a.scope.Contains(request.URL) {
		return a.sendUnmodified(request)
	}
	to := a.getOriginState(formatOrigin(request.URL))
	isReplayable := request.Body == nil || request.Body == http.NoBody || request.GetBody != nil
	hasSession := len(to.jar.Cookies(request.URL)) > 0
	ticket, password := to.negotiate.Load() && (!hasSession || !isReplayable), to.password.Load()
	response, err := a.sendWithCredentials(request.Clone(request.Context()), to, ticket, password)
	if err != nil || response.StatusCode != http.StatusUnauthorized || ticket || password || !isReplayable {
		return response, err
	}
	challenges := strings.ToLower(strings.Join(response.Header.Values("WWW-Authenticate"), ","))
	ticket, password = strings.Contains(challenges, "negotiate"), strings.Contains(challenges, "basic")
	if !ticket && !password {
		return response, nil
	}
	password = password && (a.password != "" || !ticket)
	to.password.Store(password)
	to.negotiate.Store(!password)
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10)
	_ = response.Body.Close()
	retry := request.Clone(request.Context())
	if request.GetBody != nil {
		retry.Body, err = request.GetBody()
		if err != nil {
			return nil, err
		}
	}
	return a.sendWithCredentials(retry, to, !password, password)
}

func (a *authenticator) sendWithCredentials(
	request *http.Request, to *originState, ticket, password bool,
) (*http.Response, error) {
	var err error
	if ticket {
		err = a.addTicket(request)
	} else if password {
		err = a.addPassword(request)
	}
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		// Not wrapped: fs.ErrNotExist for the ticket cache must not be mistaken for a missing file on the server.
		return nil, fmt.Errorf("%w to %s: %s", ErrRejected, formatOrigin(request.URL), err.Error())
	}
	// Hadoop 2 rejects a user.name that differs from the ticket's principal.
	if query := request.URL.Query(); to.negotiate.Load() && query.Has("user.name") {
		query.Del("user.name")
		request.URL.RawQuery = query.Encode()
	}
	for _, cookie := range to.jar.Cookies(request.URL) {
		request.AddCookie(cookie)
	}
	response, err := a.sendUnmodified(request)
	if err == nil {
		to.jar.SetCookies(request.URL, response.Cookies())
	}
	return response, err
}

func (a *authenticator) sendUnmodified(request *http.Request) (*http.Response, error) {
	response, err := a.base.RoundTrip(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, fmt.Errorf("%w to %s: %w; for a private CA, set ca_file in the target", ErrRejected,
			formatOrigin(request.URL), err)
	}
	return response, err
}

func (a *authenticator) addTicket(request *http.Request) error {
	login, err := a.login()
	if err != nil {
		return err
	}
	host := request.URL.Hostname()
	if !login.Config.LibDefaults.DNSCanonicalizeHostname || isLoopback(host) {
		err := spnego.SetSPNEGOHeader(login.Client, request, "HTTP/"+strings.ToLower(host))
		if err == nil || !login.canonicalizesAsFallback || isLoopback(host) {
			return err
		}
	}
	// With an empty service name the library canonicalizes the host name by DNS, which is krb5.conf's default.
	return spnego.SetSPNEGOHeader(login.Client, request, "")
}

func (a *authenticator) addPassword(request *http.Request) error {
	if a.password == "" {
		return fmt.Errorf("the server requires a password; set %s to the password of user %s", PasswordVariable, a.user)
	}
	if request.URL.Scheme != "https" && !isLoopback(request.URL.Hostname()) {
		return errors.New("the server requires a password over unencrypted HTTP; use an https:// URL")
	}
	request.SetBasicAuth(a.user, a.password)
	return nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
