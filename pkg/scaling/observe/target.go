package observe

import (
	"context"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/scale"
	"k8s.io/utils/ptr"
)

// Kind is a kind of target, as the API server spells it.
type Kind struct {
	schema.GroupKind
	Resource schema.GroupResource
	Shape    Shape
}

// The built-in kinds of target.
var (
	Deployment            = builtin(appsv1.GroupName, "Deployment", ThroughReplicaSet)
	ReplicaSet            = builtin(appsv1.GroupName, "ReplicaSet", Direct)
	StatefulSet           = builtin(appsv1.GroupName, "StatefulSet", Direct)
	ReplicationController = builtin(corev1.GroupName, "ReplicationController", Direct)
)

func builtin(group, kind string, shape Shape) *Kind {
	return &Kind{schema.GroupKind{Group: group, Kind: kind}, schema.GroupResource{Group: group, Resource: strings.ToLower(kind) + "s"}, shape}
}

// Spelled reports whether a reference's kind names this one. Discovery accepts the exact spelling, and lower case.
func (k *Kind) Spelled(kind string) bool { return kind == k.Kind || kind == strings.ToLower(k.Kind) }

// Key identifies a target, however its kind is spelled.
type Key struct {
	Namespace, Name string
	// Kind is in lower case.
	Kind schema.GroupKind
}

// KeyOf returns the key of the target that ref names.
func KeyOf(namespace string, ref autoscalingv2.CrossVersionObjectReference) Key {
	return Key{Namespace: namespace, Name: ref.Name, Kind: Lower(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind())}
}

// Lower returns a kind as a Key has it.
func Lower(kind schema.GroupKind) schema.GroupKind {
	return schema.GroupKind{Group: kind.Group, Kind: strings.ToLower(kind.Kind)}
}

// Scale is a workload as its scale subresource shows it. It is immutable.
type Scale struct {
	Kind                     *Kind
	Namespace, Name          string
	UID                      types.UID
	ResourceVersion          string
	Replicas, StatusReplicas int32
	Selector                 string
	// Owners is known only for a scale that was made from the whole workload.
	Owners []Ref
	// Creation is nil unless the workload is known to report the pods that it cannot create.
	Creation *Obstacle
}

// NewScale returns the scale of a workload of any kind.
func NewScale(kind *Kind, workload metav1.Object, replicas, statusReplicas int32, selector string) *Scale {
	return &Scale{
		Kind: kind, Namespace: Intern(workload.GetNamespace()), Name: workload.GetName(), UID: workload.GetUID(),
		ResourceVersion: workload.GetResourceVersion(), Owners: Refs(workload.GetOwnerReferences()),
		Replicas: replicas, StatusReplicas: statusReplicas, Selector: selector,
	}
}

// ReadScale reads the scale subresource of a workload, which is the request that Kubernetes' controller sends at each sync.
func ReadScale(ctx context.Context, scales scale.ScaleInterface, kind *Kind, name string) (*Scale, error) {
	s, err := scales.Get(ctx, kind.Resource, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return NewScale(kind, s, s.Spec.Replicas, s.Status.Replicas, s.Status.Selector), nil
}

// FromWorkload returns the scale of a workload of a built-in kind, or nil for any other object.
func FromWorkload(workload runtime.Object) *Scale {
	s := scaleOf(workload)
	if s != nil {
		s.Creation = creationObstacle(workload)
	}
	return s
}

func scaleOf(workload runtime.Object) *Scale {
	switch w := workload.(type) {
	case *appsv1.Deployment:
		return NewScale(Deployment, w, ptr.Deref(w.Spec.Replicas, 1), w.Status.Replicas, selectorText(w.Spec.Selector))
	case *appsv1.ReplicaSet:
		return NewScale(ReplicaSet, w, ptr.Deref(w.Spec.Replicas, 1), w.Status.Replicas, selectorText(w.Spec.Selector))
	case *appsv1.StatefulSet:
		return NewScale(StatefulSet, w, ptr.Deref(w.Spec.Replicas, 1), w.Status.Replicas, selectorText(w.Spec.Selector))
	case *corev1.ReplicationController:
		return NewScale(ReplicationController, w, ptr.Deref(w.Spec.Replicas, 1), w.Status.Replicas, selectorText(&metav1.LabelSelector{MatchLabels: w.Spec.Selector}))
	default:
		return nil
	}
}

func selectorText(selector *metav1.LabelSelector) string {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return ""
	}
	return parsed.String()
}

// GetObjectMeta lets an informer key the scale.
func (s *Scale) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name, ResourceVersion: s.ResourceVersion}
}

// Key returns the key of the scale's workload.
func (s *Scale) Key() Key {
	return Key{Namespace: s.Namespace, Name: s.Name, Kind: Lower(s.Kind.GroupKind)}
}

// Target is a scale with its selector parsed.
type Target struct {
	Scale *Scale
	// Selector is nil exactly when there is a SelectorError.
	Selector      *Selector
	SelectorError error
}

// NewTarget parses a scale's selector.
func NewTarget(s *Scale) Target {
	selector, err := ParseSelector(s.Selector)
	return Target{Scale: s, Selector: selector, SelectorError: err}
}
