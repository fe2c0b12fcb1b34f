package fetch

import (
	"context"
	"slices"
	"time"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
)

const (
	// linger is how long requests wait for a sync that has begun but not yet asked.
	linger = 250 * time.Millisecond
	// maxSharedInFlight leaves a namespace slots for its HPAs' own queries while its shared lists hang.
	maxSharedInFlight = 2
)

// batch is the requests for pod usage in one namespace. It has at most one job queued, which takes all the requests that
// one list can serve once it has a slot. So a list is sent after all its requests, and no sample is older than it would be alone.
type batch struct {
	// expected counts the syncs that have begun and may yet ask.
	expected int
	// waiting is in the order of priority.
	waiting []*usageRequest
	// timer is set while requests linger, and job while they wait for a slot.
	timer          *time.Timer
	job            *throttle.Job
	sharedInFlight int
}

func (b batch) Empty() bool {
	return b.expected == 0 && len(b.waiting) == 0 && b.job == nil && b.sharedInFlight == 0
}

// changeBatch makes a change, and then queues or cancels the batch's job to match.
func (f *Fetcher) changeBatch(namespace string, change func(*batch)) {
	f.batches.Write(namespace, func(b *batch) {
		change(b)
		first := b.first()
		switch {
		case first == nil:
			b.stopLingering()
			if b.job != nil && b.job.Cancel() {
				b.job = nil
			}
		case b.job != nil:
			b.job.Raise(first.priority)
		case b.expected == 0 || first.limit == 0 || time.Since(first.asked) >= linger:
			b.stopLingering()
			b.job = f.resource.Submit(namespace, first.priority, func(ctx context.Context) { f.sendList(ctx, namespace) })
		case b.timer == nil:
			b.timer = time.AfterFunc(time.Until(first.asked.Add(linger)), func() { f.changeBatch(namespace, (*batch).stopLingering) })
		}
	})
}

// first returns the first request that may be sent now, or nil.
func (b *batch) first() *usageRequest {
	for _, r := range b.waiting {
		if r.limit == 0 || b.sharedInFlight < maxSharedInFlight {
			return r
		}
	}
	return nil
}

func (b *batch) stopLingering() {
	if b.timer != nil {
		b.timer.Stop()
		b.timer = nil
	}
}

func (f *Fetcher) sendList(slot context.Context, namespace string) {
	wanted, cancel := context.WithCancel(context.Background())
	defer cancel()
	podsInNamespace := f.countPods(namespace)
	var l *list
	f.changeBatch(namespace, func(b *batch) {
		b.job = nil
		if first := b.first(); first != nil {
			l = plan(first, b.waiting, podsInNamespace)
			b.start(l, cancel)
		}
	})
	if l == nil {
		return
	}

	answer := metricsapi.UsageAnswer{Shared: l.shared}
	// An HPA asks alone while its own query fails.
	before := lastTry{failed: l.requests[0].limit == 0}
	_, answer.Err = f.resource.send(slot, wanted, namespace, before, func(ctx context.Context) (err error) {
		answer.Usage, err = f.api.Usage(ctx, namespace, l.selector)
		return err
	})
	if l.shared {
		f.changeBatch(namespace, func(b *batch) { b.sharedInFlight-- })
	}
	for _, r := range l.requests {
		r.answered <- usageAnswer{UsageAnswer: answer, waited: l.sent.Sub(r.asked)}
	}
}

func (b *batch) start(l *list, cancel context.CancelFunc) {
	l.sent, l.waiters, l.cancel = time.Now(), len(l.requests), cancel
	for _, r := range l.requests {
		r.list = l
	}
	b.waiting = slices.DeleteFunc(b.waiting, func(r *usageRequest) bool { return r.list != nil })
	if l.shared {
		b.sharedInFlight++
	}
}

// withdraw ends a request, which may be nil. A list is canceled when the last of its requests is withdrawn.
func (f *Fetcher) withdraw(namespace string, r *usageRequest) {
	if r == nil {
		return
	}
	f.changeBatch(namespace, func(b *batch) {
		if r.list == nil {
			b.waiting = slices.DeleteFunc(b.waiting, func(other *usageRequest) bool { return other == r })
			return
		}
		r.list.waiters--
		if r.list.waiters == 0 {
			r.list.cancel()
		}
	})
}

// listOf returns the list that a request was sent in, or nil.
func (f *Fetcher) listOf(namespace string, r *usageRequest) (l *list) {
	f.batches.Read(namespace, func(*batch) { l = r.list })
	return l
}
