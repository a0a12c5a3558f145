package oozie

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/howdah-hcl/howdah/schema/jobconf"
)

// The cluster tests use a real server. These tests inject faults that it cannot be made to produce.

func startServer(t *testing.T, handle func(call int, w http.ResponseWriter, r *http.Request)) (*Client, *atomic.Int32) {
	t.Helper()
	calls := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter,
		r *http.Request) {
		handle(int(calls.Add(1)), w, r)
	}))
	t.Cleanup(server.Close)
	client, err := New(server.URL+"/oozie/", "etl", server.Client())
	if err != nil {
		t.Fatal(err)
	}
	return client, calls
}

var faults = map[string]func(http.ResponseWriter){
	"dropped connection": func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
	"gateway timeout":    func(w http.ResponseWriter) { w.WriteHeader(http.StatusGatewayTimeout) },
	"short reply": func(w http.ResponseWriter) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, `{"id":`)
	},
}

func TestReadsAreRetriedAndWritesAreNot(t *testing.T) {
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			once := func(call int, w http.ResponseWriter, _ *http.Request) {
				if call == 1 {
					fault(w)
					return
				}
				fmt.Fprint(w, `{"id":"1-x-W","status":"RUNNING"}`)
			}
			client, _ := startServer(t, once)
			if status, err := client.GetStatus(t.Context(), "1-x-W"); status != Running || err != nil {
				t.Errorf("GetStatus = %q, %v", status, err)
			}
			for _, write := range []func(*Client) error{
				func(c *Client) error { _, err := c.Submit(t.Context(), nil); return err },
				func(c *Client) error { return c.RerunWorkflow(t.Context(), "1-x-W", nil, nil) },
			} {
				client, calls := startServer(t, once)
				if err := write(client); !errors.Is(err, ErrUnknownOutcome) || calls.Load() != 1 {
					t.Errorf("a write made %d calls and returned %v", calls.Load(), err)
				}
			}
		})
	}
}

func TestRetriesAreLimited(t *testing.T) {
	t.Parallel()
	client, calls := startServer(t,
		func(_ int, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	if _, err := client.GetVersion(t.Context()); !errors.Is(err, ErrUnavailable) || errors.Is(err, ErrUnknownOutcome) ||
		calls.Load() != readAttempts {
		t.Errorf("%d calls returned %v", calls.Load(), err)
	}
}

func TestRejectedRequestsHaveKnownOutcome(t *testing.T) {
	client, _ := startServer(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("oozie-error-code", "E1310")
		w.Header().Set("oozie-error-message", "E1310: Bundle Job submission Error: [E0738: required]")
		w.WriteHeader(http.StatusBadRequest)
	})
	_, err := client.Submit(t.Context(), nil)
	if !HasCode(err, "E1310") || !HasCode(err, "E0738") || errors.Is(err, ErrUnknownOutcome) ||
		!strings.HasSuffix(err.Error(), descriptions["E0738"]) {
		t.Errorf("got %v", err)
	}

	closed := httptest.NewServer(nil)
	closed.Close()
	client, _ = New(closed.URL, "etl", http.DefaultClient)
	if _, err := client.Submit(t.Context(), nil); !errors.Is(err, ErrUnavailable) || errors.Is(err, ErrUnknownOutcome) {
		t.Errorf("with the port closed: %v", err)
	}
}

func TestNonOozieResponsesAreRejected(t *testing.T) {
	client, _ := startServer(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			http.Redirect(w, r, "/login", http.StatusFound)
			return
		}
		fmt.Fprint(w, "{}")
	})
	if err := client.Kill(t.Context(), "1-x-W"); err == nil || !strings.Contains(err.Error(), "redirects") {
		t.Errorf("a redirected kill: %v", err)
	}
	if jobs, err := client.ListWorkflows(t.Context(), Filter{}); err == nil {
		t.Errorf("an empty object was decoded as the list %v", jobs)
	}
}

func TestListIsCompleteWhileRowsShift(t *testing.T) {
	const total = 3500
	for _, shift := range []int{0, 40, -40} {
		client, _ := startServer(t, func(call int, w http.ResponseWriter, r *http.Request) {
			offset, _ := strconv.Atoi(r.FormValue("offset"))
			length, _ := strconv.Atoi(r.FormValue("len"))
			var rows []string
			for id := offset - 1 + shift*(call-1); id < total && len(rows) < length; id++ {
				rows = append(rows, fmt.Sprintf(`{"id":"%d"}`, id))
			}
			fmt.Fprintf(w, `{"total":%d,"workflows":[%s]}`, total, strings.Join(rows, ","))
		})
		jobs, err := client.ListWorkflows(t.Context(), Filter{})
		if err != nil || len(jobs) != total {
			t.Fatalf("shifting by %d: %d jobs, %v", shift, len(jobs), err)
		}
		for i, job := range jobs {
			if job.ID != strconv.Itoa(i) {
				t.Fatalf("shifting by %d: row %d is %s", shift, i, job.ID)
			}
		}
	}
}

func TestPropertiesRoundTrip(t *testing.T) {
	client, _ := startServer(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_ = json.NewEncoder(w).Encode(map[string]string{"id": string(body)})
	})
	random := rand.New(rand.NewPCG(1, 2))
	fragments := []string{"&", "<", "]]>", "&amp;", `"`, "'", "\n", "\r", "\t", " ", "${x}", "é", "語", "a"}
	for range 200 {
		value := ""
		for range random.IntN(8) {
			value += fragments[random.IntN(len(fragments))]
		}
		sent, err := client.DryRun(t.Context(), map[string]string{"key": value})
		quoted, _ := json.Marshal(sent)
		var conf Conf
		err = errors.Join(err, json.Unmarshal(quoted, &conf))
		if err != nil || conf["key"] != value || conf[jobconf.UserProperty] != "etl" {
			t.Fatalf("%q round-tripped to %q, %v", value, conf, err)
		}
	}
	for _, value := range []string{"a\x00", "\xff"} {
		if _, err := client.Submit(t.Context(), map[string]string{"key": value}); err == nil {
			t.Errorf("%q was sent", value)
		}
	}
}

func TestSpecialCharactersCannotAlterPathsOrFilters(t *testing.T) {
	client, calls := startServer(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"status":%q}`, r.URL.EscapedPath())
	})
	if path, err := client.GetStatus(t.Context(), "1-x-C@a/b?c"); path != "/oozie/v2/job/1-x-C@a%2Fb%3Fc" ||
		err != nil {
		t.Errorf("the path was %q, %v", path, err)
	}
	if _, err := client.ListWorkflows(t.Context(), Filter{Names: []string{"a;user=b"}}); err == nil {
		t.Error("a name with ; was sent")
	}
	if _, err := client.KillActions(t.Context(), "1-x-C", nil); err != nil || calls.Load() != 1 {
		t.Errorf("killing no actions made a call, or failed: %v", err)
	}
}
