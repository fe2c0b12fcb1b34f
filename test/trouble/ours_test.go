package trouble

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/schedule"
	"github.com/kube-hpa/kube-hpa/test/virtual"
)

// ours starts our controller with its default flags.
var ours = oursWithPeriod(defaultPeriod)

func oursWithPeriod(period time.Duration) controller {
	return func(w *world) (stop func()) {
		clients, options := oursIn(w, period)
		return virtual.Run(klog.Logger{}, func(ctx context.Context) { podautoscaler.Run(ctx, clients, options) })
	}
}

// oursIn reads metrics with the controller's real client.
func oursIn(w *world, period time.Duration) (podautoscaler.Clients, podautoscaler.Options) {
	clients, options := w.Clients(), virtual.Options()
	metrics, err := metricsapi.New(&rest.Config{Host: "127.0.0.1", Transport: metricsServer{w}}, discovery{virtual.Mapper})
	utilruntime.Must(err)
	clients.Metrics, options.SyncPeriod = metrics, period
	// Each round gets the phases that other names would.
	options.Phase = func(group string) time.Duration { return schedule.Phase(fmt.Sprint(w.round, group)) }
	return clients, options
}

type discovery struct{ meta.RESTMapper }

func (discovery) CustomMetricsVersion(bool) (schema.GroupVersion, error) {
	return customv1beta2.SchemeGroupVersion, nil
}

// metricsServer serves the three metrics APIs without a socket. It prints its JSON, since encoding would take much of the test's time.
type metricsServer struct{ world *world }

func (s metricsServer) RoundTrip(request *http.Request) (*http.Response, error) {
	code := http.StatusOK
	body, err := s.answer(request)
	if failure, ok := errors.AsType[*apierrors.StatusError](err); ok {
		status := failure.Status()
		status.APIVersion, status.Kind = "v1", "Status"
		code = int(status.Code)
		body, err = json.Marshal(status)
	}
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(body))}, nil
}

func (s metricsServer) answer(request *http.Request) ([]byte, error) {
	usagePath := "/apis/" + metricsv1beta1.SchemeGroupVersion.String() + "/namespaces/"
	if namespacedPath, ok := strings.CutPrefix(request.URL.Path, usagePath); ok {
		items, err := s.world.usage(request.Context(), path.Dir(namespacedPath), request.URL.Query().Get("labelSelector"))
		return listJSON(items, podJSON), err
	}
	values, err := s.world.values(request.Context(), path.Base(request.URL.Path))
	return listJSON(values, valueJSON), err
}

func listJSON[T any](items []T, itemJSON func(T) string) []byte {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = itemJSON(item)
	}
	return []byte(`{"items":[` + strings.Join(texts, ",") + `]}`)
}

func valueJSON(v metricsapi.Value) string {
	return `{"describedObject":{"name":"` + v.Object + `"},"value":"` + v.Quantity.String() + `"}`
}

func podJSON(item metricsv1beta1.PodMetrics) string {
	var containers []string
	for _, c := range item.Containers {
		var amounts []string
		for name, amount := range c.Usage {
			amounts = append(amounts, `"`+string(name)+`":"`+amount.String()+`"`)
		}
		containers = append(containers, `{"name":"`+c.Name+`","usage":{`+strings.Join(amounts, ",")+`}}`)
	}
	return fmt.Sprintf(`{"metadata":{"name":"%s"},"timestamp":"%s","window":"%s","containers":[%s]}`,
		item.Name, item.Timestamp.Format(time.RFC3339), item.Window.Duration, strings.Join(containers, ","))
}
