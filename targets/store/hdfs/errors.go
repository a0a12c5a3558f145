package hdfs

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"regexp"
	"strings"
	"syscall"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"github.com/howdah-hcl/howdah/targets/store"
)

// translatedError wraps an error that explain must return unchanged.
type translatedError struct{ error }

type javaException interface {
	error
	gohdfs.Error
}

const connectionFailurePrefix = "no available namenodes: "

// transientHandshakePattern matches the SASL handshake failures that are transient: network errors and replay
// detection.
var transientHandshakePattern = regexp.MustCompile(`EOF|timeout|connection reset|broken pipe|closed network|replay`)

// keyErrorPattern matches the library's errors about the key of a file in an encryption zone. They have no type.
var keyErrorPattern = regexp.MustCompile(`^(kms: |fail to get KMS address|not supported (Crypto|Cipher)|crypto/aes)`)

// translateKeyError returns a final error, unless the KMS did not respond.
func translateKeyError(err error) error {
	translated := fmt.Errorf("cannot get the key of the encryption zone from the KMS: %s",
		strings.TrimPrefix(err.Error(), "kms: "))
	if _, isNetworkError := errors.AsType[*net.OpError](err); isNetworkError {
		return store.MarkError(translated, store.ErrUnavailable)
	}
	return translated
}

// translateError converts a library error to one that describes the cause and matches the store's sentinel errors.
func (s *Store) translateError(err error, session *session) error {
	if translated, ok := errors.AsType[translatedError](err); ok {
		return translated.error
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	text := err.Error()
	if strings.HasPrefix(text, connectionFailurePrefix) {
		// The wrapped cause is about the connection, so it must not be classified as an error about the file.
		err = errors.New(text)
	}
	if remote, ok := errors.AsType[javaException](err); ok {
		return store.HadoopError(remote.Exception(), remote.Message())
	}
	for _, rejection := range []string{protectedRPCMessage, httpPortMessage, kerberosRequiredMessage} {
		if strings.Contains(text, rejection) {
			return errors.New(rejection)
		}
	}
	switch {
	case session != nil && errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w for the HDFS user %s", fs.ErrPermission, session.User())
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrExist), errors.Is(err, fs.ErrInvalid):
		return err
	case errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("a parent of the path is %w", err)
	case errors.Is(err, gohdfs.ErrErasureCoded):
		return errors.New("it is erasure-coded, which Howdah's RPC client cannot handle; set webhdfs_url in the " +
			"target, " +
			"or use a root on which `hdfs ec -setPolicy -replicate` is set")
	case keyErrorPattern.MatchString(text):
		return translateKeyError(err)
	case strings.Contains(text, "StandbyException") && len(s.pool.options.Addresses) == 1:
		return store.MarkError(fmt.Errorf("%s is on standby; write the root with the name service, and set "+
			"HADOOP_CONF_DIR", s.pool), store.ErrUnavailable)
	case strings.Contains(text, "StandbyException"):
		return store.HadoopError("StandbyException", s.pool.String()+" is on standby")
	case strings.Contains(text, "SASL handshake") && !transientHandshakePattern.MatchString(text):
		_, cause, _ := strings.Cut(text, "SASL handshake: ")
		return fmt.Errorf("cannot log in to %s with Kerberos: %s", s.pool, cause)
	}
	text = strings.TrimPrefix(text, connectionFailurePrefix)
	if strings.Contains(text, "lookup ") {
		text += "; if that is a name service, point HADOOP_CONF_DIR at the cluster's configuration"
	}
	return store.MarkError(fmt.Errorf("no response from %s: %s", s.pool, text), store.ErrUnavailable)
}
