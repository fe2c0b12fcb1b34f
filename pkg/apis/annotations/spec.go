package annotations

import hpav2 "github.com/kube-hpa/api/autoscaling/v2"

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
