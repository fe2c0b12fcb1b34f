package report

import (
	"math"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// realMove is the share of its target by which a value has to move to be a real change.
const realMove = 0.05

// change is how much a new status differs from the stored one. A larger one is written sooner.
type change uint8

const (
	noChange change = iota
	// smallChange is one of wording, or of values that have moved less than realMove.
	smallChange
	valueChange
	// stateChange is one of a count, a reason, a condition or the generation.
	stateChange
	rescaleChange
)

func changeBetween(stored, next *explain.Status, metrics []decision.Metric) change {
	if ptr.Deref(stored.LastScaleTime, metav1.Time{}).Unix() != ptr.Deref(next.LastScaleTime, metav1.Time{}).Unix() {
		return rescaleChange
	}
	if !sameState(stored, next) {
		return stateChange
	}
	for i := range min(len(metrics), len(next.CurrentMetrics)) {
		from, to := explain.CurrentValue(&stored.CurrentMetrics[i]), explain.CurrentValue(&next.CurrentMetrics[i])
		if hasMoved(from, to, explain.Target(&metrics[i])) {
			return valueChange
		}
	}
	return smallChange
}

func sameState(a, b *explain.Status) bool {
	sameCondition := func(x, y autoscalingv2.HorizontalPodAutoscalerCondition) bool {
		return x.Type == y.Type && x.Status == y.Status && x.Reason == y.Reason
	}
	return a.CurrentReplicas == b.CurrentReplicas &&
		a.DesiredReplicas == b.DesiredReplicas &&
		len(a.CurrentMetrics) == len(b.CurrentMetrics) &&
		ptr.Equal(a.ObservedGeneration, b.ObservedGeneration) &&
		headlineOf(a.LastScaleDecision) == headlineOf(b.LastScaleDecision) &&
		slices.EqualFunc(a.Conditions, b.Conditions, sameCondition)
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

// hasMoved is also true for a value that appears or disappears.
func hasMoved(from, to *autoscalingv2.MetricValueStatus, target autoscalingv2.MetricTarget) bool {
	if from == nil || to == nil {
		return from != to
	}
	// Without the margin, rounding would decide for a move of exactly realMove.
	return math.Abs(explain.ShareOfTarget(to, target)-explain.ShareOfTarget(from, target)) >= realMove-1e-9
}
