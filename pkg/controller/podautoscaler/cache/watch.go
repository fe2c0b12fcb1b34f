package cache

import (
	"cmp"
	"context"
	"sync"

	toolscache "k8s.io/client-go/tools/cache"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// kindWatch caches the scales of one kind of target.
type kindWatch struct {
	scales *CheckedWatch[*observe.Scale]
	stop   context.CancelFunc
}

// get returns the cached scale or nil, and whether the cache can be trusted. It may be called on a nil watch.
func (w *kindWatch) get(key observe.Key) (scale *observe.Scale, trusted bool) {
	if w == nil {
		return nil, false
	}
	informer := w.scales.Healthy()
	if informer == nil {
		return nil, false
	}
	return complete(informer.Get(key.Namespace, key.Name)), true
}

// targetEvents is what a kindWatch tells.
type targetEvents struct {
	// changed gets a nil scale for a target that is gone.
	changed func(observe.Key, *observe.Scale)
	// listed is called each time the cache becomes trusted.
	listed func()
	// restored is called when a list is older than what the watch before it had shown.
	restored func()
}

// startWatch watches a kind until ctx ends. The scale of an object has no Kind if the object cannot stand in for a read.
func startWatch[T Object](
	ctx context.Context, running *sync.WaitGroup, kind *observe.Kind, source toolscache.ListerWatcher, example T, scaleOf func(T) *observe.Scale, tell targetEvents,
) *kindWatch {
	lower := observe.Lower(kind.GroupKind)
	events := WatchEvents[*observe.Scale]{
		Changed: func(before, after *observe.Scale) {
			s := cmp.Or(after, before)
			tell.changed(observe.Key{Namespace: s.Namespace, Name: s.Name, Kind: lower}, complete(after))
		},
		Listed: func(_ *Informer[*observe.Scale], restored bool) {
			tell.listed()
			if restored {
				tell.restored()
			}
		},
	}
	ctx, stop := context.WithCancel(ctx)
	return &kindWatch{scales: StartCheckedWatch(ctx, running, kind.String(), source, example, scaleOf, events), stop: stop}
}

func complete(s *observe.Scale) *observe.Scale {
	if s == nil || s.Kind == nil {
		return nil
	}
	return s
}
