package hdfs

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"
)

const (
	dialTimeout = 5 * time.Second
	// callTimeout bounds one NameNode call; stallTimeout one read or write of data.
	callTimeout  = 10 * time.Second
	stallTimeout = 20 * time.Second
)

// pool provides a separate client for each concurrent caller, because a client serializes its NameNode calls.
type pool struct {
	options gohdfs.ClientOptions

	mu   sync.Mutex
	idle []*session
	// first is the index of the address to try first: the last that responded, or the one after the last that failed.
	first int
}

// session is a client with its sockets. The library takes no context, so closing
// the sockets is the way to cancel a call.
type session struct {
	*gohdfs.Client

	mu       sync.Mutex
	sockets  map[net.Conn]struct{}
	nameNode string
	aborted  bool
}

func (p *pool) acquire() (*session, error) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		s := p.idle[last]
		p.idle = p.idle[:last]
		p.mu.Unlock()
		return s, nil
	}
	options := p.options
	options.Addresses = slices.Concat(options.Addresses[p.first:], options.Addresses[:p.first])
	p.mu.Unlock()

	s := &session{sockets: map[net.Conn]struct{}{}}
	options.DatanodeDialFunc = s.dial
	options.NamenodeDialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		s.mu.Lock()
		s.nameNode = address
		s.mu.Unlock()
		conn, err := s.dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &handshakeConn{Conn: conn, kerberos: options.KerberosClient != nil}, nil
	}
	var err error
	s.Client, err = gohdfs.NewClient(options)
	if err != nil {
		p.release(s, false)
		return nil, err
	}
	return s, nil
}

// release returns a session to the pool. A session that had a network error is closed, because the library then
// excludes its NameNode for five seconds.
func (p *pool) release(s *session, healthy bool) {
	s.mu.Lock()
	index, reusable := slices.Index(p.options.Addresses, s.nameNode), healthy && !s.aborted
	s.mu.Unlock()
	p.mu.Lock()
	if reusable {
		p.first = index
		p.idle = append(p.idle, s)
	} else if index == p.first {
		p.first = (index + 1) % len(p.options.Addresses)
	}
	p.mu.Unlock()
	if !reusable {
		s.shutDown()
	}
}

func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.idle {
		s.shutDown()
	}
	p.idle = nil
}

func (s *session) dial(ctx context.Context, network, address string) (net.Conn, error) {
	s.mu.Lock()
	aborted := s.aborted
	s.mu.Unlock()
	if aborted {
		return nil, net.ErrClosed
	}
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	// The library sets no deadline until its handshake with a DataNode is complete.
	_ = conn.SetDeadline(time.Now().Add(stallTimeout))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sockets[conn] = struct{}{}
	return socket{conn, s}, nil
}

// abort fails the call in flight, and every later one.
func (s *session) abort() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.aborted = true
	for conn := range s.sockets {
		_ = conn.Close()
	}
}

func (s *session) shutDown() {
	s.abort()
	if s.Client != nil {
		_ = s.Close()
	}
}

type socket struct {
	net.Conn
	owner *session
}

func (c socket) Close() error {
	c.owner.mu.Lock()
	delete(c.owner.sockets, c.Conn)
	c.owner.mu.Unlock()
	return c.Conn.Close()
}

func (p *pool) String() string {
	return fmt.Sprintf("the NameNode at %s", strings.Join(p.options.Addresses, " or "))
}
