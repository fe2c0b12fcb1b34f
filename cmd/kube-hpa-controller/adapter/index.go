package adapter

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilcache "k8s.io/apimachinery/pkg/util/cache"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// handoverLifetime outlasts the longest period.
const handoverLifetime = 2 * hpav2.MaxSyncPeriodSeconds * time.Second

// native is the part of a native HPA that is kept.
type native struct {
	decision.NativeHPA
	target  observe.Key
	version string
}

func trim(hpa *hpav2.HorizontalPodAutoscaler) *native {
	return &native{scaling.NativeHPAOf(hpa), observe.KeyOf(hpa.Namespace, hpa.Spec.ScaleTargetRef), hpa.ResourceVersion}
}

// GetObjectMeta lets an informer key the HPA.
func (n *native) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: n.target.Namespace, Name: n.Name, ResourceVersion: n.version}
}

// index finds native HPAs by their target.
type index struct {
	namespaces map[string]byTarget
	// leftAtZero has the targets that a native HPA took to zero and then left, perhaps before any sync had seen that.
	leftAtZero *utilcache.Expiring
}

type byTarget map[observe.Key][]*native

func newIndex() index {
	return index{namespaces: map[string]byTarget{}, leftAtZero: utilcache.NewExpiring()}
}

// put takes the place of an HPA with the same name and target.
func (x index) put(hpa *native) {
	targets := x.namespaces[hpa.target.Namespace]
	if targets == nil {
		targets = byTarget{}
		x.namespaces[hpa.target.Namespace] = targets
	}
	targets[hpa.target] = append(without(targets[hpa.target], hpa.Name), hpa)
	x.leftAtZero.Delete(hpa.target)
}

func (x index) remove(gone *native) {
	targets := x.namespaces[gone.target.Namespace]
	rest := without(targets[gone.target], gone.Name)
	if len(rest) > 0 {
		targets[gone.target] = rest
	} else {
		delete(targets, gone.target)
	}
	if len(targets) == 0 {
		delete(x.namespaces, gone.target.Namespace)
	}
	if gone.ScaledToZero {
		x.leftAtZero.Set(gone.target, struct{}{}, handoverLifetime)
	}
}

// without returns a copy, so that HPAs can be removed while they are ranged over.
func without(hpas []*native, name string) []*native {
	return slices.DeleteFunc(slices.Clone(hpas), func(hpa *native) bool { return hpa.Name == name })
}

// replace takes a list of one namespace. An HPA that it lacks has left its target as it was last seen.
func (x index) replace(namespace string, listed []hpav2.HorizontalPodAutoscaler) {
	for _, hpas := range x.namespaces[namespace] {
		for _, hpa := range hpas {
			x.remove(hpa)
		}
	}
	for i := range listed {
		x.put(trim(&listed[i]))
	}
}

// of returns the first by name of the target's native HPAs.
func (x index) of(target observe.Key) decision.NativeHPA {
	if all := x.namespaces[target.Namespace][target]; len(all) > 0 {
		return slices.MinFunc(all, func(a, b *native) int { return strings.Compare(a.Name, b.Name) }).NativeHPA
	}
	_, left := x.leftAtZero.Get(target)
	return decision.NativeHPA{ScaledToZero: left}
}
