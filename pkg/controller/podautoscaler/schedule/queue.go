package schedule

import (
	"container/heap"
	"context"
	"slices"
	"sync"
	"time"
)

// Due is an item with the time at which it is due.
type Due[T comparable] struct {
	Item T
	At   time.Time
}

// Queue holds at most one due time for each item.
type Queue[T comparable] struct {
	mu      sync.Mutex
	pending dueHeap[T]
	// earlier wakes Run when the first due time moves.
	earlier chan struct{}
}

// NewQueue returns an empty queue.
func NewQueue[T comparable]() *Queue[T] {
	return &Queue[T]{pending: dueHeap[T]{index: map[T]int{}}, earlier: make(chan struct{}, 1)}
}

// Set makes item due at the given time, in place of any other.
func (q *Queue[T]) Set(item T, at time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pending.remove(item)
	heap.Push(&q.pending, Due[T]{item, at})
	if q.pending.index[item] == 0 {
		select {
		case q.earlier <- struct{}{}:
		default:
		}
	}
}

// Remove drops item's due time, if it has one.
func (q *Queue[T]) Remove(item T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pending.remove(item)
}

// Run takes out the items that are due, and passes those of one moment to start together, until ctx ends.
func (q *Queue[T]) Run(ctx context.Context, start func([]Due[T])) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		case <-q.earlier:
		}
		if due := q.takeDue(timer); len(due) > 0 {
			start(due)
		}
	}
}

func (q *Queue[T]) takeDue(timer *time.Timer) []Due[T] {
	q.mu.Lock()
	defer q.mu.Unlock()
	var due []Due[T]
	for now := time.Now(); q.pending.Len() > 0; {
		if wait := q.pending.entries[0].At.Sub(now); wait > 0 {
			timer.Reset(wait)
			break
		}
		due = append(due, heap.Pop(&q.pending).(Due[T]))
	}
	return due
}

type dueHeap[T comparable] struct {
	entries []Due[T]
	index   map[T]int
}

func (h *dueHeap[T]) remove(item T) {
	if i, ok := h.index[item]; ok {
		heap.Remove(h, i)
	}
}

func (h *dueHeap[T]) Len() int           { return len(h.entries) }
func (h *dueHeap[T]) Less(i, j int) bool { return h.entries[i].At.Before(h.entries[j].At) }

func (h *dueHeap[T]) Swap(i, j int) {
	h.entries[i], h.entries[j] = h.entries[j], h.entries[i]
	h.index[h.entries[i].Item], h.index[h.entries[j].Item] = i, j
}

func (h *dueHeap[T]) Push(x any) {
	due := x.(Due[T])
	h.index[due.Item] = len(h.entries)
	h.entries = append(h.entries, due)
}

func (h *dueHeap[T]) Pop() any {
	last := len(h.entries) - 1
	due := h.entries[last]
	h.entries = slices.Delete(h.entries, last, last+1)
	delete(h.index, due.Item)
	return due
}
