package stock

import (
	"context"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	stockmetrics "k8s.io/kubernetes/pkg/controller/podautoscaler/metrics"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	resourceclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	customclient "k8s.io/metrics/pkg/client/custom_metrics"
	externalclient "k8s.io/metrics/pkg/client/external_metrics"
	"k8s.io/utils/ptr"

	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/metricsapi"
)

// metricsClient is stock's own, so that its sums and conversions apply to the observed answers.
func (w *world) metricsClient() stockmetrics.MetricsClient {
	return stockmetrics.NewRESTMetricsClient(usageAPI{world: w}, customAPI{world: w}, externalAPI{world: w})
}

func (w *world) values(podSelector string, m *decision.Metric) ([]metricsapi.Value, error) {
	return w.metrics.Values(w.ctx, w.namespace, podSelector, m)
}

// valueOf reads an item without a value as 0, as the clients of k8s.io/metrics do.
func valueOf(v metricsapi.Value) resource.Quantity {
	return ptr.Deref(v.Quantity, resource.Quantity{}).DeepCopy()
}

type usageAPI struct {
	resourceclient.PodMetricsInterface
	world *world
}

func (u usageAPI) PodMetricses(string) resourceclient.PodMetricsInterface { return u }

func (u usageAPI) List(ctx context.Context, options metav1.ListOptions) (*metricsv1beta1.PodMetricsList, error) {
	usage, err := u.world.metrics.Usage(ctx, u.world.namespace, options.LabelSelector)
	list := &metricsv1beta1.PodMetricsList{}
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
		list.Items = append(list.Items, item)
	}
	return list, err
}

type customAPI struct{ world *world }

func (c customAPI) RootScopedMetrics() customclient.MetricsInterface       { return c }
func (c customAPI) NamespacedMetrics(string) customclient.MetricsInterface { return c }

func (c customAPI) GetForObjects(_ schema.GroupKind, pods labels.Selector, name string, selector labels.Selector) (*customv1beta2.MetricValueList, error) {
	values, err := c.world.values(pods.String(), &decision.Metric{Type: autoscalingv2.PodsMetricSourceType, Name: name, Selector: selector})
	list := &customv1beta2.MetricValueList{}
	for _, v := range values {
		list.Items = append(list.Items, customv1beta2.MetricValue{DescribedObject: corev1.ObjectReference{Name: v.Object}, Value: valueOf(v)})
	}
	return list, err
}

func (c customAPI) GetForObject(kind schema.GroupKind, object, name string, selector labels.Selector) (*customv1beta2.MetricValue, error) {
	ref := &autoscalingv2.CrossVersionObjectReference{APIVersion: kind.Group + "/", Kind: kind.Kind, Name: object}
	values, err := c.world.values("", &decision.Metric{Type: autoscalingv2.ObjectMetricSourceType, Name: name, Selector: selector, Object: ref})
	if err != nil {
		return nil, err
	}
	if len(values) != 1 {
		return nil, fmt.Errorf("the answer has %d values for one object", len(values))
	}
	return &customv1beta2.MetricValue{Value: valueOf(values[0])}, nil
}

type externalAPI struct{ world *world }

func (e externalAPI) NamespacedMetrics(string) externalclient.MetricsInterface { return e }

func (e externalAPI) List(name string, selector labels.Selector) (*externalv1beta1.ExternalMetricValueList, error) {
	values, err := e.world.values("", &decision.Metric{Type: autoscalingv2.ExternalMetricSourceType, Name: name, Selector: selector})
	list := &externalv1beta1.ExternalMetricValueList{}
	for _, v := range values {
		list.Items = append(list.Items, externalv1beta1.ExternalMetricValue{Value: valueOf(v)})
	}
	return list, err
}
