// Package auth authenticates to a target's services: Kerberos for HDFS, and TLS,
// SPNEGO and passwords for HTTP.
package auth

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/kballard/go-shellquote"

	"github.com/howdah-hcl/howdah/schema/release"
)

// Login returns a Kerberos client for the keytab in settings, or else for the
// ticket cache. settings may be nil.
func Login(settings *release.Kerberos) (*client.Client, error) {
	login, err := newKerberosLogin(settings)
	if err != nil {
		return nil, err
	}
	return login.Client, nil
}

type kerberosLogin struct {
	*client.Client
	canonicalizesAsFallback bool
}

func newKerberosLogin(settings *release.Kerberos) (*kerberosLogin, error) {
	conf, err := loadKrb5Conf()
	if err != nil {
		return nil, err
	}
	login := &kerberosLogin{canonicalizesAsFallback: conf.canonicalizesAsFallback}
	settings = cmp.Or(settings, &release.Kerberos{})
	if settings.Keytab == "" {
		login.Client, err = loginWithCache(settings.Principal, conf)
	} else {
		login.Client, err = loginWithKeytab(*settings, conf.Config)
	}
	return login, err
}

func loginWithKeytab(settings release.Kerberos, conf *config.Config) (*client.Client, error) {
	keys, err := keytab.Load(settings.Keytab)
	if _, unreadable := errors.AsType[*os.PathError](err); unreadable {
		return nil, fmt.Errorf("cannot read the keytab: %w", err)
	} else if err != nil || len(keys.Entries) == 0 {
		// The library's message quotes the file's bytes, which may be key material.
		return nil, fmt.Errorf("%s is not a keytab", settings.Keytab)
	}
	principal := cmp.Or(settings.Principal, keys.Entries[0].Principal.String())
	name, realm, _ := strings.Cut(principal, "@")
	login := client.NewWithKeytab(name, cmp.Or(realm, conf.LibDefaults.DefaultRealm), keys, conf,
		client.DisablePAFXFAST(true))
	if err := login.Login(); err != nil {
		return nil, fmt.Errorf("cannot log in to Kerberos as %s with %s: %w", principal, settings.Keytab, err)
	}
	return login, nil
}

// findCacheFile returns the file of the ticket cache. For a cache of another type, the error has the commands that
// create defaultFile.
func findCacheFile(principal, defaultFile string, conf *krb5Conf) (string, error) {
	name := cmp.Or(os.Getenv("KRB5CCNAME"), conf.defaultCacheName, defaultFile)
	file := strings.TrimPrefix(name, "FILE:")
	kind, _, hasType := strings.Cut(file, ":")
	if !hasType || filepath.IsAbs(file) {
		return file, nil
	}
	// Hadoop's own clients read this file, whatever krb5.conf says. It may be left from a login as another user, so it
	// is used only if there is a principal, which loginWithCache compares with the file's.
	if _, err := os.Stat(defaultFile); err == nil && principal != "" && os.Getenv("KRB5CCNAME") == "" {
		return defaultFile, nil
	}
	return "", fmt.Errorf("cannot read a Kerberos ticket cache of type %s; run `export KRB5CCNAME=FILE:%s && %s`, "+
		"or set keytab in the target's kerberos block", kind, defaultFile, formatKinit(principal))
}

func formatKinit(principal string) string {
	if principal == "" {
		return "kinit"
	}
	return shellquote.Join("kinit", principal)
}

func loginWithCache(principal string, conf *krb5Conf) (*client.Client, error) {
	file, err := findCacheFile(principal, fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid()), conf)
	if err != nil {
		return nil, err
	}
	// kinit may write to another cache by default.
	kinitHint := fmt.Sprintf("run `KRB5CCNAME=%s %s`, or set keytab in the target's kerberos block",
		shellquote.Join("FILE:"+file), formatKinit(principal))
	cache, err := loadCache(file)
	if err != nil {
		return nil, fmt.Errorf("no Kerberos ticket: %w; %s", err, kinitHint)
	}
	user := cache.GetClientPrincipalName().PrincipalNameString()
	cachedPrincipal := user + "@" + cache.GetClientRealm()
	if principal != "" && principal != user && principal != cachedPrincipal {
		return nil, fmt.Errorf("the Kerberos ticket in %s is for %s, but the target's principal is %s; %s", file,
			cachedPrincipal, principal, kinitHint)
	}
	for _, ticket := range cache.GetEntries() {
		if ticket.Server.PrincipalName.PrincipalNameString() == "krbtgt/"+cache.GetClientRealm() &&
			ticket.EndTime.Before(time.Now()) {
			return nil, fmt.Errorf("the Kerberos ticket of %s expired at %s; %s", cachedPrincipal,
				ticket.EndTime.UTC().Format(time.RFC3339), kinitHint)
		}
	}
	login, err := client.NewFromCCache(cache, conf.Config, client.DisablePAFXFAST(true))
	if err != nil {
		return nil, fmt.Errorf("no Kerberos ticket in %s: %w; %s", file, err, kinitHint)
	}
	return login, nil
}

// loadCache recovers from the panic of the library's parser on a truncated file.
func loadCache(file string) (cache *credentials.CCache, err error) {
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("%s is not a ticket cache", file)
		}
	}()
	return credentials.LoadCCache(file)
}
