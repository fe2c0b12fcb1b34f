package cache

import (
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// relistBackoff spaces the lists of a kind whose watch keeps breaking. It starts again after relistReset.
var relistBackoff = wait.Backoff{Duration: time.Second, Factor: 2, Jitter: 0.5, Steps: math.MaxInt, Cap: 30 * time.Second}

const relistReset = 2 * time.Minute

// kindWatch caches the scales of one kind of target, for as long as its watch is known to be healthy.
// After any break it starts afresh, since a watch that resumes may lag, or may wait for a version that a restored etcd has lost.
type kindWatch struct {
	// healthy is nil until the kind is listed, and from a break until it is listed again.
	healthy atomic.Pointer[Informer[*observe.Scale]]
	stop    context.CancelFunc
}

// get returns the cached scale or nil, and whether the cache can be trusted. It may be called on a nil watch.
func (w *kindWatch) get(key observe.Key) (scale *observe.Scale, trusted bool) {
	if w == nil {
		return nil, false
	}
	informer := w.healthy.Load()
	if informer == nil {
		return nil, false
	}
	return complete(informer.Get(key.Namespace, key.Name)), true
}

// watchEvents is what a kindWatch tells.
type watchEvents struct {
	// changed gets a nil scale for a target that is gone.
	changed func(observe.Key, *observe.Scale)
	// listed is called each time the cache becomes trusted.
	listed func()
	// restored is called when a list is older than what the watch before it had shown.
	restored func()
}

// startWatch watches a kind until ctx ends. The scale of an object has no Kind if the object cannot stand in for a read.
func startWatch[T Object](
	ctx context.Context, running *sync.WaitGroup, kind *observe.Kind, source toolscache.ListerWatcher, example T, scaleOf func(T) *observe.Scale, tell watchEvents,
) *kindWatch {
	w, lower := &kindWatch{}, observe.Lower(kind.GroupKind)
	ctx, w.stop = context.WithCancel(ctx)
	changed := func(before, after *observe.Scale) {
		s := cmp.Or(after, before)
		tell.changed(observe.Key{Namespace: s.Namespace, Name: s.Name, Kind: lower}, complete(after))
	}
	var lastVersion string
	untilBroken := func(ctx context.Context) (done bool, _ error) {
		unbroken, broken := context.WithCancel(ctx)
		defer broken()
		informer := StartInformer(unbroken, running, withRenewal(source, broken), example, scaleOf, changed)
		if toolscache.WaitFor(unbroken, "", informer.Synced()) {
			w.healthy.Store(informer)
			tell.listed()
			if Behind(informer.store.LastStoreSyncResourceVersion(), lastVersion) {
				tell.restored()
			}
			<-unbroken.Done()
			w.healthy.Store(nil)
			lastVersion = informer.store.LastStoreSyncResourceVersion()
		}
		if ctx.Err() == nil {
			klog.FromContext(ctx).V(2).Info("A watch broke, so its targets are read until it is back", "kind", kind.String())
		}
		return false, nil
	}
	running.Go(func() {
		// The only error is the end of ctx.
		_ = relistBackoff.DelayWithReset(clock.RealClock{}, relistReset).Until(ctx, true, true, untilBroken)
	})
	return w
}

func complete(s *observe.Scale) *observe.Scale {
	if s == nil || s.Kind == nil {
		return nil
	}
	return s
}
