// Package localcluster runs a Kubernetes control plane of real processes on 127.0.0.1, for local-up,
// the tests and the benchmark.
//
// Start gives etcd and one API server, and on request a manager, a simulated node and the metrics
// APIs. StartAPIServer and StartManager add more, of either Build, and StartController adds a
// kube-hpa-controller. Each is a Process, which can be stopped, killed, paused and restarted.
// Package clustertest binds a Cluster to a test, package adapter sets metric values, and package
// load describes the annotations that set them by kubectl.
//
// The binaries come from `make test-binaries`.
package localcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kube-hpa/kube-hpa/internal/localcluster/adapter"
	"github.com/kube-hpa/kube-hpa/internal/localcluster/load"
)

// AllGates turns on every gate of kube-hpa, as a value for the Gates options.
const AllGates = "HPASelectionStrategy=true,HPAConfigurableSyncPeriod=true,HPAStatusDecisionTrace=true"

// Options says what Start runs. The zero value is etcd and our API server.
type Options struct {
	APIServer APIServerOptions
	// Manager is nil for no controller manager.
	Manager *ManagerOptions
	// Controller, if set, installs the chart and runs one kube-hpa-controller.
	Controller *ControllerOptions
	// Node runs the simulated node, which makes pods Running and Ready.
	Node    bool
	Metrics Metrics
	// Output is the directory that holds bin/, stock/ and tools/. The default is _output in
	// the checkout around the working directory.
	Output string
	// Progress, if set, is told the name of each part as it starts.
	Progress func(part string)
}

// Cluster is a running control plane. Its methods may be called concurrently.
type Cluster struct {
	// Dir holds certificates, logs and etcd's data. Only its owner can enter it, and Close removes it.
	Dir string

	Etcd *Process
	// EtcdEndpoint is the URL of etcd's socket in Dir.
	EtcdEndpoint string
	// APIServer is the first API server. Its Config, Client and Kubeconfig are repeated below.
	APIServer *APIServer
	// Manager is the manager of Options.Manager, or nil.
	Manager *Manager
	// Controller is the kube-hpa-controller of Options.Controller, or nil.
	Controller *Manager
	Webhook    Webhook
	// Adapter is nil under NoMetrics.
	Adapter *adapter.Adapter
	// MetricsServer is nil unless under RealMetrics.
	MetricsServer *Process

	Config     *rest.Config
	Client     kubernetes.Interface
	Kubeconfig string

	output   string
	progress func(part string)
	pki      *pki
	load     *load.Model

	mu       sync.Mutex
	names    map[string]int
	cleanups []func()
	failures chan error
}

// Start runs a cluster and waits until it is ready. The context bounds the start alone: the
// cluster runs until Close, or until this process dies.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	output, err := outputDir(options.Output)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "kube-hpa-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Dir: dir, output: output, progress: options.Progress, names: map[string]int{}, failures: make(chan error, 1)}
	if err := c.start(ctx, options); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, options Options) (err error) {
	if c.pki, err = newPKI(c.Dir); err != nil {
		return fmt.Errorf("creating certificates: %w", err)
	}
	if err = c.startEtcd(ctx); err != nil {
		return err
	}
	if c.APIServer, err = c.StartAPIServer(ctx, options.APIServer); err != nil {
		return err
	}
	c.Config, c.Client, c.Kubeconfig = c.APIServer.Config, c.APIServer.Client, c.APIServer.Kubeconfig
	if c.load, err = load.NewModel(c.lifetime(), c.Config); err != nil {
		return err
	}
	if options.Node || options.Metrics == RealMetrics {
		if err = c.startNode(ctx); err != nil {
			return fmt.Errorf("the simulated node failed to start: %w", err)
		}
	}
	if err = c.startMetrics(ctx, options.Metrics); err != nil {
		return err
	}
	if options.Manager != nil {
		if c.Manager, err = c.StartManager(ctx, *options.Manager); err != nil {
			return err
		}
	}
	if options.Controller != nil {
		if err = c.InstallChart(ctx); err != nil {
			return err
		}
		c.Controller, err = c.StartController(ctx, *options.Controller)
	}
	return err
}

// Failed delivers an error when a process that was ready exits without being told to.
func (c *Cluster) Failed() <-chan error { return c.failures }

// Close kills every process and removes Dir.
func (c *Cluster) Close() error {
	c.mu.Lock()
	cleanups := c.cleanups
	c.cleanups = nil
	c.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
	return os.RemoveAll(c.Dir)
}

func (c *Cluster) onClose(cleanup func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cleanups = append(c.cleanups, cleanup)
}

// lifetime returns a context that Close cancels before it ends the parts started so far.
func (c *Cluster) lifetime() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	c.onClose(cancel)
	return ctx
}

// uniqueName numbers the second and later parts of one name.
func (c *Cluster) uniqueName(name string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.names[name]++
	if n := c.names[name]; n > 1 {
		return fmt.Sprintf("%s-%d", name, n)
	}
	return name
}

func (c *Cluster) announce(part string) {
	if c.progress != nil {
		c.progress(part)
	}
}

func (c *Cluster) path(name string) string { return filepath.Join(c.Dir, name) }
