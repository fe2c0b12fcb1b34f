package stock

import (
	"context"
	"sync"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

// Pool has as many controllers as are used at once. No HPA waits for another's, since stock may send a query that
// kube-hpa had no need of, and that may hang.
type Pool struct {
	start func() *Controller

	mu   sync.Mutex
	idle []*Controller
}

// NewPool returns a pool whose controllers run until ctx ends.
func NewPool(ctx context.Context, manager *cli.Manager) *Pool {
	return &Pool{start: func() *Controller { return Start(ctx, manager) }}
}

// Get returns a controller that nobody else uses.
func (p *Pool) Get() *Controller {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return p.start()
	}
	controller := p.idle[last]
	p.idle = p.idle[:last]
	return controller
}

// Put takes a controller back.
func (p *Pool) Put(controller *Controller) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, controller)
}
