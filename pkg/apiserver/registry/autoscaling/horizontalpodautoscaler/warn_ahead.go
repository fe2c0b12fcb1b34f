package horizontalpodautoscaler

import (
	"slices"
	"time"

	stock "k8s.io/kubernetes/pkg/apis/autoscaling"
	"k8s.io/utils/ptr"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations/calendar"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
)

// aheadWarnings names the schedules, time zone and warm-up that do not have the effect that they seem to have.
func aheadWarnings(hpa *autoscaling.HorizontalPodAutoscaler, values annotations.Values, stored map[string]string, now time.Time) []string {
	var found []string
	perPod := func(m stock.MetricSpec) bool { return m.Object == nil && m.External == nil }
	notPerPod := func(m stock.MetricSpec) bool { return !perPod(m) }

	base := calendar.Base{Min: ptr.Deref(hpa.Spec.MinReplicas, 1), Max: hpa.Spec.MaxReplicas, WakesFromZero: slices.ContainsFunc(hpa.Spec.Metrics, notPerPod)}
	if entry := values.Calendar.Unreachable(base); entry != "" {
		found = append(found, aboutAnnotation(annotations.Schedules, "%s", entry))
	}
	// An event that has run out since it was stored draws no warning.
	schedules, hasSchedules := hpa.Annotations[annotations.Schedules]
	if values.Calendar != nil && schedules != stored[annotations.Schedules] {
		for _, e := range values.Calendar.Entries {
			if e.EndedBy(now, values.Calendar.Zone) {
				found = append(found, aboutAnnotation(annotations.Schedules, "entry %q is in the past", e.Name))
			}
		}
	}
	if values.TimeZone != nil && !hasSchedules && values.LookAhead == 0 {
		found = append(found, aboutAnnotation(annotations.TimeZone, "has no effect without %s or %s", annotations.Schedules, annotations.LookAheadSeconds))
	}
	if values.WarmUp > 0 && !slices.ContainsFunc(hpa.Spec.Metrics, perPod) {
		found = append(found, aboutAnnotation(annotations.WarmUpSeconds, "has no effect without a Resource, ContainerResource or Pods metric"))
	}
	return found
}
