package live

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Pod is a pod as kube-hpa keeps it, and as it is stored, less what trim drops. Neither may be changed.
type Pod struct {
	*observe.Pod
	Stored *corev1.Pod
}

// podList is the answer to one list of pods.
type podList struct {
	index  observe.PodIndex
	stored map[string]*corev1.Pod
}

func (n *Namespace) selectPods(ctx context.Context, selector *observe.Selector) ([]Pod, error) {
	asked := selector.String()
	if n.whole {
		asked = ""
	}
	list, err := n.podList(ctx, asked)
	if err != nil {
		return nil, err
	}
	var pods []Pod
	for _, pod := range list.index.Select(selector) {
		pods = append(pods, Pod{pod, list.stored[pod.Name]})
	}
	slices.SortFunc(pods, func(a, b Pod) int { return strings.Compare(a.Name, b.Name) })
	return pods, nil
}

func (n *Namespace) podList(ctx context.Context, selector string) (*podList, error) {
	return n.pods.get(selector, func() (*podList, error) { return n.listPods(ctx, selector) })
}

func (n *Namespace) listPods(ctx context.Context, selector string) (*podList, error) {
	pods, err := listed(n, "pods", func(namespace string, keep func(string, *corev1.Pod)) error {
		previous := &corev1.Pod{}
		return each(ctx, n.kube.CoreV1().Pods(namespace).List, selector, func(pod *corev1.Pod) {
			n.trim(pod)
			shareWith(pod, previous)
			previous = pod
			keep(pod.Namespace, pod)
		})
	})
	list := &podList{stored: make(map[string]*corev1.Pod, len(pods))}
	for _, pod := range pods {
		list.stored[pod.Name] = pod
		list.index.Put(observe.TrimPod(pod, n.config.Features.PodLevelResources))
	}
	return list, err
}

// trim drops the large parts of a pod that no command reads.
func (n *Namespace) trim(pod *corev1.Pod) {
	spec := &pod.Spec
	pod.ManagedFields, pod.Annotations = nil, nil
	spec.Volumes, spec.Affinity, spec.Tolerations = nil, nil, nil
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i, c := range containers {
			containers[i] = corev1.Container{Name: c.Name, Image: c.Image, Resources: c.Resources, RestartPolicy: c.RestartPolicy}
		}
	}
	// The stock controller in this process has its own gates, and must not see what the manager would ignore.
	if !n.config.Features.PodLevelResources {
		spec.Resources = nil
	}
}

// shareWith saves the memory of what replicas have in common. They follow each other in a list.
func shareWith(pod, sibling *corev1.Pod) {
	if maps.Equal(pod.Labels, sibling.Labels) && reflect.DeepEqual(pod.Spec.Containers, sibling.Spec.Containers) {
		pod.Labels, pod.Spec.Containers = sibling.Labels, sibling.Spec.Containers
	}
}

func trimmed(pods []Pod) []*observe.Pod {
	out := make([]*observe.Pod, len(pods))
	for i, pod := range pods {
		out[i] = pod.Pod
	}
	return out
}
