// Package adapter serves the three metrics APIs from values that are set in Go, or else from the
// annotations of package load. It answers in JSON or protobuf, and ignores metric selectors.
package adapter

import (
	"net/http"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/endpoints/handlers/negotiation"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/client-go/tools/cache"
	customv1beta2 "k8s.io/metrics/pkg/apis/custom_metrics/v1beta2"
	externalv1beta1 "k8s.io/metrics/pkg/apis/external_metrics/v1beta1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/load"
)

// API is one of the three metrics APIs.
type API struct{ schema.GroupVersion }

// The APIs, at the versions that are served.
var (
	Resource = API{metricsv1beta1.SchemeGroupVersion}
	Custom   = API{customv1beta2.SchemeGroupVersion}
	External = API{externalv1beta1.SchemeGroupVersion}
)

// APIs returns all three.
func APIs() []API { return []API{Resource, Custom, External} }

// Path is the prefix of the API's URLs.
func (api API) Path() string { return "/apis/" + api.String() }

var codecs = func() runtime.NegotiatedSerializer {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(metricsv1beta1.AddToScheme, customv1beta2.AddToScheme, externalv1beta1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return serializer.NewCodecFactory(scheme).WithoutConversion()
}()

// Write answers a request with an object of this API, in the encoding that it asked for.
func (api API) Write(w http.ResponseWriter, r *http.Request, object runtime.Object) {
	responsewriters.WriteObjectNegotiated(codecs, negotiation.DefaultEndpointRestrictions, api.GroupVersion, w, r, http.StatusOK, object, false)
}

// Interceptor stands in front of an API. It answers a query itself, or passes it to next.
// r.PathValue("namespace") is the query's namespace, and "metric" its custom or external metric.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Adapter is the handler behind the APIServices. Its methods may be called concurrently.
type Adapter struct {
	load *load.Model
	mux  *http.ServeMux

	mu           sync.RWMutex
	interceptors map[API]Interceptor
	usage        map[cache.ObjectName][]metricsv1beta1.ContainerMetrics
	custom       map[customKey]resource.Quantity
	external     map[externalKey][]resource.Quantity
}

// New returns an Adapter with no values set.
func New(model *load.Model) *Adapter {
	a := &Adapter{
		load:         model,
		mux:          http.NewServeMux(),
		interceptors: map[API]Interceptor{},
		usage:        map[cache.ObjectName][]metricsv1beta1.ContainerMetrics{},
		custom:       map[customKey]resource.Quantity{},
		external:     map[externalKey][]resource.Quantity{},
	}
	a.discovery(Resource, metav1.APIResource{Name: "pods", Kind: "PodMetrics", Namespaced: true, Verbs: []string{"list"}})
	a.route(Resource, "/pods", a.listUsage)
	a.route(Resource, "/namespaces/{namespace}/pods", a.listUsage)
	a.discovery(Custom, metav1.APIResource{Name: "metrics", Kind: "MetricValueList", Namespaced: true, Verbs: []string{"get"}})
	a.route(Custom, "/namespaces/{namespace}/{resource}/{name}/{metric}", a.getCustom)
	a.route(Custom, "/namespaces/{namespace}/metrics/{metric}", a.getNamespaceMetric)
	a.discovery(External, metav1.APIResource{Name: "externalmetrics", Kind: "ExternalMetricValueList", Namespaced: true, Verbs: []string{"get"}})
	a.route(External, "/namespaces/{namespace}/{metric}", a.listExternal)
	return a
}

func (a *Adapter) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.mux.ServeHTTP(w, r) }

// Intercept replaces the API's Interceptor; nil removes it. Discovery is never intercepted, so
// the APIService stays available.
func (a *Adapter) Intercept(api API, interceptor Interceptor) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.interceptors[api] = interceptor
}

func (a *Adapter) discovery(api API, served metav1.APIResource) {
	a.mux.HandleFunc("GET "+api.Path(), func(w http.ResponseWriter, _ *http.Request) {
		responsewriters.WriteRawJSON(http.StatusOK, metav1.APIResourceList{
			TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
			GroupVersion: api.String(),
			APIResources: []metav1.APIResource{served},
		}, w)
	})
}

func (a *Adapter) route(api API, pattern string, query func(*http.Request) (runtime.Object, error)) {
	answer := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		object, err := query(r)
		if err != nil {
			status := responsewriters.ErrorToAPIStatus(err)
			responsewriters.WriteRawJSON(int(status.Code), status, w)
			return
		}
		api.Write(w, r, object)
	})
	a.mux.HandleFunc("GET "+api.Path()+pattern, func(w http.ResponseWriter, r *http.Request) {
		if interceptor, _ := lookup(a, a.interceptors, api); interceptor != nil {
			interceptor(w, r, answer)
			return
		}
		answer(w, r)
	})
}

// lookup reads one of the Adapter's maps. Their values are replaced, never changed.
func lookup[K comparable, V any](a *Adapter, values map[K]V, key K) (V, bool) {
	a.mu.RLock()
	defer a.mu.RUnlock()
	value, found := values[key]
	return value, found
}
