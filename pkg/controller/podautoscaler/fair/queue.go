package fair

import (
	"container/list"
	"time"
)

// promotionInterval is how long an item may go on yielding after its time is up.
const promotionInterval = time.Second

// Queue is a round-robin queue with two priorities. The zero value is empty. It is not safe for concurrent use.
type Queue[T comparable] struct {
	firm, yielding rota
	entries        map[T]*entry[T]
	promoted       time.Time
}

type entry[T comparable] struct {
	item   T
	tenant Tenant
	rota   *rota
	place  *list.Element
}

// rota holds one line for each namespace that has work, in the order of their turns.
type rota struct {
	turns list.List
	lines map[string]*line
}

type line struct {
	entries list.List
	turn    *list.Element
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return len(q.entries) }

// Push adds item. If it is queued already it keeps its place, unless it has stopped yielding.
func (q *Queue[T]) Push(item T, tenant Tenant) {
	r := &q.firm
	if tenant.YieldUntil.After(time.Now()) {
		r = &q.yielding
	}
	if e, queued := q.entries[item]; queued && (e.rota == r || e.rota == &q.firm) {
		return
	}
	q.Remove(item)
	if q.entries == nil {
		q.entries, q.firm.lines, q.yielding.lines = map[T]*entry[T]{}, map[string]*line{}, map[string]*line{}
	}
	l := r.lines[tenant.Namespace]
	if l == nil {
		l = &line{}
		l.turn, r.lines[tenant.Namespace] = r.turns.PushBack(l), l
	}
	e := &entry[T]{item: item, tenant: tenant, rota: r}
	e.place, q.entries[item] = l.entries.PushBack(e), e
}

// Remove takes item out, and reports whether it was queued.
func (q *Queue[T]) Remove(item T) bool {
	e, queued := q.entries[item]
	if !queued {
		return false
	}
	delete(q.entries, item)
	l := e.rota.lines[e.tenant.Namespace]
	if l.entries.Remove(e.place); l.entries.Len() == 0 {
		e.rota.turns.Remove(l.turn)
		delete(e.rota.lines, e.tenant.Namespace)
	}
	return true
}

// Pop takes out the item whose turn it is. The queue must not be empty.
func (q *Queue[T]) Pop() T {
	q.promote()
	r := &q.firm
	if r.turns.Len() == 0 {
		r = &q.yielding
	}
	l := r.turns.Front().Value.(*line)
	r.turns.MoveToBack(l.turn)
	item := l.entries.Front().Value.(*entry[T]).item
	q.Remove(item)
	return item
}

func (q *Queue[T]) promote() {
	now := time.Now()
	if now.Sub(q.promoted) < promotionInterval {
		return
	}
	q.promoted = now
	var due []*entry[T]
	for turn := q.yielding.turns.Front(); turn != nil; turn = turn.Next() {
		for place := turn.Value.(*line).entries.Front(); place != nil; place = place.Next() {
			if e := place.Value.(*entry[T]); !e.tenant.YieldUntil.After(now) {
				due = append(due, e)
			}
		}
	}
	for _, e := range due {
		q.Push(e.item, e.tenant)
	}
}
