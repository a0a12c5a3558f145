package hdfs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"github.com/howdah-hcl/howdah/targets/store"
)

// remoteException is an exception from a NameNode, formatted as the client library formats it.
type remoteException struct{ class, message string }

func (remoteException) Method() string      { return "getFileInfo" }
func (remoteException) Desc() string        { return "ERROR_APPLICATION" }
func (e remoteException) Exception() string { return e.class }
func (e remoteException) Message() string   { return e.message }
func (e remoteException) Error() string     { return "getFileInfo call failed (" + e.class + ")" }

func TestTranslateErrorClassifiesLibraryErrors(t *testing.T) {
	s := &Store{pool: &pool{options: gohdfs.ClientOptions{Addresses: []string{"nn:8020"}}}}
	for _, test := range []struct {
		cause     error
		expected  string
		retryable bool
	}{
		{syscall.ENOTDIR, "not a directory", false},
		{gohdfs.ErrErasureCoded, "webhdfs_url", false},
		{fmt.Errorf("no available namenodes: %w", remoteException{class: "org.apache.hadoop.ipc.StandbyException"}),
			"name service", true},
		{fmt.Errorf("no available namenodes: SASL handshake: %w", remoteException{class: "SaslException"}),
			"with Kerberos", false},
		{fmt.Errorf("no available namenodes: %w", syscall.EACCES), "no response", true},
	} {
		err := s.translateError(&fs.PathError{Op: "stat", Path: "/x", Err: test.cause}, &session{})
		if !strings.Contains(err.Error(), test.expected) || errors.Is(err, store.ErrUnavailable) != test.retryable {
			t.Errorf("%v became %q, expected %q with retryable = %t", test.cause, err, test.expected, test.retryable)
		}
	}
}

// replayConn is a connection that returns a recorded reply.
type replayConn struct {
	net.Conn
	reply io.Reader
}

func (c replayConn) Read(p []byte) (int, error) { return c.reply.Read(p) }

// The client library unwraps replies under integrity and privacy, but sends its requests unprotected.
func TestHandshakeRejectsProtectedRPC(t *testing.T) {
	for qop, rejected := range map[string]bool{"auth-conf": true, "auth-int": true, "auth-conf,auth-int": true,
		"auth": false} {
		challenge := `realm="default",nonce="x",qop="` + qop + `",charset=utf-8,algorithm=md5-sess`
		conn := replayConn{reply: iotest.OneByteReader(strings.NewReader(challenge))}
		_, err := io.ReadAll(&handshakeConn{Conn: conn, kerberos: true})
		if (err != nil) != rejected || rejected && !strings.Contains(err.Error(), "hadoop.rpc.protection") {
			t.Errorf("qop %s: error is %v, expected rejection = %t", qop, err, rejected)
		}
	}
}
