package report

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

const (
	// maxWaitingEvents is the most events of one HPA that wait. A further one pushes out the oldest.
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

// EventSink is the way out for the events of all HPAs. An event recorder drops what exceeds its queue of 1,000,
// so without the pool most HPAs would never tell of an outage of a metrics API.
type EventSink struct {
	Recorder Recorder
	Pool     *throttle.Pool
}

// Outbox is one HPA's events that wait in the pool.
type Outbox struct {
	sink *EventSink
	hpa  Identity

	mu      sync.Mutex
	closed  bool
	waiting []*waitingEvent
	// rescales is nil until the first rescale.
	rescales *rate.Limiter
	// heldRescale is the latest rescale, while it waits for the allowance to send it.
	heldRescale *event
}

type waitingEvent struct {
	event
	job *throttle.Job
}

// NewOutbox returns an HPA's empty outbox.
func (s *EventSink) NewOutbox(hpa Identity) *Outbox { return &Outbox{sink: s, hpa: hpa} }

// Add queues an event about the HPA, and never blocks.
func (o *Outbox) Add(eventType string, e explain.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	added := event{eventType, e.Reason, e.Message}
	if e.Reason == explain.RescaleReason {
		o.queueRescale(added)
	} else {
		o.queue(added)
	}
}

func (o *Outbox) queueRescale(e event) {
	if o.rescales == nil {
		o.rescales = rate.NewLimiter(rate.Every(rescaleInterval), rescaleBurst)
	}
	switch {
	case o.heldRescale != nil:
		o.heldRescale = &e
	case o.rescales.Allow():
		o.queue(e)
	default:
		o.heldRescale = &e
		time.AfterFunc(o.rescales.Reserve().Delay(), o.releaseRescale)
	}
}

func (o *Outbox) releaseRescale() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queue(*o.heldRescale)
	o.heldRescale = nil
}

func (o *Outbox) queue(e event) {
	isWarning := e.eventType == corev1.EventTypeWarning
	repeated := isWarning && slices.ContainsFunc(o.waiting, func(w *waitingEvent) bool { return w.event == e })
	if o.closed || repeated {
		return
	}
	if len(o.waiting) == maxWaitingEvents {
		o.waiting[0].job.Cancel()
		o.waiting = slices.Delete(o.waiting, 0, 1)
	}
	since := time.Now()
	if isWarning {
		since = since.Add(warningDelay)
	}
	w := &waitingEvent{event: e}
	o.waiting = append(o.waiting, w)
	w.job = o.sink.Pool.Submit(o.hpa.Namespace, throttle.Routine.Since(since), func(context.Context) { o.send(w) })
}

func (o *Outbox) send(w *waitingEvent) {
	o.mu.Lock()
	o.waiting = slices.DeleteFunc(o.waiting, func(other *waitingEvent) bool { return other == w })
	o.mu.Unlock()
	about := &corev1.ObjectReference{
		APIVersion: o.hpa.APIVersion, Kind: "HorizontalPodAutoscaler", Namespace: o.hpa.Namespace, Name: o.hpa.Name, UID: o.hpa.UID,
	}
	o.sink.Recorder.Event(about, w.eventType, w.reason, w.message)
}

// Close drops the events of an HPA that is gone.
func (o *Outbox) Close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, w := range o.waiting {
		w.job.Cancel()
	}
	o.waiting, o.closed = nil, true
}
