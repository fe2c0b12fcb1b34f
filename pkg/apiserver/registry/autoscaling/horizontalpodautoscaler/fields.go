package horizontalpodautoscaler

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/component-base/featuregate"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/validation"
	"github.com/kube-hpa/kube-hpa/pkg/apis/features"
)

const apiVersionV1 = "autoscaling/v1"

// addedField is a field that stock lacks: its gate, and where v2 and v1 hold it.
type addedField struct {
	gate       featuregate.Feature
	path       *field.Path
	annotation string
}

var (
	selectionStrategy   = addedField{features.HPASelectionStrategy, validation.SelectionStrategyPath, autoscaling.SelectionStrategyAnnotation}
	syncPeriod          = addedField{features.HPAConfigurableSyncPeriod, validation.SyncPeriodPath, autoscaling.SyncPeriodAnnotation}
	lastScaleDecision   = addedField{features.HPAStatusDecisionTrace, validation.LastScaleDecisionPath, autoscaling.LastScaleDecisionAnnotation}
	recentRescales      = addedField{features.HPAStatusDecisionTrace, validation.RecentRescalesPath, autoscaling.RecentRescalesAnnotation}
	recentInterventions = addedField{features.HPAStatusDecisionTrace, validation.RecentInterventionsPath, autoscaling.RecentInterventionsAnnotation}
)

// dropIfDisabled clears a value whose gate is off, unless the stored object already uses the field.
func dropIfDisabled[T any](ctx context.Context, f addedField, value **T, stored *T) {
	if *value != nil && stored == nil && f.refuseNewUse(ctx) {
		*value = nil
	}
}

// dropListIfDisabled is dropIfDisabled for a list.
func dropListIfDisabled[T any](ctx context.Context, f addedField, value *[]T, stored []T) {
	if len(*value) > 0 && len(stored) == 0 && f.refuseNewUse(ctx) {
		*value = nil
	}
}

// refuseNewUse reports whether the gate is off, and then warns the client.
func (f addedField) refuseNewUse(ctx context.Context) bool {
	if utilfeature.DefaultFeatureGate.Enabled(f.gate) {
		return false
	}
	warning.AddWarning(ctx, "", fmt.Sprintf("%s: dropped, because the %s feature gate is off on the API server", f.name(ctx), f.gate))
	return true
}

// name is the field's name in the version of the request.
func (f addedField) name(ctx context.Context) string {
	if isV1Request(ctx) {
		return validation.AnnotationPath(f.annotation).String()
	}
	return f.path.String()
}

// explain tells a v1 client which annotation the errors are about.
func (f addedField) explain(ctx context.Context, errs field.ErrorList) field.ErrorList {
	if isV1Request(ctx) {
		for _, err := range errs {
			err.Detail = strings.TrimSpace(fmt.Sprintf("%s (set by the annotation %s)", err.Detail, f.annotation))
		}
	}
	return errs
}

func isV1Request(ctx context.Context) bool {
	info, found := request.RequestInfoFrom(ctx)
	return found && info.APIVersion == "v1"
}

// managedPath is the field's path in managedFields entries of the given version.
func (f addedField) managedPath(apiVersion string) fieldpath.Path {
	if apiVersion == apiVersionV1 {
		return fieldpath.MakePathOrDie("metadata", "annotations", f.annotation)
	}
	var path fieldpath.Path
	for name := range strings.SplitSeq(f.path.String(), ".") {
		path = append(path, fieldpath.PathElement{FieldName: &name})
	}
	return path
}

// withAnnotationsOf extends reset fields, since v1 holds parts of the spec and the status in metadata.
func withAnnotationsOf(reset map[fieldpath.APIVersion]*fieldpath.Set, fields ...addedField) map[fieldpath.APIVersion]*fieldpath.Set {
	for _, f := range fields {
		reset[apiVersionV1].Insert(f.managedPath(apiVersionV1))
	}
	return reset
}
