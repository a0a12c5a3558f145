package yarn

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/auth"
)

// The live tests read from real servers of Hadoop 2.7 and 3.3. The servers here inject faults.

const (
	applicationID = "application_1_0001"
	containerID   = "container_1_0001_01_000001"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newClient returns a client whose yarn-site.xml has the names and values in pairs.
func newClient(t *testing.T, target release.Target, pairs ...string) *Client {
	t.Helper()
	text := "<configuration>"
	for pair := range slices.Chunk(pairs, 2) {
		text += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", pair[0], pair[1])
	}
	dir := t.TempDir()
	requireNoError(t, os.WriteFile(filepath.Join(dir, "yarn-site.xml"), []byte(text+"</configuration>"), 0o644))
	target.User = "etl"
	client, err := New(&target, dir, time.Minute)
	requireNoError(t, err)
	return client
}

func startServer(t *testing.T, handler http.HandlerFunc) (address, authority string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL, server.Listener.Addr().String()
}

func handleApplication(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprintf(w, `{"app":{"id":%q,"user":"etl"}}`, applicationID)
}

func handleNever(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func TestAddressesFromTheConfiguration(t *testing.T) {
	const prefix = "yarn.resourcemanager."
	for expected, pairs := range map[string][]string{
		"[] ":               {prefix + "hostname", "0.0.0.0", "mapreduce.jobhistory.webapp.address", "0.0.0.0:19888"},
		"[http://rm:8088] ": {prefix + "hostname", "rm"},
		"[http://rm:1] http://hs:2/jobhistory/logs": {prefix + "hostname", "rm", prefix + "webapp.address",
			"${" + prefix + "hostname}:1", "mapreduce.jobhistory.webapp.address", "hs:2"},
		"[https://a:8090 https://b:2] https://hs/logs": {prefix + "ha.enabled", "true", prefix + "ha.rm-ids", "1, 2, 3",
			"yarn.http.policy", "HTTPS_ONLY", prefix + "hostname.1", "a", prefix + "webapp.address.2", "b:1",
			prefix + "webapp.https.address.2", "b:2", "yarn.log.server.url", "https://hs/logs/"},
	} {
		found := newClient(t, release.Target{}, pairs...).addresses
		if got := fmt.Sprint(found.resourceManagers, " ", found.logServer); got != expected {
			t.Errorf("got %q, expected %q", got, expected)
		}
	}
}

func TestOneResourceManagerOfAPairMayHang(t *testing.T) {
	_, hanging := startServer(t, handleNever)
	_, active := startServer(t, handleApplication)
	client := newClient(t, release.Target{}, "yarn.resourcemanager.ha.enabled", "true", "yarn.resourcemanager.ha.rm-ids",
		"a,b", "yarn.resourcemanager.webapp.address.a", hanging, "yarn.resourcemanager.webapp.address.b", active)
	_, err := client.GetApplication(t.Context(), "job_1_0001", "")
	requireNoError(t, err)
}

func TestExplicitURLOverridesTheConsoleURL(t *testing.T) {
	hanging, _ := startServer(t, handleNever)
	console, _ := startServer(t, func(http.ResponseWriter, *http.Request) { t.Error("the console URL was requested") })
	client := newClient(t, release.Target{YARNURL: hanging})
	client.responseTimeout = time.Millisecond
	_, err := client.GetApplication(t.Context(), applicationID, console+"/proxy/"+applicationID)
	if !strings.Contains(fmt.Sprint(err), "no response within 1ms") {
		t.Errorf("got %v, expected a timeout", err)
	}
}

func TestCredentialsReachOnlyNamedServers(t *testing.T) {
	t.Setenv(auth.PasswordVariable, "secret")
	var passwords []string
	secured, authority := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, isSent := r.BasicAuth(); isSent {
			passwords = append(passwords, password)
			handleApplication(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	})
	standby, _ := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, secured+r.URL.Path, http.StatusTemporaryRedirect)
	})
	for name, test := range map[string]struct {
		target  release.Target
		pairs   []string
		isNamed bool
	}{
		"console URL":       {},
		"redirect":          {target: release.Target{YARNURL: standby}},
		"other host":        {target: release.Target{YARNHosts: []string{"*.example.org"}}},
		"yarn_url":          {target: release.Target{YARNURL: secured}, isNamed: true},
		"redirect to named": {target: release.Target{YARNURL: standby, YARNHosts: []string{"127.0.0.*"}}, isNamed: true},
		"configuration":     {pairs: []string{"yarn.resourcemanager.webapp.address", authority}, isNamed: true},
	} {
		passwords = nil
		_, err := newClient(t, test.target, test.pairs...).GetApplication(t.Context(), applicationID, secured+"/proxy/")
		if (len(passwords) > 0) != test.isNamed || strings.Contains(fmt.Sprint(err), "yarn_hosts") == test.isNamed {
			t.Errorf("%s: the server received %q, and the error is %v", name, passwords, err)
		}
	}
}

