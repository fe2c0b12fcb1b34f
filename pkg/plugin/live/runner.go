package live

import (
	"slices"
	"strings"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// Runner is the controller that runs an HPA.
type Runner string

const (
	// UnknownRunner is for HPAs of which no controller has written a status.
	UnknownRunner Runner = "unknown"
	// KubeHPA is kube-hpa's controller, in the controller manager or from the chart.
	KubeHPA Runner = "kube-hpa"
	// EarlierKubeHPA is one from before v1.37.3+hpa.3, which has no schedules, warm-up or look-ahead.
	EarlierKubeHPA Runner = "earlier-kube-hpa"
	// Stock is any other: Kubernetes' own, or that of a managed cluster.
	Stock Runner = "stock"
)

// IsKubeHPA reports whether the controller is kube-hpa's, of any release.
func (r Runner) IsKubeHPA() bool { return r == KubeHPA || r == EarlierKubeHPA }

// runnerOf takes native HPAs. One controller runs them all, and it writes only a status that changes.
// So an idle HPA may still have the status of an earlier controller, and the latest write counts.
func runnerOf(hpas []*hpav2.HorizontalPodAutoscaler) Runner {
	runner := UnknownRunner
	var latest time.Time
	for _, hpa := range hpas {
		write := lastStatusWrite(hpa)
		ours := write.Manager == scaling.FieldManager || hpa.Status.LastScaleDecision != nil
		switch {
		case write.Time == nil && ours && runner == UnknownRunner:
			runner = KubeHPA
		case write.Time == nil || !wasSynced(hpa) || !write.Time.After(latest):
		case ours:
			runner, latest = KubeHPA, write.Time.Time
		default:
			runner, latest = Stock, write.Time.Time
		}
	}
	if runner == Stock && slices.ContainsFunc(hpas, isPausedUnderStocksName) {
		return EarlierKubeHPA
	}
	return runner
}

// isPausedUnderStocksName finds a pause that a manager obeys without naming itself. Stock's first sync would replace the condition,
// unless it could not read the target or only brought the count within its bounds, which AbleToScale would show.
func isPausedUnderStocksName(hpa *hpav2.HorizontalPodAutoscaler) bool {
	conditions := hpa.Status.Conditions
	readTarget := func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool { return c.Reason == "SucceededGetScale" }
	return slices.ContainsFunc(conditions, explain.ShowsPause) && slices.ContainsFunc(conditions, readTarget) && lastStatusWrite(hpa).Manager != scaling.FieldManager
}

// of refines the runner of a kind by one HPA's decision, in which an earlier release names the annotations that it does not know.
func (r Runner) of(hpa *hpav2.HorizontalPodAutoscaler) Runner {
	d := hpa.Status.LastScaleDecision
	isUnknown := func(key string) bool { return strings.Contains(d.Message, scaling.UnknownReport(key)) }
	if r == KubeHPA && d != nil && slices.ContainsFunc(aheadKeys, isUnknown) {
		return EarlierKubeHPA
	}
	return r
}

// wasSynced looks for the condition that every controller sets in every sync.
func wasSynced(hpa *hpav2.HorizontalPodAutoscaler) bool {
	return slices.ContainsFunc(hpa.Status.Conditions, func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool {
		return c.Type == autoscalingv2.AbleToScale
	})
}

// lastStatusWrite returns an entry without its fields. Its time is nil if there is none.
func lastStatusWrite(hpa *hpav2.HorizontalPodAutoscaler) (last metav1.ManagedFieldsEntry) {
	for _, entry := range hpa.ManagedFields {
		if entry.Subresource == "status" && entry.Time != nil && !entry.Time.Before(last.Time) {
			last = entry
		}
	}
	last.FieldsV1 = nil
	return last
}

// lastWriteOf returns when a controller last wrote one of the statuses, or the zero time.
func lastWriteOf(hpas []*hpav2.HorizontalPodAutoscaler) (last time.Time) {
	for _, hpa := range hpas {
		if written := lastStatusWrite(hpa).Time; written != nil && written.After(last) && wasSynced(hpa) {
			last = written.Time
		}
	}
	return last
}

// trimManagedFields keeps what runnerOf needs.
func trimManagedFields(hpa *hpav2.HorizontalPodAutoscaler) {
	hpa.ManagedFields = []metav1.ManagedFieldsEntry{lastStatusWrite(hpa)}
}
