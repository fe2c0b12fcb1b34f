// Package validation checks the fields and annotations that kube-hpa adds, and the size of quantities. Stock's rules cover the rest.
package validation

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	hpav2 "github.com/kube-hpa/api/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
)

// The paths of the added fields in autoscaling/v2.
var (
	SelectionStrategyPath   = field.NewPath("spec", "selectionStrategy")
	SyncPeriodPath          = field.NewPath("spec", "behavior", "syncPeriodSeconds")
	LastScaleDecisionPath   = field.NewPath("status", "lastScaleDecision")
	RecentRescalesPath      = field.NewPath("status", "recentRescales")
	RecentInterventionsPath = field.NewPath("status", "recentInterventions")
)

// ValidateSelectionStrategy accepts a known strategy or none.
func ValidateSelectionStrategy(spec autoscaling.AddedSpec) field.ErrorList {
	if spec.SelectionStrategy == nil {
		return nil
	}
	return oneOf(SelectionStrategyPath, *spec.SelectionStrategy, hpav2.LabelSelector, hpav2.OwnerReferences)
}

// ValidateSyncPeriod accepts a period in range or none.
func ValidateSyncPeriod(spec autoscaling.AddedSpec) field.ErrorList {
	period := spec.SyncPeriodSeconds
	if period == nil || hpav2.MinSyncPeriodSeconds <= *period && *period <= hpav2.MaxSyncPeriodSeconds {
		return nil
	}
	allowed := validation.InclusiveRangeError(hpav2.MinSyncPeriodSeconds, hpav2.MaxSyncPeriodSeconds)
	return field.ErrorList{field.Invalid(SyncPeriodPath, *period, allowed)}
}

func oneOf[T ~string](path *field.Path, value T, allowed ...T) field.ErrorList {
	if slices.Contains(allowed, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, string(value), allowed)}
}
