package jobs

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/schema/jobconf"
	"github.com/howdah-hcl/howdah/targets/oozie"
	"github.com/howdah-hcl/howdah/targets/store/local"
	"github.com/howdah-hcl/howdah/targets/store/storetest"
)

// The live tests use the real server. These tests inject the faults that it cannot be made to have.

func init() { searchTimeout, commandTimeout = 400*time.Millisecond, 200*time.Millisecond }

func newTestService(t *testing.T, handle http.HandlerFunc) *Service {
	t.Helper()
	var mutex sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		handle(w, r)
	}))
	t.Cleanup(server.Close)
	client, err := oozie.New(server.URL, "etl", server.Client())
	if err != nil {
		t.Fatal(err)
	}
	empty := compileProject(t, "")
	return &Service{
		Target: empty.Target, Oozie: client, Store: storetest.NewMemory(),
		Cluster: local.New(t.TempDir()), Deployed: empty.Release, Source: empty.Release,
	}
}

func TestLostReplyNeverMakesASecondJob(t *testing.T) {
	for _, arrived := range []bool{true, false} {
		var submitted []string
		starts := 0
		service := newTestService(t, func(w http.ResponseWriter, r *http.Request) {
			switch label := r.URL.Query().Get("external-id"); r.Method {
			case http.MethodPost:
				body, _ := io.ReadAll(r.Body)
				submitted = append(submitted, string(body))
				panic(http.ErrAbortHandler)
			case http.MethodPut:
				starts++
			default:
				fmt.Fprintf(w, `{"id":%q}`, map[bool]string{true: "1-x-W"}[arrived &&
					strings.Contains(submitted[0], label)])
			}
		})
		deployProject(t, service, touchDesign)
		id, err := prepareSubmission(t, service, "touch").Start(t.Context())
		if len(submitted) != 1 || (err == nil) != arrived || (id == "1-x-W") != arrived || (starts == 1) != arrived {
			t.Errorf("arrived %v: %d submissions and %d starts gave %q, %v", arrived, len(submitted), starts, id, err)
		}
	}
}

func TestRejectionDoesNotQuoteASensitiveValue(t *testing.T) {
	service := newTestService(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("oozie-error-code", "E0803")
		w.Header().Set("oozie-error-message", "cannot parse <arg>s3&amp;cret</arg>")
		w.WriteHeader(http.StatusBadRequest)
	})
	deployProject(t, service, strings.Replace(touchDesign, "{", "{\nparam \"pin\" { sensitive = true }", 1))
	submission := prepareSubmission(t, service, "touch")
	if err := submission.Set("pin", "s3&cret"); err != nil {
		t.Fatal(err)
	}
	_, startErr := submission.Start(t.Context())
	for _, err := range []error{startErr, submission.DryRun(t.Context())} {
		if !oozie.HasCode(err, "E0803") || !strings.Contains(err.Error(), "<arg>"+jobconf.Masked+"</arg>") {
			t.Errorf("got %v", err)
		}
	}
}

func TestIgnoredCommandIsAnError(t *testing.T) {
	service := newTestService(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"status":"RUNNING"}`) })
	if _, err := service.Kill(t.Context(), "1-x-W"); err == nil || !strings.Contains(err.Error(), "no effect") {
		t.Errorf("got %v", err)
	}
}

type eventRecorder []string

func (n *eventRecorder) Step(step Step)     { *n = append(*n, step.Name+" "+string(step.Status)) }
func (n *eventRecorder) Notice(text string) { *n = append(*n, strings.Fields(text)[0]) }

func TestFollowRetriesDuringAnOutageAndStopsAtManualResume(t *testing.T) {
	t.Parallel()
	calls := 0
	service := newTestService(t, func(w http.ResponseWriter, _ *http.Request) {
		const reply = `{"id":"1-x-W","status":%q,"actions":[{"name":"load","type":"java","status":%q,"errorCode":"JA002"}]}`
		switch calls++; {
		case calls <= 2:
			fmt.Fprintf(w, reply, oozie.Running, oozie.Running)
		case calls <= 7:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			fmt.Fprintf(w, reply, oozie.Suspended, oozie.ActionStartManual)
		}
	})
	var events eventRecorder
	job, err := service.Follow(t.Context(), "1-x-W", &events)
	if err != nil || fmt.Sprint(events) != "[load RUNNING Lost load START_MANUAL]" ||
		!strings.Contains(job.Steps[0].Failure.Meaning, "denied") {
		t.Errorf("told %v, and gave %+v, %v", events, job, err)
	}
}

func TestCapturedValuesAreReadAsJavaWroteThem(t *testing.T) {
	actual := decodeCapturedOutput("#\n#Sat Jan 02\n" + `a\ b=${x}\=\u00E9\uD83D\uDC18` + "\n" +
		`path=C\:\\uD83D\\uDC18` + "\n")
	if len(actual) != 2 || actual["a b"] != "${x}=é🐘" || actual["path"] != `C:\uD83D\uDC18` {
		t.Errorf("got %q", actual)
	}
}

func TestFindNewLines(t *testing.T) {
	for _, c := range [][3]string{{"", "a\n", "a\n"}, {"a\n", "a\na\nb\n", "a\nb\n"}, {"a\nb\n", "b\nc\n", "c\n"},
		{"a\nc\n", "a\nb\nc\n", "b\n"}} {
		if actual := findNewLines(c[0], c[1]); actual != c[2] {
			t.Errorf("after %q, %q gives %q", c[0], c[1], actual)
		}
	}
}

func TestOutputIsReadOnlyFromTheTargetsFileSystem(t *testing.T) {
	service := newTestService(t, nil)
	for output, expected := range map[string]string{
		"hdfs://nn/a/b/": "a/b", "hdfs://nn//a": "a", "/a/../../b": "b", "hdfs:///a": "a", "out": "user/etl/out",
		"/":            ".",
		"hdfs://nn2/a": "", "swift://c.s/o": "",
	} {
		if name, reachable := service.resolveJobPath(output, "etl"); reachable != (expected != "") ||
			reachable && name != expected {
			t.Errorf("%s gives %q, %v", output, name, reachable)
		}
	}
}

func TestCheckVersion(t *testing.T) {
	for _, c := range []struct {
		declared, build string
		expected        CheckStatus
	}{
		{"5.2", "5.2.1", Healthy}, {"5.2", "5.3.0-SNAPSHOT", Healthy}, {"5.1", "5.1.0.7.1.7.0-551", Healthy},
		{"4.3", "5.0.0", Healthy},
		{"5.2", "5.1.0-cdh6.3.2", Fault}, {"4.3", "4.1.0", Fault}, {"4.3", "5.2.1", Warning}, {"5.2", "unknown", Warning},
	} {
		if actual := checkVersion(c.declared, c.build); actual.Status != c.expected {
			t.Errorf("%s against %s: %+v", c.declared, c.build, actual)
		}
	}
}
