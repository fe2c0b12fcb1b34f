package explain

import (
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// ScaledToZero reports whether the status says that the HPA itself took the target to zero.
func (f Features) ScaledToZero(s *Status) bool { return f.ScaleToZero && isScaledToZero(s.Conditions) }

func isScaledToZero(conditions []condition) bool {
	return Holds(conditions, autoscalingv2.ScaledToZero)
}

func scaledToZero(scaled bool) verdict {
	if scaled {
		return yes("ScaledToZero", "the HPA controller scaled the workload to zero")
	}
	return no("NotScaledToZero", "the HPA controller did not scale the workload to zero")
}

// setScaledToZero adds the condition only with a rescale, as stock does.
func (f Features) setScaledToZero(l *conditionList, r decision.Result) {
	before := isScaledToZero(l.items) || r.Spec.NativeHPA.ScaledToZero
	switch {
	case !f.ScaleToZero:
		l.set(autoscalingv2.ScaledToZero, verdict{})
	case before || r.Rescaled():
		l.set(autoscalingv2.ScaledToZero, scaledToZero(r.ScaledToZero(before)))
	}
}

// MarkScaledToZero returns s with its ScaledToZero condition true, or no longer true.
func MarkScaledToZero(s *Status, scaled bool, now time.Time) *Status {
	l := conditionList{items: slices.Clone(s.Conditions), now: now}
	if scaled || isScaledToZero(s.Conditions) {
		l.set(autoscalingv2.ScaledToZero, scaledToZero(scaled))
	}
	marked := *s
	marked.Conditions = l.items
	return &marked
}
