package cache

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Pods holds a trimmed form of every pod, indexed by label,
// so that finding a target's pods costs the same whatever else its namespace holds.
type Pods struct {
	informer   *Informer[*observe.Pod]
	namespaces ByNamespace[podIndex]
}

type podIndex struct {
	byName map[string]*observe.Pod
	// Most labels have a few pods, for which a set takes six times the memory of a slice. A removal scans the slice, in microseconds.
	byLabel map[observe.Label][]*observe.Pod
}

func (ns podIndex) Empty() bool { return len(ns.byName) == 0 }

func newPods(source toolscache.ListerWatcher, podLevelResources bool) *Pods {
	c := &Pods{}
	c.informer = NewInformer(source, &corev1.Pod{}, func(pod *corev1.Pod) *observe.Pod { return observe.TrimPod(pod, podLevelResources) }, c.replace)
	return c
}

func (c *Pods) replace(before, after *observe.Pod) {
	pod := cmp.Or(after, before)
	c.namespaces.Write(pod.Namespace, func(ns *podIndex) {
		// A deletion brings the pod's final state, which is not the one that is indexed.
		if indexed := ns.byName[pod.Name]; indexed != nil {
			ns.remove(indexed)
		}
		if after != nil {
			ns.add(after)
		}
	})
}

func (ns *podIndex) add(pod *observe.Pod) {
	if ns.byName == nil {
		ns.byName, ns.byLabel = map[string]*observe.Pod{}, map[observe.Label][]*observe.Pod{}
	}
	if sibling := ns.likelySibling(pod); sibling != nil {
		pod.ShareWith(sibling)
	}
	ns.byName[pod.Name] = pod
	for _, label := range pod.Labels {
		ns.byLabel[label] = append(ns.byLabel[label], pod)
	}
}

// likelySibling returns a pod that has the rarest of the labels that this one shares with any.
func (ns *podIndex) likelySibling(pod *observe.Pod) *observe.Pod {
	var rarest []*observe.Pod
	for _, label := range pod.Labels {
		if others := ns.byLabel[label]; len(others) > 0 && (rarest == nil || len(others) < len(rarest)) {
			rarest = others
		}
	}
	if rarest == nil {
		return nil
	}
	return rarest[len(rarest)-1]
}

func (ns *podIndex) remove(pod *observe.Pod) {
	delete(ns.byName, pod.Name)
	for _, label := range pod.Labels {
		pods := ns.byLabel[label]
		last := len(pods) - 1
		pods[slices.Index(pods, pod)] = pods[last]
		if ns.byLabel[label] = slices.Delete(pods, last, last+1); last == 0 {
			delete(ns.byLabel, label)
		}
	}
}

// Select returns the pods that match, in no order. Only a selector without an anchor scans the namespace.
func (c *Pods) Select(namespace string, selector *observe.Selector) []*observe.Pod {
	var candidates []*observe.Pod
	c.namespaces.Read(namespace, func(ns *podIndex) {
		anchor := selector.Narrowest(func(label observe.Label) int { return len(ns.byLabel[label]) })
		if anchor[0] == observe.AnyLabel {
			candidates = slices.Collect(maps.Values(ns.byName))
		}
		for _, label := range anchor {
			candidates = append(candidates, ns.byLabel[label]...)
		}
	})
	return slices.DeleteFunc(candidates, func(pod *observe.Pod) bool { return !selector.Matches(&pod.Labels) })
}

// Count returns the number of pods in a namespace.
func (c *Pods) Count(namespace string) (count int) {
	c.namespaces.Read(namespace, func(ns *podIndex) { count = len(ns.byName) })
	return count
}
