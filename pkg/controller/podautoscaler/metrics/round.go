package metrics

import (
	"context"
	"sync"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/fair"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/pods"
)

// linger is how long the syncs of a round wait for one that is still reading its target.
const linger = 250 * time.Millisecond

// Round lets the syncs of one namespace that fell due together share their queries for resource metrics.
// A query is sent after all the syncs that it serves have asked, so none gets an older sample than it would alone.
type Round struct {
	fetcher   *Fetcher
	ctx       context.Context
	namespace string

	mu sync.Mutex
	// expected counts the seats that have neither asked nor been released.
	expected int
	asking   []*usageQuery
	timer    *time.Timer
}

// Seat is one sync's place in a round. It belongs to that sync's goroutine.
type Seat struct{ round *Round }

// usageQuery is one sync's wish for the usage of its pods. Its answer is set when done is closed.
type usageQuery struct {
	selector *pods.Selector
	pods     int
	tenant   fair.Tenant
	asked    time.Time
	done     chan struct{}
	answer   *usage
}

// NewRound starts a round whose queries last until ctx ends. All its seats must be taken before any is used.
func (f *Fetcher) NewRound(ctx context.Context, namespace string) *Round {
	return &Round{fetcher: f, ctx: ctx, namespace: namespace}
}

// Seat adds a sync to the round. The sync must pass it to Fetch or release it.
func (r *Round) Seat() *Seat {
	r.expected++
	return &Seat{round: r}
}

// Release lets the round go on without this sync. It does nothing on a seat that is nil or used.
func (s *Seat) Release() {
	if s != nil && s.round != nil {
		s.leave(nil)
	}
}

func (s *Seat) join(ctx context.Context, r *Request) *usageQuery {
	q := &usageQuery{selector: r.Selector, pods: len(r.Pods), tenant: fair.TenantOf(ctx), asked: time.Now(), done: make(chan struct{})}
	s.leave(q)
	return q
}

func (s *Seat) leave(q *usageQuery) {
	r := s.round
	s.round = nil
	r.mu.Lock()
	defer r.mu.Unlock()
	if q != nil {
		r.asking = append(r.asking, q)
	}
	if r.expected--; r.expected == 0 {
		r.send()
	} else if q != nil && r.timer == nil {
		r.timer = time.AfterFunc(linger, func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.send()
		})
	}
}

func (r *Round) send() {
	if r.timer != nil {
		r.timer.Stop()
	}
	for _, b := range plan(r.asking, r.fetcher.pods.Count(r.namespace)) {
		go r.serve(b)
	}
	r.asking, r.timer = nil, nil
}

func (r *Round) serve(b batch) {
	// The query yields only if all the syncs that it serves do.
	tenant := b.queries[0].tenant
	for _, q := range b.queries {
		if q.tenant.YieldUntil.Before(tenant.YieldUntil) {
			tenant = q.tenant
		}
	}
	answer := r.fetcher.listUsage(fair.WithTenant(r.ctx, tenant), r.namespace, b)
	for _, q := range b.queries {
		q.answer = answer
		close(q.done)
	}
}

func (q *usageQuery) wait(ctx context.Context) usage {
	select {
	case <-q.done:
		answer := *q.answer
		answer.held += answer.began.Sub(q.asked)
		return answer
	case <-ctx.Done():
		return usage{outcome: outcome{err: ctx.Err()}}
	}
}
