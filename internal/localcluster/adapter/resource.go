package adapter

import (
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/load"
)

// SetUsage sets the sample of one container; nil removes it. A pod with no sample here takes the
// load annotations for its first container, and without those it has no sample.
func (a *Adapter) SetUsage(namespace, pod, container string, usage corev1.ResourceList) {
	a.mu.Lock()
	defer a.mu.Unlock()
	key := cache.NewObjectName(namespace, pod)
	containers := slices.DeleteFunc(slices.Clone(a.usage[key]), func(c metricsv1beta1.ContainerMetrics) bool { return c.Name == container })
	if usage != nil {
		containers = append(containers, metricsv1beta1.ContainerMetrics{Name: container, Usage: usage.DeepCopy()})
	}
	a.usage[key] = containers
}

// HasPod reports whether a pod has reached the adapter's cache. Until then no list has its sample.
func (a *Adapter) HasPod(namespace, name string) bool {
	return slices.ContainsFunc(a.load.Pods(namespace, labels.Everything()), func(pod *corev1.Pod) bool { return pod.Name == name })
}

func (a *Adapter) listUsage(r *http.Request) (runtime.Object, error) {
	pods, err := a.selectedPods(r)
	if err != nil {
		return nil, err
	}
	namespace := r.PathValue("namespace")
	cpu, memory := a.load.Shares(namespace, load.CPU), a.load.Shares(namespace, load.Memory)
	list := &metricsv1beta1.PodMetricsList{}
	for _, pod := range pods {
		containers, _ := lookup(a, a.usage, cache.MetaObjectToName(pod))
		if len(containers) == 0 {
			containers = annotatedUsage(pod, cpu, memory)
		}
		if len(containers) == 0 {
			continue
		}
		list.Items = append(list.Items, metricsv1beta1.PodMetrics{
			ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels},
			Timestamp:  metav1.Now(),
			Window:     metav1.Duration{Duration: time.Second},
			Containers: containers,
		})
	}
	return list, nil
}

func annotatedUsage(pod *corev1.Pod, cpu, memory map[cache.ObjectName]resource.Quantity) []metricsv1beta1.ContainerMetrics {
	key := cache.MetaObjectToName(pod)
	cpuShare, hasCPU := cpu[key]
	memoryShare, hasMemory := memory[key]
	if !hasCPU && !hasMemory {
		return nil
	}
	var containers []metricsv1beta1.ContainerMetrics
	for _, container := range pod.Spec.Containers {
		containers = append(containers, metricsv1beta1.ContainerMetrics{
			Name:  container.Name,
			Usage: corev1.ResourceList{corev1.ResourceCPU: cpuShare, corev1.ResourceMemory: memoryShare},
		})
		cpuShare, memoryShare = resource.Quantity{}, resource.Quantity{}
	}
	return containers
}

func (a *Adapter) selectedPods(r *http.Request) ([]*corev1.Pod, error) {
	selector, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return a.load.Pods(r.PathValue("namespace"), selector), nil
}
