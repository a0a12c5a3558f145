package webhdfs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/howdah-hcl/howdah/targets/auth"
	"github.com/howdah-hcl/howdah/targets/store"
	"github.com/howdah-hcl/howdah/targets/watchdog"
)

// stallTimeout limits the wait for a response, and for each chunk of a body.
const stallTimeout = 30 * time.Second

// operation is one call of the REST API.
type operation struct {
	method, op string
	// verb describes the operation in error messages.
	verb   string
	name   string
	params url.Values
}

func (s *Store) buildURL(base string, o operation) string {
	query := url.Values{"op": {o.op}, "user.name": {s.user}}
	maps.Copy(query, o.params)
	// Some servers decode the path as a form, where + is a space; ; starts a path parameter.
	escaped := (&url.URL{Path: path.Join(s.root, o.name)}).EscapedPath()
	return base + strings.NewReplacer("+", "%2B", ";", "%3B").Replace(escaped) + "?" + query.Encode()
}

func (s *Store) wrapError(ctx context.Context, o operation, err error) error {
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	return store.WrapOperationError(o.verb, s.uri, o.name, err)
}

// responseBody is a decoded response. valid distinguishes it from the JSON of another kind of server.
type responseBody interface{ isValid() bool }

// fetchJSON executes an operation and decodes its response body, if any, into result.
func fetchJSON[Result responseBody](ctx context.Context, s *Store, o operation) (result Result, err error) {
	if err := store.CheckName(o.name); err != nil {
		return result, err
	}
	response, err := s.sendOperation(ctx, o)
	if err != nil {
		return result, s.wrapError(ctx, o, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		err = store.MarkError(err, store.ErrUnavailable)
	case response.StatusCode != http.StatusOK, len(body) > 0 && json.Unmarshal(body, &result) != nil, !result.isValid():
		err = s.newProtocolError(response)
	}
	return result, s.wrapError(ctx, o, err)
}

func (s *Store) newProtocolError(response *http.Response) error {
	return fmt.Errorf("the response from %s (%s) is not a WebHDFS response; check webhdfs_url",
		response.Request.URL.Host, response.Status)
}

// requestDataURL sends the first request of OPEN or CREATE. It returns the URL of the data, or the response itself if
// that is not a redirect.
func (s *Store) requestDataURL(ctx context.Context, o operation) (string, *http.Response, error) {
	if err := store.CheckName(o.name); err != nil {
		return "", nil, err
	}
	response, err := s.sendOperation(ctx, o)
	if err != nil || response.StatusCode != http.StatusTemporaryRedirect {
		return "", response, err
	}
	defer response.Body.Close()
	location, err := response.Location()
	if err != nil {
		return "", nil, s.newProtocolError(response)
	}
	return location.String(), nil, auth.CheckRedirectScheme(response.Request.URL, location)
}

// sendRequest sends one request, and converts a status of 400 or more to an error.
func (s *Store) sendRequest(ctx context.Context, method, address string, upload *store.Upload) (*http.Response, error) {
	ctx, watch := watchdog.Start(ctx, stallTimeout, errStalled)
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		watch.Stop()
		return nil, errors.New("the address is not a valid URL")
	}
	request.Header.Set("X-XSRF-HEADER", "howdah") // Needed under dfs.webhdfs.rest-csrf.enabled.
	sourceErr := func() error { return nil }
	if upload != nil {
		sourceErr = attachUpload(ctx, request, *upload, watch)
	}
	response, err := s.client.Do(request)
	if sendErr := sourceErr(); sendErr != nil || err != nil {
		watch.Stop()
		if err == nil {
			_ = response.Body.Close()
		}
		if sendErr != nil {
			return nil, sendErr
		}
		// url.Error quotes the URL, which may contain a delegation token.
		err = errors.Unwrap(err)
		if errors.Is(err, auth.ErrRejected) {
			return nil, err
		}
		unavailable := store.MarkError(fmt.Errorf("no response from %s: %s", request.URL.Host, err.Error()),
			store.ErrUnavailable)
		if netErr, found := errors.AsType[*net.OpError](err); found && netErr.Op == "dial" {
			return nil, store.MarkError(unavailable, errNotExecuted)
		}
		return nil, unavailable
	}
	response.Body = watch.WatchBody(response.Body)
	if response.StatusCode < http.StatusBadRequest {
		return response, nil
	}
	defer response.Body.Close()
	return nil, s.decodeRemoteError(response)
}

// attachUpload streams upload as the request's body. The returned function waits for the stream to stop, and returns
// the source's error, if any.
func attachUpload(ctx context.Context, request *http.Request, upload store.Upload, watch *watchdog.Timer) func() error {
	request.Header.Set("Content-Type", "application/octet-stream")
	if upload.Size == 0 {
		err := upload.Send(ctx, io.Discard)
		return func() error { return err }
	}
	body, pipeWriter := io.Pipe()
	request.Body, request.ContentLength = body, upload.Size
	result := make(chan error, 1)
	go func() {
		err := upload.Send(ctx, watch.WatchWriter(pipeWriter))
		pipeWriter.CloseWithError(err)
		result <- err
	}()
	return func() error {
		_ = body.Close()
		if err := <-result; !errors.Is(err, io.ErrClosedPipe) && ctx.Err() == nil {
			return err
		}
		return nil
	}
}

func (s *Store) decodeRemoteError(response *http.Response) error {
	var failure struct {
		RemoteException struct{ Exception, Message string }
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&failure)
	switch remote := failure.RemoteException; {
	case remote.Exception == "StandbyException" && len(s.servers.bases) == 1:
		return store.MarkError(fmt.Errorf("%s is a NameNode on standby; list both NameNodes in webhdfs_url",
			response.Request.URL.Host), store.ErrUnavailable)
	case remote.Exception == "StandbyException":
		return store.MarkError(store.HadoopError(remote.Exception, response.Request.URL.Host+" is on standby"),
			errNotExecuted)
	case remote.Exception != "":
		return store.HadoopError(remote.Exception, remote.Message)
	case response.StatusCode == http.StatusUnauthorized, response.StatusCode == http.StatusForbidden:
		return store.MarkError(fmt.Errorf("%s rejected the credentials (%s)", response.Request.URL.Host,
			response.Status), fs.ErrPermission)
	case response.StatusCode >= http.StatusInternalServerError && response.StatusCode != http.StatusNotImplemented:
		return store.MarkError(fmt.Errorf("%s returned %s", response.Request.URL.Host, response.Status),
			store.ErrUnavailable)
	default:
		return s.newProtocolError(response)
	}
}

var errStalled = fmt.Errorf("nothing was sent or received for %s", stallTimeout)
