package throttle

import (
	"cmp"
	"container/heap"
	"context"
	"time"
)

// Priority orders the jobs of one namespace. The lowest value goes first, and equal ones in the order of their arrival.
type Priority int64

// First goes before every priority that By returns.
const First Priority = 0

// By is the priority of a job that should have started by the given time.
// A job with a time in the future gives way to others, but not for longer than until then.
func By(t time.Time) Priority { return Priority(t.UnixNano()) }

// Job is work that was submitted to a pool.
type Job struct {
	pool *Pool
	line *line
	work func(context.Context)

	// The pool's mutex guards these. index is -1 once the job has started or been canceled.
	priority Priority
	arrival  uint64
	index    int
}

// Submit queues work, and never blocks. The work runs in a goroutine of its own, in which a panic is contained.
func (p *Pool) Submit(namespace string, priority Priority, work func(context.Context)) *Job {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.submitted++
	j := &Job{pool: p, line: p.join(namespace), work: work, priority: priority, arrival: p.submitted}
	heap.Push(&j.line.jobs, j)
	p.countWaiting(+1)
	p.wake()
	return j
}

// Cancel takes a job out of the queue. It returns false if the job has started, or was canceled before.
func (j *Job) Cancel() bool {
	j.pool.mu.Lock()
	defer j.pool.mu.Unlock()
	if j.index < 0 {
		return false
	}
	heap.Remove(&j.line.jobs, j.index)
	j.pool.countWaiting(-1)
	j.pool.leave(j.line)
	return true
}

// Raise improves the priority of a job that still waits. It never makes it worse.
func (j *Job) Raise(priority Priority) {
	j.pool.mu.Lock()
	defer j.pool.mu.Unlock()
	if j.index >= 0 && priority < j.priority {
		j.priority = priority
		heap.Fix(&j.line.jobs, j.index)
	}
}

type jobHeap []*Job

func (h jobHeap) Len() int { return len(h) }

func (h jobHeap) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].priority, h[j].priority), cmp.Compare(h[i].arrival, h[j].arrival)) < 0
}

func (h jobHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *jobHeap) Push(x any) {
	j := x.(*Job)
	j.index, *h = len(*h), append(*h, j)
}

func (h *jobHeap) Pop() any {
	last := len(*h) - 1
	j := (*h)[last]
	j.index, (*h)[last], *h = -1, nil, (*h)[:last]
	return j
}
