package top

import (
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/plugin/live"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// idleBelow is the share of its target that no metric of an idle HPA reaches.
const idleBelow = 1.0 / 3

// load takes the controller's word where the plugin has none of its own.
func (s subject) load() *hpav2.RescaleMetric {
	if s.Incomplete || s.StockCountsMore() {
		return s.reportedLoad()
	}
	return s.loadOf(s.d.Selected)
}

// loadOf returns the value and the target of a valid proposal, or nil for nil.
func (s subject) loadOf(p *decision.Proposal) *hpav2.RescaleMetric {
	d := *s.d
	d.Selected = p
	return explain.RescaleOf(explain.Report{Result: decision.Assume(&d, s.Input.Now)}).Metric
}

// reportedLoad returns the metric of the status that is highest against its target.
func (s subject) reportedLoad() (highest *hpav2.RescaleMetric) {
	metrics, statuses := s.d.Spec.Metrics, s.Status.CurrentMetrics
	if len(metrics) != len(statuses) || ptr.Deref(s.Status.ObservedGeneration, s.Generation) != s.Generation {
		return nil
	}
	for i := range metrics {
		m, current := &metrics[i], live.ReportedValue(&statuses[i])
		if current == nil || statuses[i].Type != m.Type {
			continue
		}
		load := &hpav2.RescaleMetric{Type: m.Type, Name: m.Name, Container: m.Container, Current: *current, Target: explain.Target(m)}
		if highest == nil || ratioOf(load) > ratioOf(highest) {
			highest = load
		}
	}
	return highest
}

// ratioOf returns a value over its target, or 0 if either is missing.
func ratioOf(m *hpav2.RescaleMetric) float64 {
	if m == nil {
		return 0
	}
	var value, target float64
	switch m.Target.Type {
	case autoscalingv2.UtilizationMetricType:
		value, target = float64(ptr.Deref(m.Current.AverageUtilization, 0)), float64(ptr.Deref(m.Target.AverageUtilization, 0))
	case autoscalingv2.ValueMetricType:
		value, target = floatOf(m.Current.Value), floatOf(m.Target.Value)
	default:
		value, target = floatOf(m.Current.AverageValue), floatOf(m.Target.AverageValue)
	}
	if target <= 0 {
		return 0
	}
	return value / target
}

func floatOf(q *resource.Quantity) float64 {
	clamped := exact.Clamp(ptr.Deref(q, resource.Quantity{}))
	return clamped.AsApproximateFloat64()
}

// idle returns the cause of the mark Idle, or nothing. It spares a minimum of 1, which can go no lower,
// and one that a schedule has raised ahead of the load.
func (s subject) idle() string {
	d := s.d
	if !d.FromMetrics() || d.Current < 2 || d.Current != d.Spec.Min || d.Current != ptr.Deref(s.Spec.MinReplicas, 1) || d.Selected.Replicas >= d.Current {
		return ""
	}
	for i := range d.Proposals {
		if p := &d.Proposals[i]; !p.Valid() || ratioOf(s.loadOf(p)) >= idleBelow {
			return ""
		}
	}
	return fmt.Sprintf("the minimum holds %d where the load calls for %d", d.Current, max(d.Selected.Replicas, 1))
}
