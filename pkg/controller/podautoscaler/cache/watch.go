package cache

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// kindWatch is the informer of one kind of target. A cluster may not serve the kind, or may not let it be listed.
type kindWatch struct {
	informer *Informer[*observe.Scale]
	stop     context.CancelFunc
	// listFailed is closed when a list fails for the first time.
	listFailed chan struct{}
	// refused is set while the API server refuses to list or watch the kind, which leaves the informer out of date.
	refused atomic.Bool
}

// usable reports whether the informer can stand in for a read.
func (w *kindWatch) usable() bool {
	return w != nil && isClosed(w.informer.Synced().Done()) && !w.refused.Load()
}

// startWatch starts an informer. The scale of an object has no Kind if the object cannot stand in for a read.
func startWatch[T runtime.Object](t *Targets, kind *observe.Kind, source toolscache.ListerWatcher, example T, scaleOf func(T) *observe.Scale) *kindWatch {
	w := &kindWatch{listFailed: make(chan struct{})}
	lower := observe.Lower(kind.GroupKind)
	w.informer = NewInformer(w.noteErrors(source), example, scaleOf, func(before, after *observe.Scale) {
		s := cmp.Or(after, before)
		t.claims.targetChanged(observe.Key{Namespace: s.Namespace, Name: s.Name, Kind: lower}, complete(before), complete(after))
	})
	ctx, stop := context.WithCancel(t.ctx)
	w.stop = stop
	w.informer.Start(ctx, t.running)
	t.running.Go(func() {
		if toolscache.WaitFor(ctx, "", w.informer.Synced()) {
			t.watchSynced()
		}
	})
	return w
}

func complete(s *observe.Scale) *observe.Scale {
	if s == nil || s.Kind == nil {
		return nil
	}
	return s
}

func (w *kindWatch) noteErrors(source toolscache.ListerWatcher) toolscache.ListerWatcher {
	inner := toolscache.ToListerWatcherWithContext(source)
	listFailed := sync.OnceFunc(func() { close(w.listFailed) })
	note := func(err error) {
		if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err) {
			w.refused.Store(true)
		}
	}
	return toolscache.ToListWatcherWithWatchListSemantics(&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := inner.ListWithContext(ctx, options)
			if note(err); err != nil {
				listFailed()
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			events, err := inner.WatchWithContext(ctx, options)
			if note(err); err == nil {
				w.refused.Store(false)
			}
			return events, err
		},
	}, source)
}
