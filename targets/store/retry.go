package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// ErrStandby marks an ErrUnavailable from a server that is reachable but not active yet.
var ErrStandby = errors.New("no NameNode is active")

// RetryPolicy limits how long one call is retried.
type RetryPolicy struct {
	// FirstContactTimeout applies until a server has responded once, so that a wrong address fails quickly.
	FirstContactTimeout time.Duration
	// OutageTimeout applies afterwards, and covers a failover.
	OutageTimeout time.Duration
	// Notify, if set, is called once for each outage that lasts more than three seconds.
	Notify func(cause error)
}

// ClusterRetryPolicy outlasts an automatic failover with Hadoop's default timeouts.
var ClusterRetryPolicy = RetryPolicy{FirstContactTimeout: time.Second, OutageTimeout: 90 * time.Second}

// WithRetries retries the calls of s that fail with ErrUnavailable. Such a call may have taken effect, so each
// retry first checks or undoes the result of the previous attempt.
func WithRetries(s Store, policy RetryPolicy) Store { return &retryingStore{inner: s, policy: policy} }

type retryingStore struct {
	inner             Store
	policy            RetryPolicy
	reached, notified atomic.Bool
}

func (r *retryingStore) retry(ctx context.Context, call func(isRetry bool) error) error {
	var firstFailure time.Time
	backoffPolicy := &backoff.ExponentialBackOff{InitialInterval: 20 * time.Millisecond, RandomizationFactor: 0.5,
		Multiplier: 2, MaxInterval: 2 * time.Second}
	start := time.Now()
	_, err := backoff.Retry(ctx, func() (none struct{}, err error) {
		err = call(!firstFailure.IsZero())
		isTransient := errors.Is(err, ErrUnavailable)
		if !isTransient || errors.Is(err, ErrStandby) {
			r.reached.Store(true)
		}
		if err == nil {
			if !firstFailure.IsZero() {
				r.notified.Store(false)
			}
			return none, nil
		}
		if firstFailure.IsZero() {
			firstFailure = time.Now()
		}
		if !isTransient || time.Since(firstFailure) > r.policy.OutageTimeout || !r.reached.Load() &&
			time.Since(start) > r.policy.FirstContactTimeout {
			return none, backoff.Permanent(err)
		}
		if r.policy.Notify != nil && time.Since(firstFailure) > 3*time.Second && !r.notified.Swap(true) {
			r.policy.Notify(err)
		}
		return none, err
	}, backoff.WithBackOff(backoffPolicy), backoff.WithMaxElapsedTime(0))
	return backoff.LastError(err)
}

func (r *retryingStore) Stat(ctx context.Context, name string) (info Info, err error) {
	err = r.retry(ctx, func(bool) (err error) {
		info, err = r.inner.Stat(ctx, name)
		return err
	})
	return info, err
}

func (r *retryingStore) List(ctx context.Context, dir string) (infos []Info, err error) {
	err = r.retry(ctx, func(bool) (err error) {
		infos, err = r.inner.List(ctx, dir)
		return err
	})
	return infos, err
}

func (r *retryingStore) Open(ctx context.Context, name string) (stream io.ReadCloser, err error) {
	err = r.retry(ctx, func(bool) (err error) {
		stream, err = r.inner.Open(ctx, name)
		return err
	})
	return stream, err
}

func (r *retryingStore) MakeDir(ctx context.Context, dir string) error {
	return r.retry(ctx, func(bool) error { return r.inner.MakeDir(ctx, dir) })
}

// Create requires that only the caller uses name: it deletes the partial file of a failed attempt.
func (r *retryingStore) Create(ctx context.Context, name string, upload Upload) (info Info, err error) {
	tornReads := 0
	err = r.retry(ctx, func(isRetry bool) (err error) {
		if isRetry {
			if err := r.inner.Remove(ctx, name); err != nil {
				return err
			}
		}
		info, err = r.inner.Create(ctx, name, upload)
		if errors.Is(err, ErrTornRead) {
			tornReads++
			if tornReads < readAttempts {
				return MarkError(err, ErrUnavailable)
			}
		}
		if isRetry && errors.Is(err, fs.ErrExist) { // An attempt that timed out has completed late.
			return MarkError(err, ErrUnavailable)
		}
		return err
	})
	return info, err
}

// Rename succeeds if, after a lost response, the source is missing and the destination exists.
func (r *retryingStore) Rename(ctx context.Context, from, to string) error {
	return r.retry(ctx, func(isRetry bool) error {
		if isRetry {
			if _, err := r.inner.Stat(ctx, from); errors.Is(err, fs.ErrNotExist) {
				_, err = r.inner.Stat(ctx, to)
				return err
			} else if err != nil {
				return err
			}
		}
		return r.inner.Rename(ctx, from, to)
	})
}

func (r *retryingStore) SetPrivate(ctx context.Context, name string, private bool) error {
	return r.retry(ctx, func(bool) error { return r.inner.SetPrivate(ctx, name, private) })
}

func (r *retryingStore) Remove(ctx context.Context, name string) error {
	return r.retry(ctx, func(bool) error { return r.inner.Remove(ctx, name) })
}

func (r *retryingStore) RemoveAll(ctx context.Context, name string) error {
	return r.retry(ctx, func(bool) error { return r.inner.RemoveAll(ctx, name) })
}

func (r *retryingStore) Close() error { return r.inner.Close() }
