package localcluster

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	aggregator "k8s.io/kube-aggregator/pkg/client/clientset_generated/clientset/typed/apiregistration/v1"
	"k8s.io/utils/ptr"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/adapter"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/node"
)

// Metrics says what serves the three metrics APIs.
type Metrics int

const (
	// NoMetrics registers none of them.
	NoMetrics Metrics = iota
	// AdapterMetrics serves all three from Cluster.Adapter, where a new value shows at once.
	AdapterMetrics
	// RealMetrics serves resource metrics from metrics-server, which scrapes the simulated node
	// and needs about 25 s for a first sample. Cluster.Adapter serves the other two.
	RealMetrics
)

func (c *Cluster) startNode(ctx context.Context) error {
	c.announce("the simulated node")
	port, err := c.serve(node.NewStats(c.load), c.pki.ca)
	if err != nil {
		return err
	}
	n, err := node.Register(ctx, c.Client, port)
	if err != nil {
		return err
	}
	go n.Run(c.lifetime())
	return nil
}

func (c *Cluster) startMetrics(ctx context.Context, mode Metrics) error {
	if mode == NoMetrics {
		return nil
	}
	c.announce("the metrics adapter")
	c.Adapter = adapter.New(c.load)
	adapterPort, err := c.serve(c.Adapter, c.pki.frontProxyCA)
	if err != nil {
		return fmt.Errorf("the metrics adapter failed to start: %w", err)
	}
	ports := map[adapter.API]int{adapter.Resource: adapterPort, adapter.Custom: adapterPort, adapter.External: adapterPort}
	if mode == RealMetrics {
		if ports[adapter.Resource], err = c.startMetricsServer(ctx); err != nil {
			return err
		}
	}
	for api, port := range ports {
		if err := c.aggregate(ctx, api, port); err != nil {
			return fmt.Errorf("registering %s: %w", api.Group, err)
		}
	}
	return c.APIServer.AwaitMetrics(ctx)
}

func (c *Cluster) startMetricsServer(ctx context.Context) (int, error) {
	port, own, err := c.reserveEndpoint()
	if err != nil {
		return 0, err
	}
	c.MetricsServer = &Process{
		Name: "metrics-server",
		args: append(c.servingFlags(port),
			"--kubeconfig="+c.Kubeconfig,
			"--authentication-kubeconfig="+c.Kubeconfig,
			"--authorization-kubeconfig="+c.Kubeconfig,
			"--kubelet-use-node-status-port",
			"--kubelet-preferred-address-types=InternalIP",
			"--kubelet-request-timeout=5s",
			"--metric-resolution=10s",
		),
		// Its /readyz would wait for the first samples.
		ready: own.probe("/livez"),
	}
	return port, c.startProcess(ctx, c.MetricsServer, toolsDir, "metrics-server")
}

// aggregate points an APIService at a local port, through an ExternalName Service.
func (c *Cluster) aggregate(ctx context.Context, api adapter.API, port int) error {
	service, err := c.Client.CoreV1().Services(metav1.NamespaceSystem).Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "metrics-"},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	client, err := aggregator.NewForConfig(c.Config)
	if err != nil {
		return err
	}
	_, err = client.APIServices().Create(ctx, &apiregistrationv1.APIService{
		ObjectMeta: metav1.ObjectMeta{Name: api.Version + "." + api.Group},
		Spec: apiregistrationv1.APIServiceSpec{
			Group:                api.Group,
			Version:              api.Version,
			Service:              &apiregistrationv1.ServiceReference{Namespace: service.Namespace, Name: service.Name, Port: ptr.To(int32(port))},
			CABundle:             c.Config.CAData,
			GroupPriorityMinimum: 100,
			VersionPriority:      100,
		},
	}, metav1.CreateOptions{})
	return err
}

// AwaitMetrics waits until this server serves the metrics APIs, which one that was added to a cluster does after it is ready.
func (s *APIServer) AwaitMetrics(ctx context.Context) error {
	if err := await(ctx, s.checkMetricsDiscovery); err != nil {
		return fmt.Errorf("the metrics APIs did not become available: %w", err)
	}
	return nil
}

// checkMetricsDiscovery passes when each API is both proxied and in the aggregated discovery
// document, from which a manager picks its versions.
func (s *APIServer) checkMetricsDiscovery(ctx context.Context) error {
	_, lists, err := s.Client.Discovery().ServerGroupsAndResources()
	if err != nil {
		return err
	}
	for _, api := range adapter.APIs() {
		if !slices.ContainsFunc(lists, func(list *metav1.APIResourceList) bool { return list.GroupVersion == api.String() }) {
			return fmt.Errorf("%s is not in discovery", api)
		}
		if _, err := s.Get(ctx, api.Path()); err != nil {
			return err
		}
	}
	return nil
}
