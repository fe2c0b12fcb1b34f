package stockapi

import (
	"context"
	"fmt"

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

	"github.com/kube-hpa/kube-hpa/pkg/scaling/metricsapi"
)

// Metrics are the answers of the three metrics APIs. An adapter's metric is known by its name alone.
type Metrics struct {
	Usage            func(namespace, podSelector string) ([]metricsv1beta1.PodMetrics, error)
	Custom, External func(metric string) ([]metricsapi.Value, error)
}

// Client puts stock's own metrics client over the answers, so that its sums and conversions run too.
func (m Metrics) Client() stockmetrics.MetricsClient {
	return stockmetrics.NewRESTMetricsClient(usageAPI{metrics: m}, customAPI{m}, externalAPI{m})
}

type usageAPI struct {
	resourceclient.PodMetricsInterface
	metrics   Metrics
	namespace string
}

func (u usageAPI) PodMetricses(namespace string) resourceclient.PodMetricsInterface {
	u.namespace = namespace
	return u
}

func (u usageAPI) List(_ context.Context, options metav1.ListOptions) (*metricsv1beta1.PodMetricsList, error) {
	items, err := u.metrics.Usage(u.namespace, options.LabelSelector)
	return &metricsv1beta1.PodMetricsList{Items: items}, err
}

type customAPI struct{ metrics Metrics }

func (c customAPI) RootScopedMetrics() customclient.MetricsInterface       { return c }
func (c customAPI) NamespacedMetrics(string) customclient.MetricsInterface { return c }

func (c customAPI) GetForObjects(_ schema.GroupKind, _ labels.Selector, metric string, _ labels.Selector) (*customv1beta2.MetricValueList, error) {
	values, err := c.metrics.Custom(metric)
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
	if err != nil {
		return nil, err
	}
	if len(list.Items) != 1 {
		return nil, fmt.Errorf("%d values for one object", len(list.Items))
	}
	return &list.Items[0], nil
}

type externalAPI struct{ metrics Metrics }

func (e externalAPI) NamespacedMetrics(string) externalclient.MetricsInterface { return e }

func (e externalAPI) List(metric string, _ labels.Selector) (*externalv1beta1.ExternalMetricValueList, error) {
	values, err := e.metrics.External(metric)
	list := &externalv1beta1.ExternalMetricValueList{}
	for _, v := range values {
		list.Items = append(list.Items, externalv1beta1.ExternalMetricValue{Value: ptr.Deref(v.Quantity, resource.Quantity{})})
	}
	return list, err
}
