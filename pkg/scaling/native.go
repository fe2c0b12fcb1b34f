package scaling

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/utils/ptr"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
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

// NativeHPAs knows the targets of another controller's HPAs. An HPA on such a target is a dry run.
type NativeHPAs interface {
	// Of returns the target's native HPA, which after it has gone may still say how it left the target.
	Of(target observe.Key) decision.NativeHPA
	// TakenOver says that an HPA has noted that in its own status.
	TakenOver(target observe.Key)
}

// Succession follows the native HPA on the target of one HPA.
type Succession struct {
	// natives is nil if there can be none.
	natives NativeHPAs
	// mayInheritZero is set until the first sync, if a native HPA may have come and gone unseen.
	mayInheritZero bool
}

// NewSuccession is for an HPA that has just been found with that status.
func NewSuccession(natives NativeHPAs, status *hpav2.HorizontalPodAutoscalerStatus) Succession {
	return Succession{natives, mayFollowUnseenNativeHPA(status)}
}

// Apply returns the settings for the native HPA that the target has now.
func (n *Succession) Apply(s *Settings) *Settings {
	if n.natives == nil {
		return s
	}
	nativeHPA := n.natives.Of(s.Claim.Target)
	// That a schedule parks the target now does not show that an HPA has stopped it.
	allowsZero := s.Spec.Min == 0 && (!s.Spec.Parks() || ptr.Deref(s.HPASpec.MinReplicas, 1) == 0)
	if n.mayInheritZero && nativeHPA.Name == "" && allowsZero {
		nativeHPA.ScaledToZero = true
	}
	return s.Beside(nativeHPA)
}

// Synced takes note of a sync, which may have inherited a target at zero.
func (n *Succession) Synced(target observe.Key, r *decision.Result) {
	if r.Obstacle == hpav2.ReasonTargetUnavailable {
		return
	}
	n.mayInheritZero = false
	if r.Spec.NativeHPA.ScaledToZero && r.Spec.WritesCounts() {
		n.natives.TakenOver(target)
	}
}

// mayFollowUnseenNativeHPA reports whether a native HPA can have taken the target to zero, and have been deleted, since
// that status: there is none, or it is that of a dry run on a target with replicas.
func mayFollowUnseenNativeHPA(status *hpav2.HorizontalPodAutoscalerStatus) bool {
	isDryRun := func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool {
		return c.Reason == string(hpav2.ReasonDryRun)
	}
	return len(status.Conditions) == 0 || status.CurrentReplicas > 0 && slices.ContainsFunc(status.Conditions, isDryRun)
}
