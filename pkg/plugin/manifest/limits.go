package manifest

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1defaults "k8s.io/kubernetes/pkg/apis/core/v1"

	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/internal/safejson"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// limitRange is the requests and limits that a LimitRange gives a container which has none.
type limitRange struct {
	file     string
	key      types.NamespacedName
	defaults corev1.ResourceRequirements
}

func (s *Set) addLimitRange(src source) error {
	var object corev1.LimitRange
	if err := safejson.Unmarshal(src.data, &object); err != nil {
		return err
	}
	corev1defaults.SetObjectDefaults_LimitRange(&object)
	limits := &limitRange{file: src.file, key: types.NamespacedName{Namespace: src.namespace, Name: src.name}}
	for _, limit := range object.Spec.Limits {
		if limit.Type == corev1.LimitTypeContainer {
			limits.defaults = overlaid(limits.defaults, corev1.ResourceRequirements{Requests: limit.DefaultRequest, Limits: limit.Default})
		}
	}
	s.limitRanges = append(s.limitRanges, limits)
	return nil
}

// Pod returns a workload's pod, with the requests and limits that the LimitRanges of its namespace would give it.
func (a *Applied) Pod(w *Workload) *corev1.Pod {
	pod := w.pod()
	pod.Name = w.Name
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range containers {
			containers[i].Resources = overlaid(a.defaults[w.Namespace], containers[i].Resources)
		}
	}
	return pod
}

// overlaid returns own, with the defaults for what it lacks.
func overlaid(defaults, own corev1.ResourceRequirements) corev1.ResourceRequirements {
	merged := func(defaults, own corev1.ResourceList) corev1.ResourceList {
		all := corev1.ResourceList{}
		maps.Copy(all, defaults)
		maps.Copy(all, own)
		return all
	}
	own.Requests, own.Limits = merged(defaults.Requests, own.Requests), merged(defaults.Limits, own.Limits)
	return own
}

// Measured returns the containers of a pod whose usage a resource metric adds up.
func Measured(pod *corev1.Pod, m *decision.Metric) []corev1.Container {
	sidecars := slices.DeleteFunc(slices.Clone(pod.Spec.InitContainers), func(c corev1.Container) bool { return c.RestartPolicy == nil })
	return slices.DeleteFunc(slices.Concat(pod.Spec.Containers, sidecars), func(c corev1.Container) bool { return m.Container != "" && c.Name != m.Container })
}

// Limit returns the most that a pod may use of a resource metric, in thousandths, or 0 if nothing limits that.
func Limit(pod *corev1.Pod, m *decision.Metric) exact.Int {
	var ofPod, sum exact.Int
	if pod.Spec.Resources != nil {
		ofPod = exact.Milli(pod.Spec.Resources.Limits[corev1.ResourceName(m.Name)])
	}
	for _, c := range Measured(pod, m) {
		limit := exact.Milli(c.Resources.Limits[corev1.ResourceName(m.Name)])
		if limit.Sign() == 0 {
			return ofPod
		}
		sum = sum.Add(limit)
	}
	if ofPod.Sign() > 0 && ofPod.Cmp(sum) < 0 {
		return ofPod
	}
	return sum
}
