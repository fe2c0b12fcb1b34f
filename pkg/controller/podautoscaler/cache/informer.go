package cache

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	toolscache "k8s.io/client-go/tools/cache"
)

// Informer caches the trimmed form T of the objects of one kind.
type Informer[T metav1.ObjectMetaAccessor] struct {
	store      toolscache.Store
	controller toolscache.Controller
}

// NewInformer returns an informer that calls changed for each event, one at a time.
// Its before is the zero T for an addition, and its after is for a deletion, whose before may be newer than what was cached.
func NewInformer[Full runtime.Object, T metav1.ObjectMetaAccessor](source toolscache.ListerWatcher, example Full, trim func(Full) T, changed func(before, after T)) *Informer[T] {
	var none T
	store, controller := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ListerWatcher: source,
		ObjectType:    example,
		Transform: func(obj any) (any, error) {
			if full, ok := obj.(Full); ok {
				return trim(full), nil
			}
			return obj, nil
		},
		Handler: toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(obj any) { changed(none, obj.(T)) },
			UpdateFunc: func(before, after any) { changed(before.(T), after.(T)) },
			DeleteFunc: func(obj any) {
				if tombstone, ok := obj.(toolscache.DeletedFinalStateUnknown); ok {
					obj = tombstone.Obj
				}
				changed(obj.(T), none)
			},
		},
	})
	return &Informer[T]{store: store, controller: controller}
}

// Start runs the informer until ctx ends.
func (i *Informer[T]) Start(ctx context.Context, running *sync.WaitGroup) {
	running.Go(func() { i.controller.RunWithContext(ctx) })
}

// Synced is done once the first list has been handled.
func (i *Informer[T]) Synced() toolscache.DoneChecker { return i.controller.HasSyncedChecker() }

// Get returns the cached object, or the zero T.
func (i *Informer[T]) Get(namespace, name string) T {
	obj, _, _ := i.store.GetByKey(toolscache.NewObjectName(namespace, name).String())
	trimmed, _ := obj.(T)
	return trimmed
}

// Behind reports whether resource version a is older than b. An empty version is neither older nor newer than any.
func Behind(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}
