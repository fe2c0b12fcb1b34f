package fair

import (
	"context"
	"sync"
)

// Places bounds the requests that are open, and lets no namespace hold more than a third of them.
type Places struct {
	all chan struct{}

	mu     sync.Mutex
	shares map[string]*share
}

type share struct {
	places chan struct{}
	users  int
}

// NewPlaces returns that many places, which must be at least 3.
func NewPlaces(count int) *Places {
	return &Places{all: make(chan struct{}, count), shares: map[string]*share{}}
}

// Do runs work in a place of the context's tenant, or returns why it stopped waiting for one.
func (p *Places) Do(ctx context.Context, work func()) error {
	namespace := TenantOf(ctx).Namespace
	own := p.use(namespace, +1)
	defer p.use(namespace, -1)
	for _, places := range []chan struct{}{own, p.all} {
		select {
		case places <- struct{}{}:
			defer func() { <-places }()
		case <-TenantOf(ctx).Withdrawn:
			return ErrWithdrawn
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	work()
	return nil
}

func (p *Places) use(namespace string, delta int) chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.shares[namespace]
	if s == nil {
		s = &share{places: make(chan struct{}, cap(p.all)/3)}
		p.shares[namespace] = s
	}
	if s.users += delta; s.users == 0 {
		delete(p.shares, namespace)
	}
	return s.places
}
