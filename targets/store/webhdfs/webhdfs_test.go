package webhdfs_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/store"
	"github.com/howdah-hcl/howdah/targets/store/webhdfs"
)

func newFakeServerStore(t *testing.T, handler func(w http.ResponseWriter, r *http.Request, op string)) *webhdfs.Store {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter,
		r *http.Request) {
		handler(w, r, r.URL.Query().Get("op"))
	}))
	t.Cleanup(server.Close)
	s, err := webhdfs.New(&release.Target{Root: "hdfs://cluster/apps",
		WebHDFSURL: server.URL + "/gateway/default/webhdfs/v1/", User: "u"})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

const tenByteFileStatus = `{"FileStatus":{"type":"FILE","length":10,"fileId":7,"modificationTime":1,"permission":"644"}}`

func TestGatewayWithoutOverwritingRenameIsRejectedBeforeAnyWrite(t *testing.T) {
	s := newFakeServerStore(t, func(w http.ResponseWriter, r *http.Request, op string) {
		if op != "RENAME" || !strings.HasPrefix(r.URL.Path, "/gateway/default/webhdfs/v1/apps/") {
			t.Errorf("got %s", r.URL)
		}
		_, _ = io.WriteString(w, `{"boolean":false}`)
	})
	if err := store.WriteFile(t.Context(), s, "x", nil, false); err == nil || !strings.Contains(err.Error(), "HttpFS") {
		t.Fatalf("got %v", err)
	}
}

func TestShortReadFails(t *testing.T) {
	var opens atomic.Int32
	s := newFakeServerStore(t, func(w http.ResponseWriter, _ *http.Request, op string) {
		switch {
		case op != "OPEN":
			_, _ = io.WriteString(w, tenByteFileStatus)
		case opens.Add(1) == 7:
			_, _ = io.WriteString(w, "0123456789")
		default:
			_, _ = io.WriteString(w, "01234")
		}
	})
	if _, err := store.ReadFile(t.Context(), s, "x"); !errors.Is(err, store.ErrTornRead) {
		t.Fatalf("got %v", err)
	}
	if data, err := store.ReadFile(t.Context(), s, "x"); string(data) != "0123456789" || err != nil {
		t.Fatalf("a later, complete read returned %q, %v", data, err)
	}
}

func TestShortWriteFails(t *testing.T) {
	s := newFakeServerStore(t, func(w http.ResponseWriter, r *http.Request, op string) {
		switch op {
		case "CREATE":
			http.Redirect(w, r, "/data", http.StatusTemporaryRedirect)
		case "":
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusCreated)
		default:
			_, _ = io.WriteString(w, tenByteFileStatus)
		}
	})
	if _, err := s.Create(t.Context(), "x", store.BytesUpload(make([]byte, 11), false)); err == nil ||
		!strings.Contains(err.Error(), "stored 10 bytes of 11") {
		t.Fatalf("got %v", err)
	}
}

func TestAnotherWebServerIsNotAnEmptyRoot(t *testing.T) {
	for _, reply := range []struct {
		status int
		body   string
	}{{404, "<html>Not found</html>"}, {200, "<html>Log in</html>"}, {200, ""}, {200, "{}"}, {302, ""}} {
		s := newFakeServerStore(t, func(w http.ResponseWriter, _ *http.Request, _ string) {
			w.WriteHeader(reply.status)
			_, _ = io.WriteString(w, reply.body)
		})
		_, statErr := s.Stat(t.Context(), "x")
		_, listErr := s.List(t.Context(), ".")
		if got := fmt.Sprint(statErr, listErr); strings.Count(got, "check webhdfs_url") != 2 {
			t.Errorf("response %v: got %s", reply, got)
		}
	}
}

func TestErrorContainsNoDelegationToken(t *testing.T) {
	s := newFakeServerStore(t, func(w http.ResponseWriter, r *http.Request, op string) {
		if op != "CREATE" {
			panic(http.ErrAbortHandler)
		}
		http.Redirect(w, r, "/data?delegation=TOKEN", http.StatusTemporaryRedirect)
	})
	if _, err := s.Create(t.Context(), "x", store.BytesUpload([]byte("x"), false)); !errors.Is(err,
		store.ErrUnavailable) || strings.Contains(err.Error(), "TOKEN") {
		t.Fatalf("got %v", err)
	}
}