func TestLogServerIsUsedWhenTheNodeManagerRejectsTheRequest(t *testing.T) {
	_, nodeManager := startServer(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	page := `<h1>Logs</h1><p>Log Length: 99</p><p>Showing 9 bytes of 99 total.</p><pre>cut` + "\r\n" + `a&lt;b` + "\r\n</pre>"
	logServer, _ := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/node:1/"+containerID+"/"+containerID+"/etl/stdout" {
			fmt.Fprint(w, page)
		} else {
			fmt.Fprint(w, "<h1>Logs</h1><h1>User [etl] is not authorized</h1>")
		}
	})
	client := newClient(t, release.Target{}, "yarn.log.server.url", logServer)
	container := &Container{&Application{Owner: "etl"}, containerID, "node:1", nodeManager}
	log, err := client.ReadLog(t.Context(), container, Stdout, 9)
	if expected := (Log{"a<b\r\n", true}); err != nil || log != expected {
		t.Errorf("got %+v and %v, expected %+v", log, err, expected)
	}
	_, err = client.ReadLog(t.Context(), container, Stderr, 9)
	if text := fmt.Sprint(err); !errors.Is(err, ErrNotFound) || !strings.Contains(text, "yarn_hosts") ||
		!strings.Contains(text, "is not authorized") {
		t.Errorf("got %v, expected both servers' errors", err)
	}
}

func TestReadTailReturnsTheLastBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		text, maxBytes := "abcdefghijklmnopqrstuvwxyz"[:random.IntN(27)], 1+random.IntN(10)
		log, err := readTail(strings.NewReader(text), maxBytes)
		if expected := (Log{text[max(0, len(text)-maxBytes):], len(text) > maxBytes}); err != nil || log != expected {
			t.Fatalf("the last %d bytes of %q: got %+v and %v", maxBytes, text, log, err)
		}
	}
}

func TestExplicitURLOfAnotherClusterExcludesTheConfiguredLogServer(t *testing.T) {
	for yarnURL, expected := range map[string]string{
		"": "http://hs-a/logs", "http://RM-A:8088/": "http://hs-a/logs", "http://rm-b:8088": "",
	} {
		client := newClient(t, release.Target{YARNURL: yarnURL}, "yarn.resourcemanager.hostname", "rm-a",
			"yarn.log.server.url", "http://hs-a/logs")
		if got := client.addresses.logServer; got != expected {
			t.Errorf("yarn_url %q: got the log server %q, expected %q", yarnURL, got, expected)
		}
	}
}

func TestRedirectsFromHTTPSToHTTPAreRejected(t *testing.T) {
	plain, _ := startServer(t, func(http.ResponseWriter, *http.Request) { t.Error("the HTTP server was requested") })
	location := plain + "/jobhistory/logs"
	secured := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/refresh") {
			fmt.Fprintf(w, `<meta http-equiv="refresh" content="1; url=%s">`, location)
		} else {
			http.Redirect(w, r, location, http.StatusFound)
		}
	}))
	t.Cleanup(secured.Close)
	client := newClient(t, release.Target{})
	client.http = secured.Client()
	for _, owner := range []string{"refresh", "status"} {
		application := &Application{ID: applicationID, Owner: owner, MasterLogsURL: secured.URL}
		container := &Container{application, containerID, "node:1", secured.Listener.Addr().String()}
		if _, err := client.readAggregatedLog(t.Context(), container, Stdout, 9); !errors.Is(err, auth.ErrRejected) {
			t.Errorf("the log page by %s: got %v, expected ErrRejected", owner, err)
		}
	}
	_, err := client.FindMapContainer(t.Context(), &Application{ID: applicationID, TrackingURL: secured.URL})
	if !errors.Is(err, auth.ErrRejected) {
		t.Errorf("the job history: got %v, expected ErrRejected", err)
	}
}

func TestStalledLogBodyTimesOut(t *testing.T) {
	_, nodeManager := startServer(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, strings.Repeat("line\n", 100))
		_ = http.NewResponseController(w).Flush()
		handleNever(w, r)
	})
	client := newClient(t, release.Target{})
	client.responseTimeout = 200 * time.Millisecond
	_, err := client.ReadLog(t.Context(), &Container{&Application{}, containerID, "node:1", nodeManager}, Stdout, 1<<10)
	if !strings.Contains(fmt.Sprint(err), "no response within 200ms") {
		t.Errorf("got %v, expected a timeout", err)
	}
}
