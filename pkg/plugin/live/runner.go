package live

import (
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
)

// Runner is the controller that runs an HPA.
type Runner string

const (
	// UnknownRunner is for HPAs of which no controller has written a status.
	UnknownRunner Runner = "unknown"
	// KubeHPA is kube-hpa's controller, in the controller manager or from the chart.
	KubeHPA Runner = "kube-hpa"
	// Stock is any other: Kubernetes' own, or that of a managed cluster.
	Stock Runner = "stock"
)

// RunnerOf takes HPAs of one kind. One controller runs them all, and it writes only a status that changes.
// So an idle HPA may still have the status of an earlier controller, and the latest write counts.
func RunnerOf(hpas []*hpav2.HorizontalPodAutoscaler) Runner {
	runner := UnknownRunner
	var latest time.Time
	for _, hpa := range hpas {
		if customkind.Is(hpa) {
			return KubeHPA
		}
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
	return runner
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

// trimManagedFields keeps what RunnerOf needs.
func trimManagedFields(hpa *hpav2.HorizontalPodAutoscaler) {
	hpa.ManagedFields = []metav1.ManagedFieldsEntry{lastStatusWrite(hpa)}
}
