// Package throttle is the one way to wait for a request. A pool has a rate, a number of slots,
// and one queue for the whole cluster.
package throttle

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
)

// Limits are the size of a pool.
type Limits struct {
	// Rate may be shared with other pools, which then alternate.
	Rate *rate.Limiter
	// Rest is how long the pool waits once the rate is used up, so that it then runs its jobs in groups.
	Rest time.Duration
	// Slots is how many jobs run at once. No namespace holds more than half of them, or Share if that is more.
	Slots, Share int
	// Timeout ends the context of a job that has run for this long.
	Timeout time.Duration
	// Waiting and Running count the jobs. Either may be nil.
	Waiting, Running Gauge
}

// Gauge is a Prometheus gauge.
type Gauge interface{ Add(float64) }

func add(g Gauge, delta float64) {
	if g != nil {
		g.Add(delta)
	}
}

// NewRate allows qps jobs a second, and burst at once. A qps that is not positive means no limit.
func NewRate(qps float32, burst int) *rate.Limiter {
	if qps <= 0 {
		return rate.NewLimiter(rate.Inf, 0)
	}
	return rate.NewLimiter(rate.Limit(qps), max(burst, 1))
}

// Pool runs jobs in the order of their priorities. A job that waits holds no goroutine and no slot.
type Pool struct {
	limits     Limits
	errTimeout error
	// changed wakes Run when a job may have become able to start.
	changed chan struct{}

	mu sync.Mutex
	// queue has the jobs that wait, sorted by compareJobs.
	queue     []*Job
	submitted uint64
	running   int
	// slotsOf has an entry for each namespace that holds a slot.
	slotsOf map[string]int
}

// NewPool returns a pool that starts no job until it is run.
func NewPool(limits Limits) *Pool {
	return &Pool{
		limits: limits, errTimeout: fmt.Errorf("no answer within %.0fs", limits.Timeout.Seconds()),
		changed: make(chan struct{}, 1), slotsOf: map[string]int{},
	}
}

// Run starts jobs until ctx ends, and returns when those that it started have returned.
func (p *Pool) Run(ctx context.Context) {
	var started sync.WaitGroup
	defer started.Wait()
	for ctx.Err() == nil {
		if !p.canStart() {
			select {
			case <-p.changed:
			case <-ctx.Done():
			}
			continue
		}
		if p.limits.Rest > 0 && p.limits.Rate.Tokens() < 1 {
			select {
			case <-time.After(p.limits.Rest):
			case <-ctx.Done():
			}
		}
		// The job is chosen after the wait, so that it is the best one by then.
		if p.limits.Rate.Wait(ctx) != nil {
			return
		}
		if j := p.take(); j != nil {
			started.Go(func() { p.run(ctx, j) })
		}
	}
}

// Waiting returns the number of jobs in the queue.
func (p *Pool) Waiting() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.queue)
}

// Share returns a new limiter for that share of the pool's rate. It can save up as many jobs as the pool runs in the given time.
func (p *Pool) Share(share float64, burst time.Duration) *rate.Limiter {
	whole := p.limits.Rate.Limit()
	return rate.NewLimiter(whole*rate.Limit(share), int(min(float64(whole)*burst.Seconds(), math.MaxInt32)))
}

// Resize sets the number of slots. Jobs that have started go on.
func (p *Pool) Resize(slots int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.limits.Slots = slots
	p.wake()
}

// Vacate frees the slot of a job of that namespace, which goes on without. The job must call retake before it returns.
func (p *Pool) Vacate(namespace string) (retake func()) {
	p.changeRunning(namespace, -1)
	return func() { p.changeRunning(namespace, +1) }
}

// Charge counts one more request of a running job against the rate.
func (p *Pool) Charge() { p.limits.Rate.Reserve() }

// next returns the first job whose namespace may take a slot, or nil.
func (p *Pool) next() *Job {
	// Where its Share lets one namespace fill the pool, there is one more slot for the others.
	spareSlot := p.limits.Share > 0 && p.running == p.limits.Slots && len(p.slotsOf) == 1
	if p.running >= p.limits.Slots && !spareSlot {
		return nil
	}
	var full *Job
	for _, j := range p.queue {
		if full != nil && j.namespace == full.namespace {
			continue
		}
		if p.withinShare(j.namespace) {
			return j
		}
		full = j
	}
	return nil
}

// withinShare keeps the hung requests of a few namespaces from taking every slot. The share is half of the slots,
// and shrinks as other namespaces hold several. Those that hold one each, however many, leave it as it is.
func (p *Pool) withinShare(namespace string) bool {
	held := p.slotsOf[namespace]
	free, otherHolders := p.limits.Slots-p.running, len(p.slotsOf)-1
	return held == 0 || free > 0 && held < max(free+otherHolders, p.limits.Share)
}

func (p *Pool) canStart() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.next() != nil
}

func (p *Pool) take() *Job {
	p.mu.Lock()
	defer p.mu.Unlock()
	j := p.next()
	if j != nil {
		p.dequeue(j)
		p.countRunning(j.namespace, +1)
		add(p.limits.Running, +1)
	}
	return j
}

func (p *Pool) run(ctx context.Context, j *Job) {
	ctx, cancel := context.WithTimeoutCause(ctx, p.limits.Timeout, p.errTimeout)
	defer cancel()
	telemetry.Guard(ctx, func() { j.work(ctx) })
	add(p.limits.Running, -1)
	p.changeRunning(j.namespace, -1)
}

func (p *Pool) changeRunning(namespace string, delta int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.countRunning(namespace, delta)
	p.wake()
}

func (p *Pool) countRunning(namespace string, delta int) {
	p.running += delta
	p.slotsOf[namespace] += delta
	if p.slotsOf[namespace] == 0 {
		delete(p.slotsOf, namespace)
	}
}

func (p *Pool) wake() {
	if len(p.queue) > 0 {
		select {
		case p.changed <- struct{}{}:
		default:
		}
	}
}
