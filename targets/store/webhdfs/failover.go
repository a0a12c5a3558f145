package webhdfs

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/howdah-hcl/howdah/targets/store"
)

// serverList is the NameNodes of one name service, or gateways in front of them.
type serverList struct {
	// bases end in /webhdfs/v1.
	bases []string
	// active is the index of the server that receives the next request.
	active atomic.Int32
}

func newServerList(addresses []string) *serverList {
	servers := &serverList{}
	for _, address := range addresses {
		base := strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(address, "/"), "/v1"), "/webhdfs")
		servers.bases = append(servers.bases, base+"/webhdfs/v1")
	}
	return servers
}

func (l *serverList) String() string { return l.bases[l.active.Load()] }

// errNotExecuted marks a store.ErrUnavailable of a request that has had no effect.
var errNotExecuted = errors.New("the request was not executed")

// sendOperation sends the first request of o to the active server. If that is unavailable, later requests go to the
// next one, and so does this one unless it may have had an effect.
func (s *Store) sendOperation(ctx context.Context, o operation) (response *http.Response, err error) {
	var standbyErr error
	for range s.servers.bases {
		index := s.servers.active.Load()
		response, err = s.sendRequest(ctx, o.method, s.buildURL(s.servers.bases[index], o), nil)
		if !errors.Is(err, store.ErrUnavailable) || ctx.Err() != nil {
			return response, err
		}
		s.servers.active.CompareAndSwap(index, (index+1)%int32(len(s.servers.bases)))
		if o.method != http.MethodGet && !errors.Is(err, errNotExecuted) {
			return nil, err
		}
		if errors.Is(err, store.ErrStandby) {
			standbyErr = err
		}
	}
	// A NameNode on standby shows that the addresses are right, and that a failover may be in progress.
	return nil, cmp.Or(standbyErr, err)
}
