package stock

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/internal/stockmetrics"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

func (w *world) answers() stockmetrics.Answers {
	return stockmetrics.Answers{Usage: w.usage, Values: w.values}
}

func (w *world) values(podSelector string, m *decision.Metric) ([]metricsapi.Value, error) {
	return w.metrics.Values(w.ctx, w.namespace, podSelector, m)
}

func (w *world) usage(_, podSelector string) (items []metricsv1beta1.PodMetrics, err error) {
	usage, err := w.metrics.Usage(w.ctx, w.namespace, podSelector)
	for name, pod := range usage {
		// Stock compares only the start of a sample's window.
		item := metricsv1beta1.PodMetrics{ObjectMeta: metav1.ObjectMeta{Name: name}, Timestamp: metav1.NewTime(pod.Since)}
		for _, container := range pod.Containers {
			used := corev1.ResourceList{}
			for name, amount := range container.Usage {
				if amount.Valid {
					used[corev1.ResourceName(name)] = resource.MustParse(amount.Milli.String() + "m")
				}
			}
			item.Containers = append(item.Containers, metricsv1beta1.ContainerMetrics{Name: container.Name, Usage: used})
		}
		items = append(items, item)
	}
	return items, err
}
