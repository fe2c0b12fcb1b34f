package adapter

import (
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/load"
)

type externalKey struct{ namespace, metric string }

// SetExternal sets an External metric, with one series for each value. No values is an empty answer.
func (a *Adapter) SetExternal(namespace, metric string, values ...resource.Quantity) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.external[externalKey{namespace, metric}] = slices.Clone(values)
}

func (a *Adapter) listExternal(r *http.Request) (runtime.Object, error) {
	key := externalKey{r.PathValue("namespace"), r.PathValue("metric")}
	values, found := lookup(a, a.external, key)
	if !found {
		value, err := a.annotated(r.Context(), "namespaces", cache.NewObjectName("", key.namespace), load.ExternalPrefix+key.metric)
		if err != nil {
			return nil, err
		}
		values = []resource.Quantity{value}
	}
	list := &externalv1beta1.ExternalMetricValueList{}
	for _, value := range values {
		list.Items = append(list.Items, externalv1beta1.ExternalMetricValue{MetricName: key.metric, Timestamp: metav1.Now(), Value: value})
	}
	return list, nil
}
