package decision

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kube-hpa/kube-hpa/internal/exact"
)

// The sample of a pod within Spec.WarmUp has the cost of its start in it, so the other pods alone say which way the count goes.
// Such a pod usually carries its share of the load, though. Taken for idle, or left out, it would hide an overload.

// crashLoopMargin is how long a container must outlive its warm-up to be sure of having been measured.
const crashLoopMargin = 5 * time.Minute

// InWarmUp reports whether the metric's sample of the pod falls in the spec's warm-up. After a restart it does so only if
// the containers that started are the larger part of the pod, by their requests. Without requests, the first container decides.
func (p *PodState) InWarmUp(spec *Spec, m *Metric, sample Sample, now time.Time) bool {
	if spec.WarmUp == 0 || p.Started.IsZero() || !spec.warmsUp(p.latestStart(m), sample, now) {
		return false
	}
	if m.Container != "" || len(p.StartDelays) == 0 {
		return true
	}
	var warming, warm exact.Int
	for i, container := range p.Containers {
		if request := container.weight(m); spec.warmsUp(p.startOf(i), sample, now) {
			warming = warming.Add(request)
		} else {
			warm = warm.Add(request)
		}
	}
	if warming.Add(warm).Sign() == 0 {
		return spec.warmsUp(p.startOf(0), sample, now)
	}
	return warming.Cmp(warm) >= 0
}

func (s *Spec) warmsUp(started time.Time, sample Sample, now time.Time) bool {
	ends := started.Add(s.WarmUp)
	return now.Before(ends) || !sample.Since.IsZero() && sample.Since.Before(ends)
}

func (p *PodState) startOf(container int) time.Time {
	return p.Started.Add(seconds(p.StartDelays[container]))
}

// weight is the container's request of the metric's resource, or else of CPU.
func (c Container) weight(m *Metric) exact.Int {
	resource := string(corev1.ResourceCPU)
	if m.IsResource() {
		resource = m.Name
	}
	request, _ := c.Requests.of(resource)
	return request
}

// withoutSidecarStarts counts each container that is warming up, in a pod that is not, for no more than its request.
func (p *PodState) withoutSidecarStarts(in *Input, m *Metric, sample Sample) exact.Int {
	if in.Spec.WarmUp == 0 || p.InWarmUp(in.Spec, m, sample, in.Now) {
		return sample.Value
	}
	for i := range p.StartDelays {
		container := p.Containers[i]
		excess := sample.ByContainer[container.Name].Add(container.weight(m).Neg())
		if excess.Sign() > 0 && in.Spec.warmsUp(p.startOf(i), sample, in.Now) {
			sample.Value = sample.Value.Add(excess.Neg())
		}
	}
	return sample.Value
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

func addWarming(g *groups, s *podSample) bool {
	pod, spec := s.pod, s.in.Spec
	switch {
	case !s.sampled || !pod.InWarmUp(spec, s.metric, s.sample, s.in.Now), g.noWarmPod && pod.crashLoops(spec, s.metric):
		return false
	case !g.noWarmPod && pod.Ready == corev1.ConditionFalse && pod.PreviousRun == 0:
		// A new pod leaves the load to the others until it is ready. Taken to be as busy, the pods of each scale-up would cause the next.
		g.addMissingUnready(s.metric, pod.count(), s.request)
	default:
		g.warming = append(g.warming, tally{pod.count(), s.sample.Value, s.request.Mul(exact.Of(pod.count()))})
	}
	return true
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
		t.requests = g.unboosted(t.requests.Div(exact.Of(t.pods))).Mul(exact.Of(t.pods))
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

// unboosted lowers the request of a pod that is starting to that of the measured ones, if the spec has a warm-up.
// A request may be raised just for the start, and would then hide an overload.
func (g *groups) unboosted(request exact.Int) exact.Int {
	if typical := g.measured.typical().requests; g.hasWarmUp && typical.Cmp(request) < 0 {
		return typical
	}
	return request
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
