package horizontalpodautoscaler

import (
	"context"
	"maps"
	"slices"

	apiequality "k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	stockhpa "k8s.io/kubernetes/pkg/registry/autoscaling/horizontalpodautoscaler"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/validation"
)

// statusStrategy governs writes to /status. One that omits an added field removes it,
// since what its writer does not maintain would go stale.
type statusStrategy struct {
	specStrategy
}

func (statusStrategy) GetResetFields() map[fieldpath.APIVersion]*fieldpath.Set {
	reset := withAnnotationsOf(stockhpa.StatusStrategy.GetResetFields(), selectionStrategy, syncPeriod)
	for _, fields := range reset {
		for _, key := range annotations.Keys() {
			fields.Insert(fieldpath.MakePathOrDie("metadata", "annotations", key))
		}
	}
	return reset
}

func (statusStrategy) PrepareForUpdate(ctx context.Context, obj, old runtime.Object) {
	hpa, stored := asHPA(obj), asHPA(old)
	hpa.AddedSpec = stored.AddedSpec
	hpa.Annotations = withSettingsOf(stored.Annotations, hpa.Annotations)
	dropIfDisabled(ctx, lastScaleDecision, &hpa.AddedStatus.LastScaleDecision, stored.AddedStatus.LastScaleDecision)
	dropListIfDisabled(ctx, recentRescales, &hpa.AddedStatus.RecentRescales, stored.AddedStatus.RecentRescales)
	dropListIfDisabled(ctx, recentInterventions, &hpa.AddedStatus.RecentInterventions, stored.AddedStatus.RecentInterventions)
	stockhpa.StatusStrategy.PrepareForUpdate(ctx, stockPart(obj), stockPart(old))
}

// withSettingsOf returns sent with the stored kube-hpa.io/ annotations. Stock lets a status write change metadata,
// but these are settings: they must not get past the roles and policies that guard the spec.
func withSettingsOf(stored, sent map[string]string) map[string]string {
	result := make(map[string]string, len(sent))
	maps.Copy(result, sent)
	for _, key := range annotations.Keys() {
		delete(result, key)
		if value, found := stored[key]; found {
			result[key] = value
		}
	}
	return result
}

func (statusStrategy) ValidateUpdate(ctx context.Context, obj, old runtime.Object) field.ErrorList {
	errs := slices.Concat(
		stockhpa.StatusStrategy.ValidateUpdate(ctx, stockPart(obj), stockPart(old)),
		validation.ValidateQuantities(asHPA(obj), asHPA(old)),
	)
	// A release with wider bounds may have stored these, which must not block the rest of the status.
	status, stored := asHPA(obj).AddedStatus, asHPA(old).AddedStatus
	if !apiequality.Semantic.DeepEqual(status.LastScaleDecision, stored.LastScaleDecision) {
		errs = append(errs, lastScaleDecision.explain(ctx, validation.ValidateDecision(status.LastScaleDecision))...)
	}
	if !apiequality.Semantic.DeepEqual(status.RecentRescales, stored.RecentRescales) {
		errs = append(errs, recentRescales.explain(ctx, validation.ValidateRescales(status.RecentRescales))...)
	}
	if !apiequality.Semantic.DeepEqual(status.RecentInterventions, stored.RecentInterventions) {
		errs = append(errs, recentInterventions.explain(ctx, validation.ValidateInterventions(status.RecentInterventions))...)
	}
	return errs
}

func (statusStrategy) WarningsOnUpdate(ctx context.Context, obj, old runtime.Object) []string {
	return stockhpa.StatusStrategy.WarningsOnUpdate(ctx, stockPart(obj), stockPart(old))
}
