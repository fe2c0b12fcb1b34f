package assess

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
	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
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

func (e *Assessment) unreachable(ctx context.Context) []Finding {
	var pods []*corev1.Pod
	for _, pod := range e.running() {
		pods = append(pods, pod.Stored)
	}
	above := func(p decision.Proposal) bool { return p.Reason == hpav2.MetricAboveTarget }
	switch {
	case e.d.Current < e.d.Spec.Max && !slices.ContainsFunc(e.d.Proposals, above) && cappedByLimits(e.d.Spec, pods):
		cause := "the " + e.d.Spec.Metrics[0].Name + " limit is too low for a scale-up"
		return []Finding{e.finding(Unreachable, cappedMessage, cappedFix).because(cause)}
	case e.assessor.View == Top && e.isSure():
		return e.mark(Unreachable, e.morePodsDoNotHelp(ctx, e.rescales))
	default:
		return nil
	}
}

// morePodsDoNotHelp returns the evidence for that, or nothing. An overloaded HPA is above its target at its maximum too.
func (e *Assessment) morePodsDoNotHelp(ctx context.Context, past history) string {
	d := e.d
	if !d.FromMetrics() || d.Spec.Min >= d.Spec.Max || d.Current < d.Spec.Max {
		return ""
	}
	p, m := d.Selected, &d.Spec.Metrics[d.Selected.Index]
	switch {
	case p.Reason != hpav2.MetricAboveTarget || p.Unready+p.Missing > 0:
		return ""
	case m.IsResource() && m.Name == string(corev1.ResourceMemory):
		return cmp.Or(e.ranAway(past, 0), e.fullWithoutWork(ctx))
	case m.TargetType == autoscalingv2.ValueMetricType:
		return e.ranAway(past, drainTime)
	default:
		// CPU, and most averages, also stay level while every pod does all that it can.
		return ""
	}
}

// fullWithoutWork finds memory that is not held for load: every pod is above the target, and none uses CPU.
func (e *Assessment) fullWithoutWork(ctx context.Context) string {
	usage, err := e.Usage(ctx, e.Namespace, e.Target.Selector.String())
	if err != nil {
		return ""
	}
	cpu := usage.Reading(&observe.Query{Spec: e.d.Spec, Pods: e.Input.Pods}, &decision.Metric{Name: string(corev1.ResourceCPU)})
	p := e.d.Selected
	// The selected value is an average, so a pod is above the target if its share of that is more than the inverse of the ratio.
	percent := exact.Of(int64(min(100*Ratio(e.loadOf(p)), math.MaxInt32)))
	for name, memory := range e.Input.Readings[p.Index].Samples {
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
func (e *Assessment) ranAway(past history, atLeast time.Duration) string {
	name, ratio := e.d.Spec.Metrics[e.d.Selected.Index].Name, Ratio(e.loadOf(e.d.Selected))
	run := past.lastRise(name)
	if len(run) < 2 {
		return ""
	}
	first, last := run[0], run[len(run)-1]
	pace := last.at.Sub(first.at) / time.Duration(len(run)-1)
	if last.to != e.d.Current || float64(last.to) < runawayGrowth*float64(first.from) || e.Input.Now.Sub(last.at) < max(2*pace, atLeast) {
		return ""
	}
	agreeing := 0
	for _, step := range run {
		low, high := e.ratioAt(step)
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
func (e *Assessment) ratioAt(step step) (low, high float64) {
	if step.ratio > 0 {
		return step.ratio, step.ratio
	}
	from, to := float64(step.from), float64(step.to)
	if step.to >= e.furthestFrom(step.from) {
		return (to - 1) / from, math.Inf(1)
	}
	return (to - 1) / from, to / from
}

// furthestFrom returns the highest count that the HPA's policies and maximum allow in one step.
func (e *Assessment) furthestFrom(replicas int32) int32 {
	spec := *e.Input.Spec
	spec.Metrics = []decision.Metric{{Type: autoscalingv2.ExternalMetricSourceType, TargetType: autoscalingv2.AverageValueMetricType, Target: exact.Of(1)}}
	endless := decision.Reading{Value: exact.Of(math.MaxInt32)}
	return decision.Decide(&decision.Input{Spec: &spec, Now: e.Input.Now, Replicas: replicas, Readings: []decision.Reading{endless}}, nil).Desired
}
