package hdfs

import (
	"bytes"
	"errors"
	"net"
	"regexp"
	"slices"
	"strings"
)

const (
	protectedRPCMessage = "the cluster sets hadoop.rpc.protection to integrity or privacy, and Howdah's RPC client " +
		"would send its requests unprotected; set webhdfs_url in the target to the NameNode's https:// address"
	kerberosRequiredMessage = "the cluster requires Kerberos; point HADOOP_CONF_DIR at its configuration, then run " +
		"kinit or add a kerberos block to the target"
	httpPortMessage = "that port serves HTTP; root takes the NameNode's RPC port, as in fs.defaultFS, and " +
		"webhdfs_url its HTTP port"
)

// handshakeConn inspects a NameNode's first response, and fails the read in the cases that the library mishandles: it
// parses "HTTP" as a length of a gigabyte, discards the reason why authentication is required, and sends paths in
// cleartext to a server that requires protection.
type handshakeConn struct {
	net.Conn
	kerberos bool
	response []byte
	done     bool
}

var qopPattern = regexp.MustCompile(`qop="([^"]*)"`)

func (g *handshakeConn) Read(p []byte) (int, error) {
	const handshakeSize = 1024
	n, err := g.Conn.Read(p)
	if g.done {
		return n, err
	}
	g.response = append(g.response, p[:n]...)
	offer := qopPattern.FindSubmatch(g.response)
	g.done = offer != nil || len(g.response) > handshakeSize
	switch {
	case bytes.HasPrefix(g.response, []byte("HTTP")):
		return 0, errors.New(httpPortMessage)
	case bytes.Contains(g.response, []byte("SIMPLE authentication is not enabled")):
		return 0, errors.New(kerberosRequiredMessage)
	case g.kerberos && offer != nil && !slices.Contains(strings.Split(string(offer[1]), ","), "auth"):
		return 0, errors.New(protectedRPCMessage)
	}
	return n, err
}
