package fair

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/client-go/util/flowcontrol"
)

// Limiter is a token bucket whose waiters are served in a Queue's order, by the Tenant of their context.
type Limiter struct {
	bucket *rate.Limiter

	mu      sync.Mutex
	waiting Queue[chan struct{}]
	// serving is set while a token is reserved for whoever is first when it falls due.
	serving bool
}

var _ flowcontrol.RateLimiter = (*Limiter)(nil)

// NewLimiter allows qps requests a second, and burst at once. A qps that is not positive means no limit.
func NewLimiter(qps float32, burst int) *Limiter {
	limit := rate.Limit(qps)
	if qps <= 0 {
		limit = rate.Inf
	}
	return &Limiter{bucket: rate.NewLimiter(limit, max(burst, 1))}
}

// TryAccept takes a token if one is free and nobody waits for it.
func (l *Limiter) TryAccept() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !l.serving && l.bucket.Allow()
}

// Wait takes a token, or returns why it stopped waiting for one.
func (l *Limiter) Wait(ctx context.Context) (err error) {
	tenant := TenantOf(ctx)
	select {
	case <-tenant.Withdrawn:
		return ErrWithdrawn
	default:
	}
	if l.TryAccept() {
		return nil
	}
	turn := make(chan struct{})
	l.mu.Lock()
	l.waiting.Push(turn, tenant)
	if !l.serving {
		l.reserve()
	}
	l.mu.Unlock()

	select {
	case <-turn:
		return nil
	case <-tenant.Withdrawn:
		err = ErrWithdrawn
	case <-ctx.Done():
		err = ctx.Err()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting.Remove(turn)
	return err
}

func (l *Limiter) reserve() {
	l.serving = true
	time.AfterFunc(l.bucket.Reserve().Delay(), func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.waiting.Len() > 0 {
			close(l.waiting.Pop())
		}
		if l.serving = false; l.waiting.Len() > 0 {
			l.reserve()
		}
	})
}

// Accept waits for a token on behalf of no tenant.
func (l *Limiter) Accept() { _ = l.Wait(context.Background()) }

// Stop does nothing: a Limiter holds no resources.
func (*Limiter) Stop() {}

// QPS returns the limit.
func (l *Limiter) QPS() float32 { return float32(l.bucket.Limit()) }
