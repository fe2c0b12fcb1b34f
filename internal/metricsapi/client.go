// Package metricsapi sends requests to the resource, custom and external metrics APIs, and turns their answers into readings.
package metricsapi

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/internal/restclient"
	"github.com/kube-hpa/kube-hpa/internal/roundtrip"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/decision"
)

// MaxAnswerBytes is the limit on one answer. The usage of 5,000 pods takes about a quarter of it.
const MaxAnswerBytes = 16 << 20

var errTooLarge = fmt.Errorf("the answer is larger than the limit of %d MiB", MaxAnswerBytes>>20)

// API is the three metrics APIs.
type API interface {
	// Usage lists the resource usage of the pods that match.
	Usage(ctx context.Context, namespace, podSelector string) (Usage, error)
	// Values asks an adapter for a Pods, Object or External metric.
	Values(ctx context.Context, namespace, podSelector string, m *decision.Metric) ([]Value, error)
}

// Discovery says where custom metrics are found.
type Discovery interface {
	RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error)
	// CustomMetricsVersion returns the version to query.
	// missed says that a metric was not found in the version that was last returned.
	CustomMetricsVersion(missed bool) (schema.GroupVersion, error)
}

// Client builds and decodes the requests itself. The clients of k8s.io/metrics cannot be canceled, read an item without
// a value as zero, fail a whole list for one bad value, and can take minutes to parse another.
type Client struct {
	rest      rest.Interface
	discovery Discovery
}

// New returns the metrics APIs of a cluster. The caller limits the rate and the duration of requests.
func New(config *rest.Config, discovery Discovery) (*Client, error) {
	config = restclient.Unlimited(config)
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	config.Wrap(roundtrip.Wrapper(truncateErrors))
	metrics, err := metricsclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Client{rest: metrics.RESTClient(), discovery: discovery}, nil
}

// truncateErrors bounds the body of a failed request, which client-go reads whole.
func truncateErrors(request *http.Request, next http.RoundTripper) (*http.Response, error) {
	response, err := next.RoundTrip(request)
	if err == nil && response.StatusCode/100 != 2 {
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.LimitReader(response.Body, MaxAnswerBytes), response.Body}
	}
	return response, err
}

// Usage implements API.
func (c *Client) Usage(ctx context.Context, namespace, podSelector string) (Usage, error) {
	var list usageList
	if err := get(ctx, withSelector(c.rest.Get().Namespace(namespace).Resource("pods"), "labelSelector", podSelector), &list); err != nil {
		return nil, err
	}
	return list.usage()
}

// Values implements API.
func (c *Client) Values(ctx context.Context, namespace, podSelector string, m *decision.Metric) ([]Value, error) {
	var list valueList
	var err error
	if isExternal(m) {
		request := c.rest.Get().Namespace(namespace).AbsPath("apis", externalv1beta1.SchemeGroupVersion.String()).Resource(m.Name)
		err = get(ctx, withSelector(request, "labelSelector", m.Selector.String()), &list)
	} else {
		err = c.getCustom(ctx, namespace, podSelector, m, &list)
	}
	if err != nil {
		return nil, err
	}
	return list.values()
}

// getCustom asks again if a 404 turns out to mean that the API has moved to another version.
func (c *Client) getCustom(ctx context.Context, namespace, podSelector string, m *decision.Metric, list *valueList) error {
	ask := func(version schema.GroupVersion) error {
		request, err := c.customRequest(version, namespace, podSelector, m)
		if err != nil {
			return err
		}
		return get(ctx, request, list)
	}
	version, err := c.discovery.CustomMetricsVersion(false)
	if err != nil {
		return err
	}
	err = ask(version)
	if !apierrors.IsNotFound(err) {
		return err
	}
	if current, unknown := c.discovery.CustomMetricsVersion(true); unknown == nil && current != version {
		return ask(current)
	}
	return err
}

func (c *Client) customRequest(version schema.GroupVersion, namespace, podSelector string, m *decision.Metric) (*rest.Request, error) {
	request := withSelector(c.rest.Get().Namespace(namespace).AbsPath("apis", version.String()), "metricLabelSelector", m.Selector.String())
	if m.PerPod() {
		return withSelector(request.Resource("pods").Name("*").SubResource(m.Name), "labelSelector", podSelector), nil
	}
	kind := schema.FromAPIVersionAndKind(m.Object.APIVersion, m.Object.Kind).GroupKind()
	if kind == (schema.GroupKind{Kind: "Namespace"}) {
		// Whichever namespace it names, an HPA reads only its own.
		return request.Resource("metrics").Name(m.Name), nil
	}
	mapping, err := c.discovery.RESTMapping(kind)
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

func get[T usageList | valueList](ctx context.Context, request *rest.Request, list *T) error {
	stream, err := request.Stream(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	body, err := io.ReadAll(io.LimitReader(stream, MaxAnswerBytes+1))
	if err != nil {
		return err
	}
	if len(body) > MaxAnswerBytes {
		return errTooLarge
	}
	if err := json.Unmarshal(body, list); err != nil {
		return fmt.Errorf("malformed answer: %w", err)
	}
	return nil
}
