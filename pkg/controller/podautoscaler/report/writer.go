// Package report writes the statuses and events of HPAs in the background, so that no sync waits for them.
package report

import (
	"context"
	"errors"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
)

// The budget of small changes keeps 150 HPAs at the default period as fresh as Kubernetes' own controller does.
const (
	SmallChangeQPS   = 10
	SmallChangeBurst = 150
	// SmallChangeRest groups the writes of a larger cluster, which then share etcd's commits and each server's wake-ups.
	SmallChangeRest = 2 * time.Second
)

const (
	conflictAttempts = 3
	firstRetryDelay  = 250 * time.Millisecond
	// slowAfter is when a write gives up its slot, unless it is in Retries.
	slowAfter = 4 * time.Second
	// The statuses of rescales go first, but in the long run only for urgentShare of the writes. Otherwise HPAs that
	// never stop scaling could keep all others from being written.
	urgentShare = 0.75
	urgentBurst = time.Minute
)

// ErrOutdated means that the HPA was edited or deleted after the sync read it.
var ErrOutdated = errors.New("the HPA was edited or deleted during the sync")

// Pools are where statuses wait.
type Pools struct {
	// Retries has the HPAs whose last write failed or was too slow, so that those which hang hold up no others.
	// SmallChanges has those of the rest, and Changes all others.
	Changes, SmallChanges, Retries *throttle.Pool
}

// Writer is what the statuses of all HPAs share.
type Writer struct {
	pools Pools
	// interval is the least time between two writes that only change values, and the longest before a retry.
	interval time.Duration
	retries  workqueue.TypedRateLimitingInterface[*Status]
	// urgent is the allowance of the statuses that go before the others.
	urgent *rate.Limiter
}

// NewWriter returns a writer, which must be run.
func NewWriter(pools Pools, interval time.Duration) *Writer {
	return &Writer{
		pools: pools, interval: interval,
		urgent:  pools.Changes.Share(urgentShare, urgentBurst),
		retries: workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[*Status](firstRetryDelay, interval)),
	}
}

// Run queues failed writes again when their delays have passed, until ctx ends.
func (w *Writer) Run(ctx context.Context) {
	context.AfterFunc(ctx, w.retries.ShutDown)
	for {
		status, stopped := w.retries.Get()
		if stopped {
			return
		}
		status.retry()
		w.retries.Done(status)
	}
}

// write stores the HPA's pending status. A generation that is not nil must be the HPA's.
func (w *Writer) write(ctx context.Context, v *versions, generation *int64) error {
	for attempt := 1; ; attempt++ {
		base, status := v.next()
		if status == noStatus {
			return nil
		}
		hpa := base.decodeWith(status)
		if generation != nil && hpa.Generation != *generation {
			return ErrOutdated
		}
		client := v.client.HorizontalPodAutoscalers(hpa.Namespace)
		result, err := client.UpdateStatus(ctx, hpa, metav1.UpdateOptions{FieldManager: scaling.FieldManager})
		if err == nil {
			v.wrote(base, status, result)
			return nil
		}
		if apierrors.IsConflict(err) && attempt < conflictAttempts {
			w.pools.Changes.Charge()
			result, err = client.Get(ctx, hpa.Name, metav1.GetOptions{})
		}
		switch {
		case apierrors.IsNotFound(err), err == nil && result.UID != base.UID:
			return ErrOutdated
		case err != nil:
			return err
		}
		v.answered(base, result)
	}
}
