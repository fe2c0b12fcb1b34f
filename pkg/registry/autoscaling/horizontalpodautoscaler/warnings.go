package horizontalpodautoscaler

import (
	"context"
	"slices"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
)

// warnings names the ways in which a valid HPA will not do what its author expects.
func warnings(ctx context.Context, hpa *autoscaling.HorizontalPodAutoscaler, storedAnnotations map[string]string) []string {
	return slices.Concat(
		referenceWarnings(hpa.Spec),
		metricTargetWarnings(hpa.Spec.Metrics),
		annotationWarnings(ctx, hpa),
		endedPauseWarning(hpa.Annotations, storedAnnotations, time.Now()),
		aheadWarnings(hpa, storedAnnotations, time.Now()),
		periodWarnings(ctx, hpa),
	)
}
