package live

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// Pod is a pod as kube-hpa keeps it, and as it is stored.
type Pod struct {
	*observe.Pod
	Stored *corev1.Pod
}

// podIndex files each pod under its labels, and under AnyLabel.
type podIndex struct {
	byLabel map[observe.Label][]Pod
}

func (n *Namespace) selectPods(ctx context.Context, selector *observe.Selector) ([]Pod, error) {
	listed := selector.String()
	if n.whole {
		listed = ""
	}
	x, err := n.pods.get(listed, func() (*podIndex, error) {
		x := &podIndex{byLabel: map[observe.Label][]Pod{}}
		return x, each(ctx, n.kube.CoreV1().Pods(n.name).List, listed, func(stored *corev1.Pod) {
			stored.ManagedFields, stored.Annotations, stored.Spec.Volumes = nil, nil, nil
			// The stock controller in this process has its own gates, and must not see what the manager would ignore.
			if !n.config.Features.PodLevelResources {
				stored.Spec.Resources = nil
			}
			x.add(Pod{observe.TrimPod(stored, n.config.Features.PodLevelResources), stored})
		})
	})
	if err != nil {
		return nil, err
	}
	return x.matching(selector), nil
}

func (x *podIndex) add(pod Pod) {
	for _, label := range pod.Labels.WithAny() {
		x.byLabel[label] = append(x.byLabel[label], pod)
	}
}

func (x *podIndex) matching(selector *observe.Selector) (pods []Pod) {
	for _, label := range selector.Narrowest(func(label observe.Label) int { return len(x.byLabel[label]) }) {
		for _, pod := range x.byLabel[label] {
			if selector.Matches(&pod.Labels) {
				pods = append(pods, pod)
			}
		}
	}
	return pods
}

func trimmed(pods []Pod) []*observe.Pod {
	out := make([]*observe.Pod, len(pods))
	for i, pod := range pods {
		out[i] = pod.Pod
	}
	return out
}
