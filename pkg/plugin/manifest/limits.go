package manifest

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1defaults "k8s.io/kubernetes/pkg/apis/core/v1"

	"github.com/kube-hpa/kube-hpa/internal/safejson"
)

// limitRange is the requests that a LimitRange gives a container which has none.
type limitRange struct {
	file     string
	key      types.NamespacedName
	requests corev1.ResourceList
}

func (s *Set) addLimitRange(src source) error {
	var object corev1.LimitRange
	if err := safejson.Unmarshal(src.data, &object); err != nil {
		return err
	}
	corev1defaults.SetObjectDefaults_LimitRange(&object)
	limits := &limitRange{file: src.file, key: types.NamespacedName{Namespace: src.namespace, Name: src.name}, requests: corev1.ResourceList{}}
	for _, limit := range object.Spec.Limits {
		if limit.Type == corev1.LimitTypeContainer {
			maps.Copy(limits.requests, limit.DefaultRequest)
		}
	}
	s.limitRanges = append(s.limitRanges, limits)
	return nil
}

// Pod returns a workload's pod, with the requests that the LimitRanges of its namespace would give it.
func (a *Applied) Pod(w *Workload) *corev1.Pod {
	pod := w.pod()
	pod.Name = w.Name
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range containers {
			requests := corev1.ResourceList{}
			maps.Copy(requests, a.defaultRequests[w.Namespace])
			maps.Copy(requests, containers[i].Resources.Requests)
			containers[i].Resources.Requests = requests
		}
	}
	return pod
}
