// Package pods caches a trimmed form of every pod, indexed by label,
// so that finding a target's pods costs the same whatever else its namespace holds.
package pods

import (
	"cmp"
	"maps"
	"slices"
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
	byName  map[string]*Pod
	byLabel map[Label]sets.Set[*Pod]
}

// NewCache returns a cache that fills once it is started. Pod-level requests count only with podLevelResources.
func NewCache(source cache.ListerWatcher, podLevelResources bool) *Cache {
	c := &Cache{namespaces: map[string]*namespace{}}
	c.Informer = informer.New(source, &corev1.Pod{}, func(pod *corev1.Pod) *Pod { return trim(pod, podLevelResources) }, c.replace)
	return c
}

func (c *Cache) replace(before, after *Pod) {
	pod := cmp.Or(after, before)
	c.mu.Lock()
	defer c.mu.Unlock()
	ns := c.namespaces[pod.Namespace]
	if ns == nil {
		ns = &namespace{byName: map[string]*Pod{}, byLabel: map[Label]sets.Set[*Pod]{}}
		c.namespaces[pod.Namespace] = ns
	}
	// A deletion brings the pod's final state, which is not the one that is indexed.
	if indexed := ns.byName[pod.Name]; indexed != nil {
		ns.remove(indexed)
	}
	if after != nil {
		ns.add(after)
	} else if len(ns.byName) == 0 {
		delete(c.namespaces, pod.Namespace)
	}
}

func (ns *namespace) add(pod *Pod) {
	if sibling := ns.likelySibling(pod); sibling != nil {
		pod.shareWith(sibling)
	}
	ns.byName[pod.Name] = pod
	for _, label := range pod.Labels {
		if ns.byLabel[label] == nil {
			ns.byLabel[label] = sets.New[*Pod]()
		}
		ns.byLabel[label].Insert(pod)
	}
}

// likelySibling returns a pod that has the rarest of the labels that this one shares with any.
func (ns *namespace) likelySibling(pod *Pod) *Pod {
	var rarest sets.Set[*Pod]
	for _, label := range pod.Labels {
		if others := ns.byLabel[label]; len(others) > 0 && (rarest == nil || len(others) < len(rarest)) {
			rarest = others
		}
	}
	for sibling := range rarest {
		return sibling
	}
	return nil
}

func (ns *namespace) remove(pod *Pod) {
	delete(ns.byName, pod.Name)
	for _, label := range pod.Labels {
		if ns.byLabel[label].Delete(pod).Len() == 0 {
			delete(ns.byLabel, label)
		}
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
	var candidates []*Pod
	anchor := selector.Narrowest(func(label Label) int { return len(ns.byLabel[label]) })
	if anchor == nil {
		candidates = slices.Collect(maps.Values(ns.byName))
	}
	for _, label := range anchor {
		candidates = slices.AppendSeq(slices.Grow(candidates, len(ns.byLabel[label])), maps.Keys(ns.byLabel[label]))
	}
	return slices.DeleteFunc(candidates, func(pod *Pod) bool { return !selector.Matches(&pod.Labels) })
}

// Count returns the number of pods in a namespace.
func (c *Cache) Count(namespace string) int {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if ns := c.namespaces[namespace]; ns != nil {
		return len(ns.byName)
	}
	return 0
}

// Has reports whether the cache holds the pod.
func (c *Cache) Has(namespace, name string) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	ns := c.namespaces[namespace]
	return ns != nil && ns.byName[name] != nil
}
