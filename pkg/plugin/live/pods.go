package live

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Pod is a pod as kube-hpa keeps it, and as it is stored, less what trim drops.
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
	list, err := n.pods.get(asked, func() (*podList, error) { return n.listPods(ctx, asked) })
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

func (n *Namespace) listPods(ctx context.Context, selector string) (*podList, error) {
	pods, err := listed(n, "pods", func(namespace string, keep func(string, *corev1.Pod)) error {
		options := metav1.ListOptions{}
		if namespace != metav1.NamespaceAll {
			options.LabelSelector = selector
		}
		return eachMatching(ctx, n.kube.CoreV1().Pods(namespace).List, options, func(pod *corev1.Pod) {
			n.trim(pod)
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

func trimmed(pods []Pod) []*observe.Pod {
	out := make([]*observe.Pod, len(pods))
	for i, pod := range pods {
		out[i] = pod.Pod
	}
	return out
}
