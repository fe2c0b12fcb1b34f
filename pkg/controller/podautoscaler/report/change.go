package report

import (
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/throttle"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// realMove is the share of its target by which a value has to move to be a real change.
const realMove = 0.05

// change is how much a new status differs from the stored one.
type change struct {
	// urgent is set if a count, a reason or a generation differs.
	urgent bool
	// move is the furthest that a metric's value has moved, as a share of its target.
	move float64
}

func changeBetween(stored, next *explain.Status, metrics []autoscalingv2.MetricSpec) change {
	if urgent(stored, next) || len(stored.CurrentMetrics) != len(next.CurrentMetrics) {
		return change{urgent: true}
	}
	var c change
	for i := range min(len(metrics), len(next.CurrentMetrics)) {
		c.move = max(c.move, move(explain.CurrentValue(&stored.CurrentMetrics[i]), explain.CurrentValue(&next.CurrentMetrics[i]), targetOf(&metrics[i])))
	}
	return c
}

// small reports whether the change has to make do with the budget for small ones.
func (c change) small() bool { return !c.urgent && c.move < realMove }

// priority puts urgent changes first, in the order of their arrival, and then the largest moves. Small ones keep their order.
func (c change) priority() throttle.Priority {
	if c.urgent || c.small() {
		return throttle.By(time.Now())
	}
	return math.MaxInt64 - throttle.Priority(1000*min(c.move, 1e6))
}

func urgent(a, b *explain.Status) bool {
	return a.CurrentReplicas != b.CurrentReplicas || a.DesiredReplicas != b.DesiredReplicas ||
		!ptr.Equal(a.ObservedGeneration, b.ObservedGeneration) || headlineOf(a.LastScaleDecision) != headlineOf(b.LastScaleDecision) ||
		ptr.Deref(a.LastScaleTime, metav1.Time{}).Unix() != ptr.Deref(b.LastScaleTime, metav1.Time{}).Unix() ||
		!slices.EqualFunc(a.Conditions, b.Conditions, func(x, y autoscalingv2.HorizontalPodAutoscalerCondition) bool {
			return x.Type == y.Type && x.Status == y.Status && x.Reason == y.Reason
		})
}

type headline struct {
	reason     hpav2.DecisionReason
	generation int64
}

func headlineOf(d *hpav2.ScaleDecision) headline {
	if d == nil {
		return headline{}
	}
	return headline{d.Reason, d.ObservedGeneration}
}

// move takes a value that appears or disappears to have moved by its whole target.
func move(from, to *autoscalingv2.MetricValueStatus, target autoscalingv2.MetricTarget) float64 {
	switch {
	case from == nil && to == nil:
		return 0
	case from == nil || to == nil:
		return 1
	case from.AverageUtilization != nil && to.AverageUtilization != nil && target.AverageUtilization != nil:
		return share(float64(*to.AverageUtilization)-float64(*from.AverageUtilization), float64(*target.AverageUtilization))
	case to.Value != nil:
		return share(amount(to.Value)-amount(from.Value), amount(target.Value))
	default:
		return share(amount(to.AverageValue)-amount(from.AverageValue), amount(target.AverageValue))
	}
}

func share(difference, target float64) float64 {
	if s := math.Abs(difference / target); !math.IsNaN(s) {
		return s
	}
	return 0
}

func amount(q *resource.Quantity) float64 {
	if q == nil {
		return 0
	}
	return q.AsApproximateFloat64()
}

func targetOf(m *autoscalingv2.MetricSpec) autoscalingv2.MetricTarget {
	switch {
	case m.Resource != nil:
		return m.Resource.Target
	case m.ContainerResource != nil:
		return m.ContainerResource.Target
	case m.Pods != nil:
		return m.Pods.Target
	case m.Object != nil:
		return m.Object.Target
	case m.External != nil:
		return m.External.Target
	default:
		return autoscalingv2.MetricTarget{}
	}
}
