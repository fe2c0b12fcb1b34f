package cache

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	toolscache "k8s.io/client-go/tools/cache"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// catchUpTime is how long a watch may take to show a version that a read has shown.
const catchUpTime = time.Second

// kindWatch caches the scales of one kind of target. Its methods may be called on nil.
type kindWatch struct {
	informer *Informer[*observe.Scale]
	stop     context.CancelFunc
	awaited  atomic.Pointer[awaitedVersion]
}

// awaitedVersion is the first version that a read has shown and the cache has not.
type awaitedVersion struct {
	version string
	since   time.Time
}

// startWatch watches a kind until ctx ends. The scale of an object has no Kind if the object cannot stand in for a read.
// changed gets a nil scale for a target that is gone.
func startWatch[T Object](
	ctx context.Context, running *sync.WaitGroup, kind *observe.Kind, source toolscache.ListerWatcher, example T,
	scaleOf func(T) *observe.Scale, changed func(observe.Key, *observe.Scale),
) *kindWatch {
	lower := observe.Lower(kind.GroupKind)
	ctx, stop := context.WithCancel(ctx)
	informer := StartInformer(ctx, running, source, example, scaleOf, func(before, after *observe.Scale) {
		s := cmp.Or(after, before)
		changed(observe.Key{Namespace: s.Namespace, Name: s.Name, Kind: lower}, complete(after))
	})
	return &kindWatch{informer: informer, stop: stop}
}

// get returns the cached scale or nil, and whether the cache can be trusted: it is filled, and no read has shown that it lags.
func (w *kindWatch) get(key observe.Key) (scale *observe.Scale, trusted bool) {
	if w == nil || !toolscache.IsDone(w.informer.Synced()) {
		return nil, false
	}
	if awaited := w.stillAwaited(); awaited != nil && time.Since(awaited.since) >= catchUpTime {
		return nil, false
	}
	return complete(w.informer.Get(key.Namespace, key.Name)), true
}

// await takes note of a version that the API server has.
func (w *kindWatch) await(version string) {
	if w != nil && w.stillAwaited() == nil && w.informer.Lacks(version) {
		w.awaited.Store(&awaitedVersion{version: version, since: time.Now()})
	}
}

func (w *kindWatch) stillAwaited() *awaitedVersion {
	if awaited := w.awaited.Load(); awaited != nil && w.informer.Lacks(awaited.version) {
		return awaited
	}
	return nil
}

func complete(s *observe.Scale) *observe.Scale {
	if s == nil || s.Kind == nil {
		return nil
	}
	return s
}
