// Package throttle is the one way to wait for a request. A pool has a rate and a number of slots,
// which it shares fairly among namespaces.
package throttle

import (
	"container/heap"
	"container/list"
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
)

// Limits are the size of a pool.
type Limits struct {
	// Rate may be shared with other pools, which then take turns at it.
	Rate *rate.Limiter
	// Rest is how long the pool waits once the rate is used up, so that it then runs its jobs in groups.
	Rest time.Duration
	// Slots is how many jobs run at once. A namespace gets another slot only while it holds fewer than are free:
	// half of them if it is alone, a third if there are two, and its first whenever one is free.
	Slots int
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

// Pool runs jobs. Namespaces take turns, and within its turn a namespace runs the job of the best priority.
// A job that waits holds no goroutine and no slot.
type Pool struct {
	limits     Limits
	errTimeout error
	// changed wakes Run when a job may have become able to start.
	changed chan struct{}

	mu sync.Mutex
	// turns has the lines in the order in which they are served.
	turns            list.List
	lines            map[string]*line
	waiting, running int
	submitted        uint64
}

// line is one namespace's jobs. It keeps its place in the turns for as long as it has users.
type line struct {
	namespace string
	turn      *list.Element
	jobs      jobHeap
	running   int
	// users counts the jobs that wait or run, and the callers of KeepTurn.
	users int
}

// NewPool returns a pool that starts no job until it is run.
func NewPool(limits Limits) *Pool {
	return &Pool{
		limits: limits, errTimeout: fmt.Errorf("no answer within %.0fs", limits.Timeout.Seconds()),
		changed: make(chan struct{}, 1), lines: map[string]*line{},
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

// Waiting returns the number of jobs that wait for their turn.
func (p *Pool) Waiting() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.waiting
}

// Charge counts one more request of a running job against the rate.
func (p *Pool) Charge() { p.limits.Rate.Reserve() }

// KeepTurn keeps a namespace's place in the turns, even while it has no job, until release is called.
func (p *Pool) KeepTurn(namespace string) (release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.join(namespace)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.leave(l)
	}
}

func (p *Pool) join(namespace string) *line {
	l := p.lines[namespace]
	if l == nil {
		l = &line{namespace: namespace}
		l.turn, p.lines[namespace] = p.turns.PushBack(l), l
	}
	l.users++
	return l
}

func (p *Pool) leave(l *line) {
	if l.users--; l.users == 0 {
		p.turns.Remove(l.turn)
		delete(p.lines, l.namespace)
	}
}

// next returns the first line that has a job and may take a slot, or nil.
func (p *Pool) next() *line {
	free := p.limits.Slots - p.running
	if free == 0 || p.waiting == 0 {
		return nil
	}
	for turn := p.turns.Front(); turn != nil; turn = turn.Next() {
		if l := turn.Value.(*line); len(l.jobs) > 0 && l.running < free {
			return l
		}
	}
	return nil
}

func (p *Pool) canStart() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.next() != nil
}

func (p *Pool) take() *Job {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.next()
	if l == nil {
		return nil
	}
	p.turns.MoveToBack(l.turn)
	p.countWaiting(-1)
	p.countRunning(l, +1)
	return heap.Pop(&l.jobs).(*Job)
}

func (p *Pool) run(ctx context.Context, j *Job) {
	ctx, cancel := context.WithTimeoutCause(ctx, p.limits.Timeout, p.errTimeout)
	defer cancel()
	_ = telemetry.Contain(ctx, func() error {
		j.work(ctx)
		return nil
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.countRunning(j.line, -1)
	p.leave(j.line)
	p.wake()
}

func (p *Pool) countWaiting(delta int) {
	p.waiting += delta
	add(p.limits.Waiting, float64(delta))
}

func (p *Pool) countRunning(l *line, delta int) {
	p.running, l.running = p.running+delta, l.running+delta
	add(p.limits.Running, float64(delta))
}

func (p *Pool) wake() {
	if p.waiting > 0 {
		select {
		case p.changed <- struct{}{}:
		default:
		}
	}
}
