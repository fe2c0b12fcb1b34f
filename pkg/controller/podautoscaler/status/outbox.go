package status

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/fair"
)

// maxWaitingEvents is the most events of one HPA that an outbox holds.
const maxWaitingEvents = 25

// Recorder takes the events of HPAs. A record.EventRecorder is one.
type Recorder interface {
	Event(hpa runtime.Object, eventType, reason, message string)
}

// Outbox passes events on no faster than they can be stored. An event recorder drops what exceeds its queue of 1,000,
// so in an outage of a metrics API most HPAs would otherwise never tell of it.
type Outbox struct {
	mu      sync.Mutex
	queue   fair.Queue[event]
	waiting map[*corev1.ObjectReference]int
	filled  chan struct{}
}

type event struct {
	hpa                        *corev1.ObjectReference
	eventType, reason, message string
}

// NewOutbox returns an empty outbox.
func NewOutbox() *Outbox {
	return &Outbox{waiting: map[*corev1.ObjectReference]int{}, filled: make(chan struct{}, 1)}
}

// Event queues an event about a Record's Ref, unless it is queued already. Warnings give way to other events for a minute.
func (o *Outbox) Event(hpa runtime.Object, eventType, reason, message string) {
	e := event{hpa.(*corev1.ObjectReference), eventType, reason, message}
	tenant := fair.Tenant{Namespace: e.hpa.Namespace}
	if eventType == corev1.EventTypeWarning {
		tenant.YieldUntil = time.Now().Add(time.Minute)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.waiting[e.hpa] == maxWaitingEvents {
		return
	}
	before := o.queue.Len()
	o.queue.Push(e, tenant)
	o.waiting[e.hpa] += o.queue.Len() - before
	select {
	case o.filled <- struct{}{}:
	default:
	}
}

// Run passes the events to next, at the limiter's pace, until ctx ends.
func (o *Outbox) Run(ctx context.Context, next Recorder, limiter flowcontrol.RateLimiter) {
	for ctx.Err() == nil {
		if e, ok := o.take(); !ok {
			select {
			case <-o.filled:
			case <-ctx.Done():
			}
		} else if limiter.Wait(ctx) == nil {
			next.Event(e.hpa, e.eventType, e.reason, e.message)
		}
	}
}

func (o *Outbox) take() (event, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.queue.Len() == 0 {
		return event{}, false
	}
	e := o.queue.Pop()
	if o.waiting[e.hpa]--; o.waiting[e.hpa] == 0 {
		delete(o.waiting, e.hpa)
	}
	return e, true
}
