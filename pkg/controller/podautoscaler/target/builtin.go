package target

import (
	"context"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/informer"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/ownership"
)

// Sources list and watch the built-in workloads of all namespaces.
type Sources struct {
	Deployments, ReplicaSets, StatefulSets, ReplicationControllers cache.ListerWatcher
}

// Builtins caches the four kinds of workload that need no request to read.
type Builtins struct {
	kinds   map[schema.GroupKind]builtin
	changed func(Key, *Target)
}

type builtin struct {
	*kind
	*informer.Informer[*Target]
}

// workload is where one kind keeps the fields of its scale.
type workload struct {
	meta           *metav1.ObjectMeta
	replicas       *int32
	statusReplicas int32
	selector       *metav1.LabelSelector
}

// NewBuiltins returns a cache that calls changed when a workload appears, goes (with nil) or gets another UID or selector.
func NewBuiltins(sources Sources, changed func(Key, *Target)) *Builtins {
	b := &Builtins{kinds: map[schema.GroupKind]builtin{}, changed: changed}
	watch(b, sources.Deployments, appsv1.Resource("deployments"), ownership.ThroughReplicaSet, &appsv1.Deployment{},
		func(d *appsv1.Deployment) workload {
			return workload{&d.ObjectMeta, d.Spec.Replicas, d.Status.Replicas, d.Spec.Selector}
		})
	watch(b, sources.ReplicaSets, appsv1.Resource("replicasets"), ownership.Direct, &appsv1.ReplicaSet{},
		func(r *appsv1.ReplicaSet) workload {
			return workload{&r.ObjectMeta, r.Spec.Replicas, r.Status.Replicas, r.Spec.Selector}
		})
	watch(b, sources.StatefulSets, appsv1.Resource("statefulsets"), ownership.Direct, &appsv1.StatefulSet{},
		func(s *appsv1.StatefulSet) workload {
			return workload{&s.ObjectMeta, s.Spec.Replicas, s.Status.Replicas, s.Spec.Selector}
		})
	watch(b, sources.ReplicationControllers, corev1.Resource("replicationcontrollers"), ownership.Direct, &corev1.ReplicationController{},
		func(r *corev1.ReplicationController) workload {
			return workload{&r.ObjectMeta, r.Spec.Replicas, r.Status.Replicas, &metav1.LabelSelector{MatchLabels: r.Spec.Selector}}
		})
	return b
}

func watch[T runtime.Object](b *Builtins, source cache.ListerWatcher, resource schema.GroupResource, shape ownership.Shape, example T, fields func(T) workload) {
	k := &kind{name: schema.GroupKind{Group: resource.Group, Kind: strings.TrimSuffix(resource.Resource, "s")}, resource: resource, shape: shape}
	b.kinds[k.name] = builtin{k, informer.New(source, example, func(obj T) *Target { return fields(obj).target(k) }, b.notify)}
}

func (w workload) target(k *kind) *Target {
	t := &Target{
		Namespace: informer.Intern(w.meta.Namespace), Name: w.meta.Name, UID: w.meta.UID, ResourceVersion: w.meta.ResourceVersion,
		Replicas: ptr.Deref(w.replicas, 1), StatusReplicas: w.statusReplicas,
		kind: k, owners: ownership.Refs(w.meta.OwnerReferences),
	}
	if selector, err := metav1.LabelSelectorAsSelector(w.selector); err == nil {
		t.Selector = selector.String()
	}
	return t
}

func (b *Builtins) notify(before, after *Target) {
	switch {
	case after == nil:
		b.changed(before.Key(), nil)
	case before == nil || before.UID != after.UID || before.Selector != after.Selector:
		b.changed(after.Key(), after)
	}
}

// Start runs the informers until ctx ends.
func (b *Builtins) Start(ctx context.Context, running *sync.WaitGroup) []cache.DoneChecker {
	var synced []cache.DoneChecker
	for _, k := range b.kinds {
		synced = append(synced, k.Start(ctx, running))
	}
	return synced
}

// Get returns the cached target, if any, and whether its kind is one that is cached.
func (b *Builtins) Get(key Key) (t *Target, watched bool) {
	k, watched := b.kinds[key.Kind]
	if !watched {
		return nil, false
	}
	return k.Get(key.Namespace, key.Name), true
}

// Owners is an ownership.Watched. Another UID under the name is no answer, since the cache may be behind.
func (b *Builtins) Owners(namespace string, ref ownership.Ref) ([]ownership.Ref, bool) {
	if t, _ := b.Get(Key{Namespace: namespace, Name: ref.Name, Kind: lower(ref.Kind())}); t != nil && t.UID == ref.UID {
		return t.owners, true
	}
	return nil, false
}
