package scaling

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
)

// NativeHPAOf returns what an HPA of another controller means to one that has the same target.
func NativeHPAOf(hpa *hpav2.HorizontalPodAutoscaler) decision.NativeHPA {
	// Older releases of Kubernetes have no ScaledToZero condition. They stay active at zero if minReplicas allows it.
	activeAtZero := ptr.Deref(hpa.Spec.MinReplicas, 1) == 0 && hpa.Status.DesiredReplicas == 0 && explain.Holds(hpa.Status.Conditions, autoscalingv2.ScalingActive)
	return decision.NativeHPA{Name: hpa.Name, ScaledToZero: explain.Holds(hpa.Status.Conditions, autoscalingv2.ScaledToZero) || activeAtZero}
}

// Beside returns the settings of the HPA while its target has that native HPA: s, if they are the same.
func (s *Settings) Beside(nativeHPA decision.NativeHPA) *Settings {
	if s.Spec.NativeHPA == nativeHPA {
		return s
	}
	return s.with(func(spec *decision.Spec) { spec.NativeHPA = nativeHPA })
}

// MayFollowUnseenNativeHPA reports whether a native HPA can have taken the target to zero, and have been deleted, since
// that status: there is none, or it is that of a dry run on a target with replicas.
func MayFollowUnseenNativeHPA(status *hpav2.HorizontalPodAutoscalerStatus) bool {
	isDryRun := func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool {
		return c.Reason == string(hpav2.ReasonDryRun)
	}
	return len(status.Conditions) == 0 || status.CurrentReplicas > 0 && slices.ContainsFunc(status.Conditions, isDryRun)
}
