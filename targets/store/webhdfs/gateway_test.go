//go:build cluster

package webhdfs_test

import (
	"encoding/pem"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/targets/auth"
	"github.com/howdah-hcl/howdah/targets/store"
	"github.com/howdah-hcl/howdah/targets/store/storetest"
	"github.com/howdah-hcl/howdah/targets/store/webhdfs"
)

// startKnoxProxy starts a proxy for the real WebHDFS that behaves like Knox: it requires a password for every request,
// and rewrites the DataNodes' URLs to its own.
func startKnoxProxy(t *testing.T) *httptest.Server {
	const prefix, data = "/gateway/default", "/gateway/default/webhdfs/data/v1"
	backend := storetest.RequireEnv(t, "HOWDAH_TEST_WEBHDFS")
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			address := backend + strings.TrimPrefix(r.In.URL.RequestURI(), prefix)
			if r.In.URL.Path == data {
				address = r.In.URL.Query().Get("_")
			}
			r.Out.URL, _ = url.Parse(address)
			r.Out.Host = ""
			r.Out.Header.Del("Authorization")
		},
		ModifyResponse: func(response *http.Response) error {
			if response.StatusCode == http.StatusTemporaryRedirect {
				response.Header.Set("Location", data+"?_="+url.QueryEscape(response.Header.Get("Location")))
			}
			return nil
		},
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "deployer" || password != "secret" {
			w.Header().Set("WWW-Authenticate", `BASIC realm="application"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server
}

func TestThroughAGatewayWithAPassword(t *testing.T) {
	gateway, target := startKnoxProxy(t), storetest.ClusterTarget(t)
	target.WebHDFSURL, target.CAFile = gateway.URL+"/gateway/default", filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(target.CAFile,
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gateway.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	text := strings.Repeat("0123456789", 200_000)
	roundTrip := func(password string) (string, error) {
		t.Setenv(auth.PasswordVariable, password)
		s, err := webhdfs.New(target)
		if err == nil {
			err = store.WriteFile(t.Context(), s, "a/b", []byte(text), false)
		}
		if err != nil {
			return "", err
		}
		data, err := store.ReadFile(t.Context(), s, "a/b")
		return string(data), errors.Join(err, s.RemoveAll(t.Context(), "."), s.Close())
	}
	if _, err := roundTrip("wrong"); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("with a wrong password: got %v", err)
	}
	if got, err := roundTrip("secret"); got != text || err != nil {
		t.Errorf("got %d bytes of %d, %v", len(got), len(text), err)
	}
}
