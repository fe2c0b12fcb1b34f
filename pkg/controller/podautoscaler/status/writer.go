package status

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/fair"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
	"github.com/kube-hpa/kube-hpa/pkg/plaintext"
)

const writeAttempts = 3

// ErrOutdated means that the HPA was edited or deleted after the sync read it.
var ErrOutdated = errors.New("the HPA was edited or deleted during the sync")

// Writer stores statuses in the background. Each HPA has at most one write queued, of its latest status.
type Writer struct {
	client   hpaclient.HorizontalPodAutoscalersGetter
	recorder Recorder
	// interval is the least time between two writes of changes that can wait.
	interval time.Duration
	queue    workqueue.TypedRateLimitingInterface[*Record]
}

// NewWriter returns a writer that must be run, since that also releases it.
func NewWriter(client hpaclient.HorizontalPodAutoscalersGetter, recorder Recorder, interval time.Duration) *Writer {
	queue := workqueue.NewTypedRateLimitingQueueWithConfig(
		workqueue.NewTypedItemExponentialFailureRateLimiter[*Record](250*time.Millisecond, interval),
		workqueue.TypedRateLimitingQueueConfig[*Record]{
			DelayingQueue: workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[*Record]{
				Queue: workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[*Record]{Queue: &backlog{}}),
			}),
		})
	return &Writer{client: client, recorder: recorder, interval: interval, queue: queue}
}

// Submit makes s the HPA's status, and never blocks. The sync was due at the given time, and next is when the
// following one is. A change that can wait is left to a later sync if one was queued less than the interval ago.
func (w *Writer) Submit(r *Record, s *Status, due, next time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	previous := r.current()
	if r.stored == nil || r.pending == nil && same(s, previous) {
		return
	}
	r.pending = s
	switch {
	case significant(previous, s):
		r.urgent.Store(true)
	case due.Sub(r.lastRoutine) >= w.interval || next.Sub(due) > w.interval:
		r.lastRoutine = due
	default:
		return
	}
	w.queue.Add(r)
}

// WriteNow stores s before it returns, provided that the HPA still has that generation.
// After an error the caller must submit the status that is to replace s.
func (w *Writer) WriteNow(ctx context.Context, r *Record, s *Status, generation int64) error {
	r.mu.Lock()
	r.pending = s
	gone := r.stored == nil
	r.mu.Unlock()
	if gone {
		return ErrOutdated
	}
	return w.write(ctx, r, func(hpa *hpav2.HorizontalPodAutoscaler) bool { return hpa.Generation == generation })
}

// Run writes until ctx ends.
func (w *Writer) Run(ctx context.Context, workers int) {
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for w.writeNext(ctx) {
			}
		})
	}
	<-ctx.Done()
	w.queue.ShutDown()
	running.Wait()
}

func (w *Writer) writeNext(ctx context.Context) bool {
	r, stopped := w.queue.Get()
	if stopped || ctx.Err() != nil {
		return false
	}
	defer w.queue.Done(r)
	urgent := r.urgent.Swap(false)
	err := telemetry.Contain(ctx, func() error {
		return w.write(fair.WithTenant(ctx, fair.Tenant{Namespace: r.Ref.Namespace}), r, func(*hpav2.HorizontalPodAutoscaler) bool { return true })
	})
	if err == nil || errors.Is(err, ErrOutdated) || ctx.Err() != nil {
		w.queue.Forget(r)
		return true
	}
	if r.shouldWarn() {
		klog.FromContext(ctx).Error(nil, "Failed to update status", "HPA", klog.KRef(r.Ref.Namespace, r.Ref.Name), "cause", plaintext.Error(err))
		w.recorder.Event(&r.Ref, corev1.EventTypeWarning, "FailedUpdateStatus", plaintext.Error(err))
	}
	r.urgent.CompareAndSwap(false, urgent)
	w.queue.AddRateLimited(r)
	return true
}

func (w *Writer) write(ctx context.Context, r *Record, valid func(*hpav2.HorizontalPodAutoscaler) bool) error {
	client := w.client.HorizontalPodAutoscalers(r.Ref.Namespace)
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
			r.wrote(sent, Trim(result))
			return nil
		}
		if apierrors.IsConflict(err) && attempt < writeAttempts {
			result, err = client.Get(ctx, r.Ref.Name, metav1.GetOptions{})
		}
		switch {
		case apierrors.IsNotFound(err), err == nil && result.UID != r.Ref.UID:
			return ErrOutdated
		case err != nil:
			return err
		}
		r.Observe(Trim(result))
	}
}
