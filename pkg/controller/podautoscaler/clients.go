package podautoscaler

import (
	"errors"
	"fmt"
	"net/http"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/scale"
	toolscache "k8s.io/client-go/tools/cache"

	hpaclientset "github.com/kube-hpa/api/client/clientset"
	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/internal/restclient"
	"github.com/kube-hpa/kube-hpa/internal/roundtrip"
	"github.com/kube-hpa/kube-hpa/pkg/apis/loadhistory"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/cache"
	"github.com/kube-hpa/kube-hpa/pkg/controller/podautoscaler/report"
)

// NewClients connects to a cluster. Lists, watches and owner reads use the manager's identity, which may list everything.
// Scales, statuses, load histories and metrics use the controller's.
func NewClients(manager, controller *rest.Config, events report.Recorder) (Clients, error) {
	kube, errKube := kubernetes.NewForConfig(manager)
	hpas, errHPAs := hpaclientset.NewForConfig(manager)
	crds, errCRDs := apiextensions.NewForConfig(manager)
	custom, errCustom := dynamic.NewForConfig(restclient.Unlimited(manager))
	discoverer, errDiscovery := discovery.NewDiscoveryClientForConfig(restclient.Unlimited(manager))
	statuses, errStatuses := hpaclientset.NewForConfig(restclient.Unlimited(controller))
	histories, errHistories := loadhistory.NewClient(restclient.Unlimited(controller))

	kinds := cache.NewDiscovery(discoverer)
	metrics, errMetrics := metricsapi.New(controller, kinds)
	scaling := restclient.Unlimited(controller)
	scaling.Wrap(roundtrip.Wrapper(neverResend))
	scales, errScales := scale.NewForConfig(scaling, kinds, dynamic.LegacyAPIPathResolverFunc, scale.NewDiscoveryScaleKindResolver(discoverer))
	if err := errors.Join(errKube, errHPAs, errCRDs, errCustom, errDiscovery, errStatuses, errHistories, errMetrics, errScales); err != nil {
		return Clients{}, fmt.Errorf("creating the HPA controller's clients: %w", err)
	}

	apps, core := kube.AppsV1().RESTClient(), kube.CoreV1().RESTClient()
	return Clients{
		Sources: cache.Sources{
			Pods: restclient.All(core, "pods"), ReplicationControllers: restclient.All(core, "replicationcontrollers"),
			Deployments: restclient.All(apps, "deployments"), ReplicaSets: restclient.All(apps, "replicasets"), StatefulSets: restclient.All(apps, "statefulsets"),
			CRDs: restclient.All(crds.RESTClient(), "customresourcedefinitions"),
			Custom: func(resource schema.GroupVersionResource) toolscache.ListerWatcher {
				return restclient.AllCustom(custom.Resource(resource))
			},
			Mapper: kinds, Owners: custom, Scales: scales,
		},
		HPAs:    Watch(restclient.All(hpas.AutoscalingV2().RESTClient(), "horizontalpodautoscalers"), &Kind{Status: statuses.AutoscalingV2()}),
		Metrics: metrics, Events: events, Histories: histories,
	}, nil
}

// neverResend keeps client-go from sending a write again by itself, when its count may have become stale.
func neverResend(request *http.Request, next http.RoundTripper) (*http.Response, error) {
	response, err := next.RoundTrip(request)
	if err == nil && request.Method != http.MethodGet {
		response.Header.Del("Retry-After")
	}
	return response, err
}
