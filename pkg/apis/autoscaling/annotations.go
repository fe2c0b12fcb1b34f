package autoscaling

import "maps"

// These annotations carry the added fields in autoscaling/v1. They exist in no other form of the object.
const (
	SelectionStrategyAnnotation   = "autoscaling.alpha.kubernetes.io/pod-selection-strategy"
	SyncPeriodAnnotation          = "autoscaling.alpha.kubernetes.io/sync-period-seconds"
	LastScaleDecisionAnnotation   = "autoscaling.alpha.kubernetes.io/last-scale-decision"
	RecentRescalesAnnotation      = "autoscaling.alpha.kubernetes.io/recent-rescales"
	RecentInterventionsAnnotation = "autoscaling.alpha.kubernetes.io/recent-interventions"
)

var fieldAnnotations = []string{
	SelectionStrategyAnnotation, SyncPeriodAnnotation, LastScaleDecisionAnnotation, RecentRescalesAnnotation, RecentInterventionsAnnotation,
}

// WithoutFieldAnnotations returns annotations less those that carry a field.
// It never changes its argument, which conversion shares with the watch cache.
func WithoutFieldAnnotations(annotations map[string]string) map[string]string {
	for _, key := range fieldAnnotations {
		if _, found := annotations[key]; found {
			annotations = maps.Clone(annotations)
			delete(annotations, key)
		}
	}
	return annotations
}
