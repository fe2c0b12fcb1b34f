package decision

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/exact"
)

// The sample of a pod within Spec.WarmUp has the cost of its start in it, so the other pods alone say which way the count goes.
// Such a pod usually carries its share of the load, though. Taken for idle, or left out, it would hide an overload.

// crashLoopMargin is how long a container must outlive its warm-up to be sure of having been measured.
const crashLoopMargin = 5 * time.Minute

// InWarmUp reports whether the metric's sample of the pod falls in the spec's warm-up.
func (p *PodState) InWarmUp(spec *Spec, m *Metric, sample Sample, now time.Time) bool {
	if spec.WarmUp == 0 || p.Started.IsZero() {
		return false
	}
	ends := p.latestStart(m).Add(spec.WarmUp)
	return now.Before(ends) || !sample.Since.IsZero() && sample.Since.Before(ends)
}

// crashLoops reports whether a container keeps restarting before it can be measured. One crash in a new pod is not that.
func (p *PodState) crashLoops(spec *Spec, m *Metric) bool {
	shortRun := p.PreviousRun > 0 && seconds(p.PreviousRun) < spec.WarmUp+crashLoopMargin
	return shortRun && p.latestStart(m).Sub(p.Started) >= spec.WarmUp
}

// lacksWarmPod reports whether the spec has a warm-up, and no serving pod has a sample from after it.
// Overload can crash every pod in turn, so those that keep crashing then get no warm-up.
func lacksWarmPod(in *Input, m *Metric, samples map[string]Sample) bool {
	return in.Spec.WarmUp > 0 && !slices.ContainsFunc(in.Pods, func(pod Pod) bool {
		sample, sampled := samples[pod.Name]
		return sampled && pod.Counts(in.Spec.Strategy) && pod.serving() && !pod.InWarmUp(in.Spec, m, sample, in.Now)
	})
}

func (g *groups) isWarming(in *Input, m *Metric, pod Pod, sample Sample) bool {
	return pod.InWarmUp(in.Spec, m, sample, in.Now) && (!g.noWarmPod || !pod.crashLoops(in.Spec, m))
}

// takesNoLoadYet reports whether a warming pod is new, and leaves the load to the others until it is ready.
// Taken to be as busy as they are, the pods of each scale-up would cause the next.
func (g *groups) takesNoLoadYet(pod Pod) bool {
	return !g.noWarmPod && pod.Ready == corev1.ConditionFalse && pod.PreviousRun == 0
}

func sum(tallies []tally) (total tally) {
	for _, t := range tallies {
		total = total.plus(t)
	}
	return total
}

// serving is the number of pods that are known to share the load.
func (g *groups) serving() int32 { return g.measured.pods + sum(g.warming).pods }

// warmingInScaleUp takes each warming pod to be as busy as the measured ones, unless its own sample shows that it is not.
func (g *groups) warmingInScaleUp() (total tally) {
	for _, t := range g.warming {
		likeOthers := g.measured.usage.Mul(exact.Of(t.pods)).Div(exact.Of(g.measured.pods))
		if g.measured.requests.Sign() > 0 {
			likeOthers = g.measured.usage.Mul(t.requests).Div(g.measured.requests)
		}
		if likeOthers.Cmp(t.usage) < 0 {
			t.usage = likeOthers
		}
		total = total.plus(t)
	}
	return total
}

// warmingInScaleDown takes each warming pod to be busy, as one without a sample is, unless its own sample shows more.
func (g *groups) warmingInScaleDown(m *Metric) (total tally) {
	for _, t := range g.warming {
		assumed := busy(m, t.requests.Div(exact.Of(t.pods))).times(t.pods)
		if assumed.usage.Cmp(t.usage) > 0 {
			t.usage = assumed.usage
		}
		total = total.plus(t)
	}
	return total
}

// whileAllWarm keeps the count. The metric stays valid, or every quick rollout would start the fallback and raise an alert.
func (p Proposal) whileAllWarm(in *Input, ratio exact.Ratio) Proposal {
	p.AllWarming = true
	return p.keep(in, ratio, hpav2.MetricDamped)
}
