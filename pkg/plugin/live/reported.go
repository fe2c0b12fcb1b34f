package live

import (
	"math"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kube-hpa/kube-hpa/internal/exact"
	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// ReportedValue returns a metric's value in a status, or nil. At zero replicas, stock divides a total by zero,
// and stores the overflow as the average.
func ReportedValue(status *autoscalingv2.MetricStatus) *autoscalingv2.MetricValueStatus {
	current := explain.CurrentValue(status)
	if current == nil || current.AverageValue == nil {
		return current
	}
	for _, overflow := range []int64{math.MinInt64, math.MaxInt64} {
		if resource.NewMilliQuantity(overflow, resource.DecimalSI).Equal(exact.Clamp(*current.AverageValue)) {
			return nil
		}
	}
	return current
}

// reported returns the reading that an adapter's metric must have had, by its value in the status.
func (o *Observation) reported(q *observe.Query, index int) (reading decision.Reading, found bool) {
	if len(o.Status.CurrentMetrics) != len(q.Spec.Metrics) {
		return reading, false
	}
	m, status := &q.Spec.Metrics[index], &o.Status.CurrentMetrics[index]
	current := ReportedValue(status)
	if current == nil || !sameSeries(&o.Spec.Metrics[index], status) {
		return reading, false
	}
	switch isValue := m.TargetType == autoscalingv2.ValueMetricType; {
	case isValue && current.Value != nil:
		reading.Value = exact.Milli(*current.Value)
	case isValue || current.AverageValue == nil:
		return reading, false
	case m.PerPod():
		reading.Samples = map[string]decision.Sample{}
		for _, pod := range q.Pods {
			reading.Samples[pod.Name] = decision.Sample{Value: exact.Milli(*current.AverageValue)}
		}
	default:
		reading.Value = exact.Milli(*current.AverageValue).Mul(exact.Of(o.Status.CurrentReplicas))
	}
	return reading, true
}

// ofSource takes the controller's word, since only it can reach a source.
func (o *Observation) ofSource(q *observe.Query, index int) decision.Reading {
	reading, found := o.reported(q, index)
	switch d, failure := o.Status.LastScaleDecision, o.Reported.Stopped(); {
	case found:
	case d != nil && index < len(d.Metrics) && d.Metrics[index].Message != "":
		reading.Absent = d.Metrics[index].Message
	case failure != nil && failure.Source == q.Spec.Metrics[index].Type:
		reading.Absent = plaintext.Clean(failure.Message, 2*plaintext.ForeignLimit)
	default:
		reading.Absent = "the status has no value from its source"
	}
	return reading
}

// isSettled reports whether the status is of this spec and this count. Otherwise it is not known what its averages were divided by.
func (o *Observation) isSettled() bool {
	status, scale := &o.Status, o.Target.Scale
	return o.Reported.Current && len(o.Reported.Failures) == 0 && scale.Replicas > 0 &&
		scale.StatusReplicas == scale.Replicas && status.CurrentReplicas == scale.Replicas && status.DesiredReplicas == scale.Replicas
}

// sameSeries notices an edit of a selector or an object, which a status without observedGeneration would not show.
func sameSeries(spec *autoscalingv2.MetricSpec, status *autoscalingv2.MetricStatus) bool {
	equal := equality.Semantic.DeepEqual
	switch {
	case spec.Pods != nil && status.Pods != nil:
		return equal(spec.Pods.Metric, status.Pods.Metric)
	case spec.Object != nil && status.Object != nil:
		return equal(spec.Object.Metric, status.Object.Metric) && spec.Object.DescribedObject == status.Object.DescribedObject
	default:
		return spec.External != nil && status.External != nil && equal(spec.External.Metric, status.External.Metric)
	}
}
