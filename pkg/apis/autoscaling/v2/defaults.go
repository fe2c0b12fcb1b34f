package v2

import (
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	stock "k8s.io/kubernetes/pkg/apis/autoscaling"
	stockv2 "k8s.io/kubernetes/pkg/apis/autoscaling/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// The added fields have no defaults.
func setDefaults(hpa *hpav2.HorizontalPodAutoscaler) {
	base, added := stockPart(hpa), addedSpec(hpa)
	stockv2.SetObjectDefaults_HorizontalPodAutoscaler(base)
	hpa.Spec = joinSpec(base.Spec, added)
}

// DefaultBehavior returns the internal form of an empty behavior block after defaulting.
func DefaultBehavior() *stock.HorizontalPodAutoscalerBehavior {
	behavior := &stock.HorizontalPodAutoscalerBehavior{ScaleUp: &stock.HPAScalingRules{}, ScaleDown: &stock.HPAScalingRules{}}
	utilruntime.Must(stockv2.Convert_v2_HPAScalingRules_To_autoscaling_HPAScalingRules(stockv2.GenerateHPAScaleUpRules(nil), behavior.ScaleUp, nil))
	utilruntime.Must(stockv2.Convert_v2_HPAScalingRules_To_autoscaling_HPAScalingRules(stockv2.GenerateHPAScaleDownRules(nil), behavior.ScaleDown, nil))
	return behavior
}
