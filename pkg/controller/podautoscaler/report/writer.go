// Package report writes the statuses and events of HPAs in the background, so that no sync waits for them.
package report

import (
	"context"
	"errors"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// The budget of small changes keeps 150 HPAs at the default period as fresh as Kubernetes' own controller does.
const (
	SmallChangeQPS   = 10
	SmallChangeBurst = 150
	// SmallChangeRest groups the writes of a larger cluster, which then share etcd's commits and each server's wake-ups.
	SmallChangeRest = 2 * time.Second
)

const (
	writeAttempts   = 3
	firstRetryDelay = 250 * time.Millisecond
)

// ErrOutdated means that the HPA was edited or deleted after the sync read it.
var ErrOutdated = errors.New("the HPA was edited or deleted during the sync")

// Writer is what the records of all HPAs share.
type Writer struct {
	Client   hpaclient.HorizontalPodAutoscalersGetter
	Recorder Recorder
	// Changes is the pool for urgent changes and real moves, and SmallChanges that for the rest.
	Changes, SmallChanges, Events *throttle.Pool
	// Interval is the least time between two writes of changes that are not urgent.
	Interval time.Duration
}

// Submit makes s the status for those metrics, and never blocks. An HPA has at most one write queued, which sends its latest status.
// The sync was due at the given time, and next is when the following one is. A change that is not urgent is left to a
// later sync if one was queued less than the interval ago.
func (r *Record) Submit(s *explain.Status, metrics []autoscalingv2.MetricSpec, due, next time.Time) {
	encoded := encodeStatus(s)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stored == nil || r.pending == noStatus && encoded == r.storedStatus() {
		return
	}
	r.pending, r.metrics = encoded.sharingWith(r.stored.status), metrics
	c := r.changeTo(s)
	if !c.urgent {
		if due.Sub(r.lastRoutine) < r.writer.Interval && next.Sub(due) <= r.writer.Interval {
			return
		}
		r.lastRoutine = due
	}
	r.queue(c)
}

func (r *Record) changeTo(s *explain.Status) change {
	return changeBetween(r.storedStatus().decode(), s, r.metrics)
}

// queue makes sure that the pending status gets written, as soon as the change deserves.
func (r *Record) queue(c change) {
	if r.job != nil && r.small && !c.small() && r.job.Cancel() {
		r.job = nil
	}
	if r.job != nil || r.retry != nil {
		if r.again = true; r.job != nil && !c.small() {
			r.job.Raise(c.priority())
		}
		return
	}
	pool := r.writer.Changes
	if r.small = c.small(); r.small {
		pool = r.writer.SmallChanges
	}
	r.job = pool.Submit(r.Ref.Namespace, c.priority(), r.writeQueued)
}

func (r *Record) writeQueued(ctx context.Context) {
	r.mu.Lock()
	r.again = false
	r.mu.Unlock()
	err := telemetry.Contain(ctx, func() error { return r.write(ctx, func(*hpav2.HorizontalPodAutoscaler) bool { return true }) })

	r.mu.Lock()
	defer r.mu.Unlock()
	r.job = nil
	if err == nil || errors.Is(err, ErrOutdated) || errors.Is(ctx.Err(), context.Canceled) || r.stored == nil {
		r.failures = 0
		r.queueAgain()
		return
	}
	if time.Since(r.lastWarning) >= reminderInterval {
		r.lastWarning = time.Now()
		klog.FromContext(ctx).Error(nil, "Failed to update status", "HPA", klog.KRef(r.Ref.Namespace, r.Ref.Name), "cause", plaintext.Error(err))
		r.queueEvent(event{corev1.EventTypeWarning, "FailedUpdateStatus", plaintext.Error(err)})
	}
	r.retry = time.AfterFunc(min(firstRetryDelay<<r.failures, r.writer.Interval), func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.retry, r.again = nil, true
		r.queueAgain()
	})
	r.failures = min(r.failures+1, 16)
}

func (r *Record) queueAgain() {
	if r.again && r.pending != noStatus && r.stored != nil {
		r.queue(r.changeTo(r.pending.decode()))
	}
}

// WriteNow stores s before it returns, provided that the HPA still has that generation.
// After an error the caller must submit the status that is to replace s.
func (r *Record) WriteNow(ctx context.Context, request throttle.Request, s *explain.Status, generation int64) error {
	return r.writer.Changes.Do(ctx, request, func(ctx context.Context) error {
		r.mu.Lock()
		r.pending = encodeStatus(s)
		gone := r.stored == nil
		r.mu.Unlock()
		if gone {
			return ErrOutdated
		}
		return r.write(ctx, func(hpa *hpav2.HorizontalPodAutoscaler) bool { return hpa.Generation == generation })
	})
}

func (r *Record) write(ctx context.Context, valid func(*hpav2.HorizontalPodAutoscaler) bool) error {
	client := r.writer.Client.HorizontalPodAutoscalers(r.Ref.Namespace)
	for attempt := 1; ; attempt++ {
		hpa, sent := r.next()
		if hpa == nil {
			return nil
		}
		if !valid(hpa) {
			return ErrOutdated
		}
		result, err := client.UpdateStatus(ctx, hpa, metav1.UpdateOptions{})
		if err == nil {
			r.wrote(sent, result)
			return nil
		}
		if apierrors.IsConflict(err) && attempt < writeAttempts {
			r.writer.Changes.Charge()
			result, err = client.Get(ctx, r.Ref.Name, metav1.GetOptions{})
		}
		switch {
		case apierrors.IsNotFound(err), err == nil && result.UID != r.Ref.UID:
			return ErrOutdated
		case err != nil:
			return err
		}
		r.Observe(Encode(result))
	}
}
