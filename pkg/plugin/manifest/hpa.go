package manifest

import (
	"fmt"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	strictjson "sigs.k8s.io/json"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/safejson"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/install"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	registry "github.com/kube-hpa/kube-hpa/pkg/apiserver/registry/autoscaling/horizontalpodautoscaler"
)

const hpaKind = "HorizontalPodAutoscaler"

// HPA is the manifest of an HPA, with what kube-hpa's API server would say about it.
type HPA struct {
	File            string
	Namespace, Name string
	// Custom is set for the kind of autoscaling.kube-hpa.io.
	Custom bool
	// Stored is the HPA as v2, with its defaults. It is nil exactly when there are Errors.
	Stored *hpav2.HorizontalPodAutoscaler
	// Errors would make kubectl apply fail.
	Errors, Warnings []string
	// ScaledObject is nil unless the HPA is the one that KEDA would make.
	ScaledObject *ScaledObject
}

// HPAKey identifies an HPA. Each kind has its own names.
type HPAKey struct {
	Custom          bool
	Namespace, Name string
}

// Key identifies the HPA.
func (h *HPA) Key() HPAKey { return HPAKey{h.Custom, h.Namespace, h.Name} }

// IsCalled also takes the name of the HPA's ScaledObject.
func (h *HPA) IsCalled(name string) bool {
	return h.Name == name || h.ScaledObject != nil && h.ScaledObject.Name == name
}

// isHPA also takes what can only have been meant as one, so that a slip in its type does not hide it.
func isHPA(object *unstructured.Unstructured) bool {
	if strings.EqualFold(object.GetKind(), hpaKind) {
		return true
	}
	group := object.GroupVersionKind().Group
	return hasScaleTarget(object.Object) && (object.GetKind() == "" || group == hpav2.SchemeGroupVersion.Group || group == customkind.Group)
}

func hasScaleTarget(object map[string]any) bool {
	_, found, _ := unstructured.NestedFieldNoCopy(object, "spec", "scaleTargetRef")
	return found
}

func decodeHPA(src source) *HPA {
	h := &HPA{File: src.file, Namespace: src.namespace, Name: src.name, Custom: src.GroupVersionKind().Group == customkind.Group}
	if err := h.decode(src.data, src.TypeMeta); err != nil {
		h.Errors = append(h.Errors, err.Error())
	}
	return h
}

func (h *HPA) decode(data []byte, t metav1.TypeMeta) error {
	written, err := newHPA(t)
	if err != nil {
		return err
	}
	if err := safejson.RefuseCostlyQuantities(data, written.DeepCopyObject()); err != nil {
		return err
	}
	unknown, err := strictjson.UnmarshalStrict(data, written)
	if err != nil {
		return err
	}
	found, err := registry.Check(written)
	if err != nil {
		return err
	}
	for _, problem := range unknown {
		h.Errors = append(h.Errors, problem.Error())
	}
	for _, problem := range found.Errors {
		h.Errors = append(h.Errors, problem.Error())
	}
	h.Warnings = found.Warnings
	if len(h.Errors) > 0 {
		return nil
	}
	return h.store(written)
}

// store converts and defaults a valid HPA as the API server does.
func (h *HPA) store(written runtime.Object) error {
	install.Scheme.Default(written)
	internal := &autoscaling.HorizontalPodAutoscaler{}
	if err := install.Scheme.Convert(written, internal, nil); err != nil {
		return err
	}
	stored := &hpav2.HorizontalPodAutoscaler{}
	if err := install.Scheme.Convert(internal, stored, nil); err != nil {
		return err
	}
	install.Scheme.Default(stored)
	stored.Namespace, stored.Name = h.Namespace, h.Name
	stored.Status = hpav2.HorizontalPodAutoscalerStatus{}
	if h.Custom {
		stored.APIVersion = customkind.GroupVersion.String()
	}
	h.Stored = stored
	return nil
}

func newHPA(t metav1.TypeMeta) (runtime.Object, error) {
	switch {
	case t.Kind != hpaKind:
		return nil, fmt.Errorf("kind must be %s, not %q", hpaKind, t.Kind)
	case t.APIVersion == "autoscaling/v2", t.APIVersion == customkind.GroupVersion.String():
		return &hpav2.HorizontalPodAutoscaler{}, nil
	case t.APIVersion == "autoscaling/v1":
		return &autoscalingv1.HorizontalPodAutoscaler{}, nil
	case t.APIVersion == "autoscaling/v2beta2":
		return nil, fmt.Errorf("%s was removed in Kubernetes 1.26; write autoscaling/v2, which has the same fields", t.APIVersion)
	case t.APIVersion == "autoscaling/v2beta1":
		return nil, fmt.Errorf("%s was removed in Kubernetes 1.25; write autoscaling/v2, in which each metric has a target block", t.APIVersion)
	default:
		return nil, fmt.Errorf("apiVersion must be autoscaling/v2, autoscaling/v1 or %s, not %q", customkind.GroupVersion, t.APIVersion)
	}
}
