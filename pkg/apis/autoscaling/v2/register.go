// Package v2 converts and defaults autoscaling/v2, the version that is stored.
package v2

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
)

// AddToScheme registers the v2 kinds with their conversions and defaults.
func AddToScheme(s *runtime.Scheme) error {
	s.AddTypeDefaultingFunc(&hpav2.HorizontalPodAutoscaler{}, func(obj any) {
		setDefaults(obj.(*hpav2.HorizontalPodAutoscaler))
	})
	s.AddTypeDefaultingFunc(&hpav2.HorizontalPodAutoscalerList{}, func(obj any) {
		items := obj.(*hpav2.HorizontalPodAutoscalerList).Items
		for i := range items {
			setDefaults(&items[i])
		}
	})
	return errors.Join(
		hpav2.AddToScheme(s),
		autoscaling.AddConversion(s, toInternal),
		autoscaling.AddConversion(s, fromInternal),
		autoscaling.AddConversion(s, listToInternal),
		autoscaling.AddConversion(s, listFromInternal),
	)
}
