package horizontalpodautoscaler

import (
	"context"
	"fmt"
	"slices"

	stock "k8s.io/kubernetes/pkg/apis/autoscaling"
	"k8s.io/utils/ptr"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/validation"
)

const (
	// resourceResolutionSeconds is the shortest --metric-resolution that metrics-server accepts.
	resourceResolutionSeconds = 10
	// defaultScaleDownWindowSeconds is the default of a controller manager flag, which the API server cannot see.
	defaultScaleDownWindowSeconds = 300
)

// periodWarnings names the ways in which a valid period will not do what its author expects.
func periodWarnings(ctx context.Context, hpa *autoscaling.HorizontalPodAutoscaler, values annotations.Values) []string {
	inForce := values.PeriodInForce(hpa.AddedSpec.SyncPeriodSeconds)
	if inForce == nil {
		return nil
	}
	period, source := *inForce, syncPeriod.name(ctx)
	if hpa.AddedSpec.SyncPeriodSeconds == nil {
		source = validation.AnnotationPath(annotations.SyncPeriodSeconds).String()
	}
	behavior := ptr.Deref(hpa.Spec.Behavior, stock.HorizontalPodAutoscalerBehavior{})
	var found []string
	warn := func(format string, args ...any) { found = append(found, source+": "+fmt.Sprintf(format, args...)) }

	if period < resourceResolutionSeconds && !slices.ContainsFunc(hpa.Spec.Metrics, comesFromAdapter) {
		warn("%ds gains little, because every metric is a resource metric and metrics-server samples at most every %ds", period, resourceResolutionSeconds)
	}
	const tooLong = "%ds is longer than the %s stabilization window of %ds, so one sample can change the count"
	if window := windowInUse(behavior.ScaleUp, 0); 0 < window && window < period {
		warn(tooLong, period, "scaleUp", window)
	}
	if window := windowInUse(behavior.ScaleDown, defaultScaleDownWindowSeconds); 0 < window && window < period {
		warn(tooLong, period, "scaleDown", window)
	}
	return found
}

func comesFromAdapter(metric stock.MetricSpec) bool {
	return metric.Type != stock.ResourceMetricSourceType && metric.Type != stock.ContainerResourceMetricSourceType
}

// windowInUse is 0 for a direction that is not stabilized or is disabled.
func windowInUse(rules *stock.HPAScalingRules, unset int32) int32 {
	switch {
	case rules == nil:
		return unset
	case ptr.Deref(rules.SelectPolicy, "") == stock.DisabledPolicySelect:
		return 0
	default:
		return ptr.Deref(rules.StabilizationWindowSeconds, unset)
	}
}
