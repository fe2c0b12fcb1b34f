package cache

import (
	"context"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// watches has a kindWatch for the four built-in kinds of target, and for each kind from a CRD that an HPA points at.
type watches struct {
	// ctx and running are for the informers, which come and go with HPAs and CRDs.
	ctx     context.Context
	running *sync.WaitGroup
	sources Sources
	changed func(observe.Key, *observe.Scale)
	// watchCRDs starts the informer of CRDs, which a cluster without custom targets has no use for.
	watchCRDs func()

	// Kinds in these maps are in lower case.
	mu          sync.RWMutex
	byKind      map[schema.GroupKind]*kindWatch
	definitions map[schema.GroupKind]*observe.Definition
	claims      map[schema.GroupKind]int
}

func startWatches(ctx context.Context, running *sync.WaitGroup, sources Sources, changed func(observe.Key, *observe.Scale)) *watches {
	w := &watches{
		ctx: ctx, running: running, sources: sources, changed: changed,
		byKind: map[schema.GroupKind]*kindWatch{}, definitions: map[schema.GroupKind]*observe.Definition{}, claims: map[schema.GroupKind]int{},
	}
	w.watchCRDs = sync.OnceFunc(func() {
		StartInformer(ctx, running, sources.CRDs, &apiextensionsv1.CustomResourceDefinition{}, observe.TrimCRD, w.crdChanged)
	})
	startBuiltin(w, observe.Deployment, sources.Deployments, &appsv1.Deployment{})
	startBuiltin(w, observe.ReplicaSet, sources.ReplicaSets, &appsv1.ReplicaSet{})
	startBuiltin(w, observe.StatefulSet, sources.StatefulSets, &appsv1.StatefulSet{})
	startBuiltin(w, observe.ReplicationController, sources.ReplicationControllers, &corev1.ReplicationController{})
	return w
}

func startBuiltin[T Object](w *watches, kind *observe.Kind, source toolscache.ListerWatcher, example T) {
	scaleOf := func(workload T) *observe.Scale { return observe.FromWorkload(workload) }
	w.byKind[observe.Lower(kind.GroupKind)] = startWatch(w.ctx, w.running, kind, source, example, scaleOf, w.changed)
}

// of returns the watch of the target's kind, or nil.
func (w *watches) of(key observe.Key) *kindWatch {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.byKind[key.Kind]
}

// get returns the target's scale if a trusted cache has it, and whether there is such a cache of its kind.
func (w *watches) get(key observe.Key) (scale *observe.Scale, trusted bool) {
	return w.of(key).get(key)
}

// ownersOf answers for an owner that is cached. Another UID under its name is no answer, since the cache may be behind.
func (w *watches) ownersOf(namespace string, owner observe.Ref) ([]observe.Ref, bool) {
	scale, _ := w.get(observe.Key{Namespace: namespace, Name: owner.Name, Kind: observe.Lower(owner.Kind())})
	if scale == nil || scale.UID != owner.UID {
		return nil, false
	}
	return scale.Owners, true
}

// crdChanged keeps the watch of a kind in step with its CRD.
func (w *watches) crdChanged(before, after *observe.Definition) {
	if before != nil && after != nil && *before == *after {
		return
	}
	w.sources.Mapper.Reset()
	w.mu.Lock()
	defer w.mu.Unlock()
	if before != nil {
		kind := observe.Lower(before.Kind.GroupKind)
		delete(w.definitions, kind)
		w.stopCustom(kind)
	}
	if after != nil && after.Version != "" {
		kind := observe.Lower(after.Kind.GroupKind)
		w.definitions[kind] = after
		w.startCustom(kind)
	}
}

// retain counts a claim on a kind. The first one on a custom kind starts its watch.
func (w *watches) retain(kind schema.GroupKind) {
	if observe.BuiltinKinds[kind] != nil {
		return
	}
	w.watchCRDs()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.claims[kind]++
	w.startCustom(kind)
}

// release undoes retain. The watch of a custom kind ends with the last claim on it.
func (w *watches) release(kind schema.GroupKind) {
	if observe.BuiltinKinds[kind] != nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.claims[kind]--
	if w.claims[kind] == 0 {
		delete(w.claims, kind)
		w.stopCustom(kind)
	}
}

func (w *watches) startCustom(kind schema.GroupKind) {
	d := w.definitions[kind]
	if d == nil || w.claims[kind] == 0 || w.byKind[kind] != nil {
		return
	}
	source := w.sources.Custom(d.Kind.Resource.WithVersion(d.Version))
	w.byKind[kind] = startWatch(w.ctx, w.running, &d.Kind, source, &unstructured.Unstructured{}, d.ScaleOf, w.changed)
}

func (w *watches) stopCustom(kind schema.GroupKind) {
	if custom := w.byKind[kind]; custom != nil {
		custom.stop()
		delete(w.byKind, kind)
	}
}
