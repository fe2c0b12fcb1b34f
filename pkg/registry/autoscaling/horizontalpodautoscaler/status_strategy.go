package horizontalpodautoscaler

import (
	"context"

	apiequality "k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	stockhpa "k8s.io/kubernetes/pkg/registry/autoscaling/horizontalpodautoscaler"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/validation"
)

// statusStrategy governs writes to /status. One that omits the decision removes it,
// since a decision that its writer does not maintain would go stale.
type statusStrategy struct {
	specStrategy
}

func (statusStrategy) GetResetFields() map[fieldpath.APIVersion]*fieldpath.Set {
	return withAnnotationsOf(stockhpa.StatusStrategy.GetResetFields(), selectionStrategy, syncPeriod)
}

func (statusStrategy) PrepareForUpdate(ctx context.Context, obj, old runtime.Object) {
	hpa, stored := asHPA(obj), asHPA(old)
	hpa.AddedSpec = stored.AddedSpec
	dropIfDisabled(ctx, lastScaleDecision, &hpa.LastScaleDecision, stored.LastScaleDecision)
	stockhpa.StatusStrategy.PrepareForUpdate(ctx, stockPart(obj), stockPart(old))
}

func (statusStrategy) ValidateUpdate(ctx context.Context, obj, old runtime.Object) field.ErrorList {
	errs := stockhpa.StatusStrategy.ValidateUpdate(ctx, stockPart(obj), stockPart(old))
	// A release with wider bounds may have stored the decision, which must not block the rest of the status.
	if decision := asHPA(obj).LastScaleDecision; !apiequality.Semantic.DeepEqual(decision, asHPA(old).LastScaleDecision) {
		errs = append(errs, lastScaleDecision.explain(ctx, validation.ValidateDecision(decision))...)
	}
	return errs
}

func (statusStrategy) WarningsOnUpdate(ctx context.Context, obj, old runtime.Object) []string {
	return stockhpa.StatusStrategy.WarningsOnUpdate(ctx, stockPart(obj), stockPart(old))
}
