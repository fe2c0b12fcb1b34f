package simulate

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// longestStart tells a start from a pod that has been unready since. A pod keeps only the last time that it became ready.
const longestStart = 30 * time.Minute

func newest(pods []live.Pod) live.Pod {
	return slices.MaxFunc(pods, func(a, b live.Pod) int { return a.Stored.CreationTimestamp.Compare(b.Stored.CreationTimestamp.Time) })
}

// startupOf returns the median time from a pod's creation until it was ready, so it includes the wait for a node.
func startupOf(pods []live.Pod) (startup time.Duration, found bool) {
	var all []time.Duration
	for _, pod := range pods {
		created := pod.Stored.CreationTimestamp.Time
		if !pod.Started.IsZero() && pod.Started.Before(created) {
			// Both the start and the readiness are by the node's clock, which is behind.
			created = pod.Started
		}
		took := pod.ReadyChanged.Sub(created)
		restarted := slices.ContainsFunc(pod.Stored.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.RestartCount > 0 })
		if pod.Ready == corev1.ConditionTrue && !restarted && took >= 0 && took <= longestStart {
			all = append(all, took)
		}
	}
	if len(all) == 0 {
		return 0, false
	}
	slices.Sort(all)
	return all[(len(all)-1)/2], true
}

// coresOf returns the CPU that a new pod requests, whatever the HPA measures. A container without a request adds none.
func (in *Input) coresOf(s *Subject, pods []live.Pod, target *observe.Scale) float64 {
	cpu := &decision.Metric{Name: string(corev1.ResourceCPU)}
	if request, found := given(in.requests, cpu); found {
		return request.Float() / 1000
	}
	switch {
	case s.pod != nil:
	case len(pods) > 0:
		s.pod = newest(pods).Pod
	default:
		in.addTemplate(s, target)
	}
	if s.pod == nil {
		return 0
	}
	if request, missing := s.pod.Request(cpu); missing == "" {
		return request.Float() / 1000
	}
	var cores float64
	for _, container := range s.pod.Containers {
		request, _ := s.pod.Request(&decision.Metric{Name: cpu.Name, Container: container.Name})
		cores += request.Float() / 1000
	}
	return cores
}
