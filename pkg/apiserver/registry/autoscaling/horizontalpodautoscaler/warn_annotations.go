package horizontalpodautoscaler

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/kube-hpa/kube-hpa/internal/plaintext"
	"github.com/kube-hpa/kube-hpa/pkg/apis/annotations"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/validation"
)

// shownKeyLength is that of the longest valid key. A key that is discarded has not been validated.
const shownKeyLength = 317

func aboutAnnotation(key, format string, args ...any) string {
	return fmt.Sprintf("%s: %s", validation.AnnotationPath(plaintext.Clean(key, shownKeyLength)), fmt.Sprintf(format, args...))
}

// annotationWarnings names the kube-hpa.io/ annotations that do not have the effect that they seem to have.
func annotationWarnings(ctx context.Context, hpa *autoscaling.HorizontalPodAutoscaler, values annotations.Values, problems []annotations.Problem) []string {
	var found []string
	warn := func(key, format string, args ...any) { found = append(found, aboutAnnotation(key, format, args...)) }

	for _, key := range annotations.UnknownKeys(hpa.Annotations) {
		warn(key, "unknown, so it is ignored; the keys are %s", strings.Join(annotations.Keys(), ", "))
	}
	// Validation lets a bad value through only if it was already stored.
	for _, p := range problems {
		warn(p.Key, "%s; it must be %s", p.Effect(), p.Allowed)
	}

	const overruled = "%v is ignored, because %s is %v"
	if field := hpa.AddedSpec.SelectionStrategy; field != nil && values.SelectionStrategy != "" && *field != values.SelectionStrategy {
		warn(annotations.SelectionStrategy, overruled, values.SelectionStrategy, selectionStrategy.name(ctx), *field)
	}
	if field := hpa.AddedSpec.SyncPeriodSeconds; field != nil && values.SyncPeriodSeconds != 0 && *field != values.SyncPeriodSeconds {
		warn(annotations.SyncPeriodSeconds, overruled, values.SyncPeriodSeconds, syncPeriod.name(ctx), *field)
	}

	if _, isSet := hpa.Annotations[annotations.FallbackAfterSeconds]; isSet && values.Fallback.Replicas == 0 {
		warn(annotations.FallbackAfterSeconds, "has no effect without %s", annotations.FallbackReplicas)
	}
	if values.Fallback.Replicas > values.Calendar.HighestMax(hpa.Spec.MaxReplicas) {
		warn(annotations.FallbackReplicas, "%d is above spec.maxReplicas, so a fallback stops at %d", values.Fallback.Replicas, hpa.Spec.MaxReplicas)
	}
	return found
}

// endedPauseWarning is for a pause that is over when it is asked for. One that has since run out draws no warning.
func endedPauseWarning(values annotations.Values, sent, stored map[string]string, now time.Time) []string {
	if !values.Pause.Requested || values.PausedAt(now) || sent[annotations.Paused] == stored[annotations.Paused] {
		return nil
	}
	return []string{aboutAnnotation(annotations.Paused, "%s is in the past, so the HPA is not paused", values.Pause.Until.Format(time.RFC3339))}
}

// discardWarnings names the annotations of autoscaling/v1 that were sent in autoscaling/v2.
func discardWarnings(hpa *autoscaling.HorizontalPodAutoscaler) []string {
	remedies := map[string]string{
		selectionStrategy.annotation: fmt.Sprintf("; use %s or the annotation %s", selectionStrategy.path, annotations.SelectionStrategy),
		syncPeriod.annotation:        fmt.Sprintf("; use %s or the annotation %s", syncPeriod.path, annotations.SyncPeriodSeconds),
	}
	var found []string
	for _, key := range hpa.DiscardedAnnotations {
		found = append(found, aboutAnnotation(key, "discarded, because it has a meaning only in %s%s", apiVersionV1, remedies[key]))
	}
	return found
}
