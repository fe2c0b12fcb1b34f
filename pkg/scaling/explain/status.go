// Package explain renders a decision as text, a status, conditions and events.
package explain

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// Status is an HPA's status. Values are shared between goroutines, so none is changed once it is built.
type Status = hpav2.HorizontalPodAutoscalerStatus

// Features are the gates that shape a status.
type Features struct {
	DecisionTrace bool
	ScaleToZero   bool
	// Generation is Kubernetes' HPAGeneration, which adds status.observedGeneration.
	Generation bool
}

// Report is a result with what it was made for.
type Report struct {
	decision.Result
	HPASpec    *hpav2.HorizontalPodAutoscalerSpec
	Generation int64
	Time       time.Time
	// LastCount is from before the result.
	LastCount LastCount
	// Signed is for a native HPA beside stock's controller.
	Signed bool
}

// Render returns the status that follows previous.
func (f Features) Render(previous *Status, r Report) *Status {
	previous = withUnrecorded(previous, r.Unrecorded)
	s := &Status{
		LastScaleTime:   previous.LastScaleTime,
		CurrentReplicas: r.Current,
		DesiredReplicas: r.Wanted(),
		CurrentMetrics:  currentMetrics(r.HPASpec.Metrics, r.Decision),
		Conditions:      f.conditions(previous.Conditions, r),
	}
	if r.Rescaled() {
		s.LastScaleTime = new(metav1.NewTime(r.Time))
	}
	if f.Generation {
		s.ObservedGeneration = new(r.Generation)
	}
	if f.DecisionTrace {
		s.LastScaleDecision = trace(previous.LastScaleDecision, r)
		s.RecentInterventions = recentInterventions(previous, r)
		s.RecentRescales = recentRescales(previous.RecentRescales, s.RecentInterventions, r)
	}
	return s
}
