package horizontalpodautoscaler

import (
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"

	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling"
	"github.com/kube-hpa/kube-hpa/pkg/apis/autoscaling/install"
)

// keepMetrics restores the stored metrics if a v1 client sent back what it was shown.
// The way through v1 moves the CPU metric to the end, which would show as drift.
func keepMetrics(hpa, stored *autoscaling.HorizontalPodAutoscaler) {
	var (
		shown    autoscalingv1.HorizontalPodAutoscaler
		sentBack autoscaling.HorizontalPodAutoscaler
	)
	if install.Scheme.Convert(stored, &shown, nil) == nil && install.Scheme.Convert(&shown, &sentBack, nil) == nil &&
		apiequality.Semantic.DeepEqual(hpa.Spec.Metrics, sentBack.Spec.Metrics) {
		hpa.Spec.Metrics = stored.Spec.DeepCopy().Metrics
	}
}
