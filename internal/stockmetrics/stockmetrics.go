// Package stockmetrics puts Kubernetes' own metrics client over given answers, so that its sums and conversions apply to them.
package stockmetrics

import (
	"context"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	stock "k8s.io/kubernetes/pkg/controller/podautoscaler/metrics"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	resourceclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	customclient "k8s.io/metrics/pkg/client/custom_metrics"
	externalclient "k8s.io/metrics/pkg/client/external_metrics"
	"k8s.io/utils/ptr"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// Answers are those of the three metrics APIs.
type Answers struct {
	Usage func(namespace, podSelector string) ([]metricsv1beta1.PodMetrics, error)
	// Values gets a metric that has only its type, name, selector and object.
	Values func(podSelector string, m *decision.Metric) ([]metricsapi.Value, error)
}

// Client returns what stock's controller takes.
func (a Answers) Client() stock.MetricsClient {
	return stock.NewRESTMetricsClient(usageAPI{Answers: a}, customAPI{a}, externalAPI{a})
}

// valueOf reads an item without a value as 0, as the clients of k8s.io/metrics do.
func valueOf(v metricsapi.Value) resource.Quantity {
	return ptr.Deref(v.Quantity, resource.Quantity{}).DeepCopy()
}

type usageAPI struct {
	resourceclient.PodMetricsInterface
	Answers

	namespace string
}

func (u usageAPI) PodMetricses(namespace string) resourceclient.PodMetricsInterface {
	u.namespace = namespace
	return u
}

func (u usageAPI) List(_ context.Context, options metav1.ListOptions) (*metricsv1beta1.PodMetricsList, error) {
	items, err := u.Usage(u.namespace, options.LabelSelector)
	return &metricsv1beta1.PodMetricsList{Items: items}, err
}

type customAPI struct{ Answers }

func (c customAPI) RootScopedMetrics() customclient.MetricsInterface       { return c }
func (c customAPI) NamespacedMetrics(string) customclient.MetricsInterface { return c }

func (c customAPI) GetForObjects(_ schema.GroupKind, pods labels.Selector, name string, selector labels.Selector) (*customv1beta2.MetricValueList, error) {
	values, err := c.Values(pods.String(), &decision.Metric{Type: autoscalingv2.PodsMetricSourceType, Name: name, Selector: selector})
	list := &customv1beta2.MetricValueList{}
	for _, v := range values {
		list.Items = append(list.Items, customv1beta2.MetricValue{DescribedObject: corev1.ObjectReference{Name: v.Object}, Value: valueOf(v)})
	}
	return list, err
}

func (c customAPI) GetForObject(kind schema.GroupKind, object, name string, selector labels.Selector) (*customv1beta2.MetricValue, error) {
	ref := &autoscalingv2.CrossVersionObjectReference{APIVersion: kind.Group + "/", Kind: kind.Kind, Name: object}
	values, err := c.Values("", &decision.Metric{Type: autoscalingv2.ObjectMetricSourceType, Name: name, Selector: selector, Object: ref})
	if err != nil {
		return nil, err
	}
	if len(values) != 1 {
		return nil, fmt.Errorf("the answer has %d values for one object", len(values))
	}
	return &customv1beta2.MetricValue{Value: valueOf(values[0])}, nil
}

type externalAPI struct{ Answers }

func (e externalAPI) NamespacedMetrics(string) externalclient.MetricsInterface { return e }

func (e externalAPI) List(name string, selector labels.Selector) (*externalv1beta1.ExternalMetricValueList, error) {
	values, err := e.Values("", &decision.Metric{Type: autoscalingv2.ExternalMetricSourceType, Name: name, Selector: selector})
	list := &externalv1beta1.ExternalMetricValueList{}
	for _, v := range values {
		list.Items = append(list.Items, externalv1beta1.ExternalMetricValue{Value: valueOf(v)})
	}
	return list, err
}
