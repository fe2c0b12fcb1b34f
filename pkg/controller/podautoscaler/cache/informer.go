package cache

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/telemetry"
)

// Informer caches the trimmed form T of the objects of one kind.
type Informer[T metav1.ObjectMetaAccessor] struct {
	store      toolscache.Store
	controller toolscache.Controller
}

// Object is an API object.
type Object interface {
	runtime.Object
	metav1.Object
}

// untrimmed takes the place of an object whose trimming panicked. It counts as absent.
type untrimmed struct{ metav1.ObjectMeta }

// StartInformer runs an informer until ctx ends. It calls changed for each event, one at a time.
// Its before is the zero T for an addition, and its after is for a deletion, whose before may be newer than what was cached.
// A panic in trim or changed costs only that event.
func StartInformer[Full Object, T metav1.ObjectMetaAccessor](
	ctx context.Context, running *sync.WaitGroup, source toolscache.ListerWatcher, example Full, trim func(Full) T, changed func(before, after T),
) *Informer[T] {
	transform := func(obj any) (any, error) {
		full, ok := obj.(Full)
		if !ok {
			return obj, nil
		}
		var trimmed any
		telemetry.Guard(ctx, func() { trimmed = trim(full) })
		if trimmed == nil {
			trimmed = &untrimmed{metav1.ObjectMeta{Namespace: full.GetNamespace(), Name: full.GetName()}}
		}
		return trimmed, nil
	}
	handle := func(old, current any) {
		before, existed := old.(T)
		after, exists := current.(T)
		if existed || exists {
			telemetry.Guard(ctx, func() { changed(before, after) })
		}
	}
	store, controller := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ListerWatcher: source,
		ObjectType:    example,
		Transform:     transform,
		Handler: toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(obj any) { handle(nil, obj) },
			UpdateFunc: handle,
			DeleteFunc: func(obj any) {
				if tombstone, ok := obj.(toolscache.DeletedFinalStateUnknown); ok {
					obj = tombstone.Obj
				}
				handle(obj, nil)
			},
		},
	})
	running.Go(func() { controller.RunWithContext(ctx) })
	return &Informer[T]{store: store, controller: controller}
}

// Synced is done once the first list has been handled.
func (i *Informer[T]) Synced() toolscache.DoneChecker { return i.controller.HasSyncedChecker() }

// Get returns the cached object, or the zero T.
func (i *Informer[T]) Get(namespace, name string) T {
	obj, _, _ := i.store.GetByKey(toolscache.NewObjectName(namespace, name).String())
	trimmed, _ := obj.(T)
	return trimmed
}

// Lacks reports whether the cache has yet to reach that resource version.
func (i *Informer[T]) Lacks(version string) bool {
	return Behind(i.store.LastStoreSyncResourceVersion(), version)
}

// Behind reports whether resource version a is older than b. An empty version is neither older nor newer than any.
func Behind(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}
