package fetch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

const (
	// slowAfter is the deadline of the quick and probe pools.
	slowAfter = 2 * time.Second
	// maxPerHPA is the most adapter queries that one HPA has in flight.
	maxPerHPA = 4
)

var errTooSlow = errors.New("the query was canceled, because it was slow and others were waiting")

// speed is how an adapter's query went last time.
type speed uint8

const (
	quick speed = iota
	slow
	// hung is slow, and then failed.
	hung
)

type pace struct {
	speed speed
	// sent orders hung queries, so that each gets its turn.
	sent time.Time
}

// askAdapters starts a few queries at a time, the quickest first. Once one has hung, those that have not begun are
// skipped, so that a sync with many hung metrics takes about as long as one with a few.
// The function that it returns waits for them, and tells how long the limits held back a quick one.
func (s *Sync) askAdapters(ctx context.Context, q *observe.Query, order []int, readings []decision.Reading) (wait func() time.Duration) {
	if len(order) > 0 && len(s.memory.paces) != len(readings) {
		s.memory.paces = make([]pace, len(readings))
	}
	paces := s.memory.paces
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(paces[a].speed, paces[b].speed) })

	var mu sync.Mutex
	var longestHeld time.Duration
	stuck := false
	next := func() (int, bool) {
		mu.Lock()
		defer mu.Unlock()
		if len(order) == 0 || stuck {
			return 0, false
		}
		i := order[0]
		order = order[1:]
		return i, true
	}
	var asking sync.WaitGroup
	for range min(len(order), maxPerHPA) {
		asking.Go(func() {
			for i, ok := next(); ok; i, ok = next() {
				a := adapterQuery{sync: s, query: q, metric: &q.Spec.Metrics[i], pace: &paces[i]}
				began := time.Now()
				readings[i], s.Took[i] = a.read(ctx), time.Since(began)
				mu.Lock()
				longestHeld, stuck = max(longestHeld, a.held), stuck || a.pace.speed == hung && s.Took[i] >= timeout
				mu.Unlock()
			}
		})
	}
	return func() time.Duration {
		asking.Wait()
		for _, i := range order {
			readings[i].Error = "not queried, because other metrics of this HPA get no answer"
		}
		return longestHeld
	}
}

// adapterQuery is one sync's query for one custom or external metric.
type adapterQuery struct {
	sync   *Sync
	query  *observe.Query
	metric *decision.Metric
	pace   *pace
	held   time.Duration
}

// read chooses a pool by how the query went last time. One that is canceled there is sent again in the hung pool.
func (a *adapterQuery) read(ctx context.Context) decision.Reading {
	f := a.sync.fetcher
	reading, err := a.send(ctx, [...]*throttle.Pool{quick: f.quick, slow: f.slow, hung: f.probe}[a.pace.speed])
	if errors.Is(err, errTooSlow) {
		reading, err = a.send(ctx, f.hung)
	}
	if errors.Is(err, throttle.ErrNotSent) {
		err = errNoSlot
	}
	if err != nil {
		return metricsapi.Failed(a.metric, err)
	}
	return reading
}

func (a *adapterQuery) send(ctx context.Context, pool *throttle.Pool) (reading decision.Reading, err error) {
	f, asked := a.sync.fetcher, time.Now()
	request := throttle.Request{Namespace: a.sync.namespace, Priority: a.sync.priority, Expires: asked.Add(timeout)}
	if a.pace.speed == hung {
		request.Priority = throttle.By(a.pace.sent)
	}
	var sent time.Time
	err = pool.Do(ctx, request, func(ctx context.Context) error {
		sent = time.Now()
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		if pool == f.quick || pool == f.probe {
			cancelWhenSlow(ctx, pool, cancel, slowAfter)
		}
		reading, err = metricsapi.ReadAdapter(ctx, f.api, a.query, a.metric)
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	})
	if pool == f.quick {
		a.held = cmp.Or(sent, time.Now()).Sub(asked)
	}
	// A query that was not sent, or that its sync gave up, shows nothing about the adapter.
	if !sent.IsZero() && ctx.Err() == nil {
		*a.pace = pace{speedOf(time.Since(sent), err), sent}
	}
	return reading, err
}

// cancelWhenSlow cancels a query that is past its deadline, but only once another waits for a slot of the pool.
// An adapter such as KEDA counts a canceled query as a failure.
func cancelWhenSlow(ctx context.Context, pool *throttle.Pool, cancel context.CancelCauseFunc, deadline time.Duration) {
	timer := time.AfterFunc(deadline, func() {
		if pool.Waiting() > 0 {
			cancel(errTooSlow)
		} else if ctx.Err() == nil {
			cancelWhenSlow(ctx, pool, cancel, slowAfter/8)
		}
	})
	context.AfterFunc(ctx, func() { timer.Stop() })
}

func speedOf(took time.Duration, err error) speed {
	switch {
	case took < slowAfter:
		return quick
	case err == nil:
		return slow
	default:
		return hung
	}
}
