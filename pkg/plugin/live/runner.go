package live

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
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

// runnerOf takes native HPAs. One controller runs them all, and it writes only a status that changes.
// So an idle HPA may still have the status of an earlier controller, and the latest write counts.
func runnerOf(hpas []*hpav2.HorizontalPodAutoscaler) Runner {
	runner := UnknownRunner
	var latest time.Time
	for _, hpa := range hpas {
		write := lastStatusWrite(hpa)
		ours := write.Manager == scaling.FieldManager || hpa.Status.LastScaleDecision != nil
		switch {
		case served.StandingOf(&hpa.Status) >= served.Invited:
			// The chart's controller has written this one, beside stock.
			runner = Stock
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

func wasSynced(hpa *hpav2.HorizontalPodAutoscaler) bool { return readStatus(hpa).Synced }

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
