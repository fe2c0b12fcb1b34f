package annotations

import (
	"time"

	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// Ignored is a setting that Kubernetes' own controller does not know.
type Ignored struct {
	// Key is the setting's annotation, even if the HPA has it as a field.
	Key string
	// Effect completes the sentence "Kubernetes' own controller ...".
	Effect string
}

// IgnoredByStock returns the fields and annotations of an HPA that make a difference at that time, and only under kube-hpa.
func IgnoredByStock(hpa *hpav2.HorizontalPodAutoscaler, now time.Time) []Ignored {
	values, _ := Parse(hpa.Annotations)
	strategy := ptr.Deref(values.StrategyInForce(hpa.Spec.SelectionStrategy), hpav2.LabelSelector)
	periodField := ptr.Deref(hpa.Spec.Behavior, hpav2.HorizontalPodAutoscalerBehavior{}).SyncPeriodSeconds

	var ignored []Ignored
	add := func(applies bool, key, effect string) {
		if applies {
			ignored = append(ignored, Ignored{key, effect})
		}
	}
	add(strategy == hpav2.OwnerReferences, SelectionStrategy, "counts every pod that the selector matches, not only the target's own")
	add(values.PeriodInForce(periodField) != nil, SyncPeriodSeconds, "ignores the period")
	add(values.PausedAt(now), Paused, "ignores the pause, and will scale")
	add(values.Fallback.Replicas > 0, FallbackReplicas, "ignores the fallback")
	add(values.Calendar != nil, Schedules, "ignores the schedules, and keeps to the bounds of the spec")
	add(values.WarmUp > 0, WarmUpSeconds, "ignores the warm-up")
	add(values.LookAhead > 0, LookAheadSeconds, "does not look ahead")
	return ignored
}
