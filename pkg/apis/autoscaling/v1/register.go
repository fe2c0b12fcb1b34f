// Package v1 converts autoscaling/v1. Its types are stock's, and the added fields travel in annotations.
package v1

import (
	"errors"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	stockv1 "k8s.io/kubernetes/pkg/apis/autoscaling/v1"

	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
)

// AddToScheme registers the v1 kinds with their conversions and defaults.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(autoscalingv1.SchemeGroupVersion, &autoscalingv1.HorizontalPodAutoscaler{}, &autoscalingv1.HorizontalPodAutoscalerList{})
	metav1.AddToGroupVersion(s, autoscalingv1.SchemeGroupVersion)
	return errors.Join(
		stockv1.RegisterDefaults(s),
		autoscaling.AddConversion(s, toInternal),
		autoscaling.AddConversion(s, fromInternal),
		autoscaling.AddConversion(s, listToInternal),
		autoscaling.AddConversion(s, listFromInternal),
	)
}
