// Package watchdog cancels an HTTP request that makes no progress.
package watchdog

import (
	"context"
	"io"
	"time"
)

// Timer is the idle timeout of one request.
type Timer struct {
	timer   *time.Timer
	timeout time.Duration
	cancel  context.CancelCauseFunc
}

// Start returns a context that is canceled with cause after timeout without a watched read or write.
func Start(ctx context.Context, timeout time.Duration, cause error) (context.Context, *Timer) {
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, &Timer{time.AfterFunc(timeout, func() { cancel(cause) }), timeout, cancel}
}

// Stop releases the timer and cancels its context.
func (t *Timer) Stop() {
	t.timer.Stop()
	t.cancel(nil)
}

// WatchBody returns a body whose Read restarts t, and whose Close stops it.
func (t *Timer) WatchBody(body io.ReadCloser) io.ReadCloser { return watchedBody{body, t} }

// WatchWriter returns a writer whose Write restarts t.
func (t *Timer) WatchWriter(w io.Writer) io.Writer { return watchedWriter{w, t} }

func (t *Timer) restart() { t.timer.Reset(t.timeout) }

type watchedBody struct {
	body  io.ReadCloser
	timer *Timer
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.timer.restart()
	return b.body.Read(p)
}

func (b watchedBody) Close() error {
	defer b.timer.Stop()
	return b.body.Close()
}

type watchedWriter struct {
	w     io.Writer
	timer *Timer
}

func (w watchedWriter) Write(p []byte) (int, error) {
	w.timer.restart()
	return w.w.Write(p)
}
