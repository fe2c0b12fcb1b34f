package observe

import (
	"maps"
	"slices"
)

// PodIndex holds the pods of one namespace by label, so that finding a target's pods costs the same whatever else
// the namespace holds. The zero value is empty. It has no lock.
type PodIndex struct {
	byName map[string]*Pod
	// Most labels have a few pods, for which a set takes six times the memory of a slice. A removal scans the slice, in microseconds.
	byLabel map[Label][]*Pod
	stuck   int
}

// AnyStuck reports whether any pod has an Obstacle.
func (x PodIndex) AnyStuck() bool { return x.stuck > 0 }

// Len returns the number of pods.
func (x PodIndex) Len() int { return len(x.byName) }

// Empty reports whether there is no pod.
func (x PodIndex) Empty() bool { return len(x.byName) == 0 }

// Put adds a pod, in place of any with its name. Nobody may be reading the pod yet.
func (x *PodIndex) Put(pod *Pod) {
	if x.byName == nil {
		x.byName = map[string]*Pod{}
		x.byLabel = map[Label][]*Pod{}
	}
	x.Remove(pod.Name)
	if sibling := x.likelySibling(pod); sibling != nil {
		pod.ShareWith(sibling)
	}
	x.byName[pod.Name] = pod
	if isStuck(pod) {
		x.stuck++
	}
	for _, label := range pod.Labels {
		x.byLabel[label] = append(x.byLabel[label], pod)
	}
}

// likelySibling returns a pod that has the rarest of the labels that this one shares with any.
func (x *PodIndex) likelySibling(pod *Pod) *Pod {
	var rarest []*Pod
	for _, label := range pod.Labels {
		others := x.byLabel[label]
		if len(others) > 0 && (rarest == nil || len(others) < len(rarest)) {
			rarest = others
		}
	}
	if rarest == nil {
		return nil
	}
	return rarest[len(rarest)-1]
}

// Remove drops the pod of that name, if there is one.
func (x *PodIndex) Remove(name string) {
	pod := x.byName[name]
	if pod == nil {
		return
	}
	delete(x.byName, name)
	if isStuck(pod) {
		x.stuck--
	}
	for _, label := range pod.Labels {
		unfile(x.byLabel, label, pod)
	}
}

// unfile takes an item out from under a label. It keeps no order, and no empty entry.
func unfile[T comparable](byLabel map[Label][]T, label Label, item T) {
	items := byLabel[label]
	last := len(items) - 1
	if last == 0 {
		delete(byLabel, label)
		return
	}
	items[slices.Index(items, item)] = items[last]
	byLabel[label] = slices.Delete(items, last, last+1)
}

// Select returns a new slice with the pods that match, in no order. Only a selector that requires no label scans them all.
func (x *PodIndex) Select(selector *Selector) []*Pod {
	var candidates []*Pod
	for _, label := range selector.narrowest(func(label Label) int { return len(x.byLabel[label]) }) {
		if label == anyLabel {
			candidates = slices.Collect(maps.Values(x.byName))
		}
		candidates = append(candidates, x.byLabel[label]...)
	}
	return slices.DeleteFunc(candidates, func(pod *Pod) bool { return !selector.Matches(&pod.Labels) })
}
