package autoscaling

import (
	"k8s.io/apimachinery/pkg/runtime"
	stock "k8s.io/kubernetes/pkg/apis/autoscaling"
)

// SchemeGroupVersion is the internal version of the autoscaling group.
var SchemeGroupVersion = stock.SchemeGroupVersion

// AddToScheme registers the internal kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(SchemeGroupVersion, &HorizontalPodAutoscaler{}, &HorizontalPodAutoscalerList{})
	return nil
}
