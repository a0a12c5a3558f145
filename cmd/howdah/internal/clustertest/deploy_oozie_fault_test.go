//go:build cluster

package clustertest

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/howdah-hcl/howdah/targets/oozie"
)

// scheduleChangesProject is a project in which var.next causes an update in place, a replacement, a
// stop and a start, while the workflow's script changes. No run is ever due.
const scheduleChangesProject = `project "scheduled" {}
variable "next" {
  type    = bool
  default = false
}
design "shell" "work" {
  script = inline_file("work.sh", "echo ${var.next}\n")
}
coordinator "c" {
  for_each = { updated = "1d", replaced = var.next ? "2d" : "1d", (var.next ? "started" : "stopped") = "1d" }
  name     = each.key
  workflow = design.work
  every    = each.value
  start    = "2090-01-01T00:00Z"
}
`

// faultyOozie proxies requests to the real server, and injects a fault into the request with a given number.
type faultyOozie struct {
	url           string
	calls, failAt atomic.Int64
	processToKill atomic.Pointer[backgroundRun]
	inFlight      sync.RWMutex
}

// disableFault disables the fault once the requests in flight have completed, and returns the number of requests.
func (f *faultyOozie) disableFault() int64 {
	f.inFlight.Lock()
	defer f.inFlight.Unlock()
	f.failAt.Store(0)
	return f.calls.Load()
}

func newFaultyOozie(t *testing.T, p *Project, fault string) *faultyOozie {
	backend, err := url.Parse(strings.TrimSuffix(p.OozieURL, "/oozie"))
	RequireNoError(t, err)
	f, proxy := &faultyOozie{}, httputil.NewSingleHostReverseProxy(backend)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.inFlight.RLock()
		defer f.inFlight.RUnlock()
		// A request that has been sent takes effect even if its sender is killed.
		r = r.WithContext(t.Context())
		if f.calls.Add(1) != f.failAt.Load() {
			proxy.ServeHTTP(w, r)
			return
		}
		if fault != "error before" {
			proxy.ServeHTTP(httptest.NewRecorder(), r)
		}
		if processToKill := f.processToKill.Load(); fault == "crash" && processToKill != nil {
			_ = processToKill.Process.Kill()
		}
		w.WriteHeader(http.StatusBadGateway)
	}))
	t.Cleanup(server.Close)
	f.url = server.URL + "/oozie"
	return f
}

// TestOozieFailsAtEveryCall does for the real Oozie what the deploy package's tests do for the store.
func TestOozieFailsAtEveryCall(t *testing.T) {
	t.Parallel()
	calls := applyWithOozieFault(t, "none", 0)
	t.Logf("3 kinds of fault at each of %d calls", calls)
	for _, fault := range []string{"error before", "error after", "crash"} {
		for at := range calls {
			t.Run(fmt.Sprintf("%s/%d", fault, at+1), func(t *testing.T) {
				t.Parallel()
				applyWithOozieFault(t, fault, at+1)
			})
		}
	}
}

func applyWithOozieFault(t *testing.T, fault string, at int64) (calls int64) {
	const next = "--var=next=true"
	p := NewProject(t, map[string]string{"main.hcl": scheduleChangesProject})
	proxy := newFaultyOozie(t, p, fault)
	p.Edit("target.hcl", p.OozieURL, proxy.url)
	p.Apply()
	proxy.calls.Store(0)
	proxy.failAt.Store(at)
	apply := p.startInBackground("apply", "--auto-approve", next)
	proxy.processToKill.Store(apply)
	apply.waitForResult()
	calls = proxy.disableFault()

	p.RequireSuccess("unlock", "--force")
	AssertNotContains(t, p.Apply(next), "edited on the target", "drift")
	AssertContains(t, p.RequireSuccess("plan", next), "No changes.")
	var names, open []string
	for _, name := range []string{"updated", "replaced", "started", "stopped"} {
		names = append(names, p.Unique+"-"+name)
	}
	jobs, err := p.Oozie.ListCoordinators(t.Context(),
		oozie.Filter{Names: names, Statuses: oozie.CoordinatorJob.UnfinishedStatuses()})
	RequireNoError(t, err)
	for _, job := range jobs {
		if job.End.After(job.Start.AddDate(0, 0, 1)) {
			open = append(open, strings.TrimPrefix(job.Name, p.Unique+"-")+" every "+job.Frequency)
		}
	}
	slices.Sort(open)
	if !slices.Equal(open, []string{"replaced every 2", "started every 1", "updated every 1"}) {
		t.Fatalf("the active schedules are %q", open)
	}
	return calls
}
