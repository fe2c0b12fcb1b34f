package report

import (
	"context"
	"slices"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

const (
	// maxWaitingEvents is the most events of one HPA that wait for their turn. A further one pushes out the oldest.
	maxWaitingEvents = 25
	// warningDelay is how long a warning gives way to other events.
	warningDelay = time.Minute
	// An HPA may tell of rescaleBurst rescales at once, and then of one in each rescaleInterval: the latest.
	rescaleBurst    = 25
	rescaleInterval = 10 * time.Second
)

// Recorder takes the events of HPAs. A record.EventRecorder is one.
type Recorder interface {
	Event(hpa runtime.Object, eventType, reason, message string)
}

// Correlation gives each reason its own allowance of events, so that a frequent one cannot use up that of the next cause.
// It neither drops nor combines rescales, which the outbox limits.
var Correlation = record.CorrelatorOptions{
	QPS: 1.0 / 60,
	SpamKeyFunc: func(e *corev1.Event) string {
		if e.Reason == explain.RescaleReason {
			return string(e.InvolvedObject.UID) + e.LastTimestamp.String()
		}
		return string(e.InvolvedObject.UID) + e.Reason
	},
	KeyFunc: func(e *corev1.Event) (aggregate, local string) {
		if aggregate, local = record.EventAggregatorByReasonFunc(e); e.Reason == explain.RescaleReason {
			aggregate += local
		}
		return aggregate, local
	},
}

type event struct{ eventType, reason, message string }

// outbox is one HPA's events that wait for their turn. An event recorder drops what exceeds its queue of 1,000,
// so in an outage of a metrics API most HPAs would otherwise never tell of it. The record's mutex guards it.
type outbox struct {
	waiting  []*waitingEvent
	rescales *rate.Limiter
	// heldRescale is the latest rescale, while timer waits for the allowance to send it.
	heldRescale event
	timer       *time.Timer
}

type waitingEvent struct {
	event
	job *throttle.Job
}

// Event queues an event about the HPA, and never blocks.
func (r *Record) Event(eventType string, e explain.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if queued := (event{eventType, e.Reason, e.Message}); e.Reason == explain.RescaleReason {
		r.queueRescale(queued)
	} else {
		r.queueEvent(queued)
	}
}

func (r *Record) openOutbox() *outbox {
	if r.outbox == nil {
		r.outbox = &outbox{rescales: rate.NewLimiter(rate.Every(rescaleInterval), rescaleBurst)}
	}
	return r.outbox
}

func (r *Record) queueRescale(e event) {
	o := r.openOutbox()
	if o.timer == nil && o.rescales.Allow() {
		r.queueEvent(e)
		return
	}
	if o.heldRescale = e; o.timer == nil {
		o.timer = time.AfterFunc(o.rescales.Reserve().Delay(), func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.queueEvent(o.heldRescale)
			o.heldRescale, o.timer = event{}, nil
		})
	}
}

func (r *Record) queueEvent(e event) {
	o, at := r.openOutbox(), time.Now()
	if r.stored == nil {
		return
	}
	if e.eventType == corev1.EventTypeWarning {
		if at = at.Add(warningDelay); slices.ContainsFunc(o.waiting, func(w *waitingEvent) bool { return w.event == e }) {
			return
		}
	}
	if len(o.waiting) == maxWaitingEvents {
		o.waiting[0].job.Cancel()
		o.waiting = slices.Delete(o.waiting, 0, 1)
	}
	w := &waitingEvent{event: e}
	o.waiting = append(o.waiting, w)
	w.job = r.writer.Events.Submit(r.Ref.Namespace, throttle.By(at), func(context.Context) {
		r.mu.Lock()
		o.waiting = slices.DeleteFunc(o.waiting, func(other *waitingEvent) bool { return other == w })
		r.mu.Unlock()
		r.writer.Recorder.Event(&r.Ref, e.eventType, e.reason, e.message)
	})
}

func (o *outbox) close() {
	for _, w := range o.waiting {
		w.job.Cancel()
	}
	if o.waiting = nil; o.timer != nil {
		o.timer.Stop()
	}
}
