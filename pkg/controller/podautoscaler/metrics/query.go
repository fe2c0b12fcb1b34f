package metrics

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
)

// timeout bounds one request, and also the wait of a slow query for a place.
const timeout = time.Minute

var (
	errTimeout = fmt.Errorf("no answer within %.0fs", timeout.Seconds())
	errCrowded = fmt.Errorf("the query is slow or gets no answer, and found no place among other such queries within %.0fs", timeout.Seconds())
)

// outcome is how a query went.
type outcome struct {
	err error
	// held is how long the limits held the query back, before it was known to be slow.
	held time.Duration
	took time.Duration
	slow bool
}

// query sends one request within the rate limit and the gate. An evicted request is sent again in the slow lane.
func (f *Fetcher) query(ctx context.Context, l lane, request func(context.Context) error) outcome {
	began := time.Now()
	var o outcome
	if l == resourceLane || l == adapterLane {
		o = f.attempt(ctx, ctx, l, request)
		if !errors.Is(o.err, errEvicted) {
			o.took = time.Since(began)
			return o
		}
		l = slowLane
	}
	waiting, cancel := context.WithDeadlineCause(ctx, began.Add(timeout), errCrowded)
	defer cancel()
	last := f.attempt(ctx, waiting, l, request)
	if errors.Is(last.err, errEvicted) {
		last = f.attempt(ctx, waiting, slowLane, request)
	}
	return outcome{err: last.err, held: o.held, took: time.Since(began), slow: last.slow}
}

func (f *Fetcher) attempt(ctx, waiting context.Context, l lane, request func(context.Context) error) outcome {
	began := time.Now()
	if f.limiter.Wait(waiting) != nil {
		return outcome{err: context.Cause(waiting), slow: l >= slowLane}
	}
	ctx, ticket, err := f.gate.enter(ctx, waiting, l)
	if err != nil {
		return outcome{err: err, slow: l >= slowLane}
	}
	defer f.gate.leave(ticket)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errTimeout)
	defer cancel()

	sent := time.Now()
	if err = telemetry.Contain(ctx, func() error { return request(ctx) }); err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return outcome{err: err, held: sent.Sub(began), slow: time.Since(sent) >= slowAfter}
}
