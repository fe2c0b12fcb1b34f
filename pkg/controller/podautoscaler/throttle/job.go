package throttle

import (
	"cmp"
	"context"
	"slices"
)

// Job is work that was submitted to a pool.
type Job struct {
	pool      *Pool
	namespace string
	work      func(context.Context)

	// priority and arrival are the job's place in the queue. The pool's mutex guards priority.
	priority Priority
	arrival  uint64
}

func compareJobs(a, b *Job) int {
	return cmp.Or(a.priority.Compare(b.priority), cmp.Compare(a.arrival, b.arrival))
}

// Submit queues work, and never blocks. The work runs in a goroutine of its own, in which a panic is contained.
func (p *Pool) Submit(namespace string, priority Priority, work func(context.Context)) *Job {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.submitted++
	j := &Job{pool: p, namespace: namespace, work: work, priority: priority, arrival: p.submitted}
	p.enqueue(j)
	p.wake()
	return j
}

// Cancel takes a job out of the queue. It returns false if the job has started, or was canceled before.
func (j *Job) Cancel() bool {
	j.pool.mu.Lock()
	defer j.pool.mu.Unlock()
	return j.pool.dequeue(j)
}

// Raise improves the priority of a job that still waits. It never makes it worse.
func (j *Job) Raise(priority Priority) {
	j.pool.mu.Lock()
	defer j.pool.mu.Unlock()
	if priority.Compare(j.priority) < 0 && j.pool.dequeue(j) {
		j.priority = priority
		j.pool.enqueue(j)
	}
}

func (p *Pool) enqueue(j *Job) {
	i, _ := slices.BinarySearchFunc(p.queue, j, compareJobs)
	p.queue = slices.Insert(p.queue, i, j)
	add(p.limits.Waiting, +1)
}

func (p *Pool) dequeue(j *Job) (wasWaiting bool) {
	i, found := slices.BinarySearchFunc(p.queue, j, compareJobs)
	if found {
		p.queue = slices.Delete(p.queue, i, i+1)
		add(p.limits.Waiting, -1)
	}
	return found
}
