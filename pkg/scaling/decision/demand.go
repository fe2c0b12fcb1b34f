package decision

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/kube-hpa/kube-hpa/internal/exact"
)

// SharedByPods reports whether the metric has a total that is demand, so that more pods lower the share of each.
// A Value, such as a latency, is no total, and the memory of all pods grows as they are added.
func (m *Metric) SharedByPods() bool {
	isOtherResource := m.IsResource() && !m.isCPU()
	return m.TargetType != autoscalingv2.ValueMetricType && !isOtherResource
}

// Learns reports whether look-ahead keeps the metric's past demand.
func (m *Metric) Learns() bool { return m.Problem == "" && m.SharedByPods() }

// demand is a metric's total, and how much of it one replica serves on target. Both are in thousandths.
type demand struct {
	total, perReplica float64
	// pods is the number that the total is the sum of. It is 0 for a metric that is not of pods.
	pods int32
}

// unneededPods is how many more pods there are than the total asks for.
func (d demand) unneededPods() float64 { return float64(d.pods) - d.total/d.perReplica }

// demandOf measures a valid metric that learns. It finds nothing if too much of the total would be a guess.
func demandOf(in *Input, census *Census, m *Metric, reading *Reading) (d demand, found bool) {
	if !m.PerPod() {
		return demand{total: reading.Value.Float(), perReplica: m.Target.Float()}, !reading.Partial
	}
	var pods podsByAge
	for _, pod := range in.Pods {
		if pod.Counts(in.Spec.Strategy) || pod.ownerUnknown(in.Spec.Strategy) {
			pods.add(in, m, pod, reading.Samples)
		}
	}
	typical := pods.old
	if typical.pods == 0 {
		typical = pods.young
	}
	if typical.pods == 0 || pods.missing > typical.pods {
		return d, false
	}
	// The cost of a start is no demand. If it were, the pods that look-ahead adds would be the rise that it expects next time.
	share := typical.usage.Float() / float64(typical.pods)
	atMostTypical := func(t tally) float64 { return min(t.usage.Float(), share*float64(t.pods)) }
	d.total = pods.old.usage.Float() + atMostTypical(pods.young) + atMostTypical(pods.warming) + share*float64(pods.missing)
	d.pods = pods.old.pods + pods.young.pods + pods.warming.pods + pods.missing

	d.perReplica = m.Target.Float()
	if m.TargetType == autoscalingv2.UtilizationMetricType {
		d.perReplica *= typical.requests.Float() / float64(typical.pods) / 100
	}
	if size := sizeOf(in, census); size.hasExtraPods() {
		d.perReplica *= float64(size.owned) / float64(size.reported)
	}
	return d, d.perReplica > 0
}

// podsByAge sums the pods that carry load, by how far their samples may show their start instead.
type podsByAge struct {
	old, young, warming tally
	// missing is the number of old pods that serve and have no sample. A young one is left out, since the
	// samples of the others may be from before it took its share.
	missing int32
}

func (a *podsByAge) add(in *Input, m *Metric, pod Pod, samples map[string]Sample) {
	sample, sampled := samples[pod.Name]
	isYoung := in.Now.Before(pod.latestStart(m).Add(in.Spec.Defaults.CPUInitializationPeriod))
	if !sampled || sample.Partial || pod.ownerUnknown(in.Spec.Strategy) {
		if pod.serving() && !isYoung {
			a.missing += pod.count()
		}
		return
	}
	t := tally{pods: pod.count(), usage: sample.Value}
	if m.TargetType == autoscalingv2.UtilizationMetricType {
		request, _ := pod.Request(m)
		t.requests = request.Mul(exact.Of(t.pods))
	}
	switch {
	case pod.Phase == corev1.PodPending, isYoung && !pod.serving():
	case pod.InWarmUp(in.Spec, m, sample, in.Now):
		a.warming = a.warming.plus(t)
	case isYoung:
		a.young = a.young.plus(t)
	case m.isCPU() && pod.warmingUp(sample, in.Now, in.Spec.Defaults):
		// It has never been ready. An old pod that has been may be unready from overload, so that one counts.
	default:
		a.old = a.old.plus(t)
	}
}
