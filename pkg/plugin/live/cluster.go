// Package live observes HPAs in a cluster with lists and no watch. It only reads, and reads nothing twice.
package live

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/scale"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/pager"
	"k8s.io/client-go/util/flowcontrol"

	hpaclient "github.com/kube-hpa/api/client/clientset/typed/autoscaling/v2"
	"github.com/kube-hpa/kube-hpa/internal/metricsapi"
	"github.com/kube-hpa/kube-hpa/pkg/apis/customkind"
	"github.com/kube-hpa/kube-hpa/pkg/apis/loadhistory"
	"github.com/kube-hpa/kube-hpa/pkg/scaling"
	"github.com/kube-hpa/kube-hpa/pkg/scaling/observe"
)

const (
	// apiQPS limits the requests that the API server answers itself.
	apiQPS = 200
	// DefaultMetricsQPS limits those that go on to metrics-server or an adapter.
	DefaultMetricsQPS = 50
)

// Cluster is the clients of one cluster.
type Cluster struct {
	config                 *scaling.Config
	nativeHPAs, customHPAs hpaclient.HorizontalPodAutoscalersGetter
	histories              *loadhistory.Client
	kube                   kubernetes.Interface
	metadata               metadata.Interface
	scales                 scale.ScalesGetter
	mapper                 *servedAPIs
	metrics                *metricsapi.Client
	queries                *queries
	// definitions has the CRDs of custom targets.
	definitions memo[schema.GroupResource, *observe.Definition]
	leaders     memo[struct{}, leaders]
}

// Connect sends no request yet.
func Connect(connection genericclioptions.RESTClientGetter, config *scaling.Config, metricsQPS int) (*Cluster, error) {
	restConfig, err := connection.ToRESTConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("there is no kubeconfig; set KUBECONFIG or --kubeconfig")
	} else if err != nil {
		return nil, err
	}
	restConfig = rest.CopyConfig(restConfig)
	restConfig.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(apiQPS, apiQPS)

	served, err := newServedAPIs(restConfig)
	if err != nil {
		return nil, err
	}

	c := &Cluster{config: config, mapper: served, queries: newQueries(metricsQPS, served)}
	var errs [7]error
	c.nativeHPAs, errs[0] = hpaclient.NewForConfig(restConfig)
	c.kube, errs[1] = kubernetes.NewForConfig(restConfig)
	c.metadata, errs[2] = metadata.NewForConfig(restConfig)
	c.metrics, errs[3] = metricsapi.New(restConfig, served)
	c.scales, errs[4] = scale.NewForConfig(rest.CopyConfig(restConfig), c.mapper, dynamic.LegacyAPIPathResolverFunc, scale.NewDiscoveryScaleKindResolver(served.client))
	c.customHPAs, errs[5] = customkind.NewClient(restConfig)
	c.histories, errs[6] = loadhistory.NewClient(restConfig)
	return c, errors.Join(errs[:]...)
}

// Namespaces lists the names of the namespaces.
func (c *Cluster) Namespaces(ctx context.Context) (names []string, err error) {
	err = each(ctx, c.kube.CoreV1().Namespaces().List, "", func(namespace metav1.Object) { names = append(names, namespace.GetName()) })
	return names, err
}

// each visits the items of a list, page by page. An item that is kept does not keep its page in memory.
func each[List runtime.Object, Item any](ctx context.Context, list func(context.Context, metav1.ListOptions) (List, error), selector string, visit func(Item)) error {
	return eachMatching(ctx, list, metav1.ListOptions{LabelSelector: selector}, visit)
}

func eachMatching[List runtime.Object, Item any](ctx context.Context, list func(context.Context, metav1.ListOptions) (List, error), options metav1.ListOptions, visit func(Item)) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return list(ctx, options)
	})
	pages.PageBufferSize = 1
	return pages.EachListItemWithAlloc(ctx, options, func(item runtime.Object) error {
		visit(item.(Item))
		return nil
	})
}
