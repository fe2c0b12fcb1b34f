package manifest

import (
	"fmt"
	"path/filepath"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Applied is the objects of a set as kubectl apply leaves them: of two with one name, the last.
type Applied struct {
	// HPAs has the valid ones.
	HPAs      []*HPA
	Workloads []*Workload
	// Replaced says which HPAs and workloads were given more than once.
	Replaced []string

	byKey   map[observe.Key]*Workload
	lenders map[observe.Key]bool
	// defaults are by namespace.
	defaults map[string]corev1.ResourceRequirements
}

// Apply applies the files in their order.
func (s *Set) Apply() *Applied {
	a := apply(s.workloads, s.limitRanges)
	valid := slices.DeleteFunc(slices.Clone(s.HPAs), func(h *HPA) bool { return h.Stored == nil })
	kept, replaced := lastOfEach(valid, (*HPA).Key)
	a.HPAs = kept
	for _, h := range replaced {
		a.Replaced = append(a.Replaced, replacedNote("HPA "+h.Name, h.File))
	}
	return a
}

// ApplyNear applies no HPA. It applies the given file last, and the others of its directory just before it,
// so that variants of one workload can have one name.
func (s *Set) ApplyNear(file string) *Applied {
	nearness := func(other string) int {
		switch {
		case other == file:
			return 2
		case filepath.Dir(other) == filepath.Dir(file):
			return 1
		default:
			return 0
		}
	}
	workloads, limitRanges := slices.Clone(s.workloads), slices.Clone(s.limitRanges)
	slices.SortStableFunc(workloads, func(a, b *Workload) int { return nearness(a.File) - nearness(b.File) })
	slices.SortStableFunc(limitRanges, func(a, b *limitRange) int { return nearness(a.file) - nearness(b.file) })
	return apply(workloads, limitRanges)
}

// lastOfEach keeps the last of the objects that have one key, and also returns the earlier ones.
func lastOfEach[T any, K comparable](objects []*T, key func(*T) K) (kept, replaced []*T) {
	last := map[K]*T{}
	for _, object := range objects {
		last[key(object)] = object
	}
	for _, object := range objects {
		if last[key(object)] == object {
			kept = append(kept, object)
		} else {
			replaced = append(replaced, object)
		}
	}
	return kept, replaced
}

func replacedNote(object, file string) string {
	return fmt.Sprintf("%s of %s is replaced by a later one with that name, as in kubectl apply", object, file)
}

func apply(workloads []*Workload, limitRanges []*limitRange) *Applied {
	a := &Applied{byKey: map[observe.Key]*Workload{}, lenders: map[observe.Key]bool{}, defaults: defaultResources(limitRanges)}
	workloads, replaced := lastOfEach(workloads, (*Workload).Key)
	for _, w := range replaced {
		a.Replaced = append(a.Replaced, replacedNote(w.String(), w.File))
	}
	for _, w := range workloads {
		if w.pod != nil {
			a.byKey[w.Key()] = w
		}
	}
	for _, w := range workloads {
		if w.pod == nil {
			lender := a.byKey[w.templateFrom]
			if lender == nil {
				continue
			}
			a.lenders[lender.Key()] = true
			w = w.withTemplateOf(lender)
			a.byKey[w.Key()] = w
		}
		a.Workloads = append(a.Workloads, w)
	}
	return a
}

func (w *Workload) withTemplateOf(lender *Workload) *Workload {
	borrower := *w
	borrower.pod, borrower.Lender = lender.pod, lender
	if borrower.Selector == nil {
		borrower.Selector = lender.Selector
	}
	return &borrower
}

func defaultResources(limitRanges []*limitRange) map[string]corev1.ResourceRequirements {
	limitRanges, _ = lastOfEach(limitRanges, func(limits *limitRange) types.NamespacedName { return limits.key })
	byNamespace := map[string]corev1.ResourceRequirements{}
	for _, limits := range limitRanges {
		namespace := limits.key.Namespace
		byNamespace[namespace] = overlaid(byNamespace[namespace], limits.defaults)
	}
	return byNamespace
}

// Target returns the workload that a reference names, or nil if there is none.
func (a *Applied) Target(namespace string, ref autoscalingv2.CrossVersionObjectReference) *Workload {
	return a.byKey[observe.KeyOf(namespace, ref)]
}

// HasOwnPods is false for a workload whose pods are better described by another. The output of kubectl get has
// a Deployment's ReplicaSets and pods too, and a Rollout takes the place of the Deployment that lends it a template.
func (a *Applied) HasOwnPods(w *Workload) bool {
	if a.lenders[w.Key()] {
		return false
	}
	if w.IsPod() || w.Kind == observe.ReplicaSet.GroupKind {
		return len(w.owners) == 0
	}
	return !slices.ContainsFunc(w.owners, func(owner observe.Key) bool { return a.byKey[owner] != nil })
}
