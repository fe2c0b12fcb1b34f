package cache

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
)

// Relister makes informers list again once etcd is found to have been restored.
// A watch that resumes from a version which etcd has lost gets no error, and misses what the restore changed.
type Relister struct {
	mu      sync.Mutex
	sources []*relistedSource
}

type relistedSource struct {
	// current is the latest watch, and expired is set from a restore until the informer has been told.
	current watch.Interface
	expired bool
}

// Source returns a source whose informer lists again after each restore.
func (r *Relister) Source(source toolscache.ListerWatcher) toolscache.ListerWatcher {
	s := &relistedSource{current: watch.NewEmptyWatch()}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sources = append(r.sources, s)
	return withWatch(source, func(ctx context.Context, inner toolscache.WatcherWithContext, options metav1.ListOptions) (watch.Interface, error) {
		events, err := inner.WatchWithContext(ctx, options)
		if err != nil {
			return nil, err
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if s.expired {
			s.expired = false
			events.Stop()
			return nil, apierrors.NewResourceExpired("etcd was restored")
		}
		s.current = events
		return events, nil
	})
}

func (r *Relister) restored() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.sources {
		s.expired = true
		s.current.Stop()
	}
}
