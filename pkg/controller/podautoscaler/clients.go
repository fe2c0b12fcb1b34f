package podautoscaler

import (
	"fmt"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/scale"
	"k8s.io/client-go/tools/cache"

	hpaclientset "github.com/kube-hpa/api/client/clientset"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/catalog"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/fair"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/metrics"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/status"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/target"
)

const (
	// requestTimeout ends a read or write that hangs, as one does behind a dead webhook. Metric queries have their own.
	requestTimeout = 35 * time.Second
	// minInFlight is how many requests each limited client may have open, unless there are many workers.
	minInFlight = 12
)

// NewClients connects to a cluster. Lists and watches use the manager's identity, which may list everything.
// Scales, statuses and metrics use the controller's.
func NewClients(manager, controller *rest.Config, events status.Recorder, workers int) (Clients, error) {
	var firstErr error
	kube := build(&firstErr, kubernetes.NewForConfig, manager)
	hpas := build(&firstErr, hpaclientset.NewForConfig, manager)
	discoverer := build(&firstErr, discovery.NewDiscoveryClientForConfig, unlimited(manager))
	owners := build(&firstErr, dynamic.NewForConfig, limited(manager, workers))
	statuses := build(&firstErr, hpaclientset.NewForConfig, limited(controller, workers))

	kinds := catalog.New(discoverer)
	scaleKinds := scale.NewDiscoveryScaleKindResolver(discoverer)
	newScales := func(config *rest.Config) (scale.ScalesGetter, error) {
		return scale.NewForConfig(config, kinds, dynamic.LegacyAPIPathResolverFunc, scaleKinds)
	}
	reads := build(&firstErr, newScales, limited(controller, workers))
	writes := build(&firstErr, newScales, limited(controller, workers))
	api := build(&firstErr, func(config *rest.Config) (metrics.API, error) { return metrics.NewAPI(config, kinds) }, controller)
	if firstErr != nil {
		return Clients{}, fmt.Errorf("creating the HPA controller's clients: %w", firstErr)
	}

	apps, core := kube.AppsV1().RESTClient(), kube.CoreV1().RESTClient()
	return Clients{
		HPAs: all(hpas.AutoscalingV2().RESTClient(), "horizontalpodautoscalers"),
		Pods: all(core, "pods"),
		Workloads: target.Sources{
			Deployments: all(apps, "deployments"), ReplicaSets: all(apps, "replicasets"),
			StatefulSets: all(apps, "statefulsets"), ReplicationControllers: all(core, "replicationcontrollers"),
		},
		Mapper: kinds, Owners: owners, ScaleReads: reads, ScaleWrites: writes,
		Metrics: api, Status: statuses.AutoscalingV2(), Events: events,
	}, nil
}

func build[T any](firstErr *error, constructor func(*rest.Config) (T, error), config *rest.Config) T {
	client, err := constructor(config)
	if *firstErr == nil {
		*firstErr = err
	}
	return client
}

func all(client rest.Interface, resource string) cache.ListerWatcher {
	return cache.NewListWatchFromClient(client, resource, metav1.NamespaceAll, fields.Everything())
}

// unlimited is for discovery, which the catalog keeps rare.
func unlimited(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS = -1
	return config
}

// limited gives a client --kube-api-qps of its own, as every client in the manager has, shared fairly among namespaces.
// It also bounds the requests that are open, since each holds one of the API server's seats.
func limited(config *rest.Config, workers int) *rest.Config {
	config = rest.CopyConfig(config)
	config.RateLimiter, config.Timeout = fair.NewLimiter(config.QPS, config.Burst), requestTimeout
	places := fair.NewPlaces(max(minInFlight, 2*workers))
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return bounded{next, places} })
	return config
}

type bounded struct {
	next   http.RoundTripper
	places *fair.Places
}

func (b bounded) RoundTrip(request *http.Request) (response *http.Response, err error) {
	if refused := b.places.Do(request.Context(), func() { response, err = b.next.RoundTrip(request) }); refused != nil {
		return nil, refused
	}
	return response, err
}

func (b bounded) WrappedRoundTripper() http.RoundTripper { return b.next }
