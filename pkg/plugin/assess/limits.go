package assess

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/manifest"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

const (
	cappedMessage = "it can never scale up, since its pods' limits keep them from passing the target by more than the tolerance"
	cappedFix     = "lower the target, or raise or remove the limits"
)

func (e *fileExam) unreachable() {
	if e.workload != nil && cappedByLimits(e.in.Spec, []*corev1.Pod{e.applied.Pod(e.workload)}) {
		e.add(Unreachable, e.File, cappedMessage, cappedFix)
	}
}

// cappedByLimits finds an HPA that can never scale up, because its pods may not use what it would take.
func cappedByLimits(spec *decision.Spec, pods []*corev1.Pod) bool {
	for _, m := range spec.Metrics {
		if m.TargetType != autoscalingv2.UtilizationMetricType || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return mayExceed(pod, spec, &m) }) {
			return false
		}
	}
	return len(pods) > 0 && len(spec.Metrics) > 0 && spec.Min < spec.Max
}

// mayExceed reports whether a pod's limits let it pass a utilization target by more than the tolerance.
func mayExceed(pod *corev1.Pod, spec *decision.Spec, m *decision.Metric) bool {
	limits := manifest.Limit(pod, m)
	var requests exact.Int
	for _, c := range manifest.Measured(pod, m) {
		requests = requests.Add(exact.Milli(c.Resources.Requests[corev1.ResourceName(m.Name)]))
	}
	if limits.Sign() == 0 || requests.Sign() == 0 || pod.Spec.Resources != nil {
		return true
	}
	ceiling := exact.Ratio{Num: limits.Mul(exact.Of(100)), Den: requests.Mul(m.Target)}
	return ceiling.CmpOne() > 0 && !ceiling.Near(spec.Down.Tolerance, spec.Up.Tolerance)
}
