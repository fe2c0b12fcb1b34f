package top

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

const (
	// idleMilliCPU is the most that a pod without work uses.
	idleMilliCPU = 20
	// A runaway is a run of scale-ups that are at most runawayGap apart, and grow the count by runawayGrowth.
	runawayGap    = 5 * time.Minute
	runawayGrowth = 1.5
	// unchanged is how far two values may differ and still be the same.
	unchanged = 0.05
	// drainTime is what a queue is given to show that it gets shorter.
	drainTime = 10 * time.Minute
)

// unreachable returns the cause of the mark Unreachable, or nothing. An overloaded HPA is above its target at its maximum too,
// so it takes evidence that more pods would not help.
func (s subject) unreachable(ctx context.Context, past history) string {
	d := s.d
	if !d.FromMetrics() || d.Spec.Min >= d.Spec.Max {
		return ""
	}
	if d.Current < d.Spec.Max {
		return s.cappedByLimits()
	}
	p, m := d.Selected, &d.Spec.Metrics[d.Selected.Index]
	switch {
	case p.Reason != hpav2.MetricAboveTarget || p.Unready+p.Missing > 0:
		return ""
	case m.IsResource() && m.Name == string(corev1.ResourceMemory):
		return cmp.Or(s.ranAway(past, 0), s.fullWithoutWork(ctx))
	case m.TargetType == autoscalingv2.ValueMetricType:
		return s.ranAway(past, drainTime)
	default:
		// CPU, and most averages, also stay level while every pod does all that it can.
		return ""
	}
}

// cappedByLimits finds an HPA that can never scale up, because its pods may not use what it would take.
func (s subject) cappedByLimits() string {
	for i := range s.d.Proposals {
		m := &s.d.Spec.Metrics[i]
		mayExceed := func(pod live.Pod) bool { return !pod.Finished && s.mayExceed(pod, m) }
		if m.TargetType != autoscalingv2.UtilizationMetricType || s.d.Proposals[i].Reason == hpav2.MetricAboveTarget || slices.ContainsFunc(s.Pods, mayExceed) {
			return ""
		}
	}
	return fmt.Sprintf("the %s limit is too low for a scale-up", s.d.Spec.Metrics[s.d.Selected.Index].Name)
}

// mayExceed reports whether a pod's limits let it pass a utilization target by more than the tolerance.
func (s subject) mayExceed(pod live.Pod, m *decision.Metric) bool {
	var limits, requests exact.Int
	for _, c := range slices.Concat(pod.Stored.Spec.Containers, pod.Stored.Spec.InitContainers) {
		if m.Container != "" && c.Name != m.Container || slices.Contains(pod.InitContainers, c.Name) {
			continue
		}
		limit := exact.Milli(c.Resources.Limits[corev1.ResourceName(m.Name)])
		if limit.Sign() == 0 {
			return true
		}
		limits = limits.Add(limit)
		requests = requests.Add(exact.Milli(c.Resources.Requests[corev1.ResourceName(m.Name)]))
	}
	if requests.Sign() == 0 || pod.PodRequests != nil {
		return true
	}
	ceiling := exact.Ratio{Num: limits.Mul(exact.Of(100)), Den: requests.Mul(m.Target)}
	return ceiling.CmpOne() > 0 && !ceiling.Near(s.d.Spec.Down.Tolerance, s.d.Spec.Up.Tolerance)
}

// fullWithoutWork finds memory that is not held for load: every pod is above the target, and none uses CPU.
func (s subject) fullWithoutWork(ctx context.Context) string {
	usage, err := s.Usage(ctx, s.Namespace, s.Target.Selector.String())
	if err != nil {
		return ""
	}
	cpu := usage.Reading(&observe.Query{Spec: s.d.Spec, Pods: s.Input.Pods}, &decision.Metric{Name: string(corev1.ResourceCPU)})
	p := s.d.Selected
	// The selected value is an average, so a pod is above the target if its share of that is more than the inverse of the ratio.
	percent := exact.Of(int64(min(100*ratioOf(s.loadOf(p)), math.MaxInt32)))
	for name, memory := range s.Input.Readings[p.Index].Samples {
		used, measured := cpu.Samples[name]
		idles := measured && !used.Partial && used.Value.Cmp(exact.Of(idleMilliCPU)) <= 0
		if !idles || memory.Value.Mul(percent).Cmp(p.Value.Mul(exact.Of(100))) <= 0 {
			return ""
		}
	}
	return "memory is above target even in idle pods"
}

// ranAway finds a metric that has the value now that it had at each step on the way to the maximum.
// A load that rose as fast as the count would look the same for a moment, so the value must also have stayed for a while.
func (s subject) ranAway(past history, atLeast time.Duration) string {
	name, ratio := s.d.Spec.Metrics[s.d.Selected.Index].Name, ratioOf(s.loadOf(s.d.Selected))
	run := past.lastRise(name)
	if len(run) < 2 {
		return ""
	}
	first, last := run[0], run[len(run)-1]
	pace := last.at.Sub(first.at) / time.Duration(len(run)-1)
	if last.to != s.d.Current || float64(last.to) < runawayGrowth*float64(first.from) || s.Input.Now.Sub(last.at) < max(2*pace, atLeast) {
		return ""
	}
	agreeing := 0
	for _, step := range run {
		low, high := s.ratioAt(step)
		if ratio < low*(1-unchanged) || ratio > high*(1+unchanged) {
			return ""
		}
		if !math.IsInf(high, 1) {
			agreeing++
		}
	}
	if agreeing < 2 {
		return ""
	}
	return fmt.Sprintf("%s did not fall from %d pods to %d", name, first.from, last.to)
}

// lastRise returns the scale-ups for one metric with which the history ends, as far back as they follow each other closely.
func (h history) lastRise(metric string) history {
	start := len(h)
	for ; start > 0; start-- {
		s := h[start-1]
		follows := start == len(h) || h[start].from == s.to && h[start].at.Sub(s.at) <= runawayGap
		if !follows || s.to <= s.from || s.from == 0 || !strings.Contains(s.reason, metric) {
			break
		}
	}
	return h[start:]
}

// ratioAt returns the range of the value over its target at a scale-up. An event has no value, but the size of its step
// gives one away, unless a limit cut the step short.
func (s subject) ratioAt(step step) (low, high float64) {
	if step.ratio > 0 {
		return step.ratio, step.ratio
	}
	from, to := float64(step.from), float64(step.to)
	if step.to >= s.furthestFrom(step.from) {
		return (to - 1) / from, math.Inf(1)
	}
	return (to - 1) / from, to / from
}

// furthestFrom returns the highest count that the HPA's policies and maximum allow in one step.
func (s subject) furthestFrom(replicas int32) int32 {
	spec := *s.Input.Spec
	spec.Metrics = []decision.Metric{{Type: autoscalingv2.ExternalMetricSourceType, TargetType: autoscalingv2.AverageValueMetricType, Target: exact.Of(1)}}
	endless := decision.Reading{Value: exact.Of(math.MaxInt32)}
	return decision.Decide(&decision.Input{Spec: &spec, Now: s.Input.Now, Replicas: replicas, Readings: []decision.Reading{endless}}, nil).Desired
}
