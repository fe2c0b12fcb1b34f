package manifest

import (
	"maps"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
)

// serverFields are those of the metadata that only a server sets. An old resourceVersion would make kubectl apply fail.
var serverFields = []string{
	"resourceVersion", "uid", "generation", "selfLink", "managedFields",
	"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
}

// Export returns an HPA of a cluster as kubectl get prints it.
func Export(hpa *hpav2.HorizontalPodAutoscaler) (*unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(hpa)
	if err != nil {
		return nil, err
	}
	exported := &unstructured.Unstructured{Object: fields}
	if customkind.Is(hpa) {
		exported.SetGroupVersionKind(customkind.GroupVersion.WithKind(hpaKind))
	} else {
		exported.SetGroupVersionKind(hpav2.SchemeGroupVersion.WithKind(hpaKind))
	}
	return exported, nil
}

// Applicable returns a copy of an object without what a server or kubectl apply has added.
func Applicable(written *unstructured.Unstructured) *unstructured.Unstructured {
	object := written.DeepCopy()
	delete(object.Object, "status")
	for _, field := range serverFields {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	dropAnnotations(object, func(key string) bool { return key == corev1.LastAppliedConfigAnnotation })
	return object
}

// ApplicableV2 is Applicable for a valid HPA, in a version that has all its settings as fields.
func ApplicableV2(written *unstructured.Unstructured, stored *hpav2.HorizontalPodAutoscaler) (*unstructured.Unstructured, error) {
	hpa := Applicable(written)
	if hpa.GetAPIVersion() != autoscalingv1.SchemeGroupVersion.String() {
		return hpa, nil
	}
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&stored.Spec)
	if err != nil {
		return nil, err
	}
	hpa.SetAPIVersion(hpav2.SchemeGroupVersion.String())
	hpa.Object["spec"] = spec
	// Those that carried the fields of v2 are not stored.
	dropAnnotations(hpa, func(key string) bool {
		_, isStored := stored.Annotations[key]
		return !isStored
	})
	return hpa, nil
}

func dropAnnotations(object *unstructured.Unstructured, drop func(key string) bool) {
	kept := object.GetAnnotations()
	maps.DeleteFunc(kept, func(key, _ string) bool { return drop(key) })
	if len(kept) == 0 {
		kept = nil
	}
	object.SetAnnotations(kept)
}
