package annotations

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
)

// StrategyInForce returns the field if it is set, or else the annotation, or else nil.
func (v Values) StrategyInForce(field *hpav2.SelectionStrategy) *hpav2.SelectionStrategy {
	return inForce(field, v.SelectionStrategy)
}

// PeriodInForce returns the field if it is set, or else the annotation, or else nil.
func (v Values) PeriodInForce(field *int32) *int32 {
	return inForce(field, v.SyncPeriodSeconds)
}

func inForce[T comparable](field *T, annotation T) *T {
	var unset T
	if field != nil || annotation == unset {
		return field
	}
	return &annotation
}

// Apply returns the spec that is in force: an annotation fills a field that is unset, and a period
// brings the default policies, as the field does. It does not change spec, but shares memory with it.
// To ignore an annotation whose feature gate is off, clear its value first.
func (v Values) Apply(spec hpav2.HorizontalPodAutoscalerSpec) hpav2.HorizontalPodAutoscalerSpec {
	spec.SelectionStrategy = v.StrategyInForce(spec.SelectionStrategy)
	if v.SyncPeriodSeconds != 0 {
		behavior := defaultBehavior()
		if spec.Behavior != nil {
			behavior = *spec.Behavior
		}
		behavior.SyncPeriodSeconds = v.PeriodInForce(behavior.SyncPeriodSeconds)
		spec.Behavior = &behavior
	}
	return spec
}

// defaultBehavior is what the API server makes of an empty behavior block. A test compares the two.
func defaultBehavior() hpav2.HorizontalPodAutoscalerBehavior {
	fourPods := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}
	allPods := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
	rules := func(window *int32, policies ...autoscalingv2.HPAScalingPolicy) *autoscalingv2.HPAScalingRules {
		return &autoscalingv2.HPAScalingRules{
			StabilizationWindowSeconds: window, SelectPolicy: new(autoscalingv2.MaxChangePolicySelect), Policies: policies,
		}
	}
	return hpav2.HorizontalPodAutoscalerBehavior{ScaleUp: rules(new(int32(0)), fourPods, allPods), ScaleDown: rules(nil, allPods)}
}
