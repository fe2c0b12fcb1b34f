package apiserver

import (
	"net/http"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/endpoints/filters"
	genericapiserver "k8s.io/apiserver/pkg/server"
	serverstorage "k8s.io/apiserver/pkg/server/storage"
	"k8s.io/apiserver/pkg/util/notfoundhandler"
	aggregator "k8s.io/kube-aggregator/pkg/apiserver"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
	controlplane "k8s.io/kubernetes/pkg/controlplane/apiserver"

	"github.com/kube-hpa/kube-hpa/pkg/apiserver/registry/autoscaling/horizontalpodautoscaler"
	autoscalingrest "github.com/kube-hpa/kube-hpa/pkg/apiserver/registry/autoscaling/rest"
)

// newServer builds the chain of aggregator, built-in APIs and custom resources. Our group goes in
// before the aggregator is made, which registers an APIService for each group that it finds.
func newServer(opts options.CompletedOptions) (*aggregator.APIAggregator, error) {
	provider := autoscalingrest.StorageProvider{MediaType: opts.Etcd.DefaultStorageMediaType}
	config, err := app.NewConfig(opts)
	if err != nil {
		return nil, err
	}
	builtIn := &config.KubeAPIs.ControlPlane
	enabled := builtIn.APIResourceConfigSource
	builtIn.APIResourceConfigSource = withoutGroup{enabled, provider.GroupName()}
	builtIn.Generic.AdmissionControl = admission.NewChainHandler(horizontalpodautoscaler.Admission{}, builtIn.Generic.AdmissionControl)
	overlayOpenAPI(builtIn.Generic)
	// Every request enters through the aggregator's filters.
	filter := config.Aggregator.GenericConfig.BuildHandlerChainFunc
	config.Aggregator.GenericConfig.BuildHandlerChainFunc = func(api http.Handler, c *genericapiserver.Config) http.Handler {
		return filter(horizontalpodautoscaler.WithUserAgent(api), c)
	}

	completed, err := config.Complete()
	if err != nil {
		return nil, err
	}
	notFound := notfoundhandler.New(builtIn.Generic.Serializer, filters.NoMuxAndDiscoveryIncompleteKey)
	extensions, err := completed.ApiExtensions.New(genericapiserver.NewEmptyDelegateWithCustomHandler(notFound))
	if err != nil {
		return nil, err
	}
	kube, err := completed.KubeAPIs.New(extensions.GenericAPIServer)
	if err != nil {
		return nil, err
	}
	kube.ControlPlane.APIResourceConfigSource = enabled
	if err := kube.ControlPlane.InstallAPIs(provider); err != nil {
		return nil, err
	}

	crds := apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")
	return controlplane.CreateAggregatorServer(completed.Aggregator, kube.ControlPlane.GenericAPIServer,
		extensions.Informers.Apiextensions().V1().CustomResourceDefinitions(),
		completed.ApiExtensions.GenericConfig.MergedResourceConfig.ResourceEnabled(crds), apiServicePriorities())
}

// withoutGroup reports one group as disabled, so that stock leaves its paths free.
type withoutGroup struct {
	serverstorage.APIResourceConfigSource
	group string
}

func (w withoutGroup) ResourceEnabled(resource schema.GroupVersionResource) bool {
	return resource.Group != w.group && w.APIResourceConfigSource.ResourceEnabled(resource)
}

func (w withoutGroup) AnyResourceForGroupEnabled(group string) bool {
	return group != w.group && w.APIResourceConfigSource.AnyResourceForGroupEnabled(group)
}
