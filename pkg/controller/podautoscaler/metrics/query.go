package metrics

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
)

// timeout bounds one request, and also a query's wait for a place.
const timeout = time.Minute

var (
	errTimeout = fmt.Errorf("no answer within %.0fs", timeout.Seconds())
	errCrowded = fmt.Errorf("not sent within %.0fs, because too many queries await an answer", timeout.Seconds())
)

// Pace is how an adapter's query went last time.
type Pace uint8

const (
	quick Pace = iota
	slow
	// hung is slow, and then failed.
	hung
)

var firstLane = [...]lane{quick: adapterLane, slow: slowLane, hung: probeLane}

// outcome is how a query went.
type outcome struct {
	err error
	// held is how long the limits held back a query that was not known to be slow.
	held time.Duration
	took time.Duration
	pace Pace
}

// query sends one request within the rate limit and the gate. An evicted request is sent again in the hung lane.
func (f *Fetcher) query(ctx context.Context, l lane, request func(context.Context) error) outcome {
	began := time.Now()
	first := f.attempt(ctx, l, request)
	o := first
	if errors.Is(first.err, errEvicted) {
		o = f.attempt(ctx, hungLane, request)
	}
	if o.took, o.held = time.Since(began), 0; l <= adapterLane {
		o.held = first.held
	}
	return o
}

func (f *Fetcher) attempt(ctx context.Context, l lane, request func(context.Context) error) outcome {
	began := time.Now()
	if err := f.limiter.Wait(ctx); err != nil {
		return unsent(l, began, err)
	}
	ctx, ticket, err := f.gate.enter(ctx, l)
	if err != nil {
		return unsent(l, began, err)
	}
	defer f.gate.leave(ticket)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errTimeout)
	defer cancel()

	sent := time.Now()
	o := outcome{held: sent.Sub(began)}
	if o.err = telemetry.Contain(ctx, func() error { return request(ctx) }); o.err != nil && ctx.Err() != nil {
		o.err = context.Cause(ctx)
	}
	switch {
	case time.Since(sent) < slowAfter:
	case o.err == nil:
		o.pace = slow
	default:
		o.pace = hung
	}
	return o
}

// unsent keeps what is known of the query, since nothing has been learned.
func unsent(l lane, began time.Time, err error) outcome {
	return outcome{err: err, held: time.Since(began), pace: [lanes]Pace{slowLane: slow, hungLane: hung, probeLane: hung}[l]}
}
