// Package informer watches a kind and keeps only a trimmed form of each object.
package informer

import (
	"context"
	"sync"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/tools/cache"
)

// Informer caches the trimmed form T of the objects of one kind.
type Informer[T metav1.ObjectMetaAccessor] struct {
	store      cache.Store
	controller cache.Controller
}

// New returns an informer that calls changed for each event, one at a time.
// Its before is the zero T for an addition, and its after is for a deletion, whose before may be newer than what was cached.
func New[Full runtime.Object, T metav1.ObjectMetaAccessor](source cache.ListerWatcher, example Full, trim func(Full) T, changed func(before, after T)) *Informer[T] {
	var none T
	store, controller := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: source,
		ObjectType:    example,
		Transform: func(obj any) (any, error) {
			if full, ok := obj.(Full); ok {
				return trim(full), nil
			}
			return obj, nil
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(obj any) { changed(none, obj.(T)) },
			UpdateFunc: func(before, after any) { changed(before.(T), after.(T)) },
			DeleteFunc: func(obj any) {
				if tombstone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
					obj = tombstone.Obj
				}
				changed(obj.(T), none)
			},
		},
	})
	return &Informer[T]{store: store, controller: controller}
}

// Start runs the informer until ctx ends. The checker is done once the first list has been handled.
func (i *Informer[T]) Start(ctx context.Context, running *sync.WaitGroup) cache.DoneChecker {
	running.Go(func() { i.controller.RunWithContext(ctx) })
	return i.controller.HasSyncedChecker()
}

// Get returns the cached object, or the zero T.
func (i *Informer[T]) Get(namespace, name string) T {
	obj, _, _ := i.store.GetByKey(namespace + "/" + name)
	trimmed, _ := obj.(T)
	return trimmed
}

// Intern returns text that equals s and is shared with the equal texts of recent objects.
func Intern[S ~string](s S) S { return unique.Make(s).Value() }

// Behind reports whether resource version a is older than b. An empty version is neither older nor newer than any.
func Behind(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}
