package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"
)

// latencyProxy adds latency to the test cluster's HDFS. Each connection to the NameNode or the DataNode
// takes one round trip to open, and each reply one to arrive. Bandwidth is not limited.
type latencyProxy struct {
	roundTrip time.Duration
	// nameNode is the address of the NameNode's proxy.
	nameNode string
	// calls counts the NameNode's replies, and transfers the connections to the DataNode.
	calls, transfers atomic.Int64
}

// dataNodePortOffset is the port of dfs.datanode.address minus that of fs.defaultFS in the test cluster.
const dataNodePortOffset = 46

func (b *bench) startLatencyProxy(nameNode netip.AddrPort, roundTrip time.Duration) *latencyProxy {
	n := &latencyProxy{roundTrip: roundTrip}
	dataNode := netip.AddrPortFrom(nameNode.Addr(), nameNode.Port()+dataNodePortOffset)
	dataNodeProxy := n.startRelay(b, dataNode, func() { n.transfers.Add(1) },
		func(server *bufio.Reader) ([]byte, error) {
			if _, err := server.Peek(1); err != nil {
				return nil, err
			}
			data := make([]byte, server.Buffered())
			_, err := io.ReadFull(server, data)
			return data, err
		})
	// A reply names a DataNode's port as field 4 of DatanodeIDProto. Ports from 16,384 are all three bytes long.
	portField := func(port uint16) []byte { return append(binary.AppendUvarint([]byte{4 << 3}, uint64(port)), 5<<3) }
	direct, relayed := portField(dataNode.Port()), portField(dataNodeProxy.Port())
	n.nameNode = n.startRelay(b, nameNode, func() {}, func(server *bufio.Reader) ([]byte, error) {
		length, err := server.Peek(4)
		if err != nil {
			return nil, err
		}
		reply := make([]byte, 4+binary.BigEndian.Uint32(length))
		_, err = io.ReadFull(server, reply)
		n.calls.Add(1)
		return bytes.ReplaceAll(reply, direct, relayed), err
	}).String()
	return n
}

// resetCounts returns the counts and resets them.
func (n *latencyProxy) resetCounts() (calls, transfers int64) {
	if n == nil {
		return 0, 0
	}
	return n.calls.Swap(0), n.transfers.Swap(0)
}

func (n *latencyProxy) startRelay(
	b *bench, to netip.AddrPort, opened func(), next func(*bufio.Reader) ([]byte, error),
) netip.AddrPort {
	listener := must(net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	b.cleanups = slices.Insert(b.cleanups, 0, func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			opened()
			go n.serve(client, to, next)
		}
	}()
	return listener.Addr().(*net.TCPAddr).AddrPort()
}

func (n *latencyProxy) serve(client *net.TCPConn, to netip.AddrPort, next func(*bufio.Reader) ([]byte, error)) {
	defer client.Close()
	time.Sleep(n.roundTrip)
	server, err := net.DialTCP("tcp4", nil, net.TCPAddrFromAddrPort(to))
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.CloseWrite()
	}()
	type delayed struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan delayed, 256)
	go func() {
		defer close(inFlight)
		for replies := bufio.NewReaderSize(server, 16<<10); ; {
			data, err := next(replies)
			if err != nil {
				return
			}
			inFlight <- delayed{data, time.Now().Add(n.roundTrip)}
		}
	}()
	for reply := range inFlight {
		time.Sleep(time.Until(reply.due))
		_, _ = client.Write(reply.data) // The copy above detects a disconnected client.
	}
}
