// Package horizontalpodautoscaler stores HorizontalPodAutoscalers. Each step of a write runs
// stock's rule on the embedded object, and ours on the added fields.
package horizontalpodautoscaler

import (
	"context"
	"slices"

	apiequality "k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/operation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage/names"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	_ "k8s.io/kubernetes/pkg/apis/autoscaling/install" // Stock's declarative rules are found in its scheme.
	stockfeatures "k8s.io/kubernetes/pkg/features"
	stockhpa "k8s.io/kubernetes/pkg/registry/autoscaling/horizontalpodautoscaler"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/install"
	v2 "github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/validation"
)

// specStrategy governs writes to the main resource.
type specStrategy struct {
	runtime.ObjectTyper
	names.NameGenerator
}

var strategy = specStrategy{install.Scheme, stockhpa.Strategy}

var _ rest.DeclarativeValidationStrategy = strategy

func asHPA(obj runtime.Object) *autoscaling.HorizontalPodAutoscaler {
	return obj.(*autoscaling.HorizontalPodAutoscaler)
}

// stockPart shares memory with obj. It is nil for the old object of a create.
func stockPart(obj runtime.Object) runtime.Object {
	if obj == nil {
		return nil
	}
	return &asHPA(obj).HorizontalPodAutoscaler
}

func (specStrategy) NamespaceScoped() bool {
	return stockhpa.Strategy.NamespaceScoped()
}

func (specStrategy) AllowCreateOnUpdate(ctx context.Context) bool {
	return stockhpa.Strategy.AllowCreateOnUpdate(ctx)
}

func (specStrategy) AllowUnconditionalUpdate(ctx context.Context) bool {
	return stockhpa.Strategy.AllowUnconditionalUpdate(ctx)
}

func (specStrategy) Canonicalize(obj runtime.Object) {
	stockhpa.Strategy.Canonicalize(stockPart(obj))
}

func (specStrategy) GetResetFields() map[fieldpath.APIVersion]*fieldpath.Set {
	return withAnnotationsOf(stockhpa.Strategy.GetResetFields(), lastScaleDecision, recentRescales, recentInterventions)
}

func (specStrategy) PrepareForCreate(ctx context.Context, obj runtime.Object) {
	hpa := asHPA(obj)
	hpa.AddedStatus = autoscaling.AddedStatus{}
	prepareSpec(ctx, hpa, autoscaling.AddedSpec{})
	stockhpa.Strategy.PrepareForCreate(ctx, stockPart(obj))
}

func (specStrategy) PrepareForUpdate(ctx context.Context, obj, old runtime.Object) {
	hpa, stored := asHPA(obj), asHPA(old)
	hpa.AddedStatus = stored.AddedStatus
	if isV1Request(ctx) {
		keepMetrics(hpa, stored)
	}
	prepareSpec(ctx, hpa, stored.AddedSpec)
	stockhpa.Strategy.PrepareForUpdate(ctx, stockPart(obj), stockPart(old))
	if utilfeature.DefaultFeatureGate.Enabled(stockfeatures.HPAGeneration) && !apiequality.Semantic.DeepEqual(hpa.AddedSpec, stored.AddedSpec) {
		hpa.Generation = stored.Generation + 1
	}
}

func prepareSpec(ctx context.Context, hpa *autoscaling.HorizontalPodAutoscaler, stored autoscaling.AddedSpec) {
	dropIfDisabled(ctx, selectionStrategy, &hpa.AddedSpec.SelectionStrategy, stored.SelectionStrategy)
	dropIfDisabled(ctx, syncPeriod, &hpa.AddedSpec.SyncPeriodSeconds, stored.SyncPeriodSeconds)
	defaultBehavior(hpa)
}

// A period is stored in a behavior block, which is defaulted when it is read. Filling it in
// before a write keeps a repeated write from looking like a change of the spec.
func defaultBehavior(hpa *autoscaling.HorizontalPodAutoscaler) {
	if hpa.AddedSpec.SyncPeriodSeconds != nil && hpa.Spec.Behavior == nil {
		hpa.Spec.Behavior = v2.DefaultBehavior()
	}
}

func (specStrategy) Validate(ctx context.Context, obj runtime.Object) field.ErrorList {
	hpa := asHPA(obj)
	return slices.Concat(
		stockhpa.Strategy.Validate(ctx, validation.WithCheapTolerances(&hpa.HorizontalPodAutoscaler)),
		validateAddedSpec(ctx, hpa.AddedSpec),
		validation.ValidateAnnotations(hpa.Annotations, nil),
		validation.ValidateQuantities(hpa, nil),
	)
}

func (specStrategy) ValidateUpdate(ctx context.Context, obj, old runtime.Object) field.ErrorList {
	hpa, stored := asHPA(obj), asHPA(old)
	return slices.Concat(
		stockhpa.Strategy.ValidateUpdate(ctx, validation.WithCheapTolerances(&hpa.HorizontalPodAutoscaler), stockPart(old)),
		validateAddedSpec(ctx, hpa.AddedSpec),
		validation.ValidateAnnotations(hpa.Annotations, stored.Annotations),
		validation.ValidateQuantities(hpa, stored),
	)
}

func validateAddedSpec(ctx context.Context, spec autoscaling.AddedSpec) field.ErrorList {
	return slices.Concat(
		selectionStrategy.explain(ctx, validation.ValidateSelectionStrategy(spec)),
		syncPeriod.explain(ctx, validation.ValidateSyncPeriod(spec)),
	)
}

func (specStrategy) DeclarativeValidationConfig(ctx context.Context, obj, old runtime.Object) rest.DeclarativeValidationConfig {
	return stockhpa.Strategy.DeclarativeValidationConfig(ctx, stockPart(obj), stockPart(old))
}

func (specStrategy) ValidateDeclaratively(ctx context.Context, obj, old runtime.Object, errs field.ErrorList, op operation.Type, config rest.DeclarativeValidationConfig) field.ErrorList {
	return stockhpa.Strategy.ValidateDeclaratively(ctx, stockPart(obj), stockPart(old), errs, op, config)
}

func (specStrategy) WarningsOnCreate(ctx context.Context, obj runtime.Object) []string {
	return append(stockhpa.Strategy.WarningsOnCreate(ctx, stockPart(obj)), warnings(ctx, asHPA(obj), nil)...)
}

func (specStrategy) WarningsOnUpdate(ctx context.Context, obj, old runtime.Object) []string {
	return append(stockhpa.Strategy.WarningsOnUpdate(ctx, stockPart(obj), stockPart(old)), warnings(ctx, asHPA(obj), asHPA(old).Annotations)...)
}
