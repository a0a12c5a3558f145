package auth

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/howdah-hcl/howdah/schema/release"
)

func writeFile(t *testing.T, dir, name, text string) string {
	file := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return file
}

func startServer(t *testing.T, tls bool, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	if tls {
		server.StartTLS()
	} else {
		server.Start()
	}
	return server
}

// handleEcho responds with the request's credentials and body.
func handleEcho(w http.ResponseWriter, r *http.Request) {
	user, password, _ := r.BasicAuth()
	body, _ := io.ReadAll(r.Body)
	_, _ = fmt.Fprintf(w, "%s:%s cookie=%s body=%s", user, password, r.Header.Get("Cookie"), body)
}

// handleGateway requires a password, sets a cookie, and redirects to the query parameter "to".
func handleGateway(w http.ResponseWriter, r *http.Request) {
	if _, password, _ := r.BasicAuth(); password != "secret" {
		w.Header().Set("WWW-Authenticate", `BASIC realm="application"`)
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	http.SetCookie(w, &http.Cookie{Name: "session", Value: "1"})
	if to := r.URL.Query().Get("to"); to != "" {
		http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		return
	}
	handleEcho(w, r)
}

func describeResponse(target *release.Target, method, address string) string {
	client, err := NewHTTPClient(target)
	if err != nil {
		return err.Error()
	}
	request, _ := http.NewRequest(method, address, strings.NewReader("data"))
	response, err := client.Do(request)
	if err != nil {
		return fmt.Sprint("rejected=", errors.Is(err, ErrRejected), " missing=", errors.Is(err, fs.ErrNotExist), " ",
			err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

func assertContains(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("got %q, expected it to contain %q", got, part)
		}
	}
}

func TestCredentialsAreSentOnlyToTargetOrigins(t *testing.T) {
	knox, other, plain, otherGateway := startServer(t, true, handleGateway), startServer(t, true, handleEcho),
		startServer(t, false, handleEcho), startServer(t, true, handleGateway)
	ca := writeFile(t, t.TempDir(), "ca.pem",
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: knox.Certificate().Raw})))
	target := &release.Target{User: "alice", OozieURL: knox.URL + "/oozie", CAFile: ca}

	t.Setenv(PasswordVariable, "")
	assertContains(t, describeResponse(target, "GET", knox.URL), "rejected=true", PasswordVariable)
	t.Setenv(PasswordVariable, "wrong")
	assertContains(t, describeResponse(target, "GET", knox.URL), "401")
	t.Setenv(PasswordVariable, "secret")
	assertContains(t, describeResponse(target, "POST", knox.URL), "200 alice:secret cookie= body=data")
	assertContains(t, describeResponse(target, "POST", knox.URL+"?to=/next"),
		"200 alice:secret cookie=session=1 body=data")
	// These servers differ from the gateway only in their port.
	assertContains(t, describeResponse(target, "GET", knox.URL+"?to="+other.URL), "200 : cookie= ")
	assertContains(t, describeResponse(target, "GET", knox.URL+"?to="+otherGateway.URL), "401")
	assertContains(t, describeResponse(target, "POST", knox.URL+"?to="+other.URL), "rejected=true", "redirects a POST")
	assertContains(t, describeResponse(target, "GET", knox.URL+"?to="+plain.URL), "rejected=true", "not encrypted")

	target.CAFile = ""
	assertContains(t, describeResponse(target, "GET", knox.URL), "rejected=true", "set ca_file")
	target.CAFile = writeFile(t, t.TempDir(), "ca.der", string(knox.Certificate().Raw))
	assertContains(t, describeResponse(target, "GET", knox.URL), "no certificate in PEM form")
}

func TestPasswordNeedsTLS(t *testing.T) {
	request := httptest.NewRequest("GET", "http://knox.example.org/", nil)
	err := (&authenticator{user: "alice", password: "secret"}).addPassword(request)
	if err == nil || request.Header.Get("Authorization") != "" {
		t.Fatalf("got %v and %v", err, request.Header)
	}
}

