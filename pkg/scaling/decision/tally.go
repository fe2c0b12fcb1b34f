package decision

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/internal/exact"
)

// tally sums the usage and the requests of some pods.
type tally struct {
	pods            int32
	usage, requests exact.Int
}

func (t tally) plus(u tally) tally {
	return tally{t.pods + u.pods, t.usage.Add(u.usage), t.requests.Add(u.requests)}
}

func (t tally) times(n int32) tally {
	return tally{t.pods * n, t.usage.Mul(exact.Of(n)), t.requests.Mul(exact.Of(n))}
}

func (t tally) idle() tally { return tally{pods: t.pods, requests: t.requests} }

func (t tally) hasRatio(m *Metric) bool {
	return m.TargetType != autoscalingv2.UtilizationMetricType || t.requests.Sign() > 0
}

func (t tally) average() exact.Int { return t.usage.Div(exact.Of(t.pods)) }

// typical is the average pod.
func (t tally) typical() tally { return tally{1, t.average(), t.requests.Div(exact.Of(t.pods))} }

// ratio compares the whole percentage of the requests, or the average in whole thousandths, with the target.
func (t tally) ratio(m *Metric) exact.Ratio {
	if m.TargetType == autoscalingv2.UtilizationMetricType {
		return exact.Ratio{Num: t.usage.Mul(exact.Of(100)).Div(t.requests), Den: m.Target}
	}
	return exact.Ratio{Num: t.average(), Den: m.Target}
}

// exceeds reports whether the pods are above target, beyond the tolerance.
func (t tally) exceeds(spec *Spec, m *Metric) bool {
	if !t.hasRatio(m) {
		return false
	}
	ratio := t.ratio(m)
	return ratio.CmpOne() > 0 && !spec.tolerates(ratio)
}

// busy is what a pod without a sample is taken to use in a scale-down:
// the target value, or its whole request unless the target is higher still.
func busy(m *Metric, request exact.Int) tally {
	switch hundred := exact.Of(100); {
	case m.TargetType != autoscalingv2.UtilizationMetricType:
		return tally{pods: 1, usage: m.Target}
	case m.Target.Cmp(hundred) > 0:
		return tally{1, request.Mul(m.Target).Div(hundred), request}
	default:
		return tally{1, request, request}
	}
}
