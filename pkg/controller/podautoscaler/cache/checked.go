package cache

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
)

// relistBackoff spaces the lists of a kind whose watch keeps breaking. It starts again after relistReset.
var relistBackoff = wait.Backoff{Duration: time.Second, Factor: 2, Jitter: 0.5, Steps: math.MaxInt, Cap: 30 * time.Second}

const relistReset = 2 * time.Minute

// CheckedWatch caches one kind, for as long as its watch is known to be healthy.
// After any break it starts afresh, since a watch that resumes may lag, or may wait for a version that a restored etcd has lost.
type CheckedWatch[T metav1.ObjectMetaAccessor] struct {
	healthy atomic.Pointer[Informer[T]]
}

// WatchEvents is what a CheckedWatch tells.
type WatchEvents[T metav1.ObjectMetaAccessor] struct {
	// Changed is that of StartInformer. It is not told of what was deleted during a break.
	Changed func(before, after T)
	// Listed is called each time the cache becomes trusted. restored is set if the list is older than what the watch before it had shown.
	Listed func(informer *Informer[T], restored bool)
}

// StartCheckedWatch watches a kind until ctx ends.
func StartCheckedWatch[Full Object, T metav1.ObjectMetaAccessor](
	ctx context.Context, running *sync.WaitGroup, kind string, source toolscache.ListerWatcher, example Full, trim func(Full) T, tell WatchEvents[T],
) *CheckedWatch[T] {
	w := &CheckedWatch[T]{}
	var lastVersion string
	untilBroken := func(ctx context.Context) (done bool, _ error) {
		unbroken, broken := context.WithCancel(ctx)
		defer broken()
		informer := StartInformer(unbroken, running, withRenewal(source, broken), example, trim, tell.Changed)
		if toolscache.WaitFor(unbroken, "", informer.Synced()) {
			w.healthy.Store(informer)
			tell.Listed(informer, Behind(informer.store.LastStoreSyncResourceVersion(), lastVersion))
			<-unbroken.Done()
			w.healthy.Store(nil)
			lastVersion = informer.store.LastStoreSyncResourceVersion()
		}
		if ctx.Err() == nil {
			klog.FromContext(ctx).V(2).Info("A watch broke, so its kind is read until it is back", "kind", kind)
		}
		return false, nil
	}
	running.Go(func() {
		// The only error is the end of ctx.
		_ = relistBackoff.DelayWithReset(clock.RealClock{}, relistReset).Until(ctx, true, true, untilBroken)
	})
	return w
}

// Healthy returns nil until the kind is listed, and from a break until it is listed again.
func (w *CheckedWatch[T]) Healthy() *Informer[T] { return w.healthy.Load() }
