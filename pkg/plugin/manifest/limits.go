package manifest

import (
	"cmp"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	corev1defaults "k8s.io/kubernetes/pkg/apis/core/v1"
)

func (s *Set) addLimitRange(data []byte) error {
	limits := &corev1.LimitRange{}
	if err := unmarshal(data, limits); err != nil {
		return fmt.Errorf("LimitRange %q: %w", limits.Name, err)
	}
	limits.Namespace = cmp.Or(limits.Namespace, s.Namespace)
	corev1defaults.SetObjectDefaults_LimitRange(limits)
	s.limitRanges = append(s.limitRanges, limits)
	return nil
}

// Admit returns a copy of a workload's pod, with the requests that the set's LimitRanges would give it.
func (s *Set) Admit(w *Workload) *corev1.Pod {
	defaults := corev1.ResourceList{}
	for _, limits := range s.limitRanges {
		for _, limit := range limits.Spec.Limits {
			if limits.Namespace == w.Namespace && limit.Type == corev1.LimitTypeContainer {
				maps.Copy(defaults, limit.DefaultRequest)
			}
		}
	}
	pod := w.Pod.DeepCopy()
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range containers {
			requests := defaults.DeepCopy()
			maps.Copy(requests, containers[i].Resources.Requests)
			containers[i].Resources.Requests = requests
		}
	}
	return pod
}
