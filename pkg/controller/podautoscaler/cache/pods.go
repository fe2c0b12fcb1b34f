package cache

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Pods holds a trimmed form of every pod.
type Pods struct {
	informer   *Informer[*observe.Pod]
	namespaces ByNamespace[observe.PodIndex]
}

func (c *Pods) start(ctx context.Context, running *sync.WaitGroup, source toolscache.ListerWatcher, podLevelResources bool) {
	trim := func(pod *corev1.Pod) *observe.Pod { return observe.TrimPod(pod, podLevelResources) }
	c.informer = StartInformer(ctx, running, source, &corev1.Pod{}, trim, c.replace)
}

func (c *Pods) replace(before, after *observe.Pod) {
	if after == nil {
		c.namespaces.Write(before.Namespace, func(x *observe.PodIndex) { x.Remove(before.Name) })
	} else {
		c.namespaces.Write(after.Namespace, func(x *observe.PodIndex) { x.Put(after) })
	}
}

// Listed reports whether the cache has been filled.
func (c *Pods) Listed() bool { return toolscache.IsDone(c.informer.Synced()) }

// Select implements observe.Pods.
func (c *Pods) Select(namespace string, selector *observe.Selector) (pods []*observe.Pod) {
	c.namespaces.Read(namespace, func(x *observe.PodIndex) { pods = x.Select(selector) })
	return pods
}

// AnyStuck reports whether any pod of a namespace is pending and cannot start.
func (c *Pods) AnyStuck(namespace string) (stuck bool) {
	c.namespaces.Read(namespace, func(x *observe.PodIndex) { stuck = x.AnyStuck() })
	return stuck
}

// Count returns the number of pods in a namespace.
func (c *Pods) Count(namespace string) (count int) {
	c.namespaces.Read(namespace, func(x *observe.PodIndex) { count = x.Len() })
	return count
}
