package live

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Pod is a pod as kube-hpa keeps it, and as it is stored.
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
	listed := selector.String()
	if n.whole {
		listed = ""
	}
	list, err := n.pods.get(listed, func() (*podList, error) { return n.listPods(ctx, listed) })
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
	list := &podList{stored: map[string]*corev1.Pod{}}
	return list, each(ctx, n.kube.CoreV1().Pods(n.name).List, selector, func(stored *corev1.Pod) {
		stored.ManagedFields, stored.Annotations, stored.Spec.Volumes = nil, nil, nil
		// The stock controller in this process has its own gates, and must not see what the manager would ignore.
		if !n.config.Features.PodLevelResources {
			stored.Spec.Resources = nil
		}
		list.stored[stored.Name] = stored
		list.index.Put(observe.TrimPod(stored, n.config.Features.PodLevelResources))
	})
}

func trimmed(pods []Pod) []*observe.Pod {
	out := make([]*observe.Pod, len(pods))
	for i, pod := range pods {
		out[i] = pod.Pod
	}
	return out
}
