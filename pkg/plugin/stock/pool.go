package stock

import (
	"context"
	"runtime"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/cli"
)

const (
	// patience is far longer than a controller takes for the HPAs that wait for it, unless one of them hangs.
	patience = time.Second
	mostIdle = 256
)

// Pool shares a few controllers. It starts another for whoever has waited too long, since stock may send a query that
// kube-hpa had no need of, and that may hang.
type Pool struct {
	start func() *Controller
	// idle has nil for a controller that has not been started yet.
	idle chan *Controller
}

// NewPool returns a pool whose controllers run until ctx ends.
func NewPool(ctx context.Context, manager *cli.Manager) *Pool {
	p := &Pool{start: func() *Controller { return Start(ctx, manager) }, idle: make(chan *Controller, mostIdle)}
	for range min(2*runtime.GOMAXPROCS(0), mostIdle) {
		p.idle <- nil
	}
	return p
}

// Get returns a controller that nobody else uses.
func (p *Pool) Get() *Controller {
	select {
	case controller := <-p.idle:
		if controller != nil {
			return controller
		}
	case <-time.After(patience):
	}
	return p.start()
}

// Put takes a controller back.
func (p *Pool) Put(controller *Controller) {
	select {
	case p.idle <- controller:
	default:
	}
}
