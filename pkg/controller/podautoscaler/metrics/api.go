package metrics

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/decision"
)

// API is the three metrics APIs.
type API interface {
	// Usage lists the resource usage of the pods that match.
	Usage(ctx context.Context, namespace, podSelector string) ([]metricsv1beta1.PodMetrics, error)
	// Values asks an adapter for a Pods, Object or External metric.
	Values(ctx context.Context, namespace, podSelector string, m *decision.Metric) ([]Value, error)
}

// Value is one item of an adapter's answer.
type Value struct {
	// Object is the name of the object that a custom metric describes.
	Object string
	// Quantity is nil if the item has no value.
	Quantity *resource.Quantity
}

// Catalog says where custom metrics are found.
type Catalog interface {
	RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error)
	CustomMetricsVersion() (schema.GroupVersion, error)
}

// restAPI builds the adapters' requests itself. The clients of k8s.io/metrics take no context,
// so their queries cannot be called off, and they read an item without a value as zero.
type restAPI struct {
	client  *metricsclient.MetricsV1beta1Client
	catalog Catalog
}

// NewAPI returns the metrics APIs of a cluster. The Fetcher limits and times the requests.
func NewAPI(config *rest.Config, catalog Catalog) (API, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter = -1, nil
	client, err := metricsclient.NewForConfig(config)
	return &restAPI{client: client, catalog: catalog}, err
}

func (a *restAPI) Usage(ctx context.Context, namespace, podSelector string) ([]metricsv1beta1.PodMetrics, error) {
	list, err := a.client.PodMetricses(namespace).List(ctx, metav1.ListOptions{LabelSelector: podSelector})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func (a *restAPI) Values(ctx context.Context, namespace, podSelector string, m *decision.Metric) ([]Value, error) {
	request, err := a.request(namespace, podSelector, m)
	if err != nil {
		return nil, err
	}
	result := request.SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, _ := result.Raw()
	return decodeValues(body)
}

func (a *restAPI) request(namespace, podSelector string, m *decision.Metric) (*rest.Request, error) {
	request := a.client.RESTClient().Get().Namespace(namespace)
	if isExternal(m) {
		request.AbsPath("apis", externalv1beta1.SchemeGroupVersion.String()).Resource(m.Name)
		return withSelector(request, "labelSelector", m.Selector.String()), nil
	}
	version, err := a.catalog.CustomMetricsVersion()
	if err != nil {
		return nil, err
	}
	withSelector(request.AbsPath("apis", version.String()), "metricLabelSelector", m.Selector.String())
	if m.PerPod() {
		return withSelector(request.Resource("pods").Name("*").SubResource(m.Name), "labelSelector", podSelector), nil
	}
	kind := schema.FromAPIVersionAndKind(m.Object.APIVersion, m.Object.Kind).GroupKind()
	if kind == (schema.GroupKind{Kind: "Namespace"}) {
		// Whichever namespace it names, an HPA reads only its own.
		return request.Resource("metrics").Name(m.Name), nil
	}
	mapping, err := a.catalog.RESTMapping(kind)
	if err != nil {
		return nil, err
	}
	return request.Resource(mapping.Resource.GroupResource().String()).Name(m.Object.Name).SubResource(m.Name), nil
}

func withSelector(request *rest.Request, parameter, selector string) *rest.Request {
	if selector == "" {
		return request
	}
	return request.Param(parameter, selector)
}

// answer has the fields that every version of the custom and external metrics APIs has in common.
type answer struct {
	Kind  string `json:"kind"`
	Items []struct {
		DescribedObject struct {
			Name string `json:"name"`
		} `json:"describedObject"`
		Value *quantity `json:"value"`
	} `json:"items"`
}

func decodeValues(body []byte) ([]Value, error) {
	var list answer
	if err := json.Unmarshal(body, &list); err != nil {
		return nil, fmt.Errorf("malformed answer: %w", err)
	}
	if list.Kind != "" && !strings.HasSuffix(list.Kind, "MetricValueList") {
		return nil, fmt.Errorf("the answer is a %s, not a list of metric values", list.Kind)
	}
	values := make([]Value, len(list.Items))
	for i, item := range list.Items {
		values[i] = Value{Object: item.DescribedObject.Name, Quantity: (*resource.Quantity)(item.Value)}
	}
	return values, nil
}

const maxQuantityLength = 400

// costly matches the quantities that resource.ParseQuantity would expand digit by digit.
var costly = regexp.MustCompile(`[eE]-0*[1-9][0-9]{3}|[0-9.]{18}[eE]\+?0*[1-9][0-9]{3}`)

// quantity is a resource.Quantity that refuses what would take minutes to parse.
type quantity resource.Quantity

func (q *quantity) UnmarshalJSON(text []byte) error {
	if len(text) > maxQuantityLength || costly.Match(text) {
		return errors.New("a value has too many digits")
	}
	return (*resource.Quantity)(q).UnmarshalJSON(text)
}
