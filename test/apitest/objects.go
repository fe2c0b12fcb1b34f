package apitest

import (
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// Name is the name of the HPA and of its target.
const Name = "web"

// The v1 annotations are spelled out, so that a change to the server's constants fails the tests.
const (
	StrategyAnnotation      = "autoscaling.alpha.kubernetes.io/pod-selection-strategy"
	PeriodAnnotation        = "autoscaling.alpha.kubernetes.io/sync-period-seconds"
	DecisionAnnotation      = "autoscaling.alpha.kubernetes.io/last-scale-decision"
	RescalesAnnotation      = "autoscaling.alpha.kubernetes.io/recent-rescales"
	InterventionsAnnotation = "autoscaling.alpha.kubernetes.io/recent-interventions"
)

// Fields are the added fields, each zero when unset.
type Fields struct {
	Strategy      hpav2.SelectionStrategy
	Period        int32
	Decision      *hpav2.ScaleDecision
	Rescales      []hpav2.Rescale
	Interventions []hpav2.Intervention
}

// FieldsOf collects the added fields of an HPA.
func FieldsOf(hpa *hpav2.HorizontalPodAutoscaler) Fields {
	fields := Fields{
		Strategy: ptr.Deref(hpa.Spec.SelectionStrategy, ""),
		Decision: hpa.Status.LastScaleDecision, Rescales: hpa.Status.RecentRescales, Interventions: hpa.Status.RecentInterventions,
	}
	if hpa.Spec.Behavior != nil {
		fields.Period = ptr.Deref(hpa.Spec.Behavior.SyncPeriodSeconds, 0)
	}
	return fields
}

// SpecFields are the added fields of HPA.
func SpecFields() Fields {
	return FieldsOf(HPA())
}

// AllFields are the added fields that Client.CreateFull stores.
func AllFields() Fields { return SpecFields().WithStatus() }

// WithStatus adds the fields that FillStatus sets.
func (f Fields) WithStatus() Fields {
	f.Decision, f.Rescales, f.Interventions = Decision(), Rescales(), Interventions()
	return f
}

// FillStatus sets every added field of a status.
func FillStatus(status *hpav2.HorizontalPodAutoscalerStatus) {
	status.LastScaleDecision, status.RecentRescales, status.RecentInterventions = Decision(), Rescales(), Interventions()
}

// PlainHPA uses no added field. It wants one replica for every 10 of the external metric "queue".
func PlainHPA() *hpav2.HorizontalPodAutoscaler {
	return &hpav2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Name: Name},
		Spec: hpav2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: Name},
			MaxReplicas:    20,
			Metrics: []autoscalingv2.MetricSpec{{
				Type: autoscalingv2.ExternalMetricSourceType,
				External: &autoscalingv2.ExternalMetricSource{
					Metric: autoscalingv2.MetricIdentifier{Name: "queue"},
					Target: autoscalingv2.MetricTarget{Type: autoscalingv2.AverageValueMetricType, AverageValue: new(resource.MustParse("10"))},
				},
			}},
		},
	}
}

// HPA is PlainHPA with both added spec fields, at values that draw no warning.
func HPA() *hpav2.HorizontalPodAutoscaler {
	hpa := PlainHPA()
	hpa.Spec.SelectionStrategy = new(hpav2.OwnerReferences)
	hpa.Spec.Behavior = &hpav2.HorizontalPodAutoscalerBehavior{SyncPeriodSeconds: new(int32(30))}
	return hpa
}

// Decision sets every field of a decision.
func Decision() *hpav2.ScaleDecision {
	at := time.Date(2026, time.December, 31, 10, 0, 0, 0, time.UTC)
	return &hpav2.ScaleDecision{
		LastTransitionTime:  metav1.NewTime(at),
		ObservedGeneration:  1,
		CurrentReplicas:     4,
		RecommendedReplicas: new(int32(12)),
		DesiredReplicas:     8,
		Direction:           hpav2.ScaleUp,
		Reason:              hpav2.ReasonPolicyLimited,
		Message:             "the scale-up policy allows 8",
		SelectedMetric:      &hpav2.SelectedMetric{Type: autoscalingv2.ContainerResourceMetricSourceType, Name: "cpu", Container: "app"},
		Metrics: []hpav2.MetricDecision{
			{
				Type: autoscalingv2.ContainerResourceMetricSourceType, Name: "cpu", Container: "app", Reason: hpav2.MetricAboveTarget,
				ProposedReplicas: new(int32(12)), UnreadyPods: new(int32(1)), MissingPods: new(int32(2)),
			},
			{Type: autoscalingv2.ExternalMetricSourceType, Name: "queue", Reason: hpav2.MetricFetchFailed, Message: `no "queue" <here>`},
		},
		Constraints: []hpav2.ScaleConstraint{
			{Type: hpav2.ConstraintStabilization, Replicas: 10, Until: new(metav1.NewTime(at.Add(time.Minute)))},
			{Type: hpav2.ConstraintScalingPolicy, Replicas: 8},
		},
		Pods: &hpav2.PodSelection{Strategy: hpav2.OwnerReferences, Matched: 7, NotOwned: 2, UnknownOwner: 1, Ready: 3},
	}
}

// Rescales sets every field of a rescale, and has one without a metric.
func Rescales() []hpav2.Rescale {
	at := time.Date(2026, time.December, 31, 10, 0, 0, 0, time.UTC)
	return []hpav2.Rescale{
		{Time: metav1.NewTime(at), From: 4, To: 8, Reason: hpav2.ReasonPolicyLimited, Metric: &hpav2.RescaleMetric{
			Type: autoscalingv2.ContainerResourceMetricSourceType, Name: "cpu", Container: "app",
			Current: autoscalingv2.MetricValueStatus{AverageUtilization: new(int32(150)), AverageValue: new(resource.MustParse("300m"))},
			Target:  autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(50))},
		}},
		{Time: metav1.NewTime(at.Add(-time.Hour)), From: 0, To: 4, Reason: hpav2.ReasonFallback, InvalidMetric: &hpav2.InvalidMetric{
			Type: autoscalingv2.ContainerResourceMetricSourceType, Name: "memory", Container: "app", Reason: hpav2.MetricFetchFailed, Message: "no answer",
		}},
	}
}

// Interventions sets every field of an intervention, and has one without a count.
func Interventions() []hpav2.Intervention {
	at := time.Date(2026, time.December, 31, 8, 0, 0, 0, time.UTC)
	return []hpav2.Intervention{
		{Time: metav1.NewTime(at), Type: hpav2.InterventionScaledByOther, From: 6, To: 0, Count: new(int32(3)), FirstTime: new(metav1.NewTime(at.Add(-time.Minute)))},
		{Time: metav1.NewTime(at.Add(-time.Hour)), Type: hpav2.InterventionResumed, From: 6, To: 6},
	}
}

// Annotations sets each kube-hpa.io/ annotation, at values that draw no warning on PlainHPA.
func Annotations() map[string]string {
	return map[string]string{
		"kube-hpa.io/selection-strategy":     "OwnerReferences",
		"kube-hpa.io/sync-period-seconds":    "45",
		"kube-hpa.io/paused":                 "2200-01-01T00:00:00Z",
		"kube-hpa.io/fallback-replicas":      "6",
		"kube-hpa.io/fallback-after-seconds": "60",
	}
}
