package manifest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	strictjson "sigs.k8s.io/json"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/install"
	registry "github.com/kube-hpa/kube-hpa/pkg/registry/autoscaling/horizontalpodautoscaler"
)

const hpaKind = "HorizontalPodAutoscaler"

// HPA is the manifest of an HPA, with what kube-hpa's API server would say about it.
type HPA struct {
	File            string
	Namespace, Name string
	// Stored is the HPA as v2, with its defaults. It is nil exactly when there are Errors.
	Stored *hpav2.HorizontalPodAutoscaler
	// Errors would make kubectl apply fail.
	Errors, Warnings []string
}

// isHPA also takes what can only have been meant as one, so that a slip in its type does not hide it.
func isHPA(t metav1.TypeMeta, hasTarget bool) bool {
	return strings.EqualFold(t.Kind, hpaKind) || hasTarget && (t.Kind == "" || t.GroupVersionKind().Group == hpav2.SchemeGroupVersion.Group)
}

func decodeHPA(data []byte, t metav1.TypeMeta, file, namespace string) *HPA {
	var named metav1.PartialObjectMetadata
	_ = json.Unmarshal(data, &named)
	h := &HPA{File: file, Namespace: cmp.Or(named.Namespace, namespace), Name: cmp.Or(named.Name, named.GenerateName)}
	if err := h.decode(data, t); err != nil {
		h.Stored, h.Errors = nil, append(h.Errors, err.Error())
	}
	return h
}

func (h *HPA) decode(data []byte, t metav1.TypeMeta) error {
	written, err := newHPA(t)
	if err != nil {
		return err
	}
	if err := refuseCostlyQuantities(data, written.DeepCopyObject()); err != nil {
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
	if h.Warnings = found.Warnings; len(h.Errors) > 0 {
		return nil
	}

	internal := &autoscaling.HorizontalPodAutoscaler{}
	install.Scheme.Default(written)
	h.Stored = &hpav2.HorizontalPodAutoscaler{}
	err = cmp.Or(install.Scheme.Convert(written, internal, nil), install.Scheme.Convert(internal, h.Stored, nil))
	install.Scheme.Default(h.Stored)
	h.Stored.Namespace, h.Stored.Name, h.Stored.Status = h.Namespace, h.Name, hpav2.HorizontalPodAutoscalerStatus{}
	return err
}

func newHPA(t metav1.TypeMeta) (runtime.Object, error) {
	switch {
	case t.Kind != hpaKind:
		return nil, fmt.Errorf("kind must be %s, not %q", hpaKind, t.Kind)
	case t.APIVersion == "autoscaling/v2":
		return &hpav2.HorizontalPodAutoscaler{}, nil
	case t.APIVersion == "autoscaling/v1":
		return &autoscalingv1.HorizontalPodAutoscaler{}, nil
	case t.APIVersion == "autoscaling/v2beta2":
		return nil, fmt.Errorf("%s was removed in Kubernetes 1.26; write autoscaling/v2, which has the same fields", t.APIVersion)
	case t.APIVersion == "autoscaling/v2beta1":
		return nil, fmt.Errorf("%s was removed in Kubernetes 1.25; write autoscaling/v2, in which each metric has a target block", t.APIVersion)
	default:
		return nil, fmt.Errorf("apiVersion must be autoscaling/v2 or autoscaling/v1, not %q", t.APIVersion)
	}
}
