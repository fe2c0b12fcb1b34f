package differential

import (
	"context"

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
)

// stockMetrics puts stock's own metrics client over a side's world, so that its sums and conversions are compared too.
func stockMetrics(s *side) stockmetrics.MetricsClient {
	return stockmetrics.NewRESTMetricsClient(usageAPI{side: s}, customAPI{s}, externalAPI{s})
}

type usageAPI struct {
	resourceclient.PodMetricsInterface
	side *side
}

func (u usageAPI) PodMetricses(string) resourceclient.PodMetricsInterface { return u }

func (u usageAPI) List(context.Context, metav1.ListOptions) (*metricsv1beta1.PodMetricsList, error) {
	items, err := u.side.world.listUsage()
	return &metricsv1beta1.PodMetricsList{Items: items}, err
}

type customAPI struct{ side *side }

func (c customAPI) RootScopedMetrics() customclient.MetricsInterface       { return c }
func (c customAPI) NamespacedMetrics(string) customclient.MetricsInterface { return c }

func (c customAPI) GetForObjects(_ schema.GroupKind, _ labels.Selector, metric string, _ labels.Selector) (*customv1beta2.MetricValueList, error) {
	values, err := c.side.world.listValues(metric)
	list := &customv1beta2.MetricValueList{}
	for _, v := range values {
		list.Items = append(list.Items, customv1beta2.MetricValue{
			DescribedObject: corev1.ObjectReference{Name: v.Object}, Value: ptr.Deref(v.Quantity, resource.Quantity{}),
		})
	}
	return list, err
}

func (c customAPI) GetForObject(kind schema.GroupKind, _, metric string, selector labels.Selector) (*customv1beta2.MetricValue, error) {
	list, err := c.GetForObjects(kind, nil, metric, selector)
	if err != nil || len(list.Items) != 1 {
		return nil, errInjected
	}
	return &list.Items[0], nil
}

type externalAPI struct{ side *side }

func (e externalAPI) NamespacedMetrics(string) externalclient.MetricsInterface { return e }

func (e externalAPI) List(metric string, _ labels.Selector) (*externalv1beta1.ExternalMetricValueList, error) {
	values, err := e.side.world.listValues(metric)
	list := &externalv1beta1.ExternalMetricValueList{}
	for _, v := range values {
		list.Items = append(list.Items, externalv1beta1.ExternalMetricValue{Value: ptr.Deref(v.Quantity, resource.Quantity{})})
	}
	return list, err
}
