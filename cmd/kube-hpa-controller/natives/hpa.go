package natives

import (
	"math"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/served"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/explain"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

// HPA is one version of a native HPA. It is immutable.
type HPA struct {
	*report.Stored
	Target observe.Key
	// Mode is that of its own label, or else of its namespace's.
	Mode     served.Mode
	Standing served.Standing
	// Desired is from its status. Active and Inactive are its ScalingActive, which a new HPA lacks.
	Desired          int32
	Active, Inactive bool
	APIs             APIs
	// LastScale is from its status too, and may be nil.
	LastScale *metav1.Time
	// Ceiling is a count that it never wants to exceed, whatever its schedules say.
	Ceiling int32
	Pause   annotations.Pause
	// AddsReplicas is set if it has a setting for which kube-hpa could want more replicas than stock. With OwnedOnly, that depends on the pods.
	AddsReplicas, OwnedOnly bool
	// DownWindowSeconds is nil for the default.
	DownWindowSeconds *int32

	label    served.Mode
	asNative decision.NativeHPA
}

func trim(hpa *hpav2.HorizontalPodAutoscaler) *HPA {
	values, _ := annotations.Parse(hpa.Annotations)
	h := &HPA{
		Stored: report.Encode(hpa), Target: observe.KeyOf(hpa.Namespace, hpa.Spec.ScaleTargetRef),
		Standing: served.StandingOf(&hpa.Status), Desired: hpa.Status.DesiredReplicas, Ceiling: hpa.Spec.MaxReplicas, Pause: values.Pause,
		Active: explain.Holds(hpa.Status.Conditions, autoscalingv2.ScalingActive), label: served.ModeOf(hpa.Labels), asNative: scaling.NativeHPAOf(hpa),
	}
	h.Inactive, h.APIs, h.LastScale = !h.Active && len(hpa.Status.Conditions) > 0, apisOf(hpa.Spec.Metrics), hpa.Status.LastScaleTime
	for _, setting := range annotations.IgnoredByStock(hpa, time.Now()) {
		h.OwnedOnly = h.OwnedOnly || setting.Key == annotations.SelectionStrategy
		h.AddsReplicas = h.AddsReplicas || setting.Key != annotations.SelectionStrategy && setting.Key != annotations.SyncPeriodSeconds
	}
	if _, scheduled := hpa.Annotations[annotations.Schedules]; scheduled {
		h.Ceiling = math.MaxInt32
	}
	if behavior := hpa.Spec.Behavior; behavior != nil && behavior.ScaleDown != nil {
		h.DownWindowSeconds = behavior.ScaleDown.StabilizationWindowSeconds
	}
	return h
}

// IsOurs reports whether kube-hpa has the HPA now.
func (h *HPA) IsOurs() bool { return h.Mode == served.On && h.Standing == served.Signed }

// namespaceLabel is the part of a namespace that is kept.
type namespaceLabel struct {
	name, version string
	mode          served.Mode
}

func trimNamespace(namespace *corev1.Namespace) *namespaceLabel {
	return &namespaceLabel{namespace.Name, namespace.ResourceVersion, served.ModeOf(namespace.Labels)}
}

// GetObjectMeta lets an informer key the namespace.
func (n *namespaceLabel) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Name: n.name, ResourceVersion: n.version}
}
