// Package pods caches a trimmed form of every pod, indexed by label,
// so that finding a target's pods costs the same whatever else its namespace holds.
package pods

import (
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/informer"
)

// Cache holds the pods of all namespaces.
type Cache struct {
	*informer.Informer[*Pod]

	mu         sync.RWMutex
	namespaces map[string]*namespace
}

type namespace struct {
	all     sets.Set[*Pod]
	byLabel map[Label]sets.Set[*Pod]
}

// NewCache returns a cache that fills once it is started. Pod-level requests count only with podLevelResources.
func NewCache(source cache.ListerWatcher, podLevelResources bool) *Cache {
	c := &Cache{namespaces: map[string]*namespace{}}
	c.Informer = informer.New(source, &corev1.Pod{}, func(pod *corev1.Pod) *Pod { return trim(pod, podLevelResources) }, c.replace)
	return c
}

func (c *Cache) replace(before, after *Pod) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if after != nil {
		c.add(after)
	}
	if before != nil && before != after {
		c.remove(before)
	}
}

func (c *Cache) add(pod *Pod) {
	ns := c.namespaces[pod.Namespace]
	if ns == nil {
		ns = &namespace{all: sets.New[*Pod](), byLabel: map[Label]sets.Set[*Pod]{}}
		c.namespaces[pod.Namespace] = ns
	}
	ns.all.Insert(pod)
	for _, label := range pod.Labels {
		if ns.byLabel[label] == nil {
			ns.byLabel[label] = sets.New[*Pod]()
		}
		ns.byLabel[label].Insert(pod)
	}
}

func (c *Cache) remove(pod *Pod) {
	ns := c.namespaces[pod.Namespace]
	if ns == nil {
		return
	}
	for _, label := range pod.Labels {
		if ns.byLabel[label].Delete(pod).Len() == 0 {
			delete(ns.byLabel, label)
		}
	}
	if ns.all.Delete(pod).Len() == 0 {
		delete(c.namespaces, pod.Namespace)
	}
}

// Select returns the pods that match, in no order. Only a selector without an anchor scans the namespace.
func (c *Cache) Select(namespace string, selector *Selector) []*Pod {
	c.mu.RLock()
	defer c.mu.RUnlock()
	ns := c.namespaces[namespace]
	if ns == nil {
		return nil
	}
	var matched []*Pod
	scan := func(candidates sets.Set[*Pod]) {
		for pod := range candidates {
			if selector.Matches(&pod.Labels) {
				matched = append(matched, pod)
			}
		}
	}
	anchor := selector.Narrowest(func(label Label) int { return len(ns.byLabel[label]) })
	if anchor == nil {
		scan(ns.all)
	}
	for _, label := range anchor {
		scan(ns.byLabel[label])
	}
	return matched
}

// Count returns the number of pods in a namespace.
func (c *Cache) Count(namespace string) int {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if ns := c.namespaces[namespace]; ns != nil {
		return len(ns.all)
	}
	return 0
}

// Has reports whether the cache holds the pod.
func (c *Cache) Has(namespace, name string) bool { return c.Get(namespace, name) != nil }
