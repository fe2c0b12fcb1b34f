// Package target reads and writes the scale of the workloads that HPAs point at.
package target

import (
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/ownership"
)

// Key identifies a target, however a reference to it is spelled.
type Key struct {
	Namespace, Name string
	// Kind is in lower case, which the API server's discovery accepts too.
	Kind schema.GroupKind
}

// KeyOf returns the key of the target that ref names.
func KeyOf(namespace string, ref autoscalingv2.CrossVersionObjectReference) Key {
	return Key{Namespace: namespace, Name: ref.Name, Kind: lower(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind())}
}

func lower(kind schema.GroupKind) schema.GroupKind {
	return schema.GroupKind{Group: kind.Group, Kind: strings.ToLower(kind.Kind)}
}

// Target is a workload as its scale subresource shows it. It is immutable.
type Target struct {
	Namespace, Name          string
	UID                      types.UID
	ResourceVersion          string
	Replicas, StatusReplicas int32
	Selector                 string

	kind *kind
	// owners is known only for a target from an informer.
	owners []ownership.Ref
}

type kind struct {
	name     schema.GroupKind
	resource schema.GroupResource
	shape    ownership.Shape
}

// GetObjectMeta lets an informer key the target.
func (t *Target) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: t.Namespace, Name: t.Name, ResourceVersion: t.ResourceVersion}
}

// Key returns the target's key.
func (t *Target) Key() Key { return Key{Namespace: t.Namespace, Name: t.Name, Kind: t.kind.name} }

// Owner returns the target as a possible owner of pods.
func (t *Target) Owner() ownership.Target { return ownership.Target{UID: t.UID, Shape: t.kind.shape} }
