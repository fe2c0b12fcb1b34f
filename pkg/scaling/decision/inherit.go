package decision

import (
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// HistoryAfter returns the history of an HPA that is found with this status: a new one, or one that an earlier controller has synced.
func HistoryAfter(status *hpav2.HorizontalPodAutoscalerStatus) *History {
	if len(status.Conditions) == 0 && status.LastScaleTime == nil {
		return NewHistory(FromCreation)
	}
	h := &History{origin: FromRestart, writes: writes{handedOver: status.DesiredReplicas}, storedFailure: failureIn(status)}
	if conditionOf(status, autoscalingv2.AbleToScale).Reason == "FailedUpdateScale" {
		h.writes.handedOver = status.CurrentReplicas
	}
	if status.LastScaleTime != nil {
		// The stored time has lost its fraction of a second.
		h.writes.inherited = status.LastScaleTime.Add(time.Second - 1)
	}
	return h
}

func conditionOf(status *hpav2.HorizontalPodAutoscalerStatus, kind autoscalingv2.HorizontalPodAutoscalerConditionType) autoscalingv2.HorizontalPodAutoscalerCondition {
	for _, c := range status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return autoscalingv2.HorizontalPodAutoscalerCondition{}
}

// storedFailure is what an earlier controller's status tells of its invalid metrics.
type storedFailure struct {
	// valid has the places in spec.metrics of the others.
	valid []int
	// since is the earliest time at which one is known to have been invalid.
	since time.Time
	// fellBack is set if the fallback was already due.
	fellBack bool
}

// failureIn returns nil if the status does not tell since when a metric has been invalid.
func failureIn(status *hpav2.HorizontalPodAutoscalerStatus) *storedFailure {
	f := &storedFailure{}
	if d := status.LastScaleDecision; d != nil && slices.ContainsFunc(d.Metrics, proposesNothing) {
		f.since = d.LastTransitionTime.Time
		f.fellBack = d.Reason == hpav2.ReasonFallback
	}
	// A stock API server stores no decision. This condition shows a failure that keeps the metrics from choosing a count.
	active := conditionOf(status, autoscalingv2.ScalingActive)
	failing := active.Status == corev1.ConditionFalse && strings.HasPrefix(active.Reason, "FailedGet")
	if failing && (f.since.IsZero() || active.LastTransitionTime.Time.Before(f.since)) {
		f.since = active.LastTransitionTime.Time
	}
	if f.since.IsZero() {
		return nil
	}
	for i, m := range status.CurrentMetrics {
		if m.Type != "" {
			f.valid = append(f.valid, i)
		}
	}
	return f
}

func proposesNothing(m hpav2.MetricDecision) bool { return m.ProposedReplicas == nil }

// began returns when the failure of a metric began that is invalid at this controller's first look. f may be nil.
func (f *storedFailure) began(index int, fallback Fallback, now time.Time) time.Time {
	if f == nil || slices.Contains(f.valid, index) {
		return now
	}
	if f.fellBack {
		return earlier(f.since, now.Add(-fallback.After))
	}
	return earlier(f.since, now)
}

// earlier keeps a time from another controller's clock out of the future.
func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
