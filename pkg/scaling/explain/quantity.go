package explain

import (
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// currentMetrics has an entry for each proposal. That of an invalid metric is empty.
func currentMetrics(specs []autoscalingv2.MetricSpec, d *decision.Decision) []autoscalingv2.MetricStatus {
	if len(d.Proposals) == 0 {
		return nil
	}
	statuses := make([]autoscalingv2.MetricStatus, len(d.Proposals))
	for i := range d.Proposals {
		if p := &d.Proposals[i]; p.Valid() {
			statuses[i] = metricStatus(&specs[i], valueStatus(&d.Spec.Metrics[i], p))
		}
	}
	return statuses
}

func metricStatus(spec *autoscalingv2.MetricSpec, current autoscalingv2.MetricValueStatus) autoscalingv2.MetricStatus {
	s := autoscalingv2.MetricStatus{Type: spec.Type}
	switch spec.Type {
	case autoscalingv2.ResourceMetricSourceType:
		s.Resource = &autoscalingv2.ResourceMetricStatus{Name: spec.Resource.Name, Current: current}
	case autoscalingv2.ContainerResourceMetricSourceType:
		s.ContainerResource = &autoscalingv2.ContainerResourceMetricStatus{Name: spec.ContainerResource.Name, Container: spec.ContainerResource.Container, Current: current}
	case autoscalingv2.PodsMetricSourceType:
		s.Pods = &autoscalingv2.PodsMetricStatus{Metric: spec.Pods.Metric, Current: current}
	case autoscalingv2.ObjectMetricSourceType:
		s.Object = &autoscalingv2.ObjectMetricStatus{Metric: spec.Object.Metric, DescribedObject: spec.Object.DescribedObject, Current: current}
	case autoscalingv2.ExternalMetricSourceType:
		s.External = &autoscalingv2.ExternalMetricStatus{Metric: spec.External.Metric, Current: current}
	}
	return s
}

// CurrentValue returns the value in an entry of status.currentMetrics, or nil for the empty entry of an invalid metric.
func CurrentValue(m *autoscalingv2.MetricStatus) *autoscalingv2.MetricValueStatus {
	switch {
	case m.Resource != nil:
		return &m.Resource.Current
	case m.ContainerResource != nil:
		return &m.ContainerResource.Current
	case m.Pods != nil:
		return &m.Pods.Current
	case m.Object != nil:
		return &m.Object.Current
	case m.External != nil:
		return &m.External.Current
	default:
		return nil
	}
}

func valueStatus(m *decision.Metric, p *decision.Proposal) autoscalingv2.MetricValueStatus {
	value := quantity(p.Value, CountsBytes(m))
	switch m.TargetType {
	case autoscalingv2.ValueMetricType:
		return autoscalingv2.MetricValueStatus{Value: value}
	case autoscalingv2.UtilizationMetricType:
		return autoscalingv2.MetricValueStatus{AverageValue: value, AverageUtilization: new(p.Utilization)}
	default:
		return autoscalingv2.MetricValueStatus{AverageValue: value}
	}
}

// CountsBytes reports whether a metric's values are shown in binary units.
func CountsBytes(m *decision.Metric) bool {
	if !m.IsResource() {
		return m.BinaryTarget
	}
	name := corev1.ResourceName(m.Name)
	return name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage || strings.HasPrefix(m.Name, corev1.ResourceHugePagesPrefix)
}

// quantity shows a value given in thousandths. Bytes are rounded to the nearest Ki, or to whole bytes under 1Ki.
func quantity(milli exact.Int, bytes bool) *resource.Quantity {
	if bytes {
		unit := exact.Of(1024)
		if milli.Div(exact.Of(1024*1000)).Sign() == 0 {
			unit = exact.Of(1)
		}
		if rounded, fits := milli.DivNearest(unit.Mul(exact.Of(1000))).Mul(unit).Int64(); fits {
			return resource.NewQuantity(rounded, resource.BinarySI)
		}
	} else if small, fits := milli.Int64(); fits {
		return resource.NewMilliQuantity(small, resource.DecimalSI)
	}
	// Neither kind of suffix reaches far beyond int64.
	return new(resource.MustParse(milli.String() + "e-3"))
}

// ShareOfTarget returns a value over its target, or 0 if either is missing.
func ShareOfTarget(current *autoscalingv2.MetricValueStatus, target autoscalingv2.MetricTarget) float64 {
	value, goal := floatOf(current.AverageValue), floatOf(target.AverageValue)
	switch target.Type {
	case autoscalingv2.UtilizationMetricType:
		value, goal = float64(ptr.Deref(current.AverageUtilization, 0)), float64(ptr.Deref(target.AverageUtilization, 0))
	case autoscalingv2.ValueMetricType:
		value, goal = floatOf(current.Value), floatOf(target.Value)
	}
	if goal <= 0 {
		return 0
	}
	return value / goal
}

func floatOf(q *resource.Quantity) float64 {
	clamped := exact.Clamp(ptr.Deref(q, resource.Quantity{}))
	return clamped.AsApproximateFloat64()
}
