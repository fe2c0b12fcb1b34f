package adapter

import (
	"context"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/load"
)

type customKey struct {
	resource string
	object   cache.ObjectName
	metric   string
}

// SetObject sets an Object metric. The resource is qualified by its group, as in
// "deployments.apps" or "services". For a Namespace, the namespace is "".
func (a *Adapter) SetObject(namespace, groupResource, name, metric string, value resource.Quantity) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.custom[customKey{groupResource, cache.NewObjectName(namespace, name), metric}] = value
}

// SetPod sets one pod's value of a Pods metric.
func (a *Adapter) SetPod(namespace, pod, metric string, value resource.Quantity) {
	a.SetObject(namespace, "pods", pod, metric, value)
}

func (a *Adapter) getCustom(r *http.Request) (runtime.Object, error) {
	key := customKey{r.PathValue("resource"), cache.NewObjectName(r.PathValue("namespace"), r.PathValue("name")), r.PathValue("metric")}
	if key.resource == "pods" && key.object.Name == customv1beta2.AllObjects {
		return a.listPodValues(r)
	}
	return a.getObjectValue(r.Context(), key)
}

func (a *Adapter) getNamespaceMetric(r *http.Request) (runtime.Object, error) {
	return a.getObjectValue(r.Context(), customKey{"namespaces", cache.NewObjectName("", r.PathValue("namespace")), r.PathValue("metric")})
}

func (a *Adapter) listPodValues(r *http.Request) (runtime.Object, error) {
	pods, err := a.selectedPods(r)
	if err != nil {
		return nil, err
	}
	metric := r.PathValue("metric")
	shares := a.load.Shares(r.PathValue("namespace"), load.CustomPrefix+metric)
	list := &customv1beta2.MetricValueList{}
	for _, pod := range pods {
		key := customKey{"pods", cache.MetaObjectToName(pod), metric}
		value, found := lookup(a, a.custom, key)
		if !found {
			value, found = shares[key.object]
		}
		if found {
			list.Items = append(list.Items, key.item(value))
		}
	}
	return list, nil
}

func (a *Adapter) getObjectValue(ctx context.Context, key customKey) (_ runtime.Object, err error) {
	value, found := lookup(a, a.custom, key)
	if !found {
		if value, err = a.annotated(ctx, key.resource, key.object, load.CustomPrefix+key.metric); err != nil {
			return nil, err
		}
	}
	return &customv1beta2.MetricValueList{Items: []customv1beta2.MetricValue{key.item(value)}}, nil
}

func (key customKey) item(value resource.Quantity) customv1beta2.MetricValue {
	return customv1beta2.MetricValue{
		DescribedObject: corev1.ObjectReference{Namespace: key.object.Namespace, Name: key.object.Name},
		Metric:          customv1beta2.MetricIdentifier{Name: key.metric},
		Timestamp:       metav1.Now(),
		Value:           value,
	}
}

// annotated returns the value of an annotation, or an API error that says how to set it.
func (a *Adapter) annotated(ctx context.Context, groupResource string, object cache.ObjectName, annotation string) (resource.Quantity, error) {
	value, found, err := a.load.Total(ctx, schema.ParseGroupResource(groupResource), object, annotation)
	if err == nil && !found {
		err = fmt.Errorf("%s %s has no annotation %s", groupResource, object, annotation)
	}
	if err != nil {
		return value, &apierrors.StatusError{ErrStatus: metav1.Status{
			Status: metav1.StatusFailure, Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound, Message: err.Error(),
		}}
	}
	return value, nil
}
