package cluster

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// NoTimeout makes a Poller wait until its context ends.
const NoTimeout time.Duration = math.MaxInt64

// ErrPollTimeout means that a condition was still false after Poller.Timeout.
var ErrPollTimeout = errors.New("timed out")

// Poller evaluates a condition at exponentially growing intervals. It is for one call of WaitUntil.
type Poller struct {
	backoff.ExponentialBackOff
	// Timeout is measured from the start or the last RecordProgress. With 0, the condition is evaluated once.
	Timeout time.Duration

	startTime    time.Time
	lastInterval time.Duration
}

// WaitUntil returns when condition is true or fails, when ctx ends, or with ErrPollTimeout.
func (p *Poller) WaitUntil(ctx context.Context, condition func() (bool, error)) error {
	p.startTime = time.Now()
	conditionErr, err := backoff.Retry(ctx, func() (conditionErr, _ error) {
		if done, err := condition(); done || err != nil {
			return err, nil
		}
		return nil, ErrPollTimeout
	}, backoff.WithBackOff(p), backoff.WithMaxElapsedTime(0))
	if err != nil {
		return cmp.Or(ctx.Err(), ErrPollTimeout)
	}
	return conditionErr
}

// RecordProgress restarts the timeout, and reduces the interval to at most a second. The condition may call it.
func (p *Poller) RecordProgress() {
	p.startTime, p.InitialInterval = time.Now(), min(max(p.lastInterval, p.InitialInterval), time.Second)
	p.Reset()
}

// NextBackOff implements backoff.BackOff. The last interval is shortened to end at the timeout.
func (p *Poller) NextBackOff() time.Duration {
	remaining := p.Timeout - time.Since(p.startTime)
	if remaining <= 0 {
		return backoff.Stop
	}
	p.lastInterval = min(p.ExponentialBackOff.NextBackOff(), remaining)
	return p.lastInterval
}
