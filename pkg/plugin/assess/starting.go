package assess

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
)

const (
	// startupTime is how long a new pod may take to become ready.
	startupTime = 5 * time.Minute
	// firstSampleTime is how long a ready pod may then lack a sample.
	firstSampleTime = 2 * time.Minute
)

func (e *Assessment) within(period time.Duration, t time.Time) bool {
	return e.Input.Now.Sub(t) < period
}

// running returns the pods that match the target's selector, and have not ended.
func (e *Assessment) running() []live.Pod {
	return slices.DeleteFunc(slices.Clone(e.Pods), func(pod live.Pod) bool { return pod.Finished })
}

// starting reports whether it is too soon to expect a sample of any pod.
func (e *Assessment) starting() bool {
	pods := e.running()
	if len(pods) == 0 {
		return e.Target.Selector != nil && (e.within(firstSampleTime, e.CreationTimestamp.Time) || e.rescaledWithin(firstSampleTime))
	}
	return !slices.ContainsFunc(pods, func(pod live.Pod) bool { return !e.isStarting(pod) })
}

// justScaledUp reports whether the pods of a recent rescale are still on their way.
func (e *Assessment) justScaledUp() bool {
	return e.rescaledWithin(startupTime) && (e.Input.StatusReplicas < e.Input.Replicas || slices.ContainsFunc(e.running(), e.isStarting))
}

func (e *Assessment) rescaledWithin(period time.Duration) bool {
	return e.Status.LastScaleTime != nil && e.within(period, e.Status.LastScaleTime.Time)
}

func (e *Assessment) isStarting(pod live.Pod) bool {
	restarted := func(c corev1.ContainerStatus) bool { return c.RestartCount > 0 }
	switch {
	case slices.ContainsFunc(pod.Stored.Status.ContainerStatuses, restarted):
		return false
	case isReady(pod):
		return e.within(firstSampleTime, pod.ReadyChanged) && e.within(startupTime+firstSampleTime, pod.Started)
	case pod.Started.IsZero():
		return e.within(startupTime, pod.Stored.CreationTimestamp.Time)
	default:
		return e.within(startupTime, pod.Started)
	}
}
