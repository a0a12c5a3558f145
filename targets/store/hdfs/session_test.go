package hdfs

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/howdah-hcl/howdah/schema/release"
	"github.com/howdah-hcl/howdah/targets/store"
)

// newUnresponsiveStore returns a store whose NameNode accepts connections and never responds.
func newUnresponsiveStore(t *testing.T) *Store {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	s, err := NewWithConf(&release.Target{Root: "hdfs://" + listener.Addr().String() + "/apps", User: "u"},
		writeConfDir(t, map[string]string{"core-site.xml": formatSiteXML()}))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestCallToUnresponsiveNameNodeTimesOut(t *testing.T) {
	s := newUnresponsiveStore(t)
	if s.pool.options.NamenodeReadTimeout != callTimeout {
		t.Fatal("calls have no deadline")
	}
	s.pool.options.NamenodeReadTimeout = 20 * time.Millisecond
	if _, err := s.Stat(t.Context(), "x"); !errors.Is(err, store.ErrUnavailable) ||
		!strings.Contains(err.Error(), "timeout") {
		t.Fatalf("got %v", err)
	}
}

func TestCallToUnresponsiveNameNodeCanBeCancelled(t *testing.T) {
	s := newUnresponsiveStore(t)
	s.pool.options.NamenodeReadTimeout = 0
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(20*time.Millisecond, cancel)
	if _, err := s.Stat(ctx, "x"); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}