func TestMissingTicketIsExplained(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("KRB5_CONFIG", writeFile(t, dir, "krb5.conf", "[libdefaults]\n default_realm = EXAMPLE.ORG\n"))
	server := startServer(t, false, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Negotiate")
		w.WriteHeader(http.StatusUnauthorized)
	})
	target := &release.Target{OozieURL: server.URL}
	for cache, expected := range map[string]string{
		filepath.Join(dir, "absent"):   "no such file",
		writeFile(t, dir, "empty", ""): "not a ticket cache",
		"KEYRING:persistent:1000":      "of type KEYRING",
	} {
		t.Setenv("KRB5CCNAME", cache)
		assertContains(t, describeResponse(target, "GET", server.URL), "rejected=true missing=false", expected, "kinit")
	}
	target.Kerberos = &release.Kerberos{Keytab: writeFile(t, dir, "keytab", "\x05\x02\x00\x00\x10\x00KEY MATERIAL")}
	if got := describeResponse(target, "GET", server.URL); !strings.Contains(got, "is not a keytab") ||
		strings.Contains(got, "KEY MATERIAL") {
		t.Errorf("got %q", got)
	}
}

func TestKrb5ConfIncludes(t *testing.T) {
	dir := t.TempDir()
	realm := func(name string) string { return "[realms]\n " + name + " = {\n kdc = kdc." + name + "\n }\n" }
	writeFile(t, dir, "conf.d/site.conf", realm("B.ORG"))
	writeFile(t, dir, "conf.d/site.conf.bak", realm("OLD.ORG"))
	t.Setenv("KRB5_CONFIG", writeFile(t, dir, "krb5.conf",
		"includedir "+dir+"/conf.d/\ninclude "+writeFile(t, dir, "default",
			"[libdefaults]\n default_realm = B.ORG\n")+"\n[logging]\n default = FILE:/dev/null\n"+realm("A.ORG")))
	conf, err := loadKrb5Conf()
	if err != nil || conf.LibDefaults.DefaultRealm != "B.ORG" || len(conf.Realms) != 2 {
		t.Fatalf("got %+v, %v", conf, err)
	}
}

func TestKrb5ConfOfRHEL9(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "conf.d/crypto-policies", "[libdefaults]\npermitted_enctypes = aes256-cts-hmac-sha384-192 "+
		"aes256-cts-hmac-sha1-96 camellia256-cts-cmac\n")
	writeFile(t, dir, "conf.d/kcm_default_ccache", "[libdefaults]\n    default_ccache_name = FILE:"+dir+"/cc_%{uid}\n")
	t.Setenv("KRB5_CONFIG", dir+"/absent:"+writeFile(t, dir, "krb5.conf", "includedir "+dir+`/conf.d/
[libdefaults]
    dns_lookup_realm = off
    renew_lifetime = 0
    default_tkt_enctypes = DEFAULT -rc4
    dns_canonicalize_hostname = fallback
    qualify_shortname = ""
#    default_realm = EXAMPLE.COM
    OTHER.ORG = {
        default_realm = OTHER.ORG
    }
    default_realm = A.ORG
    default_ccache_name = KEYRING:persistent:%{uid}
[realms]
# EXAMPLE.COM = {
# }
`))
	conf, err := loadKrb5Conf()
	if err != nil {
		t.Fatal(err)
	}
	if defaults := conf.LibDefaults; defaults.DefaultRealm != "A.ORG" || defaults.DNSCanonicalizeHostname ||
		!conf.canonicalizesAsFallback || len(defaults.DefaultTktEnctypeIDs) == 0 ||
		len(defaults.PermittedEnctypeIDs) != 2 || conf.defaultCacheName != fmt.Sprintf("FILE:%s/cc_%d", dir, os.Getuid()) {
		t.Errorf("got %+v and %+v", conf, defaults)
	}
	t.Setenv("KRB5CCNAME", "KCM:")
	_, err = Login(&release.Kerberos{Principal: "etl@A.ORG"})
	assertContains(t, fmt.Sprint(err), fmt.Sprintf("`export KRB5CCNAME=FILE:/tmp/krb5cc_%d && kinit etl@A.ORG`", os.Getuid()))
}

func TestDefaultCacheFileReplacesKCMOnlyWithAPrincipal(t *testing.T) {
	t.Setenv("KRB5CCNAME", "")
	defaultFile, conf := writeFile(t, t.TempDir(), "krb5cc", ""), &krb5Conf{defaultCacheName: "KCM:"}
	if file, err := findCacheFile("etl", defaultFile, conf); err != nil || file != defaultFile {
		t.Errorf("got %q and %v, expected %q", file, err, defaultFile)
	}
	_, err := findCacheFile("", defaultFile, conf)
	assertContains(t, fmt.Sprint(err), "of type KCM", "`export KRB5CCNAME=FILE:"+defaultFile+" && kinit`")
}
