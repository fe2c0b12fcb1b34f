package horizontalpodautoscaler

import (
	"context"
	"slices"
	"time"

	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
)

// warnings names the ways in which a valid HPA will not do what its author expects.
func warnings(ctx context.Context, hpa *autoscaling.HorizontalPodAutoscaler, storedAnnotations map[string]string) []string {
	values, problems := annotations.Parse(hpa.Annotations)
	now := time.Now()
	return slices.Concat(
		referenceWarnings(hpa.Spec),
		metricTargetWarnings(hpa.Spec.Metrics),
		annotationWarnings(ctx, hpa, values, problems),
		endedPauseWarning(values, hpa.Annotations, storedAnnotations, now),
		aheadWarnings(hpa, values, storedAnnotations, now),
		periodWarnings(ctx, hpa, values),
	)
}
