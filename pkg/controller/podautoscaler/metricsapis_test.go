package podautoscaler_test

import (
	"context"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// podMetrics is an item of the resource metrics API, whose amounts may be any text.
type podMetrics struct {
	Metadata   metav1.ObjectMeta  `json:"metadata"`
	Containers []containerMetrics `json:"containers"`
}

type containerMetrics struct {
	Name  string            `json:"name"`
	Usage map[string]string `json:"usage"`
}

type podMetricsList struct {
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Items      []podMetrics `json:"items"`
}

// using has every pod use that much memory, of the 100Mi that it requests.
func using(memory string, pods []*corev1.Pod) []podMetrics {
	items := make([]podMetrics, len(pods))
	for i, pod := range pods {
		items[i] = podMetrics{pod.ObjectMeta, []containerMetrics{{"app", map[string]string{"memory": memory}}}}
	}
	return items
}

func (h *harness) listWith(usage func(context.Context, []*corev1.Pod) ([]podMetrics, error)) {
	h.with(func() { h.usage = usage })
}

func (h *harness) serveMetrics() {
	h.listWith(func(_ context.Context, pods []*corev1.Pod) ([]podMetrics, error) { return using("50Mi", pods), nil })
	h.server.HandleFunc("GET /apis/metrics.k8s.io/v1beta1/namespaces/{namespace}/pods", virtual.JSON(h.serveUsage))
	h.server.HandleFunc("GET /apis/external.metrics.k8s.io/v1beta1/namespaces/{namespace}/{metric}", virtual.JSON(h.serveValue))
	h.server.HandleFunc("GET /apis/custom.metrics.k8s.io/{version}/namespaces/{namespace}/metrics/{metric}",
		virtual.JSON(func(r *http.Request) (*externalv1beta1.ExternalMetricValueList, error) {
			if r.PathValue("version") != h.server.CustomMetricsVersion() {
				return nil, apierrors.NewNotFound(schema.GroupResource{}, r.URL.Path)
			}
			return h.serveValue(r)
		}))
}

func (h *harness) enter() (leave func()) {
	h.with(func() { h.inFlight++; h.most = max(h.most, h.inFlight) })
	return func() { h.with(func() { h.inFlight-- }) }
}

func (h *harness) serveValue(r *http.Request) (*externalv1beta1.ExternalMetricValueList, error) {
	h.note(r.PathValue("metric"))
	defer h.enter()()
	milli, err := locked(h, &h.answer)(r.Context(), r.PathValue("metric"))
	return &externalv1beta1.ExternalMetricValueList{Items: []externalv1beta1.ExternalMetricValue{
		{Timestamp: metav1.NewTime(time.Now()), Value: *resource.NewMilliQuantity(milli, resource.DecimalSI)},
	}}, err
}

func (h *harness) serveUsage(r *http.Request) (*podMetricsList, error) {
	text := r.URL.Query().Get("labelSelector")
	h.note("usage " + text)
	defer h.enter()()
	selector, err := labels.Parse(text)
	if err != nil {
		return nil, err
	}
	if len(r.URL.RequestURI()) > 8<<10 {
		return nil, apierrors.NewBadRequest("the URL is too long")
	}
	var matching []*corev1.Pod
	h.with(func() {
		for _, pod := range h.pods[r.PathValue("namespace")] {
			if selector.Matches(labels.Set(pod.Labels)) {
				matching = append(matching, pod)
			}
		}
	})
	items, err := locked(h, &h.usage)(r.Context(), matching)
	return &podMetricsList{"metrics.k8s.io/v1beta1", "PodMetricsList", items}, err
}
